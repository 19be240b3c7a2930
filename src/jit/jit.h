// The executor that runs routines as machine code. Each is translated when it is first needed, and its code is never
// changed afterwards.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "ir/outermost_call.h"
#include "jit/arena.h"
#include "jit/batch.h"
#include "jit/frame_walk.h"
#include "jit/lowering.h"
#include "jit/perf_map.h"

namespace scriptengine::detail::jit {

// The instruction is RDSSP. It does nothing where shadow stacks are off, and on processors that have none.
inline bool HasShadowStack() {
  std::uintptr_t top = 0;
#if defined(__GNUC__) && defined(__x86_64__)
  __asm__ volatile(".byte 0xF3, 0x48, 0x0F, 0x1E, 0xC8" : "+a"(top));
#endif
  return top != 0;
}

class Jit final : public Executor {
 public:
  // Taking the first pages shows whether this process may have executable memory.
  SCRIPTENGINE_COLD static Result<std::unique_ptr<Executor>> Make(Runtime& runtime, bool catchesCalls,
                                                                  Optimisations optimisations = {}) {
    if (kAbi == Abi::Unknown) return Unavailable("the JIT does not know this processor or its calling convention");
#if defined(__i386__) && !defined(__SSE2__)
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("sse2")) return Unavailable("the JIT needs a processor with SSE2");
#endif
#if defined(__APPLE__)
    // Under the hardened runtime, the system lets pages become executable and then kills the process that runs them.
    if (runtime.options.backend == Backend::Auto) return Unavailable("on macOS only Backend::Jit turns the JIT on");
#endif
    if (HasShadowStack())
      return Unavailable("the thread has a shadow stack, past which a failing script cannot return");
    std::unique_ptr<Executor> jit(new Jit(runtime, catchesCalls, optimisations));
    if (!static_cast<Jit&>(*jit).TakeFirstPages()) return Refused();
    return jit;
  }

  Jit(Runtime& runtime, bool catchesCalls, Optimisations optimisations)
      : runtime_(runtime),
        state_(runtime.state),
        memory_(runtime.heap.GetMemory()),
        map_(memory_),
        arena_(memory_, map_, RegionKind::Usual),
        framelessArena_(memory_, map_, RegionKind::Frameless),
        catchesCalls_(catchesCalls),
        optimisations_(optimisations) {
    runtime.divertReturn = &Mapping::DivertReturn;
  }

  Backend Kind() const override { return Backend::Jit; }

  bool Translate(Routine& routine) override {
    if (routine.translation) return true;
    Translation* translation = Generate(routine, Caller::Script);
    if (translation) Publish(*translation);
    return translation != nullptr;
  }

  SCRIPTENGINE_COLD bool TranslateEach(const Vector<Routine*>& routines) override {
    Batch batch(memory_);
    for (Routine* routine : routines) {
      if (!routine->translation && !Generate(*routine, Caller::Script, &batch)) break;
      if (batch.IsFull() && !Flush(batch)) break;
    }
    return Flush(batch) && !state_.failed;
  }

  Slot Run(Routine& routine, const Slot* arguments) override {
    if (SCRIPTENGINE_UNLIKELY(!routine.translation)) return TranslateAndRun(routine, arguments);
    const std::uintptr_t outerCaller = state_.uncheckedCaller;
    Slot result = 0;
    runtime_.Guarding([&] { result = Enter(state_, routine, arguments); });
    state_.uncheckedCaller = outerCaller;
    return result;
  }

  HostCall EntryFor(const Routine& routine) const override {
    return routine.parameterCount <= Machine::kScriptArgumentCount ? &RunFromHost : &RunFromHostWithMany;
  }

  CodeAddress AsLeaf(Routine& routine) override {
    if (!Translate(routine)) return nullptr;
    Translation& translation = *static_cast<Translation*>(routine.translation);
    if (translation.isLeaf && !translation.asCFunction) translation.asCFunction = Generate(routine, Caller::C);
    const Translation* leaf = translation.asCFunction;
    // An unwinder that took the host's frame for a routine's would read rubbish.
    const bool usable = leaf && leaf->isLeaf && (!kFramelessApart || leaf->pushedAt == Translation::kNoFrame);
    return usable ? reinterpret_cast<CodeAddress>(leaf->address) : nullptr;
  }

  SCRIPTENGINE_COLD void WalkFrames(FrameVisitor& visitor) override {
    FrameWalk walk(map_, runtime_.state.scope, visitor);
    if (catchesCalls_) return walk.FromCaughtCalls(caughtCalls_.innermost);
    walk.ByUnwinding();
  }

