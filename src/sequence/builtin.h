// The functions that the compiler knows by name and turns into code of its own.
#pragma once

#include <cstdint>
#include <string_view>

#include "runtime/runtime.h"
#include "support/optional.h"

namespace scriptengine::detail::sequence {

enum class BuiltinId : std::uint8_t {
  // Part of the language, whatever a script's environment holds.
  Return,
  ReturnIfZero,
  ReturnIfNotZero,
  Jump,
  JumpIfZero,
  JumpIfNotZero,
  SaveResult,
  Copy,
  Set,
  Value,
  Offset,
  Suspend,
  Element,
  Repeat,
  Defer,
  // In the globals, since they reach outside the script and an allow-list may withhold them.
  Declare,
  NewVar,
  Compile,
  // In the globals after OpenStandard. The first five are in the order of Operator.
  Add,
  Subtract,
  Multiply,
  Divide,
  Modulo,
  And,
  Or,
  Equal,
  Less,
  LessEqual,
  Not,
  Print,
};

struct BuiltinForm {
  std::string_view name;
  int arguments;  // -1 for any number.
  const char* parameters;
};

inline constexpr BuiltinForm kBuiltinForms[] = {
    {"Return", 0, ""},
    {"ReturnIfZero", 0, ""},
    {"ReturnIfNotZero", 0, ""},
    {"Jump_p", 1, "label"},
    {"JumpIfZero_p", 1, "label"},
    {"JumpIfNotZero_p", 1, "label"},
    {"SaveResult_p", 1, "variable"},
    {"Copy_ppi", 3, "to, from, bytes"},
    {"Set_p", 2, "variable, value"},
    {"Value_p", 1, "variable"},
    {"Offset_pi", 2, "variable, bytes"},
    {"Yield", 0, ""},
    {"Element_pi", 2, "array, index"},
    {"Repeat", -1, "count, label, ..."},
    {"Defer", 1, "call"},
    {"Declare_pi", 2, "\"name\", value"},
    {"NewVar_pi", 2, "\"name\", bytes"},
    {"Compile_pp", 2, "\"path\", \"name\""},
    {"Add", 2, "a, b"},
    {"Subtract", 2, "a, b"},
    {"Multiply", 2, "a, b"},
    {"Divide", 2, "a, b"},
    {"Modulo", 2, "a, b"},
    {"And", 2, "a, b"},
    {"Or", 2, "a, b"},
    {"Equal", 2, "a, b"},
    {"Less", 2, "a, b"},
    {"LessEqual", 2, "a, b"},
    {"Not", 1, "a"},
    {"Print", -1, "..."},
};
static_assert(std::size(kBuiltinForms) == static_cast<std::size_t>(BuiltinId::Print) + 1);

constexpr const BuiltinForm& FormOf(BuiltinId id) { return kBuiltinForms[static_cast<std::size_t>(id)]; }

inline Optional<BuiltinId> LanguageBuiltin(std::string_view name) {
  for (std::uint8_t id = 0; id < static_cast<std::uint8_t>(BuiltinId::Declare); ++id) {
    if (kBuiltinForms[id].name == name) return static_cast<BuiltinId>(id);
  }
  return std::nullopt;
}

// A built-in that has a place in the globals.
class Builtin : public Native {
 public:
  explicit Builtin(BuiltinId which, const Callee* work = nullptr) : id(which), helper(work) {
    role = static_cast<std::uint8_t>(Role::Builtin);
  }

  int Call(Stack& stack) override {
    return stack.Error(Join(FormOf(id).name, " can be called only by a sequence script"));
  }

  BuiltinId id;
  const Callee* helper;  // What the engine does for Compile_pp.
};

}  // namespace scriptengine::detail::sequence
