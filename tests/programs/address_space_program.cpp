// The process itself runs out of memory, far below the engine's limit. That is an ordinary error, and nothing is
// thrown.
#include <sys/resource.h>
#include <unistd.h>

#include <fstream>
#include <string>
#include <vector>

#include "program.h"

using namespace scriptengine;

namespace {

void LeaveOnly(rlim_t bytes) {
  rlim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  rlimit limit = {};
  getrlimit(RLIMIT_AS, &limit);
  limit.rlim_cur = pages * static_cast<rlim_t>(getpagesize()) + bytes;
  Expect(pages > 0 && setrlimit(RLIMIT_AS, &limit) == 0, "the address space can be limited");
}

std::string Repeated(const char* text, int times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

}  // namespace

int main() {
  Engine engine({ChosenBackend()});
  engine.OnDiagnostic([](const Diagnostic&) {});
  engine.Register("Same", [](int number) { return number; });
  const std::string calls = Repeated("Same(1) ", 2'000'000);
  const std::string body = "func void F() { " + Repeated("Same(1); ", 2'000'000) + "};";
  Script script = *engine.Compile("Same(2)");
  LeaveOnly(64 << 20);

  Expect(engine.Compile(calls).Error().kind == ErrorKind::Memory, "a sequence is refused");
  Expect(script.Reload(calls).Error().kind == ErrorKind::Memory, "so is a reload");
  Expect(engine.CompileDaedalus(body)->TranslateAll().Error().kind == ErrorKind::Memory, "and so is a module");
  Expect(script.Run() && *script.LastResult<int>() == 2, "the old code still runs");

  Result<> registered;
  for (int count = 0; registered; ++count)
    registered = engine.Register(std::to_string(count), [count] { return count; });
  Expect(registered.Error().kind == ErrorKind::Memory, "Register is refused in the end");
  engine.Close();
  Expect(engine.OpenStandard() && engine.Compile("Add(1, 2)")->Run(), "the engine works afterwards");
}
