// The garbage collector: an incremental mark and sweep, which does a little work whenever some memory has been taken.
//
// A cycle first marks. An object is white until the collector reaches it, gray while it waits to have its references
// scanned, and black after that. The program runs between the steps, so one invariant must hold throughout: no black
// object refers to a white one. Otherwise this could happen:
//
//   table.x = other.y;  other.y = nil;    // `table` is black, and `other` has not been scanned yet.
//
// The value would be freed while `table` holds it. So every store has a write barrier. For a table, closure or userdata
// that is Touch, which makes a black object gray again. For a record or an array it is NoteStore, which marks the
// stored value instead, so that a long array is never scanned twice. Threads, Natives and weak tables have no barrier.
// They stay gray, and the last, atomic step of marking scans them and the roots once more.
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
#include "values/record.h"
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
  // The same for an object that lies in a page.
  void Whiten(Object* object) const { object->shade = white_; }
  // Whether marking has found it unreachable, and the sweep has yet to free it. What it refers to may be gone.
  bool IsGarbage(const Object* object) const { return object->shade == DeadWhite(); }
  // For compiled code that makes that test. The two whites differ only in their lowest bit.
  const Shade& LiveWhite() const { return white_; }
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
  // After storing a reference in a record or an array. Compiled code makes the test itself.
  void NoteStore(Object* holder, Object* value) {
    if (holder->shade != Shade::Black) return;
    if (phase_ == Phase::Marking) return Mark(value);
    holder->shade = white_;  // The sweep would do the same, and so further stores need no call.
  }

  // Running.

  bool IsRunning() const { return isRunning_; }
  bool IsStepDue() const { return SCRIPTENGINE_UNLIKELY(memory_.Occupied() >= threshold_); }
  // For a new object that nothing may keep, but that will probably be wanted again. A few thousand of them do not bring
  // the next cycle closer, or a small heap would drop each before its second use.
  void Excuse(std::size_t bytes) {
    constexpr std::size_t kMostExcused = 1 << 20;
    if (phase_ != Phase::Idle || threshold_ != nextCycle_ || excused_ >= std::min(kMostExcused, memory_.Limit() / 16))
      return;
    excused_ += bytes;
    threshold_ = nextCycle_ += bytes;
  }
  // Does as much work as the memory that has been taken since the last step calls for.
  void Step();
  // A whole cycle, and then the finalisers.
  void Collect();
  int Control(CollectOp operation, int data);
  // How much memory is in use at some moment.
  struct Usage {
    std::size_t used;
    std::size_t occupied;
  };
  Usage CurrentUsage() const { return {memory_.Used(), memory_.Occupied()}; }
  // For memory that has been released since then.
  void NoteFreed(Usage before);

 private:
  enum class Phase : std::uint8_t { Idle, Marking, Atomic, Sweeping };

  // The references of a long array that are still to be scanned. They may be one of the runs of a record.
  struct Slice {
    Object* const* next;
    Object* const* end;
    Record* record;
    std::size_t nextRun;
  };

  Shade DeadWhite() const { return white_ == Shade::WhiteA ? Shade::WhiteB : Shade::WhiteA; }
  bool HasGray() const { return gray_ || slice_.next != slice_.end; }
  void ScanNext();
  void ScanRecord(Record* record);
  void ScanFields(Record* record, std::size_t firstRun);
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
  std::size_t excused_ = 0;           // Since the last cycle.
  Object* objects_ = nullptr;
  Shade white_ = Shade::WhiteA;
  Phase phase_ = Phase::Idle;
  bool isRunning_ = false;
  bool isStopped_ = false;
  bool hasRoomyThreads_ = false;  // Marking has met a thread that uses few of its slots.

  Traced* gray_ = nullptr;
  Slice slice_ = {};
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
