// Reads the values that runtime/saves/value_writer.h has written, and makes their objects. The SavedGame keeps all of
// those alive. After a failure, what it has made must not be used.
#pragma once

#include <cstdint>
#include <utility>

#include "daedalus/runtime/library/lists.h"
#include "daedalus/runtime/library/maps.h"
#include "daedalus/runtime/saves/type_reader.h"

namespace scriptengine::detail::daedalus {

class ValueReader {
 public:
  ValueReader(SavedGame& game, ByteReader& in, TypeReader& types)
      : game_(game),
        state_(game.state),
        in_(in),
        types_(types),
        strings_(state_.GetMemory()),
        containers_(state_.GetMemory()),
        classes_(state_.GetMemory()),
        owners_(state_.GetMemory()),
        handles_(state_.GetMemory()),
        value_(state_.GetMemory()) {}

  // All the elements of a place in `holder`.
  void ReadInto(DataType type, Object& holder, char* address) {
    const DataType element = type.Element();
    for (std::size_t index = 0; index < type.Count(); ++index) {
      const Slot value = Read(element);
      if (in_.Failed()) return;
      StoreIn(state_.runtime.heap, holder, element, address + index * BytesOf(element), value);
    }
  }

  // A value of the host's type gets an array of its own, as a constant has.
  Slot ReadInitial(DataType type) {
    if (type != TypeId::Value) return Read(type);
    Array* array = Promise(type) ? Keep(NewItems(state_, type, 1)) : nullptr;
    if (array) ReadInto(type, *array, array->Bytes());
    return array ? ToSlot(array->Bytes()) : 0;
  }

  // One of the host's types is good until the next is read.
  Slot Read(DataType type) {
    switch (type.Id()) {
      case TypeId::Bool: return in_.Number(Scalar::Bool);
      case TypeId::String: return ToSlot(Text());
      case TypeId::Reference: return ToSlot<Object*>(Reference());
      case TypeId::List:
      case TypeId::Map: return ToSlot(Container(type));
      case TypeId::Function: return ToSlot(Function());
      case TypeId::Task: return ToSlot(Handle(in_.Signed()));
      case TypeId::Value: return HostValue(type);
      case TypeId::Pointer: return in_.UpTo(0);
      default: return in_.Number(ScalarFor(type));
    }
  }

  // Before memory is taken for something: whether there are enough bytes left to fill it, and all that is still
  // unfilled.
  bool Promise(DataType type) { return Promise(TypeReader::LeastBytes(type)); }
  bool Promise(std::uint64_t bytes) {
    return in_.Require(bytes + owed_ <= in_.Left(), "it promises more than it holds");
  }

  // The class is complete, so there may be objects of it from now on.
  void AddClass(const Symbol& ofClass, bool isBound) {
    const Vector<const Symbol*>& members = game_.members.Find(&ofClass)->value;
    std::uint64_t bytes = 0;
    for (const Symbol* member : members)
      bytes += member->type == TypeId::Void ? 0 : TypeReader::LeastBytes(member->type);
    classes_.Insert(ofClass.number, {&ofClass, &members, bytes, isBound});
  }

  void ReadMembers() {
    for (std::size_t next = 0; next < game_.records.size() && !types_.Failed(); ++next) {
      Record& record = *game_.records[next];
      const SavedClass* ofClass = owners_[next];
      if (!ofClass) continue;
      owed_ -= ofClass->bytes;
      const Field* field = ShapeIn(record)->fields.data();
      for (const Symbol* member : *ofClass->members) {
        if (!field->IsBound()) ReadInto(member->type, record, record.fields + field->offset);
        ++field;
      }
    }
  }

  // One that the list of tasks does not have has ended.
  Object* Handle(std::int64_t id) {
    if (id == 0 || !in_.Require(id > 0, "a task has no valid id")) return state_.null;
    if (const auto* known = handles_.Find(id)) return known->value;
    Task* task = Keep(state_.runtime.heap.New<Task>(state_, nullptr));
    if (!task) return state_.null;
    task->id = id;
    return handles_.Insert(id, task);
  }

  // Null leaves a failure pending.
  template <class T>
  T* Keep(T* object) {
    if (!object) state_.runtime.OutOfMemory();
    game_.Retain(object);
    return object;
  }

 private:
  struct SavedClass {
    const Symbol* symbol;
    const Vector<const Symbol*>* members;
    std::uint64_t bytes;  // The fewest that the members of an object take.
    bool isBound;
  };

  Object* Text() {
    const std::uint32_t code = in_.UpTo(strings_.size() + 1);
    if (code > 1) return strings_[code - 2];
    in_.Require(code == 1, "a string is null");
    return strings_.emplace_back(Keep(state_.runtime.NewText(in_.Text())));
  }

