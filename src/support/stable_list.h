// A list in the engine's counted memory that only grows, and whose items never move. It stands in for std::list, which
// takes a compiler far longer for each type of item.
#pragma once

#include <new>
#include <utility>

#include "support/config.h"
#include "support/memory.h"

namespace scriptengine::detail {

// Moving an item must not throw.
template <class T>
class StableList {
  struct Node {
    T item;
    Node* next;
  };

 public:
  struct Iterator {
    const T& operator*() const { return node->item; }
    void operator++() { node = node->next; }
    bool operator!=(Iterator other) const { return node != other.node; }

    const Node* node;
  };

  explicit StableList(Memory& memory) : memory_(memory) {}
  StableList(const StableList&) = delete;
  StableList& operator=(const StableList&) = delete;
  SCRIPTENGINE_NOINLINE ~StableList() {
    while (Node* node = first_) {
      first_ = node->next;
      node->~Node();
      memory_.Return(node, sizeof(Node));
    }
  }

  // Puts the item at the end, and gives it in its lasting place.
  T& Add(T item) {
    Node* node = new (memory_.Borrow(sizeof(Node))) Node{std::move(item), nullptr};
    Node*& link = last_ ? last_->next : first_;
    link = node;
    last_ = node;
    return node->item;
  }

  Iterator begin() const { return {first_}; }
  Iterator end() const { return {nullptr}; }

 private:
  Memory& memory_;
  Node* first_ = nullptr;
  Node* last_ = nullptr;
};

}  // namespace scriptengine::detail
