// Memory comes back when it is needed, and at a cost that does not grow with the number of refusals or of weak keys.
#include <new>

#include "daedalus/program.h"
#include "values/heap_fixture.h"

namespace values_test {
namespace {

using test::Has;
using test::Host;
using test::Must;

constexpr std::size_t kMiB = std::size_t{1} << 20;

Options LimitedTo(std::size_t bytes) {
  Options options;
  options.limits.memoryBytes = bytes;
  return options;
}

// Counts the times that it is marked, which is twice in each collection.
class Witness final : public detail::Native {
 public:
  void Trace(detail::Heap&) override { ++marks; }

  static Witness& On(Stack& stack) {
    auto* witness = detail::StackAccess::HeapOf(stack).New<Witness>();
    detail::StackAccess::Push(stack, detail::Value::Of(detail::Tag::Userdata, witness));
    return *witness;
  }

  int marks = 0;
};

TEST_ON_BOTH("reclaiming: reloads succeed in a memory that is full of earlier versions") {
  Host host(backend, LimitedTo(8 * kMiB));
  host.MainStack().Collect(CollectOp::Stop);
  std::string variables;
  for (int index = 0; index < 9000; ++index) variables += "var int v" + std::to_string(index) + ";\n";
  Module module = test::Load(host, variables);
  const std::string calls = "N {0}" + test::Repeated(" Set_p(N, 1)", 5000) + "#" + std::string(kMiB, ' ');
  Script script = host.Load(calls);
  int reloaded = 0;
  for (int round = 0; round < 12; ++round) reloaded += module.Reload(variables) && script.Reload(calls);
  CHECK(reloaded == 12);
}

TEST_ON_BOTH("reclaiming: a compile that has been refused memory stops collecting") {
  Host host(backend, LimitedTo(8 * kMiB));
  detail::StackAccess::HeapOf(host.MainStack()).CollectAtNextAllocations(0);
  std::string source = "Print(0";
  for (int index = 0; index < 60000; ++index) source += ", \"text " + std::to_string(index) + "\"";
  const Witness& witness = Witness::On(host.MainStack());
  CHECK(host.Compile(source + ")").Error().kind == ErrorKind::Memory);
  CHECK(witness.marks < 40);
  CHECK(host.Output("Print(1)") == "1\n");
}

TEST_CASE("reclaiming: so does a C function") {
  Limits limits;
  limits.memoryBytes = kMiB;
  PlainHeap fixture(limits);
  const Witness& witness = Witness::On(fixture.stack);
  fixture.stack.PushCFunction([](Stack& stack) {
    for (int index = 0; index < 60000; ++index) stack.PushString(std::string(100, 'x') + std::to_string(index));
    return 0;
  });
  CHECK(fixture.stack.PCall(0, 0).Error().kind == ErrorKind::Memory);
  CHECK(fixture.stack.ToString(-1) == "out of memory (limits.memoryBytes is 1048576)");
  CHECK(witness.marks < 100);
}

TEST_ON_BOTH("reclaiming: the stacks of a deep recursion shrink at a collection") {
  Options options;
  options.limits.callDepth = 200000;
  Host host(backend, options);
  detail::StackAccess::HeapOf(host.MainStack()).MoveStackAtEveryPush(false);
  Module module = test::Load(host, "func int Deep(var int n) { if n == 0 { return 0; }; return Deep(n - 1) + n; };");
  Script script = host.Load("<Again> Again() Print(1)");
  Coroutine coroutine = Must(script.Start());
  CHECK(Must(test::Call(module, "Deep", 3)) == 6);
  const std::size_t before = host.Collect();
  CHECK(test::Why(test::Call(module, "Deep", -1)) == Has("too deeply"));
  CHECK(test::Why(script.Run()) == Has("too deeply"));
  CHECK(test::Why(coroutine.Resume()) == Has("too deeply"));
  host.MainStack().SetTop(100000);
  host.MainStack().SetTop(0);
  CHECK(host.BytesInUse() > before + 4 * kMiB);
  CHECK(host.Collect() < before + kMiB / 32);
  CHECK(Must(test::Call(module, "Deep", 1000)) == 500500);
}

TEST_CASE_FIXTURE(PlainHeap, "reclaiming: a stack keeps its values, and the room that CheckStack promised") {
  PushIntegers(50000);
  stack.SetTop(3);
  REQUIRE(stack.CheckStack(2000));
  stack.Collect();
  CHECK(memory.Used() < kMiB / 16);
  const std::size_t requests = allocator.requests;
  PushIntegers(2000);
  CHECK(allocator.requests == requests);
  stack.SetTop(4);
  CHECK(Take() == "1 2 3 1");
}

// A round of marking for each link would take minutes.
TEST_CASE_FIXTURE(PlainHeap, "reclaiming: a chain of 100,000 weak keys lives and dies with its first key") {
  constexpr int kLinks = 100000;
  for (int table = 0; table < 2; ++table) {
    stack.NewTable();
    stack.PushString("k");
    SetMetafield("__mode");
  }
  stack.NewTable();
  stack.PushValue(3);
  for (int link = 0; link < kLinks; ++link) {
    stack.NewTable();
    for (int table = 1; table <= 2; ++table) {  // Each key waits in both tables, and only one of them leads on.
      stack.PushValue(4);
      link % 2 + 1 == table ? stack.PushValue(5) : stack.PushString(std::to_string(link));
      stack.RawSet(table);
    }
    stack.Remove(4);
  }
  stack.Pop();
  stack.Collect();
  CHECK(CountEntries(1) + CountEntries(2) == 2 * kLinks);
  stack.PushValue(3);
  for (int link = 0; link < kLinks / 2; ++link) stack.RawGet(link % 2 + 1);
  REQUIRE(stack.TypeOf(4) == ValueType::Table);
  stack.Remove(3);
  stack.Collect();
  CHECK(CountEntries(1) + CountEntries(2) == kLinks);
  stack.Pop();
  stack.Collect();
  CHECK(CountEntries(1) + CountEntries(2) == 0);
}

TEST_ON_BOTH("reclaiming: an allocator that throws has refused, at any allocation") {
  for (std::size_t nth = 0, requests = 1; nth < requests; ++nth) {
    TestAllocator allocator;
    allocator.refuseFrom = nth;
    Options options;
    options.backend = backend;
    options.allocator = allocator.Functions();
    options.allocator.allocate = [](void* user, std::size_t bytes) {
      void* block = TestAllocator::Allocate(user, bytes);
      return block ? block : throw std::bad_alloc();
    };
    Engine engine(options);
    engine.OnDiagnostic([](const Diagnostic&) {});
    const Result<> ran = engine.Compile("Text [16] Set_p(Text, \"hello\")")->Run();
    CHECK((ran || ran.Error().kind == ErrorKind::Memory));
    requests = allocator.requests + (ran ? 0 : 1);
    engine.Close();
    CHECK(allocator.held == 0);
  }
}

TEST_ON_BOTH("reclaiming: an allocator that asks for a collection is refused") {
  static Stack* asked = nullptr;
  Options options;
  options.allocator.allocate = [](void*, std::size_t bytes) {
    if (asked) asked->Collect();
    return std::malloc(bytes);
  };
  options.allocator.release = [](void*, void* block, std::size_t) {
    if (asked) asked->Collect(CollectOp::Step, 1000);
    std::free(block);
  };
  Host host(backend, options);
  asked = &host.MainStack();
  CHECK(host.Output(R"(Text [16] Set_p(Text, "hello") Print(Text))") == "hello\n");
  asked = nullptr;
  REQUIRE(!host.diagnostics.empty());
  for (const Diagnostic& diagnostic : host.diagnostics) CHECK(diagnostic.message == Has("from inside its allocator"));
}

}  // namespace
}  // namespace values_test
