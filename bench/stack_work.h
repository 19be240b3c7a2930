// The Stack API workloads, written once for our Stack and for Lua's C API under the same names.
#pragma once

#include <cstdint>

#include "contender.h"

namespace bench {

// Leaves on an empty stack: a table with some fields and 64 elements; a table that inherits them through three
// __index tables; and `add`.
template <class S, class F>
void PrepareStack(S& stack, F add) {
  stack.CreateTable(64, 4);
  for (const char* name : {"name", "health", "position", "speed"}) {
    stack.PushInteger(5);
    stack.SetField(1, name);
  }
  for (int key = 1; key <= 64; ++key) {
    stack.PushInteger(key);
    stack.RawSetI(1, key);
  }
  stack.PushValue(1);
  for (int level = 0; level < 3; ++level) {
    stack.CreateTable(0, 1);
    stack.PushInteger(level);
    stack.SetField(-2, "level");
    stack.CreateTable(0, 1);
    stack.PushValue(2);
    stack.SetField(-2, "__index");
    stack.SetMetatable(-2);
    stack.Replace(2);
  }
  stack.PushCFunction(add);
}

template <class S>
std::int64_t PopInteger(S& stack) {
  const std::int64_t number = stack.ToInteger(-1);
  stack.Pop(1);
  return number;
}

// Runs `step` that many times, then `last`, and adds up what they give.
template <class S, class Step, class Last>
Trial StackLoop(S& stack, int times, Step step, Last last) {
  return {[&stack, times, step, last] {
    std::int64_t total = 0;
    S& local = stack;  // The closure's members would be read again after each barrier.
    for (int index = 0, end = times; index < end; ++index) total += step(local, index);
    return total + last(stack);
  }};
}

// `stack` has been prepared, and outlives the trial.
template <class S>
Trial StackTrial(S& stack, StackWork work, int times) {
  const auto top = [](S& s) { return s.GetTop(); };
  const auto health = [](S& s, int = 0) { return s.GetField(1, "health"), PopInteger(s); };
  const auto element = [](S& s, int index = 0) { return s.RawGetI(1, (index & 63) + 1), PopInteger(s); };
  const auto pushPop = [](S& s, int index) {
    s.PushInteger(index);
    asm volatile("" ::: "memory");
    s.Pop(1);
    return 1;
  };
  const auto setField = [](S& s, int index) { return s.PushInteger(index), s.SetField(1, "health"), 0; };
  const auto rawSet = [](S& s, int index) { return s.PushInteger(index), s.RawSetI(1, (index & 63) + 1), 0; };
  const auto inherited = [](S& s, int) { return s.GetField(2, "health"), PopInteger(s); };
  const auto call = [](S& s, int index) {
    s.PushValue(3);
    s.PushInteger(index);
    s.PushInteger(7);
    s.PCall(2, 1);
    return PopInteger(s);
  };
  const auto newTable = [](S& s, int index) {
    s.CreateTable(0, 2);
    s.PushInteger(index);
    s.SetField(-2, "health");
    s.PushInteger(7);
    s.SetField(-2, "speed");
    s.Replace(1);
    return 0;
  };
  switch (work) {
    case StackWork::PushPop: return StackLoop(stack, times, pushPop, top);
    case StackWork::SetField: return StackLoop(stack, times, setField, health);
    case StackWork::GetField: return StackLoop(stack, times, health, top);
    case StackWork::RawSet: return StackLoop(stack, times, rawSet, element);
    case StackWork::RawGet: return StackLoop(stack, times, element, top);
    case StackWork::IndexChain: return StackLoop(stack, times, inherited, top);
    case StackWork::PCall: return StackLoop(stack, times, call, top);
    case StackWork::NewTable: break;
  }
  return StackLoop(stack, times, newTable, health);
}

}  // namespace bench
