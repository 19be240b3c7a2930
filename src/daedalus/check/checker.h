// Turns the text of one body, of either edition, into a checked tree, and sums up what the code generator needs to know
// about it.
#pragma once

#include "daedalus/check/class_checks.h"
#include "daedalus/check/edition2/body_checker.h"
#include "daedalus/check/edition2/frame_planner.h"
#include "daedalus/check/external_body.h"
#include "daedalus/check/kept_locals.h"
#include "daedalus/check/statement_checker.h"
#include "daedalus/syntax/edition2/statement_parser.h"
#include "daedalus/syntax/statement_parser.h"

namespace scriptengine::detail::daedalus {

class Checker {
 public:
  explicit Checker(CheckContext& context)
      : context_(context), keptLocals_(context.unit.state.GetMemory()), edition2_(context) {}

  // The tree lasts until the next one is made. Null if the native stack or the memory has run out, and then the
  // context's `resources` say which.
  Node* Check(Symbol& owner) {
    context_.nodes.Reset();
    Node& block = Parse(owner);
    if (owner.isEdition2) {
      edition2_.Check(owner, block);
    } else {
      StatementChecker(context_).Statement(block);
    }
    return context_.resources.IsExhausted() ? nullptr : &block;
  }

  // These three are for a tree without errors. The compile does the first for every body, so that the host and a reload
  // know which locals keep a value even if the body never runs.
  void FindKeptLocals(Symbol& owner, Node& block) {
    if (!owner.isEdition2) keptLocals_.Mark(owner, block);
  }

  // The compile does this for every task, since a reload and a saved game need the plan even if the body never runs.
  void PlanTask(Symbol& owner, Node& block) {
    Unit& unit = context_.unit;
    Memory& memory = unit.state.GetMemory();
    TaskPlan& plan = unit.plans.Insert(&owner, TaskPlan(memory));
    plan.shape = unit.runtime.heap.New<FrameShape>(unit, plan, memory);
    if (!plan.shape) return context_.log->OutOfMemory(owner.position);
    BodySummary summary(owner, block, memory);
    Plan(summary, block, plan, *plan.shape);
    if (context_.resources.IsExhausted()) context_.log->Error(owner.position, context_.resources.Refusal());
  }

  BodySummary Summarise(Symbol& owner, Node& block) {
    FindKeptLocals(owner, block);
    BodySummary summary(owner, block, context_.unit.state.GetMemory());
    if (owner.isTask) {
      // This comes out as it did in the compile. What is wanted now is what it notes in the tree and the summary.
      TaskPlan plan(context_.unit.state.GetMemory());
      FrameShape shape(context_.unit, plan, context_.unit.state.GetMemory());
      Plan(summary, block, plan, shape);
      if (context_.resources.IsExhausted()) context_.unit.runtime.Fail(context_.resources.Refusal());
      return summary;
    }
    if (owner.isEdition2) {
      edition2_.Summarise(summary);
      return summary;
    }
    for (const Symbol& local : Children(owner)) {
      if (local.inMemory && (block.effects & kCollects)) summary.mayBeReentered = true;
    }
    // A prototype or an instance seldom runs, so short code is worth more there than fast code. A debugger may
    // change a reference between any two statements.
    if (owner.kind == Kind::Function && !context_.unit.runtime.options.debug)
      ClassCheckPlanner(summary.groups).Plan(block);
    return summary;
  }

 private:
  void Plan(BodySummary& summary, Node& block, TaskPlan& plan, FrameShape& shape) {
    edition2_.HoistWaits(block);
    edition2_.Summarise(summary);
    edition2::FramePlanner(context_, summary, plan, shape).Plan(block);
  }

  Node& Parse(Symbol& owner) {
    if (!owner.isEdition2) context_.names.Enter(&owner);
    if (owner.external) return BodyOfExternal(context_.nodes, owner);
    const Sources& sources = context_.unit.sources;
    if (!owner.isEdition2) return Reparser(sources, owner.body, context_.ForReparsing()).Block();
    TokenStream tokens(sources.FileAt(owner.body), owner.body, context_.ForReparsing(), Edition::Second);
    return edition2::StatementParser(tokens).Block();
  }

  CheckContext& context_;
  KeptLocals keptLocals_;
  edition2::BodyChecker edition2_;
};

}  // namespace scriptengine::detail::daedalus
