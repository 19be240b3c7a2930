// What each name means in one pass over a script: its labels and buffers, then its environment. Whatever is found is
// kept alive by the script, and looked up only once.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "runtime/stack_watch.h"
#include "sequence/advice.h"
#include "sequence/builtin.h"
#include "sequence/literal.h"
#include "sequence/syntax.h"
#include "sequence/transfers.h"
#include "support/compile_log.h"
#include "support/nearest_name.h"
#include "support/optional.h"

namespace scriptengine::detail::sequence {

struct Meaning {
  enum class Kind : std::uint8_t {
    Unknown,
    Broken,      // Its declaration was wrong, and that has been said.
    Label,       // Or a routine, if it has a form.
    InnerLabel,  // Inside a routine.
    Variable,
    Parameter,  // Of the routine that is being compiled. `label` is its index.
    Script,     // Of another script; the value is the name, which is looked up at each call.
    Builtin,
    Value,  // A constant, a function or any other value of the environment.
  };

  Kind kind = Kind::Unknown;
  bool isLocal = false;
  BuiltinId builtin = {};
  LabelId label = 0;
  Value value = {};
  Layout layout = {};          // Of a Variable, as this script sees it.
  bool isBare = false;         // A buffer that was declared without a type.
  bool isProvisional = false;  // In the trial pass: a later use of the bare buffer may still give it another type.
  bool isUsed = false;
  bool isReported = false;      // It is unknown, and an error has said so.
  RoutineForm* form = nullptr;  // Of a routine, this script's or another's; or that of a Parameter.
  std::uint32_t entry = 0;      // Of a Label.
};

// What the passes of one compile share.
struct Unit {
  Unit(Script& of, CompiledScript& output, const Syntax& parsed, CompileLog& messages)
      : runtime(output.runtime),
        script(of),
        code(output),
        syntax(parsed),
        log(messages),
        environment(runtime.heap.GetMemory()),
        bareTypes(runtime.heap.GetMemory()),
        sharedTypes(runtime.heap.GetMemory()),
        stack(runtime) {}

  SCRIPTENGINE_COLD void Error(const Node& node, std::string message) {
    if (!isTrial) log.Error(node.position, std::move(message));
  }
  SCRIPTENGINE_COLD void Warning(const Node& node, std::string message) {
    if (!isTrial) log.Warning(node.position, std::move(message));
  }

  // Whether the compile has ended, for want of memory or of native stack to go into this node.
  SCRIPTENGINE_NOINLINE bool GivesUpAt(const Node& node) {
    if (SCRIPTENGINE_UNLIKELY(stack.IsExhausted())) log.Error(node.position, stack.Refusal());
    return log.Stopped();
  }

  // Whether a first pass has to find the types of bare buffers.
  bool NeedsTrial() const { return syntax.hasBareBuffer || runtime.sharesBuffers; }

  // Makes something that the code needs. Null ends the compile.
  template <class T>
  T* Retained(T* made) {
    if (made) {
      code.Retain(made);
    } else {
      log.OutOfMemory();
    }
    return made;
  }

  // Text that lives as long as the code.
  const char* Lasting(std::string_view text) {
    const String* string = Retained(runtime.heap.Intern(text));
    return string ? string->Chars() : "";
  }

  Runtime& runtime;
  Script& script;  // During a reload, its code is still the old.
  CompiledScript& code;
  const Syntax& syntax;
  CompileLog& log;
  NameMap<Meaning> environment;
  NameMap<Layout> bareTypes;                // What the trial pass found out,
  NameMap<Meaning> sharedTypes;             // and the same for the bare buffers of the environment.
  const NameMap<bool>* siblings = nullptr;  // The scripts of a folder: true if it will exist, false if it is to go.
  StackWatch stack;
  bool isTrial = false;  // This pass only looks for the types of bare buffers. Its code is thrown away.
};

class Names {
 public:
  explicit Names(Unit& unit)
      : unit_(unit), known_(unit.runtime.heap.GetMemory()), inRoutine_(unit.runtime.heap.GetMemory()) {}

  // Good until the next name is looked up or declared.
  Meaning& Find(std::string_view name) {
    Meaning* meaning = inRoutine_.IsEmpty() ? nullptr : inRoutine_.Find(name);
    if (!meaning) meaning = known_.Find(name);
    return meaning ? *meaning : *known_.Insert(name, InEnvironment(name)).value;
  }

