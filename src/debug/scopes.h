// The variables that a call can see.
#pragma once

#include <algorithm>
#include <string_view>

#include "debug/call_stack.h"
#include "debug/parts.h"
#include "sequence/parser.h"
#include "support/optional.h"
#include "support/ranges.h"
#include "support/vector.h"

namespace scriptengine::detail::debug {

class Scopes {
 public:
  // The call has a program.
  explicit Scopes(const Call& call)
      : call_(call),
        runtime_(call.program->runtime),
        unit_(call.symbol ? static_cast<daedalus::Unit*>(call.program) : nullptr) {}

  // In a sequence script they are the routine's parameters and the script's buffers.
  UncountedVector<Datum> Locals() const {
    UncountedVector<Datum> locals;
    if (!unit_) {
      AddParameters(locals);
      AddBuffers(locals);
    } else if (call_.live) {
      for (const Local& local : call_.live->function->locals) {
        if (local.IsInScopeAt(call_.position)) Add(locals, local.name, OfLiveCall(local));
      }
    } else {
      AddKeptWhileWaiting(locals);
    }
    return locals;
  }

  // The program's own variables and instances, and then the host's variables.
  UncountedVector<Datum> Globals() const {
    UncountedVector<Datum> globals;
    if (unit_) {
      for (const daedalus::Symbol* symbol : unit_->symbols.declared) {
        if (symbol->HoldsValue() && !symbol->IsFixed() && !symbol->external) Add(globals, symbol->Name(), Of(*symbol));
      }
    }
    const auto firstOfHost = static_cast<std::ptrdiff_t>(globals.size());
    runtime_.heap.ForEach(Environment(), [&](const Value& key, const Value& value) {
      if (key.tag == Tag::String && AsVariable(value)) Add(globals, AsString(key)->View(), StackDatum(runtime_, value));
    });
    SortByName(globals, firstOfHost);
    return globals;
  }

  bool IsSameName(std::string_view left, std::string_view right) const {
    return unit_ && !call_.symbol->isEdition2 ? EqualIgnoringCase(left, right) : left == right;
  }

  Optional<Datum> Find(std::string_view name) const {
    const UncountedVector<Datum> locals = Locals();
    if (const Datum* local = Among(locals, name)) return *local;
    if (const Datum* self = unit_ ? Among(locals, "this") : nullptr) {
      const UncountedVector<Datum> members = Parts(runtime_).Members(*self);
      if (const Datum* member = Among(members, name)) return *member;
    }
    if (const daedalus::Symbol* symbol = GlobalNamed(name); symbol && symbol->HoldsValue()) return Of(*symbol);
    const Value value = runtime_.heap.RawGet(Environment(), name);
    return value.IsNil() ? std::nullopt : Optional(StackDatum(runtime_, value));
  }

  Optional<Datum> FindEnumValue(std::string_view ofEnum, std::string_view name) const {
    if (const daedalus::Symbol* symbol = GlobalNamed(ofEnum); symbol && symbol->kind == daedalus::Kind::Enum) {
      const daedalus::Symbol* value = unit_->symbols.ExactMember(symbol, name);
      return value ? Optional(ScriptValue(unit_, value->type, value->bits)) : std::nullopt;
    }
    const NamedType* named = runtime_.names.Find(ofEnum);
    if (!named) return {};
    for (const NamedConstant& constant : named->constants) {
      if (constant.name == name) return HostValue(*named->type, constant.bits);
    }
    return {};
  }

  const Datum* Among(const UncountedVector<Datum>& all, std::string_view name) const {
    const auto found =
        std::find_if(all.begin(), all.end(), [&](const Datum& one) { return IsSameName(one.name, name); });
    return found == all.end() ? nullptr : &*found;
  }

 private:
  static void Add(UncountedVector<Datum>& all, std::string_view name, Datum datum) {
    datum.name = name;
    all.push_back(std::move(datum));
  }

  static void SortByName(UncountedVector<Datum>& all, std::ptrdiff_t first) {
    Sort(all.begin() + first, all.end(), [](const Datum& left, const Datum& right) { return left.name < right.name; });
  }

  const sequence::CompiledScript& Script() const { return *static_cast<sequence::CompiledScript*>(call_.program); }
  Table* Environment() const { return unit_ ? unit_->state.environment : Script().environment; }

  const daedalus::Symbol* GlobalNamed(std::string_view name) const {
    if (!unit_) return nullptr;
    const daedalus::SymbolTable& symbols = unit_->symbols;
    if (call_.symbol->isEdition2) return symbols.GlobalSeenAt(name, call_.position);
    daedalus::Symbol* const* imported = symbols.imports.Find(name);
    return imported && *imported ? *imported : symbols.Global(name);
  }

