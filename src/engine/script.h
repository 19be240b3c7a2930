// Script and Coroutine: the host's handles to a compiled call-sequence script and to a run that can wait.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <utility>

#include "binding/function.h"
#include "binding/offer.h"
#include "support/options.h"
#include "support/result.h"
#include "values/root.h"

namespace scriptengine {
namespace detail {

// Converts the last result of a script or a coroutine into the slots of a parameter of that type.
// Gives whether they point into a string of the engine's.
Result<bool> ReadLastResult(const Handle& handle, const Type& type, Slot* slots);

template <class T>
Result<T> LastResultAs(const Handle& handle) {
  static_assert(kIsPassable<T> && !std::is_reference_v<T>,
                "ScriptEngine: read the last result as a number, pointer, string or trivially copyable struct.");
  Slot slots[2] = {};
  const Result<bool> isString = ReadLastResult(handle, *TypeOf<T>(), slots);
  if (!isString) return isString.Propagate();
  if constexpr (kPointsToText<T>) {
    if (*isString) return OwningResult(RuntimeOf(handle), ReadArgument<T>(slots));
  }
  return ReadArgument<T>(slots);
}

}  // namespace detail

/// A run of a sequence script that can be suspended, or a task. Copies refer to the same run. That of a sequence script
/// is freed with the last of them, while a module keeps its tasks until they end.
class Coroutine {
 public:
  /// An empty handle, which counts as done.
  Coroutine() = default;

  /// Runs until the script is suspended or ends. An error if it has finished, has failed or is running.
  Result<> Resume();

  /// As Resume, and the call that suspended the script gives this number, text, pointer or function as its result.
  template <class T>
  Result<> Resume(T&& result) {
    return detail::WithOffer<detail::ConventionOf<T>()>(
        std::forward<T>(result), [this](const detail::Offer& offer) { return ResumeWith(offer); });
  }

  /// The same for a null pointer or reference.
  Result<> Resume(std::nullptr_t) { return Resume(static_cast<void*>(nullptr)); }

  /// Ends it, after the calls that it has deferred. One that is running ends at its next wait.
  void Stop();

  /// Whether it has finished, has failed or has been stopped.
  bool Done() const;

  /// For a task, a number above 0 that no other task of its module has, and that Save and Load keep. For a run of a
  /// sequence script, one below 0. 0 for an empty handle.
  std::int64_t Id() const;

  /// Its last result when it was last suspended or ended, if that converts to a T without loss.
  template <class T>
  Result<T> LastResult() const {
    return detail::LastResultAs<T>(handle_);
  }

 private:
  friend struct detail::Access;

  explicit Coroutine(detail::Handle handle) : handle_(std::move(handle)) {}
  Result<> ResumeWith(const detail::Offer& offer);

  detail::Handle handle_;
};

/// A compiled call-sequence script. Copies refer to the same script and keep it and its buffers alive.
class Script {
 public:
  /// An empty handle. Running it is an error.
  Script() = default;

  /// Runs it from the top.
  Result<> Run();

  /// Runs it from a label.
  Result<> Run(std::string_view label);

  /// The value in a named buffer; null if it is absent, smaller than T, or known to hold another type. The address is
  /// good while the script lives. Find it again after a Reload, which may move a buffer whose type or size changes.
  template <class T>
  T* Find(std::string_view buffer) {
    return static_cast<T*>(FindBytes(buffer, *detail::TypeOf<T>()));
  }

  /// The last result of its latest run, if that converts to a T without loss.
  template <class T>
  Result<T> LastResult() const {
    return detail::LastResultAs<T>(handle_);
  }

  /// A label or routine as a function, to keep, register or push. It follows reloads. The routine's parameters must
  /// fit the signature, while a plain label ignores its arguments. The function's result is the last result.
  template <class Signature = void()>
  Result<Function<Signature>> GetLabel(std::string_view label) {
    const detail::Callee* callee = nullptr;
    Result<detail::Handle> handle = FindLabel(label, detail::PrototypeFor<Signature>::kSignature, callee);
    if (!handle) return handle.Propagate();
    return detail::Access::Make<Function<Signature>>(std::move(*handle), callee);
  }

  /// Makes a coroutine at the top or at a label. It runs nothing until the first Resume.
  Result<Coroutine> Start(std::string_view label = {});

  /// Reads its file again. A buffer that nobody has changed takes its new initialiser, and a changed one keeps its
  /// value if its new type holds it. A failure changes nothing.
  Result<> Reload(Losses losses = Losses::Refuse);

  /// As Reload, from this text.
  Result<> Reload(std::string_view source, Losses losses = Losses::Refuse);

  /// Jit or Interpreter; Auto for an empty handle.
  Backend UsedBackend() const;

 private:
  friend struct detail::Access;

  explicit Script(detail::Handle handle) : handle_(std::move(handle)) {}
  Result<detail::Handle> FindLabel(std::string_view label, const detail::Signature& signature,
                                   const detail::Callee*& callee);
  void* FindBytes(std::string_view buffer, const detail::Type& type);

  detail::Handle handle_;
};

namespace detail {
template <>
inline constexpr bool kIsHandle<Script> = true;
template <>
inline constexpr bool kIsHandle<Coroutine> = true;
}  // namespace detail
}  // namespace scriptengine
