// What the tests share.
#include "host.h"

#include <pthread.h>

#include <cstdlib>

#include "values/stack_access.h"

namespace test {

using namespace scriptengine;

#ifdef SCRIPTENGINE_SANITIZED
const std::size_t kStackScale = 10;
#else
const std::size_t kStackScale = 1;
#endif

namespace {

void LookInto(Debugger& debugger, const std::vector<Debugger::Variable>& variables, int depth) {
  for (const Debugger::Variable& variable : variables) {
    if (variable.children == 0 || depth == 0) continue;
    const auto children = debugger.Variables(variable.children, 0, 8);
    REQUIRE(children);
    LookInto(debugger, *children, depth - 1);
  }
}

// Steps through the first statements, and stops at every error. At each stop it looks at what the threads can see.
void LookAtEverything(Debugger& debugger) {
  debugger.OnStop([&debugger, stops = std::make_shared<int>(0)](const Debugger::Stop&) {
    const std::vector<Debugger::Thread> threads = debugger.Threads();
    for (std::size_t thread = 0; thread < threads.size() && thread < 4; ++thread) {
      const std::vector<Debugger::Frame> frames = debugger.Frames(threads[thread].id);
      for (std::size_t frame = 0; frame < frames.size() && frame < 3; ++frame)
        LookInto(debugger, *debugger.Scopes(frames[frame].id), 3);
    }
    return Debugger::Resumption{++*stops < 200 ? Debugger::Step::In : Debugger::Step::Continue};
  });
  debugger.Pause();
}

}  // namespace

Host::Host(Backend backend, Options options) : backend_(backend) {
  const bool isDebugged = std::getenv("SCRIPTENGINE_DEBUGGED") != nullptr;
  if (isDebugged) options.debug = options.coverage = true;
  if (isDebugged && std::getenv("SCRIPTENGINE_PROFILED")) options.profile = true;
  options.backend = backend;
  options.limits.nativeStackBytes *= kStackScale;
  OnDiagnostic([this](const Diagnostic& diagnostic) { diagnostics.push_back(diagnostic); });
  OnPrint([this](std::string_view line) { printed += line; });
  REQUIRE(Configure(std::move(options)));
  if (std::getenv("SCRIPTENGINE_STRESS")) {
    // Collecting for ever would take the tests that keep 200,000 objects quadratic time.
    detail::Heap& heap = detail::StackAccess::HeapOf(MainStack());
    heap.CollectAtNextAllocations(5000);
    heap.MoveStackAtEveryPush(true);
  }
  REQUIRE(OpenStandard());
  if (const auto debugger = isDebugged ? *GetDebugger() : nullptr) LookAtEverything(*debugger);
}

Script Host::Load(std::string_view source, std::string_view name) {
  Result<Script> script = Compile(source, name);
  REQUIRE_MESSAGE(script, script.Error().ToString());
  REQUIRE(script->UsedBackend() == backend_);
  return *script;
}

std::string Host::Output(std::string_view source) {
  printed.clear();
  Result<Script> script = Compile(source);
  if (script) REQUIRE(script->UsedBackend() == backend_);
  const Result<> result = script ? script->Run() : script.Propagate();
  return result ? printed : printed + std::to_string(result.Error().line) + ": " + result.Error().message;
}

std::size_t Host::BytesInUse() {
  const auto count = [&](CollectOp what) { return static_cast<std::size_t>(MainStack().Collect(what)); };
  return count(CollectOp::Count) * 1024 + count(CollectOp::CountBytes);
}

std::size_t Host::Collect() {
  MainStack().Collect();
  return BytesInUse();
}

std::string Repeated(std::string_view text, int times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

Options ReadingFrom(const Files& files) {
  Options options;
  options.files.read = [&files](const std::string& path) -> Result<std::string> {
    const auto found = files.find(path);
    if (found == files.end()) return Fail("not in the archive");
    return found->second;
  };
  return options;
}

void OnSmallStack(std::function<void()> body) {
  const auto start = [](void* function) -> void* { return (*static_cast<decltype(body)*>(function))(), nullptr; };
  pthread_attr_t attributes;
  pthread_t thread;
  REQUIRE(pthread_attr_init(&attributes) == 0);
  REQUIRE(pthread_attr_setstacksize(&attributes, kStackScale << 20) == 0);
  REQUIRE(pthread_create(&thread, &attributes, start, &body) == 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

}  // namespace test
