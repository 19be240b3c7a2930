// Hands a module's data to a new compile: that of the compile before at a reload, or that of a saved game at a load.
// Both follow the same rules. A migration first works out everything, which changes nothing that can be seen and may
// fail. Its Commit then cannot fail.
#pragma once

#include <utility>

#include "daedalus/runtime/migration/objects.h"
#include "daedalus/runtime/migration/tasks.h"
#include "daedalus/runtime/migration/variables.h"
#include "daedalus/runtime/saves/host_objects.h"
#include "support/ranges.h"

namespace scriptengine::detail::daedalus {

constexpr const char* kCureForLosses = "give what has been renamed its old name with 'was', or ";

class Migration {
 public:
  // For a load, `next` may be the module's current compile.
  Migration(const Unit& old, Unit& next, CompileLog& log, LossList& losses)
      : log_(log),
        state_(next.state),
        current_(Unit::Current(state_)),
        changes_(old, next, losses),
        adoption_(next, log),
        conversion_(changes_),
        objects_(changes_, conversion_, adoption_),
        variables_(changes_, conversion_),
        tasks_(changes_, conversion_),
        replaced_(state_.GetMemory()) {}

  // These two report a failure to the log.
  void PlanReload() {
    if (changes_.keeper) adoption_.FromEdited(current_);
    if (Failed()) return;
    changes_.MatchClasses();
    PlanLiveObjects();
    if (Failed()) return;
    variables_.PlanReload();
    for (Task* task : TasksOf(state_)) {
      if (task->state == CoroutineBase::State::Suspended) tasks_.Plan(*task);
    }
    tasks_.Reserve(0);
    Failed();
  }

  void PlanLoad(SavedGame& game) {
    game_ = &game;
    if (changes_.keeper && &changes_.next != &current_) adoption_.FromRenumbered(current_);
    if (Failed()) return;
    changes_.MatchClasses();
    log_.AsHost([&] { FindHostObjects(game, changes_); });
    if (Failed()) return;
    PlanSavedObjects(game);
    variables_.PlanLoad();
    for (const SavedTask& saved : game.tasks) tasks_.Plan(*saved.task);
    replaced_ = TasksOf(state_);
    for (Task* task : replaced_) changes_.keeper.Keep(task);
    tasks_.Reserve(replaced_.size());
    Failed();
  }

  void Commit() {
    Unit& next = changes_.next;
    objects_.Commit();
    const bool freesConstant = variables_.Commit();
    if (&next != &current_) {
      adoption_.Commit();
      next.symbols.thisSymbol->object = current_.symbols.thisSymbol->object;
      state_.current = &next;
      Entry::UnlinkAll(current_);
    } else if (freesConstant) {
      RetireCode(next);
    }
    if (game_) ReplaceGame();
    tasks_.Commit();
  }

  // After Commit. It may run the host's code.
  void Conclude() {
    log_.AsHost([&] { tasks_.StopOrphans(); });
  }

 private:
  bool Failed() {
    if (changes_.Failed()) log_.Error(kNowhere, state_.runtime.TakeFailure());
    return log_.Failed();
  }

  // Only the collector knows all objects, since the host may hold some.
  void PlanLiveObjects() {
    const auto isAffected = [&](const Symbol* before) {
      return ShapeOf(*before).mayHaveInstances && objects_.Affects(*before);
    };
    if (!AnyOf(current_.symbols.classes, isAffected)) return;
    current_.FindClassesInUse();
    AddressIndex shapes(state_.GetMemory());
    for (const Symbol* before : current_.symbols.classes) {
      if (!isAffected(before)) continue;
      shapes.Add(&ShapeOf(*before));
      const Symbol* now = changes_.SuccessorOf(*before);
      if ((now && now->object == before->object) || !Invocation::InProgress(state_)) continue;
      log_.Error(now ? now->position : kNowhere,
                 Join("the class ", Quote(before->Name()), now ? " has changed" : " has been removed",
                      ", but it has instances and the module is running; reload between its calls"));
    }
    if (Failed()) return;
    Vector<Record*> records(state_.GetMemory());
    state_.Pages().ForEachRecord([&](Record& record) {
      if (record.layout && shapes.Find(record.layout)) records.push_back(changes_.keeper.Keep(&record));
    });
    for (Record* record : records) {
      if (!changes_.Failed()) objects_.Plan(*record);
    }
  }

  void PlanSavedObjects(const SavedGame& game) {
    for (const Symbol* saved : game.symbols.classes) objects_.Affects(*saved);
    AddressIndex mentioned(state_.GetMemory());
    for (const SavedHostObject& saved : game.hostObjects) mentioned.Add(&changes_.Replaced(*saved.standIn));
    Vector<Record*> others(state_.GetMemory());
    state_.bindings.ForEachInstance([&](HostEntry& entry) {
      if (!mentioned.Find(&entry)) others.push_back(changes_.keeper.Keep(&entry));
    });
    for (Record* record : others) {
      if (record->layout && !changes_.Failed()) objects_.PlanReset(*record, *ShapeIn(*record));
    }
    for (Record* record : game.records) {
      if (!changes_.Failed()) objects_.Plan(*record);
    }
  }

  void ReplaceGame() {
    state_.bindings.ForEachInstance([](HostEntry& entry) { entry.SetNumber(0); });
    for (const SavedHostObject& saved : game_->hostObjects) {
      Record& record = changes_.Replaced(*saved.standIn);
      if (!saved.ofClass || !record.IsHosted()) continue;
      record.SetNumber(saved.standIn->Number());
      record.writable = saved.isConst ? nullptr : record.layout;
    }
    Scheduler& scheduler = state_.tasks;
    for (Task* task : replaced_) tasks_.StopNow(*task);
    if (&changes_.next == &current_) changes_.next.symbols.lastNumber = game_->symbols.lastNumber;
    state_.random = game_->random;
    scheduler.clock = game_->clock;
    scheduler.lastId = game_->lastTaskId;
    scheduler.lastOrder = game_->tasks.size();
    for (const SavedTask& saved : game_->tasks) {
      saved.task->state = CoroutineBase::State::Suspended;
      if (saved.isBlocked) {
        scheduler.AddBlocked(*saved.task);
      } else {
        scheduler.AddSleeping(*saved.task);
      }
    }
  }

  CompileLog& log_;
  State& state_;
  const Unit& current_;
  Changes changes_;
  ClassAdoption adoption_;
  Conversion conversion_;
  ObjectMigration objects_;
  VariableMigration variables_;
  TaskMigration tasks_;
  SavedGame* game_ = nullptr;
  Vector<Task*> replaced_;  // Those of the game that a load ends.
};

}  // namespace scriptengine::detail::daedalus
