// The syntax tree of one body or constant. It lives only while that is checked or turned into code. Runs of
// operators, arms and members are lists, so the tree is deep only where the source nests.
#pragma once

#include <cstdint>
#include <string_view>

#include "daedalus/lexer.h"
#include "daedalus/symbol.h"

namespace scriptengine::detail::daedalus {

enum class Form : std::uint8_t {
  Number,    // `bits`.
  Text,      // `text`.
  Null,      //
  Access,    // The variable `text`, then the Members from `first`, then the index `second`.
  Member,    // `text`.
  Call,      // `text`, with the arguments from `first`.
  Unary,     // `operation` on `first`.
  Run,       // The operands from `first`, of one precedence; each but the first has its `joiner`.
  Assign,    // `first` `operation` `second`. Inside an expression it gives 0.
  Evaluate,  // `first`, for its effects.
  Return,    // With `first`, if any.
  Break,     //
  Continue,  //
  Block,     // The statements from `first`.
  If,        // The Arms from `first`.
  Arm,       // The Block `second`, if `first` holds or is null.
  While,     // The Block `second`, while `first` holds.
};

// What a node or anything below it does.
enum Effect : std::uint8_t {
  kCalls = 1,
  kCollects = 2,  // The collector may run, and so may any script.
  kMayFail = 4,   // Or warn.
  kUsesMember = 8,
  kRebinds = 16,  // Assigns to a reference.
};

struct Node {
  Form form = Form::Number;
  Token operation = Token::End;
  Token joiner = Token::End;
  DataType type = DataType::Mistake;
  DataType wanted = DataType::Mistake;  // The type that its use converts it to.
  Scalar passedAs = Scalar::Void;       // Of a number in a `...`, if a format says how it is read.
  std::uint8_t effects = 0;
  bool runsOn = false;  // An Arm after which the next one is tried even if this one was taken.
  Position position = kNowhere;
  Position joinerPosition = kNowhere;
  Node* next = nullptr;
  Node* first = nullptr;
  Node* second = nullptr;
  std::string_view text;
  Slot bits = 0;
  Symbol* symbol = nullptr;
  Symbol* ofClass = nullptr;
};

template <class T>
class Siblings {
 public:
  explicit Siblings(T* item) : item_(item) {}

  Siblings begin() const { return *this; }
  Siblings end() const { return Siblings(nullptr); }
  T& operator*() const { return *item_; }
  void operator++() { item_ = item_->next; }
  bool operator!=(const Siblings& other) const { return item_ != other.item_; }

 private:
  T* item_;
};

// The children of a Node or a Symbol.
template <class T>
Siblings<T> Inside(T& parent) {
  return Siblings<T>(parent.first);
}

// `++x` or `--x`, which are two signs and no increment.
inline bool IsDoubledSign(const Node& node) {
  return node.form == Form::Unary && node.operation >= Token::Plus && node.first->form == Form::Unary &&
         node.first->operation == node.operation;
}
constexpr const char* kNoIncrement = "Daedalus has no '++' or '--'; write '+= 1' or '-= 1'";

// The variable or member that an Access ends in.
inline Symbol& TargetOf(const Node& access) {
  const Node* last = &access;
  for (const Node& member : Inside(access)) last = &member;
  return *last->symbol;
}

}  // namespace scriptengine::detail::daedalus
