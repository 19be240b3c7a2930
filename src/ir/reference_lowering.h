// The pass that makes a body safe for the collector. A front end only says which registers are references. This works
// out what the collector must be told, writes that in ordinary instructions, and leaves a body that has no references.
// So it runs after any other pass that moves or removes them, and the back ends need know nothing of the collector.
//
// Roots. A reference needs a slot on the root stack if something may collect while it is live, or while a pointer that
// is derived from it is. Each write of such a register is followed by a copy to its slot:
//
//   r1 = Load [name]            r1 = Load [name];  slot 0 = r1
//   r2 = Call Rename      =>    r2 = Call Rename
//   r3 = Compare r1, r2         r3 = Compare r1, r2
//
// A caller keeps alive the arguments that it passes, so a parameter needs a slot only for what is later assigned to it.
//
// Barriers. A StoreReference becomes a Store, and a call of the collector for the case that the holder is black.
// One with a null holder stores into a root, which needs no barrier.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "ir/builder.h"
#include "ir/program.h"
#include "ir/slot_sharing.h"
#include "support/ranges.h"

namespace scriptengine::detail {

class ReferenceLowering {
 public:
  static void Run(Body& body, Runtime& runtime) {
    if (body.bases.empty() && !body.storesReferences) return;
    AssertWellFormed(body);
    ReferenceLowering lowering(body, runtime);
    lowering.ChooseSlots();
    if (lowering.slotCount_ > 0 || body.storesReferences) lowering.Rewrite();
    body.bases.clear();
    body.storesReferences = false;
  }

 private:
  static constexpr std::uint32_t kNoSlot = ~std::uint32_t{0};

  ReferenceLowering(Body& body, Runtime& runtime)
      : body_(body), runtime_(runtime), slotOf_(body.bases.size(), kNoSlot, body.code.get_allocator()) {}

  static Collecting CollectingOf(const Instruction& instruction) {
    if (!Has(instruction.op, kIsCall)) return Collecting::Never;
    return instruction.op == Op::CallHost ? instruction.callee->collecting : Collecting::Possible;
  }

  bool Reads(const Instruction& instruction, RegisterId reference) const {
    const OperandRange operands = body_.OperandsOf(instruction);
    return AnyOf(operands, [&](const Operand& operand) {
      return operand.isRegister && body_.BaseOf(operand.Register()) == reference;
    });
  }

  // What ChooseSlots knows of one reference.
  struct Writes {
    bool any = false;
    std::uint32_t byCollecting = 0;  // By calls that replace it without reading it, so its old value is dead in them.
  };

  void ChooseSlots() {
    // For each instruction, how many of those before it may collect.
    InlineVector<std::uint32_t, 32> collectionsBefore(body_.code.size() + 1, 0, body_.code.get_allocator());
    InlineVector<Writes> writes(body_.bases.size(), {}, body_.code.get_allocator());
    for (std::uint32_t index = 0; index < Count(body_.code); ++index) {
      const Instruction& instruction = body_.code[index];
      const bool collects = CollectingOf(instruction) != Collecting::Never;
      collectionsBefore[index + 1] = collectionsBefore[index] + collects;
      if (!body_.IsReference(instruction.result)) continue;
      Writes& known = writes[instruction.result];
      known.byCollecting += known.any && collects && !Reads(instruction, instruction.result);
      known.any = true;
    }
    if (collectionsBefore.back() == 0) return;
    Liveness liveness(body_);
    ExtendOverDerived(liveness);
    Vector<TimedId> rooted(body_.code.get_allocator());
    for (RegisterId id = 0; id < Count(writes); ++id) {
      const LiveSpan& span = liveness.spans[id];
      if (!writes[id].any || span.reads == 0) continue;
      const std::uint32_t collections = collectionsBefore[EndOfDanger(span)] - collectionsBefore[span.start / 2];
      if (collections > writes[id].byCollecting) rooted.push_back(AtTime(span.start, id));
    }
    Sort(rooted.begin(), rooted.end());
    SlotSharing slots(body_.code.get_allocator());
    for (const TimedId timed : rooted) slotOf_[IdOf(timed)] = slots.Take(liveness.spans[IdOf(timed)]);
    slotCount_ = slots.Size();
  }

