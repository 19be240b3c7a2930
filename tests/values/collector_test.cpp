// What the collector keeps, frees and finalises.
#include <algorithm>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "values/heap_fixture.h"

namespace values_test {
namespace {

using detail::Tag;
using detail::Value;

struct Padding {
  virtual ~Padding() = default;
  int unused = 0;
};

// Its Native is not its first base, and it wants more alignment than malloc gives.
struct alignas(64) Box : Padding, detail::Native {
  explicit Box(int& counter) : destroyed(counter) {}
  ~Box() override { ++destroyed; }
  void Trace(detail::Heap& heap) override { heap.Mark(content); }
  void* Address() override { return &content; }

  int& destroyed;
  Value content;
  detail::Handle handle;
};

}  // namespace

TEST_CASE_FIXTURE(StressedHeap, "collector: a handle keeps a Native and what it traces, and outlives the heap") {
  int destroyed = 0;
  Box* box = heap.New<Box>(destroyed);
  CHECK(reinterpret_cast<std::uintptr_t>(box) % alignof(Box) == 0);
  const detail::Handle handle = heap.Hold(Value::Of(Tag::Userdata, box));
  Box* inner = heap.New<Box>(destroyed);
  box->content = Value::Of(Tag::Function, inner);
  inner->handle = heap.Hold(Value::Of(Tag::Userdata, heap.New<Box>(destroyed)));
  heap.Collect();
  CHECK(destroyed == 0);
  CHECK(handle.As<Box>() == box);

  detail::StackAccess::Push(stack, handle.Get()->value);
  CHECK(stack.ToUserdata(1) == &box->content);
  detail::StackAccess::Push(stack, std::exchange(box->content, Value()));
  CHECK(stack.PCall(0, 0).Error().message == "this function cannot be called through the stack");
  heap.Collect();
  heap.Collect();
  CHECK(destroyed == 2);

  heap.Close();
  CHECK(destroyed == 3);
  CHECK(handle.Owner() == nullptr);
  CHECK(handle.As<Box>() == nullptr);
}

TEST_CASE_FIXTURE(StressedHeap, "collector: weak tables lose dead objects, but not strings") {
  const std::pair<const char*, int> cases[] = {{"", 4}, {"k", 3}, {"v", 2}, {"kv", 1}};
  for (const auto& [mode, left] : cases) {
    stack.NewTable();
    stack.PushString(mode);
    SetMetafield("__mode");
    stack.NewTable();
    stack.RawSetI(1, 1);
    stack.NewTable();
    stack.SetField(1, "field");
    stack.NewTable();
    stack.PushInteger(1);
    stack.RawSet(1);
    stack.PushString("text");
    stack.SetField(1, "name");
    stack.Collect();
    CHECK(CountEntries(1) == left);
    stack.Pop();
  }
}

TEST_CASE_FIXTURE(StressedHeap, "collector: the value of a weak key lives only as long as that key") {
  stack.NewTable();
  stack.PushString("k");
  SetMetafield("__mode");
  stack.NewTable();
  stack.PushValue(2);
  for (int link = 0; link < 20; ++link) {
    link < 19 ? stack.NewTable() : stack.PushValue(2);
    stack.Insert(-2);
    stack.PushValue(-2);
    stack.RawSet(1);
  }
  stack.SetTop(2);
  stack.Collect();
  CHECK(CountEntries(1) == 20);
  stack.Pop();
  stack.Collect();
  CHECK(CountEntries(1) == 0);
}

TEST_CASE_FIXTURE(StressedHeap, "collector: a finaliser runs once, even if it revives its object") {
  PushObjectWith("__gc", [](Stack& own) {
    own.GetGlobal("runs");
    own.PushInteger(own.ToInteger(-1) + 1);
    own.SetGlobal("runs");
    own.GetMetatable(1);
    own.SetMetatable(1);
    own.PushValue(1);
    own.SetGlobal("revived");
    return 0;
  });
  stack.PushString("intact");
  stack.SetField(1, "field");
  stack.Pop();
  stack.Collect();
  stack.Collect();
  stack.GetGlobal("revived");
  stack.GetField(1, "field");
  CHECK(Take() == "table 'intact'");
  stack.PushNil();
  stack.SetGlobal("revived");
  stack.Collect();
  stack.GetGlobal("runs");
  CHECK(Take() == "1");
}

TEST_CASE_FIXTURE(StressedHeap, "collector: closing runs every finaliser, newest first, and reports their errors") {
  for (const char* name : {"first", "second"}) {
    PushObjectWith("__gc", [](Stack& own) {
      own.GetField(1, "name");
      return own.Error();
    });
    stack.PushString(name);
    stack.SetField(-2, "name");
  }
  heap.Close();
  CHECK(Reported() == "in __gc: second | in __gc: first");
}

TEST_CASE_FIXTURE(PlainHeap, "collector: closing ends although each finaliser makes another") {
  PushObjectWith("__gc", [](Stack& own) {
    own.NewTable();
    own.GetMetatable(1);
    own.SetMetatable(-2);
    return 0;
  });
  heap.Close();
  CHECK(memory.Used() == 0);
}

TEST_CASE_FIXTURE(PlainHeap, "collector: a finaliser's error does not fail the function that it interrupted") {
  PushObjectWith("__gc", RaiseBoom);
  stack.Pop();
  stack.PushCFunction([](Stack& own) { return own.Collect(); });
  CHECK(stack.PCall(0, 0));
  CHECK(Reported() == "in __gc: boom");
}

TEST_CASE_FIXTURE(PlainHeap, "collector: cyclic garbage keeps memory flat, and each finaliser runs once") {
  constexpr int kCycles = 1000000;
  int finalized = 0;
  stack.NewTable();
  PushCounter(stack, finalized);
  stack.SetField(1, "__gc");
  for (int cycle = 0; cycle < kCycles; ++cycle) {
    stack.NewTable();
    stack.NewTable();
    stack.PushValue(2);
    stack.SetField(3, "back");
    stack.SetField(2, "forth");
    stack.PushValue(1);
    stack.SetMetatable(2);
    stack.Pop();
  }
  CHECK(allocator.peak < 200 * 1024);
  heap.Close();
  CHECK(finalized == kCycles);
}

TEST_CASE_FIXTURE(PlainHeap, "collector: it can be stopped, stepped and tuned") {
  const auto litter = [this] {
    for (int count = 0; count < 10000; ++count) {
      stack.NewTable();
      stack.Pop();
    }
    return stack.Collect(CollectOp::Count);
  };
  stack.Collect(CollectOp::Stop);
  CHECK(litter() > 300);
  CHECK(static_cast<std::size_t>(stack.Collect(CollectOp::Count) * 1024 + stack.Collect(CollectOp::CountBytes)) ==
        memory.Used());
  int steps = 1;
  while (stack.Collect(CollectOp::Step) == 0) ++steps;
  CHECK(steps > 5);
  CHECK(memory.Used() < 8 * 1024);
  CHECK(litter() > 300);
  stack.Collect(CollectOp::Restart);
  CHECK(litter() < 100);
  CHECK(stack.Collect(CollectOp::SetPause, 10000) == 200);
  CHECK(stack.Collect(CollectOp::SetStepMultiplier, 400) == 200);
  stack.Collect();
  CHECK(litter() > 300);
}

// Each kind of holder keeps one object. They swap these between the smallest possible steps, so a store that lacked its
// barrier would soon hide an object from the collector, which would then finalise it.
TEST_CASE_FIXTURE(PlainHeap, "collector: objects that move about during marking are not lost") {
  constexpr int kKinds = 8;
  constexpr int kHolders = 3 * kKinds;
  int finalized = 0;
  int destroyed = 0;
  // Exchanges the top value with the content of a holder.
  const auto exchange = [this](int holder) {
    stack.RawGetI(kRegistryIndex, holder);
    switch (holder % kKinds) {
      case 0: stack.RawGetI(2, 1), stack.PushValue(1), stack.RawSetI(2, 1); break;
      case 1: stack.GetField(2, "x"), stack.PushValue(1), stack.SetField(2, "x"); break;
      case 2:
      case 3:
        if (!stack.GetMetatable(2)) stack.PushNil();
        stack.PushValue(1), stack.SetMetatable(2);
        break;
      case 4: stack.GetFEnv(2), stack.PushValue(1), stack.SetFEnv(2); break;
      case 5: stack.PushValue(2), stack.PushValue(1), stack.Call(1, 1); break;
      case 6: {
        Stack& thread = *stack.ToThread(2);
        thread.SetTop(1), thread.XMove(stack, 1), stack.PushValue(1), stack.XMove(thread, 1);
        break;
      }
      default: {
        Value& content = *static_cast<Value*>(stack.ToUserdata(2));
        detail::StackAccess::Push(stack, std::exchange(content, detail::StackAccess::At(stack, 1)));
      }
    }
    stack.Replace(1);
    stack.SetTop(1);
  };
  const CFunction swapUpvalue = [](Stack& own) {
    own.PushValue(UpvalueIndex(1));
    own.PushValue(1);
    own.Replace(UpvalueIndex(1));
    return 1;
  };
  for (int holder = 0; holder <= kHolders; ++holder) {
    stack.SetTop(0);
    stack.NewTable();
    PushCounter(stack, finalized);
    SetMetafield("__gc");
    if (holder == kHolders) break;
    const int kind = holder % kKinds;
    if (kind <= 2) stack.NewTable();
    if (kind == 3 || kind == 4) stack.NewUserdata(0);
    if (kind == 5) stack.PushNil(), stack.PushCClosure(swapUpvalue, 1);
    if (kind == 6) stack.NewThread();
    if (kind == 7) detail::StackAccess::Push(stack, Value::Of(Tag::Userdata, heap.New<Box>(destroyed)));
    stack.RawSetI(kRegistryIndex, holder);
    exchange(holder);
  }
  stack.Collect(CollectOp::SetStepMultiplier, 0);
  std::mt19937 random(2);
  int cycles = 0;
  for (int step = 0; step < 20000 && finalized == 0; ++step) {
    if (random() % 8 == 0) exchange(static_cast<int>(random() % kHolders));
    cycles += stack.Collect(CollectOp::Step);
  }
  CHECK(cycles > 50);
  CHECK(finalized == 0);
  heap.Close();
  CHECK(finalized == kHolders + 1);
}

TEST_CASE_FIXTURE(PlainHeap, "collector: a dead string that is wanted again during the sweep survives") {
  stack.Collect(CollectOp::SetStepMultiplier, 0);
  for (int steps = 0; steps < 40; ++steps) {
    stack.Collect();
    stack.PushString("phoenix");
    stack.NewTable();
    stack.Pop(2);
    for (int step = 0; step < steps; ++step) stack.Collect(CollectOp::Step);
    stack.PushString("phoenix");
    stack.Collect();
    stack.PushString("usurper");
    CHECK(Take() == "'phoenix' 'usurper'");
  }
}

}  // namespace values_test
