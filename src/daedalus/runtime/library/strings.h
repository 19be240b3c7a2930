// The methods of strings, which work on bytes. The caller keeps each argument alive. A function that fails leaves the
// failure pending.
#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "daedalus/runtime/library/lists.h"
#include "daedalus/runtime/library/text_builder.h"
#include "support/optional.h"
#include "support/real_reader.h"

namespace scriptengine::detail::daedalus {

// Below 0, 0, or above 0.
inline std::int32_t CompareStrings(State& state, const String& left, const String& right) {
  return Spend(state.runtime, std::min(left.length, right.length)) ? left.View().compare(right.View()) : 0;
}

// As std::string_view::find, which on some texts would take too long to go without a look at the budget. It also gives
// npos if the run must end.
inline std::size_t Search(Effort& effort, std::string_view text, std::string_view part, std::size_t from) {
  if (part.empty()) return from;
  const std::string_view starts = text.substr(0, text.size() - std::min(text.size(), part.size() - 1));
  for (;;) {
    const std::size_t at = starts.find(part[0], from);
    if (!effort.Add(std::min(at, text.size()) - from) || at == text.npos) return text.npos;
    const auto same =
        static_cast<std::size_t>(std::mismatch(part.begin(), part.end(), text.data() + at).first - part.begin());
    if (!effort.Add(same)) return text.npos;
    if (same == part.size()) return at;
    from = at + 1;
  }
}

inline std::int32_t FindPart(State& state, const String& text, const String& part) {
  Effort effort(state.runtime);
  const std::size_t at = Search(effort, text.View(), part.View(), 0);
  return at == std::string_view::npos ? -1 : static_cast<std::int32_t>(at);
}

inline std::int32_t HasPrefix(State& state, const String& text, const String& part) {
  return Spend(state.runtime, part.length) && StartsWith(text.View(), part.View());
}

inline std::int32_t HasSuffix(State& state, const String& text, const String& part) {
  return Spend(state.runtime, part.length) && part.length <= text.length &&
         text.View().substr(text.length - part.length) == part.View();
}

inline String* NewPart(State& state, std::string_view part) {
  return Spend(state.runtime, part.size()) ? state.runtime.NewText(part) : nullptr;
}

inline String* SliceOf(State& state, const String& text, std::int32_t from, std::int32_t to) {
  if (from < 0 || to < from || static_cast<std::size_t>(to) > text.length) {
    state.runtime.Fail(Join("Slice(", from, ", ", to, ") is out of range for a string of ", text.length));
    return nullptr;
  }
  return NewPart(state, text.View().substr(static_cast<std::size_t>(from), static_cast<std::size_t>(to - from)));
}

// Gives `visit` each piece between the separators, and whether it is the first. False if that fails or the run must
// end.
template <class Visit>
bool ForEachPiece(State& state, std::string_view text, std::string_view separator, const Visit& visit) {
  Effort effort(state.runtime);
  for (std::size_t from = 0;;) {
    const std::size_t at = separator.empty() ? text.npos : Search(effort, text, separator, from);
    if (state.runtime.state.failed || !visit(text.substr(from, at - from), from == 0)) return false;
    if (at == text.npos) return true;
    from = at + separator.size();
  }
}

inline String* ReplaceParts(State& state, const String& text, const String& old, const String& with) {
  if (old.length == 0) {
    state.runtime.Fail("Replace: the text to replace is empty");
    return nullptr;
  }
  const auto append = [&](std::string_view piece, bool isFirst) {
    return (isFirst || AppendBytes(state, with.View())) && AppendBytes(state, piece);
  };
  if (ForEachPiece(state, text.View(), old.View(), append)) return FinishText(state);
  state.text.top = 0;
  return nullptr;
}

// An empty separator splits nothing.
inline List* SplitString(State& state, const String& text, const String& separator) {
  List* pieces = NewList(state, TypeId::String);
  const Pinned pinned(state.runtime.heap, pieces);
  const auto add = [&](std::string_view piece, bool) {
    String* string = state.runtime.NewText(piece);
    return string && AddItem(state, *pieces, ToSlot(string));
  };
  return pieces && ForEachPiece(state, text.View(), separator.View(), add) ? pieces : nullptr;
}

inline std::string_view WithoutBlanks(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\n\v\f\r";
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

inline String* TrimString(State& state, const String& text) {
  return Spend(state.runtime, text.length) ? state.runtime.NewText(WithoutBlanks(text.View())) : nullptr;
}

template <bool kUpper>
String* WithCase(State& state, const String& text) {
  if (!AppendBytes(state, text.View())) return nullptr;
  constexpr char kFirst = kUpper ? 'a' : 'A';
  std::for_each_n(state.text.bytes, text.length, [](char& letter) {
    if (letter >= kFirst && letter <= kFirst + ('z' - 'a')) letter = static_cast<char>(letter ^ ('a' - 'A'));
  });
  return FinishText(state);
}

// The whole string must be a decimal number that fits. It may have a sign, and blanks around it.
template <class T>
T ParseNumber(State& state, const String& string, T fallback) {
  std::string_view text = WithoutBlanks(string.View());
  if (!Spend(state.runtime, string.length)) return fallback;
  if (StartsWith(text, "+") && !StartsWith(text, "+-")) text.remove_prefix(1);
  if constexpr (std::is_integral_v<T>) {
    T number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    return error == std::errc() && end == text.data() + text.size() ? number : fallback;
  } else {
    const bool isNegative = StartsWith(text, "-");
    const Optional<T> size = ReadReal<T>(text.substr(isNegative ? 1 : 0));
    return !size || std::isinf(*size) ? fallback : isNegative ? -*size : *size;
  }
}

// `type` is that of the list.
inline String* JoinItems(State& state, const List& list, const TypeInfo& type, const String& separator) {
  bool goesOn = Spend(state.runtime, LengthOf(list));
  for (std::int32_t index = 0; goesOn && index < list.length; ++index) {
    goesOn = (index == 0 || AppendBytes(state, separator.View())) &&
             AppendValue(state, DataType(*type.item), ItemAt(list, index));
  }
  return goesOn ? FinishText(state) : nullptr;
}

}  // namespace scriptengine::detail::daedalus
