// Works out an expression in a call that stands still. It takes the tree from edition 2's parser and walks it itself,
// since compiled code could change the program: reading an instance may create it, and a property is a call.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "daedalus/syntax/edition2/escapes.h"
#include "daedalus/syntax/edition2/expression_parser.h"
#include "debug/scopes.h"
#include "support/optional.h"
#include "support/vector.h"

namespace scriptengine::detail::debug {

template <class... Pieces>
Failure Refusal(const Pieces&... pieces) {
  return Fail(ErrorKind::Usage, Join(pieces...));
}

inline Result<bool> TruthOf(const Result<Datum>& datum) {
  if (!datum) return datum.Propagate();
  if (const Optional<Number> number = NumberIn(*datum)) return !IsZero(Promoted(number->type), number->bits);
  if (const Optional<void*> target = TargetOf(*datum)) return *target != nullptr;
  return Refusal("a condition is a number or a reference, but this is ", TypeTextOf(*datum));
}

class Evaluator final : private daedalus::DeclaredNames {
 public:
  explicit Evaluator(const Call& call)
      : runtime_(call.program->runtime),
        unit_(call.symbol ? static_cast<daedalus::Unit*>(call.program) : nullptr),
        scopes_(call),
        parts_(runtime_) {}

  Result<Datum> Evaluate(std::string_view text) {
    // A name of a sequence script may hold blanks and signs.
    if (Optional<Datum> named = scopes_.Find(Trimmed(text))) return std::move(*named);
    Memory& memory = runtime_.heap.GetMemory();
    Sources sources(memory);
    const Result<SourceFile> file = sources.Add("expression", text, runtime_.options.limits);
    if (!file) return file.Propagate();
    Reporter silent;
    silent.SetHandler([](const Diagnostic&) {});
    CompileLog log(sources, silent, memory);
    Pool<Node> nodes(memory);
    daedalus::ResourceWatch resources(runtime_);
    daedalus::TokenStream tokens(*file, file->start, {nodes, resources, *this, runtime_.options, &log},
                                 daedalus::Edition::Second);
    const Node& tree = daedalus::edition2::ExpressionParser(tokens).Expression();
    if (!tokens.Is(daedalus::Token::End)) tokens.Expected("the end of the expression");
    if (log.Failed()) return log.FirstError();
    return Walk(tree);
  }

 private:
  using Node = daedalus::Node;
  using Form = daedalus::Form;

  bool IsDeclared(std::string_view, Position) const override { return false; }
  bool IsTypeName(std::string_view) const override { return false; }

  static Datum Truth(bool truth) { return NumberDatum(Scalar::Bool, truth ? 1 : 0); }

  Result<Datum> Walk(const Node& node) {
    switch (node.form) {
      case Form::Number:
        if (node.Has(daedalus::kIsLoose)) return NumberDatum(Scalar::F64, node.bits);
        return NumberDatum(HostScalarFor(node.type), node.bits);
      case Form::Text: return TextDatum(daedalus::edition2::Unescaped(node.text, false));
      case Form::Null: return ScriptValue(unit_, TypeId::Reference, 0);
      case Form::Name:
        if (Optional<Datum> named = scopes_.Find(node.text)) return std::move(*named);
        return Refusal("there is no variable ", Quote(node.text), " here");
      case Form::Unary: return Unary(node);
      case Form::Binary: return Chain(node);
      case Form::Choice: {
        const Result<bool> truth = TruthOf(Walk(*node.first));
        return truth ? Walk(*truth ? *node.first->next : *node.last) : truth.Propagate();
      }
      case Form::Postfix: return IsCall(node) ? StandardCall(node) : Access(node);
      default: return Refusal("the debugger works out only variables, members, indexes, literals and operators");
    }
  }

  Result<Datum> Unary(const Node& node) {
    Result<Datum> operand = Walk(*node.first);
    if (node.unary == daedalus::UnaryOperator::Not) {
      const Result<bool> truth = TruthOf(operand);
      return truth ? Result<Datum>(Truth(!*truth)) : truth.Propagate();
    }
    if (!operand || node.unary == daedalus::UnaryOperator::Plus) return operand;
    const bool negates = node.unary == daedalus::UnaryOperator::Minus;
    return Apply(OperatorSpelt(negates ? "*" : "^"), *operand, NumberDatum(Scalar::I32, ToSlot(-1)));
  }

  // A literal with a point is a float beside a float, as in compiled code.
  static Datum Settled(const Node& node, const Datum& value, const Datum& other) {
    const Node& literal = node.form == Form::Unary ? *node.first : node;
    const Optional<Number> number = NumberIn(other);
    if (!literal.Has(daedalus::kIsLoose) || !number || number->type != Scalar::F32) return value;
    return NumberDatum(Scalar::F32, Convert(Scalar::F32, Scalar::F64, value.bits));
  }

  Result<Datum> Chain(const Node& chain) {
    Result<Datum> left = Walk(*chain.first);
    for (const Node* node = chain.first->next; node && left; node = node->next) {
      if (node->joiner->IsLogical()) {
        Result<bool> truth = TruthOf(left);
        if (truth && *truth == (node->joiner->operation == Operator::And)) truth = TruthOf(Walk(*node));
        left = truth ? Result<Datum>(Truth(*truth)) : truth.Propagate();
        continue;
      }
      Result<Datum> right = Walk(*node);
      if (!right) return right;
      const Datum first = node == chain.first->next ? Settled(*chain.first, *left, *right) : *left;
      left = Apply(*node->joiner, first, Settled(*node, *right, first));
    }
    return left;
  }

