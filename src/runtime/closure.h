// The engine's copies of the host's function objects, and the functions that call them.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include "binding/offer.h"
#include "runtime/typed_function.h"

namespace scriptengine::detail {

inline constexpr const char* kDestroyedAtExit = "this function object has been destroyed, since the program is ending";

class Closure {
 public:
  // `code` is the function that calls the object. It becomes null when the object is destroyed.
  Closure(Runtime& runtime, CodeAddress& code)
      : memory_(runtime.heap.GetMemory()), state_(runtime.state), code_(code) {}
  Closure(const Closure&) = delete;
  Closure& operator=(const Closure&) = delete;
  ~Closure() {
    Destroy();
    memory_.Release(block_, blockSize_);
  }

  static std::size_t BlockSize(const ClosureType& type) {
    return type.size + (type.alignment > alignof(std::max_align_t) ? type.alignment : 0);
  }

  // Takes over the block, even if the object's constructor throws.
  void Construct(const ClosureType& type, void* block, void* source) {
    block_ = block;
    std::size_t room = blockSize_ = BlockSize(type);
    void* place = std::align(type.alignment, type.size, block, room);
    type.construct(place, source);
    object_ = place;
    if (!type.hasDestructor) return;
    destroy_ = type.destroy;
    link_ = &state_.closures;
    next_ = std::exchange(state_.closures, this);
    if (next_) next_->link_ = &next_;
  }

  void* Get() const { return object_; }

  // When the program ends, so that files which the objects own are flushed.
  static void DestroyEach(RunState& state) {
    while (state.closures) state.closures->Destroy();
  }

 private:
  void Destroy() {
    if (!link_) return;
    *link_ = next_;
    if (next_) next_->link_ = link_;
    link_ = nullptr;
    code_ = nullptr;
    destroy_(object_);
  }

  Memory& memory_;
  RunState& state_;
  CodeAddress& code_;
  void (*destroy_)(void*) = nullptr;
  void* block_ = nullptr;
  std::size_t blockSize_ = 0;
  void* object_ = nullptr;
  Closure* next_ = nullptr;
  Closure** link_ = nullptr;  // What points here in RunState::closures; null if there is nothing to destroy.
};

class TypedClosure final : public TypedFunction {
 public:
  TypedClosure(const Offer& offer, Runtime& owner) : TypedFunction(offer.callee, owner), kept(owner, address) {
    // Only the thunk can notice that the object has been destroyed while the engine lives on.
    if (owner.lastsUntilExit && offer.closure->hasDestructor) direct = false;
  }
  void Bind() { closure = kept.Get(); }

  Closure kept;
};

// An int(Stack&) with captures.
class StackClosure final : public Native {
 public:
  StackClosure(const Offer& offer, Runtime& owner) : address(offer.callee.address), kept(owner, address) {}
  void Bind() {}
  int Call(Stack& stack) override {
    return address ? reinterpret_cast<int (*)(void*, Stack&)>(address)(kept.Get(), stack)
                   : stack.Error(kDestroyedAtExit);
  }
  bool IsCFunction() const override { return true; }

  CodeAddress address;
  Closure kept;
};

}  // namespace scriptengine::detail
