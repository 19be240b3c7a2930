// Writes values into a saved game. A string, list, map or object is described where it is first met, and later known by
// its number. The members of an object are written later still, so that a long chain of objects needs no recursion.
// Nothing here makes an object or runs the host's code, so nothing can change meanwhile.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>

#include "daedalus/runtime/host_values.h"
#include "daedalus/runtime/library/lists.h"
#include "daedalus/runtime/library/maps.h"
#include "daedalus/runtime/saves/type_writer.h"
#include "daedalus/runtime/tasks/task.h"
#include "runtime/identities.h"
#include "support/optional.h"

namespace scriptengine::detail::daedalus {

// The C++ class by which a record of the host's object is saved.
inline const Type& SavedClassOf(const Runtime& runtime, const Record& record) {
  const Type& host = *ShapeIn(record)->host;
  return IsRegistered(record) ? *RegisteredClassOf(runtime, host)->type : host;
}

// The address that the identity's functions know the object by.
inline void* AddressFor(const Runtime& runtime, const Identity& identity, const Record& record) {
  return runtime.types.Upcast(*ShapeIn(record)->host, *identity.type, HostStructOf(record));
}

// Empty unless a load could find the object again, as one of its class.
inline Optional<Identity> IdentityOf(const Runtime& runtime, const Record& record) {
  const Type& type = SavedClassOf(runtime, record);
  const Optional<Identity> identity = Identities::Find(runtime, type);
  if (!identity || SameType(*identity->type, type)) return identity;
  const HostObject found = MostDerived(runtime.types, {AddressFor(runtime, *identity, record), *identity->type});
  return runtime.types.Converts(*found.type, type) ? identity : std::nullopt;
}

// What a message names when a value cannot be saved.
struct SavedPlace {
  const Symbol* variable = nullptr;  // Or a class, for its initial values and its objects that only the host refers to.
  const Symbol* task = nullptr;
};

class ValueWriter {
 public:
  ValueWriter(const Unit& unit, ByteWriter& out, const TypeWriter& types)
      : hostObjects(unit.state.GetMemory()),
        unit_(unit),
        runtime_(unit.runtime),
        out_(out),
        types_(types),
        strings_(unit.state.GetMemory()),
        containers_(unit.state.GetMemory()),
        records_(unit.state.GetMemory()),
        queue_(unit.state.GetMemory()),
        classes_(unit.state.GetMemory()) {}

  // All the elements that lie at the address.
  void WriteAt(DataType type, const char* address) {
    const DataType element = type.Element();
    for (std::size_t index = 0; index < type.Count(); ++index)
      Write(element, LoadAt(element, address + index * BytesOf(element)));
  }

  void Write(DataType type, Slot value) {
    switch (type.Id()) {
      // Processors differ in which NaN they make, and no script can tell.
      case TypeId::Float: return out_.Fixed(std::isnan(FromSlot<float>(value)) ? 0x7FC00000 : value, 4);
      case TypeId::Double: return out_.Fixed(std::isnan(FromSlot<double>(value)) ? 0x7FF8000000000000 : value, 8);
      case TypeId::String:
        if (IsFirst(strings_, FromSlot<Object*>(value))) out_.Text(StringIn(value).View());
        return;
      case TypeId::Reference: return Reference(FromSlot<Object*>(value));
      case TypeId::List: return Items(type, *FromSlot<List*>(value));
      case TypeId::Map: return Entries(type, *FromSlot<Map*>(value));
      case TypeId::Function: return Function(*FromSlot<FunctionValue*>(value));
      case TypeId::Task:
        return out_.Signed(Task::Of(FromSlot<Object*>(value)) ? Task::Of(FromSlot<Object*>(value))->id : 0);
      case TypeId::Value: return HostValue(type, FromSlot<const char*>(value));
      case TypeId::Pointer:
        if (FromSlot<void*>(value))
          Refuse(
              "a pointer, which would mean nothing after a load; give its type to RegisterType and RegisterIdentity");
        return out_.Unsigned(0);
      case TypeId::Boxed:
        return Refuse("the result of a call through the value stack; put that into a variable before the wait");
      default: return out_.Number(ScalarFor(type), value);
    }
  }

  // Of every object that has been met, and of those that they lead to.
  void WriteMembers() {
    for (std::size_t next = 0; next < queue_.size() && !runtime_.state.failed; ++next) {
      const Record& record = *queue_[next].record;
      place = queue_[next].place;
      const Vector<const Symbol*>& members = MembersOf(*ShapeIn(record));
      for (std::size_t index = 0; index < members.size(); ++index) {
        const Field& field = ShapeIn(record)->fields[index];
        member_ = members[index];
        if (!field.IsBound()) WriteAt(member_->type, record.fields + field.offset);
      }
    }
  }

