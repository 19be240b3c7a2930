// Result: a value or the reason why there is none. Success allocates nothing; a failure owns its diagnostic.
#pragma once

#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include "support/diagnostic.h"

namespace scriptengine {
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
class Result {
 public:
  template <class U = T,
            class = std::enable_if_t<std::is_convertible_v<U, T> && !std::is_same_v<std::decay_t<U>, Result> &&
                                     !std::is_same_v<std::decay_t<U>, Failure>>>
  Result(U&& value) : value_(std::forward<U>(value)) {}  // NOLINT(bugprone-forwarding-reference-overload)
  Result(Failure failure) : failure_(std::move(failure)) {}

  /// True on success.
  explicit operator bool() const { return value_.has_value(); }
  /// The value. Only for a success.
  T& operator*() { return *value_; }
  const T& operator*() const { return *value_; }
  T* operator->() { return &*value_; }
  const T* operator->() const { return &*value_; }
  /// Why it failed. A success gives an empty diagnostic.
  const Diagnostic& Error() const { return failure_.fault_ ? failure_.fault_->diagnostic : detail::NoError(); }
  /// The failure, to return as a Result of another type without reporting it twice. Only for a failure.
  Failure Propagate() const { return failure_; }

 private:
  std::optional<T> value_;
  Failure failure_;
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
  static Failure Adopt(Fault* fault) { return Failure(fault); }
  static Fault* FaultOf(const Failure& failure) { return failure.fault_; }
  template <class T, class... Arguments>
  static T Make(Arguments&&... arguments) {
    return T(std::forward<Arguments>(arguments)...);
  }
  template <class T>
  static auto& HandleOf(T& object) {
    return object.handle_;
  }
};

inline Failure Fail(ErrorKind kind, std::string message) { return Access::Adopt(NewFault(kind, std::move(message))); }
inline Diagnostic& DiagnosticOf(const Failure& failure) { return Access::FaultOf(failure)->diagnostic; }

}  // namespace detail

/// A failure with this message. A host function that returns it fails the script that called it.
inline Failure Fail(std::string message) { return detail::Fail(ErrorKind::Runtime, std::move(message)); }

}  // namespace scriptengine