  Record* Reference() {
    const std::uint32_t code = in_.UpTo(game_.records.size() + 1);
    if (code != 1) return code == 0 ? state_.null : game_.records[code - 2];
    const auto number = static_cast<std::int32_t>(in_.UpTo(INT32_MAX));
    if (number == 0) return RegisteredObject();
    if (!latest_ || latest_->key != number) latest_ = classes_.Find(number);
    if (!in_.Require(latest_ != nullptr, "an object has no class") || !Promise(latest_->value.bytes))
      return state_.null;
    const SavedClass& ofClass = latest_->value;
    owed_ += ofClass.bytes;
    Record* record = NewRecord(ShapeOf(*ofClass.symbol), &ofClass);
    if (!record) return state_.null;
    record->SetNumber(static_cast<std::int32_t>(in_.UpTo(static_cast<std::uint32_t>(game_.symbols.lastNumber))));
    if (ofClass.isBound) game_.hostObjects.push_back({record, ofClass.symbol, {}, in_.Flag(), false});
    return record;
  }

  Record* RegisteredObject() {
    if (!registered_) registered_ = Keep(state_.runtime.heap.New<ClassShape>(state_.GetMemory(), state_));
    Record* record = registered_ ? NewRecord(*registered_, nullptr) : nullptr;
    if (!record) return state_.null;
    game_.hostObjects.push_back({record, nullptr, in_.Text(), false, in_.Flag()});
    return record;
  }

  // Nearly all that is made here stays alive, so the collector is given no step.
  Record* NewRecord(ClassShape& shape, const SavedClass* ofClass) {
    auto* record = state_.Pages().NewRecord<Record>(&shape);
    if (!record) {
      state_.runtime.OutOfMemory();
      return nullptr;
    }
    game_.records.push_back(record);
    owners_.push_back(ofClass);
    return record;
  }

  // No list can hold itself except through an object, so one that is mentioned again is complete.
  Object* Container(DataType type) {
    const std::uint32_t code = in_.UpTo(containers_.size() + 1);
    if (code > 1) {
      const auto& [known, as] = containers_[code - 2];
      in_.Require(type.Is(as) || Succeeds(type, as), "a list or a map has two types");
      return known;
    }
    const std::uint32_t count = in_.Size();
    if (!in_.Require(code == 1, "a list or a map is null") || !Promise(count * TypeReader::LeastBytes(type.Item())) ||
        types_.Failed())
      return nullptr;
    Object* made = type == TypeId::List ? NewListOf(state_, type.Item().Info(), static_cast<std::int32_t>(count))
                                        : NewContainer(state_, type.Info());
    if (!made) return nullptr;
    containers_.emplace_back(Keep(made), type);
    owed_ += count;
    for (std::int32_t index = 0; index < static_cast<std::int32_t>(count) && !in_.Failed(); ++index) {
      --owed_;
      if (type == TypeId::Map) {
        Entry(type, *static_cast<Map*>(made));
      } else {
        const List& list = *static_cast<List*>(made);
        ReadInto(type.Item(), *list.items, AddressOfItem(list, index));
      }
    }
    return made;
  }

  void Entry(DataType type, Map& map) {
    const Slot key = Read(type.Key());
    const Slot item = Read(type.Item());
    const std::int32_t before = map.length;
    if (in_.Require(type.Key() != TypeId::Reference || key != state_.Zero(type.Key()), "a map has a null key") &&
        SetEntry(state_, map, key, item))
      in_.Require(map.length > before, "a map has a key twice");
  }

  Object* Function() {
    const auto number = static_cast<std::int32_t>(in_.UpTo(static_cast<std::uint32_t>(game_.symbols.lastNumber)));
    if (number == 0) return state_.noFunction;
    Object* receiver = in_.Flag() ? Reference() : nullptr;
    return Keep(NewFunctionValue(state_, number, receiver));
  }

  Slot HostValue(DataType type) {
    value_.assign(BytesOf(type), '\0');
    for (const ValueLeaf& leaf : types_.LeavesOf(type)) {
      for (std::size_t index = 0; index < leaf.count && !in_.Failed(); ++index)
        StoreScalar(leaf.scalar, value_.data() + leaf.offset + index * SizeOf(leaf.scalar), in_.Number(leaf.scalar));
    }
    return ToSlot(value_.data());
  }

  SavedGame& game_;
  State& state_;
  ByteReader& in_;
  TypeReader& types_;
  Vector<Object*> strings_;
  Vector<std::pair<Object*, DataType>> containers_;
  CountedMap<std::int32_t, SavedClass> classes_;
  const CountedMap<std::int32_t, SavedClass>::Entry* latest_ = nullptr;
  Vector<const SavedClass*> owners_;  // Of each record. Null for an object of a class that the host has registered.
  ClassShape* registered_ = nullptr;  // For all of those.
  CountedMap<std::int64_t, Task*> handles_;
  Vector<char> value_;
  std::uint64_t owed_ = 0;
};

}  // namespace scriptengine::detail::daedalus
