// The engine's one allocator and its limit. Every byte taken here is counted until it is released.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <exception>
#include <new>
#include <type_traits>
#include <utility>

#include "support/config.h"
#include "support/options.h"
#include "support/ordered_map.h"
#include "support/system_memory.h"
#include "support/text.h"

namespace scriptengine::detail {

class Memory {
 public:
  // What frees garbage for this memory. It runs no script and no finaliser.
  class Reclaimer {
   public:
    virtual void CollectGarbage() = 0;

   protected:
    ~Reclaimer() = default;
  };

  Memory(const Allocator& allocator, std::size_t limit) : allocator_(allocator), limit_(limit) {
    MemoryReserve::Refill();
  }
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;

  void SetReclaimer(Reclaimer* reclaimer) { reclaimer_ = reclaimer; }

  // Null when the limit or the host's allocator says no. It never collects.
  void* Allocate(std::size_t bytes) {
    if (!Charge(bytes)) return nullptr;
    void* block = allocator_.allocate ? AskHost(bytes) : std::malloc(bytes);
    if (!block) Refund(bytes);
    return block;
  }

  // The same, but it collects before it gives up.
  void* AllocateOrCollect(std::size_t bytes) {
    void* block = Allocate(bytes);
    return block ? block : CollectAndAllocate(bytes);
  }

  SCRIPTENGINE_COLD void* CollectAndAllocate(std::size_t bytes) {
    if (bytes > limit_) return nullptr;
    MakeRoom();
    void* block = Allocate(bytes);
    if (!block) abandoned_ = watchers_ > 0;
    return block;
  }

  // Collects after a refusal. Work that is already being abandoned gets no more collections, which would be in vain.
  SCRIPTENGINE_COLD void MakeRoom() {
    if (reclaimer_ && !abandoned_ && !inAllocator_) reclaimer_->CollectGarbage();
  }

  void Release(void* block, std::size_t bytes) {
    if (!block) return;
    Refund(bytes);
    if (allocator_.release) return ReleaseToHost(block, bytes);
    std::free(block);
  }

  // Counts memory that comes from elsewhere, as machine code does.
  bool Charge(std::size_t bytes) {
    if (!Fits(bytes)) return false;
    used_ += bytes;
    return true;
  }
  void Refund(std::size_t bytes) { used_ -= bytes; }
  bool Fits(std::size_t bytes) const { return used_ <= limit_ && bytes <= limit_ - used_; }

  // For containers, which cannot be told no without an exception. A refused request is lent from operator new and
  // noted; whoever fills containers watches a MemoryWatch, gives up at its next step and so returns the loan.
  SCRIPTENGINE_NOINLINE void* Borrow(std::size_t bytes) {
    void* block = Allocate(bytes);
    return block ? block : Lend(bytes);
  }

  SCRIPTENGINE_NOINLINE void Return(void* block, std::size_t bytes) {
    auto* loan = loans_.Find(reinterpret_cast<std::uintptr_t>(block));
    if (!loan) return Release(block, bytes);
    loans_.Erase(loan);
    Refund(bytes);
    ::operator delete(block);
  }

  // The collector says what it has freed, which makes up for as much of what has been lent.
  void NoteFreedGarbage(std::size_t bytes) { shortfall_ -= std::min(shortfall_, bytes); }

  std::size_t Used() const { return used_; }
  // The same without the spare bytes: those in the free slots of pages. The collector paces itself by this.
  std::size_t Occupied() const { return used_ - spare_; }
  void AddSpare(std::size_t bytes) { spare_ += bytes; }
  void TakeSpare(std::size_t bytes) { spare_ -= bytes; }
  std::size_t Limit() const { return limit_; }
  // True while the host's allocator runs. The engine is then in the middle of something, and must not be entered.
  bool InAllocator() const { return inAllocator_; }

  SCRIPTENGINE_COLD Failure Exhausted() const {
    MemoryReserve::Spend();
    return Fail(ErrorKind::Memory, Join("out of memory (limits.memoryBytes is ", limit_, ")"));
  }

 private:
  friend class MemoryWatch;

  // Whatever the allocator throws is a refusal. It is never asked again while it runs.
  SCRIPTENGINE_NOINLINE void* AskHost(std::size_t bytes) {
    if (std::exchange(inAllocator_, true)) return nullptr;
    void* block = nullptr;
    IgnoringExceptions([&] { block = allocator_.allocate(allocator_.user, bytes); });
    inAllocator_ = false;
    return block;
  }