  void Release(Routine& routine) override {
    routine.code = nullptr;
    for (auto* translation = static_cast<Translation*>(std::exchange(routine.translation, nullptr)); translation;)
      Discard(*std::exchange(translation, translation->asCFunction));
  }

  SCRIPTENGINE_COLD std::string Disassemble(Routine& routine) override {
    Body body(memory_);
    if (!BuildBody(routine, body)) return {};
    const MemoryWatch memoryWatch(memory_);
    ApplyHints(body);
    Assembler assembler;
    assembler.StartListing();
    Machine machine(assembler, memory_, {&state_, stubs_.Address(), false, false, optimisations_});
    Translation translation(routine, memory_);
    Lower(machine, body, translation, {stubs_, Caller::Script, catchesCalls_ ? &caughtCalls_ : nullptr, memoryWatch});
    if (memoryWatch.IsExhausted()) {
      runtime_.OutOfMemory();
      return std::string();
    }
    return assembler.Listing();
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
  CallStub(std::size_t count, const void* code, RunState& state, const Slot* arguments) const {
    return stubs_.enter[count](code, &state, arguments);
  }

  SCRIPTENGINE_ALWAYS_INLINE Slot Enter(RunState& state, const Routine& routine, const Slot* arguments) const {
    const std::size_t count = routine.parameterCount;
    if (!SCRIPTENGINE_UNLIKELY(count > Machine::kScriptArgumentCount))
      return CallStub(count, routine.code, state, arguments);
    // The volatile keeps these few words from becoming a call of memmove.
    volatile Slot* const passed = state.arguments;
    for (std::size_t index = Machine::kScriptArgumentCount; index < count; ++index) passed[index] = arguments[index];
    return CallStub(Machine::kScriptArgumentCount, routine.code, state, arguments);
  }

  static CallOutcome RunFromHost(const Callee& callee, const Slot* arguments) {
    return CallOutermost(callee, arguments, [&](const RoutineFunction::Target& target, RunState& state) {
      const Routine& routine = *target.routine;
      return static_cast<const Jit*>(target.executor)->CallStub(routine.parameterCount, routine.code, state, arguments);
    });
  }

  static CallOutcome RunFromHostWithMany(const Callee& callee, const Slot* arguments) {
    return CallOutermost(callee, arguments, [&](const RoutineFunction::Target& target, RunState& state) {
      return static_cast<const Jit*>(target.executor)->Enter(state, *target.routine, arguments);
    });
  }

  SCRIPTENGINE_NOINLINE Slot TranslateAndRun(Routine& routine, const Slot* arguments) {
    return TranslateForCall(&routine) ? Run(routine, arguments) : 0;
  }

  bool TakeFirstPages() {
    home_ = Mapping::Make(kMappingUnit, RegionKind::Usual, map_);
    if (!home_) return false;
    stubs_ = home_->GetRegion().GetStubs();
    spare_ = {home_->Start(), home_->End()};
    return spare_.MayMakeExecutable();
  }

  static void Publish(Translation& translation) {
    Routine& routine = *translation.routine;
    routine.translation = &translation;
    routine.isLeaf = translation.isLeaf;
    routine.code = reinterpret_cast<const void*>(translation.address);
  }

  void Discard(Translation& translation) {
    ArenaFor(translation).Release(translation.block);
    map_.Remove(translation);
  }

  // False leaves a failure pending.
  SCRIPTENGINE_NOINLINE bool Write(std::uintptr_t address, const void* code, std::size_t bytes) {
    if (spare_.MayMakeExecutable() && WriteCode(address, code, bytes)) return true;
    runtime_.Fail(Refused());
    return false;
  }

  // A destructor of the host's may have called one of the routines in the meantime, and so translated it.
  SCRIPTENGINE_COLD bool Flush(Batch& batch) {
    const bool isWritten = batch.image.empty() || Write(batch.start, batch.image.data(), batch.image.size());
    for (Translation* translation : batch.translations) {
      if (isWritten && !translation->routine->translation) {
        Publish(*translation);
      } else {
        Discard(*translation);
      }
    }
    batch.image.clear();
    batch.translations.clear();
    return isWritten;
  }

  Arena& ArenaFor(const Translation& translation) {
    return kFramelessApart && translation.pushedAt == Translation::kNoFrame ? framelessArena_ : arena_;
  }

  void ApplyHints(Body& body) const {
    if (optimisations_.Has(Optimisation::SeldomCodeLast)) return;
    for (Instruction& instruction : body.code) instruction.seldom = false;
  }

  static void Lower(Machine& machine, const Body& body, Translation& translation, const LoweringOptions& options) {
    if (!options.memoryWatch.IsExhausted()) Lowering(machine, body, translation, options).Run();
  }

  // Null, with the failure pending, if it cannot be done. With a batch, the code is only added to that.
  SCRIPTENGINE_NOINLINE Translation* Generate(Routine& routine, Caller caller, Batch* batch = nullptr) {
    Translation translation(routine, memory_);
    Translation* added = nullptr;
    const bool hadMemory = WithinSystemMemory([&] {
      const MemoryWatch memoryWatch(memory_);
      if (!BuildAndEmit(translation, {stubs_, caller, catchesCalls_ ? &caughtCalls_ : nullptr, memoryWatch}, batch))
        return;
      if (batch) batch->translations.reserve(Batch::kMostRoutines);
      Translation& entered = map_.Add(std::move(translation));
      if (memoryWatch.IsExhausted()) {
        map_.Remove(entered);
        return runtime_.OutOfMemory();
      }
      added = &entered;
      if (batch) batch->translations.push_back(added);
    });
    // NOLINTNEXTLINE(bugprone-use-after-move): a move leaves the block's number behind.
    if (!added && translation.address != 0) ArenaFor(translation).Release(translation.block);
    if (!added && batch) batch->Drop(translation.address);
    if (!hadMemory) runtime_.OutOfMemory();
    return added;
  }

  bool BuildAndEmit(Translation& translation, const LoweringOptions& options, Batch* batch) {
    Body body(memory_);
    if (!BuildBody(*translation.routine, body)) return false;
    // Only a routine that is ready can be called directly.
    if (batch && batch->IsCalledBy(body) && !Flush(*batch)) return false;
    ApplyHints(body);
    // A collection may run the host's destructors, and what they compile must not find this assembler.
    std::unique_ptr<Assembler> assembler = assembler_ ? std::move(assembler_) : std::make_unique<Assembler>();
    bool placed = Emit(*assembler, body, translation, options, batch, false);
    if (!placed && !state_.failed) placed = Emit(*assembler, body, translation, options, batch, true);
    if (!assembler->Failed() && assembler->Offset() <= kLargestKeptBuffer) assembler_ = std::move(assembler);
    if (!placed) runtime_.Fail("this code is too long for the processor's jumps", ErrorKind::Limit);
    return placed;
  }

  // False with no failure pending if a jump or call did not reach. The translation has a block while it has an address.
  bool Emit(Assembler& assembler, const Body& body, Translation& translation, const LoweringOptions& options,
            Batch* batch, bool longReach) {
    Machine machine(
        assembler, memory_,
        {options.caller == Caller::Script ? &state_ : nullptr, stubs_.Address(), longReach, false, optimisations_});
    Lower(machine, body, translation, options);
    if (options.memoryWatch.IsExhausted() || assembler.Failed()) {
      runtime_.OutOfMemory();
      return false;
    }
    Arena& arena = ArenaFor(translation);
    translation.block = arena.Allocate(machine.Offset(), batch == nullptr);
    if (translation.block != Arena::kNoBlock) translation.address = arena.AddressOf(translation.block);
    if (translation.address == 0) {
      runtime_.Fail(spare_.MayMakeExecutable() ? memory_.Exhausted() : Refused());
      return false;
    }
    if (!machine.Link(translation.address)) {
      arena.Release(translation.block);
      translation.address = 0;
      return false;
    }
    for (std::uintptr_t& entry : translation.switchTable) entry += translation.address;
    arena.RegionOf(translation.block).NotePrologue(translation.address, machine.Offset(), translation.pushedAt);
    if (runtime_.options.perfMap) AddToPerfMap(*translation.routine, translation.address, machine.Offset());
    if (!batch) return Write(translation.address, assembler.Bytes(), machine.Offset());
    const Region& region = arena.RegionOf(translation.block);
    if (!batch->IsContinuedAt(region, translation.address) && !Flush(*batch)) return false;
    batch->Append(region, translation.address, assembler.Bytes(), machine.Offset(), arena.BytesOf(translation.block));
    return true;
  }

  Runtime& runtime_;  // Not to be touched by Release, which may come after its end.
  RunState& state_;
  Memory& memory_;
  Stubs stubs_;
  CodeMap map_;
  Arena arena_;
  Arena framelessArena_;
  std::unique_ptr<Mapping> home_;  // It holds the spare pages, and keeps the region of the stubs alive.
  SparePages spare_;
  std::unique_ptr<Assembler> assembler_;
  CaughtCalls caughtCalls_ = {runtime_, nullptr};
  bool catchesCalls_;
  Optimisations optimisations_;
};

inline Result<std::unique_ptr<Executor>> MakeJit(Runtime& runtime) { return Jit::Make(runtime, !kExceptionsUnwind); }

}  // namespace scriptengine::detail::jit
