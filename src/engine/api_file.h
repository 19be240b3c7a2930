// Writes what an engine's globals hold as an API file, in the format that docs/tools.md gives. The text depends on
// nothing but the names and their types, so it can be kept under version control.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "binding/type_words.h"
#include "runtime/convert.h"
#include "runtime/descriptions.h"
#include "runtime/overloads.h"
#include "sequence/builtin.h"
#include "sequence/script.h"
#include "support/ordered_map.h"
#include "support/ranges.h"
#include "support/vector.h"

namespace scriptengine::detail {

class ApiWriter {
 public:
  explicit ApiWriter(Runtime& runtime) : runtime_(runtime) {}

  std::string Write() {
    OrderedMap<std::string_view, Value> globals;
    runtime_.heap.ForEach(runtime_.heap.Globals(), [&](const Value& key, const Value& value) {
      if (key.tag == Tag::String) globals.Insert(AsString(key)->View(), value);
    });
    std::string names;
    for (auto* global = globals.First(); global; global = globals.Next(global)) {
      names += Join(Name(global->key), ": ", Describe(global->value), "\n");
    }
    names += NamedTypeLines();
    names += RuleLines();
    names += DescriptionLines();
    for (const BaseClass& relation : runtime_.types.Bases()) {
      const std::string base = Spell(*relation.base);
      ClassOf(*relation.derived).traits += Join(", base ", base);
    }
    std::string text = "# ScriptEngine API\n";
    for (const Class& known : classes_) {
      if (known.type->IsEnum()) {
        text += Join("enum ", known.name, ": ", ScalarName(known.type->scalar), "\n");
        continue;
      }
      text += Join("class ", known.name, ": size ", known.type->size, known.type->isTrivial ? ", trivial" : "",
                   known.traits, "\n");
    }
    return text + names;
  }

 private:
  struct Class {
    const Type* type;
    std::string name;
    std::string traits;
  };

  struct Rule {
    bool operator<(const Rule& other) const {
      if (start != other.start) return start < other.start;
      return typeName != other.typeName ? typeName < other.typeName : number < other.number;
    }

    std::string start;
    std::string typeName;
    int number;  // It tells apart the rules for two types of one name.
  };

  static std::string Quoted(std::string_view text) {
    std::string quoted = "\"";
    for (const char character : text) {
      const auto byte = static_cast<unsigned char>(character);
      if (byte < ' ' || byte == '"' || byte == '\\') {
        constexpr const char* kDigits = "0123456789ABCDEF";
        quoted += Join("\\", kDigits[byte / 16], kDigits[byte % 16]);
      } else {
        quoted += character;
      }
    }
    return quoted + '"';
  }

  static std::string Name(std::string_view name) {
    const bool isWord = !name.empty() && AllOf(name, IsWordCharacter);
    return isWord ? std::string(name) : Quoted(name);
  }

  // Those of a value type matter only to `==`, which must tell the padding from fields that are not registered.
  static std::string FactsOf(const NamedType& named) {
    const TypeFacts& facts = named.facts;
    if (facts.isClass) return facts.knowsDynamicType ? ", dynamic" : facts.isPolymorphic ? ", polymorphic" : "";
    if (named.type->IsEnum()) return "";
    std::size_t count = 0;
    for (const NamedField& field : named.fields) count += field.type->size / Innermost(*field.type).size;
    return Join(", align ", named.type->alignment,
                facts.leastFields > count ? Join(", fields ", facts.leastFields) : "");
  }

