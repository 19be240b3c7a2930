// Makes the values of one engine, and knows which of them are its roots. Whatever allocates may collect, so callers
// keep what they hold reachable. Only Step, Collect and Close run finalisers. The members are defined in
// heap_objects.h, heap_tables.h and heap_threads.h.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <new>
#include <string_view>
#include <utility>

#include "support/config.h"
#include "support/memory.h"
#include "support/options.h"
#include "support/reporter.h"
#include "support/result.h"
#include "values/collector.h"
#include "values/finalizers.h"
#include "values/hash.h"
#include "values/native.h"
#include "values/object.h"
#include "values/record.h"
#include "values/root.h"
#include "values/stack.h"
#include "values/stack_calls.h"
#include "values/string_table.h"
#include "values/table.h"
#include "values/thread.h"
#include "values/userdata.h"
#include "values/value.h"

namespace scriptengine::detail {

// The first seven are in the order of ArithOp.
// clang-format off
enum class Metamethod : std::uint8_t {
  Add, Sub, Mul, Div, Mod, Pow, Unm, Index, NewIndex, Call, Concat, Len, Eq, Lt, Le, Gc, Mode
};
inline constexpr char kMetamethodNames[][12] = {
    "__add", "__sub", "__mul", "__div", "__mod", "__pow", "__unm", "__index", "__newindex", "__call", "__concat",
    "__len", "__eq", "__lt", "__le", "__gc", "__mode"};
// clang-format on

inline ValueType TypeOfValue(const Value& value) {
  const int tag = static_cast<int>(value.tag);
  return static_cast<ValueType>(value.tag >= Tag::Real ? tag - 1 : tag);
}

// What Stack::ToUserdata gives for a value with Tag::Userdata.
inline void* AddressOfUserdata(const Value& value) {
  if (Userdata* block = AsUserdata(value)) return block->Data();
  Record* record = AsRecord(value);
  return record ? AddressOf(*record) : AsNative(value)->Address();
}

class Heap {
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

    // The value keeps the two pointers apart. Compilers would store them as one vector, and the next pin would wait
    // several times as long for that.
    Heap& heap_;
    Value value_;
    Pin* previous_;
  };

  Heap(Memory& memory, Reporter& reporter, const Limits& limits)
      : collector(*this, memory),
        calls(*this, limits.reentryDepth),
        finalizers(*this),
        strings(memory),
        memory_(memory),
        reporter_(reporter) {}
  Heap(const Heap&) = delete;
  Heap& operator=(const Heap&) = delete;
  ~Heap() { Close(); }

  // False when out of memory.
  bool Open();
  // Runs all finalisers and frees everything. Not while Busy.
  void Close();

  Memory& GetMemory() const { return memory_; }
  Reporter& GetReporter() const { return reporter_; }
  Stack& MainStack() { return main_; }
  Thread& MainThread() { return main_; }
  Table* Globals() const { return main_.globals; }
  // True while the heap has called out to the host's code.
  bool Busy() const { return calls.InsideCall() || collector.IsRunning(); }

  Collector collector;
  StackCalls calls;
  Finalizers finalizers;
  StringTable strings;
  Native* owner = nullptr;         // Always marked.
  RecordSpace* records = nullptr;  // The same. See RecordPages::Of.
  Table* registry = nullptr;

  // Making objects. Each gives null when memory is refused even after a full collection.

