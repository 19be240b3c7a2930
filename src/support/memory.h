// The engine's one allocator and its limit. Every byte taken here is counted until it is released.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <type_traits>
#include <unordered_set>
#include <vector>

#include "support/config.h"
#include "support/options.h"
#include "support/text.h"

namespace scriptengine::detail {

class Memory {
 public:
  Memory(const Allocator& allocator, std::size_t limit) : allocator_(allocator), limit_(limit) {}
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;

  // Null when the limit or the host's allocator says no.
  void* Allocate(std::size_t bytes) {
    if (!Charge(bytes)) return nullptr;
    void* block = allocator_.allocate ? allocator_.allocate(allocator_.user, bytes) : std::malloc(bytes);
    if (!block) Refund(bytes);
    return block;
  }

  void Release(void* block, std::size_t bytes) {
    if (!block) return;
    Refund(bytes);
    if (allocator_.release) return allocator_.release(allocator_.user, block, bytes);
    std::free(block);
  }

  // Counts memory that comes from elsewhere, as machine code does.
  bool Charge(std::size_t bytes) {
    if (used_ > limit_ || bytes > limit_ - used_) return false;
    used_ += bytes;
    return true;
  }
  void Refund(std::size_t bytes) { used_ -= bytes; }

  // For containers, which cannot be told no without an exception. A refused request is lent from operator new and
  // noted; whoever fills containers watches an Overdraft, gives up at its next step and so returns the loan.
  void* Borrow(std::size_t bytes) {
    void* block = Allocate(bytes);
    return block ? block : Lend(bytes);
  }

  void Return(void* block, std::size_t bytes) {
    if (loans_.empty() || loans_.erase(block) == 0) return Release(block, bytes);
    Refund(bytes);
    ::operator delete(block);
  }

  std::size_t Used() const { return used_; }
  std::size_t Limit() const { return limit_; }
  std::size_t LoansMade() const { return loansMade_; }

  Failure Exhausted() const {
    return Fail(ErrorKind::Memory, Join("out of memory (limits.memoryBytes is ", limit_, ")"));
  }

 private:
  SCRIPTENGINE_COLD void* Lend(std::size_t bytes) {
    ++loansMade_;
    used_ += bytes;
    return *loans_.insert(::operator new(bytes)).first;
  }

  Allocator allocator_;
  std::size_t limit_;
  std::size_t used_ = 0;
  std::size_t loansMade_ = 0;
  std::unordered_set<void*> loans_;
};

// True once a container has been refused memory since this was made.
class Overdraft {
 public:
  explicit Overdraft(const Memory& memory) : memory_(memory), loansBefore_(memory.LoansMade()) {}
  explicit operator bool() const { return memory_.LoansMade() != loansBefore_; }

 private:
  const Memory& memory_;
  std::size_t loansBefore_;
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

// Made with `Vector<T> items(memory)`. Growing one never starts a collection.
template <class T>
using Vector = std::vector<T, ContainerAllocator<T>>;

template <class Container>
std::uint32_t Count(const Container& container) {
  return static_cast<std::uint32_t>(container.size());
}

constexpr std::size_t AlignUp(std::size_t size, std::size_t alignment) {
  return (size + alignment - 1) & ~(alignment - 1);
}

}  // namespace scriptengine::detail
