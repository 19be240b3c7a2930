// A piece of code that can be called: a Daedalus function, or a whole sequence script.
#pragma once

#include <cstdint>

namespace scriptengine::detail {

class Program;

// It never moves, since its callers hold its address. Parameters and the result are promoted types.
struct Routine {
  const void* code = nullptr;   // The cell that callers go through. It belongs to the executor,
  void* translation = nullptr;  // as does this, which is null until the routine has been translated.
  Program* program = nullptr;
  std::uint32_t index = 0;  // The front end's own.
  std::uint32_t parameterCount = 0;
  bool isLeaf = false;            // The executor has found that its code is small, and can neither fail, poll nor call.
  bool runsOften = false;         // The host calls it, or optimised code does.
  bool isEntryOnly = false;       // No script calls it, and its calls of the host leave RunState::depthLeft as it was.
  std::uint8_t inliningCost = 0;  // 0 until the optimiser has seen its body.
};

}  // namespace scriptengine::detail
