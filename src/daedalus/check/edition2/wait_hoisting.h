// Rewrites the checked body of a task so that, at each wait, every value that is still wanted lies in a local. The
// operands up to the last one that waits are evaluated first, in their order, into hidden locals:
//
//   Say(Greeting(), Ask())   =>   Let (a = Greeting(), b = Suspend(Ask())) Say(a, b)
//
// So no other part of the compiler has to know that a wait can stand in an expression. The Declare of each local that
// is in scope at a wait gets kOutlastsWait.
#pragma once

#include <algorithm>

#include "daedalus/check/edition2/task_checker.h"

namespace scriptengine::detail::daedalus::edition2 {

class WaitHoisting {
 public:
  explicit WaitHoisting(Context& context) : context_(context) {}

  void Body(Node& block) {
    FindWaits(block);
    Rewrite(block);
  }

 private:
  using Operands = Vector<Node*>;

  static bool Waits(const Node& node) { return (node.effects & kWaits) != 0; }

  // The call after `start` does not wait, though its arguments may.
  bool FindWaits(Node& node, bool isStarted = false) {
    if (context_.shared.resources.IsExhausted()) return false;
    bool waits = !isStarted && WaitKindOf(node);
    for (Node& child : Children(node)) waits = FindWaits(child, node.form == Form::Start) || waits;
    node.effects = waits ? kWaits : 0;
    return waits;
  }

  void Rewrite(Node& node) {
    if (!Waits(node) || context_.shared.resources.IsExhausted()) return;
    if (node.form == Form::Block) return Block(node);
    if (node.form == Form::ForRange || node.form == Form::ForEach) return Loop(node);
    if (!KeepsOperands(node)) {
      for (Node& child : Children(node)) Rewrite(child);
      return;
    }
    Expression(node);
  }

  // The others use up each value before they evaluate the next.
  static bool KeepsOperands(const Node& node) {
    switch (node.form) {
      case Form::Evaluate:
      case Form::Return:
      case Form::If:
      case Form::Arm:
      case Form::While:
      case Form::Switch:
      case Form::Case:
      case Form::Choice: return false;
      case Form::Declare: return node.symbol->type.IsArray();
      default: return !IsLogical(node);
    }
  }

  void Block(Node& block) {
    const Node* last = nullptr;
    for (const Node& statement : Children(block)) last = Waits(statement) ? &statement : last;
    for (Node* statement = block.first; last && statement != last->next; statement = statement->next) {
      if (statement->form == Form::Declare && statement != last) statement->effects |= kOutlastsWait;
      Rewrite(*statement);
    }
  }

  SCRIPTENGINE_NOINLINE void Expression(Node& node) {
    Operands operands(context_.unit.state.GetMemory());
    AddOperands(node, operands);
    Node let(Form::Let);
    BindUpToLastWait(let, operands);
    if (WaitKindOf(node)) {
      Node& call = Wrap(node, Form::Suspend);
      call.type = call.wanted = TypeId::Void;
      node.Append(call);
    }
    Enclose(node, let);
  }

  // A loop whose body waits evaluates what it walks again in each round. So all of that goes into locals, also the
  // value of another local, since the body may assign to that. Such a loop over a list or a map has a hidden cursor.
  SCRIPTENGINE_NOINLINE void Loop(Node& loop) {
    Operands operands(context_.unit.state.GetMemory());
    Node& body = *loop.last;
    for (Node* part = loop.first; part != &body; part = part->next) {
      if (part->form != Form::Declare) {
        AddOperand(*part, operands);
      } else if (Waits(body)) {
        part->effects |= kOutlastsWait;
      }
    }
    Node let(Form::Let);
    if (!Waits(body)) {
      BindUpToLastWait(let, operands);
      return Enclose(loop, let);
    }
    for (Node* operand : operands) {
      const bool isStart = loop.form == Form::ForRange && operand == operands[0];
      if (operand->form != Form::Number || operand->type.Id() > TypeId::Enum)
        Bind(let, *operand, !isStart || Waits(*operands[1]));
    }
    if (loop.form == Form::ForEach)
      loop.symbol =
          &context_.locals.NewHidden(WalkedBy(loop).type == TypeId::Map ? TypeId::Long : TypeId::Int, loop.position);
    Rewrite(body);
    Enclose(loop, let);
  }

