// A compiled script. All its code is one routine that starts with a Switch, so that it can be entered at a label,
// after a call that it made, or where it was suspended.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "ir/program.h"
#include "runtime/variable.h"
#include "sequence/routine_form.h"
#include "support/name_map.h"

namespace scriptengine::detail::sequence {

class CompiledScript final : public Program {
 public:
  static constexpr std::uint32_t kStart = 0;  // The entry at the top.

  struct Label {
    std::string_view name;
    Position position;
  };

  // Where the host and other scripts can enter.
  struct Entry {
    std::uint32_t number;
    RoutineForm* form;  // Null for a plain label.
  };

  CompiledScript(Runtime& owner, Executor& backend, Table* names)
      : Program(owner, backend),
        environment(names),
        body(owner.heap.GetMemory()),
        entries(owner.heap.GetMemory()),
        buffers(owner.heap.GetMemory()),
        initialBytes(owner.heap.GetMemory()),
        labels(owner.heap.GetMemory()),
        entryPositions(owner.heap.GetMemory()) {
    Retain(environment);
    routine.program = this;
    routine.parameterCount = 1;
  }
  ~CompiledScript() override { executor.Release(routine); }

  // The compiler has the routine translated at once, so the body is seldom wanted again.
  bool Build(Routine&, Body& output) override {
    if (keepsBody) {
      output = body;
    } else {
      output = std::move(body);
    }
    return true;
  }

  std::string_view NameAt(const Routine&, Position position) const override {
    const auto after = std::upper_bound(labels.begin(), labels.end(), position,
                                        [](Position wanted, const Label& label) { return wanted < label.position; });
    return after == labels.begin() ? std::string_view() : (after - 1)->name;
  }

  std::string_view FileName() const { return sources.Files()[0].name; }

  // A buffer that has a name, or lies in a list that has one and is then known as "List[2]".
  struct Buffer {
    Variable* variable;
    Position position;
    std::size_t initialAt;    // In `initialBytes`.
    std::size_t initialSize;  // The rest starts as zeros.
  };

  std::string_view InitialOf(const Buffer& buffer) const {
    return {initialBytes.data() + buffer.initialAt, buffer.initialSize};
  }

  Table* environment;
  Routine routine;
  Body body;
  bool keepsBody = false;
  NameMap<Entry> entries;  // Of the routines, and the labels outside them.
  NameMap<Buffer> buffers;
  Vector<char> initialBytes;  // By which a reload tells what has been changed.
  Vector<Label> labels;       // In source order.
  Vector<Position> entryPositions;
};

}  // namespace scriptengine::detail::sequence
