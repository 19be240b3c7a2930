// Keeps a value alive from outside the heap. A Root may outlive its heap, and then holds nil.
#pragma once

#include <cstddef>
#include <optional>
#include <utility>

#include "support/result.h"
#include "values/object.h"
#include "values/value.h"

namespace scriptengine::detail {

class Heap;

struct Root {
  Heap* heap = nullptr;
  Value value;
  std::size_t handles = 1;
  Root* next = nullptr;
  Root** link = nullptr;              // What points here in the heap's list; null once the heap has closed.
  std::optional<Failure> cause = {};  // Why there never was a value, in the handle that a failed Result gives.
};

// Unlinks and deletes a root when its last handle goes.
void ReleaseRoot(Root* root);

class Handle {
 public:
  constexpr Handle() = default;
  Handle(const Handle& other) : root_(other.root_) {
    if (root_) ++root_->handles;
  }
  Handle(Handle&& other) noexcept : root_(std::exchange(other.root_, nullptr)) {}
  Handle& operator=(Handle other) noexcept {
    std::swap(root_, other.root_);
    return *this;
  }
  ~Handle() {
    if (root_) ReleaseRoot(root_);
  }

  Root* Get() const { return root_; }
  Heap* Owner() const { return root_ ? root_->heap : nullptr; }
  // Null if the handle is empty or its heap has closed.
  template <class T>
  T* As() const {
    return root_ ? static_cast<T*>(root_->value.object) : nullptr;
  }

  // Makes an empty handle remember the failure that left it so.
  void Blame(const Failure& cause);
  // The failure of a call through a handle that has no Owner. It has been reported.
  Failure WhyEmpty() const;

 private:
  friend class Heap;
  explicit Handle(Root* root) : root_(root) {}

  Root* root_ = nullptr;
};

}  // namespace scriptengine::detail
