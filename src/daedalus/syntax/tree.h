// The syntax tree of one body or constant. The parser builds it, the checker fills in its types and symbols, and the
// code generator reads it. It lives only for that long, and is parsed again whenever it is wanted.
//
// Whatever a source can repeat without nesting is a list of children: `a + b + c`, `a.b.c` and the arms of an `if`. So
// the tree is deep only where the source nests, and Limits::nesting bounds every recursion over it. For example:
//
//   hero.hp[i] = 1 + Roll(6);
//
//   Assign
//     Postfix: Name "hero", Member "hp", Index (Name "i")
//     Binary:  Number 1, + Postfix: Name "Roll", Call (Number 6)
#pragma once

#include <cstdint>
#include <string_view>

#include "daedalus/symbols/data_type.h"
#include "daedalus/syntax/operators.h"
#include "support/assertion.h"
#include "support/children.h"
#include "support/sources.h"

namespace scriptengine::detail::daedalus {

enum class Form : std::uint8_t {
  // Expressions.
  Number,   // Its value is `bits`.
  Text,     // Its value is `text`.
  Null,     // NULL.
  Name,     // The name `text`, or `this`.
  Postfix,  // An operand, and then one or more suffixes, each of which applies to everything before it.
  Unary,    // The operator `unary` on its one child.
  Binary,   // Operands with operators of one precedence between them. Each but the first has its `joiner`.
  Assign,   // A target and a value. For `+=` and the like, the value has a `joiner`. Inside an expression it gives 0.
  // Suffixes.
  Member,  // `.text`
  Index,   // `[child]`
  Call,    // `(children)`
  // Statements. An Assign is one too.
  Evaluate,  // Its child, for the effects.
  Return,    // With its child, if it has one.
  Break,
  Continue,
  Block,  // Statements.
  If,     // Arms.
  Arm,    // A condition and a Block. The arm of a last `else` has only the Block.
  While,  // A condition and a Block.

  // The rest is edition 2's. There a Postfix has one suffix, and its operand may be another Postfix.

  // Expressions.
  Interpolation,  // Pieces of Text, and Holes.
  Hole,           // Its child, in the TextFormat `bits`.
  List,           // Items.
  Map,            // A key and an item, for each entry.
  Choice,         // A condition and two values.
  As,             // A value and a Type.
  New,            // A Type, and then a Member with its value as a child for each `name: value`.
  Start,          // The call of a task.
  // The checker turns other expressions into these.
  Cast,           // Its child as another type.
  Library,        // The LibraryId `bits`, on the children. A method's object is the first.
  FunctionValue,  // The function `symbol`. For a method, the child is its object.
  Construct,      // A value of the host's type, from one child for each field, or from none.
  // In a task, check/edition2/wait_hoisting.h adds these.
  Let,      // Declares of hidden locals, and then the expression or statement that uses them.
  Suspend,  // A call that waits. `bits` is the number of the wait.
  Box,      // Its Dynamic child as a Boxed value, or the other way round.
  // Statements.
  Declare,   // The variable `text`, with any of a Type, a Size and a value.
  ForRange,  // A Declare, the two ends, and a Block.
  ForEach,   // One or two Declares, what is walked, and a Block.
  Switch,    // A value and Cases.
  Case,      // Values and a Block. The `default` has only the Block.
  // Parts of declarations.
  Type,  // The name `text`, with what stands in its angle brackets. A function's has the result and the parameters.
  Size,  // Of an array. It is the child.
  // Declarations of the name `text`. Where one has a body, `bits` is the position of that.
  Function,   // A Type, and a Declare for each parameter.
  Task,       // The same.
  Class,      // The Type of any base, and Declares and Functions.
  Enum,       // Declares.
  Prototype,  // The Type of its parent, unless it is an override.
  Instance,   // The same.
};

// What else is known of a node of edition 2.
enum Mark : std::uint16_t {
  kIsPrivate = 1,
  kIsOverride = 2,
  kIsExtern = 4,
  kIsConstant = 8,    // It is declared `const`. On an expression: it is a constant list or map, or lies in one.
  kIsMalformed = 16,  // A declaration with a syntax error, of which only the name can be trusted.
  kIsFunctionType = 32,
  kIsSuper = 64,        // The Name is the keyword, or the call goes through it.
  kIsLoose = 128,       // It is a float, unless its use wants a double. Such a Number's `bits` are a double.
  kIsBitPattern = 256,  // A hexadecimal or binary literal.
  kIsPiece = 512,       // A Text in an Interpolation.
  kIsStep = 1024,       // An Assign that is written with `++` or `--`.
  kInBraces = 2048,     // A List that is written as the values of a classic array are.
  // The Member is one of the host's type. For a property, `symbol` is the getter, and that of the suffix is the setter.
  kIsHostField = 4096,
  kIsHostProperty = 8192,
  kIsCopy = 16384,     // A list or a map that has been copied out of such a member, or lies in one.
  kIsChanged = 32768,  // A value that the host's function takes by reference, and that is stored back afterwards.
};

// What a node or anything below it may do when it runs.
enum Effect : std::uint8_t {
  kCalls = 1,
  kCollects = 2,  // The collector may run, and so may any script.
  kMayFail = 4,   // It may fail or warn.
  kUsesMember = 8,
  kRebinds = 16,  // It assigns to a reference.
  // These two are edition 2's.
  kWaits = 32,
  kOutlastsWait = 64,  // It is the Declare of a local that is in scope at some wait.
};

struct Node {
  // Without a constructor, GCC clears each node with an instruction that is slow to start.
  explicit Node(Form what) : form(what) {}

