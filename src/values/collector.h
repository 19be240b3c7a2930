// The garbage collector: an incremental mark and sweep, which does a little work whenever some memory has been taken.
//
// A cycle first marks. An object is white until the collector reaches it, gray while it waits to have its references
// scanned, and black after that. The program runs between the steps, so one invariant must hold throughout: no black
// object refers to a white one. Otherwise this could happen:
//
//   table.x = other.y;  other.y = nil;    // `table` is black, and `other` has not been scanned yet.
//
// The value would be freed while `table` holds it. So every store into a table, closure or userdata calls Touch, the
// write barrier, which makes a black object gray again. Threads, Natives and weak tables have no barrier. They stay
// gray instead, and the last, atomic step of marking scans them and the roots once more.
//
// Then the cycle sweeps: it frees what is still white, and makes the rest white for the next cycle. The collector
// allocates nothing that it needs, so it also works when memory has run out.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "support/config.h"
#include "support/memory.h"
#include "values/object.h"
#include "values/stack.h"
#include "values/thread.h"
#include "values/waiting_entries.h"

namespace scriptengine::detail {

class Collector final : private Memory::Reclaimer {
 public:
  Collector(Heap& heap, Memory& memory) : heap_(heap), memory_(memory) { memory.SetReclaimer(this); }
  Collector(const Collector&) = delete;
  Collector& operator=(const Collector&) = delete;
  ~Collector() { memory_.SetReclaimer(nullptr); }

  // When the heap has its first objects.
  void Start();
  // Frees every object.
  void FreeAll();

  // The objects.

  // From now on the collector owns it. It must be whole, since the next allocation may scan it.
  void Add(Object* object) {
    object->shade = white_;
    object->nextObject = std::exchange(objects_, object);
  }
  // For a string that has been found by its text. It may be garbage that the sweep has yet to reach.
  void Revive(String* string) const {
    if (string->shade < Shade::Gray) string->shade = white_;
  }
  template <class Visit>
  void ForEachThread(const Visit& visit) const {
    for (Object* object = objects_; object; object = object->nextObject) {
      if (object->objectKind == ObjectKind::Thread) visit(*static_cast<Thread*>(object));
    }
  }

  // Marking.

  void Mark(const Value& value) {
    if (value.IsObject()) Mark(value.object);
  }
  void Mark(Object* object) {
    if (object && object->shade == white_) Reach(object);
  }
  void ScanThread(Thread& thread);
  bool IsReached(const Object* object) const { return object->shade != white_; }
  void Touch(Traced* object) {
    if (SCRIPTENGINE_UNLIKELY(object->shade == Shade::Black)) Revisit(object);
  }

  // Running.

  bool IsRunning() const { return isRunning_; }
  bool IsStepDue() const { return SCRIPTENGINE_UNLIKELY(memory_.Used() >= threshold_); }
  // Does as much work as the memory that has been taken since the last step calls for.
  void Step();
  // A whole cycle, and then the finalisers.
  void Collect();
  int Control(CollectOp operation, int data);
  // For memory that has been released outside the sweep. That much was in use before.
  void NoteFreed(std::size_t usedBefore);

 private:
  enum class Phase : std::uint8_t { Idle, Marking, Atomic, Sweeping };

  void Reach(Object* object);
  void Revisit(Traced* object);
  void Scan(Traced* object);
  void ScanTable(Table* table);
  void ScanAll();
  bool IsDead(const Value& value);
  void ClearWeakEntries(bool keysToo);
  void FinishMarking();
  void Sweep(std::size_t most);
  void EndCycle();
  bool CanRun() const { return !isRunning_ && !memory_.InAllocator(); }
  bool Work(std::size_t budget);
  bool WorkFor(std::size_t bytesTaken);
  void ShrinkThreads();
  SCRIPTENGINE_API void CollectGarbage() override;

  Heap& heap_;
  Memory& memory_;
  std::size_t threshold_ = SIZE_MAX;  // A step is due when this much is in use.
  Object* objects_ = nullptr;
  Shade white_ = Shade::WhiteA;
  Phase phase_ = Phase::Idle;
  bool isRunning_ = false;
  bool isStopped_ = false;
  bool hasRoomyThreads_ = false;  // Marking has met a thread that uses few of its slots.

  Traced* gray_ = nullptr;
  Traced* grayAgain_ = nullptr;  // To be scanned once more in the atomic step.
  Traced* weak_ = nullptr;
  WaitingEntries waiting_;
  Object** sweep_ = nullptr;

  std::size_t reachedBytes_ = 0;
  std::size_t liveBytes_ = 0;
  std::size_t nextCycle_ = 0;  // The next cycle starts when this much is in use.
  int pause_ = 200;
  int stepMultiplier_ = 200;
};

}  // namespace scriptengine::detail
