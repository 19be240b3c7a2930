// Compiles a Daedalus program, from one text or through .src lists. It then creates the instances, calls the
// functions and notes every variable, before and after a reload.
#include <algorithm>
#include <map>
#include <set>
#include <stdexcept>
#include <vector>

#include "session.h"
#include "targets.h"

namespace fuzz {
namespace {

using namespace scriptengine;

constexpr std::size_t kMostSymbols = 40;

struct Actor {
  int position = 0;
  int speed = 0;
  int health = 0;
  int state = 0;
};

struct World {
  Actor actors[4];
  int level = 1;
  float scale = 1.5F;
  std::string title = "Untitled";
};

void RegisterHost(Session& session, World& world) {
  session.Register("Level", &world.level);
  session.Register("Scale", &world.scale);
  session.Register("Title", &world.title);
  session.Register("Seven", 7);
  session.Register("Sum", [](int left, int right) { return left ^ right; });
  session.Register("Half", [](float value) { return value / 2; });
  session.Register("Next", [&world] { return world.level ^= 3; });
  session.Register("Say", [&session](int, const char* line) { session.Note(line); });
  session.Register("IntToString", [](int value) { return std::to_string(value); });
  session.Register("ConcatStrings", [](const std::string& a, const std::string& b) { return (a + b).substr(0, 99); });
  session.Register("ActorAt", [&world](int index) { return index < 0 ? nullptr : &world.actors[index % 4]; });
  session.Register("Same", [](RawInstance* instance) { return instance; });
  session.Register("Echo", [](const std::map<std::string, std::vector<int>>& stock) { return stock; });
  session.Register("Trace", [&session](int value) { return session.NoteNumber(value), value; });
  session.Register("Apply", [](const Function<int(int)>& function, int value) { return function(value); });
  session.Register("Ask", [] { return Pause(); });
  session.Register("Throw", [] { throw std::runtime_error("thrown"); });
  session.Register("Collect", [](Stack& stack) { return stack.Collect(); });
  session.Register("Run", [&session](std::string_view name) { return session.Run(name); });
}

// `holder` is a Module or an Instance.
template <class Holder>
void NoteValue(Session& session, const Holder& holder, const SymbolInfo& symbol) {
  for (int index = 0; index < std::clamp(symbol.arraySize, 1, 4); ++index) {
    if (symbol.type == SymbolType::String) {
      if (const auto text = holder.template Get<std::string>(symbol.name, index)) session.Note(*text);
    } else if (symbol.type == SymbolType::List) {
      if (const auto list = holder.template Get<std::vector<double>>(symbol.name, index))
        session.NoteNumber(static_cast<double>(list->size()));
    } else if (symbol.type != SymbolType::Reference) {
      if (const auto number = holder.template Get<double>(symbol.name, index)) session.NoteNumber(*number);
    }
  }
}

void Call(Session& session, Module& module, const SymbolInfo& function, const Instance& instance) {
  if (!module.Export(function.number, "Fuzzed")) return;
  Stack& stack = session.MainStack();
  stack.GetGlobal("Print");
  stack.GetGlobal("Fuzzed");
  for (const SymbolInfo& parameter : function.parts) {
    switch (parameter.type) {
      case SymbolType::String: stack.PushString("text"); break;
      case SymbolType::Reference: instance ? static_cast<void>(session.Push(stack, instance)) : stack.PushNil(); break;
      default: stack.PushInteger(stack.GetTop() + 1);
    }
  }
  stack.Call(static_cast<int>(function.parts.size()), 1);
  if (function.type != SymbolType::Reference) stack.Call(1, 0);
  stack.SetTop(0);
}

void RunEverything(Session& session, Module& module) {
  std::vector<SymbolInfo> symbols = module.Symbols();
  symbols.resize(std::min(symbols.size(), kMostSymbols));
  Instance latest;
  for (const SymbolInfo& symbol : symbols) {
    if (symbol.isTask && symbol.parts.empty()) module.Start(symbol.number);
    if (symbol.kind == SymbolKind::Function && symbol.hasBody) Call(session, module, symbol, latest);
    if (symbol.kind != SymbolKind::Instance) continue;
    const Result<Instance> created = module.Create(symbol.number);
    const std::optional<SymbolInfo> ofClass = module.FindSymbol(symbol.className);
    if (!created || !ofClass) continue;
    latest = *created;
    for (const SymbolInfo& member : ofClass->parts) NoteValue(session, latest, member);
  }
  for (int frame = 0; frame < 3; ++frame) {
    if (const Result<std::string> saved = frame == 1 ? module.Save() : std::string(); !saved->empty())
      module.Load(*saved);
    if (module.Tasks().size() < kMostSymbols) module.Update(0.5);
  }
  for (const SymbolInfo& symbol : symbols) {
    if (symbol.kind == SymbolKind::Variable || symbol.kind == SymbolKind::Constant) NoteValue(session, module, symbol);
  }
}

std::string Compare(const Options& options, const std::function<Result<Module>(Session&)>& compile,
                    const std::function<Result<>(Module&)>& reload) {
  return CompareBackEnds(options, [&](Session& session) {
    World world;
    RegisterHost(session, world);
    Result<Module> module = compile(session);
    if (!module) return;
    if (module->FindSymbol("Actor")) {
      module->Bind<Actor>("Actor", {{"position", &Actor::position},
                                    {"speed", &Actor::speed},
                                    {"health", &Actor::health},
                                    {"state", &Actor::state}});
    }
    RunEverything(session, *module);
    if (reload(*module) && module->TranslateAll()) RunEverything(session, *module);
  });
}

}  // namespace

std::string Daedalus(std::string_view input) {
  const auto [source, edited] = SplitParts(input);
  Options options;
  options.lenient = true;  // The compile takes the same path without it, and then runs less.
  return Compare(
      options, [source = source](Session& session) { return session.CompileDaedalus(source); },
      [text = edited.empty() ? source : edited](Module& module) {
        return module.Reload(text) ? Result<>() : module.Reload(text, Losses::Accept);
      });
}

std::string SourceList(std::string_view input) {
  auto [list, rest] = SplitParts(input);
  std::map<std::string, std::string> files = {{"game/main.src", std::string(list)}};
  while (!rest.empty()) {
    const auto [file, others] = SplitParts(rest);
    const std::size_t lineEnd = std::min(file.find('\n'), file.size());
    files.emplace(file.substr(0, lineEnd), file.substr(lineEnd));
    rest = others;
  }
  Options options;
  options.files.read = [&files](const std::string& path) -> Result<std::string> {
    const auto found = files.find(path);
    if (found == files.end()) return Fail("absent");
    return found->second;
  };
  options.files.list = [&files](const std::string& folder) -> Result<std::vector<std::string>> {
    std::set<std::string> names;
    for (const auto& [path, text] : files) {
      if (path.rfind(folder, 0) == 0)
        names.insert(path.substr(folder.size(), path.find('/', folder.size()) - folder.size()));
    }
    if (names.empty()) return Fail("absent");
    return std::vector<std::string>(names.begin(), names.end());
  };
  return Compare(
      options, [](Session& session) { return session.CompileDaedalusFile("game/main.src"); },
      [](Module& module) { return module.Reload(Losses::Accept); });
}

}  // namespace fuzz
