// Works out the value of a checked constant expression of edition 2, by the arithmetic and the library that running
// code uses. The compile keeps each object that this makes.
#pragma once

#include <string>

#include "daedalus/check/edition2/conversions.h"
#include "daedalus/runtime/library/failures.h"
#include "daedalus/runtime/library/text_builder.h"
#include "daedalus/syntax/edition2/escapes.h"
#include "support/optional.h"
#include "support/vector.h"

namespace scriptengine::detail::daedalus::edition2 {

class ConstantFolder {
 public:
  // Without a log it fails in silence, except that a lack of memory is left pending. `used`, if given, gets the named
  // constants that it reads.
  ConstantFolder(Unit& unit, CompileLog* log, UncountedVector<const Symbol*>* used = nullptr)
      : unit_(unit), state_(unit.state), resources_(unit.runtime), log_(log), used_(used) {}

  // Its value in the type that its use wants. Empty after an error.
  Optional<Slot> Fold(const Node& node) {
    failed_ = false;
    const Slot value = Converted(node);
    return failed_ ? std::nullopt : Optional(value);
  }

  // An empty list or map.
  Optional<Slot> Empty(DataType type, Position position) {
    failed_ = false;
    const Slot value = Made(NewContainer(state_, type.Info()), position);
    return failed_ ? std::nullopt : Optional(value);
  }

 private:
  // Once it has failed, no value is looked at.
  SCRIPTENGINE_COLD Slot Refuse(Position position, std::string message) {
    if (!std::exchange(failed_, true) && log_) log_->Error(position, std::move(message));
    return 0;
  }

  SCRIPTENGINE_COLD Slot NoConstant(const Node& node) {
    const bool isName = node.form == Form::Name;
    return Refuse(node.position, Join(isName ? Quote(node.text) : "this",
                                      " is not a constant; nothing runs when a program is loaded"));
  }

  // For a function of the library that has left its failure pending.
  SCRIPTENGINE_COLD Slot Failed(Position position) {
    failed_ = true;
    if (log_) log_->Error(position, unit_.runtime.TakeFailure());
    return 0;
  }

  Slot Made(Object* object, Position position) {
    unit_.Retain(object);
    return object ? ToSlot(object) : Failed(position);
  }

  Slot Converted(const Node& node) {
    if (!failed_ && resources_.IsExhausted()) {
      unit_.runtime.Fail(resources_.Refusal());
      return Failed(node.position);
    }
    failed_ = failed_ || node.type == TypeId::Error || node.wanted == TypeId::Error;
    if (failed_) return 0;
    const Slot value = Natural(node);
    return IsNumber(node.type) && IsNumber(node.wanted) ? Convert(ScalarFor(node.wanted), ScalarFor(node.type), value)
                                                        : value;
  }

  Slot Natural(const Node& node) {
    switch (node.form) {
      case Form::Number: return node.bits;
      case Form::Text: return Made(unit_.runtime.NewText(Unescaped(node.text, node.Has(kIsPiece))), node.position);
      case Form::Null: return state_.Zero(node.type);
      case Form::Name: return Element(node, 0);
      case Form::Postfix:
        return node.last->form == Form::Index && node.first->type.IsArray()
                   ? Element(*node.first, FromSlot<std::int32_t>(Converted(*node.last->first)))
                   : NoConstant(node);
      case Form::Unary: return Unary(node);
      case Form::Binary: return IsLogical(node) ? Logical(node) : Binary(node);
      case Form::Choice: return Converted(IsTrue(*node.first) ? *node.first->next : *node.last);
      case Form::Cast: return Cast(node);
      case Form::Construct: return Construct(node);
      case Form::Interpolation: return Interpolation(node);
      case Form::List:
      case Form::Map: return Container(node);
      case Form::FunctionValue:
        return node.first ? NoConstant(node)
                          : Made(NewFunctionValue(state_, node.symbol->number, nullptr), node.position);
      default: return NoConstant(node);
    }
  }

  // A constant that has since become a variable still gives what it was declared with.
  Slot Element(const Node& name, std::int32_t index) {
    const Symbol* symbol = name.form == Form::Name ? name.symbol : nullptr;
    if (!symbol || symbol->kind != Kind::Constant || symbol->IsHostVariable()) return NoConstant(name);
    if (used_) used_->push_back(symbol);
    if (static_cast<std::uint32_t>(index) >= symbol->type.Count()) {
      return Refuse(name.position, Join("index ", index, " is out of range for an array of ", symbol->type.Count()));
    }
    return symbol->isLocal ? ValueOf(*symbol, static_cast<std::size_t>(index))
                           : unit_.InitialValue(*symbol, static_cast<std::size_t>(index));
  }

  bool IsTrue(const Node& node) {
    const Slot value = Converted(node);
    return !failed_ && !AreEqual(node.wanted, value, state_.Zero(node.wanted));
  }

  Slot Unary(const Node& node) {
    if (IsNot(node)) return !IsTrue(*node.first);
    if (!IsNumber(node.first->type)) return NoConstant(node);
    const Slot value = Converted(*node.first);
    if (node.unary == UnaryOperator::Minus) return Negate(ScalarFor(node.type), value);
    return node.unary == UnaryOperator::Complement ? ~value : value;
  }

  Slot Logical(const Node& chain) {
    const bool decisive = OperatorOf(chain)->operation == Operator::Or;
    for (const Node& operand : Children(chain)) {
      if (IsTrue(operand) == decisive) return decisive;
    }
    return !decisive;
  }

