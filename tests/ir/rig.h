// Runs routines that a test writes directly in the IR, on one back end and with no front end or Engine in between.
#pragma once

#include <doctest/doctest.h>

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ScriptEngine.h"
#include "ir/builder.h"
#include "ir/opt/inlining.h"
#include "ir/program.h"
#include "ir/reference_lowering.h"
#include "jit/optimisations.h"
#include "runtime/run_scope.h"

namespace scriptengine::detail::interpreter {
enum class Opcode : std::uint32_t;
}

namespace ir_test {

using namespace scriptengine;
using namespace scriptengine::detail;

// CatchingJit calls the host as the JIT does where exceptions cannot unwind through machine code.
enum class Kind { Interpreter, Jit, CatchingJit };
constexpr Kind kKinds[] = {Kind::Interpreter, Kind::Jit, Kind::CatchingJit};

std::unique_ptr<Executor> MakeExecutor(Kind kind, Runtime& runtime, jit::Optimisations optimisations);
const void* HandlerOf(interpreter::Opcode opcode);

// The builder that the writer of a routine gets.
struct RoutineBuilder : Builder {
  RoutineBuilder(Body& body, Routine& written) : Builder(body), routine(written) {}

  Routine& routine;
};

// Its one source file is all line ends, so a position is a line number.
class WrittenProgram final : public Program, private opt::BodySource {
 public:
  static constexpr Position kLines = 4000;
  using Writer = std::function<void(Builder&)>;

  WrittenProgram(Runtime& owner, Executor& backend) : Program(owner, backend) {
    REQUIRE(sources.Add("ir", std::string(kLines, '\n'), owner.options.limits));
  }
  ~WrittenProgram() override {
    for (Routine& routine : routines_) executor.Release(routine);
  }

  Routine& Add(std::uint32_t parameterCount, Writer writer) {
    routines_.push_back({nullptr, nullptr, this, Count(routines_), parameterCount});
    writers_.push_back(std::move(writer));
    names_.push_back("f" + std::to_string(names_.size()));
    return routines_.back();
  }
  Routine& operator[](std::size_t index) { return routines_[index]; }

  bool Build(Routine& routine, Body& body) override;
  std::string_view NameAt(const Routine& routine, Position) const override { return names_[routine.index]; }

  bool optimises = false;

 private:
  void Write(Routine& routine, Body& body);
  bool WriteForInlining(Routine& routine, Body& body) override;

  std::deque<Routine> routines_;
  std::deque<Writer> writers_;
  std::deque<std::string> names_;
};

class Rig {
 public:
  explicit Rig(Kind kind, Options settings = {}, jit::Optimisations optimisations = {})
      : options(std::move(settings)),
        memory(options.allocator, options.limits.memoryBytes),
        heap(memory, reporter, options.limits) {
    REQUIRE(heap.Open());
    heap.owner = runtime = heap.New<Runtime>(heap, state, options);
    runtime->thread = &heap.MainThread();
    executor = MakeExecutor(kind, *runtime, optimisations);
    REQUIRE(executor->Kind() == (kind == Kind::Interpreter ? Backend::Interpreter : Backend::Jit));
    program.emplace(*runtime, *executor);
  }

  Routine& Add(std::uint32_t parameterCount, WrittenProgram::Writer writer) {
    return program->Add(parameterCount, std::move(writer));
  }

  Result<Slot> Run(Routine& routine, std::vector<Slot> arguments = {}) {
    Slot result = 0;
    {
      RunLink link(runtime, nullptr, nullptr);
      const RunScope scope(*runtime, link);
      if (scope) result = executor->Run(routine, arguments.data());
    }
    if (state.failed) return runtime->TakeFailure();
    return result;
  }

  // For a run that must succeed.
  template <class R, class... A>
  R Call(Routine& routine, A... arguments) {
    const Result<Slot> result = Run(routine, {ToSlot(arguments)...});
    REQUIRE_MESSAGE(result, result.Error().ToString());
    return FromSlot<R>(*result);
  }

  Options options;
  Memory memory;
  Reporter reporter;
  RunState state;
  std::unique_ptr<Executor> executor;
  Heap heap;
  Runtime* runtime = nullptr;
  std::optional<WrittenProgram> program;
};

// The same numbers from the same seed, on every platform.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed * 0x9E3779B97F4A7C15U + 1) {}

  std::uint64_t Bits() {
    state_ = state_ * 6364136223846793005U + 1442695040888963407U;
    return (state_ ^ state_ >> 29) * 0xBF58476D1CE4E5B9U ^ state_ >> 32;
  }
  std::uint32_t Below(std::size_t limit) { return static_cast<std::uint32_t>((Bits() >> 24) % limit); }
  bool OneIn(std::size_t count) { return Below(count) == 0; }
  template <class Items>
  auto& From(Items& items) {
    return items[Below(std::size(items))];
  }

 private:
  std::uint64_t state_;
};

}  // namespace ir_test
