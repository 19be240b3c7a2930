// Result: a value or the reason why there is none. Success allocates nothing; a failure owns its diagnostic.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "support/config.h"
#include "support/diagnostic.h"

namespace scriptengine {

class Failure;

namespace detail {

struct Fault {
  Diagnostic diagnostic;
  bool reported = false;  // The handler has seen it, so passing it up through a host function stays quiet.
};

Fault* NewFault(ErrorKind kind, std::string message);
Fault* CopyFault(const Fault& fault);
void DeleteFault(Fault* fault);
const Diagnostic& NoError();

struct Access;

// A Result of one of these types can own the text that its value points to.
template <class T>
constexpr bool kPointsToText = std::is_same_v<T, std::string_view> || std::is_same_v<T, const char*>;

template <bool kOwns>
struct TextOwner {};
template <>
struct TextOwner<true> {
  std::shared_ptr<const std::string> text;
};

// Tells the value that a failed Result gives why it is empty, if it is a handle.
template <class T>
void BlamePlaceholder(T& value, const Failure& cause);

}  // namespace detail

/// The failed state of a Result, whatever its value type. Make one with Fail.
class Failure {
 public:
  Failure(const Failure& other) : fault_(other.fault_ ? detail::CopyFault(*other.fault_) : nullptr) {}
  Failure(Failure&& other) noexcept : fault_(std::exchange(other.fault_, nullptr)) {}
  Failure& operator=(Failure other) noexcept {
    std::swap(fault_, other.fault_);
    return *this;
  }
  ~Failure() {
    if (fault_) detail::DeleteFault(fault_);
  }

 private:
  friend struct detail::Access;
  template <class>
  friend class Result;
  Failure() = default;
  explicit Failure(detail::Fault* fault) : fault_(fault) {}

  detail::Fault* fault_ = nullptr;
};

/// A value of type T, or the Diagnostic that says why there is none.
template <class T = void>
class Result : private detail::TextOwner<detail::kPointsToText<T>> {
 public:
  template <class U = T,
            class = std::enable_if_t<std::is_convertible_v<U, T> && !std::is_same_v<std::decay_t<U>, Result> &&
                                     !std::is_same_v<std::decay_t<U>, Failure>>>
  Result(U&& value) : value_(std::forward<U>(value)) {}  // NOLINT(bugprone-forwarding-reference-overload)
  Result(Failure failure) : value_(), failure_(std::move(failure)), succeeded_(false) {
    detail::BlamePlaceholder(value_, failure_);
  }

  /// True on success.
  explicit operator bool() const { return succeeded_; }
  /// The value. After a failure it is T(), and if T is a handle such as Script, its calls give that failure again.
  /// A T that has no default constructor may be read only after a success.
  T& operator*() {
    if constexpr (kHasPlaceholder) {
      return value_;
    } else {
      return value_.value();
    }
  }
  const T& operator*() const { return *const_cast<Result&>(*this); }
  T* operator->() { return std::addressof(**this); }
  const T* operator->() const { return std::addressof(**this); }
  /// Why it failed. A success gives an empty diagnostic.
  const Diagnostic& Error() const { return failure_.fault_ ? failure_.fault_->diagnostic : detail::NoError(); }
  /// The failure, to return as a Result of another type without reporting it twice. Only for a failure.
  Failure Propagate() const { return failure_; }

 private:
  friend struct detail::Access;

  static constexpr bool kHasPlaceholder = std::is_default_constructible_v<T>;

  // Each type of std::optional costs every host time to compile, so only a type that needs one gets one.
  std::conditional_t<kHasPlaceholder, T, std::optional<T>> value_;
  Failure failure_;
  bool succeeded_ = true;
};

/// Success, or the Diagnostic that says why not.
template <>
class Result<void> {
 public:
  Result() = default;
  Result(Failure failure) : failure_(std::move(failure)) {}

  /// True on success.
  explicit operator bool() const { return failure_.fault_ == nullptr; }
  /// Why it failed. A success gives an empty diagnostic.
  const Diagnostic& Error() const { return failure_.fault_ ? failure_.fault_->diagnostic : detail::NoError(); }
  /// The failure, to return as a Result of another type without reporting it twice. Only for a failure.
  Failure Propagate() const { return failure_; }

 private:
  Failure failure_;
};

namespace detail {

// The implementation's way into the public classes, which all name it as a friend.
struct Access {
  static Failure OwnerOf(Fault* fault) { return Failure(fault); }
  static Fault* FaultOf(const Failure& failure) { return failure.fault_; }
  template <class T, class... Arguments>
  static T Make(Arguments&&... arguments) {
    return T(std::forward<Arguments>(arguments)...);
  }
  template <class T>
  static auto& HandleOf(T& object) {
    return object.handle_;
  }
  template <class T>
  static std::shared_ptr<const std::string>& TextOf(Result<T>& result) {
    return result.text;
  }
  // Tells an empty handle why it is empty. The second form is for any other type.
  template <class T>
  static auto Blame(T& handle, const Failure& cause, int) -> decltype(handle.handle_.Blame(cause)) {
    handle.handle_.Blame(cause);
  }
  template <class T>
  static void Blame(T&, const Failure&, long) {}
};

template <class T>
void BlamePlaceholder(T& value, const Failure& cause) {
  if (Access::FaultOf(cause)) Access::Blame(value, cause, 0);
}

inline Failure Fail(ErrorKind kind, std::string message) { return Access::OwnerOf(NewFault(kind, std::move(message))); }
// This keeps the code that makes a string of a literal out of each caller.
SCRIPTENGINE_COLD inline Failure Fail(ErrorKind kind, const char* message) { return Fail(kind, std::string(message)); }
inline Diagnostic& DiagnosticOf(const Failure& failure) { return Access::FaultOf(failure)->diagnostic; }

}  // namespace detail

/// A failure with this message. A host function that returns it fails the script that called it.
inline Failure Fail(std::string message) { return detail::Fail(ErrorKind::Runtime, std::move(message)); }

}  // namespace scriptengine
