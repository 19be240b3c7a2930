// Generated from src/ by tools/amalgamate.py. Edit those files, not this one.
//
// MIT License
//
// Copyright (c) 2026 The ScriptEngine authors
//
// Permission is hereby granted, free of charge, to any person obtaining a copy
// of this software and associated documentation files (the "Software"), to deal
// in the Software without restriction, including without limitation the rights
// to use, copy, modify, merge, publish, distribute, sublicense, and/or sell
// copies of the Software, and to permit persons to whom the Software is
// furnished to do so, subject to the following conditions:
//
// The above copyright notice and this permission notice shall be included in all
// copies or substantial portions of the Software.
//
// THE SOFTWARE IS PROVIDED "AS IS", WITHOUT WARRANTY OF ANY KIND, EXPRESS OR
// IMPLIED, INCLUDING BUT NOT LIMITED TO THE WARRANTIES OF MERCHANTABILITY,
// FITNESS FOR A PARTICULAR PURPOSE AND NONINFRINGEMENT. IN NO EVENT SHALL THE
// AUTHORS OR COPYRIGHT HOLDERS BE LIABLE FOR ANY CLAIM, DAMAGES OR OTHER
// LIABILITY, WHETHER IN AN ACTION OF CONTRACT, TORT OR OTHERWISE, ARISING FROM,
// OUT OF OR IN CONNECTION WITH THE SOFTWARE OR THE USE OR OTHER DEALINGS IN THE
// SOFTWARE.

// ScriptEngine: scripts that call your C++ functions, checked when they compile and run as native code.
//
//   SCRIPTENGINE_JIT             adds the JIT; link with asmjit.
//   SCRIPTENGINE_SEPARATE        gives declarations only, except in the one file that also defines
//   SCRIPTENGINE_IMPLEMENTATION  which compiles the rest.
//   SCRIPTENGINE_NO_GLOBAL       leaves out the ready-made engine named ScriptEngine.
#ifndef SCRIPTENGINE_H
#define SCRIPTENGINE_H

// clang-format off
#pragma push_macro("min")
#pragma push_macro("max")
#pragma push_macro("Nil")
#undef min
#undef max
#undef Nil

// The interface.
// ---- support/config.h ----
// The compiler-specific spellings that the rest of the source uses. src/ScriptEngine.h undefines the private ones.

/// Declares a function stdcall on x86-32, the one processor that has that convention.
#if defined(_MSC_VER) && defined(_M_IX86)
#define SCRIPTENGINE_STDCALL __stdcall
#elif defined(__i386__)
#define SCRIPTENGINE_STDCALL __attribute__((stdcall))
#else
#define SCRIPTENGINE_STDCALL
#endif

// Marks the definition of a function that the interface declares. Everything else in the implementation is inline.
#ifdef SCRIPTENGINE_SEPARATE
#define SCRIPTENGINE_API
#else
#define SCRIPTENGINE_API inline
#endif

#if defined(__GNUC__)
#define SCRIPTENGINE_NOINLINE __attribute__((noinline))
#define SCRIPTENGINE_COLD __attribute__((noinline, cold))
#define SCRIPTENGINE_ALWAYS_INLINE __attribute__((always_inline)) inline
#define SCRIPTENGINE_UNLIKELY(condition) __builtin_expect(static_cast<bool>(condition), false)
#else
#define SCRIPTENGINE_NOINLINE __declspec(noinline)
#define SCRIPTENGINE_COLD __declspec(noinline)
#define SCRIPTENGINE_ALWAYS_INLINE __forceinline
#define SCRIPTENGINE_UNLIKELY(condition) (condition)
#endif

// Keeps one copy of a variable in a process whose shared libraries hide their symbols.
#if defined(__GNUC__) && !defined(_WIN32)
#define SCRIPTENGINE_SHARED __attribute__((visibility("default")))
#else
#define SCRIPTENGINE_SHARED
#endif

#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
#define SCRIPTENGINE_EXCEPTIONS 1
#else
#define SCRIPTENGINE_EXCEPTIONS 0
#endif

// ---- support/diagnostic.h ----
// An error or a warning as the host sees it. It owns all its text, so it outlives the script and the engine.

#include <string>
#include <vector>