  SCRIPTENGINE_NOINLINE void ReleaseToHost(void* block, std::size_t bytes) {
    const bool outer = std::exchange(inAllocator_, true);
    IgnoringExceptions([&] { allocator_.release(allocator_.user, block, bytes); });
    inAllocator_ = outer;
  }

  // It makes no Failure of the exception, since there may be no memory for one.
  template <class Body>
  static void IgnoringExceptions(Body&& body) {
#if SCRIPTENGINE_EXCEPTIONS
    try {
      body();
    } catch (...) {
      if (!std::current_exception()) throw;  // Not a C++ exception: the thread is being cancelled.
    }
#else
    body();
#endif
  }

  SCRIPTENGINE_COLD void* Lend(std::size_t bytes) {
    struct Block {
      ~Block() { ::operator delete(start); }
      void* start;
    } block{::operator new(bytes)};  // Released if there is no memory to note the loan.
    loans_.Insert(reinterpret_cast<std::uintptr_t>(block.start), true);
    if (watchers_ > 0) shortfall_ = Fits(bytes) ? shortfall_ + bytes : std::max(shortfall_, used_ + bytes - limit_);
    used_ += bytes;
    return std::exchange(block.start, nullptr);
  }

  SCRIPTENGINE_COLD void SettleLoans() {
    MakeRoom();
    if (std::exchange(shortfall_, 0) == 0) return;
    ++refusals_;
    abandoned_ = true;
  }

  Allocator allocator_;
  std::size_t limit_;
  std::size_t used_ = 0;
  std::size_t spare_ = 0;
  std::size_t shortfall_ = 0;  // The garbage that must be found for the recent loans to have fitted.
  std::size_t refusals_ = 0;   // How often that much was not found.
  int watchers_ = 0;           // The MemoryWatches that exist.
  bool abandoned_ = false;     // The work that they watch has been refused memory even after a collection.
  bool inAllocator_ = false;
  Reclaimer* reclaimer_ = nullptr;
  OrderedMap<std::uintptr_t, bool> loans_;  // By their addresses.
};

// Tells work that fills containers when to give up. It is exhausted once a container has been refused memory since it
// was made, and a collection has not made room for that. So asking may collect, as an allocation from the heap may.
// Once one is exhausted, so are all the others that exist.
class MemoryWatch {
 public:
  explicit MemoryWatch(Memory& memory) : memory_(memory), refusalsBefore_(memory.refusals_) {
    ++memory_.watchers_;
    memory_.abandoned_ = false;
  }
  MemoryWatch(const MemoryWatch&) = delete;
  MemoryWatch& operator=(const MemoryWatch&) = delete;
  ~MemoryWatch() {
    if (--memory_.watchers_ > 0) return;
    memory_.shortfall_ = 0;
    memory_.abandoned_ = false;
  }

  bool IsExhausted() const {
    if (SCRIPTENGINE_UNLIKELY(memory_.shortfall_ > 0)) memory_.SettleLoans();
    return memory_.refusals_ != refusalsBefore_;
  }

 private:
  Memory& memory_;
  std::size_t refusalsBefore_;
};

template <class T>
struct ContainerAllocator {
  using value_type = T;
  using propagate_on_container_move_assignment = std::true_type;
  using propagate_on_container_swap = std::true_type;

  ContainerAllocator(Memory& owner) : memory(&owner) {}
  template <class U>
  ContainerAllocator(const ContainerAllocator<U>& other) : memory(other.memory) {}

  // NOLINTBEGIN(bugprone-sizeof-expression): T may well be a pointer.
  T* allocate(std::size_t count) { return static_cast<T*>(memory->Borrow(count * sizeof(T))); }
  void deallocate(T* block, std::size_t count) { memory->Return(block, count * sizeof(T)); }
  // NOLINTEND(bugprone-sizeof-expression)
  bool operator==(const ContainerAllocator& other) const { return memory == other.memory; }
  bool operator!=(const ContainerAllocator& other) const { return memory != other.memory; }

  Memory* memory;
};

// Made with `CountedMap<Key, T> map(memory)`.
template <class Key, class T>
using CountedMap = OrderedMap<Key, T, ContainerAllocator<char>>;

template <class Container>
std::uint32_t Count(const Container& container) {
  return static_cast<std::uint32_t>(container.size());
}

constexpr std::size_t AlignUp(std::size_t size, std::size_t alignment) {
  return (size + alignment - 1) & ~(alignment - 1);
}

}  // namespace scriptengine::detail
