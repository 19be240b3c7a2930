// The standard functions on stack values. Where the compiler knows that the arguments are numbers it does the same
// work inline.
#pragma once

#include <cerrno>
#include <charconv>
#include <cstdio>
#include <functional>
#include <string>
#include <string_view>
#include <system_error>

#include "binding/marshal.h"
#include "runtime/convert.h"
#include "sequence/builtin.h"
#include "values/numbers.h"
#include "values/stack_access.h"

namespace scriptengine::detail::sequence {

constexpr bool IsComparison(BuiltinId id) { return id >= BuiltinId::Equal && id <= BuiltinId::Not; }
constexpr Operator OperatorOf(BuiltinId id) {
  return static_cast<Operator>(static_cast<int>(id) - static_cast<int>(BuiltinId::Add));
}
// Not compares with zero.
constexpr Condition ConditionOf(BuiltinId id) {
  return id == BuiltinId::Less ? Condition::Less : id == BuiltinId::LessEqual ? Condition::LessEqual : Condition::Equal;
}

inline bool CountsAsZero(const Value& value) {
  if (value.tag == Tag::Real) return value.real == 0;
  return value.tag == Tag::LightUserdata ? !value.pointer : value.IsNil() || (IsNumeric(value) && value.bits == 0);
}

class StandardOperator final : public Builtin {
 public:
  using Builtin::Builtin;

  int Call(Stack& stack) override {
    const BuiltinForm& form = FormOf(id);
    if (stack.GetTop() != form.arguments) {
      return stack.Error(Join(form.name, " takes ", Plural(static_cast<std::size_t>(form.arguments), "argument")));
    }
    const Value left = StackAccess::At(stack, 1);
    const Value right = StackAccess::At(stack, 2);
    if (id == BuiltinId::Not) return PushTruth(stack, CountsAsZero(left));
    if ((IsNumeric(left) || left.IsNil()) && (IsNumeric(right) || right.IsNil())) return OnNumbers(stack, left, right);
    if (id == BuiltinId::Equal)
      return PushTruth(stack, (CountsAsZero(left) && CountsAsZero(right)) || stack.Equal(1, 2));
    if (IsComparison(id)) return PushTruth(stack, id == BuiltinId::Less ? stack.LessThan(1, 2) : stack.LessEqual(1, 2));
    if (id > BuiltinId::Modulo) return NeedsIntegers(stack);
    stack.Arith(static_cast<ArithOp>(OperatorOf(id)));
    return 1;
  }

 private:
  static int PushTruth(Stack& stack, bool truth) {
    StackAccess::Push(stack, NumberValue(Scalar::I32, truth));
    return 1;
  }

  int NeedsIntegers(Stack& stack) const { return stack.Error(Join(FormOf(id).name, " works on the bits of integers")); }

  // A number that no C++ type came with is 64 bits wide, and so is what is computed from it.
  static bool IsUntyped(const Value& number) { return number.IsNumber() && number.hostType == 0; }
  static Scalar TypeOfOperand(const Value& number) {
    return number.IsNil() ? Scalar::I32 : IsUntyped(number) ? CarrierOf(number) : NaturalScalar(number);
  }

  int OnNumbers(Stack& stack, const Value& left, const Value& right) const {
    if (IsComparison(id)) {
      const auto number = [](const Value& value) { return value.IsNil() ? Value::Integer(0) : value; };
      return PushTruth(stack, HoldsByValue(ConditionOf(id), number(left), number(right)));
    }
    Scalar type = CommonType(TypeOfOperand(left), TypeOfOperand(right));
    Slot a = left.IsNil() ? 0 : Convert(type, CarrierOf(left), left.bits);
    Slot b = right.IsNil() ? 0 : Convert(type, CarrierOf(right), right.bits);
    if (id > BuiltinId::Modulo && IsFloat(type)) {
      type = Scalar::I64;
      if (!NumberFromValue(left, type, Rules::Script, a) || !NumberFromValue(right, type, Rules::Script, b)) {
        return NeedsIntegers(stack);
      }
    }
    if (DividesByZero(OperatorOf(id), type, b)) return stack.Error("division by zero");
    Value result = NumberValue(type, Evaluate(OperatorOf(id), type, a, b));
    if ((IsUntyped(left) || IsUntyped(right)) && type != Scalar::U64) result.hostType = 0;
    StackAccess::Push(stack, result);
    return 1;
  }
};

using Printer = std::function<void(std::string_view)>;

class Print final : public Builtin {
 public:
  explicit Print(const Printer& printer) : Builtin(BuiltinId::Print), printer_(printer) {}

  int Call(Stack& stack) override {
    Runtime& runtime = Runtime::Of(StackAccess::HeapOf(stack));
    std::string line;
    for (int index = 1; index <= stack.GetTop(); ++index) {
      if (index > 1) line += ' ';
      line += TextOf(runtime, StackAccess::At(stack, index));
    }
    line += '\n';
    if (const Printer printer = printer_) {  // It may replace itself.
      printer(line);
      return 0;
    }
    const bool failedBefore = std::ferror(stdout) != 0;
    const bool written =
        std::fwrite(line.data(), 1, line.size(), stdout) == line.size() && (failedBefore || !std::ferror(stdout));
    return written ? 0
                   : stack.Error(
                         Join("Print cannot write to the standard output: ", std::generic_category().message(errno)));
  }

 private:
  static std::string TextOf(Runtime& runtime, const Value& value) {
    if (value.IsNil()) return "nil";
    if (value.tag == Tag::Real) {
      // The digits that tell a float from its neighbours, and not the noise of its widening.
      const Value shortest = NumberFromText(ExactNumberText(value)).value_or(value);
      return std::string(NumberText(shortest).View());
    }
    if (IsNumeric(value)) return ExactNumberText(value);
    Slot slots[2];
    if (TextFromValue(runtime, value, Rules::Script, slots) &&
        (value.tag != Tag::LightUserdata || runtime.types.PointerAt(value.hostType).IsCharPointer())) {
      return std::string(TextIn(slots));
    }
    char digits[16];
    const char* end = std::to_chars(digits, digits + sizeof digits, ToSlot(value.pointer), 16).ptr;
    return Join(value.IsObject() ? Join(Stack::TypeName(TypeOfValue(value)), ": ") : "", "0x",
                std::string_view(digits, static_cast<std::size_t>(end - digits)));
  }

  const Printer& printer_;
};

}  // namespace scriptengine::detail::sequence
