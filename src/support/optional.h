// A value that may be missing, with the members of std::optional that the engine uses. Each type of std::optional takes
// a compiler several times as long, even in a file that never uses it. This one is simple because it always holds a T,
// so it is only for a T that is cheap to make.
#pragma once

#include <optional>
#include <utility>

namespace scriptengine::detail {

template <class T>
class Optional {
 public:
  constexpr Optional() = default;
  constexpr Optional(std::nullopt_t) {}
  constexpr Optional(T value) : value_(std::move(value)), hasValue_(true) {}

  constexpr bool has_value() const { return hasValue_; }
  constexpr explicit operator bool() const { return hasValue_; }
  constexpr T& operator*() { return value_; }
  constexpr const T& operator*() const { return value_; }
  constexpr T* operator->() { return &value_; }
  constexpr const T* operator->() const { return &value_; }
  constexpr T value_or(T other) const { return hasValue_ ? value_ : other; }

  constexpr bool operator==(const T& other) const { return hasValue_ && value_ == other; }
  constexpr bool operator!=(const T& other) const { return !(*this == other); }

 private:
  T value_ = {};
  bool hasValue_ = false;
};

}  // namespace scriptengine::detail
