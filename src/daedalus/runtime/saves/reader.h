// Reads the bytes that runtime/saves/writer.h has written into a SavedGame. Whatever they are, the result is either a
// pending failure or a game in which every value has its type. It needs nothing of the program or of the host.
#pragma once

#include <cmath>
#include <cstdint>
#include <string_view>
#include <utility>

#include "daedalus/runtime/saves/value_reader.h"
#include "support/ranges.h"

namespace scriptengine::detail::daedalus {

class SaveReader {
 public:
  // The caller keeps the game alive, which is empty so far.
  SaveReader(SavedGame& game, std::string_view bytes)
      : game_(game),
        state_(game.state),
        in_(game.runtime, bytes),
        types_(game, in_),
        values_(game, in_, types_),
        points_(state_.GetMemory()) {}

  bool Read() {
    if (!in_.Open()) return false;
    types_.Symbols();
    for (std::uint32_t count = in_.Size(); count > 0 && !types_.Failed(); --count) Class();
    const auto isIncomplete = [](const Symbol* symbol) { return symbol->kind == Kind::Class && !symbol->object; };
    in_.Require(!AnyOf(game_.symbols.declared, isIncomplete), "a class is not described");
    while (Symbol* symbol = types_.Failed() ? nullptr : types_.Numbered()) Variable(*symbol);
    Tasks();
    for (std::uint32_t count = in_.Size(); count > 0 && !types_.Failed(); --count) values_.Read(TypeId::Reference);
    values_.ReadMembers();
    for (SavedHostObject& object : game_.hostObjects) object.id = in_.Signed();
    in_.Require(in_.Left() == 0, "something follows its end");
    return !types_.Failed();
  }

 private:
  void Class() {
    Symbol* ofClass = types_.Numbered(Kind::Class);
    Symbol* base = types_.Numbered(Kind::Class, true);
    const bool isBound = in_.Flag();
    if (in_.Failed() || !in_.Require(!ofClass->object && (!base || base->object), "the classes are out of order"))
      return;
    if (!in_.Require(!base || ShapeOf(*base).depth < static_cast<std::size_t>(game_.runtime.options.limits.nesting),
                     "a class has too many bases"))
      return;
    auto* shape = values_.Keep(state_.runtime.heap.New<ClassShape>(state_.GetMemory(), state_));
    if (!shape) return;
    shape->name = state_.empty;
    shape->number = ofClass->number;
    if (base) shape->SetBase(ShapeOf(*base));
    ofClass->object = shape;
    ofClass->parent = base;
    game_.symbols.classes.push_back(ofClass);
    Vector<const Symbol*>& members = game_.members.Insert(ofClass, Vector<const Symbol*>(state_.GetMemory()));
    for (std::uint32_t count = in_.Size(); count > 0 && !types_.Failed(); --count) {
      if (const Symbol* listed = types_.Numbered(Kind::Member)) members.push_back(&Member(*listed, *shape, isBound));
    }
    values_.AddClass(*ofClass, isBound);
  }

  // Each class has its own symbols for the members that it inherits, since each gives their types anew. One that lies
  // in the host's struct takes no room, and has the type Void.
  const Symbol& Member(const Symbol& listed, ClassShape& shape, bool mayBeBound) {
    Symbol& member = game_.symbols.New(Kind::Member, listed.Name(), listed.position);
    member.parent = listed.parent;
    member.isEdition2 = listed.isEdition2;
    if (in_.UpTo(mayBeBound) != 0) {
      shape.fields.push_back({nullptr, TypeId::Int, false, 0, 0, 0, TypeOf<void>()});
      return member;
    }
    const DataType type = member.type = types_.OfPlace();
    Field field = {nullptr, Lasting(type.Element()), type.IsArray(), type.Count(), Place(shape, type)};
    const std::size_t first = shape.initialValues.size();
    if (ReadInitialValues(type, shape.initialValues)) field.firstValue = static_cast<std::int32_t>(first);
    if (!in_.Failed()) shape.fields.push_back(field);
    return member;
  }

  std::int32_t Place(RecordLayout& layout, DataType type) {
    return types_.Fits(std::uint64_t{layout.size} + BytesOf(type) + 8) ? AddToLayout(layout, type) : 0;
  }

  // Gives whether there are any. A list or a map always has one.
  bool ReadInitialValues(DataType type, Vector<Slot>& values) {
    const bool hasValue = in_.Flag();
    if (!in_.Require(hasValue || !IsContainer(type.Element()), "a list or a map has no initial value") || !hasValue ||
        !values_.Promise(type))
      return false;
    for (std::size_t index = 0; index < type.Count() && !types_.Failed(); ++index)
      values.push_back(values_.ReadInitial(type.Element()));
    return true;
  }

  void Variable(Symbol& symbol) {
    const bool holds = symbol.HoldsValue() && !symbol.object && (symbol.isLocal || !symbol.parent);
    if (!in_.Require(holds, "a value is out of place")) return;
    const DataType type = symbol.type = types_.OfPlace();
    Vector<Slot>& initial = game_.symbols.initialValues;
    const std::size_t first = initial.size();
    symbol.hasValue = ReadInitialValues(type, initial);
    if (!in_.Require(symbol.hasValue || symbol.kind != Kind::Constant, "a constant has no value") ||
        !values_.Promise(type))
      return;
    if (symbol.hasValue) symbol.bits = type.IsArray() ? first : initial[first];
    symbol.changes = symbol.inMemory = true;
    if (!EnsureCell(state_, symbol)) return game_.runtime.OutOfMemory();
    values_.ReadInto(type, CellOf(symbol), AddressInCell(symbol));
  }

