// Makes programs with tasks, in which waits stand wherever they can, round values of every type that a save holds.
#pragma once

#include <cstdint>
#include <string>

namespace test::tasks {

enum class Variant {
  Plain,
  Patched,       // The same, with other numbers for its symbols and enum values, and other layouts for its classes.
  WithoutWaits,  // The same with functions in place of tasks. Only for a program of one task.
};

// It has `Main`, which is a task except in the last variant, and `func void Show()`. The host gives it
// `void Note(string)` and `Pause Ask(int n)`, whose answer is an int. With `isAlone` it starts no other task, and does
// not look at the clock.
std::string Generate(std::uint32_t seed, bool isAlone, Variant variant);

}  // namespace test::tasks
