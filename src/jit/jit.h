// The executor that runs routines as machine code. Each is translated when it is first needed, and its code is never
// changed afterwards.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "ir/outermost_call.h"
#include "jit/arena.h"
#include "jit/frame_walk.h"
#include "jit/lowering.h"

namespace scriptengine::detail::jit {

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
    auto jit = std::make_unique<Jit>(runtime, catchesCalls, optimisations);
    if (!jit->TakeFirstPages()) return Refused();
    return std::unique_ptr<Executor>(std::move(jit));
  }

  Jit(Runtime& runtime, bool catchesCalls, Optimisations optimisations)
      : runtime_(runtime),
        state_(runtime.state),
        memory_(runtime.heap.GetMemory()),
        map_(memory_),
        arena_(memory_, map_, RegionKind::Usual),
        framelessArena_(memory_, map_, RegionKind::Frameless),
        catchesCalls_(catchesCalls),
        optimisations_(optimisations) {}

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
    // An unwinder that took the host's frame for a routine's would read rubbish.
    const bool usable = leaf && leaf->isLeaf && (!kFramelessApart || leaf->pushedAt == Translation::kNoFrame);
    return usable ? reinterpret_cast<CodeAddress>(leaf->address) : nullptr;
  }

  SCRIPTENGINE_COLD void WalkFrames(FrameVisitor& visitor) override {
    FrameWalk walk(map_, runtime_.scope, visitor);
    if (catchesCalls_) return walk.FromCaughtCalls(caughtCalls_.innermost);
    walk.ByUnwinding();
  }

  void Release(Routine& routine) override {
    routine.code = nullptr;
    for (auto* translation = static_cast<Translation*>(std::exchange(routine.translation, nullptr)); translation;) {
      ArenaFor(*translation).Release(translation->block);
      map_.Remove(*std::exchange(translation, translation->asCFunction));
    }
  }

  SCRIPTENGINE_COLD std::string Disassemble(Routine& routine) override {
    Body body(memory_);
    if (!BuildBody(routine, body)) return {};
    const MemoryWatch memoryWatch(memory_);
    ApplyHints(body);
    asmjit::StringLogger logger;
    Assembler assembler;
    assembler.StartListing(logger);
    Machine machine(assembler, memory_, {&state_, stubs_.Address(), false, false, optimisations_});
    Translation translation(routine, memory_);
    Lower(machine, body, translation, {stubs_, Caller::Script, catchesCalls_ ? &caughtCalls_ : nullptr, memoryWatch});
    if (memoryWatch.IsExhausted()) {
      runtime_.OutOfMemory();
      return std::string();
    }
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
    return stubs_.enter(code, &state_);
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

  bool TakeFirstPages() {
    home_ = Mapping::Make(kMappingUnit, RegionKind::Usual, map_);
    if (!home_) return false;
    stubs_ = home_->GetRegion().GetStubs();
    spare_ = {home_->Start(), home_->End()};
    return spare_.MayMakeExecutable();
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

  // Null, with the failure pending, if it cannot be done.
  SCRIPTENGINE_NOINLINE Translation* Generate(Routine& routine, Caller caller) {
    Translation translation(routine, memory_);
    Translation* added = nullptr;
    const bool hadMemory = WithinSystemMemory([&] {
      const MemoryWatch memoryWatch(memory_);
      if (!BuildAndEmit(translation, {stubs_, caller, catchesCalls_ ? &caughtCalls_ : nullptr, memoryWatch})) return;
      Translation& entered = map_.Add(std::move(translation));
      if (memoryWatch.IsExhausted()) {
        map_.Remove(entered);
        return runtime_.OutOfMemory();
      }
      added = &entered;
    });
    // NOLINTNEXTLINE(bugprone-use-after-move): a move leaves the block's number behind.
    if (!added && translation.address != 0) ArenaFor(translation).Release(translation.block);
    if (!hadMemory) runtime_.OutOfMemory();
    return added;
  }

  bool BuildAndEmit(Translation& translation, const LoweringOptions& options) {
    Body body(memory_);
    if (!BuildBody(*translation.routine, body)) return false;
    ApplyHints(body);
    // A collection may run the host's destructors, and what they compile must not find this assembler.
    std::unique_ptr<Assembler> assembler = assembler_ ? std::move(assembler_) : std::make_unique<Assembler>();
    bool placed = Emit(*assembler, body, translation, options, false);
    if (!placed && !state_.failed) placed = Emit(*assembler, body, translation, options, true);
    if (!assembler->Failed() && assembler->Offset() <= kLargestKeptBuffer) assembler_ = std::move(assembler);
    if (!placed) runtime_.Fail("this code is too long for the processor's jumps", ErrorKind::Limit);
    return placed;
  }

  // False with no failure pending if a jump or call did not reach. The translation has a block while it has an address.
  bool Emit(Assembler& assembler, const Body& body, Translation& translation, const LoweringOptions& options,
            bool longReach) {
    Machine machine(
        assembler, memory_,
        {options.caller == Caller::Script ? &state_ : nullptr, stubs_.Address(), longReach, false, optimisations_});
    Lower(machine, body, translation, options);
    if (options.memoryWatch.IsExhausted() || assembler.Failed()) {
      runtime_.OutOfMemory();
      return false;
    }
    Arena& arena = ArenaFor(translation);
    translation.block = arena.Allocate(machine.Offset());
    if (translation.block != Arena::kNoBlock) translation.address = arena.AddressOf(translation.block);
    if (!spare_.MayMakeExecutable()) {
      runtime_.Fail(Refused());
      return false;
    }
    if (translation.address == 0) {
      runtime_.OutOfMemory();
      return false;
    }
    if (!machine.Link(translation.address)) {
      arena.Release(translation.block);
      translation.address = 0;
      return false;
    }
    for (std::uintptr_t& entry : translation.switchTable) entry += translation.address;
    arena.RegionOf(translation.block).NotePrologue(translation.address, machine.Offset(), translation.pushedAt);
    if (WriteCode(translation.address, assembler.Bytes(), machine.Offset())) return true;
    runtime_.Fail(Refused());
    return false;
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
