// The links of a binary search tree, which know nothing of its keys. So every OrderedMap shares this code.
// The tree is a treap: each node has a priority that is as good as random, and none has a higher one than its parent.
// That keeps the depth logarithmic, whatever the order in which the keys arrive.
#pragma once

#include <cstdint>

#include "support/config.h"

namespace scriptengine::detail {

class SearchTree {
 public:
  struct Node {
    Node* parent = nullptr;
    Node* left = nullptr;
    Node* right = nullptr;
  };

  Node* First() const { return first_; }

  // The first node for which `isBefore` is false, or null. It is true for all nodes up to some point.
  template <class IsBefore>
  Node* FirstNot(const IsBefore& isBefore) const {
    Node* found = nullptr;
    for (Node* node = root_; node;) {
      if (isBefore(node)) {
        node = node->right;
      } else {
        found = node;
        node = node->left;
      }
    }
    return found;
  }

  // Null after the last.
  SCRIPTENGINE_NOINLINE static Node* Next(Node* node) {
    if (node->right) {
      node = node->right;
      while (node->left) node = node->left;
      return node;
    }
    while (node->parent && node->parent->right == node) node = node->parent;
    return node->parent;
  }

  // Puts a new node just before `next`, or at the end if that is null.
  SCRIPTENGINE_NOINLINE void Link(Node* node, Node* next) {
    if (next == first_) first_ = node;
    Node** place = next ? &next->left : &root_;
    node->parent = next;
    while (*place) {
      node->parent = *place;
      place = &node->parent->right;
    }
    *place = node;
    while (node->parent && Priority(node) > Priority(node->parent)) Raise(node);
  }

  SCRIPTENGINE_NOINLINE void Unlink(Node* node) {
    if (node == first_) first_ = Next(node);
    while (node->left && node->right) Raise(Priority(node->left) > Priority(node->right) ? node->left : node->right);
    Replace(node, node->left ? node->left : node->right);
  }

 private:
  // A hash of the node's address, so that it need not be stored.
  static std::uint64_t Priority(const Node* node) {
    constexpr std::uint64_t kOdd = 0x9E3779B97F4A7C15;
    const std::uint64_t bits = reinterpret_cast<std::uintptr_t>(node) * kOdd;
    return (bits ^ (bits >> 32)) * kOdd;
  }

  // The pointer from which the node hangs.
  Node*& LinkTo(const Node* node) {
    if (!node->parent) return root_;
    return node->parent->left == node ? node->parent->left : node->parent->right;
  }

  // Hangs the successor, which may be null, where the node hangs now.
  void Replace(const Node* node, Node* successor) {
    LinkTo(node) = successor;
    if (successor) successor->parent = node->parent;
  }

  // Makes a node the parent of its parent. The order of the nodes stays as it is.
  void Raise(Node* node) {
    Node* parent = node->parent;
    Node*& oldLink = LinkTo(node);
    Node*& between = parent->left == node ? node->right : node->left;  // The subtree whose keys lie between the two.
    Replace(parent, node);
    oldLink = between;
    if (between) between->parent = parent;
    between = parent;
    parent->parent = node;
  }

  Node* root_ = nullptr;
  Node* first_ = nullptr;
};

}  // namespace scriptengine::detail
