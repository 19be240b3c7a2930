// Fills an engine with stand-ins for the names in an API file, so that scripts can be compiled against them. No
// stand-in does anything, so such an engine must never run a script.
#pragma once

#include <cstdlib>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "ScriptEngine.h"
#include "runtime/signature_text.h"

namespace api {

// What the stand-ins point to.
struct ApiStore {
  scriptengine::detail::Memory memory{{}, scriptengine::Limits().memoryBytes};
  std::map<std::string, scriptengine::detail::Type> classes;  // And enums.
  std::deque<scriptengine::detail::Type> types;
  std::map<const scriptengine::detail::Type*, scriptengine::detail::Container> containers;  // Without their functions.
  std::deque<scriptengine::detail::OwnedSignature> signatures;
  std::vector<std::unique_ptr<void, decltype(&std::free)>> variables;
};

// An API file lists the built-ins that a new engine has, unless its host took them away.
void ClearGlobals(scriptengine::Engine& engine);

// Each wrong line goes to the engine's handler. The store must outlive the engine.
bool ReadApi(scriptengine::Engine& engine, ApiStore& store, std::string_view text, std::string_view name);

}  // namespace api
