// The JIT's use of executable memory, as the operating system sees it. The system's call that changes a page's rights
// is replaced for the whole test program by one that notes each request and can refuse.
#include <cerrno>
#include <cstdint>
#include <fstream>
#include <sstream>
#include <tuple>
#include <vector>

#include "host.h"
#include "jit/pages.h"

#if defined(_WIN32)
#include <windows.h>
#else
#include <sys/mman.h>
#endif

namespace {

using namespace scriptengine;
using test::Has;

struct Census {
  std::uint64_t executableBytes = 0;
  std::uint64_t alsoWritableBytes = 0;
  int executableMappings = 0;  // Not on Windows.
};

// Start, bytes, and whether they are to be executable.
using Change = std::tuple<std::uintptr_t, std::size_t, bool>;

// While one of these lives, requests for executable pages are counted, and refused from `refuses` on.
class Warden {
 public:
  Warden();
  ~Warden();

  static bool Allows(const void* pages, std::size_t bytes, bool executable, bool writable) {
    if (!current) return true;
    current->changes.emplace_back(reinterpret_cast<std::uintptr_t>(pages), bytes, executable);
    current->requests += executable;
    current->askedForBoth |= executable && writable;
    return !executable || !current->refuses;
  }

  bool refuses = false;
  bool askedForBoth = false;
  int requests = 0;
  std::vector<Change> changes;

 private:
  static inline Warden* current = nullptr;
};

#if defined(_WIN32)

#if defined(_WIN64)
extern "C" decltype(&VirtualProtect) importedProtect __asm__("__imp_VirtualProtect");
#else
extern "C" decltype(&VirtualProtect) importedProtect __asm__("__imp__VirtualProtect@16");
#endif
const auto kSystemProtect = importedProtect;

constexpr DWORD kBoth = PAGE_EXECUTE_READWRITE | PAGE_EXECUTE_WRITECOPY;
constexpr DWORD kExecutable = kBoth | PAGE_EXECUTE | PAGE_EXECUTE_READ;

BOOL WINAPI GuardedProtect(void* pages, SIZE_T bytes, DWORD rights, DWORD* before) {
  if (Warden::Allows(pages, bytes, rights & kExecutable, rights & kBoth))
    return kSystemProtect(pages, bytes, rights, before);
  SetLastError(ERROR_ACCESS_DENIED);
  return FALSE;
}

void Intercept() {
  DWORD before = 0;
  REQUIRE(kSystemProtect(&importedProtect, sizeof importedProtect, PAGE_READWRITE, &before));
  importedProtect = GuardedProtect;
}

Census TakeCensus() {
  Census census;
  MEMORY_BASIC_INFORMATION region;
  for (const char* next = nullptr; VirtualQuery(next, &region, sizeof region); next += region.RegionSize) {
    if (region.State != MEM_COMMIT) continue;
    if (region.Protect & kExecutable) census.executableBytes += region.RegionSize;
    if (region.Protect & kBoth) census.alsoWritableBytes += region.RegionSize;
  }
  return census;
}

#else

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names for --wrap.
extern "C" int __real_mprotect(void* pages, std::size_t bytes, int rights);
extern "C" int __wrap_mprotect(void* pages, std::size_t bytes, int rights) {
  if (Warden::Allows(pages, bytes, rights & PROT_EXEC, rights & PROT_WRITE))
    return __real_mprotect(pages, bytes, rights);
  errno = EACCES;
  return -1;
}
// NOLINTEND(bugprone-reserved-identifier)

void Intercept() {}

Census TakeCensus() {
  Census census;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    std::uint64_t start = 0;
    std::uint64_t end = 0;
    char dash = 0;
    std::string rights;
    std::istringstream(line) >> std::hex >> start >> dash >> end >> rights;
    if (rights.at(2) == 'x') census.executableBytes += end - start;
    if (rights[2] == 'x') ++census.executableMappings;
    if (rights[2] == 'x' && rights[1] == 'w') census.alsoWritableBytes += end - start;
  }
  return census;
}

#endif

Warden::Warden() {
  Intercept();
  current = this;
}
Warden::~Warden() { current = nullptr; }

TEST_CASE("with executable memory refused, Auto interprets and says why") {
  Warden warden;
  warden.refuses = true;
  test::Host host(Backend::Auto);
  Result<Script> script = host.Compile("Print(Add(1, 2))");
  REQUIRE(script);
  CHECK(script->UsedBackend() == Backend::Interpreter);
  CHECK(script->Run());
  CHECK(host.printed == "3\n");
  CHECK(host.diagnostics.empty());
  CHECK(host.InterpreterReason() == Has("the system refuses executable memory: "));
  CHECK(host.InterpreterReason() == Has("denied"));
}

