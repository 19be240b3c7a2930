// Warns of code that is valid, but hardly what its author meant. It looks at trees that have been checked.
#pragma once

#include "daedalus/unit.h"
#include "support/compile_log.h"

namespace scriptengine::detail::daedalus {

class Advisor {
 public:
  // Without a log it says nothing.
  Advisor(const Unit& unit, CompileLog* log) : unit_(unit), log_(log) {}

  void Condition(const Node& node) {
    if (NamesFunction(node)) Warn(node, Quote(node.text), " is a function, so this is always true", CallAdvice(node));
  }

  void Comparison(const Node& left, const Node& right) {
    for (const auto& [side, other] : {std::pair(&left, &right), std::pair(&right, &left)}) {
      if (!NamesFunction(*side) || !IsIntConstant(*other)) continue;
      Warn(*side, "this compares the number of the function ", Quote(side->text), CallAdvice(*side));
    }
  }

  void Unary(const Node& node) {
    if (IsDoubledSign(node) && node.first->position == node.position + 1 && node.first->first->form == Form::Access) {
      Warn(node, kNoIncrement);
    }
  }

  // For an expression that stands as a statement.
  void Dropped(const Node& node) {
    if (node.type == DataType::Mistake || node.form == Form::Call || node.form == Form::Assign || !UsesName(node))
      return;
    const Token joiner = node.form == Form::Run ? node.first->next->joiner : Token::End;
    if (joiner == Token::Equal) return Warn(node, "the result of this comparison is not used; to assign, write '='");
    if (NamesFunction(node)) return Warn(node, "this statement does nothing", CallAdvice(node));
    // The language's manual has statements such as `x | 5;`, so the bitwise and logical operators pass.
    if (node.form == Form::Run && joiner < Token::Equal) return;
    Warn(node, node.effects & kCalls ? "the result of this operator is not used" : "this statement does nothing");
  }

  void Assignment(const Node& target, const Node& value) {
    if (!log_ || !IsSamePlace(target, value)) return;
    const Symbol& symbol = TargetOf(target);
    const Symbol* global = unit_.Global(symbol.Name());
    const bool hides = global && global != &symbol && (symbol.isLocal || target.symbol == unit_.thisSymbol);
    Warn(value, "this assigns ", Quote(symbol.Name()), " to itself",
         hides ? Join(", since it hides the global ", Quote(global->Name()), "; rename one of them") : "");
  }

 private:
  template <class... Pieces>
  SCRIPTENGINE_COLD void Warn(const Node& node, const Pieces&... pieces) {
    if (log_ && log_->WantsWarnings()) log_->Warning(node.position, Join(pieces...));
  }

  SCRIPTENGINE_COLD static std::string CallAdvice(const Node& node) {
    return Join("; to call it, write ", Quote(Join(node.text, "()")));
  }

  bool NamesFunction(const Node& node) const {
    if (!log_ || node.type != DataType::Func || !node.symbol || node.form == Form::Call || node.first) return false;
    return !node.symbol->changes && unit_.Aliased(node.symbol)->kind == Kind::Function;
  }

  // Literals alone cannot be a misspelt assignment or call.
  static bool UsesName(const Node& node) {
    bool uses = node.symbol != nullptr;
    for (const Node& inner : Inside(node)) uses = uses || UsesName(inner);
    return uses;
  }

  static bool IsIntConstant(const Node& node) {
    return node.type == DataType::Int &&
           (node.form == Form::Number || (node.form == Form::Access && node.symbol->IsFixed()));
  }

  static bool IsSamePlace(const Node& left, const Node& right) {
    if (left.form != Form::Access || right.form != Form::Access || left.symbol != right.symbol) return false;
    const Node* ours = left.first;
    const Node* theirs = right.first;
    for (; ours && theirs && ours->symbol == theirs->symbol; ours = ours->next) theirs = theirs->next;
    if (ours || theirs) return false;
    if (!left.second || !right.second) return left.second == right.second;
    const bool numbers = left.second->form == Form::Number && right.second->form == Form::Number;
    return numbers ? left.second->bits == right.second->bits : IsSamePlace(*left.second, *right.second);
  }

  const Unit& unit_;
  CompileLog* log_;
};

}  // namespace scriptengine::detail::daedalus
