// Sorts a list of numbers or strings. Sorting by a script's own function is compiled in code/edition2/sort_code.h, and
// ends here. Both work on copies, so a sort that is stopped leaves the list as it was.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "daedalus/runtime/library/lists.h"

namespace scriptengine::detail::daedalus {

// A NaN comes before all numbers.
template <class T>
bool SortsBefore(T left, T right) {
  if constexpr (std::is_pointer_v<T>) {
    return static_cast<const String*>(left)->View() < static_cast<const String*>(right)->View();
  } else if constexpr (std::is_floating_point_v<T>) {
    return left < right || (std::isnan(left) && !std::isnan(right));
  } else {
    return left < right;
  }
}

// Comparing long strings takes more than one step.
template <class T>
std::size_t StepsToCompare([[maybe_unused]] T item) {
  if constexpr (std::is_pointer_v<T>) {
    return 1 + static_cast<const String*>(item)->length / kStepsInRound;
  } else {
    return 1;
  }
}

// It merges runs of twice the width in each pass. std::stable_sort could not be stopped, and takes its memory
// elsewhere.
template <class T>
void SortList(State& state, List& list) {
  const std::size_t length = LengthOf(list);
  List* first = length > 1 ? CopyList(state, list) : nullptr;
  const Pinned pinned(state.runtime.heap, first);
  List* second = first ? CopyList(state, list) : nullptr;
  if (!second) return;
  Effort effort(state.runtime);
  for (std::size_t width = 1; width < length; width *= 2) {
    const T* from = ItemsIn<T>(first->items);
    for (std::size_t low = 0; low < length; low += 2 * width) {
      const std::size_t middle = std::min(low + width, length);
      const std::size_t high = std::min(middle + width, length);
      std::size_t steps = 0;
      for (std::size_t at = low; at < high; ++at) steps += StepsToCompare(from[at]);
      if (!effort.Add(steps)) return;
      std::merge(from + low, from + middle, from + middle, from + high, ItemsIn<T>(second->items) + low,
                 [](T left, T right) { return SortsBefore(left, right); });
    }
    std::swap(first, second);
  }
  CopyItems(state.runtime.heap, list, *first);
}

inline void TakeSorted(State& state, List& list, const List& sorted) {
  if (list.length != sorted.length) return state.runtime.Fail("Sort: the comparison has changed the list's length");
  CopyItems(state.runtime.heap, list, sorted);
}

}  // namespace scriptengine::detail::daedalus
