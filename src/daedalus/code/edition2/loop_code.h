// The code of edition 2's loops. Unless a loop waits, its test stands before it and again at its foot, so that a round
// takes only one branch.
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
    if (loop.first->effects & kWaits)
      return TestAtTop(
          loop, [&](LabelId end) { context_.expressions.BranchIf(*loop.first, false, end); }, [] {});
    const auto test = [&](bool truth, LabelId label) { context_.expressions.BranchIf(*loop.first, truth, label); };
    Write(
        loop, test, [] {}, [] {});
  }

  SCRIPTENGINE_NOINLINE void Range(const Node& loop) {
    if (loop.last->effects & kWaits) return WaitingRange(loop);
    const Node& from = *loop.first->next;
    const Operand counter = Declare(*loop.first);
    code_.Assign(counter, context_.expressions.Evaluate(from));
    const Operand end = code_.Copy(context_.expressions.Evaluate(*from.next));
    Count(
        loop, counter, [&] { return end; }, [] {});
  }

  SCRIPTENGINE_NOINLINE void Each(const Node& loop) {
    if (loop.last->effects & kWaits) return WaitingEach(loop);
    const Node* second = SecondVariableOf(loop);
    const Node& walked = WalkedBy(loop);
    const DataType type = walked.type;
    // The body may assign to the variable that is walked.
    Place place =
        type.IsArray() ? PlaceCode(context_).Evaluate(walked) : Place{walked, context_.expressions.Borrow(walked)};
    if (place.isTemporary) {
      place.object = code_.structs.NewCopy(place.access.type, {place.object});
    } else if (place.object) {
      place.object = code_.AsReference(code_.Copy(place.object));
    }
    if (place.index) place.index = code_.Typed(place.access.last->first->wanted, code_.Copy(place.index));
    const Operand held = place.object;
    const auto take = [&](Operand variable, Operand item) { code_.Assign(variable, Own(walked, item)); };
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
      code_.MarkNextRound(node.position);
      step();
      test(true, top);
    });
    code_.Bind(loop.end);
  }

  // The body may keep the lists that lie in a constant.
  Operand Own(const Node& walked, Operand item) {
    const DataType type = walked.type.Item();
    return walked.Has(kIsConstant) && IsContainer(type)
               ? code_.AsReference(context_.Call<DeepCopy>(Constant(type.Id()), item))
               : item;
  }

  // For a loop that waits, where all that lasts from round to round lies in the frame. `begin` goes to its label if
  // there is no further round.
  template <class Begin, class Step>
  void TestAtTop(const Node& node, const Begin& begin, const Step& step) {
    const LabelId top = code_.NewLabel();
    Loop loop = {code_.NewLabel(), code_.NewLabel(), false};
    code_.Bind(top);
    context_.checked.Conditionally([&] {
      code_.At(node.position);
      begin(loop.end);
      Loop* const outer = std::exchange(innermost_, &loop);
      statements_.Branch(*node.last);
      innermost_ = outer;
      code_.Bind(loop.next);
      code_.At(node.position);
      code_.MarkNextRound(node.position);
      step();
      code_.Jump(top);
    });
    code_.Bind(loop.end);
  }

  Operand Read(Symbol& local) { return context_.storage.Read(context_.storage.Variable(local, Constant(0))); }
  void Set(Symbol& local, Operand value) {
    context_.storage.Write(context_.storage.Variable(local, Constant(0)), value);
  }
  void Increment(Symbol& local) {
    Set(local, code_.Binary(Operator::Add, Read(local), Constant(ScalarFor(local.type), 1)));
  }

  void WaitingRange(const Node& loop) {
    Symbol& counter = *loop.first->symbol;
    const Node& from = *loop.first->next;
    Set(counter, context_.expressions.Evaluate(from));
    const auto begin = [&](LabelId end) {
      code_.Branch(Condition::GreaterEqual, Read(counter), context_.expressions.Evaluate(*from.next), end);
    };
    TestAtTop(loop, begin, [&] { Increment(counter); });
  }

  // A saved game can put anything into the cursor, so it is checked as a script's own index would be.
  void WaitingEach(const Node& loop) {
    Symbol& cursor = *loop.symbol;
    const Node* second = SecondVariableOf(loop);
    const Node& walked = WalkedBy(loop);
    const DataType type = walked.type;
    ContainerCode containers(context_);
    Set(cursor, code_.Zero(cursor.type));
    const auto beginEntry = [&](LabelId end) {
      const Operand map = context_.expressions.Borrow(walked);
      const Operand entry = context_.Call<NextEntry, Collecting::Never>(map, Constant(0), Read(cursor));
      code_.Branch(Condition::Less, entry, Constant(0), end);
      Set(cursor, context_.storage.Read(StorageCode::InArray(code_.LoadFrom(map, &Map::stamps), TypeId::Long, entry)));
      Set(*loop.first->symbol,
          context_.storage.Read(StorageCode::InArray(code_.LoadFrom(map, &Map::keys), type.Key(), entry)));
      if (second) Set(*second->symbol, context_.storage.Read(containers.InMap(type, map, entry)));
    };
    if (type == TypeId::Map) return TestAtTop(loop, beginEntry, [] {});
    const auto beginItem = [&](LabelId end) {
      const Place place =
          type.IsArray() ? PlaceCode(context_).Evaluate(walked) : Place{walked, context_.expressions.Borrow(walked)};
      const Operand length =
          type.IsArray() ? Constant(static_cast<std::int32_t>(type.Count())) : containers.LengthOfList(place.object);
      const Operand index = Read(cursor);
      code_.Branch(Condition::GreaterEqual, index, length, end);
      code_.CheckIndex(index, length);
      if (second) Set(*loop.first->symbol, index);
      const Operand item = type.IsArray() ? PlaceCode(context_).ReadElement(place, index)
                                          : context_.storage.Read(containers.InList(type, place.object, index));
      Set(*(second ? second : loop.first)->symbol, Own(walked, item));
    };
    TestAtTop(loop, beginItem, [&] { Increment(cursor); });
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
