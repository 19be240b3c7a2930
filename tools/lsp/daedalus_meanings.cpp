// A program with errors has symbols whose types or values are unknown, so nothing here counts on them.
#include "daedalus_meanings.h"

#include <algorithm>
#include <utility>

#include "daedalus/check/host_types.h"
#include "daedalus/symbols/library.h"
#include "debug/parts.h"
#include "host_names.h"
#include "runtime/descriptions.h"

namespace lsp {
namespace {

using namespace scriptengine::detail;
using daedalus::DataType;
using daedalus::Symbol;
using daedalus::Takes;
using daedalus::TypeId;

std::string TypeAndName(const Symbol& symbol) {
  const std::string type = TypeName(symbol.type.Element());
  return Join(type, type.empty() ? "" : " ", symbol.Name(),
              symbol.type.IsArray() ? Join("[", symbol.type.Count(), "]") : "");
}

// " = 5", or nothing.
std::string ValueSuffix(daedalus::Unit& unit, const Symbol& constant) {
  constexpr std::size_t kMostShown = 8;
  const DataType type = constant.type;
  const bool isKnown = !constant.isPending && !constant.standsIn && !constant.IsHostVariable() &&
                       type.Element() != TypeId::Error && type != TypeId::Void && (constant.object || !type.IsArray());
  if (!isKnown) return {};
  const debug::Datum value = constant.object ? debug::ScriptPlace(&unit, type, AddressInCell(constant), nullptr, true)
                                             : debug::ScriptValue(&unit, type, constant.bits);
  const debug::Parts parts(unit.runtime);
  if (!debug::Parts::ItemCount(value)) return " = " + parts.Summary(value);
  std::string items;
  std::size_t count = 0;
  parts.ForEachItem(value, 0, [&](const debug::Datum& key, const debug::Datum& item) {
    const std::string entry = Join(debug::Parts::HasKeys(value) ? parts.Summary(key) + ": " : "", parts.Summary(item));
    items += Join(count > 0 ? ", " : "", count < kMostShown ? entry : "...");
    return count++ < kMostShown;
  });
  return Join(" = [", items, "]");
}

void SpellFunction(const Symbol& function, Meaning& meaning) {
  meaning.kind = function.IsMethod() ? Kind::Method : Kind::Function;
  meaning.declaration = Join(function.isTask ? "task " : "func ", TypeAndName(function));
  std::vector<std::string> parameters;
  for (const Symbol& local : Children(function)) {
    if (local.IsParameter() && local.Name() != "this")
      parameters.push_back(Join(function.isEdition2 ? "" : "var ", TypeAndName(local)));
  }
  AddParameters(meaning, std::move(parameters));
}

std::string TakesText(Takes takes, DataType owner) {
  constexpr const char* kPlain[] = {"void",   "bool",    "int",          "long", "float",
                                    "double", "string",  "list<string>", "bool", "seconds or Task",
                                    "number", "integer", "real"};
  if (takes < Takes::Self) return kPlain[static_cast<std::size_t>(takes)];
  if (takes == Takes::Self) return TypeName(owner);
  if (takes == Takes::Item) return TypeName(owner.Item());
  if (takes == Takes::Less) return Join("func(", TypeName(owner.Item()), ", ", TypeName(owner.Item()), ") bool");
  return takes == Takes::Key ? TypeName(owner.Key()) : Join("list<", TypeName(owner.Key()), ">");
}

Meaning ExplainLibrary(const daedalus::LibraryFunction& function, DataType owner) {
  const bool isProperty = (function.traits & daedalus::kIsProperty) != 0;
  Meaning meaning = {
      std::string(function.name),
      isProperty              ? Kind::Member
      : owner == TypeId::Void ? Kind::Function
                              : Kind::Method,
      Join(TakesText(function.result, owner), " ", owner == TypeId::Void ? "" : TypeName(owner) + ".", function.name)};
  meaning.isForeign = true;
  std::vector<std::string> parameters;
  for (const Takes takes : function.parameters) {
    if (takes != Takes::Void) parameters.push_back(TakesText(takes, owner));
  }
  if (!isProperty) AddParameters(meaning, std::move(parameters));
  return meaning;
}

}  // namespace

Meaning ExplainSymbol(daedalus::Unit& unit, const Symbol& symbol) {
  using daedalus::Kind;
  Runtime& runtime = unit.runtime;
  const bool isImported = symbol.external && symbol.number == 0;
  if (isImported && symbol.kind == Kind::Function) return ExplainHostValue(runtime, symbol.Name(), HostValueOf(symbol));
  const std::string_view parent = symbol.parent ? symbol.parent->Name() : "";
  const bool isEnumValue = symbol.parent && symbol.parent->kind == Kind::Enum;
  Meaning meaning = {std::string(symbol.OwnName())};
  meaning.position = isImported ? kNowhere : symbol.position;
  meaning.isForeign = symbol.external || symbol.standsIn || meaning.position == kNowhere;
  meaning.isLocal = symbol.isLocal;
  if (symbol.kind == Kind::Member || symbol.IsMethod() || isEnumValue) meaning.owner = parent;
  if (meaning.isForeign)
    meaning.help = Description::Of(runtime, isEnumValue ? Join(parent, ".", symbol.Name()) : symbol.Name()).Help();
  switch (symbol.kind) {
    case Kind::Function: SpellFunction(symbol, meaning); break;
    case Kind::Constant:
      meaning.kind = isEnumValue ? lsp::Kind::EnumValue : lsp::Kind::Constant;
      meaning.declaration = isEnumValue ? Join(parent, ".", symbol.Name(),
                                               symbol.isPending ? "" : Join(" = ", FromSlot<std::int32_t>(symbol.bits)))
                                        : Join("const ", TypeAndName(symbol), ValueSuffix(unit, symbol));
      break;
    case Kind::Variable:
    case Kind::Member:
      meaning.kind = symbol.kind == Kind::Member ? lsp::Kind::Member
                     : symbol.IsParameter()      ? lsp::Kind::Parameter
                                                 : lsp::Kind::Variable;
      meaning.declaration = "var " + TypeAndName(symbol);
      break;
    case Kind::Class:
    case Kind::Enum:
      meaning.kind = symbol.kind == Kind::Class ? lsp::Kind::Class : lsp::Kind::Enum;
      meaning.declaration = Join(symbol.kind == Kind::Class ? "class " : "enum ", symbol.Name(),
                                 parent.empty() ? "" : Join("(", parent, ")"));
      break;
    case Kind::Prototype:
    case Kind::Instance:
      meaning.kind = symbol.kind == Kind::Prototype ? lsp::Kind::Class : lsp::Kind::Variable;
      meaning.declaration =
          Join(symbol.kind == Kind::Prototype ? "prototype " : "instance ", symbol.Name(), "(", parent, ")");
      break;
  }
  if (symbol.external && !isImported) meaning.declaration.insert(0, "extern ");
  return meaning;
}

std::vector<Meaning> ForeignMembersOf(daedalus::Unit& unit, DataType type) {
  std::vector<Meaning> members;
  for (const daedalus::LibraryFunction& function : daedalus::kLibrary) {
    const bool isLengthOfArray = type.IsArray() && function.id == daedalus::LibraryId::ListLength;
    if (type == function.owner || isLengthOfArray) members.push_back(ExplainLibrary(function, type));
  }
  if (!type.Host() || type == TypeId::Enum) return members;
  std::vector<const NamedType*> owners = {type.Host()};
  if (type.IsHostClass()) owners.assign(type.Info().imported->ancestors.begin(), type.Info().imported->ancestors.end());
  for (const NamedType* owner : owners) {
    for (Meaning& member : MembersOfHostType(unit.runtime, *owner)) {
      member.owner = owner->name;
      const auto hides = [&](const Meaning& nearer) { return nearer.name == member.name; };
      if (std::none_of(members.begin(), members.end(), hides)) members.push_back(std::move(member));
    }
  }
  return members;
}

}  // namespace lsp
