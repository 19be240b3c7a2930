// Moves waiting tasks into the new program's code. Each gets new frames, and nothing is changed until Commit.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>

#include "daedalus/runtime/migration/conversion.h"
#include "daedalus/runtime/tasks/operations.h"
#include "support/optional.h"

namespace scriptengine::detail::daedalus {

class TaskMigration {
 public:
  TaskMigration(Changes& changes, Conversion& conversion)
      : changes_(changes),
        conversion_(conversion),
        state_(changes.state),
        points_(state_.GetMemory()),
        shapes_(state_.GetMemory()),
        moves_(state_.GetMemory()),
        frames_(state_.GetMemory()),
        lacking_(state_.GetMemory()),
        damages_(state_.GetMemory()),
        orphans_(state_.GetMemory()) {}

  // Each frame goes on if it can, from the outermost inwards.
  void Plan(Task& task) {
    frames_.clear();
    for (Record* frame = task.frame; frame; frame = CallerOf(*frame)) frames_.push_back(frame);
    Move move = {changes_.keeper.Keep(&task), nullptr, -1, false};
    for (; !frames_.empty() && !move.restarts && !changes_.Failed(); frames_.pop_back()) {
      const Record& old = *frames_.back();
      const Point& point = PointOf(old);
      const bool fitsCaller = point.plan && (!move.frame || WaitOf(*move.frame).result.Is(point.plan->function->type));
      Record* frame = fitsCaller ? WithArguments(old, point) : nullptr;
      if (!frame) {
        Lose(old, point,
             point.function ? "its signature has changed, which stops the task"
                            : "it is no longer declared, which stops the task");
        return PlanStop(task);
      }
      if (old.Number() != 0 && !GoOn(old, point, *frame)) {
        Lose(old, point,
             point.waitsAlike ? "it now needs a value that it did not have, which starts it again"
                              : "it now waits at other calls, which starts it again");
        move.restarts = true;
      }
      for (const auto& [slot, damage] : damages_) {
        const FrameSlot& place = point.plan->slots[slot];
        changes_.Lose(Join(point.function->Name(), ".", place.name), point.function, CauseOf(damage, place.type));
      }
      SetCaller(state_.runtime.heap, *frame, std::exchange(move.frame, frame));
      ++move.depth;
    }
    moves_.push_back(move);
  }

  void PlanStop(Task& task) { moves_.push_back({changes_.keeper.Keep(&task), nullptr, 0, false}); }

  // It runs none of the host's code. Afterwards StopOrphans must be called.
  void Commit() {
    for (const Move& move : moves_) {
      Task& task = *move.task;
      if (task.state != CoroutineBase::State::Suspended) continue;
      if (!move.frame || move.restarts) Detach(task, !move.frame);
      if (!move.frame) continue;
      task.frame = move.frame;
      task.depth = move.depth;
      if (move.restarts) state_.tasks.Sleep(task, 0);
    }
    for (const Move& move : moves_) {
      if (!move.frame) move.task->Stop(state_.runtime);
    }
  }

  // For the tasks of a game that a load replaces, before any other is scheduled.
  void StopNow(Task& task) {
    Detach(task, true);
    task.Stop(state_.runtime);
  }

  // Commit must not fail.
  void Reserve(std::size_t moreTasks) { orphans_.reserve(2 * (moves_.size() + moreTasks)); }

  // The coroutines that a stopped task had called, or had been called by. Their deferred calls are made now.
  void StopOrphans() {
    Runtime& runtime = state_.runtime;
    for (CoroutineBase* orphan : orphans_) changes_.keeper.Keep(orphan);
    for (CoroutineBase* orphan : orphans_) {
      orphan->Stop(runtime);
      if (runtime.state.failed) runtime.heap.GetReporter().Report(runtime.TakeFailure());
    }
  }

 private:
  struct SlotChange {
    std::uint32_t from;  // kNoSlot if the old frame has no such value.
    std::uint32_t to;
    const Conversion::Rule* rule;
    mutable Optional<bool> isNeeded = {};
  };

  // What has become of one wait of one function.
  struct Point {
    const Symbol* function;  // Null if it is gone.
    const TaskPlan* plan;    // Null also if its signature has changed.
    bool waitsAlike;
    Vector<SlotChange> arguments;
    Vector<SlotChange> others;
  };

