// The conversion of a pointer from a class to its base, as plain numbers. The function that RegisterBase makes for it
// may lie in a shared library that is unloaded later, so the engine only watches what that function does.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace scriptengine::detail {

#if defined(__GXX_ABI_VERSION)

// In the Itanium C++ ABI, the way to a base is a fixed distance. If a virtual base lies on it, another distance is
// added, which stands before the address that the object's first word points to.
class BaseCast {
 public:
  // Tries the function on a made-up object, whose table is first all zeros and then tells its entries apart.
  explicit BaseCast(void* (*upcast)(void*)) {
    std::vector<std::ptrdiff_t> table(kMostEntries);
    const std::ptrdiff_t* object = table.data() + table.size();
    const auto distance = [&] {
      return static_cast<std::ptrdiff_t>(reinterpret_cast<std::uintptr_t>(upcast(&object)) -
                                         reinterpret_cast<std::uintptr_t>(&object));
    };
    fixed_ = distance();
    for (std::size_t entry = 1; entry <= kMostEntries; ++entry)
      table[kMostEntries - entry] = static_cast<std::ptrdiff_t>(entry);
    entry_ = distance() - fixed_;
  }

  bool KeepsAddress() const { return fixed_ == 0 && entry_ == 0; }
  // Whether the distance is the same in every object.
  bool IsFixed() const { return entry_ == 0; }

  // Keeps null.
  void* Apply(void* object) const {
    if (!object) return nullptr;
    const std::ptrdiff_t toVirtualBase = entry_ == 0 ? 0 : (*static_cast<const std::ptrdiff_t**>(object))[-entry_];
    return static_cast<char*>(object) + toVirtualBase + fixed_;
  }

 private:
  static constexpr std::size_t kMostEntries = 4096;  // One for each virtual base, and each of its virtual functions.

  std::ptrdiff_t fixed_;
  std::ptrdiff_t entry_;  // Counted backwards; 0 without a virtual base.
};

#else

// Other ABIs lay virtual bases out differently, so there the function is kept.
class BaseCast {
 public:
  explicit BaseCast(void* (*upcast)(void*)) : upcast_(upcast) {}
  bool KeepsAddress() const { return false; }
  bool IsFixed() const { return false; }
  void* Apply(void* object) const { return upcast_(object); }

 private:
  void* (*upcast_)(void*);
};

#endif

}  // namespace scriptengine::detail
