// The code of each row of symbols/library.h.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "daedalus/code/edition2/host_operator_code.h"
#include "daedalus/code/edition2/number_code.h"
#include "daedalus/code/edition2/place_code.h"
#include "daedalus/code/edition2/sort_code.h"
#include "daedalus/runtime/library/strings.h"
#include "daedalus/runtime/tasks/operations.h"

namespace scriptengine::detail::daedalus::edition2 {

class LibraryCode {
 public:
  LibraryCode(CodeContext& context, const Node& call)
      : context_(context),
        code_(context.code),
        containers_(context),
        call_(call),
        id_(FromSlot<LibraryId>(call.bits)),
        owner_(call.first ? call.first->type : TypeId::Void) {}

  SCRIPTENGINE_NOINLINE Operand Call() {
    if (id_ == LibraryId::Assert) return Assert();
    if (owner_.IsArray()) {
      PlaceCode(context_).Evaluate(*call_.first);
      return Constant(static_cast<std::int32_t>(owner_.Count()));
    }
    // What is taken from a constant must not share the lists inside it.
    const bool letsItemsOut = (id_ == LibraryId::ListCopy || id_ == LibraryId::MapCopy || id_ == LibraryId::MapGet) &&
                              IsContainer(owner_.Item());
    std::array<Operand, 3> values;
    std::size_t count = 0;
    for (const Node& child : Children(call_)) {
      const bool borrows = count == 0 && !letsItemsOut;
      values[count++] = borrows ? context_.expressions.Borrow(child) : context_.expressions.Evaluate(child);
    }
    code_.At(call_.position);
    return code_.MustStop() ? code_.Zero(call_.type) : code_.Typed(call_.type, With(values[0], values[1], values[2]));
  }

 private:
  // The operands are the arguments, after the object of a method.
  SCRIPTENGINE_NOINLINE Operand With(Operand a, Operand b, Operand c) {
    constexpr Collecting kNever = Collecting::Never;
    NumberCode numbers(context_, call_.type);
    const Operand state = Constant(&code_.state);
    switch (id_) {
      case LibraryId::Abs: return numbers.Absolute(a);
      case LibraryId::Min: return numbers.Extreme(MathFunction::Minimum, a, b);
      case LibraryId::Max: return numbers.Extreme(MathFunction::Maximum, a, b);
      case LibraryId::Clamp: return numbers.Clamp(a, b, c);
      case LibraryId::Floor: return code_.Math(MathFunction::Floor, a);
      case LibraryId::Ceil: return numbers.Ceiling(a);
      case LibraryId::Sqrt: return code_.Math(MathFunction::SquareRoot, a);
      case LibraryId::Round:
      case LibraryId::Pow:
      case LibraryId::Exp:
      case LibraryId::Log:
      case LibraryId::Sin:
      case LibraryId::Cos:
      case LibraryId::Tan:
      case LibraryId::Atan2: return numbers.Compute(id_, a, b);
      case LibraryId::Lerp: return numbers.Lerp(a, b, c);
      case LibraryId::Random: return numbers.Random(a, b);
      case LibraryId::RandomFloat: return code_.CallHost(SafeReader<RandomFraction>(), {state});
      case LibraryId::SeedRandom: code_.Store({Constant(&code_.state.random)}, a); break;
      case LibraryId::Assert: break;  // It has its own order of evaluation.
      case LibraryId::Error: return code_.CallHost(ReadingHelper<FailWithText>(), {Constant(&code_.runtime), a});

      case LibraryId::Wait:
      case LibraryId::Yield: break;  // They occur only in a Suspend node.
      case LibraryId::Time: return code_.Load(Scalar::F64, {Constant(&code_.state.tasks.clock)});
      case LibraryId::TaskDone: return code_.CallHost(SafeReader<IsTaskDone>(), {a});
      case LibraryId::TaskStop: return context_.Call<StopTask>(a);

      case LibraryId::StringLength: return code_.Convert(Scalar::I32, code_.LengthOf(a));
      case LibraryId::StringSlice: return context_.Call<SliceOf>(a, b, c);
      case LibraryId::StringFind: return context_.Call<FindPart, kNever>(a, b);
      case LibraryId::StringContains: return IsFound(context_.Call<FindPart, kNever>(a, b));
      case LibraryId::StringStartsWith: return context_.Call<HasPrefix, kNever>(a, b);
      case LibraryId::StringEndsWith: return context_.Call<HasSuffix, kNever>(a, b);
      case LibraryId::StringReplace: return context_.Call<ReplaceParts>(a, b, c);
      case LibraryId::StringSplit: return context_.Call<SplitString>(a, b);
      case LibraryId::StringTrim: return context_.Call<TrimString>(a);
      case LibraryId::StringUpper: return context_.Call<WithCase<true>>(a);
      case LibraryId::StringLower: return context_.Call<WithCase<false>>(a);
      case LibraryId::StringToInt:
        return code_.CallHost(call_.type == TypeId::Long ? PlainHelper<ParseNumber<std::int64_t>>()
                                                         : PlainHelper<ParseNumber<std::int32_t>>(),
                              {state, a, b});
      case LibraryId::StringToFloat:
        return code_.CallHost(
            call_.type == TypeId::Double ? PlainHelper<ParseNumber<double>>() : PlainHelper<ParseNumber<float>>(),
            {state, a, b});

      case LibraryId::ListLength: return containers_.LengthOfList(a);
      case LibraryId::ListAdd: containers_.Add(owner_, a, b); break;
      case LibraryId::ListInsert:
        context_.Call<OpenGap>(a, b);
        context_.storage.Write(containers_.CheckedInList(owner_, a, b), c);
        break;
      case LibraryId::ListRemoveAt: return context_.Call<RemoveAt, kNever>(a, b);
      case LibraryId::ListRemove:
        if (owner_.Item() == TypeId::Value) return RemoveValue(a, b);
        return code_.CallHost(ForItems([](auto zero) { return &PlainHelper<RemoveItem<decltype(zero)>>(); }),
                              {state, a, b});
      case LibraryId::ListPop: return containers_.Pop(owner_, a);
      case LibraryId::ListClear: return code_.CallHost(SafeHelper<ClearList>(), {a});
      case LibraryId::ListResize: return context_.Call<ResizeList>(a, Constant(&owner_.Info()), b);
      case LibraryId::ListContains: return IsFound(IndexOf(a, b));
      case LibraryId::ListIndexOf: return IndexOf(a, b);
      case LibraryId::ListReverse:
        if (owner_.Item() == TypeId::Value) return context_.Call<ReverseValues, kNever>(a);
        return code_.CallHost(ForItems([](auto zero) { return &PlainHelper<ReverseList<decltype(zero)>>(); }),
                              {state, a});
      case LibraryId::ListCopy: return context_.Call<CopyList>(a);
      case LibraryId::ListSort:
        if (!b)
          return code_.CallHost(ForItems([](auto zero) { return &Helper<SortList<decltype(zero)>>(); }), {state, a});
        SortCode(context_, owner_, *call_.last, b).Sort(a);
        break;
      case LibraryId::ListJoin: return context_.Call<JoinItems>(a, Constant(&owner_.Info()), b);

      case LibraryId::MapLength: return containers_.LengthOfMap(owner_, a);
      case LibraryId::MapGet: return containers_.Get(owner_, a, b, c);
      case LibraryId::MapContains: return IsFound(containers_.Find(owner_, a, b));
      case LibraryId::MapRemove:
        return code_.CallHost(
            *WithKeyType(owner_.Key().Id(), [](auto zero) { return &SafeHelper<RemoveEntry<decltype(zero)>>(); }),
            {a, b});
      case LibraryId::MapClear: return code_.CallHost(SafeHelper<ClearMap>(), {a});
      case LibraryId::MapKeys: return context_.Call<KeysOf>(a);
      case LibraryId::MapCopy: return context_.Call<CopyMap>(a);
    }
    return {};
  }

