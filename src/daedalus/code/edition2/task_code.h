// The code by which a task waits, goes on, calls another and returns. runtime/tasks/task.h runs it.
//
// The routine of a task takes its frame, and the address of the result that it has waited for. It first jumps to where
// the frame's number says. It returns at each wait, with the task or the new frame that it waits for, or null.
#pragma once

#include <cstddef>
#include <cstdint>

#include "daedalus/check/body_summary.h"
#include "daedalus/code/edition2/object_code.h"
#include "daedalus/code/result_check_code.h"
#include "daedalus/code/stack_call_code.h"
#include "daedalus/runtime/tasks/operations.h"

namespace scriptengine::detail::daedalus::edition2 {

class TaskCode {
 public:
  explicit TaskCode(CodeContext& context) : context_(context), code_(context.code) {}

  void DeclareParameters(const BodySummary& summary) {
    code_.frame = code_.AsReference(code_.NewParameter(kPointerScalar));
    context_.answer = code_.NewParameter(kPointerScalar);
    code_.frameOffsets = summary.frameOffsets;
    context_.plan = &code_.unit.PlanOf(summary.owner);
  }

  void Prologue() {
    const TaskPlan& plan = *context_.plan;
    for (std::size_t wait = 0; wait < plan.waits.size(); ++wait) context_.waits.push_back(code_.NewLabel());
    GoToWait(code_.Load(Scalar::I32, NumberOfFrame()), 0, static_cast<std::int32_t>(plan.waits.size()));
    code_.Bind(context_.waits[0]);
    for (Symbol& parameter : Children(*plan.function)) {
      if (!parameter.changes) continue;
      const Operand argument =
          context_.storage.Read(StorageCode::InFrame(code_.frame, parameter.type, plan.slots[parameter.index].offset));
      context_.storage.Write(context_.storage.Variable(parameter, Constant(0)), argument);
    }
  }

  void Return(Operand value) {
    if (value)
      context_.storage.Write(
          StorageCode::InFrame(code_.frame, context_.plan->function->type, FrameShape::kResultOffset), value);
    Leave(kHasReturned, {});
  }

  SCRIPTENGINE_NOINLINE Operand Start(const Node& node) {
    const Operand frame = NewFrameFor(*node.first);
    return code_.AsReference(context_.Call<StartTask>(frame));
  }

  SCRIPTENGINE_NOINLINE Operand Suspend(const Node& node) {
    const auto number = FromSlot<std::int32_t>(node.bits);
    const WaitPoint& wait = context_.plan->WaitAt(number);
    const Operand given = Begin(wait.kind, *node.first);
    code_.At(wait.position);
    Leave(number, given);
    code_.Bind(context_.waits[static_cast<std::size_t>(number)]);
    if (wait.result == TypeId::Dynamic) {
      code_.values.Call<PushAnswer>(context_.answer);
      if (node.type == TypeId::Void) {
        CheckResultOnStack(code_, *node.first->symbol);
        code_.values.Drop(1);
      }
      return {};
    }
    if (node.type == TypeId::Void) return {};
    if (node.type == TypeId::Value) return code_.structs.NewCopy(node.type, {context_.answer});
    return code_.Typed(node.type, code_.Load(ScalarFor(node.type), {context_.answer}));
  }

  Operand Box(const Node& node) {
    const Operand value = context_.expressions.Evaluate(*node.first);
    return node.type == TypeId::Boxed ? code_.AsReference(code_.values.Call<PopIntoBox>())
                                      : code_.values.Call<PushFromBox>(value);
  }

 private:
  Address NumberOfFrame() const { return {code_.frame, offsetof(Object, objectWord)}; }

  // The number is known to lie between the two.
  void GoToWait(Operand number, std::int32_t first, std::int32_t end) {
    const auto labelOf = [&](std::int32_t wait) { return context_.waits[static_cast<std::size_t>(wait)]; };
    if (end - first > 1) {
      const std::int32_t middle = first + (end - first) / 2;
      const LabelId upper = end - middle == 1 ? labelOf(middle) : code_.NewLabel();
      code_.Branch(Condition::GreaterEqual, number, Constant(middle), upper);
      GoToWait(number, first, middle);
      if (end - middle == 1) return;
      code_.Bind(upper);
      return GoToWait(number, middle, end);
    }
    code_.Jump(labelOf(first));
  }

  void Leave(std::int32_t number, Operand given) {
    code_.Store(NumberOfFrame(), Constant(number));
    code_.structs.CloseFrame();
    code_.Return(given ? given : Constant(kPointerScalar, 0));
  }

  // It gives what the routine is to return.
  Operand Begin(WaitKind kind, const Node& call) {
    if (kind == WaitKind::Call) return NewFrameFor(call);
    if (kind == WaitKind::Task) return context_.expressions.Evaluate(*call.first);
    if (kind == WaitKind::Time) {
      code_.Store({Constant(&code_.state.tasks.delay)},
                  call.first ? context_.expressions.Evaluate(*call.first) : Constant(0.0));
    } else if (kind == WaitKind::Pause) {
      context_.expressions.Call(call);
    } else {
      const std::uint32_t count = StackCallCode(code_, context_.expressions).Push(call);
      code_.At(call.position);
      context_.Call<CallSequence>(Constant(count));
    }
    return {};
  }

  // All versions of a method have their arguments in the same places.
  Operand NewFrameFor(const Node& call) {
    Symbol& function = *call.symbol;
    Vector<Operand> values(code_.state.GetMemory());
    if (function.IsMethod()) values.push_back(context_.expressions.Evaluate(*call.first));
    for (const Node& argument : ArgumentsOf(call)) values.push_back(context_.expressions.Evaluate(argument));
    code_.At(call.position);
    if (code_.MustStop()) return code_.Zero(TypeId::Reference);
    const bool isExact = call.Has(kIsSuper) || function.IsMethod();
    const TaskPlan& plan = code_.unit.PlanOf(isExact ? function : code_.unit.symbols.Newest(function));
    Operand frame;
    if (function.IsMethod() && function.isExtended && !call.Has(kIsSuper)) {
      frame = code_.CallHelper<NewMethodFrame>(Constant(&code_.unit), Constant(&function), values[0]);
    } else {
      if (function.IsMethod()) ObjectCode(context_).Require(*call.first, values[0], function);
      frame = context_.Call<NewFrame>(Constant(plan.shape));
    }
    code_.AsReference(frame);
    for (std::size_t index = 0; index < values.size(); ++index) {
      const FrameSlot& slot = plan.slots[index];
      context_.storage.Write(StorageCode::InFrame(frame, slot.type, slot.offset), values[index]);
    }
    return frame;
  }

  CodeContext& context_;
  Emitter& code_;
};

}  // namespace scriptengine::detail::daedalus::edition2
