// All that the checker has decided about one body, besides what it has noted in the tree and in the symbols. The code
// generator only reads it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "daedalus/runtime/unit.h"
#include "daedalus/syntax/tree.h"

namespace scriptengine::detail::daedalus {

// The field that a Member suffix names, in the class that the link before it is declared with.
inline const Field& FieldAfter(const Node& link) { return FieldOf(ShapeOf(*link.type.Class()), *link.next->symbol); }

// Whether one check of a class, and one base address, serve the first members of two chains.
inline bool SharesClassCheck(const Node& left, const Node& right) {
  return left.first->symbol == right.first->symbol &&
         FieldAfter(*left.first).IsBound() == FieldAfter(*right.first).IsBound();
}

// Statements in a row, before which the classes of some variables are checked once. See check/class_checks.h.
struct CheckGroup {
  static constexpr std::size_t kMostAccesses = 6;  // Each takes a register throughout.

  const Node* end = nullptr;                 // The statement after the group, or null.
  const Node* accesses[kMostAccesses] = {};  // One chain for each check.
  std::size_t count = 0;
};

struct BodySummary {
  BodySummary(Symbol& symbol, const Node& tree, Memory& memory)
      : owner(symbol), block(tree), frameOffsets(memory), groups(memory) {}

  Symbol& owner;
  const Node& block;
  // For edition 2.
  const Symbol* self = nullptr;  // The local that `this` is, if there is one.
  std::uint32_t localCount = 0;
  Vector<std::int32_t> frameOffsets;  // In a task, where each local lies in the frame. 0 for one that does not.
  // For a classic body.
  bool mayBeReentered = false;  // It has locals in memory, and calls something that may call it again.
  Vector<CheckGroup> groups;    // Node::checkGroup counts them from 1.
};

}  // namespace scriptengine::detail::daedalus
