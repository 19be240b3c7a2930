// Decides which locals must stay in memory.
//
// In the games a local is a global with a short name: it keeps its value from one call to the next. But if every path
// through the body writes a local before it reads it, nobody can tell, and the local can live in a register.
//
//   func int Next(var int step) {
//     var int calls;  calls += 1;           // Read before it is written, so it is kept.
//     var int size;   size = 2 * step;      // Always written first: a register.
//     var int bonus;  if (step) { bonus = 1; };
//     return calls + size + bonus;          // With step 0 this reads the last call's bonus, so that is kept.
//   };
//
// The walk follows the statements in order, and knows which locals have been written on every path so far. What a loop
// or an arm has written is undone after it, since it may not have run. After a chain with an `else`, the locals that
// all its arms wrote count as written. Statements that no path reaches are cut from the tree, since they might read a
// register that is never written.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "daedalus/symbols/symbol.h"
#include "daedalus/syntax/tree.h"
#include "support/vector.h"

namespace scriptengine::detail::daedalus {

class KeptLocals {
 public:
  explicit KeptLocals(Memory& memory) : written_(memory), trail_(memory) {}

  // Sets Symbol::inMemory. The tree has been checked without an error.
  void Mark(Symbol& owner, Node& block) {
    written_.clear();
    trail_.clear();
    for (Symbol& local : Children(owner)) {
      written_.push_back(local.IsParameter());
      if (local.kind == Kind::Constant ? local.changes : local.type.IsArray()) local.inMemory = true;
    }
    Statement(block);
  }

 private:
  // Each of these three gives whether the statement after it can be reached.

  bool Statement(Node& node) {
    if (node.form == Form::If) return Chain(node);
    if (node.form == Form::Block) return Block(node);
    if (node.form == Form::While) {
      Reads(*node.first);
      const std::size_t mark = trail_.size();
      Statement(*node.last);
      Undo(mark);
    } else if (ReplacesLocal(node)) {
      Reads(*node.last);
      Write(node.first->symbol->index);
    } else {
      Reads(node);
    }
    return !Leaves(node.form);
  }

  bool Block(Node& block) {
    for (Node& statement : Children(block)) {
      if (Statement(statement)) continue;
      statement.next = nullptr;
      block.last = &statement;
      return false;
    }
    return true;
  }

  bool Chain(const Node& chain) {
    Vector<std::uint32_t> common(trail_.get_allocator());  // Written by each arm so far that reaches the end.
    const std::size_t mark = trail_.size();
    bool reachesEnd = false;
    for (const Node& arm : Children(chain)) {
      if (const Node* condition = ConditionOf(arm)) Reads(*condition);
      if (Statement(*arm.last) && !arm.runsOn) {
        if (!reachesEnd) common.assign(trail_.begin() + static_cast<std::ptrdiff_t>(mark), trail_.end());
        reachesEnd = true;
        const auto isUnwritten = [&](std::uint32_t local) { return !written_[local]; };
        common.erase(std::remove_if(common.begin(), common.end(), isUnwritten), common.end());
      }
      Undo(mark);
    }
    const bool maySkipAllArms = ConditionOf(*chain.last) != nullptr;
    if (maySkipAllArms) return true;
    for (const std::uint32_t local : common) Write(local);
    return reachesEnd;
  }

  static bool ReplacesLocal(const Node& node) {
    const bool replaces = node.form == Form::Assign && !node.last->joiner;
    return replaces && node.first->form == Form::Name && node.first->symbol->isLocal;
  }

  void Reads(const Node& node) {
    if (written_.empty()) return;  // Most bodies have no locals.
    Symbol* local = node.form == Form::Name && node.symbol->isLocal ? node.symbol : nullptr;
    if (local && local->kind == Kind::Variable && !written_[local->index]) local->inMemory = true;
    for (const Node& child : Children(node)) Reads(child);
  }

  void Write(std::uint32_t local) {
    if (!written_[local]) trail_.push_back(local);
    written_[local] = 1;
  }

  // Forgets the writes since the trail had that length.
  void Undo(std::size_t mark) {
    for (; trail_.size() > mark; trail_.pop_back()) written_[trail_.back()] = 0;
  }

  Vector<std::uint8_t> written_;  // For each local, whether every path to here has written it.
  Vector<std::uint32_t> trail_;   // The locals for which that is so, in the order of their first writes.
};

}  // namespace scriptengine::detail::daedalus