TEST_CASE("with executable memory refused, Jit fails and says why") {
  Warden warden;
  warden.refuses = true;
  test::Host host(Backend::Jit);
  CHECK(host.Output("Print(1)") == Has("the JIT cannot be used: the system refuses executable memory"));
}

TEST_CASE("if executable memory is refused later, the compile fails and older code still runs") {
  Warden warden;
  test::Host host(Backend::Jit);
  Script older = host.Load("Print(1)");
  warden.refuses = true;
  CHECK(host.Output("Print(2)") == Has("the system refuses executable memory"));
  CHECK(older.Run());
  CHECK(host.printed == "1\n");
  warden.refuses = false;
  CHECK(host.Output("Print(3)") == "3\n");
  CHECK(older.Run());
}

TEST_CASE("a refusal harms no older code, however many compiles came before") {
  Warden warden;
  test::Host host(Backend::Jit);
  int calls = 0;
  host.Register("F", [&] { ++calls; });
  for (int round = 1; round <= 40; ++round) {
    Script older = host.Load("F()");
    warden.refuses = round % 3 == 0;
    CHECK(static_cast<bool>(host.Compile("F()")) == !warden.refuses);
    warden.refuses = false;
    CHECK(older.Run());
    CHECK(calls == round);
  }
}

TEST_CASE("spare pages: every question is about a page that is not executable yet") {
  using namespace detail::jit;
  void* const pages = MapPages(0, 3 * PageSize());
  const auto start = reinterpret_cast<std::uintptr_t>(pages);
  SparePages spare(start, start + 3 * PageSize());
  const Warden warden;
  for (int question = 0; question < 7; ++question) CHECK(spare.MayMakeExecutable());
  const auto ask = [&](std::size_t page) { return Change(start + page * PageSize(), PageSize(), true); };
  const Change reset(start, 3 * PageSize(), false);
  CHECK(warden.changes == std::vector<Change>{ask(0), ask(1), ask(2), reset, ask(0), ask(1), ask(2), reset, ask(0)});
  UnmapPages(pages, 3 * PageSize());
}

#if defined(__linux__) && !defined(__aarch64__)  // QEMU keeps advice to itself.
TEST_CASE("pages apart: the latest eight have mappings of their own, and older ones are joined again") {
  using namespace detail::jit;
  constexpr std::size_t kCount = 40;
  void* const pages = MapPages(0, kCount * PageSize());
  const auto start = reinterpret_cast<std::uintptr_t>(pages);
  REQUIRE(ProtectPages(pages, kCount * PageSize(), PageAccess::Execute));
  const Census before = TakeCensus();
  PagesApart apart;
  for (std::size_t page = 1; page < kCount - 1; ++page) apart.Include(start + page * PageSize() + 100);
  CHECK(TakeCensus().executableMappings == before.executableMappings + 8 + 1);
  UnmapPages(pages, kCount * PageSize());
}
#endif

TEST_CASE("no page is writable and executable at once") {
  const Census before = TakeCensus();
  const Warden warden;
  test::Host host(Backend::Jit);
  Census during;
  host.Register("Look", [&] { during = TakeCensus(); });
  host.Register("Nested", [&] { host.Load("Look()").Run(); });
  CHECK(host.Output("Nested()") == "");
  CHECK(during.executableBytes > before.executableBytes);
  CHECK(during.alsoWritableBytes == before.alsoWritableBytes);
  CHECK(warden.requests >= 2);
  CHECK_FALSE(warden.askedForBoth);
}

TEST_CASE("executable memory stays flat over 30,000 reloads, and goes with the engine") {
  const Census before = TakeCensus();
  test::Host host(Backend::Jit);
  int sum = 0;
  host.Register("F", [&] { ++sum; });
  Script script = host.Load("F()");
  const std::string sources[] = {"F()", "F() F() F() F() F() F() F() F()"};
  Census early;
  for (int reload = 0; reload < 30000; ++reload) {
    if (reload == 3000) early = TakeCensus();
    if (!script.Reload(sources[reload % 16 == 0])) FAIL("reload ", reload, " failed");
  }
  CHECK(script.Run());
  CHECK(sum == 1);
  CHECK(early.executableBytes > before.executableBytes);
  CHECK(TakeCensus().executableBytes <= early.executableBytes + detail::jit::kMappingUnit);
  host.Close();
  CHECK(TakeCensus().executableBytes == before.executableBytes);
}

}  // namespace
