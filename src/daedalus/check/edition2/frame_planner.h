// Makes the TaskPlan of a task, from the tree that check/edition2/wait_hoisting.h has left. It numbers the waits in the
// order of the source, and gives a slot to each local that outlasts one.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "daedalus/check/body_summary.h"
#include "daedalus/check/edition2/task_checker.h"
#include "daedalus/symbols/fingerprint.h"

namespace scriptengine::detail::daedalus::edition2 {

class FramePlanner {
 public:
  // The plan and the shape are empty.
  FramePlanner(CheckContext& context, BodySummary& summary, TaskPlan& plan, FrameShape& shape)
      : context_(context),
        summary_(summary),
        plan_(plan),
        shape_(shape),
        slotOf_(summary.localCount, kNoSlot, plan.slots.get_allocator()),
        uses_(context.unit.state.GetMemory()) {}

  void Plan(Node& block) {
    Symbol& function = summary_.owner;
    plan_.function = &function;
    plan_.argumentCount = function.parameterCount;
    plan_.signature = SignatureFingerprint(function);
    summary_.frameOffsets.resize(summary_.localCount);
    if (function.type != TypeId::Void) AddToLayout(shape_, function.type);
    for (const Symbol& parameter : Children(function)) AddParameter(parameter);
    plan_.waits.push_back({WaitKind::Start, function.position, innermost_});
    // The function works on a copy of an argument that it changes.
    for (const Symbol& parameter : Children(function)) {
      if (parameter.changes) AddParameter(parameter);
    }
    Walk(block);
    plan_.waitedCalls = waitedCalls_.Get();
  }

 private:
  struct Loop {
    std::uint32_t next;  // Each of these two is a step that jumps there.
    std::uint32_t end;
  };

  std::uint32_t Here() const { return Count(plan_.steps); }
  std::uint32_t AddStep(PlanStep::Kind kind, std::uint32_t operand = 0) {
    plan_.steps.push_back({kind, operand});
    return Here() - 1;
  }
  void Land(std::uint32_t jump) { plan_.steps[jump].operand = Here(); }

  void Use(PlanStep::Kind kind, const Symbol& symbol) {
    if (symbol.isLocal && slotOf_[symbol.index] != kNoSlot) AddStep(kind, slotOf_[symbol.index]);
  }

  void AddSlot(const Symbol& local, std::string_view name) {
    if (!context_.Fits(local.position, "task's frame", std::uint64_t{shape_.size} + BytesOf(local.type))) return;
    plan_.slots.push_back(
        {name, local.type, summary_.frameOffsets[local.index] = AddToLayout(shape_, local.type), innermost_});
    innermost_ = slotOf_[local.index] = Count(plan_.slots) - 1;
    Use(PlanStep::Kind::Write, local);
  }

  void AddParameter(const Symbol& parameter) {
    AddSlot(parameter, parameter.Name());
    context_.symbols.ByAnyName(parameter, [&](std::string_view name) {
      plan_.formerNames.emplace_back(innermost_, name);
      return false;
    });
  }

  // A hidden local is called after the first name in its value, which a mended text or number leaves alone.
  static std::string_view FirstNameIn(const Node& node) {
    if (node.form == Form::Let) return FirstNameIn(*node.first);
    if (node.form == Form::Library || IsCall(node) || IsAccess(node)) return node.text;
    for (const Node& child : Children(node)) {
      if (const std::string_view name = FirstNameIn(child); !name.empty()) return name;
    }
    return {};
  }

  // Those that are in scope together get different names.
  void AddHidden(const Symbol& local, const std::string& about) {
    const auto keep = [&](const std::string& text) {
      const Vector<char>& kept = plan_.madeNames.emplace_back(text.begin(), text.end(), plan_.slots.get_allocator());
      return std::string_view(kept.data(), kept.size());
    };
    const std::string_view plain = keep(Join("(", about, ")"));
    const std::uint32_t count = ++*uses_.Insert(plain, 0).value;
    hidden_.push_back(plain);
    AddSlot(local, count == 1 ? plain : keep(Join("(", about, " ", count, ")")));
  }

  struct Scope {
    std::uint32_t innermost;
    std::size_t hidden;
  };
  Scope Enter() const { return {innermost_, hidden_.size()}; }
  void Leave(Scope scope) {
    innermost_ = scope.innermost;
    for (; hidden_.size() > scope.hidden; hidden_.pop_back()) --*uses_.Find(hidden_.back());
  }

  void WalkChildren(Node& node) {
    for (Node& child : Children(node)) Walk(child);
  }

  void Walk(Node& node) {
    if (context_.resources.IsExhausted()) return;
    switch (node.form) {
      case Form::Name:
        if (node.symbol) Use(PlanStep::Kind::Read, *node.symbol);
        return;
      case Form::Block: {
        const Scope outer = Enter();
        WalkChildren(node);
        return Leave(outer);
      }
      case Form::Declare: return Declare(node);
      case Form::Let: return Let(node);
      case Form::Suspend: return Suspend(node);
      case Form::Assign: return Assign(node);
      case Form::If:
      case Form::Switch: return Branches(node);
      case Form::While:
      case Form::ForRange:
      case Form::ForEach: return Repeat(node);
      case Form::Break: AddStep(PlanStep::Kind::Jump, loop_->end); return;
      case Form::Continue: AddStep(PlanStep::Kind::Jump, loop_->next); return;
      default:
        WalkChildren(node);
        if (node.form == Form::Return) AddStep(PlanStep::Kind::Return);
    }
  }

