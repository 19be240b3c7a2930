// Spells the host's functions, variables and types, with what Engine::Describe has said of them.
#include "host_names.h"

#include <algorithm>
#include <utility>

#include "runtime/convert.h"
#include "runtime/descriptions.h"
#include "sequence/builtin.h"

namespace lsp {
namespace {

using namespace scriptengine::detail;

// `path` is the name that Describe knows it by.
Meaning Described(const Runtime& runtime, std::string_view name, const std::string& path, Kind kind,
                  std::string declaration) {
  Meaning meaning = {std::string(name), kind, std::move(declaration),
                     std::string(Description::Of(runtime, path).Help())};
  meaning.isForeign = true;
  return meaning;
}

// The parameters before `first` are not written in a call.
Meaning ExplainFunction(const Runtime& runtime, std::string_view name, const std::string& path,
                        const Signature& signature, std::uint32_t first) {
  Meaning meaning = Described(runtime, name, path, first > 0 ? Kind::Method : Kind::Function,
                              Join(TypeText(*signature.result), " ", path));
  const Description description = Description::Of(runtime, path);
  std::vector<std::string> parameters;
  for (std::uint32_t index = first; index < signature.count; ++index) {
    const std::string_view own = description.Parameter(index - first);
    parameters.push_back(Join(TypeText(*signature.parameters[index]), own.empty() ? "" : " ", own));
  }
  if (signature.variadic) parameters.emplace_back("...");
  AddParameters(meaning, std::move(parameters));
  return meaning;
}

}  // namespace

void AddParameters(Meaning& meaning, std::vector<std::string> parameters) {
  meaning.declaration += '(';
  for (const std::string& parameter : parameters)
    meaning.declaration += Join(&parameter == parameters.data() ? "" : ", ", parameter);
  meaning.declaration += ')';
  meaning.parameters = std::move(parameters);
}

Meaning ExplainHostValue(Runtime& runtime, std::string_view name, const Value& value) {
  const std::string path(name);
  if (const TypedFunction* function = AsTypedFunction(value))
    return ExplainFunction(runtime, name, path, *function->signature, 0);
  if (const Overloads* overloads = AsOverloads(value)) {
    Meaning meaning = ExplainFunction(runtime, name, path, *overloads->functions[0]->signature, 0);
    for (std::size_t index = 1; index < overloads->functions.size(); ++index)
      meaning.declaration +=
          '\n' + ExplainFunction(runtime, name, path, *overloads->functions[index]->signature, 0).declaration;
    return meaning;
  }
  if (const Variable* variable = AsVariable(value))
    return Described(runtime, name, path, Kind::Variable,
                     Join("var ", LayoutText(variable->layout, variable->size), " ", name));
  if (IsNumeric(value)) {
    return Described(runtime, name, path, Kind::Constant,
                     Join("const ", ScalarName(NaturalScalar(value)), " ", name, " = ", ExactNumberText(value)));
  }
  if (value.tag == Tag::String)
    return Described(runtime, name, path, Kind::Constant,
                     Join("const string ", name, " = \"", Escaped(AsString(value)->View()), "\""));
  if (value.tag != Tag::Function) return Described(runtime, name, path, Kind::Constant, value.IsNil() ? "" : path);
  Meaning meaning = Described(runtime, name, path, Kind::Function, path);
  const Description description = Description::Of(runtime, name);
  std::vector<std::string> parameters;
  for (std::size_t index = 0; index < description.ParameterCount(); ++index)
    parameters.emplace_back(description.Parameter(index));
  const bool isBuiltin = RoleOf(value) == Role::Builtin;
  if (parameters.empty())
    parameters.emplace_back(isBuiltin ? FormOf(static_cast<sequence::Builtin*>(value.object)->id).parameters : "...");
  AddParameters(meaning, std::move(parameters));
  return meaning;
}

Meaning ExplainHostType(const Runtime& runtime, const NamedType& type) {
  const bool isEnum = type.type->IsEnum();
  return Described(runtime, type.name, std::string(type.name), isEnum ? Kind::Enum : Kind::Class,
                   Join(isEnum ? "enum " : "class ", type.name));
}

std::vector<Meaning> MembersOfHostType(const Runtime& runtime, const NamedType& type) {
  std::vector<Meaning> members;
  const auto add = [&](std::string_view name, Kind kind, const std::string& before, const std::string& after) {
    const std::string path = Join(type.name, ".", name);
    members.push_back(Described(runtime, name, path, kind, Join(before, path, after)));
  };
  for (const NamedField& field : type.fields) add(field.name, Kind::Member, TypeText(*field.type) + " ", "");
  for (const NamedConstant& constant : type.constants)
    add(constant.name, Kind::EnumValue, "", " = " + ExactNumberText(NumberValue(type.type->scalar, constant.bits)));
  for (const NamedFunction& member : type.functions) {
    const Signature& signature = *member.function->signature;
    const auto known =
        std::find_if(members.begin(), members.end(), [&](const Meaning& one) { return one.name == member.name; });
    if (member.kind == FunctionKind::Method) {
      Meaning method = ExplainFunction(runtime, member.name, Join(type.name, ".", member.name), signature, 1);
      if (known != members.end()) {
        known->declaration += '\n' + method.declaration;
      } else {
        members.push_back(std::move(method));
      }
    } else if (member.kind != FunctionKind::Operator && known == members.end()) {
      add(member.name, Kind::Member,
          TypeText(member.kind == FunctionKind::Getter ? *signature.result : *signature.parameters[1]) + " ", "");
    }
  }
  return members;
}

void AddHostNames(Runtime& runtime, const Wants& wants, std::vector<Meaning>& meanings) {
  runtime.heap.ForEach(runtime.heap.Globals(), [&](const Value& key, const Value& value) {
    if (key.tag == Tag::String && wants(AsString(key)->View()))
      meanings.push_back(ExplainHostValue(runtime, AsString(key)->View(), value));
  });
  runtime.names.ForEach([&](const NamedType& type) {
    if (wants(type.name)) meanings.push_back(ExplainHostType(runtime, type));
  });
}

}  // namespace lsp
