// Owns every value of one engine. Whatever allocates may collect, so callers keep what they hold reachable; only
// Step, Collect and Close run finalisers. The members are defined in the heap_*.h files, by subject.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <string_view>
#include <utility>

#include "support/config.h"
#include "support/memory.h"
#include "support/options.h"
#include "support/reporter.h"
#include "support/result.h"
#include "values/hash.h"
#include "values/native.h"
#include "values/object.h"
#include "values/root.h"
#include "values/stack.h"
#include "values/table.h"
#include "values/thread.h"
#include "values/userdata.h"
#include "values/value.h"
#include "values/waiting_entries.h"

namespace scriptengine::detail {

// The first seven are in the order of ArithOp.
// clang-format off
enum class Metamethod : std::uint8_t {
  Add, Sub, Mul, Div, Mod, Pow, Unm, Index, NewIndex, Call, Concat, Len, Eq, Lt, Le, Gc, Mode
};
inline constexpr std::array<std::string_view, 17> kMetamethodNames = {
    "__add", "__sub", "__mul", "__div", "__mod", "__pow", "__unm", "__index", "__newindex", "__call", "__concat",
    "__len", "__eq", "__lt", "__le", "__gc", "__mode"};
// clang-format on

inline ValueType TypeOfValue(const Value& value) {
  const int tag = static_cast<int>(value.tag);
  return static_cast<ValueType>(value.tag >= Tag::Real ? tag - 1 : tag);
}

class Heap final : private Memory::Collector {
 public:
  // Keeps a value alive for a scope. Pins end in the reverse order of their making, unless the host switches fibres.
  class Pin {
   public:
#if defined(__GNUC__) && __GNUC__ >= 12
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdangling-pointer"  // The destructor takes the address back.
#endif
    Pin(Heap& heap, const Value& value) : heap_(heap), previous_(heap.pins_) {
      CopyValue(value_, value);
      heap.pins_ = this;
    }
#if defined(__GNUC__) && __GNUC__ >= 12
#pragma GCC diagnostic pop
#endif
    Pin(const Pin&) = delete;
    Pin& operator=(const Pin&) = delete;
    ~Pin() {
      if (SCRIPTENGINE_UNLIKELY(heap_.pins_ != this)) {
        LeaveOutOfTurn();
      } else {
        heap_.pins_ = previous_;
      }
    }

    const Value& Get() const { return value_; }

   private:
    friend class Heap;

    SCRIPTENGINE_COLD void LeaveOutOfTurn() {
      Pin** link = &heap_.pins_;
      while (*link != this) link = &(*link)->previous_;
      *link = previous_;
    }

    Heap& heap_;
    Pin* previous_;
    Value value_;
  };

  Heap(Memory& memory, Reporter& reporter, const Limits& limits)
      : memory_(memory), reporter_(reporter), depthLimit_(limits.reentryDepth) {
    memory.SetCollector(this);
  }
  Heap(const Heap&) = delete;
  Heap& operator=(const Heap&) = delete;
  ~Heap() {
    Close();
    memory_.SetCollector(nullptr);
  }

  // False when out of memory.
  bool Open();
  // Runs all finalisers and frees everything. Not while Busy.
  void Close();
  // The first half of Close: runs the finaliser of every object, reachable or not.
  void FinalizeAll();

  Memory& GetMemory() const { return memory_; }
  Reporter& GetReporter() const { return reporter_; }
  Stack& MainStack() { return main_; }
  Thread& MainThread() { return main_; }
  Table* Globals() const { return main_.globals; }
  // True while the heap has called out to the host's code.
  bool Busy() const { return depth_ > 0 || collecting_; }

  Native* owner = nullptr;  // Always marked.
  Table* registry = nullptr;

  // Making objects. Each gives null when memory is refused even after a full collection.