  bool Has(Mark mark) const { return (marks & mark) != 0; }

  void Append(Node& child) {
    (last ? last->next : first) = &child;
    last = &child;
  }

  Form form;
  UnaryOperator unary = UnaryOperator::Plus;
  bool isThis = false;  // The Name is the keyword.
  bool runsOn = false;  // After this Arm the next one is tried, even if this one was taken.
  Position position = kNowhere;
  Position end = kNowhere;  // Just past its last token.
  Position joinerPosition = kNowhere;
  union {
    const BinaryOperator* joiner = nullptr;  // The operator between it and the sibling before it.
    Node* formerNames;                       // Of a declaration: a Name for each `was`, or null.
  };
  Node* next = nullptr;
  Node* first = nullptr;
  Node* last = nullptr;
  std::string_view text;  // A Postfix repeats that of its operand, for messages.
  Slot bits = 0;

  // The checker fills in the rest. In a suffix, the type and the symbol are those of the chain up to there.
  Symbol* symbol = nullptr;  // The variable or member that it names, or the function that it calls.
  DataType type = TypeId::Error;
  DataType wanted = TypeId::Error;  // The type that its use converts it to.
  Scalar passedAs = Scalar::Void;   // For a number that goes in a `...`, the type that a format reads it as.
  std::uint8_t effects = 0;
  std::uint16_t marks = 0;
  std::uint32_t checkGroup = 0;  // For a statement that starts one, its number. See check/class_checks.h.
};

inline bool IsCall(const Node& node) { return node.form == Form::Postfix && node.last->form == Form::Call; }

// Whether it names something that holds a value: a variable, a member, or an element of either.
inline bool IsAccess(const Node& node) {
  return node.form == Form::Name || (node.form == Form::Postfix && !IsCall(node));
}

// The operand that a chain starts with. Any other node is its own.
inline Node& RootOf(Node& node) { return node.form == Form::Postfix ? *node.first : node; }
inline const Node& RootOf(const Node& node) { return node.form == Form::Postfix ? *node.first : node; }

// The Member that follows the operand of a chain, or null.
inline Node* FirstMemberOf(const Node& node) {
  return node.form == Form::Postfix && node.first->next->form == Form::Member ? node.first->next : nullptr;
}

// Whether it names a variable or an element of one, and no member.
inline bool IsVariableAccess(const Node& node) { return IsAccess(node) && !FirstMemberOf(node); }

// The expression in the brackets that a chain ends in, or null.
inline Node* IndexOf(const Node& node) {
  return node.form == Form::Postfix && node.last->form == Form::Index ? node.last->first : nullptr;
}

inline Siblings<Node> ArgumentsOf(Node& call) { return Children(*call.last); }
inline Siblings<const Node> ArgumentsOf(const Node& call) { return Children<const Node>(*call.last); }

// The first operator of a Binary node, or null for any other node.
inline const BinaryOperator* OperatorOf(const Node& node) {
  return node.form == Form::Binary ? node.first->next->joiner : nullptr;
}
inline bool IsLogical(const Node& node) { return OperatorOf(node) && OperatorOf(node)->IsLogical(); }
inline bool IsComparison(const Node& node) { return OperatorOf(node) && OperatorOf(node)->IsComparison(); }
inline bool IsNot(const Node& node) { return node.form == Form::Unary && node.unary == UnaryOperator::Not; }

// Of an Arm or a While. Null for a last `else`.
inline Node* ConditionOf(const Node& node) { return node.first != node.last ? node.first : nullptr; }

// Of a ForEach.
inline const Node* SecondVariableOf(const Node& loop) {
  return loop.first->next->form == Form::Declare ? loop.first->next : nullptr;
}
inline const Node& WalkedBy(const Node& loop) {
  return *(SecondVariableOf(loop) ? loop.first->next : loop.first)->next;
}

// The parts of a Declare. Each may be null.
inline Node* TypeIn(const Node& declare) {
  return declare.first && declare.first->form == Form::Type ? declare.first : nullptr;
}
inline Node* SizeIn(const Node& declare) {
  Node* second = TypeIn(declare) ? declare.first->next : nullptr;
  return second && second->form == Form::Size ? second->first : nullptr;
}
inline Node* ValueIn(const Node& declare) {
  return declare.last && declare.last->form != Form::Type && declare.last->form != Form::Size ? declare.last : nullptr;
}

inline std::uint32_t CountChildren(const Node& node) {
  std::uint32_t count = 0;
  for (const Node* child = node.first; child; child = child->next) ++count;
  return count;
}

// Whether the statement after this one cannot be reached from it.
constexpr bool Leaves(Form form) { return form == Form::Return || form == Form::Break || form == Form::Continue; }

// `++x` or `--x`, which are two signs and no increment.
inline bool IsDoubledSign(const Node& node) {
  const bool isSign = node.unary == UnaryOperator::Plus || node.unary == UnaryOperator::Minus;
  return node.form == Form::Unary && isSign && node.first->form == Form::Unary && node.first->unary == node.unary;
}
constexpr const char* kNoIncrement = "Daedalus has no '++' or '--'; write '+= 1' or '-= 1'";

}  // namespace scriptengine::detail::daedalus
