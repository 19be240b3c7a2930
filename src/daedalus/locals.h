// Decides which locals must stay in memory. A local keeps its value between calls, but if every path writes it before
// reading it nobody can tell, and it lives in a register. Code that no path reaches is cut from the tree, since it may
// read a register that is never written.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "daedalus/tree.h"
#include "support/memory.h"

namespace scriptengine::detail::daedalus {

constexpr bool Leaves(Form form) { return form == Form::Return || form == Form::Break || form == Form::Continue; }

class KeptLocals {
 public:
  // Sets Symbol::inMemory.
  static void Mark(Symbol& owner, Node& block, Memory& memory) {
    KeptLocals finder(memory);
    const std::uint32_t parameters = owner.kind == Kind::Function ? owner.count : 0;
    for (Symbol& local : Inside(owner)) {
      finder.written_.push_back(local.index < parameters);
      if (local.kind == Kind::Constant ? local.changes : local.isArray) local.inMemory = true;
    }
    finder.Statement(block);
  }

 private:
  explicit KeptLocals(Memory& memory) : written_(memory), trail_(memory) {}

  // Whether the statement after it can be reached.
  bool Statement(Node& node) {
    if (node.form == Form::If) return Chain(node);
    if (node.form == Form::Block) {
      for (Node& inner : Inside(node)) {
        if (!Statement(inner)) return inner.next = nullptr, false;
      }
    } else if (node.form == Form::While) {
      Reads(*node.first);
      const std::size_t mark = trail_.size();
      Statement(*node.second);
      Undo(mark);
    } else if (node.form == Form::Assign && node.operation == Token::Assign && IsPlainLocal(*node.first)) {
      Reads(*node.second);
      Write(node.first->symbol->index);
    } else {
      Reads(node);
    }
    return !Leaves(node.form);
  }

  // After a chain, a local is written if each arm that ends there wrote it, and one of them must be taken.
  bool Chain(const Node& chain) {
    Vector<std::uint32_t> common(trail_.get_allocator());
    const std::size_t mark = trail_.size();
    bool reached = false;
    bool hasElse = false;
    for (const Node& arm : Inside(chain)) {
      hasElse = !arm.first;
      if (arm.first) Reads(*arm.first);
      if (Statement(*arm.second) && !arm.runsOn) {
        if (!reached) common.assign(trail_.begin() + static_cast<std::ptrdiff_t>(mark), trail_.end());
        reached = true;
        common.erase(
            std::remove_if(common.begin(), common.end(), [&](std::uint32_t local) { return !written_[local]; }),
            common.end());
      }
      Undo(mark);
    }
    if (!hasElse) return true;
    for (const std::uint32_t local : common) Write(local);
    return reached;
  }

  static bool IsPlainLocal(const Node& access) { return access.symbol->isLocal && !access.first && !access.second; }

  void Reads(const Node& node) {
    Symbol* local = node.form == Form::Access && node.symbol->isLocal ? node.symbol : nullptr;
    if (local && local->kind == Kind::Variable && !written_[local->index]) local->inMemory = true;
    for (const Node& inner : Inside(node)) Reads(inner);
    if (node.second) Reads(*node.second);
  }

  void Write(std::uint32_t local) {
    if (!written_[local]) trail_.push_back(local);
    written_[local] = 1;
  }

  void Undo(std::size_t mark) {
    for (; trail_.size() > mark; trail_.pop_back()) written_[trail_.back()] = 0;
  }

  Vector<std::uint8_t> written_;  // On every path to here.
  Vector<std::uint32_t> trail_;   // Those, in the order of their first writes.
};

}  // namespace scriptengine::detail::daedalus