  // The block is released with Memory::Release.
  SCRIPTENGINE_NOINLINE void* AllocateBytes(std::size_t bytes) {
    void* block = forcedCollections_ > 0 ? nullptr : memory_.Allocate(bytes);
    return block ? block : CollectAndAllocate(bytes);
  }
  template <class T, class... Arguments>
  T* New(Arguments&&... arguments) {
    constexpr std::size_t kBytes = sizeof(T) + (alignof(T) > alignof(double) ? alignof(T) : 0);
    Block block{memory_, AllocateBytes(kBytes), kBytes};  // Released if the constructor throws.
    if (!block.start) return nullptr;
    void* place = block.start;
    std::size_t space = kBytes;
    if constexpr (kBytes != sizeof(T)) std::align(alignof(T), sizeof(T), place, space);
    T* object = ::new (place) T(std::forward<Arguments>(arguments)...);
    Adopt(object, std::exchange(block.start, nullptr), kBytes);
    return object;
  }
  SCRIPTENGINE_NOINLINE String* Intern(std::string_view text) { return Intern(text, HashText(text)); }
  String* Intern(std::string_view text, std::uint32_t hash);
  Table* NewTable(std::size_t elements = 0, std::size_t fields = 0);
  // The block is aligned as by malloc, or more strictly if that is asked for.
  Userdata* NewUserdata(std::size_t bytes, std::size_t alignment = 1);
  CClosure* NewClosure(CFunction function, std::uint32_t upvalues);
  Thread* NewThread();
  // Never collects or fails.
  Handle Hold(Value value);

  // Threads.

  // Makes room above the top, which may move the slots.
  bool Reserve(Thread& thread, std::size_t moreSlots) {
    return thread.pushLimit - thread.top >= static_cast<std::ptrdiff_t>(std::min(moreSlots, kMostSlots + 1)) ||
           Grow(thread, moreSlots);
  }
  // The value is safe during it. Out of memory, it records the error and still pushes if a small loan will do.
  SCRIPTENGINE_ALWAYS_INLINE void Push(Thread& thread, const Value& value) {
    if (SCRIPTENGINE_UNLIKELY(thread.top >= thread.pushLimit)) return GrowAndPush(thread, value);
    CopyValue(*thread.top++, value);
  }
  void PushNils(Thread& thread, std::size_t count);
  // See Thread::face. Null when out of memory.
  Thread* FaceOf(Thread& run) { return SCRIPTENGINE_UNLIKELY(!run.face) ? MakeFace(run) : run.face; }
  // For Native::Trace. Frees the slots of a thread whose contents do not matter, if they are many.
  void Vacate(Thread& thread);

  // Tables, without metamethods. The table, key and value are safe during a store, which is false when out of memory.

  Value RawGet(Table* table, const Value& key) const { return ValueAt(table->Find(key)); }
  SCRIPTENGINE_NOINLINE Value RawGet(Table* table, std::string_view name) const {
    return ValueAt(table->FindName(name, HashText(name)));
  }
  // The key is neither nil nor NaN.
  bool RawSet(Table* table, const Value& key, const Value& value);
  bool SetField(Table* table, std::string_view name, const Value& value);
  // Stores into a place that one of the table's Find functions gave.
  void Store(Table* table, Value* place, const Value& value) {
    CopyValue(*place, value);
    table->objectWord = 0;
    Touch(table);
  }
  // `visit` must not add keys.
  template <class Visit>
  void ForEach(Table* table, Visit visit) const {
    Value key;
    Value value;
    for (std::size_t position = 0; table->Advance(position, key, value);) visit(key, value);
  }

  // Metatables.

  Table* MetatableOf(const Value& value) { return MetatablePlace(value); }
  bool SetMetatable(const Value& value, Table* metatable);
  // Null if there is none.
  SCRIPTENGINE_ALWAYS_INLINE const Value* HandlerIn(Table* metatable, Metamethod event) const {
    const std::uint32_t bit = 1U << static_cast<unsigned>(event);
    if (!metatable || (metatable->objectWord & bit)) return nullptr;
    const Value* handler = metatable->FindString(eventNames_[static_cast<std::size_t>(event)]);
    if (handler && !handler->IsNil()) return handler;
    metatable->objectWord |= bit;
    return nullptr;
  }
  const Value* HandlerOf(const Value& value, Metamethod event) { return HandlerIn(MetatableOf(value), event); }
  // Follows __index. A failure is returned and not reported. Nothing keeps the result alive.
  Result<Value> Lookup(Table* table, std::string_view name);