  // The block is released with Memory::Release.
  SCRIPTENGINE_NOINLINE void* AllocateBytes(std::size_t bytes) {
    void* block = forcedCollections_ > 0 ? nullptr : memory_.Allocate(bytes);
    return block ? block : CollectAndAllocate(bytes);
  }
  // For an allocation that may not need AllocateBytes, so that tests can still have it collect.
  void CollectIfForced() {
    if (!SCRIPTENGINE_UNLIKELY(forcedCollections_ > 0)) return;
    --forcedCollections_;
    memory_.MakeRoom();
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
    AddNative(object, std::exchange(block.start, nullptr), kBytes);
    return object;
  }
  SCRIPTENGINE_NOINLINE String* Intern(std::string_view text) { return Intern(text, HashText(text)); }
  String* Intern(std::string_view text, std::uint32_t hash);
  Table* NewTable(std::size_t elements = 0, std::size_t fields = 0);
  // `mode` is as for __mode. The table is its own metatable.
  Table* NewWeakTable(std::string_view mode);
  // The block is aligned as by malloc, or more strictly if that is asked for.
  Userdata* NewUserdata(std::size_t bytes, std::size_t alignment = 1);
  CClosure* NewClosure(CFunction function, std::uint32_t upvalues);
  Thread* NewThread();
  // A string that needs no memory, for a message that there is none.
  String* OutOfMemoryText() const { return outOfMemory_; }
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

  Table* MetatableOf(const Value& value) {
    if (value.tag == Tag::Table) return AsTable(value)->metatable;
    Record* record = AsRecord(value);
    return record ? records->MetatableOf(*record) : MetatablePlace(value);
  }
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

  // The collector, as the rest of the engine uses it.

  bool IsStepDue() const { return collector.IsStepDue(); }
  // It may run finalisers and move the slots of threads.
  void Step() {
    if (IsStepDue()) collector.Step();
  }
  // Step for places where no host code may run. It is safe wherever an allocation is.
  void StepWithoutFinalizers() {
    if (!IsStepDue()) return;
    const bool wasBlocked = std::exchange(finalizers.isBlocked, true);
    collector.Step();
    finalizers.isBlocked = wasBlocked;
  }
  void Collect() { collector.Collect(); }
  void Mark(const Value& value) { collector.Mark(value); }
  void Mark(Object* object) { collector.Mark(object); }
  // For Native::ForgetUnreached.
  bool IsReached(const Object* object) const { return collector.IsReached(object); }
  // The write barrier: call it after storing into a table, closure or userdata.
  void Touch(Traced* object) { collector.Touch(object); }

  // For the collector.

  void MarkRoots();
  static std::size_t BytesOf(const Object* object);
  void Free(Object* object);
  static std::size_t SlotsWorthKeeping(const Thread& thread);
  void ShrinkThreads();

  // For tests.
  void CollectAtNextAllocations(std::size_t count) { forcedCollections_ = count; }
  void MoveStackAtEveryPush(bool enabled);

 private:
  static constexpr std::size_t kMostSlots = std::size_t{1} << 26;
  static constexpr std::size_t kSlotsAlwaysKept = 256;

  struct Block {
    ~Block() { memory.Release(start, bytes); }
    Memory& memory;
    void* start;
    std::size_t bytes;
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
  void AddNative(Native* native, void* block, std::size_t bytes);

  // heap_threads.h
  bool Grow(Thread& thread, std::size_t moreSlots);
  void MoveSlots(Thread& thread, void* block, std::size_t capacity);
  void ReleaseSlots(Thread& thread);
  Thread* MakeFace(Thread& run);
  bool GrowOrBorrow(Thread& thread, std::size_t moreSlots);
  void GrowAndPush(Thread& thread, Value value);

  // heap_tables.h
  bool Resize(Table* table, std::size_t elements, std::size_t fields);
  bool GrowAndSet(Table* table, Value key, Value value);

  Memory& memory_;
  Reporter& reporter_;
  Pin* pins_ = nullptr;
  Root* roots_ = nullptr;
  int refusedAtDepth_ = 0;  // Of the C function that the last collection could not help, if it could not.
  std::size_t forcedCollections_ = 0;
  bool moveAlways_ = false;
  std::array<String*, std::size(kMetamethodNames)> eventNames_{};
  String* outOfMemory_ = nullptr;
  std::array<Table*, static_cast<std::size_t>(ValueType::Thread) + 1> sharedMetatables_{};
  Thread main_{*this};  // It is in no list of the collector's, and is never white. Nor is the finalisers' thread.
};

SCRIPTENGINE_COLD inline Failure ReportExhausted(Heap& heap) {
  return heap.GetReporter().Report(heap.GetMemory().Exhausted());
}

}  // namespace scriptengine::detail
