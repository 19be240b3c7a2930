// The members of Engine for the debugger, the profiler, coverage and help texts.
#pragma once

#include <memory>
#include <string>

#include "debug/monitored_backend.h"
#include "engine/core.h"
#include "engine/engine.h"
#include "runtime/descriptions.h"

namespace scriptengine {
namespace detail {

// A failure has been reported.
inline Result<std::shared_ptr<debug::Session>> OpenSession(Core& core, bool isOn, const char* option) {
  if (!isOn) return core.Misuse(Join("this needs an engine with Options::", option));
  const Result<Runtime*> runtime = core.Open();
  if (!runtime) return runtime.Propagate();
  return core.reporter.ReportingNoMemory([&]() -> Result<std::shared_ptr<debug::Session>> {
    if (const Result<Executor*> backend = core.OpenBackend(); !backend) return backend.Propagate();
    return static_cast<debug::Watcher*>((*runtime)->monitor)->session;
  });
}

}  // namespace detail

SCRIPTENGINE_API Result<std::shared_ptr<Debugger>> Engine::GetDebugger() {
  const auto session = detail::OpenSession(GetCore(), GetCore().options.debug, "debug");
  if (!session) return session.Propagate();
  return *session;
}

SCRIPTENGINE_API Result<ProfileReport> Engine::GetProfile() {
  const auto session = detail::OpenSession(GetCore(), GetCore().options.profile, "profile");
  if (!session) return session.Propagate();
  return GetCore().reporter.ReportingNoMemory([&]() -> Result<ProfileReport> { return (*session)->profiler.Report(); });
}

SCRIPTENGINE_API void Engine::ClearProfile() {
  if (const auto session = detail::OpenSession(GetCore(), GetCore().options.profile, "profile"))
    (*session)->profiler.Clear();
}

SCRIPTENGINE_API Result<std::string> Engine::CoverageText() {
  const auto session = detail::OpenSession(GetCore(), GetCore().options.coverage, "coverage");
  if (!session) return session.Propagate();
  return GetCore().reporter.ReportingNoMemory(
      [&]() -> Result<std::string> { return (*session)->probes.CoverageText(); });
}

SCRIPTENGINE_API Result<> Engine::Describe(std::string_view name, std::string_view help,
                                           const std::vector<std::string>& parameters) {
  detail::Core& core = GetCore();
  const Result<detail::Runtime*> runtime = core.Open();
  if (!runtime) return runtime.Propagate();
  return core.reporter.ReportingNoMemory([&]() -> Result<> {
    const Result<> described = detail::AddDescription(**runtime, name, help, parameters);
    return described ? described : core.Report(described.Propagate());
  });
}

}  // namespace scriptengine
