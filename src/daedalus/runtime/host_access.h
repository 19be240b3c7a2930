// How the host reads and writes a module's variables and an instance's members, with C++ types or through the stack.
// A failure is left pending.
#pragma once

#include <charconv>
#include <string>
#include <string_view>

#include "daedalus/runtime/class_binding.h"

namespace scriptengine::detail::daedalus {

inline constexpr const char* kInstanceIsGone = "the instance no longer exists";

// One element of a variable, a constant or a member.
class Element {
 public:
  Element(Unit& unit, Symbol* symbol, int index, Record* record = nullptr)
      : unit_(unit), state_(unit.state), symbol_(symbol), record_(record), index_(index) {
    if (!symbol) return;
    if (!record && !symbol->HoldsValue()) {
      Refuse(" is ", KindName(symbol->kind), ", not a variable");
    } else if (symbol->isLocal && symbol->kind == Kind::Variable && !symbol->inMemory) {
      Refuse(" is a local that keeps no value");
    } else if (static_cast<std::uint32_t>(index) >= symbol->type.Count()) {
      Refuse(" has no element ", index, "; it is ", StorageName(symbol->type));
    }
  }

  // For a record that is not null.
  static Element OfMember(Record& record, std::string_view name, int index) {
    const ClassShape& shape = *ShapeIn(record);
    Unit& unit = Unit::Current(static_cast<State&>(shape.module));
    if (shape.isRegistered) {
      unit.runtime.Fail(
          Join("the members of the host's class ", Quote(shape.name->View()), " are reached through its pointer"),
          ErrorKind::Usage);
      return {unit, nullptr, index, &record};
    }
    // Only a finaliser can bring back an instance of a class that a reload has replaced.
    const Symbol* ofClass = unit.SymbolOf(shape);
    Symbol* member = unit.symbols.MemberOf(ofClass, name);
    if (!member)
      unit.runtime.Fail(ofClass ? NoFieldText(unit.symbols, *ofClass, name) : kInstanceIsGone, ErrorKind::Usage);
    return {unit, member, index, &record};
  }

  // False if there is none.
  explicit operator bool() const { return symbol_ != nullptr; }

  // The slot of a result of that type.
  Slot Get(const Type& type) {
    if (!symbol_) return 0;
    if (ElementType() == TypeId::Function && DataTypeOf(type, Toward::Host) == TypeId::Int)
      return NumberOfFunction(type);
    if (!Crosses(ElementType(), type, Toward::Host)) {
      Mismatch(type);
      return 0;
    }
    const Slot value = Read();
    return state_.runtime.state.failed ? 0 : ValueToHost(state_, ElementType(), *symbol_, value, type);
  }

  // From the slots of an argument of that type.
  void Set(const Type& type, const Slot* slots) {
    if (!symbol_) return;
    if (!Crosses(ElementType(), type, Toward::Script)) return Mismatch(type);
    const Slot value = ValueFromHost(state_, type, slots, ElementType(), *symbol_);
    if (!state_.runtime.state.failed && MakeWritable()) Write(value);
  }

  Value GetValue() {
    const Slot value = symbol_ ? Read() : 0;
    return state_.runtime.state.failed ? Value() : ToStackValue(state_.runtime, ElementType(), value);
  }

  void SetValue(const Value& value) {
    if (symbol_) Write(FromStackValue(state_, value, ElementType(), Rules::Stack, symbol_->Name()));
  }

 private:
  DataType ElementType() const { return symbol_->type.Element(); }

  // The host can hand that number to GetFunction, which would not know a method's object.
  Slot NumberOfFunction(const Type& type) {
    const FunctionValue& value = *FromSlot<FunctionValue*>(Read());
    if (!value.receiver) return ToHost(state_, TypeId::Int, *symbol_, ToSlot(value.number), type);
    Refuse(" holds a method with its object, which has no number");
    return 0;
  }

  template <class... Pieces>
  SCRIPTENGINE_COLD void Refuse(const Pieces&... pieces) {
    state_.runtime.Fail(Join(Quote(std::exchange(symbol_, nullptr)->Name()), pieces...), ErrorKind::Usage);
  }

  SCRIPTENGINE_COLD void Mismatch(const Type& type) {
    Refuse(" is of type ", TypeName(ElementType()), ", not ", TypeText(type));
  }

  Slot Read() const {
    if (record_)
      return ReadField(state_.runtime, *record_, FieldOf(*ShapeIn(*record_), *symbol_),
                       static_cast<std::size_t>(index_));
    const bool untouched = symbol_->kind == Kind::Variable && !symbol_->object;
    return untouched ? state_.Zero(ElementType()) : ReadVariable(state_, *symbol_, index_);
  }

