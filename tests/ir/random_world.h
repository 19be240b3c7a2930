// The values and host functions of the seeded programs, and the notes of all that those can be seen to do.
#pragma once

#include <cmath>
#include <cstdarg>
#include <stdexcept>

#include "ir/rig.h"
#include "values/record_pages.h"

namespace ir_test {

constexpr Scalar kComputed[] = {Scalar::I32, Scalar::I32, Scalar::I32, Scalar::U32,
                                Scalar::I64, Scalar::U64, Scalar::F32, Scalar::F64};

inline Scalar AnyScalar(Random& random) { return static_cast<Scalar>(1 + random.Below(11)); }

// Mostly the values at which code generators go wrong.
inline Slot AnyValue(Random& random, Scalar type) {
  constexpr double kReals[] = {0.0,    -0.0,  1.0,           -1.5,         0.1,
                               4097.0, 1e30,  -2147483648.5, 2147483648.0, 9223372036854775808.0,
                               -5e9,   -3e-7, HUGE_VAL,      NAN};
  if (type == Scalar::Bool) return random.Below(2);
  if (IsFloat(type)) return Convert(type, Scalar::F64, ToSlot(random.From(kReals)));
  const Slot power = Slot{1} << (random.OneIn(2) ? 8 * SizeOf(type) - 1 : random.Below(8 * SizeOf(type)));
  const Slot choices[] = {random.Below(11),   random.Below(11), Slot{0} - random.Below(4), power, power - 1,
                          random.Below(5000), random.Bits()};
  return Extended(type, random.From(choices));
}

// The bits that mean something. Which NaN an operation gives is not defined.
inline Slot Canonical(Scalar type, Slot bits) {
  return IsFloat(type) && Evaluate(Condition::NotEqual, type, bits, bits) ? 1 : Extended(type, bits);
}

// What a program can change: an array of each type, and a log of the host calls that it made.
struct World {
  static constexpr std::int32_t kLength = 8;

  template <class T>
  void Note(T value) {
    log.push_back(Canonical(ScalarOf<T>(), ToSlot(value)));
  }
  void* Array(Scalar type) { return arrays[static_cast<std::size_t>(type)]; }
  void NoteArrays() {
    for (auto type = Scalar::Bool; type <= Scalar::F64; type = static_cast<Scalar>(static_cast<int>(type) + 1)) {
      for (std::size_t index = 0; index < kLength; ++index) {
        log.push_back(Canonical(type, LoadScalar(type, static_cast<char*>(Array(type)) + index * SizeOf(type))));
      }
    }
  }

  Slot arrays[12][kLength] = {};
  std::vector<Slot> log;
  Runtime* runtime = nullptr;
  Executor* executor = nullptr;
};

template <class R, class... A>
R Logged(World* world, A... arguments) {
  (world->Note(arguments), ...);
  return static_cast<R>(static_cast<std::int64_t>(world->log.size()) * 37 - 300);
}

inline std::int32_t FailsSometimes(World* world, std::int32_t value) {
  if (world->log.size() % 16 == 5) world->runtime->Fail("the host failed");
  if (world->log.size() % 16 == 11) throw std::runtime_error("the host threw");
  return Logged<std::int32_t>(world, value);
}

// Its arguments after `pairs` are a double and a 64-bit integer, that many times.
inline double LogsPairs(World* world, std::int32_t pairs, ...) {
  std::va_list rest;
  va_start(rest, pairs);
  for (std::int32_t pair = 0; pair < pairs; ++pair) {
    world->Note(va_arg(rest, double));
    world->Note(va_arg(rest, std::int64_t));
  }
  va_end(rest);
  return pairs;
}

inline const Callee& VariadicHost() {
  using P = Prototype<Convention::Cdecl, true, double, std::uintptr_t, std::int32_t>;
  static const Callee callee = ThunkOf<P, false>::For(reinterpret_cast<CodeAddress>(LogsPairs));
  return callee;
}

inline void LogsFrames(World* world) {
  struct Logger final : FrameVisitor {
    explicit Logger(World& to) : world(to) {}
    void Visit(const RunLink&, const Routine& routine, Position site) override {
      ForEachCallAt(routine, site, [&](const Routine& called, Position position) {
        world.Note(called.index);
        world.Note(position);
      });
    }
    World& world;
  } logger(*world);
  world->executor->WalkFrames(logger);
}

// A node is an array of a reference to a node, and then a number.
constexpr auto kNextOfNode = static_cast<std::int32_t>(sizeof(Array));
constexpr auto kNumberOfNode = static_cast<std::int32_t>(sizeof(Array) + sizeof(void*));

// It first moves the collector on by a varying amount, so that code meets it in every phase.
inline Object* NewNode(World* world) {
  Heap& heap = world->runtime->heap;
  heap.collector.Control(CollectOp::SetStepMultiplier, 1);
  if (world->log.size() % 4 == 0) heap.Collect();
  for (std::size_t step = world->log.size() % 7; step > 0; --step) heap.collector.Control(CollectOp::Step, 0);
  Array* node = RecordPages::Of(heap)->NewArray(sizeof(void*) + sizeof(std::int32_t), 1);
  node->References()[0] = node;
  world->Note(0);
  StoreScalar(Scalar::I32, node->Bytes() + sizeof(void*), world->log.size());
  return node;
}

// Both back ends would lose a node alike, so this does not leave the check to their comparison.
inline void LogsNode(World* world, Array* node, std::int32_t number) {
  CHECK(node->shade != Shade::Free);
  CHECK_FALSE(world->runtime->heap.collector.IsGarbage(node));
  CHECK(static_cast<std::size_t>(number) <= world->log.size());
  world->Note(number);
}

}  // namespace ir_test
