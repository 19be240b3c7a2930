// Builds a string from pieces, on the module's State::text. No script runs between the first piece and the end, so one
// place serves all. A function that fails leaves the failure pending, and drops the pieces.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "daedalus/runtime/library/allocation.h"
#include "daedalus/runtime/library/value_text.h"

namespace scriptengine::detail::daedalus {

inline bool AppendBytes(State& state, std::string_view bytes) {
  Runtime& runtime = state.runtime;
  if (SCRIPTENGINE_UNLIKELY(bytes.size() > MostBytes(runtime) - state.text.top)) {
    RefuseSize(runtime, "string");
  } else if (state.text.Push(runtime.heap, bytes.data(), bytes.size())) {
    return true;
  } else {
    runtime.OutOfMemory();
  }
  state.text.top = 0;
  return false;
}

inline void AppendString(State& state, const String& text) { AppendBytes(state, text.View()); }

// Blanks go before a sign, and zeros after it.
inline bool AppendPadded(State& state, std::string_view text, std::size_t width, bool withZeros) {
  const std::size_t sign = withZeros && StartsWith(text, "-") ? 1 : 0;
  bool fits = sign == 0 || AppendBytes(state, "-");
  for (std::size_t size = text.size(); fits && size < width; ++size) fits = AppendBytes(state, withZeros ? "0" : " ");
  return fits && AppendBytes(state, text.substr(sign));
}

// A number, a bool, a string or the value of an enum.
inline bool AppendValue(State& state, DataType type, Slot value, TextFormat format = {}) {
  const auto width = static_cast<std::size_t>(format.width);
  if (type == TypeId::String) return AppendPadded(state, StringIn(value).View(), width, false);
  const SpeltValue spelt(type, value, format);
  return AppendPadded(state, spelt.View(), width, format.padsWithZeros && !spelt.IsWord());
}

// The same for compiled code. `T` is what a register holds the value as.
template <class T>
void AppendFormatted(State& state, const TypeInfo& type, T value, std::uint32_t format) {
  AppendValue(state, DataType(type), ToSlot(value), TextFormat::Unpacked(format));
}

// The string is safe until the next one is made.
inline String* FinishText(State& state) {
  const bool goesOn = Spend(state.runtime, state.text.top);
  String* text = goesOn ? state.runtime.NewText({state.text.top > 0 ? state.text.bytes : "", state.text.top}) : nullptr;
  state.text.top = 0;
  return text;
}

inline String* Concatenate(State& state, const String& left, const String& right) {
  return AppendBytes(state, left.View()) && AppendBytes(state, right.View()) ? FinishText(state) : nullptr;
}

}  // namespace scriptengine::detail::daedalus
