// A few algorithms on all the items of a range. Each use of their twins in <algorithm> has a compiler make ten to forty
// functions, even in a file that never calls it.
#pragma once

#include <cstddef>
#include <utility>

namespace scriptengine::detail {

template <class Range, class Predicate>
constexpr bool AnyOf(const Range& items, const Predicate& holds) {
  for (const auto& item : items) {
    if (holds(item)) return true;
  }
  return false;
}

template <class Range, class Predicate>
constexpr bool AllOf(const Range& items, const Predicate& holds) {
  for (const auto& item : items) {
    if (!holds(item)) return false;
  }
  return true;
}

// A heapsort of an array, so it is not stable.
template <class T, class Less>
void Sort(T* first, T* last, const Less& isLess) {
  auto size = static_cast<std::size_t>(last - first);
  // While `unheaped` is above 0 the heap grows to the left. After that its top goes to its end, round by round.
  for (std::size_t unheaped = size / 2; size > 1;) {
    T sinking = std::move(first[unheaped > 0 ? unheaped - 1 : size - 1]);
    if (unheaped > 0) {
      --unheaped;
    } else {
      first[--size] = std::move(first[0]);
    }
    std::size_t hole = unheaped;
    for (std::size_t child = 2 * hole + 1; child < size; child = 2 * hole + 1) {
      if (child + 1 < size && isLess(first[child], first[child + 1])) ++child;
      if (!isLess(sinking, first[child])) break;
      first[hole] = std::move(first[child]);
      hole = child;
    }
    first[hole] = std::move(sinking);
  }
}

template <class T>
void Sort(T* first, T* last) {
  Sort(first, last, [](const T& left, const T& right) { return left < right; });
}

}  // namespace scriptengine::detail
