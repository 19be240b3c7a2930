// What each name means in one pass over a script: its labels and buffers, then its environment. Whatever is found is
// kept alive by the script, and looked up only once.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "binding/stack_gauge.h"
#include "sequence/advice.h"
#include "sequence/builtin.h"
#include "sequence/driver.h"
#include "sequence/literal.h"
#include "sequence/syntax.h"
#include "support/compile_log.h"
#include "support/nearest_name.h"

namespace scriptengine::detail::sequence {

struct Meaning {
  enum class Kind : std::uint8_t {
    Unknown,
    Broken,  // Its declaration was wrong, and that has been said.
    Label,
    Variable,
    Script,  // Of another script; the value is the name, which is looked up at each call.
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
  bool isReported = false;  // It is unknown, and an error has said so.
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
        gauge(runtime) {}

  SCRIPTENGINE_COLD void Error(const Node& node, std::string message) {
    if (!isTrial) log.Error(node.position, std::move(message));
  }
  SCRIPTENGINE_COLD void Warning(const Node& node, std::string message) {
    if (!isTrial) log.Warning(node.position, std::move(message));
  }

  // Whether the compile has ended, for want of memory or of native stack to go into this node.
  bool GivesUpAt(const Node& node) {
    if (SCRIPTENGINE_UNLIKELY(gauge.IsSpent())) log.Error(node.position, gauge.Refusal());
    return log.Stopped();
  }

  // Whether a first pass has to find the types of bare buffers.
  bool NeedsTrial() const { return syntax.hasBareBuffer || runtime.sharesBuffers; }

  // Makes something that the code needs. Null ends the compile.
  template <class T>
  T* Kept(T* made) {
    if (made) {
      code.Keep(made);
    } else {
      log.OutOfMemory();
    }
    return made;
  }

  // Text that lives as long as the code.
  const char* Lasting(std::string_view text) {
    const String* string = Kept(runtime.heap.Intern(text));
    return string ? string->Chars() : "";
  }

  Runtime& runtime;
  Script& script;  // During a reload, its code is still the old.
  CompiledScript& code;
  const Syntax& syntax;
  CompileLog& log;
  NameMap<Meaning> environment;
  NameMap<Layout> bareTypes;     // What the trial pass found out,
  NameMap<Meaning> sharedTypes;  // and the same for the bare buffers of the environment.
  StackGauge gauge;
  bool isTrial = false;  // This pass only looks for the types of bare buffers. Its code is thrown away.
};

class Names {
 public:
  explicit Names(Unit& unit) : unit_(unit), known_(unit.runtime.heap.GetMemory()) {}

  // Good until the next name is looked up or declared.
  Meaning& Find(std::string_view name) {
    Meaning* meaning = known_.Find(name);
    return meaning ? *meaning : *known_.Insert(name, InEnvironment(name)).first;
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
    Meaning& entry = *known_.Insert(name, {}).first;
    if (!entry.isLocal) return entry = meaning, true;
    unit_.Error(node, Join(Quote(name), " is already declared in this script, as a ",
                           entry.kind == Meaning::Kind::Label ? "label" : "buffer",
                           entry.kind == Meaning::Kind::Label ? "" : "; to change its value, use Set_p"));
    return false;
  }

  void Excuse(const Node& dropped) { known_.Insert(unit_.syntax.Spelling(dropped), {Meaning::Kind::Broken}); }