  Datum InCell(DataType type, Object* cell, bool isReadOnly) const {
    return ScriptPlace(unit_, type, static_cast<Array*>(cell)->Bytes(), cell, isReadOnly);
  }

  Datum Constant(DataType type, Slot bits) const {
    Datum datum = ScriptValue(unit_, type, bits);
    datum.isReadOnly = true;
    return datum;
  }

  Datum Of(const daedalus::Symbol& symbol) const {
    if (symbol.IsHostVariable()) return StackDatum(runtime_, daedalus::VariableOf(symbol).AsValue());
    return symbol.object ? InCell(symbol.type, symbol.object, symbol.IsFixed()) : Constant(symbol.type, symbol.bits);
  }

  Datum InTaskFrame(DataType type, std::size_t offset, bool isReadOnly) const {
    return ScriptPlace(unit_, type, call_.taskFrame->fields + offset, call_.taskFrame, isReadOnly);
  }

  Datum OfLiveCall(const Local& local) const {
    const auto place = static_cast<std::size_t>(local.place);
    if (local.home == Local::Home::Constant) return Constant(local.type, local.place);
    if (local.home == Local::Home::Cell) return InCell(local.type, FromSlot<Object*>(local.place), local.isReadOnly);
    Datum datum =
        local.home == Local::Home::TaskFrame ? InTaskFrame(local.type, place, local.isReadOnly) : InSlot(local, place);
    datum.mayBeSetToNull = local.mayBeSetToNull;
    return datum;
  }

  // The register of an array or of a host's value holds its address.
  Datum InSlot(const Local& local, std::size_t slot) const {
    auto* bytes = reinterpret_cast<char*>(&call_.live->slots[slot]);
    const bool isAddress = local.type.IsArray() || local.type == TypeId::Value;
    if (isAddress && !call_.live->ReferenceIn(slot)) return Described("not made yet");
    if (local.type.IsArray()) return InCell(local.type, call_.live->ReferenceIn(slot), local.isReadOnly);
    if (local.type == TypeId::Value) bytes = FromSlot<char*>(LoadScalar(kPointerScalar, bytes));
    return ScriptPlace(unit_, local.type, bytes, nullptr, local.isReadOnly);
  }

  // A parameter that the task changes has a second slot, which comes later.
  void AddKeptWhileWaiting(UncountedVector<Datum>& locals) const {
    const daedalus::FrameShape& shape = daedalus::ShapeOfFrame(*call_.taskFrame);
    shape.plan.ForEachSlotAt(daedalus::WaitOf(*call_.taskFrame), [&](std::uint32_t number) {
      const daedalus::FrameSlot& slot = shape.plan.slots[number];
      if (slot.name[0] == '(' || Among(locals, slot.name)) return;
      Add(locals, slot.name, InTaskFrame(slot.type, static_cast<std::size_t>(slot.offset), false));
      locals.back().mayBeSetToNull = false;
    });
    std::reverse(locals.begin(), locals.end());
  }

  // Only the source still has their names.
  void AddParameters(UncountedVector<Datum>& locals) const {
    if (!call_.parameters) return;
    Reporter silent;
    silent.SetHandler([](const Diagnostic&) {});
    Memory& memory = runtime_.heap.GetMemory();
    CompileLog log(Script().sources, silent, memory);
    sequence::Syntax syntax(memory, Script().sources.Files()[0]);
    sequence::Parser(syntax, log, runtime_).Parse();
    const sequence::Node* routine = nullptr;
    for (const sequence::Node& node : syntax.nodes) {
      if (node.kind == sequence::NodeKind::Routine && node.position <= call_.position) routine = &node;
    }
    const sequence::RoutineForm& form = call_.parameters->form;
    if (!routine || routine->ChildCount() != form.parameters.size()) return;
    const sequence::Node* name = routine->FirstChild();
    for (std::size_t index = 0; index < form.parameters.size(); ++index, name = name->Next()) {
      Add(locals, syntax.Spelling(*name),
          HostPlace(*form.parameters[index], call_.parameters->block.bytes + form.offsets[index], false));
    }
  }

  void AddBuffers(UncountedVector<Datum>& locals) const {
    const auto first = static_cast<std::ptrdiff_t>(locals.size());
    Script().buffers.ForEach([&](std::string_view name, const sequence::CompiledScript::Buffer& buffer) {
      Add(locals, name, StackDatum(runtime_, buffer.variable->AsValue()));
    });
    SortByName(locals, first);
  }

  const Call& call_;
  Runtime& runtime_;
  daedalus::Unit* unit_;  // Null in a sequence script.
};

}  // namespace scriptengine::detail::debug
