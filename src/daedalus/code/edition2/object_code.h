// The code that checks the class of an object, reaches its members, and makes one.
#pragma once

#include <cstdint>

#include "daedalus/code/edition2/context.h"

namespace scriptengine::detail::daedalus::edition2 {

class ObjectCode {
 public:
  explicit ObjectCode(CodeContext& context) : context_(context), code_(context.code) {}

  bool MayBeBound(const Symbol& ofClass) const { return code_.state.bindings.MayBeBound(ShapeOf(ofClass)); }

  // Here and below, `reference` is the value of the node `object`.
  Location Member(const Node& object, Operand reference, const Node& suffix, Operand index, bool writes) {
    const MemberAccess access = {object.type.Class(), suffix.symbol, suffix.position};
    code_.At(suffix.position);
    if (MayBeBound(*access.ofClass)) return context_.storage.Member(access, reference, index, writes);
    Require(object, reference, *access.member);
    return context_.storage.InFields(access, {reference, code_.LoadBase(reference, false)}, index);
  }

  bool IsChecked(const Node& object) const { return object.form == Form::Name && context_.checked.Has(object.symbol); }

  // Fails unless it is an object of the node's class. The message names the member or method.
  void Require(const Node& object, Operand reference, const Symbol& member) {
    if (IsChecked(object)) return;
    const Symbol& ofClass = *object.type.Class();
    const ClassShape& shape = ShapeOf(ofClass);
    const LabelId passed = code_.NewLabel();
    const LabelId doubtful = code_.NewLabel();
    if (ofClass.isExtended && shape.depth < shape.lineage.size()) {
      TestLineage(reference, shape, passed, doubtful);
    } else {
      code_.Branch(Condition::Equal, code_.LoadShape(reference, false), Constant(&shape), passed);
    }
    code_.Seldom(doubtful, [&] {
      code_.CallHost(ReadingHelper<RequireInstance>(),
                     {Constant(&code_.runtime), reference, Constant(&shape), Constant(&member)});
    });
    code_.Bind(passed);
    if (object.form == Form::Name && code_.RegisterOf(*object.symbol) && !object.symbol->changes &&
        !MayBeBound(ofClass))
      context_.checked.Add(object.symbol);
  }

  Operand As(Operand reference, const Symbol& ofClass) {
    const ClassShape& shape = ShapeOf(ofClass);
    const Operand result = code_.NewVariable(TypeId::Reference);
    const LabelId done = code_.NewLabel();
    const LabelId other = code_.NewLabel();
    code_.Move(result, reference);
    if (shape.depth < shape.lineage.size()) {
      TestLineage(reference, shape, done, other);
    } else {
      code_.Branch(Condition::NotEqual, code_.CallHost(SafeReader<IsInstance>(), {reference, Constant(&shape)}),
                   Constant(0), done);
    }
    code_.Bind(other);
    code_.Move(result, code_.Zero(TypeId::Reference));
    code_.Bind(done);
    return result;
  }

  // The members that it names are set after the bodies have run.
  SCRIPTENGINE_NOINLINE Operand New(const Node& node) {
    Symbol& origin = *node.symbol;
    const Symbol& ofClass = *node.type.Class();
    code_.At(node.position);
    const Operand object = origin.kind == Kind::Class
                               ? code_.AsReference(context_.Call<NewObject>(Constant(&ShapeOf(ofClass))))
                               : CreateObject(code_, origin, false);
    for (const Node& part : Siblings<const Node>(node.first->next)) {
      const Operand value = context_.expressions.Evaluate(*part.first);
      // Of a bound class no object is ever made here, so this code is not reached then.
      const Fields fields = {object, code_.LoadBase(object, false)};
      context_.storage.Write(context_.storage.InFields({&ofClass, part.symbol, part.position}, fields, Constant(0)),
                             value);
    }
    return object;
  }

  // Where code finds a C++ member of the class that a register holds. `part` is that member in any class.
  static Address AddressInShape(Operand layout, const ClassShape& any, const void* part) {
    const auto offset = static_cast<std::int32_t>(ToSlot(part) - ToSlot(&any));
    return {layout, offset, {}, AliasOfHeader(offset)};
  }

  // A test of whether two references lead to the same object. One that the host has taken away counts as null.
  Test Identity(Condition condition, Operand left, Operand right, DataType type) {
    for (const Operand side : {left, right}) {
      if (type.IsHostClass() && side.isRegister) NoticeDeath(side);
    }
    if (!code_.state.bindings.Any() && code_.state.forgotten == 0 && !code_.state.seesHostClasses)
      return {condition, left, right};
    const Operand none = Constant(kPointerScalar, 0);
    if (left.IsConstant() || right.IsConstant())
      return {condition, code_.LoadShape(left.IsConstant() ? right : left, false), none};
    const Operand first = code_.LoadShape(left, false);
    const Operand areNull =
        code_.Compare(Condition::Equal, code_.Binary(Operator::Or, first, code_.LoadShape(right, false)), none);
    return {Negated(condition), code_.Binary(Operator::Or, areNull, code_.Compare(Condition::Equal, left, right)),
            Constant(0)};
  }

 private:
  // A std::weak_ptr does not say when its object dies, so it is asked.
  void NoticeDeath(Operand reference) {
    const Operand none = Constant(kPointerScalar, 0);
    const LabelId done = code_.NewLabel();
    code_.Branch(Condition::NotEqual, code_.LoadShape(reference, true), none, done);
    code_.Seldom(code_.NewLabel(), [&] {
      code_.Branch(Condition::Equal, code_.LoadShape(reference, false), none, done);
      code_.CallHost(SafeHelper<ForgetIfDead>(), {reference});
    });
    code_.Bind(done);
  }

  static std::int32_t IsInstance(const Record& record, const ClassShape& shape) {
    return record.layout && ShapeIn(record)->Is(shape);
  }

  // Goes to `yes` for an object of the class or of a derived one. Otherwise it goes on, or to `no`.
  void TestLineage(Operand reference, const ClassShape& shape, LabelId yes, LabelId no) {
    const Operand layout = code_.LoadShape(reference, false);
    code_.Branch(Condition::Equal, layout, Constant(kPointerScalar, 0), no);
    code_.Branch(Condition::Equal,
                 code_.Load(kPointerScalar, AddressInShape(layout, shape, &shape.lineage[shape.depth])),
                 Constant(&shape), yes);
  }

  CodeContext& context_;
  Emitter& code_;
};

}  // namespace scriptengine::detail::daedalus::edition2
