// Function: the host's typed handle to something that scripts define or hand over.
#pragma once

#include <type_traits>
#include <utility>

#include "binding/containers.h"
#include "binding/marshal.h"
#include "binding/trampolines.h"
#include "support/config.h"
#include "support/result.h"
#include "values/root.h"

namespace scriptengine {

/// A script function, label or registered function that the host can call. Cheap to copy; it keeps its code alive.
/// A std::string_view or const char* that it returns is good for as long as its Result lives.
template <class R, class... A>
class Function<R(A...)> {
  static_assert(!std::is_reference_v<R>, "ScriptEngine: a callback cannot return a reference; return a pointer.");

 public:
  /// An empty handle. Calling it is an error.
  Function() = default;

  /// Whether there is something to call: the handle is not empty and its engine is open.
  explicit operator bool() const { return handle_.Owner() != nullptr; }

  /// Calls it. A failure also goes to the diagnostic handler.
  SCRIPTENGINE_ALWAYS_INLINE Result<R> operator()(A... arguments) const {
    if (SCRIPTENGINE_UNLIKELY(!handle_.Owner())) return handle_.WhyEmpty();
    if constexpr (kNumbersOnly) {
      // Machine code that can neither fail nor call anything needs no run around it.
      if (callee_->shortcut == detail::Shortcut::Leaf) {
        const auto leaf = reinterpret_cast<R (*)(A...)>(callee_->address);
        if constexpr (std::is_void_v<R>) {
          leaf(arguments...);
          return Result<>();
        } else {
          return leaf(arguments...);
        }
      }
    }
    detail::Slot slots[detail::FirstSlot<A...>(sizeof...(A)) + (sizeof...(A) == 0)];
    detail::Slot* next = slots;
    (detail::WriteArgument<detail::Plain<A>>(next, arguments), ...);
    if constexpr (sizeof...(A) == 0) *next = 0;
    if constexpr (std::is_void_v<R> || detail::kIsNumber<R>) {
      if (callee_->shortcut == detail::Shortcut::MayDecline &&
          reinterpret_cast<bool (*)(detail::Slot*)>(callee_->address)(slots)) {
        if constexpr (std::is_void_v<R>) {
          return {};
        } else {
          return detail::FromSlot<R>(slots[0]);
        }
      }
    }
    // The call may drop this handle, so what is needed after it is read first.
    [[maybe_unused]] detail::Runtime& runtime = *callee_->runtime;
    [[maybe_unused]] const bool entersScript = callee_->entersScript;
    const detail::CallOutcome outcome = callee_->fromHost(*callee_, slots);
    if (SCRIPTENGINE_UNLIKELY(outcome.fault)) return detail::Access::OwnerOf(outcome.fault);
    if constexpr (std::is_void_v<R>) {
      return {};
    } else if constexpr (detail::kPointsToText<R>) {
      // A host function's const char* is an address of the host's, and need not be text at all.
      const R text = detail::ReadResult<R>(outcome.value);
      return std::is_pointer_v<R> && !entersScript ? Result<R>(text) : detail::OwningResult(runtime, text);
    } else {
      return detail::ReadResult<R>(outcome.value);
    }
  }

  /// A C function pointer that calls it, and is good until the engine closes. One function always gives the same one.
  /// After a failure, after Close, and on another thread while the engine runs, a call of it gives zero.
  Result<R (*)(A...)> AsCallback() const {
    using Code = detail::DescribedCodePointer<detail::PrototypeFor<R(A...)>>;
    static_assert(Code::kHasTrampolines,
                  "ScriptEngine: a C callback can return only a number, enum, pointer or trivially copyable struct.");
    const Result<detail::CodeAddress> address = detail::CallbackForHost(handle_, Code::kSignature);
    if (!address) return address.Propagate();
    return reinterpret_cast<R (*)(A...)>(*address);
  }

 private:
  friend struct detail::Access;
  static constexpr bool kNumbersOnly = ((std::is_void_v<R> || detail::kIsNumber<R>)&&... && detail::kIsNumber<A>);

  Function(detail::Handle handle, const detail::Callee* callee) : handle_(std::move(handle)), callee_(callee) {}

  detail::Handle handle_;
  const detail::Callee* callee_ = nullptr;
};

}  // namespace scriptengine