  void Tasks() {
    constexpr std::int64_t kHighestId = std::int64_t{1} << 62;
    game_.random = in_.Fixed(8);
    game_.clock = FromSlot<double>(in_.Fixed(8));
    game_.lastTaskId = in_.Signed();
    in_.Require(std::isfinite(game_.clock) && game_.clock >= 0, "its clock shows no time");
    in_.Require(game_.lastTaskId >= 0 && game_.lastTaskId <= kHighestId, "a task has no valid id");
    const std::uint32_t count = in_.Size();
    while (game_.tasks.size() < count && !types_.Failed()) OneTask(count);
    for (const SavedTask& saved : game_.tasks) {
      if (!saved.isBlocked || saved.task->awaited == 0 || in_.Failed()) continue;
      const Task* awaited = Task::Of(values_.Handle(saved.task->awaited));
      in_.Require(awaited && awaited->frame, "a task waits for one that has ended");
    }
  }

  void OneTask(std::uint32_t count) {
    const std::int64_t id = in_.Signed();
    if (!in_.Require(id > (game_.tasks.empty() ? 0 : game_.tasks.back().task->id) && id <= game_.lastTaskId,
                     "a task has no valid id"))
      return;
    Task* task = Task::Of(values_.Handle(id));
    if (!task) return;
    task->order = in_.UpTo(count - 1) + 1;
    const bool isBlocked = in_.Flag();
    if (isBlocked) {
      task->awaited = in_.Signed();
    } else {
      task->due = FromSlot<double>(in_.Fixed(8));
    }
    const std::uint32_t frames = in_.Size();
    const int most = game_.runtime.options.limits.callDepth;
    if (std::int64_t{frames} - 1 > most)
      in_.Refuse(Join("the calls of a saved task nest too deeply (limits.callDepth is ", most, ")"), ErrorKind::Limit);
    for (std::uint32_t index = 0; index < frames && !types_.Failed(); ++index) Frame(*task);
    if (in_.Failed() || !in_.Require(task->frame != nullptr, kWrongWait)) return;
    const WaitKind kind = WaitOf(*task->frame).kind;
    const bool isTimed = kind == WaitKind::Start || kind == WaitKind::Time || kind == WaitKind::Task;
    in_.Require(isBlocked ? kind == (task->awaited == 0 ? WaitKind::Pause : WaitKind::Task) : isTimed && task->due >= 0,
                kWrongWait);
    game_.tasks.push_back({task, isBlocked});
  }

  void Frame(Task& task) {
    const std::uint32_t number = in_.UpTo(points_.size());
    if (number == points_.size()) DescribePoint();
    if (in_.Failed() || !in_.Require(!task.frame || WaitOf(*task.frame).kind == WaitKind::Call, kWrongWait)) return;
    const auto [plan, bytes] = points_[number];
    if (!values_.Promise(bytes)) return;
    auto* frame = state_.Pages().NewRecord<Record>(plan->shape);
    if (!frame) return game_.runtime.OutOfMemory();
    frame->SetNumber(plan->firstWait);
    SetCaller(state_.runtime.heap, *frame, std::exchange(task.frame, frame));
    for (const FrameSlot& slot : plan->slots) values_.ReadInto(slot.type, *frame, frame->fields + slot.offset);
  }

  // A plan that has only one wait, and the slots that are in scope there.
  void DescribePoint() {
    const Symbol* listed = types_.Numbered(Kind::Function);
    const Position overridingFile = types_.File();
    if (in_.Failed()) return;
    Symbol& function = game_.symbols.New(Kind::Function, listed->Name(), overridingFile);
    function.number = listed->number;
    function.isOverride = overridingFile != kNowhere;
    Memory& memory = state_.GetMemory();
    TaskPlan& plan = game_.plans.Insert(&function, TaskPlan(memory));
    plan.function = &function;
    plan.signature = in_.Fixed(8);
    plan.waitedCalls = in_.Fixed(8);
    plan.firstWait = static_cast<std::int32_t>(in_.UpTo(INT32_MAX));
    const WaitKind kind = in_.Code(kSavedWaits);
    const std::uint32_t count = in_.Size();
    plan.argumentCount = in_.UpTo(count);
    if (!in_.Require((kind == WaitKind::Start) == (plan.firstWait == 0), kWrongWait)) return;
    plan.shape = values_.Keep(state_.runtime.heap.New<FrameShape>(game_, plan, memory));
    std::uint64_t bytes = 0;
    for (std::uint32_t slot = 0; slot < count && !types_.Failed(); ++slot) {
      const std::string_view name = in_.Text();
      const DataType type = types_.OfPlace();
      plan.slots.push_back({name, type, Place(*plan.shape, type), slot - 1});
      bytes += TypeReader::LeastBytes(type);
    }
    plan.waits.push_back({kind, kNowhere, count - 1});
    points_.emplace_back(&plan, bytes);
  }

  static constexpr const char* kWrongWait = "a task waits for what it cannot";

  SavedGame& game_;
  State& state_;
  ByteReader in_;
  TypeReader types_;
  ValueReader values_;
  Vector<std::pair<const TaskPlan*, std::uint64_t>> points_;  // With the fewest bytes that the slots take.
};

}  // namespace scriptengine::detail::daedalus
