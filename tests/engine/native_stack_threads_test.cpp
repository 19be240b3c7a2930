// The native stack: a small one gives an error and no crash, and a call from another one is not taken for a nested
// call.
#include <pthread.h>

#include <functional>
#include <string>
#include <thread>

#include "host.h"

using namespace scriptengine;
using test::Has;

namespace {

void OnStackOf(std::size_t bytes, std::function<void()> body) {
  const auto start = [](void* function) -> void* { return (*static_cast<decltype(body)*>(function))(), nullptr; };
  pthread_attr_t attributes;
  pthread_t thread;
  REQUIRE(pthread_attr_init(&attributes) == 0);
  REQUIRE(pthread_attr_setstacksize(&attributes, bytes) == 0);
  REQUIRE(pthread_create(&thread, &attributes, start, &body) == 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

}  // namespace

TEST_ON_BOTH("runaway recursion on a thread that is smaller than nativeStackBytes is an error") {
  Options options;
  options.limits.callDepth = options.limits.reentryDepth = options.limits.nesting = 1'000'000;
  options.limits.nativeStackBytes = 32 << 20;
  test::Host host(backend, options);
  host.Register("Again", [](const Function<void()>& label) { return label(); });
  Script script = host.Load("<Top> Again(Top)");
  Module module = *host.CompileDaedalus("func int F(var int n) { return F(n + 1) + 1; };");
  OnStackOf(test::kStackScale * (128 << 10), [&] {
    CHECK(script.Run().Error().message == Has("too deeply for the native stack"));
    CHECK((*module.GetFunction<int(int)>("F"))(0).Error().kind == ErrorKind::Limit);
    CHECK(host.Compile(test::Repeated("Not(", 100'000)).Error().message == Has("too deeply for the native stack"));
  });
}

TEST_ON_BOTH("a call from another thread, while a run waits for the host, is refused with the cause") {
  test::Host host(backend);
  Script other = host.Load("Print(2)");
  std::string refusal;
  host.Register("Delegate", [&] { std::thread([&] { refusal = other.Run().Error().message; }).join(); });
  CHECK(host.Output("Delegate() Print(1)") == "1\n");
  CHECK(refusal == Has("another fibre or thread"));
}

TEST_ON_BOTH("a nested call may lie far down the same stack") {
  test::Host host(backend);
  Script other = host.Load("Print(2)");
  host.Register("Far", [&] {
    volatile char filler[100'000];
    filler[0] = filler[sizeof filler - 1] = 0;
    return other.Run();
  });
  CHECK(host.Output("Far() Far()") == "2\n2\n");
}