namespace scriptengine {

/// Whether a diagnostic stopped what was asked for.
enum class Severity { Error, Warning };

/// What went wrong, for hosts that treat the cases differently.
enum class ErrorKind {
  Compile,      ///< The source is wrong.
  Runtime,      ///< A script or a host function failed.
  Exception,    ///< A host function threw.
  Budget,       ///< The run used up Options::budget.
  Interrupted,  ///< Engine::Interrupt stopped the run.
  Limit,        ///< One of Options::limits other than memory was passed.
  Memory,       ///< The memory limit was reached, or the allocator refused.
  File,         ///< A file could not be read.
  Usage,        ///< The host misused the API.
};

/// One call that was in progress when a run failed.
struct BacktraceFrame {
  std::string function;  ///< The label or Daedalus function; empty at the top level of a script.
  std::string file;
  int line = 0;
  int omittedAfter = 0;  ///< How many calls were left out between this frame and the next.
};

/// A message with its place. Lines and columns count from 1; 0 means that there is no place in a source.
struct Diagnostic {
  std::string file;
  int line = 0;
  int column = 0;
  std::string message;
  Severity severity = Severity::Error;
  ErrorKind kind = ErrorKind::Runtime;
  std::string sourceLine;                 ///< The text of the line; of a very long one, the part around the column.
  int caretOffset = 0;                    ///< The byte of sourceLine that the column refers to.
  std::vector<BacktraceFrame> backtrace;  ///< Innermost call first.

  /// "file:line:column: error: message", then the source line, a caret and the backtrace.
  std::string ToString() const;
};

}  // namespace scriptengine

// ---- support/result.h ----
// Result: a value or the reason why there is none. Success allocates nothing; a failure owns its diagnostic.

#include <optional>
#include <string>
#include <type_traits>
#include <utility>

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

// ---- support/options.h ----
// What a host can choose about an engine. The choices are fixed once the engine has been used.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace scriptengine {

/// How scripts run. Auto takes the JIT where it can and otherwise interprets; Jit fails with the reason instead.
enum class Backend { Auto, Jit, Interpreter };

/// Past any of these, an error names the limit.
struct Limits {
  std::size_t sourceBytes = std::size_t{64} << 20;        ///< One source file.
  int nesting = 200;                                      ///< Brackets, calls, blocks and .src lists inside each other.
  std::size_t bufferBytes = std::size_t{256} << 20;       ///< One buffer or array.
  std::size_t memoryBytes = std::size_t{1} << 30;         ///< Everything that one engine holds, machine code too.
  int callDepth = 10000;                                  ///< Script calls inside each other.
  int reentryDepth = 100;                                 ///< Calls from the host into the engine inside each other.
  std::size_t nativeStackBytes = std::size_t{640} << 10;  ///< Native stack, counted from the outermost run.
};

/// Where an engine gets its memory. Set both functions or neither; the default is malloc and free.
struct Allocator {
  void* (*allocate)(void* user, std::size_t bytes) = nullptr;  ///< Aligned as by malloc, or null to refuse.
  void (*release)(void* user, void* block, std::size_t bytes) = nullptr;
  void* user = nullptr;
};

/// Reads scripts from somewhere other than the file system, such as an archive. Paths are UTF-8 and use '/'.
struct FileLoader {
  std::function<Result<std::string>(const std::string& path)> read;                 ///< A file's bytes.
  std::function<Result<std::vector<std::string>>(const std::string& folder)> list;  ///< The names in a folder.
};

/// The settings of an engine.
struct Options {
  Backend backend = Backend::Auto;
  bool lenient = false;      ///< In sequence scripts, leave out unknown calls and read unknown names as 0.
  std::uint64_t budget = 0;  ///< Backward jumps plus script calls allowed in one run or resume; 0 is no limit.
  Limits limits = {};
  Allocator allocator = {};
  FileLoader files = {};
};

}  // namespace scriptengine

#if !defined(SCRIPTENGINE_SEPARATE) || defined(SCRIPTENGINE_IMPLEMENTATION)
// The implementation.
// ---- support/text.h ----
// Builds the text of messages. Nothing here reads the locale or treats its arguments as a format.

#include <charconv>
#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>

namespace scriptengine::detail {

// One argument of Join: text, or a number in its shortest exact form.
class Piece {
 public:
  Piece(std::string_view text) : text_(text) {}
  Piece(const std::string& text) : text_(text) {}
  Piece(const char* text) : text_(text) {}
  Piece(char character) : text_(digits_, 1) { digits_[0] = character; }
  template <class T, class = std::enable_if_t<std::is_arithmetic_v<T>>>
  Piece(T number) {
    const char* end = std::to_chars(digits_, digits_ + sizeof digits_, number).ptr;
    text_ = {digits_, static_cast<std::size_t>(end - digits_)};
  }
  Piece(const Piece&) = delete;

  std::string_view Text() const { return text_; }

