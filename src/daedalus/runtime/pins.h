// Keeps objects alive for as long as a C++ scope lasts.
#pragma once

#include "runtime/runtime.h"
#include "values/heap.h"

namespace scriptengine::detail::daedalus {

// Keeps an object alive until the end of a C++ scope. It may be null.
class Pinned {
 public:
  Pinned(Heap& heap, Object* object) : pin_(heap, Value::Of(Tag::Userdata, object)) {}

 private:
  Heap::Pin pin_;
};

// The same for any number of them. It may be used only if it converts to true, and otherwise has left a failure
// pending.
class Keeper {
 public:
  explicit Keeper(Runtime& runtime)
      : list_(runtime.heap.New<Objects>(runtime.heap.GetMemory())),
        pin_(runtime.heap, Value::Of(Tag::Userdata, list_)) {
    if (!list_) runtime.OutOfMemory();
  }
  explicit operator bool() const { return list_ != nullptr; }

  template <class T>
  T* Keep(T* object) {
    list_->all.push_back(object);
    return object;
  }

 private:
  struct Objects final : Native {
    explicit Objects(Memory& memory) : all(memory) {}
    void Trace(Heap& heap) override {
      for (Object* object : all) heap.Mark(object);
    }
    Vector<Object*> all;
  };

  Objects* list_;
  Heap::Pin pin_;
};

}  // namespace scriptengine::detail::daedalus
