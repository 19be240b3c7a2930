// The base of every collected object that the parts above values/ define. Stores into one need no write barrier.
#pragma once

#include <cstdint>

#include "support/virtual_call.h"
#include "values/object.h"
#include "values/stack.h"
#include "values/value.h"

namespace scriptengine::detail {

struct Table;

class Native : public Traced {
 public:
  Native() : Traced(ObjectKind::Native) {}
  // Runs in the sweep, in no order: it must not look at other objects.
  virtual ~Native() = default;

  // Calls Heap::Mark on everything that this keeps alive.
  virtual void Trace(Heap& /*heap*/) {}
  // Only for Heap::owner, when marking is complete: drops its weak references to what is about to be freed.
  virtual void ForgetUnreached(Heap& /*heap*/) {}
  // Runs as a C function, when this has been pushed with Tag::Function.
  SCRIPTENGINE_COLD virtual int Call(Stack& stack) {
    return stack.Error("this function cannot be called through the stack");
  }
  // What IsCFunction gives, when this has been pushed with Tag::Function.
  virtual bool IsCFunction() const { return false; }
  // What ToUserdata gives, when this has been pushed with Tag::Userdata.
  virtual void* Address() { return nullptr; }

  Table* metatable = nullptr;
  std::uint8_t role = 0;  // Stands in for RTTI.

 private:
  friend class Heap;
  std::uint32_t blockOffset_ = 0;  // From the start of the allocation to this base.
};

inline Native* AsNative(const Value& value) {
  const bool native = value.IsObject() && value.object->objectKind == ObjectKind::Native;
  return native ? static_cast<Native*>(value.object) : nullptr;
}

}  // namespace scriptengine::detail