  struct Move {
    Task* task;
    Record* frame;  // Null if it stops.
    std::int32_t depth;
    bool restarts;
  };

  // A mod's version of a function is known by its file.
  Symbol* SuccessorOf(const FrameShape& shape) const {
    const Symbol& before = *shape.plan.function;
    Symbol* original = changes_.SuccessorOf(before);
    if (!original || !before.isOverride || before.IsMethod()) return original;
    const SymbolTable& symbols = changes_.next.symbols;
    const std::string_view file = static_cast<const Unit&>(shape.unit).symbols.FileAt(before.position)->name;
    Symbol* version = original->IsMethod() ? original : &symbols.Newest(*original);
    while (version != original && symbols.FileAt(version->position)->name != file) version = version->parent;
    return version == original ? nullptr : version;
  }

  const Point& PointOf(const Record& frame) {
    const FrameShape& shape = ShapeOfFrame(frame);
    const std::pair key(&shape, frame.Number());
    if (const auto* entry = points_.Find(key)) return entry->value;
    Memory& memory = state_.GetMemory();
    Point& point = points_.Insert(
        key, {SuccessorOf(shape), nullptr, false, Vector<SlotChange>(memory), Vector<SlotChange>(memory)});
    const auto* found = changes_.next.plans.Find(point.function);
    const TaskPlan& old = shape.plan;
    if (!found || found->value.signature != old.signature || found->value.argumentCount != old.argumentCount)
      return point;
    const TaskPlan& plan = *(point.plan = &found->value);
    for (std::uint32_t slot = 0; slot < plan.argumentCount; ++slot)
      point.arguments.push_back(Pair(old, slot, plan, slot));
    point.waitsAlike = plan.waitedCalls == old.waitedCalls &&
                       static_cast<std::size_t>(frame.Number()) < plan.waits.size() &&
                       plan.WaitAt(frame.Number()).kind == WaitOf(frame).kind;
    if (point.waitsAlike) MatchSlots(frame, point);
    return point;
  }

  SlotChange Pair(const TaskPlan& old, std::uint32_t from, const TaskPlan& plan, std::uint32_t to) {
    if (from == kNoSlot) return {from, to, nullptr};
    const DataType before = old.slots[from].type;
    const DataType now = plan.slots[to].type;
    if (before.Count() != now.Count() || before.IsArray() != now.IsArray()) return {kNoSlot, to, nullptr};
    return {from, to, &conversion_.RuleFor(before.Element(), now.Element())};
  }

  // A parameter that a function changes has a second slot, which hides the argument.
  void MatchSlots(const Record& frame, Point& point) {
    const FrameShape& shape = ShapeOfFrame(frame);
    const TaskPlan& old = shape.plan;
    const TaskPlan& plan = *point.plan;
    NameMap<std::uint32_t> known(state_.GetMemory());
    old.ForEachSlotAt(WaitOf(frame), [&](std::uint32_t slot) {
      known.Insert(old.slots[slot].name, shape.HasValue(slot, WaitOf(frame)) ? slot : kNoSlot);
    });
    NameMap<bool> isHidden(state_.GetMemory());
    plan.ForEachSlotAt(plan.WaitAt(frame.Number()), [&](std::uint32_t slot) {
      const std::string_view name = plan.slots[slot].name;
      if (!isHidden.Insert(name, true).isNew) return;
      const std::uint32_t* found = slot < plan.argumentCount ? known.Find(old.slots[slot].name) : known.Find(name);
      for (const auto& [renamed, former] : plan.formerNames)
        found = !found && renamed == slot ? known.Find(former) : found;
      if (slot >= plan.argumentCount || (found && *found != slot && *found != kNoSlot))
        point.others.push_back(Pair(old, found ? *found : kNoSlot, plan, slot));
    });
  }

  // Gives the worst damage among the elements.
  Damage Copy(const Record& old, const SlotChange& change, Record& frame) {
    if (change.from == kNoSlot) return Damage::Misfit;
    const FrameSlot& from = ShapeOfFrame(old).plan.slots[change.from];
    const FrameSlot& to = ShapeOfFrame(frame).plan.slots[change.to];
    const Conversion::Rule& rule = *change.rule;
    Damage damage = Damage::Intact;
    for (std::size_t index = 0; index < from.type.Count() && damage != Damage::Misfit; ++index) {
      const Converted result =
          conversion_.Convert(rule, LoadAt(rule.from, old.fields + from.offset + index * BytesOf(rule.from)));
      damage = std::max(damage, result.damage);
      if (damage != Damage::Misfit)
        StoreIn(state_.runtime.heap, frame, rule.to, frame.fields + to.offset + index * BytesOf(rule.to), result.value);
    }
    return damage;
  }