  // Fields and values keep their order, which lists in braces follow.
  std::string NamedTypeLines() {
    OrderedMap<std::string_view, const NamedType*> sorted;
    runtime_.names.ForEach([&](const NamedType& named) { sorted.Insert(named.name, &named); });
    std::string text;
    for (auto* entry = sorted.First(); entry; entry = sorted.Next(entry)) {
      const std::string_view name = entry->key;
      const NamedType* named = entry->value;
      text += Join(named->facts.isClass ? "object " : "type ", name, ": ", Spell(*named->type), FactsOf(*named), "\n");
      for (const NamedField& field : named->fields) {
        text += Join("field ", name, ".", field.name, ": ", Spell(*field.type), " at ", field.offset,
                     field.isConst ? ", const" : "", "\n");
      }
      for (const NamedFunction& one : named->functions) {
        constexpr const char* kWords[] = {"method ", "getter ", "setter ", "operator "};
        text += Join(kWords[static_cast<std::size_t>(one.kind)], name, ".", Name(one.name), ": ",
                     Spell(*one.function->signature), "\n");
      }
      for (const NamedConstant& constant : named->constants) {
        text += Join("value ", name, ".", constant.name, ": ",
                     ExactNumberText(NumberValue(named->type->scalar, constant.bits)), "\n");
      }
    }
    return text;
  }

  // What FailOn and NeverNull have said.
  std::string RuleLines() {
    const NamedTypeTable* table = runtime_.names.Table();
    if (!table) return "";
    // Spelling a type may add a class, whose place in the file must not depend on the order of registration.
    OrderedMap<Rule, const Type*> rules;
    int count = 0;
    const auto add = [&](std::string start, const Type& type) {
      rules.Insert({std::move(start), type.spelling ? std::string(ObjectName(type)) : TypeText(type), count++}, &type);
    };
    for (const ResultCheck& check : table->typeChecks) add("failon *: ", *check.parameter);
    table->functionChecks.ForEach([&](std::string_view function, const ResultCheck& check) {
      add(Join("failon ", Name(function), ": "), *check.parameter);
    });
    for (const Type* pointee : table->neverNull) add("nevernull ", *pointee);
    std::string text;
    for (auto* rule = rules.First(); rule; rule = rules.Next(rule)) {
      text += Join(rule->key.start, Spell(*rule->value), "\n");
    }
    return text;
  }

  // What Describe has said of the names that are still there.
  std::string DescriptionLines() const {
    OrderedMap<std::string, Description> sorted;
    ForEachDescribable(runtime_, [&](std::string_view name, std::size_t) {
      const Value packed = runtime_.descriptions ? runtime_.heap.RawGet(runtime_.descriptions, name) : Value();
      if (!packed.IsNil()) sorted.Insert(std::string(name), Description(AsString(packed)->View()));
    });
    std::string text;
    for (auto* entry = sorted.First(); entry; entry = sorted.Next(entry)) {
      text += Join("describe ", Name(entry->key), ": ", Quoted(entry->value.Help()));
      for (std::size_t index = 0; index < entry->value.ParameterCount(); ++index)
        text += Join(", ", Name(entry->value.Parameter(index)));
      text += '\n';
    }
    return text;
  }

  // Any other enum is written as its underlying type, which is all that scripts can tell of it.
  bool IsKnownEnum(const Type& type) const {
    const NamedTypes& names = runtime_.names;
    return type.IsEnum() && (names.Find(type) || names.CheckFor("", type) || names.IsNeverNull(type));
  }

  std::string Describe(const Value& value) {
    if (IsNumeric(value)) return Join("constant ", ScalarName(NaturalScalar(value)), " ", ExactNumberText(value));
    if (value.tag == Tag::String) return Join("constant text ", Quoted(AsString(value)->View()));
    if (value.tag == Tag::LightUserdata) return Join("constant ", Spell(runtime_.types.PointerAt(value.hostType)));
    if (const Variable* variable = AsVariable(value)) return Describe(*variable);
    if (RoleOf(value) == Role::EntryPoint) return Describe(*static_cast<const sequence::EntryPoint*>(value.object));
    if (RoleOf(value) == Role::Builtin) {
      return Join("builtin ", FormOf(static_cast<sequence::Builtin*>(value.object)->id).name);
    }
    if (const Overloads* overloads = AsOverloads(value)) {
      std::string text = "overloads ";
      for (const TypedFunction* one : overloads->functions)
        text += Join(one == overloads->functions[0] ? "" : ", ", Spell(*one->signature));
      return text;
    }
    if (const TypedFunction* function = AsTypedFunction(value)) {
      return Join(function->IsPlainCode() ? "" : "closure ", Spell(*function->signature));
    }
    if (value.tag == Tag::Function || runtime_.heap.HandlerOf(value, Metamethod::Call)) return "callable";
    return value.tag == Tag::Table ? "table" : value.tag == Tag::Thread ? "thread" : "userdata";
  }

