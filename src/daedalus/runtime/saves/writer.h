// Writes a module's state as a saved game, in the order that docs/save-format.md gives. Nothing that is written depends
// on an address, the back end or the platform, so the same state gives the same bytes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>

#include "daedalus/runtime/saves/value_writer.h"
#include "daedalus/runtime/tasks/operations.h"
#include "support/optional.h"
#include "support/vector.h"

namespace scriptengine::detail::daedalus {

class SaveWriter {
 public:
  explicit SaveWriter(Unit& unit)
      : unit_(unit),
        state_(unit.state),
        runtime_(unit.runtime),
        busy_(unit.state),
        keeper_(unit.runtime),
        types_(unit, out_),
        values_(unit, out_, types_),
        points_(state_.GetMemory()),
        stamps_(state_.GetMemory()),
        ids_(state_.GetMemory()) {}

  // A failure is left pending. The host's functions are called only before and after the state is looked at.
  std::string Write() {
    if (!keeper_) return {};
    const Vector<Record*> instances = InstancesInStructs();
    if (runtime_.state.failed) return {};
    types_.Symbols();
    Classes();
    Variables();
    Tasks();
    out_.Unsigned(instances.size());
    for (Record* instance : instances) {
      if (instance->layout) values_.place = {unit_.symbols.Numbered(ShapeIn(*instance)->number)};
      values_.Write(TypeId::Reference, ToSlot<Object*>(instance));
    }
    values_.WriteMembers();
    Ids();
    return runtime_.state.failed ? std::string() : out_.Finish();
  }

 private:
  // The host can hand such a struct to a script at any time. So one whose instance has anything of its own is saved
  // even if no script refers to it.
  Vector<Record*> InstancesInStructs() {
    Vector<Record*> instances(state_.GetMemory());
    state_.bindings.ForEachInstance([&](HostEntry& entry) {
      if (HasOwnState(entry)) instances.push_back(keeper_.Keep(&entry));
    });
    Vector<std::pair<std::pair<std::int32_t, std::int64_t>, Record*>> sorted(state_.GetMemory());
    for (Record* instance : instances) {
      if (!instance->layout) continue;
      const std::int32_t ofClass = ShapeIn(*instance)->number;
      sorted.push_back({{ofClass, IdOf(*instance)}, instance});
    }
    std::sort(sorted.begin(), sorted.end());
    instances.clear();
    for (const auto& entry : sorted) instances.push_back(entry.second);
    return instances;
  }

  bool HasOwnState(const Record& record) const {
    for (const Field& field : ShapeIn(record)->fields) {
      for (std::size_t index = 0; !field.IsBound() && index < field.count; ++index) {
        if (IsFieldChanged(state_, record, field, index)) return true;
      }
    }
    return record.Number() != 0;
  }

  // One without an identity is refused where it is written, since that can name the place.
  std::int64_t IdOf(const Record& record) {
    const Optional<Identity> identity = runtime_.state.failed ? std::nullopt : IdentityOf(runtime_, record);
    if (!identity) return 0;
    const void* const address = AddressFor(runtime_, *identity, record);
    const std::int64_t id = identity->IdOf(address);
    if (ids_.Insert({identity->type, id}, address) != address)
      runtime_.Fail(Join("cannot save: the identity of ", TypeText(*identity->type), " gives two objects the id ", id),
                    ErrorKind::Usage);
    return id;
  }

  void Ids() {
    for (Record* record : values_.hostObjects) keeper_.Keep(record);
    for (Record* record : values_.hostObjects) {
      if (IsNull(record))
        runtime_.Fail("cannot save: one of the host's objects has gone while its id was asked for", ErrorKind::Usage);
      out_.Signed(IdOf(*record));
    }
  }

  // With the initial values, by which a load tells whether a member has been changed.
  void Classes() {
    out_.Unsigned(unit_.symbols.classes.size());
    for (const Symbol* ofClass : unit_.symbols.classes) {
      const ClassShape& shape = ShapeOf(*ofClass);
      values_.place = {ofClass};
      types_.NumberOf(ofClass);
      types_.NumberOf(ofClass->parent);
      out_.Unsigned(shape.host != nullptr);
      out_.Unsigned(shape.fields.size());
      for (const Symbol* member : unit_.FieldsOf(*ofClass)) {
        const Field& field = FieldOf(shape, *member);
        types_.NumberOf(member);
        out_.Unsigned(field.IsBound());
        if (field.IsBound()) continue;
        types_.Write(member->type);
        out_.Unsigned(field.firstValue >= 0);
        for (std::size_t index = 0; field.firstValue >= 0 && index < field.count; ++index)
          values_.Write(member->type.Element(),
                        shape.initialValues[static_cast<std::size_t>(field.firstValue) + index]);
      }
    }
  }

  // A constant or a local has a cell or not, depending on what has run. So it is left out unless it has been changed.
  void Variables() {
    unit_.ForEachKeptValue([&](const Symbol& symbol) {
      if ((symbol.isLocal || symbol.kind == Kind::Constant) && !unit_.IsChanged(symbol)) return;
      values_.place = {&symbol};
      types_.NumberOf(&symbol);
      types_.Write(symbol.type);
      const bool hasValue = symbol.kind == Kind::Constant || symbol.hasValue;
      out_.Unsigned(hasValue);
      for (std::size_t index = 0; hasValue && index < symbol.type.Count(); ++index)
        values_.Write(symbol.type.Element(), unit_.InitialValue(symbol, index));
      values_.WriteAt(symbol.type, AddressInCell(symbol));
    });
    types_.NumberOf(nullptr);
  }