  // A name that Compile_pp will give to a script. `name` must outlive this.
  void Promise(String& name) {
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
  void CheckMeantAsBuffer(const Node& buffer) {
    const std::string_view name = unit_.syntax.Spelling(buffer);
    const Value hidden = Hidden(name);
    const Variable* variable = AsVariable(hidden);
    if (name.back() != '=' && hidden.IsNil() && !LanguageBuiltin(name)) return;
    // The script has itself declared it to others, before a reload.
    if (variable && variable->owned && unit_.script.code && unit_.script.code->buffers.Find(name)) return;
    const bool isUsed = Find(name).isUsed;
    if (isUsed && !variable) return;
    const std::string message =
        name.back() == '=' ? Join("this declares a buffer named ", Quote(name), AdviceOnAssignment(name))
                           : Join("this declares a new buffer that hides the registered ", HiddenAdvice(name, hidden));
    isUsed || unit_.runtime.options.lenient ? unit_.Warning(buffer, message) : unit_.Error(buffer, message);
  }

 private:
  // What the environment has under that name, by way of __index tables too. No handler is called.
  Value Hidden(std::string_view name) const {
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
    return earlier ? *earlier : *unit_.environment.Insert(name, LookUp(name)).first;
  }

  // A name that the host registered hides one of the language's; one that __index would supply does not.
  Meaning LookUp(std::string_view name) {
    Heap& heap = unit_.runtime.heap;
    Value value = heap.RawGet(unit_.code.environment, name);
    if (value.IsNil()) {
      if (const auto id = LanguageBuiltin(name)) return {Meaning::Kind::Builtin, false, *id};
      if (name == "true" || name == "false")
        return {Meaning::Kind::Value, false, {}, 0, Value::Boolean(name == "true")};
      const Result<Value> found = heap.Lookup(unit_.code.environment, name);
      if (!found)
        return unit_.log.Error(unit_.syntax.file.PositionOf(name.data()), found.Propagate()),
               Meaning{Meaning::Kind::Broken};
      if ((value = *found).IsNil()) return {};
    }
    switch (RoleOf(value)) {
      case Role::EntryPoint:  // The script itself is not kept, or each version would hold on to the one before.
        value = Value::Of(Tag::String, unit_.Kept(heap.Intern(name)));
        return {value.object ? Meaning::Kind::Script : Meaning::Kind::Broken, false, {}, 0, value};
      case Role::Builtin:
        unit_.code.Keep(value);
        return {Meaning::Kind::Builtin, false, static_cast<Builtin*>(value.object)->id, 0, value};
      case Role::Variable: {
        unit_.code.Keep(value);
        const Variable& variable = *AsVariable(value);
        const bool bare = variable.owned && variable.layout == Layout();
        return {Meaning::Kind::Variable, false, {}, 0, value, variable.layout, bare};
      }
      default: unit_.code.Keep(value); return {Meaning::Kind::Value, false, {}, 0, value};
    }
  }

  // Whether the name is two arguments with only a blank between them.
  bool IsRunTogether(std::string_view name) const {
    const auto isArgument = [&](std::string_view word) {
      const Meaning* meaning = known_.Find(word);
      return IsLiteral(word) || (meaning && meaning->kind != Meaning::Kind::Unknown) || !Hidden(word).IsNil();
    };
    const std::size_t first = name.find_first_of(" \t");
    return first != name.npos && isArgument(name.substr(0, first)) &&
           isArgument(name.substr(name.find_last_of(" \t") + 1));
  }

  SCRIPTENGINE_COLD std::string Hint(std::string_view name) const {
    for (const Node& node : unit_.syntax.nodes) {
      if (node.kind == NodeKind::Buffer && unit_.syntax.Spelling(node) == name) {
        return "; a buffer is known only after its declaration";
      }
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
    for (std::size_t id = 0; id < static_cast<std::size_t>(BuiltinId::Declare); ++id)
      nearest.Consider(kBuiltinForms[id].name);
    unit_.runtime.heap.ForEach(unit_.code.environment, [&](const Value& key, const Value&) {
      if (key.tag == Tag::String) nearest.Consider(static_cast<const String*>(key.object)->View());
    });
    const std::string suggestion = nearest.Suggestion();
    return suggestion.empty() ? "; declare it, or have the host register it before the script compiles" : suggestion;
  }

  Unit& unit_;
  NameMap<Meaning> known_;
};

}  // namespace scriptengine::detail::sequence
