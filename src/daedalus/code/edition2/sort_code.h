// The code of `list.Sort(less)`. It is a merge sort in IR, so that `less` is called as any script function is. It
// merges runs of twice the width in each pass, between two copies of the list that no script can reach. Whatever `less`
// says or does, every index stays inside those.
#pragma once

#include "daedalus/code/edition2/container_code.h"
#include "daedalus/code/edition2/dispatch_code.h"
#include "daedalus/runtime/library/sorting.h"

namespace scriptengine::detail::daedalus::edition2 {

class SortCode {
 public:
  // `less` is the value of the node `comparison`.
  SortCode(CodeContext& context, DataType type, const Node& comparison, Operand less)
      : context_(context),
        code_(context.code),
        containers_(context),
        type_(type),
        comparison_(comparison),
        less_(less) {}

  SCRIPTENGINE_NOINLINE void Sort(Operand list) {
    from_ = code_.NewVariable(type_, code_.AsReference(context_.Call<CopyList>(list)));
    to_ = code_.NewVariable(type_, code_.AsReference(context_.Call<CopyList>(list)));
    const Operand length = containers_.LengthOfList(from_);
    const Operand width = code_.NewVariable(TypeId::Int, Constant(1));
    const LabelId pass = code_.NewLabel();
    const LabelId run = code_.NewLabel();
    const LabelId done = code_.NewLabel();
    code_.Branch(Condition::GreaterEqual, width, length, done);
    code_.Bind(pass);
    const Operand next = code_.NewVariable(TypeId::Int, Constant(0));
    code_.Bind(run);
    const Operand middle = EndOfRun(next, width, length);
    Merge(next, middle, EndOfRun(middle, width, length));
    code_.Branch(Condition::Less, next, length, run);
    const Operand merged = code_.AsReference(code_.Copy(to_));
    code_.Move(to_, from_);
    code_.Move(from_, merged);
    code_.Assign(width, code_.Binary(Operator::Add, width, width));
    code_.Branch(Condition::Less, width, length, pass);
    context_.Call<TakeSorted, Collecting::Never>(list, from_);
    code_.Bind(done);
  }

 private:
  Operand EndOfRun(Operand start, Operand width, Operand length) {
    const Operand end = code_.NewVariable(TypeId::Int, code_.Binary(Operator::Add, start, width));
    const LabelId fits = code_.NewLabel();
    code_.Branch(Condition::LessEqual, end, length, fits);
    code_.Move(end, length);
    code_.Bind(fits);
    return end;
  }

  // The left run goes from `next` to `middle`, and wins a tie. `next` ends up at `end`.
  void Merge(Operand next, Operand middle, Operand end) {
    const Operand left = code_.Copy(next);
    const Operand right = code_.Copy(middle);
    const Operand item = code_.NewVariable(type_.Item());
    const LabelId step = code_.NewLabel();
    const LabelId takeLeft = code_.NewLabel();
    const LabelId takeRight = code_.NewLabel();
    const LabelId put = code_.NewLabel();
    code_.Bind(step);
    code_.Branch(Condition::GreaterEqual, right, end, takeLeft);
    code_.Branch(Condition::GreaterEqual, left, middle, takeRight);
    const Operand later = ItemAt(right);
    code_.Branch(Condition::NotEqual, IsLess(later, ItemAt(left)), Constant(0), takeRight);
    code_.Bind(takeLeft);
    Take(item, left);
    code_.Jump(put);
    code_.Bind(takeRight);
    Take(item, right);
    code_.Bind(put);
    context_.storage.Write(containers_.InList(type_, to_, next), item);
    code_.Assign(next, code_.Binary(Operator::Add, next, Constant(1)));
    code_.Branch(Condition::Less, next, end, step);
  }

  Operand ItemAt(Operand index) { return context_.storage.Read(containers_.InList(type_, from_, index)); }

  void Take(Operand item, Operand index) {
    code_.Assign(item, ItemAt(index));
    code_.Assign(index, code_.Binary(Operator::Add, index, Constant(1)));
  }

  Operand IsLess(Operand first, Operand second) {
    Vector<Operand> operands({less_, first, second}, code_.state.GetMemory());
    if (comparison_.form != Form::FunctionValue || comparison_.first)
      return DispatchCode(context_).Value(comparison_.wanted, operands);
    return code_.Call(code_.unit.TargetOf(*comparison_.symbol), Scalar::I32, operands.data() + 1, 2);
  }

  CodeContext& context_;
  Emitter& code_;
  ContainerCode containers_;
  DataType type_;
  const Node& comparison_;
  Operand less_;
  Operand from_;
  Operand to_;
};

}  // namespace scriptengine::detail::daedalus::edition2