  SCRIPTENGINE_NOINLINE void Declare(Node& declare) {
    const Symbol& local = *declare.symbol;
    if (local.kind == Kind::Constant) return;
    if (Node* value = ValueIn(declare)) Walk(*value);
    if (!(declare.effects & kOutlastsWait)) return;
    if (local.length == 0) return AddHidden(local, std::string(FirstNameIn(declare)));
    AddSlot(local, local.Name());
    for (const Node& former : Siblings<const Node>(declare.formerNames))
      plan_.formerNames.emplace_back(innermost_, former.text);
  }

  // Only a loop still wants the hidden locals when it waits itself.
  void Let(Node& let) {
    const Scope outer = Enter();
    const bool isLoop = let.last->form == Form::ForRange || let.last->form == Form::ForEach;
    for (Node* declare = let.first; declare != let.last; declare = declare->next) Walk(*declare);
    if (!isLoop) Leave(outer);
    Walk(*let.last);
    if (isLoop) Leave(outer);
  }

  void Suspend(Node& node) {
    const Node& call = *node.first;
    Walk(*node.first);
    const WaitKind kind = *WaitKindOf(call);
    if (IsCall(call)) {
      waitedCalls_.AddSymbol(*call.symbol);
    } else {
      waitedCalls_.AddText(kind == WaitKind::Task ? "Wait(task)" : call.text);
    }
    // The host's check of a result that is dropped takes it from the stack.
    const bool isChecked =
        kind == WaitKind::Sequence && node.type == TypeId::Void && context_.unit.CheckOf(*call.symbol);
    node.bits = plan_.waits.size();
    plan_.waits.push_back({kind, call.position, innermost_, Here(),
                           kind == WaitKind::Call ? call.symbol->type
                           : isChecked            ? TypeId::Dynamic
                                                  : node.type});
  }

  void Assign(Node& node) {
    const bool replaces = node.first->form == Form::Name && !node.last->joiner;
    if (!replaces) return WalkChildren(node);
    Walk(*node.last);
    Use(PlanStep::Kind::Write, *node.first->symbol);
  }

  // A step that is passed over, and that other steps can jump to before its own target is known.
  std::uint32_t NewExit() {
    AddStep(PlanStep::Kind::Jump, Here() + 2);
    return AddStep(PlanStep::Kind::Jump);
  }

  void Branches(Node& node) {
    const bool isSwitch = node.form == Form::Switch;
    if (isSwitch) Walk(*node.first);
    const std::uint32_t end = NewExit();
    bool hasDefault = false;
    for (Node& arm : Siblings<Node>(isSwitch ? node.first->next : node.first)) {
      if (!isSwitch && ConditionOf(arm)) Walk(*arm.first);
      hasDefault = hasDefault || arm.first == arm.last;
      const std::uint32_t skip = AddStep(PlanStep::Kind::Fork);
      Walk(*arm.last);
      AddStep(PlanStep::Kind::Jump, end);
      Land(skip);
    }
    if (hasDefault) AddStep(PlanStep::Kind::Return);  // No path skips all the arms.
    Land(end);
  }

  SCRIPTENGINE_NOINLINE void Repeat(Node& node) {
    const Scope outer = Enter();
    Loop loop = {NewExit(), NewExit()};
    const bool isRange = node.form == Form::ForRange;
    if (isRange) {
      Walk(*node.first->next);
      Walk(*node.first);
    } else if (node.symbol) {
      AddHidden(*node.symbol, Join("place in ", WalkedBy(node).text));
      plan_.slots.back().isMapCursor = node.symbol->type == TypeId::Long;
    }
    Land(loop.next);
    if (isRange || node.symbol) Use(PlanStep::Kind::Read, isRange ? *node.first->symbol : *node.symbol);
    Node* test = node.first;
    while (test->next != node.last) test = test->next;
    Walk(*test);
    const bool isEndless = node.form == Form::While && test->form == Form::Number && test->bits != 0;
    if (!isEndless) AddStep(PlanStep::Kind::Fork, loop.end);
    for (Node* variable = node.first; node.form == Form::ForEach && variable != test; variable = variable->next)
      Walk(*variable);
    Loop* const around = std::exchange(loop_, &loop);
    Walk(*node.last);
    loop_ = around;
    AddStep(PlanStep::Kind::Jump, loop.next);
    Land(loop.end);
    Leave(outer);
  }

  CheckContext& context_;
  BodySummary& summary_;
  TaskPlan& plan_;
  FrameShape& shape_;
  Vector<std::uint32_t> slotOf_;  // Of each local.
  NameMap<std::uint32_t> uses_;   // How many hidden locals in scope have that name.
  Vector<std::string_view> hidden_ = Vector<std::string_view>(slotOf_.get_allocator());
  Fingerprint waitedCalls_;
  std::uint32_t innermost_ = kNoSlot;
  Loop* loop_ = nullptr;
};

}  // namespace scriptengine::detail::daedalus::edition2