  Slot Binary(const Node& chain) {
    for (const Node& operand : Children(chain)) {
      if (operand.type == TypeId::Value || operand.type.IsHostClass()) return NoConstant(chain);
    }
    if (chain.type == TypeId::String) return Interpolation(chain);
    Slot left = Converted(*chain.first);
    Scalar leftType = ScalarFor(chain.first->wanted);
    for (const Node& operand : Siblings<const Node>(chain.first->next)) {
      const BinaryOperator& joiner = *operand.joiner;
      const Slot right = Converted(operand);
      if (failed_) return 0;
      const Scalar type = joiner.Shifts() ? leftType : ScalarFor(operand.wanted);
      left = Convert(type, leftType, left);
      if (DividesByZero(joiner.operation, type, right)) return Refuse(operand.joinerPosition, "division by zero");
      left = joiner.IsComparison() ? Compare(joiner.condition, operand.wanted, left, right)
                                   : Evaluate(joiner.operation, type, left, right);
      leftType = joiner.IsComparison() ? Scalar::I32 : type;
    }
    return left;
  }

  static bool Compare(Condition condition, DataType type, Slot left, Slot right) {
    if (IsNumber(type)) return Evaluate(condition, ScalarFor(type), left, right);
    if (type == TypeId::String)
      return Evaluate(condition, Scalar::I32, ToSlot(StringIn(left).View().compare(StringIn(right).View())), 0);
    return AreEqual(type.Id(), left, right) == (condition == Condition::Equal);
  }

  Slot Cast(const Node& node) {
    if (node.type == TypeId::Bool) return IsTrue(*node.first);
    if (node.type == TypeId::String) return Interpolation(node);
    const Scalar from = ScalarFor(node.first->wanted);
    const Slot value = Converted(*node.first);
    const auto whole = FromSlot<std::int64_t>(Extended(from, value));
    const Symbol* ofEnum = node.type.Info().ofEnum;
    if (ofEnum && !failed_ && !HasEnumValue(*ofEnum, whole))
      return Refuse(node.position, NoEnumValueText(*ofEnum, whole));
    return Convert(ScalarFor(node.type), from, value);
  }

  Slot Construct(const Node& node) {
    Array* array = NewItems(state_, node.type, 1);
    Made(array, node.position);
    const ImportedMember* member = HostTypeFinder(unit_).MembersOf(node.type).data();
    for (const Node& part : Children(node)) {
      const NamedField& field = member++->field;
      const Slot value = Converted(part);
      if (failed_) return 0;
      const Scalar from = ScalarFor(part.wanted);
      if (!IsNumber(part.wanted)) {
        StoreAt(part.wanted, array->Bytes() + field.offset, value);
      } else if (NumberFits(field.type->scalar, from, value)) {
        StoreScalar(field.type->scalar, array->Bytes() + field.offset, Convert(field.type->scalar, from, value));
      } else {
        return Refuse(part.position, MisfitText(NumberValue(from, value), field.type->scalar));
      }
    }
    return failed_ ? 0 : ToSlot(array->Bytes());
  }

  // The text of all the node's children in a row.
  Slot Interpolation(const Node& node) {
    const auto valueIn = [](const Node& part) -> const Node& { return part.form == Form::Hole ? *part.first : part; };
    Vector<Slot> values(state_.GetMemory());
    for (const Node& part : Children(node)) values.push_back(Converted(valueIn(part)));
    if (failed_) return 0;
    const Slot* value = values.data();
    for (const Node& part : Children(node)) {
      const TextFormat format = TextFormat::Unpacked(part.form == Form::Hole ? part.bits : 0);
      if (!AppendValue(state_, valueIn(part).wanted, *value++, format)) return Failed(node.position);
    }
    return Made(FinishText(state_), node.position);
  }

  Slot Container(const Node& node) {
    auto* container = FromSlot<Object*>(Made(NewContainer(state_, node.type.Info()), node.position));
    const bool isMap = node.type == TypeId::Map;
    for (const Node* part = node.first; part && !failed_; part = (isMap ? part->next : part)->next) {
      const Slot key = isMap ? Converted(*part) : 0;
      const Slot item = Converted(isMap ? *part->next : *part);
      if (failed_) break;
      const bool isAdded = isMap ? SetEntry(state_, *static_cast<Map*>(container), key, item)
                                 : AddItem(state_, *static_cast<List*>(container), item);
      if (!isAdded) return Failed(part->position);
    }
    return ToSlot(container);
  }

  Unit& unit_;
  State& state_;
  ResourceWatch resources_;
  CompileLog* log_;
  UncountedVector<const Symbol*>* used_;
  bool failed_ = false;
};

// For a constant that a check needs, which has been fitted to its type.
inline Optional<Slot> Fold(Context& context, const Node& node) {
  return ConstantFolder(context.unit, context.shared.log).Fold(node);
}

// Refuses a literal or a constant that goes to a number of the host's which cannot hold it.
template <class... Pieces>
void RequireRange(Context& context, const Node& node, const Type& host, const Pieces&... use) {
  const bool isConstant = node.form == Form::Number ||
                          (node.form == Form::Name && node.symbol && node.symbol->IsFixed() && node.symbol->isEdition2);
  if (!context.shared.log || !isConstant || host.kind != TypeKind::Number || !IsNumber(node.wanted)) return;
  const Scalar from = ScalarFor(node.wanted);
  const Optional<Slot> value = Fold(context, node);
  if (value && !NumberFits(host.scalar, from, *value))
    context.Error(node.position, use..., ": ", MisfitText(NumberValue(from, *value), host.scalar));
}

}  // namespace scriptengine::detail::daedalus::edition2
