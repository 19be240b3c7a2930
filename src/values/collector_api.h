// The members of Collector. values/collector.h says how it works.
#pragma once

#include <algorithm>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include "support/config.h"
#include "values/heap.h"
#include "values/heap_objects.h"

namespace scriptengine::detail {

// Work is measured in bytes marked.
constexpr std::size_t kBytesBetweenSteps = std::size_t{8} << 10;
constexpr std::size_t kSweepCost = 16;
constexpr std::size_t kFinalizerCost = 32;
constexpr std::ptrdiff_t kReferencesInSlice = 128;

inline std::size_t PercentOf(std::size_t bytes, int percent) {
  const auto factor = static_cast<std::size_t>(percent);
  return factor > 0 && bytes / 100 >= SIZE_MAX / 2 / factor ? SIZE_MAX / 2 : bytes / 100 * factor;
}

struct Weakness {
  Weakness(const Heap& heap, const Table& table) {
    const Value* mode = heap.HandlerIn(table.metatable, Metamethod::Mode);
    if (!mode || mode->tag != Tag::String) return;
    keys = AsString(*mode)->View().find('k') != std::string_view::npos;
    values = AsString(*mode)->View().find('v') != std::string_view::npos;
  }

  bool keys = false;
  bool values = false;
};

SCRIPTENGINE_API void Collector::Reach(Object* object) {
  if (object->objectKind == ObjectKind::String) {
    object->shade = Shade::Black;
    reachedBytes_ += Heap::BytesOf(object);
    return;
  }
  auto* traced = static_cast<Traced*>(object);
  traced->shade = Shade::Gray;
  if (!waiting_.Wake(traced)) traced->nextGray = std::exchange(gray_, traced);
}

SCRIPTENGINE_NOINLINE SCRIPTENGINE_API void Collector::Revisit(Traced* object) {
  object->shade = Shade::Gray;
  if (phase_ == Phase::Marking) object->nextGray = std::exchange(grayAgain_, object);
}

SCRIPTENGINE_API void Collector::Start() {
  liveBytes_ = memory_.Occupied();
  EndCycle();
}

SCRIPTENGINE_API void Collector::FreeAll() {
  isRunning_ = true;
  phase_ = Phase::Idle;
  threshold_ = SIZE_MAX;
  while (objects_) heap_.Free(std::exchange(objects_, objects_->nextObject));
  gray_ = grayAgain_ = weak_ = nullptr;
  slice_ = {};
  isRunning_ = false;
}

// Whether a weak reference to this is to be cleared, as far as marking has got. Strings count as plain values.
SCRIPTENGINE_API bool Collector::IsDead(const Value& value) {
  if (value.tag == Tag::String) Mark(value.object);
  return value.IsObject() && value.object->shade == white_;
}

SCRIPTENGINE_API void Collector::ScanTable(Table* table) {
  const Weakness weak(heap_, *table);
  Mark(table->metatable);
  if (weak.keys || weak.values) {
    table->shade = Shade::Gray;
    table->nextGray = std::exchange(phase_ == Phase::Atomic ? weak_ : grayAgain_, table);
  }
  for (std::size_t at = 0; !weak.values && at < table->arraySize; ++at) Mark(table->array[at]);
  for (std::size_t at = 0; at < table->nodeCount; ++at) {
    TableNode& node = table->nodes[at];
    if (node.value.IsNil()) continue;
    if (!weak.keys) Mark(node.key);
    if (weak.values) continue;
    if (!weak.keys || !IsDead(node.key)) {
      Mark(node.value);
    } else if (phase_ == Phase::Atomic) {
      WaitingEntries::Add(node);
    }
  }
}

SCRIPTENGINE_NOINLINE SCRIPTENGINE_API void Collector::ScanThread(Thread& thread) {
  Mark(thread.globals);
  Mark(thread.face);
  if (thread.holdsValues) {
    for (const Value* slot = thread.base; slot != thread.top; ++slot) Mark(*slot);
  }
  if (Heap::SlotsWorthKeeping(thread) < thread.Capacity()) hasRoomyThreads_ = true;
}

SCRIPTENGINE_API void Collector::Scan(Traced* object) {
  object->shade = Shade::Black;
  if (object->objectKind == ObjectKind::Record) return ScanRecord(static_cast<Record*>(object));
  reachedBytes_ += Heap::BytesOf(object);
  switch (object->objectKind) {
    case ObjectKind::Table: return ScanTable(static_cast<Table*>(object));
    case ObjectKind::Closure: {
      auto* closure = static_cast<CClosure*>(object);
      for (std::uint32_t at = 0; at < closure->UpvalueCount(); ++at) Mark(closure->Upvalues()[at]);
      return Mark(closure->environment);
    }
    case ObjectKind::Userdata:
      Mark(static_cast<Userdata*>(object)->metatable);
      return Mark(static_cast<Userdata*>(object)->environment);
    case ObjectKind::Thread: ScanThread(*static_cast<Thread*>(object)); return Revisit(object);
    case ObjectKind::Native: {
      auto* native = static_cast<Native*>(object);
      Mark(native->metatable);
      CallVirtual(&Native::Trace, *native, heap_);
      return Revisit(object);
    }
    case ObjectKind::Array: {
      Object** references = static_cast<Array*>(object)->References();
      slice_ = {references, references + object->objectWord, nullptr, 0};
      break;
    }
    case ObjectKind::Record:
    case ObjectKind::String: break;
  }
}

// Most objects of a game are records, so they take the shortest way.
SCRIPTENGINE_API void Collector::ScanRecord(Record* record) {
  RecordLayout* const layout = record->layout;
  reachedBytes_ += sizeof(Record) + (layout ? layout->size : 0);
  if (!layout) return;
  layout->mayHaveInstances = true;
  if (SCRIPTENGINE_UNLIKELY(!IsReached(layout))) Mark(layout);
  if (SCRIPTENGINE_UNLIKELY(record->recordFlags & kHasMovedFields))
    Mark(reinterpret_cast<Record*>(record->fields - kPlainFieldsOffset));
  if (SCRIPTENGINE_UNLIKELY(record->IsHosted())) Mark(static_cast<HostedRecord*>(record)->older);
  ScanFields(record, 0);
}

// It stops at a long run, which ScanNext then takes in slices.
SCRIPTENGINE_API void Collector::ScanFields(Record* record, std::size_t firstRun) {
  if (!record->layout) return;  // It has become null between two slices.
  const Vector<RecordLayout::Run>& runs = record->layout->references;
  for (std::size_t run = firstRun; run < runs.size(); ++run) {
    const auto* next = reinterpret_cast<Object* const*>(record->fields + runs[run].offset);
    const auto* end = next + runs[run].count;
    if (end - next > kReferencesInSlice) {
      slice_ = {next, end, record, run + 1};
      return;
    }
    for (; next != end; ++next) Mark(*next);
  }
}

// Scans one gray object, or one slice of a long one.
SCRIPTENGINE_NOINLINE SCRIPTENGINE_API void Collector::ScanNext() {
  if (slice_.next == slice_.end) return Scan(std::exchange(gray_, gray_->nextGray));
  const std::ptrdiff_t count = std::min(slice_.end - slice_.next, kReferencesInSlice);
  for (const auto* end = slice_.next + count; slice_.next != end; ++slice_.next) Mark(*slice_.next);
  reachedBytes_ += static_cast<std::size_t>(count) * sizeof(void*);
  if (slice_.next == slice_.end && slice_.record) ScanFields(slice_.record, slice_.nextRun);
}

// Marks until nothing changes. The value of a weak key is reached only through that key.
SCRIPTENGINE_API void Collector::ScanAll() {
  for (;;) {
    while (HasGray()) ScanNext();
    Traced* key = waiting_.Next([this](const Value& value) { Mark(value); });
    if (!key) return;
    Scan(key);
  }
}

SCRIPTENGINE_COLD SCRIPTENGINE_API void Collector::ClearWeakEntries(bool keysToo) {
  for (Traced* object = weak_; object; object = object->nextGray) {
    auto* table = static_cast<Table*>(object);
    for (std::size_t at = 0; at < table->arraySize; ++at) {
      if (IsDead(table->array[at])) table->array[at] = Value();
    }
    const bool weakValues = Weakness(heap_, *table).values;
    for (std::size_t at = 0; at < table->nodeCount; ++at) {
      TableNode& node = table->nodes[at];
      if (node.value.IsNil()) continue;
      const bool keyIsDead = keysToo && (WaitingEntries::IsLinked(node) || IsDead(node.key));
      if (keyIsDead || (weakValues && IsDead(node.value))) node.value = Value();
    }
  }
}

SCRIPTENGINE_COLD SCRIPTENGINE_API void Collector::FinishMarking() {
  phase_ = Phase::Atomic;
  gray_ = std::exchange(grayAgain_, nullptr);
  heap_.MarkRoots();
  ScanAll();

  // An object that awaits its finaliser leaves weak values now, but stays a weak key until it is freed.
  ClearWeakEntries(false);
  heap_.finalizers.MakeDue(false);
  const std::size_t before = reachedBytes_;
  const std::size_t entryBytes = heap_.finalizers.MarkDue();
  reachedBytes_ += entryBytes;
  ScanAll();
  // What only finalisers keep is garbage too. Counted as live, it would make each cycle longer than the last.
  liveBytes_ = memory_.Occupied() - std::min(memory_.Occupied(), reachedBytes_ - before);
  ClearWeakEntries(true);
  if (heap_.owner) heap_.owner->ForgetUnreached(heap_);

  weak_ = nullptr;
  white_ = DeadWhite();
  if (heap_.records) heap_.records->StartSweep();
  sweep_ = &objects_;
  phase_ = Phase::Sweeping;
}

SCRIPTENGINE_API void Collector::NoteFreed(Usage before) {
  const Usage now = CurrentUsage();
  liveBytes_ -= std::min(liveBytes_, before.occupied - std::min(before.occupied, now.occupied));
  memory_.NoteFreedGarbage(before.used - std::min(before.used, now.used));
}

SCRIPTENGINE_API void Collector::Sweep(std::size_t most) {
  const Shade dead = DeadWhite();
  const Usage before = CurrentUsage();
  for (; most > 0 && *sweep_; --most) {
    Object* object = *sweep_;
    if (object->shade == dead) {
      *sweep_ = object->nextObject;
      heap_.Free(object);
    } else {
      object->shade = white_;
      sweep_ = &object->nextObject;
    }
  }
  const bool isDone = !*sweep_ && (!heap_.records || heap_.records->Sweep(most, dead, white_));
  NoteFreed(before);
  if (isDone) EndCycle();
}

SCRIPTENGINE_API void Collector::EndCycle() {
  constexpr std::size_t kSmallestHeap = std::size_t{16} << 10;
  phase_ = Phase::Idle;
  heap_.strings.Shrink();
  MemoryReserve::Refill();

  // Near the limit cycles come sooner, so that containers seldom have to borrow.
  const std::size_t halfway = liveBytes_ + (memory_.Limit() - std::min(memory_.Limit(), liveBytes_)) / 2;
  const std::size_t wanted = std::min(PercentOf(std::max(liveBytes_, kSmallestHeap), pause_), halfway);
  threshold_ =
      heap_.finalizers.AreDue() || hasRoomyThreads_ ? memory_.Occupied() : std::max(wanted, memory_.Occupied());
  nextCycle_ = wanted;
  excused_ = 0;
}

// Only where finalisers may run, since only there does nobody hold the address of a slot.
SCRIPTENGINE_API void Collector::ShrinkThreads() {
  if (!hasRoomyThreads_ || heap_.finalizers.isBlocked || phase_ != Phase::Idle) return;
  hasRoomyThreads_ = false;
  const Usage before = CurrentUsage();
  heap_.ShrinkThreads();
  NoteFreed(before);
  EndCycle();
}

// True if a cycle ended.
SCRIPTENGINE_API bool Collector::Work(std::size_t budget) {
  isRunning_ = true;
  reachedBytes_ = 0;
  if (phase_ == Phase::Idle) {
    phase_ = Phase::Marking;
    heap_.MarkRoots();
  }
  if (phase_ == Phase::Marking) {
    while (HasGray() && reachedBytes_ < budget) ScanNext();
    if (!HasGray()) FinishMarking();
  }
  if (phase_ == Phase::Sweeping && reachedBytes_ < budget) Sweep((budget - reachedBytes_) / kSweepCost + 1);
  isRunning_ = false;
  return phase_ == Phase::Idle;
}

SCRIPTENGINE_API void Collector::CollectGarbage() {
  if (!CanRun()) return;  // A destructor is allocating.
  if (phase_ != Phase::Idle) Work(SIZE_MAX);
  Work(SIZE_MAX);
}

SCRIPTENGINE_API void Collector::Collect() {
  if (!CanRun()) return;
  CollectGarbage();
  ShrinkThreads();
  heap_.finalizers.RunSome(SIZE_MAX);
}

SCRIPTENGINE_API bool Collector::WorkFor(std::size_t bytesTaken) {
  if (!CanRun()) return false;
  const std::size_t budget = PercentOf(bytesTaken + kBytesBetweenSteps, stepMultiplier_) + kSweepCost;
  const bool ended = Work(budget);
  if (!ended) threshold_ = memory_.Occupied() + kBytesBetweenSteps;
  ShrinkThreads();
  heap_.finalizers.RunSome(budget / kFinalizerCost + 1);
  return ended;
}

SCRIPTENGINE_NOINLINE SCRIPTENGINE_API void Collector::Step() {
  if (!CanRun()) return;
  const std::size_t bytesTaken = memory_.Occupied() - threshold_;
  if (isStopped_) {
    threshold_ = SIZE_MAX;
  } else if (phase_ != Phase::Idle || memory_.Occupied() >= nextCycle_) {
    WorkFor(bytesTaken);
  } else {
    ShrinkThreads();
    heap_.finalizers.RunSome((bytesTaken + kBytesBetweenSteps) / kFinalizerCost);
    if (phase_ == Phase::Idle)
      threshold_ =
          heap_.finalizers.AreDue() ? std::min(nextCycle_, memory_.Occupied() + kBytesBetweenSteps) : nextCycle_;
  }
}

SCRIPTENGINE_API int Collector::Control(CollectOp operation, int data) {
  data = std::max(data, 0);
  if (memory_.InAllocator() && (operation == CollectOp::Full || operation == CollectOp::Step)) {
    heap_.GetReporter().Report(Fail(ErrorKind::Usage, "Collect: the engine cannot collect from inside its allocator"));
    return 0;
  }
  switch (operation) {
    case CollectOp::Stop: isStopped_ = true; break;
    case CollectOp::Restart:
      isStopped_ = false;
      threshold_ = memory_.Occupied();
      break;
    case CollectOp::Full: Collect(); break;
    case CollectOp::Count: return static_cast<int>(std::min<std::size_t>(memory_.Used() >> 10, INT_MAX));
    case CollectOp::CountBytes: return static_cast<int>(memory_.Used() & 1023);
    case CollectOp::Step: return WorkFor(std::min(static_cast<std::size_t>(data), SIZE_MAX >> 12) << 10) ? 1 : 0;
    case CollectOp::SetPause: return std::exchange(pause_, data);
    case CollectOp::SetStepMultiplier: return std::exchange(stepMultiplier_, data);
  }
  return 0;
}

}  // namespace scriptengine::detail
