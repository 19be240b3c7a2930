// Turns the text of one body into a checked tree, and sums up what the code generator needs to know about it.
#pragma once

#include "daedalus/check/class_checks.h"
#include "daedalus/check/kept_locals.h"
#include "daedalus/check/statement_checker.h"
#include "daedalus/syntax/statement_parser.h"

namespace scriptengine::detail::daedalus {

class Checker {
 public:
  explicit Checker(CheckContext& context) : context_(context), keptLocals_(context.unit.state.GetMemory()) {}

  // The tree lasts until the next one is made. Null if the native stack or the memory has run out, and then the
  // context's `resources` say which.
  Node* Check(Symbol& owner) {
    context_.nodes.Reset();
    context_.names.Enter(&owner);
    Node& block = owner.external ? CallOfExternal(owner)
                                 : Reparser(context_.unit.sources, owner.body, context_.ForReparsing()).Block();
    StatementChecker(context_).Statement(block);
    return context_.resources.IsExhausted() ? nullptr : &block;
  }

  // These two are for a tree without errors. The compile does the first for every body, so that the host and a reload
  // know which locals keep a value even if the body never runs.
  void FindKeptLocals(Symbol& owner, Node& block) { keptLocals_.Mark(owner, block); }

  BodySummary Summarise(Symbol& owner, Node& block) {
    FindKeptLocals(owner, block);
    BodySummary summary(owner, block, context_.unit.state.GetMemory());
    for (const Symbol& local : Children(owner)) {
      if (local.inMemory && (block.effects & kCollects)) summary.mayBeReentered = true;
    }
    // A prototype or an instance seldom runs, so short code is worth more there than fast code.
    if (owner.kind == Kind::Function) ClassCheckPlanner(summary.groups).Plan(block);
    return summary;
  }

 private:
  // The host can call an extern function as it would any other. So that gets a body which passes on its parameters.
  Node& CallOfExternal(const Symbol& function) {
    Node& suffix = NodeFor(Form::Call, function);
    for (const Symbol& parameter : Children(function)) suffix.Append(NodeFor(Form::Name, parameter));
    Node& call = NodeFor(Form::Postfix, function);
    call.Append(NodeFor(Form::Name, function));
    call.Append(suffix);
    Node& statement = NodeFor(function.type == TypeId::Void ? Form::Evaluate : Form::Return, function);
    statement.Append(call);
    return statement;
  }

  Node& NodeFor(Form form, const Symbol& named) {
    Node& node = context_.nodes.New(form);
    node.text = named.Name();
    node.position = named.position;
    node.end = named.position + named.length;
    return node;
  }

  CheckContext& context_;
  KeptLocals keptLocals_;
};

}  // namespace scriptengine::detail::daedalus
