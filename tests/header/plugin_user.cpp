// A host whose engines are first used by a library, which must leave nothing of its own code or data in them.
#include <dlfcn.h>

#include <fstream>
#include <iterator>
#include <string>

#include "plugin.h"
#include "use.h"

namespace {

using scriptengine::Backend;
using scriptengine::Engine;

constexpr const char* kPlugin = "./plugin.so";

bool PluginIsMapped() {
  std::ifstream maps("/proc/self/maps");
  return std::string(std::istreambuf_iterator<char>(maps), {}).find("/plugin.so") != std::string::npos;
}

int UseAfterPlugin(Engine& engine, Backend expected) {
  static Knight knight;
  static std::string seen;
  void* plugin = dlopen(kPlugin, RTLD_NOW);
  EXPECT(plugin && PluginIsMapped());
  reinterpret_cast<decltype(&RegisterFromPlugin)>(dlsym(plugin, "RegisterFromPlugin"))(engine, &seen);
  EXPECT(dlclose(plugin) == 0 && !PluginIsMapped());

  seen.clear();
  engine.Register("Hero", [] { return &knight; });
  engine.Register("Look", [](const Named* named, const Armed* armed, const Living& living, int number, void* text) {
    for (const int part : {named->name, armed->weapon, living.health, number}) {
      *static_cast<std::string*>(text) += std::to_string(part) + " ";
    }
  });
  auto script = engine.Compile("Look(Hero(), Hero(), Hero(), Answer, Address)");
  EXPECT(script && script->UsedBackend() == expected);
  EXPECT(script->Run() && seen == "1 2 3 42 ");
  return 0;
}

}  // namespace

int main() {
  Engine fresh;
  EXPECT(UseAfterPlugin(fresh, Backend::Jit) == 0);
  EXPECT(UseAfterPlugin(ScriptEngine, Backend::Jit) == 0);
  // Choosing the interpreter is a use by the host, but the heap is still made by the library's call.
  Engine interpreting(scriptengine::Options{Backend::Interpreter});
  return UseAfterPlugin(interpreting, Backend::Interpreter);
}