  // Scripts call a routine with its own parameters, whatever signature the host has asked for.
  std::string Describe(const sequence::EntryPoint& function) {
    const auto* entry = function.script->code->entries.Find(function.Name());
    return entry && entry->form ? Join("routine", SpellParameters(entry->form->GetSignature())) : "script";
  }

  std::string Describe(const Variable& variable) {
    const Layout layout = variable.layout;
    if (layout.shape == Shape::Dynamic) return "userdata";
    if (layout.shape == Shape::Raw || layout.IsList()) return Join("buffer ", variable.size);
    const Type array = {TypeKind::Array, kPointerScalar, false, false, false, variable.size, layout.type};
    return Join(variable.readOnly ? "readonly " : "variable ",
                Spell(layout.shape == Shape::One ? *layout.type : array));
  }

  std::string Spell(const Signature& signature) {
    const std::string result = Spell(*signature.result);
    return Join(ConventionPrefix(signature.convention), result, SpellParameters(signature));
  }

  std::string SpellParameters(const Signature& signature) {
    std::string text = "(";
    for (std::uint32_t index = 0; index < signature.count; ++index) {
      text += Join(index > 0 ? ", " : "", Spell(*signature.parameters[index]));
    }
    return Join(text, !signature.variadic ? "" : signature.count > 0 ? ", ..." : "...", ")");
  }

  std::string Spell(const Type& type) {
    switch (type.kind) {
      case TypeKind::Pointer:
        if (type.element->kind == TypeKind::Void && !type.toConst) return "pointer";
        if (type.element->isCharacter && type.toConst) return "text";
        [[fallthrough]];
      case TypeKind::Reference:
        return Join(Spell(*type.element), type.toConst ? " const" : "", type.kind == TypeKind::Pointer ? "*" : "&");
      case TypeKind::Array: {
        std::string bounds;
        for (const Type* array = &type; array->kind == TypeKind::Array; array = array->element) {
          bounds += Join("[", array->element->size > 0 ? array->size / array->element->size : 0, "]");
        }
        return Spell(Innermost(type)) + bounds;
      }
      case TypeKind::String: return "string";
      case TypeKind::StringView: return "string_view";
      case TypeKind::Pause: return "pause";
      case TypeKind::Callback: return Join("function<", Spell(*type.signature), ">");
      case TypeKind::Code: return Join("code<", Spell(*type.signature), ">");
      case TypeKind::Object: return ClassOf(type).name;
      case TypeKind::Void:
      case TypeKind::Number: break;
    }
    return IsKnownEnum(type) ? ClassOf(type).name : TypeText(type);
  }

  std::string ItemsOf(const Container& container) {
    if (container.IsSmartPointer())
      return Join(container.ownership == Ownership::Shared ? ", shared " : ", weak ", Spell(*container.item));
    const std::string keys = container.key ? Join(", keys ", Spell(*container.key)) : "";
    return Join(keys, ", items ", Spell(*container.item));
  }

  // The name of a class or enum is in quotes unless it starts with a capital, which no word of the format does.
  Class& ClassOf(const Type& type) {
    // The line of a container comes after those of its parts.
    const std::string items = type.container ? ItemsOf(*type.container) : "";
    std::string name(ObjectName(type));
    int namesakes = 0;
    for (Class& known : classes_) {
      if (ExactlySameType(*known.type, type)) {
        if (type.size > 0) known.type = &type;
        return known;
      }
      namesakes += ObjectName(*known.type) == name;
    }
    if (namesakes > 0) name += Join(" #", namesakes + 1);
    return classes_.emplace_back(Class{&type, name[0] >= 'A' && name[0] <= 'Z' ? Name(name) : Quoted(name), items});
  }

  Runtime& runtime_;
  UncountedVector<Class> classes_;  // In the order of first mention.
};

}  // namespace scriptengine::detail
