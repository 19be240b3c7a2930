// Warns of code that is valid, but hardly what its author meant. It looks at trees that have been checked.
#pragma once

#include "daedalus/symbols/symbol_table.h"
#include "daedalus/syntax/tree.h"
#include "support/compile_log.h"

namespace scriptengine::detail::daedalus {

class Advisor {
 public:
  // Without a log it says nothing.
  Advisor(const SymbolTable& symbols, CompileLog* log) : symbols_(symbols), log_(log) {}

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
    const bool touch = node.first->position == node.position + 1;
    if (IsDoubledSign(node) && touch && IsAccess(*node.first->first)) Warn(node, kNoIncrement);
  }

  // For an expression that stands as a statement.
  void Dropped(const Node& node) {
    if (node.type == TypeId::Error || IsCall(node) || node.form == Form::Assign || !UsesName(node)) return;
    const BinaryOperator* joiner = OperatorOf(node);
    if (joiner && joiner->spelling == "==") {
      return Warn(node, "the result of this comparison is not used; to assign, write '='");
    }
    if (NamesFunction(node)) return Warn(node, "this statement does nothing", CallAdvice(node));
    // The language's manual has statements such as `x | 5;`, so the bitwise and logical operators pass.
    if (joiner && (joiner->IsLogical() || joiner->kind == OperatorKind::Bitwise)) return;
    Warn(node, node.effects & kCalls ? "the result of this operator is not used" : "this statement does nothing");
  }

  void Assignment(const Node& target, const Node& value) {
    if (!log_ || !IsAccess(value) || !IsSame(target, value)) return;
    const Symbol& symbol = *target.symbol;
    const Symbol* global = symbols_.Global(symbol.Name());
    const bool hides = global && global != &symbol && (symbol.isLocal || RootOf(target).symbol == symbols_.thisSymbol);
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
    const bool isName = node.form == Form::Number || IsVariableAccess(node);
    if (!log_ || node.type != TypeId::Func || !node.symbol || !isName) return false;
    return !node.symbol->changes && symbols_.Aliased(node.symbol)->kind == Kind::Function;
  }

  // Literals alone cannot be a misspelt assignment or call.
  static bool UsesName(const Node& node) {
    bool uses = node.symbol != nullptr;
    for (const Node& child : Children(node)) uses = uses || UsesName(child);
    return uses;
  }

  static bool IsIntConstant(const Node& node) {
    return node.type == TypeId::Int && (node.form == Form::Number || (IsAccess(node) && node.symbol->IsFixed()));
  }

  // Whether two trees of names, members, indexes and numbers are alike.
  static bool IsSame(const Node& left, const Node& right) {
    if (left.form != right.form) return false;
    if (left.form == Form::Number) return left.bits == right.bits;
    const bool isAccess = IsAccess(left) || left.form == Form::Member || left.form == Form::Index;
    if (!isAccess || left.symbol != right.symbol) return false;
    const Node* theirs = right.first;
    for (const Node& ours : Children(left)) {
      if (!theirs || !IsSame(ours, *theirs)) return false;
      theirs = theirs->next;
    }
    return !theirs;
  }

  const SymbolTable& symbols_;
  CompileLog* log_;
};

}  // namespace scriptengine::detail::daedalus
