// A growing array in the engine's counted memory, with the members of std::vector that the engine uses. The engine has
// arrays of some hundred types, and std::vector would give every host the code to grow each of them to compile. Here
// all types that can be copied as bytes share one function for that.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <iterator>
#include <new>
#include <type_traits>
#include <utility>

#include "support/assertion.h"
#include "support/config.h"
#include "support/memory.h"

namespace scriptengine::detail {

// The part of a Vector that does not depend on the type of its items.
class VectorStorage {
 public:
  VectorStorage(const VectorStorage&) = delete;
  VectorStorage& operator=(const VectorStorage&) = delete;

  using Owner = ContainerAllocator<char>;
  Owner get_allocator() const { return *GetMemory(); }

 protected:
  // Moves the items in that many bytes to a new place, and destroys them in the old one.
  using Relocate = void (*)(void* to, void* from, std::size_t bytes);

  // Null stands for the system's memory.
  explicit VectorStorage(Memory* memory) : memory_(reinterpret_cast<std::uintptr_t>(memory)) {}
  SCRIPTENGINE_NOINLINE ~VectorStorage() { Release(); }

  Memory* GetMemory() const { return reinterpret_cast<Memory*>(memory_ & ~kIsInline); }

  // The first items are to lie there, and not in a block of its own.
  void StartIn(void* room, std::size_t bytes) {
    memory_ |= kIsInline;
    first_ = last_ = room;
    limit_ = static_cast<char*>(room) + bytes;
  }

  SCRIPTENGINE_NOINLINE void Swap(VectorStorage& other) noexcept {
    SCRIPTENGINE_ASSERT(((memory_ | other.memory_) & kIsInline) == 0);
    std::swap(memory_, other.memory_);
    std::swap(first_, other.first_);
    std::swap(last_, other.last_);
    std::swap(limit_, other.limit_);
  }

  static std::size_t Between(const void* from, const void* to) {
    return static_cast<std::size_t>(static_cast<const char*>(to) - static_cast<const char*>(from));
  }

  // Makes room for at least that many more bytes, and at least doubles what is in use.
  SCRIPTENGINE_NOINLINE void Grow(std::size_t bytes, Relocate relocate) {
    const std::size_t used = Between(first_, last_);
    Reallocate(used + std::max(used, first_ ? bytes : FirstBytes(bytes)), relocate);
  }

  // Without `relocate`, the items are copied as bytes.
  SCRIPTENGINE_NOINLINE void Reallocate(std::size_t bytes, Relocate relocate) {
    const std::size_t used = Between(first_, last_);
    Memory* const memory = GetMemory();
    auto* block = static_cast<char*>(memory ? memory->Borrow(bytes) : ::operator new(bytes));
    if (first_ && relocate) {
      relocate(block, first_, used);
    } else if (first_) {
      std::memcpy(block, first_, used);
    }
    Release();
    memory_ &= ~kIsInline;
    first_ = block;
    last_ = block + used;
    limit_ = block + bytes;
  }

  void* first_ = nullptr;
  void* last_ = nullptr;
  void* limit_ = nullptr;

 private:
  static constexpr std::uintptr_t kIsInline = 1;

  // A multiple of the bytes. Many short vectors then allocate only once.
  static std::size_t FirstBytes(std::size_t bytes) { return bytes <= 4 ? 16 * bytes : bytes <= 16 ? 4 * bytes : bytes; }

  void Release() noexcept {
    if (!first_ || (memory_ & kIsInline) != 0) return;
    if (Memory* memory = GetMemory()) {
      memory->Return(first_, Between(first_, limit_));
    } else {
      ::operator delete(first_);
    }
  }

  std::uintptr_t memory_;  // A Memory*, and kIsInline. A flag of its own would make every vector a word longer.
};

// Made with `Vector<T> items(memory)`. Growing one never starts a collection. A range that is given to it must lie
// outside it, and moving an item must not throw.
// NOLINTBEGIN(bugprone-sizeof-expression): T may well be a pointer.
template <class T>
class Vector : public VectorStorage {
  template <class Iterator>
  using IfIterator = std::enable_if_t<!std::is_integral_v<Iterator>>;

 public:
  using value_type = T;
  using iterator = T*;
  using const_iterator = const T*;

