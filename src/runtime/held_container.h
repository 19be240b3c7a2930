// Owns a std::vector, a map or a smart pointer that is on its way between a script and the host. Whoever has used it
// frees it at once, since its memory is not the engine's. If a failure comes between, the collector does.
#pragma once

#include <utility>

#include "runtime/runtime.h"

namespace scriptengine::detail {

class HeldContainer final : public Native {
 public:
  // It takes the items of `from`, unless that is null. It is safe until the next object is made. Null leaves a failure
  // pending.
  static HeldContainer* Make(Runtime& runtime, const Container& container, void* from) {
    runtime.heap.StepWithoutFinalizers();
    auto* held = runtime.heap.New<HeldContainer>();
    if (!held) {
      runtime.OutOfMemory();
      return nullptr;
    }
    runtime.fresh = Value::Of(Tag::Userdata, held);
    held->destroy_ = container.destroy;
    held->address = container.make(from);
    return held;
  }

  // A slot or a register holds it as an Object, whose address is not the same as its own.
  static HeldContainer& Of(Object* object) { return *static_cast<HeldContainer*>(object); }

  ~HeldContainer() override { Free(); }

  void Free() {
    if (address) destroy_(std::exchange(address, nullptr));
  }

  void Trace(Heap& heap) override { heap.Mark(source); }

  void* address = nullptr;
  Object* source = nullptr;  // The script's own container, to whose objects the items may point.

 private:
  void (*destroy_)(void* container) = nullptr;
};

constexpr const char* kContainerResult =
    "it returns a std::vector, a map or a smart pointer by value, which only Daedalus's edition 2 can take";

}  // namespace scriptengine::detail
