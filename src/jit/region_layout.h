// What an unwinder is told about a region of machine code, and the means of writing that down.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>

#include "jit/pages.h"
#include "jit/stubs.h"
#include "support/vector.h"

namespace scriptengine::detail::jit {

// A signal may stop a routine where it has no frame: in a leaf, before its prologue or at its return. On x86 the
// unwinder can read the program counter, and looks the state up. On AArch64 it cannot, so routines that never make a
// frame have regions of their own. In the other routines, those few instructions count as part of the caller's frame.
constexpr bool kFramelessApart = kAbi == Abi::Arm64;
enum class RegionKind : std::uint8_t { Usual, Frameless };

// Routines start at multiples of this.
constexpr std::size_t kLine = 64;

// A region starts with its unwind record and its stubs. Routines follow from the second kMappingUnit on.
struct RegionLayout {
  static constexpr std::size_t kRecordBytes = 1024;

  std::uint8_t* start;
  std::size_t bytes;
  RegionKind kind;
  const UncountedVector<FrameStep>& stubSteps;
  // A byte for each line of the region. Counting a line's bytes from 1, it is the place of the instruction at which the
  // routine is in FrameState::Pushed: 0 if that lies in an earlier line, and kLine + 1 if in a later one or nowhere.
  const std::uint8_t* prologues;
  FrameHandler leave;
};

class RecordWriter {
 public:
  explicit RecordWriter(const RegionLayout& region) : region_(region), next_(region.start) {}

 protected:
  SCRIPTENGINE_NOINLINE void Put(std::initializer_list<int> bytes) {
    for (const int byte : bytes) *next_++ = static_cast<std::uint8_t>(byte);
  }
  void Put(Slot value, std::size_t bytes) {
    std::memcpy(next_, &value, bytes);
    next_ += bytes;
  }
  std::size_t Offset() const { return static_cast<std::size_t>(next_ - region_.start); }
  // Fresh pages are all zeros, which both formats take as padding.
  void Align(std::size_t alignment) { next_ = region_.start + AlignUp(Offset(), alignment); }

  const RegionLayout& region_;
  std::uint8_t* next_;
};

}  // namespace scriptengine::detail::jit
