// Records and arrays: what they cost, and that the collector keeps and frees the right ones while it runs in steps.
#include <algorithm>

#include "values/heap_fixture.h"
#include "values/record_pages.h"

using namespace values_test;
using namespace scriptengine::detail;

namespace {

// A heap with a class of a reference and two ints.
struct Nodes : PlainHeap {
  Nodes() : pages(*RecordPages::Of(heap)), layout(*heap.New<RecordLayout>(memory)) {
    heap.owner = &layout;
    layout.AddReferences(0, 1);
    layout.size = sizeof(void*) + 2 * sizeof(int);
    heap.collector.Control(CollectOp::SetStepMultiplier, 10);
  }

  Record* New() { return pages.NewRecord<Record>(&layout); }
  static Object*& NextOf(Object* node) { return *reinterpret_cast<Object**>(Record::Of(node).fields); }
  // True if it has ended a cycle.
  bool Step() { return heap.collector.Control(CollectOp::Step, 0) != 0; }

  // The caller must keep it alive.
  Array* NewFullArray(std::uint32_t count) {
    Array* array = pages.NewArray(count * sizeof(void*), count);
    std::generate_n(array->References(), count, [&] { return New(); });
    return array;
  }

  RecordPages& pages;
  RecordLayout& layout;
};

Value ValueOf(Object* object) { return Value::Of(Tag::Userdata, object); }

}  // namespace

TEST_CASE_FIXTURE(Nodes, "a record of two ints and a reference takes at most 64 bytes, and gives them back") {
  constexpr std::size_t kCount = 50000;
  heap.Collect();
  const std::size_t before = allocator.held;
  for (std::size_t made = 0; made < kCount; ++made) New();
  CHECK(allocator.held - before <= 64 * kCount);
  heap.Collect();
  CHECK(allocator.held == before);
}

TEST_CASE_FIXTURE(Nodes, "a long array is marked in slices") {
  constexpr std::uint32_t kCount = 20000;
  Array* array = NewFullArray(kCount);
  const Heap::Pin pin(heap, ValueOf(array));
  const auto reached = [&] {
    return std::count_if(array->References(), array->References() + kCount,
                         [&](Object* node) { return heap.IsReached(node); });
  };
  while (reached() == 0) Step();
  CHECK(reached() <= 256);
}

TEST_CASE_FIXTURE(Nodes, "a reference that moves behind the marking is kept") {
  constexpr std::uint32_t kCount = 2000;
  Array* array = NewFullArray(kCount);
  const Heap::Pin pin(heap, ValueOf(array));
  Object** nodes = array->References();
  for (std::uint32_t cycles = 0, step = 0; cycles < 3; ++step) {
    cycles += Step();
    Object*& early = nodes[step % 100];
    std::swap(early, nodes[kCount - 1 - step % 1000]);
    heap.collector.NoteStore(array, early);
    heap.collector.NoteStore(array, nodes[kCount - 1 - step % 1000]);
    NextOf(early) = New();
    heap.collector.NoteStore(early, NextOf(early));
  }
  heap.Collect();
  const auto isWhole = [](Object* node) {
    return node->objectKind == ObjectKind::Record && (!NextOf(node) || NextOf(node)->objectKind == ObjectKind::Record);
  };
  CHECK(std::all_of(nodes, nodes + kCount, isWhole));
}