  explicit Vector(Owner owner) : VectorStorage(owner.memory) {}
  Vector(std::size_t count, Owner owner) : Vector(owner) { resize(count); }
  Vector(std::size_t count, const T& item, Owner owner) : Vector(owner) { resize(count, item); }
  template <class Iterator, class = IfIterator<Iterator>>
  Vector(Iterator first, Iterator last, Owner owner) : Vector(owner) {
    Append(first, last);
  }
  Vector(std::initializer_list<T> items, Memory& memory) : Vector(items.begin(), items.end(), memory) {}
  Vector(const Vector& other) : Vector(other.GetMemory()) { Append(other.begin(), other.end()); }
  Vector(Vector&& other) noexcept : VectorStorage(other.GetMemory()) { Swap(other); }
  Vector& operator=(const Vector& other) {
    if (this != &other) assign(other.begin(), other.end());
    return *this;
  }
  Vector& operator=(Vector&& other) noexcept {
    Vector(std::move(other)).Swap(*this);
    return *this;
  }
  ~Vector() {
    if constexpr (!kIsPlain) Truncate(begin());
  }

  T* data() { return static_cast<T*>(first_); }
  const T* data() const { return static_cast<const T*>(first_); }
  T* begin() { return static_cast<T*>(first_); }
  const T* begin() const { return static_cast<const T*>(first_); }
  T* end() { return static_cast<T*>(last_); }
  const T* end() const { return static_cast<const T*>(last_); }
  auto rbegin() { return std::reverse_iterator(end()); }
  auto rbegin() const { return std::reverse_iterator(end()); }
  auto rend() { return std::reverse_iterator(begin()); }
  auto rend() const { return std::reverse_iterator(begin()); }
  T& operator[](std::size_t index) { return static_cast<T*>(first_)[index]; }
  const T& operator[](std::size_t index) const { return static_cast<const T*>(first_)[index]; }
  T& front() { return *begin(); }
  const T& front() const { return *begin(); }
  T& back() { return end()[-1]; }
  const T& back() const { return end()[-1]; }

  bool empty() const { return first_ == last_; }
  std::size_t size() const { return static_cast<std::size_t>(end() - begin()); }
  std::size_t capacity() const { return static_cast<std::size_t>(static_cast<const T*>(limit_) - begin()); }
  void reserve(std::size_t count) {
    if (count > capacity()) Reallocate(BytesOf(count), Relocator());
  }

  // The arguments may refer to items of this vector, so the item is made before it grows.
  template <class... Arguments>
  T& emplace_back(Arguments&&... arguments) {
    T item = Make(std::forward<Arguments>(arguments)...);
    if (SCRIPTENGINE_UNLIKELY(last_ == limit_)) Grow(sizeof(T), Relocator());
    T* place = new (last_) T(std::move(item));
    last_ = place + 1;
    return *place;
  }
  void push_back(T item) {
    if (SCRIPTENGINE_UNLIKELY(last_ == limit_)) Grow(sizeof(T), Relocator());
    last_ = new (last_) T(std::move(item)) + 1;
  }
  void pop_back() { Truncate(end() - 1); }
  void clear() { Truncate(begin()); }
  void swap(Vector& other) noexcept { Swap(other); }

  void resize(std::size_t count) {
    Resize(count, [](T* place) { new (place) T(); });
  }
  SCRIPTENGINE_NOINLINE void resize(std::size_t count, T item) {
    Resize(count, [&](T* place) { new (place) T(item); });
  }
  void assign(std::size_t count, T item) {
    clear();
    resize(count, std::move(item));
  }
  template <class Iterator, class = IfIterator<Iterator>>
  void assign(Iterator first, Iterator last) {
    clear();
    Append(first, last);
  }

  T* insert(const T* place, T item) {
    const std::ptrdiff_t index = place - begin();
    push_back(std::move(item));
    T added = std::move(back());
    std::move_backward(begin() + index, end() - 1, end());
    begin()[index] = std::move(added);
    return begin() + index;
  }
  template <class Iterator, class = IfIterator<Iterator>>
  T* insert(const T* place, Iterator first, Iterator last) {
    const std::ptrdiff_t index = place - begin();
    const std::size_t before = size();
    Append(first, last);
    if (first != last && begin() + index != begin() + before) {
      std::move_backward(begin() + index, begin() + before, end());
      std::copy(first, last, begin() + index);
    }
    return begin() + index;
  }
  T* erase(const T* place) { return erase(place, place + 1); }
  T* erase(const T* first, const T* last) {
    T* gap = begin() + (first - begin());
    if (first != last) Truncate(std::move(gap + (last - first), end(), gap));
    return gap;
  }