  SCRIPTENGINE_COLD void Refuse(const std::string& what) const {
    if (runtime_.state.failed) return;
    const Symbol& named = place.task ? *place.task : *place.variable;
    const std::string name = Quote(named.isLocal ? Join(named.parent->Name(), ".", named.Name()) : Join(named.Name()));
    runtime_.Fail(Join("cannot save ",
                       place.task                  ? "the task "
                       : named.kind == Kind::Class ? "the class "
                                                   : "",
                       name, ": ",
                       member_        ? Join("the member ", Quote(Join(member_->parent->Name(), ".", member_->Name())),
                                             " of an object that it leads to")
                       : slot.empty() ? "it"
                                      : Join("its variable ", Quote(slot)),
                       " holds ", what),
                  ErrorKind::Usage);
  }

  SavedPlace place;
  std::string_view slot;        // Of the task's frame.
  Vector<Record*> hostObjects;  // In the order in which they have been met.

 private:
  struct Queued {
    const Record* record;
    SavedPlace place;
  };

  // Writes 1 for one that is new, or else its number plus 2. That leaves 0 for null.
  bool IsFirst(AddressIndex& known, const void* object) {
    const auto [number, isNew] = known.Add(object);
    out_.Unsigned(isNew ? 1 : std::uint64_t{number} + 2);
    return isNew;
  }

  const Vector<const Symbol*>& MembersOf(const ClassShape& shape) {
    if (latest_ && latest_->key == &shape) return latest_->value;
    if (!classes_.Find(&shape)) classes_.Insert(&shape, unit_.FieldsOf(*unit_.SymbolOf(shape)));
    return (latest_ = classes_.Find(&shape))->value;
  }

  void Reference(Object* reference) {
    if (IsNull(reference)) return out_.Unsigned(0);
    if (!IsFirst(records_, reference)) return;
    Record& record = Record::Of(reference);
    const ClassShape& shape = *ShapeIn(record);
    if (record.IsHosted()) NoteHostObject(record);
    if (shape.isRegistered) {
      out_.Unsigned(0);
      out_.Text(RegisteredClassOf(runtime_, *shape.host)->name);
      return out_.Unsigned((record.recordFlags & kIsWeak) != 0);
    }
    if (!unit_.SymbolOf(shape))
      return Refuse(Join("an object of a version of ", Quote(shape.name->View()), " that a reload has replaced"));
    out_.Unsigned(static_cast<std::uint32_t>(shape.number));
    out_.Unsigned(static_cast<std::uint32_t>(record.Number()));
    if (shape.host) out_.Unsigned(!record.writable);
    queue_.push_back({&record, place});
  }

  void NoteHostObject(Record& record) {
    hostObjects.push_back(&record);
    if (IdentityOf(runtime_, record)) return;
    const std::string name = TypeText(SavedClassOf(runtime_, record));
    Refuse(Join("one of the host's objects that has no identity; call RegisterIdentity<", name, ">"));
  }

  void Items(DataType type, const List& list) {
    if (!IsFirst(containers_, &list)) return;
    out_.Unsigned(LengthOf(list));
    for (std::int32_t index = 0; index < list.length; ++index) Write(type.Item(), ItemAt(list, index));
  }

  void Entries(DataType type, const Map& map) {
    if (!IsFirst(containers_, &map)) return;
    std::size_t count = 0;
    for (std::int32_t entry = map.first; entry < map.end; ++entry) count += IsLive(map, entry);
    out_.Unsigned(count);
    for (std::int32_t entry = map.first; entry < map.end; ++entry) {
      if (!IsLive(map, entry)) continue;
      Write(type.Key(), KeyAt(map, entry));
      Write(type.Item(), ItemAt(map, entry));
    }
  }

  void Function(const FunctionValue& value) {
    out_.Unsigned(static_cast<std::uint32_t>(value.number));
    if (value.number == 0) return;
    out_.Unsigned(value.receiver != nullptr);
    if (value.receiver) Reference(value.receiver);
  }

  void HostValue(DataType type, const char* bytes) {
    const SavedFields& fields = types_.FieldsOf(type);
    if (fields.problem) return Refuse(Join("a ", TypeName(type), ", and ", fields.problem));
    for (const ValueLeaf& leaf : fields.leaves) {
      for (std::size_t index = 0; index < leaf.count; ++index) out_.Number(leaf.scalar, leaf.Read(bytes, index));
    }
  }

  const Unit& unit_;
  Runtime& runtime_;
  ByteWriter& out_;
  const TypeWriter& types_;
  AddressIndex strings_;
  AddressIndex containers_;
  AddressIndex records_;
  Vector<Queued> queue_;
  CountedMap<const ClassShape*, Vector<const Symbol*>> classes_;
  const CountedMap<const ClassShape*, Vector<const Symbol*>>::Entry* latest_ = nullptr;
  const Symbol* member_ = nullptr;  // The one that is being written.
};

}  // namespace scriptengine::detail::daedalus