  void BindUpToLastWait(Node& let, Operands& operands) {
    while (!operands.empty() && !Waits(*operands.back())) operands.pop_back();
    for (Node* operand : operands) {
      if (!IsSteady(*operand)) Bind(let, *operand, operand != operands.back());
    }
  }

  // Whether it has the same value after a wait. No expression assigns to a local, but the host may change a value.
  static bool IsSteady(const Node& node) {
    if (node.form == Form::Name) return node.symbol->isLocal ? !node.symbol->inMemory : node.Has(kIsConstant);
    return node.form == Form::Number || node.form == Form::Text || node.form == Form::Null ||
           (node.form == Form::FunctionValue && !node.first);
  }

  // The expressions that the node evaluates to values, in their order.
  void AddOperands(Node& node, Operands& operands) const {
    if (node.form == Form::Start || node.form == Form::Declare) return AddOperands(*node.last, operands);
    if (node.form == Form::As) return AddOperand(*node.first, operands);
    if (IsAccess(node)) return AddPartsOfPlace(node, operands);
    if (IsCall(node)) {
      if (!node.symbol || node.symbol->IsMethod()) AddOperand(*node.first, operands);
      for (Node& argument : ArgumentsOf(node)) AddOperand(argument, operands);
      return;
    }
    for (Node& child : Children(node)) {
      if (node.form == Form::Assign && &child == node.first) {
        AddPartsOfPlace(child, operands);
      } else if (child.form != Form::Type) {
        AddOperand(child.form == Form::Hole || child.form == Form::Member ? *child.first : child, operands);
      }
    }
  }

  void AddOperand(Node& node, Operands& operands) const {
    if (node.type.IsArray() || node.Has(kIsChanged)) return AddPartsOfPlace(node, operands);
    operands.push_back(&node);
  }

  // As PlaceCode::Evaluate goes through them.
  void AddPartsOfPlace(Node& access, Operands& operands) const {
    if (access.form == Form::Name) return;
    Node& before = *access.first;
    if (before.type == TypeId::Value && IsAccess(before) && !before.Has(kIsHostProperty)) {
      AddPartsOfPlace(before, operands);
    } else {
      AddOperand(before, operands);
    }
    if (Node* index = IndexOf(access)) AddOperand(*index, operands);
  }

  // Moves the operand into a new Declare, and puts the name of that local in its place.
  void Bind(Node& let, Node& operand, bool outlastsWait) {
    Rewrite(operand);
    const bool isDynamic = operand.type == TypeId::Dynamic;
    Node& declare = context_.NewNode(Form::Declare, operand);
    declare.effects = static_cast<std::uint8_t>(operand.effects | (outlastsWait ? kOutlastsWait : 0));
    declare.symbol = &context_.locals.NewHidden(isDynamic ? TypeId::Boxed : operand.type, operand.position);
    Node& value = Wrap(operand, Form::Name);
    operand.effects = 0;
    operand.marks = 0;
    operand.symbol = declare.symbol;
    if (isDynamic) {
      Node& name = Wrap(operand, Form::Box);
      name.type = name.wanted = TypeId::Boxed;
      operand.Append(name);
      value.Append(Wrap(value, Form::Box));
      value.type = value.wanted = TypeId::Boxed;
    }
    declare.Append(value);
    let.Append(declare);
  }

  void Enclose(Node& node, const Node& let) {
    if (!let.first) return;
    Node& inner = Wrap(node, Form::Let);
    node.first = let.first;
    node.last = let.last;
    node.Append(inner);
  }

  // Gives a copy of the node, which converts nothing. The node itself takes the form, and has no children.
  Node& Wrap(Node& node, Form form) {
    Node& inner = context_.PushDown(node, form);
    node.first = node.last = nullptr;
    node.marks = inner.marks & kIsConstant;
    inner.wanted = inner.type;
    return inner;
  }

  Context& context_;
};

}  // namespace scriptengine::detail::daedalus::edition2