  Meaning& Use(std::string_view name) {
    Meaning& meaning = Find(name);
    meaning.isUsed = true;
    return meaning;
  }

  // False, with an error, if the script has declared that name before.
  bool Declare(const Node& node, Meaning meaning) {
    const std::string_view name = unit_.syntax.Spelling(node);
    meaning.isLocal = true;
    const bool isInner = meaning.kind == Meaning::Kind::InnerLabel || meaning.kind == Meaning::Kind::Parameter;
    Meaning& entry = *(isInner || inRoutine_.Find(name) ? inRoutine_ : known_).Insert(name, {}).value;
    if (!entry.isLocal) {
      entry = meaning;
      return true;
    }
    const bool isLabel = entry.kind == Meaning::Kind::Label || entry.kind == Meaning::Kind::InnerLabel;
    unit_.Error(node, Join(Quote(name), " is already declared in this script, as a ",
                           isLabel                                  ? "label"
                           : entry.kind == Meaning::Kind::Parameter ? "parameter"
                                                                    : "buffer",
                           isLabel ? "" : "; to change its value, use Set_p"));
    return false;
  }

  // Forgets the parameters and labels of the routine before.
  SCRIPTENGINE_COLD void BeginRoutine() { inRoutine_ = NameMap<Meaning>(unit_.runtime.heap.GetMemory()); }

  // Of an unknown name with dots, the longest start that is a variable; empty if there is none.
  SCRIPTENGINE_COLD std::string_view VariableBeforeDot(std::string_view name) {
    constexpr int kMostFields = 64;  // Each try reads the whole name.
    for (int tries = 0; tries < kMostFields && name.rfind('.') != name.npos; ++tries) {
      name = name.substr(0, name.rfind('.'));
      const Meaning::Kind kind = name.empty() ? Meaning::Kind::Unknown : Find(name).kind;
      if (kind == Meaning::Kind::Variable || kind == Meaning::Kind::Parameter || kind == Meaning::Kind::Broken)
        return name;
    }
    return {};
  }

  SCRIPTENGINE_COLD void Excuse(const Node& dropped) {
    known_.Insert(unit_.syntax.Spelling(dropped), {Meaning::Kind::Broken});
  }

  // A name that Compile_pp will give to a script. `name` must outlive this.
  SCRIPTENGINE_COLD void Promise(String& name) {
    known_.Insert(name.View(), {Meaning::Kind::Script, false, {}, 0, Value::Of(Tag::String, &name)});
  }

  // An error, or in lenient mode a warning that says what is done instead.
  SCRIPTENGINE_COLD void ReportUnknown(const Node& node) {
    const bool lenient = unit_.runtime.options.lenient;
    if (unit_.isTrial || (lenient && !unit_.log.WantsWarnings())) return;
    const std::string_view name = unit_.syntax.Spelling(node);
    if (!lenient && std::exchange(Find(name).isReported, true)) return;
    const bool isCall = node.kind == NodeKind::Call;
    const std::string unknown = Join(isCall ? "unknown function " : "unknown name ", Quote(name));
    const std::string hint = unit_.log.WantsSuggestions() ? Hint(name) : "";
    if (!lenient) return unit_.Error(node, Join(unknown, hint));
    unit_.Warning(node, Join(unknown, isCall ? " is left out" : " is taken as 0", hint));
  }

  // For a buffer that is a statement, once all uses are known. One that nothing uses was meant as something else if
  // its name is that of a function or a variable, or ends as an assignment begins.
  SCRIPTENGINE_COLD void CheckMeantAsBuffer(const Node& buffer) {
    const std::string_view name = unit_.syntax.Spelling(buffer);
    const Value hidden = Hidden(name);
    const Variable* variable = AsVariable(hidden);
    // The built-ins from Element on have names that a script of settings may well give to a buffer.
    const Optional<BuiltinId> builtin = LanguageBuiltin(name);
    if (name.back() != '=' && hidden.IsNil() && !(builtin && *builtin < BuiltinId::Element)) return;
    // The script has itself declared it to others, before a reload.
    if (variable && variable->owned && unit_.script.code && unit_.script.code->buffers.Find(name)) return;
    const bool isUsed = Find(name).isUsed;
    if (isUsed && !variable) return;
    const std::string message =
        name.back() == '=' ? Join("this declares a buffer named ", Quote(name), AdviceOnAssignment(name))
                           : Join("this declares a new buffer that hides the registered ", HiddenAdvice(name, hidden));
    if (isUsed || unit_.runtime.options.lenient) {
      unit_.Warning(buffer, message);
    } else {
      unit_.Error(buffer, message);
    }
  }