  template <class Choose>
  const Callee& ForItems(const Choose& choose) const {
    return *WithRegisterType(owner_.Item(), choose);
  }

  // It is a loop in IR, since the host's `==` may do anything that a host function can.
  Operand IndexOfValue(Operand list, Operand wanted) {
    const Operand index = code_.NewVariable(TypeId::Int, Constant(0));
    const LabelId next = code_.NewLabel();
    const LabelId missing = code_.NewLabel();
    const LabelId done = code_.NewLabel();
    code_.Bind(next);
    code_.Branch(Condition::GreaterEqual, index, containers_.LengthOfList(list), missing);
    const Argument both[] = {{context_.storage.Read(containers_.InList(owner_, list, index)), owner_.Item()},
                             {wanted, owner_.Item()}};
    code_.Branch(Condition::NotEqual, HostOperatorCode(context_).Compare(call_.position, both), Constant(0), done);
    code_.Assign(index, code_.Binary(Operator::Add, index, Constant(1)));
    code_.Jump(next);
    code_.Bind(missing);
    code_.Move(index, Constant(-1));
    code_.Bind(done);
    return index;
  }

  Operand RemoveValue(Operand list, Operand item) {
    const Operand index = IndexOfValue(list, item);
    const LabelId done = code_.NewLabel();
    code_.Branch(Condition::Less, index, Constant(0), done);
    context_.Call<RemoveAt, Collecting::Never>(list, index);
    code_.Bind(done);
    return IsFound(index);
  }

  Operand IndexOf(Operand list, Operand item) {
    if (owner_.Item() == TypeId::Value) return IndexOfValue(list, item);
    return code_.CallHost(ForItems([](auto zero) { return &ReadingHelper<IndexOfItem<decltype(zero)>>(); }),
                          {Constant(&code_.state), list, item});
  }

  Operand IsFound(Operand index) { return code_.Compare(Condition::GreaterEqual, index, Constant(0)); }

  // Without a text of its own, it shows the condition.
  Operand Assert() {
    const Operand holds = context_.expressions.Truth(*call_.first);
    const Operand text =
        call_.first->next ? context_.expressions.Evaluate(*call_.last) : Constant(&code_.Literal(call_.text));
    code_.At(call_.position);
    context_.FailUnless({Condition::NotEqual, holds, Constant(0)}, ReadingHelper<FailAssert>(), text);
    return {};
  }

  CodeContext& context_;
  Emitter& code_;
  ContainerCode containers_;
  const Node& call_;
  LibraryId id_;
  DataType owner_;  // The type of the first child.
};

}  // namespace scriptengine::detail::daedalus::edition2
