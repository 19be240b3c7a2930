// Finds the stretches of a function in which one check of a variable's class serves all uses of its members.
//
// Each use of a member must check that the reference is not null, has the right class, and is not const. But as long as
// code neither calls anything nor assigns to a reference, the answer cannot change. So for
//
//   npc.x += npc.dx;  npc.y += npc.dy;
//
// the code generator checks `npc` once and then runs a copy of the statements without checks. If that one check fails,
// it runs a second copy that has them all, and so reports the first that matters.
#pragma once

#include <cstdint>

#include "daedalus/check/body_summary.h"

namespace scriptengine::detail::daedalus {

class ClassCheckPlanner {
 public:
  explicit ClassCheckPlanner(Vector<CheckGroup>& groups) : groups_(groups) {}

  // For a statement that lies in no group.
  void Plan(Node& statement) {
    if (!(statement.effects & kUsesMember)) return;
    if (statement.form == Form::Block) return PlanList(statement.first);
    if (statement.form == Form::While) return Plan(*statement.last);
    if (statement.form != Form::If) return;
    for (Node& arm : Children(statement)) Plan(*arm.last);
  }

 private:
  static constexpr std::uint32_t kWorthwhile = 2;  // Fewer saved checks do not pay for a second copy of the code.
  static constexpr std::uint32_t kLoopWeight = 8;  // A check inside a loop counts as this many.

  static bool KeepsReferences(const Node& statement) { return !(statement.effects & (kCollects | kRebinds)); }

  void PlanList(Node* statement) {
    while (statement) {
      if ((statement->effects & kUsesMember) && KeepsReferences(*statement)) {
        statement = PlanGroup(*statement);
      } else {
        Plan(*statement);
        statement = statement->next;
      }
    }
  }

  // Gives the statement after the group.
  SCRIPTENGINE_NOINLINE Node* PlanGroup(Node& first) {
    CheckGroup group;
    std::uint32_t saved = 0;
    Node* statement = &first;
    for (; statement && KeepsReferences(*statement); statement = statement->next)
      saved += Collect(*statement, 1, group);
    if (saved >= kWorthwhile) {
      group.end = statement;
      groups_.push_back(group);
      first.checkGroup = Count(groups_);
    }
    return statement;
  }

  // Adds the variables that the node uses members of. Gives how many checks that saves.
  static std::uint32_t Collect(const Node& node, std::uint32_t weight, CheckGroup& group) {
    if (!(node.effects & kUsesMember)) return 0;
    std::uint32_t saved = FirstMemberOf(node) ? Add(node, weight, group) : 0;
    for (const Node& child : Children(node)) {
      saved += Collect(child, node.form == Form::While ? kLoopWeight : weight, group);
    }
    return saved;
  }

  static std::uint32_t Add(const Node& access, std::uint32_t weight, CheckGroup& group) {
    for (std::size_t index = 0; index < group.count; ++index) {
      if (SharesClassCheck(*group.accesses[index], access)) return weight;
    }
    if (group.count == CheckGroup::kMostAccesses) return 0;
    group.accesses[group.count++] = &access;
    return weight - 1;
  }

  Vector<CheckGroup>& groups_;
};

}  // namespace scriptengine::detail::daedalus
