// Running out of memory is an ordinary error at every allocation, and the heap works afterwards.
#include <cstdint>
#include <string>

#include "values/heap_fixture.h"

namespace values_test {
namespace {

// Allocates in every way that the stack can. Its argument is a finaliser.
int Workload(Stack& stack) {
  stack.CreateTable(1, 1);
  for (int key = 1; key <= 40; ++key) {
    stack.PushFString("value %d", key);
    stack.PushValue(-1);
    stack.RawSetI(2, key);
  }
  stack.Concat(40);
  stack.SetField(2, "joined");
  stack.NewUserdata(16);
  stack.NewTable();
  stack.PushValue(1);
  stack.SetField(-2, "__gc");
  stack.PushValue(2);
  stack.PushCClosure(
      [](Stack& own) {
        own.GetTable(UpvalueIndex(1));
        return 1;
      },
      1);
  stack.SetField(-2, "__index");
  stack.SetMetatable(-2);
  stack.GetField(-1, "joined");
  stack.PushInteger(static_cast<std::int64_t>(stack.ObjLen(-1)));
  stack.ToString(-1);
  if (Stack* thread = stack.NewThread()) {
    stack.PushValue(-2);
    stack.XMove(*thread, 1);
    thread->XMove(stack, 1);
  }
  return 1;
}

Result<> RunWorkload(Stack& stack, int& finalized) {
  stack.PushCFunction(Workload);
  PushCounter(stack, finalized);
  return stack.PCall(1, 1);
}

Limits SmallLimit() {
  Limits limits;
  limits.memoryBytes = std::size_t{64} << 10;
  return limits;
}

}  // namespace

TEST_CASE("memory: opening fails cleanly at every allocation") {
  for (std::size_t refuseFrom = 0;; ++refuseFrom) {
    TestAllocator allocator;
    allocator.refuseFrom = refuseFrom;
    detail::Memory memory(allocator.Functions(), SIZE_MAX);
    detail::Reporter reporter;
    detail::Heap heap(memory, reporter, {});
    if (heap.Open()) {
      CHECK(refuseFrom == allocator.requests);
      CHECK(allocator.held < 4096);
      break;
    }
    CHECK(allocator.held == 0);
  }
}

TEST_CASE("memory: the Nth allocation may fail, for every N") {
  // One refusal is overcome by collecting; two fail one operation; the last fails all that follow.
  for (const std::size_t refusals : {std::size_t{1}, std::size_t{2}, SIZE_MAX / 2}) {
    std::size_t failures = 0;
    for (std::size_t nth = 0;; ++nth) {
      int finalized = 0;
      PlainHeap fixture;
      TestAllocator& allocator = fixture.allocator;
      allocator.refuseFrom = allocator.requests + nth;
      allocator.refuseTo = allocator.refuseFrom + refusals;
      const Result<> result = RunWorkload(fixture.stack, finalized);
      const bool reached = allocator.requests > allocator.refuseFrom;
      allocator.refuseFrom = SIZE_MAX;

      bool exhausted = !result && result.Error().kind == ErrorKind::Memory;
      for (const Diagnostic& report : std::exchange(fixture.reports, {})) exhausted |= report.kind == ErrorKind::Memory;
      failures += exhausted;
      CHECK(fixture.stack.GetTop() == 1);
      CHECK((fixture.Take() == "'311'" || exhausted));

      fixture.stack.Collect();
      finalized = 0;
      CHECK(RunWorkload(fixture.stack, finalized));
      CHECK(fixture.Take() == "'311'");
      fixture.heap.Close();
      CHECK(finalized == 1);
      if (!reached) break;
    }
    CHECK((refusals == 1 ? failures == 0 : failures > 50));
  }
}

TEST_CASE("memory: the limit stops live data but not garbage") {
  PlainHeap fixture(SmallLimit());
  Stack& stack = fixture.stack;
  stack.Collect(CollectOp::Stop);
  for (int count = 0; count < 1000; ++count) {
    CHECK(stack.NewUserdata(1000));
    stack.Pop();
  }
  stack.PushCFunction([](Stack& own) {
    own.NewTable();
    for (int key = 1; own.NewUserdata(1000); ++key) own.RawSetI(1, key);
    return 0;
  });
  CHECK(stack.PCall(0, 0).Error().message == "out of memory (limits.memoryBytes is 65536)");
  CHECK(fixture.allocator.peak <= 65536);
  CHECK(stack.NewUserdata(50000));
}

TEST_CASE("memory: a stack that cannot grow keeps its shape for a while, and then stops growing") {
  PlainHeap fixture(SmallLimit());
  Stack& stack = fixture.stack;
  int pushed = 0;
  for (; fixture.reports.empty(); ++pushed) stack.PushInteger(pushed);
  CHECK(stack.GetTop() == pushed);
  fixture.PushIntegers(1000);
  CHECK(stack.GetTop() < pushed + 100);
  CHECK(fixture.reports.back().kind == ErrorKind::Memory);
  fixture.reports.clear();
  stack.SetTop(1);
  stack.PushString("works");
  CHECK(fixture.Take() == "0 'works'");
}

TEST_CASE_FIXTURE(PlainHeap, "memory: a new thread is small") {
  const std::size_t before = memory.Used();
  CHECK(stack.NewThread());
  CHECK(memory.Used() - before <= 128);
}

}  // namespace values_test