  // Calls and errors. An error stays pending, and nothing is called, until something takes it.

  // Replaces a function and the arguments above it with the results; on failure, with nothing.
  bool Invoke(Thread& thread, int arguments, int results);
  // Calls a handler with two or three arguments, which are safe during it. Gives its first result, or nil.
  Value InvokeHandler(Thread& thread, const Value& handler, const Value& first, const Value& second,
                      const Value* third = nullptr);
  bool Failing() const { return fault_ != nullptr; }
  // Each keeps an earlier error if there is one. `thrown` is what PCall is to leave, if not the message.
  void Record(const Failure& failure, const Value* thrown = nullptr);
  void RecordExhausted();
  Failure PeekError() const { return Access::Adopt(CopyFault(*fault_)); }
  Failure TakeError();
  // Takes the error, and writes its value to a slot of the thread.
  Failure TakeError(Thread& thread, std::ptrdiff_t slot);
  // Ends a public operation: outside any C function, a pending error is taken and reported.
  void Settle() {
    if (SCRIPTENGINE_UNLIKELY(fault_)) ReportIfOutside();
  }
  Result<> Conclude() { return SCRIPTENGINE_UNLIKELY(fault_) ? Result<>(SettleError()) : Result<>(); }
  Failure SettleError();
  bool InsideCall() const { return depth_ > 0; }

  // The collector.

  bool IsStepDue() const { return SCRIPTENGINE_UNLIKELY(memory_.Used() >= threshold_); }
  // It may run finalisers and move the slots of threads.
  void Step() {
    if (IsStepDue()) PayDebt();
  }
  // Step for places where no host code may run. It is safe wherever an allocation is.
  void StepWithoutFinalizers() {
    if (IsStepDue()) {
      const bool finalizing = std::exchange(finalizing_, true);
      PayDebt();
      finalizing_ = finalizing;
    }
  }
  void Collect();
  int Control(CollectOp operation, int data);
  void Mark(const Value& value) {
    if (value.IsObject()) Mark(value.object);
  }
  void Mark(Object* object) {
    if (object && object->shade == white_) Reach(object);
  }
  // For Native::ForgetUnreached.
  bool IsReached(const Object* object) const { return object->shade != white_; }
  // The write barrier: call it after storing into a table, closure or userdata.
  void Touch(Traced* object) {
    if (SCRIPTENGINE_UNLIKELY(object->shade == Shade::Black)) Revisit(object);
  }

  // For tests.
  void CollectAtNextAllocations(std::size_t count) { forcedCollections_ = count; }
  void MoveStackAtEveryPush(bool enabled);

 private:
  static constexpr std::size_t kMostSlots = std::size_t{1} << 26;
  static constexpr std::size_t kSlotsAlwaysKept = 256;
  enum class Phase : std::uint8_t { Idle, Marking, Atomic, Sweeping };

  struct Block {
    ~Block() { memory.Release(start, bytes); }
    Memory& memory;
    void* start;
    std::size_t bytes;
  };
  // An object whose metatable had __gc when it was set.
  struct Finalizer {
    Finalizer* next;
    Value object;
  };

  static Value ValueAt(const Value* place) { return place ? *place : Value(); }
  Table*& MetatablePlace(const Value& value) {
    if (value.tag == Tag::Table) return AsTable(value)->metatable;
    if (value.tag != Tag::Userdata) return sharedMetatables_[static_cast<std::size_t>(TypeOfValue(value))];
    Native* native = AsNative(value);
    return native ? native->metatable : static_cast<Userdata*>(value.object)->metatable;
  }

  // heap_objects.h
  void* CollectAndAllocate(std::size_t bytes);
  template <class T, class... Arguments>
  T* Make(std::size_t bytes, Arguments&... arguments);
  void Link(Object* object);
  void Adopt(Native* native, void* block, std::size_t bytes);
  static std::size_t BytesOf(const Object* object);
  void Free(Object* object);
  void ResizeBuckets(std::size_t count);

