// What compiled code calls to keep and copy the values of the host's structs.
#pragma once

#include <cstdint>
#include <cstring>

#include "daedalus/runtime/helpers.h"

namespace scriptengine::detail::daedalus {

inline void MoveBytes(void* to, const void* from, std::size_t count) { std::memmove(to, from, count); }

// Where the size of a frame of Runtime::valueFrames lies in its Array, and where its bytes start.
constexpr std::int32_t kFrameSizeOffset = sizeof(Array) + sizeof(void*);
constexpr std::int32_t kFrameBytesOffset = sizeof(Array) + 16;

// Puts a frame of at least that size in the place of the next one, which is missing or too small.
inline Object* GrowValueFrame(State& state, std::uint32_t bytes) {
  ValueFrames& frames = state.runtime.valueFrames;
  Array* frame = state.Pages().NewArray(kFrameBytesOffset - sizeof(Array) + std::size_t{bytes}, 1);
  if (!frame) {
    state.runtime.OutOfMemory();
    return nullptr;
  }
  StoreScalar(Scalar::U32, reinterpret_cast<char*>(frame) + kFrameSizeOffset, bytes);
  if (*frames.next) frame->References()[0] = static_cast<Array*>(*frames.next)->References()[0];
  *frames.next = frame;
  if (frames.next != &frames.first)
    state.runtime.heap.collector.NoteStore(reinterpret_cast<Array*>(frames.next) - 1, frame);
  ++frames.made;
  return frame;
}

}  // namespace scriptengine::detail::daedalus
