// An engine for a test: on a chosen back end, with the standard functions, and with all that it prints and reports
// kept. With SCRIPTENGINE_STRESS in the environment, it collects at each allocation and moves its stack at each push.
#pragma once

#include <doctest/doctest.h>

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "ScriptEngine.h"

// A test case whose body runs once for each `backend`.
#define TEST_ON_BOTH_NAMED(name, body)                                           \
  static void body(scriptengine::Backend backend);                               \
  TEST_CASE(name " [jit]") { body(scriptengine::Backend::Jit); }                 \
  TEST_CASE(name " [interpreter]") { body(scriptengine::Backend::Interpreter); } \
  static void body(scriptengine::Backend backend)
#define TEST_ON_BOTH(name) TEST_ON_BOTH_NAMED(name, DOCTEST_ANONYMOUS(OnBoth))

namespace test {

// For CHECK(text == Has("part")), which shows both when it fails.
struct Has {
  explicit Has(std::string wanted) : part(std::move(wanted)) {}
  friend bool operator==(const std::string& text, const Has& has) { return text.find(has.part) != std::string::npos; }
  friend std::ostream& operator<<(std::ostream& out, const Has& has) { return out << "..." << has.part << "..."; }

  std::string part;
};

// Declared before the engine, which may report while it closes.
struct Transcript {
  std::string printed;
  std::vector<scriptengine::Diagnostic> diagnostics;
};

class Host : public Transcript, public scriptengine::Engine {
 public:
  explicit Host(scriptengine::Backend backend, scriptengine::Options options = {});

  // Requires that it compiles, on the back end that was asked for.
  scriptengine::Script Load(std::string_view source, std::string_view name = "script");
  // Compiles and runs. Gives what it printed, then "line: message" if it failed.
  std::string Output(std::string_view source);
  // The bytes that the engine holds, machine code included.
  std::size_t BytesInUse();
  // The same after a full collection.
  std::size_t Collect();

 private:
  scriptengine::Backend backend_;
};

std::string Repeated(std::string_view text, int times);

// Options whose file loader reads from the map, which must outlive the engine.
using Files = std::map<std::string, std::string>;
scriptengine::Options ReadingFrom(const Files& files);

// The sanitizers make frames up to ten times larger. The builds without them show that the usual stack is enough.
extern const std::size_t kStackScale;

// Runs the body on a thread with a stack of 1 MiB, and waits for it.
void OnSmallStack(std::function<void()> body);

}  // namespace test