 private:
  char digits_[32];
  std::string_view text_;
};

SCRIPTENGINE_NOINLINE inline std::string JoinPieces(std::initializer_list<Piece> pieces) {
  std::string text;
  for (const Piece& piece : pieces) text += piece.Text();
  return text;
}

template <class... Pieces>
SCRIPTENGINE_COLD std::string Join(const Pieces&... pieces) {
  return JoinPieces({pieces...});
}

// A name in quotes for a message, cut short if it would swamp it.
SCRIPTENGINE_COLD inline std::string Quote(std::string_view name) {
  constexpr std::size_t kLongest = 80;
  return Join("'", name.substr(0, kLongest), name.size() > kLongest ? "...'" : "'");
}

inline std::string Plural(std::size_t count, std::string_view noun) {
  return Join(count, " ", noun, count == 1 ? "" : "s");
}

constexpr bool IsDigit(char character) { return character >= '0' && character <= '9'; }

constexpr char AsciiUpper(char character) {
  return character >= 'a' && character <= 'z' ? static_cast<char>(character - 'a' + 'A') : character;
}

inline bool EqualIgnoringCase(std::string_view left, std::string_view right) {
  if (left.size() != right.size()) return false;
  for (std::size_t at = 0; at < left.size(); ++at) {
    if (AsciiUpper(left[at]) != AsciiUpper(right[at])) return false;
  }
  return true;
}

inline bool StartsWith(std::string_view text, std::string_view prefix) {
  return text.substr(0, prefix.size()) == prefix;
}

// The bytes of the UTF-8 character that starts `text`, or 1 for a byte of some other encoding.
inline std::size_t CharacterLength(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const std::size_t length = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : lead >= 0xC2 ? 2 : 1;
  for (std::size_t at = 1; at < length; ++at) {
    if (at >= text.size() || (static_cast<unsigned char>(text[at]) & 0xC0) != 0x80) return 1;
  }
  return length;
}

}  // namespace scriptengine::detail

// ---- support/diagnostic_api.h ----
// Turns a Diagnostic into the text that a compiler would print.

#include <string>

namespace scriptengine {
namespace detail {

// Tabs are repeated and UTF-8 characters count once, so that the caret stands under its column on a terminal.
inline std::string CaretLine(const Diagnostic& diagnostic) {
  const std::string_view before =
      std::string_view(diagnostic.sourceLine).substr(0, static_cast<std::size_t>(diagnostic.caretOffset));
  std::string caret;
  for (std::size_t at = 0; at < before.size(); at += CharacterLength(before.substr(at))) {
    caret += before[at] == '\t' ? '\t' : ' ';
  }
  return caret + '^';
}

}  // namespace detail

SCRIPTENGINE_API std::string Diagnostic::ToString() const {
  using detail::Join;
  std::string text;
  if (!file.empty()) text = line > 0 ? Join(file, ":", line, ":", column, ": ") : Join(file, ": ");
  text += Join(severity == Severity::Error ? "error: " : "warning: ", message);
  if (!sourceLine.empty()) text += Join("\n", sourceLine, "\n", detail::CaretLine(*this));
  if (backtrace.size() < 2) return text;
  for (const BacktraceFrame& frame : backtrace) {
    text += Join("\n  at ", frame.file, ":", frame.line, frame.function.empty() ? "" : " in ", frame.function);
    if (frame.omittedAfter > 0) text += Join("\n  ... ", frame.omittedAfter, " more calls");
  }
  return text;
}

}  // namespace scriptengine

// ---- support/result_api.h ----
// The failure paths of Result, kept out of line so that every use of one stays small.

#include <string>
#include <utility>

namespace scriptengine::detail {

SCRIPTENGINE_API Fault* NewFault(ErrorKind kind, std::string message) {
  auto* fault = new Fault;
  fault->diagnostic.kind = kind;
  fault->diagnostic.message = std::move(message);
  return fault;
}

SCRIPTENGINE_API Fault* CopyFault(const Fault& fault) { return new Fault(fault); }

SCRIPTENGINE_API void DeleteFault(Fault* fault) { delete fault; }

SCRIPTENGINE_API const Diagnostic& NoError() {
  static const auto* const none = new Diagnostic;  // Never destroyed: static destructors may ask.
  return *none;
}

}  // namespace scriptengine::detail

#endif

#pragma pop_macro("min")
#pragma pop_macro("max")
#pragma pop_macro("Nil")

// The project's own tests go on to include parts of src/, which need these.
#ifndef SCRIPTENGINE_KEEP_PRIVATE_MACROS
#undef SCRIPTENGINE_API
#undef SCRIPTENGINE_NOINLINE
#undef SCRIPTENGINE_COLD
#undef SCRIPTENGINE_ALWAYS_INLINE
#undef SCRIPTENGINE_UNLIKELY
#undef SCRIPTENGINE_SHARED
#undef SCRIPTENGINE_EXCEPTIONS
#endif
// clang-format on

#endif  // SCRIPTENGINE_H