  static const daedalus::BinaryOperator& OperatorSpelt(std::string_view spelling) {
    return *std::find_if(std::begin(daedalus::kBinaryOperators), std::end(daedalus::kBinaryOperators),
                         [&](const daedalus::BinaryOperator& row) { return row.spelling == spelling; });
  }

  static Result<Datum> Apply(const daedalus::BinaryOperator& operation, const Datum& left, const Datum& right) {
    const Optional<Number> a = NumberIn(left);
    const Optional<Number> b = NumberIn(right);
    if (a && b) return OnNumbers(operation, *a, *b);
    const Optional<std::string_view> first = TextIn(left);
    const Optional<std::string_view> second = TextIn(right);
    if (first && second && operation.IsComparison())
      return Truth(detail::Evaluate(operation.condition, Scalar::I32, ToSlot(first->compare(*second)), 0));
    if (first && second && operation.spelling == "+") return TextDatum(Join(*first, *second));
    if (TargetOf(left) && TargetOf(right) && operation.kind == daedalus::OperatorKind::Equality)
      return Truth((*TargetOf(left) == *TargetOf(right)) == (operation.condition == Condition::Equal));
    return Refusal(Quote(operation.spelling), " does not take ", TypeTextOf(left), " and ", TypeTextOf(right));
  }

  static Result<Datum> OnNumbers(const daedalus::BinaryOperator& operation, Number left, Number right) {
    if (operation.IsComparison()) {
      if (!IsFloat(left.type) && !IsFloat(right.type))
        return Truth(HoldsByValue(operation.condition, NumberValue(Promoted(left.type), left.bits),
                                  NumberValue(Promoted(right.type), right.bits)));
    }
    const Scalar type =
        operation.Shifts() && !IsFloat(right.type) ? Promoted(left.type) : CommonType(left.type, right.type);
    const Slot a = Convert(type, left.type, left.bits);
    const Slot b = Convert(type, right.type, right.bits);
    if (operation.IsComparison()) return Truth(detail::Evaluate(operation.condition, type, a, b));
    if (IsFloat(type) && !operation.TakesFloats()) return Refusal(Quote(operation.spelling), " takes only integers");
    if (DividesByZero(operation.operation, type, b)) return Refusal("division by zero");
    return NumberDatum(type, detail::Evaluate(operation.operation, type, a, b));
  }

  // A sequence script has these in place of operators.
  Result<Datum> StandardCall(const Node& call) {
    constexpr std::pair<std::string_view, std::string_view> kOperators[] = {
        {"Add", "+"}, {"Subtract", "-"}, {"Multiply", "*"}, {"Divide", "/"}, {"Modulo", "%"},
        {"And", "&"}, {"Or", "|"},       {"Equal", "=="},   {"Less", "<"},   {"LessEqual", "<="}};
    for (const auto& [name, spelling] : kOperators) {
      if (unit_ || call.text != name || CountChildren(*call.last) != 2) continue;
      const Result<Datum> left = Walk(*call.last->first);
      const Result<Datum> right = left ? Walk(*call.last->last) : left;
      return right ? Apply(OperatorSpelt(spelling), *left, *right) : right;
    }
    return Refusal("the debugger makes no calls, since one could change the program");
  }

  Result<Datum> Access(const Node& node) {
    const Node& suffix = *node.last;
    if (suffix.form == Form::Member && node.first->form == Form::Name && !scopes_.Find(node.first->text)) {
      if (Optional<Datum> value = scopes_.FindEnumValue(node.first->text, suffix.text)) return std::move(*value);
    }
    Result<Datum> whole = Walk(*node.first);
    if (!whole) return whole;
    if (TargetOf(*whole) == nullptr) return Refusal(Quote(node.first->text), " leads to NULL");
    if (suffix.form == Form::Member) return Member(*whole, suffix.text);
    const Result<Datum> index = Walk(*suffix.first);
    return index ? Item(*whole, *index) : index;
  }

  Result<Datum> Member(const Datum& whole, std::string_view name) const {
    const Optional<std::string_view> text = TextIn(whole);
    const Optional<std::size_t> length = text ? text->size() : Parts::ItemCount(whole);
    if (length && name == "Length") return NumberDatum(Scalar::I32, *length);
    const UncountedVector<Datum> members = parts_.Members(whole);
    if (const Datum* member = scopes_.Among(members, name)) return *member;
    return Refusal(TypeTextOf(whole), " has no field ", Quote(name));
  }

  Result<Datum> Item(const Datum& whole, const Datum& index) const {
    Optional<Datum> found;
    const Optional<Number> number = NumberIn(index);
    if (Parts::HasKeys(whole)) {
      parts_.ForEachItem(whole, 0, [&](const Datum& key, Datum item) {
        if (*TruthOf(Apply(OperatorSpelt("=="), key, index))) found = std::move(item);
        return !found;
      });
    } else if (!number || IsFloat(number->type)) {
      return Refusal("an index is an integer");
    } else if (const Optional<std::string_view> text = TextIn(whole); text && number->bits < text->size()) {
      found = NumberDatum(Scalar::I32, static_cast<unsigned char>((*text)[static_cast<std::size_t>(number->bits)]));
    } else if (number->bits < Parts::ItemCount(whole).value_or(0)) {
      parts_.ForEachItem(whole, static_cast<std::size_t>(number->bits), [&](const Datum&, Datum item) {
        found = std::move(item);
        return false;
      });
    }
    if (found) return std::move(*found);
    return Refusal(TypeTextOf(whole), " has no item ", parts_.Summary(index));
  }

  Runtime& runtime_;
  daedalus::Unit* unit_;
  Scopes scopes_;
  Parts parts_;
};

}  // namespace scriptengine::detail::debug