  void ExtendOverDerived(Liveness& liveness) const {
    for (RegisterId id = 0; id < Count(body_.bases); ++id) {
      if (body_.bases[id] == kNoRegister || liveness.spans[id].reads == 0) continue;
      LiveSpan& base = liveness.spans[body_.bases[id]];
      base.end = std::max(base.end, liveness.spans[id].end);
    }
  }

  // The first instruction after those during which the value must survive a collection.
  std::uint32_t EndOfDanger(const LiveSpan& span) const {
    const std::uint32_t last = (span.end - 1) / 2;
    const bool endsAsOperand = span.end == ReadTime(last);
    return endsAsOperand && CollectingOf(body_.code[last]) == Collecting::SparesArguments ? last : last + 1;
  }

  void Rewrite() {
    const Vector<Instruction> old = std::exchange(body_.code, Vector<Instruction>(body_.code.get_allocator()));
    body_.code.reserve(old.size() + old.size() / 4);
    Builder code(body_);
    code.At(old[0].position);
    if (slotCount_ > 0) ReserveSlots(code);
    for (const Instruction& instruction : old) {
      if (instruction.op == Op::StoreReference) {
        StoreWithBarrier(code, instruction);
        continue;
      }
      if (instruction.op == Op::Return && slotCount_ > 0) {
        code.Store(Top(), code.Binary(Operator::Subtract, code.Load(kPointerScalar, Top()), SlotBytes()));
      }
      code.Repeat(instruction);
      if (instruction.result >= slotOf_.size() || slotOf_[instruction.result] == kNoSlot) continue;
      const auto offset = static_cast<std::int32_t>((slotOf_[instruction.result] + 1) * sizeof(void*));
      code.Store({code.Load(kPointerScalar, Top()), -offset}, {instruction.result, kPointerScalar, true});
    }
  }

  Address Top() const { return {Constant(&runtime_.roots.top)}; }
  Operand SlotBytes() const { return Constant(kPointerScalar, slotCount_ * sizeof(void*)); }

  void ReserveSlots(Builder& code) {
    const Operand top = code.Binary(Operator::Add, code.Load(kPointerScalar, Top()), SlotBytes());
    const Operand limit = code.Load(kPointerScalar, {Constant(&runtime_.roots.limit)});
    code.SeldomUnless(Condition::LessEqual, top, limit, [&] {
      code.Assign(top, code.CallHost(Helper<GrowRoots>(), {Constant(&runtime_), Constant(slotCount_)}));
    });
    code.Store(Top(), top);
  }

  void StoreWithBarrier(Builder& code, Instruction store) {
    const Operand holder = body_.operands[store.firstOperand];
    const Operand value = body_.operands[store.firstOperand + 1];
    store.op = Op::Store;
    ++store.firstOperand;
    --store.operandCount;
    code.Repeat(store);
    if (holder.IsConstant() && holder.bits == 0) return;
    const Operand shade = code.Convert(Scalar::I32, code.Load(Scalar::U8, {holder, offsetof(Object, shade)}));
    code.SeldomUnless(Condition::NotEqual, shade, Constant(static_cast<std::int32_t>(Shade::Black)), [&] {
      code.CallHost(Helper<NoteStore, Failing::Never>(), {Constant(&runtime_.heap.collector), holder, value});
    });
  }

  // Gives the new top.
  static Object** GrowRoots(Runtime& runtime, std::uint32_t count) {
    const MemoryWatch memoryWatch(runtime.heap.GetMemory());
    runtime.roots.Grow(count);
    runtime.roots.top += count;  // Asking the watch may collect, which frees an empty stack.
    if (memoryWatch.IsExhausted()) runtime.OutOfMemory();
    return runtime.roots.top;
  }

  static void NoteStore(Collector& collector, Object* holder, Object* value) { collector.NoteStore(holder, value); }

  Body& body_;
  Runtime& runtime_;
  InlineVector<std::uint32_t, 32> slotOf_;  // Of each reference.
  std::uint32_t slotCount_ = 0;
};

}  // namespace scriptengine::detail
