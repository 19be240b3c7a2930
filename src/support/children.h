// Walks the children of a tree's node in a range-based for loop. A node points to its `first` child, and each child to
// the `next` one.
#pragma once

namespace scriptengine::detail {

// A node and the siblings after it. It serves as its own iterator.
template <class T>
class Siblings {
 public:
  explicit Siblings(T* item) : item_(item) {}

  Siblings begin() const { return *this; }
  Siblings end() const { return Siblings(nullptr); }
  T& operator*() const { return *item_; }
  void operator++() { item_ = item_->next; }
  bool operator!=(const Siblings& other) const { return item_ != other.item_; }

 private:
  T* item_;
};

template <class T>
Siblings<T> Children(T& parent) {
  return Siblings<T>(parent.first);
}

}  // namespace scriptengine::detail
