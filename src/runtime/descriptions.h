// The help texts and parameter names that Engine::Describe has given to the host's names. Each is one string in a
// table: the help, and then each parameter after a zero byte.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/overloads.h"
#include "support/nearest_name.h"

namespace scriptengine::detail {

class Description {
 public:
  explicit Description(std::string_view packed = {}) : packed_(packed) {}

  // A classic file may spell the name in any letter case.
  SCRIPTENGINE_COLD static Description Of(const Runtime& runtime, std::string_view name) {
    if (!runtime.descriptions) return Description();
    Value found = runtime.heap.RawGet(runtime.descriptions, name);
    if (found.IsNil() && runtime.heap.RawGet(runtime.heap.Globals(), name).IsNil()) {
      runtime.heap.ForEach(runtime.descriptions, [&](const Value& key, const Value& value) {
        if (EqualIgnoringCase(AsString(key)->View(), name)) found = value;
      });
    }
    return Description(found.IsNil() ? std::string_view() : AsString(found)->View());
  }

  std::string_view Help() const { return packed_.substr(0, packed_.find('\0')); }
  std::size_t ParameterCount() const {
    return static_cast<std::size_t>(std::count(packed_.begin(), packed_.end(), '\0'));
  }

  // Empty if it has no name.
  std::string_view Parameter(std::size_t index) const {
    std::string_view rest = packed_;
    for (std::size_t passed = 0; passed <= index; ++passed)
      rest.remove_prefix(std::min(rest.size(), Description(rest).Help().size() + 1));
    return Description(rest).Help();
  }

 private:
  std::string_view packed_;
};

// " (points)", to follow "argument 1 of 'Hurt'". Empty if the parameter has no name.
SCRIPTENGINE_COLD inline std::string ParameterNote(const Runtime& runtime, std::string_view function,
                                                   std::size_t index) {
  const std::string_view name = Description::Of(runtime, function).Parameter(index);
  return name.empty() ? "" : Join(" (", Escaped(name), ")");
}

// Gives `visit` each registered name, as in "Print", "Entity" and "Entity.Hurt", with the most arguments that it takes.
template <class Visit>
void ForEachDescribable(const Runtime& runtime, const Visit& visit) {
  const auto mostOf = [](const TypedFunction& function) -> std::size_t {
    return function.signature->variadic ? kMostSlots : function.signature->count;
  };
  runtime.heap.ForEach(runtime.heap.Globals(), [&](const Value& key, const Value& value) {
    const TypedFunction* typed = RoleOf(value) == Role::TypedFunction ? AsTypedFunction(value) : nullptr;
    if (key.tag == Tag::String) visit(AsString(key)->View(), typed ? mostOf(*typed) : kMostSlots);
  });
  runtime.names.ForEach([&](const NamedType& type) {
    visit(type.name, type.fields.size());
    for (const NamedField& field : type.fields) visit(Join(type.name, ".", field.name), 0);
    for (const NamedConstant& constant : type.constants) visit(Join(type.name, ".", constant.name), 0);
    for (const NamedFunction& member : type.functions)
      visit(Join(type.name, ".", member.name), mostOf(*member.function) - 1);
  });
}

// It replaces an earlier description. A failure has not been reported.
inline Result<> AddDescription(Runtime& runtime, std::string_view name, std::string_view help,
                               const std::vector<std::string>& parameters) {
  const auto refuse = [&](const std::string& cause) {
    return Fail(ErrorKind::Usage, Join("cannot describe ", Quote(name), ": ", cause));
  };
  bool isKnown = false;
  std::size_t most = 0;
  ForEachDescribable(runtime, [&](std::string_view known, std::size_t arguments) {
    isKnown = isKnown || known == name;
    if (known == name) most = std::max(most, arguments);
  });
  if (!isKnown) {
    NearestName nearest(name);
    ForEachDescribable(runtime, [&](std::string_view known, std::size_t) { nearest.Consider(known); });
    return refuse("no such name is registered" + nearest.Suggestion());
  }
  if (parameters.size() > most) return refuse(Join("it has only ", Plural(most, "parameter")));
  std::string packed(help);
  for (const std::string& parameter : parameters) packed += '\0' + parameter;
  if (Description(packed).ParameterCount() != parameters.size()) return refuse("a text has a zero byte in it");
  Heap& heap = runtime.heap;
  if (!runtime.descriptions) runtime.descriptions = heap.NewTable();
  String* text = runtime.descriptions ? heap.Intern(packed) : nullptr;
  if (text && heap.SetField(runtime.descriptions, name, Value::Of(Tag::String, text))) return {};
  return heap.GetMemory().Exhausted();
}

}  // namespace scriptengine::detail