  // heap_threads.h
  bool Grow(Thread& thread, std::size_t moreSlots);
  void MoveSlots(Thread& thread, void* block, std::size_t capacity);
  void ReleaseSlots(Thread& thread);
  Thread* MakeFace(Thread& run);
  static std::size_t SlotsWorthKeeping(const Thread& thread);
  void ShrinkThreads();
  bool GrowOrBorrow(Thread& thread, std::size_t moreSlots);
  void GrowAndPush(Thread& thread, Value value);

  // heap_tables.h
  bool Resize(Table* table, std::size_t elements, std::size_t fields);
  bool GrowAndSet(Table* table, Value key, Value value);

  // heap_calls.h
  bool PrepareCall(Thread& thread, std::ptrdiff_t slot);
  void ReportIfOutside();
  bool CanFinalize() const {
    const bool idle = !collecting_ && !finalizing_ && finalizerThread_.frame == finalizerThread_.base;
    return due_ && idle && !fault_ && depth_ < depthLimit_;
  }
  void RunFinalizers(std::size_t most);

  // heap_collector.h
  void Reach(Object* object);
  void Revisit(Traced* object);
  void MarkRoots();
  void ScanThread(Thread& thread);
  void Scan(Traced* object);
  void ScanTable(Table* table);
  bool IsDoomed(const Value& value);
  void ScanAll();
  void ClearWeakEntries(bool keysToo);
  void QueueFinalizers(bool all);
  void FinishMarking();
  void NoteFreed(std::size_t usedBefore);
  void Sweep(std::size_t most);
  void EndCycle();
  bool CanCollect() const { return !collecting_ && !memory_.InAllocator(); }
  bool Work(std::size_t budget);
  bool WorkOff(std::size_t debt);
  SCRIPTENGINE_API void CollectGarbage() override;
  void PayDebt();

  Memory& memory_;
  Reporter& reporter_;
  Fault* fault_ = nullptr;
  Pin* pins_ = nullptr;
  int depth_ = 0;
  int depthLimit_;
  int refusedAtDepth_ = 0;            // Of the C function that the last collection could not help, if it could not.
  std::size_t threshold_ = SIZE_MAX;  // Step works when this much is in use.
  std::size_t forcedCollections_ = 0;
  Object* objects_ = nullptr;
  Shade white_ = Shade::WhiteA;
  Phase phase_ = Phase::Idle;
  bool moveAlways_ = false;
  bool collecting_ = false;
  bool finalizing_ = false;
  bool stopped_ = false;
  bool hasRoomyThreads_ = false;  // Marking has met a thread that ShrinkThreads would shrink.
  bool hasThrown_ = false;
  Value thrown_;

  String** buckets_ = nullptr;
  std::size_t bucketCount_ = 0;
  std::size_t stringCount_ = 0;
  std::array<String*, kMetamethodNames.size()> eventNames_{};
  String* outOfMemory_ = nullptr;
  std::array<Table*, static_cast<std::size_t>(ValueType::Thread) + 1> sharedMetatables_{};

  // These two are in no list, and never white.
  Thread main_{*this};
  Thread finalizerThread_{*this};  // So that a finaliser never moves the slots of a running thread.
  Root* roots_ = nullptr;

  Traced* gray_ = nullptr;
  Traced* grayAgain_ = nullptr;  // To be scanned once more in the atomic step.
  Traced* weak_ = nullptr;
  WaitingEntries waiting_;
  Object** sweep_ = nullptr;
  Finalizer* watched_ = nullptr;  // Newest first.
  Finalizer* due_ = nullptr;
  std::size_t reachedBytes_ = 0;
  std::size_t liveBytes_ = 0;
  std::size_t nextCycle_ = 0;  // The next cycle starts when this much is in use.
  int pause_ = 200;
  int stepMultiplier_ = 200;
};

}  // namespace scriptengine::detail
