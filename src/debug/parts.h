// The members and items of a Datum, and the line of text that stands for it.
#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "debug/datum.h"
#include "support/optional.h"
#include "support/vector.h"

namespace scriptengine::detail::debug {

class Parts {
 public:
  explicit Parts(Runtime& runtime) : runtime_(runtime) {}

  // Empty unless it is an array, a list or a map.
  static Optional<std::size_t> ItemCount(const Datum& whole) {
    if (whole.kind == Datum::Kind::Script && whole.type.IsArray()) return whole.type.Count();
    if (whole.kind == Datum::Kind::List || (whole.kind == Datum::Kind::Row && !TextIn(whole))) return whole.count;
    std::size_t count = 0;
    if (const Container* container = ContainerOf(whole); container && !container->IsSmartPointer()) {
      ForEachInHost(whole, [&](const Slot*, const Slot*) { return ++count > 0; });
      return count;
    }
    if (const auto* list = As<daedalus::List>(whole, TypeId::List)) return static_cast<std::size_t>(list->length);
    const auto* map = As<daedalus::Map>(whole, TypeId::Map);
    if (!map) return {};
    for (std::int32_t entry = map->first; entry < map->end; ++entry) count += daedalus::IsLive(*map, entry) ? 1U : 0U;
    return count;
  }

  static bool HasKeys(const Datum& whole) {
    return As<daedalus::Map>(whole, TypeId::Map) || (ContainerOf(whole) && ContainerOf(whole)->key);
  }

  // Gives `visit` each key or index with its item, from number `first` on, for as long as it returns true.
  void ForEachItem(const Datum& whole, std::size_t first, const std::function<bool(const Datum&, Datum)>& visit) const {
    std::size_t index = 0;
    if (const auto* map = As<daedalus::Map>(whole, TypeId::Map)) {
      const DataType keyType = whole.type.Info().key ? whole.type.Key() : map->keyType;
      for (std::int32_t entry = map->first; entry < map->end; ++entry) {
        if (!daedalus::IsLive(*map, entry) || index++ < first) continue;
        const Datum key = ScriptValue(whole.unit, keyType, daedalus::KeyAt(*map, entry));
        if (!visit(key, InArray(whole, map->items, map->itemType, entry))) return;
      }
    } else if (const Container* container = ContainerOf(whole)) {
      ForEachInHost(whole, [&](const Slot* key, const Slot* item) {
        if (index++ < first) return true;
        return visit(container->key ? FromSlots(*container->key, key) : IndexDatum(index - 1),
                     FromSlots(*container->item, item));
      });
    } else {
      const std::size_t count = ItemCount(whole).value_or(0);
      for (index = first; index < count && visit(IndexDatum(index), ItemAt(whole, index));) ++index;
    }
  }

  // The properties of a host's class are left out, since their getters could do anything.
  UncountedVector<Datum> Members(const Datum& whole) const {
    UncountedVector<Datum> members;
    if (Record* record = As<Record>(whole, TypeId::Reference)) {
      if (!daedalus::IsRegistered(*record)) return FieldsOf(*record);
      AddFields(*daedalus::ShapeIn(*record)->host, daedalus::HostStructOf(*record), whole.type.Info().isConst, members);
    } else if (const Container* container = ContainerOf(whole); container && container->IsSmartPointer()) {
      return Members(PointerIn(whole));
    } else if (whole.kind == Datum::Kind::Host && whole.host->kind == TypeKind::Object && whole.address) {
      AddFields(*whole.host, whole.address, whole.isReadOnly, members);
    } else if (whole.kind == Datum::Kind::Host && whole.host->IsAddress() && whole.Read() != 0) {
      AddFields(*whole.host->element, FromSlot<char*>(whole.Read()), whole.host->toConst, members);
    }
    for (Datum& member : members) member.holder = whole.holder;
    return members;
  }

  std::string Summary(const Datum& datum) const {
    if (const Optional<std::string_view> text = TextIn(datum)) return QuotedText(*text);
    if (datum.kind == Datum::Kind::Text) return datum.text;
    if (const Optional<std::size_t> count = ItemCount(datum)) return Join("[", Plural(*count, "item"), "]");
    const Optional<void*> target = TargetOf(datum);
    if (target && !*target) return "NULL";
    if (datum.kind == Datum::Kind::Script) return ScriptSummary(datum);
    if (target) return AddressText(*target);
    if (const Optional<Number> number = NumberIn(datum)) return NumberSummary(*datum.host, *number);
    if (ContainerOf(datum)) return Summary(PointerIn(datum));
    std::string fields;
    for (const Datum& member : Members(datum)) {
      constexpr std::size_t kLongest = 60;
      if (fields.size() > kLongest) return Join("{", fields, ", ...}");
      fields += Join(fields.empty() ? "" : ", ", member.name, ": ", Summary(member));
    }
    return fields.empty() ? TypeText(*datum.host) : Join("{", fields, "}");
  }

  static Datum ItemAt(const Datum& whole, std::size_t index) {
    if (const auto* list = As<daedalus::List>(whole, TypeId::List))
      return InArray(whole, list->items, list->itemType, static_cast<std::int32_t>(index));
    if (whole.kind == Datum::Kind::Script) {
      const DataType type = whole.type.Item();
      return ScriptPlace(whole.unit, type, whole.address + index * BytesOf(type), whole.holder, whole.isReadOnly);
    }
    const ListField field =
        whole.kind == Datum::Kind::List ? whole.buffer->fields[index] : ListField{index * whole.host->size, whole.host};
    Datum item = HostPlace(*field.type, whole.address + field.offset, whole.isReadOnly);
    item.holder = whole.holder;
    return item;
  }

