// The executor that runs routines as machine code. Each is translated when it is first needed, and its code is never
// changed afterwards.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "ir/outermost_call.h"
#include "jit/arena.h"
#include "jit/base_hoisting.h"
#include "jit/load_reuse.h"
#include "jit/lowering.h"

namespace scriptengine::detail::jit {

class Jit final : public Executor {
 public:
  // Writing the stubs shows whether this process may have executable memory.
  SCRIPTENGINE_COLD static Result<std::unique_ptr<Executor>> Make(Runtime& runtime, bool catchesCalls) {
    if (kAbi == Abi::Unknown) return Unavailable("the JIT does not know this processor or its calling convention");
#if defined(__i386__) && !defined(__SSE2__)
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("sse2")) return Unavailable("the JIT needs a processor with SSE2");
#endif
    auto jit = std::make_unique<Jit>(runtime, catchesCalls);
    if (!jit->WriteStubs()) return Refused();
    return std::unique_ptr<Executor>(std::move(jit));
  }

  Jit(Runtime& runtime, bool catchesCalls)
      : runtime_(runtime),
        state_(runtime.state),
        memory_(runtime.heap.GetMemory()),
        map_(memory_),
        arena_(memory_, map_),
        catchesCalls_(catchesCalls) {}

  Backend Kind() const override { return Backend::Jit; }

  bool Translate(Routine& routine) override {
    if (routine.translation) return true;
    Translation* translation = Generate(routine, Caller::Script);
    if (!translation) return false;
    routine.translation = translation;
    routine.isLeaf = translation->isLeaf;
    routine.code = reinterpret_cast<const void*>(translation->address);
    return true;
  }

  Slot Run(Routine& routine, const Slot* arguments) override {
    if (SCRIPTENGINE_UNLIKELY(!routine.translation)) return TranslateAndRun(routine, arguments);
    return RunTranslated(routine, arguments);
  }

  CallOutcome Call(Routine& routine, const Slot* arguments) override {
    return CallOutermost(runtime_, routine, [&] { return RunTranslated(routine, arguments); });
  }

  CodeAddress AsLeaf(Routine& routine) override {
    if (!Translate(routine)) return nullptr;
    Translation& translation = *static_cast<Translation*>(routine.translation);
    if (translation.isLeaf && !translation.asCFunction) translation.asCFunction = Generate(routine, Caller::C);
    const Translation* leaf = translation.asCFunction;
    return leaf && leaf->isLeaf ? reinterpret_cast<CodeAddress>(leaf->address) : nullptr;
  }

  void Release(Routine& routine) override {
    routine.code = nullptr;
    for (auto* translation = static_cast<Translation*>(std::exchange(routine.translation, nullptr)); translation;) {
      arena_.Release(translation->block);
      map_.Remove(*std::exchange(translation, translation->asCFunction));
    }
  }

  SCRIPTENGINE_COLD std::string Disassemble(Routine& routine) override {
    Body body(memory_);
    if (!BuildBody(routine, body)) return {};
    Improve(body);
    asmjit::StringLogger logger;
    Assembler assembler;
    assembler.StartListing(logger);
    Machine machine(assembler, memory_, {&state_, stubs_.entryReturn});
    Translation translation(routine, memory_);
    Lower(machine, body, translation, Caller::Script);
    return logger.data();
  }

 private:
  // The assembler's buffer is not the engine's memory, so one that has grown past this is not kept.
  static constexpr std::uint32_t kLargestKeptBuffer = 16 << 10;

  static Failure Unavailable(std::string reason) { return detail::Fail(ErrorKind::Usage, std::move(reason)); }
  SCRIPTENGINE_COLD static Failure Refused() {
    return Unavailable(Join("the system refuses executable memory: ", LastSystemError()));
  }

#if defined(__clang__)
  __attribute__((no_sanitize("function")))  // That check reads a signature from before the code.
#endif
  Slot
  Enter(const void* code) const {
    return stubs_.enter(code);
  }

  static const void* TranslateForCall(Routine* routine) {
    Program& program = *routine->program;
    program.runtime.Guarding([&] { program.executor.Translate(*routine); });
    return routine->translation ? routine->code : nullptr;
  }

