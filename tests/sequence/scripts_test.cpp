// Runs each .seq file in tests/scripts.
//
//   # lenient          as the first line, sets Options::lenient
//   <Case ...>         the script is run from the top and then from each such label, so a file can fail several times
#include "script_files.h"
#include "sequence/library.h"

using namespace scriptengine;

namespace {

test::Transcript RunScript(Backend backend, const std::string& path, const std::string& source) {
  test::Host host(backend, {backend, source.find("# lenient") <= 3});
  const test::Library library(host);
  if (Result<Script> script = host.Compile(source, path)) {
    CHECK(script->UsedBackend() == backend);
    script->Run();
    for (std::size_t at = 0; (at = source.find("<Case", at)) != source.npos;) {
      ++at;
      script->Run(source.substr(at, source.find('>', at) - at));
    }
  }
  return host;
}

}  // namespace

TEST_ON_BOTH("script files do what their comments expect, however they are saved") {
  test::CheckScriptFiles({".seq", "#", RunScript}, backend);
}