  bool operator==(const Vector& other) const { return std::equal(begin(), end(), other.begin(), other.end()); }
  bool operator!=(const Vector& other) const { return !(*this == other); }
  bool operator<(const Vector& other) const {
    return std::lexicographical_compare(begin(), end(), other.begin(), other.end());
  }

 protected:
  explicit Vector(Memory* memory) : VectorStorage(memory) {}

 private:
  // Whether an item can be moved as bytes, and needs no destructor. GCC, Clang and MSVC all have this spelling, and the
  // standard one makes a dozen classes for each type.
  static constexpr bool kIsPlain = __is_trivially_copyable(T);

  template <class... Arguments>
  static T Make(Arguments&&... arguments) {
    if constexpr (sizeof...(Arguments) == 0) {
      return T();
    } else {
      T item(std::forward<Arguments>(arguments)...);
      return item;
    }
  }

  // A size that no system can give stands in for one that would wrap around.
  static std::size_t BytesOf(std::size_t count) { return std::min(count, ~std::size_t{0} / 2 / sizeof(T)) * sizeof(T); }

  static constexpr Relocate Relocator() {
    if constexpr (kIsPlain) {
      return nullptr;
    } else {
      return [](void* to, void* from, std::size_t bytes) {
        for (std::size_t index = 0; index < bytes / sizeof(T); ++index) {
          new (static_cast<T*>(to) + index) T(std::move(static_cast<T*>(from)[index]));
          static_cast<T*>(from)[index].~T();
        }
      };
    }
  }

  void MakeRoom(std::size_t more) {
    if (BytesOf(more) > Between(last_, limit_)) Grow(BytesOf(more), Relocator());
  }

  void Truncate(T* last) {
    if constexpr (!kIsPlain) {
      for (T* item = last; item != end(); ++item) item->~T();
    }
    last_ = last;
  }

  // If making an item throws, those before it stay.
  template <class Construct>
  void Extend(std::size_t more, const Construct& construct) {
    MakeRoom(more);
    T* const last = end() + more;
    for (T* place = end(); place != last; ++place) {
      if constexpr (!kIsPlain) last_ = place;
      construct(place);
    }
    last_ = last;
  }

  template <class Construct>
  void Resize(std::size_t count, const Construct& construct) {
    if (count <= size()) {
      Truncate(begin() + count);
    } else {
      Extend(count - size(), construct);
    }
  }

  template <class Iterator>
  void Append(Iterator first, Iterator last) {
    Extend(static_cast<std::size_t>(std::distance(first, last)), [&](T* place) { new (place) T(*first++); });
  }
};
// NOLINTEND(bugprone-sizeof-expression)

// One that has room in itself for its first items. Translating a short function needs some twenty lists, and would
// otherwise spend a sixth of its time in the allocator. It must not be moved or swapped, even as a Vector.
template <class T, std::size_t kRoom = 16>
class InlineVector : public Vector<T> {
  static_assert(__is_trivially_copyable(T));

 public:
  explicit InlineVector(VectorStorage::Owner owner) : Vector<T>(owner) { this->StartIn(room_, sizeof room_); }
  InlineVector(std::size_t count, const T& item, VectorStorage::Owner owner) : InlineVector(owner) {
    this->resize(count, item);
  }
  InlineVector(const InlineVector&) = delete;
  InlineVector& operator=(const InlineVector&) = delete;

 private:
  union {
    T room_[kRoom];  // Left uninitialised.
  };
};

// One in the system's memory, for what no limit of the engine's applies to, or what may outlive the engine.
template <class T>
class UncountedVector : public Vector<T> {
 public:
  UncountedVector() : Vector<T>(nullptr) {}
  explicit UncountedVector(std::size_t count) : UncountedVector() { this->resize(count); }
  UncountedVector(std::initializer_list<T> items) : UncountedVector() { this->assign(items.begin(), items.end()); }
};

}  // namespace scriptengine::detail