  SCRIPTENGINE_ALWAYS_INLINE Slot RunTranslated(const Routine& routine, const Slot* arguments) {
    // The volatile keeps these few words from becoming a call of memmove.
    volatile RunState& state = state_;
    for (std::size_t index = routine.parameterCount; index > 0; --index)
      state.arguments[index - 1] = arguments[index - 1];
    Slot result = 0;
    runtime_.Guarding([&] { result = Enter(routine.code); });
    return result;
  }

  SCRIPTENGINE_NOINLINE Slot TranslateAndRun(Routine& routine, const Slot* arguments) {
    return TranslateForCall(&routine) ? Run(routine, arguments) : 0;
  }

  bool WriteStubs() {
    stubMapping_ = Mapping::Make(2 * PageSize(), Machine::kCalleeSaved, map_);
    if (!stubMapping_) return false;
    const std::uintptr_t address = stubMapping_->Start();
    Assembler& assembler = assembler_.emplace();
    Machine machine(assembler, memory_, {&state_, address});
    stubs_.map = &map_;
    StubWriter(machine, state_).Write(stubs_, address, TranslateForCall);
    spare_ = {AlignUp(address + assembler.Offset(), PageSize()), stubMapping_->End()};
    return !assembler.Failed() && machine.Link(address) && WriteCode(address, assembler.Bytes(), assembler.Offset());
  }

  // The passes over the IR.
  SCRIPTENGINE_NOINLINE static void Improve(Body& body) {
    ReuseLoads(body);
    HoistBases(body);
  }

  SCRIPTENGINE_NOINLINE void Lower(Machine& machine, const Body& body, Translation& translation, Caller caller) {
    const LoweringOptions options{stubs_, caller, catchesCalls_};
    Lowering(machine, body, translation, options).Run();
  }

  // Null, with the failure pending, if it cannot be done.
  SCRIPTENGINE_NOINLINE Translation* Generate(Routine& routine, Caller caller) {
    Body body(memory_);
    if (!BuildBody(routine, body)) return nullptr;
    const Overdraft overdraft(memory_);
    Improve(body);
    Translation translation(routine, memory_);
    if (!assembler_) assembler_.emplace();
    bool placed = Place(body, translation, caller, false);
    if (!placed && !state_.failed) placed = Place(body, translation, caller, true);
    if (assembler_->Failed() || assembler_->Offset() > kLargestKeptBuffer) assembler_.reset();
    if (!placed) return runtime_.Fail("this code is too long for the processor's jumps", ErrorKind::Limit), nullptr;
    Translation& added = map_.Add(std::move(translation));
    if (!overdraft) return &added;
    arena_.Release(added.block);
    map_.Remove(added);
    return runtime_.OutOfMemory(), nullptr;
  }

  // False with no failure pending if a jump or call did not reach.
  bool Place(const Body& body, Translation& translation, Caller caller, bool longReach) {
    Machine machine(*assembler_, memory_,
                    {caller == Caller::Script ? &state_ : nullptr, stubs_.entryReturn, longReach});
    Lower(machine, body, translation, caller);
    translation.block = assembler_->Failed() ? Arena::kNoBlock : arena_.Allocate(machine.Offset());
    if (translation.block == Arena::kNoBlock) return runtime_.OutOfMemory(), false;
    translation.address = arena_.AddressOf(translation.block);
    for (std::uintptr_t& entry : translation.switchTable) entry += translation.address;
    if (machine.Link(translation.address)) {
      const bool allowed = spare_.MayMakeExecutable();
      if (allowed && WriteCode(translation.address, assembler_->Bytes(), machine.Offset())) return true;
      runtime_.Fail(Refused());
    }
    arena_.Release(translation.block);
    return false;
  }

  Runtime& runtime_;  // Not to be touched by Release, which may come after its end.
  RunState& state_;
  Memory& memory_;
  Stubs stubs_;
  CodeMap map_;
  Arena arena_;
  std::unique_ptr<Mapping> stubMapping_;
  SparePages spare_;
  std::optional<Assembler> assembler_;
  bool catchesCalls_;
};

inline Result<std::unique_ptr<Executor>> MakeJit(Runtime& runtime) { return Jit::Make(runtime, !kExceptionsUnwind); }

}  // namespace scriptengine::detail::jit
