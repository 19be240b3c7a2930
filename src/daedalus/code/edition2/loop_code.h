// The code of edition 2's loops. The test stands before a loop and again at its foot, so that a round takes only one
// branch.
#pragma once

#include <cstdint>
#include <utility>

#include "daedalus/code/edition2/place_code.h"

namespace scriptengine::detail::daedalus::edition2 {

// Loops and switches hold statements, and statements hold them.
class StatementWriter {
 public:
  // For a block that may not run. It gives whether the statement after it can be reached from it.
  virtual bool Branch(const Node& block) = 0;

 protected:
  ~StatementWriter() = default;
};

class LoopCode {
 public:
  LoopCode(CodeContext& context, StatementWriter& statements)
      : context_(context), code_(context.code), statements_(statements) {}

  void Break() { code_.Jump(innermost_->end); }
  void Continue() {
    innermost_->isContinued = true;
    code_.Jump(innermost_->next);
  }

  SCRIPTENGINE_NOINLINE void While(const Node& loop) {
    const auto test = [&](bool truth, LabelId label) { context_.expressions.BranchIf(*loop.first, truth, label); };
    Write(
        loop, test, [] {}, [] {});
  }

  SCRIPTENGINE_NOINLINE void Range(const Node& loop) {
    const Node& from = *loop.first->next;
    const Operand counter = Declare(*loop.first);
    code_.Assign(counter, context_.expressions.Evaluate(from));
    const Operand end = code_.Copy(context_.expressions.Evaluate(*from.next));
    Count(
        loop, counter, [&] { return end; }, [] {});
  }

  SCRIPTENGINE_NOINLINE void Each(const Node& loop) {
    const Node* second = loop.first->next->form == Form::Declare ? loop.first->next : nullptr;
    const Node& walked = *(second ? second : loop.first)->next;
    const DataType type = walked.type;
    // The body may assign to the variable that is walked, and may keep the lists that lie in a constant.
    const bool copies = walked.Has(kIsConstant) && IsContainer(type.Item());
    Place place =
        type.IsArray() ? PlaceCode(context_).Evaluate(walked) : Place{walked, context_.expressions.Borrow(walked)};
    if (place.isTemporary) {
      place.object = code_.structs.NewCopy(place.access.type, {place.object});
    } else if (place.object) {
      place.object = code_.AsReference(code_.Copy(place.object));
    }
    if (place.index) place.index = code_.Typed(place.access.last->first->wanted, code_.Copy(place.index));
    const Operand held = place.object;
    const auto take = [&](Operand variable, Operand item) {
      code_.Assign(variable,
                   copies ? code_.AsReference(context_.Call<DeepCopy>(Constant(type.Item().Id()), item)) : item);
    };
    ContainerCode containers(context_);
    if (type == TypeId::Map) {
      const Operand item = second ? Declare(*second) : Operand();
      return EachEntry(loop, type, held, [&](Operand entry) {
        if (item) take(item, context_.storage.Read(containers.InMap(type, held, entry)));
      });
    }
    const Operand index = second ? Declare(*loop.first) : code_.NewVariable(TypeId::Int);
    const Operand item = Declare(second ? *second : *loop.first);
    code_.Move(index, Constant(0));
    const auto length = [&] {
      return type.IsArray() ? Constant(static_cast<std::int32_t>(type.Count())) : containers.LengthOfList(held);
    };
    Count(loop, index, length, [&] {
      take(item, type.IsArray() ? PlaceCode(context_).ReadElement(place, index)
                                : context_.storage.Read(containers.InList(type, held, index)));
    });
  }

 private:
  struct Loop {
    LabelId next;
    LabelId end;
    bool isContinued;
  };

  Operand Declare(const Node& declare) {
    return code_.registers[declare.symbol->index] = code_.NewVariable(declare.symbol->type);
  }

  // `test` goes to a label if whether there is another round is as it is told. `begin` and `step` stand around the
  // body.
  template <class TestRound, class Begin, class Step>
  void Write(const Node& node, const TestRound& test, const Begin& begin, const Step& step) {
    const LabelId top = code_.NewLabel();
    Loop loop = {code_.NewLabel(), code_.NewLabel(), false};
    code_.At(node.position);
    test(false, loop.end);
    code_.Bind(top);
    context_.checked.Conditionally([&] {
      begin();
      Loop* const outer = std::exchange(innermost_, &loop);
      const bool goesOn = statements_.Branch(*node.last);
      innermost_ = outer;
      if (loop.isContinued) code_.Bind(loop.next);
      if (!goesOn && !loop.isContinued) return;
      code_.At(node.position);
      step();
      test(true, top);
    });
    code_.Bind(loop.end);
  }

  // The counter goes up by one for as long as it is below what `end` gives.
  template <class End, class Begin>
  void Count(const Node& loop, Operand counter, const End& end, const Begin& begin) {
    Operand limit = end();
    const auto test = [&](bool truth, LabelId label) {
      code_.BranchOn({Condition::Less, counter, limit}, truth, label);
    };
    // The step comes right before the branch, so that the interpreter can do both at once.
    const auto step = [&] {
      limit = end();
      code_.Assign(counter, code_.Binary(Operator::Add, counter, Constant(counter.type, 1)));
    };
    Write(loop, test, begin, step);
  }

  template <class TakeItem>
  void EachEntry(const Node& loop, DataType type, Operand map, const TakeItem& takeItem) {
    const Operand key = Declare(*loop.first);
    const Operand entry = code_.NewVariable(TypeId::Int, Constant(-1));
    const Operand stamp = code_.NewVariable(TypeId::Long, Constant(Scalar::I64, 0));
    const auto test = [&](bool truth, LabelId label) {
      code_.Assign(entry, context_.Call<NextEntry, Collecting::Never>(map, entry, stamp));
      code_.BranchOn({Condition::GreaterEqual, entry, Constant(0)}, truth, label);
    };
    const auto begin = [&] {
      code_.Assign(stamp,
                   context_.storage.Read(StorageCode::InArray(code_.LoadFrom(map, &Map::stamps), TypeId::Long, entry)));
      code_.Assign(key,
                   context_.storage.Read(StorageCode::InArray(code_.LoadFrom(map, &Map::keys), type.Key(), entry)));
      takeItem(entry);
    };
    Write(loop, test, begin, [] {});
  }

  CodeContext& context_;
  Emitter& code_;
  StatementWriter& statements_;
  Loop* innermost_ = nullptr;
};

}  // namespace scriptengine::detail::daedalus::edition2
