// The code of the statements of one classic function, prototype or instance.
#pragma once

#include <cstdint>
#include <utility>

#include "daedalus/code/expression_code.h"
#include "daedalus/code/frame_code.h"

namespace scriptengine::detail::daedalus {

class BodyCode {
 public:
  // Each local that is in memory has its cell. A failure is left pending.
  static void Build(Unit& unit, Code& routine, const BodySummary& summary, Body& body) {
    BodyCode(unit, routine, summary, body).Write();
  }

 private:
  struct Loop {
    LabelId next;
    LabelId end;
    bool isContinued;
  };

  BodyCode(Unit& unit, Code& routine, const BodySummary& summary, Body& body)
      : code_(unit, body),
        expressions_(code_, summary.owner.kind == Kind::Function),
        frame_(code_, routine, summary),
        summary_(summary) {}

  void Write() {
    frame_.Prologue();
    frame_.Epilogue(Statement(summary_.block));
    code_.FinishFunction(summary_);
  }

  // This and the functions like it give whether the statement after it can be reached.
  bool Statement(const Node& node) {
    if (SCRIPTENGINE_UNLIKELY(code_.MustStop())) return false;
    if (node.form != Form::Block) code_.MarkStatement(node.position);
    switch (node.form) {
      case Form::Block: return Block(node);
      case Form::If: return Chain(node);
      case Form::While: While(node); break;
      case Form::Assign: expressions_.Assignment(node); break;
      case Form::Return: frame_.Return(node.first ? expressions_.Evaluate(*node.first) : frame_.DefaultResult()); break;
      case Form::Break: code_.Jump(loop_->end); break;
      case Form::Continue:
        loop_->isContinued = true;
        code_.Jump(loop_->next);
        break;
      default: SCRIPTENGINE_ASSERT(node.form == Form::Evaluate); expressions_.Evaluate(*node.first);
    }
    return !Leaves(node.form);
  }

  bool Block(const Node& block) {
    for (const Node* statement = block.first; statement;) {
      const CheckGroup* group = statement->checkGroup > 0 ? &summary_.groups[statement->checkGroup - 1] : nullptr;
      if (!(group ? Group(statement, *group) : Statement(*statement))) return false;
      statement = group ? group->end : statement->next;
    }
    return true;
  }

  bool Statements(const Node* statement, const Node* end) {
    for (; statement != end; statement = statement->next) {
      if (!Statement(*statement)) return false;
    }
    return true;
  }

  // Writes the statements twice: without checks of classes, for when those all pass at the start, and with them.
  SCRIPTENGINE_NOINLINE bool Group(const Node* first, const CheckGroup& group) {
    const LabelId general = code_.NewLabel();
    expressions_.locations.EnterGroup(group, general);
    const bool goesOn = Statements(first, group.end);
    expressions_.locations.LeaveGroup();
    const LabelId done = code_.NewLabel();
    if (goesOn) code_.Jump(done);
    code_.Seldom(general, [&] { Statements(first, group.end); });
    if (goesOn) code_.Bind(done);
    return goesOn;
  }

  bool Chain(const Node& chain) {
    const LabelId end = code_.NewLabel();
    bool reachesEnd = ConditionOf(*chain.last) != nullptr;
    for (const Node& arm : Children(chain)) {
      if (code_.MustStop()) return false;
      const LabelId next = arm.next ? code_.NewLabel() : end;
      if (&arm != chain.first) code_.MarkStatement(arm.position);
      if (const Node* condition = ConditionOf(arm)) expressions_.BranchIf(*condition, false, next);
      const bool goesToEnd = Statement(*arm.last) && !arm.runsOn;
      if (goesToEnd && arm.next) code_.Jump(end);
      if (arm.next) code_.Bind(next);
      reachesEnd = reachesEnd || goesToEnd;
    }
    if (reachesEnd) code_.Bind(end);
    return reachesEnd;
  }

  // The test stands before the loop and again at its foot, so that a round takes only one branch.
  SCRIPTENGINE_NOINLINE void While(const Node& node) {
    const LabelId top = code_.NewLabel();
    Loop loop = {code_.NewLabel(), code_.NewLabel(), false};
    expressions_.BranchIf(*node.first, false, loop.end);
    code_.Bind(top);
    Loop* const outer = std::exchange(loop_, &loop);
    const bool goesOn = Statement(*node.last);
    loop_ = outer;
    if (loop.isContinued) code_.Bind(loop.next);
    if (goesOn || loop.isContinued) {
      code_.MarkNextRound(node.position);
      expressions_.BranchIf(*node.first, true, top);
    }
    code_.Bind(loop.end);
  }

  Emitter code_;
  ExpressionCode expressions_;
  FrameCode frame_;
  const BodySummary& summary_;
  Loop* loop_ = nullptr;  // The innermost one.
};

}  // namespace scriptengine::detail::daedalus