 private:
  // What the environment has under that name, by way of __index tables too. No handler is called.
  SCRIPTENGINE_NOINLINE Value Hidden(std::string_view name) const {
    constexpr int kLongestChain = 100;
    Heap& heap = unit_.runtime.heap;
    Table* table = unit_.code.environment;
    for (int step = 0; step < kLongestChain; ++step) {
      if (const Value value = heap.RawGet(table, name); !value.IsNil()) return value;
      const Value* next = heap.HandlerIn(table->metatable, Metamethod::Index);
      if (!next || next->tag != Tag::Table) break;
      table = AsTable(*next);
    }
    return {};
  }

  SCRIPTENGINE_COLD static std::string HiddenAdvice(std::string_view name, const Value& hidden) {
    const std::string plain = Escaped(name);
    if (AsVariable(hidden))
      return Join("variable ", Quote(name), "; to assign to the variable, write Set_p(", plain, ", value)");
    if (hidden.IsNil() || hidden.tag == Tag::Function)
      return Join("function ", Quote(name), "; to call it, write ", plain, "(...)");
    return Join("constant ", Quote(name),
                ", which cannot be assigned to; a variable is registered with &, and set with Set_p");
  }

  SCRIPTENGINE_NOINLINE Meaning InEnvironment(std::string_view name) {
    if (!unit_.NeedsTrial()) return LookUp(name);
    if (const Meaning* typed = unit_.isTrial ? nullptr : unit_.sharedTypes.Find(name)) return *typed;
    const Meaning* earlier = unit_.environment.Find(name);
    return earlier ? *earlier : *unit_.environment.Insert(name, LookUp(name)).value;
  }

  // A name that the host registered hides one of the language's; one that __index would supply does not.
  Meaning LookUp(std::string_view name) {
    Heap& heap = unit_.runtime.heap;
    if (const bool* willExist = unit_.siblings ? unit_.siblings->Find(name) : nullptr) {
      return *willExist ? ScriptNamed(name) : Meaning();
    }
    Value value = heap.RawGet(unit_.code.environment, name);
    if (value.IsNil()) {
      if (const auto id = LanguageBuiltin(name)) return {Meaning::Kind::Builtin, false, *id};
      if (name == "true" || name == "false")
        return {Meaning::Kind::Value, false, {}, 0, Value::Boolean(name == "true")};
      const Result<Value> found = heap.Lookup(unit_.code.environment, name);
      if (!found) {
        unit_.log.Error(unit_.syntax.file.PositionOf(name.data()), found.Propagate());
        return Meaning{Meaning::Kind::Broken};
      }
      if ((value = *found).IsNil()) return MemberOfType(name);
    }
    switch (RoleOf(value)) {
      case Role::EntryPoint: {
        const auto& named = *static_cast<const EntryPoint*>(value.object);
        const CompiledScript::Entry* entry =
            named.label && named.script->code ? named.script->code->entries.Find(named.Name()) : nullptr;
        RoutineForm* form = entry && entry->form ? unit_.Retained(entry->form) : nullptr;
        Meaning meaning = ScriptNamed(name);
        meaning.form = form;
        return meaning;
      }
      case Role::Builtin:
        unit_.code.Retain(value);
        return {Meaning::Kind::Builtin, false, static_cast<Builtin*>(value.object)->id, 0, value};
      case Role::Variable: {
        unit_.code.Retain(value);
        const Variable& variable = *AsVariable(value);
        const bool bare = variable.owned && variable.layout == Layout();
        return {Meaning::Kind::Variable, false, {}, 0, value, variable.layout, bare};
      }
      default: unit_.code.Retain(value); return {Meaning::Kind::Value, false, {}, 0, value};
    }
  }

  // The script itself is not kept, or each version would hold on to the one before.
  Meaning ScriptNamed(std::string_view name) {
    String* kept = unit_.Retained(unit_.runtime.heap.Intern(name));
    return {kept ? Meaning::Kind::Script : Meaning::Kind::Broken, false, {}, 0, Value::Of(Tag::String, kept)};
  }

