// The members of the tests' Host.
#include "host.h"

namespace test {

using namespace scriptengine;

Host::Host(Backend backend, Options options) : backend_(backend) {
  options.backend = backend;
  OnDiagnostic([this](const Diagnostic& diagnostic) { diagnostics.push_back(diagnostic); });
  OnPrint([this](std::string_view line) { printed += line; });
  REQUIRE(Configure(std::move(options)));
  REQUIRE(OpenStandard());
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

}  // namespace test
