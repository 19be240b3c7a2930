// The objects that carry the host's own bytes and code. What varies in size follows each in the same allocation.
#pragma once

#include <cstddef>
#include <cstdint>

#include "support/memory.h"
#include "values/object.h"
#include "values/stack.h"

namespace scriptengine::detail {

struct Table;

struct Userdata : Traced {
  Userdata() : Traced(ObjectKind::Userdata) {}

  // Some 32-bit mallocs align to 16 although their max_align_t is 8.
  static constexpr std::size_t DataOffset() { return AlignUp(sizeof(Userdata), 16); }
  void* Data() {
    char* first = reinterpret_cast<char*>(this) + DataOffset();
    return objectWord == 0 ? first : first + (0 - reinterpret_cast<std::uintptr_t>(first)) % objectWord;
  }
  std::size_t Size() const { return bytes; }

  Table* metatable = nullptr;
  Table* environment = nullptr;
  std::size_t bytes = 0;
};

// Null for any other value, and so also for a Native or a record that is pushed as a userdata.
inline Userdata* AsUserdata(const Value& value) {
  const bool isBlock = value.tag == Tag::Userdata && value.object->objectKind == ObjectKind::Userdata;
  return isBlock ? static_cast<Userdata*>(value.object) : nullptr;
}

struct alignas(Value) CClosure : Traced {
  CClosure() : Traced(ObjectKind::Closure) {}

  Value* Upvalues() { return reinterpret_cast<Value*>(this + 1); }
  std::uint32_t UpvalueCount() const { return objectWord; }

  CFunction function = nullptr;
  Table* environment = nullptr;
};

inline CClosure* AsClosure(const Value& value) {
  const bool closure = value.tag == Tag::Function && value.object->objectKind == ObjectKind::Closure;
  return closure ? static_cast<CClosure*>(value.object) : nullptr;
}

}  // namespace scriptengine::detail