 private:
  template <class T>
  static T* As(const Datum& datum, TypeId type) {
    if (datum.kind != Datum::Kind::Script || datum.type != type) return nullptr;
    return static_cast<T*>(static_cast<Object*>(TargetOf(datum).value_or(nullptr)));
  }

  static const Container* ContainerOf(const Datum& datum) {
    return datum.kind == Datum::Kind::Host && datum.address ? datum.host->container : nullptr;
  }

  static Datum IndexDatum(std::size_t index) { return NumberDatum(Scalar::I64, index); }

  static Datum InArray(const Datum& whole, Object* array, DataType stored, std::int32_t index) {
    return ScriptPlace(whole.unit, whole.type.Info().item ? whole.type.Item() : stored,
                       daedalus::AddressOfItem(array, stored, index), array, whole.isReadOnly);
  }

  template <class SlotVisitor>
  static void ForEachInHost(const Datum& whole, SlotVisitor visit) {
    const auto forward = [](void* visitor, const Slot* key, const Slot* item) {
      return (*static_cast<SlotVisitor*>(visitor))(key, item);
    };
    whole.host->container->forEach(whole.address, forward, &visit);
  }

  static Datum FromSlots(const Type& type, const Slot* slots) {
    if (type.IsString()) return TextDatum(detail::TextIn(slots));
    return type.kind == TypeKind::Object ? HostPlace(type, FromSlot<char*>(*slots), true) : HostValue(type, *slots);
  }

  static Datum PointerIn(const Datum& smart) {
    Datum pointer = HostValue(*smart.host->container->item, 0);
    ForEachInHost(smart, [&](const Slot*, const Slot* item) {
      pointer.bits = *item;
      return true;
    });
    return pointer;
  }

  void AddFields(const Type& type, char* object, bool isReadOnly, UncountedVector<Datum>& members) const {
    for (const BaseClass& relation : runtime_.types.Bases()) {
      if (SameType(*relation.derived, type))
        AddFields(*relation.base, static_cast<char*>(relation.cast.Apply(object)), isReadOnly, members);
    }
    const NamedType* named = runtime_.names.Find(type);
    if (!named) return;
    for (const NamedField& field : named->fields) {
      members.push_back(HostPlace(*field.type, object + field.offset, isReadOnly || field.isConst));
      members.back().name = field.name;
    }
  }

  static UncountedVector<Datum> FieldsOf(Record& record) {
    daedalus::Unit& unit = daedalus::Unit::Current(daedalus::ModuleOf(record));
    const daedalus::ClassShape& shape = *daedalus::ShapeIn(record);
    Vector<const daedalus::Symbol*> declared(unit.state.GetMemory());
    if (const daedalus::Symbol* ofClass = unit.SymbolOf(shape)) declared = unit.FieldsOf(*ofClass);
    UncountedVector<Datum> members;
    for (const daedalus::Field& field : shape.fields) {
      char* address = daedalus::AddressOfField(record, field);
      const DataType type = declared.empty() ? field.type : declared[members.size()]->type;
      members.push_back(field.IsBound() ? HostPlace(*field.hostType, address, !record.writable)
                                        : ScriptPlace(&unit, type, address, &record, !record.writable));
      members.back().name = field.name->View();
    }
    return members;
  }

  std::string NumberSummary(const Type& type, Number number) const {
    if (const NamedType* named = runtime_.names.Find(type)) {
      for (const NamedConstant& constant : named->constants) {
        if (Extended(number.type, constant.bits) == number.bits) return std::string(constant.name);
      }
    }
    return ExactNumberText(NumberValue(number.type, number.bits));
  }

  static std::string ScriptSummary(const Datum& datum) {
    const auto nameOf = [&](const daedalus::Unit* unit, std::int32_t number) {
      const daedalus::Symbol* symbol = unit ? unit->symbols.Numbered(number) : nullptr;
      return symbol ? std::string(symbol->Name()) : Join(number);
    };
    if (datum.type == TypeId::Func) return nameOf(datum.unit, FromSlot<std::int32_t>(datum.Read()));
    if (IsNumber(datum.type)) return std::string(daedalus::SpeltValue(datum.type, datum.Read(), {}).View());
    if (const auto* function = As<daedalus::FunctionValue>(datum, TypeId::Function))
      return nameOf(datum.unit, function->number);
    if (const auto* task = datum.type == TypeId::Task ? daedalus::Task::Of(FromSlot<Object*>(datum.Read())) : nullptr)
      return task->HasEnded() ? "a task that has ended" : Join("the task ", task->FirstFunction().Name());
    const Record* record = As<Record>(datum, TypeId::Reference);
    if (!record) return AddressText(FromSlot<void*>(datum.Read()));
    const std::string_view ofClass = daedalus::ShapeIn(*record)->name->View();
    if (record->Number() == 0) return std::string(ofClass);
    return Join(ofClass, " (", nameOf(&daedalus::Unit::Current(daedalus::ModuleOf(*record)), record->Number()), ")");
  }

  Runtime& runtime_;
};

}  // namespace scriptengine::detail::debug