  void Tasks() {
    const Vector<Task*> tasks = TasksOf(state_);
    Vector<std::uint64_t> orders(state_.GetMemory());
    for (const Task* task : tasks) orders.push_back(task->order);
    std::sort(orders.begin(), orders.end());
    out_.Fixed(state_.random, 8);
    out_.Fixed(ToSlot(state_.tasks.clock), 8);
    out_.Signed(state_.tasks.lastId);
    out_.Unsigned(tasks.size());
    Vector<const Record*> frames(state_.GetMemory());
    for (const Task* task : tasks) {
      if (!MayBeSaved(*task)) return;
      const bool isBlocked = task->place == Scheduled::Place::Blocked;
      out_.Signed(task->id);
      out_.Unsigned(
          static_cast<std::size_t>(std::lower_bound(orders.begin(), orders.end(), task->order) - orders.begin()));
      out_.Unsigned(isBlocked);
      out_.Number(isBlocked ? Scalar::I64 : Scalar::F64, isBlocked ? ToSlot(task->awaited) : ToSlot(task->due));
      for (const Record* frame = task->frame; frame; frame = CallerOf(*frame)) frames.push_back(frame);
      out_.Unsigned(frames.size());
      values_.place = {nullptr, &Task::FunctionOf(*frames.back())};
      for (; !frames.empty(); frames.pop_back()) Frame(*frames.back());
    }
    values_.slot = {};
  }

  bool MayBeSaved(const Task& task) const {
    const char* problem = task.inner   ? "it is inside a sequence script, or a task of another module"
                          : task.outer ? "a sequence script or a task of another module has called it"
                          : &UnitOfFrame(*task.frame) != &unit_
                              ? "it still runs code that a reload has replaced; reload again"
                              : nullptr;
    if (problem)
      runtime_.Fail(Join("cannot save the task ", Quote(task.FirstFunction().Name()), ": ", problem), ErrorKind::Usage);
    return !runtime_.state.failed;
  }

  // The slots that have a value, outermost first.
  using Slots = Vector<std::uint32_t>;
  struct Point {
    std::size_t number;
    Slots slots;
  };

  void Frame(const Record& frame) {
    const TaskPlan& plan = ShapeOfFrame(frame).plan;
    const Slots& slots = PointOf(frame);
    for (const std::uint32_t& index : slots) {
      const FrameSlot& slot = plan.slots[index];
      values_.slot = slot.name;
      if (!slot.isMapCursor) {
        values_.WriteAt(slot.type, frame.fields + slot.offset);
        continue;
      }
      const bool hasMap =
          &index != slots.begin() && (&index)[-1] == slot.outer && plan.slots[slot.outer].type == TypeId::Map;
      const Slot stamp = LoadAt(TypeId::Long, frame.fields + slot.offset);
      values_.Write(TypeId::Long,
                    hasMap
                        ? StampAfterLoad(
                              *FromSlot<Map*>(LoadAt(TypeId::Map, frame.fields + plan.slots[slot.outer].offset)), stamp)
                        : 0);
    }
  }

  // Writes the number of the frame's wait among those that the save mentions, and describes it the first time.
  const Slots& PointOf(const Record& frame) {
    const FrameShape& shape = ShapeOfFrame(frame);
    const TaskPlan& plan = shape.plan;
    const WaitPoint& wait = WaitOf(frame);
    UncountedVector<std::uint32_t> absent;
    for (const std::uint32_t slot : shape.lacking) {
      if (!shape.HasValue(slot, wait)) absent.push_back(slot);
    }
    auto key = std::pair(&wait, std::move(absent));
    if (const auto* known = points_.Find(key)) {
      out_.Unsigned(known->value.number);
      return known->value.slots;
    }
    Slots slots(state_.GetMemory());
    plan.ForEachSlotAt(wait, [&](std::uint32_t slot) {
      if (std::count(key.second.begin(), key.second.end(), slot) == 0) slots.push_back(slot);
    });
    std::reverse(slots.begin(), slots.end());
    out_.Unsigned(pointCount_);
    const Symbol& function = *plan.function;
    types_.NumberOf(&function);
    types_.File(function.isOverride && !function.IsMethod() ? function.position : kNowhere);
    out_.Fixed(plan.signature, 8);
    out_.Fixed(plan.waitedCalls, 8);
    out_.Unsigned(static_cast<std::uint32_t>(frame.Number()));
    out_.Code(kSavedWaits, wait.kind);
    out_.Unsigned(slots.size());
    out_.Unsigned(plan.argumentCount);
    for (const std::uint32_t slot : slots) {
      out_.Text(plan.slots[slot].name);
      types_.Write(plan.slots[slot].type);
    }
    return points_.Insert(std::move(key), {pointCount_++, std::move(slots)}).slots;
  }

  // The stamps of a map tell its history. After a load they are 2, 4, 6 and so on.
  Slot StampAfterLoad(const Map& map, Slot stamp) {
    auto* known = stamps_.Find(&map);
    Vector<Slot>& live = known ? known->value : stamps_.Insert(&map, Vector<Slot>(state_.GetMemory()));
    for (std::int32_t entry = map.first; !known && entry < map.end; ++entry) {
      if (IsLive(map, entry)) live.push_back(StampAt(map, entry));
    }
    return 2 * static_cast<Slot>(std::upper_bound(live.begin(), live.end(), stamp) - live.begin());
  }

  Unit& unit_;
  State& state_;
  Runtime& runtime_;
  BusyScope busy_;
  Keeper keeper_;
  ByteWriter out_;
  TypeWriter types_;
  ValueWriter values_;
  CountedMap<std::pair<const WaitPoint*, UncountedVector<std::uint32_t>>, Point> points_;
  std::size_t pointCount_ = 0;
  CountedMap<const Map*, Vector<Slot>> stamps_;
  CountedMap<std::pair<const Type*, std::int64_t>, const void*> ids_;
};

}  // namespace scriptengine::detail::daedalus