  // A constant becomes a variable, and code that holds its value is made again.
  bool MakeWritable() {
    if (record_) return true;
    if (!IsWritable(*symbol_) || (symbol_->isLocal && !symbol_->inMemory)) {
      Refuse(" cannot be written");
      return false;
    }
    const bool retires = symbol_->folded || (symbol_->IsFixed() && symbol_->IsAlias());
    if (!MakeVariable(*symbol_)) return false;
    // Code that is retired during a run cannot be freed. So that it does not pile up, the second time is the last.
    if (retires && unit_.hasRetiredCode && Invocation::InProgress(state_)) {
      for (Symbol* global : unit_.symbols.declared) {
        if (global->IsFixed() && !global->external && !MakeVariable(*global)) break;
      }
    }
    if (retires) RetireCode(unit_);
    return !state_.runtime.state.failed;
  }

  bool MakeVariable(Symbol& symbol) {
    if (!EnsureCell(state_, symbol)) {
      state_.runtime.OutOfMemory();
      return false;
    }
    symbol.changes = true;
    return true;
  }

  void Write(Slot value) {
    if (state_.runtime.state.failed) return;
    const Symbol* ofClass = ElementType().Class();
    const ClassShape* given = ofClass ? ShapeIn(Record::Of(FromSlot<Object*>(value))) : nullptr;
    if (given && !given->Is(ShapeOf(*ofClass))) {
      return Refuse(" is of type ", ofClass->Name(), ", not ", given->name->View());
    }
    if (!record_) return WriteVariable(state_, *symbol_, index_, value);
    if (!record_->writable) return Refuse(" cannot be written, since the host gave the object as const");
    WriteField(state_.runtime, *record_, FieldOf(*ShapeIn(*record_), *symbol_), static_cast<std::size_t>(index_),
               value);
  }

  Unit& unit_;
  State& state_;
  Symbol* symbol_;
  Record* record_;
  int index_;
};

// An instance's __index, and with a third argument its __newindex. The key is "member" or "member[2]".
inline int AccessInstance(Stack& stack) {
  const Value instance = StackAccess::At(stack, 1);
  const Value key = StackAccess::At(stack, 2);
  if (!AsRecord(instance) || key.tag != Tag::String) {
    return stack.Error("an instance is indexed with the name of a member");
  }
  std::string_view name = AsString(key)->View();
  int index = 0;
  if (const std::size_t open = name.find('['); open != name.npos && name.back() == ']') {
    const auto [end, error] = std::from_chars(&name[open + 1], &name.back(), index);
    if (end == &name.back() && error == std::errc()) name = name.substr(0, open);
  }
  Runtime& runtime = Runtime::Of(StackAccess::HeapOf(stack));
  if (!instance.object->layout) return StackAccess::Raise(stack, Fail(ErrorKind::Usage, kInstanceIsGone));
  Element element = Element::OfMember(Record::Of(instance.object), name, index);
  const bool writes = stack.GetTop() > 2;
  if (writes) {
    element.SetValue(StackAccess::At(stack, 3));
  } else {
    StackAccess::Push(stack, element.GetValue());
  }
  if (runtime.state.failed) return StackAccess::Raise(stack, runtime.TakeFailure());
  return writes ? 0 : 1;
}

// Gives instances their members on the value stack. `place` keeps the table alive. False if there is no memory.
inline bool MakeInstanceMetatable(Heap& heap, Table*& place) {
  Table* table = heap.NewTable();
  if (!table) return false;
  const Heap::Pin pin(heap, Value::Of(Tag::Table, table));
  const Value access = Value::Of(Tag::Function, heap.NewClosure(&AccessInstance, 0));
  if (!access.object || !heap.SetField(table, "__index", access) || !heap.SetField(table, "__newindex", access))
    return false;
  place = table;
  return true;
}

// Makes what every module needs. The caller keeps the module alive. False if there is no memory.
inline bool OpenModule(State& state, std::string_view name, std::string_view api) {
  Heap& heap = state.runtime.heap;
  if (!HostObjects::Of(state.runtime)) return false;
  RecordPages& pages = state.Pages();
  if (!pages.metatable && !MakeInstanceMetatable(heap, pages.metatable)) return false;
  const auto keep = [](auto*& place, auto* object) { return (place = object) != nullptr; };
  if (!keep(state.name, heap.Intern(name)) || !keep(state.api, heap.Intern(api)) ||
      !keep(state.empty, heap.Intern("")) || !keep(state.null, pages.NewRecord<HostedRecord>(nullptr)) ||
      !keep(state.noFunction, pages.NewArray<FunctionValue>(0, FunctionValue::kReferences)) ||
      !MakeInstanceMetatable(heap, state.instanceMetatable)) {
    return false;
  }
  Object* doNothing = heap.NewClosure([](Stack&) { return 0; }, 0);
  if (doNothing) state.doNothing = Value::Of(Tag::Function, doNothing);
  return doNothing != nullptr;
}

}  // namespace scriptengine::detail::daedalus