  // The enum whose name stands before the last dot, or null.
  const NamedType* EnumOf(std::string_view name) const {
    const NamedType* type =
        name.find('.') == name.npos ? nullptr : unit_.runtime.names.Find(name.substr(0, name.rfind('.')));
    return type && type->type->kind == TypeKind::Number ? type : nullptr;
  }

  // "Entity.Hurt", or "Format.Argb32", whose layout tells its enum.
  SCRIPTENGINE_COLD Meaning MemberOfType(std::string_view name) const {
    NamedTypeTable* table = unit_.runtime.names.Table();
    if (const Value functions = table ? CallVirtual(&NamedTypeTable::FunctionsNamed, *table, name) : Value();
        !functions.IsNil()) {
      return {unit_.Retained(functions.object) ? Meaning::Kind::Value : Meaning::Kind::Broken, false, {}, 0, functions};
    }
    const NamedType* type = EnumOf(name);
    if (!type) return {};
    for (const NamedConstant& constant : type->constants) {
      if (constant.name != name.substr(type->name.size() + 1)) continue;
      return {Meaning::Kind::Value,    false, {}, 0, NumberValue(type->type->scalar, constant.bits),
              {Shape::One, type->type}};
    }
    return {};
  }

  // Whether the name is two arguments with only a blank between them.
  SCRIPTENGINE_COLD bool IsRunTogether(std::string_view name) const {
    const auto isArgument = [&](std::string_view word) {
      const Meaning* meaning = inRoutine_.Find(word) ? inRoutine_.Find(word) : known_.Find(word);
      return IsLiteral(word) || (meaning && meaning->kind != Meaning::Kind::Unknown) || !Hidden(word).IsNil();
    };
    const std::size_t first = name.find_first_of(" \t");
    return first != name.npos && isArgument(name.substr(0, first)) &&
           isArgument(name.substr(name.find_last_of(" \t") + 1));
  }

  SCRIPTENGINE_COLD std::string Hint(std::string_view name) const {
    const Node* routine = nullptr;
    for (const Node& node : unit_.syntax.nodes) {
      if (node.kind == NodeKind::Routine) routine = &node;
      if ((node.kind != NodeKind::Buffer && node.kind != NodeKind::Label) || unit_.syntax.Spelling(node) != name)
        continue;
      if (node.kind == NodeKind::Buffer && (!routine || &node >= routine->Next()))
        return "; a buffer is known only after its declaration";
      if (!routine) continue;
      return Join("; it is a ", node.kind == NodeKind::Label ? "label" : "parameter", " of the routine ",
                  Quote(unit_.syntax.Spelling(*routine)), ", and nothing outside that can ",
                  node.kind == NodeKind::Label ? "jump into it" : "see it");
    }
    if (const NamedType* type = EnumOf(name)) {
      NearestName nearest(name.substr(type->name.size() + 1));
      for (const NamedConstant& constant : type->constants) nearest.Consider(constant.name);
      return Join("; the enum ", Quote(type->name), " has no such value", nearest.Suggestion());
    }
    for (auto id = static_cast<std::size_t>(BuiltinId::Add); id < std::size(kBuiltinForms); ++id) {
      if (kBuiltinForms[id].name == name) return "; it is a standard function, which the host gives with OpenStandard";
    }
    if (const char* advice = AdviceOnForeignSyntax(name)) return Join("; ", advice);
    if (IsRunTogether(name)) return "; is a ',' missing at the blank?";
    NearestName nearest(name);
    known_.ForEach([&](std::string_view other, const Meaning& meaning) {
      if (meaning.kind != Meaning::Kind::Unknown) nearest.Consider(other);
    });
    inRoutine_.ForEach([&](std::string_view other, const Meaning&) { nearest.Consider(other); });
    for (std::size_t id = 0; id < static_cast<std::size_t>(BuiltinId::Declare); ++id)
      nearest.Consider(kBuiltinForms[id].name);
    unit_.runtime.heap.ForEach(unit_.code.environment, [&](const Value& key, const Value&) {
      if (key.tag == Tag::String) nearest.Consider(AsString(key)->View());
    });
    const std::string suggestion = nearest.Suggestion();
    return suggestion.empty() ? "; declare it, or have the host register it before the script compiles" : suggestion;
  }

  Unit& unit_;
  NameMap<Meaning> known_;
  NameMap<Meaning> inRoutine_;  // The parameters and labels of the one that is being compiled.
};

}  // namespace scriptengine::detail::sequence