  // A new frame that stands at its start. Null if an argument no longer fits.
  Record* WithArguments(const Record& old, const Point& point) {
    auto* frame = static_cast<Record*>(changes_.keeper.Keep(NewFrame(state_, *point.plan->shape)));
    return frame && CopyArguments(old, point, *frame) ? frame : nullptr;
  }

  bool CopyArguments(const Record& old, const Point& point, Record& frame) {
    damages_.clear();
    for (const SlotChange& argument : point.arguments) {
      const Damage damage = Copy(old, argument, frame);
      if (damage == Damage::Misfit) return false;
      if (damage != Damage::Intact) damages_.emplace_back(argument.to, damage);
    }
    return true;
  }

  // Moves the new frame to the old one's wait. If it cannot, the frame is left at its start.
  bool GoOn(const Record& old, const Point& point, Record& frame) {
    if (!point.waitsAlike) return false;
    const TaskPlan& plan = *point.plan;
    lacking_.clear();
    for (const SlotChange& slot : point.others) {
      const Damage damage = Copy(old, slot, frame);
      if (damage == Damage::Intact) continue;
      if (!slot.isNeeded) slot.isNeeded = plan.Needs(slot.to, plan.WaitAt(old.Number()));
      if (!*slot.isNeeded) {
        if (slot.to >= plan.argumentCount) lacking_.push_back(slot.to);
      } else if (damage == Damage::Misfit) {
        CopyArguments(old, point, frame);
        return false;
      } else {
        damages_.emplace_back(slot.to, damage);
      }
    }
    frame.SetNumber(old.Number());
    if (!lacking_.empty()) MarkLacking(frame, plan);
    return true;
  }

  void MarkLacking(Record& frame, const TaskPlan& plan) {
    FrameShape*& shape = shapes_.Insert(&plan, nullptr);
    if (!shape || shape->lacking != lacking_) {
      shape = changes_.keeper.Keep(state_.runtime.heap.New<FrameShape>(changes_.next, plan, state_.GetMemory()));
      if (!shape) return state_.runtime.OutOfMemory();
      shape->size = plan.shape->size;
      shape->references = plan.shape->references;
      shape->lacking = lacking_;
    }
    frame.layout = shape;
    state_.runtime.heap.collector.NoteStore(&frame, shape);
  }

  void Lose(const Record& old, const Point& point, const char* cause) {
    changes_.Lose(std::string(Task::FunctionOf(old).Name()), point.function, cause, "the progress");
  }

  void Detach(Task& task, bool stops) {
    if (stops && task.outer) orphans_.push_back(&task.Outermost());
    if (!task.inner) return;
    task.inner->outer = nullptr;
    orphans_.push_back(std::exchange(task.inner, nullptr));
  }

  Changes& changes_;
  Conversion& conversion_;
  State& state_;
  CountedMap<std::pair<const FrameShape*, std::int32_t>, Point> points_;
  CountedMap<const TaskPlan*, FrameShape*> shapes_;  // The latest with lacking slots.
  Vector<Move> moves_;
  // These three are of the task or frame at hand.
  Vector<Record*> frames_;
  Vector<std::uint32_t> lacking_;
  Vector<std::pair<std::uint32_t, Damage>> damages_;
  Vector<CoroutineBase*> orphans_;
};

// For a task that was running when its program was reloaded. It moves to the new code at the first wait where that
// costs nothing, and until then goes on in the old. A failure is left pending.
inline void CatchUpWithReload(Task& task) {
  LossList losses(Losses::Refuse);
  Changes changes(UnitOfFrame(*task.frame), Unit::Current(task.module), losses);
  if (!changes.keeper) return;
  Conversion conversion(changes);
  TaskMigration migration(changes, conversion);
  migration.Plan(task);
  if (!changes.Failed() && losses.IsEmpty() && !conversion.HasCopied()) migration.Commit();
}

}  // namespace scriptengine::detail::daedalus
