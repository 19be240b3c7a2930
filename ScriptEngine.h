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
// Macros of Windows, X11, Qt and Apple's headers that this file or asmjit uses as names.
#pragma push_macro("min")
#pragma push_macro("max")
#pragma push_macro("nil")
#pragma push_macro("Nil")
#pragma push_macro("check")
#pragma push_macro("emit")
#pragma push_macro("slots")
#pragma push_macro("Bool")
#pragma push_macro("None")
#pragma push_macro("Status")
#pragma push_macro("Yield")
#undef min
#undef max
#undef nil
#undef Nil
#undef check
#undef emit
#undef slots
#undef Bool
#undef None
#undef Status
#undef Yield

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
#ifdef __OPTIMIZE__
#define SCRIPTENGINE_ALWAYS_INLINE __attribute__((always_inline)) inline
#else
#define SCRIPTENGINE_ALWAYS_INLINE inline  // Unoptimised, each inlined call would take native stack of its own.
#endif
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

// ---- support/version.h ----
// The release that this header is. CMakeLists.txt reads the number from here.

namespace scriptengine {

/// The version of ScriptEngine.
inline constexpr const char* kVersion = "0.1.0";

}  // namespace scriptengine

// ---- values/value.h ----
// A tagged slot: the unit of stacks, tables and the interpreter's frames.

#include <cstdint>

namespace scriptengine::detail {

struct Object;

// Integer and Real are one type to the host. Tags from String on refer to an Object.
enum class Tag : std::uint8_t { Nil, Boolean, LightUserdata, Integer, Real, String, Table, Function, Userdata, Thread };

struct Value {
  union {
    std::uint64_t bits = 0;  // Also a boolean, as 0 or 1.
    std::int64_t integer;
    double real;
    void* pointer;
    Object* object;
  };
  Tag tag = Tag::Nil;
  // Which C++ type a number or a light userdata came from; 0 if none. values/ copies it and never looks at it.
  std::uint32_t hostType = 0;

  static Value Boolean(bool truth) {
    Value value;
    value.bits = truth;
    value.tag = Tag::Boolean;
    return value;
  }
  static Value Integer(std::int64_t number) {
    Value value;
    value.integer = number;
    value.tag = Tag::Integer;
    return value;
  }
  static Value Real(double number) {
    Value value;
    value.real = number;
    value.tag = Tag::Real;
    return value;
  }
  static Value LightUserdata(void* address) {
    Value value;
    value.pointer = address;
    value.tag = Tag::LightUserdata;
    return value;
  }
  static Value Of(Tag tag, Object* referent) {
    Value value;
    value.object = referent;
    value.tag = tag;
    return value;
  }

  bool IsNil() const { return tag == Tag::Nil; }
  bool IsNumber() const { return tag == Tag::Integer || tag == Tag::Real; }
  bool IsObject() const { return tag >= Tag::String; }
};

}  // namespace scriptengine::detail

// ---- values/object.h ----
// The header of everything that the collector owns, and strings. Equal strings of one heap are the same object.

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace scriptengine::detail {

enum class ObjectKind : std::uint8_t { String, Table, Closure, Userdata, Thread, Native };

// The two whites take turns as "not reached yet", so that the sweep can tell garbage from what was made after marking.
enum class Shade : std::uint8_t { WhiteA, WhiteB, Gray, Black };

struct Object {
  explicit Object(ObjectKind what) : objectKind(what) {}
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;

  Object* nextObject = nullptr;
  ObjectKind objectKind;
  Shade shade = Shade::WhiteA;
  bool hasFinalizer = false;  // Stays set after the finaliser has run, so that it runs once.
  // A string's hash, the metamethods a table is known to lack, a closure's upvalue count, or a Native's bytes.
  std::uint32_t objectWord = 0;
};

// An object that refers to others, and so waits in a list while it is being marked.
struct Traced : Object {
  using Object::Object;
  Traced* nextGray = nullptr;
};

struct String : Object {
  String() : Object(ObjectKind::String) {}

  const char* Chars() const { return reinterpret_cast<const char*>(this + 1); }
  std::string_view View() const { return {Chars(), length}; }
  std::uint32_t Hash() const { return objectWord; }

  String* nextInBucket = nullptr;
  std::size_t length = 0;
};

// Copies field by field. A plain assignment loads 16 bytes at once, which stalls if they were just stored in pieces.
inline void CopyValue(Value& to, const Value& from) {
  to.bits = from.bits;
  to.tag = from.tag;
  to.hostType = from.hostType;
}

inline bool IsTruthy(const Value& value) {
  return value.tag > Tag::Boolean || (value.tag == Tag::Boolean && value.bits);
}

}  // namespace scriptengine::detail

// ---- values/root.h ----
// Keeps a value alive from outside the heap. A Root may outlive its heap, and then holds nil.

#include <cstddef>
#include <utility>

namespace scriptengine::detail {

class Heap;

struct Root {
  Heap* heap = nullptr;
  Value value;
  std::size_t handles = 1;
  Root* next = nullptr;
  Root** link = nullptr;  // What points here in the heap's list; null once the heap has closed.
};

// Unlinks and deletes a root when its last handle goes.
void ReleaseRoot(Root* root);

class Handle {
 public:
  constexpr Handle() = default;
  Handle(const Handle& other) : root_(other.root_) {
    if (root_) ++root_->handles;
  }
  Handle(Handle&& other) noexcept : root_(std::exchange(other.root_, nullptr)) {}
  Handle& operator=(Handle other) noexcept {
    std::swap(root_, other.root_);
    return *this;
  }
  ~Handle() {
    if (root_) ReleaseRoot(root_);
  }

  Root* Get() const { return root_; }
  Heap* Owner() const { return root_ ? root_->heap : nullptr; }
  // Null if the handle is empty or its heap has closed.
  template <class T>
  T* As() const {
    return root_ ? static_cast<T*>(root_->value.object) : nullptr;
  }

 private:
  friend class Heap;
  explicit Handle(Root* root) : root_(root) {}

  Root* root_ = nullptr;
};

}  // namespace scriptengine::detail

// ---- values/stack.h ----
// The public value stack: Lua's C API as a class. No operation has undefined behaviour, throws or jumps.

#include <cstdarg>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>
#include <utility>

namespace scriptengine {

class Stack;

namespace detail {

class Heap;
struct Thread;

// The slots of a thread: base <= frame <= top <= limit, and those in [base, top) are alive.
struct ThreadSlots {
  Value* top = nullptr;
  Value* pushLimit = nullptr;  // The same as limit, unless every push is to move the slots.
  Value* frame = nullptr;      // Index 1.
  Value* base = nullptr;
  Value* limit = nullptr;
  Heap* heap = nullptr;
};

}  // namespace detail

/// A function that finds its arguments on the stack, pushes its results and returns how many they are.
using CFunction = int (*)(Stack&);

/// The pseudo-index of a table that only the host sees.
inline constexpr int kRegistryIndex = -1000000000;
/// The pseudo-index of the running C function's environment.
inline constexpr int kEnvironIndex = kRegistryIndex - 1;
/// The pseudo-index of the thread's globals.
inline constexpr int kGlobalsIndex = kRegistryIndex - 2;
/// The pseudo-index of an upvalue of the running C function, counted from 1.
constexpr int UpvalueIndex(int upvalue) { return upvalue < 1 || upvalue > 1000000000 ? 0 : kGlobalsIndex - upvalue; }
/// Asks Call or PCall for all the results.
inline constexpr int kMultipleResults = -1;

/// The type of a stack value. Absent is what lies above the top.
enum class ValueType { Absent = -1, Nil, Boolean, LightUserdata, Number, String, Table, Function, Userdata, Thread };

/// What Stack::Arith computes.
enum class ArithOp { Add, Subtract, Multiply, Divide, Modulo, Power, Negate };

/// What Stack::Collect does.
enum class CollectOp {
  Stop,               ///< Collect only when asked to, or when memory runs out.
  Restart,            ///< Undo Stop.
  Full,               ///< Run a whole cycle and its finalisers.
  Count,              ///< Give the memory in use, in KiB.
  CountBytes,         ///< Give the remainder of that, in bytes.
  Step,               ///< Work as if `data` KiB had been allocated; give 1 if that ended a cycle.
  SetPause,           ///< Start a cycle at `data` percent of what the last one left; give the old setting.
  SetStepMultiplier,  ///< Work at `data` percent of the speed of allocation; give the old setting.
};

/// The answer of a comparison, which may have run a metamethod. It is false if that failed.
class Comparison {
 public:
  /// The answer.
  operator bool() const { return truth_; }
  /// Whether there is an answer, or the reason why not.
  const Result<>& Outcome() const { return outcome_; }

 private:
  friend class Stack;
  Comparison(bool truth, Result<> outcome) : truth_(truth), outcome_(std::move(outcome)) {}

  bool truth_;
  Result<> outcome_;
};

/// The stack of one thread. Indices count from the current frame's base (1) or from the top (-1).
/// An operation that fails leaves its usual stack shape, with nil for a result. Inside a C function the first error
/// fails that call when it returns, and until then nothing is stored or called; outside, it is reported at once.
class Stack : protected detail::ThreadSlots {
 public:
  Stack(const Stack&) = delete;
  Stack& operator=(const Stack&) = delete;

  /// The number of values in the current frame.
  int GetTop() const { return static_cast<int>(top - frame); }
  /// Drops values, or adds nils, until `index` is the top.
  void SetTop(int index);
  /// Drops `count` values.
  void Pop(int count = 1) {
    // With one store for both ways, the compiler keeps `top` in a register for the next operation.
    top = SCRIPTENGINE_UNLIKELY(count < 0 || count > top - frame) ? RefusePop(count) : top - count;
  }
  /// Pushes a copy of a value.
  void PushValue(int index) {
    const detail::Value* slot = SlotAt(index);
    if (SCRIPTENGINE_UNLIKELY(!slot || top >= pushLimit)) return PushValueSlowly(index);
    detail::CopyValue(*top++, *slot);
  }
  /// Removes a value and closes the gap.
  void Remove(int index);
  /// Moves the top value to `index`, shifting the others up.
  void Insert(int index);
  /// Pops the top value into `index`, which may be a pseudo-index.
  void Replace(int index);
  /// Makes room for `count` more values; false if there is no memory. Pushing does this by itself.
  bool CheckStack(int count);
  /// Moves the top `count` values to another thread of the same engine.
  void XMove(Stack& to, int count);

  /// The type of a value.
  ValueType TypeOf(int index) const;
  /// "nil", "number" and so on.
  static std::string_view TypeName(ValueType type);
  /// True for a number, or a string that reads as one.
  bool IsNumber(int index) const;
  /// True for a string or a number.
  bool IsString(int index) const;
  /// True for a function that is an int(Stack&).
  bool IsCFunction(int index) const;
  /// True for userdata, light or not.
  bool IsUserdata(int index) const;
  /// Whether two values are equal; may run __eq.
  Comparison Equal(int left, int right);
  /// Whether two values are the same, without metamethods.
  bool RawEqual(int left, int right) const;
  /// Whether left < right; may run __lt.
  Comparison LessThan(int left, int right);
  /// Whether left <= right; may run __le or __lt.
  Comparison LessEqual(int left, int right);

  /// A number, or a string read as one; else 0.
  double ToNumber(int index) const {
    const detail::Value* slot = SlotAt(index);
    return slot && slot->tag == detail::Tag::Real ? slot->real : ConvertToNumber(index);
  }
  /// As ToNumber, but truncated and clamped to 64 bits. What PushInteger pushed comes back exactly.
  std::int64_t ToInteger(int index) const {
    const detail::Value* slot = SlotAt(index);
    return slot && slot->tag == detail::Tag::Integer ? slot->integer : ConvertToInteger(index);
  }
  /// False for nil, false and no value; else true.
  bool ToBoolean(int index) const;
  /// A string's bytes, followed by a zero and valid while it is alive. A number is converted in its slot first.
  std::optional<std::string_view> ToString(int index);
  /// The length of a string or table, or the size of a userdata, without metamethods; else 0.
  std::size_t ObjLen(int index);
  /// A C function, or null.
  CFunction ToCFunction(int index) const;
  /// The block of a userdata or the pointer of a light one, or null.
  void* ToUserdata(int index) const;
  /// A thread's stack, valid while the thread is alive; or null.
  Stack* ToThread(int index) const;
  /// An address that identifies a table, function, userdata or thread; or null.
  const void* ToPointer(int index) const;

  /// Pushes nil.
  void PushNil() { Push(detail::Value()); }
  /// Pushes a number.
  void PushNumber(double number) { Push(detail::Value::Real(number)); }
  /// Pushes a number that keeps all 64 bits.
  void PushInteger(std::int64_t number) { Push(detail::Value::Integer(number)); }
  /// Pushes a copy of some bytes.
  void PushString(std::string_view text);
  /// Pushes a copy of zero-terminated text, or nil for null.
  void PushString(const char* text) { text ? PushString(std::string_view(text)) : PushNil(); }
  /// Pushes and returns formatted text. It knows %s, %d (int), %f (double), %p, %c and %%, without flags.
  std::string_view PushFString(const char* format, ...);
  /// PushFString with a va_list.
  std::string_view PushVFString(const char* format, std::va_list arguments);
  /// Pushes a function.
  void PushCFunction(CFunction function) { PushCClosure(function, 0); }
  /// Pops `upvalues` values and pushes a function that keeps them.
  void PushCClosure(CFunction function, int upvalues);
  /// Pushes true or false.
  void PushBoolean(bool truth) { Push(detail::Value::Boolean(truth)); }
  /// Pushes a pointer, which the engine never follows.
  void PushLightUserdata(void* address) { Push(detail::Value::LightUserdata(address)); }
  /// Pushes this thread; true if it is the main one.
  bool PushThread();

  /// Replaces the key on top with t[key], where t is at `index`; may run __index.
  Result<> GetTable(int index);
  /// Pushes t[name]; may run __index.
  Result<> GetField(int index, std::string_view name);
  /// GetField on the globals.
  Result<> GetGlobal(std::string_view name) { return GetField(kGlobalsIndex, name); }
  /// GetTable without metamethods.
  void RawGet(int index);
  /// Pushes t[key] without metamethods.
  void RawGetI(int index, std::int64_t key);
  /// Pushes a new table with room for that many elements and other fields.
  void CreateTable(int elements, int fields);
  /// Pushes a new table.
  void NewTable() { CreateTable(0, 0); }
  /// Pushes a new userdata and gives its block, zeroed and aligned as by malloc; null on failure.
  void* NewUserdata(std::size_t bytes);
  /// Pushes a new thread and gives its stack, valid while the thread is alive; null on failure.
  Stack* NewThread();
  /// Pushes a value's metatable, or pushes nothing and gives false.
  bool GetMetatable(int index);
  /// Pushes the environment of a function, userdata or thread; nil for other types.
  void GetFEnv(int index);
  /// Pops a key and pushes the table's next key and value, or pushes nothing and gives false. Start with nil.
  bool Next(int index);

  /// Does t[key] = value and pops both, the value being on top; may run __newindex.
  Result<> SetTable(int index);
  /// Pops a value into t[name]; may run __newindex.
  Result<> SetField(int index, std::string_view name);
  /// SetField on the globals.
  Result<> SetGlobal(std::string_view name) { return SetField(kGlobalsIndex, name); }
  /// SetTable without metamethods.
  void RawSet(int index);
  /// Pops a value into t[key] without metamethods.
  void RawSetI(int index, std::int64_t key);
  /// Pops a table or nil and makes it a value's metatable. __gc counts only if it is there already.
  bool SetMetatable(int index);
  /// Pops a table and makes it the environment of a C function, userdata or thread; false for other values.
  bool SetFEnv(int index);

  /// Replaces the top two values (one for Negate) with the result; may run a metamethod.
  Result<> Arith(ArithOp operation);
  /// Replaces the top `count` values with their concatenation; may run __concat.
  Result<> Concat(int count);
  /// Pushes the length of a value; may run __len.
  Result<> Len(int index);
  /// Pops a function and the arguments above it, calls it and pushes that many results.
  Result<> Call(int arguments, int results);
  /// Call that catches: a failure is only returned, and leaves the error value in place of the results.
  /// `handler`, if not 0, is the index of a function that maps the error value.
  Result<> PCall(int arguments, int results, int handler = 0);
  /// Raises an error. In a C function: `return stack.Error("...")`.
  int Error(std::string_view message);
  /// Pops a value of any type and raises it as the error.
  int Error();
  /// Controls the collector.
  int Collect(CollectOp operation = CollectOp::Full, int data = 0);

 private:
  friend struct detail::Thread;
  Stack() = default;
  ~Stack() = default;

  // Null for a pseudo-index and outside the frame.
  detail::Value* SlotAt(int index) const {
    const std::ptrdiff_t count = top - frame;
    if (index > 0) return index <= count ? frame + (index - 1) : nullptr;
    return index < 0 && index >= -count ? top + index : nullptr;
  }
  SCRIPTENGINE_ALWAYS_INLINE void Push(const detail::Value& value) {
    if (SCRIPTENGINE_UNLIKELY(top >= pushLimit)) return PushSlowly(value.bits, value.tag);
    // The tag and its padding go in one store with the host type.
    struct {
      detail::Tag tag;
      std::uint8_t padding[3];
      std::uint32_t hostType;
    } const marking = {value.tag, {}, value.hostType};
    detail::Value* const slot = top;
    slot->bits = value.bits;
    std::memcpy(reinterpret_cast<char*>(slot) + sizeof value.bits, &marking, sizeof marking);
    top = slot + 1;
  }
  void PushSlowly(std::uint64_t bits, detail::Tag tag);
  void PushValueSlowly(int index);
  detail::Value* RefusePop(int count);
  void RawGetISlowly(int index, std::int64_t key);
  double ConvertToNumber(int index) const;
  std::int64_t ConvertToInteger(int index) const;
};

}  // namespace scriptengine

// ---- binding/scalar.h ----
// The machine types, and the Slot that carries one value of any of them between scripts and C++.
// A type narrower than 32 bits is held widened to 32. Above a 32-bit value the slot's bits mean nothing.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace scriptengine::detail {

enum class Scalar : std::uint8_t { Void, Bool, I8, U8, I16, U16, I32, U32, I64, U64, F32, F64 };

using Slot = std::uint64_t;

constexpr Scalar kPointerScalar = sizeof(void*) == 8 ? Scalar::U64 : Scalar::U32;

constexpr bool IsFloat(Scalar type) { return type >= Scalar::F32; }
constexpr bool IsSigned(Scalar type) {
  return type == Scalar::I8 || type == Scalar::I16 || type == Scalar::I32 || type == Scalar::I64;
}
// Inside SizeOf, the table would be built on the stack at each call.
inline constexpr std::uint8_t kScalarSizes[] = {0, 1, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8};
constexpr std::size_t SizeOf(Scalar type) { return kScalarSizes[static_cast<std::size_t>(type)]; }

template <class T>
constexpr bool kIsNumber =
    std::is_enum_v<T> || std::is_same_v<T, float> || std::is_same_v<T, double> || std::is_integral_v<T>;

template <class T>
constexpr Scalar ScalarOf() {
  if constexpr (std::is_enum_v<T>) {
    return ScalarOf<std::underlying_type_t<T>>();
  } else if constexpr (std::is_pointer_v<T>) {
    return kPointerScalar;
  } else if constexpr (std::is_same_v<T, bool>) {
    return Scalar::Bool;
  } else if constexpr (std::is_floating_point_v<T>) {
    return sizeof(T) == 4 ? Scalar::F32 : Scalar::F64;
  } else {
    static_assert(sizeof(T) <= 8, "ScriptEngine: integers wider than 64 bits are not supported");
    constexpr int kSigned = sizeof(T) == 1 ? 2 : sizeof(T) == 2 ? 4 : sizeof(T) == 4 ? 6 : 8;
    return static_cast<Scalar>(kSigned + (std::is_signed_v<T> ? 0 : 1));
  }
}

template <class T>
Slot ToSlot(T value) {
  if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<std::uintptr_t>(value);
  } else if constexpr (std::is_floating_point_v<T>) {
    std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t> bits;
    std::memcpy(&bits, &value, sizeof bits);
    return bits;
  } else {
    return static_cast<Slot>(value);  // NOLINT(bugprone-signed-char-misuse): the sign is meant to spread.
  }
}

template <class T>
T FromSlot(Slot slot) {
  if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<T>(static_cast<std::uintptr_t>(slot));
  } else if constexpr (std::is_floating_point_v<T>) {
    const auto bits = static_cast<std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>(slot);
    T value;
    std::memcpy(&value, &bits, sizeof value);
    return value;
  } else if constexpr (std::is_enum_v<T>) {
    return static_cast<T>(FromSlot<std::underlying_type_t<T>>(slot));
  } else if constexpr (std::is_same_v<T, bool>) {
    return (slot & 1) != 0;
  } else {
    return static_cast<T>(slot);
  }
}

}  // namespace scriptengine::detail

// ---- binding/type.h ----
// What the compilers know of C++ types and functions, as plain data. Two descriptors of one type may lie at different
// addresses (one in each shared library), so compare them with SameType.

#include <cstddef>
#include <cstdint>

namespace scriptengine::detail {

class Runtime;
struct Signature;

// The comments say how a parameter and a result of each kind travel in slots.
enum class TypeKind : std::uint8_t {
  Void,
  Number,      // The value.
  Pointer,     // The address.
  Reference,   // The address, never null.
  String,      // std::string. A parameter is two slots: characters (may be null) and length. A result is a String*.
  StringView,  // As String.
  Object,      // Any other class. A parameter is its address; a result is a Userdata* that holds a copy.
  Callback,    // std::function or Function. A parameter is a TypedFunction* whose slots match.
  Pause,       // Only a result. No slot: the call sets Runtime::pausing.
  Array,       // Only behind a pointer or reference.
  Code,        // A function, only behind a pointer.
};

// As the length of a text parameter: the text ends at its first zero.
constexpr std::size_t kUnknownLength = ~std::size_t{0};

struct Type {
  TypeKind kind = TypeKind::Void;
  Scalar scalar = Scalar::Void;          // Of its (first) slot.
  bool isCharacter = false;              // Plain char, as opposed to a small number.
  bool isTrivial = false;                // Complete and trivially copyable.
  bool toConst = false;                  // A pointer or reference to const.
  std::size_t size = 0;                  // 0 if incomplete.
  const Type* element = nullptr;         // Pointer, Reference, Array.
  const Signature* signature = nullptr;  // Callback, Code.
  const char* spelling = nullptr;        // Object: the name, or a compiler's text that holds it.

  constexpr bool IsAddress() const { return kind == TypeKind::Pointer || kind == TypeKind::Reference; }
  constexpr bool IsString() const { return kind == TypeKind::String || kind == TypeKind::StringView; }
  constexpr bool IsCharPointer() const { return kind == TypeKind::Pointer && element->isCharacter; }
};

// Off x86-32 there is only Cdecl, which stands for the platform's own convention.
enum class Convention : std::uint8_t { Cdecl, Stdcall, Fastcall, Thiscall };

// No call passes more slots than this.
constexpr std::size_t kMostSlots = 128;

struct Signature {
  const Type* result = nullptr;  // Of a Result<T>, the T.
  const Type* const* parameters = nullptr;
  std::uint32_t count = 0;
  Convention convention = Convention::Cdecl;
  bool variadic = false;
  // Null if the slots are the C arguments themselves, one each. Otherwise it tells this C++ type from all others.
  const char* spelling = nullptr;
};

struct Callee;
using Thunk = Slot (*)(const Callee& callee, const Slot* arguments);
using CodeAddress = void (*)();

struct Fault;

struct CallOutcome {
  Slot value;
  Fault* fault;  // Null on success; otherwise reported, and the caller's to own.
};

// All that a back end needs to call a host function.
struct Callee {
  Thunk thunk = nullptr;  // Works for every call but a variadic one, which goes to CallNative.
  CodeAddress address = nullptr;
  void* closure = nullptr;  // If not null, `address` takes it before the other arguments.
  const Signature* signature = nullptr;
  Runtime* runtime = nullptr;
  bool direct = false;        // `address` may be called with the slots as its C arguments.
  bool fallible = false;      // Look at Runtime::failed after the call.
  bool entersScript = false;  // The thunk runs script code, in a RunScope of its own, and never throws.
  CallOutcome (*fromHost)(const Callee& callee, const Slot* arguments) = nullptr;  // Set for a TypedFunction.
};

}  // namespace scriptengine::detail

// ---- binding/describe.h ----
// Works out the Type of a C++ type and the Signature of a C++ function while the host compiles.

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <type_traits>

namespace scriptengine {

template <class Signature>
class Function;

/// A host function that returns a Pause suspends the coroutine that called it.
class Pause {
 public:
  Pause() = default;
  /// Suspends only if the condition holds; otherwise the script goes straight on.
  static Pause If(bool condition) {
    Pause pause;
    pause.suspends_ = condition;
    return pause;
  }
  /// Whether it suspends.
  explicit operator bool() const { return suspends_; }

 private:
  bool suspends_ = true;
};

namespace detail {

template <class T>
using Bare = std::remove_cv_t<std::remove_reference_t<T>>;

template <class T>
constexpr bool kNever = false;

template <class T, class = void>
constexpr std::size_t kCompleteSize = 0;
template <class T>
constexpr std::size_t kCompleteSize<T, std::enable_if_t<std::is_object_v<T>, decltype(void(sizeof(T)))>> = sizeof(T);

template <class T>
constexpr bool IsTrivial() {
  if constexpr (kCompleteSize<T> == 0) {
    return false;
  } else {
    return std::is_trivially_copyable_v<T>;
  }
}

template <class T>
constexpr bool kIsString = std::is_same_v<T, std::string> || std::is_same_v<T, std::string_view>;

template <class T>
struct CallbackOf {
  using Code = void;
};
template <class R, class... A>
struct CallbackOf<std::function<R(A...)>> {
  using Code = R(A...);
};
template <class R, class... A>
struct CallbackOf<Function<R(A...)>> {
  using Code = R(A...);
};
template <class T>
constexpr bool kIsCallback = !std::is_void_v<typename CallbackOf<T>::Code>;

template <class T>
struct Outcome {
  using Value = T;
  static constexpr bool kIsResult = false;
};
template <class T>
struct Outcome<Result<T>> {
  using Value = T;
  static constexpr bool kIsResult = true;
};

// The type as scripts see it: a const reference to something that is passed by value anyway counts as that value.
template <class T, class B = Bare<T>>
using Plain = std::conditional_t<!std::is_lvalue_reference_v<T> ||
                                     (std::is_const_v<std::remove_reference_t<T>> &&
                                      (kIsNumber<B> || kIsString<B> || kIsCallback<B> || std::is_pointer_v<B>)),
                                 B, T>;

template <class T>
constexpr bool kIsScalar = kIsNumber<T> || std::is_pointer_v<T> || std::is_lvalue_reference_v<T>;

// Whether C++ passes a T exactly as its slot holds it.
template <class T>
constexpr bool kIsDirect = std::is_void_v<T> ||
                           (kIsScalar<Plain<T>> && std::is_reference_v<T> == std::is_reference_v<Plain<T>>);

template <class T>
constexpr bool kIsPassable = kIsScalar<T> || kIsString<T> ||
                             ((std::is_class_v<T> || std::is_union_v<T>)&&IsTrivial<T>());

template <class T>
constexpr const char* Spelling() {
#if defined(__GNUC__)
  return __PRETTY_FUNCTION__;
#else
  return __FUNCSIG__;
#endif
}

template <Convention kConvention, bool kVariadic, class R, class... A>
struct Prototype;

// Declared only: overloading takes a function type apart, and drops noexcept on the way.
template <class R, class... A>
Prototype<Convention::Cdecl, false, R, A...>* PrototypeOf(R (*)(A...));
template <class R, class... A>
Prototype<Convention::Cdecl, true, R, A...>* PrototypeOf(R (*)(A..., ...));

template <Convention kConvention, class R, class... A>
struct PointerTo {
  using Code = R (*)(A...);
};

#if defined(__i386__) || defined(_M_IX86)
#if defined(__GNUC__)
#define SCRIPTENGINE_CALLED(name) __attribute__((name))
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wattributes"  // thiscall outside a class.
#else
#define SCRIPTENGINE_CALLED(name) __##name
#endif
#define SCRIPTENGINE_CONVENTION(Name, name)                                                      \
  template <class R, class... A>                                                                 \
  Prototype<Convention::Name, false, R, A...>* PrototypeOf(R(SCRIPTENGINE_CALLED(name)*)(A...)); \
  template <class R, class... A>                                                                 \
  struct PointerTo<Convention::Name, R, A...> {                                                  \
    using Code = R(SCRIPTENGINE_CALLED(name) *)(A...);                                           \
  };
SCRIPTENGINE_CONVENTION(Stdcall, stdcall)
SCRIPTENGINE_CONVENTION(Fastcall, fastcall)
SCRIPTENGINE_CONVENTION(Thiscall, thiscall)
#if defined(__GNUC__)
#pragma GCC diagnostic pop
#endif
#undef SCRIPTENGINE_CONVENTION
#undef SCRIPTENGINE_CALLED
#endif

void* PrototypeOf(...);

// The Prototype of a function type, or void.
template <class F>
using PrototypeFor = std::remove_pointer_t<decltype(PrototypeOf(std::declval<std::add_pointer_t<F>>()))>;

template <class T>
struct Described;
template <class T>
constexpr const Type* TypeOf() {
  return &Described<std::remove_cv_t<T>>::kType;
}

template <class T>
constexpr Type Describe() {
  Type type;
  if constexpr (std::is_void_v<T>) {
    return type;
  } else if constexpr (std::is_pointer_v<T> || std::is_reference_v<T>) {
    using Element = std::conditional_t<std::is_pointer_v<T>, std::remove_pointer_t<T>, std::remove_reference_t<T>>;
    return {std::is_pointer_v<T> ? TypeKind::Pointer : TypeKind::Reference,
            kPointerScalar,
            false,
            true,
            std::is_const_v<Element>,
            sizeof(void*),
            TypeOf<Element>()};
  } else if constexpr (kIsNumber<T>) {
    return {TypeKind::Number, ScalarOf<T>(), std::is_same_v<T, char>, true, false, sizeof(T)};
  } else {
    type = {TypeKind::Object, kPointerScalar, false, IsTrivial<T>(), false, kCompleteSize<T>};
    if constexpr (std::is_array_v<T>) {
      type.kind = TypeKind::Array;
      type.element = TypeOf<std::remove_extent_t<T>>();
    } else if constexpr (std::is_function_v<T>) {
      type.kind = TypeKind::Code;
      type.signature = &PrototypeFor<T>::kSignature;
    } else if constexpr (kIsString<T>) {
      type.kind = std::is_same_v<T, std::string> ? TypeKind::String : TypeKind::StringView;
      type.isTrivial = false;
    } else if constexpr (std::is_same_v<T, Pause>) {
      type = {TypeKind::Pause};
    } else {
      type.spelling = Spelling<T>();
    }
    return type;
  }
}

template <class T>
struct Described {
  static constexpr Type kType = Describe<T>();
};

// Only as a parameter is a std::function a callback. Behind a pointer it is an object like any other.
template <class T>
struct DescribedCallback {
  static constexpr Type kType = {TypeKind::Callback,
                                 kPointerScalar,
                                 false,
                                 false,
                                 false,
                                 0,
                                 nullptr,
                                 &PrototypeFor<typename CallbackOf<T>::Code>::kSignature};
};

template <class T>
constexpr const Type* ParameterType() {
  if constexpr (kIsCallback<T>) {
    return &DescribedCallback<T>::kType;
  } else {
    return TypeOf<T>();
  }
}

template <Convention kConvention, bool kVariadic, class R, class... A>
struct Prototype {
  using Returned = Plain<typename Outcome<std::remove_cv_t<R>>::Value>;

  static constexpr Convention kCalled = kConvention;
  static constexpr bool kDirect = (kIsDirect<R> && ... && kIsDirect<A>);
  static constexpr bool kFallible =
      Outcome<std::remove_cv_t<R>>::kIsResult || !(std::is_void_v<Returned> || kIsScalar<Returned>);
  static constexpr bool kTakesSupported = (... && (kIsPassable<Plain<A>> || kIsCallback<Plain<A>>));
  static constexpr bool kGivesSupported = std::is_void_v<Returned> || kIsPassable<Returned>;

  static constexpr const Type* kParameters[] = {ParameterType<Plain<A>>()..., nullptr};
  static constexpr Signature kSignature = {TypeOf<Returned>(), kParameters, sizeof...(A),
                                           kConvention,        kVariadic,   kDirect ? nullptr : Spelling<R(A...)>()};
};

}  // namespace detail
}  // namespace scriptengine

// ---- binding/marshal.h ----
// Moves C++ values into and out of slots, and makes the thunk of each signature. The C++ compiler makes the call
// itself, so a thunk is right on every platform.

#include <cstddef>
#include <string_view>
#include <type_traits>
#include <utility>

namespace scriptengine::detail {

void FailCall(Runtime& runtime, Failure failure);
void PauseCall(Runtime& runtime);
Slot ReturnText(Runtime& runtime, std::string_view text);
Slot ReturnObject(Runtime& runtime, const void* object, const Type& type);
const void* ReturnedObject(Slot slot);
// A counted reference to the TypedFunction in a slot, and its Callee.
Handle HoldFunction(Slot slot, const Callee*& callee);

template <class T>
constexpr std::size_t kSlotCount = kIsString<Plain<T>> ? 2 : 1;

template <class... A>
constexpr std::size_t FirstSlot(std::size_t parameter) {
  constexpr std::size_t kCounts[] = {kSlotCount<A>..., 0};
  std::size_t first = 0;
  for (std::size_t earlier = 0; earlier < parameter; ++earlier) first += kCounts[earlier];
  return first;
}

inline std::string_view TextIn(const Slot* slots) {
  const char* characters = FromSlot<const char*>(slots[0]);
  const auto length = FromSlot<std::size_t>(slots[1]);
  if (!characters) return "";
  return length == kUnknownLength ? std::string_view(characters) : std::string_view(characters, length);
}

// A failure has gone to the diagnostic handler, and a std::function has no way to return it.
template <class R, class... A>
std::function<R(A...)> AsStdFunction(Function<typename Outcome<R>::Value(A...)> function, R (*)(A...)) {
  return [function = std::move(function)](A... arguments) -> R {
    if constexpr (Outcome<R>::kIsResult) {
      return function(std::forward<A>(arguments)...);
    } else if constexpr (std::is_void_v<R>) {
      function(std::forward<A>(arguments)...);
    } else {
      Result<R> result = function(std::forward<A>(arguments)...);
      return result ? std::move(*result) : R();
    }
  };
}

template <class R, class... A>
Function<typename Outcome<R>::Value(A...)> FunctionIn(Slot slot, R (*)(A...)) {
  const Callee* callee = nullptr;
  Handle handle = HoldFunction(slot, callee);
  return Access::Make<Function<typename Outcome<R>::Value(A...)>>(std::move(handle), callee);
}

template <class T>
T ReadArgument(const Slot* slots) {
  if constexpr (std::is_reference_v<T>) {
    return *FromSlot<std::remove_reference_t<T>*>(*slots);
  } else if constexpr (kIsScalar<T>) {
    return FromSlot<T>(*slots);
  } else if constexpr (kIsString<T>) {
    return T(TextIn(slots));
  } else if constexpr (kIsCallback<T>) {
    using Code = typename CallbackOf<T>::Code;
    if (FromSlot<void*>(*slots) == nullptr) return T();
    if constexpr (std::is_same_v<T, std::function<Code>>) {
      return AsStdFunction(FunctionIn(*slots, static_cast<Code*>(nullptr)), static_cast<Code*>(nullptr));
    } else {
      return FunctionIn(*slots, static_cast<Code*>(nullptr));
    }
  } else {
    alignas(T) unsigned char copy[sizeof(T)];  // Scripts' bytes need not be aligned for a T.
    std::memcpy(copy, FromSlot<const void*>(*slots), sizeof(T));
    return std::move(*reinterpret_cast<T*>(copy));
  }
}

template <class T, class Given>
void WriteArgument(Slot*& next, Given& value) {
  if constexpr (kIsString<T>) {
    *next++ = ToSlot(value.data());
    *next++ = value.size();
  } else if constexpr (kIsScalar<T> && !std::is_reference_v<T>) {
    *next++ = ToSlot<T>(value);
  } else {
    static_assert(!kIsCallback<T>, "ScriptEngine: a callback cannot itself take a callback");
    *next++ = ToSlot(std::addressof(value));
  }
}

template <class T, class Given>
Slot WriteResult(const Callee& callee, Given&& value) {
  if constexpr (Outcome<Bare<Given>>::kIsResult) {
    if (!value) {
      FailCall(*callee.runtime, value.Propagate());
    } else if constexpr (!std::is_void_v<T>) {
      return WriteResult<T>(callee, *value);
    }
    return 0;
  } else if constexpr (std::is_reference_v<T>) {
    return ToSlot(std::addressof(value));
  } else if constexpr (kIsScalar<T>) {
    return ToSlot<T>(value);
  } else if constexpr (kIsString<T>) {
    return ReturnText(*callee.runtime, value);
  } else if constexpr (std::is_same_v<T, Pause>) {
    if (value) PauseCall(*callee.runtime);
    return 0;
  } else {
    return ReturnObject(*callee.runtime, std::addressof(value), *TypeOf<T>());
  }
}

template <class T>
T ReadResult(Slot slot) {
  if constexpr (kIsString<T>) {
    return T(FromSlot<const String*>(slot)->View());
  } else if constexpr (kIsScalar<T>) {
    return FromSlot<T>(slot);
  } else {
    const Slot address = ToSlot(ReturnedObject(slot));
    return ReadArgument<T>(&address);
  }
}

template <class P, bool kBound, class Indices = void>
struct ThunkOf;

template <Convention kConvention, bool kVariadic, class R, class... A, bool kBound>
struct ThunkOf<Prototype<kConvention, kVariadic, R, A...>, kBound>
    : ThunkOf<Prototype<kConvention, kVariadic, R, A...>, kBound, std::index_sequence_for<A...>> {};

template <Convention kConvention, bool kVariadic, class R, class... A, bool kBound, std::size_t... kIndex>
struct ThunkOf<Prototype<kConvention, kVariadic, R, A...>, kBound, std::index_sequence<kIndex...>> {
  using P = Prototype<kConvention, kVariadic, R, A...>;

  // The result is written before the arguments die, since it may refer to one.
  template <class... Closure>
  static Slot Invoke(const Callee& callee, [[maybe_unused]] const Slot* slots, Closure... closure) {
    const auto code = reinterpret_cast<typename PointerTo<kConvention, R, Closure..., A...>::Code>(callee.address);
    if constexpr (std::is_void_v<R>) {
      code(closure...,
           ReadArgument<Plain<A>>(slots + std::integral_constant<std::size_t, FirstSlot<A...>(kIndex)>())...);
      return 0;
    } else {
      return WriteResult<typename P::Returned>(
          callee, code(closure..., ReadArgument<Plain<A>>(
                                       slots + std::integral_constant<std::size_t, FirstSlot<A...>(kIndex)>())...));
    }
  }

  static Slot Call(const Callee& callee, const Slot* slots) {
    if constexpr (kBound) {
      return Invoke(callee, slots, callee.closure);
    } else {
      return Invoke(callee, slots);
    }
  }

  // Everything but the closure and the runtime, which the engine fills in.
  static Callee For(CodeAddress address) {
    static_assert(P::kTakesSupported,
                  "ScriptEngine: scripts cannot pass one of this function's parameters. Use a number, enum, pointer, "
                  "reference, string, std::function or trivially copyable struct; take other classes by reference.");
    static_assert(P::kGivesSupported,
                  "ScriptEngine: scripts cannot take this function's result. Return a number, enum, pointer, "
                  "reference, string or trivially copyable struct, or a Result of one.");
    static_assert(!kVariadic || P::kDirect,
                  "ScriptEngine: a variadic function may take and return only numbers, pointers and references.");
    static_assert(FirstSlot<A...>(sizeof...(A)) <= kMostSlots, "ScriptEngine: this function has too many parameters.");
    Thunk thunk = nullptr;
    if constexpr (P::kTakesSupported && P::kGivesSupported && !kVariadic) thunk = &Call;
    return {thunk, address, nullptr, &P::kSignature, nullptr, P::kDirect, P::kFallible};
  }
};

}  // namespace scriptengine::detail

// ---- binding/function.h ----
// Function: the host's typed handle to something that scripts define or hand over.

#include <type_traits>
#include <utility>

namespace scriptengine {
namespace detail {

Failure EmptyHandle();

}  // namespace detail

/// A script function, label or registered function that the host can call. Cheap to copy; it keeps its code alive.
/// A std::string_view or const char* that it returns is good until the engine is next used.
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
    if (SCRIPTENGINE_UNLIKELY(!handle_.Owner())) return detail::EmptyHandle();
    if constexpr (kNumbersOnly) {
      // Machine code that can neither fail nor call anything needs no run around it.
      if (callee_->address && callee_->entersScript) {
        const auto leaf = reinterpret_cast<R (*)(A...)>(callee_->address);
        if constexpr (std::is_void_v<R>) {
          return leaf(arguments...), Result<>();
        } else {
          return leaf(arguments...);
        }
      }
    }
    detail::Slot slots[detail::FirstSlot<A...>(sizeof...(A)) + (sizeof...(A) == 0)];
    detail::Slot* next = slots;
    (detail::WriteArgument<detail::Plain<A>>(next, arguments), ...);
    if constexpr (sizeof...(A) == 0) *next = 0;
    const detail::CallOutcome outcome = callee_->fromHost(*callee_, slots);
    if (SCRIPTENGINE_UNLIKELY(outcome.fault)) return detail::Access::Adopt(outcome.fault);
    if constexpr (std::is_void_v<R>) {
      return {};
    } else {
      return detail::ReadResult<R>(outcome.value);
    }
  }

 private:
  friend struct detail::Access;
  static constexpr bool kNumbersOnly = ((std::is_void_v<R> || detail::kIsNumber<R>)&&... && detail::kIsNumber<A>);

  Function(detail::Handle handle, const detail::Callee* callee) : handle_(std::move(handle)), callee_(callee) {}

  detail::Handle handle_;
  const detail::Callee* callee_ = nullptr;
};

}  // namespace scriptengine

// ---- binding/offer.h ----
// Takes apart whatever is given to Register, into one plain record that the engine can store without templates.

#include <cstddef>
#include <new>
#include <string_view>
#include <type_traits>
#include <utility>

namespace scriptengine {

class Stack;

namespace detail {

// How to keep a function object.
struct ClosureType {
  std::size_t size;
  std::size_t alignment;
  void (*construct)(void* storage, void* source);
  void (*destroy)(void* storage);
};

struct Offer {
  enum class Kind : std::uint8_t { Number, Address, Text, Variable, Function, StackFunction, Held, Null };

  Kind kind = Kind::Null;
  bool readOnly = false;
  const Type* type = nullptr;  // Of a Number or Variable; what an Address points to.
  Slot bits = 0;               // A Number, or the address of anything else.
  std::size_t length = 0;      // Of Text.
  Callee callee = {};          // A StackFunction has only the address.
  const ClosureType* closure = nullptr;
};

template <class Given>
inline constexpr ClosureType kClosureType = {sizeof(Bare<Given>), alignof(Bare<Given>),
                                             [](void* storage, void* source) {
                                               ::new (storage)
                                                   Bare<Given>(std::forward<Given>(*static_cast<Bare<Given>*>(source)));
                                             },
                                             [](void* storage) {
                                               using Stored = Bare<Given>;
                                               static_cast<Stored*>(storage)->~Stored();
                                             }};

template <class Class, class R, class... A>
struct Method {
  using Free = Prototype<Convention::Cdecl, false, R, A...>;
  using WithObject = Prototype<Convention::Cdecl, false, R, Class&, A...>;

  template <class Closure>
  static R CallObject(void* closure, A... arguments) {
    return (*static_cast<Closure*>(closure))(std::forward<A>(arguments)...);
  }

  template <class Member>
  struct Bound {
    Class* object;
    Member member;
    R operator()(A... arguments) const { return (object->*member)(std::forward<A>(arguments)...); }
  };

  template <class Member>
  struct Unbound {
    Member member;
    R operator()(Class& object, A... arguments) const { return (object.*member)(std::forward<A>(arguments)...); }
  };
};

// Declared only, as PrototypeOf is.
template <class C, class R, class... A>
Method<C, R, A...>* MethodOf(R (C::*)(A...));
template <class C, class R, class... A>
Method<C, R, A...>* MethodOf(R (C::*)(A...) &);
template <class C, class R, class... A>
Method<const C, R, A...>* MethodOf(R (C::*)(A...) const);
template <class C, class R, class... A>
Method<const C, R, A...>* MethodOf(R (C::*)(A...) const&);
#if defined(__i386__) || defined(_M_IX86)
template <class C, class R, class... A>
Method<C, R, A...>* MethodOf(R (SCRIPTENGINE_STDCALL C::*)(A...));
template <class C, class R, class... A>
Method<const C, R, A...>* MethodOf(R (SCRIPTENGINE_STDCALL C::*)(A...) const);
#endif
void* MethodOf(...);

template <class Member>
using MethodFor = std::remove_pointer_t<decltype(MethodOf(std::declval<Member>()))>;

// The Method of a function object's one operator(), or void.
template <class T, class = void>
struct CallOperator {
  using Call = void;
};
template <class T>
struct CallOperator<T, std::void_t<decltype(&T::operator())>> {
  using Call = MethodFor<decltype(&T::operator())>;
};

template <class P>
constexpr bool kIsStackFunction = std::is_same_v<P, Prototype<Convention::Cdecl, false, int, Stack&>>;

template <class P>
struct CodeOf;
template <class R, class... A>
struct CodeOf<Prototype<Convention::Cdecl, false, R, A...>> : PointerTo<Convention::Cdecl, R, A...> {};

template <class P, bool kBound>
Offer OfferCode(CodeAddress address) {
  Offer offer;
  if constexpr (kIsStackFunction<P>) {
    offer.callee.address = address;
  } else {
    offer.callee = ThunkOf<P, kBound>::For(address);
  }
  if (address) offer.kind = kIsStackFunction<P> ? Offer::Kind::StackFunction : Offer::Kind::Function;
  return offer;
}

// The offer refers to the object, which must last until the engine has taken it.
template <class Given>
Offer OfferFunctionObject(Given&& object) {
  using T = Bare<Given>;
  using Call = typename CallOperator<T>::Call;
  using P = typename Call::Free;
  using Code = typename CodeOf<P>::Code;
  if constexpr (std::is_empty_v<T> && std::is_convertible_v<T, Code>) {
    return OfferCode<P, false>(reinterpret_cast<CodeAddress>(static_cast<Code>(object)));
  } else {
    if constexpr (kIsCallback<T>) {
      if (!object) return {};
    }
    Offer offer = OfferCode<P, true>(reinterpret_cast<CodeAddress>(&Call::template CallObject<T>));
    offer.bits = ToSlot(std::addressof(object));
    offer.closure = &kClosureType<Given>;
    return offer;
  }
}

inline Offer OfferText(std::string_view text) {
  return {Offer::Kind::Text, true, nullptr, ToSlot(text.data()), text.size()};
}

template <class T>
Offer OfferPointer(T* pointer) {
  if constexpr (std::is_same_v<T, const char>) {
    return OfferText(pointer ? pointer : "");
  } else {
    const Offer::Kind kind = std::is_void_v<T> ? Offer::Kind::Address : Offer::Kind::Variable;
    return {pointer ? kind : Offer::Kind::Null, std::is_const_v<T>, TypeOf<T>(), ToSlot(pointer)};
  }
}

// Script and Function are stored as what they refer to.
template <class T>
inline constexpr bool kIsHandle = false;
template <class Code>
inline constexpr bool kIsHandle<Function<Code>> = true;

// Some compilers give a thiscall pointer and a plain one the same symbol, so templates over them take this too.
template <class T>
constexpr Convention ConventionOf() {
  using Code = std::remove_pointer_t<std::decay_t<T>>;
  if constexpr (std::is_function_v<Code>) {
    if constexpr (!std::is_void_v<PrototypeFor<Code>>) return PrototypeFor<Code>::kCalled;
  }
  return Convention::Cdecl;
}

// Gives `take` the Offer for a thing.
template <Convention, class Given, class Take>
Result<> WithOffer(Given&& thing, const Take& take) {
  using T = Bare<Given>;
  using Pointee = std::remove_pointer_t<std::decay_t<Given>>;
  if constexpr (std::is_function_v<Pointee>) {
    static_assert(!std::is_void_v<PrototypeFor<Pointee>>,
                  "ScriptEngine: this calling convention is not supported; wrap the function in a lambda.");
    return take(OfferCode<PrototypeFor<Pointee>, false>(reinterpret_cast<CodeAddress>(+thing)));
  } else if constexpr (std::is_array_v<T>) {
    if constexpr (std::is_same_v<Pointee, const char>) {
      return take(OfferPointer(+thing));
    } else {
      return take(OfferPointer(&thing));
    }
  } else if constexpr (std::is_pointer_v<T>) {
    return take(OfferPointer(thing));
  } else if constexpr (kIsNumber<T>) {
    return take(Offer{Offer::Kind::Number, true, TypeOf<T>(), ToSlot<T>(thing)});
  } else if constexpr (kIsString<T>) {
    return take(OfferText(thing));
  } else if constexpr (kIsHandle<T>) {
    return take(Offer{Offer::Kind::Held, true, nullptr, ToSlot(&Access::HandleOf(thing))});
  } else if constexpr (std::is_member_function_pointer_v<T>) {
    static_assert(!std::is_void_v<MethodFor<T>>,
                  "ScriptEngine: this kind of member function is not supported; wrap it in a lambda.");
    return take(OfferFunctionObject(typename MethodFor<T>::template Unbound<T>{thing}));
  } else if constexpr (!std::is_void_v<typename CallOperator<T>::Call>) {
    return take(OfferFunctionObject(std::forward<Given>(thing)));
  } else {
    static_assert(kNever<T>,
                  "ScriptEngine: this cannot be registered. For a variable, pass its address: Register(\"name\", "
                  "&variable). A lambda must name its parameter types, not use auto. Constants may be numbers, enums "
                  "or text.");
    return {};
  }
}

}  // namespace detail
}  // namespace scriptengine

// ---- engine/script.h ----
// Script and Coroutine: the host's handles to a compiled call-sequence script and to a run that can wait.

#include <string_view>
#include <type_traits>
#include <utility>

namespace scriptengine {
namespace detail {

// Converts the last result of a script or a coroutine into the slots of a parameter of that type.
Result<> ReadLastResult(const Handle& handle, const Type& type, Slot* slots);

template <class T>
Result<T> LastResultAs(const Handle& handle) {
  static_assert(kIsPassable<T> && !std::is_reference_v<T>,
                "ScriptEngine: read the last result as a number, pointer, string or trivially copyable struct.");
  Slot slots[2] = {};
  const Result<> read = ReadLastResult(handle, *TypeOf<T>(), slots);
  if (!read) return read.Propagate();
  return ReadArgument<T>(slots);
}

}  // namespace detail

/// A run of a script that can be suspended. Copies refer to the same run, which is freed with the last of them.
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

  /// Whether it has finished or failed.
  bool Done() const;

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

  /// The bytes of a named buffer; null if it is absent or smaller than T. Find it again after a Reload.
  template <class T>
  T* Find(std::string_view buffer) {
    return static_cast<T*>(FindBytes(buffer, sizeof(T)));
  }

  /// The last result of its latest run, if that converts to a T without loss.
  template <class T>
  Result<T> LastResult() const {
    return detail::LastResultAs<T>(handle_);
  }

  /// A label as a function, to keep, register or push. It follows reloads.
  Result<Function<void()>> GetLabel(std::string_view label);

  /// Makes a coroutine at the top or at a label. It runs nothing until the first Resume.
  Result<Coroutine> Start(std::string_view label = {});

  /// Reads its file again. Buffers whose name and type are unchanged keep their values. A failure changes nothing.
  Result<> Reload();

  /// As Reload, from this text.
  Result<> Reload(std::string_view source);

  /// Jit or Interpreter; Auto for an empty handle.
  Backend UsedBackend() const;

 private:
  friend struct detail::Access;

  explicit Script(detail::Handle handle) : handle_(std::move(handle)) {}
  void* FindBytes(std::string_view buffer, std::size_t size);

  detail::Handle handle_;
};

namespace detail {
template <>
inline constexpr bool kIsHandle<Script> = true;
template <>
inline constexpr bool kIsHandle<Coroutine> = true;
}  // namespace detail
}  // namespace scriptengine

// ---- engine/module_instance.h ----
// Instance: the host's handle to an object of a Daedalus class.

#include <cstddef>
#include <string_view>
#include <type_traits>
#include <utility>

namespace scriptengine {

/// A pointer to this stands for an instance of any class, bound or not, in the signature of a host function or a
/// Function. It is good for as long as a script or an Instance refers to the object.
class RawInstance;

/// An object of a Daedalus class, or null. Copies refer to the same object and keep it and its module alive.
/// Engine::Push gives it as a userdata whose fields are its members.
class Instance {
 public:
  /// Null.
  Instance() = default;
  /// Holds the object that a script has passed or returned.
  explicit Instance(RawInstance* raw);

  /// False if it is null, its struct has been forgotten, or its engine has been closed.
  explicit operator bool() const { return Raw() != nullptr; }

  /// The object, to give to a script; null if there is none.
  RawInstance* Raw() const;

  /// The number of the instance symbol that it was created from; 0 if it was not created from one.
  int Number() const;

  /// The struct that it lives in; null unless its class is bound to T, or to a class derived from T.
  template <class T>
  T* As() const {
    return static_cast<T*>(StructAs(*detail::TypeOf<T>()));
  }

  /// A member, or an element of one, as a number, string, Instance or pointer to a bound struct.
  template <class T>
  Result<T> Get(std::string_view member, int index = 0) const;

  /// Writes a member, or an element of one.
  template <class T>
  Result<> Set(std::string_view member, const T& value, int index = 0);

 private:
  friend struct detail::Access;

  void* StructAs(const detail::Type& type) const;
  Result<detail::Slot> Read(std::string_view member, int index, const detail::Type& type) const;
  Result<> Write(std::string_view member, int index, const detail::Type& type, const detail::Slot* slots);

  detail::Handle handle_;
};

namespace detail {

template <>
inline constexpr bool kIsHandle<Instance> = true;

// The type in which a T crosses to or from a module.
template <class T>
using Crossing = std::conditional_t<std::is_same_v<T, Instance> || std::is_null_pointer_v<T>, RawInstance*, T>;

template <class T, class Read>
Result<T> ReadAs(const Read& read) {
  static_assert(kIsNumber<T> || kIsString<T> || std::is_pointer_v<Crossing<T>>,
                "ScriptEngine: read a Daedalus value as a number, string, Instance or pointer to a bound struct.");
  const Result<Slot> slot = read(*TypeOf<Crossing<T>>());
  if (!slot) return slot.Propagate();
  return T(ReadResult<Crossing<T>>(*slot));
}

template <class Given, class Write>
Result<> WriteAs(const Given& value, const Write& write) {
  using T = Crossing<std::decay_t<const Given>>;
  static_assert(kIsNumber<T> || kIsString<T> || std::is_pointer_v<T>,
                "ScriptEngine: write a Daedalus value as a number, string, Instance or pointer to a bound struct.");
  Slot slots[2] = {};
  Slot* next = slots;
  if constexpr (std::is_same_v<Given, Instance>) {
    *next = ToSlot(value.Raw());
  } else {
    WriteArgument<T>(next, value);
  }
  return write(*TypeOf<T>(), slots);
}

}  // namespace detail

template <class T>
Result<T> Instance::Get(std::string_view member, int index) const {
  return detail::ReadAs<T>([&](const detail::Type& type) { return Read(member, index, type); });
}

template <class T>
Result<> Instance::Set(std::string_view member, const T& value, int index) {
  return detail::WriteAs(
      value, [&](const detail::Type& type, const detail::Slot* slots) { return Write(member, index, type, slots); });
}

}  // namespace scriptengine

// ---- engine/module_symbols.h ----
// How the host names and sees the symbols of a Daedalus module.

#include <string>
#include <string_view>
#include <vector>

namespace scriptengine {

/// What a Daedalus name stands for.
enum class SymbolKind { Variable, Constant, Function, Class, Member, Prototype, Instance };

/// The type of a value, or of a function's result.
enum class SymbolType { Void, Int, Float, String, Func, Reference };

/// A description of one symbol.
struct SymbolInfo {
  int number = 0;    ///< Above 0. It is the same in every compile of the same source, and stays through reloads.
  std::string name;  ///< As it is declared.
  SymbolKind kind = SymbolKind::Variable;
  SymbolType type = SymbolType::Void;
  std::string className;  ///< Of a reference, prototype or instance; empty for the type `instance`.
  int arraySize = 0;      ///< 0 unless it is an array.
  int parent = 0;         ///< The number of its base class or prototype, or of the class or body that declares it.
  bool external = false;  ///< Declared `extern`.
  bool hasBody = false;
  std::string file;
  int line = 0;
  std::vector<SymbolInfo> parts;  ///< A function's parameters, or a class's members with the inherited ones first.
};

/// A global's name in any letter case, or any symbol's number. It does not copy the name.
struct SymbolKey {
  SymbolKey(std::string_view text) : name(text) {}
  SymbolKey(const std::string& text) : name(text) {}
  SymbolKey(const char* text) : name(text ? text : "") {}
  SymbolKey(int value) : number(value), isNumber(true) {}

  std::string_view name;
  int number = 0;
  bool isNumber = false;
};

}  // namespace scriptengine

// ---- engine/module.h ----
// Module: the host's handle to a compiled Daedalus program.

#include <array>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace scriptengine {
namespace detail {

struct HostMember {
  std::string_view name;
  const Type* type;
  std::int32_t offset;
};

template <class M>
struct AsArray {
  using Same = M;
};
template <class M, std::size_t kCount>
struct AsArray<std::array<M, kCount>> {
  using Same = M[kCount];
};

}  // namespace detail

/// What a Daedalus program is compiled against.
struct ModuleOptions {
  /// The index in Engine::MainStack of the table that holds the host's names.
  int environment = kGlobalsIndex;
  /// A file of declarations that is compiled first. Its externs need not be registered: such a function does nothing
  /// and returns 0, "" or null, such a variable is the module's own, and such a constant is 1 or "".
  std::string api = {};
};

/// For Module::Bind: the name of a class's member, and the member of T that holds it.
template <class T>
class Member {
 public:
  /// The C++ member is a 32-bit integer or enum, a float or a std::string, or an array or std::array of those.
  template <class M, class C>
  Member(std::string_view name, M C::*member) : handle_{name, detail::TypeOf<typename detail::AsArray<M>::Same>(), 0} {
    static_assert(std::is_object_v<M> && !std::is_const_v<M>, "ScriptEngine: bind a data member that is not const.");
    alignas(T) static unsigned char place[sizeof(T)];  // Only addresses are taken in it.
    M T::*const own = member;
    handle_.offset = static_cast<std::int32_t>(detail::ToSlot(std::addressof(reinterpret_cast<T*>(place)->*own)) -
                                               detail::ToSlot(+place));
  }

 private:
  friend struct detail::Access;

  detail::HostMember handle_;
};

/// A compiled Daedalus program with its variables. Copies refer to the same module and keep it alive.
/// A std::string_view or const char* that it gives is good until the engine is next used.
class Module {
 public:
  /// An empty handle. Using it is an error.
  Module() = default;

  /// A function to call, once its declaration has been checked against the signature. It follows reloads.
  template <class Signature>
  Result<Function<Signature>> GetFunction(SymbolKey function) {
    const detail::Callee* callee = nullptr;
    Result<detail::Handle> handle = FindFunction(function, detail::PrototypeFor<Signature>::kSignature, callee);
    if (!handle) return handle.Propagate();
    return detail::Access::Make<Function<Signature>>(std::move(*handle), callee);
  }

  /// A variable, a constant or an element of one, as a number or string; or what an instance or reference refers to
  /// now, as an Instance or a pointer to a bound struct.
  template <class T>
  Result<T> Get(SymbolKey variable, int index = 0) const {
    return detail::ReadAs<T>([&](const detail::Type& type) { return Read(variable, index, type); });
  }

  /// Writes what Get reads. A constant becomes a variable; other constants that were computed from it stay as they are.
  template <class T>
  Result<> Set(SymbolKey variable, const T& value, int index = 0) {
    return detail::WriteAs(value, [&](const detail::Type& type, const detail::Slot* slots) {
      return Write(variable, index, type, slots);
    });
  }

  /// Makes the class's instances live in structs of type T. Members that are not listed stay in the engine's memory.
  /// Only before the class has instances.
  template <class T>
  Result<> Bind(SymbolKey ofClass, std::initializer_list<Member<T>> members) {
    std::vector<detail::HostMember> parts;
    for (const Member<T>& member : members) parts.push_back(detail::Access::HandleOf(member));
    return BindMembers(ofClass, *detail::TypeOf<T>(), parts);
  }

  /// Creates an instance of a class that is not bound, makes its symbol refer to it, and runs its bodies.
  Result<Instance> Create(SymbolKey instance) { return CreateIn(instance, nullptr, nullptr); }

  /// As Create, in a struct of the type that the class is bound to. The bound members are cleared first.
  template <class T>
  Result<Instance> Create(SymbolKey instance, T* object) {
    return CreateIn(instance, detail::TypeOf<T>(), object);
  }

  /// Makes every reference to this struct null. Call it before a struct that scripts have seen is destroyed or moved.
  void Forget(const void* object);

  /// Sets what is called for an `extern` function that nobody registered. Its name is the first argument.
  Result<> OnMissingExternal(std::function<int(Stack&)> handler);

  /// Stores a function in the module's environment, under its own name or another, for other scripts to call.
  Result<> Export(SymbolKey function, std::string_view name = {});

  /// Exports every function that has a body.
  Result<> ExportAll();

  /// Every global, in the order of declaration.
  std::vector<SymbolInfo> Symbols() const;

  /// Empty, and no error, if there is no such symbol.
  std::optional<SymbolInfo> FindSymbol(SymbolKey symbol) const;

  /// The names of its sources, .src lists included, in the order in which they were read.
  std::vector<std::string> Files() const;

  /// Translates every body now, rather than each on its first use.
  Result<> TranslateAll();

  /// Reads its files again. Variables whose name and type are unchanged keep their values. A failure changes nothing.
  Result<> Reload();

  /// As Reload, from this text.
  Result<> Reload(std::string_view source);

  /// Jit or Interpreter; Auto for an empty handle.
  Backend UsedBackend() const;

 private:
  friend struct detail::Access;

  explicit Module(detail::Handle handle) : handle_(std::move(handle)) {}
  Result<detail::Handle> FindFunction(SymbolKey key, const detail::Signature& signature, const detail::Callee*& callee);
  Result<detail::Slot> Read(SymbolKey key, int index, const detail::Type& type) const;
  Result<> Write(SymbolKey key, int index, const detail::Type& type, const detail::Slot* slots);
  Result<> BindMembers(SymbolKey key, const detail::Type& type, const std::vector<detail::HostMember>& members);
  Result<Instance> CreateIn(SymbolKey key, const detail::Type* type, void* object);

  detail::Handle handle_;
};

}  // namespace scriptengine

// ---- engine/engine.h ----
// Engine: the names that scripts can use, and the compilers. It holds nothing until it is first used.

#include <atomic>
#include <functional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace scriptengine {
namespace detail {

class Core;

// An overloaded function has no type to deduce, so no static_assert can be reached. It converts to this class, but
// ambiguously, and so the compiler's first error shows the name.
struct OverloadedSoNameItsSignatureOrWrapItInALambda {
  template <int = 0>
  OverloadedSoNameItsSignatureOrWrapItInALambda(...);
  template <class = void>
  OverloadedSoNameItsSignatureOrWrapItInALambda(...);
};

}  // namespace detail

/// One world of names, values and scripts. It is used by one thread at a time, and shares nothing with other engines.
/// Every failure is both returned and given once to the diagnostic handler.
class Engine {
 public:
  /// An engine with the default options.
  constexpr Engine() = default;
  /// An engine with these options.
  explicit Engine(Options options) { Configure(std::move(options)); }
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  /// Sets the options. Only before first use, or after Close.
  Result<> Configure(Options options);

  /// Runs the finalisers and frees everything; handles then give errors. The engine can be used again, empty.
  /// It is refused while a script is running.
  void Close();

  /// Gives scripts a function, lambda, pointer to a variable, constant, text, int(Stack&), Script or Function.
  /// Name the signature of an overloaded function: Register<double(double)>("sin", std::sin).
  template <class T, detail::Convention kConvention = detail::ConventionOf<T>()>
  Result<> Register(std::string_view name, T&& thing) {
    return detail::WithOffer<kConvention>(std::forward<T>(thing), Taker{*this, name, nullptr});
  }

  /// Gives scripts a member function or data member of an object, which must outlive them.
  template <class M, class C, class O>
  Result<> Register(std::string_view name, M C::*method, O* object) {
    if (!object || !method) return Take(name, nullptr, {});
    if constexpr (std::is_function_v<M>) {
      static_assert(!std::is_void_v<detail::MethodFor<M C::*>>,
                    "ScriptEngine: this kind of member function is not supported; wrap it in a lambda.");
      return Register(name, typename detail::MethodFor<M C::*>::template Bound<M C::*>{object, method});
    } else {
      return Register(name, &(object->*method));
    }
  }

  /// These three only turn mistakes into errors that say what to do.
  Result<> Register(std::string_view, detail::OverloadedSoNameItsSignatureOrWrapItInALambda, const void* = nullptr);
  Result<> Push(Stack&, detail::OverloadedSoNameItsSignatureOrWrapItInALambda);
  template <class M, class C, class O, class = std::enable_if_t<!std::is_pointer_v<std::decay_t<O>>>>
  Result<> Register(std::string_view, M C::*, O&&) {
    static_assert(detail::kNever<O>,
                  "ScriptEngine: pass the object's address: Register(name, &Class::Member, &object).");
    return {};
  }

  /// Gives scripts a C function known only at run time, by a signature such as "stdcall int(pointer, text, ...)".
  Result<> RegisterAddress(std::string_view name, void* address, std::string_view signature);

  /// The same for a function pointer of any type.
  template <class F, detail::Convention = detail::ConventionOf<F>(), class = std::enable_if_t<std::is_function_v<F>>>
  Result<> RegisterAddress(std::string_view name, F* address, std::string_view signature) {
    return RegisterAddress(name, reinterpret_cast<void*>(address), signature);
  }

  /// Lets a pointer to Derived go where a pointer or reference to Base is wanted.
  template <class Derived, class Base>
  void RegisterBase() {
    static_assert(
        std::is_convertible_v<Derived*, Base*> && std::is_base_of_v<Base, Derived> && !std::is_same_v<Derived, Base>,
        "ScriptEngine: write RegisterBase<Derived, Base>(), with a public, unambiguous base second.");
    AddBase(*detail::TypeOf<Derived>(), *detail::TypeOf<Base>(),
            [](void* derived) -> void* { return static_cast<Base*>(static_cast<Derived*>(derived)); });
  }

  /// Registers Print, Add, Subtract, Multiply, Divide, Modulo, Equal, Less, LessEqual, And, Or and Not.
  Result<> OpenStandard();

  /// Pushes onto one of this engine's stacks the value that Register would store. A Coroutine is pushed as a thread.
  /// After a failure it has pushed nil.
  template <class T, detail::Convention kConvention = detail::ConventionOf<T>()>
  Result<> Push(Stack& stack, T&& thing) {
    return detail::WithOffer<kConvention>(std::forward<T>(thing), Taker{*this, {}, &stack});
  }

  /// Compiles a call-sequence script. `name` stands for its file in diagnostics.
  Result<Script> Compile(std::string_view source, std::string_view name = "script") {
    return CompileIn(kGlobalsIndex, source, name);
  }

  /// Compiles a call-sequence script from a file. Paths are UTF-8.
  Result<Script> CompileFile(const std::string& path) { return CompileFileIn(kGlobalsIndex, path); }

  /// As Compile, with the table at that index of MainStack in place of the globals.
  Result<Script> CompileIn(int environment, std::string_view source, std::string_view name = "script");

  /// As CompileFile, with the table at that index of MainStack in place of the globals.
  Result<Script> CompileFileIn(int environment, const std::string& path);

  /// Compiles a Daedalus program. `name` stands for its file in diagnostics.
  Result<Module> CompileDaedalus(std::string_view source, std::string_view name = "script",
                                 const ModuleOptions& options = {});

  /// Compiles a Daedalus program from a .d file or a .src list.
  Result<Module> CompileDaedalusFile(const std::string& path, const ModuleOptions& options = {});

  /// Runs an entry point named by Compile_pp, Declare_pi or Register.
  Result<> Run(std::string_view name);

  /// Replaces the printing of errors and warnings to stderr. An empty function brings it back.
  void OnDiagnostic(std::function<void(const Diagnostic&)> handler);

  /// Replaces the writing of Print's lines, each with its line end, to stdout.
  void OnPrint(std::function<void(std::string_view)> printer);

  /// Fails the current run at its next backward jump or script call. Any thread may call it.
  void Interrupt();

  /// The value stack, good until Close.
  Stack& MainStack();

  /// The registered names and their types, as the text of an API file for `scriptengine check --api`.
  std::string ApiText();

  /// Why scripts are interpreted; empty if they run as machine code.
  std::string InterpreterReason();

 private:
  friend struct detail::Access;

  struct Taker {
    Engine& engine;
    std::string_view name;
    Stack* stack;

    Result<> operator()(const detail::Offer& offer) const { return engine.Take(name, stack, offer); }
  };

  detail::Core& GetCore();
  // Pushes the offer if there is a stack, and otherwise registers it.
  Result<> Take(std::string_view name, Stack* stack, const detail::Offer& offer);
  void AddBase(const detail::Type& derived, const detail::Type& base, void* (*upcast)(void*));

  std::atomic<detail::Core*> core_{nullptr};
};

}  // namespace scriptengine

#ifndef SCRIPTENGINE_NO_GLOBAL
// ---- engine/global.h ----
// The ready-made engine. Its storage is constant-initialised and never destroyed, so static initialisers and
// destructors may use it in any order.

namespace scriptengine::detail {

union GlobalEngine {
  constexpr GlobalEngine() : engine() {}
  ~GlobalEngine() {}

  Engine engine;
};

inline SCRIPTENGINE_SHARED GlobalEngine globalEngine;

}  // namespace scriptengine::detail

/// The ready-made engine: ScriptEngine.Register("Name", Function).
inline scriptengine::Engine& ScriptEngine = scriptengine::detail::globalEngine.engine;

#endif
#ifdef SCRIPTENGINE_JIT
// ---- jit/install.h ----
// Installs the JIT before any static initialiser that follows this header in a file, so those may compile scripts.

namespace scriptengine::detail {

bool InstallJit();

inline const bool kJitInstalled = InstallJit();

}  // namespace scriptengine::detail

#endif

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

// A name in quotes for a message, cut short between characters if it would swamp it. Text pasted from a web page brings
// blanks that count as letters, and nobody can see that.
SCRIPTENGINE_COLD inline std::string Quote(std::string_view name) {
  constexpr std::size_t kLongest = 80;
  std::size_t shown = name.size() > kLongest ? kLongest : name.size();
  while (shown < name.size() && shown > kLongest - 3 && (name[shown] & 0xC0) == 0x80) --shown;
  return Join("'", name.substr(0, shown), shown < name.size() ? "...'" : "'",
              name.find("\xC2\xA0") != name.npos ? " (with a no-break space in place of a plain one)" : "");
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

// ---- support/reporter.h ----
// Makes failures and hands each to the host's diagnostic handler exactly once.

#include <cstdio>
#include <exception>
#include <functional>
#include <string>
#include <utility>

namespace scriptengine::detail {

inline Failure Fail(Diagnostic diagnostic) { return Access::Adopt(new Fault{std::move(diagnostic)}); }

// Runs host code, and gives what it throws to `caught` as a Failure.
template <class Body, class Caught>
SCRIPTENGINE_ALWAYS_INLINE void Catching(Body&& body, [[maybe_unused]] Caught&& caught) {
#if SCRIPTENGINE_EXCEPTIONS
  try {
    body();
  } catch (const std::exception& exception) {
    caught(Fail(ErrorKind::Exception, exception.what()));
  } catch (...) {
    if (!std::current_exception()) throw;  // Not a C++ exception: the thread is being cancelled.
    caught(Fail(ErrorKind::Exception, "a host function threw something that is not a std::exception"));
  }
#else
  body();
#endif
}

class Reporter {
 public:
  using Handler = std::function<void(const Diagnostic&)>;

  void SetHandler(Handler handler) { handler_ = std::move(handler); }

  void Report(const Diagnostic& diagnostic) const {
    if (!handler_) return Print(diagnostic);
    const Handler handler = handler_;  // It may replace itself.
    ++reporting_;
    Catching([&] { handler(diagnostic); }, [&](const Failure&) { Print(diagnostic); });
    --reporting_;
  }

  // True while the host's handler runs.
  bool Busy() const { return reporting_ > 0; }

  // Reports the failure unless that has been done, and gives it back for the caller to return.
  Failure Report(Failure failure) const {
    Fault& fault = *Access::FaultOf(failure);
    if (!std::exchange(fault.reported, true)) Report(fault.diagnostic);
    return failure;
  }

 private:
  static void Print(const Diagnostic& diagnostic) {
    const std::string text = diagnostic.ToString() + '\n';
    std::fwrite(text.data(), 1, text.size(), stderr);
  }

  Handler handler_;
  mutable int reporting_ = 0;
};

// With the engine gone there is no handler, so this one goes to stderr.
inline Failure EngineGone() {
  return Reporter().Report(Fail(ErrorKind::Usage, "this handle is empty, or its engine has been closed"));
}

}  // namespace scriptengine::detail

// ---- support/memory.h ----
// The engine's one allocator and its limit. Every byte taken here is counted until it is released.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <type_traits>
#include <unordered_set>
#include <vector>

namespace scriptengine::detail {

class Memory {
 public:
  Memory(const Allocator& allocator, std::size_t limit) : allocator_(allocator), limit_(limit) {}
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;

  // Null when the limit or the host's allocator says no.
  void* Allocate(std::size_t bytes) {
    if (!Charge(bytes)) return nullptr;
    void* block = allocator_.allocate ? allocator_.allocate(allocator_.user, bytes) : std::malloc(bytes);
    if (!block) Refund(bytes);
    return block;
  }

  void Release(void* block, std::size_t bytes) {
    if (!block) return;
    Refund(bytes);
    if (allocator_.release) return allocator_.release(allocator_.user, block, bytes);
    std::free(block);
  }

  // Counts memory that comes from elsewhere, as machine code does.
  bool Charge(std::size_t bytes) {
    if (used_ > limit_ || bytes > limit_ - used_) return false;
    used_ += bytes;
    return true;
  }
  void Refund(std::size_t bytes) { used_ -= bytes; }

  // For containers, which cannot be told no without an exception. A refused request is lent from operator new and
  // noted; whoever fills containers watches an Overdraft, gives up at its next step and so returns the loan.
  void* Borrow(std::size_t bytes) {
    void* block = Allocate(bytes);
    return block ? block : Lend(bytes);
  }

  void Return(void* block, std::size_t bytes) {
    if (loans_.empty() || loans_.erase(block) == 0) return Release(block, bytes);
    Refund(bytes);
    ::operator delete(block);
  }

  std::size_t Used() const { return used_; }
  std::size_t Limit() const { return limit_; }
  std::size_t LoansMade() const { return loansMade_; }

  Failure Exhausted() const {
    return Fail(ErrorKind::Memory, Join("out of memory (limits.memoryBytes is ", limit_, ")"));
  }

 private:
  SCRIPTENGINE_COLD void* Lend(std::size_t bytes) {
    ++loansMade_;
    used_ += bytes;
    return *loans_.insert(::operator new(bytes)).first;
  }

  Allocator allocator_;
  std::size_t limit_;
  std::size_t used_ = 0;
  std::size_t loansMade_ = 0;
  std::unordered_set<void*> loans_;
};

// True once a container has been refused memory since this was made.
class Overdraft {
 public:
  explicit Overdraft(const Memory& memory) : memory_(memory), loansBefore_(memory.LoansMade()) {}
  explicit operator bool() const { return memory_.LoansMade() != loansBefore_; }

 private:
  const Memory& memory_;
  std::size_t loansBefore_;
};

template <class T>
struct ContainerAllocator {
  using value_type = T;
  using propagate_on_container_move_assignment = std::true_type;
  using propagate_on_container_swap = std::true_type;

  ContainerAllocator(Memory& owner) : memory(&owner) {}
  template <class U>
  ContainerAllocator(const ContainerAllocator<U>& other) : memory(other.memory) {}

  // NOLINTBEGIN(bugprone-sizeof-expression): T may well be a pointer.
  T* allocate(std::size_t count) { return static_cast<T*>(memory->Borrow(count * sizeof(T))); }
  void deallocate(T* block, std::size_t count) { memory->Return(block, count * sizeof(T)); }
  // NOLINTEND(bugprone-sizeof-expression)
  bool operator==(const ContainerAllocator& other) const { return memory == other.memory; }
  bool operator!=(const ContainerAllocator& other) const { return memory != other.memory; }

  Memory* memory;
};

// Made with `Vector<T> items(memory)`. Growing one never starts a collection.
template <class T>
using Vector = std::vector<T, ContainerAllocator<T>>;

template <class Container>
std::uint32_t Count(const Container& container) {
  return static_cast<std::uint32_t>(container.size());
}

constexpr std::size_t AlignUp(std::size_t size, std::size_t alignment) {
  return (size + alignment - 1) & ~(alignment - 1);
}

}  // namespace scriptengine::detail

// ---- values/hash.h ----
// Hashes and compares the bytes of strings. Most are short names, which take two loads and no loop or call.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace scriptengine::detail {

// Every bit of the input reaches the low bits of the result, which pick the slot.
inline std::uint32_t HashBits(std::uint64_t bits) {
  constexpr std::uint64_t kOdd = 0x9E3779B97F4A7C15;
  bits *= kOdd;
  return static_cast<std::uint32_t>(((bits ^ (bits >> 32)) * kOdd) >> 32);
}

// Up to 8 bytes as one word. Texts of one length have the same word only if they are equal.
SCRIPTENGINE_ALWAYS_INLINE std::uint64_t PackBytes(const char* bytes, std::size_t count) {
  if (count >= 4) {
    std::uint32_t first = 0;
    std::uint32_t last = 0;
    std::memcpy(&first, bytes, 4);
    std::memcpy(&last, bytes + (count - 4), 4);
    return std::uint64_t{last} << 32 | first;
  }
  if (count == 0) return 0;
  const auto at = [bytes](std::size_t index) { return std::uint64_t{static_cast<unsigned char>(bytes[index])}; };
  return at(0) | at(count / 2) << 8 | at(count - 1) << 16;
}

SCRIPTENGINE_ALWAYS_INLINE std::uint32_t HashText(std::string_view text) {
  std::uint64_t state = std::uint64_t{text.size()} * 0x2545F4914F6CDD1D;
  for (; text.size() > 8; text.remove_prefix(8)) {
    state = (state ^ PackBytes(text.data(), 8)) * 0xD6E8FEB86659FD93;
    state ^= state >> 29;
  }
  return HashBits(state ^ PackBytes(text.data(), text.size()));
}

SCRIPTENGINE_ALWAYS_INLINE bool SameText(std::string_view left, std::string_view right) {
  if (left.size() != right.size()) return false;
  if (right.size() > 8) return std::memcmp(left.data(), right.data(), right.size()) == 0;
  return PackBytes(left.data(), right.size()) == PackBytes(right.data(), right.size());
}

}  // namespace scriptengine::detail

// ---- values/native.h ----
// The base of every collected object that the parts above values/ define. Stores into one need no write barrier.

#include <cstdint>

namespace scriptengine::detail {

struct Table;

class Native : public Traced {
 public:
  Native() : Traced(ObjectKind::Native) {}
  // Runs in the sweep, in no order: it must not look at other objects.
  virtual ~Native() = default;

  // Calls Heap::Mark on everything that this keeps alive.
  virtual void Trace(Heap& /*heap*/) {}
  // Runs as a C function, when this has been pushed with Tag::Function.
  virtual int Call(Stack& stack) { return stack.Error("this function cannot be called through the stack"); }
  // What ToUserdata gives, when this has been pushed with Tag::Userdata.
  virtual void* Address() { return nullptr; }

  Table* metatable = nullptr;
  std::uint8_t role = 0;  // Stands in for RTTI.

 private:
  friend class Heap;
  std::uint32_t blockOffset_ = 0;  // From the start of the allocation to this base.
};

inline Native* AsNative(const Value& value) {
  const bool native = value.IsObject() && value.object->objectKind == ObjectKind::Native;
  return native ? static_cast<Native*>(value.object) : nullptr;
}

}  // namespace scriptengine::detail

// ---- values/table.h ----
// A table's layout and searches. Keys 1 to arraySize are in the array, all others in a hash part with linear probing
// that always has an empty node. A node whose value is nil keeps its key, so that Next can go on from it; that key
// may have been collected, so it is compared by address and never followed.

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace scriptengine::detail {

constexpr double kTwoToThe63 = 9223372036854775808.0;

// A whole number is always an Integer as a key, so that 1 and 1.0 are the same.
inline Value NormalKey(const Value& key) {
  if (key.tag != Tag::Real || !(key.real >= -kTwoToThe63 && key.real < kTwoToThe63)) return key;
  const auto whole = static_cast<std::int64_t>(key.real);
  return static_cast<double>(whole) == key.real ? Value::Integer(whole) : key;
}

inline bool IsValidKey(const Value& key) { return !key.IsNil() && (key.tag != Tag::Real || key.real == key.real); }

inline String* AsString(const Value& value) { return static_cast<String*>(value.object); }

struct TableNode {
  Value key;
  Value value;
};

struct Table : Traced {
  Table() : Traced(ObjectKind::Table) {}

  static std::uint32_t HashOf(const Value& key) {
    return key.tag == Tag::String ? AsString(key)->Hash() : HashBits(key.bits);
  }

  // The node that holds a normal key, or else the empty one where it would go. There must be a hash part.
  SCRIPTENGINE_ALWAYS_INLINE TableNode* Probe(Tag tag, std::uint64_t bits, std::uint32_t hash) const {
    for (;; ++hash) {
      TableNode* node = nodes + (hash & (nodeCount - 1));
      if ((node->key.bits == bits && node->key.tag == tag) || node->key.IsNil()) return node;
    }
  }

  // Each Find gives the place of the key's value, which may hold nil, or null if the key has no place.
  SCRIPTENGINE_ALWAYS_INLINE Value* FindHashed(Tag tag, std::uint64_t bits, std::uint32_t hash) const {
    if (!nodes) return nullptr;
    TableNode* node = Probe(tag, bits, hash);
    return node->key.IsNil() ? nullptr : &node->value;
  }
  bool InArray(std::int64_t key) const { return static_cast<std::uint64_t>(key) - 1 < arraySize; }
  Value* FindInteger(std::int64_t key) const {
    if (InArray(key)) return array + (key - 1);
    return FindHashed(Tag::Integer, static_cast<std::uint64_t>(key), HashBits(static_cast<std::uint64_t>(key)));
  }
  SCRIPTENGINE_ALWAYS_INLINE Value* FindString(String* key) const {
    return FindHashed(Tag::String, Value::Of(Tag::String, key).bits, key->Hash());
  }
  Value* Find(const Value& key) const {
    if (key.tag == Tag::String) return FindString(AsString(key));
    if (key.tag == Tag::Integer) return FindInteger(key.integer);
    const Value normal = NormalKey(key);
    if (normal.tag == Tag::Integer) return FindInteger(normal.integer);
    return FindHashed(key.tag, key.bits, HashBits(key.bits));
  }

  // Searches by the bytes, which saves interning them. It finds only values that are not nil.
  SCRIPTENGINE_ALWAYS_INLINE Value* FindName(std::string_view name, std::uint32_t hash) const {
    if (!nodes) return nullptr;
    for (std::uint32_t at = hash;; ++at) {
      TableNode& node = nodes[at & (nodeCount - 1)];
      if (node.key.tag == Tag::String && !node.value.IsNil()) {
        const String* key = AsString(node.key);
        if (key->Hash() == hash && SameText(key->View(), name)) return &node.value;
      } else if (node.key.IsNil()) {
        return nullptr;
      }
    }
  }

  // A border: 0 or a key that has a value, such that the next key has none.
  std::int64_t Length() const {
    const auto has = [this](std::int64_t key) {
      const Value* value = FindInteger(key);
      return value && !value->IsNil();
    };
    std::int64_t present = 0;
    std::int64_t absent = arraySize;
    if (absent == 0 || has(absent)) {
      present = absent++;
      for (; has(absent); absent = absent > INT64_MAX / 2 ? INT64_MAX : absent * 2) {
        present = absent;
        if (present == INT64_MAX) return present;
      }
    }
    while (absent - present > 1) {
      const std::int64_t middle = present + (absent - present) / 2;
      (has(middle) ? present : absent) = middle;
    }
    return present;
  }

  // Positions count through the array and then the nodes. Moves past the next entry; false if there is none.
  bool Advance(std::size_t& position, Value& key, Value& value) const {
    while (position < std::size_t{arraySize} + nodeCount) {
      const std::size_t at = position++;
      value = at < arraySize ? array[at] : nodes[at - arraySize].value;
      if (value.IsNil()) continue;
      key = at < arraySize ? Value::Integer(static_cast<std::int64_t>(position)) : nodes[at - arraySize].key;
      return true;
    }
    return false;
  }

  // The position after a key, or after nothing for nil; false if the key has no place here.
  bool PositionAfter(const Value& key, std::size_t& position) const {
    const Value normal = NormalKey(key);
    position = 0;
    if (normal.IsNil()) return true;
    if (normal.tag == Tag::Integer && InArray(normal.integer)) {
      position = static_cast<std::size_t>(normal.integer);
      return true;
    }
    if (!nodes) return false;
    const TableNode* node = Probe(normal.tag, normal.bits, HashOf(normal));
    position = arraySize + static_cast<std::size_t>(node - nodes) + 1;
    return !node->key.IsNil();
  }

  std::size_t Bytes() const { return sizeof(Table) + arraySize * sizeof(Value) + nodeCount * sizeof(TableNode); }

  Table* metatable = nullptr;
  Value* array = nullptr;
  TableNode* nodes = nullptr;
  std::uint32_t arraySize = 0;
  std::uint32_t nodeCount = 0;  // 0 or a power of two.
  std::uint32_t room = 0;       // How many more empty nodes may be taken.
};

inline Table* AsTable(const Value& value) { return static_cast<Table*>(value.object); }

}  // namespace scriptengine::detail

// ---- values/thread.h ----
// A thread: a stack that is itself a value. Stores into it need no write barrier, and only Heap::Reserve moves it.

#include <cstddef>

namespace scriptengine::detail {

struct CClosure;
struct Table;

struct Thread : Traced, Stack {
  explicit Thread(Heap& owner) : Traced(ObjectKind::Thread) { heap = &owner; }

  Stack& GetStack() { return *this; }
  using ThreadSlots::base;
  using ThreadSlots::frame;
  using ThreadSlots::heap;
  using ThreadSlots::limit;
  using ThreadSlots::pushLimit;
  using ThreadSlots::top;

  Table* globals = nullptr;
  CClosure* closure = nullptr;  // The running C function, if it is a closure.
  bool onLoan = false;          // The slots were last grown past a refusal, to keep the stack's shape.
};

// While this lives, the thread's frame starts at `first`, and the Stack API cannot reach the slots below.
class StackWindow {
 public:
  StackWindow(Thread& thread, Value* first, CClosure* closure = nullptr)
      : thread_(thread), frame_(thread.frame - thread.base), closure_(thread.closure) {
    thread.frame = first;
    thread.closure = closure;
  }
  StackWindow(const StackWindow&) = delete;
  StackWindow& operator=(const StackWindow&) = delete;
  ~StackWindow() {
    thread_.frame = thread_.base + frame_;
    thread_.closure = closure_;
  }

 private:
  Thread& thread_;
  std::ptrdiff_t frame_;
  CClosure* closure_;
};

}  // namespace scriptengine::detail

// ---- values/userdata.h ----
// The objects that carry the host's own bytes and code. What varies in size follows each in the same allocation.

#include <cstddef>
#include <cstdint>

namespace scriptengine::detail {

struct Table;

struct Userdata : Traced {
  Userdata() : Traced(ObjectKind::Userdata) {}

  // Some 32-bit mallocs align to 16 although their max_align_t is 8.
  static constexpr std::size_t DataOffset() { return AlignUp(sizeof(Userdata), 16); }
  void* Data() { return reinterpret_cast<char*>(this) + DataOffset(); }
  std::size_t Size() const { return bytes; }

  Table* metatable = nullptr;
  Table* environment = nullptr;
  std::size_t bytes = 0;
};

struct alignas(Value) CClosure : Traced {
  CClosure() : Traced(ObjectKind::Closure) {}

  Value* Upvalues() { return reinterpret_cast<Value*>(this + 1); }
  std::uint32_t UpvalueCount() const { return objectWord; }

  CFunction function = nullptr;
  Table* environment = nullptr;
};

inline CClosure* AsClosure(const Value& value) {
  const bool closure = value.tag == Tag::Function && value.object->objectKind == ObjectKind::Closure;
  return closure ? static_cast<CClosure*>(value.object) : nullptr;
}

}  // namespace scriptengine::detail

// ---- values/heap.h ----
// Owns every value of one engine. Whatever allocates may collect, so callers keep what they hold reachable; only
// Step, Collect and Close run finalisers. The members are defined in the heap_*.h files, by subject.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <string_view>
#include <utility>

namespace scriptengine::detail {

// The first seven are in the order of ArithOp.
// clang-format off
enum class Metamethod : std::uint8_t {
  Add, Sub, Mul, Div, Mod, Pow, Unm, Index, NewIndex, Call, Concat, Len, Eq, Lt, Le, Gc, Mode
};
inline constexpr std::array<std::string_view, 17> kMetamethodNames = {
    "__add", "__sub", "__mul", "__div", "__mod", "__pow", "__unm", "__index", "__newindex", "__call", "__concat",
    "__len", "__eq", "__lt", "__le", "__gc", "__mode"};
// clang-format on

inline ValueType TypeOfValue(const Value& value) {
  const int tag = static_cast<int>(value.tag);
  return static_cast<ValueType>(value.tag >= Tag::Real ? tag - 1 : tag);
}

class Heap {
 public:
  // Keeps a value alive for a scope. Pins end in the reverse order of their making.
  class Pin {
   public:
#if defined(__GNUC__) && __GNUC__ >= 12
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdangling-pointer"  // The destructor takes the address back.
#endif
    Pin(Heap& heap, const Value& value) : heap_(heap), previous_(heap.pins_) {
      CopyValue(value_, value);
      heap.pins_ = this;
    }
#if defined(__GNUC__) && __GNUC__ >= 12
#pragma GCC diagnostic pop
#endif
    Pin(const Pin&) = delete;
    Pin& operator=(const Pin&) = delete;
    ~Pin() { heap_.pins_ = previous_; }

    const Value& Get() const { return value_; }

   private:
    friend class Heap;
    Heap& heap_;
    Pin* previous_;
    Value value_;
  };

  Heap(Memory& memory, Reporter& reporter, const Limits& limits)
      : memory_(memory), reporter_(reporter), depthLimit_(limits.reentryDepth) {}
  Heap(const Heap&) = delete;
  Heap& operator=(const Heap&) = delete;
  ~Heap() { Close(); }

  // False when out of memory.
  bool Open();
  // Runs all finalisers and frees everything. Not while Busy.
  void Close();

  Memory& GetMemory() const { return memory_; }
  Reporter& GetReporter() const { return reporter_; }
  Stack& MainStack() { return main_; }
  Thread& MainThread() { return main_; }
  Table* Globals() const { return main_.globals; }
  // True while the heap has called out to the host's code.
  bool Busy() const { return depth_ > 0 || collecting_; }

  Native* owner = nullptr;  // Always marked.
  Table* registry = nullptr;

  // Making objects. Each gives null when memory is refused even after a full collection.

  // The block is released with Memory::Release.
  void* AllocateBytes(std::size_t bytes) {
    void* block = forcedCollections_ > 0 ? nullptr : memory_.Allocate(bytes);
    return block ? block : CollectAndAllocate(bytes);
  }
  template <class T, class... Arguments>
  T* New(Arguments&&... arguments) {
    constexpr std::size_t kBytes = sizeof(T) + (alignof(T) > alignof(double) ? alignof(T) : 0);
    Block block{memory_, AllocateBytes(kBytes), kBytes};  // Released if the constructor throws.
    if (!block.start) return nullptr;
    void* place = block.start;
    std::size_t space = kBytes;
    if constexpr (kBytes != sizeof(T)) std::align(alignof(T), sizeof(T), place, space);
    T* object = ::new (place) T(std::forward<Arguments>(arguments)...);
    Adopt(object, std::exchange(block.start, nullptr), kBytes);
    return object;
  }
  String* Intern(std::string_view text) { return Intern(text, HashText(text)); }
  String* Intern(std::string_view text, std::uint32_t hash);
  Table* NewTable(std::size_t elements = 0, std::size_t fields = 0);
  Userdata* NewUserdata(std::size_t bytes);
  CClosure* NewClosure(CFunction function, std::uint32_t upvalues);
  Thread* NewThread();
  // Never collects or fails.
  Handle Hold(Value value);

  // Threads.

  // Makes room above the top, which may move the slots.
  bool Reserve(Thread& thread, std::size_t moreSlots) {
    return thread.pushLimit - thread.top >= static_cast<std::ptrdiff_t>(std::min(moreSlots, kMostSlots + 1)) ||
           Grow(thread, moreSlots);
  }
  // The value is safe during it. Out of memory, it records the error and still pushes if a small loan will do.
  SCRIPTENGINE_ALWAYS_INLINE void Push(Thread& thread, const Value& value) {
    if (SCRIPTENGINE_UNLIKELY(thread.top >= thread.pushLimit)) return GrowAndPush(thread, value);
    CopyValue(*thread.top++, value);
  }
  void PushNils(Thread& thread, std::size_t count);

  // Tables, without metamethods. The table, key and value are safe during a store, which is false when out of memory.

  Value RawGet(Table* table, const Value& key) const { return ValueAt(table->Find(key)); }
  Value RawGet(Table* table, std::string_view name) const { return ValueAt(table->FindName(name, HashText(name))); }
  // The key is neither nil nor NaN.
  bool RawSet(Table* table, const Value& key, const Value& value);
  bool SetField(Table* table, std::string_view name, const Value& value);
  // Stores into a place that one of the table's Find functions gave.
  void Store(Table* table, Value* place, const Value& value) {
    CopyValue(*place, value);
    table->objectWord = 0;
    Touch(table);
  }
  // `visit` must not add keys.
  template <class Visit>
  void ForEach(Table* table, Visit visit) const {
    Value key;
    Value value;
    for (std::size_t position = 0; table->Advance(position, key, value);) visit(key, value);
  }

  // Metatables.

  Table* MetatableOf(const Value& value) { return MetatablePlace(value); }
  bool SetMetatable(const Value& value, Table* metatable);
  // Null if there is none.
  SCRIPTENGINE_ALWAYS_INLINE const Value* HandlerIn(Table* metatable, Metamethod event) const {
    const std::uint32_t bit = 1U << static_cast<unsigned>(event);
    if (!metatable || (metatable->objectWord & bit)) return nullptr;
    const Value* handler = metatable->FindString(eventNames_[static_cast<std::size_t>(event)]);
    if (handler && !handler->IsNil()) return handler;
    metatable->objectWord |= bit;
    return nullptr;
  }
  const Value* HandlerOf(const Value& value, Metamethod event) { return HandlerIn(MetatableOf(value), event); }
  // Follows __index. A failure is returned and not reported. Nothing keeps the result alive.
  Result<Value> Lookup(Table* table, std::string_view name);

  // Calls and errors. An error stays pending, and nothing is called, until something takes it.

  // Replaces a function and the arguments above it with the results; on failure, with nothing.
  bool Invoke(Thread& thread, int arguments, int results);
  // Calls a handler with two or three arguments, which are safe during it. Gives its first result, or nil.
  Value InvokeHandler(Thread& thread, const Value& handler, const Value& first, const Value& second,
                      const Value* third = nullptr);
  bool Failing() const { return fault_ != nullptr; }
  // Each keeps an earlier error if there is one. `thrown` is what PCall is to leave, if not the message.
  void Record(const Failure& failure, const Value* thrown = nullptr);
  void RecordExhausted();
  Failure PeekError() const { return Access::Adopt(CopyFault(*fault_)); }
  Failure TakeError();
  // Takes the error, and writes its value to a slot of the thread.
  Failure TakeError(Thread& thread, std::ptrdiff_t slot);
  // Ends a public operation: outside any C function, a pending error is taken and reported.
  void Settle() {
    if (SCRIPTENGINE_UNLIKELY(fault_)) ReportIfOutside();
  }
  Result<> Conclude() { return SCRIPTENGINE_UNLIKELY(fault_) ? Result<>(SettleError()) : Result<>(); }
  Failure SettleError();
  bool InsideCall() const { return depth_ > 0; }

  // The collector.

  void Step() {
    if (SCRIPTENGINE_UNLIKELY(memory_.Used() >= threshold_)) PayDebt();
  }
  // Step for places where no host code may run. It is safe wherever an allocation is.
  void StepWithoutFinalizers() {
    if (SCRIPTENGINE_UNLIKELY(memory_.Used() >= threshold_)) {
      const bool finalizing = std::exchange(finalizing_, true);
      PayDebt();
      finalizing_ = finalizing;
    }
  }
  void Collect();
  int Control(CollectOp operation, int data);
  void Mark(const Value& value) {
    if (value.IsObject()) Mark(value.object);
  }
  void Mark(Object* object) {
    if (object && object->shade == white_) Reach(object);
  }
  // The write barrier: call it after storing into a table, closure or userdata.
  void Touch(Traced* object) {
    if (SCRIPTENGINE_UNLIKELY(object->shade == Shade::Black)) Revisit(object);
  }

  // For tests.
  void CollectAtNextAllocations(std::size_t count) { forcedCollections_ = count; }
  void MoveStackAtEveryPush(bool enabled);

 private:
  static constexpr std::size_t kMostSlots = std::size_t{1} << 26;
  enum class Phase : std::uint8_t { Idle, Marking, Atomic, Sweeping };

  struct Block {
    ~Block() { memory.Release(start, bytes); }
    Memory& memory;
    void* start;
    std::size_t bytes;
  };
  // An object whose metatable had __gc when it was set.
  struct Finalizer {
    Finalizer* next;
    Value object;
  };

  static Value ValueAt(const Value* place) { return place ? *place : Value(); }
  Table*& MetatablePlace(const Value& value) {
    if (value.tag == Tag::Table) return AsTable(value)->metatable;
    if (value.tag != Tag::Userdata) return sharedMetatables_[static_cast<std::size_t>(TypeOfValue(value))];
    Native* native = AsNative(value);
    return native ? native->metatable : static_cast<Userdata*>(value.object)->metatable;
  }

  // heap_objects.h
  void* CollectAndAllocate(std::size_t bytes);
  template <class T, class... Arguments>
  T* Make(std::size_t bytes, Arguments&... arguments);
  void Link(Object* object);
  void Adopt(Native* native, void* block, std::size_t bytes);
  static std::size_t BytesOf(const Object* object);
  void Free(Object* object);
  void ResizeBuckets(std::size_t count);
  bool Grow(Thread& thread, std::size_t moreSlots);
  void MoveSlots(Thread& thread, void* block, std::size_t capacity);
  void ReleaseSlots(Thread& thread);
  bool GrowOrBorrow(Thread& thread, std::size_t moreSlots);
  void GrowAndPush(Thread& thread, Value value);

  // heap_tables.h
  bool Resize(Table* table, std::size_t elements, std::size_t fields);
  bool GrowAndSet(Table* table, Value key, Value value);

  // heap_calls.h
  bool PrepareCall(Thread& thread, std::ptrdiff_t slot);
  void ReportIfOutside();
  bool CanFinalize() const {
    const bool idle = !collecting_ && !finalizing_ && finalizerThread_.frame == finalizerThread_.base;
    return due_ && idle && !fault_ && depth_ < depthLimit_;
  }
  void RunFinalizers(std::size_t most);

  // heap_collector.h
  void Reach(Object* object);
  void Revisit(Traced* object);
  void MarkRoots();
  void Scan(Traced* object);
  void ScanTable(Table* table);
  bool IsDoomed(const Value& value);
  void ScanAll();
  void ClearWeakEntries(bool keysToo);
  void QueueFinalizers(bool all);
  void FinishMarking();
  void Sweep(std::size_t most);
  void EndCycle();
  bool Work(std::size_t budget);
  bool WorkOff(std::size_t debt);
  void CollectGarbage();
  void PayDebt();

  Memory& memory_;
  Reporter& reporter_;
  Fault* fault_ = nullptr;
  Pin* pins_ = nullptr;
  int depth_ = 0;
  int depthLimit_;
  std::size_t threshold_ = SIZE_MAX;  // Step works when this much is in use.
  std::size_t forcedCollections_ = 0;
  Object* objects_ = nullptr;
  Shade white_ = Shade::WhiteA;
  Phase phase_ = Phase::Idle;
  bool moveAlways_ = false;
  bool collecting_ = false;
  bool finalizing_ = false;
  bool stopped_ = false;
  bool hasThrown_ = false;
  Value thrown_;

  String** buckets_ = nullptr;
  std::size_t bucketCount_ = 0;
  std::size_t stringCount_ = 0;
  std::array<String*, kMetamethodNames.size()> eventNames_{};
  String* outOfMemory_ = nullptr;
  std::array<Table*, static_cast<std::size_t>(ValueType::Thread) + 1> sharedMetatables_{};

  // These two are in no list, and never white.
  Thread main_{*this};
  Thread finalizerThread_{*this};  // So that a finaliser never moves the slots of a running thread.
  Root* roots_ = nullptr;

  Traced* gray_ = nullptr;
  Traced* grayAgain_ = nullptr;  // To be scanned once more in the atomic step.
  Traced* weak_ = nullptr;
  Object** sweep_ = nullptr;
  Finalizer* watched_ = nullptr;  // Newest first.
  Finalizer* due_ = nullptr;
  std::size_t reachedBytes_ = 0;
  std::size_t liveBytes_ = 0;
  std::size_t nextCycle_ = 0;  // The next cycle starts when this much is in use.
  int pause_ = 200;
  int stepMultiplier_ = 200;
};

}  // namespace scriptengine::detail

// ---- values/numbers.h ----
// Numbers as text, and their exact order. Nothing here reads the locale.

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>
#include <system_error>

namespace scriptengine::detail {

inline double RealOf(const Value& number) {
  return number.tag == Tag::Real ? number.real : static_cast<double>(number.integer);
}

// Truncates and clamps; NaN gives 0.
inline std::int64_t IntegerOf(const Value& number) {
  if (number.tag == Tag::Integer) return number.integer;
  if (number.real >= kTwoToThe63) return INT64_MAX;
  if (number.real <= -kTwoToThe63) return INT64_MIN;
  return std::isnan(number.real) ? 0 : static_cast<std::int64_t>(number.real);
}

enum class Ordering { Less, Equal, Greater, Unordered };

template <class T>
Ordering OrderingOf(T left, T right) {
  if (left == right) return Ordering::Equal;
  return left < right ? Ordering::Less : left > right ? Ordering::Greater : Ordering::Unordered;
}

// Exact, even where an integer has no double.
inline Ordering CompareNumbers(const Value& left, const Value& right) {
  if (left.tag == Tag::Real && right.tag == Tag::Real) return OrderingOf(left.real, right.real);
  const Ordering whole = OrderingOf(IntegerOf(left), IntegerOf(right));
  if (left.tag == right.tag) return whole;
  const bool realIsLeft = left.tag == Tag::Real;
  const double real = realIsLeft ? left.real : right.real;
  if (std::isnan(real)) return Ordering::Unordered;
  if (whole != Ordering::Equal) return whole;
  // What truncating or clamping took away decides.
  const double rest = real >= kTwoToThe63 ? 1 : real < -kTwoToThe63 ? -1 : real - std::trunc(real);
  return realIsLeft ? OrderingOf(rest, 0.0) : OrderingOf(0.0, rest);
}

// A number as "%.14g" would print it.
class NumberText {
 public:
  explicit NumberText(const Value& number) {
    const char* end = std::to_chars(chars_, chars_ + sizeof chars_, RealOf(number), std::chars_format::general, 14).ptr;
    length_ = static_cast<std::size_t>(end - chars_);
  }
  std::string_view View() const { return {chars_, length_}; }

 private:
  char chars_[32];
  std::size_t length_;
};

// For a well-formed numeral that no double can hold: whether it is too large rather than too small.
inline bool NumeralOverflows(std::string_view numeral, bool hex) {
  const std::size_t mark = std::min(numeral.find_first_of(hex ? "pP" : "eE"), numeral.size());
  const std::string_view digits = numeral.substr(0, mark);
  const auto point = static_cast<double>(std::min(digits.find('.'), mark));
  const double magnitude = (point - static_cast<double>(digits.find_first_not_of("0."))) * (hex ? 4 : 1);
  double exponent = 0;
  for (const char character : numeral.substr(mark)) {
    if (IsDigit(character)) exponent = exponent * 10 + (character - '0');
  }
  return magnitude + (numeral.find('-') == std::string_view::npos ? exponent : -exponent) > 0;
}

// Reads what strtod would, with blanks around it and up to the first zero byte. A decimal integer stays exact.
inline std::optional<Value> NumberFromText(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\n\v\f\r";
  text = text.substr(0, text.find('\0'));
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  text = text.substr(0, text.find_last_not_of(kBlanks) + 1);
  if (text.empty()) return std::nullopt;
  const char* end = text.data() + text.size();

  const bool negative = text[0] == '-';
  if (negative || text[0] == '+') text.remove_prefix(1);
  const bool hex = StartsWith(text, "0x") || StartsWith(text, "0X");
  if (hex) text.remove_prefix(2);
  if (text.empty() || text[0] == '-') return std::nullopt;
  if (hex && (AsciiUpper(text[0]) == 'I' || AsciiUpper(text[0]) == 'N')) return std::nullopt;

  std::int64_t whole = 0;
  const auto integer = std::from_chars(text.data() - (negative && !hex ? 1 : 0), end, whole);
  if (!hex && integer.ptr == end && integer.ec == std::errc() && whole != 0) return Value::Integer(whole);

  double real = 0;
  const auto read = std::from_chars(text.data(), end, real, hex ? std::chars_format::hex : std::chars_format::general);
  if (read.ptr != end) return std::nullopt;
  if (read.ec != std::errc()) real = NumeralOverflows(text, hex) ? std::numeric_limits<double>::infinity() : 0;
  return Value::Real(negative ? -real : real);
}

// A number, or a string read as one.
inline std::optional<Value> CoerceToNumber(const Value& value) {
  if (value.IsNumber()) return value;
  return value.tag == Tag::String ? NumberFromText(AsString(value)->View()) : std::nullopt;
}

}  // namespace scriptengine::detail

// ---- values/metamethods.h ----
// What indexing, arithmetic, comparison and the rest mean for any values. On failure each leaves an error pending and
// gives nil or false. Operands are taken by value, as a handler may move the stack; the caller keeps them alive.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace scriptengine::detail {

constexpr int kLongestHandlerChain = 100;

inline std::string_view TypeNameOf(const Value& value) { return Stack::TypeName(TypeOfValue(value)); }

inline bool IsTextOrNumber(const Value& value) { return value.tag == Tag::String || value.IsNumber(); }

SCRIPTENGINE_COLD inline void RefuseOperand(Heap& heap, const char* operation, const char* verb, const Value& operand) {
  heap.Record(Fail(ErrorKind::Runtime, Join(operation, ": cannot ", verb, " a ", TypeNameOf(operand), " value")));
}

SCRIPTENGINE_COLD inline void RefuseChain(Heap& heap, const char* operation, const char* event) {
  heap.Record(Fail(ErrorKind::Runtime, Join(operation, ": the chain of ", event, " tables is longer than ",
                                            kLongestHandlerChain, "; it may be a loop")));
}

inline bool RawEquals(const Value& left, const Value& right) {
  if (left.IsNumber() && right.IsNumber()) return CompareNumbers(left, right) == Ordering::Equal;
  return left.tag == right.tag && (left.IsNil() || left.bits == right.bits);
}

inline Value IndexValue(Thread& thread, const char* operation, Value object, Value key) {
  Heap& heap = *thread.heap;
  for (int step = 0; step < kLongestHandlerChain; ++step) {
    if (object.tag == Tag::Table) {
      const Value* value = AsTable(object)->Find(key);
      if (value && !value->IsNil()) return *value;
    }
    const Value* handler = heap.HandlerOf(object, Metamethod::Index);
    if (!handler) {
      if (object.tag != Tag::Table) RefuseOperand(heap, operation, "index", object);
      return {};
    }
    if (handler->tag == Tag::Function) return heap.InvokeHandler(thread, *handler, object, key);
    object = *handler;
  }
  RefuseChain(heap, operation, "__index");
  return {};
}

inline void RawAssign(Heap& heap, const char* operation, Table* table, const Value& key, const Value& value) {
  if (heap.Failing()) return;
  if (!IsValidKey(key))
    return heap.Record(
        Fail(ErrorKind::Runtime, Join(operation, ": a table key cannot be ", key.IsNil() ? "nil" : "NaN")));
  if (!heap.RawSet(table, key, value)) heap.RecordExhausted();
}

inline void AssignIndex(Thread& thread, const char* operation, Value object, Value key, Value value) {
  Heap& heap = *thread.heap;
  for (int step = 0; step < kLongestHandlerChain; ++step) {
    const Value* handler = heap.HandlerOf(object, Metamethod::NewIndex);
    if (object.tag == Tag::Table && (!handler || !heap.RawGet(AsTable(object), key).IsNil())) {
      return RawAssign(heap, operation, AsTable(object), key, value);
    }
    if (!handler) return RefuseOperand(heap, operation, "index", object);
    if (handler->tag == Tag::Function) {
      heap.InvokeHandler(thread, *handler, object, key, &value);
      return;
    }
    object = *handler;
  }
  RefuseChain(heap, operation, "__newindex");
}

// Empty if neither operand has a handler.
inline std::optional<Value> InvokeBinary(Thread& thread, Metamethod event, Value left, Value right) {
  const Value* handler = thread.heap->HandlerOf(left, event);
  if (!handler) handler = thread.heap->HandlerOf(right, event);
  if (!handler) return std::nullopt;
  return thread.heap->InvokeHandler(thread, *handler, left, right);
}

inline double ComputeReals(ArithOp operation, double left, double right) {
  switch (operation) {
    case ArithOp::Add: return left + right;
    case ArithOp::Subtract: return left - right;
    case ArithOp::Multiply: return left * right;
    case ArithOp::Divide: return left / right;
    case ArithOp::Modulo: {
      // Each step is stored, so that no target fuses or widens it.
      const volatile double quotient = left / right;
      const volatile double multiple = std::floor(quotient) * right;
      return left - multiple;
    }
    case ArithOp::Power: return std::pow(left, right);
    case ArithOp::Negate: break;
  }
  return -left;
}

// Negate has its operand twice.
inline Value ComputeValues(Thread& thread, ArithOp operation, Value left, Value right) {
  const std::optional<Value> first = CoerceToNumber(left);
  const std::optional<Value> second = CoerceToNumber(right);
  if (first && second) return Value::Real(ComputeReals(operation, RealOf(*first), RealOf(*second)));
  if (const auto result = InvokeBinary(thread, static_cast<Metamethod>(operation), left, right)) return *result;
  RefuseOperand(*thread.heap, "Arith", "do arithmetic on", first ? right : left);
  return {};
}

inline Value LengthOfValue(Thread& thread, Value value) {
  if (value.tag == Tag::String) return Value::Integer(static_cast<std::int64_t>(AsString(value)->length));
  if (const auto result = InvokeBinary(thread, Metamethod::Len, value, value)) return *result;
  if (value.tag == Tag::Table) return Value::Integer(AsTable(value)->Length());
  RefuseOperand(*thread.heap, "Len", "take the length of", value);
  return {};
}

inline bool ValuesEqual(Thread& thread, Value left, Value right) {
  if (RawEquals(left, right)) return true;
  if (left.tag != right.tag || (left.tag != Tag::Table && left.tag != Tag::Userdata)) return false;
  const Value* first = thread.heap->HandlerOf(left, Metamethod::Eq);
  const Value* second = thread.heap->HandlerOf(right, Metamethod::Eq);
  return first && second && RawEquals(*first, *second) &&
         IsTruthy(thread.heap->InvokeHandler(thread, *first, left, right));
}

inline bool ValueIsLess(Thread& thread, Value left, Value right, bool orEqual) {
  const auto holds = [orEqual](Ordering order) {
    return order == Ordering::Less || (orEqual && order == Ordering::Equal);
  };
  if (left.IsNumber() && right.IsNumber()) return holds(CompareNumbers(left, right));
  if (left.tag == Tag::String && right.tag == Tag::String) {
    return holds(OrderingOf(AsString(left)->View().compare(AsString(right)->View()), 0));
  }
  if (const auto less = InvokeBinary(thread, orEqual ? Metamethod::Le : Metamethod::Lt, left, right))
    return IsTruthy(*less);
  if (orEqual) {
    if (const auto greater = InvokeBinary(thread, Metamethod::Lt, right, left)) {
      return !IsTruthy(*greater) && !thread.heap->Failing();
    }
  }
  thread.heap->Record(Fail(ErrorKind::Runtime, Join(orEqual ? "LessEqual" : "LessThan", ": cannot compare a ",
                                                    TypeNameOf(left), " value with a ", TypeNameOf(right), " value")));
  return false;
}

// Joins `count` strings and numbers.
inline Value JoinTexts(Heap& heap, const Value* first, std::size_t count) {
  const auto each = [first, count](auto use) {
    for (const Value* value = first; value != first + count; ++value) {
      value->IsNumber() ? use(NumberText(*value).View()) : use(AsString(*value)->View());
    }
  };
  std::uint64_t total = 0;
  each([&total](std::string_view text) { total += text.size(); });

  char little[256];
  const auto bytes = static_cast<std::size_t>(std::min<std::uint64_t>(total, SIZE_MAX));
  char* joined = bytes <= sizeof little ? little : static_cast<char*>(heap.AllocateBytes(bytes));
  String* result = nullptr;
  if (joined) {
    char* end = joined;
    each([&end](std::string_view text) { end += text.copy(end, text.size()); });
    result = heap.Intern({joined, bytes});
    if (joined != little) heap.GetMemory().Release(joined, bytes);
  }
  if (result) return Value::Of(Tag::String, result);
  heap.RecordExhausted();
  return {};
}

// Replaces the top `count` values, at least one, with their concatenation. It works from the right.
inline void ConcatValues(Thread& thread, std::ptrdiff_t count) {
  Heap& heap = *thread.heap;
  const std::ptrdiff_t first = thread.top - thread.base - count;
  while (count > 1) {
    std::ptrdiff_t run = 0;
    while (run < count && IsTextOrNumber(thread.top[-run - 1])) ++run;
    std::optional<Value> result;
    if (run >= 2) {
      result = JoinTexts(heap, thread.top - run, static_cast<std::size_t>(run));
    } else {
      run = 2;
      result = InvokeBinary(thread, Metamethod::Concat, thread.top[-2], thread.top[-1]);
      if (!result) RefuseOperand(heap, "Concat", "concatenate", thread.top[IsTextOrNumber(thread.top[-2]) ? -1 : -2]);
    }
    const bool failed = !result || heap.Failing();
    count = failed ? 1 : count - (run - 1);
    thread.top = thread.base + first + count;
    thread.top[-1] = failed ? Value() : *result;
  }
}

}  // namespace scriptengine::detail

// ---- values/heap_calls.h ----
// Calls functions on a thread and carries their errors. An error stays pending while C functions return, so the first
// one of an inner call is also the first of each call around it, until PCall or the outermost operation takes it.

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <utility>

namespace scriptengine::detail {

SCRIPTENGINE_COLD SCRIPTENGINE_API void Heap::Record(const Failure& failure, const Value* thrown) {
  if (fault_) return;
  const Fault* fault = Access::FaultOf(failure);
  fault_ = fault ? CopyFault(*fault) : NewFault(ErrorKind::Usage, "a success was raised as an error");
  hasThrown_ = thrown != nullptr;
  thrown_ = ValueAt(thrown);
}

SCRIPTENGINE_COLD SCRIPTENGINE_API void Heap::RecordExhausted() { Record(memory_.Exhausted()); }

SCRIPTENGINE_API Failure Heap::TakeError() {
  thrown_ = Value();
  return Access::Adopt(std::exchange(fault_, nullptr));
}

SCRIPTENGINE_API Failure Heap::TakeError(Thread& thread, std::ptrdiff_t slot) {
  if (!hasThrown_) {
    String* message = Intern(fault_->diagnostic.message);
    thrown_ = Value::Of(Tag::String, message ? message : outOfMemory_);
  }
  thread.base[slot] = thrown_;
  return TakeError();
}

SCRIPTENGINE_COLD SCRIPTENGINE_API Failure Heap::SettleError() {
  return InsideCall() ? PeekError() : reporter_.Report(TakeError());
}

SCRIPTENGINE_COLD SCRIPTENGINE_API void Heap::ReportIfOutside() {
  if (!InsideCall()) reporter_.Report(TakeError());
}

// Checks an unusual call. If the slot holds an object with __call, it puts that handler in front.
SCRIPTENGINE_NOINLINE SCRIPTENGINE_API bool Heap::PrepareCall(Thread& thread, std::ptrdiff_t slot) {
  if (fault_) return false;
  if (depth_ >= depthLimit_) {
    Record(Fail(ErrorKind::Limit,
                Join("calls through the stack nest too deeply (limits.reentryDepth is ", depthLimit_, ")")));
    return false;
  }
  const Value* handler = HandlerOf(thread.base[slot], Metamethod::Call);
  if (!handler || handler->tag != Tag::Function) {
    RefuseOperand(*this, "Call", "call", thread.base[slot]);
    return false;
  }
  Push(thread, *handler);
  if (fault_) return false;
  std::rotate(thread.base + slot, thread.top - 1, thread.top);
  return true;
}

class CallDepthScope {
 public:
  explicit CallDepthScope(int& depth) : depth_(depth) { ++depth_; }
  CallDepthScope(const CallDepthScope&) = delete;
  CallDepthScope& operator=(const CallDepthScope&) = delete;
  ~CallDepthScope() { --depth_; }

 private:
  int& depth_;
};

SCRIPTENGINE_COLD inline void RefuseResultCount(Heap& heap, int count, std::ptrdiff_t available) {
  heap.Record(Fail(ErrorKind::Usage,
                   Join("Call: a C function returned ", count, " as its number of results, but its frame holds ",
                        Plural(static_cast<std::size_t>(available), "value"))));
}

SCRIPTENGINE_API bool Heap::Invoke(Thread& thread, int arguments, int results) {
  const std::ptrdiff_t slot = thread.top - thread.base - arguments - 1;
  const bool usual = !fault_ && depth_ < depthLimit_ && thread.base[slot].tag == Tag::Function;
  int count = 0;
  if (usual || PrepareCall(thread, slot)) {
    Object* callee = thread.base[slot].object;
    auto* closure = callee->objectKind == ObjectKind::Closure ? static_cast<CClosure*>(callee) : nullptr;
    const Pin pin(*this, Value::Of(Tag::Thread, &thread));
    const StackWindow window(thread, thread.base + slot + 1, closure);
    const CallDepthScope scope(depth_);
    Catching([&] { count = closure ? closure->function(thread) : static_cast<Native*>(callee)->Call(thread); },
             [this](const Failure& failure) { Record(failure); });
    const std::ptrdiff_t available = thread.top - thread.frame;
    if (SCRIPTENGINE_UNLIKELY(count < 0 || count > available)) RefuseResultCount(*this, count, available);
  }
  if (!fault_) {
    const int kept = results == kMultipleResults ? count : std::min(count, results);
    const Value* from = thread.top - count;
    Value* to = thread.base + slot;
    for (int at = 0; at < kept; ++at) CopyValue(*to++, from[at]);
    thread.top = to;
    if (kept >= results) return true;
    PushNils(thread, static_cast<std::size_t>(results - kept));
    if (!fault_) return true;
  }
  thread.top = thread.base + slot;
  return false;
}

SCRIPTENGINE_API Value Heap::InvokeHandler(Thread& thread, const Value& handler, const Value& first,
                                           const Value& second, const Value* third) {
  const Pin pins[] = {{*this, handler}, {*this, first}, {*this, second}, {*this, ValueAt(third)}};
  const int arguments = third ? 3 : 2;
  if (!fault_ && !Reserve(thread, 4)) RecordExhausted();
  if (fault_) return {};
  for (int at = 0; at <= arguments; ++at) CopyValue(*thread.top++, pins[at].Get());
  return Invoke(thread, arguments, 1) ? *--thread.top : Value();
}

SCRIPTENGINE_API Result<Value> Heap::Lookup(Table* table, std::string_view name) {
  if (const Value* value = table->FindName(name, HashText(name))) return *value;
  if (!HandlerIn(table->metatable, Metamethod::Index)) return Value();
  if (fault_) return PeekError();
  const Pin pin(*this, Value::Of(Tag::Table, table));
  String* key = Intern(name);
  if (!key) return memory_.Exhausted();
  const Value value = IndexValue(main_, "GetField", pin.Get(), Value::Of(Tag::String, key));
  if (fault_) return TakeError();
  return value;
}

// The thread always has room for a handler and its object, so a finaliser starts even when memory has run out.
SCRIPTENGINE_API void Heap::RunFinalizers(std::size_t most) {
  Thread& thread = finalizerThread_;
  finalizing_ = true;
  for (; due_ && most > 0; --most) {
    const Value object = due_->object;
    memory_.Release(std::exchange(due_, due_->next), sizeof(Finalizer));
    const Value* handler = HandlerOf(object, Metamethod::Gc);
    if (!handler || handler->tag != Tag::Function) continue;
    thread.globals = Globals();
    thread.top = thread.frame = thread.base;
    *thread.top++ = *handler;
    *thread.top++ = object;
    if (Invoke(thread, 1, 0)) continue;
    const Failure failure = TakeError();
    DiagnosticOf(failure).message.insert(0, "in __gc: ");
    reporter_.Report(failure);
  }
  finalizing_ = false;
}

}  // namespace scriptengine::detail

// ---- values/heap_objects.h ----
// Makes and frees the heap's objects. An object is whole before it is linked, since the next allocation may scan it.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>

namespace scriptengine::detail {

constexpr std::size_t kFewestBuckets = 128;

SCRIPTENGINE_API bool Heap::Open() {
  main_.shade = finalizerThread_.shade = Shade::Gray;
  ResizeBuckets(kFewestBuckets);
  bool opened = buckets_ && Reserve(main_, 32) && Reserve(finalizerThread_, 8);
  const auto keep = [&opened](auto*& place, auto* object) {
    place = object;
    opened = object != nullptr;
  };
  if (opened) keep(main_.globals, NewTable());
  if (opened) keep(registry, NewTable());
  if (opened) keep(outOfMemory_, Intern("out of memory"));
  for (std::size_t at = 0; opened && at < eventNames_.size(); ++at) keep(eventNames_[at], Intern(kMetamethodNames[at]));
  if (!opened) {
    Close();
    return false;
  }
  liveBytes_ = memory_.Used();
  EndCycle();
  return true;
}

SCRIPTENGINE_API void Heap::Close() {
  // A finaliser may make objects that have finalisers, perhaps without end.
  constexpr int kMostRounds = 100;
  for (int round = 0; round < kMostRounds && (watched_ || due_); ++round) {
    QueueFinalizers(true);
    RunFinalizers(SIZE_MAX);
  }
  QueueFinalizers(true);
  while (due_) memory_.Release(std::exchange(due_, due_->next), sizeof(Finalizer));

  // Handles die first, so that the destructors below find the engine closed.
  while (Root* root = roots_) {
    roots_ = root->next;
    root->heap = nullptr;
    root->value = Value();
    root->link = nullptr;
  }
  collecting_ = true;
  phase_ = Phase::Idle;
  threshold_ = SIZE_MAX;
  owner = nullptr;
  while (objects_) Free(std::exchange(objects_, objects_->nextObject));
  collecting_ = false;

  ReleaseSlots(main_);
  ReleaseSlots(finalizerThread_);
  memory_.Release(std::exchange(buckets_, nullptr), std::exchange(bucketCount_, 0) * sizeof(void*));
  main_.globals = finalizerThread_.globals = registry = nullptr;
  gray_ = grayAgain_ = weak_ = nullptr;
  outOfMemory_ = nullptr;
  eventNames_ = {};
  sharedMetatables_ = {};
}

SCRIPTENGINE_API Handle Heap::Hold(Value value) {
  auto* root = new Root{this, value, 1, roots_, &roots_};
  if (roots_) roots_->link = &root->next;
  roots_ = root;
  return Handle(root);
}

SCRIPTENGINE_API void ReleaseRoot(Root* root) {
  if (--root->handles > 0) return;
  if (root->link) {
    *root->link = root->next;
    if (root->next) root->next->link = root->link;
  }
  delete root;
}

SCRIPTENGINE_COLD SCRIPTENGINE_API void* Heap::CollectAndAllocate(std::size_t bytes) {
  if (forcedCollections_ > 0) --forcedCollections_;
  if (bytes > memory_.Limit()) return nullptr;
  CollectGarbage();
  return memory_.Allocate(bytes);
}

SCRIPTENGINE_API void Heap::Link(Object* object) {
  object->shade = white_;
  object->nextObject = std::exchange(objects_, object);
}

template <class T, class... Arguments>
T* Heap::Make(std::size_t bytes, Arguments&... arguments) {
  void* block = AllocateBytes(bytes);
  if (!block) return nullptr;
  T* object = ::new (block) T(arguments...);
  Link(object);
  return object;
}

SCRIPTENGINE_API void Heap::Adopt(Native* native, void* block, std::size_t bytes) {
  native->objectWord = static_cast<std::uint32_t>(bytes);
  native->blockOffset_ = static_cast<std::uint32_t>(reinterpret_cast<char*>(native) - static_cast<char*>(block));
  Link(native);
}

SCRIPTENGINE_API String* Heap::Intern(std::string_view text, std::uint32_t hash) {
  for (String* known = buckets_[hash & (bucketCount_ - 1)]; known; known = known->nextInBucket) {
    if (known->Hash() != hash || !SameText(known->View(), text)) continue;
    if (known->shade < Shade::Gray) known->shade = white_;  // It may be garbage that the sweep has yet to reach.
    return known;
  }
  auto* string = Make<String>(sizeof(String) + text.size() + 1);
  if (!string) return nullptr;
  string->objectWord = hash;
  string->length = text.size();
  char* chars = reinterpret_cast<char*>(string + 1);
  chars[text.copy(chars, text.size())] = '\0';
  string->nextInBucket = std::exchange(buckets_[hash & (bucketCount_ - 1)], string);
  if (++stringCount_ > bucketCount_) ResizeBuckets(bucketCount_ * 2);
  return string;
}

// Never collects. If memory is refused the old buckets serve on.
SCRIPTENGINE_API void Heap::ResizeBuckets(std::size_t count) {
  auto** resized = static_cast<String**>(memory_.Allocate(count * sizeof(void*)));
  if (!resized) return;
  std::uninitialized_fill_n(resized, count, nullptr);
  for (std::size_t at = 0; at < bucketCount_; ++at) {
    while (String* string = buckets_[at]) {
      buckets_[at] = string->nextInBucket;
      string->nextInBucket = std::exchange(resized[string->Hash() & (count - 1)], string);
    }
  }
  memory_.Release(std::exchange(buckets_, resized), std::exchange(bucketCount_, count) * sizeof(void*));
}

SCRIPTENGINE_API Userdata* Heap::NewUserdata(std::size_t bytes) {
  if (bytes > SIZE_MAX / 2) return nullptr;
  auto* userdata = Make<Userdata>(Userdata::DataOffset() + bytes);
  if (!userdata) return nullptr;
  userdata->bytes = bytes;
  userdata->environment = Globals();
  std::memset(userdata->Data(), 0, bytes);
  return userdata;
}

SCRIPTENGINE_API CClosure* Heap::NewClosure(CFunction function, std::uint32_t upvalues) {
  auto* closure = Make<CClosure>(sizeof(CClosure) + upvalues * sizeof(Value));
  if (!closure) return nullptr;
  closure->function = function;
  closure->environment = Globals();
  closure->objectWord = upvalues;
  std::uninitialized_fill_n(closure->Upvalues(), upvalues, Value());
  return closure;
}

SCRIPTENGINE_API Thread* Heap::NewThread() {
  auto* thread = Make<Thread>(sizeof(Thread), *this);
  if (thread) thread->globals = Globals();
  return thread;
}

SCRIPTENGINE_API std::size_t Heap::BytesOf(const Object* object) {
  switch (object->objectKind) {
    case ObjectKind::String: return sizeof(String) + static_cast<const String*>(object)->length + 1;
    case ObjectKind::Table: return static_cast<const Table*>(object)->Bytes();
    case ObjectKind::Closure: return sizeof(CClosure) + object->objectWord * sizeof(Value);
    case ObjectKind::Userdata: return Userdata::DataOffset() + static_cast<const Userdata*>(object)->Size();
    case ObjectKind::Thread: {
      const auto* thread = static_cast<const Thread*>(object);
      return sizeof(Thread) + static_cast<std::size_t>(thread->limit - thread->base) * sizeof(Value);
    }
    case ObjectKind::Native: break;
  }
  return object->objectWord;
}

SCRIPTENGINE_API void Heap::Free(Object* object) {
  switch (object->objectKind) {
    case ObjectKind::String: {
      auto* string = static_cast<String*>(object);
      String** link = &buckets_[string->Hash() & (bucketCount_ - 1)];
      while (*link != string) link = &(*link)->nextInBucket;
      *link = string->nextInBucket;
      --stringCount_;
      break;
    }
    case ObjectKind::Table: {
      auto* table = static_cast<Table*>(object);
      memory_.Release(table->array, table->arraySize * sizeof(Value));
      memory_.Release(table->nodes, table->nodeCount * sizeof(TableNode));
      return memory_.Release(table, sizeof(Table));
    }
    case ObjectKind::Thread: {
      auto* thread = static_cast<Thread*>(object);
      ReleaseSlots(*thread);
      return memory_.Release(thread, sizeof(Thread));
    }
    case ObjectKind::Native: {
      auto* native = static_cast<Native*>(object);
      const Block block{memory_, reinterpret_cast<char*>(native) - native->blockOffset_, native->objectWord};
      return native->~Native();
    }
    case ObjectKind::Closure:
    case ObjectKind::Userdata: break;
  }
  memory_.Release(object, BytesOf(object));
}

SCRIPTENGINE_API void Heap::ReleaseSlots(Thread& thread) {
  if (thread.base) memory_.Return(thread.base, static_cast<std::size_t>(thread.limit - thread.base) * sizeof(Value));
  thread.base = thread.frame = thread.top = thread.limit = thread.pushLimit = nullptr;
}

SCRIPTENGINE_API void Heap::MoveSlots(Thread& thread, void* block, std::size_t capacity) {
  auto* moved = static_cast<Value*>(block);
  Value* frame = moved + (thread.frame - thread.base);
  Value* top = std::uninitialized_copy(thread.base, thread.top, moved);
  ReleaseSlots(thread);
  thread.base = moved;
  thread.frame = frame;
  thread.top = top;
  thread.limit = moved + capacity;
  thread.pushLimit = moveAlways_ ? thread.base : thread.limit;
}

SCRIPTENGINE_NOINLINE SCRIPTENGINE_API bool Heap::Grow(Thread& thread, std::size_t moreSlots) {
  const auto used = static_cast<std::size_t>(thread.top - thread.base);
  const auto had = static_cast<std::size_t>(thread.limit - thread.base);
  if (moreSlots > kMostSlots || used + moreSlots > kMostSlots) return false;
  const bool fits = used + moreSlots <= had;  // Only a test's switch asks for a move that is not needed.
  const std::size_t capacity = fits ? had : std::max(used + moreSlots, std::min(had * 2, kMostSlots));
  const Pin pin(*this, Value::Of(Tag::Thread, &thread));
  void* block = AllocateBytes(capacity * sizeof(Value));
  if (!block) return fits;
  MoveSlots(thread, block, capacity);
  thread.onLoan = false;
  return true;
}

// A refusal is recorded. One loan then keeps the stack's shape while the host gives up; a second is not made.
SCRIPTENGINE_API bool Heap::GrowOrBorrow(Thread& thread, std::size_t moreSlots) {
  constexpr std::size_t kLoanSlots = 64;
  if (Reserve(thread, moreSlots)) return true;
  RecordExhausted();
  if (thread.onLoan || moreSlots > kLoanSlots) return false;
  const std::size_t capacity = static_cast<std::size_t>(thread.top - thread.base) + kLoanSlots;
  MoveSlots(thread, memory_.Borrow(capacity * sizeof(Value)), capacity);
  thread.onLoan = true;
  return true;
}

SCRIPTENGINE_COLD SCRIPTENGINE_API void Heap::GrowAndPush(Thread& thread, Value value) {
  const Pin pin(*this, value);
  if (GrowOrBorrow(thread, 1)) *thread.top++ = value;
}

SCRIPTENGINE_API void Heap::PushNils(Thread& thread, std::size_t count) {
  if (count > 0 && GrowOrBorrow(thread, count)) thread.top = std::uninitialized_fill_n(thread.top, count, Value());
}

SCRIPTENGINE_API void Heap::MoveStackAtEveryPush(bool enabled) {
  moveAlways_ = enabled;
  const auto apply = [enabled](Thread& thread) { thread.pushLimit = enabled ? thread.base : thread.limit; };
  apply(main_);
  apply(finalizerThread_);
  for (Object* object = objects_; object; object = object->nextObject) {
    if (object->objectKind == ObjectKind::Thread) apply(*static_cast<Thread*>(object));
  }
}

}  // namespace scriptengine::detail

// ---- values/heap_collector.h ----
// The incremental mark and sweep. While it marks, no black object refers to a white one: a store turns a black object
// gray again, and threads, Natives and weak tables stay gray until the atomic step scans them and the roots once more.
// It allocates nothing that it needs, so it also works when memory has run out.

#include <algorithm>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

namespace scriptengine::detail {

// Work is measured in bytes marked.
constexpr std::size_t kBytesBetweenSteps = std::size_t{8} << 10;
constexpr std::size_t kSweepCost = 16;
constexpr std::size_t kFinalizerCost = 32;

inline std::size_t PercentOf(std::size_t bytes, int percent) {
  const auto factor = static_cast<std::size_t>(percent);
  return factor > 0 && bytes / 100 >= SIZE_MAX / 2 / factor ? SIZE_MAX / 2 : bytes / 100 * factor;
}

struct Weakness {
  Weakness(const Heap& heap, const Table& table) {
    const Value* mode = heap.HandlerIn(table.metatable, Metamethod::Mode);
    if (!mode || mode->tag != Tag::String) return;
    keys = AsString(*mode)->View().find('k') != std::string_view::npos;
    values = AsString(*mode)->View().find('v') != std::string_view::npos;
  }

  bool keys = false;
  bool values = false;
};

SCRIPTENGINE_API void Heap::Reach(Object* object) {
  if (object->objectKind == ObjectKind::String) {
    object->shade = Shade::Black;
    reachedBytes_ += BytesOf(object);
    return;
  }
  auto* traced = static_cast<Traced*>(object);
  traced->shade = Shade::Gray;
  traced->nextGray = std::exchange(gray_, traced);
}

SCRIPTENGINE_NOINLINE SCRIPTENGINE_API void Heap::Revisit(Traced* object) {
  object->shade = Shade::Gray;
  if (phase_ == Phase::Marking) object->nextGray = std::exchange(grayAgain_, object);
}

SCRIPTENGINE_API void Heap::MarkRoots() {
  for (Thread* thread : {&main_, &finalizerThread_}) {
    Mark(thread->globals);
    for (const Value* slot = thread->base; slot != thread->top; ++slot) Mark(*slot);
  }
  Mark(owner);
  Mark(registry);
  Mark(outOfMemory_);
  Mark(thrown_);
  for (String* name : eventNames_) Mark(name);
  for (Table* metatable : sharedMetatables_) Mark(metatable);
  for (const Root* root = roots_; root; root = root->next) Mark(root->value);
  for (const Pin* pin = pins_; pin; pin = pin->previous_) Mark(pin->value_);
}

// Whether a weak reference to this is to be cleared, as far as marking has got. Strings count as plain values.
SCRIPTENGINE_API bool Heap::IsDoomed(const Value& value) {
  if (value.tag == Tag::String) Mark(value.object);
  return value.IsObject() && value.object->shade == white_;
}

SCRIPTENGINE_API void Heap::ScanTable(Table* table) {
  const Weakness weak(*this, *table);
  Mark(table->metatable);
  if (weak.keys || weak.values) {
    table->shade = Shade::Gray;
    table->nextGray = std::exchange(phase_ == Phase::Atomic ? weak_ : grayAgain_, table);
  }
  for (std::size_t at = 0; !weak.values && at < table->arraySize; ++at) Mark(table->array[at]);
  for (std::size_t at = 0; at < table->nodeCount; ++at) {
    const TableNode& node = table->nodes[at];
    if (node.value.IsNil()) continue;
    if (!weak.keys) Mark(node.key);
    if (!weak.values && !(weak.keys && IsDoomed(node.key))) Mark(node.value);
  }
}

SCRIPTENGINE_API void Heap::Scan(Traced* object) {
  object->shade = Shade::Black;
  reachedBytes_ += BytesOf(object);
  switch (object->objectKind) {
    case ObjectKind::Table: return ScanTable(static_cast<Table*>(object));
    case ObjectKind::Closure: {
      auto* closure = static_cast<CClosure*>(object);
      for (std::uint32_t at = 0; at < closure->UpvalueCount(); ++at) Mark(closure->Upvalues()[at]);
      return Mark(closure->environment);
    }
    case ObjectKind::Userdata:
      Mark(static_cast<Userdata*>(object)->metatable);
      return Mark(static_cast<Userdata*>(object)->environment);
    case ObjectKind::Thread: {
      auto* thread = static_cast<Thread*>(object);
      Mark(thread->globals);
      for (const Value* slot = thread->base; slot != thread->top; ++slot) Mark(*slot);
      return Revisit(object);
    }
    case ObjectKind::Native: {
      auto* native = static_cast<Native*>(object);
      Mark(native->metatable);
      native->Trace(*this);
      return Revisit(object);
    }
    case ObjectKind::String: break;
  }
}

// Marks until nothing changes. The value of a weak key is reached only through that key, which may take rounds.
SCRIPTENGINE_API void Heap::ScanAll() {
  const auto drain = [this] {
    const bool any = gray_ != nullptr;
    while (gray_) Scan(std::exchange(gray_, gray_->nextGray));
    return any;
  };
  for (bool changed = drain(); changed;) {
    for (Traced* table = std::exchange(weak_, nullptr); table;) {
      ScanTable(static_cast<Table*>(std::exchange(table, table->nextGray)));
    }
    changed = drain();
  }
}

SCRIPTENGINE_API void Heap::ClearWeakEntries(bool keysToo) {
  for (Traced* object = weak_; object; object = object->nextGray) {
    auto* table = static_cast<Table*>(object);
    for (std::size_t at = 0; at < table->arraySize; ++at) {
      if (IsDoomed(table->array[at])) table->array[at] = Value();
    }
    const bool weakValues = Weakness(*this, *table).values;
    for (std::size_t at = 0; at < table->nodeCount; ++at) {
      TableNode& node = table->nodes[at];
      if (node.value.IsNil()) continue;
      if ((weakValues && IsDoomed(node.value)) || (keysToo && IsDoomed(node.key))) node.value = Value();
    }
  }
}

// Moves the finalisers of unreached objects, or all, to the end of the queue.
SCRIPTENGINE_API void Heap::QueueFinalizers(bool all) {
  Finalizer** end = &due_;
  while (*end) end = &(*end)->next;
  for (Finalizer** link = &watched_; *link;) {
    Finalizer* finalizer = *link;
    if (all || finalizer->object.object->shade == white_) {
      *link = std::exchange(finalizer->next, nullptr);
      *std::exchange(end, &finalizer->next) = finalizer;
    } else {
      link = &finalizer->next;
    }
  }
}

SCRIPTENGINE_API void Heap::FinishMarking() {
  phase_ = Phase::Atomic;
  gray_ = std::exchange(grayAgain_, nullptr);
  MarkRoots();
  ScanAll();

  // An object that awaits its finaliser leaves weak values now, but stays a weak key until it is freed.
  ClearWeakEntries(false);
  QueueFinalizers(false);
  const std::size_t before = reachedBytes_;
  for (const Finalizer* finalizer = due_; finalizer; finalizer = finalizer->next) {
    Mark(finalizer->object);
    reachedBytes_ += sizeof(Finalizer);
  }
  ScanAll();
  // What only finalisers keep is garbage too. Counted as live, it would make each cycle longer than the last.
  liveBytes_ = memory_.Used() - std::min(memory_.Used(), reachedBytes_ - before);
  ClearWeakEntries(true);

  weak_ = nullptr;
  white_ = white_ == Shade::WhiteA ? Shade::WhiteB : Shade::WhiteA;
  sweep_ = &objects_;
  phase_ = Phase::Sweeping;
}

SCRIPTENGINE_API void Heap::Sweep(std::size_t most) {
  const Shade dead = white_ == Shade::WhiteA ? Shade::WhiteB : Shade::WhiteA;
  const std::size_t before = memory_.Used();
  for (; most > 0 && *sweep_; --most) {
    Object* object = *sweep_;
    if (object->shade == dead) {
      *sweep_ = object->nextObject;
      Free(object);
    } else {
      object->shade = white_;
      sweep_ = &object->nextObject;
    }
  }
  if (memory_.Used() < before) liveBytes_ -= std::min(liveBytes_, before - memory_.Used());
  if (!*sweep_) EndCycle();
}

SCRIPTENGINE_API void Heap::EndCycle() {
  constexpr std::size_t kSmallestHeap = std::size_t{16} << 10;
  phase_ = Phase::Idle;
  std::size_t buckets = bucketCount_;
  while (buckets > kFewestBuckets && stringCount_ < buckets / 8) buckets /= 2;
  if (buckets != bucketCount_) ResizeBuckets(buckets);

  // Near the limit cycles come sooner, because a container that is refused memory cannot start one.
  const std::size_t halfway = liveBytes_ + (memory_.Limit() - std::min(memory_.Limit(), liveBytes_)) / 2;
  const std::size_t wanted = std::min(PercentOf(std::max(liveBytes_, kSmallestHeap), pause_), halfway);
  threshold_ = due_ ? memory_.Used() : std::max(wanted, memory_.Used());
  nextCycle_ = wanted;
}

// True if a cycle ended.
SCRIPTENGINE_API bool Heap::Work(std::size_t budget) {
  collecting_ = true;
  reachedBytes_ = 0;
  if (phase_ == Phase::Idle) {
    phase_ = Phase::Marking;
    MarkRoots();
  }
  if (phase_ == Phase::Marking) {
    while (gray_ && reachedBytes_ < budget) Scan(std::exchange(gray_, gray_->nextGray));
    if (!gray_) FinishMarking();
  }
  if (phase_ == Phase::Sweeping && reachedBytes_ < budget) Sweep((budget - reachedBytes_) / kSweepCost + 1);
  collecting_ = false;
  return phase_ == Phase::Idle;
}

SCRIPTENGINE_API void Heap::CollectGarbage() {
  if (collecting_) return;  // A destructor is allocating.
  if (phase_ != Phase::Idle) Work(SIZE_MAX);
  Work(SIZE_MAX);
}

SCRIPTENGINE_API void Heap::Collect() {
  CollectGarbage();
  if (CanFinalize()) RunFinalizers(SIZE_MAX);
}

SCRIPTENGINE_API bool Heap::WorkOff(std::size_t debt) {
  if (collecting_) return false;
  const std::size_t budget = PercentOf(debt + kBytesBetweenSteps, stepMultiplier_) + kSweepCost;
  const bool ended = Work(budget);
  if (!ended) threshold_ = memory_.Used() + kBytesBetweenSteps;
  if (CanFinalize()) RunFinalizers(budget / kFinalizerCost + 1);
  return ended;
}

SCRIPTENGINE_NOINLINE SCRIPTENGINE_API void Heap::PayDebt() {
  const std::size_t debt = memory_.Used() - threshold_;
  if (stopped_) {
    threshold_ = SIZE_MAX;
  } else if (phase_ != Phase::Idle || memory_.Used() >= nextCycle_) {
    WorkOff(debt);
  } else {
    if (CanFinalize()) RunFinalizers((debt + kBytesBetweenSteps) / kFinalizerCost);
    if (phase_ == Phase::Idle)
      threshold_ = due_ ? std::min(nextCycle_, memory_.Used() + kBytesBetweenSteps) : nextCycle_;
  }
}

SCRIPTENGINE_API int Heap::Control(CollectOp operation, int data) {
  data = std::max(data, 0);
  switch (operation) {
    case CollectOp::Stop: stopped_ = true; break;
    case CollectOp::Restart:
      stopped_ = false;
      threshold_ = memory_.Used();
      break;
    case CollectOp::Full: Collect(); break;
    case CollectOp::Count: return static_cast<int>(std::min<std::size_t>(memory_.Used() >> 10, INT_MAX));
    case CollectOp::CountBytes: return static_cast<int>(memory_.Used() & 1023);
    case CollectOp::Step: return WorkOff(std::min(static_cast<std::size_t>(data), SIZE_MAX >> 12) << 10) ? 1 : 0;
    case CollectOp::SetPause: return std::exchange(pause_, data);
    case CollectOp::SetStepMultiplier: return std::exchange(stepMultiplier_, data);
  }
  return 0;
}

}  // namespace scriptengine::detail

// ---- values/heap_tables.h ----
// Makes tables, stores into them and resizes them. A store that is refused memory leaves the table as it was.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

namespace scriptengine::detail {

constexpr std::size_t kLargestTablePartLog2 = 26;  // Keeps a part's bytes within 32 bits.
constexpr std::size_t kLargestTablePart = std::size_t{1} << kLargestTablePartLog2;

// The place of a normal key, which is added if it has none. There is room.
inline Value* AddKey(Table& table, const Value& key) {
  if (key.tag == Tag::Integer && table.InArray(key.integer)) return table.array + (key.integer - 1);
  TableNode* node = table.Probe(key.tag, key.bits, Table::HashOf(key));
  if (node->key.IsNil()) {
    CopyValue(node->key, key);
    --table.room;
  }
  return &node->value;
}

inline bool FitsTable(std::size_t elements, std::size_t fields) {
  return elements <= kLargestTablePart && fields <= kLargestTablePart / 4 * 3;
}

inline std::size_t NodesFor(std::size_t fields) {
  std::size_t count = fields > 0 ? 4 : 0;
  while (count / 4 * 3 < fields) count *= 2;
  return count;
}

// Makes the block the table's hash part, with no keys.
inline void StartNodes(Table& table, void* block, std::size_t count) {
  table.nodes = static_cast<TableNode*>(block);
  table.nodeCount = static_cast<std::uint32_t>(count);
  table.room = table.nodeCount / 4 * 3;
  for (std::size_t at = 0; at < count; ++at) ::new (table.nodes + at) TableNode();
}

// Counts a table's integer keys by their power of two, to find the largest array that would be more than half full.
class KeyCensus {
 public:
  void Count(const Value& key) {
    if (key.tag != Tag::Integer || key.integer < 1 || key.integer > std::int64_t{kLargestTablePart}) return;
    std::size_t bin = 0;
    while (std::int64_t{1} << bin < key.integer) ++bin;
    ++bins_[bin];
    ++total_;
  }

  void CountArray(const Table& table) {
    for (std::size_t at = 0, bin = 0; at < table.arraySize; ++at) {
      if (at >= std::size_t{1} << bin) ++bin;
      if (table.array[at].IsNil()) continue;
      ++bins_[bin];
      ++total_;
    }
  }

  std::size_t Total() const { return total_; }

  // The array's size, and how many of the keys it takes.
  std::pair<std::size_t, std::size_t> BestArray() const {
    std::pair<std::size_t, std::size_t> best;
    std::size_t keys = 0;
    for (std::size_t bin = 0, size = 1; bin < bins_.size() && size / 2 < total_; ++bin, size *= 2) {
      keys += bins_[bin];
      if (keys > size / 2) best = {size, keys};
    }
    return best;
  }

 private:
  std::array<std::uint32_t, kLargestTablePartLog2 + 1> bins_{};
  std::size_t total_ = 0;
};

SCRIPTENGINE_API Table* Heap::NewTable(std::size_t elements, std::size_t fields) {
  auto* table = FitsTable(elements, fields) ? Make<Table>(sizeof(Table)) : nullptr;
  if (!table || (elements == 0 && fields == 0)) return table;
  const Pin pin(*this, Value::Of(Tag::Table, table));
  if (elements > 0) return Resize(table, elements, fields) ? table : nullptr;
  const std::size_t count = NodesFor(fields);
  void* nodes = AllocateBytes(count * sizeof(TableNode));
  return nodes ? (StartNodes(*table, nodes, count), table) : nullptr;
}

// The caller keeps the table alive, and `fields` is at least the number of keys that the array will not take.
SCRIPTENGINE_API bool Heap::Resize(Table* table, std::size_t elements, std::size_t fields) {
  if (!FitsTable(elements, fields)) return false;
  const std::size_t nodeCount = NodesFor(fields);

  // Each block ends up with the part that it replaces, or with its own if the other is refused.
  const bool sameArray = elements == table->arraySize;
  Block array{memory_, nullptr, sameArray ? 0 : elements * sizeof(Value)};
  Block nodes{memory_, nullptr, nodeCount * sizeof(TableNode)};
  for (Block* block : {&array, &nodes}) {
    if (block->bytes == 0) continue;
    block->start = AllocateBytes(block->bytes);
    if (!block->start) return false;
  }

  const Value* oldArray = table->array;
  TableNode* const oldNodes = table->nodes;
  const std::size_t oldSize = table->arraySize;
  const std::size_t oldCount = table->nodeCount;
  if (!sameArray) {
    const std::size_t kept = std::min(elements, oldSize);
    array.start = std::exchange(table->array, static_cast<Value*>(array.start));
    array.bytes = oldSize * sizeof(Value);
    table->arraySize = static_cast<std::uint32_t>(elements);
    std::uninitialized_fill_n(std::uninitialized_copy_n(oldArray, kept, table->array), elements - kept, Value());
  }
  StartNodes(*table, std::exchange(nodes.start, oldNodes), nodeCount);
  nodes.bytes = oldCount * sizeof(TableNode);

  for (std::size_t at = elements; at < oldSize; ++at) {
    if (!oldArray[at].IsNil()) *AddKey(*table, Value::Integer(static_cast<std::int64_t>(at) + 1)) = oldArray[at];
  }
  for (std::size_t at = 0; at < oldCount; ++at) {
    if (!oldNodes[at].value.IsNil()) *AddKey(*table, oldNodes[at].key) = oldNodes[at].value;
  }
  return true;
}

SCRIPTENGINE_NOINLINE SCRIPTENGINE_API bool Heap::GrowAndSet(Table* table, Value key, Value value) {
  KeyCensus census;
  census.Count(key);
  std::size_t fields = 1;
  for (std::size_t at = 0; at < table->nodeCount; ++at) {
    if (table->nodes[at].value.IsNil()) continue;
    census.Count(table->nodes[at].key);
    ++fields;
  }
  std::size_t elements = table->arraySize;
  if (const std::size_t hashed = census.Total(); hashed > 0) {
    census.CountArray(*table);
    const auto [size, keys] = census.BestArray();
    elements = size;
    fields = fields + (census.Total() - hashed) - keys;
  }

  const Pin tablePin(*this, Value::Of(Tag::Table, table));
  const Pin keyPin(*this, key);
  const Pin valuePin(*this, value);
  // The slack keeps a table whose keys come and go from being rebuilt at every store.
  if (!Resize(table, elements, fields + fields / 4)) return false;
  Store(table, AddKey(*table, key), value);
  return true;
}

SCRIPTENGINE_API bool Heap::RawSet(Table* table, const Value& key, const Value& value) {
  const bool mayAdd = table->room > 0 && !value.IsNil();
  Value* place = !mayAdd                ? table->Find(key)
                 : key.tag == Tag::Real ? AddKey(*table, NormalKey(key))
                                        : AddKey(*table, key);
  if (!place) return value.IsNil() || GrowAndSet(table, NormalKey(key), value);
  Store(table, place, value);
  return true;
}

SCRIPTENGINE_API bool Heap::SetField(Table* table, std::string_view name, const Value& value) {
  const Pin tablePin(*this, Value::Of(Tag::Table, table));
  const Pin valuePin(*this, value);
  String* key = Intern(name);
  return key && RawSet(table, Value::Of(Tag::String, key), valuePin.Get());
}

SCRIPTENGINE_API bool Heap::SetMetatable(const Value& value, Table* metatable) {
  const bool own = value.tag == Tag::Table || value.tag == Tag::Userdata;
  if (own && !value.object->hasFinalizer && HandlerIn(metatable, Metamethod::Gc)) {
    const Pin valuePin(*this, value);
    const Pin metatablePin(*this, Value::Of(Tag::Table, metatable));
    void* block = AllocateBytes(sizeof(Finalizer));
    if (!block) return false;
    watched_ = ::new (block) Finalizer{watched_, value};
    value.object->hasFinalizer = true;
  }
  MetatablePlace(value) = metatable;
  if (own) Touch(static_cast<Traced*>(value.object));
  return true;
}

}  // namespace scriptengine::detail

// ---- values/stack_access.h ----
// The way from a public Stack to its thread and heap, for the parts above values/.

#include <cstdint>
#include <optional>
#include <utility>

namespace scriptengine::detail {

struct StackAccess {
  static Thread& ThreadOf(Stack& stack) { return static_cast<Thread&>(stack); }
  static const Thread& ThreadOf(const Stack& stack) { return static_cast<const Thread&>(stack); }
  static Heap& HeapOf(Stack& stack) { return *ThreadOf(stack).heap; }

  // Outside a C function the environment is the globals.
  static Table* EnvironmentOf(const Thread& thread) {
    return thread.closure ? thread.closure->environment : thread.globals;
  }

  // The slot of a stack index or an upvalue; else null.
  SCRIPTENGINE_ALWAYS_INLINE static Value* PlaceOf(const Stack& stack, int index) {
    const Thread& thread = ThreadOf(stack);
    const std::ptrdiff_t count = thread.top - thread.frame;
    if (index > 0) return index <= count ? thread.frame + (index - 1) : nullptr;
    if (index < 0 && index >= -count) return thread.top + index;
    if (!SCRIPTENGINE_UNLIKELY(index < kGlobalsIndex && thread.closure)) return nullptr;
    const auto upvalue = static_cast<std::uint32_t>(kGlobalsIndex - index - 1);
    return upvalue < thread.closure->UpvalueCount() ? thread.closure->Upvalues() + upvalue : nullptr;
  }

  // Null unless the index is that of the registry, the environment or the globals.
  static Table* PseudoTable(const Stack& stack, int index) {
    const Thread& thread = ThreadOf(stack);
    if (index == kGlobalsIndex) return thread.globals;
    if (index == kRegistryIndex) return thread.heap->registry;
    return index == kEnvironIndex ? EnvironmentOf(thread) : nullptr;
  }

  static std::optional<Value> Find(const Stack& stack, int index) {
    if (const Value* place = PlaceOf(stack, index)) return *place;
    if (Table* table = PseudoTable(stack, index)) return Value::Of(Tag::Table, table);
    return std::nullopt;
  }

  // Nil if there is none.
  static Value At(const Stack& stack, int index) { return Find(stack, index).value_or(Value()); }

  // The value is safe during it.
  static void Push(Stack& stack, const Value& value) {
    HeapOf(stack).Push(ThreadOf(stack), value);
    HeapOf(stack).Settle();
  }

  // As Stack::Error, but the call fails with this very diagnostic.
  static int Raise(Stack& stack, const Failure& failure) {
    HeapOf(stack).Record(failure);
    HeapOf(stack).Settle();
    return 0;
  }

  // Outside any C function it reports the failure; inside one it records it, unless an earlier one is pending.
  static Failure Report(Stack& stack, Failure failure) {
    Heap& heap = HeapOf(stack);
    if (!heap.InsideCall()) return heap.GetReporter().Report(std::move(failure));
    heap.Record(failure);
    return failure;
  }
};

}  // namespace scriptengine::detail

// ---- values/stack_operation.h ----
// Checks the operands of one public Stack operation. A check that fails leaves an error that names the operation
// pending; the operation then restores the stack's shape and settles last, because a handler may use the stack.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace scriptengine::detail {

class StackOperation {
 public:
  StackOperation(const Stack& stack, const char* name) : stack_(stack), name_(name) {}

  const char* Name() const { return name_; }

  SCRIPTENGINE_COLD void Refuse(std::string_view cause) const {
    StackAccess::ThreadOf(stack_).heap->Record(Fail(ErrorKind::Usage, Join(name_, ": ", cause)));
  }

  SCRIPTENGINE_COLD void RefuseIndex(int index) const {
    if (index < kGlobalsIndex) return Refuse(Join("the running function has no upvalue ", kGlobalsIndex - index));
    if (index <= kRegistryIndex) return Refuse("a pseudo-index cannot be used here");
    Refuse(Join("there is no value at index ", index, "; ", Holdings()));
  }

  SCRIPTENGINE_COLD void RefuseType(std::string_view wanted, const Value& found) const {
    Refuse(Join("expected ", wanted, ", not a ", TypeNameOf(found), " value"));
  }

  // Whether the frame holds `count` operands.
  bool Has(std::int64_t count) const {
    if (SCRIPTENGINE_UNLIKELY(count < 0 || count > stack_.GetTop())) {
      RefuseCount(count);
      return false;
    }
    return true;
  }

  // A value that may be absent: only an index that could never hold one is an error.
  std::optional<Value> Optional(int index) const {
    const std::optional<Value> value = StackAccess::Find(stack_, index);
    if (!value && index <= 0 && index > kGlobalsIndex) RefuseIndex(index);
    return value;
  }

  // Optional, for an operation that changes nothing and so can settle at once.
  std::optional<Value> Read(int index) const {
    const std::optional<Value> value = Optional(index);
    if (!value) StackAccess::ThreadOf(stack_).heap->Settle();
    return value;
  }

  // Nil after an error.
  Value Required(int index) const {
    const std::optional<Value> value = StackAccess::Find(stack_, index);
    if (!value) RefuseIndex(index);
    return value.value_or(Value());
  }

  // The slot of an index that is not a pseudo-index; null after an error.
  Value* Slot(int index) const {
    Value* slot = index > kRegistryIndex ? StackAccess::PlaceOf(stack_, index) : nullptr;
    if (!slot) RefuseIndex(index);
    return slot;
  }

  // Null after an error.
  Table* RequiredTable(int index) const {
    Table* table = TableAt(stack_, index);
    if (!table) RefuseType("a table", Required(index));
    return table;
  }

  // Null if there is none, which is no error.
  SCRIPTENGINE_ALWAYS_INLINE static Table* TableAt(const Stack& stack, int index) {
    const Value* place = StackAccess::PlaceOf(stack, index);
    if (!place) return StackAccess::PseudoTable(stack, index);
    return place->tag == Tag::Table ? AsTable(*place) : nullptr;
  }

 private:
  std::string Holdings() const {
    return Join("the frame holds ", Plural(static_cast<std::size_t>(stack_.GetTop()), "value"));
  }

  SCRIPTENGINE_COLD void RefuseCount(std::int64_t count) const {
    if (count < 0) return Refuse(Join("the count ", count, " is negative"));
    Refuse(Join("stack underflow: it needs ", Plural(static_cast<std::size_t>(count), "value"), ", but ", Holdings()));
  }

  const Stack& stack_;
  const char* name_;
};

// Pops `count` values, or as many as there are.
inline void DropValues(Thread& thread, std::int64_t count) {
  thread.top -= static_cast<std::ptrdiff_t>(std::clamp<std::int64_t>(count, 0, thread.GetTop()));
}

// Pops the operands and pushes the result, which is safe during it.
inline void ReplaceOperands(Thread& thread, std::int64_t count, Value result) {
  DropValues(thread, count);
  thread.heap->Push(thread, result);
}

// Ends an operation that makes an object: pushes it, or nil if there is none, and pays the collector.
// True if the object is on the stack.
inline bool PushNewObject(Thread& thread, Tag tag, Object* object) {
  Heap& heap = *thread.heap;
  const int before = thread.GetTop();
  if (!object) heap.RecordExhausted();
  heap.Push(thread, object ? Value::Of(tag, object) : Value());
  const bool pushed = object && thread.GetTop() > before;
  heap.Settle();
  heap.Step();
  return pushed;
}

}  // namespace scriptengine::detail

// ---- values/stack_run_api.h ----
// The operations of Stack that compare, compute, call and raise errors.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace scriptengine {
namespace detail {

// False if either value is absent.
template <class Test>
bool CompareIndices(const StackOperation& operation, int left, int right, Test test) {
  const std::optional<Value> first = operation.Optional(left);
  const std::optional<Value> second = operation.Optional(right);
  return first && second && test(*first, *second);
}

inline bool OrderIndices(Thread& thread, int left, int right, bool orEqual) {
  return CompareIndices({thread, orEqual ? "LessEqual" : "LessThan"}, left, right,
                        [&](Value first, Value second) { return ValueIsLess(thread, first, second, orEqual); });
}

inline std::string MessageOfThrown(const Value& thrown) {
  if (thrown.tag == Tag::String) return std::string(AsString(thrown)->View());
  if (thrown.IsNumber()) return std::string(NumberText(thrown).View());
  return Join("a ", TypeNameOf(thrown), " value was raised as an error");
}

// If the counts are wrong it drops what there is of the function and its arguments.
SCRIPTENGINE_COLD inline void RefuseCall(Thread& thread, const char* name, int arguments, int results) {
  const StackOperation operation(thread, name);
  const std::int64_t operands = arguments < 0 ? arguments : std::int64_t{arguments} + 1;
  if (operation.Has(operands)) operation.Refuse(Join("the count of results, ", results, ", is negative"));
  DropValues(thread, operands);
}

SCRIPTENGINE_ALWAYS_INLINE bool CheckAndInvoke(Thread& thread, const char* name, int arguments, int results) {
  if (arguments >= 0 && arguments < thread.GetTop() && results >= kMultipleResults) {
    return thread.heap->Invoke(thread, arguments, results);
  }
  RefuseCall(thread, name, arguments, results);
  return false;
}

// Takes the pending error and pushes its value.
inline Failure CatchError(Thread& thread) {
  const std::ptrdiff_t slot = thread.top - thread.base;
  thread.heap->PushNils(thread, 1);
  return thread.top - thread.base > slot ? thread.heap->TakeError(thread, slot) : thread.heap->TakeError();
}

// Catches the error and passes its value through a handler. If the handler fails, that is the error.
SCRIPTENGINE_COLD inline Failure CatchErrorWithHandler(Thread& thread, const Value* handler) {
  Heap& heap = *thread.heap;
  const int before = thread.GetTop();
  Failure failure = CatchError(thread);
  if (!handler || thread.GetTop() == before || DiagnosticOf(failure).kind == ErrorKind::Memory) return failure;
  heap.Push(thread, *handler);
  if (!heap.Failing()) {
    std::swap(thread.top[-1], thread.top[-2]);
    if (heap.Invoke(thread, 1, 1)) {
      if (thread.top[-1].tag == Tag::String) DiagnosticOf(failure).message = AsString(thread.top[-1])->View();
      return failure;
    }
  }
  thread.top = thread.frame + before;
  return CatchError(thread);
}

SCRIPTENGINE_NOINLINE inline Result<> ProtectedCall(Thread& thread, int arguments, int results, int handlerIndex) {
  Heap& heap = *thread.heap;
  const bool failing = heap.Failing();  // An error from before this call is not its to catch.
  const Heap::Pin handler(heap, handlerIndex ? StackOperation(thread, "PCall").Required(handlerIndex) : Value());
  const bool handled = handlerIndex && !heap.Failing();
  if (CheckAndInvoke(thread, "PCall", arguments, results)) return {};
  if (!failing) return CatchErrorWithHandler(thread, handled ? &handler.Get() : nullptr);
  heap.PushNils(thread, 1);
  return heap.PeekError();
}

}  // namespace detail

SCRIPTENGINE_API Comparison Stack::Equal(int left, int right) {
  detail::Thread& thread = detail::StackAccess::ThreadOf(*this);
  const bool truth = detail::CompareIndices(
      {*this, "Equal"}, left, right,
      [&](detail::Value first, detail::Value second) { return detail::ValuesEqual(thread, first, second); });
  return {truth, heap->Conclude()};
}

SCRIPTENGINE_API bool Stack::RawEqual(int left, int right) const {
  const bool truth = detail::CompareIndices({*this, "RawEqual"}, left, right, detail::RawEquals);
  heap->Settle();
  return truth;
}

SCRIPTENGINE_API Comparison Stack::LessThan(int left, int right) {
  const bool truth = detail::OrderIndices(detail::StackAccess::ThreadOf(*this), left, right, false);
  return {truth, heap->Conclude()};
}

SCRIPTENGINE_API Comparison Stack::LessEqual(int left, int right) {
  const bool truth = detail::OrderIndices(detail::StackAccess::ThreadOf(*this), left, right, true);
  return {truth, heap->Conclude()};
}

SCRIPTENGINE_API Result<> Stack::Arith(ArithOp operation) {
  const detail::StackOperation checks(*this, "Arith");
  detail::Thread& thread = detail::StackAccess::ThreadOf(*this);
  const int operands = operation == ArithOp::Negate ? 1 : 2;
  detail::Value result;
  if (operation < ArithOp::Add || operation > ArithOp::Negate) {
    checks.Refuse(detail::Join(static_cast<int>(operation), " is not an ArithOp"));
  } else if (checks.Has(operands)) {
    result = detail::ComputeValues(thread, operation, top[-operands], top[-1]);
  }
  detail::ReplaceOperands(thread, operands, result);
  return heap->Conclude();
}

SCRIPTENGINE_API Result<> Stack::Concat(int count) {
  detail::Thread& thread = detail::StackAccess::ThreadOf(*this);
  if (!detail::StackOperation(*this, "Concat").Has(count)) {
    detail::ReplaceOperands(thread, count, detail::Value());
  } else if (count == 0) {
    heap->Push(thread, detail::JoinTexts(*heap, nullptr, 0));
  } else {
    detail::ConcatValues(thread, count);
  }
  heap->Step();
  return heap->Conclude();
}

SCRIPTENGINE_API Result<> Stack::Len(int index) {
  detail::Thread& thread = detail::StackAccess::ThreadOf(*this);
  heap->Push(thread, detail::LengthOfValue(thread, detail::StackOperation(*this, "Len").Required(index)));
  return heap->Conclude();
}

SCRIPTENGINE_API Result<> Stack::Call(int arguments, int results) {
  detail::Thread& thread = detail::StackAccess::ThreadOf(*this);
  if (detail::CheckAndInvoke(thread, "Call", arguments, results)) return {};
  heap->PushNils(thread, static_cast<std::size_t>(std::max(results, 0)));
  return heap->SettleError();
}

SCRIPTENGINE_API Result<> Stack::PCall(int arguments, int results, int handler) {
  detail::Thread& thread = detail::StackAccess::ThreadOf(*this);
  if (handler != 0 || heap->Failing()) return detail::ProtectedCall(thread, arguments, results, handler);
  if (detail::CheckAndInvoke(thread, "PCall", arguments, results)) return {};
  return detail::CatchErrorWithHandler(thread, nullptr);
}

SCRIPTENGINE_API int Stack::Error(std::string_view message) {
  return detail::StackAccess::Raise(*this, Fail(std::string(message)));
}

SCRIPTENGINE_API int Stack::Error() {
  if (detail::StackOperation(*this, "Error").Has(1)) {
    --top;
    heap->Record(Fail(detail::MessageOfThrown(*top)), top);
  }
  heap->Settle();
  return 0;
}

SCRIPTENGINE_API int Stack::Collect(CollectOp operation, int data) { return heap->Control(operation, data); }

}  // namespace scriptengine

// ---- values/stack_tables_api.h ----
// The operations of Stack on tables, metatables and environments. The common cases come first and check no more
// than they must; each falls back on the general rule in metamethods.h.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace scriptengine {
namespace detail {

// Pushes what a Find function found.
SCRIPTENGINE_ALWAYS_INLINE void PushFound(Thread& thread, const Value* found) {
  static constexpr Value kNil{};
  thread.heap->Push(thread, found ? *found : kNil);
}

// Nil when out of memory.
inline Value NameAsKey(Heap& heap, std::string_view name, std::uint32_t hash) {
  String* key = heap.Intern(name, hash);
  if (!key) heap.RecordExhausted();
  return key ? Value::Of(Tag::String, key) : Value();
}

// Searches on from a table that lacks the name, as long as __index is a table; that needs no string for the name.
SCRIPTENGINE_NOINLINE inline void PushInheritedField(Thread& thread, int index, Table* table, std::string_view name,
                                                     std::uint32_t hash) {
  Heap& heap = *thread.heap;
  for (int step = 1; table && step < kLongestHandlerChain; ++step) {
    const Value* handler = heap.HandlerIn(table->metatable, Metamethod::Index);
    if (!handler) return PushFound(thread, nullptr);
    if (handler->tag != Tag::Table) break;
    table = AsTable(*handler);
    if (const Value* found = table->FindName(name, hash)) return PushFound(thread, found);
  }
  const Value object = StackOperation(thread, "GetField").Required(index);
  const Value key = NameAsKey(heap, name, hash);
  heap.Push(thread, IndexValue(thread, "GetField", object, key));
  heap.Step();
}

SCRIPTENGINE_NOINLINE inline void AssignField(Thread& thread, int index, std::string_view name, std::uint32_t hash) {
  const StackOperation operation(thread, "SetField");
  if (!operation.Has(1)) return;
  Heap& heap = *thread.heap;
  Table* table = StackOperation::TableAt(thread, index);
  const Value key = NameAsKey(heap, name, hash);
  if (table && !heap.HandlerIn(table->metatable, Metamethod::NewIndex)) {
    RawAssign(heap, operation.Name(), table, key, thread.top[-1]);
  } else {
    AssignIndex(thread, operation.Name(), operation.Required(index), key, thread.top[-1]);
  }
  --thread.top;
  heap.Step();
}

SCRIPTENGINE_NOINLINE inline void RawAssignTop(Thread& thread, const char* name, int index, const Value* givenKey) {
  const StackOperation operation(thread, name);
  const int operands = givenKey ? 1 : 2;
  Table* table = operation.Has(operands) ? operation.RequiredTable(index) : nullptr;
  if (table) RawAssign(*thread.heap, name, table, givenKey ? *givenKey : thread.top[-2], thread.top[-1]);
  DropValues(thread, operands);
  thread.heap->Settle();
}

// Where a value keeps its environment; null if it has none of its own.
inline Table** EnvironmentPlace(const Value& value) {
  if (!value.IsObject()) return nullptr;
  switch (value.object->objectKind) {
    case ObjectKind::Closure: return &static_cast<CClosure*>(value.object)->environment;
    case ObjectKind::Userdata: return &static_cast<Userdata*>(value.object)->environment;
    case ObjectKind::Thread: return &static_cast<Thread*>(value.object)->globals;
    default: return nullptr;
  }
}

}  // namespace detail

SCRIPTENGINE_API Result<> Stack::GetTable(int index) {
  const detail::StackOperation operation(*this, "GetTable");
  detail::Thread& thread = detail::StackAccess::ThreadOf(*this);
  detail::Value value;
  if (operation.Has(1)) value = detail::IndexValue(thread, operation.Name(), operation.Required(index), top[-1]);
  detail::ReplaceOperands(thread, 1, value);
  return heap->Conclude();
}

SCRIPTENGINE_API Result<> Stack::GetField(int index, std::string_view name) {
  detail::Thread& thread = detail::StackAccess::ThreadOf(*this);
  const std::uint32_t hash = detail::HashText(name);
  detail::Table* table = detail::StackOperation::TableAt(*this, index);
  if (const detail::Value* found = table ? table->FindName(name, hash) : nullptr) {
    heap->Push(thread, *found);
  } else {
    detail::PushInheritedField(thread, index, table, name, hash);
  }
  return heap->Conclude();
}

SCRIPTENGINE_API void Stack::RawGet(int index) {
  const detail::StackOperation operation(*this, "RawGet");
  detail::Table* table = operation.Has(1) ? operation.RequiredTable(index) : nullptr;
  const detail::Value* found = table ? table->Find(top[-1]) : nullptr;
  if (found) return detail::CopyValue(top[-1], *found);
  detail::ReplaceOperands(detail::StackAccess::ThreadOf(*this), 1, detail::Value());
  heap->Settle();
}

SCRIPTENGINE_API void Stack::RawGetI(int index, std::int64_t key) {
  const detail::Table* table = detail::StackOperation::TableAt(*this, index);
  if (table && table->InArray(key) && top < pushLimit) return detail::CopyValue(*top++, table->array[key - 1]);
  RawGetISlowly(index, key);
}

SCRIPTENGINE_NOINLINE SCRIPTENGINE_API void Stack::RawGetISlowly(int index, std::int64_t key) {
  const detail::Table* table = detail::StackOperation(*this, "RawGetI").RequiredTable(index);
  detail::PushFound(detail::StackAccess::ThreadOf(*this), table ? table->FindInteger(key) : nullptr);
  heap->Settle();
}

SCRIPTENGINE_API void Stack::CreateTable(int elements, int fields) {
  const auto size = [](int count) { return static_cast<std::size_t>(std::max(count, 0)); };
  detail::PushNewObject(detail::StackAccess::ThreadOf(*this), detail::Tag::Table,
                        heap->NewTable(size(elements), size(fields)));
}

SCRIPTENGINE_API void* Stack::NewUserdata(std::size_t bytes) {
  detail::Thread& thread = detail::StackAccess::ThreadOf(*this);
  // While an error is pending its finaliser could not be set, so the host must not get to build anything in it.
  detail::Userdata* userdata = heap->Failing() ? nullptr : heap->NewUserdata(bytes);
  if (userdata) userdata->environment = detail::StackAccess::EnvironmentOf(thread);
  return detail::PushNewObject(thread, detail::Tag::Userdata, userdata) ? userdata->Data() : nullptr;
}

SCRIPTENGINE_API Stack* Stack::NewThread() {
  detail::Thread& thread = detail::StackAccess::ThreadOf(*this);
  detail::Thread* made = heap->NewThread();
  if (made) made->globals = thread.globals;
  return detail::PushNewObject(thread, detail::Tag::Thread, made) ? made : nullptr;
}

SCRIPTENGINE_API bool Stack::GetMetatable(int index) {
  const auto value = detail::StackOperation(*this, "GetMetatable").Read(index);
  detail::Table* metatable = value ? heap->MetatableOf(*value) : nullptr;
  if (metatable) detail::StackAccess::Push(*this, detail::Value::Of(detail::Tag::Table, metatable));
  return metatable != nullptr;
}

SCRIPTENGINE_API void Stack::GetFEnv(int index) {
  const detail::Value value = detail::StackOperation(*this, "GetFEnv").Required(index);
  detail::Table** place = detail::EnvironmentPlace(value);
  detail::StackAccess::Push(*this, place ? detail::Value::Of(detail::Tag::Table, *place) : detail::Value());
}

SCRIPTENGINE_API bool Stack::Next(int index) {
  const detail::StackOperation operation(*this, "Next");
  detail::Thread& thread = detail::StackAccess::ThreadOf(*this);
  const detail::Table* table = operation.Has(1) ? operation.RequiredTable(index) : nullptr;
  std::size_t position = 0;
  detail::Value value;
  if (table && !table->PositionAfter(top[-1], position)) {
    operation.Refuse("the key on top is not in the table");
  } else if (table && table->Advance(position, top[-1], value)) {
    const int before = GetTop();
    heap->Push(thread, value);
    if (GetTop() > before) {
      heap->Settle();
      return true;
    }
  }
  detail::DropValues(thread, 1);
  heap->Settle();
  return false;
}

SCRIPTENGINE_API Result<> Stack::SetTable(int index) {
  const detail::StackOperation operation(*this, "SetTable");
  detail::Thread& thread = detail::StackAccess::ThreadOf(*this);
  if (operation.Has(2)) detail::AssignIndex(thread, operation.Name(), operation.Required(index), top[-2], top[-1]);
  detail::DropValues(thread, 2);
  return heap->Conclude();
}

SCRIPTENGINE_API Result<> Stack::SetField(int index, std::string_view name) {
  const std::uint32_t hash = detail::HashText(name);
  detail::Table* table = detail::StackOperation::TableAt(*this, index);
  detail::Value* place = table ? table->FindName(name, hash) : nullptr;
  if (place && top != frame && !heap->Failing()) {
    heap->Store(table, place, *--top);
    return {};
  }
  detail::AssignField(detail::StackAccess::ThreadOf(*this), index, name, hash);
  return heap->Conclude();
}

SCRIPTENGINE_API void Stack::RawSet(int index) {
  detail::Table* table = detail::StackOperation::TableAt(*this, index);
  detail::Value* place = table && GetTop() >= 2 && !heap->Failing() ? table->Find(top[-2]) : nullptr;
  if (!place) return detail::RawAssignTop(detail::StackAccess::ThreadOf(*this), "RawSet", index, nullptr);
  top -= 2;
  heap->Store(table, place, top[1]);
}

SCRIPTENGINE_API void Stack::RawSetI(int index, std::int64_t key) {
  detail::Table* table = detail::StackOperation::TableAt(*this, index);
  if (table && table->InArray(key) && top != frame && !heap->Failing()) {
    return heap->Store(table, table->array + (key - 1), *--top);
  }
  const detail::Value boxed = detail::Value::Integer(key);
  detail::RawAssignTop(detail::StackAccess::ThreadOf(*this), "RawSetI", index, &boxed);
}

SCRIPTENGINE_API bool Stack::SetMetatable(int index) {
  const detail::StackOperation operation(*this, "SetMetatable");
  if (operation.Has(1)) {
    const detail::Value value = operation.Required(index);
    detail::Table* metatable = detail::StackOperation::TableAt(*this, -1);
    if (!metatable && !top[-1].IsNil()) operation.RefuseType("a table or nil on top", top[-1]);
    if (!heap->Failing() && !heap->SetMetatable(value, metatable)) heap->RecordExhausted();
    --top;
  }
  return static_cast<bool>(heap->Conclude());
}

SCRIPTENGINE_API bool Stack::SetFEnv(int index) {
  const detail::StackOperation operation(*this, "SetFEnv");
  detail::Table** place = nullptr;
  if (operation.Has(1)) {
    const detail::Value value = operation.Required(index);
    detail::Table* environment = operation.RequiredTable(-1);
    if (!heap->Failing()) place = detail::EnvironmentPlace(value);
    if (place) {
      *place = environment;
      heap->Touch(static_cast<detail::Traced*>(value.object));
    }
    --top;
  }
  heap->Settle();
  return place != nullptr;
}

}  // namespace scriptengine

// ---- values/stack_values_api.h ----
// The operations of Stack that move, test, read and push values.

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdarg>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace scriptengine {
namespace detail {

inline Value ReadValue(const Stack& stack, const char* operation, int index) {
  return StackOperation(stack, operation).Read(index).value_or(Value());
}

// The string at an index, or null. A number becomes one in its slot.
inline String* ReadString(Thread& thread, const char* operation, int index) {
  const Value value = ReadValue(thread, operation, index);
  if (!value.IsNumber()) return value.tag == Tag::String ? AsString(value) : nullptr;
  Heap& heap = *thread.heap;
  String* text = heap.Intern(NumberText(value).View());
  if (text) {
    *StackAccess::PlaceOf(thread, index) = Value::Of(Tag::String, text);
    if (index < kGlobalsIndex) heap.Touch(thread.closure);
    heap.Step();
  } else {
    heap.RecordExhausted();
    heap.Settle();
  }
  return text;
}

inline void ReplacePseudoTable(Thread& thread, const StackOperation& operation, int index, const Value& value) {
  if (value.tag != Tag::Table) return operation.RefuseType("a table", value);
  if (index == kGlobalsIndex) {
    thread.globals = AsTable(value);
  } else if (index == kRegistryIndex) {
    thread.heap->registry = AsTable(value);
  } else if (thread.closure) {
    thread.closure->environment = AsTable(value);
    thread.heap->Touch(thread.closure);
  } else {
    operation.Refuse("no C function is running, so there is no environment to replace");
  }
}

// Empty, with an error pending, if the format has an unknown conversion.
inline std::optional<std::string> FormatText(const StackOperation& operation, const char* format,
                                             std::va_list arguments) {
  std::string text;
  for (const char* at = format; *at; ++at) {
    if (*at != '%') {
      text += *at;
      continue;
    }
    switch (*++at) {
      case '%': text += '%'; break;
      case 'c': text += static_cast<char>(va_arg(arguments, int)); break;
      case 'd': text += NumberText(Value::Integer(va_arg(arguments, int))).View(); break;
      case 'f': text += NumberText(Value::Real(va_arg(arguments, double))).View(); break;
      case 's': {
        const char* piece = va_arg(arguments, const char*);
        text += piece ? piece : "(null)";
        break;
      }
      case 'p': {
        char digits[2 * sizeof(void*)];
        const auto address = reinterpret_cast<std::uintptr_t>(va_arg(arguments, void*));
        text.append("0x").append(digits, std::to_chars(digits, digits + sizeof digits, address, 16).ptr);
        break;
      }
      default:
        operation.Refuse(Join(Quote({at - 1, *at ? 2U : 1U}), " is not one of %s, %d, %f, %p, %c and %%"));
        return std::nullopt;
    }
  }
  return text;
}

}  // namespace detail

SCRIPTENGINE_API void Stack::SetTop(int index) {
  const int count = GetTop();
  if (index > count) {
    heap->PushNils(detail::StackAccess::ThreadOf(*this), static_cast<std::size_t>(index - count));
  } else if (index >= -count - 1) {
    top = index >= 0 ? frame + index : top + (index + 1);
  } else {
    detail::StackOperation(*this, "SetTop").RefuseIndex(index);
    top = frame;
  }
  heap->Settle();
}

SCRIPTENGINE_COLD SCRIPTENGINE_API detail::Value* Stack::RefusePop(int count) {
  detail::StackOperation(*this, "Pop").Has(count);
  detail::DropValues(detail::StackAccess::ThreadOf(*this), count);
  heap->Settle();
  return top;
}

SCRIPTENGINE_COLD SCRIPTENGINE_API void Stack::PushSlowly(std::uint64_t bits, detail::Tag tag) {
  detail::Value value;
  value.bits = bits;
  value.tag = tag;
  detail::StackAccess::Push(*this, value);
}

SCRIPTENGINE_NOINLINE SCRIPTENGINE_API void Stack::PushValueSlowly(int index) {
  detail::StackAccess::Push(*this,
                            detail::StackOperation(*this, "PushValue").Optional(index).value_or(detail::Value()));
}

SCRIPTENGINE_API void Stack::Remove(int index) {
  if (detail::Value* slot = detail::StackOperation(*this, "Remove").Slot(index)) top = std::copy(slot + 1, top, slot);
  heap->Settle();
}

SCRIPTENGINE_API void Stack::Insert(int index) {
  if (detail::Value* slot = detail::StackOperation(*this, "Insert").Slot(index)) {
    const detail::Value moved = top[-1];
    std::copy_backward(slot, top - 1, top);
    *slot = moved;
  }
  heap->Settle();
}

SCRIPTENGINE_API void Stack::Replace(int index) {
  const detail::StackOperation operation(*this, "Replace");
  detail::Thread& thread = detail::StackAccess::ThreadOf(*this);
  if (operation.Has(1)) {
    detail::Value* place = detail::StackAccess::PlaceOf(*this, index);
    if (index > kRegistryIndex || !heap->Failing()) {
      if (place) {
        detail::CopyValue(*place, top[-1]);
        if (index < kGlobalsIndex) heap->Touch(thread.closure);
      } else if (detail::StackAccess::PseudoTable(*this, index)) {
        detail::ReplacePseudoTable(thread, operation, index, top[-1]);
      } else {
        operation.RefuseIndex(index);
      }
    }
    --top;
  }
  heap->Settle();
}

SCRIPTENGINE_API bool Stack::CheckStack(int count) {
  return count <= 0 || heap->Reserve(detail::StackAccess::ThreadOf(*this), static_cast<std::size_t>(count));
}

SCRIPTENGINE_API void Stack::XMove(Stack& to, int count) {
  const detail::StackOperation operation(*this, "XMove");
  const bool enough = operation.Has(count);
  if (to.heap != heap) operation.Refuse("the two stacks belong to different engines");
  if (&to != this) {
    const std::ptrdiff_t before = to.GetTop();
    to.heap->PushNils(detail::StackAccess::ThreadOf(to), static_cast<std::size_t>(std::max(count, 0)));
    if (enough && to.heap == heap && to.GetTop() - before == count) std::copy(top - count, top, to.top - count);
    detail::DropValues(detail::StackAccess::ThreadOf(*this), count);
    to.heap->Settle();
  }
  heap->Settle();
}

SCRIPTENGINE_API ValueType Stack::TypeOf(int index) const {
  const auto value = detail::StackOperation(*this, "TypeOf").Read(index);
  return value ? detail::TypeOfValue(*value) : ValueType::Absent;
}

SCRIPTENGINE_API std::string_view Stack::TypeName(ValueType type) {
  static constexpr std::array<const char*, 9> kNames = {"nil",   "boolean",  "userdata", "number", "string",
                                                        "table", "function", "userdata", "thread"};
  const auto at = static_cast<std::size_t>(type);
  return at < kNames.size() ? kNames[at] : "no value";
}

SCRIPTENGINE_API bool Stack::IsNumber(int index) const {
  return detail::CoerceToNumber(detail::ReadValue(*this, "IsNumber", index)).has_value();
}

SCRIPTENGINE_API bool Stack::IsString(int index) const {
  return detail::IsTextOrNumber(detail::ReadValue(*this, "IsString", index));
}

SCRIPTENGINE_API bool Stack::IsCFunction(int index) const {
  return detail::AsClosure(detail::ReadValue(*this, "IsCFunction", index)) != nullptr;
}

SCRIPTENGINE_API bool Stack::IsUserdata(int index) const {
  const detail::Tag tag = detail::ReadValue(*this, "IsUserdata", index).tag;
  return tag == detail::Tag::Userdata || tag == detail::Tag::LightUserdata;
}

SCRIPTENGINE_API double Stack::ConvertToNumber(int index) const {
  const auto number = detail::CoerceToNumber(detail::ReadValue(*this, "ToNumber", index));
  return number ? detail::RealOf(*number) : 0;
}

SCRIPTENGINE_API std::int64_t Stack::ConvertToInteger(int index) const {
  const auto number = detail::CoerceToNumber(detail::ReadValue(*this, "ToInteger", index));
  return number ? detail::IntegerOf(*number) : 0;
}

SCRIPTENGINE_API bool Stack::ToBoolean(int index) const {
  return detail::IsTruthy(detail::ReadValue(*this, "ToBoolean", index));
}

SCRIPTENGINE_API std::optional<std::string_view> Stack::ToString(int index) {
  const detail::String* text = detail::ReadString(detail::StackAccess::ThreadOf(*this), "ToString", index);
  if (!text) return std::nullopt;
  return text->View();
}

SCRIPTENGINE_API std::size_t Stack::ObjLen(int index) {
  const detail::Value value = detail::ReadValue(*this, "ObjLen", index);
  if (value.tag == detail::Tag::Table) return static_cast<std::size_t>(detail::AsTable(value)->Length());
  if (detail::IsTextOrNumber(value)) return ToString(index).value_or("").size();
  const bool block = value.tag == detail::Tag::Userdata && !detail::AsNative(value);
  return block ? static_cast<detail::Userdata*>(value.object)->Size() : 0;
}

SCRIPTENGINE_API CFunction Stack::ToCFunction(int index) const {
  const detail::CClosure* closure = detail::AsClosure(detail::ReadValue(*this, "ToCFunction", index));
  return closure ? closure->function : nullptr;
}

SCRIPTENGINE_API void* Stack::ToUserdata(int index) const {
  const detail::Value value = detail::ReadValue(*this, "ToUserdata", index);
  if (value.tag != detail::Tag::Userdata) return value.tag == detail::Tag::LightUserdata ? value.pointer : nullptr;
  detail::Native* native = detail::AsNative(value);
  return native ? native->Address() : static_cast<detail::Userdata*>(value.object)->Data();
}

SCRIPTENGINE_API Stack* Stack::ToThread(int index) const {
  const detail::Value value = detail::ReadValue(*this, "ToThread", index);
  return value.tag == detail::Tag::Thread ? static_cast<detail::Thread*>(value.object) : nullptr;
}

SCRIPTENGINE_API const void* Stack::ToPointer(int index) const {
  const detail::Value value = detail::ReadValue(*this, "ToPointer", index);
  if (value.tag == detail::Tag::LightUserdata) return value.pointer;
  if (value.tag == detail::Tag::Userdata && !detail::AsNative(value)) return ToUserdata(index);
  return value.tag > detail::Tag::String ? value.object : nullptr;
}

SCRIPTENGINE_API void Stack::PushString(std::string_view text) {
  detail::PushNewObject(detail::StackAccess::ThreadOf(*this), detail::Tag::String, heap->Intern(text));
}

SCRIPTENGINE_API std::string_view Stack::PushFString(const char* format, ...) {
  std::va_list arguments;
  va_start(arguments, format);
  const std::string_view text = PushVFString(format, arguments);
  va_end(arguments);
  return text;
}

SCRIPTENGINE_API std::string_view Stack::PushVFString(const char* format, std::va_list arguments) {
  const auto text = format ? detail::FormatText({*this, "PushFString"}, format, arguments) : std::nullopt;
  if (!text) {
    detail::StackAccess::Push(*this, detail::Value());
    return {};
  }
  detail::String* string = heap->Intern(*text);
  const bool pushed = detail::PushNewObject(detail::StackAccess::ThreadOf(*this), detail::Tag::String, string);
  return pushed ? string->View() : std::string_view();
}

SCRIPTENGINE_API void Stack::PushCClosure(CFunction function, int upvalues) {
  const detail::StackOperation operation(*this, "PushCClosure");
  detail::Thread& thread = detail::StackAccess::ThreadOf(*this);
  if (!function) operation.Refuse("the function is null");
  detail::CClosure* closure = nullptr;
  if (function && operation.Has(upvalues)) closure = heap->NewClosure(function, static_cast<std::uint32_t>(upvalues));
  if (closure) {
    closure->environment = detail::StackAccess::EnvironmentOf(thread);
    std::copy(top - upvalues, top, closure->Upvalues());
  }
  detail::DropValues(thread, upvalues);
  detail::PushNewObject(thread, detail::Tag::Function, closure);
}

SCRIPTENGINE_API bool Stack::PushThread() {
  detail::StackAccess::Push(*this, detail::Value::Of(detail::Tag::Thread, &detail::StackAccess::ThreadOf(*this)));
  return this == &heap->MainStack();
}

}  // namespace scriptengine

// ---- binding/arithmetic.h ----
// What each operation on numbers gives. The folders, the interpreter and the JIT's slow paths all compute it here.
// Integers wrap, and each float operation rounds once, to its own type.

#include <cfloat>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace scriptengine::detail {

enum class Operator : std::uint8_t { Add, Subtract, Multiply, Divide, Modulo, And, Or, Xor, ShiftLeft, ShiftRight };

// Signed, unsigned or floating by the operands' type. With a NaN only NotEqual holds.
enum class Condition : std::uint8_t { Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual };

// The condition that holds for the operands in the other order.
constexpr Condition Mirrored(Condition condition) {
  constexpr Condition kMirrors[] = {Condition::Equal,        Condition::NotEqual, Condition::Greater,
                                    Condition::GreaterEqual, Condition::Less,     Condition::LessEqual};
  return kMirrors[static_cast<std::size_t>(condition)];
}

// The opposite condition. Not so for an ordering of floats, where a NaN fails both.
constexpr Condition Negated(Condition condition) {
  constexpr Condition kOpposites[] = {Condition::NotEqual, Condition::Equal,     Condition::GreaterEqual,
                                      Condition::Greater,  Condition::LessEqual, Condition::Less};
  return kOpposites[static_cast<std::size_t>(condition)];
}

// C's promotion: the type in which a value is computed with.
constexpr Scalar Promoted(Scalar type) { return type < Scalar::I32 ? Scalar::I32 : type; }
// C's usual arithmetic conversions. The order of Scalar is their order of rank.
constexpr Scalar CommonType(Scalar left, Scalar right) { return Promoted(left > right ? left : right); }

// Calls `visit` with a zero of the C++ type for a promoted Scalar.
template <class Visit>
SCRIPTENGINE_ALWAYS_INLINE auto WithType(Scalar type, Visit&& visit) {
  switch (type) {
    case Scalar::U32: return visit(std::uint32_t{});
    case Scalar::I64: return visit(std::int64_t{});
    case Scalar::U64: return visit(std::uint64_t{});
    case Scalar::F32: return visit(float{});
    case Scalar::F64: return visit(double{});
    default: return visit(std::int32_t{});
  }
}

// The x87 rounds to 64 bits first, and a double rounded twice can be wrong in its last bit.
class DoublePrecision {
#if defined(__i386__) && FLT_EVAL_METHOD != 0
 public:
  DoublePrecision() {
    __asm__ volatile("fnstcw %0" : "=m"(saved_));
    const auto narrowed = static_cast<std::uint16_t>((saved_ & ~0x300) | 0x200);
    __asm__ volatile("fldcw %0" : : "m"(narrowed) : "memory");
  }
  ~DoublePrecision() { __asm__ volatile("fldcw %0" : : "m"(saved_) : "memory"); }

 private:
  std::uint16_t saved_;
#endif
};

template <class T>
SCRIPTENGINE_ALWAYS_INLINE T ApplyToFloats(Operator operation, T left, T right) {
  switch (operation) {
    case Operator::Add: return left + right;
    case Operator::Subtract: return left - right;
    case Operator::Multiply: return left * right;
    case Operator::Divide: return left / right;
    default: return std::fmod(left, right);
  }
}

// An integer divisor is not zero.
template <class T>
SCRIPTENGINE_ALWAYS_INLINE Slot Apply(Operator operation, Slot leftSlot, Slot rightSlot) {
  const T left = FromSlot<T>(leftSlot);
  const T right = FromSlot<T>(rightSlot);
  if constexpr (std::is_same_v<T, double> && FLT_EVAL_METHOD != 0) {
    [[maybe_unused]] const DoublePrecision precision;
    const volatile T operand = left;
    const volatile T result = ApplyToFloats<T>(operation, operand, right);
    return ToSlot<T>(result);
  } else if constexpr (std::is_floating_point_v<T>) {
    return ToSlot(ApplyToFloats(operation, left, right));
  } else {
    using Bits = std::make_unsigned_t<T>;
    const auto a = static_cast<Bits>(left);
    const auto b = static_cast<Bits>(right);
    const bool negates = std::is_signed_v<T> && right == static_cast<T>(-1);  // The one quotient that can overflow.
    constexpr Bits kShiftMask = sizeof(T) * 8 - 1;
    switch (operation) {
      case Operator::Add: return a + b;
      case Operator::Subtract: return a - b;
      case Operator::Multiply: return a * b;
      case Operator::Divide: return negates ? Bits{0} - a : static_cast<Bits>(left / right);
      case Operator::Modulo: return negates ? Bits{0} : static_cast<Bits>(left % right);
      case Operator::And: return a & b;
      case Operator::Or: return a | b;
      case Operator::Xor: return a ^ b;
      case Operator::ShiftLeft: return static_cast<Bits>(a << (b & kShiftMask));
      case Operator::ShiftRight: return static_cast<Bits>(left >> (b & kShiftMask));
    }
    return 0;
  }
}

template <class T>
SCRIPTENGINE_ALWAYS_INLINE bool Holds(Condition condition, Slot leftSlot, Slot rightSlot) {
  const T left = FromSlot<T>(leftSlot);
  const T right = FromSlot<T>(rightSlot);
  switch (condition) {
    case Condition::Equal: return left == right;
    case Condition::NotEqual: return left != right;
    case Condition::Less: return left < right;
    case Condition::LessEqual: return left <= right;
    case Condition::Greater: return left > right;
    case Condition::GreaterEqual: return left >= right;
  }
  return false;
}

SCRIPTENGINE_NOINLINE inline Slot Evaluate(Operator operation, Scalar type, Slot left, Slot right) {
  return WithType(type, [&](auto zero) { return Apply<decltype(zero)>(operation, left, right); });
}

SCRIPTENGINE_NOINLINE inline bool Evaluate(Condition condition, Scalar type, Slot left, Slot right) {
  return WithType(type, [&](auto zero) { return Holds<decltype(zero)>(condition, left, right); });
}

inline bool IsZero(Scalar type, Slot value) { return Evaluate(Condition::Equal, type, value, 0); }

inline bool DividesByZero(Operator operation, Scalar type, Slot divisor) {
  return (operation == Operator::Divide || operation == Operator::Modulo) && !IsFloat(type) && IsZero(type, divisor);
}

inline Slot Negate(Scalar type, Slot value) {
  return IsFloat(type) ? value ^ (Slot{1} << (SizeOf(type) * 8 - 1)) : Slot{0} - value;
}

// The low bits of a slot as an integer of that type, spread over all 64.
constexpr Slot Extended(Scalar type, Slot value) {
  const std::size_t spare = 64 - 8 * SizeOf(type);
  if (spare == 64) return 0;
  return IsSigned(type) ? static_cast<Slot>(static_cast<std::int64_t>(value << spare) >> spare)
                        : value << spare >> spare;
}

// As a C++ cast. A float goes only to a float or a bool.
SCRIPTENGINE_NOINLINE inline Slot Convert(Scalar to, Scalar from, Slot value) {
  if (to == Scalar::Bool) return !IsZero(from, value);
  if (!IsFloat(to)) return Extended(to, Extended(from, value));
  return WithType(from, [&](auto zero) {
    const auto number = FromSlot<decltype(zero)>(value);
    return to == Scalar::F32 ? ToSlot(static_cast<float>(number)) : ToSlot(static_cast<double>(number));
  });
}

template <class T>
SCRIPTENGINE_ALWAYS_INLINE Slot LoadAs(const void* address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return ToSlot(value);
}

template <class T>
SCRIPTENGINE_ALWAYS_INLINE void StoreAs(void* address, Slot slot) {
  const T value = static_cast<T>(slot);
  std::memcpy(address, &value, sizeof value);
}

// The address need not be aligned. Any byte but 0 is a true bool.
inline Slot LoadScalar(Scalar type, const void* address) {
  switch (SizeOf(type)) {
    case 1:
      return type == Scalar::Bool ? LoadAs<std::uint8_t>(address) != 0 : Extended(type, LoadAs<std::uint8_t>(address));
    case 2: return Extended(type, LoadAs<std::uint16_t>(address));
    case 4: return LoadAs<std::uint32_t>(address);
    default: return LoadAs<std::uint64_t>(address);
  }
}

inline void StoreScalar(Scalar type, void* address, Slot value) {
  switch (SizeOf(type)) {
    case 1: return StoreAs<std::uint8_t>(address, value);
    case 2: return StoreAs<std::uint16_t>(address, value);
    case 4: return StoreAs<std::uint32_t>(address, value);
    default: return StoreAs<std::uint64_t>(address, value);
  }
}

}  // namespace scriptengine::detail

// ---- binding/type_rules.h ----
// Compares types and words them for messages.

#include <cstring>
#include <string>
#include <string_view>

namespace scriptengine::detail {

inline const Type* NumberType(Scalar scalar) {
  static constexpr const Type* kTypes[] = {TypeOf<void>(),          TypeOf<bool>(),          TypeOf<std::int8_t>(),
                                           TypeOf<std::uint8_t>(),  TypeOf<std::int16_t>(),  TypeOf<std::uint16_t>(),
                                           TypeOf<std::int32_t>(),  TypeOf<std::uint32_t>(), TypeOf<std::int64_t>(),
                                           TypeOf<std::uint64_t>(), TypeOf<float>(),         TypeOf<double>()};
  return kTypes[static_cast<std::size_t>(scalar)];
}

inline std::string_view ScalarName(Scalar scalar) {
  static constexpr const char* kNames[] = {"void", "bool", "int8",  "uint8",  "short", "ushort",
                                           "int",  "uint", "int64", "uint64", "float", "double"};
  return kNames[static_cast<std::size_t>(scalar)];
}

// The class's name, cut out of the text that Spelling gave.
inline std::string_view ObjectName(const Type& type) {
  const std::string_view text = type.spelling;
  if (const std::size_t at = text.find("T = "); at != text.npos) return text.substr(at + 4, text.size() - at - 5);
  if (const std::size_t at = text.find("Spelling<"); at != text.npos) return text.substr(at + 9, text.size() - at - 16);
  return text;
}

inline bool SameType(const Type& left, const Type& right);

// Whether the two take and give the same slots. A std::string and a std::string_view do.
inline bool SameSlots(const Signature& left, const Signature& right) {
  const auto same = [](const Type& a, const Type& b) { return (a.IsString() && b.IsString()) || SameType(a, b); };
  if (left.count != right.count || left.variadic != right.variadic || !same(*left.result, *right.result)) return false;
  for (std::uint32_t index = 0; index < left.count; ++index) {
    if (!same(*left.parameters[index], *right.parameters[index])) return false;
  }
  return true;
}

// Whether a pointer to the one may be called as the other.
inline bool SameCode(const Signature& left, const Signature& right) {
  if (left.convention != right.convention || !SameSlots(left, right)) return false;
  if (!left.spelling || !right.spelling) return left.spelling == right.spelling;
  return std::strcmp(left.spelling, right.spelling) == 0;
}

inline bool SameType(const Type& left, const Type& right) {
  if (&left == &right) return true;
  if (left.kind != right.kind || left.scalar != right.scalar || left.toConst != right.toConst) return false;
  if (left.size != right.size && left.size != 0 && right.size != 0) return false;
  if (left.element) return SameType(*left.element, *right.element);
  if (left.kind == TypeKind::Code) return SameCode(*left.signature, *right.signature);
  if (left.kind == TypeKind::Callback) return SameSlots(*left.signature, *right.signature);
  if (left.kind != TypeKind::Object) return true;
  // Two files may each have a private class of one name, and neither can be shared with a library.
  const std::string_view name = ObjectName(left);
  const bool isPrivate = name.find("anonymous}") != name.npos || name.find("anonymous namespace") != name.npos;
  return !isPrivate && name == ObjectName(right);
}

inline const Type& Innermost(const Type& type) {
  return type.kind == TypeKind::Array ? Innermost(*type.element) : type;
}

inline bool IsByte(const Type& type) {
  return type.kind == TypeKind::Number && (type.scalar == Scalar::I8 || type.scalar == Scalar::U8);
}

inline std::string SignatureText(std::string_view name, const Signature& signature);

SCRIPTENGINE_COLD inline std::string TypeText(const Type& type) {
  switch (type.kind) {
    case TypeKind::Pointer:
    case TypeKind::Reference:
      if (type.element->kind == TypeKind::Code) return SignatureText("(*)", *type.element->signature);
      return Join(type.toConst && !type.element->IsAddress() ? "const " : "", TypeText(*type.element),
                  type.toConst && type.element->IsAddress() ? " const" : "",
                  type.kind == TypeKind::Pointer ? "*" : "&");
    case TypeKind::String: return "std::string";
    case TypeKind::StringView: return "std::string_view";
    case TypeKind::Object: return std::string(ObjectName(type));
    case TypeKind::Callback: return Join("function<", SignatureText("", *type.signature), ">");
    case TypeKind::Pause: return "Pause";
    case TypeKind::Array:
      return Join(TypeText(*type.element), "[", type.element->size ? type.size / type.element->size : 0, "]");
    case TypeKind::Code: return SignatureText("", *type.signature);
    case TypeKind::Void:
    case TypeKind::Number: break;
  }
  return std::string(type.isCharacter ? "char" : ScalarName(type.scalar));
}

inline std::string_view ConventionPrefix(Convention convention) {
  static constexpr const char* kPrefixes[] = {"", "stdcall ", "fastcall ", "thiscall "};
  return kPrefixes[static_cast<std::size_t>(convention)];
}

// "int Name(float, const char*)".
inline std::string SignatureText(std::string_view name, const Signature& signature) {
  std::string text =
      Join(ConventionPrefix(signature.convention), TypeText(*signature.result), name.empty() ? "" : " ", name, "(");
  for (std::uint32_t index = 0; index < signature.count; ++index) {
    text += Join(index > 0 ? ", " : "", TypeText(*signature.parameters[index]));
  }
  return Join(text, !signature.variadic ? "" : signature.count > 0 ? ", ..." : "...", ")");
}

}  // namespace scriptengine::detail

// ---- binding/host_types.h ----
// What one engine has learnt about the host's types: which classes derive from which, and a number for each type
// that a stack value may need to remember in its hostType.

#include <algorithm>
#include <cstdint>
#include <forward_list>
#include <functional>
#include <utility>

namespace scriptengine::detail {

struct BaseClass {
  const Type* derived;
  const Type* base;
  void* (*upcast)(void*);  // Keeps null.
};

class HostTypes {
 public:
  explicit HostTypes(Memory& memory) : bases_(memory), made_(memory), pointers_(memory), numbers_(memory) {}

  void AddBase(const BaseClass& relation) {
    if (!Derives(*relation.derived, *relation.base)) bases_.push_back(relation);
  }

  const Vector<BaseClass>& Bases() const { return bases_; }

  // Gives `step` each registered step on the way from a class to its base, in order.
  template <class Step>
  bool WalkToBase(const Type& derived, const Type& base, Step&& step) const {
    for (const BaseClass& relation : bases_) {
      if (!SameType(*relation.base, base)) continue;
      if (SameType(*relation.derived, derived) || WalkToBase(derived, *relation.derived, step)) {
        step(relation);
        return true;
      }
    }
    return false;
  }

  bool Derives(const Type& derived, const Type& base) const {
    return WalkToBase(derived, base, [](const BaseClass&) {});
  }

  // Whether a pointer to `from` may be passed as a pointer to `to`, const aside.
  bool Converts(const Type& from, const Type& to) const {
    if (from.kind == TypeKind::Code || to.kind == TypeKind::Code) return SameType(from, to);
    if (from.kind == TypeKind::Void || to.kind == TypeKind::Void || (IsByte(from) && IsByte(to))) return true;
    if (from.kind == TypeKind::Pointer && to.kind == TypeKind::Pointer) {
      // An out-parameter may fill a script's untyped pointer, and a typed pointer may be filled as a void*.
      if (from.element->kind == TypeKind::Void || to.element->kind == TypeKind::Void) return true;
      return SameType(*from.element, *to.element);
    }
    return SameType(Innermost(from), Innermost(to)) || Derives(from, to);
  }

  void* Upcast(const Type& from, const Type& to, void* address) const {
    if (to.kind == TypeKind::Object && &from != &to) {
      WalkToBase(from, to, [&](const BaseClass& step) { address = step.upcast(address); });
    }
    return address;
  }

  // The hostType of a pointer to `element`, or of a userdata that holds one. Never 0. A number's is its Scalar.
  std::uint32_t NumberOf(const Type& element, bool toConst) {
    auto place = std::lower_bound(numbers_.begin(), numbers_.end(), &element,
                                  [](const auto& entry, const Type* type) { return std::less<>()(entry.first, type); });
    if (place == numbers_.end() || place->first != &element) {
      for (const bool constant : {false, true}) {
        Type& pointer = made_.emplace_front(*TypeOf<void*>());
        pointer.element = &element;
        pointer.toConst = constant;
        pointers_.push_back(&pointer);
      }
      place = numbers_.insert(place, {&element, Count(pointers_) - 1});
    }
    return place->second + toConst;
  }

  const Type& PointerAt(std::uint32_t number) const { return number == 0 ? *TypeOf<void*>() : *pointers_[number - 1]; }
  const Type& PointerTo(const Type& element, bool toConst) { return PointerAt(NumberOf(element, toConst)); }

 private:
  Vector<BaseClass> bases_;
  std::forward_list<Type, ContainerAllocator<Type>> made_;
  Vector<const Type*> pointers_;
  Vector<std::pair<const Type*, std::uint32_t>> numbers_;  // By the element's address.
};

}  // namespace scriptengine::detail

// ---- support/sources.h ----
// The text of a program's files. One 32-bit Position names any byte of any of them, and becomes a file, line and
// column only when a diagnostic needs it. Each text is followed by a zero byte and never moves.

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <limits>
#include <string>
#include <string_view>

namespace scriptengine::detail {

using Position = std::uint32_t;
constexpr Position kNowhere = 0;

struct SourceFile {
  std::string_view name;
  std::string_view text;  // Without a BOM.
  Position start;         // Of the first byte of the text.

  Position PositionOf(const char* at) const { return start + static_cast<Position>(at - text.data()); }
};

class Sources {
 public:
  explicit Sources(Memory& memory) : memory_(memory), files_(memory) {}
  Sources(const Sources&) = delete;
  Sources& operator=(const Sources&) = delete;
  ~Sources() {
    for (const SourceFile& file : files_) {
      memory_.Release(const_cast<char*>(file.name.data()), file.name.size() + file.text.size() + 1);
    }
  }

  // Keeps a copy of the text. Refuses UTF-16 and a text over the limit.
  Result<SourceFile> Add(std::string_view name, std::string_view text, const Limits& limits) {
    if (text.size() > limits.sourceBytes || text.size() >= std::numeric_limits<Position>::max() - next_) {
      return Refuse(name, ErrorKind::Limit,
                    Join("the source is too large (limits.sourceBytes is ", limits.sourceBytes, ")"));
    }
    if (LooksLikeUtf16(text)) return Refuse(name, ErrorKind::Compile, "the file is saved as UTF-16; save it as UTF-8");
    if (StartsWith(text, "\xEF\xBB\xBF")) text.remove_prefix(3);
    auto* copy = static_cast<char*>(memory_.Allocate(name.size() + text.size() + 1));
    if (!copy) return memory_.Exhausted();
    *std::copy(text.begin(), text.end(), std::copy(name.begin(), name.end(), copy)) = '\0';
    files_.push_back({{copy, name.size()}, {copy + name.size(), text.size()}, next_});
    next_ += Count(text) + 1;
    return files_.back();
  }

  const Vector<SourceFile>& Files() const { return files_; }

  const SourceFile& FileAt(Position position) const {
    const auto after = std::upper_bound(files_.begin(), files_.end(), position,
                                        [](Position wanted, const SourceFile& file) { return wanted < file.start; });
    return *(after - 1);
  }

  // Counts on from the last answer, so that a run of warnings in source order costs one pass over the file.
  int LineAt(Position position) const {
    const SourceFile& file = FileAt(position);
    if (countedTo_ < file.start || countedTo_ > position) {
      countedTo_ = file.start;
      countedLine_ = 1;
    }
    for (; countedTo_ < position; ++countedTo_) countedLine_ += EndsLine(file.text.data() + (countedTo_ - file.start));
    return countedLine_;
  }

  // Fills in the file, line, column and source line.
  SCRIPTENGINE_COLD void Locate(Diagnostic& diagnostic, Position position) const {
    if (position == kNowhere) return;
    const SourceFile& file = FileAt(position);
    const std::size_t offset = position - file.start;
    std::size_t begin = offset;
    while (begin > 0 && !EndsLine(file.text.data() + begin - 1)) --begin;
    diagnostic.file = file.name;
    diagnostic.line = LineAt(position);
    diagnostic.column = 1;
    std::size_t shown = begin;
    for (std::size_t at = begin; at < offset; at += CharacterLength(file.text.substr(at))) {
      ++diagnostic.column;
      if (offset - begin > 2 * kContext && offset - at >= kContext) shown = at;
    }
    std::size_t end = offset;
    while (end < file.text.size() && end - offset < 2 * kContext && file.text[end] != '\n' && file.text[end] != '\r') {
      end += CharacterLength(file.text.substr(end));
    }
    diagnostic.sourceLine = file.text.substr(shown, end - shown);
    for (char& character : diagnostic.sourceLine) {
      if (static_cast<unsigned char>(character) < ' ' && character != '\t') character = ' ';  // No terminal escapes.
    }
    diagnostic.caretOffset = static_cast<int>(offset - shown);
  }

 private:
  static constexpr std::size_t kContext = 80;

  static bool EndsLine(const char* at) { return *at == '\n' || (*at == '\r' && at[1] != '\n'); }

  static bool LooksLikeUtf16(std::string_view text) {
    if (StartsWith(text, "\xFF\xFE") || StartsWith(text, "\xFE\xFF")) return true;
    return text.size() >= 4 && (text[0] == 0) == (text[2] == 0) && (text[1] == 0) == (text[3] == 0) &&
           (text[0] == 0) != (text[1] == 0);
  }

  SCRIPTENGINE_COLD static Failure Refuse(std::string_view name, ErrorKind kind, std::string message) {
    Failure failure = Fail(kind, std::move(message));
    DiagnosticOf(failure).file = name;
    return failure;
  }

  Memory& memory_;
  Vector<SourceFile> files_;
  Position next_ = 1;
  mutable Position countedTo_ = kNowhere;
  mutable int countedLine_ = 1;
};

}  // namespace scriptengine::detail

// ---- binding/runtime.h ----
// The state that running code shares with its engine. A failure is never thrown: it is left pending here, each frame
// on the way out adds itself to the backtrace, and the entry from the host takes it.

#include <atomic>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace scriptengine::detail {

// What each kind of Native is, in Native::role.
enum class Role : std::uint8_t { Other, TypedFunction, EntryPoint, Builtin, Variable, Instance, Coroutine };

inline Role RoleOf(const Value& value) {
  const Native* native = AsNative(value);
  return native ? static_cast<Role>(native->role) : Role::Other;
}

// The words that generated code reads and writes. They outlive Engine::Close, so that Interrupt is always safe.
struct RunState {
  static constexpr std::uintptr_t kInterrupted = std::numeric_limits<std::uintptr_t>::max();

  // The lowest address the native stack may reach. Interrupt raises it, so that one comparison polls for both.
  std::atomic<std::uintptr_t> stackLimit{0};
  std::int64_t budgetLeft = 0;  // Counted down only if there is a budget; spent once it is below 0.
  std::int32_t depthLeft = 0;   // Script calls that may still nest; too deep once it is below 0.
  bool failed = false;
  bool pausing = false;           // The host function just called wants the coroutine suspended.
  std::int64_t budget = 0;        // What a run starts with,
  std::uintptr_t stackBytes = 0;  // and the native stack that it may take.
  Value last;                     // The sequence language's last result.
  Slot arguments[kMostSlots];     // For a back end to pass the script arguments that it has no registers for.
};

// The failures that back ends detect by themselves.
enum class Trap : std::uint8_t { StackLimit, Budget, CallDepth, DivisionByZero, IndexOutOfRange };

// Undoes something if the run fails before the script pops it again.
struct Cleanup {
  void (*undo)(Runtime& runtime, void* subject);
  void* subject;
};

// One entry into script code from outside it. See binding/run_scope.h.
struct RunLink {
  // The runtime as a nested entry finds it. The outermost always finds the same, so it notes nothing.
  struct Found {
    int level;
    std::int32_t depthLeft;
    std::ptrdiff_t kept;
    std::size_t cleanups;
    Value last;
  };

  RunLink(Object* running, Object* of, void* with) : code(running), owner(of), context(with) {}

  Object* code;  // Kept alive, as is `owner`.
  Object* owner;
  void* context;  // For the front end whose code this entry runs.
  RunLink* outer = nullptr;
  union {
    Found found;
  };
};

class Runtime final : public Native {
 public:
  Runtime(Heap& owner, RunState& words, const Options& settings)
      : heap(owner),
        state(words),
        options(settings),
        types(owner.GetMemory()),
        cleanups(owner.GetMemory()),
        anchors(owner.GetMemory()) {
    state.depthLeft = options.limits.callDepth;
    state.budget =
        static_cast<std::int64_t>(std::min<std::uint64_t>(options.budget, std::numeric_limits<std::int64_t>::max()));
    state.stackBytes = options.limits.nativeStackBytes;
  }

  static Runtime& Of(Heap& heap) { return *static_cast<Runtime*>(heap.owner); }

  void Trace(Heap&) override {
    heap.Mark(thread);
    heap.Mark(fresh);
    heap.Mark(growingFor_);
    heap.Mark(state.last);
    for (Object* anchor : anchors) heap.Mark(anchor);
    for (const RunLink* entry = scope; entry; entry = entry->outer) {
      heap.Mark(entry->code);
      heap.Mark(entry->owner);
      if (entry->outer) heap.Mark(entry->found.last);
    }
  }

  // The first failure stands.
  SCRIPTENGINE_COLD void Fail(Failure failure) {
    if (!std::exchange(state.failed, true)) failure_ = std::move(failure);
  }
  SCRIPTENGINE_COLD void Fail(std::string message, ErrorKind kind = ErrorKind::Runtime) {
    Fail(detail::Fail(kind, std::move(message)));
  }
  SCRIPTENGINE_COLD void OutOfMemory() { Fail(heap.GetMemory().Exhausted()); }

  // Runs the body, and makes a failure of anything that it throws.
  template <class Body>
  SCRIPTENGINE_ALWAYS_INLINE void Guarding(Body&& body) {
#if SCRIPTENGINE_EXCEPTIONS
    try {
      body();
    } catch (...) {
      FailByException();
    }
#else
    body();
#endif
  }

  SCRIPTENGINE_COLD void Raise(Trap trap, std::int32_t index = 0, std::int32_t size = 0) {
    const Limits& limits = options.limits;
    switch (trap) {
      case Trap::StackLimit:
        if (Interrupted()) return Fail("the run was interrupted", ErrorKind::Interrupted);
        return Fail(Join("calls nest too deeply for the native stack (limits.nativeStackBytes is ",
                         limits.nativeStackBytes, ")"),
                    ErrorKind::Limit);
      case Trap::Budget:
        return Fail(Join("the run used up its budget of ", options.budget, " backward jumps and calls"),
                    ErrorKind::Budget);
      case Trap::CallDepth:
        return Fail(Join("calls nest too deeply (limits.callDepth is ", limits.callDepth, ")"), ErrorKind::Limit);
      case Trap::DivisionByZero: return Fail("division by zero");
      case Trap::IndexOutOfRange: return Fail(Join("index ", index, " is out of range for an array of ", size));
    }
  }

  bool Interrupted() const { return state.stackLimit.load(std::memory_order_relaxed) == RunState::kInterrupted; }

  // Spends one backward jump or script call. False if that ends the run.
  bool Poll() {
    if (SCRIPTENGINE_UNLIKELY(Interrupted())) return Raise(Trap::StackLimit), false;
    if (SCRIPTENGINE_UNLIKELY(options.budget != 0) && --state.budgetLeft < 0) return Raise(Trap::Budget), false;
    return true;
  }

  // Adds a call to the pending failure's backtrace, innermost first.
  SCRIPTENGINE_COLD void AddFrame(const Sources& sources, std::string_view function, Position position) {
    if (position != kNowhere) frames_.push_back({&sources, function, position});
  }

  // Turns the frames into text. Their programs must still be alive, so each RunScope does this as it ends.
  SCRIPTENGINE_COLD void SettleFrames() {
    Diagnostic& diagnostic = DiagnosticOf(*failure_);
    std::vector<BacktraceFrame>& trace = diagnostic.backtrace;
    if (diagnostic.line == 0 && !frames_.empty()) frames_[0].sources->Locate(diagnostic, frames_[0].position);
    for (std::size_t index = 0; index < frames_.size(); ++index) {
      if (trace.size() >= kFramesAtEachEnd && frames_.size() - index > kFramesAtEachEnd) {
        ++trace[kFramesAtEachEnd - 1].omittedAfter;
        continue;
      }
      const Frame& frame = frames_[index];
      trace.push_back({std::string(frame.function), std::string(frame.sources->FileAt(frame.position).name),
                       frame.sources->LineAt(frame.position)});
      if (trace.size() > 2 * kFramesAtEachEnd) {
        trace.erase(trace.begin() + kFramesAtEachEnd);
        ++trace[kFramesAtEachEnd - 1].omittedAfter;
      }
    }
    frames_ = {};
  }

  // Ends the pending failure and gives it, not yet reported.
  SCRIPTENGINE_COLD Failure TakeFailure() {
    SettleFrames();
    state.failed = false;
    return *std::exchange(failure_, std::nullopt);
  }

  // Puts a value on the running thread, where the collector sees it.
  bool Keep(const Value& value) {
    if (SCRIPTENGINE_UNLIKELY(thread->top == thread->limit) && !Grow(value)) return false;
    *thread->top++ = value;
    return true;
  }
  void Drop(std::size_t count) { thread->top -= count; }

  // Null, with the failure pending, if there is no memory. The string is safe until the next one is made.
  String* NewText(std::string_view text) {
    heap.StepWithoutFinalizers();
    String* string = heap.Intern(text);
    if (!string) return OutOfMemory(), nullptr;
    fresh = Value::Of(Tag::String, string);
    return string;
  }

  Heap& heap;
  RunState& state;
  const Options& options;
  HostTypes types;
  Thread* thread = nullptr;  // Holds the temporaries of the run or coroutine in progress. Set by the engine.
  RunLink* scope = nullptr;  // The innermost entry from the host.
  Value fresh;               // The newest string or object that a host function returned.
  int coroutines = 0;        // How many are running.
  Vector<Cleanup> cleanups;
  Vector<Object*> anchors;  // What the engine and its back end keep for good.

 private:
  static constexpr std::size_t kFramesAtEachEnd = 10;

  struct Frame {
    const Sources* sources;
    std::string_view function;
    Position position;
  };

#if SCRIPTENGINE_EXCEPTIONS
  SCRIPTENGINE_COLD void FailByException() {
    Catching([] { throw; }, [&](Failure failure) { Fail(std::move(failure)); });
  }
#endif

  SCRIPTENGINE_NOINLINE bool Grow(const Value& pending) {
    growingFor_ = pending;
    const bool grown = heap.Reserve(*thread, 1);
    growingFor_ = {};
    if (!grown) OutOfMemory();
    return grown;
  }

  std::optional<Failure> failure_;
  std::vector<Frame> frames_;
  Value growingFor_;
};

}  // namespace scriptengine::detail

// ---- binding/typed_function.h ----
// A function with a C++ signature as a value: a registered host function, a script's label or a Daedalus function.

#include <cstddef>
#include <string_view>

namespace scriptengine::detail {

SCRIPTENGINE_COLD inline Fault* ReportPending(Runtime& runtime) {
  return CopyFault(*Access::FaultOf(runtime.heap.GetReporter().Report(runtime.TakeFailure())));
}

SCRIPTENGINE_ALWAYS_INLINE CallOutcome OutcomeOfCall(Runtime& runtime, Slot result) {
  return {result, SCRIPTENGINE_UNLIKELY(runtime.state.failed) ? ReportPending(runtime) : nullptr};
}

CallOutcome CallFromHost(const Callee& callee, const Slot* arguments);

class TypedFunction : public Native, public Callee {
 public:
  TypedFunction(const Callee& callee, Runtime& owner) : Callee(callee) {
    runtime = &owner;
    fromHost = &CallFromHost;
    role = static_cast<std::uint8_t>(Role::TypedFunction);
  }

  // Converts the arguments on the stack, each checked, and pushes the result.
  int Call(Stack& stack) override;

  Value AsValue() { return Value::Of(Tag::Function, this); }

  // Whether `address` is the function itself, fit to hand to C.
  bool IsPlainCode() const { return address && !closure && !entersScript; }
};

inline TypedFunction* AsTypedFunction(const Value& value) {
  const Role role = RoleOf(value);
  return role == Role::TypedFunction || role == Role::EntryPoint ? static_cast<TypedFunction*>(AsNative(value))
                                                                 : nullptr;
}

}  // namespace scriptengine::detail

// ---- binding/variable.h ----
// Bytes that scripts know by name: a variable that the host registered, or a buffer that a script made.

#include <cstddef>
#include <cstring>
#include <string>

namespace scriptengine::detail {

enum class Shape : std::uint8_t {
  One,      // One value of `type`.
  Array,    // Values of `type`, side by side.
  Text,     // Characters up to a zero.
  Raw,      // No type. If `type` is a number, they were written as a list of those.
  Dynamic,  // Whatever was last saved in it, which is known only at run time.
};

struct Layout {
  Shape shape = Shape::Raw;
  const Type* type = TypeOf<void>();

  bool HoldsOne(TypeKind kind) const { return shape == Shape::One && type->kind == kind; }
  bool HoldsString() const { return shape == Shape::One && type->IsString(); }
  bool IsTrivial() const { return type->isTrivial || type->kind == TypeKind::Void; }
  bool operator==(const Layout& other) const { return shape == other.shape && SameType(*type, *other.type); }
};

class Variable final : public Native {
 public:
  explicit Variable(Memory& memory) : referents(memory) { role = static_cast<std::uint8_t>(Role::Variable); }
  ~Variable() override {
    if (owned) referents.get_allocator().memory->Release(bytes, size + 1);
  }

  // A zeroed buffer, or null if there is no memory. A hidden zero follows it, so it is always safe to read as text.
  static Variable* NewBuffer(Heap& heap, std::size_t size, Layout layout) {
    void* block = heap.AllocateBytes(size + 1);
    Variable* buffer = block ? heap.New<Variable>(heap.GetMemory()) : nullptr;
    if (!buffer) return heap.GetMemory().Release(block, size + 1), nullptr;
    buffer->bytes = static_cast<char*>(std::memset(block, 0, size + 1));
    buffer->size = size;
    buffer->layout = layout;
    buffer->owned = true;
    return buffer;
  }

  void* Address() override { return bytes; }
  void Trace(Heap& heap) override {
    heap.Mark(held);
    for (Object* referent : referents) heap.Mark(referent);
  }

  Value AsValue() { return Value::Of(Tag::Userdata, this); }

  // What it holds now. A Dynamic one that holds a stack value stays Dynamic.
  Layout Current() const { return saved.shape == Shape::Raw && layout.shape != Shape::Dynamic ? layout : saved; }

  // The characters of text or of a string. A host's array need not end in a zero.
  std::string_view Characters(Layout as) const {
    if (as.HoldsOne(TypeKind::String)) return *reinterpret_cast<const std::string*>(bytes);
    if (as.HoldsOne(TypeKind::StringView)) return *reinterpret_cast<const std::string_view*>(bytes);
    const std::string_view all(bytes, size);
    return all.substr(0, all.find('\0'));
  }

  char* bytes = nullptr;
  std::size_t size = 0;  // 0 for a host's object of incomplete type.
  Layout layout;
  Layout saved;  // Of the last value that was saved with its type known only at run time.
  bool readOnly = false;
  bool owned = false;
  Value held;                 // A saved stack value.
  Vector<Object*> referents;  // What the addresses in a list point to.
};

inline Variable* AsVariable(const Value& value) {
  return RoleOf(value) == Role::Variable ? static_cast<Variable*>(AsNative(value)) : nullptr;
}

SCRIPTENGINE_COLD inline std::string LayoutText(Layout layout, std::size_t size) {
  switch (layout.shape) {
    case Shape::One: return TypeText(*layout.type);
    case Shape::Array: return Join("an array of ", TypeText(*layout.type));
    case Shape::Text: return "text";
    case Shape::Raw:
    case Shape::Dynamic: break;
  }
  if (layout.type->kind == TypeKind::Number) return Join("a list of ", TypeText(*layout.type));
  return Plural(size, "raw byte");
}

// Whether the address of such bytes may go where a pointer or reference to `wanted` is expected, const aside.
inline bool AddressFits(const HostTypes& types, Layout layout, std::size_t size, const Type& wanted) {
  if (wanted.kind == TypeKind::Void) return true;
  if (layout.shape == Shape::Raw) {
    const bool otherNumbers = layout.type->kind == TypeKind::Number && Innermost(wanted).kind == TypeKind::Number &&
                              !SameType(*layout.type, Innermost(wanted));
    return wanted.isTrivial && wanted.size <= size && !otherNumbers;
  }
  return types.Converts(*layout.type, wanted) && (wanted.kind != TypeKind::Array || wanted.size <= size);
}

// Whether a variable that holds a pointer gives its address to this parameter, and not its value.
inline bool WantsAddressOfPointer(const HostTypes& types, const Type& held, const Type& wanted) {
  if (wanted.kind != TypeKind::Pointer) return false;
  return held.element->kind != TypeKind::Pointer || !types.Converts(*held.element, wanted);
}

}  // namespace scriptengine::detail

// ---- binding/convert.h ----
// Converts between stack values and typed slots, by the rules that the compilers apply where they know the types.

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>

namespace scriptengine::detail {

// For a script, nil is zero and a number that came from C++ converts as its C++ type would. A call through the
// stack has neither rule: every number must fit.
enum class Rules { Script, Stack };

inline Value NumberValue(Scalar type, Slot slot) {
  if (type == Scalar::Bool) return Value::Boolean(FromSlot<bool>(slot));
  Value value = IsFloat(type) ? Value::Real(FromSlot<double>(Convert(Scalar::F64, type, slot)))
                              : Value::Integer(static_cast<std::int64_t>(Extended(type, slot)));
  value.hostType = static_cast<std::uint32_t>(type);
  return value;
}

// The type in which a number or boolean holds its bits.
inline Scalar CarrierOf(const Value& number) {
  if (number.tag == Tag::Real) return Scalar::F64;
  return number.hostType == static_cast<std::uint32_t>(Scalar::U64) ? Scalar::U64 : Scalar::I64;
}

// The C++ type that a number or boolean came from, or else the one that C would give it as a literal.
inline Scalar NaturalScalar(const Value& number) {
  if (number.tag == Tag::Boolean) return Scalar::Bool;
  if (number.hostType != 0) return static_cast<Scalar>(number.hostType);
  if (number.tag == Tag::Real) return Scalar::F64;
  return Extended(Scalar::I32, number.bits) == number.bits ? Scalar::I32 : Scalar::I64;
}

inline bool IsNumeric(const Value& value) { return value.IsNumber() || value.tag == Tag::Boolean; }

// A known number as another type, unless it does not fit or would lose a fraction. A 32-bit mask fits an int.
inline std::optional<Slot> FitNumber(Scalar to, const Value& number) {
  Scalar from = CarrierOf(number);
  Slot bits = number.bits;
  if (IsFloat(to)) {
    const Slot converted = Convert(to, from, bits);
    const bool overflows =
        to == Scalar::F32 && from == Scalar::F64 && std::isinf(FromSlot<float>(converted)) && !std::isinf(number.real);
    return overflows ? std::nullopt : std::optional(converted);
  }
  if (from == Scalar::F64) {
    if (!(number.real >= -0x1p63 && number.real < 0x1p64) || std::trunc(number.real) != number.real) return {};
    from = number.real < 0 ? Scalar::I64 : Scalar::U64;
    bits = number.real < 0 ? ToSlot(static_cast<std::int64_t>(number.real)) : static_cast<Slot>(number.real);
  }
  if (to == Scalar::Bool) return bits <= 1 ? std::optional(bits) : std::nullopt;
  if (bits >> 63 != 0 && IsSigned(from) != IsSigned(to)) return {};
  const bool fits = Extended(to, bits) == bits || (to == Scalar::I32 && bits >> 32 == 0);
  return fits ? std::optional(Extended(to, bits)) : std::nullopt;
}

// A result's slot as a value. A pointer stays a pointer, also one to characters.
inline Value ToValue(Runtime& runtime, const Type& type, Slot slot) {
  if (type.kind == TypeKind::Number) return NumberValue(type.scalar, slot);
  if (type.IsString()) return Value::Of(Tag::String, FromSlot<String*>(slot));
  Value value;
  if (type.IsAddress()) {
    value = Value::LightUserdata(FromSlot<void*>(slot));
    value.hostType = runtime.types.NumberOf(*type.element, type.toConst);
  } else if (type.kind == TypeKind::Object) {
    value = Value::Of(Tag::Userdata, FromSlot<Userdata*>(slot));
    value.hostType = runtime.types.NumberOf(type, false);
  }
  return value;
}

// The number, pointer or stack value that a variable holds now, or else the variable itself.
inline Value ContentOf(Runtime& runtime, Variable& variable) {
  const Layout layout = variable.Current();
  if (layout.shape == Shape::Dynamic) return variable.held;
  if (!layout.HoldsOne(TypeKind::Number) && !layout.HoldsOne(TypeKind::Pointer)) return variable.AsValue();
  return ToValue(runtime, *layout.type, LoadScalar(layout.type->scalar, variable.bytes));
}

// Where a pointer or userdata points, and at what. `size` is 0 if it is not known.
struct Place {
  void* address;
  Layout layout;
  std::size_t size;
  bool readOnly;
};

inline std::optional<Place> PlaceOf(Runtime& runtime, const Value& value) {
  if (Variable* variable = AsVariable(value)) {
    return Place{variable->bytes, variable->Current(), variable->size, variable->readOnly};
  }
  if (value.tag == Tag::String) {
    const std::string_view text = static_cast<const String*>(value.object)->View();
    return Place{const_cast<char*>(text.data()), {Shape::Text, TypeOf<char>()}, text.size() + 1, true};
  }
  if (value.tag != Tag::LightUserdata && value.tag != Tag::Userdata) return {};
  const Type& pointer = runtime.types.PointerAt(value.hostType);
  Place place = {value.pointer, {Shape::One, pointer.element}, 0, pointer.toConst};
  if (Native* native = AsNative(value)) {
    place.address = native->Address();
    if (value.hostType == 0) place.layout.shape = Shape::Raw;
  } else if (value.tag == Tag::Userdata) {
    auto* block = static_cast<Userdata*>(value.object);
    place = {block->Data(), value.hostType == 0 ? Layout() : place.layout, block->Size(), false};
  }
  return place;
}

inline bool NumberFromValue(const Value& value, Scalar to, Rules rules, Slot& slot) {
  if (value.IsNil()) return slot = 0, rules == Rules::Script || to == Scalar::Bool;
  if (!IsNumeric(value)) return false;
  if (rules == Rules::Script && value.hostType != 0) {
    if (value.tag == Tag::Real && !IsFloat(to)) return false;
    return slot = Convert(to, CarrierOf(value), value.bits), true;
  }
  const std::optional<Slot> fitted = FitNumber(to, value);
  return slot = fitted.value_or(0), fitted.has_value();
}

inline bool AddressFromValue(Runtime& runtime, const Value& value, const Type& to, Slot& slot) {
  const Type& wanted = to.kind == TypeKind::Object ? to : *to.element;
  slot = 0;
  if (value.IsNil() || ((value.tag == Tag::Integer || value.tag == Tag::Boolean) && value.bits == 0)) {
    return to.kind == TypeKind::Pointer;
  }
  if (const TypedFunction* function = AsTypedFunction(value)) {
    slot = ToSlot(function->address);
    return wanted.kind == TypeKind::Code && function->IsPlainCode() &&
           SameCode(*function->signature, *wanted.signature);
  }
  const std::optional<Place> place = PlaceOf(runtime, value);
  if (!place || (place->readOnly && to.IsAddress() && !to.toConst)) return false;
  const std::size_t size = value.tag == Tag::LightUserdata ? wanted.size : place->size;
  if (!AddressFits(runtime.types, place->layout, size, wanted)) return false;
  slot = ToSlot(runtime.types.Upcast(*place->layout.type, wanted, place->address));
  return place->address || to.kind == TypeKind::Pointer;
}

inline bool TextFromValue(Runtime& runtime, const Value& value, Rules rules, Slot* slots) {
  std::string_view text;
  if (value.tag == Tag::String) {
    text = static_cast<const String*>(value.object)->View();
  } else if (const Variable* variable = AsVariable(value)) {
    const Layout layout = variable->Current();
    if (!layout.HoldsString() && layout.shape != Shape::Text && layout.shape != Shape::Raw) return false;
    text = variable->Characters(layout);
  } else if (value.tag == Tag::LightUserdata && IsByte(*runtime.types.PointerAt(value.hostType).element)) {
    if (value.pointer) text = static_cast<const char*>(value.pointer);
  } else if (!value.IsNil() || rules == Rules::Stack) {
    return false;
  }
  slots[0] = ToSlot(text.data());
  slots[1] = text.size();
  return true;
}

// Fills the slots of a parameter. They may point into the value, which the caller keeps alive.
inline bool FromValue(Runtime& runtime, Value value, const Type& to, Rules rules, Slot* slots) {
  if (Variable* variable = AsVariable(value)) {
    const Layout layout = variable->Current();
    if (to.kind == TypeKind::Number && layout.shape == Shape::Raw) {
      return variable->size >= to.size && (*slots = LoadScalar(to.scalar, variable->bytes), true);
    }
    if (layout.HoldsOne(TypeKind::String) && to.IsCharPointer() && to.toConst) {
      return *slots = ToSlot(variable->Characters(layout).data()), true;
    }
    const bool givesAddress =
        to.IsAddress() && layout.shape == Shape::One &&
        (layout.type->kind != TypeKind::Pointer || WantsAddressOfPointer(runtime.types, *layout.type, *to.element));
    if (!givesAddress) value = ContentOf(runtime, *variable);
  }
  if (to.kind == TypeKind::Number) return NumberFromValue(value, to.scalar, rules, *slots);
  if (to.IsString()) return TextFromValue(runtime, value, rules, slots);
  if (to.kind != TypeKind::Callback) return AddressFromValue(runtime, value, to, *slots);
  TypedFunction* function = AsTypedFunction(value);
  *slots = ToSlot(function);
  return function ? SameSlots(*function->signature, *to.signature) : value.IsNil();
}

// How many arguments a function of that many parameters has been given. __unm and __len get their one operand twice.
inline std::size_t ArgumentCount(Stack& stack, std::size_t parameters) {
  const auto count = static_cast<std::size_t>(stack.GetTop());
  return count == 2 && parameters == 1 && StackAccess::At(stack, 1).IsObject() && stack.RawEqual(1, 2) ? 1 : count;
}

// The slot of an argument in a C function's `...`, and its type; Void if the value cannot go there.
inline Scalar VariadicFromValue(Runtime& runtime, Value value, Slot& slot) {
  if (Variable* variable = AsVariable(value)) {
    const Layout layout = variable->Current();
    if (layout.HoldsOne(TypeKind::String)) return slot = ToSlot(variable->Characters(layout).data()), kPointerScalar;
    value = ContentOf(runtime, *variable);
  }
  slot = value.bits;
  if (value.tag == Tag::Real) return Scalar::F64;
  if (IsNumeric(value)) return Promoted(NaturalScalar(value));
  const std::optional<Place> place = PlaceOf(runtime, value);
  slot = place ? ToSlot(place->address) : 0;
  return place || value.IsNil() ? kPointerScalar : Scalar::Void;
}

SCRIPTENGINE_COLD inline std::string ExactNumberText(const Value& number) {
  if (number.tag == Tag::Boolean) return number.bits ? "true" : "false";
  if (number.tag != Tag::Real) return CarrierOf(number) == Scalar::U64 ? Join(number.bits) : Join(number.integer);
  return NaturalScalar(number) == Scalar::F32 ? Join(static_cast<float>(number.real)) : Join(number.real);
}

// What a value is, for a message.
SCRIPTENGINE_COLD inline std::string ValueText(Runtime& runtime, Value value) {
  if (Variable* variable = AsVariable(value)) {
    value = ContentOf(runtime, *variable);
    if (AsVariable(value)) return LayoutText(variable->Current(), variable->size);
  }
  if (const TypedFunction* function = AsTypedFunction(value)) {
    return Join("a function ", SignatureText("", *function->signature));
  }
  if (value.IsNumber()) {
    return Join("the ", value.hostType ? ScalarName(NaturalScalar(value)) : "number", " ", ExactNumberText(value));
  }
  const bool typed = value.tag == Tag::LightUserdata || (value.tag == Tag::Userdata && value.hostType != 0);
  if (typed) return Join(value.pointer ? "a " : "a null ", TypeText(runtime.types.PointerAt(value.hostType)));
  static constexpr const char* kNames[] = {"nil",      "a boolean", "",           "",           "",
                                           "a string", "a table",   "a function", "a userdata", "a thread"};
  return kNames[static_cast<std::size_t>(value.tag)];
}

SCRIPTENGINE_COLD inline std::string MismatchText(Runtime& runtime, const Value& value, const Type& wanted) {
  return Join("expected ", TypeText(wanted), ", but got ", ValueText(runtime, value));
}

}  // namespace scriptengine::detail

// ---- binding/placement.h ----
// Where the platform's C calling conventions put each argument. CallNative and the JIT both ask here, so they agree.

#include <cstdint>

namespace scriptengine::detail {

enum class Abi : std::uint8_t { Unknown, X86, SysV, Win64, Arm64 };

// Apple's and Microsoft's AArch64 place arguments differently from Linux, and x32 has narrow pointers.
#if defined(__i386__) || defined(_M_IX86)
constexpr Abi kAbi = Abi::X86;
#elif defined(_WIN64) && (defined(__x86_64__) || defined(_M_X64)) && !defined(_M_ARM64EC)
constexpr Abi kAbi = Abi::Win64;
#elif defined(__x86_64__) && defined(__LP64__) && !defined(__CYGWIN__)
constexpr Abi kAbi = Abi::SysV;
#elif defined(__AARCH64EL__) && defined(__LP64__) && defined(__linux__)
constexpr Abi kAbi = Abi::Arm64;
#else
constexpr Abi kAbi = Abi::Unknown;
#endif

// What a Win64 caller leaves free under the stack arguments.
constexpr std::uint32_t kShadowBytes = kAbi == Abi::Win64 ? 32 : 0;

struct Placement {
  enum class Kind : std::uint8_t { Integer, Float, Stack };

  Kind kind;
  std::uint32_t index;  // Which argument register of that kind, or how many bytes past the first stack argument.
};

// Gives the places of one call's arguments, from left to right.
class ArgumentPlacer {
 public:
  ArgumentPlacer() = default;
  explicit ArgumentPlacer(const Signature& signature) {
    if (kAbi != Abi::X86 || signature.variadic || signature.convention == Convention::Cdecl) return;
    calleePops_ = true;
    integerLimit_ = signature.convention == Convention::Fastcall ? 2 : signature.convention == Convention::Thiscall;
  }

  Placement Next(Scalar type) {
    if (IsFloat(type)) {
      if (kAbi == Abi::Win64 && integers_ < integerLimit_) return {Placement::Kind::Float, integers_++};
      if (floats_ < kFloatLimit) return {Placement::Kind::Float, floats_++};
    } else if (kAbi == Abi::X86 && SizeOf(type) == 8) {
      if (kWideIntegerEndsRegisters) integers_ = integerLimit_;
    } else if (integers_ < integerLimit_) {
      return {Placement::Kind::Integer, integers_++};
    }
    const std::uint32_t offset = stackBytes_;
    stackBytes_ += kAbi == Abi::X86 && SizeOf(type) <= 4 ? 4U : 8U;
    return {Placement::Kind::Stack, offset};
  }

  std::uint32_t StackBytes() const { return stackBytes_; }
  std::uint32_t PoppedBytes() const { return calleePops_ ? stackBytes_ : 0; }
  std::uint32_t FloatRegisters() const { return floats_; }

 private:
  static constexpr std::uint32_t kFloatLimit = kAbi == Abi::SysV || kAbi == Abi::Arm64 ? 8 : 0;
  // A 64-bit integer of a fastcall goes on the stack. Compilers differ on whether later arguments still get registers.
#if defined(__clang__)
  static constexpr bool kWideIntegerEndsRegisters = __clang_major__ < 16;
#elif defined(_MSC_VER)
  static constexpr bool kWideIntegerEndsRegisters = false;
#else
  static constexpr bool kWideIntegerEndsRegisters = true;
#endif

  std::uint32_t integerLimit_ = kAbi == Abi::SysV ? 6 : kAbi == Abi::Win64 ? 4 : kAbi == Abi::Arm64 ? 8 : 0;
  std::uint32_t integers_ = 0;
  std::uint32_t floats_ = 0;
  std::uint32_t stackBytes_ = 0;
  bool calleePops_ = false;
};

}  // namespace scriptengine::detail

// ---- binding/native_call.h ----
// Calls a C function whose signature is known only at run time, from plain C++. It fills every argument register and
// more stack words than are needed, through one prototype; the callee reads the ones that are its own.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#if defined(_MSC_VER) && defined(_M_IX86)
#include <malloc.h>
#endif

#if defined(__clang__)
#define SCRIPTENGINE_OTHER_PROTOTYPE SCRIPTENGINE_NOINLINE __attribute__((no_sanitize("function")))
#else
#define SCRIPTENGINE_OTHER_PROTOTYPE SCRIPTENGINE_NOINLINE
#endif

namespace scriptengine::detail {

constexpr bool kNativeCallsKnown = kAbi != Abi::Unknown;

struct NativeArguments {
  static constexpr std::size_t kFewSlots = 8;

  Slot integers[8];
  double floats[8];  // A float rides in the low bits.
  Slot stack[kMostSlots];
  bool startsWithFloat;
};

#if defined(__i386__) || defined(_M_IX86)

// The prototype says that the callee pops all the words. It pops fewer or none, which leaves the stack pointer too
// low, never too high; and a function that has used alloca restores that from its frame pointer.
template <class R, std::size_t... kSlot>
SCRIPTENGINE_OTHER_PROTOTYPE R CallWithStack(CodeAddress address, const NativeArguments& given,
                                             std::index_sequence<kSlot...>) {
  struct Words {
    std::uint32_t words[2 * sizeof...(kSlot)];
  } stack;
  std::memcpy(&stack, given.stack, sizeof stack);
  const volatile std::size_t unknownSize = 1;
#if defined(_MSC_VER)
  using Code = R(__fastcall*)(std::uint32_t, std::uint32_t, Words);
  auto* pinned = static_cast<volatile char*>(_alloca(unknownSize));
#else
  using Code = R(__attribute__((fastcall))*)(std::uint32_t, std::uint32_t, Words);
  auto* pinned = static_cast<volatile char*>(__builtin_alloca(unknownSize));
#endif
  const R result = reinterpret_cast<Code>(address)(FromSlot<std::uint32_t>(given.integers[0]),
                                                   FromSlot<std::uint32_t>(given.integers[1]), stack);
  *pinned = 0;
  return result;
}

#else

template <class R, std::size_t... kSlot>
SCRIPTENGINE_OTHER_PROTOTYPE R CallWithStack(CodeAddress address, const NativeArguments& given,
                                             std::index_sequence<kSlot...>) {
  const Slot* i = given.integers;
  const double* f = given.floats;
  const auto code = reinterpret_cast<R (*)(Slot, ...)>(address);
  if constexpr (kAbi == Abi::Win64) {
    // A variadic double travels in both registers of its position.
    if (!given.startsWithFloat) return code(i[0], f[1], f[2], f[3], given.stack[kSlot]...);
    return reinterpret_cast<R (*)(double, ...)>(address)(f[0], f[1], f[2], f[3], given.stack[kSlot]...);
  } else if constexpr (kAbi == Abi::SysV) {
    return code(i[0], i[1], i[2], i[3], i[4], i[5], f[0], f[1], f[2], f[3], f[4], f[5], f[6], f[7],
                given.stack[kSlot]...);
  } else {
    return code(i[0], i[1], i[2], i[3], i[4], i[5], i[6], i[7], f[0], f[1], f[2], f[3], f[4], f[5], f[6], f[7],
                given.stack[kSlot]...);
  }
}

#endif

template <class R>
R CallReturning(CodeAddress address, NativeArguments& given, std::size_t stackBytes) {
  const bool few = stackBytes <= NativeArguments::kFewSlots * sizeof(Slot);
  const std::size_t passedBytes = (few ? NativeArguments::kFewSlots : kMostSlots) * sizeof(Slot);
  std::memset(reinterpret_cast<char*>(given.stack) + stackBytes, 0, passedBytes - stackBytes);
  return few ? CallWithStack<R>(address, given, std::make_index_sequence<NativeArguments::kFewSlots>())
             : CallWithStack<R>(address, given, std::make_index_sequence<kMostSlots>());
}

// Only if kNativeCallsKnown. There are at most kMostSlots arguments, and the variadic ones are already promoted.
// An exception passes through.
inline Slot CallNative(CodeAddress address, const Signature& signature, const Scalar* types, const Slot* arguments,
                       std::size_t count) {
  NativeArguments given;
  std::memset(&given, 0, offsetof(NativeArguments, stack));
  given.startsWithFloat = count > 0 && IsFloat(types[0]);
  ArgumentPlacer placer(signature);
  for (std::size_t index = 0; index < count; ++index) {
    const Slot bits = Extended(types[index], arguments[index]);
    const Placement place = placer.Next(types[index]);
    if (place.kind == Placement::Kind::Stack) {
      // On x86-32 the next argument overwrites the half that a narrow one does not need.
      std::memcpy(reinterpret_cast<char*>(given.stack) + place.index, &bits, sizeof bits);
      continue;
    }
    if (place.kind == Placement::Kind::Integer) given.integers[place.index] = bits;
    if (place.kind == Placement::Kind::Float || kAbi == Abi::Win64) given.floats[place.index] = FromSlot<double>(bits);
  }
  const Scalar result = signature.result->scalar;
  if (!IsFloat(result)) return Extended(result, CallReturning<Slot>(address, given, placer.StackBytes()));
  const auto real = CallReturning<double>(address, given, placer.StackBytes());
  // The x87 returns a float as a number, not as bits.
  return kAbi == Abi::X86 && result == Scalar::F32 ? ToSlot(static_cast<float>(real)) : Extended(result, ToSlot(real));
}

}  // namespace scriptengine::detail

#undef SCRIPTENGINE_OTHER_PROTOTYPE

// ---- binding/run_scope.h ----
// Starts and ends an entry into script code. The outermost starts the budget and the native stack's allowance. If the
// run fails, its end puts the runtime back as it was found, with the failure still pending.

#include <algorithm>
#include <cstdint>
#include <new>
#include <utility>

namespace scriptengine::detail {

// Under a sanitizer a local may live off the stack; a frame does not.
SCRIPTENGINE_ALWAYS_INLINE std::uintptr_t StackAddress() {
#if defined(__GNUC__)
  return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
#else
  const volatile char local = 0;
  return reinterpret_cast<std::uintptr_t>(&local);
#endif
}

// The link is a variable of its own so that the compiler, which sees its address escape, keeps this in registers.
class RunScope {
 public:
  SCRIPTENGINE_ALWAYS_INLINE RunScope(Runtime& runtime, RunLink& link)
      : RunScope(runtime, link, runtime.scope != nullptr) {}
  // For a caller that knows whether another entry is in progress.
  SCRIPTENGINE_ALWAYS_INLINE RunScope(Runtime& runtime, RunLink& link, bool nested)
      : runtime_(runtime), state_(runtime.state), link_(link), nested_(nested) {
    if (SCRIPTENGINE_UNLIKELY(nested_)) {
      Nest(runtime, link);
      return;
    }
    const std::uintptr_t here = StackAddress();
    runtime.scope = &link;
    state_.budgetLeft = state_.budget;
    state_.stackLimit.store(here - std::min(here, state_.stackBytes), std::memory_order_relaxed);
  }
  RunScope(const RunScope&) = delete;
  RunScope& operator=(const RunScope&) = delete;
  SCRIPTENGINE_ALWAYS_INLINE ~RunScope() {
    if (SCRIPTENGINE_UNLIKELY(state_.failed)) Unwind(runtime_, link_);
    if (SCRIPTENGINE_UNLIKELY(nested_)) CopyValue(state_.last, link_.found.last);
    runtime_.scope = SCRIPTENGINE_UNLIKELY(nested_) ? link_.outer : nullptr;
  }

  // False, with the failure pending, if entries nest too deeply or the run has failed.
  explicit operator bool() const { return !state_.failed; }

 private:
  static RunLink::Found FoundBy(const Runtime& runtime, const RunLink& link) {
    return link.outer ? link.found : RunLink::Found{1, runtime.options.limits.callDepth, 0, 0, {}};
  }

  SCRIPTENGINE_NOINLINE static void Nest(Runtime& runtime, RunLink& link) {
    link.outer = std::exchange(runtime.scope, &link);
    const int level = link.outer->outer ? link.outer->found.level + 1 : 2;
    new (&link.found) RunLink::Found{
        level, runtime.state.depthLeft, runtime.thread->top - runtime.thread->base, runtime.cleanups.size(), {}};
    CopyValue(link.found.last, runtime.state.last);
    const int most = runtime.options.limits.reentryDepth;
    if (level > most) {
      runtime.Fail(Join("the host and scripts call each other too deeply (limits.reentryDepth is ", most, ")"),
                   ErrorKind::Limit);
    } else if (StackAddress() < runtime.state.stackLimit.load(std::memory_order_relaxed)) {
      runtime.Raise(Trap::StackLimit);
    }
  }

  SCRIPTENGINE_COLD static void Unwind(Runtime& runtime, const RunLink& link) {
    const RunLink::Found found = FoundBy(runtime, link);
    runtime.SettleFrames();
    while (runtime.cleanups.size() > found.cleanups) {
      const Cleanup cleanup = runtime.cleanups.back();
      runtime.cleanups.pop_back();
      cleanup.undo(runtime, cleanup.subject);
    }
    runtime.state.depthLeft = found.depthLeft;
    runtime.state.pausing = false;
    runtime.thread->top = runtime.thread->base + found.kept;
  }

  Runtime& runtime_;
  RunState& state_;
  RunLink& link_;
  bool nested_;
};

}  // namespace scriptengine::detail

// ---- binding/call_api.h ----
// The ways into a typed function from the host's side, and the ways back that its thunk uses.

#include <cstring>

namespace scriptengine::detail {

SCRIPTENGINE_API void FailCall(Runtime& runtime, Failure failure) { runtime.Fail(std::move(failure)); }

SCRIPTENGINE_API void PauseCall(Runtime& runtime) { runtime.state.pausing = true; }

SCRIPTENGINE_API Slot ReturnText(Runtime& runtime, std::string_view text) { return ToSlot(runtime.NewText(text)); }

SCRIPTENGINE_API Slot ReturnObject(Runtime& runtime, const void* object, const Type& type) {
  runtime.heap.StepWithoutFinalizers();
  Userdata* copy = runtime.heap.NewUserdata(type.size);
  if (!copy) return runtime.OutOfMemory(), 0;
  std::memcpy(copy->Data(), object, type.size);
  runtime.fresh = Value::Of(Tag::Userdata, copy);
  return ToSlot(copy);
}

SCRIPTENGINE_API const void* ReturnedObject(Slot slot) { return FromSlot<Userdata*>(slot)->Data(); }

SCRIPTENGINE_API Handle HoldFunction(Slot slot, const Callee*& callee) {
  auto* function = FromSlot<TypedFunction*>(slot);
  callee = function;
  return function->runtime->heap.Hold(function->AsValue());
}

SCRIPTENGINE_API Failure EmptyHandle() { return EngineGone(); }

// Runs a host function for a caller that is no script. Any failure is left pending.
template <class Call>
Slot CallOutsideScript(const Callee& callee, Call&& call) {
  Runtime& runtime = *callee.runtime;
  RunLink link(const_cast<TypedFunction*>(static_cast<const TypedFunction*>(&callee)), nullptr, nullptr);
  const RunScope scope(runtime, link);
  Slot result = 0;
  if (scope) runtime.Guarding([&] { result = call(); });
  if (runtime.state.pausing) runtime.Fail("a function that returns a Pause must be called by a script in a coroutine");
  return result;
}

SCRIPTENGINE_NOINLINE inline Slot CallHostFunction(const Callee& callee, const Slot* arguments) {
  return CallOutsideScript(callee, [&] { return callee.thunk(callee, arguments); });
}

SCRIPTENGINE_API CallOutcome CallFromHost(const Callee& callee, const Slot* arguments) {
  Runtime& runtime = *callee.runtime;
  const Slot result = callee.entersScript ? callee.thunk(callee, arguments) : CallHostFunction(callee, arguments);
  return OutcomeOfCall(runtime, result);
}

// Pushes a result for a host that works with the stack, to which a const char* is a string.
inline int PushResult(Stack& stack, Runtime& runtime, const Type& type, Slot slot) {
  if (type.scalar == Scalar::Void) return 0;
  if (!type.IsCharPointer() || !type.toConst) {
    StackAccess::Push(stack, ToValue(runtime, type, slot));
  } else {
    stack.PushString(FromSlot<const char*>(slot));
  }
  return 1;
}

// A script's call comes here only if some argument's type is not known before it runs.
inline Result<Slot> CallWithValues(TypedFunction& function, Stack& stack, std::size_t count) {
  Runtime& runtime = *function.runtime;
  const Signature& signature = *function.signature;
  const auto misuse = [&](const std::string& cause) {
    return Fail(ErrorKind::Runtime, Join(cause, " in a call of ", SignatureText("", signature)));
  };
  if (count < signature.count || (count > signature.count && !signature.variadic)) {
    return misuse(Join("expected ", Plural(signature.count, "argument"), ", but got ", count));
  }
  Slot slots[kMostSlots];
  Scalar types[kMostSlots];
  std::size_t used = 0;
  for (std::size_t index = 0; index < count; ++index) {
    if (used == kMostSlots) return misuse(Join("more than ", kMostSlots, " arguments"));
    const Value value = StackAccess::At(stack, static_cast<int>(index) + 1);
    if (index >= signature.count) {
      types[used] = VariadicFromValue(runtime, value, slots[used]);
      if (types[used++] != Scalar::Void) continue;
      return misuse(Join("argument ", index + 1, ": ", ValueText(runtime, value), " cannot go in '...'"));
    }
    const Type& type = *signature.parameters[index];
    if (!FromValue(runtime, value, type, Rules::Stack, slots + used)) {
      return misuse(Join("argument ", index + 1, ": ", MismatchText(runtime, value, type)));
    }
    types[used] = type.scalar;
    used += type.IsString() ? std::size_t{2} : std::size_t{1};
  }
  Slot result = 0;
  if (signature.variadic) {
    result = CallOutsideScript(function, [&] { return CallNative(function.address, signature, types, slots, used); });
  } else {
    result = function.entersScript ? function.thunk(function, slots) : CallHostFunction(function, slots);
  }
  if (runtime.state.failed) return runtime.TakeFailure();
  return result;
}

SCRIPTENGINE_API int TypedFunction::Call(Stack& stack) {
  const std::size_t count = ArgumentCount(stack, signature->variadic ? kMostSlots : signature->count);
  const Result<Slot> result = CallWithValues(*this, stack, count);
  return result ? PushResult(stack, *runtime, *signature->result, *result)
                : StackAccess::Raise(stack, result.Propagate());
}

}  // namespace scriptengine::detail

// ---- binding/adopt.h ----
// Turns an Offer into the value that the engine stores under its name.

#include <cstddef>
#include <memory>

namespace scriptengine::detail {

// The engine's copy of a function object.
class Closure {
 public:
  explicit Closure(Memory& memory) : memory_(memory) {}
  Closure(const Closure&) = delete;
  Closure& operator=(const Closure&) = delete;
  ~Closure() {
    if (object_) type_->destroy(object_);
    if (block_) memory_.Release(block_, BlockSize(*type_));
  }

  static std::size_t BlockSize(const ClosureType& type) {
    return type.size + (type.alignment > alignof(std::max_align_t) ? type.alignment : 0);
  }

  // Takes over the block, even if the object's constructor throws.
  void* Construct(const ClosureType& type, void* block, void* source) {
    type_ = &type;
    block_ = block;
    std::size_t room = BlockSize(type);
    void* place = std::align(type.alignment, type.size, block, room);
    type.construct(place, source);
    return object_ = place;
  }

  void* Get() const { return object_; }

 private:
  Memory& memory_;
  const ClosureType* type_ = nullptr;
  void* block_ = nullptr;
  void* object_ = nullptr;
};

class TypedClosure final : public TypedFunction {
 public:
  TypedClosure(const Callee& callee, Runtime& owner) : TypedFunction(callee, owner), kept(owner.heap.GetMemory()) {}
  void Bind() { closure = kept.Get(); }

  Closure kept;
};

// An int(Stack&) with captures.
class StackClosure final : public Native {
 public:
  StackClosure(const Callee& callee, Runtime& owner) : kept(owner.heap.GetMemory()), address_(callee.address) {}
  void Bind() {}
  int Call(Stack& stack) override { return reinterpret_cast<int (*)(void*, Stack&)>(address_)(kept.Get(), stack); }

  Closure kept;

 private:
  CodeAddress address_;
};

template <class Made>
Result<Value> AdoptClosure(Runtime& runtime, const Offer& offer) {
  Heap& heap = runtime.heap;
  const std::size_t size = Closure::BlockSize(*offer.closure);
  void* block = heap.AllocateBytes(size);
  Made* made = block ? heap.New<Made>(offer.callee, runtime) : nullptr;
  if (!made) return heap.GetMemory().Release(block, size), heap.GetMemory().Exhausted();
  Result<Value> result = Value::Of(Tag::Function, made);
  Catching([&] { made->kept.Construct(*offer.closure, block, FromSlot<void*>(offer.bits)); },
           [&](Failure failure) { result = std::move(failure); });
  made->Bind();
  return result;
}

inline Result<Value> AdoptStackFunction(Heap& heap, CodeAddress address) {
  Object* function = heap.NewClosure(reinterpret_cast<CFunction>(address), 0);
  if (!function) return heap.GetMemory().Exhausted();
  return Value::Of(Tag::Function, function);
}

inline Variable* AdoptVariable(Heap& heap, const Offer& offer) {
  Variable* variable = heap.New<Variable>(heap.GetMemory());
  if (!variable) return nullptr;
  const Type& type = *offer.type;
  variable->bytes = FromSlot<char*>(offer.bits);
  variable->size = type.size;
  variable->readOnly = offer.readOnly;
  variable->layout = {Shape::One, &type};
  if (type.kind == TypeKind::Array)
    variable->layout = {type.element->isCharacter ? Shape::Text : Shape::Array, type.element};
  return variable;
}

// The value is not rooted: store it before anything else is allocated.
inline Result<Value> Adopt(Runtime& runtime, const Offer& offer) {
  Heap& heap = runtime.heap;
  Value value;
  switch (offer.kind) {
    case Offer::Kind::Null: return Fail(ErrorKind::Usage, "it is null");
    case Offer::Kind::Number: return NumberValue(offer.type->scalar, offer.bits);
    case Offer::Kind::Address:
      return ToValue(runtime, runtime.types.PointerTo(*offer.type, offer.readOnly), offer.bits);
    case Offer::Kind::Held:
      if (const Handle& handle = *FromSlot<const Handle*>(offer.bits); handle.Owner() == &heap)
        return handle.Get()->value;
      return Fail(ErrorKind::Usage, "the handle is empty or belongs to another engine");
    case Offer::Kind::StackFunction:
      return offer.closure ? AdoptClosure<StackClosure>(runtime, offer)
                           : AdoptStackFunction(heap, offer.callee.address);
    case Offer::Kind::Function:
      if (offer.closure) return AdoptClosure<TypedClosure>(runtime, offer);
      if (!offer.callee.thunk && !kNativeCallsKnown) {
        return Fail(ErrorKind::Usage, "variadic functions cannot be called on this platform");
      }
      value = Value::Of(Tag::Function, heap.New<TypedFunction>(offer.callee, runtime));
      break;
    case Offer::Kind::Text:
      value = Value::Of(Tag::String, heap.Intern({FromSlot<const char*>(offer.bits), offer.length}));
      break;
    case Offer::Kind::Variable: value = Value::Of(Tag::Userdata, AdoptVariable(heap, offer)); break;
  }
  if (!value.object) return heap.GetMemory().Exhausted();
  return value;
}

}  // namespace scriptengine::detail

// ---- binding/type_words.h ----
// The words for types that scripts and signatures in text share.

#include <cstdint>
#include <string_view>

namespace scriptengine::detail {

struct TypeWord {
  std::string_view word;
  const Type* type;
};

inline constexpr TypeWord kTypeWords[] = {
    {"bool", TypeOf<bool>()},
    {"char", TypeOf<char>()},
    {"uchar", TypeOf<unsigned char>()},
    {"short", TypeOf<short>()},
    {"ushort", TypeOf<unsigned short>()},
    {"int", TypeOf<int>()},
    {"uint", TypeOf<unsigned>()},
    {"long", TypeOf<long>()},
    {"ulong", TypeOf<unsigned long>()},
    {"int8", TypeOf<std::int8_t>()},
    {"uint8", TypeOf<std::uint8_t>()},
    {"int16", TypeOf<std::int16_t>()},
    {"uint16", TypeOf<std::uint16_t>()},
    {"int32", TypeOf<std::int32_t>()},
    {"uint32", TypeOf<std::uint32_t>()},
    {"int64", TypeOf<std::int64_t>()},
    {"uint64", TypeOf<std::uint64_t>()},
    {"size_t", TypeOf<std::size_t>()},
    {"float", TypeOf<float>()},
    {"double", TypeOf<double>()},
    {"pointer", TypeOf<void*>()},
};

constexpr bool IsWordCharacter(char character) {
  const char upper = AsciiUpper(character);
  return (upper >= 'A' && upper <= 'Z') || IsDigit(upper) || upper == '_' || static_cast<unsigned char>(upper) > 127;
}

// Null if it is no such word.
inline const Type* TypeOfWord(std::string_view word) {
  for (const TypeWord& known : kTypeWords) {
    if (known.word == word) return known.type;
  }
  return nullptr;
}

}  // namespace scriptengine::detail

// ---- support/nearest_name.h ----
// Finds the known name that a misspelt one most likely meant. Ties go to the first in byte order, so the suggestion
// does not depend on the order in which names are offered.

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

namespace scriptengine::detail {

class NearestName {
 public:
  explicit NearestName(std::string_view wanted) : wanted_(wanted), distance_((wanted.size() + 2) / 3) {}

  void Consider(std::string_view name) {
    if (name.size() > kLongest || wanted_.size() > kLongest || name == wanted_) return;
    if (std::max(name.size(), wanted_.size()) - std::min(name.size(), wanted_.size()) > distance_) return;
    const std::size_t distance = Distance(name);
    if (distance >= std::max(name.size(), wanted_.size())) return;  // They have nothing in common.
    if (distance < distance_ || (distance == distance_ && (best_.empty() || name < best_))) {
      distance_ = distance;
      best_ = name;
    }
  }

  // "; did you mean 'Name'?", or nothing.
  std::string Suggestion() const { return best_.empty() ? "" : Join("; did you mean ", Quote(best_), "?"); }

 private:
  static constexpr std::size_t kLongest = 96;

  // Edits between the two, where a swap of neighbours is one edit and letter case is none.
  std::size_t Distance(std::string_view name) const {
    std::size_t rows[3][kLongest + 1] = {};
    for (std::size_t j = 0; j <= name.size(); ++j) rows[0][j] = j;
    const auto same = [&](std::size_t i, std::size_t j) { return AsciiUpper(wanted_[i]) == AsciiUpper(name[j]); };
    for (std::size_t i = 1; i <= wanted_.size(); ++i) {
      std::size_t* row = rows[i % 3];
      const std::size_t* above = rows[(i + 2) % 3];
      row[0] = i;
      for (std::size_t j = 1; j <= name.size(); ++j) {
        row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (same(i - 1, j - 1) ? 0 : 1)});
        if (i > 1 && j > 1 && same(i - 1, j - 2) && same(i - 2, j - 1)) {
          row[j] = std::min(row[j], rows[(i + 1) % 3][j - 2] + 1);
        }
      }
    }
    return rows[wanted_.size() % 3][name.size()];
  }

  std::string_view wanted_;
  std::size_t distance_;
  std::string best_;
};

}  // namespace scriptengine::detail

// ---- binding/signature_text.h ----
// Reads a signature such as "stdcall int(pointer, text, ...)", and makes a C function of it.

#include <string_view>

namespace scriptengine::detail {

// A Signature that owns its list of parameters.
struct OwnedSignature : Signature {
  explicit OwnedSignature(Memory& memory) : types(memory) {}
  OwnedSignature(const OwnedSignature&) = delete;
  OwnedSignature& operator=(const OwnedSignature&) = delete;

  Vector<const Type*> types;
};

// Takes words and marks from the front of a text. After the first error it has nothing more to give.
class SignatureReader {
 public:
  explicit SignatureReader(std::string_view text) : rest_(text) { SkipBlanks(); }
  virtual ~SignatureReader() = default;

  bool ReadSignature(OwnedSignature& signature) {
    signature.convention = ReadConvention();
    signature.result = ReadType();
    return signature.result && ReadParameters(signature);
  }

  bool ReadEnd() { return rest_.empty() || Expected("nothing more"); }

  // After an error: why, and where in the text.
  std::string problem;
  const char* problemAt = nullptr;

 protected:
  Convention ReadConvention() {
    const Convention named = Accept("stdcall")    ? Convention::Stdcall
                             : Accept("fastcall") ? Convention::Fastcall
                             : Accept("thiscall") ? Convention::Thiscall
                                                  : (Accept("cdecl"), Convention::Cdecl);
    return kAbi == Abi::X86 ? named : Convention::Cdecl;
  }

  // Null after an error.
  virtual const Type* ReadType() {
    const std::string_view word = Next();
    const Type* type = word == "void" ? TypeOf<void>() : word == "text" ? TypeOf<const char*>() : TypeOfWord(word);
    if (type) return Accept(word), type;
    if (word.empty() || !IsWordCharacter(word[0])) return Expected("a type"), nullptr;
    NearestName nearest(word);
    for (const TypeWord& known : kTypeWords) nearest.Consider(known.word);
    for (const char* other : {"void", "text", "cdecl", "stdcall", "fastcall", "thiscall"}) nearest.Consider(other);
    const bool fromC = word == "const" || word == "unsigned" || word == "struct";
    return Refuse(Join("unknown type ", Quote(word), fromC ? kAdvice : nearest.Suggestion())), nullptr;
  }

  bool ReadParameters(OwnedSignature& signature) {
    if (!Accept("(")) return Expected("'('");
    for (bool more = Next() != ")"; more; more = Accept(",")) {
      if ((signature.variadic = Accept("..."))) break;
      if (signature.types.size() == kMostSlots)
        return Refuse(Join("a function has at most ", kMostSlots, " parameters"));
      const std::string_view before = rest_;
      const Type* type = ReadType();
      if (!type) return false;
      if (type->kind == TypeKind::Void && Next() != "*") {
        if (signature.types.empty() && Next() == ")") break;
        return rest_ = before, Refuse("a parameter cannot be void");
      }
      signature.types.push_back(type);
      if (Next() == "*") break;
    }
    signature.parameters = signature.types.data();
    signature.count = Count(signature.types);
    if (signature.variadic) signature.convention = Convention::Cdecl;  // As compilers have it: only the caller can pop.
    return Accept(")") || Expected(signature.variadic ? "')'" : "',' or ')'");
  }

  // A word, "...", one other character, or nothing at the end.
  std::string_view Next() const {
    if (StartsWith(rest_, "...")) return rest_.substr(0, 3);
    std::size_t length = 0;
    while (length < rest_.size() && IsWordCharacter(rest_[length])) ++length;
    return rest_.substr(0, length > 0 ? length : 1);
  }

  bool Accept(std::string_view token) {
    if (Next() != token) return false;
    rest_.remove_prefix(token.size());
    SkipBlanks();
    return true;
  }

  bool Expected(std::string_view wanted) {
    if (rest_.empty()) return Refuse(Join("expected ", wanted, ", but the signature ends"));
    return Refuse(Join("expected ", wanted, ", but found ", Quote(Next()), Next() == "*" ? kAdvice : ""));
  }

  bool Refuse(std::string message) {
    if (!problemAt) problem = std::move(message), problemAt = rest_.data();
    return false;
  }

  void SkipBlanks() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  std::string_view rest_;

 private:
  static constexpr const char* kAdvice = "; a type is one word, such as 'uint', 'pointer', or 'text' for const char*";
};

// A C function that has no thunk of the C++ compiler's making.
class AddressedFunction final : public TypedFunction {
 public:
  AddressedFunction(Runtime& owner, CodeAddress code)
      : TypedFunction({&CallThrough, code, nullptr, nullptr, nullptr, true}, owner),
        owned_(owner.heap.GetMemory()),
        scalars_(owner.heap.GetMemory()) {
    signature = &owned_;
  }

  Result<> Describe(std::string_view text) {
    Memory& memory = runtime->heap.GetMemory();
    const Overdraft overdraft(memory);
    Sources sources(memory);
    const Result<SourceFile> file = sources.Add("signature", text, runtime->options.limits);
    if (!file) return file.Propagate();
    SignatureReader reader(file->text);
    if (!reader.ReadSignature(owned_) || !reader.ReadEnd()) {
      Failure failure = Fail(ErrorKind::Usage, reader.problem);
      sources.Locate(DiagnosticOf(failure), file->PositionOf(reader.problemAt));
      return failure;
    }
    for (const Type* type : owned_.types) scalars_.push_back(type->scalar);
    return overdraft ? Result<>(memory.Exhausted()) : Result<>();
  }

 private:
  static Slot CallThrough(const Callee& callee, const Slot* arguments) {
    const auto& self = static_cast<const AddressedFunction&>(callee);
    return CallNative(self.address, self.owned_, self.scalars_.data(), arguments, self.scalars_.size());
  }

  OwnedSignature owned_;
  Vector<Scalar> scalars_;
};

// The value is not rooted: store it before anything else is allocated.
inline Result<Value> AdoptAddress(Runtime& runtime, void* address, std::string_view signature) {
  if (!address) return Fail(ErrorKind::Usage, "the address is null");
  auto* function = runtime.heap.New<AddressedFunction>(runtime, reinterpret_cast<CodeAddress>(address));
  if (!function) return runtime.heap.GetMemory().Exhausted();
  const Result<> described = function->Describe(signature);
  if (!described) return described.Propagate();
  if (!kNativeCallsKnown)
    return Fail(ErrorKind::Usage, "this platform's calling convention is not known; use Register");
  return function->AsValue();
}

}  // namespace scriptengine::detail

// ---- sequence/builtin.h ----
// The functions that the compiler knows by name and turns into code of its own.

#include <cstdint>
#include <optional>
#include <string_view>

namespace scriptengine::detail::sequence {

enum class BuiltinId : std::uint8_t {
  // Part of the language, whatever a script's environment holds.
  Return,
  ReturnIfZero,
  ReturnIfNotZero,
  Jump,
  JumpIfZero,
  JumpIfNotZero,
  SaveResult,
  Copy,
  Set,
  Value,
  Offset,
  Suspend,
  // In the globals, since they reach outside the script and an allow-list may withhold them.
  Declare,
  NewVar,
  Compile,
  // In the globals after OpenStandard. The first five are in the order of Operator.
  Add,
  Subtract,
  Multiply,
  Divide,
  Modulo,
  And,
  Or,
  Equal,
  Less,
  LessEqual,
  Not,
  Print,
};

struct BuiltinForm {
  std::string_view name;
  int arguments;  // -1 for any number.
  const char* parameters;
};

inline constexpr BuiltinForm kBuiltinForms[] = {
    {"Return", 0, ""},
    {"ReturnIfZero", 0, ""},
    {"ReturnIfNotZero", 0, ""},
    {"Jump_p", 1, "label"},
    {"JumpIfZero_p", 1, "label"},
    {"JumpIfNotZero_p", 1, "label"},
    {"SaveResult_p", 1, "variable"},
    {"Copy_ppi", 3, "to, from, bytes"},
    {"Set_p", 2, "variable, value"},
    {"Value_p", 1, "variable"},
    {"Offset_pi", 2, "variable, bytes"},
    {"Yield", 0, ""},
    {"Declare_pi", 2, "\"name\", value"},
    {"NewVar_pi", 2, "\"name\", bytes"},
    {"Compile_pp", 2, "\"path\", \"name\""},
    {"Add", 2, "a, b"},
    {"Subtract", 2, "a, b"},
    {"Multiply", 2, "a, b"},
    {"Divide", 2, "a, b"},
    {"Modulo", 2, "a, b"},
    {"And", 2, "a, b"},
    {"Or", 2, "a, b"},
    {"Equal", 2, "a, b"},
    {"Less", 2, "a, b"},
    {"LessEqual", 2, "a, b"},
    {"Not", 1, "a"},
    {"Print", -1, "..."},
};
static_assert(std::size(kBuiltinForms) == static_cast<std::size_t>(BuiltinId::Print) + 1);

constexpr const BuiltinForm& FormOf(BuiltinId id) { return kBuiltinForms[static_cast<std::size_t>(id)]; }

inline std::optional<BuiltinId> LanguageBuiltin(std::string_view name) {
  for (std::uint8_t id = 0; id < static_cast<std::uint8_t>(BuiltinId::Declare); ++id) {
    if (kBuiltinForms[id].name == name) return static_cast<BuiltinId>(id);
  }
  return std::nullopt;
}

// A built-in that has a place in the globals.
class Builtin : public Native {
 public:
  explicit Builtin(BuiltinId which, const Callee* work = nullptr) : id(which), helper(work) {
    role = static_cast<std::uint8_t>(Role::Builtin);
  }

  int Call(Stack& stack) override {
    return stack.Error(Join(FormOf(id).name, " can be called only by a sequence script"));
  }

  BuiltinId id;
  const Callee* helper;  // What the engine does for Compile_pp.
};

}  // namespace scriptengine::detail::sequence

// ---- engine/api_file.h ----
// Writes what an engine's globals hold as an API file, in the format that docs/tools.md gives. The text depends on
// nothing but the names and their types, so it can be kept under version control.

#include <algorithm>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace scriptengine::detail {

class ApiWriter {
 public:
  explicit ApiWriter(Runtime& runtime) : runtime_(runtime) {}

  std::string Write() {
    std::map<std::string_view, Value> globals;
    runtime_.heap.ForEach(runtime_.heap.Globals(), [&](const Value& key, const Value& value) {
      if (key.tag == Tag::String) globals[static_cast<const String*>(key.object)->View()] = value;
    });
    std::string names;
    for (const auto& [name, value] : globals) names += Join(Name(name), ": ", Describe(value), "\n");
    for (const BaseClass& relation : runtime_.types.Bases()) {
      const std::string base = Spell(*relation.base);
      ClassOf(*relation.derived).bases += Join(", base ", base);
    }
    std::string text = "# ScriptEngine API\n";
    for (const Class& known : classes_) {
      text += Join("class ", known.name, ": size ", known.type->size, known.type->isTrivial ? ", trivial" : "",
                   known.bases, "\n");
    }
    return text + names;
  }

 private:
  struct Class {
    const Type* type;
    std::string name;
    std::string bases;
  };

  static std::string Quoted(std::string_view text) {
    std::string quoted = "\"";
    for (const char character : text) {
      const auto byte = static_cast<unsigned char>(character);
      if (byte < ' ' || byte == '"' || byte == '\\') {
        constexpr const char* kDigits = "0123456789ABCDEF";
        quoted += Join("\\", kDigits[byte / 16], kDigits[byte % 16]);
      } else {
        quoted += character;
      }
    }
    return quoted + '"';
  }

  static std::string Name(std::string_view name) {
    const bool isWord = !name.empty() && std::all_of(name.begin(), name.end(), IsWordCharacter);
    return isWord ? std::string(name) : Quoted(name);
  }

  std::string Describe(const Value& value) {
    if (IsNumeric(value)) return Join("constant ", ScalarName(NaturalScalar(value)), " ", ExactNumberText(value));
    if (value.tag == Tag::String) return Join("constant text ", Quoted(static_cast<String*>(value.object)->View()));
    if (value.tag == Tag::LightUserdata) return Join("constant ", Spell(runtime_.types.PointerAt(value.hostType)));
    if (const Variable* variable = AsVariable(value)) return Describe(*variable);
    if (RoleOf(value) == Role::EntryPoint) return "script";
    if (RoleOf(value) == Role::Builtin) {
      return Join("builtin ", FormOf(static_cast<sequence::Builtin*>(value.object)->id).name);
    }
    if (const TypedFunction* function = AsTypedFunction(value)) {
      return Join(function->IsPlainCode() ? "" : "closure ", Spell(*function->signature));
    }
    if (value.tag == Tag::Function || runtime_.heap.HandlerOf(value, Metamethod::Call)) return "callable";
    return value.tag == Tag::Table ? "table" : value.tag == Tag::Thread ? "thread" : "userdata";
  }

  std::string Describe(const Variable& variable) {
    const Layout layout = variable.layout;
    if (layout.shape == Shape::Dynamic) return "userdata";
    if (layout.shape == Shape::Raw) return Join("buffer ", variable.size);
    const Type array = {TypeKind::Array, kPointerScalar, false, false, false, variable.size, layout.type};
    return Join(variable.readOnly ? "readonly " : "variable ",
                Spell(layout.shape == Shape::One ? *layout.type : array));
  }

  std::string Spell(const Signature& signature) {
    std::string text = Join(ConventionPrefix(signature.convention), Spell(*signature.result), "(");
    for (std::uint32_t index = 0; index < signature.count; ++index) {
      text += Join(index > 0 ? ", " : "", Spell(*signature.parameters[index]));
    }
    return Join(text, !signature.variadic ? "" : signature.count > 0 ? ", ..." : "...", ")");
  }

  std::string Spell(const Type& type) {
    switch (type.kind) {
      case TypeKind::Pointer:
        if (type.element->kind == TypeKind::Void && !type.toConst) return "pointer";
        if (type.element->isCharacter && type.toConst) return "text";
        [[fallthrough]];
      case TypeKind::Reference:
        return Join(Spell(*type.element), type.toConst ? " const" : "", type.kind == TypeKind::Pointer ? "*" : "&");
      case TypeKind::Array: {
        std::string bounds;
        for (const Type* array = &type; array->kind == TypeKind::Array; array = array->element) {
          bounds += Join("[", array->element->size > 0 ? array->size / array->element->size : 0, "]");
        }
        return Spell(Innermost(type)) + bounds;
      }
      case TypeKind::String: return "string";
      case TypeKind::StringView: return "string_view";
      case TypeKind::Pause: return "pause";
      case TypeKind::Callback: return Join("function<", Spell(*type.signature), ">");
      case TypeKind::Code: return Join("code<", Spell(*type.signature), ">");
      case TypeKind::Object: return ClassOf(type).name;
      case TypeKind::Void:
      case TypeKind::Number: break;
    }
    return TypeText(type);
  }

  // A class's name is in quotes unless it starts with a capital, which no word of the format does.
  Class& ClassOf(const Type& type) {
    std::string name(ObjectName(type));
    int namesakes = 0;
    for (Class& known : classes_) {
      if (SameType(*known.type, type)) {
        if (type.size > 0) known.type = &type;
        return known;
      }
      namesakes += ObjectName(*known.type) == name;
    }
    if (namesakes > 0) name += Join(" #", namesakes + 1);
    return classes_.emplace_back(Class{&type, name[0] >= 'A' && name[0] <= 'Z' ? Name(name) : Quoted(name), ""});
  }

  Runtime& runtime_;
  std::vector<Class> classes_;  // In the order of first mention.
};

}  // namespace scriptengine::detail

// ---- ir/ir.h ----
// The typed intermediate form that both languages compile to and both back ends run: a straight list of
// instructions over numbered registers. A register has one type, may be written many times, and is written on every
// path before it is read. No register is live across a Switch.

#include <cstdint>

namespace scriptengine::detail {

struct Routine;

// Every operation. `type` is the result's, or where there is none the first operand's. Arithmetic and comparisons
// take operands of one promoted type (signedness aside, which is the first operand's for a comparison).
#define SCRIPTENGINE_IR_OPERATIONS(X)                                                                               \
  X(Label)      /* Defines `label`. */                                                                              \
  X(Move)       /* result = a */                                                                                    \
  X(Binary)     /* result = a `operation` b. An integer division by zero traps. Floats have no Modulo. */           \
  X(Negate)     /* result = -a */                                                                                   \
  X(Compare)    /* result = a `condition` b, as 0 or 1 */                                                           \
  X(Convert)    /* result = a, as detail::Convert gives it */                                                       \
  X(Load)       /* result = memory[a + `offset` + b * SizeOf(type)]; b, an I32 that is not negative, is optional */ \
  X(Store)      /* memory[b + `offset` + c * SizeOf(type)] = a; c is optional */                                    \
  X(CheckIndex) /* Traps unless 0 <= a < b, a constant. */                                                          \
  X(Jump)       /* Goes to `label`, and polls first if `polls`. */                                                  \
  X(Branch)     /* The same if a `condition` b. */                                                                  \
  X(Switch)     /* Goes to the label Body::entries[a]. */                                                           \
  X(CallHost)   /* [result =] `callee`(operands), each operand one slot in the type that the callee takes. */       \
  X(Call)       /* [result =] `routine`(operands). Polls, then counts against the call depth. */                    \
  X(Return)     /* Leaves the routine, with a if there is one. */

enum class Op : std::uint8_t {
#define SCRIPTENGINE_ENUMERATE(name) name,
  SCRIPTENGINE_IR_OPERATIONS(SCRIPTENGINE_ENUMERATE)
#undef SCRIPTENGINE_ENUMERATE
};

inline const char* NameOf(Op op) {
#define SCRIPTENGINE_SPELL(name) #name,
  static constexpr const char* kNames[] = {SCRIPTENGINE_IR_OPERATIONS(SCRIPTENGINE_SPELL)};
#undef SCRIPTENGINE_SPELL
  return kNames[static_cast<std::size_t>(op)];
}
#undef SCRIPTENGINE_IR_OPERATIONS

using RegisterId = std::uint32_t;
using LabelId = std::uint32_t;
constexpr RegisterId kNoRegister = ~RegisterId{0};

// A register or a constant. It may read a register as another integer type that has the same bits.
struct Operand {
  Slot bits = 0;  // The register's number, or the constant as Extended gives it.
  Scalar type = Scalar::Void;
  bool isRegister = false;

  RegisterId Register() const { return static_cast<RegisterId>(bits); }
  bool IsConstant() const { return !isRegister && type != Scalar::Void; }
  explicit operator bool() const { return type != Scalar::Void; }
};

inline Operand Constant(Scalar type, Slot bits) { return {Extended(type, bits), type, false}; }

// A C++ number or pointer.
template <class T>
Operand Constant(T value) {
  return Constant(ScalarOf<T>(), ToSlot(value));
}

struct Instruction {
  Op op;
  Scalar type;
  union {
    Operator operation;
    Condition condition;
  };
  bool polls;
  Position position;
  RegisterId result;
  std::uint32_t firstOperand;
  std::uint32_t operandCount;
  bool seldom;  // A hint that it hardly ever runs. It changes only at a Label.
  union {
    LabelId label;
    std::int32_t offset;
    const Callee* callee;
    Routine* routine;
  };
};

struct OperandRange {
  const Operand* first;
  std::uint32_t count;

  const Operand* begin() const { return first; }
  const Operand* end() const { return first + count; }
  const Operand& operator[](std::size_t index) const { return first[index]; }
};

// The code of one routine. Its parameters are its first registers, and its last instruction does not fall through.
struct Body {
  explicit Body(Memory& memory) : code(memory), operands(memory), registers(memory), entries(memory) {}

  OperandRange OperandsOf(const Instruction& instruction) const {
    return {operands.data() + instruction.firstOperand, instruction.operandCount};
  }

  Vector<Instruction> code;
  Vector<Operand> operands;
  Vector<Scalar> registers;
  Vector<LabelId> entries;
  std::uint32_t labelCount = 0;
  std::uint32_t parameterCount = 0;
};

inline bool FallsThrough(const Instruction& instruction) {
  return instruction.op != Op::Jump && instruction.op != Op::Switch && instruction.op != Op::Return;
}

inline bool MayDivideByZero(const Body& body, const Instruction& instruction) {
  if (instruction.op != Op::Binary) return false;
  const Operand& divisor = body.OperandsOf(instruction)[1];
  return DividesByZero(instruction.operation, instruction.type, divisor.isRegister ? 0 : divisor.bits);
}

}  // namespace scriptengine::detail

// ---- ir/builder.h ----
// Appends instructions to a Body. It folds what it can, so an operation on constants may give a constant and no code.

#include <cstdint>
#include <initializer_list>
#include <utility>

namespace scriptengine::detail {

// Memory at base + offset + index * the size of the type accessed. The base may be a constant address.
struct Address {
  Operand base;
  std::int32_t offset = 0;
  Operand index = {};
};

enum class Failing { Never, Possible };

// A C++ function of numbers, pointers and references, for compiled code to call.
template <auto kFunction, Failing kFailing = Failing::Possible>
const Callee& Helper() {
  static const Callee callee = [] {
    using P = PrototypeFor<std::remove_pointer_t<decltype(kFunction)>>;
    static_assert(P::kDirect);
    Callee made = ThunkOf<P, false>::For(reinterpret_cast<CodeAddress>(kFunction));
    made.fallible = kFailing == Failing::Possible;
    return made;
  }();
  return callee;
}

class Builder {
 public:
  explicit Builder(Body& body) : body_(body), bound_(body.code.get_allocator()) {}

  Body& GetBody() { return body_; }

  // The place in the source of what is appended from now on.
  void At(Position position) { position_ = position; }

  Operand NewRegister(Scalar type) {
    body_.registers.push_back(type);
    return {body_.registers.size() - 1, type, true};
  }
  // Before any other register.
  Operand NewParameter(Scalar type) {
    ++body_.parameterCount;
    return NewRegister(type);
  }

  LabelId NewLabel() {
    bound_.push_back(0);
    return body_.labelCount++;
  }
  void Bind(LabelId label) {
    bound_[label] = 1;
    Append(Op::Label, Scalar::Void, {}).label = label;
  }
  // Binds the label, and lets `write` append code that hardly ever runs. A label comes next, or nothing.
  template <class Write>
  void Seldom(LabelId label, Write write) {
    const bool outer = std::exchange(seldom_, true);
    Bind(label);
    write();
    seldom_ = outer;
  }
  // The same for code that runs unless the condition holds.
  template <class Write>
  void SeldomUnless(Condition condition, Operand left, Operand right, Write write) {
    const LabelId end = NewLabel();
    Branch(condition, left, right, end);
    Seldom(NewLabel(), write);
    Bind(end);
  }
  // The number by which a Switch reaches the label.
  std::uint32_t NewEntry(LabelId label) {
    body_.entries.push_back(label);
    return Count(body_.entries) - 1;
  }

  void Move(Operand target, Operand value) { Append(Op::Move, target.type, {value}).result = target.Register(); }

  // As Move, for a value that nothing else will read: if it was computed just now, it is computed into the target.
  void Assign(Operand target, Operand temporary) {
    if (temporary.isRegister && temporary.Register() == newest_ && body_.code.back().result == newest_) {
      body_.code.back().result = target.Register();
      newest_ = kNoRegister;
    } else {
      Move(target, temporary);
    }
  }

  // The value as it is now, whatever is later written to its register.
  Operand Copy(Operand value) { return value.isRegister ? Produce(Append(Op::Move, value.type, {value})) : value; }

  Operand Binary(Operator operation, Operand left, Operand right) {
    const Scalar type = Promoted(left.type);
    if (left.IsConstant() && right.IsConstant() && !DividesByZero(operation, type, right.bits)) {
      return Constant(type, Evaluate(operation, type, left.bits, right.bits));
    }
    const bool commutes = !IsFloat(type) && (operation == Operator::Add || operation == Operator::Multiply ||
                                             (operation >= Operator::And && operation <= Operator::Xor));
    if (commutes && left.IsConstant()) std::swap(left, right);
    Instruction& instruction = Append(Op::Binary, type, {left, right});
    instruction.operation = operation;
    return Produce(instruction);
  }

  Operand Negate(Operand value) {
    const Scalar type = Promoted(value.type);
    if (value.IsConstant()) return Constant(type, detail::Negate(type, value.bits));
    return Produce(Append(Op::Negate, type, {value}));
  }

  // The first operand of a Compare or Branch is never a constant.
  Operand Compare(Condition condition, Operand left, Operand right) {
    if (left.IsConstant() && right.IsConstant()) {
      return Constant<std::int32_t>(Evaluate(condition, left.type, left.bits, right.bits));
    }
    if (left.IsConstant()) return Compare(Mirrored(condition), Retyped(right, left.type), left);
    Instruction& instruction = Append(Op::Compare, Scalar::I32, {left, right});
    instruction.condition = condition;
    return Produce(instruction);
  }

  Operand Convert(Scalar to, Operand value) {
    if (value.type == to) return value;
    if (value.IsConstant()) return Constant(to, detail::Convert(to, value.type, value.bits));
    if (to == Scalar::Bool) return Retyped(Compare(Condition::NotEqual, value, Constant(value.type, 0)), to);
    const bool sameBits =
        !IsFloat(to) && !IsFloat(value.type) && SizeOf(to) >= 4 && SizeOf(to) == SizeOf(Promoted(value.type));
    return sameBits ? Retyped(value, to) : Produce(Append(Op::Convert, to, {value}));
  }

  Operand Load(Scalar type, Address address) {
    FoldIndex(type, address);
    Instruction& instruction =
        address.index ? Append(Op::Load, type, {address.base, address.index}) : Append(Op::Load, type, {address.base});
    instruction.offset = address.offset;
    return Produce(instruction);
  }

  void Store(Address address, Operand value) {
    FoldIndex(value.type, address);
    (address.index ? Append(Op::Store, value.type, {value, address.base, address.index})
                   : Append(Op::Store, value.type, {value, address.base}))
        .offset = address.offset;
  }

  void CheckIndex(Operand index, std::int32_t size) {
    if (index.IsConstant() && FromSlot<std::uint32_t>(index.bits) < static_cast<std::uint32_t>(size)) return;
    Append(Op::CheckIndex, Scalar::I32, {index, Constant(size)});
  }

  // A jump or branch to a label that is already bound polls.
  void Jump(LabelId label) { Target(Append(Op::Jump, Scalar::Void, {}), label); }

  // For a jump that has been paid for in another way.
  void JumpWithoutPoll(LabelId label) { Append(Op::Jump, Scalar::Void, {}).label = label; }

  void Branch(Condition condition, Operand left, Operand right, LabelId label) {
    if (left.IsConstant() && right.IsConstant()) {
      if (Evaluate(condition, left.type, left.bits, right.bits)) Jump(label);
    } else if (left.IsConstant()) {
      Branch(Mirrored(condition), Retyped(right, left.type), left, label);
    } else {
      Instruction& instruction = Append(Op::Branch, left.type, {left, right});
      instruction.condition = condition;
      Target(instruction, label);
    }
  }

  void Switch(Operand entry) { Append(Op::Switch, entry.type, {entry}); }

  // Gives the result's slot, or nothing for a function without one. Whoever compiles the call keeps the callee alive.
  Operand CallHost(const Callee& callee, const Operand* arguments, std::size_t count) {
    Instruction& instruction = Append(Op::CallHost, callee.signature->result->scalar, arguments, count);
    instruction.callee = &callee;
    return Produce(instruction);
  }
  Operand CallHost(const Callee& callee, std::initializer_list<Operand> arguments) {
    return CallHost(callee, arguments.begin(), arguments.size());
  }

  Operand Call(Routine& routine, Scalar result, const Operand* arguments, std::size_t count) {
    Instruction& instruction = Append(Op::Call, result, arguments, count);
    instruction.routine = &routine;
    return Produce(instruction);
  }

  void Return(Operand value = {}) { Append(Op::Return, value.type, &value, value ? 1 : 0); }

 private:
  static Operand Retyped(Operand value, Scalar type) { return {value.bits, type, value.isRegister}; }

  static void FoldIndex(Scalar type, Address& address) {
    if (!address.index.IsConstant()) return;
    const Slot offset = static_cast<Slot>(address.offset) + address.index.bits * SizeOf(type);
    address = {address.base, static_cast<std::int32_t>(offset)};
  }

  void Target(Instruction& instruction, LabelId label) const {
    instruction.label = label;
    instruction.polls = bound_[label] != 0;
  }

  Instruction& Append(Op op, Scalar type, const Operand* operands, std::size_t count) {
    Instruction& instruction = body_.code.emplace_back();
    instruction.op = op;
    instruction.type = type;
    instruction.position = position_;
    instruction.seldom = seldom_;
    instruction.result = kNoRegister;
    instruction.firstOperand = Count(body_.operands);
    instruction.operandCount = static_cast<std::uint32_t>(count);
    for (std::size_t index = 0; index < count; ++index) body_.operands.push_back(operands[index]);
    return instruction;
  }
  SCRIPTENGINE_NOINLINE Instruction& Append(Op op, Scalar type, std::initializer_list<Operand> operands) {
    return Append(op, type, operands.begin(), operands.size());
  }

  Operand Produce(Instruction& instruction) {
    if (instruction.type == Scalar::Void) return {};
    const Operand result = NewRegister(instruction.type);
    newest_ = instruction.result = result.Register();
    return result;
  }

  Body& body_;
  Vector<std::uint8_t> bound_;
  Position position_ = kNowhere;
  RegisterId newest_ = kNoRegister;
  bool seldom_ = false;
};

}  // namespace scriptengine::detail

// ---- ir/value_code.h ----
// The code by which compiled scripts of either language use the value stack: to keep a string or object alive, and
// to call a function whose types are known only at run time. Kept values lie on Runtime::thread, last on top.

#include <cstdint>

namespace scriptengine::detail {

// The tag and hostType of a value whose bits are in a register.
constexpr std::uint32_t Marking(const Value& value) {
  return value.hostType << 8 | static_cast<std::uint32_t>(value.tag);
}

inline Value Marked(std::uint64_t bits, std::uint32_t marking) {
  Value value;
  value.bits = bits;
  value.tag = static_cast<Tag>(marking & 0xFF);
  value.hostType = marking >> 8;
  return value;
}

inline void KeepBits(Runtime& runtime, std::uint64_t bits, std::uint32_t marking) {
  runtime.Keep(Marked(bits, marking));
}
inline void KeepReal(Runtime& runtime, double real, std::uint32_t marking) { KeepBits(runtime, ToSlot(real), marking); }

inline void KeepAddress(Runtime& runtime, void* address, std::uint32_t marking) {
  Value value = Marked(0, marking);
  value.pointer = address;
  runtime.Keep(value);
}

// Keeps a copy as a string, and gives it. Null is kept as nil.
inline String* KeepText(Runtime& runtime, const char* characters, std::size_t length) {
  const Slot slots[] = {ToSlot(characters), length};
  String* string = runtime.NewText(TextIn(slots));
  if (string) runtime.Keep(characters ? runtime.fresh : Value());
  return string;
}

// Where a run ends a statement that made garbage, so that the collector keeps pace.
inline void DropKept(Runtime& runtime, std::uint32_t count) {
  runtime.Drop(count);
  runtime.heap.Step();
}

// Calls the kept function under the top `arguments` values and leaves its first result, or nil, in its place.
// Gives whether there was one.
inline bool CallKept(Runtime& runtime, std::uint32_t arguments) {
  Stack& stack = runtime.thread->GetStack();
  const int below = stack.GetTop() - static_cast<int>(arguments) - 1;
  const Result<> called = stack.PCall(static_cast<int>(arguments), kMultipleResults);
  if (!called) return runtime.Fail(called.Propagate()), false;
  const int results = stack.GetTop() - below;
  if (results == 0) return runtime.Keep({}), false;
  runtime.Drop(static_cast<std::size_t>(results - 1));
  return true;
}

// Converts the value `depth` below the top for a parameter, and gives the first slot. A text's length is then in
// RunState::arguments[1]. `what` names the parameter in a message.
template <class T>
T KeptAs(Runtime& runtime, std::uint32_t depth, const Type& type, const char* what) {
  const Value& value = *(runtime.thread->top - 1 - depth);
  Slot* slots = runtime.state.arguments;
  if (FromValue(runtime, value, type, Rules::Script, slots)) return FromSlot<T>(*slots);
  return runtime.Fail(Join(what, ": ", MismatchText(runtime, value, type))), T();
}

class ValueCode {
 public:
  ValueCode(Builder& builder, Runtime& runtime) : builder_(builder), runtime_(runtime) {}

  // Calls a helper whose first parameter is the Runtime.
  template <auto kFunction, Failing kFailing = Failing::Possible, class... Operands>
  Operand Call(Operands... operands) {
    return builder_.CallHost(Helper<kFunction, kFailing>(), {Constant(&runtime_), operands...});
  }

  // Keeps a value that is known now. The program must keep it alive as well.
  void Keep(const Value& value) { Call<KeepBits>(Constant(value.bits), Constant(Marking(value))); }

  // Keeps the slot of a result of that type.
  void Keep(const Type& type, Operand slot) {
    const Operand marking = Constant(Marking(ToValue(runtime_, type, 0)));
    if (type.kind != TypeKind::Number) {
      Call<KeepAddress>(slot, marking);
    } else if (IsFloat(type.scalar)) {
      Call<KeepReal>(builder_.Convert(Scalar::F64, slot), marking);
    } else {
      Call<KeepBits>(builder_.Convert(Scalar::U64, slot), marking);
    }
  }

  void Drop(std::uint32_t count) {
    if (count > 0) Call<DropKept, Failing::Never>(Constant(count));
  }

  // The first slot of a parameter of that type, from a kept value. `what` must live as long as the code.
  Operand Read(std::uint32_t depth, const Type& type, const char* what) {
    const Callee& callee = *WithType(type.scalar, [](auto zero) { return &Helper<KeptAs<decltype(zero)>>(); });
    Operand slot = builder_.CallHost(callee, {Constant(&runtime_), Constant(depth), Constant(&type), Constant(what)});
    slot.type = type.scalar;
    return slot;
  }
  // Straight after a Read of a string type.
  Operand ReadLength() {
    return builder_.Convert(kPointerScalar, builder_.Load(Scalar::U64, {Constant(&runtime_.state.arguments[1])}));
  }

  // The characters of a String*.
  Operand Characters(Operand string) { return builder_.Binary(Operator::Add, string, Constant(sizeof(String))); }
  Operand Length(Operand string) { return builder_.CallHost(Helper<LengthOf, Failing::Never>(), {string}); }

  // Converts a pointer by the steps that RegisterBase gave; no code if the two are one class.
  Operand Upcast(const Type& from, const Type& to, Operand pointer) {
    if (to.kind != TypeKind::Object || SameType(from, to)) return pointer;
    runtime_.types.WalkToBase(from, to, [&](const BaseClass& step) {
      pointer = builder_.CallHost(Helper<Apply, Failing::Never>(), {Constant(step.upcast), pointer});
    });
    return pointer;
  }

  // Fails the run if the pointer is null. `message` must live as long as the code.
  void RequireNotNull(Operand pointer, const char* message) {
    builder_.SeldomUnless(Condition::NotEqual, pointer, Constant(pointer.type, 0),
                          [&] { Call<FailWith>(Constant(message)); });
  }

 private:
  static std::size_t LengthOf(const String* string) { return string->View().size(); }
  static void* Apply(void* (*upcast)(void*), void* pointer) { return upcast(pointer); }
  static void FailWith(Runtime& runtime, const char* message) { runtime.Fail(message); }

  Builder& builder_;
  Runtime& runtime_;
};

}  // namespace scriptengine::detail

// ---- ir/program.h ----
// Where the front ends and the back ends meet. A front end makes a Program of Routines, wholly checked; an Executor
// asks for a routine's Body when it is first needed, and turns that into what it runs.

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace scriptengine::detail {

class Program;

// A unit of code. It never moves, since its callers hold its address. Parameters and the result are promoted types.
struct Routine {
  const void* code = nullptr;   // The cell that callers go through. It belongs to the executor,
  void* translation = nullptr;  // as does this, which is null until the routine has been translated.
  Program* program = nullptr;
  std::uint32_t index = 0;  // The front end's own.
  std::uint32_t parameterCount = 0;
  bool isLeaf = false;  // The executor has found that its code is small, and can neither fail, poll nor call.
};

class Executor {
 public:
  virtual ~Executor() = default;

  virtual Backend Kind() const = 0;

  // Makes the routine ready now rather than on its first call. False leaves a failure pending.
  virtual bool Translate(Routine& routine) = 0;

  // Runs a routine, inside a RunScope that anchors its program. This entry is neither polled nor counted as a call.
  // It throws nothing. If the run fails, the failure is pending and each of its frames has been added.
  virtual Slot Run(Routine& routine, const Slot* arguments) = 0;

  // A whole call from a host that is inside no other, of a translated routine whose result is no object of the heap.
  virtual CallOutcome Call(Routine& routine, const Slot* arguments) = 0;

  // Runs a leaf, which needs no RunScope.
  virtual CallOutcome RunLeaf(Routine& routine, const Slot* arguments) { return {Run(routine, arguments), nullptr}; }

  // A leaf as a plain C function of its parameter and result types, or null. It lives as long as the routine.
  virtual CodeAddress AsLeaf(Routine& /*routine*/) { return nullptr; }

  // The routine's machine code as text, with its source lines. It builds the body again. Empty for the interpreter.
  virtual std::string Disassemble(Routine& /*routine*/) { return {}; }

  // Frees the translation. This is called from the collector, so it may touch no other object of the heap.
  virtual void Release(Routine& routine) = 0;
};

// Makes the JIT for an engine, or says why there can be none. Null unless some file was compiled with the JIT.
using JitFactory = Result<std::unique_ptr<Executor>> (*)(Runtime& runtime);
inline SCRIPTENGINE_SHARED JitFactory jitFactory = nullptr;

class Program : public Native {
 public:
  Program(Runtime& owner, Executor& backend)
      : runtime(owner), executor(backend), sources(owner.heap.GetMemory()), kept_(owner.heap.GetMemory()) {}

  // Fills the empty body. It may be asked more than once, and may allocate from the heap but run no script or
  // finaliser. False leaves a failure pending. The executor watches for an Overdraft itself.
  virtual bool Build(Routine& routine, Body& body) = 0;

  // The function or label that a backtrace shows for this place.
  virtual std::string_view NameAt(const Routine& routine, Position position) const = 0;

  // At the end of an Executor::Call that has failed or left `hasWarnings` set.
  virtual void Conclude(const RunLink& /*link*/) {}

  void Trace(Heap& heap) override {
    for (Object* object : kept_) heap.Mark(object);
  }

  // Keeps alive something whose address the code holds.
  void Keep(Object* object) { kept_.push_back(object); }
  void Keep(const Value& value) {
    if (value.IsObject()) Keep(value.object);
  }

  Runtime& runtime;
  Executor& executor;  // It outlives the heap. A subclass's destructor gives it each routine to Release.
  Sources sources;
  void* context = nullptr;  // For the RunLink of an Executor::Call.
  bool hasWarnings = false;

 private:
  Vector<Object*> kept_;
};

// For an executor that is leaving a failed run.
inline void AddFrame(const Routine& routine, Position position) {
  const Program& program = *routine.program;
  program.runtime.AddFrame(program.sources, program.NameAt(routine, position), position);
}

// For an executor that is about to translate. False leaves a failure pending.
inline bool BuildBody(Routine& routine, Body& body) {
  Runtime& runtime = routine.program->runtime;
  const Overdraft overdraft(runtime.heap.GetMemory());
  if (routine.program->Build(routine, body) && overdraft) runtime.OutOfMemory();
  return !runtime.state.failed;
}

}  // namespace scriptengine::detail

// ---- support/name_map.h ----
// A flat hash map from names to small values. It does not own the names: they point into a source that outlives it.

#include <cstdint>
#include <string_view>
#include <utility>

namespace scriptengine::detail {

enum class LetterCase { Exact, Ignored };

template <class T, LetterCase kCase = LetterCase::Exact>
class NameMap {
 public:
  explicit NameMap(Memory& memory) : entries_(memory) {}

  // The pointer is good until the next Insert.
  T* Find(std::string_view name) {
    if (entries_.empty()) return nullptr;
    Entry& entry = Place(name, Hash(name));
    return entry.name ? &entry.value : nullptr;
  }
  const T* Find(std::string_view name) const { return const_cast<NameMap*>(this)->Find(name); }

  // Gives the value under that name, and whether it is the new one.
  std::pair<T*, bool> Insert(std::string_view name, T value) {
    if (count_ * 2 >= entries_.size()) Grow();
    const std::uint32_t hash = Hash(name);
    Entry& entry = Place(name, hash);
    if (entry.name) return {&entry.value, false};
    entry = {name.empty() ? "" : name.data(), Count(name), hash, std::move(value)};
    ++count_;
    return {&entry.value, true};
  }

  template <class Visit>
  void ForEach(Visit&& visit) const {
    for (const Entry& entry : entries_) {
      if (entry.name) visit(std::string_view(entry.name, entry.length), entry.value);
    }
  }

 private:
  struct Entry {
    const char* name = nullptr;
    std::uint32_t length = 0;
    std::uint32_t hash = 0;
    T value{};
  };

  static std::uint32_t Hash(std::string_view name) {
    constexpr unsigned kMask = kCase == LetterCase::Ignored ? 0xDF : 0xFF;
    std::uint32_t hash = 0;
    for (const char character : name) hash = hash * 33 + (static_cast<unsigned char>(character) & kMask);
    return static_cast<std::uint32_t>((hash * 0x9E3779B97F4A7C15ULL) >> 32);
  }

  Entry& Place(std::string_view name, std::uint32_t hash) {
    const std::size_t mask = entries_.size() - 1;
    for (std::size_t at = hash & mask;; at = (at + 1) & mask) {
      Entry& entry = entries_[at];
      if (!entry.name) return entry;
      if (entry.hash != hash) continue;
      const std::string_view stored(entry.name, entry.length);
      if (stored == name || (kCase == LetterCase::Ignored && EqualIgnoringCase(stored, name))) return entry;
    }
  }

  void Grow() {
    Vector<Entry> old(entries_.empty() ? 16 : entries_.size() * 2, entries_.get_allocator());
    old.swap(entries_);
    for (Entry& entry : old) {
      if (entry.name) Place({entry.name, entry.length}, entry.hash) = std::move(entry);
    }
  }

  Vector<Entry> entries_;
  std::size_t count_ = 0;
};

}  // namespace scriptengine::detail

// ---- sequence/program.h ----
// A compiled script. All its code is one routine that starts with a Switch, so that it can be entered at a label,
// after a call that it made, or where it was suspended.

#include <algorithm>
#include <cstdint>
#include <string_view>

namespace scriptengine::detail::sequence {

class CompiledScript final : public Program {
 public:
  static constexpr std::uint32_t kStart = 0;  // The entry at the top.

  struct Label {
    std::string_view name;
    Position position;
  };

  CompiledScript(Runtime& owner, Executor& backend, Table* names)
      : Program(owner, backend),
        environment(names),
        body(owner.heap.GetMemory()),
        entries(owner.heap.GetMemory()),
        buffers(owner.heap.GetMemory()),
        labels(owner.heap.GetMemory()),
        entryPositions(owner.heap.GetMemory()) {
    Keep(environment);
    routine.program = this;
    routine.parameterCount = 1;
  }
  ~CompiledScript() override { executor.Release(routine); }

  // The compiler has the routine translated at once, so the body is seldom wanted again.
  bool Build(Routine&, Body& output) override {
    if (keepsBody) {
      output = body;
    } else {
      std::swap(output, body);
    }
    return true;
  }

  std::string_view NameAt(const Routine&, Position position) const override {
    const auto after = std::upper_bound(labels.begin(), labels.end(), position,
                                        [](Position wanted, const Label& label) { return wanted < label.position; });
    return after == labels.begin() ? std::string_view() : (after - 1)->name;
  }

  std::string_view FileName() const { return sources.Files()[0].name; }

  // A named buffer, and for one that was given text, the text.
  struct Buffer {
    Variable* variable;
    std::string_view text;
  };

  Table* environment;
  Routine routine;
  Body body;
  bool keepsBody = false;
  NameMap<std::uint32_t> entries;  // Of the labels.
  NameMap<Buffer> buffers;
  Vector<Label> labels;  // In source order.
  Vector<Position> entryPositions;
};

}  // namespace scriptengine::detail::sequence

// ---- sequence/standard.h ----
// The standard functions on stack values. Where the compiler knows that the arguments are numbers it does the same
// work inline.

#include <charconv>
#include <cstdio>
#include <functional>
#include <string>
#include <string_view>

namespace scriptengine::detail::sequence {

constexpr bool IsComparison(BuiltinId id) { return id >= BuiltinId::Equal && id <= BuiltinId::Not; }
constexpr Operator OperatorOf(BuiltinId id) {
  return static_cast<Operator>(static_cast<int>(id) - static_cast<int>(BuiltinId::Add));
}
// Not compares with zero.
constexpr Condition ConditionOf(BuiltinId id) {
  return id == BuiltinId::Less ? Condition::Less : id == BuiltinId::LessEqual ? Condition::LessEqual : Condition::Equal;
}

inline bool CountsAsZero(const Value& value) {
  if (value.tag == Tag::Real) return value.real == 0;
  return value.tag == Tag::LightUserdata ? !value.pointer : value.IsNil() || (IsNumeric(value) && value.bits == 0);
}

class StandardOperator final : public Builtin {
 public:
  using Builtin::Builtin;

  int Call(Stack& stack) override {
    const BuiltinForm& form = FormOf(id);
    if (stack.GetTop() != form.arguments) {
      return stack.Error(Join(form.name, " takes ", Plural(static_cast<std::size_t>(form.arguments), "argument")));
    }
    const Value left = StackAccess::At(stack, 1);
    const Value right = StackAccess::At(stack, 2);
    if (id == BuiltinId::Not) return PushTruth(stack, CountsAsZero(left));
    if ((IsNumeric(left) || left.IsNil()) && (IsNumeric(right) || right.IsNil())) return OnNumbers(stack, left, right);
    if (id == BuiltinId::Equal)
      return PushTruth(stack, (CountsAsZero(left) && CountsAsZero(right)) || stack.Equal(1, 2));
    if (IsComparison(id)) return PushTruth(stack, id == BuiltinId::Less ? stack.LessThan(1, 2) : stack.LessEqual(1, 2));
    if (id > BuiltinId::Modulo) return NeedsIntegers(stack);
    stack.Arith(static_cast<ArithOp>(OperatorOf(id)));
    return 1;
  }

 private:
  static int PushTruth(Stack& stack, bool truth) {
    StackAccess::Push(stack, NumberValue(Scalar::I32, truth));
    return 1;
  }

  int NeedsIntegers(Stack& stack) const { return stack.Error(Join(FormOf(id).name, " works on the bits of integers")); }

  // A number that no C++ type came with is 64 bits wide, and so is what is computed from it.
  static bool IsUntyped(const Value& number) { return number.IsNumber() && number.hostType == 0; }
  static Scalar TypeOfOperand(const Value& number) {
    return number.IsNil() ? Scalar::I32 : IsUntyped(number) ? CarrierOf(number) : NaturalScalar(number);
  }

  int OnNumbers(Stack& stack, const Value& left, const Value& right) const {
    Scalar type = CommonType(TypeOfOperand(left), TypeOfOperand(right));
    Slot a = left.IsNil() ? 0 : Convert(type, CarrierOf(left), left.bits);
    Slot b = right.IsNil() ? 0 : Convert(type, CarrierOf(right), right.bits);
    if (IsComparison(id)) return PushTruth(stack, Evaluate(ConditionOf(id), type, a, b));
    if (id > BuiltinId::Modulo && IsFloat(type)) {
      type = Scalar::I64;
      if (!NumberFromValue(left, type, Rules::Script, a) || !NumberFromValue(right, type, Rules::Script, b)) {
        return NeedsIntegers(stack);
      }
    }
    if (DividesByZero(OperatorOf(id), type, b)) return stack.Error("division by zero");
    Value result = NumberValue(type, Evaluate(OperatorOf(id), type, a, b));
    if ((IsUntyped(left) || IsUntyped(right)) && type != Scalar::U64) result.hostType = 0;
    StackAccess::Push(stack, result);
    return 1;
  }
};

using Printer = std::function<void(std::string_view)>;

class Print final : public Builtin {
 public:
  explicit Print(const Printer& printer) : Builtin(BuiltinId::Print), printer_(printer) {}

  int Call(Stack& stack) override {
    Runtime& runtime = Runtime::Of(StackAccess::HeapOf(stack));
    std::string line;
    for (int index = 1; index <= stack.GetTop(); ++index) {
      if (index > 1) line += ' ';
      line += TextOf(runtime, StackAccess::At(stack, index));
    }
    line += '\n';
    if (const Printer printer = printer_) {  // It may replace itself.
      printer(line);
    } else {
      std::fwrite(line.data(), 1, line.size(), stdout);
    }
    return 0;
  }

 private:
  static std::string TextOf(Runtime& runtime, const Value& value) {
    if (value.IsNil()) return "nil";
    if (value.tag == Tag::Real) {
      // The digits that tell a float from its neighbours, and not the noise of its widening.
      const Value shortest = NumberFromText(ExactNumberText(value)).value_or(value);
      return std::string(NumberText(shortest).View());
    }
    if (IsNumeric(value)) return ExactNumberText(value);
    Slot slots[2];
    if (TextFromValue(runtime, value, Rules::Script, slots) &&
        (value.tag != Tag::LightUserdata || runtime.types.PointerAt(value.hostType).IsCharPointer())) {
      return std::string(TextIn(slots));
    }
    char digits[16];
    const char* end = std::to_chars(digits, digits + sizeof digits, ToSlot(value.pointer), 16).ptr;
    return Join(value.IsObject() ? Join(Stack::TypeName(TypeOfValue(value)), ": ") : "", "0x",
                std::string_view(digits, static_cast<std::size_t>(end - digits)));
  }

  const Printer& printer_;
};

}  // namespace scriptengine::detail::sequence

// ---- sequence/helpers.h ----
// What compiled scripts call for work that is too rare or too long to be inline. Each leaves a failure pending.

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace scriptengine::detail::sequence {

// The extent of a pointer that the host gave.
constexpr std::size_t kUnknownExtent = ~std::size_t{0};

inline Value& KeptAt(const Runtime& runtime, std::uint32_t depth) { return *(runtime.thread->top - 1 - depth); }

inline std::string_view TextAt(const char* characters, std::size_t length) {
  const Slot slots[] = {ToSlot(characters), length};
  return TextIn(slots);
}

// Kept values and the last result.

inline void KeepAgain(Runtime& runtime, std::uint32_t depth) { runtime.Keep(Value(KeptAt(runtime, depth))); }
inline void KeepLast(Runtime& runtime) { runtime.Keep(runtime.state.last); }
inline void KeepHanded(Runtime& runtime) { runtime.Keep(runtime.fresh); }
inline bool LastIsZero(Runtime& runtime) { return CountsAsZero(runtime.state.last); }
inline void SetLast(Runtime& runtime, std::uint32_t depth) { runtime.state.last = KeptAt(runtime, depth); }

inline void CallKeptAsStatement(Runtime& runtime, std::uint32_t arguments) {
  if (CallKept(runtime, arguments)) SetLast(runtime, 0);
}

template <class T>
T PopBits(Runtime& runtime) {
  return FromSlot<T>((--runtime.thread->top)->bits);
}

// What a function of the stack gets for a buffer whose type is known only now.
inline void KeepContent(Runtime& runtime, Variable& variable) {
  const Value content = ContentOf(runtime, variable);
  const Layout layout = variable.Current();
  if (AsVariable(content) != &variable) {
    runtime.Keep(content);
  } else if (layout.shape == Shape::Text) {
    KeepText(runtime, variable.bytes, variable.Characters(layout).size());
  } else {
    runtime.Keep(ToValue(runtime, runtime.types.PointerTo(*layout.type, false), ToSlot(variable.bytes)));
  }
}

// A struct as it is now, safe from the calls in later arguments.
inline const void* KeepCopy(Runtime& runtime, const void* object, const Type& type) {
  const Slot copy = ReturnObject(runtime, object, type);
  return copy && runtime.Keep(runtime.fresh) ? ReturnedObject(copy) : nullptr;
}

inline const void* DataOf(Userdata& returned) { return returned.Data(); }

inline double Remainder(double dividend, double divisor) { return std::fmod(dividend, divisor); }

// Text.

inline const char* CharactersOf(const Variable& variable) { return variable.Characters(variable.layout).data(); }
inline std::size_t StringLengthOf(const Variable& variable) { return variable.Characters(variable.layout).size(); }
inline std::size_t TextLengthOf(const Variable& variable) { return variable.Characters({}).size(); }

inline void AssignString(std::string& target, const char* characters, std::size_t length) {
  target = TextAt(characters, length);
}

SCRIPTENGINE_COLD inline std::string NoRoomText(std::string_view what, std::size_t needed, std::size_t room) {
  return Join(what, " needs ", Plural(needed, "byte"), ", but there is room for ", room);
}

inline void CopyText(Runtime& runtime, char* target, std::size_t room, const char* characters, std::size_t length) {
  const std::string_view text = TextAt(characters, length);
  if (text.size() >= room) return runtime.Fail(NoRoomText("the text", text.size() + 1, room));
  std::memmove(target, text.data(), text.size());
  target[text.size()] = '\0';
}

// Storing.

inline void RequireRoom(Runtime& runtime, std::size_t needed, std::size_t room) {
  if (needed > room) runtime.Fail(NoRoomText("the value", needed, room));
}

// A 64-bit integer goes into 4 bytes only if it will come out the same.
inline void RequireFitInFour(Runtime& runtime, std::uint64_t bits, Scalar from, Scalar to) {
  if (Extended(to, bits) == bits && (IsSigned(from) || bits >> 63 == 0)) return;
  runtime.Fail(Join("the result ", ExactNumberText(NumberValue(from, bits)),
                    " does not fit in 4 bytes; make the buffer [int64] or [uint64]"));
}

inline void RequireKeptFitsInFour(Runtime& runtime, std::uint32_t depth, Scalar to) {
  const Value& value = KeptAt(runtime, depth);
  if (value.tag == Tag::Integer && SizeOf(NaturalScalar(value)) == 8)
    RequireFitInFour(runtime, value.bits, CarrierOf(value), to);
}

// The type that a number takes in a buffer that has none. Void if there is no room for it.
inline Scalar BareScalar(Scalar type, std::size_t room) {
  if (!IsFloat(type) && SizeOf(type) == 8 && room < 8) type = IsSigned(type) ? Scalar::I32 : Scalar::U32;
  return SizeOf(Promoted(type)) <= room ? Promoted(type) : Scalar::Void;
}

// Saves a kept value in a buffer that takes its type from each value saved. What has a C++ type goes into the
// bytes; any other value is held as it is.
inline void SaveKept(Runtime& runtime, Variable& variable, std::uint32_t depth) {
  const Value value = KeptAt(runtime, depth);
  const std::optional<Place> place = PlaceOf(runtime, value);
  Layout saved = {Shape::Dynamic};
  if (IsNumeric(value)) {
    const Scalar natural = NaturalScalar(value);
    const Scalar type = BareScalar(natural, variable.size);
    const bool untypedReal = value.tag == Tag::Real && value.hostType == 0;
    if (type == Scalar::Void && !untypedReal) return RequireRoom(runtime, SizeOf(Promoted(natural)), variable.size);
    if (SizeOf(type) == 4 && !IsFloat(type)) RequireKeptFitsInFour(runtime, depth, type);
    if (runtime.state.failed) return;
    if (type != Scalar::Void) StoreScalar(type, variable.bytes, Convert(type, CarrierOf(value), value.bits));
    if (!untypedReal && natural != Scalar::Bool) saved = {Shape::One, NumberType(type)};
  } else if (value.tag == Tag::LightUserdata) {
    if (variable.size < sizeof(void*)) return RequireRoom(runtime, sizeof(void*), variable.size);
    StoreScalar(kPointerScalar, variable.bytes, ToSlot(value.pointer));
    saved = {Shape::One, &runtime.types.PointerAt(value.hostType)};
  } else if (place && place->size > 0 && place->size <= variable.size && !AsNative(value) &&
             place->layout.shape != Shape::Raw) {
    std::memmove(variable.bytes, place->address, place->size);
    if (value.tag != Tag::String || std::strlen(variable.bytes) + 1 == place->size) saved = place->layout;
  }
  variable.saved = saved;
  variable.held = value;
}

inline void Hold(Variable& holder, Variable& target) { holder.held = target.AsValue(); }

// Why a copy is wrong, or nothing.
SCRIPTENGINE_COLD inline std::string CopyProblem(std::int64_t bytes, std::size_t targetRoom, std::size_t sourceRoom) {
  if (bytes < 0) return Join("Copy_ppi cannot copy ", bytes, " bytes");
  const auto count = static_cast<std::uint64_t>(bytes);
  if (count > targetRoom) return Join("Copy_ppi would write ", bytes, " bytes where there is room for ", targetRoom);
  return count > sourceRoom ? Join("Copy_ppi would read ", bytes, " bytes where there are only ", sourceRoom) : "";
}

inline void CopyBytes(Runtime& runtime, void* target, std::size_t targetRoom, const void* source,
                      std::size_t sourceRoom, std::int64_t bytes) {
  if (!target || !source) return runtime.Fail(Join("Copy_ppi cannot copy ", target ? "from" : "to", " a null pointer"));
  if (bytes < 0 || static_cast<std::uint64_t>(bytes) > std::min(targetRoom, sourceRoom)) {
    return runtime.Fail(CopyProblem(bytes, targetRoom, sourceRoom));
  }
  std::memmove(target, source, static_cast<std::size_t>(bytes));
}

inline bool OffsetIsInside(std::int64_t bytes, std::size_t room) {
  return room == kUnknownExtent || (bytes >= 0 && static_cast<std::uint64_t>(bytes) <= room);
}

SCRIPTENGINE_COLD inline std::string OffsetProblem(std::int64_t bytes, std::size_t room) {
  return Join("offset ", bytes, " is outside the ", Plural(room, "byte"), " that there are");
}

// Gives the room that is left.
inline std::size_t CheckOffset(Runtime& runtime, const void* address, std::size_t room, std::int64_t bytes) {
  if (!address) runtime.Fail("Offset_pi was given a null pointer");
  if (!OffsetIsInside(bytes, room)) runtime.Fail(OffsetProblem(bytes, room));
  return room == kUnknownExtent ? room : room - static_cast<std::size_t>(bytes);
}

// The size of what a kept pointer or userdata points to.
inline std::size_t ExtentOfKept(Runtime& runtime, std::uint32_t depth) {
  const std::optional<Place> place = PlaceOf(runtime, KeptAt(runtime, depth));
  if (place && !place->layout.IsTrivial() && place->layout.type->size != 0) {
    runtime.Fail(Join(TypeText(*place->layout.type), " is not trivially copyable"));
  }
  return place && KeptAt(runtime, depth).tag != Tag::LightUserdata ? place->size : kUnknownExtent;
}

// Names.

inline bool Publish(Runtime& runtime, const CompiledScript& script, std::string_view name, const Value& value) {
  if (name.empty()) return runtime.Fail("the name is empty"), false;
  return runtime.heap.SetField(script.environment, name, value) || (runtime.OutOfMemory(), false);
}

inline void KeepNamed(Runtime& runtime, const CompiledScript& script, const String& name) {
  const Result<Value> found = runtime.heap.Lookup(script.environment, name.View());
  if (!found) return runtime.Fail(found.Propagate());
  if (found->IsNil()) return runtime.Fail(Join(Quote(name.View()), " has not been compiled"));
  runtime.Keep(*found);
}

inline void DeclareKept(Runtime& runtime, const CompiledScript& script, const char* name, std::size_t length,
                        std::uint32_t depth) {
  Publish(runtime, script, TextAt(name, length), Value(KeptAt(runtime, depth)));
}

SCRIPTENGINE_COLD inline Failure BufferTooLarge(std::uint64_t bytes, const Limits& limits) {
  return Fail(ErrorKind::Limit,
              Join("a buffer of ", bytes, " bytes is too large (limits.bufferBytes is ", limits.bufferBytes, ")"));
}

inline int NewVariable(Runtime& runtime, const CompiledScript& script, const char* characters, std::size_t length,
                       std::int64_t bytes) {
  const Limits& limits = runtime.options.limits;
  if (bytes < 0) return runtime.Fail(Join("NewVar_pi cannot make a buffer of ", bytes, " bytes")), 0;
  if (static_cast<std::uint64_t>(bytes) > limits.bufferBytes) {
    return runtime.Fail(BufferTooLarge(static_cast<std::uint64_t>(bytes), limits)), 0;
  }
  const std::string name(TextAt(characters, length));
  const Result<Value> taken = runtime.heap.Lookup(script.environment, name);
  if (!taken) return runtime.Fail(taken.Propagate()), 0;
  if (!taken->IsNil()) return 0;
  Variable* buffer = Variable::NewBuffer(runtime.heap, static_cast<std::size_t>(bytes), {});
  if (!buffer) return runtime.OutOfMemory(), 0;
  return Publish(runtime, script, name, buffer->AsValue());
}

}  // namespace scriptengine::detail::sequence

// ---- sequence/literal.h ----
// Decides whether a run of characters is a number, and reads it without the locale.

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <string_view>
#include <system_error>

namespace scriptengine::detail::sequence {

struct Literal {
  enum class Form : std::uint8_t { NotANumber, Plain, OldBinary, OutOfRange };

  Form form = Form::NotANumber;
  Value value = {};  // Its hostType is U64 if nothing else can hold it, F32 after an `f`, and otherwise 0.
};

inline Literal ReadInteger(std::string_view digits, int base, bool negative, Literal::Form form) {
  std::uint64_t magnitude = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), magnitude, base);
  if (end != digits.data() + digits.size() || digits.empty()) return {};
  if (error != std::errc() || (negative && magnitude > Slot{1} << 63)) return {Literal::Form::OutOfRange};
  Value value = Value::Integer(static_cast<std::int64_t>(negative ? 0 - magnitude : magnitude));
  if (!negative && value.integer < 0) value.hostType = static_cast<std::uint32_t>(Scalar::U64);
  return {form, value};
}

template <class T>
Literal ReadReal(std::string_view digits, bool negative) {
  T real = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), real);
  if (end != digits.data() + digits.size()) return {};
  if (error != std::errc()) return {Literal::Form::OutOfRange};
  Value value = Value::Real(negative ? -real : real);
  if (sizeof(T) == 4) value.hostType = static_cast<std::uint32_t>(Scalar::F32);
  return {Literal::Form::Plain, value};
}

// With `asFloat`, a fraction is rounded straight to a float, as it is after an `f`.
SCRIPTENGINE_NOINLINE inline Literal ReadAnyLiteral(std::string_view text, bool asFloat) {
  const bool negative = text[0] == '-';
  if (negative || text[0] == '+') text.remove_prefix(1);
  if (text.empty() || (!IsDigit(text[0]) && text[0] != '.')) return {};
  if (std::all_of(text.begin(), text.end(), IsDigit)) return ReadInteger(text, 10, negative, Literal::Form::Plain);
  const char mark = text.size() > 2 && text[0] == '0' ? AsciiUpper(text[1]) : '\0';
  if (mark == 'B') return ReadInteger(text.substr(2), 2, negative, Literal::Form::Plain);
  if (mark == 'X') {
    const bool binary = text.size() > 3 && text.back() == 'b' && text.find_first_not_of("01", 2) == text.size() - 1;
    return binary ? ReadInteger(text.substr(2, text.size() - 3), 2, negative, Literal::Form::OldBinary)
                  : ReadInteger(text.substr(2), 16, negative, Literal::Form::Plain);
  }
  if (AsciiUpper(text.back()) == 'F' && text.find_first_of(".eE") != text.npos) {
    return ReadReal<float>(text.substr(0, text.size() - 1), negative);
  }
  return asFloat ? ReadReal<float>(text, negative) : ReadReal<double>(text, negative);
}

// Names and plain integers, which most words are, are decided without a call.
SCRIPTENGINE_ALWAYS_INLINE Literal ReadLiteral(std::string_view text) {
  if (static_cast<unsigned char>(text[0]) > '9') return {};
  std::uint32_t plain = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), plain);
  if (end == text.data() + text.size() && error == std::errc()) return {Literal::Form::Plain, Value::Integer(plain)};
  return ReadAnyLiteral(text, false);
}

inline bool IsLiteral(std::string_view text) {
  return static_cast<unsigned char>(text[0]) <= '9' && ReadAnyLiteral(text, false).form != Literal::Form::NotANumber;
}

// Whether rounding this double to a float could differ from rounding the digits that it was read from.
inline bool MayRoundTwice(double real) {
  return (ToSlot(real) & 0x1FFFFFFF) == 0x10000000 || (real != 0 && real > -0x1p-126 && real < 0x1p-126);
}

}  // namespace scriptengine::detail::sequence

// ---- binding/stack_gauge.h ----
// Keeps a compiler's recursion within the native stack. Limits::nesting alone does not: the host may raise it, one pair
// of brackets can hold an operator of every precedence, and code may be compiled at the foot of a deep run.

#include <algorithm>
#include <cstdint>

namespace scriptengine::detail {

class StackGauge {
 public:
  // Inside a run it may go a little past the run's own allowance, so that the last call can still be translated.
  explicit StackGauge(const Runtime& runtime) : allowance_(runtime.options.limits.nativeStackBytes) {
    const std::uintptr_t here = StackAddress();
    const std::uintptr_t from = runtime.scope ? std::min(here, runtime.state.stackLimit.load()) : here;
    floor_ = from - std::min<std::uintptr_t>(from, runtime.scope ? allowance_ / 4 : allowance_);
  }

  // Once it is, it stays so.
  bool IsSpent() { return spent_ = spent_ || StackAddress() < floor_; }

  SCRIPTENGINE_COLD Failure Refusal() const {
    return Fail(ErrorKind::Limit,
                Join("this nests too deeply for the native stack (limits.nativeStackBytes is ", allowance_, ")"));
  }

 private:
  std::size_t allowance_;
  std::uintptr_t floor_;
  bool spent_ = false;
};

}  // namespace scriptengine::detail

// ---- sequence/advice.h ----
// What to write instead of another language's syntax. Almost any run of characters is a name here, so such syntax
// mostly turns up as an unknown name.

#include <string_view>

namespace scriptengine::detail::sequence {

inline constexpr const char* kAdviceOnOperators =
    "there are no operators: call Add, Subtract, Equal, Less and the like";

// Null if the name looks like nothing of the kind.
SCRIPTENGINE_COLD inline const char* AdviceOnForeignSyntax(std::string_view name) {
  for (const char* quote : {"'", "\xE2\x80\x98", "\xE2\x80\x9C", "\xE2\x80\x9E", "\xC2\xAB"}) {
    if (StartsWith(name, quote)) return "text goes in plain double quotes";
  }
  for (const char* keyword : {"if", "else", "while", "for", "goto"}) {
    if (name == keyword) return "to branch or loop, use a <label> with Jump_p, JumpIfZero_p or JumpIfNotZero_p";
  }
  if (StartsWith(name, "/*") || StartsWith(name, "--")) return "a comment starts with '#'";
  if (StartsWith(name, "&")) return "leave out the '&': a variable gives its address wherever a pointer is wanted";
  if (name.find(": ") != name.npos) return "a label is written <Name>";
  if (name.find(" = ") != name.npos) return "to keep a result, follow the call with SaveResult_p(variable)";
  return name.find_first_of("+*/%=!") != name.npos || name.find(" - ") != name.npos ? kAdviceOnOperators : nullptr;
}

}  // namespace scriptengine::detail::sequence

// ---- sequence/driver.h ----
// Runs scripts. Their code never calls other script code: it pushes the place to come back to on the running thread,
// says where to go, and returns to the loop here. So a run takes no more native stack for depth, and can be
// suspended anywhere.

#include <cstdint>
#include <string_view>

namespace scriptengine::detail::sequence {

// A place in a script. On a thread it is one slot, which keeps the script alive.
struct Point {
  CompiledScript* script = nullptr;
  std::uint32_t entry = 0;

  Value AsValue() const {
    Value value = Value::Of(Tag::Userdata, script);
    value.hostType = entry;
    return value;
  }
  static Point In(const Value& value) { return {static_cast<CompiledScript*>(value.object), value.hostType}; }
};

// A run in progress. Its thread holds the `depth` points to return to, and above them a statement's temporaries.
struct Activation {
  Point next;  // Where to go when the code returns; null for the innermost point to return to.
  std::int32_t depth = 0;
  bool maySuspend = false;
  bool suspended = false;
  bool inStatement = false;  // The call that suspended it is a statement, so its result is the last result.

  static Activation& Of(const Runtime& runtime) { return *static_cast<Activation*>(runtime.scope->context); }
};

SCRIPTENGINE_COLD inline void AddFrameAt(Point point) {
  AddFrame(point.script->routine, point.script->entryPositions[point.entry]);
}

SCRIPTENGINE_COLD inline void AddCallers(const Value* first, std::int32_t depth) {
  while (depth > 0) AddFrameAt(Point::In(first[--depth]));
}

SCRIPTENGINE_ALWAYS_INLINE void RunFrom(RunLink& link, Point point) {
  link.code = point.script;
  const Slot entry = point.entry;
  point.script->executor.Run(point.script->routine, &entry);
}

// Goes on until the run ends, fails or is suspended. `first` is the index of the run's first slot on its thread.
SCRIPTENGINE_NOINLINE inline void DriveOn(Runtime& runtime, RunLink& link, Activation& run, std::ptrdiff_t first) {
  while (!runtime.state.failed) {
    if (run.suspended || (!run.next.script && run.depth == 0)) return;
    if (run.next.script) {
      RunFrom(link, std::exchange(run.next, {}));
      continue;
    }
    --run.depth;
    ++runtime.state.depthLeft;
    RunFrom(link, Point::In(*--runtime.thread->top));
  }
  AddCallers(runtime.thread->base + first, run.depth);
}

// The last result of a run that has not called anything.
inline Value NoResultYet() { return NumberValue(Scalar::I32, 0); }

// At the end of a run, or when it is suspended.
SCRIPTENGINE_ALWAYS_INLINE void TakeLastResult(RunState& state, Value& to) {
  CopyValue(to, state.last);
  state.last.tag = Tag::Nil;
}

class Script;

// A script or one of its labels, as a value. It runs the script's newest code.
class EntryPoint : public TypedFunction {
 public:
  EntryPoint(Runtime& owner, Script* of, String* name) : TypedFunction(Prototype(), owner), script(of), label(name) {
    role = static_cast<std::uint8_t>(Role::EntryPoint);
  }

  void Trace(Heap& heap) override;

  // Through the stack it ignores its arguments, so that it can be any metamethod, and gives its last result.
  int Call(Stack& stack) override;

  // Null, with a failure pending, if a reload has removed the label.
  Point Resolve() const;

  Script* script;
  String* label;  // Null for the top.

 private:
  static Callee Prototype() {
    return {&Enter, nullptr, nullptr, &PrototypeFor<void()>::kSignature, nullptr, false, true, true};
  }
  static Slot Enter(const Callee& callee, const Slot*);
};

// What a host's Script handle refers to: the part of a script that stays through reloads.
class Script final : public EntryPoint {
 public:
  explicit Script(Runtime& owner) : EntryPoint(owner, this, nullptr) {}

  void Trace(Heap& heap) override {
    heap.Mark(code);
    heap.Mark(lastResult);
  }

  // Null, with a failure pending, if there is no such label.
  Point Find(std::string_view name) const {
    return name.empty() ? Point{code, CompiledScript::kStart} : FindLabel(name);
  }

  // Runs to the end. A failure is left pending.
  SCRIPTENGINE_ALWAYS_INLINE void Run(Point start) {
    Runtime& owner = *runtime;
    RunState& state = owner.state;
    const std::ptrdiff_t first = SCRIPTENGINE_UNLIKELY(owner.scope) ? owner.thread->top - owner.thread->base : 0;
    Activation run;
    RunLink link(start.script, this, &run);
    const RunScope scope(owner, link);
    if (SCRIPTENGINE_UNLIKELY(!scope)) return AddFrameAt(start);
    CopyValue(state.last, NoResultYet());
    RunFrom(link, start);
    if (SCRIPTENGINE_UNLIKELY(!scope || run.next.script || run.depth != 0)) DriveOn(owner, link, run, first);
    TakeLastResult(state, lastResult);
  }

  CompiledScript* code = nullptr;
  Value lastResult = NoResultYet();
  bool isFile = false;

 private:
  SCRIPTENGINE_NOINLINE Point FindLabel(std::string_view name) const {
    const std::uint32_t* entry = code->entries.Find(name);
    return entry ? Point{code, *entry} : NoLabel(name);
  }

  SCRIPTENGINE_COLD Point NoLabel(std::string_view name) const {
    NearestName nearest(name);
    for (const CompiledScript::Label& known : code->labels) nearest.Consider(known.name);
    runtime->Fail(Join(Quote(code->FileName()), " has no label ", Quote(name), nearest.Suggestion()), ErrorKind::Usage);
    return {};
  }
};

inline void EntryPoint::Trace(Heap& heap) {
  heap.Mark(script);
  heap.Mark(label);
}

inline Point EntryPoint::Resolve() const { return script->Find(label ? label->View() : std::string_view()); }

inline Slot EntryPoint::Enter(const Callee& callee, const Slot*) {
  const auto& self = static_cast<const EntryPoint&>(callee);
  if (const Point start = self.Resolve(); start.script) self.script->Run(start);
  return 0;
}

inline int EntryPoint::Call(Stack& stack) {
  Enter(*this, nullptr);
  if (runtime->state.failed) return StackAccess::Raise(stack, runtime->TakeFailure());
  StackAccess::Push(stack, script->lastResult);
  return 1;
}

// What compiled code calls to move about.

inline void PushReturn(Runtime& runtime, CompiledScript* script, std::uint32_t entry) {
  if (!runtime.Poll()) return;
  if (--runtime.state.depthLeft < 0) return runtime.Raise(Trap::CallDepth);
  if (runtime.Keep(Point{script, entry}.AsValue())) ++Activation::Of(runtime).depth;
}

// Where the script or label that has this name now starts. Null leaves a failure pending.
inline Point FollowName(Runtime& runtime, const CompiledScript& from, String* name) {
  Value target = runtime.heap.RawGet(from.environment, Value::Of(Tag::String, name));
  if (target.IsNil()) {
    const Result<Value> found = runtime.heap.Lookup(from.environment, name->View());
    if (!found) return runtime.Fail(found.Propagate()), Point();
    target = *found;
  }
  if (RoleOf(target) == Role::EntryPoint) return static_cast<EntryPoint*>(target.object)->Resolve();
  runtime.Fail(Join(Quote(name->View()), target.IsNil() ? " has not been compiled" : " is no longer a script"));
  return {};
}

inline void CallScript(Runtime& runtime, CompiledScript* from, String* name, std::uint32_t back) {
  const Point target = FollowName(runtime, *from, name);
  if (!target.script) return;
  const Heap::Pin pin(runtime.heap, target.AsValue());
  PushReturn(runtime, from, back);
  Activation::Of(runtime).next = target;
}

inline void JumpToScript(Runtime& runtime, CompiledScript* from, String* name) {
  if (runtime.Poll()) Activation::Of(runtime).next = FollowName(runtime, *from, name);
}

SCRIPTENGINE_COLD inline void RefuseToSuspend(Runtime& runtime) {
  runtime.Fail(runtime.coroutines > 0
                   ? "a coroutine cannot be suspended across a host function or a Daedalus function"
                   : "only a coroutine can be suspended; use Script::Start and Resume in place of Run");
}

// The run is to go on at `back`, where Runtime::fresh then holds what the host handed to it, or nil.
inline void SuspendRun(Runtime& runtime, CompiledScript* script, std::uint32_t back, bool isStatement) {
  Activation& run = Activation::Of(runtime);
  if (SCRIPTENGINE_UNLIKELY(!run.maySuspend)) return RefuseToSuspend(runtime);
  run.next = {script, back};
  run.inStatement = isStatement;
  run.suspended = true;
}

// Whether the host function just called has asked for a pause. If it has not, its result is nil.
inline bool TakePause(Runtime& runtime) {
  runtime.fresh = {};
  return std::exchange(runtime.state.pausing, false);
}

}  // namespace scriptengine::detail::sequence

// ---- sequence/syntax.h ----
// A parsed script: one flat list of nodes in source order, each followed by its children.

#include <cstdint>
#include <string>
#include <string_view>

namespace scriptengine::detail::sequence {

enum class NodeKind : std::uint8_t {
  Number,
  Name,
  Label,
  Dropped,    // The name of a buffer or label in a statement that could not be read.
  Call,       // Its children are the arguments.
  Buffer,     // Its name may be empty. Its children are an Allocator, then a Text or List; either may be missing.
  Allocator,  // Its child is a Number or a Name.
  Text,       // What stands between the quotes.
  List,       // Its children are the elements.
};

struct Node {
  NodeKind kind;
  bool precedesCall;  // A later argument of the same call is a call, which may change what this one names.
  Tag tag;            // With `hostType` and `bits`, a Number's value.
  std::uint8_t hostType;
  Position position;
  std::uint32_t length;  // Of its name or text.
  std::uint32_t size;    // Nodes, itself included.
  std::uint64_t bits;    // Of anything but a Number, how many children it has.

  std::uint32_t ChildCount() const { return static_cast<std::uint32_t>(bits); }
  const Node* FirstChild() const { return this + 1; }
  const Node* Next() const { return this + size; }

  Value Number() const {
    Value value;
    value.bits = bits;
    value.tag = tag;
    value.hostType = hostType;
    return value;
  }
};

struct Syntax {
  Syntax(Memory& memory, const SourceFile& source) : file(source), nodes(memory) {}

  std::string_view Spelling(const Node& node) const {
    return {file.text.data() + (node.position - file.start), node.length};
  }

  // Gives `put` each byte of a Text, in which two quotes stand for one.
  template <class Put>
  static void Unquote(std::string_view quoted, Put&& put) {
    for (std::size_t at = 0; at < quoted.size(); at += quoted[at] == '"' ? std::size_t{2} : std::size_t{1})
      put(quoted[at]);
  }

  SourceFile file;
  Vector<Node> nodes;
  bool hasBareBuffer = false;  // A named `[n]`, whose type depends on how it is used.
};

}  // namespace scriptengine::detail::sequence

// ---- support/compile_log.h ----
// Collects what one compile has to say. Every error and warning goes to the handler as it is found; the first error
// is also the compile's result.

#include <optional>
#include <string>
#include <utility>

namespace scriptengine::detail {

class CompileLog {
 public:
  CompileLog(const Sources& sources, const Reporter& reporter, const Memory& memory)
      : sources_(sources), reporter_(reporter), memory_(memory), overdraft_(memory) {}

  SCRIPTENGINE_COLD void Error(Position position, std::string message, ErrorKind kind = ErrorKind::Compile) {
    Error(position, Fail(kind, std::move(message)));
  }

  // A failure that has a place of its own keeps it. One about a limit or memory ends the compile.
  SCRIPTENGINE_COLD void Error(Position position, Failure failure) {
    if (stopped_) return;
    Diagnostic& diagnostic = DiagnosticOf(failure);
    if (diagnostic.file.empty()) sources_.Locate(diagnostic, position);
    stopped_ = diagnostic.kind == ErrorKind::Limit || diagnostic.kind == ErrorKind::Memory;
    if (++errors_ == kMostErrors) {
      diagnostic.message += " (too many errors; stopping here)";
      stopped_ = true;
    }
    failure = reporter_.Report(std::move(failure));
    if (!first_) first_ = std::move(failure);
  }

  SCRIPTENGINE_COLD void Warning(Position position, std::string message) {
    if (stopped_ || ++warnings_ > kMostWarnings) return;
    Diagnostic diagnostic;
    diagnostic.message = std::move(message);
    if (warnings_ == kMostWarnings) diagnostic.message += " (too many warnings; no more are shown)";
    diagnostic.severity = Severity::Warning;
    diagnostic.kind = ErrorKind::Compile;
    sources_.Locate(diagnostic, position);
    reporter_.Report(diagnostic);
  }

  SCRIPTENGINE_COLD void OutOfMemory(Position position = kNowhere) { Error(position, memory_.Exhausted()); }

  // Whether to give up. A compiler asks at each statement, which is also how it notices refused memory.
  bool Stopped() {
    if (SCRIPTENGINE_UNLIKELY(overdraft_) && !stopped_) OutOfMemory();
    return stopped_;
  }
  bool Failed() { return Stopped() || first_.has_value(); }
  // Whether a warning would still be shown, for those that are costly to word.
  bool WantsWarnings() const { return warnings_ < kMostWarnings; }
  // The first error, already reported. Only if Failed.
  Failure FirstError() const { return *first_; }

 private:
  static constexpr int kMostErrors = 50;
  static constexpr int kMostWarnings = 1000;

  const Sources& sources_;
  const Reporter& reporter_;
  const Memory& memory_;
  Overdraft overdraft_;
  std::optional<Failure> first_;
  int errors_ = 0;
  int warnings_ = 0;
  bool stopped_ = false;
};

}  // namespace scriptengine::detail

// ---- sequence/names.h ----
// What each name means in one pass over a script: its labels and buffers, then its environment. Whatever is found is
// kept alive by the script, and looked up only once.

#include <cstdint>
#include <string>
#include <string_view>

namespace scriptengine::detail::sequence {

struct Meaning {
  enum class Kind : std::uint8_t {
    Unknown,
    Broken,  // Its declaration was wrong, and that has been said.
    Label,
    Variable,
    Script,  // Of another script; the value is the name, which is looked up at each call.
    Builtin,
    Value,  // A constant, a function or any other value of the environment.
  };

  Kind kind = Kind::Unknown;
  bool isLocal = false;
  BuiltinId builtin = {};
  LabelId label = 0;
  Value value = {};
  Layout layout = {};   // Of a Variable, as this script sees it.
  bool isBare = false;  // A buffer that was declared without a type.
};

// What the passes of one compile share.
struct Unit {
  Unit(Script& of, CompiledScript& output, const Syntax& parsed, CompileLog& messages)
      : runtime(output.runtime),
        script(of),
        code(output),
        syntax(parsed),
        log(messages),
        environment(runtime.heap.GetMemory()),
        bareTypes(runtime.heap.GetMemory()),
        gauge(runtime) {}

  SCRIPTENGINE_COLD void Error(const Node& node, std::string message) {
    if (!isTrial) log.Error(node.position, std::move(message));
  }
  SCRIPTENGINE_COLD void Warning(const Node& node, std::string message) {
    if (!isTrial) log.Warning(node.position, std::move(message));
  }

  // Whether the native stack has no room to go into this node, which ends the compile.
  bool IsTooDeep(const Node& node) {
    return SCRIPTENGINE_UNLIKELY(gauge.IsSpent()) && (log.Error(node.position, gauge.Refusal()), true);
  }

  // Makes something that the code needs. Null ends the compile.
  template <class T>
  T* Kept(T* made) {
    if (made) {
      code.Keep(made);
    } else {
      log.OutOfMemory();
    }
    return made;
  }

  // Text that lives as long as the code.
  const char* Lasting(std::string_view text) {
    const String* string = Kept(runtime.heap.Intern(text));
    return string ? string->Chars() : "";
  }

  Runtime& runtime;
  Script& script;  // During a reload, its code is still the old.
  CompiledScript& code;
  const Syntax& syntax;
  CompileLog& log;
  NameMap<Meaning> environment;
  NameMap<Layout> bareTypes;  // What the trial pass found out.
  StackGauge gauge;
  bool isTrial = false;  // This pass only looks for the types of bare buffers. Its code is thrown away.
};

class Names {
 public:
  explicit Names(Unit& unit) : unit_(unit), known_(unit.runtime.heap.GetMemory()) {}

  // Good until the next name is looked up or declared.
  Meaning& Find(std::string_view name) {
    Meaning* meaning = known_.Find(name);
    return meaning ? *meaning : *known_.Insert(name, InEnvironment(name)).first;
  }

  // False, with an error, if the script has declared that name before.
  bool Declare(const Node& node, Meaning meaning) {
    const std::string_view name = unit_.syntax.Spelling(node);
    meaning.isLocal = true;
    Meaning& entry = *known_.Insert(name, {}).first;
    if (!entry.isLocal) return entry = meaning, true;
    unit_.Error(node, Join(Quote(name), " is already declared in this script, as a ",
                           entry.kind == Meaning::Kind::Label ? "label" : "buffer",
                           entry.kind == Meaning::Kind::Label ? "" : "; to change its value, use Set_p"));
    return false;
  }

  void Excuse(const Node& dropped) { known_.Insert(unit_.syntax.Spelling(dropped), {Meaning::Kind::Broken}); }

  // A name that Compile_pp will give to a script. `name` must outlive this.
  void Promise(String& name) {
    known_.Insert(name.View(), {Meaning::Kind::Script, false, {}, 0, Value::Of(Tag::String, &name)});
  }

  // An error, or in lenient mode a warning that says what is done instead.
  SCRIPTENGINE_COLD void ReportUnknown(const Node& node) {
    const bool lenient = unit_.runtime.options.lenient;
    if (unit_.isTrial || (lenient && !unit_.log.WantsWarnings())) return;
    const std::string_view name = unit_.syntax.Spelling(node);
    const bool isCall = node.kind == NodeKind::Call;
    const std::string unknown = Join(isCall ? "unknown function " : "unknown name ", Quote(name));
    if (!lenient) return unit_.Error(node, Join(unknown, Hint(name)));
    unit_.Warning(node, Join(unknown, isCall ? " is left out" : " is taken as 0", Hint(name)));
  }

 private:
  SCRIPTENGINE_NOINLINE Meaning InEnvironment(std::string_view name) {
    if (!unit_.syntax.hasBareBuffer) return LookUp(name);
    const Meaning* earlier = unit_.environment.Find(name);
    return earlier ? *earlier : *unit_.environment.Insert(name, LookUp(name)).first;
  }

  // A name that the host registered hides one of the language's; one that __index would supply does not.
  Meaning LookUp(std::string_view name) {
    Heap& heap = unit_.runtime.heap;
    Value value = heap.RawGet(unit_.code.environment, name);
    if (value.IsNil()) {
      if (const auto id = LanguageBuiltin(name)) return {Meaning::Kind::Builtin, false, *id};
      if (name == "true" || name == "false")
        return {Meaning::Kind::Value, false, {}, 0, Value::Boolean(name == "true")};
      const Result<Value> found = heap.Lookup(unit_.code.environment, name);
      if (!found)
        return unit_.log.Error(unit_.syntax.file.PositionOf(name.data()), found.Propagate()),
               Meaning{Meaning::Kind::Broken};
      if ((value = *found).IsNil()) return {};
    }
    switch (RoleOf(value)) {
      case Role::EntryPoint:  // The script itself is not kept, or each version would hold on to the one before.
        value = Value::Of(Tag::String, unit_.Kept(heap.Intern(name)));
        return {value.object ? Meaning::Kind::Script : Meaning::Kind::Broken, false, {}, 0, value};
      case Role::Builtin:
        unit_.code.Keep(value);
        return {Meaning::Kind::Builtin, false, static_cast<Builtin*>(value.object)->id, 0, value};
      case Role::Variable: {
        unit_.code.Keep(value);
        const Variable& variable = *AsVariable(value);
        const bool bare = variable.owned && variable.layout == Layout();
        return {Meaning::Kind::Variable, false, {}, 0, value, variable.layout, bare};
      }
      default: unit_.code.Keep(value); return {Meaning::Kind::Value, false, {}, 0, value};
    }
  }

  SCRIPTENGINE_COLD std::string Hint(std::string_view name) const {
    for (const Node& node : unit_.syntax.nodes) {
      if (node.kind == NodeKind::Buffer && unit_.syntax.Spelling(node) == name) {
        return "; a buffer is known only after its declaration";
      }
    }
    for (auto id = static_cast<std::size_t>(BuiltinId::Add); id < std::size(kBuiltinForms); ++id) {
      if (kBuiltinForms[id].name == name) return "; it is a standard function, which the host gives with OpenStandard";
    }
    if (const char* advice = AdviceOnForeignSyntax(name)) return Join("; ", advice);
    NearestName nearest(name);
    known_.ForEach([&](std::string_view other, const Meaning& meaning) {
      if (meaning.kind != Meaning::Kind::Unknown) nearest.Consider(other);
    });
    for (std::size_t id = 0; id < static_cast<std::size_t>(BuiltinId::Declare); ++id)
      nearest.Consider(kBuiltinForms[id].name);
    unit_.runtime.heap.ForEach(unit_.code.environment, [&](const Value& key, const Value&) {
      if (key.tag == Tag::String) nearest.Consider(static_cast<const String*>(key.object)->View());
    });
    const std::string suggestion = nearest.Suggestion();
    return suggestion.empty() ? "; declare it, or have the host register it before the script compiles" : suggestion;
  }

  Unit& unit_;
  NameMap<Meaning> known_;
};

}  // namespace scriptengine::detail::sequence

// ---- sequence/buffers.h ----
// Makes the buffers that a script declares, and fills them. A list is laid out as the C struct of its elements.

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <optional>

namespace scriptengine::detail::sequence {

// A constant as a number of that type, if it fits. A literal has the type's full precision.
inline std::optional<Slot> FitConstant(const Unit& unit, const Node& node, Value number, Scalar to) {
  if (to == Scalar::F32 && node.kind == NodeKind::Number && number.tag == Tag::Real && MayRoundTwice(number.real)) {
    const Literal direct = ReadAnyLiteral(unit.syntax.Spelling(node), true);
    if (direct.form == Literal::Form::Plain) number = direct.value;
  }
  return FitNumber(to, number);
}

SCRIPTENGINE_COLD inline std::string MisfitText(const Value& number, Scalar to) {
  const bool fraction = number.tag == Tag::Real && !IsFloat(to) && std::trunc(number.real) != number.real;
  return Join(ExactNumberText(number), fraction ? " would lose its fraction as " : " does not fit in ", ScalarName(to));
}

class Buffers {
 public:
  Buffers(Unit& unit, Names& names) : unit_(unit), names_(names), elements_(unit.runtime.heap.GetMemory()) {}

  // A list without a name or type of its own is made of `wanted`, if that is given. Broken after an error.
  Meaning Make(const Node& buffer, const Type* wanted = nullptr) {
    if (unit_.IsTooDeep(buffer)) return {Meaning::Kind::Broken};
    const std::size_t first = elements_.size();
    Plan plan;
    const bool planned = Design(buffer, buffer.length == 0 ? wanted : nullptr, plan);
    Variable* variable = planned ? Build(buffer, plan, first) : nullptr;
    elements_.resize(first);
    Meaning meaning = {Meaning::Kind::Broken};
    if (variable) meaning = {Meaning::Kind::Variable, true, {}, 0, variable->AsValue(), plan.layout, plan.isBare};
    if (buffer.length > 0 && names_.Declare(buffer, meaning) && variable && !unit_.isTrial) {
      WarnIfMeantAsAssignment(buffer);
      unit_.code.buffers.Insert(unit_.syntax.Spelling(buffer),
                                {variable, plan.text ? unit_.syntax.Spelling(*plan.text) : ""});
    }
    return meaning;
  }

  // Declares the buffers inside a call that is not compiled.
  void MakeAllIn(const Node& call) {
    for (const Node* node = call.FirstChild(); node != call.Next();) {
      if (node->kind == NodeKind::Buffer) Make(*node);
      node = node->kind == NodeKind::Call ? node->FirstChild() : node->Next();
    }
  }

  // A private copy of constant text, for a function that takes a char*.
  Variable* CopyOf(std::string_view text) {
    Variable* copy =
        unit_.Kept(Variable::NewBuffer(unit_.runtime.heap, text.size() + 1, {Shape::Text, TypeOf<char>()}));
    if (copy) std::copy(text.begin(), text.end(), copy->bytes);
    return copy;
  }

 private:
  struct Element {
    Slot bits;
    const Type* type;
    Object* referent;
    std::size_t offset;
  };

  struct Plan {
    Layout layout;
    std::uint64_t size = 0;
    const Node* text = nullptr;
    bool isBare = false;
  };

  bool Design(const Node& buffer, const Type* wanted, Plan& plan) {
    const Node* part = buffer.FirstChild();
    const Type* type = nullptr;
    if (part->kind == NodeKind::Allocator) {
      if (!ReadAllocator(*part->FirstChild(), type, plan.size)) return MakeAllInList(buffer, part->Next()), false;
      part = part->Next();
    }
    if (type) plan.layout = {Shape::One, type};
    if (part == buffer.Next()) {
      plan.isBare = !type;
      const Layout* found = plan.isBare ? unit_.bareTypes.Find(unit_.syntax.Spelling(buffer)) : nullptr;
      if (found) plan.layout = *found;
      return true;
    }
    if (part->kind == NodeKind::List) return DesignList(*part, type ? type : wanted, plan);
    if (type && !IsByte(*type))
      return unit_.Error(*part, Join("text cannot fill a buffer of ", TypeText(*type))), false;
    std::uint64_t bytes = 1;
    Syntax::Unquote(unit_.syntax.Spelling(*part), [&](char) { ++bytes; });
    plan = {{Shape::Text, TypeOf<char>()}, std::max(plan.size, bytes), part};
    return true;
  }

  void MakeAllInList(const Node& buffer, const Node* part) {
    if (part != buffer.Next() && part->kind == NodeKind::List) MakeAllIn(*part);
  }

  bool ReadAllocator(const Node& word, const Type*& type, std::uint64_t& size) {
    const std::string_view name = unit_.syntax.Spelling(word);
    if ((type = TypeOfWord(name)) != nullptr) return size = type->size, true;
    const Value value = word.kind == NodeKind::Number ? word.Number() : names_.Find(name).value;
    const std::optional<Slot> bytes = value.IsNumber() ? FitNumber(Scalar::U64, value) : std::nullopt;
    if (bytes) return size = *bytes, true;
    NearestName nearest(name);
    for (const TypeWord& known : kTypeWords) nearest.Consider(known.word);
    unit_.Error(word, Join("expected a size in bytes or a type, but found ", Quote(name), nearest.Suggestion()));
    return false;
  }

  bool DesignList(const Node& list, const Type* type, Plan& plan) {
    const std::size_t first = elements_.size();
    std::size_t end = 0;
    std::size_t alignment = 1;
    bool sound = true;
    for (const Node* node = list.FirstChild(); node != list.Next() && !unit_.log.Stopped(); node = node->Next()) {
      Element element = {};
      if (!ReadElement(*node, type, element)) {
        sound = false;
        continue;
      }
      alignment = std::max(alignment, element.type->size);
      element.offset = AlignUp(end, element.type->size);
      end = element.offset + element.type->size;
      elements_.push_back(element);
    }
    plan.size = std::max<std::uint64_t>(plan.size, AlignUp(end, alignment));
    const auto begin = elements_.begin() + static_cast<std::ptrdiff_t>(first);
    if (type) {
      plan.layout = {plan.size == type->size ? Shape::One : Shape::Array, type};
    } else if (begin != elements_.end() && begin->type->kind == TypeKind::Number &&
               std::all_of(begin, elements_.end(), [&](const Element& other) { return other.type == begin->type; })) {
      plan.layout = {list.ChildCount() == 1 ? Shape::One : Shape::Raw, begin->type};
    }
    return sound && !unit_.log.Stopped();
  }

  bool ReadElement(const Node& node, const Type* type, Element& element) {
    if (node.kind == NodeKind::Call) {
      MakeAllIn(node);
      return unit_.Error(node, "a list is made when the script compiles, so it cannot hold a call"), false;
    }
    const Meaning meaning = node.kind == NodeKind::Buffer ? Make(node)
                            : node.kind == NodeKind::Name ? names_.Find(unit_.syntax.Spelling(node))
                                                          : Meaning{Meaning::Kind::Value, false, {}, 0, node.Number()};
    if (meaning.kind == Meaning::Kind::Broken) return false;
    if (meaning.kind == Meaning::Kind::Unknown) names_.ReportUnknown(node);
    const Value value = meaning.kind == Meaning::Kind::Unknown ? Value::Integer(0) : meaning.value;
    const bool wantsPointer = type && type->kind == TypeKind::Pointer;
    if (IsNumeric(value) && !(wantsPointer && value.tag == Tag::Integer && value.bits == 0)) {
      if (wantsPointer) return unit_.Error(node, "a list of pointers can hold no number but 0"), false;
      element.type = type ? type : NumberType(value.tag == Tag::Real ? Scalar::F32 : Scalar::I32);
      const std::optional<Slot> bits = FitConstant(unit_, node, value, element.type->scalar);
      if (!bits)
        unit_.Error(node, Join(MisfitText(value, element.type->scalar),
                               type ? "" : "; give the list a type, such as [int64] or [double]"));
      return element.bits = bits.value_or(0), bits.has_value();
    }
    const TypedFunction* function = AsTypedFunction(value);
    const std::optional<Place> place =
        meaning.kind == Meaning::Kind::Script ? std::nullopt : PlaceOf(unit_.runtime, value);
    if (!IsNumeric(value) && !place && !(function && function->IsPlainCode())) {
      return unit_.Error(node, Join(Quote(unit_.syntax.Spelling(node)), " has no address to put in a list")), false;
    }
    if (type && !wantsPointer)
      return unit_.Error(node, Join("a list of ", TypeText(*type), " cannot hold an address")), false;
    element = {function ? ToSlot(function->address)
               : place  ? ToSlot(place->address)
                        : 0,
               TypeOf<void*>(), value.IsObject() ? value.object : nullptr, 0};
    return true;
  }

  Variable* Build(const Node& buffer, const Plan& plan, std::size_t first) {
    Heap& heap = unit_.runtime.heap;
    const Limits& limits = unit_.runtime.options.limits;
    if (plan.size > limits.bufferBytes)
      return unit_.log.Error(buffer.position, BufferTooLarge(plan.size, limits)), nullptr;
    const auto size = static_cast<std::size_t>(plan.size);
    if (unit_.isTrial) {
      Variable* outline = unit_.Kept(heap.New<Variable>(heap.GetMemory()));
      if (outline) outline->size = size;
      return outline;
    }
    if (Variable* earlier = FromEarlierVersion(buffer, plan)) return unit_.Kept(earlier);
    Variable* variable = unit_.Kept(Variable::NewBuffer(heap, size, plan.layout));
    if (!variable) return nullptr;
    char* next = variable->bytes;
    if (plan.text) Syntax::Unquote(unit_.syntax.Spelling(*plan.text), [&](char character) { *next++ = character; });
    for (std::size_t index = first; index < elements_.size(); ++index) {
      const Element& element = elements_[index];
      StoreScalar(element.type->scalar, variable->bytes + element.offset, element.bits);
      if (element.referent) variable->referents.push_back(element.referent);
    }
    return variable;
  }

  // A reload keeps a buffer whose name, type and size are unchanged. Text that was never written to has nothing to
  // lose, so an edit of it takes effect whatever its length.
  Variable* FromEarlierVersion(const Node& buffer, const Plan& plan) const {
    const CompiledScript* earlier = unit_.script.code;
    const CompiledScript::Buffer* found = earlier ? earlier->buffers.Find(unit_.syntax.Spelling(buffer)) : nullptr;
    if (!found || found->variable->size != plan.size || !(found->variable->layout == plan.layout)) return nullptr;
    if (!plan.text || unit_.syntax.Spelling(*plan.text) == found->text) return found->variable;
    std::string initial;
    Syntax::Unquote(found->text, [&](char character) { initial += character; });
    return found->variable->Characters(plan.layout) == initial ? nullptr : found->variable;
  }

  void WarnIfMeantAsAssignment(const Node& buffer) {
    const std::string_view name = unit_.syntax.Spelling(buffer);
    const Variable* hidden = AsVariable(unit_.runtime.heap.RawGet(unit_.code.environment, name));
    const bool isOwn = hidden && hidden->owned && unit_.script.code && unit_.script.code->buffers.Find(name);
    if (name.back() == '=') {
      unit_.Warning(buffer,
                    Join("this declares a buffer named ", Quote(name), "; to assign, write Set_p(variable, value)"));
    } else if (hidden && !isOwn) {
      unit_.Warning(buffer, Join("this declares a new buffer that hides the registered variable ", Quote(name),
                                 "; to assign to the variable, write Set_p(", name, ", value)"));
    }
  }

  Unit& unit_;
  Names& names_;
  Vector<Element> elements_;  // Of the lists that are being read, the innermost last.
};

}  // namespace scriptengine::detail::sequence

// ---- sequence/emitter.h ----
// The code of a script as it is written, and what is known at its end: the last result, and how many values the
// current statement has kept on the thread.

#include <cstdint>
#include <cstring>

namespace scriptengine::detail::sequence {

// What an argument or a call has given.
struct Term {
  enum class Kind : std::uint8_t {
    Broken,    // An error has been reported.
    Unknown,   // A name that lenient mode lets pass.
    Nothing,   // A call without a result.
    Constant,  // `value` is a number or boolean.
    Computed,  // `operand` is the slot of a result of `type`.
    Stored,    // `value` is a Variable, seen as `layout`.
    Known,     // `value` is text, a function or another value of the environment.
    Label,     // Of this script.
    Script,    // `value` is its name.
    Kept,      // Its type is known only at run time. It is the statement's kept value number `index`.
  };

  Kind kind = Kind::Broken;
  bool isBare = false;
  std::uint32_t index = 0;
  const Node* node = nullptr;
  Value value = {};
  const Type* type = nullptr;
  Operand operand = {};
  Layout layout = {};  // Also what lies at an address that Offset_pi gave,
  Operand room = {};   // and how many bytes there are from it on.

  bool Is(TypeKind wanted) const { return kind == Kind::Computed && type->kind == wanted; }
  bool IsPointer() const { return kind == Kind::Computed && type->IsAddress(); }
  bool IsDynamic() const { return kind == Kind::Kept || (kind == Kind::Stored && layout.shape == Shape::Dynamic); }
  Variable& GetVariable() const { return *static_cast<Variable*>(value.object); }

  static Term Of(Kind kind, const Node& node, const Value& value = {}) { return {kind, false, 0, &node, value}; }
  static Term Result(const Node& node, const Type& type, Operand operand) {
    return {Kind::Computed, false, 0, &node, {}, &type, operand};
  }
};

enum class Pausing : std::uint8_t { Certain, IfAsked };

class Emitter : public Builder, public ValueCode {
 public:
  Emitter(Unit& owner, Body& body)
      : Builder(body), ValueCode(*this, owner.runtime), unit(owner), pending(owner.runtime.heap.GetMemory()) {}

  using ValueCode::Call;

  // Kept values.

  // Counts the value that the code just written has kept.
  Term NewlyKept(const Node& node) { return {Term::Kind::Kept, false, kept_++, &node}; }
  std::uint32_t KeptCount() const { return kept_; }
  void Consumed(std::uint32_t count) { kept_ -= count; }
  Operand DepthOf(const Term& kept) const { return Constant(Depth(kept)); }
  std::uint32_t Depth(const Term& kept) const { return kept_ - 1 - kept.index; }

  // The result of a host function. A string or struct lives on the heap, and is kept until the statement ends.
  Term Returned(const Node& node, const Type& type, Operand slot) {
    if (type.kind == TypeKind::Void) return Term::Of(Term::Kind::Nothing, node);
    if (type.IsString() || type.kind == TypeKind::Object) {
      Keep(type, slot);
      ++kept_;
    }
    return Term::Result(node, type, slot);
  }

  void EndStatement() { Drop(std::exchange(kept_, 0)); }

  // The last result. While its type is known it stays in a register, and is stored only before code that may read it.

  void SetLastResult(const Term& term) {
    if (term.kind == Term::Kind::Kept) {
      Call<SetLast, Failing::Never>(DepthOf(term));
      lastType_ = nullptr;
    } else if (term.kind == Term::Kind::Computed) {
      lastType_ = term.type;
      last_ = term.operand;
      lastIsStored_ = false;
      if (term.type->kind != TypeKind::Number && !term.type->IsAddress()) StoreLastResult();  // To keep it alive.
    }
  }

  void StoreLastResult() {
    if (!lastType_ || std::exchange(lastIsStored_, true)) return;
    const Operand place = Constant(&unit.runtime.state.last);
    if (lastType_->kind == TypeKind::Number) {
      Store({place}, Convert(IsFloat(last_.type) ? Scalar::F64 : Scalar::U64, last_));
    } else {
      if (sizeof(void*) < sizeof(Slot)) Store({place}, Constant(Slot{0}));
      Store({place}, last_);
    }
    const Value sample = ToValue(unit.runtime, *lastType_, 0);
    unsigned char marking[sizeof(Slot)] = {};
    std::memcpy(marking + (offsetof(Value, tag) - sizeof(Slot)), &sample.tag, sizeof sample.tag);
    std::memcpy(marking + (offsetof(Value, hostType) - sizeof(Slot)), &sample.hostType, sizeof sample.hostType);
    Store({place, sizeof(Slot)}, Constant(LoadAs<Slot>(marking)));
  }

  // Before a place that other code may reach or leave by, or a call that may set the last result.
  void ForgetLastResult() {
    StoreLastResult();
    lastType_ = nullptr;
  }

  Term LastResult(const Node& node) {
    if (lastType_) return Term::Result(node, *lastType_, last_);
    Call<KeepLast>();
    return NewlyKept(node);
  }

  // Goes to the label if the last result is zero, or if it is not. It must have been stored.
  void BranchOnLastResult(bool ifZero, LabelId label) {
    const Operand tested = lastType_ ? last_ : Call<LastIsZero, Failing::Never>();
    Branch(ifZero == (lastType_ != nullptr) ? Condition::Equal : Condition::NotEqual, tested, Constant(tested.type, 0),
           label);
  }

  // Entries.

  // A label at which the driver can enter; gives its number.
  Operand Enterable(LabelId label, Position position) {
    if (!unit.isTrial) unit.code.entryPositions.push_back(position);
    return Constant(NewEntry(label));
  }

  // Registers do not last through a pause, so the operands that enclosing calls are waiting with go on the thread.
  void Suspend(const Node& call, Pausing when, bool isStatement) {
    ForgetLastResult();
    const auto inRegister = [&](const Operand& operand) {
      return Operand{operand.bits, GetBody().registers[operand.Register()], true};
    };
    for (const Operand& operand : pending) {
      if (operand.isRegister) Keep(*NumberType(inRegister(operand).type), inRegister(operand));
    }
    const LabelId onward = NewLabel();
    if (when == Pausing::IfAsked) Branch(Condition::Equal, Call<TakePause, Failing::Never>(), Constant(false), onward);
    Call<SuspendRun>(Constant(&unit.code), Enterable(onward, call.position), Constant(isStatement));
    Return();
    Bind(onward);
    for (auto operand = pending.rbegin(); operand != pending.rend(); ++operand) {
      if (!operand->isRegister) continue;
      const Operand target = inRegister(*operand);
      const Operand bits =
          IsFloat(target.type) ? Call<PopBits<double>, Failing::Never>() : Call<PopBits<Slot>, Failing::Never>();
      Move(target, Convert(target.type, bits));
    }
  }

  Unit& unit;
  Vector<Operand> pending;  // The arguments so far of the calls that are being compiled, the innermost last.

 private:
  std::uint32_t kept_ = 0;
  const Type* lastType_ = nullptr;  // Null if only the run knows.
  Operand last_;
  bool lastIsStored_ = false;
};

}  // namespace scriptengine::detail::sequence

// ---- sequence/arguments.h ----
// Converts a Term for the place that it goes to: a typed parameter, a C function's `...`, or the stack. This is
// where the language's rules for arguments are decided.

#include <cmath>
#include <string>
#include <string_view>

namespace scriptengine::detail::sequence {

// Which argument of which call is being converted, for messages.
struct Use {
  const Node& call;
  std::uint32_t argument;
  const Signature* signature = nullptr;
};

class Arguments {
 public:
  Arguments(Emitter& code, Names& names, Buffers& buffers)
      : code_(code), unit_(code.unit), names_(names), buffers_(buffers) {}

  // Adds the slots of a parameter to Emitter::pending. False after an error.
  bool Pass(Term term, const Type& to, const Use& use) {
    if (term.kind == Term::Kind::Broken) return false;
    if (term.IsDynamic() || (term.kind == Term::Kind::Known && term.value.tag == Tag::Userdata))
      return PassDynamic(term, to, use);
    if (to.IsString()) return PassText(term, to, use);
    const Operand slot = to.kind == TypeKind::Number     ? AsNumber(term, to, use)
                         : to.kind == TypeKind::Callback ? AsCallback(term, to, use)
                                                         : AsAddress(term, to, use);
    code_.pending.push_back(slot);
    return static_cast<bool>(slot);
  }

  // The short way for the commonest arguments: an int or a float, written as one. False if it is anything else.
  SCRIPTENGINE_ALWAYS_INLINE bool PassPlainLiteral(const Node& node, const Type& to) {
    if (node.kind != NodeKind::Number || to.kind != TypeKind::Number) return false;
    const double real = FromSlot<double>(node.bits);
    if (node.tag == Tag::Integer && to.scalar == Scalar::I32 && node.bits <= 0x7FFFFFFF) {
      code_.pending.emplace_back() = {node.bits, Scalar::I32};
    } else if (node.tag == Tag::Real && to.scalar == Scalar::F32 && std::abs(real) < 0x1p127 && !MayRoundTwice(real)) {
      code_.pending.emplace_back() = {ToSlot(static_cast<float>(real)), Scalar::F32};
    } else {
      return false;
    }
    return true;
  }

  // The one slot of a number or pointer, or nothing after an error.
  Operand SlotFor(const Term& term, const Type& to, const Use& use) {
    const std::size_t before = code_.pending.size();
    const Operand slot = Pass(term, to, use) ? code_.pending.back() : Operand();
    code_.pending.resize(before);
    return slot;
  }

  // A variable that holds a number or pointer, or a constant, as a computed value; anything else as it is.
  Term Read(const Term& term) {
    if (term.kind == Term::Kind::Unknown) return Term::Result(*term.node, *TypeOf<int>(), Constant(0));
    if (term.kind == Term::Kind::Constant) {
      const Scalar type = NaturalScalar(term.value);
      return Term::Result(*term.node, *NumberType(type),
                          Constant(type, Convert(type, CarrierOf(term.value), term.value.bits)));
    }
    if (term.kind != Term::Kind::Stored) return term;
    if (!term.layout.HoldsOne(TypeKind::Number) && !term.layout.HoldsOne(TypeKind::Pointer)) return term;
    return Term::Result(*term.node, *term.layout.type,
                        code_.Load(term.layout.type->scalar, {Constant(term.GetVariable().bytes)}));
  }

  // As Read, where a number is wanted of no type in particular: raw bytes are then an int.
  Term ReadNumber(const Term& term) {
    if (term.kind != Term::Kind::Stored || term.layout.shape != Shape::Raw || term.GetVariable().size < 4)
      return Read(term);
    Term typed = term;
    typed.layout = {Shape::One, term.layout.type->kind == TypeKind::Number ? term.layout.type : TypeOf<int>()};
    return Read(typed);
  }

  static bool IsText(const Term& term) {
    if (term.kind == Term::Kind::Stored) return term.layout.shape == Shape::Text || term.layout.HoldsString();
    if (term.kind == Term::Kind::Known) return term.value.tag == Tag::String;
    return term.kind == Term::Kind::Computed &&
           (term.type->IsString() || (term.type->IsCharPointer() && term.type->toConst));
  }

  // For a C function's `...`; nothing after an error.
  Operand AsVariadic(Term term, const Use& use) {
    term = Read(term);
    if (term.Is(TypeKind::Number))
      return code_.Convert(IsFloat(term.type->scalar) ? Scalar::F64 : Promoted(term.type->scalar), term.operand);
    if (term.IsPointer()) return term.operand;
    if (IsText(term)) return SlotFor(term, *TypeOf<const char*>(), use);
    if (term.kind == Term::Kind::Stored) return Constant(term.GetVariable().bytes);
    if (term.kind != Term::Kind::Broken) Refuse(term, use, Join(Describe(term), " cannot go in '...'"));
    return {};
  }

  // Keeps the term as a stack value, unless it is kept already. Broken after an error.
  Term AsValue(Term term, const Use& use) {
    term = Read(term);
    if (term.kind == Term::Kind::Broken || term.kind == Term::Kind::Kept) return term;
    if (term.kind == Term::Kind::Known && !AsTypedFunction(term.value)) {
      code_.Keep(term.value);
    } else if (term.IsDynamic()) {
      code_.Call<KeepContent>(Constant(&term.GetVariable()));
    } else if (IsText(term) && !(term.kind == Term::Kind::Computed && term.type->IsString())) {
      const auto [characters, length] = TextOf(term);
      code_.Call<KeepText>(characters, length);
    } else if (term.kind == Term::Kind::Computed) {
      code_.Keep(*term.type, term.operand);
    } else if (term.kind == Term::Kind::Stored) {
      const Variable& variable = term.GetVariable();
      code_.Keep(unit_.runtime.types.PointerTo(*term.layout.type, variable.readOnly), Constant(variable.bytes));
    } else {
      return Refuse(term, use, Join(Describe(term), " cannot be passed to a function of the stack")), Term();
    }
    return code_.NewlyKept(*term.node);
  }

  // A label of this script as a value. Null if there is no memory.
  EntryPoint* EntryPointOf(const Term& label) {
    Heap& heap = unit_.runtime.heap;
    String* name = unit_.Kept(heap.Intern(unit_.syntax.Spelling(*label.node)));
    return name ? unit_.Kept(heap.New<EntryPoint>(unit_.runtime, &unit_.script, name)) : nullptr;
  }

  // Gives a bare buffer the type that its first use implies, for the whole script.
  void GiveType(Term& buffer, Layout layout) {
    buffer.layout = layout;
    if (buffer.node->length == 0) return;
    const std::string_view name = unit_.syntax.Spelling(*buffer.node);
    Meaning& meaning = names_.Find(name);
    meaning.layout = layout;
    if (meaning.isLocal) unit_.bareTypes.Insert(name, layout);
  }

  SCRIPTENGINE_COLD std::string Describe(const Term& term) const {
    std::string name = term.node->length > 0 ? Quote(unit_.syntax.Spelling(*term.node)) : "";
    const bool called = term.node->kind == NodeKind::Call;
    switch (term.kind) {
      case Term::Kind::Constant:
        return Join(term.node->kind == NodeKind::Name ? Join("the constant ", name, ", which is ") : "the number ",
                    ExactNumberText(term.value));
      case Term::Kind::Computed: return Join(TypeText(*term.type), called ? " from " : " in ", name);
      case Term::Kind::Stored:
        return Join(term.GetVariable().readOnly ? "read-only " : "", LayoutText(term.layout, term.GetVariable().size),
                    name.empty() ? "" : " in ", name);
      case Term::Kind::Known:
        return Join(name, ", ", term.value.tag == Tag::String ? "constant text" : ValueText(unit_.runtime, term.value));
      case Term::Kind::Label: return Join("the label ", name);
      case Term::Kind::Script: return Join("the script ", name);
      default: return name;
    }
  }

  SCRIPTENGINE_COLD void Refuse(const Term& term, const Use& use, std::string_view cause) {
    const std::string_view name = unit_.syntax.Spelling(use.call);
    unit_.Error(*term.node, Join(Subject(use), ": ", cause,
                                 use.signature ? Join("; the function is ", SignatureText(name, *use.signature)) : ""));
  }

  SCRIPTENGINE_COLD Operand Mismatch(const Term& term, const Type& to, const Use& use, std::string_view advice = {}) {
    Refuse(term, use, Join("expected ", TypeText(to), ", but got ", Describe(term), advice));
    return {};
  }

  // Fails the compile or the run unless there are that many bytes.
  void RequireRoom(const Term& term, Operand room, std::size_t needed, const Use& use) {
    if (room.isRegister) {
      code_.Call<sequence::RequireRoom>(Constant(needed), room);
    } else if (room && room.bits < needed) {
      Refuse(term, use, NoRoomText("the value", needed, static_cast<std::size_t>(room.bits)));
    }
  }

  void RequireNotNull(Operand pointer, const Use& use) {
    if (pointer.IsConstant() && pointer.bits != 0) return;
    code_.RequireNotNull(pointer, unit_.Lasting(Join(Subject(use), " is a null pointer, where an object is needed")));
  }

 private:
  struct Text {
    Operand characters;
    Operand length;
  };

  SCRIPTENGINE_COLD std::string Subject(const Use& use) const {
    return Join("argument ", use.argument + 1, " of ", Quote(unit_.syntax.Spelling(use.call)));
  }

  bool PassDynamic(Term term, const Type& to, const Use& use) {
    if (term.kind == Term::Kind::Stored) AsValue(term, use);  // What it holds must outlast the call.
    if (term.kind != Term::Kind::Kept) {
      code_.Keep(term.value);
      term = code_.NewlyKept(*term.node);
    }
    code_.pending.push_back(code_.Read(code_.Depth(term), to, unit_.Lasting(Subject(use))));
    if (to.IsString()) code_.pending.push_back(code_.ReadLength());
    return true;
  }

  Operand AsNumber(const Term& term, const Type& to, const Use& use) {
    if (term.kind == Term::Kind::Constant) {
      const std::optional<Slot> bits = FitConstant(unit_, *term.node, term.value, to.scalar);
      if (!bits) Refuse(term, use, MisfitText(term.value, to.scalar));
      return bits ? Constant(to.scalar, *bits) : Operand();
    }
    if (term.kind == Term::Kind::Stored && term.layout.shape == Shape::Raw && term.GetVariable().size >= to.size) {
      return code_.Load(to.scalar, {Constant(term.GetVariable().bytes)});
    }
    const Term number = Read(term);
    if (!number.Is(TypeKind::Number)) return Mismatch(term, to, use);
    if (IsFloat(number.type->scalar) && !IsFloat(to.scalar))
      return Mismatch(term, to, use, ", and a float never becomes an integer by itself");
    return code_.Convert(to.scalar, number.operand);
  }

  // Of a term that is text, a pointer to characters, or raw bytes.
  Text TextOf(const Term& term) {
    if (term.kind == Term::Kind::Known) {
      const std::string_view text = static_cast<const String*>(term.value.object)->View();
      return {Constant(text.data()), Constant(text.size())};
    }
    if (term.kind == Term::Kind::Computed) {
      if (!term.type->IsString()) return {term.operand, Constant(kUnknownLength)};
      return {code_.Characters(term.operand), code_.Length(term.operand)};
    }
    const Variable& variable = term.GetVariable();
    if (term.layout.HoldsString()) {
      return {code_.CallHost(Helper<CharactersOf, Failing::Never>(), {Constant(&variable)}),
              code_.CallHost(Helper<StringLengthOf, Failing::Never>(), {Constant(&variable)})};
    }
    return {Constant(variable.bytes),
            variable.owned ? Constant(kUnknownLength)
                           : code_.CallHost(Helper<TextLengthOf, Failing::Never>(), {Constant(&variable)})};
  }

  // A copy, which later calls cannot change and which ends in a zero.
  Text Snapshot(const Term& term, Text text) {
    const Operand string = code_.Call<KeepText>(text.characters, text.length);
    code_.NewlyKept(*term.node);
    return {code_.Characters(string), code_.Length(string)};
  }

  bool PassText(const Term& given, const Type& to, const Use& use) {
    const Term term = given.kind == Term::Kind::Stored ? Read(given) : given;
    const bool readable =
        IsText(term) || (term.IsPointer() && (IsByte(*term.type->element) || term.room)) ||
        (term.kind == Term::Kind::Stored &&
         (term.layout == Layout() || (IsByte(*term.layout.type) && term.layout.shape == Shape::Array)));
    if (!readable && term.kind != Term::Kind::Unknown) return Mismatch(given, to, use), false;
    Text text = readable ? TextOf(term) : Text{Constant(""), Constant(std::size_t{0})};
    const bool mayChange = term.IsPointer() || (term.kind == Term::Kind::Stored && term.node->length > 0);
    if (mayChange && term.node->precedesCall) text = Snapshot(term, text);
    code_.pending.push_back(text.characters);
    code_.pending.push_back(text.length);
    return true;
  }

  Operand AsCallback(const Term& term, const Type& to, const Use& use) {
    const bool takesLabel = SameSlots(*to.signature, PrototypeFor<void()>::kSignature);
    if (term.kind == Term::Kind::Label && takesLabel) return Constant<TypedFunction*>(EntryPointOf(term));
    if (term.kind == Term::Kind::Script && takesLabel) {
      code_.Call<KeepNamed>(Constant(&unit_.code), Constant(term.value.object));
      return SlotFor(code_.NewlyKept(*term.node), to, use);
    }
    if (IsNull(term)) return Constant(kPointerScalar, 0);
    TypedFunction* function = term.kind == Term::Kind::Known ? AsTypedFunction(term.value) : nullptr;
    return function && SameSlots(*function->signature, *to.signature) ? Constant(function) : Mismatch(term, to, use);
  }

  static bool IsNull(const Term& term) {
    return term.kind == Term::Kind::Unknown ||
           (term.kind == Term::Kind::Constant && term.value.tag == Tag::Integer && term.value.bits == 0);
  }

  // For a pointer, a reference, or a struct that the thunk copies from its address.
  Operand AsAddress(const Term& term, const Type& to, const Use& use) {
    const bool byValue = to.kind == TypeKind::Object;
    const Type& wanted = byValue ? to : *to.element;
    const bool writes = !byValue && !to.toConst;
    Operand address;
    if (IsNull(term) && (to.kind == TypeKind::Pointer || term.kind == Term::Kind::Unknown)) {
      address = Constant(kPointerScalar, 0);
    } else if (term.kind == Term::Kind::Stored) {
      address = AddressOfStored(term, to, wanted, writes, use);
    } else if (term.IsPointer()) {
      address = AddressInPointer(term, to, wanted, writes, use);
    } else if (term.Is(TypeKind::Object) && !writes && unit_.runtime.types.Converts(*term.type, wanted)) {
      address = code_.Upcast(*term.type, wanted, code_.CallHost(Helper<DataOf, Failing::Never>(), {term.operand}));
    } else if (IsText(term) && to.kind == TypeKind::Pointer && (IsByte(wanted) || wanted.kind == TypeKind::Void)) {
      address = AddressOfText(term, to, use);
    } else {
      const TypedFunction* function = term.kind == Term::Kind::Known ? AsTypedFunction(term.value) : nullptr;
      if (!function || wanted.kind != TypeKind::Code || !SameCode(*function->signature, *wanted.signature)) {
        const bool forgotAddress = term.kind == Term::Kind::Constant && term.node->kind == NodeKind::Name;
        return Mismatch(term, to, use, forgotAddress ? " (a variable is registered by its address, with &)" : "");
      }
      return function->IsPlainCode() ? Constant(function->address)
                                     : Mismatch(term, to, use, ", which has state and so is no plain C function");
    }
    if (!address) return {};
    if (to.kind != TypeKind::Pointer) RequireNotNull(address, use);
    if (!byValue || !term.node->precedesCall) return address;
    address = code_.Call<KeepCopy>(address, Constant(&to));
    code_.NewlyKept(*term.node);
    return address;
  }

  Operand AddressOfText(const Term& term, const Type& to, const Use& use) {
    if (to.toConst) return TextOf(term).characters;
    if (term.kind != Term::Kind::Known)
      return Mismatch(term, to, use, ", which may not be written to; save it in a buffer first");
    const Variable* copy = buffers_.CopyOf(static_cast<const String*>(term.value.object)->View());
    return copy ? Constant(copy->bytes) : Operand();
  }

  Operand AddressInPointer(const Term& term, const Type& to, const Type& wanted, bool writes, const Use& use) {
    const Type& pointee = *term.type->element;
    if ((writes && term.type->toConst) || !unit_.runtime.types.Converts(pointee, wanted)) {
      const bool classes =
          pointee.kind == TypeKind::Object && wanted.kind == TypeKind::Object && !SameType(pointee, wanted);
      return Mismatch(term, to, use,
                      classes ? " (a derived class converts once the host has called RegisterBase)" : "");
    }
    if (!IsByte(wanted)) RequireRoom(term, term.room, wanted.size, use);
    return code_.Upcast(pointee, wanted, term.operand);
  }

  Operand AddressOfStored(Term term, const Type& to, const Type& wanted, bool writes, const Use& use) {
    const Variable& variable = term.GetVariable();
    const HostTypes& types = unit_.runtime.types;
    if (term.isBare && term.layout.shape == Shape::Raw && wanted.kind == TypeKind::Pointer &&
        variable.size >= wanted.size) {
      GiveType(term, {Shape::One, &wanted});
    }
    if (term.layout.HoldsOne(TypeKind::Pointer) && !WantsAddressOfPointer(types, *term.layout.type, wanted)) {
      return AddressInPointer(Read(term), to, wanted, writes, use);
    }
    if (term.layout.HoldsString() && to.IsCharPointer() && !writes) {
      const bool isSafe = term.layout.type->kind == TypeKind::String && !term.node->precedesCall;
      return (isSafe ? TextOf(term) : Snapshot(term, TextOf(term))).characters;
    }
    if ((writes && variable.readOnly) || !AddressFits(types, term.layout, variable.size, wanted)) {
      const bool retype = variable.owned && term.layout.type->kind == TypeKind::Number &&
                          term.layout.shape != Shape::Text && Innermost(wanted).kind == TypeKind::Number &&
                          !SameType(*term.layout.type, Innermost(wanted));
      return Mismatch(term, to, use,
                      retype ? Join(" (declare it as ", unit_.syntax.Spelling(*term.node), " [",
                                    TypeText(Innermost(wanted)), "] {...})")
                             : "");
    }
    return code_.Upcast(*term.layout.type, wanted, Constant(variable.bytes));
  }

  Emitter& code_;
  Unit& unit_;
  Names& names_;
  Buffers& buffers_;
};

}  // namespace scriptengine::detail::sequence

// ---- sequence/stores.h ----
// The built-ins that work on the bytes of variables and buffers: SaveResult_p, Set_p, Value_p, Copy_ppi and Offset_pi.
// No code from here passes the end of anything whose size is known.

namespace scriptengine::detail::sequence {

// Bytes that a built-in reads or writes.
struct Region {
  Operand address;  // Nothing after an error.
  Operand room;
  Layout layout;
  bool readOnly = false;
};

class Stores {
 public:
  Stores(Emitter& code, Arguments& arguments) : code_(code), unit_(code.unit), arguments_(arguments) {}

  // The bytes of a variable or buffer itself, or those that a call's pointer points to.
  Region RegionOf(const Term& term, const Use& use, bool writes) {
    Region region;
    if (term.kind == Term::Kind::Stored) {
      const Variable& variable = term.GetVariable();
      region = {Constant(variable.bytes), Constant(variable.size), term.layout, variable.readOnly};
    } else if (term.IsPointer()) {
      const Type& pointee = *term.type->element;
      const Layout layout = pointee.kind == TypeKind::Void ? Layout() : Layout{Shape::One, &pointee};
      region = {term.operand, term.room ? term.room : Constant(kUnknownExtent), term.room ? term.layout : layout,
                term.type->toConst};
    } else if (term.kind == Term::Kind::Kept) {
      const Operand address = arguments_.SlotFor(term, writes ? *TypeOf<void*>() : *TypeOf<const void*>(), use);
      region = {address, code_.Call<ExtentOfKept>(code_.DepthOf(term)), {}, !writes};
    } else if (!writes && term.Is(TypeKind::Object)) {
      region = {arguments_.SlotFor(term, *TypeOf<const void*>(), use),
                Constant(term.type->size),
                {Shape::One, term.type},
                true};
    } else if (!writes && Arguments::IsText(term)) {
      if (!arguments_.Pass(term, *TypeOf<std::string_view>(), use)) return {};
      region = {code_.pending.end()[-2],
                code_.Binary(Operator::Add, code_.pending.back(), Constant(std::size_t{1})),
                {},
                true};
    } else if (term.kind != Term::Kind::Broken && term.kind != Term::Kind::Unknown) {
      const bool forgotAddress =
          term.node->kind == NodeKind::Name && (term.kind == Term::Kind::Constant || Arguments::IsText(term));
      arguments_.Refuse(term, use,
                        Join("expected a variable or buffer, but got ", arguments_.Describe(term),
                             forgotAddress ? "; a variable is registered by its address, with &" : ""));
    }
    if (writes && region.readOnly)
      return arguments_.Refuse(term, use, Join(Quote(unit_.syntax.Spelling(*term.node)), " is read-only")), Region();
    code_.pending.push_back(region.address);
    code_.pending.push_back(region.room);
    return region;
  }

  void SaveResult(Term target, const Use& use) {
    const Term last = code_.LastResult(use.call);
    if (target.kind == Term::Kind::Stored && target.isBare && target.layout.shape == Shape::Raw) {
      arguments_.GiveType(target, LayoutFor(last, target.GetVariable().size));
    }
    Store(target, RegionOf(target, use, true), last, use);
  }

  void Store(const Term& target, Region region, Term value, const Use& use) {
    if (!region.address || value.kind == Term::Kind::Broken) return;
    const bool isBuffer = target.kind == Term::Kind::Stored;
    if (region.layout.shape == Shape::Dynamic || (isBuffer && region.layout == Layout() && value.IsDynamic())) {
      const Term kept = arguments_.AsValue(value, use);
      if (kept.kind == Term::Kind::Kept) code_.Call<SaveKept>(Constant(&target.GetVariable()), code_.DepthOf(kept));
      return;
    }
    if (!isBuffer) arguments_.RequireNotNull(region.address, {use.call, 0});
    const bool untyped = region.layout == Layout();
    if (untyped) {
      value = arguments_.ReadNumber(value);
      region.layout =
          LayoutFor(value, region.room.IsConstant() ? static_cast<std::size_t>(region.room.bits) : sizeof(Slot));
      if (region.layout.shape == Shape::Dynamic) {
        return arguments_.Refuse(
            target, {use.call, 0},
            Join("these bytes have no type, so ", arguments_.Describe(value), " cannot be stored in them"));
      }
    }
    const Type& type = *region.layout.type;
    const bool asText = region.layout.shape == Shape::Text && (isBuffer || Arguments::IsText(value));
    if (asText || type.kind == TypeKind::String) return StoreText(target, region, value, use);
    if (!type.isTrivial || type.kind == TypeKind::Array) {
      return arguments_.Refuse(target, {use.call, 0}, Join("a script cannot store a whole ", TypeText(type)));
    }
    arguments_.RequireRoom(target, region.room, type.size, {use.call, 0});
    if (type.kind == TypeKind::Number && (target.isBare || untyped) && type.size == 4 && !IsFloat(type.scalar))
      RequireFit(value, type.scalar);
    const Operand slot = arguments_.SlotFor(value, type, use);
    if (!slot) return;
    if (type.kind == TypeKind::Object) {
      code_.Call<CopyBytes>(region.address, region.room, slot, Constant(type.size),
                            Constant(static_cast<std::int64_t>(type.size)));
      return;
    }
    code_.Store({region.address}, slot);
    if (isBuffer && type.kind == TypeKind::Pointer && value.kind == Term::Kind::Stored && slot.IsConstant()) {
      code_.CallHost(Helper<Hold, Failing::Never>(), {Constant(&target.GetVariable()), Constant(&value.GetVariable())});
    }
  }

  Term ValueOf(const Term& term, const Use& use) {
    if (term.IsPointer() && (term.room || term.type->element->kind == TypeKind::Number) && !Arguments::IsText(term)) {
      const Region region = RegionOf(term, use, false);
      const Type& type = region.layout.type->isTrivial && region.layout.type->kind != TypeKind::Object
                             ? Innermost(*region.layout.type)
                             : *TypeOf<int>();
      arguments_.RequireNotNull(region.address, use);
      arguments_.RequireRoom(term, region.room, type.size, use);
      return Term::Result(use.call, type, code_.Load(type.scalar, {region.address}));
    }
    Term value = arguments_.ReadNumber(term);
    if (value.IsDynamic() || Arguments::IsText(value) ||
        (value.kind == Term::Kind::Known && !AsTypedFunction(value.value))) {
      if (value.kind != Term::Kind::Computed) value = AsOwnValue(value, use);
    } else if (value.kind != Term::Kind::Computed && value.kind != Term::Kind::Broken) {
      return arguments_.Refuse(term, use, Join("there is no single value in ", arguments_.Describe(term))), Term();
    }
    value.node = &use.call;
    return value;
  }

  void Copy(const Term& to, const Region& target, const Term& from, const Region& source, Operand bytes,
            const Node& call) {
    if (!target.address || !source.address || !bytes) return;
    if (!RequireTrivial(to, target, {call, 0}) || !RequireTrivial(from, source, {call, 1})) return;
    if (bytes.IsConstant()) {
      const auto known = [](Operand room) {
        return room.isRegister ? kUnknownExtent : static_cast<std::size_t>(room.bits);
      };
      const std::string problem =
          CopyProblem(FromSlot<std::int64_t>(bytes.bits), known(target.room), known(source.room));
      if (!problem.empty()) return unit_.Error(call, problem);
    }
    code_.Call<CopyBytes>(target.address, target.room, source.address, source.room, bytes);
  }

  Term Offset(const Region& base, Operand bytes, const Node& call) {
    if (!base.address || !bytes) return {};
    Operand room;
    if (base.address.IsConstant() && base.room.IsConstant() && bytes.IsConstant() && base.room.bits != kUnknownExtent) {
      const auto offset = FromSlot<std::int64_t>(bytes.bits);
      const auto size = static_cast<std::size_t>(base.room.bits);
      if (!OffsetIsInside(offset, size)) return unit_.Error(call, OffsetProblem(offset, size)), Term();
      room = Constant(size - static_cast<std::size_t>(offset));
    } else {
      room = code_.Call<CheckOffset>(base.address, base.room, bytes);
    }
    Term term = Term::Result(call, base.readOnly ? *TypeOf<const void*>() : *TypeOf<void*>(),
                             code_.Binary(Operator::Add, base.address, code_.Convert(kPointerScalar, bytes)));
    term.room = room;
    // Inside a struct, or a buffer without a fixed type, there is no telling what lies at an offset.
    const bool opaque =
        base.layout.shape == Shape::Dynamic || (base.layout.type->kind == TypeKind::Object && base.layout.IsTrivial());
    if (!opaque) term.layout = {base.layout.shape, &Innermost(*base.layout.type)};
    if (!base.layout.IsTrivial() && !(bytes.IsConstant() && bytes.bits == 0)) term.layout.shape = Shape::Array;
    return term;
  }

 private:
  // The type that a value gives to bytes that have none.
  Layout LayoutFor(const Term& value, std::size_t room) {
    if (value.Is(TypeKind::Number)) {
      const bool literal = value.node->kind == NodeKind::Number && IsFloat(value.type->scalar);
      const Scalar type = BareScalar(literal ? Scalar::F32 : value.type->scalar, room);
      return {Shape::One, NumberType(type == Scalar::Void ? Promoted(value.type->scalar) : type)};
    }
    if (value.IsPointer())
      return {Shape::One, &unit_.runtime.types.PointerTo(*value.type->element, value.type->toConst)};
    if (value.Is(TypeKind::Object)) return {Shape::One, value.type};
    return Arguments::IsText(value) ? Layout{Shape::Text, TypeOf<char>()} : Layout{Shape::Dynamic};
  }

  void RequireFit(const Term& value, Scalar to) {
    if (value.kind == Term::Kind::Kept) {
      code_.Call<RequireKeptFitsInFour>(code_.DepthOf(value), Constant(to));
    } else if (value.Is(TypeKind::Number) && value.type->size == 8 && !IsFloat(value.type->scalar)) {
      code_.Call<RequireFitInFour>(code_.Convert(Scalar::U64, value.operand), Constant(value.type->scalar),
                                   Constant(to));
    }
  }

  void StoreText(const Term& target, const Region& region, const Term& value, const Use& use) {
    const bool isString = region.layout.type->kind == TypeKind::String;
    if (isString && region.layout.shape != Shape::One)
      return arguments_.Refuse(target, {use.call, 0}, "a script cannot store into an array of strings");
    if (!arguments_.Pass(value, *TypeOf<std::string_view>(), use)) return;
    const Operand characters = code_.pending.end()[-2];
    const Operand length = code_.pending.back();
    if (isString) {
      code_.CallHost(Helper<AssignString, Failing::Never>(), {region.address, characters, length});
      return;
    }
    const bool isLiteral =
        value.node->kind == NodeKind::Buffer && value.node->length == 0 && value.node->ChildCount() == 1;
    if (isLiteral && region.room.IsConstant())
      arguments_.RequireRoom(value, region.room, value.GetVariable().size, use);
    code_.Call<CopyText>(region.address, region.room, characters, length);
  }

  // Text is copied, and keeps its known type.
  Term AsOwnValue(const Term& term, const Use& use) {
    if (!Arguments::IsText(term)) return arguments_.AsValue(term, use);
    if (!arguments_.Pass(term, *TypeOf<std::string_view>(), use)) return {};
    const Operand string = code_.Call<KeepText>(code_.pending.end()[-2], code_.pending.back());
    code_.NewlyKept(use.call);
    return Term::Result(use.call, *TypeOf<std::string>(), string);
  }

  bool RequireTrivial(const Term& term, const Region& region, const Use& use) {
    if (region.layout.IsTrivial()) return true;
    arguments_.Refuse(term, use, Join(TypeText(*region.layout.type), " is not trivially copyable"));
    return false;
  }

  Emitter& code_;
  Unit& unit_;
  Arguments& arguments_;
};

}  // namespace scriptengine::detail::sequence

// ---- sequence/compiler.h ----
// One pass over a script's statements, which checks each call and writes its code. Arguments are evaluated left to
// right, each converted in its turn.

#include <cmath>
#include <cstdint>
#include <string>

namespace scriptengine::detail::sequence {

class Compiler {
 public:
  Compiler(Unit& unit, Body& body)
      : unit_(unit),
        names_(unit),
        buffers_(unit, names_),
        code_(unit, body),
        arguments_(code_, names_, buffers_),
        stores_(code_, arguments_),
        values_(unit.runtime.heap.GetMemory()) {}

  void Compile() {
    const Vector<Node>& nodes = unit_.syntax.nodes;
    const Operand entry = code_.NewParameter(Scalar::I32);
    const LabelId top = code_.NewLabel();
    end_ = code_.NewLabel();
    code_.Enterable(top, unit_.syntax.file.start);
    DeclareAhead();
    code_.Switch(entry);
    code_.Bind(top);
    for (const Node* node = nodes.data(); node != nodes.data() + nodes.size() && !unit_.log.Stopped();
         node = node->Next()) {
      Statement(*node);
    }
    code_.StoreLastResult();
    code_.Bind(end_);
    code_.Return();
  }

 private:
  enum class As { Statement, Argument };

  // Labels, and the scripts that Compile_pp will make, may be used before they appear.
  void DeclareAhead() {
    std::size_t calls = 0;
    for (const Node& node : unit_.syntax.nodes) {
      calls += node.kind == NodeKind::Call;
      if (node.kind == NodeKind::Label) DeclareLabel(node);
      if (node.kind == NodeKind::Dropped) names_.Excuse(node);
      if (node.kind == NodeKind::Call && unit_.syntax.Spelling(node) == FormOf(BuiltinId::Compile).name)
        PromiseScript(node);
    }
    code_.GetBody().code.reserve(calls + 16);
    code_.GetBody().operands.reserve(unit_.syntax.nodes.size() - calls + 16);
  }

  void DeclareLabel(const Node& node) {
    const LabelId label = code_.NewLabel();
    if (!names_.Declare(node, {Meaning::Kind::Label, true, {}, label})) return;
    const Operand entry = code_.Enterable(label, node.position);
    if (unit_.isTrial) return;
    unit_.code.entries.Insert(unit_.syntax.Spelling(node), static_cast<std::uint32_t>(entry.bits));
    unit_.code.labels.push_back({unit_.syntax.Spelling(node), node.position});
  }

  void PromiseScript(const Node& call) {
    if (call.ChildCount() != 2) return;
    const Node& buffer = *call.FirstChild()->Next();
    if (buffer.kind != NodeKind::Buffer || buffer.Next()[-1].kind != NodeKind::Text) return;
    if (String* name = unit_.Kept(unit_.runtime.heap.Intern(unit_.syntax.Spelling(buffer.Next()[-1]))))
      names_.Promise(*name);
  }

  void Statement(const Node& node) {
    if (node.kind == NodeKind::Buffer) {
      buffers_.Make(node);
    } else if (node.kind == NodeKind::Label) {
      code_.ForgetLastResult();
      code_.Bind(names_.Find(unit_.syntax.Spelling(node)).label);
    } else if (node.kind == NodeKind::Call) {
      code_.SetLastResult(Call(node, As::Statement));
      code_.EndStatement();
    }
  }

  // `wanted` is the parameter that it is for, if there is one.
  Term Evaluate(const Node& node, const Type* wanted = nullptr) {
    if (node.kind == NodeKind::Number) return Term::Of(Term::Kind::Constant, node, node.Number());
    if (node.kind == NodeKind::Name) return TermFor(node, names_.Find(unit_.syntax.Spelling(node)));
    if (node.kind == NodeKind::Buffer) {
      const Type* pointee = wanted && wanted->IsAddress() ? &Innermost(*wanted->element) : nullptr;
      return TermFor(node, buffers_.Make(node, pointee && pointee->kind == TypeKind::Number ? pointee : nullptr));
    }
    if (unit_.IsTooDeep(node)) return {};
    const Position enclosing = position_;
    const Term term = Call(node, As::Argument);
    code_.At(position_ = enclosing);
    if (term.kind != Term::Kind::Nothing) return term;
    return unit_.Error(node, Join(Quote(unit_.syntax.Spelling(node)), " gives no value, so it cannot be an argument")),
           Term();
  }

  Term TermFor(const Node& node, const Meaning& meaning) {
    switch (meaning.kind) {
      case Meaning::Kind::Unknown:
        names_.ReportUnknown(node);
        return Term::Of(unit_.runtime.options.lenient ? Term::Kind::Unknown : Term::Kind::Broken, node);
      case Meaning::Kind::Broken: return {};
      case Meaning::Kind::Label: return {Term::Kind::Label, false, meaning.label, &node};
      case Meaning::Kind::Variable:
        return {Term::Kind::Stored, meaning.isBare, 0, &node, meaning.value, nullptr, {}, meaning.layout};
      case Meaning::Kind::Script: return Term::Of(Term::Kind::Script, node, meaning.value);
      case Meaning::Kind::Builtin:
        if (meaning.builtin >= BuiltinId::Declare) break;
        return unit_.Error(node, Join(Quote(unit_.syntax.Spelling(node)), " is built in, and can only be called")),
               Term();
      case Meaning::Kind::Value: break;
    }
    if (meaning.value.tag != Tag::LightUserdata) {
      return Term::Of(IsNumeric(meaning.value) ? Term::Kind::Constant : Term::Kind::Known, node, meaning.value);
    }
    return Term::Result(node, unit_.runtime.types.PointerAt(meaning.value.hostType), Constant(meaning.value.pointer));
  }

  Term Call(const Node& call, As role) {
    code_.At(position_ = call.position);
    const Meaning& meaning = names_.Find(unit_.syntax.Spelling(call));
    const std::size_t first = code_.pending.size();
    const TypedFunction* function = meaning.kind == Meaning::Kind::Value ? AsTypedFunction(meaning.value) : nullptr;
    const Term result = function ? CallTyped(call, *function, role) : CallOther(call, Meaning(meaning), role);
    code_.pending.resize(first);
    return result;
  }

  SCRIPTENGINE_NOINLINE Term CallOther(const Node& call, const Meaning& meaning, As role) {
    if (meaning.kind == Meaning::Kind::Builtin) return CallBuiltin(call, meaning, role);
    const Term callee = TermFor(call, meaning);
    if (callee.kind == Term::Kind::Broken || callee.kind == Term::Kind::Unknown)
      return buffers_.MakeAllIn(call), callee;
    if (callee.kind == Term::Kind::Label || callee.kind == Term::Kind::Script) {
      if (call.ChildCount() > 0) return Skip(call, Join(arguments_.Describe(callee), " takes no arguments"));
      if (role == As::Statement) CallScriptCode(callee);
      return Term::Of(Term::Kind::Nothing, call);
    }
    const bool callable =
        callee.kind == Term::Kind::Known &&
        (callee.value.tag == Tag::Function || unit_.runtime.heap.HandlerOf(callee.value, Metamethod::Call));
    if (callable || callee.IsDynamic()) return CallValue(call, callee, role);
    return Skip(call, Join("only a function can be called, and this is ", arguments_.Describe(callee)));
  }

  SCRIPTENGINE_COLD Term Skip(const Node& call, std::string message) {
    unit_.Error(call, std::move(message));
    buffers_.MakeAllIn(call);
    return {};
  }

  SCRIPTENGINE_COLD Term WrongCount(const Node& call, std::size_t wanted, bool orMore, std::string_view form) {
    return Skip(call, Join(Quote(unit_.syntax.Spelling(call)), " takes ", orMore ? "at least " : "",
                           Plural(wanted, "argument"), ", but got ", call.ChildCount(), "; the function is ", form));
  }

  Term CallTyped(const Node& call, const TypedFunction& function, As role) {
    const Signature& signature = *function.signature;
    if (call.ChildCount() != signature.count && (!signature.variadic || call.ChildCount() < signature.count)) {
      return WrongCount(call, signature.count, signature.variadic,
                        SignatureText(unit_.syntax.Spelling(call), signature));
    }
    const std::size_t first = code_.pending.size();
    const Node* node = call.FirstChild();
    bool sound = true;
    for (std::uint32_t index = 0; index < signature.count; ++index, node = node->Next()) {
      const Type& type = *signature.parameters[index];
      if (arguments_.PassPlainLiteral(*node, type)) continue;
      sound &= arguments_.Pass(Evaluate(*node, &type), type, {call, index, &signature});
    }
    if (signature.variadic) return FinishVariadic(call, function, node, first, sound, role);
    if (!sound) return {};
    const Operand slot = code_.CallHost(function, code_.pending.data() + first, code_.pending.size() - first);
    if (signature.result->kind != TypeKind::Pause) return code_.Returned(call, *signature.result, slot);
    code_.pending.resize(first);
    return Suspend(call, Pausing::IfAsked, role);
  }

  Term Suspend(const Node& call, Pausing when, As role) {
    code_.Suspend(call, when, role == As::Statement);
    if (role == As::Argument) return code_.Call<KeepHanded>(), code_.NewlyKept(call);
    return Term::Of(Term::Kind::Nothing, call);
  }

  // If some argument's type is known only at run time, so is the place of each, and the call goes through the stack.
  SCRIPTENGINE_NOINLINE Term FinishVariadic(const Node& call, const TypedFunction& function, const Node* node,
                                            std::size_t first, bool sound, As role) {
    const Signature& signature = *function.signature;
    if (call.ChildCount() > kMostSlots)
      return unit_.Error(call, Join("a C function takes at most ", kMostSlots, " arguments")), Term();
    const std::size_t firstValue = values_.size();
    for (std::uint32_t index = signature.count; index < call.ChildCount(); ++index, node = node->Next()) {
      const Term term = Evaluate(*node);
      const Use use = {call, index, &signature};
      if (term.IsDynamic()) values_.push_back(arguments_.AsValue(term, use).index);
      const Operand slot = term.IsDynamic() ? Operand() : arguments_.AsVariadic(term, use);
      sound &= term.IsDynamic() || slot;
      code_.pending.push_back(slot);
    }
    if (!sound) return values_.resize(firstValue), Term();
    if (values_.size() == firstValue) {
      return code_.Returned(call, *signature.result,
                            code_.CallHost(function, code_.pending.data() + first, call.ChildCount()));
    }
    code_.Keep(const_cast<TypedFunction&>(function).AsValue());
    code_.NewlyKept(call);
    for (std::size_t index = 0, value = firstValue; index < call.ChildCount(); ++index, code_.NewlyKept(call)) {
      const Operand slot = code_.pending[first + index];
      if (slot) {
        code_.Keep(index < signature.count ? *signature.parameters[index] : *NumberType(slot.type), slot);
      } else {
        KeepAgain(values_[value++]);
      }
    }
    values_.resize(firstValue);
    return FinishValueCall(call, call.ChildCount(), signature.result->kind != TypeKind::Void, role);
  }

  void KeepAgain(std::uint32_t index) { code_.Call<sequence::KeepAgain>(Constant(code_.KeptCount() - 1 - index)); }

  // A function of the stack, or something with __call.
  Term CallValue(const Node& call, const Term& callee, As role, bool givesResult = true) {
    const std::size_t first = values_.size();
    values_.push_back(arguments_.AsValue(callee, {call, 0}).index);
    bool sound = true;
    std::uint32_t index = 0;
    for (const Node* node = call.FirstChild(); node != call.Next(); node = node->Next()) {
      const Term kept = arguments_.AsValue(Evaluate(*node), {call, index++});
      sound &= kept.kind == Term::Kind::Kept;
      values_.push_back(kept.index);
    }
    return CallKeptValues(call, first, sound, givesResult, role);
  }

  // Calls the values from `first` on. If temporaries lie between them they are copied to the top.
  Term CallKeptValues(const Node& call, std::size_t first, bool sound, bool givesResult, As role) {
    const auto count = static_cast<std::uint32_t>(values_.size() - first);
    bool together = true;
    for (std::uint32_t index = 0; index < count; ++index)
      together &= values_[first + index] == code_.KeptCount() - count + index;
    for (std::size_t index = first; sound && !together && index < values_.size(); ++index, code_.NewlyKept(call)) {
      KeepAgain(values_[index]);
    }
    values_.resize(first);
    return sound ? FinishValueCall(call, count - 1, givesResult, role) : Term();
  }

  Term FinishValueCall(const Node& call, std::uint32_t arguments, bool givesResult, As role) {
    const bool maySetLast = role == As::Statement && givesResult;
    if (maySetLast) {
      code_.ForgetLastResult();
      code_.Call<CallKeptAsStatement>(Constant(arguments));
    } else {
      code_.Call<CallKept>(Constant(arguments));
    }
    code_.Consumed(arguments + 1);
    const Term result = code_.NewlyKept(call);
    return givesResult && !maySetLast ? result : Term::Of(Term::Kind::Nothing, call);
  }

  void CallScriptCode(const Term& target) {
    code_.ForgetLastResult();
    const LabelId back = code_.NewLabel();
    const Operand entry = code_.Enterable(back, target.node->position);
    if (target.kind == Term::Kind::Label) {
      code_.Call<PushReturn>(Constant(&unit_.code), entry);
      code_.JumpWithoutPoll(target.index);
    } else {
      code_.Call<CallScript>(Constant(&unit_.code), Constant(target.value.object), entry);
      code_.Return();
    }
    code_.Bind(back);
  }

  Term CallBuiltin(const Node& call, const Meaning& meaning, As role);
  Term CallLanguageBuiltin(const Node& call, BuiltinId id, As role);
  void Transfer(const Node& call, BuiltinId id);
  Term Publish(const Node& call, const Meaning& meaning);
  Term Compute(const Node& call, const Meaning& meaning, As role);
  bool ReadOperand(Term& term, BuiltinId id, const Use& use);
  Term ComputeOn(const Node& call, const Meaning& meaning, As role, const Term* operands);
  Term ComputeInline(const Node& call, BuiltinId id, const Term& left, const Term& right);

  Unit& unit_;
  Names names_;
  Buffers buffers_;
  Emitter code_;
  Arguments arguments_;
  Stores stores_;
  Vector<std::uint32_t> values_;  // The kept arguments of the calls that are being compiled, the innermost last.
  LabelId end_ = 0;
  Position position_ = kNowhere;
};

}  // namespace scriptengine::detail::sequence

// ---- sequence/builtin_calls.h ----
// The part of the Compiler that turns calls of built-in and standard functions into code.

namespace scriptengine::detail::sequence {

inline Term Compiler::CallBuiltin(const Node& call, const Meaning& meaning, As role) {
  const BuiltinId id = meaning.builtin;
  const BuiltinForm& form = FormOf(id);
  if (id == BuiltinId::Print) return CallValue(call, Term::Of(Term::Kind::Known, call, meaning.value), role, false);
  if (call.ChildCount() != static_cast<std::uint32_t>(form.arguments)) {
    return WrongCount(call, static_cast<std::size_t>(form.arguments), false,
                      Join(form.name, "(", form.parameters, ")"));
  }
  if (id >= BuiltinId::Add) return Compute(call, meaning, role);
  return id >= BuiltinId::Declare ? Publish(call, meaning) : CallLanguageBuiltin(call, id, role);
}

// Calls nest through these functions, so each keeps out of line what would make its frame large.
SCRIPTENGINE_NOINLINE inline Term Compiler::CallLanguageBuiltin(const Node& call, BuiltinId id, As role) {
  const Term nothing = Term::Of(Term::Kind::Nothing, call);
  if (id <= BuiltinId::JumpIfNotZero) return Transfer(call, id), nothing;
  if (id == BuiltinId::Suspend) return Suspend(call, Pausing::Certain, role);
  const Term first = Evaluate(*call.FirstChild());
  if (id == BuiltinId::Value) return stores_.ValueOf(first, {call, 0});
  if (id == BuiltinId::SaveResult) return stores_.SaveResult(first, {call, 0}), nothing;
  const Region region = stores_.RegionOf(first, {call, 0}, id != BuiltinId::Offset);
  const Node& secondNode = *call.FirstChild()->Next();
  const Term second = Evaluate(secondNode, id == BuiltinId::Set ? region.layout.type : nullptr);
  if (id == BuiltinId::Set) return stores_.Store(first, region, second, {call, 1}), nothing;
  if (id == BuiltinId::Offset) {
    const Operand bytes = arguments_.SlotFor(second, *TypeOf<std::int64_t>(), {call, 1});
    return first.kind == Term::Kind::Unknown ? first : stores_.Offset(region, bytes, call);
  }
  const Region source = stores_.RegionOf(second, {call, 1}, false);
  const Operand bytes = arguments_.SlotFor(Evaluate(*secondNode.Next()), *TypeOf<std::int64_t>(), {call, 2});
  return stores_.Copy(first, region, second, source, bytes, call), nothing;
}

// The Return and Jump families.
inline void Compiler::Transfer(const Node& call, BuiltinId id) {
  const Term target = id >= BuiltinId::Jump ? Evaluate(*call.FirstChild()) : Term{Term::Kind::Label, false, end_};
  if (target.kind == Term::Kind::Broken || target.kind == Term::Kind::Unknown) return;
  if (target.kind != Term::Kind::Label && target.kind != Term::Kind::Script) {
    return arguments_.Refuse(target, {call, 0},
                             Join("expected a label, but got ", arguments_.Describe(target),
                                  Arguments::IsText(target) ? "; write its name without quotes" : ""));
  }
  const bool always = id == BuiltinId::Return || id == BuiltinId::Jump;
  const bool ifZero = id == BuiltinId::ReturnIfZero || id == BuiltinId::JumpIfZero;
  code_.StoreLastResult();
  if (target.kind == Term::Kind::Label)
    return always ? code_.Jump(target.index) : code_.BranchOnLastResult(ifZero, target.index);
  const LabelId onward = code_.NewLabel();
  if (!always) code_.BranchOnLastResult(!ifZero, onward);
  code_.Call<JumpToScript>(Constant(&unit_.code), Constant(target.value.object));
  code_.Return();
  code_.Bind(onward);
}

// Declare_pi, NewVar_pi and Compile_pp, which all give a name to something when they run.
SCRIPTENGINE_NOINLINE inline Term Compiler::Publish(const Node& call, const Meaning& meaning) {
  const std::size_t first = code_.pending.size();
  const auto slot = [&](std::size_t index) { return code_.pending[first + index]; };
  const Type& text = *TypeOf<std::string_view>();
  const Operand script = Constant(&unit_.code);
  const bool named = arguments_.Pass(Evaluate(*call.FirstChild()), text, {call, 0});
  Term second = Evaluate(*call.FirstChild()->Next());
  if (meaning.builtin != BuiltinId::Declare) {
    const bool compiles = meaning.builtin == BuiltinId::Compile;
    if (!arguments_.Pass(second, compiles ? text : *TypeOf<std::int64_t>(), {call, 1}) || !named) return {};
    const Operand done = !compiles
                             ? code_.Call<NewVariable>(script, slot(0), slot(1), slot(2))
                             : code_.CallHost(*static_cast<const Builtin*>(meaning.value.object)->helper,
                                              {script, Constant(call.position), slot(0), slot(1), slot(2), slot(3)});
    return Term::Result(call, *TypeOf<int>(), done);
  }
  if (second.kind == Term::Kind::Label) second.value = Value::Of(Tag::Function, arguments_.EntryPointOf(second));
  if (second.kind == Term::Kind::Script) {
    code_.Call<KeepNamed>(script, Constant(second.value.object));
    second = code_.NewlyKept(call);
  } else if (!second.value.IsNil()) {
    code_.Keep(second.value);
    second = code_.NewlyKept(call);
  }
  second = arguments_.AsValue(second, {call, 1});
  if (!named || second.kind == Term::Kind::Broken) return {};
  code_.Call<DeclareKept>(script, slot(0), slot(1), code_.DepthOf(second));
  return Term::Of(Term::Kind::Nothing, call);
}

// The standard operators: inline for numbers, and through the stack for anything else.
SCRIPTENGINE_NOINLINE inline Term Compiler::Compute(const Node& call, const Meaning& meaning, As role) {
  Term operands[2] = {{}, Term::Result(call, *TypeOf<int>(), Constant(0))};
  bool sound = true;
  const Node* node = call.FirstChild();
  for (std::uint32_t index = 0; index < call.ChildCount(); ++index, node = node->Next()) {
    sound &= ReadOperand(operands[index] = Evaluate(*node), meaning.builtin, {call, index});
  }
  return sound ? ComputeOn(call, meaning, role, operands) : Term();
}

SCRIPTENGINE_NOINLINE inline bool Compiler::ReadOperand(Term& term, BuiltinId id, const Use& use) {
  const bool testsIdentity = id == BuiltinId::Equal || id == BuiltinId::Not;
  term = arguments_.ReadNumber(term);
  const bool isValue =
      term.IsDynamic() || (Arguments::IsText(term) ? IsComparison(id) : term.kind == Term::Kind::Known);
  if (term.Is(TypeKind::Number) || (term.IsPointer() && testsIdentity && !Arguments::IsText(term))) {
    code_.pending.push_back(term.operand);
  } else if (isValue) {
    term = arguments_.AsValue(term, use);
  } else if (term.kind != Term::Kind::Broken) {
    return arguments_.Refuse(term, use, Join("expected a number, but got ", arguments_.Describe(term))), false;
  }
  return term.kind != Term::Kind::Broken;
}

SCRIPTENGINE_NOINLINE inline Term Compiler::ComputeOn(const Node& call, const Meaning& meaning, As role,
                                                      const Term* operands) {
  const BuiltinId id = meaning.builtin;
  if (!operands[0].IsDynamic() && !operands[1].IsDynamic()) return ComputeInline(call, id, operands[0], operands[1]);
  const std::size_t first = values_.size();
  values_.push_back(arguments_.AsValue(Term::Of(Term::Kind::Known, call, meaning.value), {call, 0}).index);
  for (std::uint32_t index = 0; index < call.ChildCount(); ++index)
    values_.push_back(arguments_.AsValue(operands[index], {call, index}).index);
  const Term result = CallKeptValues(call, first, true, true, IsComparison(id) ? As::Argument : role);
  return IsComparison(id) ? Term::Result(call, *TypeOf<int>(), arguments_.SlotFor(result, *TypeOf<int>(), {call, 0}))
                          : result;
}

inline Term Compiler::ComputeInline(const Node& call, BuiltinId id, const Term& left, const Term& right) {
  const Scalar type = CommonType(left.operand.type, right.operand.type);
  const Operand a = code_.Convert(type, left.operand);
  const Operand b = code_.Convert(type, right.operand);
  if (IsComparison(id)) return Term::Result(call, *TypeOf<int>(), code_.Compare(ConditionOf(id), a, b));
  if (IsFloat(type) && id > BuiltinId::Modulo)
    return unit_.Error(call, Join(FormOf(id).name, " works on the bits of integers")), Term();
  if (!IsFloat(type) || id != BuiltinId::Modulo)
    return Term::Result(call, *NumberType(type), code_.Binary(OperatorOf(id), a, b));
  // The remainder of two floats is exact, so computing it in doubles rounds nothing.
  const Operand remainder = code_.CallHost(Helper<Remainder, Failing::Never>(),
                                           {code_.Convert(Scalar::F64, a), code_.Convert(Scalar::F64, b)});
  return Term::Result(call, *NumberType(type), code_.Convert(type, remainder));
}

}  // namespace scriptengine::detail::sequence

// ---- sequence/parser.h ----
// Reads a script into its Syntax. After an error it drops the statement and goes on at the next line.

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace scriptengine::detail::sequence {

// For each byte, whether it ends a name.
inline constexpr auto kEndsName = [] {
  std::array<bool, 256> ends = {true};
  for (const char character : std::string_view("()[]<>{}\",#\r\n")) ends[static_cast<unsigned char>(character)] = true;
  return ends;
}();

class Parser {
 public:
  Parser(Syntax& syntax, CompileLog& log, const Runtime& runtime)
      : syntax_(syntax),
        nodes_(syntax.nodes),
        log_(log),
        gauge_(runtime),
        mostDepth_(runtime.options.limits.nesting),
        at_(syntax.file.text.data()) {}

  void Parse() {
    const std::string_view text = syntax_.file.text;
    if (const std::size_t zero = text.find('\0'); zero != text.npos) {
      Refuse(at_ + zero, "a script cannot hold a NUL byte; save the file as UTF-8");
      return;
    }
    nodes_.reserve(std::min<std::size_t>(text.size() / 4, kMostReserved));
    for (SkipBlanks(); *at_ != '\0' && !log_.Stopped(); SkipBlanks()) {
      const std::size_t before = nodes_.size();
      const char* start = at_;
      if (*at_ == ';') {
        ++at_;
      } else if (!Statement()) {
        Drop(before);
        Recover(start);
      }
    }
  }

 private:
  static constexpr std::size_t kMostReserved = 1 << 16;  // Nodes. A long file may be mostly text or comments.

  static bool IsBlank(char character) { return static_cast<unsigned char>(character - 1) < ' '; }

  SCRIPTENGINE_ALWAYS_INLINE void SkipBlanks() {
    const char* at = at_;
    while (IsBlank(*at)) ++at;
    at_ = at;
    if (SCRIPTENGINE_UNLIKELY(*at == '#')) SkipComments();
  }

  SCRIPTENGINE_NOINLINE void SkipComments() {
    while (*at_ == '#') {
      at_ += std::strcspn(at_, "\r\n");
      while (IsBlank(*at_)) ++at_;
    }
  }

  // A run of name characters, trimmed; then on to what follows it.
  SCRIPTENGINE_ALWAYS_INLINE std::string_view Word() {
    const char* start = at_;
    const char* end = start;
    while (!kEndsName[static_cast<unsigned char>(*end)]) ++end;
    at_ = end;
    while (end != start && IsBlank(end[-1])) --end;
    SkipBlanks();
    return {start, static_cast<std::size_t>(end - start)};
  }

  bool Statement() {
    if (*at_ == '<') return Label();
    const char* start = at_;
    if (StartsWith(start[1] ? std::string_view(start, 2) : "", "//")) return RefuseSlashes(start);
    const std::size_t index = nodes_.size();
    if (!Item(0, "a call, a buffer or a <label>")) return false;
    const Node& node = nodes_[index];
    if (node.kind == NodeKind::Call || (node.kind == NodeKind::Buffer && node.length > 0)) return true;
    return RefuseStatement(start, node);
  }

  SCRIPTENGINE_COLD bool RefuseStatement(const char* start, const Node& node) {
    const std::string_view word = syntax_.Spelling(node);
    if (node.kind == NodeKind::Buffer) return Refuse(start, "a buffer that is not an argument needs a name before it");
    if (node.kind == NodeKind::Number) return Refuse(start, "a number is not a statement");
    if (word.find('=') != word.npos) {
      return Refuse(start, Join(Quote(word), " is not a statement; to assign, write Set_p(variable, value)"));
    }
    return Refuse(start, Join(Quote(word), " alone is not a statement; to call it, add ()"));
  }

  bool Label() {
    const char* open = at_++;
    SkipBlanks();
    const std::string_view name = Word();
    if (name.empty()) return Expected("the name of a label");
    if (IsLiteral(name)) return Refuse(name.data(), "a number cannot name a label");
    Add(NodeKind::Label, name);
    return Close('>', open, "'>'");
  }

  SCRIPTENGINE_ALWAYS_INLINE bool Item(int depth, const char* wanted) {
    const std::string_view word = Word();
    const bool opensBuffer = *at_ == '[' || *at_ == '{' || *at_ == '"';
    if (word.empty()) return opensBuffer ? Buffer(word, depth) : Expected(wanted);
    if (!opensBuffer && *at_ != '(') return Leaf(word);
    if (IsLiteral(word))
      return Refuse(word.data(), "a number cannot name a function or buffer; is a ',' missing after it?");
    return opensBuffer ? Buffer(word, depth) : Items(Add(NodeKind::Call, word), ')', depth);
  }

  SCRIPTENGINE_ALWAYS_INLINE bool Leaf(std::string_view word) {
    const Literal literal = ReadLiteral(word);
    if (literal.form == Literal::Form::NotANumber) {
      if (StartsWith(word, "//")) return RefuseSlashes(word.data());
      return Add(NodeKind::Name, word), true;
    }
    if (SCRIPTENGINE_UNLIKELY(literal.form != Literal::Form::Plain) && !Tolerate(word, literal)) return false;
    Add(NodeKind::Number, word, literal.value);
    return true;
  }

  SCRIPTENGINE_COLD bool Tolerate(std::string_view word, Literal literal) {
    if (literal.form == Literal::Form::OutOfRange)
      return Refuse(word.data(), Join("the number ", Quote(word), " is out of range"));
    log_.Warning(syntax_.file.PositionOf(word.data()),
                 Join(Quote(word), " is the binary number ", literal.value.integer,
                      "; write 0b... for binary, or end it in an upper-case B for hexadecimal"));
    return true;
  }

  // The arguments of a call or the elements of a list, with their brackets.
  SCRIPTENGINE_NOINLINE bool Items(std::size_t parent, char closer, int depth) {
    const char* open = at_++;
    if (depth >= mostDepth_ || gauge_.IsSpent()) return RefuseDepth(open);
    const bool isCall = closer == ')';
    std::uint32_t count = 0;
    std::size_t unmarked = parent + 1;
    SkipBlanks();
    for (bool more = *at_ != closer; more; ++count) {
      const std::size_t item = nodes_.size();
      if (log_.Stopped() || !Item(depth + 1, isCall ? "an argument" : "an element")) return false;
      if (nodes_[item].kind == NodeKind::Call) {
        for (; unmarked < item; unmarked += nodes_[unmarked].size) nodes_[unmarked].precedesCall = true;
      }
      more = *at_ == ',';
      if (!more) continue;
      ++at_;
      SkipBlanks();
      more = isCall || *at_ != closer;
    }
    Finish(parent, count);
    return Close(closer, open, isCall ? "',' or ')'" : "',' or '}'");
  }

  SCRIPTENGINE_NOINLINE bool Buffer(std::string_view name, int depth) {
    const std::size_t buffer = Add(NodeKind::Buffer, name);
    const bool allocates = *at_ == '[';
    if (allocates && !Allocator()) return false;
    const bool initialised = *at_ == '"' || *at_ == '{';
    if (initialised && !(*at_ == '"' ? Text() : Items(AddUnnamed(NodeKind::List, at_), '}', depth))) return false;
    syntax_.hasBareBuffer |= !initialised && !name.empty();
    Finish(buffer, std::uint32_t{allocates} + initialised);
    return true;
  }

  bool Allocator() {
    const char* open = at_++;
    const std::size_t allocator = AddUnnamed(NodeKind::Allocator, open);
    SkipBlanks();
    const std::string_view word = Word();
    if (word.empty()) return Expected("a size in bytes or a type");
    if (!Leaf(word)) return false;
    Finish(allocator, 1);
    return Close(']', open, "']'");
  }

  bool Text() {
    const char* start = ++at_;
    for (; (at_ = std::strchr(at_, '"')) != nullptr && at_[1] == '"';) at_ += 2;
    if (!at_) {
      at_ = start + std::strlen(start);
      return Refuse(start - 1, "this text has no closing '\"'");
    }
    Add(NodeKind::Text, {start, static_cast<std::size_t>(at_++ - start)});
    SkipBlanks();
    return true;
  }

  SCRIPTENGINE_ALWAYS_INLINE bool Close(char closer, const char* open, const char* wanted) {
    if (*at_ != closer) return Unclosed(open, wanted);
    ++at_;
    SkipBlanks();
    return true;
  }

  // If the line has ended, the bracket is the better place to show than whatever the next line starts with.
  SCRIPTENGINE_COLD bool Unclosed(const char* open, const char* wanted) {
    const char* previous = at_;
    while (IsBlank(previous[-1]) && previous[-1] != '\n' && previous[-1] != '\r') --previous;
    if (*at_ != '\0' && !IsBlank(previous[-1])) {
      if (previous[-1] == '"' && previous[-2] == '\\')
        return Expected(wanted, "a quote inside text is written twice, with no backslash");
      return Expected(wanted, *open == '(' && (*at_ == '<' || *at_ == '>') ? kAdviceOnOperators : "");
    }
    return Refuse(open, Join("this '", *open, "' is not closed; expected ", wanted));
  }

  // Leaves only the names that the statement meant to declare, so that their uses give no further errors.
  SCRIPTENGINE_COLD void Drop(std::size_t first) {
    std::size_t kept = first;
    for (std::size_t index = first; index < nodes_.size(); ++index) {
      const Node node = nodes_[index];
      if ((node.kind != NodeKind::Buffer && node.kind != NodeKind::Label) || node.length == 0) continue;
      nodes_[kept++] = {NodeKind::Dropped, false, Tag::Nil, 0, node.position, node.length, 1, 0};
    }
    nodes_.resize(kept);
  }

  // Skips to the end of a line on which the statement's brackets are all closed, or to a line that starts a statement.
  SCRIPTENGINE_COLD void Recover(const char* start) {
    const char* failed = at_;
    int open = 0;
    bool quoted = false;
    char last = '\0';
    for (at_ = start; *at_ != '\0'; ++at_) {
      quoted ^= *at_ == '"';
      if (quoted) continue;
      if (*at_ == '#' || (at_ == start && *at_ == '/')) at_ += std::strcspn(at_, "\r\n");
      if (*at_ == '\0') return;
      open += *at_ == '(' || *at_ == '{' ? 1 : *at_ == ')' || *at_ == '}' ? -1 : 0;
      if (!IsBlank(*at_)) last = *at_;
      if (*at_ != '\n' && *at_ != '\r') continue;
      const char* next = at_ + std::strspn(at_, " \t\r\n");
      const bool continues = open > 0 && (last == ',' || last == '(' || last == '{' || *next == ')' || *next == '}');
      if (!continues && (next >= failed || open <= 0)) return;
      at_ = next - 1;
    }
  }

  SCRIPTENGINE_COLD bool Expected(const char* wanted, std::string_view advice = {}) {
    if (*at_ == '\0') return Refuse(at_, Join("expected ", wanted, ", but the file ends"));
    const char* start = at_;
    const std::string_view word = Word();
    at_ = start;
    return Refuse(at_, Join("expected ", wanted, ", but found ", Quote(word.empty() ? std::string_view(at_, 1) : word),
                            advice.empty() ? "" : "; ", advice));
  }

  SCRIPTENGINE_COLD bool RefuseDepth(const char* open) {
    if (gauge_.IsSpent()) return log_.Error(syntax_.file.PositionOf(open), gauge_.Refusal()), false;
    log_.Error(syntax_.file.PositionOf(open), Join("brackets nest too deeply (limits.nesting is ", mostDepth_, ")"),
               ErrorKind::Limit);
    return false;
  }

  SCRIPTENGINE_COLD bool RefuseSlashes(const char* where) {
    return Refuse(where, "a comment starts with '#', not '//'");
  }

  SCRIPTENGINE_COLD bool Refuse(const char* where, std::string_view message) {
    log_.Error(syntax_.file.PositionOf(where), std::string(message));
    return false;
  }

  SCRIPTENGINE_ALWAYS_INLINE std::size_t Add(NodeKind kind, std::string_view spelling, const Value& number = {}) {
    nodes_.emplace_back() = {kind,
                             false,
                             number.tag,
                             static_cast<std::uint8_t>(number.hostType),
                             syntax_.file.PositionOf(spelling.data()),
                             Count(spelling),
                             1,
                             number.bits};
    return nodes_.size() - 1;
  }

  std::size_t AddUnnamed(NodeKind kind, const char* where) {
    return Add(kind, std::string_view(where, 1).substr(0, 0));
  }

  void Finish(std::size_t parent, std::uint32_t children) {
    nodes_[parent].size = static_cast<std::uint32_t>(nodes_.size() - parent);
    nodes_[parent].bits = children;
  }

  Syntax& syntax_;
  Vector<Node>& nodes_;
  CompileLog& log_;
  StackGauge gauge_;
  int mostDepth_;
  const char* at_;
};

}  // namespace scriptengine::detail::sequence

// ---- sequence/compile.h ----
// Compiles a script's text into a Script. A compile that fails changes nothing that anyone can see.

#include <string_view>

namespace scriptengine::detail::sequence {

struct Request {
  Executor& executor;
  Table* environment;
  std::string_view name;
  std::string_view source;
  bool keepsBody = false;  // For a listing.
};

inline void CompileInto(Script& script, CompiledScript& code, const SourceFile& file, CompileLog& log) {
  Memory& memory = code.runtime.heap.GetMemory();
  Syntax syntax(memory, file);
  Parser(syntax, log, code.runtime).Parse();
  Unit unit(script, code, syntax, log);
  if (syntax.hasBareBuffer && !log.Stopped()) {
    Body unused(memory);
    unit.isTrial = true;
    Compiler(unit, unused).Compile();
    unit.isTrial = false;
  }
  if (!log.Stopped()) Compiler(unit, code.body).Compile();
}

// Gives the script new code. The caller keeps the script and the environment alive. A failure has been reported.
inline Result<> Compile(Script& script, const Request& request) {
  Runtime& runtime = *script.runtime;
  Heap& heap = runtime.heap;
  auto* code = heap.New<CompiledScript>(runtime, request.executor, request.environment);
  if (!code) return heap.GetReporter().Report(heap.GetMemory().Exhausted());
  const Heap::Pin pin(heap, Value::Of(Tag::Userdata, code));
  code->keepsBody = request.keepsBody;
  CompileLog log(code->sources, heap.GetReporter(), heap.GetMemory());
  const Result<SourceFile> file = code->sources.Add(request.name, request.source, runtime.options.limits);
  if (file) {
    CompileInto(script, *code, *file, log);
  } else {
    log.Error(kNowhere, file.Propagate());
  }
  if (!log.Failed() && !request.executor.Translate(code->routine)) log.Error(kNowhere, runtime.TakeFailure());
  if (log.Failed()) return log.FirstError();
  script.code = code;
  return {};
}

}  // namespace scriptengine::detail::sequence

// ---- support/files.h ----
// Reads files and lists folders, through the host's loader if it gave one. Paths are UTF-8 and use '/'.

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

namespace scriptengine::detail {

// The folder part of a path with its final separator, or nothing.
inline std::string_view FolderOf(std::string_view path) { return path.substr(0, path.find_last_of("/\\") + 1); }

inline bool IsAbsolute(std::string_view path) { return StartsWith(path, "/") || (path.size() > 1 && path[1] == ':'); }

// A path as a script wrote it, with each run of '/' and '\' as one '/'.
inline std::string WithPlainSeparators(std::string_view path) {
  std::string plain;
  for (const char character : path) {
    const bool separates = character == '/' || character == '\\';
    if (!separates || plain.empty() || plain.back() != '/') plain += separates ? '/' : character;
  }
  return plain;
}

inline std::filesystem::path NativePath(const std::string& path) {
#if defined(__cpp_lib_char8_t)
  return std::u8string(path.begin(), path.end());
#else
  return std::filesystem::u8path(path);
#endif
}

inline Result<std::string> ReadFromDisk(const std::string& path, std::size_t mostBytes) {
  std::ifstream file(NativePath(path), std::ios::binary);
  std::string bytes;
  for (char block[16384]; file && bytes.size() <= mostBytes;) {
    bytes.append(block, static_cast<std::size_t>(file.read(block, sizeof block).gcount()));
  }
  if (!file && !file.eof()) return Fail(ErrorKind::File, std::generic_category().message(errno));
  return bytes;
}

inline Result<std::vector<std::string>> ListOnDisk(const std::string& folder) {
  std::vector<std::string> names;
  std::error_code error;
  std::filesystem::directory_iterator entry(NativePath(folder.empty() ? "." : folder), error);
  for (; !error && entry != std::filesystem::directory_iterator(); entry.increment(error)) {
    const auto name = entry->path().filename().u8string();
    names.emplace_back(name.begin(), name.end());
  }
  if (error) return Fail(ErrorKind::File, error.message());
  return names;
}

template <class T, class Attempt>
Result<T> TryPath(std::string_view verb, const std::string& path, Attempt&& attempt) {
  Result<T> result = T();
  Catching([&] { result = attempt(); }, [&](Failure&& failure) { result = std::move(failure); });
  if (result) return result;
  return Fail(ErrorKind::File, Join("cannot ", verb, " '", path, "': ", result.Error().message));
}

// Stops reading a little past limits.sourceBytes, which Sources::Add then refuses.
inline Result<std::string> ReadSource(const Options& options, const std::string& path) {
  return TryPath<std::string>("read", path, [&] {
    return options.files.read ? options.files.read(path) : ReadFromDisk(path, options.limits.sourceBytes);
  });
}

inline Result<std::vector<std::string>> ListFolder(const Options& options, const std::string& folder) {
  return TryPath<std::vector<std::string>>("list", folder, [&]() -> Result<std::vector<std::string>> {
    if (options.files.list) return options.files.list(folder);
    if (options.files.read) return Fail(ErrorKind::File, "the host's file loader has no list function");
    return ListOnDisk(folder);
  });
}

}  // namespace scriptengine::detail

// ---- engine/script_files.h ----
// Makes new scripts, from text for the host and from files for Compile_pp.

#include <string>
#include <string_view>

namespace scriptengine::detail {

// A failure has been reported. Nothing keeps the script alive.
inline Result<sequence::Script*> NewScript(Runtime& runtime, const sequence::Request& request, bool isFile) {
  Heap& heap = runtime.heap;
  const Heap::Pin environment(heap, Value::Of(Tag::Table, request.environment));
  heap.Step();
  auto* script = heap.New<sequence::Script>(runtime);
  if (!script) return heap.GetReporter().Report(heap.GetMemory().Exhausted());
  const Heap::Pin pin(heap, script->AsValue());
  script->isFile = isFile;
  const Result<> compiled = sequence::Compile(*script, request);
  if (!compiled) return compiled.Propagate();
  return script;
}

// Compile_pp. A file that is missing or wrong does not fail the run: that is reported, and the result is 0.
inline int CompileAndName(sequence::CompiledScript& caller, Position position, const char* pathCharacters,
                          std::size_t pathLength, const char* nameCharacters, std::size_t nameLength) {
  Runtime& runtime = caller.runtime;
  const std::string name(sequence::TextAt(nameCharacters, nameLength));
  const std::string written = WithPlainSeparators(sequence::TextAt(pathCharacters, pathLength));
  std::string path = IsAbsolute(written) ? written : Join(FolderOf(caller.FileName()), written);
  Result<std::string> source = ReadSource(runtime.options, path);
  if (!source && path != written) {
    if (Result<std::string> other = ReadSource(runtime.options, written)) {
      source = std::move(other);
      path = written;
    }
  }
  if (!source) {
    const Failure failure = source.Propagate();
    caller.sources.Locate(DiagnosticOf(failure), position);
    return runtime.heap.GetReporter().Report(failure), 0;
  }
  const Result<sequence::Script*> script =
      NewScript(runtime, {caller.executor, caller.environment, path, *source}, true);
  return script && sequence::Publish(runtime, caller, name, (*script)->AsValue());
}

}  // namespace scriptengine::detail

// ---- interpreter/bytecode.h ----
// The interpreter's instructions. Each is a word that names its handler, then its operands. A register is the byte
// offset of its slot in the frame, and a jump's target is an address: to compute one would delay all that follows.

#include <cstdint>

// The operators in the order of Operator, and the conditions in the order of Condition.
#define SCRIPTENGINE_FLOAT_OPERATORS(F, X) F(X, Add) F(X, Subtract) F(X, Multiply) F(X, Divide)
#define SCRIPTENGINE_INT_OPERATORS(F, X) \
  SCRIPTENGINE_FLOAT_OPERATORS(F, X) F(X, Modulo) F(X, And) F(X, Or) F(X, Xor) F(X, ShiftLeft) F(X, ShiftRight)
#define SCRIPTENGINE_CONDITIONS(F, X) \
  F(X, Equal) F(X, NotEqual) F(X, Less) F(X, LessEqual) F(X, Greater) F(X, GreaterEqual)
#define SCRIPTENGINE_ADDRESSINGS(F, X) F(X, Absolute) F(X, Field) F(X, Element) F(X, FieldElement)

// An opcode that ends in Constant follows its twin, and has a 32-bit constant where that has its last register.
// A loop's step is a constant, and its stride a register. A Pass is a host call whose arguments are all registers.
#define SCRIPTENGINE_INT_OPCODES(X, name) X(name##Int) X(name##IntConstant)
#define SCRIPTENGINE_FLOAT_OPCODES(X, name) X(name##Float) X(name##FloatConstant)
#define SCRIPTENGINE_TWINS(X, name) X(name) X(name##Constant)
#define SCRIPTENGINE_BRANCH_OPCODES(X, name) \
  SCRIPTENGINE_TWINS(X, If##name)            \
  SCRIPTENGINE_TWINS(X, LoopIf##name)        \
  SCRIPTENGINE_TWINS(X, StepAndLoopIf##name) \
  SCRIPTENGINE_TWINS(X, StrideAndLoopIf##name)
#define SCRIPTENGINE_MEMORY_OPCODES(X, name) \
  X(Load32##name) X(Load64##name) X(Store32##name) X(Store32##name##Constant) X(Store64##name)

// clang-format off
#define SCRIPTENGINE_OPCODES(X)                                                                                     \
  X(Move)                                                     /* {to, from} */                                      \
  X(Set)                                                      /* {to} bits */                                       \
  SCRIPTENGINE_INT_OPERATORS(SCRIPTENGINE_INT_OPCODES, X)     /* {to, left} {right} */                              \
  SCRIPTENGINE_FLOAT_OPERATORS(SCRIPTENGINE_FLOAT_OPCODES, X) /* the same */                                        \
  X(Binary)                                                   /* {to, left} {right, Detail} */                      \
  X(CompareInt) X(CompareIntConstant)                         /* {to, left} {right, Outcomes} */                    \
  X(Compare)                                                  /* {to, left} {right, Detail} */                      \
  X(Negate) X(IntToFloat) X(Convert)                          /* {to, from} {0, Detail} */                          \
  SCRIPTENGINE_ADDRESSINGS(SCRIPTENGINE_MEMORY_OPCODES, X)    /* {value, base} offset, then any {index, size} */    \
  X(Load) X(Store)                                            /* {value, base} offset {index, type} */              \
  X(CheckIndex)                                               /* {index, size} */                                   \
  X(Jump) X(Loop)                                             /* target */                                          \
  SCRIPTENGINE_CONDITIONS(SCRIPTENGINE_BRANCH_OPCODES, X)     /* target {left, right} [{step}] */                   \
  X(IfFloat) X(IfFloatConstant)                               /* target {left, right} {Outcomes} */                 \
  X(IfSame64) X(IfDifferent64)                                /* target {left} bits */                              \
  X(If)                                                       /* target {left, right} {Detail} */                   \
  X(Switch)                                                   /* {entry} then a target for each */                  \
  X(CallHost0) X(CallHost1) X(CallHost2) X(CallHost)          /* callee {to, words} [{count}] {from, slot}... slots */ \
  X(Pass1) X(Pass2) X(Pass3)                                  /* callee {to, from} {from, from} */                  \
  X(CallVariadic)                                             /* as CallHost, with {slots} and their types added */ \
  X(Call0) X(Call1) X(Call2) X(Call)                          /* [{count}] {from, from}... routine {to, frame} */   \
  X(Return) X(ReturnConstant)                                 /* {value} */                                         \
  X(Exit)
// clang-format on

namespace scriptengine::detail::interpreter {

enum class Opcode : std::uint32_t {
#define SCRIPTENGINE_ENUMERATE(name) name,
  SCRIPTENGINE_OPCODES(SCRIPTENGINE_ENUMERATE)
#undef SCRIPTENGINE_ENUMERATE
};

constexpr Opcode operator+(Opcode first, std::size_t steps) {
  return static_cast<Opcode>(static_cast<std::size_t>(first) + steps);
}

enum class Addressing : std::uint8_t { Absolute, Field, Element, FieldElement };

union Word {
  Slot bits;
  std::uint32_t half[2];
  const void* handler;  // Where the compiler has computed jumps; elsewhere the opcode is in `half[0]`.
  Word* target;
  const Callee* callee;
  Routine* routine;
};
static_assert(sizeof(Word) == sizeof(Slot), "a thunk reads its arguments straight from the code");

// What an instruction that is not specialised needs to know: an Operator, Condition or target type, and a type.
template <class What>
constexpr std::uint32_t Detail(What what, Scalar type) {
  return static_cast<std::uint32_t>(what) << 8 | static_cast<std::uint32_t>(type);
}
template <class What>
constexpr What WhatIn(std::uint32_t detail) {
  return static_cast<What>(detail >> 8);
}
constexpr Scalar TypeIn(std::uint32_t detail) { return static_cast<Scalar>(detail & 0xFF); }

// A condition as a set of outcomes: bit 0 for unordered, 1 for less, 2 for greater, 3 for equal.
constexpr std::uint32_t Outcomes(Condition condition) {
  constexpr std::uint32_t kSets[] = {8, 7, 2, 10, 4, 12};
  return kSets[static_cast<std::size_t>(condition)];
}
template <class T>
constexpr bool IsAmong(std::uint32_t outcomes, T left, T right) {
  return (outcomes >> ((left <= right ? 1 : 0) + (left >= right ? 2 : 0)) & 1) != 0;
}

// A frame is a run of value-stack slots whose tags stay nil: the caller's place, a slot for results that nobody
// reads, scratch for constants, then the parameters and the other registers.
constexpr std::uint32_t kSlotBytes = sizeof(Value);
constexpr std::uint32_t kReturnSlot = 0;
constexpr std::uint32_t kUnreadSlot = kSlotBytes;
constexpr std::uint32_t kScratchSlot = 2 * kSlotBytes;
constexpr std::uint32_t kFirstParameter = 5 * kSlotBytes;

// Before a routine's first instruction stand the end of the call that enters it from outside, whose caller has an
// empty frame, then an Exit, then the bytes that its frame needs with the arguments it passes.
constexpr std::uint32_t kHeaderWords = 4;
constexpr std::ptrdiff_t kExitWord = -2;
constexpr std::ptrdiff_t kFrameBytesWord = -1;

struct Translation {
  explicit Translation(Memory& memory) : code(memory), places(memory) {}

  // The source position of an instruction that can fail or call.
  struct Place {
    std::uint32_t word;
    Position position;
  };

  Vector<Word> code;  // Its jumps point into it.
  Vector<Place> places;
};

}  // namespace scriptengine::detail::interpreter

// ---- interpreter/dispatch.h ----
// The loop that runs bytecode. It is the reference for what the IR means. Script calls take no native stack: their
// frames follow one another on a thread of the value stack that only this loop can move.

#include <algorithm>
#include <cstdint>

namespace scriptengine::detail::interpreter {

// Where a run is. It is brought up to date before anything that can fail or throw.
struct Cursor {
  Runtime& runtime;
  Thread* thread;
  Word* next;
  char* frame;
};

inline Word* CodeOf(const Routine& routine) { return static_cast<Word*>(const_cast<void*>(routine.code)); }

inline std::uint32_t FrameBytesOf(const Routine& routine) { return CodeOf(routine)[kFrameBytesWord].half[0]; }

SCRIPTENGINE_ALWAYS_INLINE Slot& SlotAt(char* frame, std::uint32_t offset) {
  return reinterpret_cast<Value*>(frame + offset)->bits;
}

// Makes the routine ready to run with its frame `offset` bytes above the cursor's. False leaves a failure pending.
SCRIPTENGINE_NOINLINE inline bool Prepare(Cursor& cursor, Routine& routine, std::size_t offset) {
  if (!routine.code && !routine.program->executor.Translate(routine)) return false;
  Thread& thread = *cursor.thread;
  const auto used = static_cast<std::size_t>(cursor.frame - reinterpret_cast<char*>(thread.base));
  const std::size_t wanted = (used + offset + FrameBytesOf(routine)) / kSlotBytes;
  const auto held = static_cast<std::size_t>(thread.top - thread.base);
  if (wanted <= held) return true;
  if (!cursor.runtime.heap.Reserve(thread, std::max(wanted - held, held))) return cursor.runtime.OutOfMemory(), false;
  std::fill(thread.top, thread.limit, Value());
  thread.top = thread.limit;
  cursor.frame = reinterpret_cast<char*>(thread.base) + used;
  return true;
}

template <Addressing kAddressing, std::size_t kSize>
SCRIPTENGINE_ALWAYS_INLINE void* AddressIn(const Word* at, char* frame) {
  Slot address = at[2].bits;
  if (kAddressing == Addressing::Field || kAddressing == Addressing::FieldElement)
    address += SlotAt(frame, at[1].half[1]);
  if (kAddressing >= Addressing::Element)
    address += Slot{FromSlot<std::uint32_t>(SlotAt(frame, at[3].half[0]))} * kSize;
  return FromSlot<void*>(address);
}

// The arguments of a host call lie in the code, constants ready. A thunk has read them all before it calls anything,
// so a call that comes round to the same instruction may overwrite them.
SCRIPTENGINE_ALWAYS_INLINE const Slot* FillArguments(Word* moves, std::uint32_t count, char* frame) {
  Word* arguments = moves + count;
  for (std::uint32_t move = 0; move < count; ++move) {
    arguments[moves[move].half[1]].bits = SlotAt(frame, moves[move].half[0]);
  }
  return &arguments->bits;
}

template <int kCount>
SCRIPTENGINE_ALWAYS_INLINE const Slot* Gather(Slot* arguments, const Word* at, char* frame) {
  arguments[0] = SlotAt(frame, at[2].half[1]);
  arguments[1] = SlotAt(frame, at[3].half[0]);
  if (kCount == 3) arguments[2] = SlotAt(frame, at[3].half[1]);
  return arguments;
}

#if defined(__GNUC__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wpedantic"
#define SCRIPTENGINE_ON(name) name##Handler:
#define SCRIPTENGINE_NEXT(words) goto*(at += (words))->handler
#else
#define SCRIPTENGINE_ON(name) case Opcode::name:
#define SCRIPTENGINE_NEXT(words) \
  at += (words);                 \
  continue
#endif
#define SCRIPTENGINE_REGISTER(word, part) SlotAt(frame, at[word].half[part])
#define SCRIPTENGINE_JUMP \
  at = at[1].target;      \
  SCRIPTENGINE_NEXT(0)
#define SCRIPTENGINE_POLL                                                                                         \
  if (SCRIPTENGINE_UNLIKELY(state.stackLimit.load(std::memory_order_relaxed) >= alarm) && !cursor.runtime.Poll()) \
  goto failed

#define SCRIPTENGINE_BINARY(opcode, name, T, right)                                                     \
  SCRIPTENGINE_ON(opcode) {                                                                             \
    const Slot second = right;                                                                          \
    constexpr bool kDivides = Operator::name == Operator::Divide || Operator::name == Operator::Modulo; \
    if (kDivides && std::is_integral_v<T> && FromSlot<std::uint32_t>(second) == 0) goto dividedByZero;  \
    SCRIPTENGINE_REGISTER(1, 0) = Apply<T>(Operator::name, SCRIPTENGINE_REGISTER(1, 1), second);        \
    SCRIPTENGINE_NEXT(3);                                                                               \
  }
#define SCRIPTENGINE_INT_HANDLERS(unused, name)                                   \
  SCRIPTENGINE_BINARY(name##Int, name, std::int32_t, SCRIPTENGINE_REGISTER(2, 0)) \
  SCRIPTENGINE_BINARY(name##IntConstant, name, std::int32_t, at[2].half[0])
#define SCRIPTENGINE_FLOAT_HANDLERS(unused, name)                            \
  SCRIPTENGINE_BINARY(name##Float, name, float, SCRIPTENGINE_REGISTER(2, 0)) \
  SCRIPTENGINE_BINARY(name##FloatConstant, name, float, at[2].half[0])

// A branch that polls closes a loop, so it is mostly taken.
#define SCRIPTENGINE_BRANCH(opcode, name, steps, step, polls, right)      \
  SCRIPTENGINE_ON(opcode) {                                               \
    Slot left = SCRIPTENGINE_REGISTER(2, 0);                              \
    if (steps) SCRIPTENGINE_REGISTER(2, 0) = left += (step);              \
    const bool holds = Holds<std::int32_t>(Condition::name, left, right); \
    if ((polls) ? SCRIPTENGINE_UNLIKELY(!holds) : !holds) {               \
      SCRIPTENGINE_NEXT((steps) ? 4 : 3);                                 \
    }                                                                     \
    if (polls) SCRIPTENGINE_POLL;                                         \
    SCRIPTENGINE_JUMP;                                                    \
  }
#define SCRIPTENGINE_BRANCH_PAIR(opcode, name, steps, step, polls)                   \
  SCRIPTENGINE_BRANCH(opcode, name, steps, step, polls, SCRIPTENGINE_REGISTER(2, 1)) \
  SCRIPTENGINE_BRANCH(opcode##Constant, name, steps, step, polls, at[2].half[1])
#define SCRIPTENGINE_BRANCH_HANDLERS(unused, name)                               \
  SCRIPTENGINE_BRANCH_PAIR(If##name, name, false, 0, false)                      \
  SCRIPTENGINE_BRANCH_PAIR(LoopIf##name, name, false, 0, true)                   \
  SCRIPTENGINE_BRANCH_PAIR(StepAndLoopIf##name, name, true, at[3].half[0], true) \
  SCRIPTENGINE_BRANCH_PAIR(StrideAndLoopIf##name, name, true, SCRIPTENGINE_REGISTER(3, 0), true)
#define SCRIPTENGINE_BRANCH_IF(opcode, condition) \
  SCRIPTENGINE_ON(opcode) {                       \
    if (condition) {                              \
      SCRIPTENGINE_JUMP;                          \
    }                                             \
    SCRIPTENGINE_NEXT(4);                         \
  }

#define SCRIPTENGINE_ACCESS(opcode, name, T, statement)                                                           \
  SCRIPTENGINE_ON(opcode) {                                                                                       \
    constexpr bool kIndexed = Addressing::name >= Addressing::Element;                                            \
    if (kIndexed && SCRIPTENGINE_UNLIKELY(FromSlot<std::uint32_t>(SCRIPTENGINE_REGISTER(3, 0)) >= at[3].half[1])) \
      goto elementOutOfRange;                                                                                     \
    void* address = AddressIn<Addressing::name, sizeof(T)>(at, frame);                                            \
    statement;                                                                                                    \
    SCRIPTENGINE_NEXT(kIndexed ? 4 : 3);                                                                          \
  }
#define SCRIPTENGINE_ACCESS_PAIR(bits, name, T)                                                    \
  SCRIPTENGINE_ACCESS(Load##bits##name, name, T, SCRIPTENGINE_REGISTER(1, 0) = LoadAs<T>(address)) \
  SCRIPTENGINE_ACCESS(Store##bits##name, name, T, StoreAs<T>(address, SCRIPTENGINE_REGISTER(1, 0)))
#define SCRIPTENGINE_MEMORY_HANDLERS(unused, name)  \
  SCRIPTENGINE_ACCESS_PAIR(32, name, std::uint32_t) \
  SCRIPTENGINE_ACCESS_PAIR(64, name, std::uint64_t) \
  SCRIPTENGINE_ACCESS(Store32##name##Constant, name, std::uint32_t, StoreAs<std::uint32_t>(address, at[1].half[0]))

#define SCRIPTENGINE_HOST_CALL(opcode, words, call)    \
  SCRIPTENGINE_ON(opcode) {                            \
    const Callee& callee = *at[1].callee;              \
    cursor.next = at;                                  \
    const Slot result = call;                          \
    if (SCRIPTENGINE_UNLIKELY(state.failed)) return 0; \
    SCRIPTENGINE_REGISTER(2, 0) = result;              \
    SCRIPTENGINE_NEXT(words);                          \
  }

// The caller's place is the word after the call; the two before it name the callee and the caller's frame.
#define SCRIPTENGINE_CALL(opcode, first, count)                                                                       \
  SCRIPTENGINE_ON(opcode) {                                                                                           \
    const std::uint32_t arguments = count;                                                                            \
    Word* const back = at + (first) + (arguments + 1) / 2 + 2;                                                        \
    Routine& routine = *back[-2].routine;                                                                             \
    const std::uint32_t size = back[-1].half[1];                                                                      \
    SCRIPTENGINE_POLL;                                                                                                \
    if (SCRIPTENGINE_UNLIKELY(--state.depthLeft < 0)) goto tooDeep;                                                   \
    if (SCRIPTENGINE_UNLIKELY(!routine.code || static_cast<std::size_t>(reinterpret_cast<char*>(cursor.thread->top) - \
                                                                        frame) < size + FrameBytesOf(routine))) {     \
      if (!Prepare(cursor, routine, size)) goto failed;                                                               \
      frame = cursor.frame;                                                                                           \
    }                                                                                                                 \
    for (std::uint32_t index = 0; index < arguments; ++index) {                                                       \
      SlotAt(frame + size, kFirstParameter + index * kSlotBytes) =                                                    \
          SCRIPTENGINE_REGISTER((first) + index / 2, index % 2);                                                      \
    }                                                                                                                 \
    cursor.frame = frame += size;                                                                                     \
    SlotAt(frame, kReturnSlot) = ToSlot(back);                                                                        \
    at = CodeOf(routine);                                                                                             \
    SCRIPTENGINE_NEXT(0);                                                                                             \
  }
#define SCRIPTENGINE_RETURN(opcode, value)            \
  SCRIPTENGINE_ON(opcode) {                           \
    const Slot result = value;                        \
    at = FromSlot<Word*>(SlotAt(frame, kReturnSlot)); \
    cursor.frame = frame -= at[-1].half[1];           \
    SCRIPTENGINE_REGISTER(-1, 0) = result;            \
    ++state.depthLeft;                                \
    SCRIPTENGINE_NEXT(0);                             \
  }

// Runs from the cursor to an Exit or a failure. With no cursor it gives the address of its table of handlers.
SCRIPTENGINE_NOINLINE inline Slot Execute(Cursor* start) {
#if defined(__GNUC__)
#define SCRIPTENGINE_HANDLER(name) &&name##Handler,
  static const void* const handlers[] = {SCRIPTENGINE_OPCODES(SCRIPTENGINE_HANDLER)};
#undef SCRIPTENGINE_HANDLER
  if (!start) return ToSlot(+handlers);
#endif
  Cursor& cursor = *start;
  RunState& state = cursor.runtime.state;
  // With a budget every poll must count; without one only an interrupt matters.
  const std::uintptr_t alarm = cursor.runtime.options.budget != 0 ? 0 : RunState::kInterrupted;
  Word* at = cursor.next;
  char* frame = cursor.frame;
  Slot passed[3];
  // clang-format off
#if defined(__GNUC__)
  SCRIPTENGINE_NEXT(0);
#else
  for (;;) switch (static_cast<Opcode>(at->half[0]))
#endif
  {
    SCRIPTENGINE_INT_OPERATORS(SCRIPTENGINE_INT_HANDLERS, )
    SCRIPTENGINE_FLOAT_OPERATORS(SCRIPTENGINE_FLOAT_HANDLERS, )
    SCRIPTENGINE_CONDITIONS(SCRIPTENGINE_BRANCH_HANDLERS, )
    SCRIPTENGINE_ADDRESSINGS(SCRIPTENGINE_MEMORY_HANDLERS, )
    SCRIPTENGINE_BRANCH_IF(IfFloat, IsAmong(at[3].half[0], FromSlot<float>(SCRIPTENGINE_REGISTER(2, 0)),
                                            FromSlot<float>(SCRIPTENGINE_REGISTER(2, 1))))
    SCRIPTENGINE_BRANCH_IF(IfFloatConstant, IsAmong(at[3].half[0], FromSlot<float>(SCRIPTENGINE_REGISTER(2, 0)),
                                                    FromSlot<float>(at[2].half[1])))
    SCRIPTENGINE_BRANCH_IF(IfSame64, SCRIPTENGINE_REGISTER(2, 0) == at[3].bits)
    SCRIPTENGINE_BRANCH_IF(IfDifferent64, SCRIPTENGINE_REGISTER(2, 0) != at[3].bits)
    SCRIPTENGINE_BRANCH_IF(If, Evaluate(WhatIn<Condition>(at[3].half[0]), TypeIn(at[3].half[0]),
                                        SCRIPTENGINE_REGISTER(2, 0), SCRIPTENGINE_REGISTER(2, 1)))
    SCRIPTENGINE_HOST_CALL(CallHost0, at[2].half[1], callee.thunk(callee, FillArguments(at + 3, 0, frame)))
    SCRIPTENGINE_HOST_CALL(CallHost1, at[2].half[1], callee.thunk(callee, FillArguments(at + 3, 1, frame)))
    SCRIPTENGINE_HOST_CALL(CallHost2, at[2].half[1], callee.thunk(callee, FillArguments(at + 3, 2, frame)))
    SCRIPTENGINE_HOST_CALL(CallHost, at[2].half[1], callee.thunk(callee, FillArguments(at + 4, at[3].half[0], frame)))
    SCRIPTENGINE_HOST_CALL(CallVariadic, at[2].half[1],
                           CallNative(callee.address, *callee.signature,
                                      reinterpret_cast<const Scalar*>(at + 4 + at[3].half[0] + at[3].half[1]),
                                      FillArguments(at + 4, at[3].half[0], frame), at[3].half[1]))
    SCRIPTENGINE_HOST_CALL(Pass1, 4, callee.thunk(callee, &SCRIPTENGINE_REGISTER(2, 1)))
    SCRIPTENGINE_HOST_CALL(Pass2, 4, callee.thunk(callee, Gather<2>(passed, at, frame)))
    SCRIPTENGINE_HOST_CALL(Pass3, 4, callee.thunk(callee, Gather<3>(passed, at, frame)))
    SCRIPTENGINE_CALL(Call0, 1, 0)
    SCRIPTENGINE_CALL(Call1, 1, 1)
    SCRIPTENGINE_CALL(Call2, 1, 2)
    SCRIPTENGINE_CALL(Call, 2, at[1].half[0])
    SCRIPTENGINE_RETURN(Return, SCRIPTENGINE_REGISTER(1, 0))
    SCRIPTENGINE_RETURN(ReturnConstant, at[1].half[0])
    SCRIPTENGINE_ON(Exit) {
      --state.depthLeft;  // The entry was not counted.
      return SlotAt(frame, kUnreadSlot);
    }
    SCRIPTENGINE_ON(Move) {
      SCRIPTENGINE_REGISTER(1, 0) = SCRIPTENGINE_REGISTER(1, 1);
      SCRIPTENGINE_NEXT(2);
    }
    SCRIPTENGINE_ON(Set) {
      SCRIPTENGINE_REGISTER(1, 0) = at[2].bits;
      SCRIPTENGINE_NEXT(3);
    }
    SCRIPTENGINE_ON(Binary) {
      const auto operation = WhatIn<Operator>(at[2].half[1]);
      const Scalar type = TypeIn(at[2].half[1]);
      if (DividesByZero(operation, type, SCRIPTENGINE_REGISTER(2, 0))) goto dividedByZero;
      SCRIPTENGINE_REGISTER(1, 0) = Evaluate(operation, type, SCRIPTENGINE_REGISTER(1, 1), SCRIPTENGINE_REGISTER(2, 0));
      SCRIPTENGINE_NEXT(3);
    }
    SCRIPTENGINE_ON(CompareInt) {
      SCRIPTENGINE_REGISTER(1, 0) = IsAmong(at[2].half[1], FromSlot<std::int32_t>(SCRIPTENGINE_REGISTER(1, 1)),
                                            FromSlot<std::int32_t>(SCRIPTENGINE_REGISTER(2, 0)));
      SCRIPTENGINE_NEXT(3);
    }
    SCRIPTENGINE_ON(CompareIntConstant) {
      SCRIPTENGINE_REGISTER(1, 0) = IsAmong(at[2].half[1], FromSlot<std::int32_t>(SCRIPTENGINE_REGISTER(1, 1)),
                                            FromSlot<std::int32_t>(at[2].half[0]));
      SCRIPTENGINE_NEXT(3);
    }
    SCRIPTENGINE_ON(Compare) {
      SCRIPTENGINE_REGISTER(1, 0) = Evaluate(WhatIn<Condition>(at[2].half[1]), TypeIn(at[2].half[1]),
                                             SCRIPTENGINE_REGISTER(1, 1), SCRIPTENGINE_REGISTER(2, 0));
      SCRIPTENGINE_NEXT(3);
    }
    SCRIPTENGINE_ON(Negate) {
      SCRIPTENGINE_REGISTER(1, 0) = Negate(TypeIn(at[2].half[1]), SCRIPTENGINE_REGISTER(1, 1));
      SCRIPTENGINE_NEXT(3);
    }
    SCRIPTENGINE_ON(IntToFloat) {
      SCRIPTENGINE_REGISTER(1, 0) = ToSlot(static_cast<float>(FromSlot<std::int32_t>(SCRIPTENGINE_REGISTER(1, 1))));
      SCRIPTENGINE_NEXT(3);
    }
    SCRIPTENGINE_ON(Convert) {
      SCRIPTENGINE_REGISTER(1, 0) = Convert(WhatIn<Scalar>(at[2].half[1]), TypeIn(at[2].half[1]), SCRIPTENGINE_REGISTER(1, 1));
      SCRIPTENGINE_NEXT(3);
    }
    SCRIPTENGINE_ON(Load) {
      const Scalar type = TypeIn(at[3].half[1]);
      const std::size_t offset = FromSlot<std::uint32_t>(SCRIPTENGINE_REGISTER(3, 0)) * SizeOf(type);
      SCRIPTENGINE_REGISTER(1, 0) = LoadScalar(type, static_cast<char*>(AddressIn<Addressing::Field, 0>(at, frame)) + offset);
      SCRIPTENGINE_NEXT(4);
    }
    SCRIPTENGINE_ON(Store) {
      const Scalar type = TypeIn(at[3].half[1]);
      const std::size_t offset = FromSlot<std::uint32_t>(SCRIPTENGINE_REGISTER(3, 0)) * SizeOf(type);
      StoreScalar(type, static_cast<char*>(AddressIn<Addressing::Field, 0>(at, frame)) + offset, SCRIPTENGINE_REGISTER(1, 0));
      SCRIPTENGINE_NEXT(4);
    }
    SCRIPTENGINE_ON(CheckIndex) {
      if (SCRIPTENGINE_UNLIKELY(FromSlot<std::uint32_t>(SCRIPTENGINE_REGISTER(1, 0)) >= at[1].half[1])) goto indexOutOfRange;
      SCRIPTENGINE_NEXT(2);
    }
    SCRIPTENGINE_ON(Loop) {
      SCRIPTENGINE_POLL;
      SCRIPTENGINE_JUMP;
    }
    SCRIPTENGINE_ON(Jump) {
      SCRIPTENGINE_JUMP;
    }
    SCRIPTENGINE_ON(Switch) {
      at += 1 + FromSlot<std::uint32_t>(SCRIPTENGINE_REGISTER(1, 0));  // As if it were a jump that ends with its target.
      SCRIPTENGINE_JUMP;
    }
  }
  // clang-format on

indexOutOfRange:
  cursor.runtime.Raise(Trap::IndexOutOfRange, FromSlot<std::int32_t>(SCRIPTENGINE_REGISTER(1, 0)),
                       FromSlot<std::int32_t>(at[1].half[1]));
  goto failed;
elementOutOfRange:
  cursor.runtime.Raise(Trap::IndexOutOfRange, FromSlot<std::int32_t>(SCRIPTENGINE_REGISTER(3, 0)),
                       FromSlot<std::int32_t>(at[3].half[1]));
  goto failed;
dividedByZero:
  cursor.runtime.Raise(Trap::DivisionByZero);
  goto failed;
tooDeep:
  cursor.runtime.Raise(Trap::CallDepth);
failed:
  cursor.next = at;
  return 0;
}

inline Word WordFor(Opcode opcode) {
  Word word = {};
#if defined(__GNUC__)
#pragma GCC diagnostic pop
  static const auto* const handlers = FromSlot<const void* const*>(Execute(nullptr));
  word.handler = handlers[static_cast<std::size_t>(opcode)];
#else
  word.half[0] = static_cast<std::uint32_t>(opcode);
#endif
  return word;
}

#undef SCRIPTENGINE_ON
#undef SCRIPTENGINE_NEXT
#undef SCRIPTENGINE_REGISTER
#undef SCRIPTENGINE_JUMP
#undef SCRIPTENGINE_POLL
#undef SCRIPTENGINE_BINARY
#undef SCRIPTENGINE_INT_HANDLERS
#undef SCRIPTENGINE_FLOAT_HANDLERS
#undef SCRIPTENGINE_BRANCH
#undef SCRIPTENGINE_BRANCH_PAIR
#undef SCRIPTENGINE_BRANCH_HANDLERS
#undef SCRIPTENGINE_BRANCH_IF
#undef SCRIPTENGINE_ACCESS
#undef SCRIPTENGINE_ACCESS_PAIR
#undef SCRIPTENGINE_MEMORY_HANDLERS
#undef SCRIPTENGINE_HOST_CALL
#undef SCRIPTENGINE_CALL
#undef SCRIPTENGINE_RETURN
#undef SCRIPTENGINE_FLOAT_OPERATORS
#undef SCRIPTENGINE_INT_OPERATORS
#undef SCRIPTENGINE_CONDITIONS
#undef SCRIPTENGINE_ADDRESSINGS
#undef SCRIPTENGINE_INT_OPCODES
#undef SCRIPTENGINE_FLOAT_OPCODES
#undef SCRIPTENGINE_TWINS
#undef SCRIPTENGINE_BRANCH_OPCODES
#undef SCRIPTENGINE_MEMORY_OPCODES
#undef SCRIPTENGINE_OPCODES

}  // namespace scriptengine::detail::interpreter

// ---- ir/liveness.h ----
// Finds for each register one span of instructions outside which it holds nothing that will be read. Both back ends
// let registers whose spans do not overlap share a place. The time taken is linear but for a logarithm.

#include <algorithm>
#include <cstdint>

namespace scriptengine::detail {

// Instruction i reads at time 2i + 1 and writes at 2i + 2, so a result may take the place of an operand that dies.
// Parameters are written at time 0.
struct LiveSpan {
  static constexpr std::uint32_t kNever = ~std::uint32_t{0};

  std::uint32_t start = kNever;
  std::uint32_t end = 0;
  std::uint32_t reads = 0;  // A register that is never read needs no place.
};

constexpr std::uint32_t ReadTime(std::uint32_t instruction) { return 2 * instruction + 1; }
constexpr std::uint32_t WriteTime(std::uint32_t instruction) { return 2 * instruction + 2; }

// The times from a label to the last jump back to it.
struct Loop {
  std::uint32_t start;
  std::uint32_t end;
};

// Tells for any run of instructions the times of the first and the last jump into it. It is a segment tree.
class JumpSources {
 public:
  JumpSources(const Body& body, const Vector<std::uint32_t>& labelTimes)
      : leaves_(Count(body.code)), nodes_(std::size_t{2} * leaves_, kNone, body.code.get_allocator()) {
    for (std::uint32_t index = 0; index < leaves_; ++index) {
      const Instruction& jump = body.code[index];
      if (jump.op != Op::Jump && jump.op != Op::Branch) continue;
      Loop& leaf = nodes_[leaves_ + labelTimes[jump.label] / 2];
      leaf = Joined(leaf, {ReadTime(index), WriteTime(index)});
    }
    for (std::size_t node = leaves_ - 1; node > 0; --node)
      nodes_[node] = Joined(nodes_[2 * node], nodes_[2 * node + 1]);
  }

  // For the labels between two times.
  Loop Into(std::uint32_t start, std::uint32_t end) const {
    Loop found = kNone;
    for (std::uint32_t low = leaves_ + start / 2, high = leaves_ + (end + 1) / 2; low < high; low /= 2, high /= 2) {
      if (low % 2 != 0) found = Joined(found, nodes_[low++]);
      if (high % 2 != 0) found = Joined(found, nodes_[--high]);
    }
    return found;
  }

 private:
  static constexpr Loop kNone = {LiveSpan::kNever, 0};
  static Loop Joined(Loop one, Loop other) { return {std::min(one.start, other.start), std::max(one.end, other.end)}; }

  std::uint32_t leaves_;
  Vector<Loop> nodes_;
};

struct Liveness {
  explicit Liveness(const Body& body)
      : spans(body.registers.size(), body.code.get_allocator()), loops(body.code.get_allocator()) {
    Vector<std::uint32_t> labelTimes(body.labelCount, LiveSpan::kNever, body.code.get_allocator());
    // The first basic block that touches each register; kNever once another does, or if it starts with a read.
    Vector<std::uint32_t> homeBlocks(body.registers.size(), LiveSpan::kNever, body.code.get_allocator());
    std::uint32_t block = 0;
    for (RegisterId parameter = 0; parameter < body.parameterCount; ++parameter) spans[parameter].start = 0;
    for (std::uint32_t index = 0; index < Count(body.code); ++index) {
      const Instruction& instruction = body.code[index];
      for (const Operand& operand : body.OperandsOf(instruction)) {
        if (!operand.isRegister) continue;
        LiveSpan& span = spans[operand.Register()];
        span = {std::min(span.start, ReadTime(index)), ReadTime(index), span.reads + 1};
        if (homeBlocks[operand.Register()] != block) homeBlocks[operand.Register()] = LiveSpan::kNever;
      }
      if (instruction.result != kNoRegister) {
        LiveSpan& span = spans[instruction.result];
        if (span.start == LiveSpan::kNever) homeBlocks[instruction.result] = block;
        span = {std::min(span.start, WriteTime(index)), WriteTime(index), span.reads};
      }
      if (instruction.op == Op::Label) {
        labelTimes[instruction.label] = ReadTime(index);
        ++block;
      } else if (instruction.op == Op::Jump || instruction.op == Op::Branch) {
        const std::uint32_t target = labelTimes[instruction.label];
        if (target != LiveSpan::kNever) loops.push_back({target, WriteTime(index)});
      }
    }
    if (!loops.empty()) StretchOverLoops(homeBlocks, JumpSources(body, labelTimes));
  }

  Vector<LiveSpan> spans;
  Vector<Loop> loops;  // One for each backward jump, in the order of their ends.

 private:
  // A register that is read in a block other than its first may carry a value round a loop. If no jump leads past its
  // first write, only the loops that start after that write count. Otherwise every loop that it touches does.
  void StretchOverLoops(const Vector<std::uint32_t>& homeBlocks, const JumpSources& jumps) {
    Vector<Loop> nests(loops.get_allocator());
    for (Loop loop : loops) {
      for (; !nests.empty() && nests.back().end >= loop.start; nests.pop_back()) {
        loop.start = std::min(loop.start, nests.back().start);
      }
      nests.push_back(loop);
    }
    const auto nestAt = [&](std::uint32_t time) {
      const auto nest = std::lower_bound(nests.begin(), nests.end(), time,
                                         [](const Loop& loop, std::uint32_t wanted) { return loop.end < wanted; });
      return nest != nests.end() && nest->start <= time ? *nest : Loop{time, time};
    };
    for (std::size_t index = 0; index < spans.size(); ++index) {
      LiveSpan& span = spans[index];
      if (span.reads == 0 || homeBlocks[index] != LiveSpan::kNever) continue;
      const std::uint32_t end = std::max(span.end, jumps.Into(span.start, span.end).end);
      const Loop sources = jumps.Into(span.start, end);
      const bool sealed = span.start % 2 == 0 && sources.start > span.start && sources.end <= end;
      span = sealed ? LiveSpan{span.start, end, span.reads}
                    : LiveSpan{nestAt(span.start).start, nestAt(span.end).end, span.reads};
    }
  }
};

}  // namespace scriptengine::detail

// ---- interpreter/frame_layout.h ----
// Gives each register a slot in the frame. Registers that are never live together share one, so that a frame's size
// does not grow with the length of its routine.

#include <algorithm>
#include <cstdint>
#include <functional>

namespace scriptengine::detail::interpreter {

struct FrameLayout {
  explicit FrameLayout(const Body& body) : offsets(body.registers.size(), kUnreadSlot, body.code.get_allocator()) {
    for (RegisterId parameter = 0; parameter < body.parameterCount; ++parameter) offsets[parameter] = Extend();
    const Liveness liveness(body);
    // Each entry is a time in its upper half, and a register or a slot in its lower.
    Vector<std::uint64_t> starts(body.code.get_allocator());
    for (RegisterId id = body.parameterCount; id < Count(offsets); ++id) {
      if (liveness.spans[id].reads > 0) starts.push_back(std::uint64_t{liveness.spans[id].start} << 32 | id);
    }
    if (!std::is_sorted(starts.begin(), starts.end())) std::sort(starts.begin(), starts.end());
    Vector<std::uint64_t> taken(body.code.get_allocator());
    for (const std::uint64_t start : starts) {
      const auto id = static_cast<RegisterId>(start);
      if (!taken.empty() && taken.front() >> 32 < start >> 32) {
        offsets[id] = static_cast<std::uint32_t>(taken.front());
        std::pop_heap(taken.begin(), taken.end(), std::greater<>());
        taken.pop_back();
      } else {
        offsets[id] = Extend();
      }
      taken.push_back(std::uint64_t{liveness.spans[id].end} << 32 | offsets[id]);
      std::push_heap(taken.begin(), taken.end(), std::greater<>());
    }
  }

  Vector<std::uint32_t> offsets;
  std::uint32_t bytes = kFirstParameter;

 private:
  std::uint32_t Extend() { return (bytes += kSlotBytes) - kSlotBytes; }
};

}  // namespace scriptengine::detail::interpreter

// ---- interpreter/translator.h ----
// Turns a Body into bytecode, choosing for each instruction, or pair of them, the most specialised opcode that fits.

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <limits>

namespace scriptengine::detail::interpreter {

class Translator {
 public:
  Translator(const Body& body, Translation& output)
      : body_(body),
        frame_(body),
        code_(output.code),
        places_(output.places),
        labels_(body.labelCount, 0, code_.get_allocator()),
        targets_(code_.get_allocator()) {}

  void Translate(Routine& routine) {
    code_.reserve(body_.code.size() * 3 + body_.operands.size() + body_.entries.size() + kHeaderWords);
    code_.emplace_back().routine = &routine;
    Put(kUnreadSlot, 0);
    Start(Opcode::Exit, 0, 0);
    for (next_ = body_.code.data(); next_ != body_.code.data() + body_.code.size();) Lower(*next_++);
    (code_.data() + kHeaderWords)[kFrameBytesWord].half[0] = frame_.bytes + outgoingBytes_;
    // A target holds its label until now, when the code has stopped moving.
    for (const std::uint32_t word : targets_) code_[word].target = code_.data() + labels_[code_[word].half[0]];
  }

 private:
  static bool IsInt(Scalar type) { return Promoted(type) == Scalar::I32; }
  static std::uint32_t Low(const Operand& constant) { return static_cast<std::uint32_t>(constant.bits); }

  void Lower(const Instruction& instruction) {
    const OperandRange operands = body_.OperandsOf(instruction);
    position_ = instruction.position;
    scratch_ = kScratchSlot;
    switch (instruction.op) {
      case Op::Label: labels_[instruction.label] = Count(code_); return;
      case Op::Move: return MoveTo(ResultOf(instruction), operands[0]);
      case Op::Binary:
        if (!FuseStepAndLoop(instruction, operands)) Binary(instruction, operands);
        return;
      case Op::Negate: return Unary(Opcode::Negate, instruction, operands[0]);
      case Op::Compare: return Compare(instruction, operands);
      case Op::Convert:
        return Unary(instruction.type == Scalar::F32 && IsInt(operands[0].type) ? Opcode::IntToFloat : Opcode::Convert,
                     instruction, operands[0]);
      case Op::Load:
      case Op::Store: return Access(instruction, std::numeric_limits<std::uint32_t>::max());
      case Op::CheckIndex:
        if (!FuseCheckAndAccess(operands)) CheckIndex(operands);
        return;
      case Op::Jump:
        if (instruction.polls) MarkPlace();
        return Jump(instruction.polls ? Opcode::Loop : Opcode::Jump, instruction.label);
      case Op::Branch: return Branch(instruction, operands);
      case Op::Switch: return Switch(SlotOf(operands[0]));
      case Op::CallHost: return CallHost(instruction, operands);
      case Op::Call: return Call(instruction, operands);
      case Op::Return: return Return(operands.count > 0 ? operands[0] : Constant(0));
    }
  }

  void MoveTo(std::uint32_t slot, const Operand& value) {
    if (!value.isRegister) {
      Start(Opcode::Set, slot, 0);
      Put(value.bits);
    } else if (SlotOf(value) != slot) {
      Start(Opcode::Move, slot, SlotOf(value));
    }
  }

  // `first` takes a register on the right, and the opcode after it a constant.
  void WithRight(Opcode first, const Instruction& instruction, OperandRange operands, std::uint32_t extra) {
    const std::uint32_t left = SlotOf(operands[0]);
    Start(first + operands[1].IsConstant(), ResultOf(instruction), left);
    Put(SlotOrConstant(operands[1]), extra);
  }

  void General(Opcode opcode, const Instruction& instruction, OperandRange operands, std::uint32_t detail) {
    const std::uint32_t left = SlotOf(operands[0]);
    const std::uint32_t right = SlotOf(operands[1]);
    Start(opcode, ResultOf(instruction), left);
    Put(right, detail);
  }

  void Binary(const Instruction& instruction, OperandRange operands) {
    const auto twice = 2 * static_cast<std::size_t>(instruction.operation);
    if (MayDivideByZero(body_, instruction)) MarkPlace();
    if (instruction.type == Scalar::I32) return WithRight(Opcode::AddInt + twice, instruction, operands, 0);
    if (instruction.type == Scalar::F32) return WithRight(Opcode::AddFloat + twice, instruction, operands, 0);
    General(Opcode::Binary, instruction, operands, Detail(instruction.operation, instruction.type));
  }

  void Compare(const Instruction& instruction, OperandRange operands) {
    if (IsInt(operands[0].type)) {
      return WithRight(Opcode::CompareInt, instruction, operands, Outcomes(instruction.condition));
    }
    General(Opcode::Compare, instruction, operands, Detail(instruction.condition, operands[0].type));
  }

  void Unary(Opcode opcode, const Instruction& instruction, const Operand& value) {
    const std::uint32_t from = SlotOf(value);
    Start(opcode, ResultOf(instruction), from);
    Put(0, Detail(instruction.type, value.type));
  }

  static OperandRange AddressOperands(const Instruction& access, OperandRange operands) {
    return access.op == Op::Store ? OperandRange{operands.first + 1, operands.count - 1} : operands;
  }
  static bool IsWholeWord(Scalar type) { return SizeOf(type) >= 4; }

  // An index is checked against `size`.
  void Access(const Instruction& access, std::uint32_t size) {
    const OperandRange operands = body_.OperandsOf(access);
    const OperandRange address = AddressOperands(access, operands);
    const bool stores = access.op == Op::Store;
    const bool indexed = address.count == 2;
    if (!IsWholeWord(access.type)) {
      const std::uint32_t value = stores ? SlotOf(operands[0]) : ResultOf(access);
      const std::uint32_t base = SlotOf(address[0]);
      const std::uint32_t index = SlotOf(indexed ? address[1] : Constant(0));
      Start(stores ? Opcode::Store : Opcode::Load, value, base);
      Put(ToSlot(access.offset));
      return Put(index, Detail(0, access.type));
    }
    const bool wide = SizeOf(access.type) == 8;
    const std::uint32_t value = !stores ? ResultOf(access) : wide ? SlotOf(operands[0]) : SlotOrConstant(operands[0]);
    const std::uint32_t index = indexed ? SlotOf(address[1]) : 0;
    const Opcode absolute = !stores ? Opcode::Load32Absolute + wide
                            : wide  ? Opcode::Store64Absolute
                                    : Opcode::Store32Absolute + operands[0].IsConstant();
    constexpr auto kStride =
        static_cast<std::size_t>(Opcode::Load32Field) - static_cast<std::size_t>(Opcode::Load32Absolute);
    const bool field = address[0].isRegister;
    Start(absolute + kStride * ((indexed ? 2U : 0U) + field), value, field ? SlotOf(address[0]) : 0);
    Put(ToSlot(access.offset) + (field ? 0 : address[0].bits));
    if (indexed) Put(index, size);
  }

  void CheckIndex(OperandRange operands) {
    MarkPlace();
    const std::uint32_t index = SlotOf(operands[0]);
    Start(Opcode::CheckIndex, index, Low(operands[1]));
  }

  // An array access checks its own index.
  bool FuseCheckAndAccess(OperandRange check) {
    if ((next_->op != Op::Load && next_->op != Op::Store) || !IsWholeWord(next_->type)) return false;
    const OperandRange address = AddressOperands(*next_, body_.OperandsOf(*next_));
    if (address.count != 2 || !SameRegister(address[1], check[0])) return false;
    MarkPlace();
    Access(*next_++, Low(check[1]));
    return true;
  }

  // A loop's last two instructions, `i += step` and the jump back while i passes a test, become one.
  bool FuseStepAndLoop(const Instruction& step, OperandRange operands) {
    const bool adds = step.operation == Operator::Add;
    const bool strides = operands[1].isRegister;
    if (step.type != Scalar::I32 || (!adds && (strides || step.operation != Operator::Subtract))) return false;
    if (next_->op != Op::Branch || !next_->polls || next_->type != Scalar::I32) return false;
    const OperandRange tested = body_.OperandsOf(*next_);
    if (!SameRegister(operands[0], tested[0]) || tested[0].Register() != step.result) return false;
    position_ = next_->position;
    MarkPlace();
    IntBranch(strides ? Opcode::StrideAndLoopIfEqual : Opcode::StepAndLoopIfEqual, *next_++, tested);
    Put(adds ? SlotOrConstant(operands[1]) : 0 - Low(operands[1]), 0);
    return true;
  }

  static bool SameRegister(const Operand& left, const Operand& right) {
    return left.isRegister && right.isRegister && left.bits == right.bits;
  }

  void Jump(Opcode opcode, LabelId label) {
    Start(opcode, label, 0);
    targets_.push_back(Count(code_) - 1);
  }

  void IntBranch(Opcode ifEqual, const Instruction& branch, OperandRange operands) {
    constexpr auto kStride = static_cast<std::size_t>(Opcode::IfNotEqual) - static_cast<std::size_t>(Opcode::IfEqual);
    const std::uint32_t left = SlotOf(operands[0]);
    Jump(ifEqual + (kStride * static_cast<std::size_t>(branch.condition) + operands[1].IsConstant()), branch.label);
    Put(left, SlotOrConstant(operands[1]));
  }

  void Branch(const Instruction& branch, OperandRange operands) {
    if (branch.polls) MarkPlace();
    const bool equality = branch.condition == Condition::Equal || branch.condition == Condition::NotEqual;
    if (IsInt(branch.type) || (branch.type == Scalar::U32 && equality)) {
      return IntBranch(branch.polls ? Opcode::LoopIfEqual : Opcode::IfEqual, branch, operands);
    }
    // Only an int branch polls by itself. Any other goes to a Loop, which the way on jumps over.
    const LabelId taken = branch.polls ? NewLabel() : branch.label;
    const std::uint32_t left = SlotOf(operands[0]);
    if (branch.type == Scalar::F32) {
      Jump(Opcode::IfFloat + operands[1].IsConstant(), taken);
      Put(left, SlotOrConstant(operands[1]));
      Put(Outcomes(branch.condition), 0);
    } else if (equality && !IsFloat(branch.type) && operands[1].IsConstant()) {
      Jump(branch.condition == Condition::Equal ? Opcode::IfSame64 : Opcode::IfDifferent64, taken);
      Put(left, 0);
      Put(operands[1].bits);
    } else {
      const std::uint32_t right = SlotOf(operands[1]);
      Jump(Opcode::If, taken);
      Put(left, right);
      Put(Detail(branch.condition, branch.type), 0);
    }
    if (!branch.polls) return;
    const LabelId onward = NewLabel();
    Jump(Opcode::Jump, onward);
    labels_[taken] = Count(code_);
    Jump(Opcode::Loop, branch.label);
    labels_[onward] = Count(code_);
  }

  void Switch(std::uint32_t entry) {
    Start(Opcode::Switch, entry, 0);
    for (const LabelId label : body_.entries) {
      targets_.push_back(Count(code_));
      Put(label, 0);
    }
  }

  void CallHost(const Instruction& call, OperandRange operands) {
    const bool variadic = call.callee->signature->variadic;
    std::uint32_t moves = 0;
    for (const Operand& operand : operands) moves += operand.isRegister;
    MarkPlace();
    if (!variadic && moves == operands.count && moves >= 1 && moves <= 3) return Pass(call, operands);
    const bool counted = variadic || moves > 2;
    const std::uint32_t words = 3 + counted + moves + operands.count + (variadic ? (operands.count + 7) / 8 : 0);
    Word* word = Extend(words);
    *word++ = WordFor(variadic ? Opcode::CallVariadic : counted ? Opcode::CallHost : Opcode::CallHost0 + moves);
    word++->callee = call.callee;
    *word++ = Halves(ResultOf(call), words);
    if (counted) *word++ = Halves(moves, operands.count);
    for (std::uint32_t index = 0; moves > 0 && index < operands.count; ++index) {
      if (operands[index].isRegister) *word++ = Halves(SlotOf(operands[index]), index);
    }
    for (const Operand& operand : operands) word++->bits = operand.bits;
    for (std::uint32_t index = 0; variadic && index < operands.count; ++index) {
      std::memcpy(reinterpret_cast<char*>(word) + index, &operands[index].type, 1);
    }
  }

  void Pass(const Instruction& call, OperandRange operands) {
    const auto source = [&](std::uint32_t index) { return index < operands.count ? SlotOf(operands[index]) : 0; };
    Word* word = Extend(4);
    word[0] = WordFor(Opcode::Pass1 + (operands.count - 1));
    word[1].callee = call.callee;
    word[2] = Halves(ResultOf(call), source(0));
    word[3] = Halves(source(1), source(2));
  }

  void Call(const Instruction& call, OperandRange operands) {
    // A constant goes straight to its place in the callee's frame, and the call copies it onto itself.
    const auto outgoing = [&](std::uint32_t index) { return frame_.bytes + kFirstParameter + index * kSlotBytes; };
    const auto source = [&](std::uint32_t index) {
      return index < operands.count && operands[index].isRegister ? SlotOf(operands[index]) : outgoing(index);
    };
    for (std::uint32_t index = 0; index < operands.count; ++index) MoveTo(source(index), operands[index]);
    outgoingBytes_ = std::max(outgoingBytes_, outgoing(operands.count) - frame_.bytes);
    MarkPlace();
    code_.push_back(WordFor(Opcode::Call0 + std::min(operands.count, 3U)));
    if (operands.count > 2) Put(operands.count, 0);
    for (std::uint32_t index = 0; index < operands.count; index += 2) Put(source(index), source(index + 1));
    code_.emplace_back().routine = call.routine;
    Put(ResultOf(call), frame_.bytes);
  }

  void Return(const Operand& value) {
    if (value.IsConstant() && SizeOf(value.type) <= 4) return Start(Opcode::ReturnConstant, Low(value), 0);
    const std::uint32_t slot = SlotOf(value);
    Start(Opcode::Return, slot, 0);
  }

  // A constant is first put in a scratch slot, so call this before starting the instruction that uses it.
  std::uint32_t SlotOf(const Operand& operand) {
    if (operand.isRegister) return frame_.offsets[operand.Register()];
    MoveTo(scratch_, operand);
    return (scratch_ += kSlotBytes) - kSlotBytes;
  }
  std::uint32_t SlotOrConstant(const Operand& operand) { return operand.isRegister ? SlotOf(operand) : Low(operand); }
  std::uint32_t ResultOf(const Instruction& instruction) const {
    return instruction.result == kNoRegister ? kUnreadSlot : frame_.offsets[instruction.result];
  }

  LabelId NewLabel() {
    labels_.push_back(0);
    return Count(labels_) - 1;
  }

  // What follows, up to the next mark, is at the current position.
  void MarkPlace() { places_.push_back({Count(code_), position_}); }

  SCRIPTENGINE_NOINLINE void Start(Opcode opcode, std::uint32_t first, std::uint32_t second) {
    code_.push_back(WordFor(opcode));
    Put(first, second);
  }
  static Word Halves(std::uint32_t first, std::uint32_t second) {
    Word word;
    word.half[0] = first;
    word.half[1] = second;
    return word;
  }
  Word* Extend(std::uint32_t words) {
    code_.resize(code_.size() + words);
    return code_.data() + code_.size() - words;
  }
  void Put(std::uint32_t first, std::uint32_t second) { code_.push_back(Halves(first, second)); }
  void Put(Slot bits) { code_.push_back({bits}); }

  const Body& body_;
  FrameLayout frame_;
  Vector<Word>& code_;
  Vector<Translation::Place>& places_;
  Vector<std::uint32_t> labels_;
  Vector<std::uint32_t> targets_;
  const Instruction* next_ = nullptr;
  Position position_ = kNowhere;
  std::uint32_t scratch_ = kScratchSlot;
  std::uint32_t outgoingBytes_ = 0;
};

}  // namespace scriptengine::detail::interpreter

// ---- ir/outermost_call.h ----
// Executor::Call, for each back end to make of its own Run. Both then share one native frame.

namespace scriptengine::detail {

template <class Run>
SCRIPTENGINE_ALWAYS_INLINE CallOutcome CallOutermost(Runtime& runtime, Routine& routine, Run run) {
  Program& program = *routine.program;
  RunLink link(&program, nullptr, program.context);
  Slot result = 0;
  {
    const RunScope scope(runtime, link, false);
    result = run();
    if (!SCRIPTENGINE_UNLIKELY(!scope || program.hasWarnings)) return {result, nullptr};
    program.Conclude(link);
  }
  return OutcomeOfCall(runtime, result);
}

}  // namespace scriptengine::detail

// ---- interpreter/interpreter.h ----
// The portable back end. Each entry from the host that is still in progress has a thread of its own for its frames,
// so a host function that runs more scripts never moves the frames of its caller.

#include <algorithm>
#include <cstdint>
#include <new>

namespace scriptengine::detail::interpreter {

class Interpreter final : public Executor {
 public:
  explicit Interpreter(Runtime& runtime)
      : runtime_(runtime), memory_(runtime.heap.GetMemory()), threads_(1, nullptr, memory_), idle_(threads_.data()) {}

  Backend Kind() const override { return Backend::Interpreter; }

  bool Translate(Routine& routine) override {
    if (routine.translation) return true;
    Body body(memory_);
    if (!BuildBody(routine, body)) return false;
    void* block = runtime_.heap.AllocateBytes(sizeof(Translation));
    if (!block) return runtime_.OutOfMemory(), false;
    auto* translation = new (block) Translation(memory_);
    const Overdraft overdraft(memory_);
    Translator(body, *translation).Translate(routine);
    routine.translation = translation;
    routine.code = translation->code.data() + kHeaderWords;
    routine.isLeaf = translation->places.empty() && FrameBytesOf(routine) <= kLeafFrameBytes;
    if (!overdraft) return true;
    Release(routine);
    return runtime_.OutOfMemory(), false;
  }

  Slot Run(Routine& routine, const Slot* arguments) override { return RunOnThread(routine, arguments); }

  CallOutcome Call(Routine& routine, const Slot* arguments) override {
    return CallOutermost(runtime_, routine, [&] { return RunOnThread(routine, arguments); });
  }

  // Nothing can see a leaf's one frame, so it needs no thread.
  CallOutcome RunLeaf(Routine& routine, const Slot* arguments) override {
    alignas(Value) char frame[kLeafFrameBytes];
    Cursor cursor = Enter(routine, arguments, nullptr, frame);
    return {Execute(&cursor), nullptr};
  }

  void Release(Routine& routine) override {
    auto* translation = static_cast<Translation*>(std::exchange(routine.translation, nullptr));
    routine.code = nullptr;
    if (!translation) return;
    translation->~Translation();
    memory_.Release(translation, sizeof(Translation));
  }

 private:
  static constexpr std::uint32_t kLeafFrameBytes = 32 * kSlotBytes;

  SCRIPTENGINE_ALWAYS_INLINE Slot RunOnThread(Routine& routine, const Slot* arguments) {
    if (SCRIPTENGINE_UNLIKELY(!IsReady(routine))) return MakeReadyAndRun(routine, arguments);
    Thread* const thread = *idle_++;
    Cursor cursor = Enter(routine, arguments, thread, reinterpret_cast<char*>(thread->base));
    Slot result = 0;
    runtime_.Guarding([&] { result = Execute(&cursor); });
    --idle_;
    if (SCRIPTENGINE_UNLIKELY(runtime_.state.failed)) return AddFrames(cursor.next, cursor.frame), 0;
    return result;
  }

  bool IsReady(const Routine& routine) const {
    const Thread* thread = *idle_;
    return thread && routine.code &&
           FrameBytesOf(routine) <= static_cast<std::size_t>(thread->top - thread->base) * kSlotBytes;
  }

  SCRIPTENGINE_NOINLINE Slot MakeReadyAndRun(Routine& routine, const Slot* arguments) {
    if (!*idle_) {
      Thread* thread = runtime_.heap.NewThread();
      if (!thread) return runtime_.OutOfMemory(), 0;
      runtime_.anchors.push_back(thread);
      threads_.back() = thread;
      threads_.push_back(nullptr);
      idle_ = &threads_.back() - 1;
    }
    Cursor cursor = {runtime_, *idle_, nullptr, reinterpret_cast<char*>((*idle_)->base)};
    return Prepare(cursor, routine, 0) ? Run(routine, arguments) : 0;
  }

  SCRIPTENGINE_ALWAYS_INLINE Cursor Enter(const Routine& routine, const Slot* arguments, Thread* thread, char* frame) {
    SlotAt(frame, kReturnSlot) = ToSlot(CodeOf(routine) + kExitWord);
    const Slot* const end = arguments + routine.parameterCount;
    for (char* slot = frame; arguments != end; slot += kSlotBytes) SlotAt(slot, kFirstParameter) = *arguments++;
    return {runtime_, thread, CodeOf(routine), frame};
  }

  SCRIPTENGINE_COLD static void AddFrames(const Word* at, char* frame) {
    for (;;) {
      const Word* back = FromSlot<const Word*>(SlotAt(frame, kReturnSlot));
      const Routine& routine = *back[-2].routine;
      const auto& translation = *static_cast<const Translation*>(routine.translation);
      const auto after =
          std::upper_bound(translation.places.begin(), translation.places.end(),
                           static_cast<std::uint32_t>(at - translation.code.data()),
                           [](std::uint32_t word, const Translation::Place& place) { return word < place.word; });
      AddFrame(routine, (after - 1)->position);
      if (back[-1].half[1] == 0) return;
      frame -= back[-1].half[1];
      at = back - 1;
    }
  }

  Runtime& runtime_;
  Memory& memory_;
  Vector<Thread*> threads_;  // Ends with a null.
  Thread** idle_;            // The first that no run is using.
};

}  // namespace scriptengine::detail::interpreter

// ---- engine/core.h ----
// What an Engine is behind its pointer. The settings and the words that Interrupt writes last as long as the Engine;
// the heap and the back end are made on first use and go with Close.

#include <memory>
#include <optional>
#include <string>

namespace scriptengine::detail {

class Core {
 public:
  Failure Report(Failure failure) const { return reporter.Report(std::move(failure)); }
  Failure Misuse(std::string message) const { return Report(Fail(ErrorKind::Usage, std::move(message))); }

  bool IsOpen() const { return world_.has_value(); }

  // A failure has been reported, here and below.
  Result<Runtime*> Open() {
    if (SCRIPTENGINE_UNLIKELY(!world_) && !Make()) return Report(Abandon());
    if (SCRIPTENGINE_UNLIKELY(!world_->heap.owner)) return Misuse("the engine is closing");
    return &Runtime::Of(world_->heap);
  }

  // Only after Open.
  Result<Executor*> OpenBackend() {
    World& world = *world_;
    if (world.executor) return world.executor.get();
    Runtime& runtime = Runtime::Of(world.heap);
    if (options.backend == Backend::Interpreter) {
      interpreterReason = "Options::backend asks for the interpreter";
    } else if (!jitFactory) {
      interpreterReason = "the program was built without SCRIPTENGINE_JIT";
    } else if (Result<std::unique_ptr<Executor>> jit = jitFactory(runtime)) {
      interpreterReason.clear();
      return (world.executor = std::move(*jit)).get();
    } else if (jit.Error().kind == ErrorKind::Memory) {
      return Report(jit.Propagate());
    } else {
      interpreterReason = jit.Error().message;
    }
    if (options.backend == Backend::Jit) return Misuse(Join("the JIT cannot be used: ", interpreterReason));
    return (world.executor = std::make_unique<interpreter::Interpreter>(runtime)).get();
  }

  // The table at an index of the main stack, for a compile. Only after Open.
  Result<Table*> Environment(int index) {
    const Value table = StackAccess::At(world_->heap.MainStack(), index);
    if (table.tag == Tag::Table) return AsTable(table);
    return Misuse(Join("an environment must be a table, and there is none at index ", index, " of the main stack"));
  }

  // False, with an error reported, while something is running.
  bool Close() {
    if (!world_) return true;
    Heap& heap = world_->heap;
    if (heap.Busy() || reporter.Busy() || Runtime::Of(heap).scope) {
      return Misuse("an engine cannot be closed while it is in use by a script or a callback"), false;
    }
    heap.Close();
    world_.reset();
    return true;
  }

  // If the engine cannot open, the host gets a stack that belongs to nothing.
  Stack& MainStack() {
    if (world_ || Open()) return world_->heap.MainStack();
    if (!spare_) (spare_ = std::make_unique<World>(Options(), reporter))->heap.Open();
    return spare_->heap.MainStack();
  }

  // Stores a new built-in under its own name. False when out of memory.
  bool Offer(sequence::Builtin* builtin) {
    Heap& heap = world_->heap;
    return builtin && heap.SetField(heap.Globals(), FormOf(builtin->id).name, Value::Of(Tag::Function, builtin));
  }

  Options options;
  Reporter reporter;
  RunState state;
  sequence::Printer printer;
  std::string interpreterReason;

 private:
  // In the order that lets programs hand their code back to the executor, and that its memory to the allocator.
  struct World {
    World(const Options& settings, Reporter& messages)
        : memory(settings.allocator, settings.limits.memoryBytes), heap(memory, messages, settings.limits) {}

    Memory memory;
    std::unique_ptr<Executor> executor;
    Heap heap;
  };

  SCRIPTENGINE_NOINLINE bool Make() {
    using sequence::Builtin;
    using sequence::BuiltinId;
    Heap& heap = world_.emplace(options, reporter).heap;
    state.last = {};
    Runtime* runtime = heap.Open() ? heap.New<Runtime>(heap, state, options) : nullptr;
    heap.owner = runtime;
    return runtime && (runtime->thread = heap.NewThread()) != nullptr && Offer(heap.New<Builtin>(BuiltinId::Declare)) &&
           Offer(heap.New<Builtin>(BuiltinId::NewVar)) &&
           Offer(heap.New<Builtin>(BuiltinId::Compile, &Helper<CompileAndName>()));
  }

  SCRIPTENGINE_COLD Failure Abandon() {
    Failure failure = world_->memory.Exhausted();
    world_.reset();
    return failure;
  }

  std::optional<World> world_;
  std::unique_ptr<World> spare_;
};

}  // namespace scriptengine::detail

// ---- sequence/coroutine.h ----
// A run of a script that can be suspended. All it needs to go on is here and on its own thread.

#include <cstddef>
#include <cstdint>

namespace scriptengine::detail::sequence {

class Coroutine final : public Native {
 public:
  enum class State : std::uint8_t { Suspended, Running, Finished, Failed };

  Coroutine(Thread* own, Point start) : thread(own) {
    role = static_cast<std::uint8_t>(Role::Coroutine);
    run_ = {start, 0, true};
  }

  void Trace(Heap& heap) override {
    heap.Mark(thread);
    heap.Mark(run_.next.script);
    heap.Mark(lastResult);
  }

  // `handed` becomes the result of the call that suspended it, unless it is nil. A failure is left pending.
  void Resume(Runtime& runtime, const Value& handed) {
    if (state != State::Suspended) {
      return runtime.Fail(state == State::Running    ? "a coroutine that is running cannot be resumed"
                          : state == State::Finished ? "a coroutine that has finished cannot be resumed"
                                                     : "a coroutine that has failed cannot be resumed",
                          ErrorKind::Usage);
    }
    RunLink link(nullptr, this, &run_);
    const RunScope scope(runtime, link);
    if (!scope) return AddFrameAt(run_.next);
    const Heap::Pin outer(runtime.heap, Value::Of(Tag::Thread, runtime.thread));
    CopyValue(runtime.state.last, run_.inStatement && !handed.IsNil() ? handed : lastResult);
    runtime.thread = thread;
    CopyValue(runtime.fresh, handed);
    runtime.state.depthLeft -= run_.depth;
    ++runtime.coroutines;
    state = State::Running;
    run_.suspended = false;
    thread->top = thread->frame;  // Whatever the host left on it goes.
    thread->frame = thread->base;
    RunFrom(link, std::exchange(run_.next, {}));
    if (!run_.suspended) DriveOn(runtime, link, run_, 0);
    --runtime.coroutines;
    runtime.state.depthLeft += run_.depth;
    runtime.thread = static_cast<Thread*>(outer.Get().object);
    TakeLastResult(runtime.state, lastResult);
    state = runtime.state.failed ? State::Failed : run_.suspended ? State::Suspended : State::Finished;
    if (state != State::Suspended) {
      thread->top = thread->base;
      run_.next = {};
    }
    thread->frame = thread->top;  // Out of the host's reach.
  }

  Thread* thread;
  Value lastResult = NoResultYet();
  State state = State::Suspended;

 private:
  Activation run_;
};

}  // namespace scriptengine::detail::sequence

// ---- engine/engine_api.h ----
// The members of Engine, but for those that compile Daedalus.

#include <string>
#include <string_view>

namespace scriptengine {
namespace detail {

// Why the options cannot be used, or null.
inline const char* ProblemWith(const Options& options) {
  if (!options.allocator.allocate != !options.allocator.release) return "an allocator needs both allocate and release";
  const Limits& limits = options.limits;
  const bool negative = limits.nesting < 0 || limits.callDepth < 0 || limits.reentryDepth < 0;
  return negative ? "a limit cannot be negative" : nullptr;
}

// Registers what `make` gives.
template <class Make>
Result<> StoreGlobal(Core& core, std::string_view name, const Make& make) {
  const Result<Runtime*> opened = core.Open();
  if (!opened) return opened.Propagate();
  Heap& heap = (*opened)->heap;
  heap.Step();
  const Result<Value> value = name.empty() ? Fail(ErrorKind::Usage, "the name is empty") : make(**opened);
  if (value && heap.SetField(heap.Globals(), name, *value)) return {};
  Failure failure = value ? heap.GetMemory().Exhausted() : value.Propagate();
  DiagnosticOf(failure).message.insert(0, Join("cannot register ", Quote(name), ": "));
  return core.Report(std::move(failure));
}

// To the stack a coroutine is its thread.
inline Result<Value> AdoptForStack(Runtime& runtime, const Offer& offer) {
  Result<Value> value = Adopt(runtime, offer);
  if (!value || RoleOf(*value) != Role::Coroutine) return value;
  return Value::Of(Tag::Thread, static_cast<sequence::Coroutine*>(value->object)->thread);
}

inline Result<Script> CompileScript(Core& core, int environment, std::string_view source, std::string_view name,
                                    bool isFile) {
  const Result<Runtime*> runtime = core.Open();
  if (!runtime) return runtime.Propagate();
  const Result<Executor*> executor = core.OpenBackend();
  if (!executor) return executor.Propagate();
  const Result<Table*> table = core.Environment(environment);
  if (!table) return table.Propagate();
  const Result<sequence::Script*> script = NewScript(**runtime, {**executor, *table, name, source}, isFile);
  if (!script) return script.Propagate();
  return Access::Make<Script>((*runtime)->heap.Hold((*script)->AsValue()));
}

}  // namespace detail

SCRIPTENGINE_API Engine::~Engine() {
  // If it is still running, a leak is better than freeing the code under it.
  if (detail::Core* core = core_.load(); core && core->Close()) delete core;
}

SCRIPTENGINE_API detail::Core& Engine::GetCore() {
  detail::Core* core = core_.load(std::memory_order_relaxed);
  if (SCRIPTENGINE_UNLIKELY(!core)) core_.store(core = new detail::Core);
  return *core;
}

SCRIPTENGINE_API Result<> Engine::Configure(Options options) {
  detail::Core& core = GetCore();
  if (core.IsOpen()) return core.Misuse("Configure must come before the engine's first use, or after Close");
  if (const char* problem = detail::ProblemWith(options)) return core.Misuse(detail::Join("Configure: ", problem));
  core.options = std::move(options);
  return {};
}

SCRIPTENGINE_API void Engine::Close() {
  if (detail::Core* core = core_.load()) core->Close();
}

SCRIPTENGINE_API Result<> Engine::Take(std::string_view name, Stack* stack, const detail::Offer& offer) {
  using namespace detail;
  Core& core = GetCore();
  if (!stack) return StoreGlobal(core, name, [&](Runtime& runtime) { return AdoptForStack(runtime, offer); });
  Heap& heap = StackAccess::HeapOf(*stack);
  const bool own = &heap.GetReporter() == &core.reporter && heap.owner;
  if (own) heap.Step();
  const Result<Value> value =
      own ? AdoptForStack(Runtime::Of(heap), offer) : Fail(ErrorKind::Usage, "the stack belongs to another engine");
  heap.Push(StackAccess::ThreadOf(*stack), value ? *value : Value());
  if (!value) heap.Record(Fail(value.Error().kind, Join("Push: ", value.Error().message)));
  return heap.Conclude();
}

SCRIPTENGINE_API Result<> Engine::RegisterAddress(std::string_view name, void* address, std::string_view signature) {
  return detail::StoreGlobal(GetCore(), name,
                             [&](detail::Runtime& runtime) { return AdoptAddress(runtime, address, signature); });
}

SCRIPTENGINE_API void Engine::AddBase(const detail::Type& derived, const detail::Type& base, void* (*upcast)(void*)) {
  if (const Result<detail::Runtime*> runtime = GetCore().Open()) (*runtime)->types.AddBase({&derived, &base, upcast});
}

SCRIPTENGINE_API Result<> Engine::OpenStandard() {
  using namespace detail::sequence;
  detail::Core& core = GetCore();
  const Result<detail::Runtime*> runtime = core.Open();
  if (!runtime) return runtime.Propagate();
  detail::Heap& heap = (*runtime)->heap;
  bool stored = core.Offer(heap.New<Print>(core.printer));
  for (auto id = static_cast<int>(BuiltinId::Add); stored && id < static_cast<int>(BuiltinId::Print); ++id) {
    stored = core.Offer(heap.New<StandardOperator>(static_cast<BuiltinId>(id)));
  }
  return stored ? Result<>() : core.Report(heap.GetMemory().Exhausted());
}

SCRIPTENGINE_API Result<Script> Engine::CompileIn(int environment, std::string_view source, std::string_view name) {
  return detail::CompileScript(GetCore(), environment, source, name, false);
}

SCRIPTENGINE_API Result<Script> Engine::CompileFileIn(int environment, const std::string& path) {
  detail::Core& core = GetCore();
  const Result<std::string> source = detail::ReadSource(core.options, path);
  if (!source) return core.Report(source.Propagate());
  return detail::CompileScript(core, environment, *source, path, true);
}

SCRIPTENGINE_API Result<> Engine::Run(std::string_view name) {
  using namespace detail;
  Core& core = GetCore();
  const Result<Runtime*> runtime = core.Open();
  if (!runtime) return runtime.Propagate();
  Heap& heap = (*runtime)->heap;
  const Result<Value> found = heap.Lookup(heap.Globals(), name);
  if (!found) return core.Report(found.Propagate());
  if (found->IsNil()) {
    NearestName nearest(name);
    heap.ForEach(heap.Globals(), [&](const Value& key, const Value& value) {
      if (key.tag == Tag::String && value.tag == Tag::Function)
        nearest.Consider(static_cast<String*>(key.object)->View());
    });
    return core.Misuse(Join("there is no entry point named ", Quote(name), nearest.Suggestion()));
  }
  if (found->tag != Tag::Function && !heap.HandlerOf(*found, Metamethod::Call)) {
    return core.Misuse(Join(Quote(name), " cannot be run: it is ", ValueText(**runtime, *found)));
  }
  Thread& thread = heap.MainThread();
  if (heap.Failing()) return heap.PeekError();
  const std::ptrdiff_t top = thread.top - thread.base;
  heap.Push(thread, *found);
  if (!heap.Failing() && heap.Invoke(thread, 0, 0)) return {};
  thread.top = thread.base + top;
  return core.Report(heap.TakeError());
}

SCRIPTENGINE_API void Engine::OnDiagnostic(std::function<void(const Diagnostic&)> handler) {
  GetCore().reporter.SetHandler(std::move(handler));
}

SCRIPTENGINE_API void Engine::OnPrint(std::function<void(std::string_view)> printer) {
  GetCore().printer = std::move(printer);
}

SCRIPTENGINE_API void Engine::Interrupt() {
  if (detail::Core* core = core_.load()) core->state.stackLimit.store(detail::RunState::kInterrupted);
}

SCRIPTENGINE_API Stack& Engine::MainStack() { return GetCore().MainStack(); }

SCRIPTENGINE_API std::string Engine::ApiText() {
  const Result<detail::Runtime*> runtime = GetCore().Open();
  return runtime ? detail::ApiWriter(**runtime).Write() : std::string();
}

SCRIPTENGINE_API std::string Engine::InterpreterReason() {
  detail::Core& core = GetCore();
  if (core.Open()) core.OpenBackend();
  return core.interpreterReason;
}

}  // namespace scriptengine

// ---- engine/script_api.h ----
// The members of Script and Coroutine. Each first asks whether its engine is still open.

#include <string>
#include <string_view>

namespace scriptengine {
namespace detail {

SCRIPTENGINE_COLD inline Failure ReportFailedRun(Runtime& runtime) {
  return runtime.heap.GetReporter().Report(runtime.TakeFailure());
}

SCRIPTENGINE_ALWAYS_INLINE Result<> OutcomeOfRun(Runtime& runtime) {
  if (SCRIPTENGINE_UNLIKELY(runtime.state.failed)) return ReportFailedRun(runtime);
  return {};
}

SCRIPTENGINE_COLD inline Failure ReportExhausted(Heap& heap) {
  return heap.GetReporter().Report(heap.GetMemory().Exhausted());
}

SCRIPTENGINE_API Result<> ReadLastResult(const Handle& handle, const Type& type, Slot* slots) {
  if (!handle.Owner()) return EngineGone();
  Runtime& runtime = Runtime::Of(*handle.Owner());
  const Value& last = RoleOf(handle.Get()->value) == Role::Coroutine ? handle.As<sequence::Coroutine>()->lastResult
                                                                     : handle.As<sequence::Script>()->lastResult;
  if (FromValue(runtime, last, type, Rules::Stack, slots)) return {};
  return runtime.heap.GetReporter().Report(
      Fail(ErrorKind::Usage, Join("LastResult: ", MismatchText(runtime, last, type))));
}

}  // namespace detail

SCRIPTENGINE_API Result<> Script::Run() { return Run({}); }

SCRIPTENGINE_API Result<> Script::Run(std::string_view label) {
  auto* script = handle_.As<detail::sequence::Script>();
  if (SCRIPTENGINE_UNLIKELY(!script)) return detail::EngineGone();
  detail::Runtime& runtime = *script->runtime;
  if (const detail::sequence::Point start = script->Find(label); start.script) script->Run(start);
  return detail::OutcomeOfRun(runtime);
}

SCRIPTENGINE_API void* Script::FindBytes(std::string_view buffer, std::size_t size) {
  const auto* script = handle_.As<detail::sequence::Script>();
  const auto* found = script ? script->code->buffers.Find(buffer) : nullptr;
  return found && found->variable->size >= size ? found->variable->bytes : nullptr;
}

SCRIPTENGINE_API Result<Function<void()>> Script::GetLabel(std::string_view label) {
  using namespace detail;
  auto* script = handle_.As<sequence::Script>();
  if (!script) return EngineGone();
  Heap& heap = script->runtime->heap;
  if (!script->Find(label).script) return ReportFailedRun(*script->runtime);
  heap.Step();
  String* name = heap.Intern(label);
  if (!name) return ReportExhausted(heap);
  const Heap::Pin pin(heap, Value::Of(Tag::String, name));
  auto* entry = heap.New<sequence::EntryPoint>(*script->runtime, script, name);
  if (!entry) return ReportExhausted(heap);
  return Access::Make<Function<void()>>(heap.Hold(entry->AsValue()), static_cast<const Callee*>(entry));
}

SCRIPTENGINE_API Result<Coroutine> Script::Start(std::string_view label) {
  using namespace detail;
  auto* script = handle_.As<sequence::Script>();
  if (!script) return EngineGone();
  Heap& heap = script->runtime->heap;
  heap.Step();
  const sequence::Point start = script->Find(label);
  if (!start.script) return ReportFailedRun(*script->runtime);
  Thread* thread = heap.NewThread();
  if (!thread) return ReportExhausted(heap);
  const Heap::Pin pin(heap, Value::Of(Tag::Thread, thread));
  auto* coroutine = heap.New<sequence::Coroutine>(thread, start);
  if (!coroutine) return ReportExhausted(heap);
  return Access::Make<Coroutine>(heap.Hold(Value::Of(Tag::Userdata, coroutine)));
}

SCRIPTENGINE_API Result<> Script::Reload() {
  using namespace detail;
  const auto* script = handle_.As<sequence::Script>();
  if (!script) return EngineGone();
  const std::string path(script->code->FileName());
  const Result<std::string> source =
      script->isFile ? ReadSource(script->runtime->options, path)
                     : Fail(ErrorKind::Usage, Join(Quote(path), " did not come from a file; give Reload the new text"));
  return source ? Reload(*source) : script->runtime->heap.GetReporter().Report(source.Propagate());
}

SCRIPTENGINE_API Result<> Script::Reload(std::string_view source) {
  using namespace detail;
  auto* script = handle_.As<sequence::Script>();
  if (!script) return EngineGone();
  Heap& heap = script->runtime->heap;
  const Heap::Pin pin(heap, script->AsValue());
  heap.Step();
  const sequence::CompiledScript& old = *script->code;
  return sequence::Compile(*script, {old.executor, old.environment, old.FileName(), source});
}

SCRIPTENGINE_API Backend Script::UsedBackend() const {
  const auto* script = handle_.As<detail::sequence::Script>();
  return script ? script->code->executor.Kind() : Backend::Auto;
}

SCRIPTENGINE_API Result<> Coroutine::Resume() {
  if (SCRIPTENGINE_UNLIKELY(!handle_.Owner())) return detail::EngineGone();
  detail::Runtime& runtime = detail::Runtime::Of(*handle_.Owner());
  handle_.As<detail::sequence::Coroutine>()->Resume(runtime, {});
  return detail::OutcomeOfRun(runtime);
}

SCRIPTENGINE_API Result<> Coroutine::ResumeWith(const detail::Offer& offer) {
  using namespace detail;
  if (!handle_.Owner()) return EngineGone();
  Runtime& runtime = Runtime::Of(*handle_.Owner());
  runtime.heap.Step();
  Offer result = offer;  // Here a pointer is a value, not a variable to be named.
  if (offer.type && (offer.kind == Offer::Kind::Variable || offer.kind == Offer::Kind::Null))
    result.kind = Offer::Kind::Address;
  const Result<Value> value = Adopt(runtime, result);
  if (!value)
    return runtime.heap.GetReporter().Report(Fail(value.Error().kind, Join("Resume: ", value.Error().message)));
  handle_.As<sequence::Coroutine>()->Resume(runtime, *value);
  return OutcomeOfRun(runtime);
}

SCRIPTENGINE_API bool Coroutine::Done() const {
  const auto* coroutine = handle_.As<detail::sequence::Coroutine>();
  return !coroutine || coroutine->state >= detail::sequence::Coroutine::State::Finished;
}

}  // namespace scriptengine

// ---- daedalus/pool.h ----
// Hands out objects that never move and need no destructor, from blocks of the engine's memory.

#include <algorithm>
#include <cstddef>

namespace scriptengine::detail::daedalus {

template <class T>
class Pool {
 public:
  explicit Pool(Memory& memory) : blocks_(memory) {}

  T& New() {
    if (SCRIPTENGINE_UNLIKELY(used_ == 0 || blocks_[used_ - 1].size() == blocks_[used_ - 1].capacity())) NextBlock();
    return blocks_[used_ - 1].emplace_back();
  }

  // Ends every object, and keeps the memory for the next ones.
  void Reset() {
    for (; used_ > 0; --used_) blocks_[used_ - 1].clear();
  }

  template <class Visit>
  void ForEach(Visit&& visit) {
    for (Vector<T>& block : blocks_) {
      for (T& item : block) visit(item);
    }
  }

 private:
  SCRIPTENGINE_NOINLINE void NextBlock() {
    if (used_ == blocks_.size()) {
      blocks_.emplace_back(blocks_.get_allocator()).reserve(std::size_t{8} << std::min<std::size_t>(used_, 7));
    }
    ++used_;
  }

  Vector<Vector<T>> blocks_;
  std::size_t used_ = 0;
};

}  // namespace scriptengine::detail::daedalus

// ---- daedalus/symbol.h ----
// What a name stands for. Symbols belong to one compile; what must outlive a reload hangs from `object`.

#include <cstdint>
#include <string>
#include <string_view>

namespace scriptengine::detail::daedalus {

enum class DataType : std::uint8_t {
  Void,
  Int,
  Float,
  String,
  Func,
  Reference,
  // The rest are only the types of expressions.
  Dynamic,   // What a function called through the stack gives, until its use says what it must be.
  Presence,  // A reference that is only compared with NULL.
  Mistake,   // Already reported; it fits anywhere.
};

constexpr bool IsInteger(DataType type) { return type == DataType::Int || type == DataType::Func; }
// Held as an Object*, which is never null.
constexpr bool IsCollected(DataType type) { return type == DataType::String || type == DataType::Reference; }
constexpr std::size_t BytesOf(DataType type) { return IsCollected(type) ? sizeof(void*) : 4; }
constexpr Scalar ScalarFor(DataType type) {
  if (type == DataType::Void) return Scalar::Void;
  return IsInteger(type) ? Scalar::I32 : type == DataType::Float ? Scalar::F32 : kPointerScalar;
}

enum class Kind : std::uint8_t { Variable, Constant, Function, Class, Member, Prototype, Instance };

struct Code;

struct Symbol {
  Symbol()
      : isArray(false),
        isLocal(false),
        external(false),
        standsIn(false),
        changes(false),
        folded(false),
        inMemory(false),
        guarded(false) {}

  std::string_view Name() const { return {characters, length}; }
  std::uint32_t Elements() const { return isArray ? count : 1; }
  bool HasCode() const { return kind == Kind::Prototype || kind == Kind::Instance || kind == Kind::Function; }
  bool HasBody() const { return HasCode() && body != kNowhere; }
  bool HoldsValue() const { return kind == Kind::Variable || kind == Kind::Constant || kind == Kind::Instance; }
  bool IsFixed() const { return kind == Kind::Constant && !changes; }

  const char* characters = nullptr;
  std::uint32_t length = 0;
  Position position = kNowhere;
  std::int32_t number = 0;  // 0 for a registered name that the program does not declare.
  std::uint32_t count = 0;  // An array's elements, or a function's parameters.
  union {
    std::uint32_t index = 0;  // Of a local, of a member with the inherited ones before it, or of a class.
    Position body;            // The opening brace; kNowhere if there is no body, or a malformed one.
  };
  Kind kind = Kind::Variable;
  DataType type = DataType::Void;  // A function's is its result's.
  Tag tag = Tag::Nil;              // Of `object`, for an external function.
  bool isArray : 1;
  bool isLocal : 1;
  bool external : 1;          // The host's.
  bool standsIn : 1;          // An extern of the API file that the host has not registered.
  bool changes : 1;           // Something assigns to it.
  bool folded : 1;            // Some code holds this constant's value.
  bool inMemory : 1;          // A local that cannot live in a register.
  bool guarded : 1;           // A body whose cell is among Unit::guards.
  Symbol* ofClass = nullptr;  // A reference's, prototype's or instance's; null for the type `instance`.
  Symbol* parent = nullptr;   // A base class or parent; or the class or function that this belongs to.
  Symbol* first = nullptr;    // Of a class's own members, or of a body's parameters and locals.
  Symbol* next = nullptr;
  Object* object = nullptr;  // A Cell, a ClassShape, or what the host registered.
  union {
    Slot bits = 0;  // A constant that has no Cell.
    Code* code;     // Null until it is wanted.
  };
};

inline bool DerivesFrom(const Symbol* derived, const Symbol* base) {
  while (derived && derived != base) derived = derived->parent;
  return derived != nullptr;
}

// The type as a script spells it.
SCRIPTENGINE_COLD inline std::string_view TypeName(DataType type, const Symbol* ofClass = nullptr) {
  static constexpr const char* kNames[] = {"void", "int", "float", "string", "func", "instance", "", "", ""};
  return type == DataType::Reference && ofClass ? ofClass->Name() : kNames[static_cast<std::size_t>(type)];
}

SCRIPTENGINE_COLD inline std::string TypeText(DataType type, bool isArray, std::size_t count) {
  return isArray ? Join(TypeName(type), "[", count, "]") : std::string(TypeName(type));
}

// "a function", for a message.
SCRIPTENGINE_COLD inline const char* KindName(Kind kind) {
  static constexpr const char* kNames[] = {"a variable", "a constant",  "a function", "a class",
                                           "a member",   "a prototype", "an instance"};
  return kNames[static_cast<std::size_t>(kind)];
}

}  // namespace scriptengine::detail::daedalus

// ---- daedalus/objects.h ----
// The collected objects that hold a module's data: variables, class layouts and instances. They refer to no Symbol,
// so old and new code share them across a reload.

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>

namespace scriptengine::detail::daedalus {

inline void MarkEach(Heap& heap, const char* bytes, std::size_t count) {
  std::for_each_n(reinterpret_cast<Object* const*>(bytes), count, [&](Object* object) { heap.Mark(object); });
}

// Zeroed bytes of the engine's memory. A single value needs no block of its own.
class Storage {
 public:
  explicit Storage(Memory& memory) : memory_(memory) {}
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage() {
    if (bytes_ != inline_) memory_.Release(bytes_, size_);
  }

  bool Allocate(Heap& heap, std::size_t size) {
    void* block = size > sizeof inline_ ? heap.AllocateBytes(size) : inline_;
    if (!block) return false;
    bytes_ = static_cast<char*>(std::memset(block, 0, size));
    size_ = size;
    return true;
  }

  char* Bytes() const { return bytes_; }
  std::size_t Size() const { return size_; }

 private:
  Memory& memory_;
  char* bytes_ = inline_;
  std::size_t size_ = 0;
  alignas(void*) char inline_[8] = {};
};

// One variable or array.
class Cell final : public Native {
 public:
  Cell(Memory& memory, DataType held) : storage(memory), type(held) {}

  void Trace(Heap& heap) override {
    if (IsCollected(type)) MarkEach(heap, storage.Bytes(), storage.Size() / sizeof(void*));
  }

  char* At(std::size_t index) const { return storage.Bytes() + index * BytesOf(type); }
  Object*& Referent() const { return *reinterpret_cast<Object**>(storage.Bytes()); }

  Storage storage;
  const RunLink* activeIn = nullptr;  // In the cell of a body that keeps locals: the outermost run that is inside it.
  DataType type;
};

struct Field {
  bool IsBound() const { return hostType != nullptr; }
  std::int32_t Offset() const { return IsBound() ? hostOffset : offset; }

  String* name;
  DataType type;
  bool isArray;
  std::uint32_t count;
  std::int32_t offset;          // In Record::own.
  std::int32_t hostOffset = 0;  // In the host's struct, where a string is a std::string.
  const Type* hostType = nullptr;
};

// The layout of a class. Its fields start with those of its base.
class ClassShape final : public Native {
 public:
  explicit ClassShape(Memory& memory) : fields(memory) {}

  void Trace(Heap& heap) override {
    heap.Mark(name);
    heap.Mark(base);
    for (const Field& field : fields) heap.Mark(field.name);
  }

  bool Is(const ClassShape& other) const { return this == &other || (base && base->Is(other)); }

  String* name = nullptr;
  ClassShape* base = nullptr;
  Vector<Field> fields;
  std::size_t size = 0;
  const Type* host = nullptr;  // The struct that it is bound to.
  bool inhabited = false;      // It may have instances. Set when one is made, and when the collector meets one.
};

// One instance. A reference is the address of its Object base; the null reference is a record without a shape.
class Record final : public Native {
 public:
  Record(Memory& memory, Native& owner) : storage(memory), module(owner) {
    role = static_cast<std::uint8_t>(Role::Instance);
  }

  static Record& Of(Object* reference) { return *static_cast<Record*>(reference); }

  void Trace(Heap& heap) override {
    heap.Mark(&module);
    if (!shape) return;
    heap.Mark(shape);
    shape->inhabited = true;
    for (const Field& field : shape->fields) {
      if (IsCollected(field.type)) MarkEach(heap, own + field.offset, field.count);
    }
  }

  void* Address() override { return !shape ? nullptr : shape->host ? static_cast<void*>(data) : this; }

  char* Find(const Field& field) const { return field.IsBound() ? data + field.hostOffset : own + field.offset; }

  ClassShape* shape = nullptr;
  char* data = nullptr;     // The host's struct if the class is bound, or else `own`.
  char* own = nullptr;      // The fields that are not bound.
  std::int32_t number = 0;  // Of the instance that it was made from; 0 if the host merely handed it over.
  Storage storage;
  Native& module;  // The State.
};

inline Cell& CellOf(const Symbol& symbol) { return *static_cast<Cell*>(symbol.object); }
inline ClassShape& ShapeOf(const Symbol& symbol) { return *static_cast<ClassShape*>(symbol.object); }
inline const String& StringIn(Slot slot) { return *FromSlot<const String*>(slot); }

}  // namespace scriptengine::detail::daedalus

// ---- daedalus/state.h ----
// The part of a module that a reload leaves in place: its instances, its bindings and what the host holds of it.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <unordered_map>
#include <utility>

namespace scriptengine {
class RawInstance;
}

namespace scriptengine::detail::daedalus {

template <class Key, class T>
using MultiMap =
    std::unordered_multimap<Key, T, std::hash<Key>, std::equal_to<Key>, ContainerAllocator<std::pair<const Key, T>>>;

inline bool IsRawInstance(const Type& element) { return SameType(element, *TypeOf<RawInstance>()); }

// The strings and references that running code holds only in registers. A routine that needs slots raises `top`, and
// addresses them from it. Slots are not cleared on the way in, so the collector clears those above the top.
struct RootStack {
  explicit RootStack(Memory& memory) : slots(memory) {}

  std::size_t Depth() const { return static_cast<std::size_t>(top - slots.data()); }
  void SetDepth(std::size_t depth) { top = slots.data() + depth; }

  void Grow(std::size_t more) {
    const std::size_t depth = Depth();
    slots.resize(2 * (depth + more));
    SetDepth(depth);
    limit = slots.data() + slots.size();
  }

  void Push(Object* object) {
    if (top == limit) Grow(8);
    *top++ = object;
  }

  void Trace(Heap& heap) {
    std::for_each(slots.data(), top, [&](Object* object) { heap.Mark(object); });
    std::fill(top, limit, nullptr);
  }

  Object** top = nullptr;
  Object** limit = nullptr;
  Vector<Object*> slots;
};

// The kept locals of calls that have been entered again.
struct SavedBytes {
  explicit SavedBytes(Memory& memory) : bytes(memory) {}

  // False if there is no memory.
  bool Push(const Storage& storage) {
    if (const std::size_t wanted = top + storage.Size(); wanted > bytes.size()) {
      Memory& memory = *bytes.get_allocator().memory;
      if (!memory.Charge(2 * wanted)) return false;
      memory.Refund(2 * wanted);
      bytes.resize(2 * wanted);
    }
    std::memcpy(bytes.data() + top, storage.Bytes(), storage.Size());
    top += storage.Size();
    return true;
  }

  Vector<char> bytes;
  std::size_t top = 0;
};

class State final : public Native {
 public:
  State(Runtime& owner, Executor& backend, Table* names)
      : runtime(owner),
        executor(backend),
        environment(names),
        roots(GetMemory()),
        savedNumbers(GetMemory()),
        savedObjects(GetMemory()),
        bound(GetMemory()),
        entries(GetMemory()),
        recent(GetMemory()),
        hosted_(GetMemory()) {}

  void Trace(Heap& heap) override {
    for (Object* object :
         std::initializer_list<Object*>{environment, current, empty, null, instanceMetatable, name, api}) {
      heap.Mark(object);
    }
    heap.Mark(fallback);
    roots.Trace(heap);
    MarkEach(heap, savedObjects.bytes.data(), savedObjects.top / sizeof(void*));
    for (ClassShape* shape : bound) heap.Mark(shape);
    for (const auto& entry : entries) heap.Mark(entry.second);
    for (const auto& entry : hosted_) heap.Mark(entry.second);
  }

  Memory& GetMemory() const { return runtime.heap.GetMemory(); }

  // What a variable of this type starts as.
  Slot Zero(DataType type) const {
    return type == DataType::String ? ToSlot(empty) : type == DataType::Reference ? ToSlot<Object*>(null) : 0;
  }

  void Clear(DataType type, char* bytes, std::size_t count) const {
    if (!IsCollected(type)) return void(std::memset(bytes, 0, count * BytesOf(type)));
    std::fill_n(reinterpret_cast<Object**>(bytes), count, FromSlot<Object*>(Zero(type)));
  }

  // Gives the symbol a cell if it has none. False if there is no memory.
  bool Furnish(Symbol& symbol) const {
    if (symbol.object) return true;
    Heap& heap = runtime.heap;
    Cell* cell = heap.New<Cell>(GetMemory(), symbol.type);
    symbol.object = cell;
    if (!cell || !cell->storage.Allocate(heap, symbol.Elements() * BytesOf(symbol.type))) {
      return symbol.object = nullptr, false;
    }
    Clear(symbol.type, cell->At(0), symbol.Elements());
    if (symbol.kind == Kind::Constant && !symbol.isArray) StoreScalar(ScalarFor(symbol.type), cell->At(0), symbol.bits);
    return true;
  }

  // These leave a failure pending, and give null, if they fail.

  // An instance in the host's struct, or with `data` null in the engine's memory. It is safe until the next is made.
  Record* NewRecord(ClassShape& shape, void* data) {
    Heap& heap = runtime.heap;
    Record* record = heap.New<Record>(GetMemory(), *this);
    if (record) runtime.fresh = Value::Of(Tag::Userdata, record);
    if (!record || !record->storage.Allocate(heap, shape.size)) return runtime.OutOfMemory(), nullptr;
    record->metatable = instanceMetatable;
    record->own = record->storage.Bytes();
    record->data = data ? static_cast<char*>(data) : record->own;
    record->shape = &shape;
    shape.inhabited = true;
    for (const Field& field : shape.fields) Clear(field.type, record->own + field.offset, field.count);
    if (data) hosted_.emplace(data, record);
    return record;
  }

  // The reference for a pointer of the host's.
  Object* Wrap(void* pointer, const Type& element) {
    if (!pointer) return null;
    if (Record* record = FindHosted(pointer, element)) return RecentFor(pointer, *record->shape->host) = record;
    if (IsRawInstance(element)) return Own(*static_cast<Record*>(pointer));
    if (ClassShape* shape = BoundTo(element)) return NewRecord(*shape, pointer);
    return runtime.Fail(Join("no class of this module is bound to ", TypeText(element))), nullptr;
  }

  // The pointer or reference of that type for a reference. Null gives null.
  void* Unwrap(Object* reference, const Type& type) const {
    Record& record = Record::Of(reference);
    const Type& element = *type.element;
    if (!record.shape) {
      if (type.kind == TypeKind::Reference)
        runtime.Fail(Join("expected ", TypeText(type), ", but the reference is null"));
      return nullptr;
    }
    const Type* host = record.shape->host;
    if (host == &element) return record.data;
    if (IsRawInstance(element)) return &record;
    if (host && runtime.types.Converts(*host, element)) return runtime.types.Upcast(*host, element, record.data);
    runtime.Fail(Join("expected ", TypeText(type), ", but got an instance of ", Quote(record.shape->name->View()),
                      host ? Join(", which is bound to ", TypeText(*host)) : ", which is not bound to a struct"));
    return nullptr;
  }

  bool Unwraps(const ClassShape& shape, const Type& element) const {
    return IsRawInstance(element) || (shape.host && runtime.types.Converts(*shape.host, element));
  }

  Object* Own(Record& record) const {
    return &record.module == this ? &record : (runtime.Fail("the instance belongs to another module"), nullptr);
  }

  Record* FindHosted(void* pointer, const Type& element) const {
    for (auto [entry, end] = hosted_.equal_range(pointer); entry != end; ++entry) {
      const Type& host = *entry->second->shape->host;
      if (&host == &element || runtime.types.Converts(host, element)) return entry->second;
    }
    return nullptr;
  }

  ClassShape* BoundTo(const Type& element) const {
    for (ClassShape* shape : bound) {
      if (SameType(*shape->host, element)) return shape;
    }
    return nullptr;
  }

  void AddBound(ClassShape& shape) {
    bound.push_back(&shape);
    recent.resize(kRecent, null);
  }

  // Structs that lie side by side get different places in `recent`.
  static std::int32_t RecentShift(const Type& element) {
    std::int32_t shift = 0;
    while (element.size >> shift > 1) ++shift;
    return shift;
  }

  // Every reference to the struct becomes null.
  void Forget(void* pointer) {
    for (auto [entry, end] = hosted_.equal_range(pointer); entry != end; ++entry) {
      entry->second->number = 0;
      RecentFor(pointer, *std::exchange(entry->second->shape, nullptr)->host) = null;
    }
    hosted_.erase(pointer);
  }

  Slot Read(const Record& record, const Field& field, std::size_t index) const {
    const char* bytes = record.Find(field);
    if (field.type != DataType::String || !field.IsBound()) {
      return LoadScalar(ScalarFor(field.type), bytes + index * BytesOf(field.type));
    }
    return ToSlot(runtime.NewText(reinterpret_cast<const std::string*>(bytes)[index]));
  }

  static void Write(const Record& record, const Field& field, std::size_t index, Slot value) {
    char* bytes = record.Find(field);
    if (field.type != DataType::String || !field.IsBound()) {
      return StoreScalar(ScalarFor(field.type), bytes + index * BytesOf(field.type), value);
    }
    reinterpret_cast<std::string*>(bytes)[index] = StringIn(value).View();
  }

  void ClearMembers(const Record& record) const {
    for (const Field& field : record.shape->fields) {
      for (std::size_t index = 0; index < field.count; ++index) Write(record, field, index, Zero(field.type));
    }
  }

  static constexpr std::int32_t kRecent = 256;

  Runtime& runtime;
  Executor& executor;
  Table* environment;
  Program* current = nullptr;
  String* empty = nullptr;
  Record* null = nullptr;
  Table* instanceMetatable = nullptr;
  Value fallback;  // Called for an external that nobody registered, with its name first.
  RootStack roots;
  SavedBytes savedNumbers;
  SavedBytes savedObjects;
  Vector<ClassShape*> bound;
  MultiMap<std::int32_t, TypedFunction*> entries;  // By the function's number.
  Vector<Object*> recent;  // Instances in the host's structs, by their addresses. Empty until a class is bound.
  String* name = nullptr;  // Of its main file or text.
  String* api = nullptr;
  Slot scratch = 0;  // Stands in for a member of null.
  bool isFile = false;
  bool reloading = false;

 private:
  Object*& RecentFor(void* pointer, const Type& host) {
    return recent[static_cast<std::uint32_t>(ToSlot(pointer)) >> RecentShift(host) & (kRecent - 1)];
  }

  MultiMap<void*, Record*> hosted_;
};

}  // namespace scriptengine::detail::daedalus

// ---- daedalus/lexer.h ----
// Cuts Daedalus text into tokens. It reports nothing: what is malformed becomes a Bad token that says why.

#include <array>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace scriptengine::detail::daedalus {

// clang-format off
enum class Token : std::uint8_t {
  End, Bad, Name, Integer, Float, Text,
  If, Else, While, Return, Break, Continue, Var, Const, This, Null, NoFunc,
  OpenParen, CloseParen, OpenBrace, CloseBrace, OpenBracket, CloseBracket, Comma, Semicolon, Dot, Not, Tilde,
  Assign, AddAssign, SubtractAssign, MultiplyAssign, DivideAssign,
  OrOr, AndAnd, Or, And, Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual, ShiftLeft, ShiftRight,
  Plus, Minus, Star, Slash, Percent
};
// clang-format on

// How tightly a binary operator binds; 0 for any other token.
constexpr int PrecedenceOf(Token token) {
  constexpr std::uint8_t kLevels[] = {1, 2, 3, 4, 5, 5, 6, 6, 6, 6, 7, 7, 8, 8, 9, 9, 9};
  return token < Token::OrOr ? 0 : kLevels[static_cast<int>(token) - static_cast<int>(Token::OrOr)];
}
constexpr bool IsAssignment(Token token) { return token >= Token::Assign && token <= Token::DivideAssign; }
constexpr bool IsLogical(Token token) { return token == Token::OrOr || token == Token::AndAnd; }
constexpr bool IsComparison(Token token) { return token >= Token::Equal && token <= Token::GreaterEqual; }

// `word` is in capitals.
inline bool IsWord(std::string_view text, std::string_view word) {
  if (text.size() != word.size()) return false;
  for (std::size_t at = 0; at < word.size(); ++at) {
    if ((text[at] & ~0x20) != word[at]) return false;
  }
  return true;
}

inline constexpr std::array<bool, 256> kNameBytes = [] {
  std::array<bool, 256> table{};
  for (std::size_t byte = 0; byte < table.size(); ++byte) {
    const std::size_t upper = byte & ~std::size_t{0x20};
    table[byte] = byte > 127 || byte == '_' || (byte >= '0' && byte <= '9') || (upper >= 'A' && upper <= 'Z');
  }
  return table;
}();

class Lexer {
 public:
  Lexer(const SourceFile& file, Position from)
      : file_(file), start_(file.text.data() + (from - file.start)), at_(start_), previousEnd_(start_) {
    Advance();
  }

  Token Kind() const { return kind_; }
  std::string_view Spelling() const { return {start_, static_cast<std::size_t>(at_ - start_)}; }
  Position Where() const { return file_.PositionOf(start_); }
  Position AfterPrevious() const { return file_.PositionOf(previousEnd_); }
  bool StartsLine() const {
    return std::string_view(previousEnd_, Where() - AfterPrevious()).find_first_of("\r\n") + 1;
  }
  // Whether the tokens before this one end in that text.
  bool Follows(std::string_view text) const {
    const std::size_t end = AfterPrevious() - file_.start;
    return end >= text.size() && file_.text.substr(end - text.size(), text.size()) == text;
  }
  Slot Bits() const { return bits_; }  // Of an Integer or Float.
  const char* Problem() const { return problem_; }

  void SkipRest() { at_ = End(), Advance(); }

  SCRIPTENGINE_NOINLINE void Advance() {
    previousEnd_ = at_;
    kind_ = SkipBlanks() ? Scan() : Bad("this comment has no closing '*/'");
  }

 private:
  static bool IsNameByte(char byte) { return kNameBytes[static_cast<unsigned char>(byte)]; }
  const char* End() const { return file_.text.data() + file_.text.size(); }

  Token Bad(const char* problem) { return problem_ = problem, Token::Bad; }

  bool SkipBlanks() {
    const char* const end = End();
    for (const char* at = at_;;) {
      while (static_cast<unsigned char>(*at) <= ' ' && at != end) ++at;
      if (*at != '/' || (at[1] != '/' && at[1] != '*')) return start_ = at_ = at, true;
      if (at[1] == '/') {
        while (*at != '\n' && *at != '\r' && at != end) ++at;
        continue;
      }
      const std::size_t close = std::string_view(at, static_cast<std::size_t>(end - at)).find("*/", 2);
      if (close == std::string_view::npos) return start_ = at, at_ = end, false;
      at += close + 2;
    }
  }

  Token Scan() {
    if (IsNameByte(*at_)) {
      const char* at = at_ + 1;
      while (IsNameByte(*at)) ++at;
      at_ = at;
      return IsDigit(*start_) ? Number() : Keyword(Spelling());
    }
    if (at_ == End()) return Token::End;
    switch (*at_++) {
      case '(': return Token::OpenParen;
      case ')': return Token::CloseParen;
      case '{': return Token::OpenBrace;
      case '}': return Token::CloseBrace;
      case '[': return Token::OpenBracket;
      case ']': return Token::CloseBracket;
      case ',': return Token::Comma;
      case ';': return Token::Semicolon;
      case '.': return Token::Dot;
      case '~': return Token::Tilde;
      case '%': return Token::Percent;
      case '!': return Take('=') ? Token::NotEqual : Token::Not;
      case '=': return Take('=') ? Token::Equal : Token::Assign;
      case '+': return Take('=') ? Token::AddAssign : Token::Plus;
      case '-': return Take('=') ? Token::SubtractAssign : Token::Minus;
      case '*': return Take('=') ? Token::MultiplyAssign : Token::Star;
      case '/': return Take('=') ? Token::DivideAssign : Token::Slash;
      case '|': return Take('|') ? Token::OrOr : Token::Or;
      case '&': return Take('&') ? Token::AndAnd : Token::And;
      case '<': return Take('<') ? Token::ShiftLeft : Take('=') ? Token::LessEqual : Token::Less;
      case '>': return Take('>') ? Token::ShiftRight : Take('=') ? Token::GreaterEqual : Token::Greater;
      case '"': return Quoted();
      case '#': return BadUpTo('\n', "a comment starts with '//', and there is no preprocessor");
      case '\'': return BadUpTo('\'', "a string stands in double quotes");
      default: return Bad("this character means nothing in Daedalus");
    }
  }

  Token BadUpTo(char last, const char* problem) {
    while (at_ != End() && *at_ != '\n' && *at_ != '\r' && *at_++ != last) {
    }
    return Bad(problem);
  }

  bool Take(char wanted) { return *at_ == wanted && (++at_, true); }

  Token Quoted() {
    const void* close = std::memchr(at_, '"', static_cast<std::size_t>(End() - at_));
    at_ = close ? static_cast<const char*>(close) + 1 : End();
    return close ? Token::Text : Bad("this string has no closing '\"'");
  }

  static Token Keyword(std::string_view text) {
    const auto word = [&](std::string_view spelling, Token token) {
      return IsWord(text, spelling) ? token : Token::Name;
    };
    switch (text[0] & ~0x20) {
      case 'B': return word("BREAK", Token::Break);
      case 'C': return text.size() == 5 ? word("CONST", Token::Const) : word("CONTINUE", Token::Continue);
      case 'E': return word("ELSE", Token::Else);
      case 'I': return word("IF", Token::If);
      case 'N': return text.size() == 4 ? word("NULL", Token::Null) : word("NOFUNC", Token::NoFunc);
      case 'R': return word("RETURN", Token::Return);
      case 'T': return word("THIS", Token::This);
      case 'V': return word("VAR", Token::Var);
      case 'W': return word("WHILE", Token::While);
      default: return Token::Name;
    }
  }

  Token Number() {
    constexpr Slot kLargest = 0xFFFFFFFF;
    bits_ = 0;
    for (const char digit : Spelling()) {
      if (!IsDigit(digit)) return Token::Name;
      if (bits_ <= kLargest) bits_ = bits_ * 10 + static_cast<Slot>(digit - '0');
    }
    if (Take('.')) return Fraction();
    return bits_ <= kLargest ? Token::Integer : Bad("this number does not fit in 32 bits");
  }

  Token Fraction() {
    while (IsDigit(*at_)) ++at_;
    bool tiny = bits_ == 0;
    if (AsciiUpper(*at_) == 'E') {
      const char* digits = at_ + (at_[1] == '+' || at_[1] == '-' ? 2 : 1);
      tiny = at_[1] == '-';
      while (IsDigit(*digits)) at_ = ++digits;
    }
    if (IsNameByte(*at_)) {
      while (IsNameByte(*at_)) ++at_;
      return Bad("a float is digits, a point, digits and an optional exponent, with no suffix");
    }
    float value = 0;
    const bool fits = std::from_chars(start_, at_, value).ec == std::errc();
    bits_ = ToSlot(value);
    return fits || tiny ? Token::Float : Bad("this number is too large for a float");
  }

  SourceFile file_;
  const char* start_;
  const char* at_;
  const char* previousEnd_;
  const char* problem_ = nullptr;
  Slot bits_ = 0;
  Token kind_ = Token::End;
};

}  // namespace scriptengine::detail::daedalus

// ---- daedalus/tree.h ----
// The syntax tree of one body or constant. It lives only while that is checked or turned into code. Runs of
// operators, arms and members are lists, so the tree is deep only where the source nests.

#include <cstdint>
#include <string_view>

namespace scriptengine::detail::daedalus {

enum class Form : std::uint8_t {
  Number,    // `bits`.
  Text,      // `text`.
  Null,      //
  Access,    // The variable `text`, then the Members from `first`, then the index `second`.
  Member,    // `text`.
  Call,      // `text`, with the arguments from `first`.
  Unary,     // `operation` on `first`.
  Run,       // The operands from `first`, of one precedence; each but the first has its `joiner`.
  Assign,    // `first` `operation` `second`.
  Evaluate,  // `first`, for its effects.
  Return,    // With `first`, if any.
  Break,     //
  Continue,  //
  Block,     // The statements from `first`.
  If,        // The Arms from `first`.
  Arm,       // The Block `second`, if `first` holds or is null.
  While,     // The Block `second`, while `first` holds.
};

// What a node or anything below it does.
enum Effect : std::uint8_t {
  kCalls = 1,
  kCollects = 2,  // The collector may run, and so may any script.
  kMayFail = 4,   // Or warn.
  kUsesMember = 8,
  kRebinds = 16,  // Assigns to a reference.
};

struct Node {
  Form form = Form::Number;
  Token operation = Token::End;
  Token joiner = Token::End;
  DataType type = DataType::Mistake;
  DataType wanted = DataType::Mistake;  // The type that its use converts it to.
  std::uint8_t effects = 0;
  bool runsOn = false;  // An Arm after which the next one is tried even if this one was taken.
  Position position = kNowhere;
  Position joinerPosition = kNowhere;
  Node* next = nullptr;
  Node* first = nullptr;
  Node* second = nullptr;
  std::string_view text;
  Slot bits = 0;
  Symbol* symbol = nullptr;
  Symbol* ofClass = nullptr;
};

template <class T>
class Siblings {
 public:
  explicit Siblings(T* item) : item_(item) {}

  Siblings begin() const { return *this; }
  Siblings end() const { return Siblings(nullptr); }
  T& operator*() const { return *item_; }
  void operator++() { item_ = item_->next; }
  bool operator!=(const Siblings& other) const { return item_ != other.item_; }

 private:
  T* item_;
};

// The children of a Node or a Symbol.
template <class T>
Siblings<T> Inside(T& parent) {
  return Siblings<T>(parent.first);
}

// The variable or member that an Access ends in.
inline Symbol& TargetOf(const Node& access) {
  const Node* last = &access;
  for (const Node& member : Inside(access)) last = &member;
  return *last->symbol;
}

}  // namespace scriptengine::detail::daedalus

// ---- daedalus/unit.h ----
// One compile of a module: its sources, symbols and routines. It keeps no tree; a body is parsed again when its code is
// first wanted.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string_view>
#include <unordered_set>

namespace scriptengine::detail::daedalus {

using SymbolMap = NameMap<Symbol*, LetterCase::Ignored>;

struct Code : Routine {
  Symbol* symbol = nullptr;
};

// The parameters and locals of one body. Most have so few that a search beats a table.
class Scope {
 public:
  explicit Scope(Memory& memory) : memory_(memory), table_(memory) {}

  void Open(const Symbol* owner) {
    if (count_ > kFew) table_ = SymbolMap(memory_);
    count_ = 0;
    for (Symbol* local = owner ? owner->first : nullptr; local; local = local->next) Add(*local);
  }

  void Add(Symbol& local) {
    if (count_ < kFew) {
      few_[count_] = &local;
    } else {
      table_.Insert(local.Name(), &local);
    }
    ++count_;
  }

  Symbol* Find(std::string_view name) const {
    for (std::uint32_t index = 0; index < std::min(count_, kFew); ++index) {
      if (EqualIgnoringCase(few_[index]->Name(), name)) return few_[index];
    }
    Symbol* const* found = table_.Find(name);
    return found ? *found : nullptr;
  }

  std::uint32_t Size() const { return count_; }

 private:
  static constexpr std::uint32_t kFew = 12;

  Memory& memory_;
  Symbol* few_[kFew] = {};
  SymbolMap table_;
  std::uint32_t count_ = 0;
};

// A reference that is passed to the host as a pointer, to be checked when its class is bound.
struct PointerUse {
  const Symbol* ofClass;
  const Type* element;
  Position position;
};

class Unit : public Program {
 public:
  explicit Unit(State& owner)
      : Program(owner.runtime, owner.executor),
        state(owner),
        symbols(owner.GetMemory()),
        numbered(owner.GetMemory()),
        declared(owner.GetMemory()),
        globals(owner.GetMemory()),
        imports(owner.GetMemory()),
        members(owner.GetMemory()),
        guards(owner.GetMemory()),
        pointerUses(owner.GetMemory()),
        nullUses(owner.GetMemory()),
        warned_(owner.GetMemory()),
        codes_(owner.GetMemory()) {
    context = &owner;
  }
  ~Unit() override {
    codes_.ForEach([&](Code& code) { executor.Release(code); });
  }

  static Unit& Current(const State& state) { return *static_cast<Unit*>(state.current); }

  std::string_view NameAt(const Routine& routine, Position) const override {
    return static_cast<const Code&>(routine).symbol->Name();
  }

  void Trace(Heap& heap) override {
    Program::Trace(heap);
    heap.Mark(&state);
    symbols.ForEach([&](const Symbol& symbol) { heap.Mark(symbol.object); });
  }

  Symbol& NewSymbol(Kind kind, std::string_view name, Position position) {
    Symbol& symbol = symbols.New();
    symbol.kind = kind;
    symbol.characters = name.data();
    symbol.length = Count(name);
    symbol.position = position;
    return symbol;
  }

  Symbol* Global(std::string_view name) const {
    Symbol* const* found = globals.Find(name);
    return found ? *found : nullptr;
  }

  Symbol* MemberOf(const Symbol* ofClass, std::string_view name) const {
    for (; ofClass; ofClass = ofClass->parent) {
      if (Symbol* const* found = members[ofClass->index].Find(name)) return *found;
    }
    return nullptr;
  }

  Symbol* Numbered(std::int32_t number) const {
    const std::size_t guess = static_cast<std::uint32_t>(number) - 1U;  // Right until a reload removes a symbol.
    if (guess < numbered.size() && numbered[guess]->number == number) return numbered[guess];
    const auto found =
        std::lower_bound(numbered.begin(), numbered.end(), number,
                         [](const Symbol* symbol, std::int32_t wanted) { return symbol->number < wanted; });
    return found != numbered.end() && (*found)->number == number ? *found : nullptr;
  }

  // The function that a `const func` stands for; any other symbol stands for itself.
  Symbol* Aliased(Symbol* symbol) const {
    if (!symbol || symbol->kind != Kind::Constant || symbol->type != DataType::Func || symbol->isArray) return symbol;
    Symbol* target = Numbered(FromSlot<std::int32_t>(symbol->bits));
    return target && target->kind == Kind::Function ? target : symbol;
  }

  Code& CodeOf(Symbol& symbol) {
    if (!symbol.code) {
      symbol.code = &codes_.New();
      symbol.code->program = this;
      symbol.code->symbol = &symbol;
      symbol.code->parameterCount = symbol.kind == Kind::Function ? symbol.count : 0;
    }
    return *symbol.code;
  }

  // From now on every body is translated afresh. Runs in progress keep the code that they have.
  void RetireCode() {
    codes_.ForEach([](const Code& code) { code.symbol->code = nullptr; });
    for (Symbol* symbol : declared) symbol->folded = false;
  }

  // Leaves ClassShape::inhabited set only in the classes whose instances something can still reach.
  void FindInhabited() const {
    runtime.fresh = {};
    runtime.heap.Collect();
    for (const Symbol* symbol : declared) {
      if (symbol->kind == Kind::Class) ShapeOf(*symbol).inhabited = false;
    }
    runtime.heap.Collect();
  }

  // The handler may do anything, so it hears of this only when the run is over.
  void NoteNullUse(const Symbol& member, Position position) {
    if (!warned_.insert(position).second) return;
    nullUses.push_back({&member, position});
    hasWarnings = true;
  }

  // Undoes what failed code could not, and gives the run's warnings. The handler that hears them may run scripts, so a
  // failure steps aside for it.
  SCRIPTENGINE_COLD void EndRun(const RunLink& link) {
    if (!runtime.state.failed) return WarnOfNullUses();
    for (Cell* guard : guards) {
      if (guard->activeIn == &link) guard->activeIn = nullptr;
    }
    Failure failure = runtime.TakeFailure();
    WarnOfNullUses();
    runtime.Fail(std::move(failure));
  }

  void Conclude(const RunLink& link) override {
    EndRun(link);
    state.roots.SetDepth(0);
  }

  SCRIPTENGINE_COLD void WarnOfNullUses() {
    hasWarnings = false;
    const auto uses = std::exchange(nullUses, decltype(nullUses)(nullUses.get_allocator()));
    for (const auto& [member, position] : uses) {
      Diagnostic diagnostic;
      diagnostic.severity = Severity::Warning;
      diagnostic.message = Join("the member ", Quote(member->Name()), " is used through a null reference");
      sources.Locate(diagnostic, position);
      runtime.heap.GetReporter().Report(diagnostic);
    }
  }

  State& state;
  Pool<Symbol> symbols;
  Vector<Symbol*> numbered;  // In the order of their numbers.
  Vector<Symbol*> declared;  // The globals, in the order of the source.
  SymbolMap globals;
  NameMap<Symbol*> imports;   // Registered names as the program spells them; null for one that is not there.
  Vector<SymbolMap> members;  // Of each class.
  Symbol* thisSymbol = nullptr;
  Symbol* importedSelf = nullptr;
  std::int32_t lastNumber = 0;
  Vector<Cell*> guards;  // Each whose `activeIn` some code sets.
  Vector<PointerUse> pointerUses;
  Vector<std::pair<const Symbol*, Position>> nullUses;

 private:
  std::unordered_set<Position, std::hash<Position>, std::equal_to<>, ContainerAllocator<Position>> warned_;
  Pool<Code> codes_;
};

// A constant's element, as it is now.
inline Slot ValueOf(const Symbol& symbol, std::size_t index = 0) {
  return symbol.object ? LoadScalar(ScalarFor(symbol.type), CellOf(symbol).At(index)) : symbol.bits;
}

inline const Field& FieldOf(const ClassShape& shape, const Symbol& member) { return shape.fields[member.index]; }

}  // namespace scriptengine::detail::daedalus

// ---- daedalus/host_values.h ----
// Which Daedalus type each C++ type stands for, and the conversions between the two and to and from stack values.
// A conversion that fails leaves the failure pending.

#include <string>

namespace scriptengine::detail::daedalus {

enum class Toward { Host, Script };

// Void if there is none. Scripts could write through any pointer, so they are given none to const.
inline DataType DataTypeOf(const Type& type, Toward toward) {
  if (type.kind == TypeKind::Number) return IsFloat(type.scalar) ? DataType::Float : DataType::Int;
  if (type.IsString() || (type.IsCharPointer() && (type.toConst || toward == Toward::Script))) return DataType::String;
  if (type.kind == TypeKind::Callback) return toward == Toward::Host ? DataType::Func : DataType::Void;
  if (!type.IsAddress() || type.element->kind != TypeKind::Object) return DataType::Void;
  return type.toConst && toward == Toward::Script ? DataType::Void : DataType::Reference;
}

constexpr bool Converts(DataType from, DataType to) {
  if (from == DataType::Void) return false;
  return from == to || (IsInteger(from) && (IsInteger(to) || to == DataType::Float));
}

// "int Name(float, C_NPC)".
SCRIPTENGINE_COLD inline std::string Declaration(const Symbol& function) {
  std::string text = Join(TypeName(function.type, function.ofClass), " ", function.Name(), "(");
  const Symbol* parameter = function.first;
  for (std::uint32_t index = 0; index < function.count; ++index, parameter = parameter->next) {
    text += Join(index > 0 ? ", " : "", TypeName(parameter->type, parameter->ofClass));
  }
  return text + ")";
}

// Whether calls can cross between the two. The caller may drop a result.
inline bool Matches(const Symbol& function, const Signature& signature, Toward calls) {
  if (signature.variadic ? function.count < signature.count : function.count != signature.count) return false;
  const auto crosses = [](DataType ours, const Type& theirs, Toward toward) {
    const DataType type = DataTypeOf(theirs, toward);
    return toward == Toward::Host ? Converts(ours, type) : Converts(type, ours);
  };
  const Symbol* parameter = function.first;
  for (std::uint32_t index = 0; index < signature.count; ++index, parameter = parameter->next) {
    if (!crosses(parameter->type, *signature.parameters[index], calls)) return false;
  }
  if (calls == Toward::Host)
    return function.type == DataType::Void || crosses(function.type, *signature.result, Toward::Script);
  return signature.result->kind == TypeKind::Void || crosses(function.type, *signature.result, Toward::Host);
}

// From the slots of an argument. A string or reference is safe until the next is made.
inline Slot FromHost(State& state, const Type& from, const Slot* slots, DataType to) {
  if (to == DataType::Reference) return ToSlot(state.Wrap(FromSlot<void*>(*slots), *from.element));
  if (to != DataType::String) return Convert(ScalarFor(to), from.scalar, *slots);
  const Slot text[] = {slots[0], from.IsString() ? slots[1] : kUnknownLength};
  return ToSlot(state.runtime.NewText(TextIn(text)));
}

// To the slot of a result. A string or reference is safe until the next is made.
inline Slot ToHost(const State& state, DataType from, Slot value, const Type& to) {
  if (to.kind == TypeKind::Void) return 0;
  if (!IsCollected(from)) return Convert(to.scalar, ScalarFor(from), value);
  state.runtime.fresh = Value::Of(from == DataType::String ? Tag::String : Tag::Userdata, FromSlot<Object*>(value));
  if (from == DataType::Reference) return ToSlot(state.Unwrap(FromSlot<Object*>(value), to));
  return to.IsString() ? value : ToSlot(StringIn(value).Chars());
}

// An instance's hostType lets a typed function take it as a pointer.
inline Value ToStackValue(Runtime& runtime, DataType type, Slot slot) {
  if (!IsCollected(type)) return NumberValue(ScalarFor(type), slot);
  if (type == DataType::String) return Value::Of(Tag::String, FromSlot<Object*>(slot));
  Record& record = Record::Of(FromSlot<Object*>(slot));
  if (!record.shape) return {};
  Value value = Value::Of(Tag::Userdata, &record);
  value.hostType = runtime.types.NumberOf(record.shape->host ? *record.shape->host : *TypeOf<RawInstance>(), false);
  return value;
}

// Nil is null, and for a script also 0 or "". `what` names the place in a message.
inline Slot FromStackValue(State& state, Value value, DataType type, Rules rules, std::string_view what) {
  Runtime& runtime = state.runtime;
  if (type == DataType::Reference && AsVariable(value)) value = ContentOf(runtime, *AsVariable(value));
  Slot slots[2];
  if (value.IsNil() && (rules == Rules::Script || type == DataType::Reference)) return state.Zero(type);
  if (type != DataType::Reference) {
    const Type& from = type == DataType::String ? *TypeOf<std::string_view>() : *NumberType(ScalarFor(type));
    if (FromValue(runtime, value, from, rules, slots)) return FromHost(state, from, slots, type);
  } else if (RoleOf(value) == Role::Instance) {
    return ToSlot(state.Own(Record::Of(value.object)));
  } else if (value.tag == Tag::LightUserdata || AsVariable(value)) {
    const std::optional<Place> place = PlaceOf(runtime, value);
    if (place && place->layout.HoldsOne(TypeKind::Object) && !place->readOnly)
      return ToSlot(state.Wrap(place->address, *place->layout.type));
  }
  runtime.Fail(Join(Quote(what), ": expected ", TypeName(type), ", but got ", ValueText(runtime, value)));
  return 0;
}

// How a registered variable looks to a program.
struct HostVariable {
  explicit HostVariable(const Variable& variable) : element(*variable.layout.type) {
    const Shape shape = variable.layout.shape;
    const bool isObject = shape == Shape::One && element.kind == TypeKind::Object;
    readOnly = variable.readOnly || isObject || shape == Shape::Text || element.kind == TypeKind::StringView ||
               element.IsCharPointer();
    if (shape == Shape::Text) {
      type = DataType::String;
    } else if (isObject) {
      if (!variable.readOnly) type = DataType::Reference;
    } else if (shape == Shape::One || shape == Shape::Array) {
      type = DataTypeOf(element, Toward::Script);
      if (shape == Shape::Array && type == DataType::Reference) type = DataType::Void;
      if (shape == Shape::Array && type != DataType::Void)
        count = static_cast<std::uint32_t>(variable.size / element.size);
    }
  }

  const Type& element;
  DataType type = DataType::Void;
  std::uint32_t count = 0;  // 0 unless it is an array.
  bool readOnly = false;
};

inline Variable& VariableOf(const Symbol& symbol) { return *static_cast<Variable*>(symbol.object); }

// An element of any variable or constant that is in memory.
inline Slot ReadVariable(State& state, const Symbol& symbol, std::int32_t index) {
  const auto at = static_cast<std::size_t>(index);
  if (!symbol.external || !symbol.object) return ValueOf(symbol, at);
  const Variable& variable = VariableOf(symbol);
  const Type& element = *variable.layout.type;
  char* bytes = variable.bytes + at * element.size;
  if (element.kind == TypeKind::Object) return ToSlot(state.Wrap(bytes, element));
  if (variable.layout.shape == Shape::Text) return ToSlot(state.runtime.NewText(variable.Characters(variable.layout)));
  if (element.kind == TypeKind::String) return ToSlot(state.runtime.NewText(*reinterpret_cast<std::string*>(bytes)));
  if (element.IsString()) return ToSlot(state.runtime.NewText(*reinterpret_cast<std::string_view*>(bytes)));
  const Slot slot = LoadScalar(element.scalar, bytes);
  return FromHost(state, element, &slot, symbol.type);
}

inline void WriteVariable(State& state, const Symbol& symbol, std::int32_t index, Slot value) {
  const auto at = static_cast<std::size_t>(index);
  if (!symbol.external) return StoreScalar(ScalarFor(symbol.type), CellOf(symbol).At(at), value);
  const Variable& variable = VariableOf(symbol);
  const Type& element = *variable.layout.type;
  char* bytes = variable.bytes + at * element.size;
  if (element.kind == TypeKind::String) {
    *reinterpret_cast<std::string*>(bytes) = StringIn(value).View();
  } else if (const Slot slot = ToHost(state, symbol.type, value, element); !state.runtime.state.failed) {
    StoreScalar(element.scalar, bytes, slot);
  }
}

inline bool IsWritable(const Symbol& symbol) {
  return !symbol.external || (symbol.kind == Kind::Variable && !HostVariable(VariableOf(symbol)).readOnly);
}

}  // namespace scriptengine::detail::daedalus

// ---- daedalus/run.h ----
// Enters a module's code from outside it: to call a function, or to create an instance. Failures are left pending.

#include <cstddef>

namespace scriptengine::detail::daedalus {

// One entry. It keeps its compile alive, and at its end undoes what failed code could not.
class Run {
 public:
  SCRIPTENGINE_ALWAYS_INLINE explicit Run(Unit& unit)
      : unit_(unit),
        link_(&unit, nullptr, unit.context),
        scope_(unit.runtime, link_),
        roots_(unit.state.roots.Depth()) {}
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  SCRIPTENGINE_ALWAYS_INLINE ~Run() { unit_.state.roots.SetDepth(roots_); }

  // False once it has failed.
  explicit operator bool() const { return static_cast<bool>(scope_); }

  // Keeps a string or reference alive until the end.
  void Hold(DataType type, Slot value) {
    if (IsCollected(type)) unit_.state.roots.Push(FromSlot<Object*>(value));
  }

  SCRIPTENGINE_ALWAYS_INLINE Slot Execute(Code& code, const Slot* arguments) {
    const Slot result = unit_.executor.Run(code, arguments);
    if (SCRIPTENGINE_UNLIKELY(!scope_ || unit_.hasWarnings)) Conclude(*code.symbol, result);
    return result;
  }

  static bool InProgress(const State& state) {
    const RunLink* scope = state.runtime.scope;
    while (scope && scope->context != &state) scope = scope->outer;
    return scope != nullptr;
  }

 private:
  SCRIPTENGINE_COLD void Conclude(const Symbol& symbol, Slot result) {
    if (scope_ && symbol.kind == Kind::Function) Hold(symbol.type, result);
    unit_.EndRun(link_);
  }

  Unit& unit_;
  RunLink link_;
  RunScope scope_;
  std::size_t roots_;
};

// Changes a pointer variable for a scope.
class Pointing {
 public:
  Pointing(void* variable, void* target) : variable_(variable) {
    if (!variable) return;
    before_ = LoadScalar(kPointerScalar, variable);
    StoreScalar(kPointerScalar, variable, ToSlot(target));
  }
  Pointing(const Pointing&) = delete;
  Pointing& operator=(const Pointing&) = delete;
  ~Pointing() {
    if (variable_) StoreScalar(kPointerScalar, variable_, before_);
  }

 private:
  void* variable_;
  Slot before_ = 0;
};

inline Pointing PointAt(Run& run, const Symbol& variable, Object* record) {
  run.Hold(DataType::Reference, ValueOf(variable));
  return {&CellOf(variable).Referent(), record};
}

// The global `self` may be the program's or the host's.
inline Pointing PointSelfAt(Run& run, Unit& unit, const Symbol& instance, Record& record) {
  const Symbol* self = unit.Global("self") ? unit.Global("self") : unit.importedSelf;
  const bool fits = self && self->HoldsValue() && self->type == DataType::Reference &&
                    (!self->ofClass || DerivesFrom(instance.ofClass, self->ofClass));
  if (fits && !self->external) return PointAt(run, *self, &record);
  const Type* pointer = fits && IsWritable(*self) ? VariableOf(*self).layout.type : nullptr;
  if (!pointer || !unit.state.Unwraps(*record.shape, *pointer->element)) return {nullptr, nullptr};
  return {VariableOf(*self).bytes, unit.state.Unwrap(&record, *pointer)};
}

inline void RunBodies(Run& run, Unit& unit, Symbol& instance, Record& record) {
  Vector<Symbol*> bodies(unit.state.GetMemory());
  for (Symbol* link = &instance; link->kind != Kind::Class; link = link->parent) {
    if (link->HasBody()) bodies.push_back(link);
  }
  const Pointing current = PointAt(run, *unit.thisSymbol, &record);
  const Pointing self = PointSelfAt(run, unit, instance, record);
  for (; run && !bodies.empty(); bodies.pop_back()) run.Execute(unit.CodeOf(*bodies.back()), nullptr);
}

// `data` is the host's struct if the class is bound. Null if it fails, and then the symbol refers to what it did
// before. The record is safe until the next is made.
inline Record* CreateInstance(Unit& unit, Symbol& instance, void* data) {
  State& state = unit.state;
  Run run(unit);
  if (!run) return nullptr;
  unit.runtime.heap.Step();
  ClassShape& shape = ShapeOf(*instance.ofClass);
  Record* const known = data ? state.FindHosted(data, *shape.host) : nullptr;
  const bool isNew = !known || known->shape != &shape;
  Record* record = isNew ? state.NewRecord(shape, data) : known;
  if (!record) return nullptr;
  if (data) state.ClearMembers(*record);
  record->number = instance.number;
  Object* const before = std::exchange(CellOf(instance).Referent(), record);
  run.Hold(DataType::Reference, ToSlot(before));
  run.Hold(DataType::Reference, ToSlot<Object*>(record));
  RunBodies(run, unit, instance, *record);
  unit.runtime.fresh = Value::Of(Tag::Userdata, record);
  if (run) return record;
  CellOf(instance).Referent() = before;
  if (data && !known) state.Forget(data);
  return nullptr;
}

}  // namespace scriptengine::detail::daedalus

// ---- daedalus/entry.h ----
// A module's function as a value with a C++ signature. It finds its code by name on the first call after each reload.

#include <algorithm>
#include <string>

namespace scriptengine::detail::daedalus {

class Entry final : public TypedFunction {
 public:
  // The one for this function and signature. Null leaves a failure pending.
  static Entry* For(State& state, const Symbol& function, const Signature& wanted) {
    if (!Fits(state, function, wanted)) return nullptr;
    for (auto [known, end] = state.entries.equal_range(function.number); known != end; ++known) {
      auto* entry = static_cast<Entry*>(known->second);
      if (entry->isTyped_ && SameSlots(*entry->signature, wanted)) return entry;
    }
    Entry* entry = Make(state, function);
    if (entry) entry->Adopt(wanted);
    return entry;
  }

  // The one with the function's own types. If C++ has no type for one of them, it can be called only through the stack.
  static Entry* Natural(State& state, const Symbol& function) {
    Vector<const Type*> parameters(state.GetMemory());
    for (const Symbol* parameter = function.first; parameters.size() < function.count; parameter = parameter->next) {
      parameters.push_back(NaturalType(state, *parameter));
    }
    const Signature natural = {NaturalType(state, function), parameters.data(), function.count};
    const bool typed = natural.result && std::count(parameters.begin(), parameters.end(), nullptr) == 0;
    if (typed && function.count <= kMostSlots / 2) return For(state, function, natural);
    for (auto [known, end] = state.entries.equal_range(function.number); known != end; ++known) {
      if (auto* entry = static_cast<Entry*>(known->second); !entry->isTyped_) return entry;
    }
    return Make(state, function);
  }

  // After the module's code has been replaced.
  static void UnlinkAll(State& state) {
    for (const auto& known : state.entries) {
      auto& entry = *static_cast<Entry*>(known.second);
      entry.code_ = nullptr;
      entry.address = nullptr;
      entry.thunk = &EnterConverting;
      entry.fromHost = &CallFromHost;
    }
  }

  explicit Entry(State& state)
      : TypedFunction({&EnterConverting, nullptr, nullptr, &signature_, nullptr, false, true, true}, state.runtime),
        state_(state),
        parameters_(state.GetMemory()) {
    role = static_cast<std::uint8_t>(Role::Other);
  }

  void Trace(Heap& heap) override {
    heap.Mark(&state_);
    heap.Mark(name_);
  }

  int Call(Stack& stack) override {
    const Value result = CallWithStack(stack);
    if (runtime->state.failed) return StackAccess::Raise(stack, runtime->TakeFailure());
    StackAccess::Push(stack, result);
    return givesValue_ ? 1 : 0;
  }

 private:
  static const Type* NaturalType(State& state, const Symbol& symbol) {
    if (symbol.type == DataType::String) return TypeOf<std::string_view>();
    if (symbol.type != DataType::Reference) return NumberType(ScalarFor(symbol.type));
    const Type* host = symbol.ofClass ? ShapeOf(*symbol.ofClass).host : nullptr;
    return host ? &state.runtime.types.PointerTo(*host, false) : nullptr;
  }

  static bool Fits(State& state, const Symbol& function, const Signature& wanted) {
    if (!wanted.variadic && Matches(function, wanted, Toward::Script)) return true;
    state.runtime.Fail(Join(Declaration(function), " cannot be called as ", SignatureText("", wanted)),
                       ErrorKind::Usage);
    return false;
  }

  static Entry* Make(State& state, const Symbol& function) {
    String* name = state.runtime.NewText(function.Name());
    Entry* entry = name ? state.runtime.heap.New<Entry>(state) : nullptr;
    if (!entry) return state.runtime.OutOfMemory(), nullptr;
    entry->name_ = name;
    state.entries.emplace(function.number, entry);
    return entry;
  }

  void Adopt(const Signature& wanted) {
    parameters_.assign(wanted.parameters, wanted.parameters + wanted.count);
    signature_ = {wanted.result, parameters_.data(), wanted.count};
    role = static_cast<std::uint8_t>(Role::TypedFunction);
    isTyped_ = true;
  }

  Symbol* Find(const Unit& unit) const {
    Symbol* function = unit.Aliased(unit.Global(name_->View()));
    if (function && function->kind == Kind::Function) return function;
    runtime->Fail(Join("a reload has removed the function ", Quote(name_->View())), ErrorKind::Usage);
    return nullptr;
  }

  SCRIPTENGINE_NOINLINE bool Link(Unit& unit) {
    Symbol* function = Find(unit);
    if (!function || !Fits(state_, *function, signature_)) return false;
    code_ = &unit.CodeOf(*function);
    const auto same = [](const Symbol& ours, const Type& theirs) {
      return !IsCollected(ours.type) && ScalarFor(ours.type) == theirs.scalar;
    };
    bool plain = same(*function, *signature_.result);
    const Symbol* parameter = function->first;
    for (const Type* type : parameters_) plain = plain && same(*std::exchange(parameter, parameter->next), *type);
    if (!plain) return true;
    if (!unit.executor.Translate(*code_)) return code_ = nullptr, false;
    executor_ = &unit.executor;
    thunk = &EnterPlain;
    fromHost = code_->isLeaf ? &LeafFromHost : &PlainFromHost;
    address = unit.executor.AsLeaf(*code_);
    return !runtime->state.failed;
  }

  static Entry& Of(const Callee& callee) { return const_cast<Entry&>(static_cast<const Entry&>(callee)); }

  static CallOutcome LeafFromHost(const Callee& callee, const Slot* slots) {
    return Of(callee).executor_->RunLeaf(*Of(callee).code_, slots);
  }

  static CallOutcome PlainFromHost(const Callee& callee, const Slot* slots) {
    if (SCRIPTENGINE_UNLIKELY(callee.runtime->scope)) return CallFromHost(callee, slots);
    return Of(callee).executor_->Call(*Of(callee).code_, slots);
  }

  // The slots are the routine's own.
  static Slot EnterPlain(const Callee& callee, const Slot* slots) {
    Code& code = *Of(callee).code_;
    Run run(*static_cast<Unit*>(code.program));
    return SCRIPTENGINE_UNLIKELY(!run) ? 0 : run.Execute(code, slots);
  }

  static Slot EnterConverting(const Callee& callee, const Slot* slots) {
    Entry& entry = Of(callee);
    State& state = entry.state_;
    Run run(Unit::Current(state));
    if (!run || (!entry.code_ && !entry.Link(Unit::Current(state)))) return 0;
    Code& code = *entry.code_;
    Slot arguments[kMostSlots];
    const Symbol* parameter = code.symbol->first;
    for (const Type* type : entry.parameters_) {
      arguments[parameter->index] = FromHost(state, *type, slots, parameter->type);
      run.Hold(parameter->type, arguments[parameter->index]);
      slots += type->IsString() ? 2 : 1;
      parameter = parameter->next;
    }
    if (run) state.runtime.heap.Step();
    const Slot result = run ? run.Execute(code, arguments) : 0;
    return run ? ToHost(state, code.symbol->type, result, *entry.signature_.result) : 0;
  }

  Value CallWithStack(Stack& stack) {
    Unit& unit = Unit::Current(state_);
    Run run(unit);
    Symbol* function = run ? Find(unit) : nullptr;
    if (!function) return {};
    const std::size_t count = ArgumentCount(stack, function->count);
    if (count != function->count) {
      runtime->Fail(Join("expected ", Plural(function->count, "argument"), ", but got ", count, " in a call of ",
                         Declaration(*function)));
    }
    Slot arguments[kMostSlots];
    for (const Symbol* parameter = function->first; run && parameter && parameter->index < count;
         parameter = parameter->next) {
      const Value value = StackAccess::At(stack, static_cast<int>(parameter->index) + 1);
      arguments[parameter->index] = FromStackValue(state_, value, parameter->type, Rules::Stack, parameter->Name());
      run.Hold(parameter->type, arguments[parameter->index]);
    }
    const Slot result = run ? run.Execute(unit.CodeOf(*function), arguments) : 0;
    givesValue_ = function->type != DataType::Void;
    return run && givesValue_ ? ToStackValue(*runtime, function->type, result) : Value();
  }

  State& state_;
  String* name_ = nullptr;
  Code* code_ = nullptr;  // Of the current compile.
  Executor* executor_ = nullptr;
  Vector<const Type*> parameters_;
  Signature signature_;
  bool isTyped_ = false;
  bool givesValue_ = false;  // The latest call through the stack did.
};

}  // namespace scriptengine::detail::daedalus

// ---- daedalus/helpers.h ----
// What a module's compiled code calls for the work that is too rare or too long to do in line. Each leaves a failure
// pending. A string or reference that one gives is kept alive by nothing.

#include <cstdint>
#include <cstring>

namespace scriptengine::detail::daedalus {

// Gives the new top.
inline Object** GrowRoots(State& state, std::uint32_t count) {
  const Overdraft overdraft(state.GetMemory());
  state.roots.Grow(count);
  if (overdraft) state.runtime.OutOfMemory();
  return state.roots.top + count;
}

// Lets the collector keep pace with code that has just made this.
inline Object* Paced(Runtime& runtime, Object* made) {
  if (runtime.state.failed) return made;
  const Heap::Pin pin(runtime.heap, Value::Of(Tag::Userdata, made));
  runtime.heap.Step();
  return made;
}

// A function that is entered again puts its kept locals aside, and brings them back when it leaves or fails.

template <class Visit>
void ForEachKeptLocal(State& state, const Symbol& owner, Visit visit) {
  for (const Symbol& local : Inside(owner)) {
    if (local.inMemory) visit(CellOf(local).storage, IsCollected(local.type) ? state.savedObjects : state.savedNumbers);
  }
}

inline void BringBackLocals(Runtime&, void* routine) {
  const Code& code = *static_cast<const Code*>(routine);
  State& state = static_cast<Unit*>(code.program)->state;
  ForEachKeptLocal(state, *code.symbol, [](Storage& storage, SavedBytes& saved) { saved.top -= storage.Size(); });
  ForEachKeptLocal(state, *code.symbol, [](Storage& storage, SavedBytes& saved) {
    std::memcpy(storage.Bytes(), saved.bytes.data() + saved.top, storage.Size());
    saved.top += storage.Size();
  });
  ForEachKeptLocal(state, *code.symbol, [](Storage& storage, SavedBytes& saved) { saved.top -= storage.Size(); });
}

inline void SaveLocals(State& state, Code& code) {
  bool fits = true;
  const std::size_t numbers = state.savedNumbers.top;
  const std::size_t objects = state.savedObjects.top;
  ForEachKeptLocal(state, *code.symbol,
                   [&](Storage& storage, SavedBytes& saved) { fits = fits && saved.Push(storage); });
  if (fits) return state.runtime.cleanups.push_back({&BringBackLocals, &code});
  state.savedNumbers.top = numbers;
  state.savedObjects.top = objects;
  state.runtime.OutOfMemory();
}

inline void RestoreLocals(Runtime& runtime) {
  BringBackLocals(runtime, runtime.cleanups.back().subject);
  runtime.cleanups.pop_back();
}

// Members.

// A place in the source that uses a member.
struct MemberUse {
  Unit& unit;
  const Symbol& member;
  const ClassShape& shape;  // Of the class that the reference is declared with.
  Position position;

  // Null if the reference is null or of the wrong class.
  const Field* FieldIn(const Record& record) const {
    if (!record.shape) return unit.NoteNullUse(member, position), nullptr;
    if (record.shape->Is(shape)) return &FieldOf(*record.shape, member);
    return Refuse(*record.shape), nullptr;
  }

  SCRIPTENGINE_COLD void Refuse(const ClassShape& actual) const {
    unit.runtime.Fail(Join("the member ", Quote(member.Name()), " of ", Quote(shape.name->View()),
                           " is used through an instance of ", Quote(actual.name->View())));
  }
};

// The base from which the declared class's offset and the index lead to the element, wherever that really is.
inline std::uintptr_t BaseOfMember(Unit& unit, const Symbol& member, const ClassShape& shape, Position position,
                                   Object* reference, std::uint32_t index) {
  const Record& record = Record::Of(reference);
  const auto offset = static_cast<std::uintptr_t>(FieldOf(shape, member).Offset());
  if (const Field* field = MemberUse{unit, member, shape, position}.FieldIn(record)) {
    return reinterpret_cast<std::uintptr_t>(record.Find(*field)) - offset;
  }
  StoreScalar(ScalarFor(member.type), &unit.state.scratch, unit.state.Zero(member.type));
  return reinterpret_cast<std::uintptr_t>(&unit.state.scratch) - offset - index * BytesOf(member.type);
}

inline Object* ReadStringMember(Unit& unit, const Symbol& member, const ClassShape& shape, Position position,
                                Object* reference, std::uint32_t index) {
  const Record& record = Record::Of(reference);
  const Field* field = MemberUse{unit, member, shape, position}.FieldIn(record);
  if (!field) return unit.state.empty;
  const bool made = field->IsBound();
  auto* text = FromSlot<Object*>(unit.state.Read(record, *field, index));
  return made ? Paced(unit.runtime, text) : text;
}

inline void WriteStringMember(Unit& unit, const Symbol& member, const ClassShape& shape, Position position,
                              Object* reference, std::uint32_t index, Object* text) {
  const Record& record = Record::Of(reference);
  if (const Field* field = MemberUse{unit, member, shape, position}.FieldIn(record)) {
    State::Write(record, *field, index, ToSlot(text));
  }
}

// The host's variables and typed functions.

inline Object* ReadHostVariable(State& state, const Symbol& variable, std::int32_t index) {
  return Paced(state.runtime, FromSlot<Object*>(ReadVariable(state, variable, index)));
}

inline void WriteHostVariable(State& state, const Symbol& variable, std::int32_t index, Object* value) {
  WriteVariable(state, variable, index, ToSlot(value));
}

inline Object* StringFor(Runtime& runtime, const char* characters) {
  return Paced(runtime, runtime.NewText(characters ? characters : ""));
}

inline Object* ReferenceFor(State& state, void* pointer, const Type& element) { return state.Wrap(pointer, element); }

inline void* PointerFor(State& state, Object* reference, const Type& type) { return state.Unwrap(reference, type); }

// Null for NOFUNC and for a func that was never set.
inline TypedFunction* CallbackFor(Unit& unit, std::int32_t number, const Signature& signature) {
  if (number == 0 || number == -1) return nullptr;
  const Unit& current = Unit::Current(unit.state);
  const Symbol* function = current.Aliased(current.Numbered(number));
  if (function && function->kind == Kind::Function) return Entry::For(unit.state, *function, signature);
  return unit.runtime.Fail(Join("expected a function, but got the number ", number)), nullptr;
}

// Calls through the value stack.

inline void KeepFallback(State& state, const Symbol& function) {
  Runtime& runtime = state.runtime;
  if (state.fallback.IsNil()) {
    return runtime.Fail(Join(Quote(function.Name()), " is declared extern, but the host has not registered it"));
  }
  if (runtime.Keep(state.fallback)) KeepText(runtime, function.characters, function.length);
}

inline void KeepObject(Runtime& runtime, Object* object, DataType type) {
  runtime.Keep(ToStackValue(runtime, type, ToSlot(object)));
}

// Converts the value on top and drops it.
template <class T>
T TakeKept(State& state, const Symbol& function, DataType type) {
  Runtime& runtime = state.runtime;
  const Slot result = FromStackValue(state, runtime.thread->top[-1], type, Rules::Script, function.Name());
  runtime.Drop(1);
  Paced(runtime, IsCollected(type) ? FromSlot<Object*>(result) : nullptr);
  return FromSlot<T>(result);
}

}  // namespace scriptengine::detail::daedalus

// ---- daedalus/emitter.h ----
// What the parts that turn one body into IR share. The collector cannot see registers, so a string or reference that
// must outlive a call is also stored in a root slot. A caller holds the arguments that it passes.

#include <algorithm>
#include <cstdint>

namespace scriptengine::detail::daedalus {

class Emitter : public Builder {
 public:
  Emitter(Unit& owner, Body& body)
      : Builder(body),
        unit(owner),
        state(owner.state),
        runtime(owner.runtime),
        registers(owner.state.GetMemory()),
        values(*this, owner.runtime),
        gauge(owner.runtime) {}
  virtual ~Emitter() = default;

  // The value of an expression, converted to the type that its use wants.
  virtual Operand Evaluate(const Node& node) = 0;

  template <auto kFunction, Failing kFailing = Failing::Possible, class... Operands>
  SCRIPTENGINE_NOINLINE Operand Help(Operands... operands) {
    return CallHost(Helper<kFunction, kFailing>(), {operands...});
  }

  Operand Zero(DataType type) const { return Constant(ScalarFor(type), state.Zero(type)); }

  // One of a Record's own members.
  template <class T>
  Operand LoadPart(Operand reference, T Record::*part) {
    const auto offset = ToSlot(&(state.null->*part)) - ToSlot<Object*>(state.null);
    return Load(ScalarOf<T>(), {reference, static_cast<std::int32_t>(offset)});
  }

  Operand LengthOf(Operand string) {
    const auto offset = ToSlot(&state.empty->length) - ToSlot(state.empty);
    return Load(ScalarOf<std::size_t>(), {string, static_cast<std::int32_t>(offset)});
  }

  // Empty unless the symbol is a local that lives in one.
  Operand RegisterOf(const Symbol& symbol) const { return symbol.isLocal ? registers[symbol.index] : Operand(); }

  std::uint32_t NewRoot() {
    mostRoots = std::max(mostRoots, roots + 1);
    return roots++;
  }

  void StoreRoot(std::uint32_t slot, Operand value) {
    const Operand top = Load(kPointerScalar, {Constant(&state.roots.top)});
    Store({top, -static_cast<std::int32_t>((slot + 1) * sizeof(void*))}, value);
  }

  // Keeps the node's value alive until `roots` is set back.
  void Hold(const Node& node, Operand value) {
    const bool rooted = node.form == Form::Access && !node.first && RegisterOf(*node.symbol);
    if (IsCollected(node.wanted) && value.isRegister && !rooted) StoreRoot(NewRoot(), value);
  }

  Unit& unit;
  State& state;
  Runtime& runtime;
  Vector<Operand> registers;  // Of each local.
  ValueCode values;
  StackGauge gauge;
  std::uint32_t roots = 0;  // Slots in use here.
  std::uint32_t mostRoots = 0;
};

}  // namespace scriptengine::detail::daedalus

// ---- daedalus/imports.h ----
// Finds the names that the host registered. Each is looked up once, while the program is checked, and the answer kept:
// code that is made later must mean the same.

#include <optional>
#include <string_view>

namespace scriptengine::detail::daedalus {

inline Value HostValueOf(const Symbol& function) { return Value::Of(function.tag, function.object); }

// The function, if it is called with its arguments in slots.
inline TypedFunction* TypedCallee(const Symbol& function) {
  const Value value = HostValueOf(function);
  return RoleOf(value) == Role::TypedFunction ? AsTypedFunction(value) : nullptr;
}

class Imports {
 public:
  Imports(Unit& unit, CompileLog& log) : unit_(unit), log_(log), heap_(unit.runtime.heap) {}

  // The symbol for a name that the program does not declare, or null.
  Symbol* Import(std::string_view name, Position position) {
    Symbol* symbol = nullptr;
    if (const Value value = Find(name, position); !value.IsNil()) {
      symbol = &unit_.NewSymbol(Kind::Variable, name, position);
      Describe(*symbol, value);
      if (IsWord(name, "SELF")) unit_.importedSelf = symbol;
    }
    unit_.imports.Insert(name, symbol);
    return symbol;
  }

  // Ties an `extern` declaration to what is registered.
  void Link(Symbol& declared) {
    declared.external = true;
    const Value value = Find(declared.Name(), declared.position);
    if (value.IsNil() && standsIn) return StandIn(declared);
    if (value.IsNil() && declared.kind == Kind::Function) return;
    if (value.IsNil()) return Refuse(declared, " is declared extern, but the host has registered no such name");
    Symbol actual;
    actual.characters = declared.characters;
    actual.length = declared.length;
    actual.position = declared.position;
    Describe(actual, value);
    if (actual.type == DataType::Mistake || declared.type == DataType::Mistake) {
      declared.type = DataType::Mistake;
    } else if ((declared.kind == Kind::Function) != (actual.kind == Kind::Function)) {
      Refuse(declared,
             Join(" is declared as ", KindName(declared.kind), ", but the host's is ", KindName(actual.kind)));
    } else if (declared.kind == Kind::Function) {
      LinkFunction(declared, actual);
    } else {
      LinkValue(declared, actual);
    }
  }

  bool standsIn = false;  // For an extern that is not registered, because the API file is being read.

 private:
  void StandIn(Symbol& declared) {
    declared.standsIn = true;
    if (declared.kind == Kind::Function || declared.type == DataType::Mistake) return;
    declared.external = false;
    if (declared.kind == Kind::Constant && !declared.isArray) {
      // 1 is a fit divisor and array size.
      declared.bits = IsCollected(declared.type) ? unit_.state.Zero(declared.type)
                                                 : Convert(ScalarFor(declared.type), Scalar::I32, 1);
    } else if (!unit_.state.Furnish(declared)) {
      log_.OutOfMemory(declared.position);
    }
  }

  SCRIPTENGINE_COLD void Refuse(Symbol& symbol, const std::string& reason) {
    log_.Error(symbol.position, Quote(symbol.Name()) + reason);
    symbol.type = DataType::Mistake;
  }

  Value Find(std::string_view name, Position position) {
    Table* environment = unit_.state.environment;
    Value value = heap_.RawGet(environment, name);
    if (value.IsNil()) {
      if (const Spelling* spelling = Spellings().Find(name)) {
        if (spelling->rival) {
          log_.Error(position, Join(Quote(name), " could be the host's ", Quote(spelling->name->View()), " or ",
                                    Quote(spelling->rival->View()), "; spell it exactly"));
        }
        value = heap_.RawGet(environment, spelling->name->View());
      }
    }
    if (value.IsNil()) {
      const Result<Value> found = heap_.Lookup(environment, name);
      if (!found) return log_.Error(position, found.Propagate()), Value();
      value = *found;
    }
    unit_.Keep(value);
    return value;
  }

  struct Spelling {
    String* name;
    String* rival;
  };

  const NameMap<Spelling, LetterCase::Ignored>& Spellings() {
    if (spellings_) return *spellings_;
    spellings_.emplace(heap_.GetMemory());
    heap_.ForEach(unit_.state.environment, [&](const Value& key, const Value&) {
      if (key.tag != Tag::String) return;
      auto* name = static_cast<String*>(key.object);
      unit_.Keep(name);
      const auto [spelling, isNew] = spellings_->Insert(name->View(), {name, nullptr});
      if (!isNew) spelling->rival = name;
    });
    return *spellings_;
  }

  void Describe(Symbol& symbol, const Value& value) {
    symbol.external = true;
    if (Variable* variable = AsVariable(value)) {
      const HostVariable host(*variable);
      symbol.object = variable;
      symbol.type = host.type;
      symbol.count = host.count;
      symbol.isArray = host.count > 0;
    } else if (value.tag == Tag::String) {
      symbol.kind = Kind::Constant;
      symbol.type = DataType::String;
      symbol.bits = ToSlot(value.object);
    } else if (IsNumeric(value)) {
      symbol.kind = Kind::Constant;
      const DataType type = value.tag == Tag::Real ? DataType::Float : DataType::Int;
      if (const std::optional<Slot> bits = FitNumber(ScalarFor(type), value)) symbol.type = type, symbol.bits = *bits;
    } else if (value.tag == Tag::Function || (value.IsObject() && heap_.HandlerOf(value, Metamethod::Call))) {
      return DescribeFunction(symbol, value);
    }
    if (symbol.type == DataType::Void) {
      Refuse(symbol, Join(" is ", ValueText(unit_.runtime, value), ", which no Daedalus type can hold"));
    }
  }

  void DescribeFunction(Symbol& symbol, const Value& value) {
    symbol.kind = Kind::Function;
    symbol.object = value.object;
    symbol.tag = value.tag;
    const TypedFunction* typed = TypedCallee(symbol);
    symbol.type = typed ? DataTypeOf(*typed->signature->result, Toward::Script) : DataType::Dynamic;
    if (typed && typed->signature->result->kind == TypeKind::Pause) {
      Refuse(symbol, " returns a Pause, and a Daedalus function cannot be suspended");
    }
  }

  void LinkFunction(Symbol& declared, const Symbol& actual) {
    const TypedFunction* typed = TypedCallee(actual);
    if (typed && !Matches(declared, *typed->signature, Toward::Host)) {
      return Refuse(declared, Join(" is declared as ", Declaration(declared), ", but the host's is ",
                                   SignatureText("", *typed->signature)));
    }
    declared.object = actual.object;
    declared.tag = actual.tag;
  }

  void LinkValue(Symbol& declared, const Symbol& actual) {
    const bool isConstant = actual.kind == Kind::Constant;
    const bool sameType = Converts(actual.type, declared.type) && (isConstant || Converts(declared.type, actual.type));
    if (!sameType || declared.isArray != actual.isArray || declared.count != actual.count) {
      return Refuse(declared, Join(" is declared as ", TypeText(declared.type, declared.isArray, declared.count),
                                   ", but the host's is ", TypeText(actual.type, actual.isArray, actual.count)));
    }
    // A constant over the host's variable is read when it is used, so it counts as one that changes.
    declared.changes = !isConstant;
    declared.object = actual.object;
    if (!isConstant) return;
    declared.kind = Kind::Constant;
    declared.bits = Convert(ScalarFor(declared.type), ScalarFor(actual.type), actual.bits);
  }

  Unit& unit_;
  CompileLog& log_;
  Heap& heap_;
  std::optional<NameMap<Spelling, LetterCase::Ignored>> spellings_;
};

}  // namespace scriptengine::detail::daedalus

// ---- daedalus/call_code.h ----
// The code of calls: to the module's own functions, to typed host functions, and through the value stack to any other.

#include <cstdint>

namespace scriptengine::detail::daedalus {

class CallCode {
 public:
  explicit CallCode(Emitter& emitter) : code_(emitter), arguments_(emitter.state.GetMemory()) {}

  // A result of type Dynamic is left on the value stack.
  SCRIPTENGINE_NOINLINE Operand Call(const Node& call) {
    const Symbol& function = *call.symbol;
    if (function.external && !function.standsIn && !TypedCallee(function)) return ThroughStack(call);
    const std::size_t first = arguments_.size();
    const std::uint32_t roots = code_.roots;
    for (const Node& argument : Inside(call)) {
      const Operand value = code_.Evaluate(argument);
      if (!function.standsIn) code_.Hold(argument, value);
      arguments_.push_back(value);
    }
    const Operand result = WithArguments(call, first);
    arguments_.resize(first);
    code_.roots = roots;
    return result;
  }

 private:
  SCRIPTENGINE_NOINLINE Operand WithArguments(const Node& call, std::size_t first) {
    Symbol& function = *call.symbol;
    code_.At(call.position);
    if (function.standsIn) return code_.Zero(function.type);
    if (!function.external) {
      return code_.Call(code_.unit.CodeOf(function), ScalarFor(function.type), arguments_.data() + first,
                        function.count);
    }
    const TypedFunction& callee = *TypedCallee(function);
    const Signature& signature = *callee.signature;
    const std::size_t slots = arguments_.size();
    std::uint32_t index = 0;
    for (const Node& argument : Inside(call)) {
      const Type* further = argument.wanted == DataType::String  ? TypeOf<const char*>()
                            : argument.wanted == DataType::Float ? TypeOf<double>()
                                                                 : TypeOf<int>();
      AddSlots(arguments_[first + index], index < signature.count ? *signature.parameters[index] : *further);
      ++index;
    }
    const Operand result = code_.CallHost(callee, arguments_.data() + slots, arguments_.size() - slots);
    return FromResult(result, *signature.result, function.type);
  }

  void AddSlots(Operand value, const Type& type) {
    if (type.kind == TypeKind::Number) {
      arguments_.push_back(code_.Convert(type.scalar, value));
    } else if (type.kind == TypeKind::Callback) {
      arguments_.push_back(code_.Help<CallbackFor>(Constant(&code_.unit), value, Constant(type.signature)));
    } else if (DataTypeOf(type, Toward::Host) == DataType::Reference) {
      arguments_.push_back(code_.Help<PointerFor>(Constant(&code_.state), value, Constant(&type)));
    } else {
      arguments_.push_back(code_.values.Characters(value));
      if (!type.IsString()) return;
      arguments_.push_back(value.isRegister ? code_.LengthOf(value) : Constant(StringIn(value.bits).length));
    }
  }

  Operand FromResult(Operand result, const Type& from, DataType to) {
    const Operand runtime = Constant(&code_.runtime);
    if (from.IsString()) result = code_.Help<Paced, Failing::Never>(runtime, result);
    if (to == DataType::Void) return {};
    if (to == DataType::Reference) return Wrap(result, *from.element);
    if (to == DataType::String) return from.IsString() ? result : code_.Help<StringFor>(runtime, result);
    return code_.Convert(ScalarFor(to), result);
  }

  // A struct that was seen lately is found without a call.
  Operand Wrap(Operand pointer, const Type& element) {
    State& state = code_.state;
    const auto search = [&] { return code_.Help<ReferenceFor>(Constant(&state), pointer, Constant(&element)); };
    ClassShape* shape = state.BoundTo(element);
    if (!shape) return search();
    const LabelId missed = code_.NewLabel();
    const LabelId found = code_.NewLabel();
    const Operand low = code_.Convert(Scalar::I32, pointer);
    const Operand shifted = code_.Binary(Operator::ShiftRight, low, Constant(State::RecentShift(element)));
    const Operand slot = code_.Binary(Operator::And, shifted, Constant(State::kRecent - 1));
    const Operand reference = code_.Load(kPointerScalar, {Constant(state.recent.data()), 0, slot});
    code_.Branch(Condition::NotEqual, code_.LoadPart(reference, &Record::shape), Constant(shape), missed);
    code_.Branch(Condition::Equal, code_.LoadPart(reference, &Record::data), pointer, found);
    code_.Seldom(missed, [&] { code_.Assign(reference, search()); });
    code_.Bind(found);
    return reference;
  }

  SCRIPTENGINE_NOINLINE Operand ThroughStack(const Node& call) {
    const std::uint32_t named = KeepCallee(call);
    std::uint32_t count = 0;
    for (const Node& argument : Inside(call)) {
      KeepArgument(argument.wanted, code_.Evaluate(argument));
      ++count;
    }
    return CallAndConvert(call, named + count);
  }

  // Gives how many arguments it has added.
  SCRIPTENGINE_NOINLINE std::uint32_t KeepCallee(const Node& call) {
    code_.At(call.position);
    if (call.symbol->object) return code_.values.Keep(HostValueOf(*call.symbol)), 0;
    return code_.Help<KeepFallback>(Constant(&code_.state), Constant(call.symbol)), 1;
  }

  SCRIPTENGINE_NOINLINE void KeepArgument(DataType type, Operand value) {
    if (IsCollected(type)) {
      code_.values.Call<KeepObject>(value, Constant(type));
    } else if (type != DataType::Dynamic) {
      code_.values.Keep(*NumberType(ScalarFor(type)), value);
    }
  }

  SCRIPTENGINE_NOINLINE Operand CallAndConvert(const Node& call, std::uint32_t count) {
    code_.At(call.position);
    code_.values.Call<CallKept>(Constant(count));
    if (call.type == DataType::Void) code_.values.Drop(1);
    if (call.type == DataType::Void || call.type == DataType::Dynamic) return {};
    const Callee& take = IsCollected(call.type)         ? Helper<TakeKept<Object*>>()
                         : call.type == DataType::Float ? Helper<TakeKept<float>>()
                                                        : Helper<TakeKept<std::int32_t>>();
    return code_.CallHost(take, {Constant(&code_.state), Constant(call.symbol), Constant(call.type)});
  }

  Emitter& code_;
  Vector<Operand> arguments_;  // Of the calls that are being compiled, innermost last.
};

}  // namespace scriptengine::detail::daedalus

// ---- daedalus/constants.h ----
// Works out the value of a checked constant expression, by the same arithmetic that running code uses.

#include <optional>

namespace scriptengine::detail::daedalus {

constexpr Operator OperatorFor(Token token) {
  switch (token) {
    case Token::Plus:
    case Token::AddAssign: return Operator::Add;
    case Token::Minus:
    case Token::SubtractAssign: return Operator::Subtract;
    case Token::Star:
    case Token::MultiplyAssign: return Operator::Multiply;
    case Token::Percent: return Operator::Modulo;
    case Token::And:
    case Token::AndAnd: return Operator::And;
    case Token::Or:
    case Token::OrOr: return Operator::Or;
    case Token::ShiftLeft: return Operator::ShiftLeft;
    case Token::ShiftRight: return Operator::ShiftRight;
    default: return Operator::Divide;
  }
}

constexpr Condition ConditionFor(Token token) {
  return static_cast<Condition>(static_cast<int>(token) - static_cast<int>(Token::Equal));
}
static_assert(ConditionFor(Token::GreaterEqual) == Condition::GreaterEqual);

class ConstantFolder {
 public:
  ConstantFolder(Unit& unit, CompileLog& log) : unit_(unit), log_(log) {}

  // Empty after an error.
  std::optional<Slot> Fold(const Node& node) {
    failed_ = false;
    const Operand value = Converted(node);
    return failed_ ? std::nullopt : std::optional(value.bits);
  }

 private:
  static Operand As(Scalar type, Operand value) { return Constant(type, Convert(type, value.type, value.bits)); }
  static bool IsTrue(Operand value) { return !IsZero(value.type, value.bits); }

  SCRIPTENGINE_COLD Operand Refuse(Position position, std::string message) {
    if (!std::exchange(failed_, true)) log_.Error(position, std::move(message));
    return Constant(1);
  }

  Operand Converted(const Node& node) {
    if (node.type == DataType::Mistake) return failed_ = true, Constant(1);
    const Operand value = Natural(node);
    return node.wanted == DataType::Float ? As(Scalar::F32, value) : value;
  }

  Operand Natural(const Node& node) {
    switch (node.form) {
      case Form::Number: return Constant(ScalarFor(node.type), node.bits);
      case Form::Text: return Text(node);
      case Form::Access: return Element(node);
      case Form::Run: return Run(node);
      case Form::Unary: {
        const Operand value = Converted(*node.first);
        if (node.operation == Token::Not) return Constant<std::int32_t>(!IsTrue(value));
        if (node.operation == Token::Minus) return Constant(value.type, Negate(value.type, value.bits));
        return node.operation == Token::Tilde ? Constant(value.type, ~value.bits) : value;
      }
      default: return Refuse(node.position, "this is not a constant");
    }
  }

  Operand Text(const Node& node) {
    String* text = unit_.runtime.heap.Intern(node.text);
    if (!text) log_.OutOfMemory(node.position), failed_ = true;
    unit_.Keep(text);
    return Constant(text);
  }

  Operand Element(const Node& node) {
    const Symbol& symbol = *node.symbol;
    if (symbol.kind != Kind::Constant || node.first || (symbol.external && symbol.object)) {
      return Refuse(node.position, Join(Quote(node.text), " is not a constant"));
    }
    const auto index = node.second ? FromSlot<std::int32_t>(Converted(*node.second).bits) : 0;
    if (static_cast<std::uint32_t>(index) >= symbol.Elements()) {
      return Refuse(node.position, Join("index ", index, " is out of range for an array of ", symbol.Elements()));
    }
    return Constant(ScalarFor(symbol.type), ValueOf(symbol, static_cast<std::size_t>(index)));
  }

  Operand Run(const Node& run) {
    Operand left = Converted(*run.first);
    for (const Node* operand = run.first->next; operand; operand = operand->next) {
      const Token joiner = operand->joiner;
      if (IsLogical(joiner)) {
        const bool decided = IsTrue(left) == (joiner == Token::OrOr) && !(operand->effects & kCalls);
        left = Constant<std::int32_t>(IsTrue(decided ? left : Converted(*operand)));
        continue;
      }
      const Operand right = Converted(*operand);
      const Scalar type = CommonType(left.type, right.type);
      const Slot a = As(type, left).bits;
      const Slot b = As(type, right).bits;
      if (IsComparison(joiner)) {
        left = Constant<std::int32_t>(Evaluate(ConditionFor(joiner), type, a, b));
      } else if (DividesByZero(OperatorFor(joiner), type, b)) {
        return Refuse(operand->joinerPosition, "division by zero");
      } else {
        left = Constant(type, Evaluate(OperatorFor(joiner), type, a, b));
      }
    }
    return left;
  }

  Unit& unit_;
  CompileLog& log_;
  bool failed_ = false;
};

}  // namespace scriptengine::detail::daedalus

// ---- daedalus/place_code.h ----
// The code that reads and writes variables, elements and members. An index is evaluated and checked before the
// references that lead to its array are followed.

#include <cstdint>

namespace scriptengine::detail::daedalus {

class PlaceCode {
 public:
  struct Place {
    enum class Route : std::uint8_t { Value, Memory, HostVariable, StringMember };

    Route route;
    Scalar stored;    // The type in memory, which for the host's variable may be any number.
    Address address;  // For a Value the base is the register or constant, and for a StringMember the reference.
    const Symbol* symbol;
    const Node* member = nullptr;
  };

  PlaceCode(Emitter& emitter, bool runsOften)
      : code_(emitter), runsOften_(runsOften), known_(emitter.state.GetMemory()) {}

  SCRIPTENGINE_NOINLINE Place Locate(const Node& access) {
    Operand index = Constant(0);
    if (access.second) {
      index = code_.Evaluate(*access.second);
      code_.At(access.second->position);
      code_.CheckIndex(index, static_cast<std::int32_t>(TargetOf(access).count));
    }
    return Follow(access, index);
  }

  SCRIPTENGINE_NOINLINE Operand Read(const Place& place) {
    switch (place.route) {
      case Place::Route::Value: return place.address.base;
      case Place::Route::HostVariable:
        return code_.Help<ReadHostVariable>(Constant(&code_.state), Constant(place.symbol), place.address.index);
      case Place::Route::StringMember: return HelpMember<ReadStringMember>(*place.member, place.address);
      case Place::Route::Memory: break;
    }
    return code_.Convert(ScalarFor(place.symbol->type), code_.Load(place.stored, place.address));
  }

  SCRIPTENGINE_NOINLINE void Write(const Place& place, Operand value) {
    switch (place.route) {
      case Place::Route::Value: return code_.Assign(place.address.base, value);
      case Place::Route::HostVariable:
        code_.Help<WriteHostVariable>(Constant(&code_.state), Constant(place.symbol), place.address.index, value);
        return;
      case Place::Route::StringMember: return void(HelpMember<WriteStringMember>(*place.member, place.address, value));
      case Place::Route::Memory: return code_.Store(place.address, code_.Convert(place.stored, value));
    }
  }

  // In code that neither calls nor assigns a reference, one check of a variable's class serves all uses of its members.

  // Notes the variables that such code uses members of. Gives a measure of the checks that this saves.
  std::uint32_t Survey(const Node& node, std::uint32_t weight = 1) {
    if (!(node.effects & kUsesMember)) return 0;
    std::uint32_t saved = 0;
    if (node.form == Form::Access && node.first) {
      if (FindKnown(node)) {
        saved = weight;
      } else if (known_.size() < kMostKnown) {
        known_.push_back({&node, {}});
        saved = weight - 1;
      }
    }
    if (node.form == Form::While) weight = kLoopWeight;
    for (const Node& inner : Inside(node)) saved += Survey(inner, weight);
    return saved + (node.second ? Survey(*node.second, weight) : 0);
  }

  // Goes to `otherwise` unless each of them refers to an instance of exactly its class.
  void CheckSurveyed(LabelId otherwise) {
    for (Known& known : known_) {
      const Node& member = *known.access->first;
      const Operand reference = Read(Variable(*known.access->symbol, Constant(0)));
      code_.Branch(Condition::NotEqual, code_.LoadPart(reference, &Record::shape), Constant(&ShapeOf(*member.ofClass)),
                   otherwise);
      known.base = BaseIn(reference, member);
    }
  }

  void ForgetSurveyed() { known_.clear(); }

 private:
  static constexpr std::size_t kMostKnown = 6;
  static constexpr std::uint32_t kLoopWeight = 8;

  struct Known {
    const Node* access;
    Operand base;
  };

  static const Field& FieldFor(const Node& member) { return FieldOf(ShapeOf(*member.ofClass), *member.symbol); }

  const Known* FindKnown(const Node& access) const {
    for (const Known& known : known_) {
      const bool sameBase = FieldFor(*known.access->first).IsBound() == FieldFor(*access.first).IsBound();
      if (known.access->symbol == access.symbol && sameBase) return &known;
    }
    return nullptr;
  }

  Operand BaseIn(Operand reference, const Node& member) {
    return code_.LoadPart(reference, FieldFor(member).IsBound() ? &Record::data : &Record::own);
  }

  template <auto kFunction, class... More>
  Operand HelpMember(const Node& member, const Address& address, More... more) {
    return code_.Help<kFunction>(Constant(&code_.unit), Constant(member.symbol), Constant(&ShapeOf(*member.ofClass)),
                                 Constant(member.position), address.base, address.index, more...);
  }

  SCRIPTENGINE_NOINLINE Place Follow(const Node& access, Operand index) {
    const auto indexFor = [&](const Node* next) { return next ? Constant(0) : index; };
    const Known* known = access.first ? FindKnown(access) : nullptr;
    const Node* member = known ? access.first->next : access.first;
    if (!access.second || access.first || access.symbol->external) code_.At(access.position);
    Place place =
        known ? InMemory(*access.first, known->base, indexFor(member)) : Variable(*access.symbol, indexFor(member));
    for (; member; member = member->next) place = Member(*member, Read(place), indexFor(member->next));
    return place;
  }

  Place Variable(Symbol& symbol, Operand index) {
    const Scalar type = ScalarFor(symbol.type);
    if (const Operand held = code_.RegisterOf(symbol)) return {Place::Route::Value, type, {held}, &symbol};
    const bool inRange = index.IsConstant() && index.bits < symbol.Elements();
    if (symbol.IsFixed() && inRange) {
      symbol.folded = true;
      return {
          Place::Route::Value, type, {Constant(type, ValueOf(symbol, static_cast<std::size_t>(index.bits)))}, &symbol};
    }
    if (!symbol.external) return {Place::Route::Memory, type, {Constant(CellOf(symbol).At(0)), 0, index}, &symbol};
    const detail::Variable& variable = VariableOf(symbol);
    return {IsCollected(symbol.type) ? Place::Route::HostVariable : Place::Route::Memory,
            variable.layout.type->scalar,
            {Constant(variable.bytes), 0, index},
            &symbol};
  }

  static Place InMemory(const Node& member, Operand base, Operand index) {
    return {
        Place::Route::Memory, ScalarFor(member.symbol->type), {base, FieldFor(member).Offset(), index}, member.symbol};
  }

  Place Member(const Node& member, Operand reference, Operand index) {
    const Address through = {reference, 0, index};
    if (member.symbol->type == DataType::String) {
      return {Place::Route::StringMember, kPointerScalar, through, member.symbol, &member};
    }
    if (!runsOften_) return InMemory(member, HelpMember<BaseOfMember>(member, through), index);
    const Operand base = BaseIn(reference, member);
    code_.SeldomUnless(Condition::Equal, code_.LoadPart(reference, &Record::shape), Constant(&ShapeOf(*member.ofClass)),
                       [&] { code_.Assign(base, HelpMember<BaseOfMember>(member, through)); });
    return InMemory(member, base, index);
  }

  Emitter& code_;
  bool runsOften_;  // Otherwise short code matters more than fast code.
  Vector<Known> known_;
};

}  // namespace scriptengine::detail::daedalus

// ---- daedalus/expression_code.h ----
// The code of expressions and conditions, in the games' order: arguments from the left, operands from the right.

#include <cstddef>

namespace scriptengine::detail::daedalus {

class ExpressionCode final : public Emitter {
 public:
  ExpressionCode(Unit& owner, Body& body, bool runsOften)
      : Emitter(owner, body), places(*this, runsOften), calls_(*this), pending_(state.GetMemory()) {}

  Operand Evaluate(const Node& node) override {
    if (SCRIPTENGINE_UNLIKELY(gauge.IsSpent())) return TooDeep(node);
    const Operand value = Natural(node);
    return node.type == node.wanted ? value : Converted(node, value);
  }

  // Goes to the label if the node's truth is `truth`.
  void BranchIf(const Node& node, bool truth, LabelId label) {
    if (SCRIPTENGINE_UNLIKELY(gauge.IsSpent())) return void(TooDeep(node));
    if (node.form == Form::Unary && node.operation == Token::Not) return BranchIf(*node.first, !truth, label);
    const Token joiner = node.form == Form::Run ? node.first->next->joiner : Token::End;
    if (IsLogical(joiner) && !(node.effects & kCalls)) return ShortCircuit(node, nullptr, truth, label);
    Test test;
    if (IsComparison(joiner)) {
      Combine(node, &test);
    } else {
      test.left = Evaluate(node);
      test.right = Constant(test.left.type, 0);
    }
    BranchOn(test, truth, label, node.position);
  }

  // `left` `joiner` `right`, for an operator on numbers.
  SCRIPTENGINE_NOINLINE Operand Apply(Token joiner, Position position, Operand left, Operand right) {
    Balance(left, right);
    At(position);
    return IsComparison(joiner) ? Compare(ConditionFor(joiner), left, right) : Binary(OperatorFor(joiner), left, right);
  }

  PlaceCode places;

 private:
  struct Test {
    Condition condition = Condition::NotEqual;
    Operand left;
    Operand right;
  };
  struct Pending {
    const Node* node;
    Operand value;  // Empty until it has been evaluated.
    bool mustPrecede;
  };

  SCRIPTENGINE_COLD Operand TooDeep(const Node& node) {
    runtime.Fail(gauge.Refusal());
    return Zero(node.wanted);
  }

  Operand Natural(const Node& node) {
    switch (node.form) {
      case Form::Number: return Constant(ScalarFor(node.type), node.bits);
      case Form::Text: return Text(node);
      case Form::Access: return Fetch(node);
      case Form::Call: return calls_.Call(node);
      case Form::Unary: return Unary(node.operation, Evaluate(*node.first));
      case Form::Run: return IsLogical(node.first->next->joiner) ? Logical(node) : Combine(node, nullptr);
      default: return Zero(DataType::Reference);
    }
  }

  SCRIPTENGINE_NOINLINE Operand Converted(const Node& node, Operand value) {
    if (node.wanted == DataType::Presence) {
      return node.form == Form::Null ? Constant(kPointerScalar, 0) : LoadPart(value, &Record::shape);
    }
    if (node.type == DataType::Reference) return LoadPart(value, &Record::number);
    return Convert(ScalarFor(node.wanted), value);
  }

  SCRIPTENGINE_NOINLINE Operand Text(const Node& node) {
    String* text = runtime.NewText(node.text);
    unit.Keep(text);
    return Constant(text ? text : state.empty);
  }

  SCRIPTENGINE_NOINLINE Operand Fetch(const Node& access) { return places.Read(places.Locate(access)); }

  SCRIPTENGINE_NOINLINE Operand Unary(Token operation, Operand value) {
    if (operation == Token::Not) return Compare(Condition::Equal, value, Constant(value.type, 0));
    if (operation == Token::Tilde) return Binary(Operator::Xor, value, Constant(-1));
    return operation == Token::Minus ? Negate(value) : value;
  }

  void Balance(Operand& left, Operand& right) {
    const Scalar type = CommonType(left.type, right.type);
    left = Convert(type, left);
    right = Convert(type, right);
  }

  SCRIPTENGINE_NOINLINE void BranchOn(const Test& test, bool truth, LabelId label, Position position) {
    At(position);
    if (truth || !IsFloat(test.left.type) || test.condition <= Condition::NotEqual) {
      return Branch(truth ? test.condition : Negated(test.condition), test.left, test.right, label);
    }
    const LabelId holds = NewLabel();  // A NaN fails an ordering and its opposite.
    Branch(test.condition, test.left, test.right, holds);
    Jump(label);
    Bind(holds);
  }

  // Evaluates from the right those operands for which the order can be seen. The others wait until they are needed, so
  // that a long sum takes few registers. Gives where they start in `pending_`.
  SCRIPTENGINE_NOINLINE std::size_t ListOperands(const Node* operand) {
    const std::size_t first = pending_.size();
    for (bool changes = false; operand; operand = operand->next) {
      pending_.push_back({operand, {}, changes});
      changes = changes || (operand->effects & kCollects);
    }
    return first;
  }

  // With `test`, the last comparison is described there and not made.
  SCRIPTENGINE_NOINLINE Operand Combine(const Node& run, Test* test) {
    const std::size_t first = ListOperands(run.first);
    const std::uint32_t held = roots;
    for (std::size_t at = pending_.size(); at-- > first;) {
      const Node& operand = *pending_[at].node;
      if (!pending_[at].mustPrecede && !operand.effects) continue;
      const Operand value = Evaluate(operand);
      if (pending_[at].mustPrecede) Hold(operand, value);
      pending_[at].value = value;
    }
    Operand left;
    for (std::size_t at = first; at < pending_.size(); ++at) {
      const Operand right = pending_[at].value ? pending_[at].value : Evaluate(*pending_[at].node);
      left = left ? Step(*pending_[at].node, left, right, test) : right;
    }
    pending_.resize(first);
    roots = held;
    return left;
  }

  SCRIPTENGINE_NOINLINE Operand Step(const Node& operand, Operand left, Operand right, Test* test) {
    if (!test || operand.next) return Apply(operand.joiner, operand.joinerPosition, left, right);
    Balance(left, right);
    *test = {ConditionFor(operand.joiner), left, right};
    return left;
  }

  // The operands of a logical run before `end`.
  SCRIPTENGINE_NOINLINE void ShortCircuit(const Node& run, const Node* end, bool truth, LabelId label) {
    const bool decisive = run.first->next->joiner == Token::OrOr;
    const LabelId decided = truth == decisive ? label : NewLabel();
    const Node* operand = run.first;
    for (; operand->next != end; operand = operand->next) BranchIf(*operand, decisive, decided);
    BranchIf(*operand, truth, label);
    if (decided != label) Bind(decided);
  }

  SCRIPTENGINE_NOINLINE Operand Truth(const Node& node) {
    const Operand value = Evaluate(node);
    const Token joiner = node.form == Form::Run ? node.first->next->joiner : Token::End;
    if (IsLogical(joiner) || IsComparison(joiner) || (node.form == Form::Unary && node.operation == Token::Not))
      return value;
    return Compare(Condition::NotEqual, value, Constant(value.type, 0));
  }

  // From the first operand that holds a call on, each operator has a call on one side and evaluates both.
  SCRIPTENGINE_NOINLINE Operand Logical(const Node& run) {
    const Node* eager = run.first;
    while (eager && !(eager->effects & kCalls)) eager = eager->next;
    if (eager == run.first->next) eager = run.first;
    const Operator operation = OperatorFor(run.first->next->joiner);
    Operand result;
    for (const std::size_t first = ListOperands(eager); pending_.size() > first; pending_.pop_back()) {
      const Operand truth = Truth(*pending_.back().node);
      result = result ? Binary(operation, result, truth) : truth;
    }
    if (eager == run.first) return result;
    const Operand lazy = NewRegister(Scalar::I32);
    const LabelId done = NewLabel();
    Move(lazy, Constant(0));
    ShortCircuit(run, eager, false, done);
    Move(lazy, Constant(1));
    Bind(done);
    return result ? Binary(operation, result, lazy) : lazy;
  }

  CallCode calls_;
  Vector<Pending> pending_;  // The operands of the runs that are being compiled, innermost last.
};

}  // namespace scriptengine::detail::daedalus

// ---- daedalus/locals.h ----
// Decides which locals must stay in memory. A local keeps its value between calls, but if every path writes it before
// reading it nobody can tell, and it lives in a register.

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace scriptengine::detail::daedalus {

constexpr bool Leaves(Form form) { return form == Form::Return || form == Form::Break || form == Form::Continue; }

class KeptLocals {
 public:
  // Sets Symbol::inMemory.
  static void Mark(Symbol& owner, const Node& block, Memory& memory) {
    KeptLocals finder(memory);
    const std::uint32_t parameters = owner.kind == Kind::Function ? owner.count : 0;
    for (Symbol& local : Inside(owner)) {
      finder.written_.push_back(local.index < parameters);
      if (local.kind == Kind::Constant ? local.changes : local.isArray) local.inMemory = true;
    }
    if (owner.first) finder.Statement(block);
  }

 private:
  explicit KeptLocals(Memory& memory) : written_(memory), trail_(memory) {}

  // Whether the statement after it can be reached.
  bool Statement(const Node& node) {
    if (node.form == Form::If) return Chain(node);
    if (node.form == Form::Block) {
      for (const Node& inner : Inside(node)) {
        if (!Statement(inner)) return false;
      }
    } else if (node.form == Form::While) {
      Reads(*node.first);
      const std::size_t mark = trail_.size();
      Statement(*node.second);
      Undo(mark);
    } else if (node.form == Form::Assign && node.operation == Token::Assign && IsPlainLocal(*node.first)) {
      Reads(*node.second);
      Write(node.first->symbol->index);
    } else {
      Reads(node);
    }
    return !Leaves(node.form);
  }

  // After a chain, a local is written if each arm that ends there wrote it, and one of them must be taken.
  bool Chain(const Node& chain) {
    Vector<std::uint32_t> common(trail_.get_allocator());
    const std::size_t mark = trail_.size();
    bool reached = false;
    bool hasElse = false;
    for (const Node& arm : Inside(chain)) {
      hasElse = !arm.first;
      if (arm.first) Reads(*arm.first);
      if (Statement(*arm.second) && !arm.runsOn) {
        if (!reached) common.assign(trail_.begin() + static_cast<std::ptrdiff_t>(mark), trail_.end());
        reached = true;
        common.erase(
            std::remove_if(common.begin(), common.end(), [&](std::uint32_t local) { return !written_[local]; }),
            common.end());
      }
      Undo(mark);
    }
    if (!hasElse) return true;
    for (const std::uint32_t local : common) Write(local);
    return reached;
  }

  static bool IsPlainLocal(const Node& access) { return access.symbol->isLocal && !access.first && !access.second; }

  void Reads(const Node& node) {
    Symbol* local = node.form == Form::Access && node.symbol->isLocal ? node.symbol : nullptr;
    if (local && local->kind == Kind::Variable && !written_[local->index]) local->inMemory = true;
    for (const Node& inner : Inside(node)) Reads(inner);
    if (node.second) Reads(*node.second);
  }

  void Write(std::uint32_t local) {
    if (!written_[local]) trail_.push_back(local);
    written_[local] = 1;
  }

  void Undo(std::size_t mark) {
    for (; trail_.size() > mark; trail_.pop_back()) written_[trail_.back()] = 0;
  }

  Vector<std::uint8_t> written_;  // On every path to here.
  Vector<std::uint32_t> trail_;   // Those, in the order of their first writes.
};

}  // namespace scriptengine::detail::daedalus

// ---- daedalus/body_code.h ----
// The code of one function, prototype or instance: its statements, and what it does on the way in and out.

#include <cstdint>

namespace scriptengine::detail::daedalus {

class BodyCode {
 public:
  // Each local that is in memory has its cell, and so has the owner if it `IsGuarded`.
  static void Build(Unit& unit, Code& routine, const Node& block, Body& body) {
    // How many root slots the way in must reserve is known only at the end.
    const std::uint32_t roots = BodyCode(unit, routine, block, body, 0).Write();
    if (roots == 0) return;
    body = Body(unit.state.GetMemory());
    BodyCode(unit, routine, block, body, roots).Write();
  }

  // Whether it must notice being entered again.
  static bool IsGuarded(const Symbol& owner, const Node& block) {
    bool keeps = false;
    for (const Symbol& local : Inside(owner)) keeps = keeps || local.inMemory;
    return keeps && (block.effects & kCollects);
  }

 private:
  struct Loop {
    LabelId next;
    LabelId end;
    bool continued;
  };

  BodyCode(Unit& unit, Code& routine, const Node& block, Body& body, std::uint32_t roots)
      : code_(unit, body, routine.symbol->kind == Kind::Function),
        routine_(routine),
        owner_(*routine.symbol),
        block_(block),
        result_(owner_.kind == Kind::Function ? owner_.type : DataType::Void),
        reserved_(roots),
        guarded_(IsGuarded(owner_, block)),
        mayCheckOnce_(owner_.kind == Kind::Function),
        rootOf_(unit.state.GetMemory()) {}

  bool HasEpilogue() const { return guarded_ || reserved_ > 0; }

  std::uint32_t Write() {
    code_.At(owner_.position);
    for (const Symbol& local : Inside(owner_)) {
      const Scalar type = ScalarFor(local.type);
      const bool inRegister = local.kind == Kind::Variable && !local.inMemory;
      code_.registers.push_back(local.index < routine_.parameterCount ? code_.NewParameter(type)
                                : inRegister                          ? code_.NewRegister(type)
                                                                      : Operand());
      const bool rooted = inRegister && local.changes && IsCollected(local.type) && (block_.effects & kCollects);
      rootOf_.push_back(rooted ? code_.NewRoot() : kNoRoot);
    }
    Prologue();
    if (Statement(block_)) Return(result_ == DataType::Void ? Operand() : code_.Zero(result_), true);
    if (HasEpilogue()) Epilogue();
    return code_.mostRoots;
  }

  Address RootTop() const { return {Constant(&code_.state.roots.top)}; }
  Operand RootBytes() const { return Constant(kPointerScalar, reserved_ * sizeof(void*)); }
  Address Guard() const { return {Constant(&CellOf(owner_).activeIn)}; }

  void Prologue() {
    if (reserved_ > 0) {
      const Operand top = code_.Binary(Operator::Add, code_.Load(kPointerScalar, RootTop()), RootBytes());
      const Operand limit = code_.Load(kPointerScalar, {Constant(&code_.state.roots.limit)});
      code_.SeldomUnless(Condition::LessEqual, top, limit, [&] {
        code_.Assign(top, code_.Help<GrowRoots>(Constant(&code_.state), Constant(reserved_)));
      });
      code_.Store(RootTop(), top);
    }
    if (guarded_) {
      outer_ = code_.Load(kPointerScalar, Guard());
      IfEnteredAgain([&] { code_.Help<SaveLocals>(Constant(&code_.state), Constant(&routine_)); },
                     [&] { code_.Store(Guard(), code_.Load(kPointerScalar, {Constant(&code_.runtime.scope)})); });
    }
    for (const Symbol& local : Inside(owner_)) {
      if (local.index >= routine_.parameterCount || !local.inMemory) continue;
      code_.Store({Constant(CellOf(local).At(0))}, std::exchange(code_.registers[local.index], {}));
    }
    if (!HasEpilogue()) return;
    exit_ = code_.NewLabel();
    if (result_ != DataType::Void) returned_ = code_.NewRegister(ScalarFor(result_));
  }

  void Epilogue() {
    code_.Bind(exit_);
    if (guarded_) {
      IfEnteredAgain([&] { code_.Help<RestoreLocals, Failing::Never>(Constant(&code_.runtime)); },
                     [&] { code_.Store(Guard(), Constant(kPointerScalar, 0)); });
    }
    if (reserved_ > 0) {
      code_.Store(RootTop(), code_.Binary(Operator::Subtract, code_.Load(kPointerScalar, RootTop()), RootBytes()));
    }
    code_.Return(returned_);
  }

  template <class Again, class First>
  void IfEnteredAgain(Again again, First first) {
    const LabelId outermost = code_.NewLabel();
    const LabelId done = code_.NewLabel();
    code_.Branch(Condition::Equal, outer_, Constant(kPointerScalar, 0), outermost);
    again();
    code_.Jump(done);
    code_.Bind(outermost);
    first();
    code_.Bind(done);
  }

  void Return(Operand value, bool atEnd = false) {
    if (!HasEpilogue()) return code_.Return(value);
    if (value) code_.Assign(returned_, value);
    if (!atEnd) code_.Jump(exit_);
  }

  // Whether the statement after it can be reached. It agrees with KeptLocals, so neither sees dead code.
  bool Statement(const Node& node) {
    if (SCRIPTENGINE_UNLIKELY(code_.gauge.IsSpent())) return code_.runtime.Fail(code_.gauge.Refusal()), false;
    switch (node.form) {
      case Form::Block: return Statements(node.first, nullptr);
      case Form::If: return Chain(node);
      case Form::While: While(node); break;
      case Form::Assign: Assign(node); break;
      case Form::Return: Return(node.first ? code_.Evaluate(*node.first) : Operand()); break;
      case Form::Break: code_.Jump(loop_->end); break;
      case Form::Continue:
        loop_->continued = true;
        code_.Jump(loop_->next);
        break;
      default: code_.Evaluate(*node.first);
    }
    return !Leaves(node.form);
  }

  static bool KeepsReferences(const Node& statement) { return !(statement.effects & (kCollects | kRebinds)); }

  bool Statements(const Node* statement, const Node* end) {
    while (statement != end) {
      const Node* first = std::exchange(statement, statement->next);
      const bool checksOnce = mayCheckOnce_ && (first->effects & kUsesMember) && KeepsReferences(*first);
      while (checksOnce && statement != end && KeepsReferences(*statement)) statement = statement->next;
      if (!(checksOnce ? CheckOnce(first, statement) : Statement(*first))) return false;
    }
    return true;
  }

  // Writes the statements twice: without checks of references, for when they all pass at the start, and with them.
  SCRIPTENGINE_NOINLINE bool CheckOnce(const Node* first, const Node* end) {
    constexpr std::uint32_t kWorthwhile = 2;
    std::uint32_t saved = 0;
    for (const Node* statement = first; statement != end; statement = statement->next) {
      saved += code_.places.Survey(*statement);
    }
    mayCheckOnce_ = false;
    const LabelId general = code_.NewLabel();
    saved >= kWorthwhile ? code_.places.CheckSurveyed(general) : code_.places.ForgetSurveyed();
    const bool goesOn = Statements(first, end);
    code_.places.ForgetSurveyed();
    if (saved >= kWorthwhile) {
      const LabelId done = code_.NewLabel();
      if (goesOn) code_.Jump(done);
      code_.Seldom(general, [&] { Statements(first, end); });
      if (goesOn) code_.Bind(done);
    }
    mayCheckOnce_ = true;
    return goesOn;
  }

  SCRIPTENGINE_NOINLINE bool Chain(const Node& chain) {
    const LabelId end = code_.NewLabel();
    bool reached = false;
    for (const Node& arm : Inside(chain)) {
      const LabelId next = arm.next ? code_.NewLabel() : end;
      if (arm.first) code_.BranchIf(*arm.first, false, next);
      const bool goesToEnd = Statement(*arm.second) && !arm.runsOn;
      if (goesToEnd && arm.next) code_.Jump(end);
      if (arm.next) code_.Bind(next);
      reached = reached || goesToEnd || (!arm.next && arm.first);
    }
    if (reached) code_.Bind(end);
    return reached;
  }

  // The test stands before the loop and again at its foot, so a round takes one branch.
  SCRIPTENGINE_NOINLINE void While(const Node& node) {
    const LabelId top = code_.NewLabel();
    Loop loop = {code_.NewLabel(), code_.NewLabel(), false};
    code_.BranchIf(*node.first, false, loop.end);
    code_.Bind(top);
    Loop* const outer = std::exchange(loop_, &loop);
    const bool goesOn = Statement(*node.second);
    loop_ = outer;
    if (loop.continued) code_.Bind(loop.next);
    if (goesOn || loop.continued) code_.BranchIf(*node.first, true, top);
    code_.Bind(loop.end);
  }

  SCRIPTENGINE_NOINLINE void Assign(const Node& node) {
    const Node& target = *node.first;
    const std::uint32_t held = code_.roots;
    Operand value = code_.Evaluate(*node.second);
    if (target.effects & kCollects) code_.Hold(*node.second, value);
    const PlaceCode::Place place = code_.places.Locate(target);
    if (node.operation != Token::Assign) {
      value = code_.Apply(node.operation, node.joinerPosition, code_.places.Read(place), value);
    }
    code_.places.Write(place, value);
    code_.roots = held;
    if (place.symbol->isLocal && rootOf_[place.symbol->index] != kNoRoot) {
      code_.StoreRoot(rootOf_[place.symbol->index], place.address.base);
    }
  }

  static constexpr std::uint32_t kNoRoot = ~std::uint32_t{0};

  ExpressionCode code_;
  Code& routine_;
  const Symbol& owner_;
  const Node& block_;
  DataType result_;
  std::uint32_t reserved_;
  bool guarded_;
  bool mayCheckOnce_;
  Vector<std::uint32_t> rootOf_;  // Each local's slot.
  Loop* loop_ = nullptr;
  LabelId exit_ = 0;
  Operand returned_;
  Operand outer_;  // The run that was inside this body already, or null.
};

}  // namespace scriptengine::detail::daedalus

// ---- daedalus/names.h ----
// Looks a name up from inside a body: local, member of the class being initialised, global, registered name.

#include <string>
#include <string_view>

namespace scriptengine::detail::daedalus {

class Names {
 public:
  // Without `imports`, only the registered names that have been found before are seen.
  Names(Unit& unit, Imports* imports) : locals(unit.state.GetMemory()), unit_(unit), imports_(imports) {}

  // Null for the top level of a file.
  void Enter(Symbol* body) {
    owner_ = body;
    initialised_ = body && body->kind != Kind::Function ? body->ofClass : nullptr;
    locals.Open(body);
  }

  Symbol* Owner() const { return owner_; }
  Symbol* Initialised() const { return initialised_; }

  Symbol* FindInBody(std::string_view name) const {
    Symbol* local = locals.Find(name);
    return local ? local : unit_.MemberOf(initialised_, name);
  }

  Symbol* FindOutside(std::string_view name, Position position) const {
    if (Symbol* global = unit_.Global(name)) return global;
    if (Symbol* const* imported = unit_.imports.Find(name)) return *imported;
    return imports_ ? imports_->Import(name, position) : nullptr;
  }

  SCRIPTENGINE_COLD std::string Unknown(std::string_view name, bool inConstant) const {
    NearestName nearest(name);
    for (const Symbol* local = owner_ ? owner_->first : nullptr; local; local = local->next) {
      nearest.Consider(local->Name());
    }
    OfferMembers(initialised_, nearest);
    unit_.globals.ForEach([&](std::string_view known, const Symbol*) { nearest.Consider(known); });
    unit_.runtime.heap.ForEach(unit_.state.environment, [&](const Value& key, const Value&) {
      if (key.tag == Tag::String) nearest.Consider(static_cast<const String*>(key.object)->View());
    });
    std::string advice = nearest.Suggestion();
    if (inConstant) advice += " (a constant can only use what is declared before it)";
    if (advice.empty()) advice = "; declare it, or have the host register it before compiling";
    if (IsDigit(name[0])) advice = "; it is no number, since integers are decimal and a float has a point";
    return Join("unknown name ", Quote(name), advice);
  }

  SCRIPTENGINE_COLD static std::string NoMember(const Symbol& ofClass, std::string_view name) {
    NearestName nearest(name);
    OfferMembers(&ofClass, nearest);
    return Join("the class ", Quote(ofClass.Name()), " has no member ", Quote(name), nearest.Suggestion());
  }

  Scope locals;

 private:
  static void OfferMembers(const Symbol* ofClass, NearestName& nearest) {
    for (; ofClass; ofClass = ofClass->parent) {
      for (const Symbol& member : Inside(*ofClass)) nearest.Consider(member.Name());
    }
  }

  Unit& unit_;
  Imports* imports_;
  Symbol* owner_ = nullptr;
  Symbol* initialised_ = nullptr;
};

}  // namespace scriptengine::detail::daedalus

// ---- daedalus/checker.h ----
// Resolves the names in a tree and gives each node its type and effects. It runs on every body when the program is
// compiled, and again, silently and with the same outcome, when a body's code is made.

#include <algorithm>
#include <string>
#include <utility>

namespace scriptengine::detail::daedalus {

class Checker {
 public:
  Checker(Unit& unit, Pool<Node>& nodes, Imports* imports, CompileLog* log)
      : names(unit, imports), gauge(unit.runtime), unit_(unit), nodes_(nodes), log_(log) {}

  // False if the parser or the checker ran out of native stack.
  bool Body(Symbol& owner, Node& block) {
    names.Enter(&owner);
    if (!gauge.IsSpent()) Statement(block);
    return !gauge.IsSpent();
  }

  // Checks an expression that must give this type. `what` and `name` word its use.
  void Require(Node& node, DataType type, Symbol* ofClass, const char* what, std::string_view name = {}) {
    Expression(node);
    if (!Coerce(node, type, ofClass)) Mismatch(node, type, ofClass, Join(what, name.empty() ? "" : Quote(name)));
  }

  Names names;
  StackGauge gauge;
  bool declaring = false;   // The rest of the program has not been read yet.
  bool incomplete = false;  // A syntax error may have hidden a declaration, so an unknown name proves nothing.

 private:
  template <class... Pieces>
  SCRIPTENGINE_COLD void Error(Position position, const Pieces&... pieces) {
    if (log_) log_->Error(position, Join(pieces...));
  }
  template <class... Pieces>
  SCRIPTENGINE_COLD void Warn(Position position, const Pieces&... pieces) {
    if (log_ && log_->WantsWarnings()) log_->Warning(position, Join(pieces...));
  }

  void Statement(Node& node) {
    if (SCRIPTENGINE_UNLIKELY(gauge.IsSpent())) return;
    switch (node.form) {
      case Form::Assign: Assignment(node); break;
      case Form::Return: Return(node); break;
      case Form::Evaluate:
        Expression(*node.first);
        if (node.first->type == DataType::Dynamic) node.first->type = node.first->wanted = DataType::Void;
        break;
      case Form::Break:
      case Form::Continue:
        if (loops_ == 0) Error(node.position, Quote(node.text), " is not inside a loop");
        break;
      case Form::Arm:
      case Form::While:
        if (node.first) Expression(*node.first), Truth(*node.first);
        loops_ += node.form == Form::While;
        Statement(*node.second);
        loops_ -= node.form == Form::While;
        break;
      default:
        for (Node& inner : Inside(node)) Statement(inner);
    }
    Gather(node);
  }

  SCRIPTENGINE_COLD void TooDeep(Node& node) {
    node.type = DataType::Mistake;
    if (log_) log_->Error(node.position, gauge.Refusal());
  }

  SCRIPTENGINE_COLD void Unknown(const Node& node) {
    if (incomplete || !log_ || log_->Stopped()) return;
    Error(node.position, names.Unknown(node.text, declaring));
  }

  SCRIPTENGINE_COLD static std::string Described(const Node& node) {
    if (node.form == Form::Null) return "NULL";
    if (node.type == DataType::Void) return Join("a call of ", Quote(node.text), ", which gives no value");
    return std::string(TypeName(node.type, node.ofClass));
  }

  SCRIPTENGINE_COLD void Mismatch(const Node& node, DataType type, const Symbol* ofClass, std::string_view what) {
    Error(node.position, what, ": expected ", TypeName(type, ofClass), ", but got ", Described(node),
          node.type == DataType::Float && IsInteger(type) ? "; only a host function can make an int of a float" : "");
  }

  SCRIPTENGINE_COLD void NotANumber(Position position, const Node& operand, const char* wanted) {
    Error(position, "this operator takes ", wanted, ", but got ", Described(operand),
          operand.type == DataType::String ? "; only a host function can join or order strings" : "");
  }

  static void Gather(Node& node) {
    for (const Node& inner : Inside(node)) node.effects |= inner.effects;
    if (node.second) node.effects |= node.second->effects;
  }

  static void SetType(Node& node, DataType type, Symbol* ofClass = nullptr) {
    node.type = type;
    node.ofClass = ofClass;
  }

  static void BecomeNumber(Node& node, Symbol& symbol) {
    node.form = Form::Number;
    node.type = node.wanted = DataType::Func;
    node.symbol = &symbol;
    node.bits = ToSlot(symbol.number);
    node.effects = 0;
  }

  static bool Coerce(Node& node, DataType type, const Symbol* ofClass = nullptr) {
    if (node.type == DataType::Mistake || type == DataType::Mistake) return true;
    if (node.type == DataType::Dynamic) node.type = type;
    node.wanted = type;
    if (node.type != DataType::Reference) return Converts(node.type, type);
    if (type == DataType::Reference) return !ofClass || !node.ofClass || DerivesFrom(node.ofClass, ofClass);
    if (!IsInteger(type) || node.form == Form::Null) return false;
    if (node.form == Form::Access && !node.first && node.symbol->number != 0) {
      node.symbol->inMemory = true;
      BecomeNumber(node, *node.symbol);
    }
    return true;
  }

  void Truth(Node& node) {
    if (node.type == DataType::Reference) {
      Error(node.position, "a reference is no condition; compare it with NULL");
    } else if (node.type != DataType::Float && !Coerce(node, DataType::Int)) {
      Mismatch(node, DataType::Int, nullptr, "a condition");
    }
  }

  // Gives Int, Float or Mistake.
  DataType Arithmetic(Node& node, bool takesFloat) {
    if (node.type == DataType::Mistake || (takesFloat && node.type == DataType::Float)) return node.type;
    if (Coerce(node, DataType::Int)) return DataType::Int;
    NotANumber(node.position, node, takesFloat ? "numbers" : "ints");
    return DataType::Mistake;
  }

  void Expression(Node& node) {
    if (SCRIPTENGINE_UNLIKELY(gauge.IsSpent())) return TooDeep(node);
    switch (node.form) {
      case Form::Text: node.type = DataType::String; break;
      case Form::Null: node.type = DataType::Reference; break;
      case Form::Access: Access(node); break;
      case Form::Call: Call(node); break;
      case Form::Run: Run(node); break;
      case Form::Unary:
        Expression(*node.first);
        if (node.operation == Token::Not) Truth(*node.first);
        node.type =
            node.operation == Token::Not ? DataType::Int : Arithmetic(*node.first, node.operation != Token::Tilde);
        break;
      default: break;
    }
    node.wanted = node.type;
    Gather(node);
  }

  void Run(Node& run) {
    for (Node& operand : Inside(run)) Expression(operand);
    run.type = DataType::Int;
    if (IsLogical(run.first->next->joiner)) {
      for (Node& operand : Inside(run)) Truth(operand);
    } else {
      Combine(run);
    }
  }

  SCRIPTENGINE_NOINLINE void Combine(Node& run) {
    Node& left = *run.first;
    Node* operand = left.next;
    if (IsComparison(operand->joiner) && Compares(left, *operand)) {
      operand = operand->next;
    } else {
      if (left.type == DataType::Dynamic && operand->type == DataType::Float) Coerce(left, DataType::Float);
      run.type = Arithmetic(left, TakesFloat(operand->joiner));
    }
    for (; operand; operand = operand->next) {
      const Token joiner = operand->joiner;
      if (run.type == DataType::Float && !TakesFloat(joiner)) {
        Error(operand->joinerPosition, "this operator takes ints, but got float");
        run.type = DataType::Mistake;
      }
      if (run.type == DataType::Mistake) return;
      if (operand->type == DataType::Dynamic) Coerce(*operand, run.type);
      run.type = std::max(run.type, Arithmetic(*operand, TakesFloat(joiner)));
      if (IsComparison(joiner)) run.type = DataType::Int;
      if (joiner == Token::Slash || joiner == Token::Percent) run.effects |= kMayFail;
    }
  }

  static bool TakesFloat(Token joiner) {
    return IsComparison(joiner) || (joiner >= Token::Plus && joiner <= Token::Slash);
  }

  // Whether it is a comparison of something other than numbers.
  bool Compares(Node& left, Node& right) {
    const bool equality = right.joiner == Token::Equal || right.joiner == Token::NotEqual;
    const bool withNull = left.form == Form::Null || right.form == Form::Null;
    if (!equality || (!withNull && left.type != DataType::String && right.type != DataType::String)) {
      if (left.type == DataType::Reference && right.type == DataType::Reference && !withNull) {
        Warn(right.joinerPosition, "this compares the numbers of two symbols, not the objects that they refer to");
      }
      return false;
    }
    const DataType type = withNull ? DataType::Reference : DataType::String;
    for (Node* side : {&left, &right}) {
      if (!Coerce(*side, type)) Mismatch(*side, type, nullptr, "a comparison");
      if (withNull) side->wanted = DataType::Presence;
    }
    return true;
  }

  SCRIPTENGINE_NOINLINE bool Resolve(Node& node, bool isTarget) {
    Symbol* symbol = node.operation == Token::This ? unit_.thisSymbol : names.FindInBody(node.text);
    const bool inInstance = names.Initialised() && names.Owner()->kind == Kind::Instance;
    if (!symbol && inInstance && IsWord(node.text, "SELF") && (node.first || !isTarget)) symbol = unit_.thisSymbol;
    if (!symbol) symbol = names.FindOutside(node.text, node.position);
    if (!symbol && inInstance && isTarget && node.first && unit_.MemberOf(names.Initialised(), node.first->text)) {
      Warn(node.position, Quote(node.text), " is not declared, so this sets the instance's own member");
      symbol = unit_.thisSymbol;
    }
    if (!symbol) return Unknown(node), false;
    if (symbol == unit_.thisSymbol && !names.Initialised()) {
      return Error(node.position, "'this' exists only in the body of a prototype or an instance"), false;
    }
    if (symbol->kind == Kind::Member) {  // A bare member is a member of `this`.
      Node& member = nodes_.New();
      member.form = Form::Member;
      member.position = node.position;
      member.text = node.text;
      member.symbol = symbol;
      member.next = std::exchange(node.first, &member);
      symbol = unit_.thisSymbol;
    }
    node.symbol = symbol;
    SetType(node, symbol->type, symbol == unit_.thisSymbol ? names.Initialised() : symbol->ofClass);
    return true;
  }

  void Access(Node& node, bool isTarget = false) {
    if (node.second) Require(*node.second, DataType::Int, nullptr, "an index");
    if (!Resolve(node, isTarget)) return;
    Symbol& symbol = *node.symbol;
    if (!symbol.HoldsValue()) return NameAsNumber(node, isTarget);
    if (symbol.external && symbol.object && IsCollected(symbol.type)) node.effects |= kCollects | kMayFail;
    for (Node& member : Inside(node)) {
      if (node.type != DataType::Mistake) Member(node, member);
    }
    if (node.type != DataType::Mistake && node.second) Index(node);
  }

  SCRIPTENGINE_NOINLINE void NameAsNumber(Node& node, bool isTarget) {
    Symbol& symbol = *node.symbol;
    if (symbol.kind == Kind::Class || isTarget || node.first || node.second) {
      Error(node.position, Quote(node.text), " is ", KindName(symbol.kind), ", not a variable");
    } else if (symbol.number != 0) {
      return BecomeNumber(node, symbol);
    } else if (symbol.type != DataType::Mistake) {
      Error(node.position, Quote(node.text),
            " is the host's function; call it, or declare it extern to give it a number");
    }
    node.type = DataType::Mistake;
  }

  SCRIPTENGINE_NOINLINE void Member(Node& access, Node& member) {
    member.ofClass = access.ofClass;
    if (access.type != DataType::Reference || !access.ofClass) {
      Error(member.position, "only a reference of some class has members, but this is of type ", Described(access));
    } else if (member.symbol || (member.symbol = unit_.MemberOf(access.ofClass, member.text))) {
      access.effects |= kMayFail | kUsesMember;
      if (member.symbol->type == DataType::String && !unit_.state.bound.empty()) access.effects |= kCollects;
      return SetType(access, member.symbol->type, member.symbol->ofClass);
    } else if (!incomplete) {
      Error(member.position, Names::NoMember(*access.ofClass, member.text));
    }
    access.type = DataType::Mistake;
  }

  SCRIPTENGINE_NOINLINE void Index(Node& node) {
    const Symbol& array = TargetOf(node);
    const Node& index = *node.second;
    if (!array.isArray) return Error(index.position, Quote(array.Name()), " is not an array");
    node.effects |= kMayFail;
    if (index.form == Form::Number && FromSlot<std::uint32_t>(index.bits) >= array.count && !declaring) {
      Warn(index.position, "this index is out of range for an array of ", array.count);
    }
  }

  SCRIPTENGINE_NOINLINE Symbol* Callee(const Node& call) {
    // A local or member may share its name with a function: only a function can be called.
    Symbol* symbol = unit_.Aliased(names.FindInBody(call.text));
    if (symbol && symbol->kind == Kind::Function) return symbol;
    if (Symbol* outer = unit_.Aliased(names.FindOutside(call.text, call.position))) symbol = outer;
    if (!symbol) return Unknown(call), nullptr;
    if (symbol->type == DataType::Mistake) return nullptr;
    if (symbol->kind == Kind::Function) return symbol;
    Error(call.position, Quote(call.text), " is ", KindName(symbol->kind), ", not a function",
          symbol->type == DataType::Func ? "; only the host can call a func value" : "");
    return nullptr;
  }

  void Call(Node& call) {
    for (Node& argument : Inside(call)) Expression(argument);
    call.effects = kCalls | kCollects | kMayFail;
    if ((call.symbol = Callee(call))) Arguments(call);
  }

  SCRIPTENGINE_NOINLINE void Arguments(Node& call) {
    const Symbol& function = *call.symbol;
    SetType(call, function.type, function.ofClass);
    const TypedFunction* typed = function.external ? AsTypedFunction(HostValueOf(function)) : nullptr;
    const Signature* signature = typed ? typed->signature : nullptr;
    const bool declared = function.number != 0;
    std::uint32_t count = 0;
    for (const Node* argument = call.first; argument; argument = argument->next) ++count;
    const std::uint32_t wanted = declared ? function.count : signature ? signature->count : count;
    const bool open = !declared && signature && signature->variadic;
    if (open ? count < wanted || count > kMostSlots : count != wanted) {
      return Error(call.position, "expected ", Plural(wanted, "argument"), ", but got ", count, " in a call of ",
                   declared ? Declaration(function) : SignatureText(call.text, *signature));
    }
    const Symbol* parameter = function.first;
    std::uint32_t index = 0;
    for (Node& argument : Inside(call)) {
      const Type* host = signature && index < signature->count ? signature->parameters[index] : nullptr;
      Argument(call, argument, ++index, parameter, host);
      if (parameter) parameter = parameter->next;
    }
  }

  void Argument(const Node& call, Node& argument, std::uint32_t ordinal, const Symbol* parameter, const Type* host) {
    const auto what = [&] { return Join("argument ", ordinal, " of ", Quote(call.text)); };
    DataType type = parameter ? parameter->type : host ? DataTypeOf(*host, Toward::Host) : argument.type;
    if (type == DataType::Void && host)
      return Error(argument.position, what(), ": no Daedalus value is a ", TypeText(*host));
    if (type == DataType::Void || (type == DataType::Dynamic && TypedCallee(*call.symbol))) type = DataType::Int;
    const Symbol* ofClass = parameter ? parameter->ofClass : nullptr;
    if (!Coerce(argument, type, ofClass)) return Mismatch(argument, type, ofClass, what());
    if (!host && type == DataType::Reference && TypedCallee(*call.symbol)) {
      return Error(argument.position, what(), ": a reference cannot go in '...'");
    }
    if (!host || !log_) return;
    if (type == DataType::Reference && argument.ofClass)
      NotePointerUse({argument.ofClass, host->element, argument.position});
    const Symbol* callback =
        host->kind == TypeKind::Callback && argument.form == Form::Number ? argument.symbol : nullptr;
    if (callback && (callback->kind != Kind::Function || !Matches(*callback, *host->signature, Toward::Script))) {
      Error(argument.position, what(), ": ", Quote(callback->Name()), " is not a ", TypeText(*host));
    }
  }

  void NotePointerUse(const PointerUse& use) {
    for (const PointerUse& known : unit_.pointerUses) {
      if (known.ofClass == use.ofClass && known.element == use.element) return;
    }
    if (!IsRawInstance(*use.element)) unit_.pointerUses.push_back(use);
  }

  void Assignment(Node& node) {
    Node& target = *node.first;
    Node& value = *node.second;
    Access(target, true);
    Gather(target);
    target.wanted = target.type;
    if (target.type == DataType::Mistake) return Expression(value);
    Symbol& symbol = TargetOf(target);
    if (&symbol == unit_.thisSymbol || !IsWritable(symbol)) {
      Error(target.position, Quote(target.text), " cannot be assigned to",
            symbol.IsFixed() ? "; the host registered a constant, and a variable is registered by its address" : "");
    } else if (symbol.IsFixed()) {
      Warn(target.position, Quote(target.text), " is a constant; since it is assigned to, it becomes a variable");
    }
    symbol.changes = true;
    if (target.type == DataType::Reference) node.effects |= kRebinds;
    if (node.operation != Token::Assign && IsCollected(target.type)) {
      return NotANumber(node.joinerPosition, target, "numbers");
    }
    if (target.type == DataType::Func && value.form == Form::Call && !value.first) {
      Symbol* function = Callee(value);
      if (!function) return;
      if (function->type != DataType::Func && function->number != 0) return BecomeNumber(value, *function);
    }
    Expression(value);
    if (!Coerce(value, target.type, target.ofClass)) {
      Mismatch(value, target.type, target.ofClass, Join("the value for ", Quote(symbol.Name())));
    }
  }

  void Return(Node& node) {
    const Symbol& owner = *names.Owner();
    const DataType type = owner.kind == Kind::Function ? owner.type : DataType::Void;
    if (type == DataType::Void) {
      if (node.first) Error(node.first->position, Quote(owner.Name()), " returns no value");
    } else if (node.first) {
      Require(*node.first, type, owner.ofClass, "the result of ", owner.Name());
    } else if (type != DataType::Mistake) {
      Error(node.position, Quote(owner.Name()), " must return ", TypeName(type, owner.ofClass));
    }
  }

  Unit& unit_;
  Pool<Node>& nodes_;
  CompileLog* log_;
  int loops_ = 0;
};

}  // namespace scriptengine::detail::daedalus

// ---- daedalus/parser.h ----
// Parses expressions and statements into a tree. After a syntax error it says no more until it has found the start of
// another statement, so one mistake gives one message. Only a tree parsed without an error may be used.

#include <string>
#include <string_view>
#include <utility>

namespace scriptengine::detail::daedalus {

class Parser {
 public:
  // Without a log, the text must be known to be well formed.
  Parser(const SourceFile& file, Position from, Pool<Node>& nodes, StackGauge& gauge, CompileLog* log, int mostNesting)
      : lexer_(file, from), nodes_(nodes), log_(log), mostNesting_(mostNesting), gauge_(gauge) {}
  virtual ~Parser() = default;

  Node& Block() {
    Node& block = New(Form::Block);
    if (!Expect(Token::OpenBrace, "'{'") || !Descend()) return block;
    Node** tail = &block.first;
    while (!Is(Token::CloseBrace) && !unclosed_ && !Stopped()) {
      if (Is(Token::End) || AtDeclaration()) {
        if (!abandoned_) Error(lexer_.AfterPrevious(), "expected '}' to close the block");
        unclosed_ = true;
        break;
      }
      for (*tail = Statement(); *tail;) tail = &(*tail)->next;
      if (lost_ && !Stopped()) SkipStatement();
    }
    inFor_ = false;
    Accept(Token::CloseBrace);
    --nesting_;
    return block;
  }

 protected:
  // At `var` or `const` in a body. Locals are declared when the file is first read, so later readings pass over them.
  virtual void Local() {
    while (!Is(Token::Semicolon)) lexer_.Advance();
  }

  bool Is(Token token) const { return lexer_.Kind() == token; }
  bool IsName(std::string_view word) const { return Is(Token::Name) && IsWord(lexer_.Spelling(), word); }
  bool Accept(Token token) { return Is(token) && !lost_ && (lexer_.Advance(), true); }
  bool Expect(Token token, const char* what) { return Accept(token) || (Expected(what), false); }
  bool Stopped() const { return log_ ? log_->Stopped() : gauge_.IsSpent(); }

  Token Peek() const {
    Lexer ahead = lexer_;
    ahead.Advance();
    return ahead.Kind();
  }

  // No statement starts with two names, so this finds the next declaration even where a brace is missing.
  bool AtDeclaration() const {
    const bool keyword =
        IsName("FUNC") || IsName("INSTANCE") || IsName("PROTOTYPE") || IsName("CLASS") || IsName("EXTERN");
    return keyword && Peek() == Token::Name;
  }

  SCRIPTENGINE_COLD void Error(Position position, std::string message) {
    ++syntaxErrors_;
    if (log_) log_->Error(position, std::move(message));
  }

  SCRIPTENGINE_COLD void Expected(const char* what) {
    if (std::exchange(lost_, true) || abandoned_) return;
    if (lastText_.find_first_of("\r\n") != lastText_.npos) {
      // From an unclosed string on, text and code have changed places.
      Error(lastTextPosition_, "this string runs on into the next line; is its closing '\"' missing?");
      lexer_.SkipRest();
    } else if (inFor_) {
      Error(lexer_.Where(), "Daedalus has no 'for' loop; use 'while'");
    } else if (lexer_.Follows("++") || lexer_.Follows("--")) {
      Error(lexer_.AfterPrevious() - 2, kNoIncrement);
    } else if (Is(Token::Bad)) {
      Error(lexer_.Where(), lexer_.Problem());
    } else {
      Error(lexer_.Where(),
            Join("expected ", what, ", but found ", Is(Token::End) ? "the end of the file" : Quote(lexer_.Spelling())));
    }
    abandoned_ = Is(Token::End) || (Is(Token::Bad) && Peek() == Token::End);
  }

  // At the end of a line, parsing goes on as if the semicolon were there.
  void EndStatement() {
    if (lost_ || Accept(Token::Semicolon)) return;
    if (Is(Token::Bad) || (!Is(Token::CloseBrace) && !lexer_.StartsLine())) return Expected("';'");
    Error(lexer_.AfterPrevious(), "expected ';'");
  }

  void SkipStatement() {
    lost_ = false;
    while (inFor_ && !Is(Token::End) && !Is(Token::OpenBrace) && !Is(Token::CloseBrace)) lexer_.Advance();
    while (!Is(Token::End) && !Is(Token::CloseBrace) && !Accept(Token::Semicolon) && !unclosed_ && !Stopped()) {
      if (Is(Token::OpenBrace) && !inList_) {
        Block();
        if (!Is(Token::Else)) break;
      }
      lexer_.Advance();
    }
    if (std::exchange(inList_, false)) Accept(Token::CloseBrace);
  }

  Node& Expression(int weakest = 1) {
    Node* left = &Unary();
    for (int level = 0; !lost_ && (level = PrecedenceOf(lexer_.Kind())) >= weakest;) {
      Node& run = New(Form::Run);
      run.position = left->position;
      run.first = left;
      for (Node* last = left; !lost_ && PrecedenceOf(lexer_.Kind()) == level; last = last->next) {
        const Token joiner = lexer_.Kind();
        const Position position = lexer_.Where();
        lexer_.Advance();
        last->next = &Expression(level + 1);
        last->next->joiner = joiner;
        last->next->joinerPosition = position;
      }
      left = &run;
    }
    return *left;
  }

  Lexer lexer_;
  Pool<Node>& nodes_;
  CompileLog* log_;
  int mostNesting_;
  int syntaxErrors_ = 0;
  bool lost_ = false;       // An error has been reported, and the parser does not know where it is.
  bool inList_ = false;     // Between the braces of a constant array.
  bool unclosed_ = false;   // The open blocks end here, without their braces.
  bool abandoned_ = false;  // An error has swallowed the rest of the file.
  std::string_view lastText_;

 private:
  static constexpr const char* kNoIncrement = "Daedalus has no '++' or '--'; write '+= 1' or '-= 1'";

  Node& New(Form form) {
    Node& node = nodes_.New();
    node.form = form;
    node.position = lexer_.Where();
    return node;
  }

  // A node for the current token, which it consumes.
  Node& Take(Form form) {
    Node& node = New(form);
    node.operation = lexer_.Kind();
    node.text = lexer_.Spelling();
    lexer_.Advance();
    return node;
  }

  bool Descend() { return (++nesting_ <= mostNesting_ && !gauge_.IsSpent()) || (TooDeep(), false); }

  SCRIPTENGINE_COLD void TooDeep() {
    --nesting_;
    ++syntaxErrors_;
    lost_ = true;
    if (!log_) return;
    if (gauge_.IsSpent()) return log_->Error(lexer_.Where(), gauge_.Refusal());
    log_->Error(lexer_.Where(), Join("this nests too deeply (limits.nesting is ", mostNesting_, ")"), ErrorKind::Limit);
  }

  Node& Nested() {
    if (!Descend()) return New(Form::Number);
    Node& inner = Expression();
    --nesting_;
    return inner;
  }

  Node& Number(DataType type, Slot bits) {
    Node& node = Take(Form::Number);
    node.type = type;
    node.bits = bits;
    return node;
  }

  Node& Unary() {
    if (lost_ || Stopped()) return lost_ = true, New(Form::Number);
    switch (lexer_.Kind()) {
      case Token::Integer: return Number(DataType::Int, lexer_.Bits());
      case Token::Float: return Number(DataType::Float, lexer_.Bits());
      case Token::NoFunc: return Number(DataType::Func, ToSlot(-1));
      case Token::Null: return Take(Form::Null);
      case Token::Name:
      case Token::This: return AccessOrCall();
      case Token::Text: {
        Node& node = Take(Form::Text);
        lastText_ = node.text = node.text.substr(1, node.text.size() - 2);
        lastTextPosition_ = node.position;
        return node;
      }
      case Token::OpenParen: {
        lexer_.Advance();
        Node& inner = Nested();
        Expect(Token::CloseParen, Is(Token::Assign) ? "')' (to compare, write '==')" : "')'");
        return inner;
      }
      case Token::Plus:
      case Token::Minus:
      case Token::Not:
      case Token::Tilde: {
        Node& node = Take(Form::Unary);
        if (Descend()) node.first = &Unary(), --nesting_;
        return node;
      }
      default: return Expected("a value"), New(Form::Number);
    }
  }

  Node& AccessOrCall() {
    Node& node = Take(Form::Access);
    Node** tail = &node.first;
    if (node.operation == Token::Name && Accept(Token::OpenParen)) {
      node.form = Form::Call;
      if (Accept(Token::CloseParen)) return node;
      do {
        tail = &(*tail = &Nested())->next;
      } while (Accept(Token::Comma));
      Expect(Token::CloseParen, "',' or ')'");
      return node;
    }
    while (Accept(Token::Dot)) {
      if (!Is(Token::Name)) return Expected("the name of a member"), node;
      tail = &(*tail = &Take(Form::Member))->next;
    }
    if (Accept(Token::OpenBracket)) {
      node.second = &Nested();
      Expect(Token::CloseBracket, "']'");
    }
    return node;
  }

  // A list of statements, which may be empty.
  Node* Statement() {
    lastText_ = {};
    inFor_ = IsName("FOR");
    Node* node = nullptr;
    switch (lexer_.Kind()) {
      case Token::If: return IfChains();
      case Token::OpenBrace: return &Block();
      case Token::While:
        node = &Take(Form::While);
        node->first = &Expression();
        node->second = &Body();
        return node;
      case Token::Semicolon: break;
      case Token::Var:
      case Token::Const: Local(); break;
      case Token::Break: node = &Take(Form::Break); break;
      case Token::Continue: node = &Take(Form::Continue); break;
      case Token::Return:
        node = &Take(Form::Return);
        if (!Is(Token::Semicolon) && !Is(Token::CloseBrace)) node->first = &Expression();
        break;
      default: node = &AssignmentOrExpression();
    }
    EndStatement();
    return node;
  }

  Node& AssignmentOrExpression() {
    Node& node = New(Form::Evaluate);
    node.first = &Expression();
    if (lost_) return node;
    const Node& whole = *node.first;
    if (whole.form == Form::Unary && whole.operation >= Token::Plus && whole.first->operation == whole.operation &&
        log_) {
      log_->Warning(node.position, kNoIncrement);
    }
    if (IsAssignment(lexer_.Kind())) {
      if (node.first->form != Form::Access) Error(node.position, "only a variable or a member can be assigned to");
      node.form = Form::Assign;
      node.operation = lexer_.Kind();
      node.joinerPosition = lexer_.Where();
      lexer_.Advance();
      node.second = &Expression();
    } else if (Is(Token::Name) && node.first->form == Form::Access && !lexer_.StartsLine()) {
      Expected("';' (a declaration starts with 'var' or 'const')");
    }
    return node;
  }

  Node& Body() {
    if (!Is(Token::OpenBrace))
      Expected(Is(Token::Assign) ? "'{' (to compare, write '==')" : "'{' (a body needs braces)");
    return Block();
  }

  // Gives the last arm.
  Node& IfChain(Node& chain) {
    for (Node** tail = &chain.first;; tail = &(*tail)->next) {
      Node& arm = *(*tail = &New(Form::Arm));
      if (Accept(Token::If)) arm.first = &Expression();
      arm.second = &Body();
      if (!arm.first || !Accept(Token::Else)) return arm;
    }
  }

  // Chains that follow each other without a semicolon are one chain if the last ends in one.
  Node* IfChains() {
    Node* const first = &New(Form::If);
    for (Node* chain = first; IfChain(*chain).first && Is(Token::If) && !lost_ && !Stopped();) {
      chain = chain->next = &New(Form::If);
    }
    if (!Is(Token::Semicolon) || lost_) return first;
    bool skips = false;
    for (Node* arm = first->first; first->next; arm = arm->next) {
      for (; arm->next; arm = arm->next) skips = skips || !EndsInReturn(*arm->second);
      if (std::exchange(skips, false) && log_) {
        log_->Warning(
            first->next->position,
            "this 'if' joins the chain before it, so that chain's earlier arms skip it; end the chain with ';'");
      }
      arm->runsOn = true;
      arm->next = first->next->first;
      first->next = first->next->next;
    }
    return first;
  }

  static bool EndsInReturn(const Node& block) {
    bool returns = false;
    for (const Node& statement : Inside(block)) returns = statement.form == Form::Return;
    return returns;
  }

  StackGauge& gauge_;
  Position lastTextPosition_ = kNowhere;
  int nesting_ = 0;
  bool inFor_ = false;  // The statement starts with a word that is a loop in C.
};

}  // namespace scriptengine::detail::daedalus

// ---- daedalus/declarations.h ----
// The first reading of a file: declares every symbol, locals too, works out the constants and checks the syntax of
// bodies. A symbol that the previous compile had keeps its number.

#include <algorithm>
#include <cstdint>
#include <limits>
#include <string_view>

namespace scriptengine::detail::daedalus {

class DeclarationParser final : public Parser {
 public:
  DeclarationParser(const SourceFile& file, Unit& unit, const Unit* previous, Pool<Node>& nodes, Checker& checker,
                    Imports& imports, CompileLog& log)
      : Parser(file, file.start, nodes, checker.gauge, &log, unit.runtime.options.limits.nesting),
        unit_(unit),
        previous_(previous),
        checker_(checker),
        imports_(imports),
        folder_(unit, log),
        previousLocals_(unit.state.GetMemory()) {}

  void File() {
    while (!Is(Token::End) && !Stopped()) {
      if (Accept(Token::Semicolon)) continue;
      nodes_.Reset();
      lastText_ = {};
      Declaration();
      Enter(nullptr);
      unclosed_ = false;
      if (lost_) SkipDeclaration();
    }
    if (abandoned_) checker_.incomplete = true;
  }

 private:
  struct Word {
    std::string_view text;
    Position position;
  };
  struct Typed {
    DataType type;
    Symbol* ofClass;
  };

  void Declaration() {
    const bool external = AcceptName("EXTERN");
    if (Is(Token::Var)) return Variables(Kind::Variable, external);
    if (Is(Token::Const)) return Constant(external);
    if (AcceptName("FUNC")) return Function(external);
    if (external) return Expected("'var', 'const' or 'func'");
    if (AcceptName("CLASS")) return Class();
    if (AcceptName("PROTOTYPE")) return Initialiser(Kind::Prototype);
    if (AcceptName("INSTANCE")) return Initialiser(Kind::Instance);
    Expected("a declaration, which starts with var, const, func, class, prototype or instance");
  }

  void Local() override {
    Is(Token::Var) ? Variables(Kind::Variable, false) : Constant(false);
    if (lost_) checker_.incomplete = true;
  }

  // Stops at the next thing that can only start a declaration, or at one that starts a line outside all braces.
  SCRIPTENGINE_COLD void SkipDeclaration() {
    checker_.incomplete = true;
    lost_ = inList_ = false;
    bool typeFollows = false;
    for (int depth = 0; !Is(Token::End); lexer_.Advance()) {
      const bool introduces = Is(Token::Var) || Is(Token::Const);
      if (introduces ? depth <= 0 && lexer_.StartsLine() && !inParameters_ : !typeFollows && AtDeclaration()) break;
      typeFollows = introduces;
      depth += Is(Token::OpenBrace) - Is(Token::CloseBrace);
      if (Is(Token::OpenBrace)) inParameters_ = false;
    }
    inParameters_ = false;
  }

  bool AcceptName(std::string_view word) { return IsName(word) && Accept(Token::Name); }

  Word Name(const char* what = "a name") {
    const Word word = {lexer_.Spelling(), lexer_.Where()};
    Expect(Token::Name, what);
    return word;
  }

  template <class... Pieces>
  SCRIPTENGINE_COLD void Refuse(Position position, const Pieces&... pieces) {
    log_->Error(position, Join(pieces...));
  }

  // The class or body that declarations now belong to.
  void Enter(Symbol* owner) {
    owner_ = owner;
    tail_ = owner ? &owner->first : nullptr;
    checker_.names.Enter(owner && owner->HasCode() ? owner : nullptr);
    if (previous_) previousLocals_.Open(owner ? previous_->Global(owner->Name()) : nullptr);
  }

  Symbol& Declare(Kind kind, Word name, Typed typed) {
    Symbol& symbol = unit_.NewSymbol(kind, name.text, name.position);
    symbol.type = typed.type;
    symbol.ofClass = typed.ofClass;
    if (Symbol* rival = Place(symbol)) {
      rival->type = DataType::Mistake;  // Its uses may mean either.
      Refuse(name.position, Quote(name.text), " is already declared",
             rival->Name() == name.text ? "" : " as " + Quote(rival->Name()), ", at ",
             unit_.sources.FileAt(rival->position).name, ":", unit_.sources.LineAt(rival->position));
    }
    const Symbol* old = !previous_ ? nullptr : owner_ ? previousLocals_.Find(name.text) : previous_->Global(name.text);
    symbol.number = old ? old->number : ++unit_.lastNumber;
    unit_.numbered.push_back(&symbol);
    return symbol;
  }

  // Gives the symbol that already has the name, if any.
  Symbol* Place(Symbol& symbol) {
    if (!owner_) {
      unit_.declared.push_back(&symbol);
      const auto [entry, isNew] = unit_.globals.Insert(symbol.Name(), &symbol);
      return isNew ? nullptr : *entry;
    }
    symbol.parent = owner_;
    tail_ = &(*tail_ = &symbol)->next;
    if (symbol.kind == Kind::Member) {
      Symbol* rival = unit_.MemberOf(owner_, symbol.Name());
      unit_.members[owner_->index].Insert(symbol.Name(), &symbol);
      return rival;
    }
    Scope& locals = checker_.names.locals;
    Symbol* rival = locals.Find(symbol.Name());
    symbol.isLocal = true;
    symbol.index = locals.Size();
    locals.Add(symbol);
    return rival;
  }

  Typed Type(bool orVoid = false) {
    const Word word = Name("a type");
    if (lost_) return {DataType::Mistake, nullptr};
    if (IsWord(word.text, "INT")) return {DataType::Int, nullptr};
    if (IsWord(word.text, "STRING")) return {DataType::String, nullptr};
    if (IsWord(word.text, "FLOAT")) return {DataType::Float, nullptr};
    if (IsWord(word.text, "FUNC") || IsWord(word.text, "FUNCREF")) return {DataType::Func, nullptr};
    if (IsWord(word.text, "INSTANCE")) return {DataType::Reference, nullptr};
    if (orVoid && IsWord(word.text, "VOID")) return {DataType::Void, nullptr};
    if (!Is(Token::Name) && !unit_.Global(word.text)) {
      Error(word.position, Join("expected a type before ", Quote(word.text)));
      return lost_ = true, Typed{DataType::Mistake, nullptr};
    }
    Symbol* ofClass = Parent(word, false);
    return {ofClass ? DataType::Reference : DataType::Mistake, ofClass};
  }

  Symbol* Parent(Word word, bool orPrototype) {
    Symbol* symbol = unit_.Global(word.text);
    if (symbol && (symbol->kind == Kind::Class || (orPrototype && symbol->kind == Kind::Prototype))) return symbol;
    if (checker_.incomplete && !symbol) return nullptr;
    NearestName nearest(word.text);
    unit_.globals.ForEach([&](std::string_view name, const Symbol* known) {
      if (known->kind == Kind::Class || (orPrototype && known->kind == Kind::Prototype)) nearest.Consider(name);
    });
    Refuse(word.position, Quote(word.text), " is not ", orPrototype ? "a class or prototype" : "a type",
           " that has been declared before this", nearest.Suggestion());
    return nullptr;
  }

  std::optional<Slot> ConstantOf(Typed typed, const char* what, std::string_view name) {
    const int errors = syntaxErrors_;
    Node& node = Expression();
    if (lost_ || syntaxErrors_ != errors || typed.type == DataType::Mistake) return {};
    checker_.Require(node, typed.type, nullptr, what, name);
    return Converts(node.type, typed.type) || node.type == DataType::Reference ? folder_.Fold(node) : std::nullopt;
  }

  // 0 if it is no array.
  std::uint32_t ArraySize(Word name, Typed& typed) {
    if (!Accept(Token::OpenBracket)) return 0;
    const Position position = lexer_.Where();
    const std::optional<Slot> bits = ConstantOf({DataType::Int, nullptr}, "the size of ", name.text);
    Expect(Token::CloseBracket, "']'");
    const auto size = FromSlot<std::int32_t>(bits.value_or(1));
    if (size <= 0) {
      Refuse(position, "an array has at least one element, not ", size);
    } else if (typed.type == DataType::Reference) {
      Refuse(position, "an array cannot hold references");
    } else if (bits && Fits(position, "array", static_cast<std::uint64_t>(size) * BytesOf(typed.type))) {
      return static_cast<std::uint32_t>(size);
    }
    typed.type = DataType::Mistake;
    return 1;
  }

  // Code addresses a member or element with a 32-bit offset.
  bool Fits(Position position, const char* what, std::uint64_t bytes) {
    const auto most =
        std::min<std::uint64_t>(unit_.runtime.options.limits.bufferBytes, std::numeric_limits<std::int32_t>::max());
    if (bytes <= most) return true;
    log_->Error(position, Join("this ", what, " is too large (limits.bufferBytes is ", most, ")"), ErrorKind::Limit);
    return false;
  }

  static void SetSize(Symbol& symbol, std::uint32_t size) {
    symbol.count = size;
    symbol.isArray = size > 0;
  }

  void Furnish(Symbol& symbol) {
    if (symbol.type != DataType::Mistake && !unit_.state.Furnish(symbol)) log_->OutOfMemory(symbol.position);
  }

  void Variables(Kind kind, bool external) {
    Typed listed = {};
    do {
      if (Accept(Token::Var)) listed = Type();
      Typed typed = listed;
      const Word name = Name();
      if (lost_) return;
      const std::uint32_t size = ArraySize(name, typed);
      Symbol& symbol = Declare(kind, name, typed);
      SetSize(symbol, size);
      if (external) {
        imports_.Link(symbol);
      } else if (kind == Kind::Member) {
        AddField(symbol);
      } else if (!owner_) {
        Furnish(symbol);
      }
    } while (!Stopped() && Accept(Token::Comma));
    if (Is(Token::Assign)) Expected("';' (a variable starts as 0, and is set by a statement of its own)");
  }

  void Constant(bool external) {
    lexer_.Advance();
    Typed typed = Type();
    const Word name = Name();
    if (lost_) return;
    if (typed.type == DataType::Reference) {
      Refuse(name.position, "a constant cannot be a reference");
      typed.type = DataType::Mistake;
    }
    const std::uint32_t size = ArraySize(name, typed);
    // The symbol comes after its value, which therefore cannot use it.
    Vector<Slot> values(unit_.state.GetMemory());
    const bool known = external || Values(name, typed, size, values);
    Symbol& symbol = Declare(Kind::Constant, name, known ? typed : Typed{DataType::Mistake, nullptr});
    SetSize(symbol, size);
    if (external) return imports_.Link(symbol);
    if (!known) return;
    if (size == 0) return void(symbol.bits = values[0]);
    Furnish(symbol);
    for (std::size_t index = 0; index < size && symbol.object; ++index) {
      StoreScalar(ScalarFor(symbol.type), CellOf(symbol).At(index), values[index]);
    }
  }

  bool Values(Word name, Typed typed, std::uint32_t size, Vector<Slot>& values) {
    if (!Expect(Token::Assign, "'='") || (size > 0 && !Expect(Token::OpenBrace, "'{'"))) return false;
    inList_ = size > 0;
    bool known = true;
    do {
      if (!owner_) nodes_.Reset();
      const std::optional<Slot> value = ConstantOf(typed, "the value for ", name.text);
      known = known && value;
      values.push_back(value.value_or(0));
    } while (inList_ && Accept(Token::Comma));
    if (size == 0) return known;
    if (!Expect(Token::CloseBrace, "',' or '}'")) return false;
    inList_ = false;
    if (values.size() == size || typed.type == DataType::Mistake) return known;
    Refuse(name.position, Quote(name.text), " has ", Plural(size, "element"), ", but ", Plural(values.size(), "value"));
    return false;
  }

  void Function(bool external) {
    const Typed result = Type(true);
    const Word name = Name();
    if (lost_) return;
    Symbol& function = Declare(Kind::Function, name, result);
    Enter(&function);
    inParameters_ = true;
    if (Expect(Token::OpenParen, "'('") && Is(Token::Var)) Variables(Kind::Variable, false);
    if (!Expect(Token::CloseParen, function.first ? "',' or ')'" : "'var' or ')'"))
      return void(function.type = DataType::Mistake);
    inParameters_ = false;
    for (const Symbol& parameter : Inside(function)) {
      if (parameter.isArray) Refuse(parameter.position, "an array cannot be a parameter");
      if (++function.count == kMostSlots + 1)
        Refuse(parameter.position, "a function has at most ", kMostSlots, " parameters");
    }
    external ? imports_.Link(function) : Body(function);
  }

  void Body(Symbol& owner) {
    const int errors = syntaxErrors_;
    const Position brace = Block().position;
    if (syntaxErrors_ == errors && !abandoned_) owner.body = brace;
  }

  void Class() {
    const Word name = Name();
    Symbol* base = nullptr;
    if (Accept(Token::OpenParen)) {
      const Word word = Name("the name of a class");
      if (Expect(Token::CloseParen, "')'") && !(base = Parent(word, false))) checker_.incomplete = true;
    }
    if (lost_) return;
    Symbol& symbol = Declare(Kind::Class, name, {DataType::Void, nullptr});
    symbol.index = Count(unit_.members);
    unit_.members.emplace_back(unit_.state.GetMemory());
    if (!Shape(symbol, base)) return;
    Enter(&symbol);
    if (!Expect(Token::OpenBrace, "'{'")) return;
    while (!Accept(Token::CloseBrace) && !Stopped()) {
      if (Is(Token::End) || AtDeclaration()) return Expected("'}'");
      Is(Token::Var) ? Variables(Kind::Member, false) : Expected("'var' or '}'");
      EndStatement();
      if (lost_) checker_.incomplete = true, SkipStatement();
    }
  }

  bool Shape(Symbol& symbol, Symbol* base) {
    Heap& heap = unit_.runtime.heap;
    auto* shape = heap.New<ClassShape>(heap.GetMemory());
    symbol.object = shape;
    if (!shape || !(shape->name = heap.Intern(symbol.Name()))) return log_->OutOfMemory(symbol.position), false;
    if (!base) return true;
    symbol.parent = base;
    symbol.count = base->count + 1;
    shape->base = &ShapeOf(*base);
    shape->fields = shape->base->fields;
    shape->size = shape->base->size;
    if (static_cast<int>(symbol.count) <= mostNesting_) return true;
    log_->Error(symbol.position, Join("base classes nest too deeply (limits.nesting is ", mostNesting_, ")"),
                ErrorKind::Limit);
    return false;
  }

  void AddField(Symbol& member) {
    ClassShape& shape = ShapeOf(*owner_);
    const std::size_t offset = AlignUp(shape.size, BytesOf(member.type));
    const std::uint64_t end = offset + std::uint64_t{member.Elements()} * BytesOf(member.type);
    String* name = unit_.runtime.heap.Intern(member.Name());
    if (!name) log_->OutOfMemory(member.position);
    if (Fits(member.position, "class", end)) shape.size = static_cast<std::size_t>(end);
    member.index = Count(shape.fields);
    shape.fields.push_back({name, member.type, member.isArray, member.Elements(), static_cast<std::int32_t>(offset)});
  }

  void Initialiser(Kind kind) {
    Vector<Word> names(1, Name(), unit_.state.GetMemory());
    Word parentName = {};
    if (Is(Token::Name) && !lost_) {  // Of two words, the one that is already declared is the parent.
      parentName = Name();
      const Symbol* first = unit_.Global(names[0].text);
      if (first && (first->kind == Kind::Class || first->kind == Kind::Prototype)) std::swap(names[0], parentName);
    } else {
      while (kind == Kind::Instance && Accept(Token::Comma)) names.push_back(Name());
      Expect(Token::OpenParen, "'('");
      parentName = Name("the name of a class or prototype");
      Expect(Token::CloseParen, "')'");
    }
    if (lost_) return;
    Symbol* parent = Parent(parentName, true);
    Symbol* ofClass = parent && parent->kind == Kind::Prototype ? parent->ofClass : parent;
    Symbol* symbol = nullptr;
    for (const Word& name : names) {
      symbol = &Declare(kind, name, {ofClass ? DataType::Reference : DataType::Mistake, ofClass});
      symbol->parent = parent;
      if (kind == Kind::Instance) Furnish(*symbol);
    }
    if (kind == Kind::Instance && !Is(Token::OpenBrace)) return;
    if (names.size() > 1) Refuse(lexer_.Where(), "a list of instances takes no body");
    Enter(symbol);
    Body(*symbol);
    if (!ofClass) symbol->body = kNowhere;
  }

  Unit& unit_;
  const Unit* previous_;
  Checker& checker_;
  Imports& imports_;
  ConstantFolder folder_;
  Scope previousLocals_;
  Symbol* owner_ = nullptr;
  Symbol** tail_ = nullptr;
  bool inParameters_ = false;
};

}  // namespace scriptengine::detail::daedalus

// ---- daedalus/class_binding.h ----
// Ties a class's members to those of a C++ struct, after checking each one's type and size.

#include <string>
#include <string_view>

namespace scriptengine::detail::daedalus {

// Whether scripts can work on the host's member in place.
inline bool LiesAs(const Field& field, const Type& host) {
  const bool isArray = host.kind == TypeKind::Array;
  const Type& element = isArray ? *host.element : host;
  if (isArray != field.isArray || host.size != element.size * field.count) return false;
  if (field.type == DataType::String) return element.kind == TypeKind::String;
  const bool word = element.kind == TypeKind::Number && element.size == 4 && field.type != DataType::Reference;
  return word && IsFloat(element.scalar) == (field.type == DataType::Float);
}

// The failure has its place, and has not been reported.
SCRIPTENGINE_COLD inline Failure RefuseBinding(const Unit& unit, Position position, std::string message) {
  Failure failure = Fail(ErrorKind::Usage, std::move(message));
  unit.sources.Locate(DiagnosticOf(failure), position);
  return failure;
}

// `fields` are those of the class, or a copy of them.
inline Result<> BindMember(const Unit& unit, const Symbol& ofClass, Vector<Field>& fields, std::string_view name,
                           const Type& host, std::int32_t offset) {
  const Symbol* member = unit.MemberOf(&ofClass, name);
  if (!member) return RefuseBinding(unit, ofClass.position, Names::NoMember(ofClass, name));
  Field& field = fields[member->index];
  if (field.IsBound())
    return RefuseBinding(unit, member->position, Join("the member ", Quote(name), " is bound twice"));
  if (!LiesAs(field, host)) {
    return RefuseBinding(
        unit, member->position,
        Join("the member ", Quote(member->Name()), " of ", Quote(ofClass.Name()), " is ",
             TypeText(field.type, field.isArray, field.count), ", but the host's is ", TypeText(host)));
  }
  field.hostOffset = offset;
  field.hostType = &host;
  return {};
}

// Whether every host function that is given a reference of this class takes the struct.
inline Result<> CheckPointerUses(const Unit& unit, const Symbol& ofClass, const Type& host) {
  for (const PointerUse& use : unit.pointerUses) {
    if (use.ofClass != &ofClass || unit.runtime.types.Converts(host, *use.element)) continue;
    return RefuseBinding(unit, use.position,
                         Join("this function takes a ", TypeText(*use.element), ", but ", Quote(ofClass.Name()),
                              " is bound to ", TypeText(host)));
  }
  return {};
}

// Has each body translated afresh on its next use.
inline void RetireCode(Unit& unit) {
  unit.RetireCode();
  Entry::UnlinkAll(unit.state);
}

// Each of `members` has a name, a type and an offset.
template <class Members>
Result<> BindClass(Unit& unit, const Symbol& ofClass, const Type& host, const Members& members) {
  State& state = unit.state;
  ClassShape& shape = ShapeOf(ofClass);
  const auto refuse = [&](const std::string& reason) {
    return Fail(ErrorKind::Usage, Join("cannot bind ", Quote(ofClass.Name()), ": ", reason));
  };
  if (shape.inhabited) unit.FindInhabited();
  if (shape.host) return refuse(Join("it is already bound to ", TypeText(*shape.host)));
  if (const ClassShape* rival = state.BoundTo(host)) {
    return refuse(Join(Quote(rival->name->View()), " is already bound to ", TypeText(host)));
  }
  if (shape.inhabited) return refuse("it already has instances");
  if (Run::InProgress(state) || state.reloading || state.current != &unit) return refuse("the module is in use");
  Vector<Field> fields = shape.fields;
  for (const auto& member : members) {
    if (Result<> bound = BindMember(unit, ofClass, fields, member.name, *member.type, member.offset); !bound)
      return bound;
  }
  if (Result<> used = CheckPointerUses(unit, ofClass, host); !used) return used;
  shape.fields = std::move(fields);
  shape.host = &host;
  state.AddBound(shape);
  RetireCode(unit);
  return {};
}

}  // namespace scriptengine::detail::daedalus

// ---- daedalus/reload.h ----
// Hands a module's data from one compile to the next. Only the new compile is changed, so a failure leaves the old one
// as it was.

#include <algorithm>

namespace scriptengine::detail::daedalus {

class Inheritance {
 public:
  Inheritance(const Unit& old, Unit& next, CompileLog& log)
      : bound(next.state.GetMemory()), old_(old), next_(next), log_(log), oldLocals_(next.state.GetMemory()) {}

  void Classes() {
    for (Symbol* symbol : next_.declared) {
      if (symbol->kind == Kind::Class) Class(*symbol);
    }
    for (const Symbol* before : old_.declared) {
      if (before->kind != Kind::Class) continue;
      const Symbol* now = next_.Global(before->Name());
      const bool remains = now && now->kind == Kind::Class;
      if ((remains && now->object == before->object) || !IsInhabited(ShapeOf(*before))) continue;
      log_.Error(remains ? now->position : kNowhere,
                 Join("the class ", Quote(before->Name()), remains ? " has changed" : " has been removed",
                      ", but it still has instances"));
    }
  }

  void Variables() {
    next_.thisSymbol->object = old_.thisSymbol->object;
    next_.globals.ForEach([&](std::string_view name, Symbol* symbol) {
      const Symbol* before = old_.Global(name);
      if (!before) return;
      Keep(*symbol, *before);
      if (!symbol->HasCode() || !before->HasCode() || !symbol->first) return;
      oldLocals_.Open(before);
      for (Symbol& local : Inside(*symbol)) {
        if (const Symbol* same = oldLocals_.Find(local.Name())) Keep(local, *same);
      }
    });
  }

  Vector<ClassShape*> bound;  // The classes of the new compile that are bound.

 private:
  bool IsInhabited(const ClassShape& shape) {
    if (shape.inhabited && !std::exchange(collected_, true)) old_.FindInhabited();
    return shape.inhabited;
  }

  static bool SameLayout(const ClassShape& left, const ClassShape& right) {
    const auto same = [](const Field& a, const Field& b) {
      return EqualIgnoringCase(a.name->View(), b.name->View()) && a.type == b.type && a.isArray == b.isArray &&
             a.count == b.count;
    };
    return left.base == right.base &&
           std::equal(left.fields.begin(), left.fields.end(), right.fields.begin(), right.fields.end(), same);
  }

  void Class(Symbol& symbol) {
    ClassShape& shape = ShapeOf(symbol);
    if (symbol.parent) shape.base = &ShapeOf(*symbol.parent);
    const Symbol* before = old_.Global(symbol.Name());
    if (!before || before->kind != Kind::Class) return;
    const ClassShape& old = ShapeOf(*before);
    if (SameLayout(shape, old)) symbol.object = before->object;
    if (!old.host) return;
    bound.push_back(&ShapeOf(symbol));
    Report(CheckPointerUses(next_, symbol, *old.host));
    if (symbol.object == before->object) return;
    shape.host = old.host;
    for (const Field& field : old.fields) {
      if (!field.IsBound()) continue;
      Report(BindMember(next_, symbol, shape.fields, field.name->View(), *field.hostType, field.hostOffset));
    }
  }

  void Report(const Result<>& result) {
    if (!result) log_.Error(kNowhere, result.Propagate());
  }

  // A constant takes its new value, unless the program treats it as a variable.
  static void Keep(Symbol& symbol, const Symbol& before) {
    if (symbol.kind != before.kind || symbol.kind == Kind::Class || symbol.external || before.external) return;
    if (!before.object || symbol.IsFixed() || before.IsFixed()) return;
    const bool sameClass = symbol.ofClass && before.ofClass
                               ? EqualIgnoringCase(symbol.ofClass->Name(), before.ofClass->Name())
                               : symbol.ofClass == before.ofClass;
    const bool sameType = symbol.type == before.type && sameClass && symbol.isArray == before.isArray &&
                          symbol.Elements() == before.Elements();
    if (sameType || !symbol.HoldsValue()) symbol.object = before.object;
  }

  const Unit& old_;
  Unit& next_;
  CompileLog& log_;
  Scope oldLocals_;
  bool collected_ = false;
};

}  // namespace scriptengine::detail::daedalus

// ---- daedalus/source_list.h ----
// Reads a program's files, following .src lists as they are saved on Windows: any separator, any letter case, and
// wildcards in the file name. Each file is read once.

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace scriptengine::detail::daedalus {

inline std::string UpperCased(std::string_view text) {
  std::string upper(text);
  for (char& character : upper) character = AsciiUpper(character);
  return upper;
}

inline bool IsList(std::string_view path) {
  return path.size() >= 4 && EqualIgnoringCase(path.substr(path.size() - 4), ".src");
}

// Both are in capitals; '*' stands for any run of characters.
inline bool MatchesPattern(std::string_view name, std::string_view pattern) {
  std::size_t star = pattern.find('*');
  if (star == pattern.npos) return name == pattern;
  if (!StartsWith(name, pattern.substr(0, star))) return false;
  for (name.remove_prefix(star);; name.remove_prefix(name.find(pattern.substr(0, star)) + star)) {
    pattern.remove_prefix(star + 1);
    star = pattern.find('*');
    if (star == pattern.npos)
      return name.size() >= pattern.size() && name.substr(name.size() - pattern.size()) == pattern;
    if (name.find(pattern.substr(0, star)) == name.npos) return false;
  }
}

class SourceReader {
 public:
  SourceReader(const Options& options, Sources& sources, CompileLog& log, Vector<SourceFile>& programFiles)
      : options_(options), sources_(sources), log_(log), programFiles_(programFiles) {}

  // A text that is not read from a file is never a list.
  void Add(std::string_view name, std::string_view text) {
    const Result<SourceFile> file = sources_.Add(name, text, options_.limits);
    file ? programFiles_.push_back(*file) : log_.Error(kNowhere, file.Propagate());
  }

  void Read(const std::string& path, Position listedAt = kNowhere, int depth = 0) {
    if (log_.Stopped() || !seen_.insert(Identity(path)).second) return;
    const Result<std::string> text = ReadSource(options_, path);
    if (!text) return log_.Error(listedAt, text.Propagate());
    const Result<SourceFile> file = sources_.Add(path, *text, options_.limits);
    if (!file) return log_.Error(listedAt, file.Propagate());
    if (!IsList(path)) return programFiles_.push_back(*file);
    if (depth < options_.limits.nesting) return Follow(*file, depth + 1);
    log_.Error(listedAt, Join("lists nest too deeply (limits.nesting is ", options_.limits.nesting, ")"),
               ErrorKind::Limit);
  }

 private:
  using Listing = std::multimap<std::string, std::string>;  // By upper-cased name.

  // The same for every spelling of a path.
  static std::string Identity(const std::string& path) {
    std::string identity;
    const std::string plain = UpperCased(WithPlainSeparators(path)) + '/';
    for (std::size_t at = 0, end = 0; (end = plain.find('/', at)) != plain.npos; at = end + 1) {
      Append(identity, std::string_view(plain).substr(at, end - at));
    }
    return identity;
  }

  // Goes one step from a folder that is empty or ends in '/'. An archive knows nothing of '..'.
  static void Append(std::string& folder, std::string_view part) {
    if (part == ".") return;
    const std::size_t above =
        folder.empty() ? 0 : FolderOf(std::string_view(folder).substr(0, folder.size() - 1)).size();
    const std::string_view last = std::string_view(folder).substr(above);
    if (part == ".." && last.size() > 1 && last != "../" && last != "./") return folder.resize(above);
    folder.append(part) += '/';
  }

  void Follow(const SourceFile& list, int depth) {
    for (std::string_view rest = list.text; !rest.empty() && !log_.Stopped();) {
      std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
      rest.remove_prefix(std::min(rest.size(), line.size() + 1));
      line = line.substr(0, line.find("//"));
      while (!line.empty() && static_cast<unsigned char>(line.front()) <= ' ') line.remove_prefix(1);
      while (!line.empty() && static_cast<unsigned char>(line.back()) <= ' ') line.remove_suffix(1);
      if (line.empty()) continue;
      const Position position = list.PositionOf(line.data());
      for (const std::string& path : Expand(FolderOf(list.name), line, position)) Read(path, position, depth);
    }
  }

  std::vector<std::string> Expand(std::string_view from, std::string_view line, Position position) {
    const std::string path = WithPlainSeparators(line);
    std::string folder(IsAbsolute(path) ? "" : from);
    std::string_view name = path;
    for (std::size_t slash = 0; (slash = name.find('/')) != name.npos; name.remove_prefix(slash + 1)) {
      Append(folder, Spelled(folder, name.substr(0, slash)));
    }
    if (name.find('*') == name.npos) return {folder + Spelled(folder, name)};
    const Result<Listing>& listing = List(folder);
    if (!listing) return log_.Error(position, listing.Propagate()), std::vector<std::string>();
    const std::string pattern = UpperCased(name);
    std::vector<std::string> paths;
    for (const auto& [upper, spelled] : *listing) {
      if (MatchesPattern(upper, pattern)) paths.push_back(folder + spelled);
    }
    return paths;
  }

  // The name as the folder spells it, or else as it was given.
  std::string Spelled(const std::string& folder, std::string_view name) {
    const Result<Listing>& listing = List(folder);
    if (!listing) return std::string(name);
    const auto [first, end] = listing->equal_range(UpperCased(name));
    const bool exact = std::any_of(first, end, [&](const auto& entry) { return entry.second == name; });
    return exact || first == end ? std::string(name) : first->second;
  }

  const Result<Listing>& List(const std::string& folder) {
    if (const auto known = listings_.find(folder); known != listings_.end()) return known->second;
    const Result<std::vector<std::string>> names = ListFolder(options_, folder);
    Result<Listing> listing = names ? Result<Listing>(Listing()) : names.Propagate();
    for (std::size_t index = 0; names && index < names->size(); ++index) {
      listing->emplace(UpperCased((*names)[index]), (*names)[index]);
    }
    return listings_.emplace(folder, std::move(listing)).first->second;
  }

  const Options& options_;
  Sources& sources_;
  CompileLog& log_;
  Vector<SourceFile>& programFiles_;
  std::set<std::string> seen_;
  std::map<std::string, Result<Listing>> listings_;
};

}  // namespace scriptengine::detail::daedalus

// ---- daedalus/compile.h ----
// Compiles a module: reads its files, declares all their symbols, then checks all their bodies. A compile that fails
// changes nothing that anyone can see.

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

namespace scriptengine::detail::daedalus {

// The tree of a body whose syntax is known to be right.
inline Node& ParseBody(const Unit& unit, const Symbol& owner, Pool<Node>& nodes, StackGauge& gauge) {
  return Parser(unit.sources.FileAt(owner.body), owner.body, nodes, gauge, nullptr, unit.runtime.options.limits.nesting)
      .Block();
}

class CompiledUnit final : public Unit {
 public:
  using Unit::Unit;

  bool Build(Routine& routine, Body& body) override {
    Code& code = static_cast<Code&>(routine);
    Symbol& owner = *code.symbol;
    Pool<Node> nodes(state.GetMemory());
    Checker checker(*this, nodes, nullptr, nullptr);
    Node& block = owner.external ? Forwarding(owner, nodes) : ParseBody(*this, owner, nodes, checker.gauge);
    if (!checker.Body(owner, block)) return runtime.Fail(checker.gauge.Refusal()), false;
    KeptLocals::Mark(owner, block, state.GetMemory());
    if (!FurnishLocals(owner, BodyCode::IsGuarded(owner, block))) return runtime.OutOfMemory(), false;
    BodyCode::Build(*this, code, block, body);
    return !runtime.state.failed;
  }

 private:
  bool FurnishLocals(Symbol& owner, bool guarded) {
    for (Symbol& local : Inside(owner)) {
      if (local.inMemory && !state.Furnish(local)) return false;
    }
    if (!guarded || owner.guarded) return true;
    if (!state.Furnish(owner)) return false;
    guards.push_back(&CellOf(owner));
    return owner.guarded = true;
  }

  // A body that calls an external with its own parameters, for a host that calls one as it would any function.
  static Node& Forwarding(const Symbol& function, Pool<Node>& nodes) {
    const auto make = [&](Form form, const Symbol& named) -> Node& {
      Node& node = nodes.New();
      node.form = form;
      node.text = named.Name();
      node.position = named.position;
      return node;
    };
    Node& statement = make(function.type == DataType::Void ? Form::Evaluate : Form::Return, function);
    statement.first = &make(Form::Call, function);
    Node** tail = &statement.first->first;
    for (const Symbol& parameter : Inside(function)) tail = &(*tail = &make(Form::Access, parameter))->next;
    return statement;
  }
};

class Compiler {
 public:
  // Gives the module new code, from its files or, if there is `text`, with that in place of its main file. The caller
  // keeps the module alive. A failure has been reported.
  static Result<> Compile(State& state, std::optional<std::string_view> text) {
    Heap& heap = state.runtime.heap;
    if (state.reloading) {
      return heap.GetReporter().Report(Fail(ErrorKind::Usage, "the module is already being reloaded"));
    }
    heap.Step();
    auto* unit = heap.New<CompiledUnit>(state);
    if (!unit) return heap.GetReporter().Report(heap.GetMemory().Exhausted());
    const Heap::Pin pin(heap, Value::Of(Tag::Userdata, unit));
    state.reloading = true;
    Result<> result = Compiler(*unit).Run(text);
    state.reloading = false;
    return result;
  }

 private:
  explicit Compiler(Unit& unit)
      : unit_(unit),
        state_(unit.state),
        previous_(static_cast<const Unit*>(state_.current)),
        log_(unit.sources, unit.runtime.heap.GetReporter(), state_.GetMemory()),
        nodes_(state_.GetMemory()),
        imports_(unit, log_),
        checker_(unit, nodes_, &imports_, &log_) {}

  Result<> Run(std::optional<std::string_view> text) {
    Vector<SourceFile> files(state_.GetMemory());
    SourceReader reader(unit_.runtime.options, unit_.sources, log_, files);
    if (state_.api->length > 0) reader.Read(std::string(state_.api->View()));
    const std::size_t apiFiles = files.size();
    text ? reader.Add(state_.name->View(), *text) : reader.Read(std::string(state_.name->View()));
    if (!log_.Failed()) Declare(files, apiFiles);
    if (!log_.Stopped() && unit_.thisSymbol) Check();
    if (!log_.Failed()) Install();
    if (state_.current == &unit_) return {};
    return log_.FirstError();
  }

  void Declare(const Vector<SourceFile>& files, std::size_t apiFiles) {
    Symbol& self = *(unit_.thisSymbol = &unit_.NewSymbol(Kind::Variable, "this", kNowhere));
    self.type = DataType::Reference;
    self.number = 1;
    unit_.numbered.push_back(&self);
    unit_.lastNumber = previous_ ? previous_->lastNumber : self.number;
    if (!state_.Furnish(self)) log_.OutOfMemory();
    checker_.declaring = true;
    for (std::size_t index = 0; index < files.size(); ++index) {
      imports_.standsIn = index < apiFiles;
      DeclarationParser(files[index], unit_, previous_, nodes_, checker_, imports_, log_).File();
    }
    checker_.declaring = imports_.standsIn = false;
  }

  void Check() {
    for (Symbol* symbol : unit_.declared) {
      if (!symbol->HasBody() || log_.Stopped()) continue;
      nodes_.Reset();
      if (checker_.Body(*symbol, ParseBody(unit_, *symbol, nodes_, checker_.gauge))) continue;
      log_.Error(symbol->position, checker_.gauge.Refusal());
    }
  }

  void Install() {
    std::optional<Inheritance> inheritance;
    if (previous_) {
      inheritance.emplace(*previous_, unit_, log_).Classes();
      inheritance->Variables();
      std::sort(unit_.numbered.begin(), unit_.numbered.end(),
                [](const Symbol* left, const Symbol* right) { return left->number < right->number; });
    }
    for (Symbol* symbol : unit_.declared) {
      if (symbol->kind == Kind::Constant && symbol->changes && !state_.Furnish(*symbol)) log_.OutOfMemory();
    }
    if (log_.Failed()) return;
    if (inheritance) state_.bound = std::move(inheritance->bound);
    state_.current = &unit_;
    Entry::UnlinkAll(state_);
  }

  Unit& unit_;
  State& state_;
  const Unit* previous_;
  CompileLog log_;
  Pool<Node> nodes_;
  Imports imports_;
  Checker checker_;
};

}  // namespace scriptengine::detail::daedalus

// ---- daedalus/host_access.h ----
// How the host reads and writes a module's variables and an instance's members, with C++ types or through the stack.
// A failure is left pending.

#include <charconv>
#include <string>
#include <string_view>

namespace scriptengine::detail::daedalus {

// One element of a variable, a constant or a member.
class Element {
 public:
  Element(Unit& unit, Symbol* symbol, int index, Record* record = nullptr)
      : unit_(unit), state_(unit.state), symbol_(symbol), record_(record), index_(index) {
    if (!symbol) return;
    if (!record && !symbol->HoldsValue()) {
      Refuse(" is ", KindName(symbol->kind), ", not a variable");
    } else if (symbol->isLocal && symbol->kind == Kind::Variable && !symbol->inMemory) {
      Refuse(" is a local that keeps no value");
    } else if (static_cast<std::uint32_t>(index) >= symbol->Elements()) {
      Refuse(" has no element ", index, "; it is ", TypeText(symbol->type, symbol->isArray, symbol->count));
    }
  }

  static Element OfMember(Record& record, std::string_view name, int index) {
    auto& state = static_cast<State&>(record.module);
    Unit& unit = Unit::Current(state);
    const Symbol* ofClass = record.shape ? unit.Global(record.shape->name->View()) : nullptr;
    // Only a finaliser can bring back an instance of a class that a reload has replaced.
    if (ofClass && ofClass->object != record.shape) ofClass = nullptr;
    Symbol* member = unit.MemberOf(ofClass, name);
    if (!member) {
      state.runtime.Fail(ofClass ? Names::NoMember(*ofClass, name) : "the instance no longer exists", ErrorKind::Usage);
    }
    return {unit, member, index, &record};
  }

  // False if there is none.
  explicit operator bool() const { return symbol_ != nullptr; }

  // The slot of a result of that type.
  Slot Get(const Type& type) {
    if (!symbol_) return 0;
    if (!Converts(symbol_->type, DataTypeOf(type, Toward::Host))) return Mismatch(type), 0;
    const Slot value = Read();
    return state_.runtime.state.failed ? 0 : ToHost(state_, symbol_->type, value, type);
  }

  // From the slots of an argument of that type.
  void Set(const Type& type, const Slot* slots) {
    if (!symbol_) return;
    if (!Converts(DataTypeOf(type, Toward::Script), symbol_->type)) return Mismatch(type);
    if (IsInteger(symbol_->type) && !FitNumber(Scalar::I32, NumberValue(type.scalar, *slots))) {
      return Refuse(" is an int, and this value does not fit in 32 bits");
    }
    if (MakeWritable()) Write(FromHost(state_, type, slots, symbol_->type));
  }

  Value GetValue() {
    const Slot value = symbol_ ? Read() : 0;
    return state_.runtime.state.failed ? Value() : ToStackValue(state_.runtime, symbol_->type, value);
  }

  void SetValue(const Value& value) {
    if (symbol_) Write(FromStackValue(state_, value, symbol_->type, Rules::Stack, symbol_->Name()));
  }

 private:
  template <class... Pieces>
  SCRIPTENGINE_COLD void Refuse(const Pieces&... pieces) {
    state_.runtime.Fail(Join(Quote(std::exchange(symbol_, nullptr)->Name()), pieces...), ErrorKind::Usage);
  }

  SCRIPTENGINE_COLD void Mismatch(const Type& type) {
    Refuse(" is of type ", TypeName(symbol_->type, symbol_->ofClass), ", not ", TypeText(type));
  }

  Slot Read() const {
    if (record_) return state_.Read(*record_, FieldOf(*record_->shape, *symbol_), static_cast<std::size_t>(index_));
    const bool untouched = symbol_->kind == Kind::Variable && !symbol_->object;
    return untouched ? state_.Zero(symbol_->type) : ReadVariable(state_, *symbol_, index_);
  }

  // A constant becomes a variable, and code that holds its value is made again.
  bool MakeWritable() {
    if (record_) return true;
    if (!IsWritable(*symbol_) || (symbol_->isLocal && !symbol_->inMemory)) return Refuse(" cannot be written"), false;
    if (!state_.Furnish(*symbol_)) return state_.runtime.OutOfMemory(), false;
    symbol_->changes = true;
    if (symbol_->folded) RetireCode(unit_);
    return true;
  }

  void Write(Slot value) {
    if (state_.runtime.state.failed) return;
    const ClassShape* given = symbol_->ofClass ? Record::Of(FromSlot<Object*>(value)).shape : nullptr;
    if (given && !given->Is(ShapeOf(*symbol_->ofClass))) {
      return Refuse(" is of type ", symbol_->ofClass->Name(), ", not ", given->name->View());
    }
    if (!record_) return WriteVariable(state_, *symbol_, index_, value);
    State::Write(*record_, FieldOf(*record_->shape, *symbol_), static_cast<std::size_t>(index_), value);
  }

  Unit& unit_;
  State& state_;
  Symbol* symbol_;
  Record* record_;
  int index_;
};

// An instance's __index, and with a third argument its __newindex. The key is "member" or "member[2]".
inline int AccessInstance(Stack& stack) {
  const Value instance = StackAccess::At(stack, 1);
  const Value key = StackAccess::At(stack, 2);
  if (RoleOf(instance) != Role::Instance || key.tag != Tag::String) {
    return stack.Error("an instance is indexed with the name of a member");
  }
  std::string_view name = static_cast<const String*>(key.object)->View();
  int index = 0;
  if (const std::size_t open = name.find('['); open != name.npos && name.back() == ']') {
    const auto [end, error] = std::from_chars(&name[open + 1], &name.back(), index);
    if (end == &name.back() && error == std::errc()) name = name.substr(0, open);
  }
  Runtime& runtime = Runtime::Of(StackAccess::HeapOf(stack));
  Element element = Element::OfMember(Record::Of(instance.object), name, index);
  const bool writes = stack.GetTop() > 2;
  writes ? element.SetValue(StackAccess::At(stack, 3)) : StackAccess::Push(stack, element.GetValue());
  if (runtime.state.failed) return StackAccess::Raise(stack, runtime.TakeFailure());
  return writes ? 0 : 1;
}

// Makes what every module needs. The caller keeps the module alive. False if there is no memory.
inline bool OpenModule(State& state, std::string_view name, std::string_view api) {
  Heap& heap = state.runtime.heap;
  const auto keep = [](auto*& place, auto* object) { return (place = object) != nullptr; };
  if (!keep(state.name, heap.Intern(name)) || !keep(state.api, heap.Intern(api)) ||
      !keep(state.empty, heap.Intern("")) || !keep(state.null, heap.New<Record>(heap.GetMemory(), state)) ||
      !keep(state.instanceMetatable, heap.NewTable())) {
    return false;
  }
  const Value access = Value::Of(Tag::Function, heap.NewClosure(&AccessInstance, 0));
  return access.object && heap.SetField(state.instanceMetatable, "__index", access) &&
         heap.SetField(state.instanceMetatable, "__newindex", access);
}

}  // namespace scriptengine::detail::daedalus

// ---- engine/module_api.h ----
// The members of Module and Instance, and those of Engine that compile Daedalus. Each first asks whether its engine is
// still open.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace scriptengine {
namespace detail::daedalus {

inline Result<Module> CompileModule(Core& core, std::string_view name, std::optional<std::string_view> text,
                                    const ModuleOptions& options) {
  const Result<Runtime*> runtime = core.Open();
  if (!runtime) return runtime.Propagate();
  const Result<Executor*> executor = core.OpenBackend();
  if (!executor) return executor.Propagate();
  const Result<Table*> environment = core.Environment(options.environment);
  if (!environment) return environment.Propagate();
  Heap& heap = (*runtime)->heap;
  auto* state = heap.New<State>(**runtime, **executor, *environment);
  if (!state) return ReportExhausted(heap);
  Handle handle = heap.Hold(Value::Of(Tag::Userdata, state));
  if (!OpenModule(*state, name, options.api)) return ReportExhausted(heap);
  state->isFile = !text;
  if (const Result<> compiled = Compiler::Compile(*state, text); !compiled) return compiled.Propagate();
  return Access::Make<Module>(std::move(handle));
}

// Gives `work` the module's current compile, and reports the failure that it leaves pending.
template <class T, class Work>
Result<T> WithUnit(const Handle& handle, const Work& work) {
  const auto* state = handle.As<State>();
  if (!state) return EngineGone();
  Runtime& runtime = state->runtime;
  Unit& unit = Unit::Current(*state);
  const Heap::Pin pin(runtime.heap, Value::Of(Tag::Userdata, &unit));
  if constexpr (std::is_void_v<T>) {
    work(unit);
    return OutcomeOfRun(runtime);
  } else {
    T value = work(unit);
    if (runtime.state.failed) return ReportFailedRun(runtime);
    return value;
  }
}

inline Symbol* Find(const Unit& unit, SymbolKey key) {
  return key.isNumber ? unit.Numbered(key.number) : unit.Global(key.name);
}

// Null, here and below, leaves a failure pending.
inline Symbol* Require(const Unit& unit, SymbolKey key) {
  if (Symbol* symbol = Find(unit, key)) return symbol;
  NearestName nearest(key.name);
  for (const Symbol* known : unit.declared) nearest.Consider(known->Name());
  unit.runtime.Fail(key.isNumber ? Join("no symbol has the number ", key.number)
                                 : Join("there is no symbol named ", Quote(key.name), nearest.Suggestion()),
                    ErrorKind::Usage);
  return nullptr;
}

inline Symbol* Require(const Unit& unit, SymbolKey key, Kind kind) {
  Symbol* symbol = unit.Aliased(Require(unit, key));
  if (!symbol || symbol->kind == kind) return symbol;
  unit.runtime.Fail(Join(Quote(symbol->Name()), " is ", KindName(symbol->kind), ", not ", KindName(kind)),
                    ErrorKind::Usage);
  return nullptr;
}

// The host's struct as the type that the instance's class is bound to.
inline void* StructFor(const Unit& unit, const Symbol& instance, const Type* type, void* object) {
  const Type* host = ShapeOf(*instance.ofClass).host;
  const HostTypes& types = unit.runtime.types;
  if (!host && !type) return nullptr;
  if (host && object && types.Converts(*type, *host)) return types.Upcast(*type, *host, object);
  unit.runtime.Fail(Join("cannot create ", Quote(instance.Name()),
                         type ? Join(" in a ", object ? "" : "null ", TypeText(*type)) : " without a struct",
                         ": its class is ", host ? Join("bound to ", TypeText(*host)) : "not bound"),
                    ErrorKind::Usage);
  return nullptr;
}

inline void Export(Unit& unit, const Symbol& function, std::string_view name) {
  Entry* entry = Entry::Natural(unit.state, function);
  if (entry && !unit.runtime.heap.SetField(unit.state.environment, name, entry->AsValue())) unit.runtime.OutOfMemory();
}

static_assert(static_cast<int>(Kind::Instance) == static_cast<int>(SymbolKind::Instance) &&
              static_cast<int>(DataType::Reference) == static_cast<int>(SymbolType::Reference));

inline SymbolInfo InfoOf(const Unit& unit, const Symbol& symbol) {
  SymbolInfo info;
  info.number = symbol.number;
  info.name = symbol.Name();
  info.kind = static_cast<SymbolKind>(symbol.kind);
  info.type = static_cast<SymbolType>(symbol.type);
  if (symbol.ofClass) info.className = symbol.ofClass->Name();
  if (symbol.isArray) info.arraySize = static_cast<int>(symbol.count);
  if (symbol.parent) info.parent = symbol.parent->number;
  info.external = symbol.external || symbol.standsIn;
  info.hasBody = symbol.HasBody();
  if (symbol.position != kNowhere) {
    info.file = unit.sources.FileAt(symbol.position).name;
    info.line = unit.sources.LineAt(symbol.position);
  }
  if (symbol.kind == Kind::Class && symbol.parent) info.parts = InfoOf(unit, *symbol.parent).parts;
  for (const Symbol& part : Inside(symbol)) {
    const bool isParameter = symbol.kind == Kind::Function && part.index < symbol.count;
    if (isParameter || part.kind == Kind::Member) info.parts.push_back(InfoOf(unit, part));
  }
  return info;
}

}  // namespace detail::daedalus

SCRIPTENGINE_API Result<Module> Engine::CompileDaedalus(std::string_view source, std::string_view name,
                                                        const ModuleOptions& options) {
  return detail::daedalus::CompileModule(GetCore(), name, source, options);
}

SCRIPTENGINE_API Result<Module> Engine::CompileDaedalusFile(const std::string& path, const ModuleOptions& options) {
  return detail::daedalus::CompileModule(GetCore(), path, std::nullopt, options);
}

SCRIPTENGINE_API Result<detail::Handle> Module::FindFunction(SymbolKey key, const detail::Signature& signature,
                                                             const detail::Callee*& callee) {
  using namespace detail::daedalus;
  return WithUnit<detail::Handle>(handle_, [&](Unit& unit) {
    const Symbol* function = Require(unit, key, Kind::Function);
    Entry* entry = function ? Entry::For(unit.state, *function, signature) : nullptr;
    callee = entry;
    return entry ? unit.runtime.heap.Hold(entry->AsValue()) : detail::Handle();
  });
}

SCRIPTENGINE_API Result<detail::Slot> Module::Read(SymbolKey key, int index, const detail::Type& type) const {
  using namespace detail::daedalus;
  return WithUnit<detail::Slot>(handle_,
                                [&](Unit& unit) { return Element(unit, Require(unit, key), index).Get(type); });
}

SCRIPTENGINE_API Result<> Module::Write(SymbolKey key, int index, const detail::Type& type, const detail::Slot* slots) {
  using namespace detail::daedalus;
  return WithUnit<void>(handle_, [&](Unit& unit) { Element(unit, Require(unit, key), index).Set(type, slots); });
}

SCRIPTENGINE_API Result<> Module::BindMembers(SymbolKey key, const detail::Type& type,
                                              const std::vector<detail::HostMember>& members) {
  using namespace detail::daedalus;
  return WithUnit<void>(handle_, [&](Unit& unit) {
    const Symbol* ofClass = Require(unit, key, Kind::Class);
    if (!ofClass) return;
    if (const Result<> bound = BindClass(unit, *ofClass, type, members); !bound) unit.runtime.Fail(bound.Propagate());
  });
}

SCRIPTENGINE_API Result<Instance> Module::CreateIn(SymbolKey key, const detail::Type* type, void* object) {
  using namespace detail::daedalus;
  return WithUnit<Instance>(handle_, [&](Unit& unit) {
    Symbol* instance = Require(unit, key, Kind::Instance);
    void* data = instance ? StructFor(unit, *instance, type, object) : nullptr;
    Record* record = unit.runtime.state.failed ? nullptr : CreateInstance(unit, *instance, data);
    return Instance(reinterpret_cast<RawInstance*>(record));
  });
}

SCRIPTENGINE_API void Module::Forget(const void* object) {
  if (auto* state = handle_.As<detail::daedalus::State>()) state->Forget(const_cast<void*>(object));
}

SCRIPTENGINE_API Result<> Module::OnMissingExternal(std::function<int(Stack&)> handler) {
  using namespace detail;
  return daedalus::WithUnit<void>(handle_, [&](daedalus::Unit& unit) {
    const Result<Value> value = handler ? Adopt(unit.runtime, OfferFunctionObject(std::move(handler))) : Value();
    if (!value) return unit.runtime.Fail(value.Propagate());
    unit.state.fallback = *value;
  });
}

SCRIPTENGINE_API Result<> Module::Export(SymbolKey function, std::string_view name) {
  using namespace detail::daedalus;
  return WithUnit<void>(handle_, [&](Unit& unit) {
    const Symbol* symbol = Require(unit, function, Kind::Function);
    if (symbol) detail::daedalus::Export(unit, *symbol, name.empty() ? Find(unit, function)->Name() : name);
  });
}

SCRIPTENGINE_API Result<> Module::ExportAll() {
  using namespace detail::daedalus;
  return WithUnit<void>(handle_, [&](Unit& unit) {
    for (const Symbol* symbol : unit.declared) {
      const bool wanted = symbol->kind == Kind::Function && symbol->HasBody() && !unit.runtime.state.failed;
      if (wanted) detail::daedalus::Export(unit, *symbol, symbol->Name());
    }
  });
}

SCRIPTENGINE_API std::vector<SymbolInfo> Module::Symbols() const {
  using namespace detail::daedalus;
  std::vector<SymbolInfo> symbols;
  if (const auto* state = handle_.As<State>()) {
    const Unit& unit = Unit::Current(*state);
    for (const Symbol* symbol : unit.declared) symbols.push_back(InfoOf(unit, *symbol));
  }
  return symbols;
}

SCRIPTENGINE_API std::optional<SymbolInfo> Module::FindSymbol(SymbolKey symbol) const {
  using namespace detail::daedalus;
  const auto* state = handle_.As<State>();
  const Symbol* found = state ? Find(Unit::Current(*state), symbol) : nullptr;
  return found ? std::optional(InfoOf(Unit::Current(*state), *found)) : std::nullopt;
}

SCRIPTENGINE_API std::vector<std::string> Module::Files() const {
  std::vector<std::string> names;
  if (const auto* state = handle_.As<detail::daedalus::State>()) {
    for (const detail::SourceFile& file : state->current->sources.Files()) names.emplace_back(file.name);
  }
  return names;
}

SCRIPTENGINE_API Result<> Module::TranslateAll() {
  using namespace detail::daedalus;
  return WithUnit<void>(handle_, [](Unit& unit) {
    for (Symbol* symbol : unit.declared) {
      if (symbol->HasBody() && !unit.executor.Translate(unit.CodeOf(*symbol))) return;
    }
  });
}

SCRIPTENGINE_API Result<> Module::Reload() {
  using namespace detail;
  const Handle held = handle_;
  auto* state = held.As<daedalus::State>();
  if (!state) return EngineGone();
  if (state->isFile) return daedalus::Compiler::Compile(*state, std::nullopt);
  return state->runtime.heap.GetReporter().Report(
      Fail(ErrorKind::Usage, Join(Quote(state->name->View()), " did not come from a file; give Reload the new text")));
}

SCRIPTENGINE_API Result<> Module::Reload(std::string_view source) {
  const detail::Handle held = handle_;
  auto* state = held.As<detail::daedalus::State>();
  return state ? detail::daedalus::Compiler::Compile(*state, source) : detail::EngineGone();
}

SCRIPTENGINE_API Backend Module::UsedBackend() const {
  const auto* state = handle_.As<detail::daedalus::State>();
  return state ? state->executor.Kind() : Backend::Auto;
}

SCRIPTENGINE_API Instance::Instance(RawInstance* raw) {
  using namespace detail::daedalus;
  auto* record = reinterpret_cast<Record*>(raw);
  if (!record || !record->shape) return;
  detail::Runtime& runtime = static_cast<State&>(record->module).runtime;
  handle_ = runtime.heap.Hold(ToStackValue(runtime, DataType::Reference, detail::ToSlot<detail::Object*>(record)));
}

SCRIPTENGINE_API RawInstance* Instance::Raw() const {
  auto* record = handle_.As<detail::daedalus::Record>();
  return record && record->shape ? reinterpret_cast<RawInstance*>(record) : nullptr;
}

SCRIPTENGINE_API int Instance::Number() const { return Raw() ? handle_.As<detail::daedalus::Record>()->number : 0; }

SCRIPTENGINE_API void* Instance::StructAs(const detail::Type& type) const {
  if (!Raw()) return nullptr;
  const auto& record = *handle_.As<detail::daedalus::Record>();
  const detail::HostTypes& types = detail::Runtime::Of(*handle_.Owner()).types;
  const detail::Type* host = record.shape->host;
  return host && types.Converts(*host, type) ? types.Upcast(*host, type, record.data) : nullptr;
}

SCRIPTENGINE_API Result<detail::Slot> Instance::Read(std::string_view member, int index,
                                                     const detail::Type& type) const {
  using namespace detail;
  auto* record = handle_.As<daedalus::Record>();
  if (!record) return EngineGone();
  Runtime& runtime = Runtime::Of(*handle_.Owner());
  const Slot value = daedalus::Element::OfMember(*record, member, index).Get(type);
  if (runtime.state.failed) return ReportFailedRun(runtime);
  return value;
}

SCRIPTENGINE_API Result<> Instance::Write(std::string_view member, int index, const detail::Type& type,
                                          const detail::Slot* slots) {
  using namespace detail;
  auto* record = handle_.As<daedalus::Record>();
  if (!record) return EngineGone();
  Runtime& runtime = Runtime::Of(*handle_.Owner());
  daedalus::Element::OfMember(*record, member, index).Set(type, slots);
  return OutcomeOfRun(runtime);
}

}  // namespace scriptengine

#ifdef SCRIPTENGINE_JIT
// ---- jit/assembler.h ----
// The only file that knows asmjit's own interface, in its camelCase and its snake_case spelling. asmjit encodes single
// instructions; labels, calls, registers and memory are ours, so one assembler serves every translation.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

// A processor that the JIT does not know compiles the x86 layer, and never runs it.
#if defined(__aarch64__) && __has_include(<asmjit/a64.h>)
#include <asmjit/a64.h>
#elif defined(__aarch64__)
#include <asmjit/arm.h>
#include <asmjit/arm/a64assembler.h>
#else
#include <asmjit/x86.h>
#endif

#if ASMJIT_LIBRARY_VERSION >= 0x011200
#define SCRIPTENGINE_ASMJIT(camelCase, snake_case) snake_case
#else
#define SCRIPTENGINE_ASMJIT(camelCase, snake_case) camelCase
#endif

namespace scriptengine::detail::jit {

#if defined(__aarch64__)
namespace isa = asmjit::a64;
#else
namespace isa = asmjit::x86;
#endif

using Encoded = asmjit::Operand;

// An error is remembered rather than returned; after one, the bytes mean nothing.
class Assembler {
 public:
  Assembler() {
    Watch(holder_.init(asmjit::Environment::host()));
    Watch(holder_.attach(&assembler_));
  }

  void Rewind() {
    waiting_ = 0;
    Watch(assembler_.SCRIPTENGINE_ASMJIT(setOffset, set_offset)(0));
  }
  std::uint32_t Offset() const { return static_cast<std::uint32_t>(assembler_.offset()) + waiting_; }
  std::uint8_t* Bytes() { return Flush(), assembler_.SCRIPTENGINE_ASMJIT(bufferData, buffer_data)(); }
  bool Failed() { return Flush(), failed_; }

  SCRIPTENGINE_NOINLINE void Put(asmjit::InstId id, const Encoded& a = {}, const Encoded& b = {},
                                 const Encoded& c = {}) {
    Flush();
    Watch(assembler_.emit(id, a, b, c));
  }
  void Put(asmjit::InstId id, const Encoded& a, const Encoded& b, const Encoded& c, const Encoded& d) {
    Flush();
    Watch(assembler_.emit(id, a, b, c, d));
  }

  // The low bytes of a number, for instructions that are patched later or are very common. They are not listed.
  void PutBytes(std::uint64_t bits, std::uint32_t count) {
    if (waiting_ > sizeof batch_ - sizeof bits) EmbedBatch();
    std::memcpy(batch_ + waiting_, &bits, sizeof bits);
    waiting_ += count;
  }

  // From now on, the text of each instruction goes to the logger.
  void StartListing(asmjit::Logger& logger) { Log(log_ = &logger); }
  bool IsListing() const { return SCRIPTENGINE_UNLIKELY(log_); }
  void Note(const std::string& line) { log_->log((line + '\n').c_str()); }

 private:
  template <class Error>
  void Watch(Error error) {
    failed_ |= error != Error();
  }
  void Flush() {
    if (waiting_ != 0) EmbedBatch();
  }
  SCRIPTENGINE_NOINLINE void EmbedBatch() {
    if (SCRIPTENGINE_UNLIKELY(log_)) Log(nullptr);
    Watch(assembler_.embed(batch_, std::exchange(waiting_, 0U)));
    if (SCRIPTENGINE_UNLIKELY(log_)) Log(log_);
  }
  void Log(asmjit::Logger* logger) { holder_.SCRIPTENGINE_ASMJIT(setLogger, set_logger)(logger); }

  asmjit::CodeHolder holder_;
  isa::Assembler assembler_;
  asmjit::Logger* log_ = nullptr;
  bool failed_ = false;
  std::uint32_t waiting_ = 0;
  std::uint8_t batch_[256];  // The bytes that asmjit has not been given yet.
};

}  // namespace scriptengine::detail::jit

#undef SCRIPTENGINE_ASMJIT

// ---- jit/place.h ----
// Where a value is while machine code runs. A 32-bit integer in a 64-bit register has zeros above it, so that it can
// serve as an index. On x86-32, a 64-bit value in an integer register means the result pair, edx:eax.

#include <cstdint>

namespace scriptengine::detail::jit {

// The processor's own number for an integer register; kFirstFloat more than that for a floating-point one.
using Reg = std::uint8_t;
using RegSet = std::uint64_t;

constexpr Reg kFirstFloat = 32;
constexpr Reg kRegCount = 64;
constexpr Reg kNoReg = 0xFF;
constexpr RegSet kIntegerRegs = 0xFFFFFFFF;
constexpr std::int32_t kWord = sizeof(void*);

constexpr RegSet Only(unsigned reg) { return RegSet{1} << reg; }
constexpr RegSet Range(unsigned first, unsigned last) { return (Only(last) - Only(first)) | Only(last); }

// The set is not empty.
inline Reg Lowest(RegSet set) {
#if defined(__GNUC__)
  return static_cast<Reg>(__builtin_ctzll(set));
#else
  Reg reg = 0;
  while (!(set & Only(reg))) ++reg;
  return reg;
#endif
}

constexpr bool IsPowerOfTwo(Slot value) { return value != 0 && (value & (value - 1)) == 0; }

// Too wide for one integer register.
constexpr bool IsPair(Scalar type) { return kWord == 4 && SizeOf(type) == 8; }

struct Place {
  enum class Kind : std::uint8_t {
    Nowhere,
    Register,
    Memory,   // At reg + index * SizeOf(type) + bits. Either register may be kNoReg.
    Address,  // The address that the same Memory has.
    Constant,
  };

  Slot bits = 0;
  Kind kind = Kind::Nowhere;
  Scalar type = Scalar::Void;
  Reg reg = kNoReg;
  Reg index = kNoReg;

  explicit operator bool() const { return kind != Kind::Nowhere; }
  bool IsRegister() const { return kind == Kind::Register; }
  bool IsFloatRegister() const { return IsRegister() && reg >= kFirstFloat; }
  bool IsMemory() const { return kind == Kind::Memory; }
  bool IsConstant() const { return kind == Kind::Constant; }
  bool IsIn(Reg wanted) const { return IsRegister() && reg == wanted; }
  bool SameAs(const Place& other) const {
    return kind == other.kind && reg == other.reg && index == other.index && bits == other.bits;
  }

  Place As(Scalar other) const { return {bits, kind, other, reg, index}; }
  // A constant as the signed number that has its bits.
  std::int64_t Signed() const {
    return static_cast<std::int64_t>(SizeOf(type) == 8 ? bits : Extended(Scalar::I32, bits));
  }
};

inline Place InRegister(Scalar type, Reg reg) { return {0, Place::Kind::Register, type, reg}; }
inline Place InMemory(Scalar type, Reg base, std::int64_t offset) {
  return {static_cast<Slot>(offset), Place::Kind::Memory, type, base};
}
inline Place InMemory(Scalar type, const void* address) { return {ToSlot(address), Place::Kind::Memory, type}; }
inline Place AddressOf(const Place& memory) { return {memory.bits, Place::Kind::Address, kPointerScalar, memory.reg}; }
inline Place Immediate(Scalar type, Slot bits) { return {bits, Place::Kind::Constant, type}; }
template <class T>
Place Immediate(T value) {
  return Immediate(ScalarOf<T>(), ToSlot(value));
}

}  // namespace scriptengine::detail::jit

// ---- jit/code_buffer.h ----
// One piece of machine code in the making, with its labels and its calls. It holds no address of itself, so it can be
// linked for whatever place it is later given.

#include <cstdint>

namespace scriptengine::detail::jit {

// What code may assume about where it will lie and run.
struct Surroundings {
  RunState* state = nullptr;     // Null for a plain C function, which has no register that points to it.
  std::uintptr_t neighbour = 0;  // An address close to the code's own.
  bool longReach = false;        // Assume nothing about distances: an attempt that did could not be linked.
};

class CodeBuffer {
 public:
  // The bytes that a direct call can span either way.
  static constexpr std::uint64_t kReach = std::uint64_t{1} << (kAbi == Abi::Arm64 ? 27 : 31);

  CodeBuffer(Assembler& assembler, Memory& memory, const Surroundings& surroundings)
      : out_(assembler), surroundings_(surroundings), labels_(memory), jumps_(memory), calls_(memory) {
    out_.Rewind();
  }

  Assembler& GetAssembler() const { return out_; }
  std::uint32_t Offset() const { return out_.Offset(); }

  void ExpectCalls(std::uint32_t count) { calls_.reserve(count); }

  // The first of `count` labels in a row.
  SCRIPTENGINE_NOINLINE LabelId NewLabel(std::uint32_t count = 1) {
    labels_.resize(labels_.size() + count, kUnbound);
    return Count(labels_) - count;
  }
  SCRIPTENGINE_NOINLINE void Bind(LabelId label) {
    labels_[label] = Offset();
    if (out_.IsListing()) List("L", label, ":");
  }
  bool IsBound(LabelId label) const { return labels_[label] != kUnbound; }
  std::uint32_t OffsetOf(LabelId label) const { return labels_[label]; }

 protected:
  // Writes a distance, counted from its end, into the instruction that ends there. False if it does not fit.
  using Patcher = bool (*)(std::uint8_t* end, std::int64_t distance);

  bool Link(std::uintptr_t address, Patcher patch) const {
    std::uint8_t* const bytes = out_.Bytes();
    bool fits = true;
    for (const Reference& jump : jumps_) {
      fits &= patch(bytes + jump.end, std::int64_t{labels_[jump.target]} - jump.end);
    }
    for (const Reference& call : calls_) {
      fits &= patch(bytes + call.end, static_cast<std::intptr_t>(call.target - address - call.end));
    }
    return fits;
  }

  bool IsWithinReach(Slot target) const {
    constexpr std::uint64_t kSure = kReach / 4 * 3;
    return kWord == 4 || (!surroundings_.longReach && target - surroundings_.neighbour + kSure < 2 * kSure);
  }

  // The instruction just written goes there.
  SCRIPTENGINE_NOINLINE void ReferToLabel(const char* mnemonic, LabelId label) {
    jumps_.push_back({Offset(), label});
    if (out_.IsListing()) List(mnemonic, label, "");
  }
  void ReferToAddress(const char* mnemonic, Slot address) {
    calls_.push_back({Offset(), static_cast<std::uintptr_t>(address)});
    if (out_.IsListing()) List(mnemonic, address, "");
  }
  SCRIPTENGINE_COLD void List(const char* before, Slot number, const char* after) {
    out_.Note(Join(before, number, after));
  }

  Assembler& out_;
  const Surroundings surroundings_;

 private:
  static constexpr std::uint32_t kUnbound = ~std::uint32_t{0};

  struct Reference {
    std::uint32_t end;
    std::uintptr_t target;
  };

  Vector<std::uint32_t> labels_;
  Vector<Reference> jumps_;
  Vector<Reference> calls_;
};

}  // namespace scriptengine::detail::jit

// ---- jit/pages.h ----
// The operating system's pages. They are writable or executable, never both.

#include <atomic>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <system_error>
#include <type_traits>
#include <utility>

#if defined(_WIN32)
// Spelt exactly as in <windows.h>, whose macros the host may not want.
extern "C" {
__declspec(dllimport) void* __stdcall VirtualAlloc(
    void*, std::conditional_t<sizeof(void*) == 8, unsigned long long, unsigned long>, unsigned long, unsigned long);
__declspec(dllimport) int __stdcall VirtualProtect(
    void*, std::conditional_t<sizeof(void*) == 8, unsigned long long, unsigned long>, unsigned long, unsigned long*);
__declspec(dllimport) int __stdcall VirtualFree(
    void*, std::conditional_t<sizeof(void*) == 8, unsigned long long, unsigned long>, unsigned long);
__declspec(dllimport) unsigned long __stdcall GetLastError();
}
#else
#include <sys/mman.h>
#include <unistd.h>
#endif

namespace scriptengine::detail::jit {

enum class PageAccess { Read, Write, Execute };

// Windows hands out address space in units of this, and no system has larger pages.
constexpr std::size_t kMappingUnit = std::size_t{64} << 10;

#if defined(_WIN32)

inline std::size_t PageSize() { return 4096; }

inline void* MapPages(std::uintptr_t hint, std::size_t bytes) {
  constexpr unsigned long kReserveAndCommit = 0x3000, kReadWrite = 0x04;
  return VirtualAlloc(reinterpret_cast<void*>(hint), bytes, kReserveAndCommit, kReadWrite);
}

inline void UnmapPages(void* pages, std::size_t) {
  constexpr unsigned long kRelease = 0x8000;
  VirtualFree(pages, 0, kRelease);
}

inline bool ProtectPages(void* pages, std::size_t bytes, PageAccess access) {
  constexpr unsigned long kRights[] = {0x02, 0x04, 0x20};  // PAGE_READONLY, PAGE_READWRITE, PAGE_EXECUTE_READ.
  unsigned long before = 0;
  return VirtualProtect(pages, bytes, kRights[static_cast<std::size_t>(access)], &before) != 0;
}

inline std::string LastSystemError() { return std::system_category().message(static_cast<int>(GetLastError())); }

#else

inline std::size_t PageSize() {
  static const auto size = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  return size;
}

inline void* MapPages(std::uintptr_t hint, std::size_t bytes) {
  void* pages = mmap(reinterpret_cast<void*>(hint), bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return pages == MAP_FAILED ? nullptr : pages;
}

inline void UnmapPages(void* pages, std::size_t bytes) { munmap(pages, bytes); }

inline bool ProtectPages(void* pages, std::size_t bytes, PageAccess access) {
  constexpr int kRights[] = {PROT_READ, PROT_READ | PROT_WRITE, PROT_READ | PROT_EXEC};
  return mprotect(pages, bytes, kRights[static_cast<std::size_t>(access)]) == 0;
}

inline std::string LastSystemError() { return std::generic_category().message(errno); }

#endif

// Writable pages, within direct calling distance of the host's code if there is room there. Null if there are none.
inline void* MapPagesNearHost(std::size_t bytes) {
  constexpr int kAttempts = 8;
  constexpr auto kSpan = static_cast<std::uintptr_t>(CodeBuffer::kReach / 4);
  static std::atomic<std::uintptr_t> used{0};  // Only spreads the hints; engines share nothing through it.
  const std::uintptr_t host = reinterpret_cast<std::uintptr_t>(&MapPagesNearHost) & ~(kMappingUnit - 1);
  for (int attempt = 0; kWord == 8 && attempt < kAttempts; ++attempt) {
    const std::uintptr_t step = bytes + (attempt == 0 ? 0 : kSpan / kAttempts);
    const std::uintptr_t distance =
        kSpan / 16 + (used.fetch_add(step, std::memory_order_relaxed) + step - bytes) % kSpan;
    // The heap grows upward from the program, so the space below is better, if there is any.
    const std::uintptr_t hint = host > 2 * kSpan + bytes ? host - distance - bytes : host + kSpan + distance;
    void* pages = MapPages(hint, bytes);
    if (reinterpret_cast<std::uintptr_t>(pages) == hint) return pages;
    if (pages) UnmapPages(pages, bytes);
  }
  return MapPages(0, bytes);
}

// Pages that nothing uses, with which to ask the system for executable memory. A process may give up the right at any
// time, and finding that out in WriteCode would leave older code unable to run.
class SparePages {
 public:
  SparePages() = default;
  SparePages(std::uintptr_t start, std::uintptr_t end) : start_(start), next_(start), end_(end) {}

  // Only a page that is not executable yet gives a true answer. Each is used once, then one call resets them all.
  bool MayMakeExecutable() {
    if (next_ == end_) {
      if (!ProtectPages(reinterpret_cast<void*>(start_), end_ - start_, PageAccess::Read)) return false;
      next_ = start_;
    }
    return ProtectPages(reinterpret_cast<void*>(std::exchange(next_, next_ + PageSize())), PageSize(),
                        PageAccess::Execute);
  }

 private:
  std::uintptr_t start_ = 0;
  std::uintptr_t next_ = 0;
  std::uintptr_t end_ = 0;
};

// Linux splits a mapping to change the rights of one page and joins it again afterwards, which costs more than the
// change itself. Advice that their neighbours lack keeps the pages of the latest small pieces of code apart.
class PagesApart {
 public:
  // The page must stay mapped for as long as this is used.
  void Include([[maybe_unused]] std::uintptr_t address) {
#if defined(__linux__)
    const std::uintptr_t number = address / PageSize();
    void* const page = reinterpret_cast<void*>(number * PageSize());
    void* const older = std::exchange(pages_[number % std::size(pages_)], page);
    if (older == page) return;
    if (older) posix_madvise(older, PageSize(), POSIX_MADV_NORMAL);
    posix_madvise(page, PageSize(), number % 2 == 0 ? POSIX_MADV_RANDOM : POSIX_MADV_SEQUENTIAL);
#endif
  }

 private:
#if defined(__linux__)
  void* pages_[8] = {};
#endif
};

// Copies code into pages that may hold other code, none of it running on another thread.
inline bool WriteCode(std::uintptr_t address, const void* code, std::size_t bytes) {
  const std::uintptr_t first = address & ~(PageSize() - 1);
  void* pages = reinterpret_cast<void*>(first);
  char* target = reinterpret_cast<char*>(address);
  if (!ProtectPages(pages, address + bytes - first, PageAccess::Write)) return false;
  std::memcpy(target, code, bytes);
#if defined(__aarch64__)
  __builtin___clear_cache(target, target + bytes);
#endif
  return ProtectPages(pages, address + bytes - first, PageAccess::Execute);
}

}  // namespace scriptengine::detail::jit

// ---- jit/code_map.h ----
// What is known of each translation, found by address. Running code records nothing about where it is: when a run
// fails, the return addresses on the stack say which instructions were in progress.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>

namespace scriptengine::detail::jit {

// A call instruction.
struct Site {
  std::uint32_t returnOffset;
  Position position;
  std::optional<Trap> trap;  // For a call of the failure stub whose failure is not yet pending.
};

struct Translation {
  Translation(Routine& translated, Memory& memory) : routine(&translated), sites(memory), switchTable(memory) {}

  Routine* routine;
  Vector<Site> sites;  // In the order of their offsets.
  Vector<std::uintptr_t> switchTable;
  std::uintptr_t address = 0;
  std::uint32_t block = 0;
  bool isLeaf = false;
  Translation* asCFunction = nullptr;
};

class CodeMap {
 public:
  explicit CodeMap(Memory& memory) : translations_(memory) {}

  Translation& Add(Translation&& translation) {
    const std::uintptr_t address = translation.address;
    return translations_.emplace(address, std::move(translation)).first->second;
  }
  void Remove(const Translation& translation) { translations_.erase(translations_.find(translation.address)); }

  // Raises the trap of the call that returns there, if it has one, and adds its frame to the backtrace.
  // Stubs and unwinders call this, so it lets no exception out.
  SCRIPTENGINE_COLD void LeaveFrame(std::uintptr_t returnAddress) const {
    const auto found = translations_.upper_bound(returnAddress);
    if (found == translations_.end()) return;
    const Translation& translation = found->second;
    const std::uintptr_t offset = returnAddress - translation.address;
    const auto site = std::partition_point(translation.sites.begin(), translation.sites.end(),
                                           [&](const Site& earlier) { return earlier.returnOffset < offset; });
    if (site == translation.sites.end()) return;
    Runtime& runtime = translation.routine->program->runtime;
    const Slot* details = runtime.state.arguments;
    Catching(
        [&] {
          if (site->trap)
            runtime.Raise(*site->trap, FromSlot<std::int32_t>(details[0]), FromSlot<std::int32_t>(details[1]));
          AddFrame(*translation.routine, site->position);
        },
        [&](Failure failure) { runtime.Fail(std::move(failure)); });
  }

 private:
  using Entry = std::pair<const std::uintptr_t, Translation>;

  std::map<std::uintptr_t, Translation, std::greater<>, ContainerAllocator<Entry>> translations_;
};

}  // namespace scriptengine::detail::jit

// ---- jit/arm64_machine.h ----
// The layer for AArch64, with the same interface as that for x86. x13 to x17, v30 and v31 are never allocated.
// Operands and results may be in any place, and a result may share its place with an operand.

#include <cstdint>

#if defined(__aarch64__)

namespace scriptengine::detail::jit {

class Machine : public CodeBuffer {
 public:
  static constexpr Reg kResult = 0, kScratch = 15, kBaseScratch = 16, kIndexScratch = 13;
  static constexpr Reg kFloatScratch = kFirstFloat + 31;
  static constexpr Reg kDepth = 27, kState = 28, kFrame = 29, kStack = 31;
  static constexpr RegSet kCallerSaved =
      Range(0, 12) | Range(kFirstFloat, kFirstFloat + 7) | Range(kFirstFloat + 16, kFirstFloat + 29);
  static constexpr RegSet kCalleeSaved = Range(19, 28);
  static constexpr bool kPushesArguments = false;

  static constexpr std::uint32_t kScriptArgumentCount = 6;
  static constexpr Reg ScriptArgument(std::uint32_t index) { return static_cast<Reg>(index); }
  static constexpr Reg IntegerArgument(std::uint32_t index) { return static_cast<Reg>(index); }
  static constexpr bool ConvertsToFloat(Scalar) { return true; }

  using CodeBuffer::CodeBuffer;

  bool Link(std::uintptr_t address) const {
    return CodeBuffer::Link(address, [](std::uint8_t* end, std::int64_t distance) {
      const Slot code = LoadAs<std::uint32_t>(end - 4);
      const bool conditional = (code & 0xFF000000) == kBranchIf;
      const std::int64_t words = distance / 4 + 1;
      const std::int64_t most = std::int64_t{1} << (conditional ? 18 : 25);
      StoreAs<std::uint32_t>(end - 4, code | static_cast<Slot>(words & (2 * most - 1)) << (conditional ? 5 : 0));
      return words >= -most && words < most;
    });
  }

  SCRIPTENGINE_NOINLINE void Move(Place to, Place from) {
    if (to.SameAs(from)) return;
    from.type = Promoted(to.type);
    if (to.IsMemory()) {
      const std::size_t size = SizeOf(to.type);
      const Encoded value = Use(from, kScratch);
      return out_.Put(size == 1                ? Inst::kIdStrb
                      : size == 2              ? Inst::kIdStrh
                      : from.IsFloatRegister() ? Inst::kIdStr_v
                                               : Inst::kIdStr,
                      value, EncodeMemory(to));
    }
    if (from.IsMemory())
      return out_.Put(to.IsFloatRegister() ? Inst::kIdLdr_v : Inst::kIdLdr, Encode(to), EncodeMemory(from));
    if (to.IsFloatRegister() || from.IsFloatRegister())
      return out_.Put(Inst::kIdFmov_v, Encode(to), Use(from, kScratch));
    if (from.IsRegister()) return out_.Put(Inst::kIdMov, Encode(to), Encode(from));
    if (from.IsConstant())
      return MoveConstant(to.reg, SizeOf(to.type) == 8 ? from.bits : Extended(Scalar::U32, from.bits));
    AddOffset(to.reg, from.reg, from.Signed());
  }

  SCRIPTENGINE_NOINLINE void Extend(const Place& to, const Place& from) {
    const Place work = WorkFor(to);
    const std::size_t size = SizeOf(from.type);
    const bool spreads = IsSigned(from.type) && size < SizeOf(to.type);
    constexpr Inst kLoads[][3] = {{Inst::kIdLdrb, Inst::kIdLdrh, Inst::kIdLdr},
                                  {Inst::kIdLdrsb, Inst::kIdLdrsh, Inst::kIdLdrsw}};
    constexpr Inst kMoves[][3] = {{Inst::kIdUxtb, Inst::kIdUxth, Inst::kIdMov},
                                  {Inst::kIdSxtb, Inst::kIdSxth, Inst::kIdSxtw}};
    out_.Put((from.IsMemory() ? kLoads : kMoves)[spreads][Lowest(size)], Encode(spreads ? work : work.As(Scalar::U32)),
             from.IsMemory() ? EncodeMemory(from) : Encode(from));
    Move(to, work);
  }

  SCRIPTENGINE_NOINLINE void Binary(Operator operation, const Place& to, const Place& left, const Place& right) {
    constexpr Inst kFloats[] = {Inst::kIdFadd_v, Inst::kIdFsub_v, Inst::kIdFmul_v, Inst::kIdFdiv_v};
    const Inst divide = IsSigned(to.type) ? Inst::kIdSdiv : Inst::kIdUdiv;
    const Inst integers[] = {
        Inst::kIdAdd, Inst::kIdSub, Inst::kIdMul, divide,        divide,
        Inst::kIdAnd, Inst::kIdOrr, Inst::kIdEor, Inst::kIdLslv, IsSigned(to.type) ? Inst::kIdAsrv : Inst::kIdLsrv};
    const Inst id = (IsFloat(to.type) ? kFloats : integers)[static_cast<std::size_t>(operation)];
    const Place work = WorkFor(to);
    const Encoded a = First(left);
    const Encoded b = operation <= Operator::Subtract ? SecondOrImmediate(right) : Second(right);
    if (operation == Operator::Modulo) {
      const Encoded quotient = Encode(InRegister(to.type, kBaseScratch));
      out_.Put(id, quotient, a, b);
      out_.Put(Inst::kIdMsub, Encode(work), quotient, b, a);
    } else {
      out_.Put(id, Encode(work), a, b);
    }
    Move(to, work);
  }

  void Negate(const Place& to, const Place& value) {
    Unary(IsFloat(to.type) ? Inst::kIdFneg_v : Inst::kIdNeg, to, value);
  }

  void ConvertToFloat(const Place& to, const Place& from) {
    Unary(IsFloat(from.type) ? Inst::kIdFcvt_v : IsSigned(from.type) ? Inst::kIdScvtf_v : Inst::kIdUcvtf_v, to, from);
  }

  SCRIPTENGINE_NOINLINE void Compare(Condition condition, const Place& to, const Place& left, const Place& right) {
    out_.Put(Inst::kIdCset, Encode(WorkFor(to)), EncodeFlags(Test(condition, left, right)));
    Move(to, WorkFor(to));
  }

  SCRIPTENGINE_NOINLINE void Branch(Condition condition, bool holds, const Place& left, const Place& right,
                                    LabelId label) {
    JumpIf(Test(condition, left, right) ^ (holds ? 0U : 1U), label);
  }

  void MoveIf(Condition condition, bool holds, const Place& left, const Place& right, const Place& to,
              const Place& from) {
    const unsigned flags = Test(condition, left, right) ^ (holds ? 0U : 1U);
    out_.Put(Inst::kIdCsel, Encode(to), Encode(from), Encode(to), EncodeFlags(flags));
  }

  void Jump(LabelId label) {
    out_.PutBytes(kBranch, 4);
    ReferToLabel("b L", label);
  }
  void JumpTo(Reg target) { out_.Put(Inst::kIdBr, isa::x(target)); }

  void JumpOnStack(bool below, const Place& limit, LabelId label) {
    const Place stack = InRegister(kPointerScalar, kScratch);
    AddOffset(kScratch, kStack, 0);
    Branch(Condition::Less, below, stack, limit, label);
  }

  void CountDown(const Place& counter, bool negative, LabelId label) {
    const Place work = WorkFor(counter);
    out_.Put(Inst::kIdSubs, Encode(work), First(counter), asmjit::Imm(1));
    Move(counter, work);
    JumpIf(negative ? kMinus : kPlus, label);
  }

  void AlignLoop() {
    for (std::uint32_t left = -Offset() % 16; left > 0; left -= 4) out_.Put(Inst::kIdNop);
  }

  void PinState() { MoveConstant(kState, ToSlot(surroundings_.state)); }
  void OpenFrame() {
    out_.Put(Inst::kIdStp, isa::x29, isa::x30, isa::ptr_pre(isa::sp, -16));
    AddOffset(kFrame, kStack, 0);
  }
  void Reserve(std::int32_t bytes) {
    if (bytes != 0) AddOffset(kStack, kStack, -bytes);
  }
  void AlignStack() {}
  void CloseFrame() {
    AddOffset(kStack, kFrame, 0);
    out_.Put(Inst::kIdLdp, isa::x29, isa::x30, isa::ptr_post(isa::sp, 16));
  }
  void Return() { out_.Put(Inst::kIdRet, isa::x30); }

  void BeginArguments(std::uint32_t) {}
  void PassOnStack(std::uint32_t offset, const Place& value) { Move(InMemory(value.type, kStack, offset), value); }
  void AnnounceVariadic(std::uint32_t) {}
  void EndArguments(std::uint32_t) {}
  void SettleStack() {}

  SCRIPTENGINE_NOINLINE void Call(const Place& target) {
    if (!target.IsConstant() || !IsWithinReach(target.bits)) return out_.Put(Inst::kIdBlr, Use(target, kBaseScratch));
    out_.PutBytes(kBranchAndLink, 4);
    ReferToAddress("bl ", target.bits);
  }
  void Call(LabelId label) {
    out_.PutBytes(kBranchAndLink, 4);
    ReferToLabel("bl L", label);
  }

  void TakeFloatResult(const Place& to) {
    if (to) Move(to, InRegister(to.type, kFirstFloat));
  }
  void GiveFloatResult(const Place& value) { Move(InRegister(value.type, kFirstFloat), value); }

 private:
  using Inst = isa::Inst::Id;

  // The processor's condition codes. Flipping the lowest bit gives the opposite.
  enum Flags : std::uint8_t {
    kEqual,
    kNotEqual,
    kAboveEqual,
    kBelow,
    kMinus,
    kPlus,
    kAbove = 8,
    kBelowEqual,
    kGreaterEqual,
    kLess,
    kGreater,
    kLessEqual,
  };

  static constexpr Reg kSecondScratch = 14, kAddressScratch = 17, kSecondFloatScratch = kFirstFloat + 30;
  static constexpr std::uint32_t kBranch = 0x14000000, kBranchAndLink = 0x94000000, kBranchIf = 0x54000000;
  static constexpr std::int64_t kImmediateLimit = 4096;

  static Place WorkFor(const Place& to) {
    if (IsFloat(to.type)) return to.IsFloatRegister() ? to : InRegister(to.type, kFloatScratch);
    return to.IsRegister() ? to : InRegister(to.type, kScratch);
  }

  // asmjit numbers the conditions two higher than the processor.
  static Encoded EncodeFlags(unsigned flags) { return asmjit::Imm(flags + 2); }

  // A register.
  SCRIPTENGINE_NOINLINE static Encoded Encode(const Place& place) {
    const bool wide = SizeOf(place.type) == 8;
    const std::uint32_t id = place.reg % kFirstFloat;
    if (place.IsFloatRegister()) return wide ? Encoded(isa::d(id)) : Encoded(isa::s(id));
    return wide ? Encoded(isa::x(id)) : Encoded(isa::w(id));
  }

  // The value in a register: its own, or else the scratch.
  SCRIPTENGINE_NOINLINE Encoded Use(const Place& value, Reg scratch) {
    if (value.IsRegister()) return Encode(value);
    const Place place = InRegister(Promoted(value.type), scratch);
    value.IsMemory() && SizeOf(value.type) < 4 ? Extend(place, value) : Move(place, value);
    return Encode(place);
  }
  Encoded First(const Place& value) { return Use(value, IsFloat(value.type) ? kFloatScratch : kScratch); }
  Encoded Second(const Place& value) { return Use(value, IsFloat(value.type) ? kSecondFloatScratch : kSecondScratch); }
  Encoded SecondOrImmediate(const Place& value) {
    const bool fits =
        value.IsConstant() && !IsFloat(value.type) && value.Signed() >= 0 && value.Signed() < kImmediateLimit;
    return fits ? Encoded(asmjit::Imm(value.Signed())) : Second(value);
  }

  void Unary(Inst id, const Place& to, const Place& value) {
    out_.Put(id, Encode(WorkFor(to)), First(value));
    Move(to, WorkFor(to));
  }

  void MoveConstant(Reg to, Slot bits) { out_.Put(Inst::kIdMov, isa::x(to), asmjit::Imm(bits)); }

  // The stack pointer takes only small offsets.
  SCRIPTENGINE_NOINLINE void AddOffset(Reg to, Reg base, std::int64_t offset) {
    if (offset > -kImmediateLimit && offset < kImmediateLimit) {
      return out_.Put(offset < 0 ? Inst::kIdSub : Inst::kIdAdd, isa::x(to), isa::x(base),
                      asmjit::Imm(offset < 0 ? -offset : offset));
    }
    MoveConstant(kAddressScratch, static_cast<Slot>(offset));
    out_.Put(Inst::kIdAdd, isa::x(to), isa::x(base), isa::x(kAddressScratch));
  }

  SCRIPTENGINE_NOINLINE Encoded EncodeMemory(const Place& place) {
    const auto size = static_cast<std::int64_t>(SizeOf(place.type));
    Reg base = place.reg;
    auto offset = static_cast<std::int64_t>(place.bits);
    if (base == kNoReg && surroundings_.state && place.bits - ToSlot(surroundings_.state) < kImmediateLimit) {
      base = kState;
      offset = static_cast<std::int64_t>(place.bits - ToSlot(surroundings_.state));
    }
    const bool fits = place.index == kNoReg && offset >= -256 &&
                      (offset < 256 || (offset % size == 0 && offset < kImmediateLimit * size));
    if (base == kNoReg || (offset != 0 && !fits)) {
      base == kNoReg ? MoveConstant(kAddressScratch, place.bits) : AddOffset(kAddressScratch, base, offset);
      base = kAddressScratch;
      offset = 0;
    }
    if (place.index == kNoReg) return isa::ptr(isa::x(base), static_cast<std::int32_t>(offset));
    return isa::ptr(isa::x(base), isa::x(place.index), isa::lsl(Lowest(static_cast<Slot>(size))));
  }

  // Sets the flags, and gives those that mean the condition. For floats they are ones that a NaN fails.
  Flags Test(Condition condition, const Place& left, const Place& right) {
    constexpr Flags kSigned[] = {kEqual, kNotEqual, kLess, kLessEqual, kGreater, kGreaterEqual};
    constexpr Flags kUnsigned[] = {kEqual, kNotEqual, kBelow, kBelowEqual, kAbove, kAboveEqual};
    constexpr Flags kFloat[] = {kEqual, kNotEqual, kMinus, kBelowEqual, kGreater, kGreaterEqual};
    const Encoded first = First(left);
    out_.Put(IsFloat(left.type) ? Inst::kIdFcmp_v : Inst::kIdCmp, first, SecondOrImmediate(right));
    return (IsFloat(left.type)    ? kFloat
            : IsSigned(left.type) ? kSigned
                                  : kUnsigned)[static_cast<std::size_t>(condition)];
  }

  // A conditional branch spans 1 MiB, so in longer code it steps over a plain one.
  SCRIPTENGINE_NOINLINE void JumpIf(unsigned flags, LabelId label) {
    static constexpr char kNames[][7] = {"b.eq L", "b.ne L", "b.hs L", "b.lo L", "b.mi L", "b.pl L", "b.vs L",
                                         "b.vc L", "b.hi L", "b.ls L", "b.ge L", "b.lt L", "b.gt L", "b.le L"};
    const LabelId target = surroundings_.longReach ? NewLabel() : label;
    if (target != label) flags ^= 1;
    out_.PutBytes(kBranchIf | flags, 4);
    ReferToLabel(kNames[flags], target);
    if (target == label) return;
    Jump(label);
    Bind(target);
  }
};

}  // namespace scriptengine::detail::jit

#endif

// ---- jit/x86_moves.h ----
// The registers of x86-32 and x64, and moves between any two places. rax, rcx, rdx and two SSE registers are never
// allocated. A move uses only rax, unless it must reach a far address, which takes rcx.

#include <cstdint>

#if !defined(__aarch64__)

namespace scriptengine::detail::jit {

class X86Moves : public CodeBuffer {
 protected:
  enum : Reg { kAx, kCx, kDx, kBx, kSp, kBp, kSi, kDi };
  using Inst = isa::Inst::Id;

  static constexpr bool kIs64 = kWord == 8;
  // Win64 has only six SSE registers that a function need not keep.
  static constexpr Reg kLastFloat = kFirstFloat + (kAbi == Abi::Win64 ? 5 : kIs64 ? 15 : 7);
  static constexpr Reg kSecondFloatScratch = kLastFloat - 1;

 public:
  static constexpr Reg kResult = kAx, kScratch = kAx, kBaseScratch = kCx, kIndexScratch = kDx;
  static constexpr Reg kFloatScratch = kLastFloat;
  static constexpr Reg kFrame = kBp, kStack = kSp;
  static constexpr Reg kState = kIs64 ? 15 : kNoReg;
  static constexpr Reg kDepth = kIs64 ? 14 : kNoReg;

  static constexpr RegSet kCallerSaved =
      (kIs64 ? Range(8, 11) : 0) | (kAbi == Abi::SysV ? Range(kSi, kDi) : 0) | Range(kFirstFloat, kLastFloat - 2);
  static constexpr RegSet kCalleeSaved =
      Only(kBx) | (kIs64 ? Range(12, 15) : 0) | (kAbi == Abi::SysV ? 0 : Range(kSi, kDi));

  static constexpr std::uint32_t kScriptArgumentCount = kAbi == Abi::SysV ? 5 : kIs64 ? 3 : 0;
  static constexpr Reg ScriptArgument(std::uint32_t index) {
    return static_cast<Reg>(index < 3 ? 8 + index : 3 + index);
  }
  static constexpr Reg IntegerArgument(std::uint32_t index) {
    constexpr Reg kSysV[] = {kDi, kSi, kDx, kCx, 8, 9};
    constexpr Reg kOthers[] = {kCx, kDx, 8, 9};
    return kAbi == Abi::SysV ? kSysV[index] : kOthers[index];
  }

  using CodeBuffer::CodeBuffer;

  // Copies as many bits as the type of `to` has. Only memory may be narrower than 32 bits.
  SCRIPTENGINE_NOINLINE void Move(Place to, Place from) {
    if (to.SameAs(from)) return;
    // An address keeps its own type, which scales its index.
    if (from.kind == Place::Kind::Address && to.IsRegister()) return out_.Put(Inst::kIdLea, Encode(to), Encode(from));
    from.type = to.type;
    if (to.IsFloatRegister()) return MoveToFloat(to, from);
    if (from.IsFloatRegister()) return MoveFromFloat(to, from);
    if (IsPair(to.type)) {
      Move(Half(to, 0), Half(from, 0));
      return Move(Half(to, 1), Half(from, 1));
    }
    if (to.IsMemory()) return Store(to, from);
    if (from.IsConstant()) return MoveConstant(to, from);
    out_.Put(Inst::kIdMov, Encode(to), Encode(from));
  }

  // Reads a register or memory as its own integer type, and widens that to the type of `to`.
  SCRIPTENGINE_NOINLINE void Extend(Place to, Place from) {
    const std::size_t size = SizeOf(from.type);
    if (IsPair(to.type)) {
      Move(InRegister(Scalar::U32, kAx), from);
      IsSigned(from.type) ? out_.Put(Inst::kIdCdq) : Move(InRegister(Scalar::U32, kDx), Immediate(0));
      return Move(to, InRegister(to.type, kAx));
    }
    if (size == 1 && from.IsRegister() && !HasLowByte(from.reg)) from = Loaded(from.As(Scalar::U32), kAx).As(from.type);
    const Place work = WorkFor(to);
    if (size < 4) {
      out_.Put(IsSigned(from.type) ? Inst::kIdMovsx : Inst::kIdMovzx, Encode(work), Encode(from));
    } else if (SizeOf(to.type) == 8 && IsSigned(from.type)) {
      out_.Put(Inst::kIdMovsxd, Encode(work), Encode(from));
    } else {
      out_.Put(Inst::kIdMov, Encode(work.As(Scalar::U32)), Encode(from));
    }
    Move(to, work);
  }

 protected:
  static constexpr bool FitsImmediate(std::int64_t value) { return value == static_cast<std::int32_t>(value); }
  static bool IsImmediate(const Place& place) { return place.IsConstant() && FitsImmediate(place.Signed()); }
  static isa::Gp Word(Reg reg) { return kIs64 ? isa::Gp(isa::gpq(reg)) : isa::Gp(isa::gpd(reg)); }
  static Encoded Number(std::int64_t value) { return asmjit::Imm(value); }
  static Inst ForFloat(Scalar type, Inst single, Inst twice) { return type == Scalar::F32 ? single : twice; }

  // The register in which to compute a value that is bound for `to`.
  static Place WorkFor(const Place& to) {
    if (IsFloat(to.type)) return to.IsFloatRegister() ? to : InRegister(to.type, kFloatScratch);
    return to.IsRegister() ? to : InRegister(to.type, kAx);
  }

  Place Loaded(const Place& value, Reg reg) {
    const Place place = InRegister(value.type, reg);
    Move(place, value);
    return place;
  }

  SCRIPTENGINE_NOINLINE Encoded Encode(const Place& place) {
    if (place.IsConstant()) return Number(place.Signed());
    if (!place.IsRegister()) return EncodeMemory(place);
    if (place.reg >= kFirstFloat) return isa::xmm(static_cast<std::uint32_t>(place.reg - kFirstFloat));
    switch (SizeOf(place.type)) {
      case 1: return isa::gpb(place.reg);
      case 2: return isa::gpw(place.reg);
      case 4: return isa::gpd(place.reg);
      default: return isa::gpq(place.reg);
    }
  }

  // One 32-bit half of a pair.
  static Place Half(Place place, unsigned which) {
    place.type = Scalar::U32;
    if (which == 0) return place;
    if (place.IsRegister()) place.reg = kDx;
    if (place.IsMemory()) place.bits += 4;
    if (place.IsConstant()) place.bits >>= 32;
    return place;
  }

  // On x86-32.
  SCRIPTENGINE_NOINLINE void Push(const Place& value) {
    if (value.IsFloatRegister()) {
      MoveStack(-static_cast<std::int32_t>(SizeOf(value.type)));
      return Move(InMemory(value.type, kSp, 0), value);
    }
    if (IsPair(value.type)) Push(Half(value, 1));
    out_.Put(Inst::kIdPush, Encode(value.kind == Place::Kind::Address ? Loaded(value, kAx) : Half(value, 0)));
  }

  void MoveStack(std::int32_t bytes) {
    if (bytes != 0) out_.Put(bytes > 0 ? Inst::kIdAdd : Inst::kIdSub, Word(kSp), Number(bytes > 0 ? bytes : -bytes));
  }

 private:
  static constexpr bool HasLowByte(Reg reg) { return kIs64 || reg <= kBx; }

  // State-relative addressing: what lies within 2 GiB of the run state needs no 64-bit constant.
  bool IsNearState(Slot address) const {
    return kIs64 && surroundings_.state &&
           FitsImmediate(static_cast<std::int64_t>(address - ToSlot(surroundings_.state)));
  }

  Encoded EncodeMemory(Place place) {
    const auto size = static_cast<std::uint32_t>(SizeOf(place.type));
    const std::uint32_t shift = Lowest(size);
    if (place.reg == kNoReg) {
      if (!kIs64) {
        const auto address = static_cast<std::uint32_t>(place.bits);
        return place.index == kNoReg ? isa::ptr(address, size) : isa::ptr(address, Word(place.index), shift, size);
      }
      const bool nearState = IsNearState(place.bits);
      if (!nearState) MoveConstant(InRegister(kPointerScalar, kCx), Immediate(place.bits));
      place.reg = nearState ? kState : Reg{kCx};
      place.bits = nearState ? place.bits - ToSlot(surroundings_.state) : 0;
    }
    const auto offset = static_cast<std::int32_t>(place.bits);
    if (place.index == kNoReg) return isa::ptr(Word(place.reg), offset, size);
    return isa::ptr(Word(place.reg), Word(place.index), shift, offset, size);
  }

  void MoveConstant(const Place& to, const Place& from) {
    const Slot bits = SizeOf(to.type) == 8 ? from.bits : Extended(Scalar::U32, from.bits);
    if (bits == 0) return out_.Put(Inst::kIdXor, isa::gpd(to.reg), isa::gpd(to.reg));
    if (bits >> 32 == 0) return MoveNarrowConstant(to.reg, bits);
    if (IsNearState(bits))
      return out_.Put(Inst::kIdLea, Word(to.reg), EncodeMemory({bits, Place::Kind::Memory, to.type}));
    out_.Put(Inst::kIdMov, Word(to.reg), Number(from.Signed()));
  }

  // Most instructions of a call sequence are this one, so it is worth encoding here.
  void MoveNarrowConstant(Reg to, Slot bits) {
    if (out_.IsListing()) return out_.Put(Inst::kIdMov, isa::gpd(to), Number(static_cast<std::int64_t>(bits)));
    const Slot code = (0xB8U + to % 8U) | bits << 8;
    to < 8 ? out_.PutBytes(code, 5) : out_.PutBytes(0x41 | code << 8, 6);
  }

  void Store(const Place& to, Place from) {
    const std::size_t size = SizeOf(to.type);
    if (IsImmediate(from)) {
      from.bits = Extended(size == 1 ? Scalar::I8 : size == 2 ? Scalar::I16 : Scalar::I64, from.bits);
    } else if (!from.IsRegister() || (size == 1 && !HasLowByte(from.reg))) {
      from = Loaded(from.As(Promoted(to.type)), kAx).As(to.type);
    }
    out_.Put(Inst::kIdMov, Encode(to), Encode(from));
  }

  void MoveToFloat(const Place& to, const Place& from) {
    const bool wide = SizeOf(to.type) == 8;
    if (from.IsFloatRegister()) return out_.Put(Inst::kIdMovaps, Encode(to), Encode(from));
    if (from.IsMemory()) return out_.Put(wide ? Inst::kIdMovsd : Inst::kIdMovss, Encode(to), Encode(from));
    if (from.IsConstant() && from.bits == 0) return out_.Put(Inst::kIdXorps, Encode(to), Encode(to));
    if (IsPair(to.type)) {
      Push(from);
      Move(to, InMemory(to.type, kSp, 0));
      return MoveStack(8);
    }
    out_.Put(wide ? Inst::kIdMovq : Inst::kIdMovd, Encode(to), Encode(from.IsRegister() ? from : Loaded(from, kAx)));
  }

  void MoveFromFloat(const Place& to, const Place& from) {
    const bool wide = SizeOf(to.type) == 8;
    if (to.IsMemory()) return out_.Put(wide ? Inst::kIdMovsd : Inst::kIdMovss, Encode(to), Encode(from));
    if (!IsPair(to.type)) return out_.Put(wide ? Inst::kIdMovq : Inst::kIdMovd, Encode(to), Encode(from));
    Push(from);
    out_.Put(Inst::kIdPop, Word(kAx));
    out_.Put(Inst::kIdPop, Word(kDx));
  }
};

}  // namespace scriptengine::detail::jit

#endif

// ---- jit/x86_control.h ----
// Jumps, frames and calls on x86-32 and x64. The stack is 16-byte aligned at every call. On x86-32 arguments are
// pushed, and what a call leaves on the stack stays there until the next call or SettleStack.

#include <algorithm>
#include <cstdint>
#include <cstring>

#if !defined(__aarch64__)

namespace scriptengine::detail::jit {

class X86Control : public X86Moves {
 public:
  static constexpr bool kPushesArguments = !kIs64;

  using X86Moves::X86Moves;

  bool Link(std::uintptr_t address) const {
    return CodeBuffer::Link(address, [](std::uint8_t* end, std::int64_t distance) {
      StoreAs<std::uint32_t>(end - 4, static_cast<Slot>(distance));
      return FitsImmediate(distance);
    });
  }

  void Jump(LabelId label) { JumpIf(kEver, label); }
  void JumpTo(Reg target) { out_.Put(Inst::kIdJmp, Word(target)); }

  // Jumps if whether the stack pointer is below the limit is as `below` says.
  void JumpOnStack(bool below, const Place& limit, LabelId label) {
    out_.Put(Inst::kIdCmp, Word(kSp), Encode(limit));
    JumpIf(below ? kBelow : kAboveEqual, label);
  }

  // Subtracts one, and jumps if whether that went below zero is as `negative` says.
  void CountDown(const Place& counter, bool negative, LabelId label) {
    out_.Put(Inst::kIdSub, Encode(IsPair(counter.type) ? Half(counter, 0) : counter), Number(1));
    if (IsPair(counter.type)) out_.Put(Inst::kIdSbb, Encode(Half(counter, 1)), Number(0));
    JumpIf(negative ? kSign : kNoSign, label);
  }

  void AlignLoop() {
    constexpr std::uint32_t kAlignment = 32;
    constexpr std::uint64_t kNops[] = {0x90, 0x9066, 0x1F0F, 0x401F0F, 0x441F0F, 0x441F0F66, 0x801F0F, 0x841F0F};
    for (std::uint32_t left = -Offset() % kAlignment; left > 0;) {
      const std::uint32_t size = std::min<std::uint32_t>(left, 8);
      out_.PutBytes(kNops[size - 1], size);
      left -= size;
    }
  }

  void PinState() { out_.Put(Inst::kIdMov, Word(kState), Encode(Immediate(surroundings_.state))); }
  void OpenFrame() {
    out_.Put(Inst::kIdPush, Word(kBp));
    out_.Put(Inst::kIdMov, Word(kBp), Word(kSp));
  }
  void Reserve(std::int32_t bytes) { MoveStack(-bytes); }
  // For the stubs, which may be entered with the stack in any state.
  void AlignStack() { out_.Put(Inst::kIdAnd, Word(kSp), Number(-16)); }
  // Windows takes "pop rbp; ret" after a call for an epilogue and tells no handler of the frame; "leave" it does not.
  void CloseFrame() {
    out_.Put(Inst::kIdLeave);
    slack_ = 0;
  }
  void Return() { out_.Put(Inst::kIdRet); }

  void BeginArguments(std::uint32_t stackBytes) {
    if (kIs64) return;
    const auto padding = static_cast<std::int32_t>(-stackBytes % 16);
    MoveStack(slack_ - padding);
    slack_ = padding + static_cast<std::int32_t>(stackBytes);
  }
  // From the last argument to the first.
  void PassOnStack(std::uint32_t offset, const Place& value) {
    kIs64 ? Move(InMemory(value.type, kSp, kShadowBytes + offset), value) : Push(value);
  }
  void AnnounceVariadic(std::uint32_t floatRegisters) {
    if (kAbi == Abi::SysV) Move(InRegister(Scalar::U32, kAx), Immediate(floatRegisters));
  }
  void EndArguments(std::uint32_t poppedBytes) { slack_ -= static_cast<std::int32_t>(poppedBytes); }
  // Before control flow parts or joins.
  void SettleStack() { MoveStack(std::exchange(slack_, 0)); }

  SCRIPTENGINE_NOINLINE void Call(Place target) {
    if (!target.IsConstant()) return out_.Put(Inst::kIdCall, Encode(target));
    if (!IsWithinReach(target.bits)) return out_.Put(Inst::kIdCall, Encode(Loaded(target, 11)));
    out_.PutBytes(0xE8, 5);
    ReferToAddress("call ", target.bits);
  }
  void Call(LabelId label) {
    out_.PutBytes(0xE8, 5);
    ReferToLabel("call L", label);
  }

  // After a C function that returns a float or double. The x87's stack is popped even if `to` is nowhere.
  void TakeFloatResult(const Place& to) {
    if (kIs64) return to ? Move(to, InRegister(to.type, kFirstFloat)) : void();
    if (!to) return out_.Put(Inst::kIdFstp, isa::st0);
    if (to.IsMemory()) return out_.Put(Inst::kIdFstp, Encode(to));
    const Place top = InMemory(to.type, kSp, 0);
    MoveStack(-8);
    slack_ += 8;
    out_.Put(Inst::kIdFstp, Encode(top));
    Move(to, top);
  }

  void GiveFloatResult(const Place& value) {
    if (kIs64) return Move(InRegister(value.type, kFirstFloat), value);
    Push(value);
    out_.Put(Inst::kIdFld, Encode(InMemory(value.type, kSp, 0)));
    MoveStack(static_cast<std::int32_t>(SizeOf(value.type)));
  }

 protected:
  // The processor's condition codes. Flipping the lowest bit gives the opposite.
  enum Flags : std::uint8_t {
    kBelow = 2,
    kAboveEqual,
    kEqual,
    kNotEqual,
    kBelowEqual,
    kAbove,
    kSign,
    kNoSign,
    kParity,
    kNoParity,
    kLess,
    kGreaterEqual,
    kLessEqual,
    kGreater,
    kEver,
  };

  SCRIPTENGINE_NOINLINE void JumpIf(unsigned flags, LabelId label) {
    static constexpr char kNames[][6] = {"jb L", "jae L", "je L", "jne L", "jbe L", "ja L", "js L", "jns L",
                                         "jp L", "jnp L", "jl L", "jge L", "jle L", "jg L", "jmp L"};
    const char* name = kNames[flags - kBelow];
    if (IsBound(label) && Offset() + 2 - OffsetOf(label) <= 128) {
      const auto distance = static_cast<std::uint8_t>(OffsetOf(label) - Offset() - 2);
      out_.PutBytes((flags == kEver ? 0xEBU : 0x70U + flags) | unsigned{distance} << 8, 2);
      if (out_.IsListing()) List(name, label, "");
      return;
    }
    flags == kEver ? out_.PutBytes(0xE9, 5) : out_.PutBytes(0x800FU + (flags << 8), 6);
    ReferToLabel(name, label);
  }

 private:
  std::int32_t slack_ = 0;  // How far the stack pointer is below where the prologue left it.
};

}  // namespace scriptengine::detail::jit

#endif

// ---- jit/x86_machine.h ----
// Arithmetic and comparisons on x86-32 and x64, with SSE2 for floats. Operands and results may be in any place, and
// a result may share its place with an operand.

#include <cstdint>
#include <utility>

#if !defined(__aarch64__)

namespace scriptengine::detail::jit {

class Machine : public X86Control {
 public:
  using X86Control::X86Control;

  // Whether ConvertToFloat can take that type. The processor converts only signed numbers that fit a register.
  static constexpr bool ConvertsToFloat(Scalar from) { return from <= (kIs64 ? Scalar::I64 : Scalar::I32); }

  // An integer divisor is not zero.
  SCRIPTENGINE_NOINLINE void Binary(Operator operation, const Place& to, const Place& left, const Place& right) {
    if (IsFloat(to.type)) return FloatBinary(operation, to, left, right);
    switch (operation) {
      case Operator::Add: return Add(to, left, right);
      case Operator::Subtract:
        if (right.IsConstant()) return Add(to, left, Immediate(to.type, 0 - right.bits));
        return Combine(Inst::kIdSub, to, left, right);
      case Operator::Multiply: return Multiply(to, left, right);
      case Operator::Divide:
      case Operator::Modulo: return Divide(operation == Operator::Modulo, to, left, right);
      case Operator::And: return Combine(Inst::kIdAnd, to, left, right);
      case Operator::Or: return Combine(Inst::kIdOr, to, left, right);
      case Operator::Xor: return Combine(Inst::kIdXor, to, left, right);
      case Operator::ShiftLeft: return Shift(Inst::kIdShl, to, left, right);
      case Operator::ShiftRight: return Shift(IsSigned(to.type) ? Inst::kIdSar : Inst::kIdShr, to, left, right);
    }
  }

  void Negate(const Place& to, const Place& value) {
    const Place work = Loaded(value, WorkFor(to).reg);
    if (IsFloat(to.type)) {
      const Place sign = Loaded(Immediate(to.type, detail::Negate(to.type, 0)), kSecondFloatScratch);
      out_.Put(Inst::kIdXorps, Encode(work), Encode(sign));
    } else {
      out_.Put(Inst::kIdNeg, Encode(work));
    }
    Move(to, work);
  }

  void ConvertToFloat(const Place& to, Place from) {
    const Place work = WorkFor(to);
    if (IsFloat(from.type)) {
      out_.Put(ForFloat(to.type, Inst::kIdCvtsd2ss, Inst::kIdCvtss2sd), Encode(work), Encode(Loaded(from, work.reg)));
    } else {
      if (from.type == Scalar::U32) from = Loaded(from, kAx).As(Scalar::I64);
      Move(work, Immediate(0));  // The conversion would wait for the register's old value.
      out_.Put(ForFloat(to.type, Inst::kIdCvtsi2ss, Inst::kIdCvtsi2sd), Encode(work), Encode(from));
    }
    Move(to, work);
  }

  SCRIPTENGINE_NOINLINE void Compare(Condition condition, const Place& to, const Place& left, const Place& right) {
    const Flags flags = Test(condition, left, right);
    Set(flags, kAx);
    if (IsFloat(left.type) && condition <= Condition::NotEqual) {
      Set(flags == kEqual ? kNoParity : kParity, kCx);
      out_.Put(flags == kEqual ? Inst::kIdAnd : Inst::kIdOr, isa::al, isa::cl);
    }
    Extend(to, InRegister(Scalar::U8, kAx));
  }

  // Jumps if whether the condition holds is as `holds` says.
  SCRIPTENGINE_NOINLINE void Branch(Condition condition, bool holds, const Place& left, const Place& right,
                                    LabelId label) {
    const unsigned flags = Test(condition, left, right) ^ (holds ? 0U : 1U);
    if (!IsFloat(left.type) || condition > Condition::NotEqual) return JumpIf(flags, label);
    const LabelId unordered = flags == kEqual ? NewLabel() : label;
    JumpIf(kParity, unordered);
    JumpIf(flags, label);
    if (unordered != label) Bind(unordered);
  }

  // Moves between integer registers if whether a condition on integers holds is as `holds` says.
  void MoveIf(Condition condition, bool holds, const Place& left, const Place& right, const Place& to,
              const Place& from) {
    constexpr Inst kMoves[] = {Inst::kIdCmovb, Inst::kIdCmovae, Inst::kIdCmove,  Inst::kIdCmovne, Inst::kIdCmovbe,
                               Inst::kIdCmova, Inst::kIdCmovs,  Inst::kIdCmovns, Inst::kIdCmovp,  Inst::kIdCmovnp,
                               Inst::kIdCmovl, Inst::kIdCmovge, Inst::kIdCmovle, Inst::kIdCmovg};
    out_.Put(kMoves[(Test(condition, left, right) ^ (holds ? 0U : 1U)) - kBelow], Encode(to), Encode(from));
  }

 private:
  // The value as an instruction's last operand.
  Encoded Source(const Place& value) {
    return Encode(value.IsConstant() && !IsImmediate(value) ? Loaded(value, kDx) : value);
  }
  Encoded FloatSource(const Place& value) {
    return Encode(value.IsConstant() ? Loaded(value, kSecondFloatScratch) : value);
  }

  SCRIPTENGINE_NOINLINE void Combine(Inst id, const Place& to, Place left, Place right) {
    if (id != Inst::kIdSub && to.SameAs(right)) std::swap(left, right);
    if (to.SameAs(left) && (to.IsRegister() || (id != Inst::kIdImul && !right.IsMemory()))) {
      return out_.Put(id, Encode(to), Source(right));
    }
    const Place work = Loaded(left, to.SameAs(right) ? Reg{kAx} : WorkFor(to).reg);
    out_.Put(id, Encode(work), Source(right));
    Move(to, work);
  }

  // Three-address addition: lea spares the copy.
  void Add(const Place& to, const Place& left, const Place& right) {
    if (!to.IsRegister() || !left.IsRegister() || to.SameAs(left) || !(right.IsRegister() || IsImmediate(right))) {
      return Combine(Inst::kIdAdd, to, left, right);
    }
    out_.Put(Inst::kIdLea, Encode(to),
             right.IsRegister() ? isa::ptr(Word(left.reg), Word(right.reg))
                                : isa::ptr(Word(left.reg), static_cast<std::int32_t>(right.Signed())));
  }

  // Multiplication by a constant: a shift for a power of two, and lea for 3, 5 and 9.
  void Multiply(const Place& to, Place left, const Place& right) {
    if (!IsImmediate(right)) return Combine(Inst::kIdImul, to, left, right);
    const auto factor = static_cast<Slot>(right.Signed());
    if (IsPowerOfTwo(factor)) return Shift(Inst::kIdShl, to, left, Immediate(to.type, Lowest(factor)));
    const Place work = WorkFor(to);
    if (left.IsConstant()) left = Loaded(left, work.reg);
    if (left.IsRegister() && (factor == 3 || factor == 5 || factor == 9)) {
      out_.Put(Inst::kIdLea, Encode(work), isa::ptr(Word(left.reg), Word(left.reg), Lowest(factor - 1)));
    } else {
      out_.Put(Inst::kIdImul, Encode(work), Encode(left), Encode(right));
    }
    Move(to, work);
  }

  SCRIPTENGINE_NOINLINE void Shift(Inst id, const Place& to, const Place& value, const Place& count) {
    if (!count.IsConstant()) Loaded(count, kCx);
    const Place work = Loaded(value, WorkFor(to).reg);
    const auto mask = static_cast<std::int64_t>(8 * SizeOf(to.type) - 1);
    out_.Put(id, Encode(work), count.IsConstant() ? Number(count.Signed() & mask) : Encoded(isa::cl));
    Move(to, work);
  }

  void Divide(bool remainder, const Place& to, const Place& left, const Place& right) {
    const bool isSigned = IsSigned(to.type);
    if (kIs64 && to.type == Scalar::I32 && right.IsConstant() && right.Signed() > 1 && !left.IsConstant()) {
      return DivideByReciprocal(remainder, to, left, right);
    }
    const Place divisor = Loaded(right, kCx);
    const Place quotient = Loaded(left, kAx);
    const Place rest = Loaded(Immediate(to.type, 0), kDx);
    const LabelId done = NewLabel();
    if (isSigned && (!right.IsConstant() || right.Signed() == -1)) {
      // The lowest number over -1 would fault.
      const LabelId ordinary = NewLabel();
      Branch(Condition::NotEqual, true, divisor, Immediate(to.type, ~Slot{0}), ordinary);
      out_.Put(Inst::kIdNeg, Encode(quotient));
      Jump(done);
      Bind(ordinary);
    }
    if (isSigned) out_.Put(SizeOf(to.type) == 8 ? Inst::kIdCqo : Inst::kIdCdq);
    out_.Put(isSigned ? Inst::kIdIdiv : Inst::kIdDiv, Encode(divisor));
    Bind(done);
    Move(to, remainder ? rest : quotient);
  }

  // Division by a constant. With 2^bits >= d, the factor is 2^(31 + bits) / d rounded up; its error times any 32-bit
  // number stays under 1/d, so the shifted product is the quotient rounded down, and one short for a negative number.
  void DivideByReciprocal(bool remainder, const Place& to, const Place& left, const Place& right) {
    const auto divisor = static_cast<Slot>(right.Signed());
    unsigned bits = 1;
    while (Only(bits) < divisor) ++bits;
    const Place product = InRegister(Scalar::I64, kDx);
    const Place quotient = product.As(Scalar::I32);
    const Place sign = InRegister(Scalar::I32, kCx);
    Extend(product, left);
    Combine(Inst::kIdImul, product, product, Loaded(Immediate(Only(31 + bits) / divisor + 1), kAx));
    Shift(Inst::kIdSar, product, product, Immediate(31 + bits));
    Shift(Inst::kIdSar, sign, left, Immediate(31));
    Combine(Inst::kIdSub, quotient, quotient, sign);
    if (!remainder) return Move(to, quotient);
    Multiply(quotient, quotient, right);
    Combine(Inst::kIdSub, to, left, quotient);
  }

  void FloatBinary(Operator operation, const Place& to, const Place& left, const Place& right) {
    constexpr Inst kSingle[] = {Inst::kIdAddss, Inst::kIdSubss, Inst::kIdMulss, Inst::kIdDivss};
    constexpr Inst kDouble[] = {Inst::kIdAddsd, Inst::kIdSubsd, Inst::kIdMulsd, Inst::kIdDivsd};
    const auto which = static_cast<std::size_t>(operation);
    const Place work = Loaded(left, to.SameAs(right) ? kFloatScratch : WorkFor(to).reg);
    out_.Put(ForFloat(to.type, kSingle[which], kDouble[which]), Encode(work), FloatSource(right));
    Move(to, work);
  }

  // Sets the flags, and gives those that mean the condition. Equality of floats must look at the parity flag too.
  Flags Test(Condition condition, Place left, Place right) {
    constexpr Flags kSigned[] = {kEqual, kNotEqual, kLess, kLessEqual, kGreater, kGreaterEqual};
    constexpr Flags kUnsigned[] = {kEqual, kNotEqual, kBelow, kBelowEqual, kAbove, kAboveEqual};
    if (IsFloat(left.type)) {
      // A NaN reads as "below", so only "above" can be trusted.
      if (condition == Condition::Less || condition == Condition::LessEqual) {
        std::swap(left, right);
        condition = Mirrored(condition);
      }
      if (!left.IsRegister()) left = Loaded(left, kFloatScratch);
      out_.Put(ForFloat(left.type, Inst::kIdUcomiss, Inst::kIdUcomisd), Encode(left), FloatSource(right));
    } else if (left.IsRegister() && right.IsConstant() && right.bits == 0) {
      out_.Put(Inst::kIdTest, Encode(left), Encode(left));
    } else {
      if (left.IsConstant() || (left.IsMemory() && right.IsMemory())) left = Loaded(left, kAx);
      out_.Put(Inst::kIdCmp, Encode(left), Source(right));
    }
    return (IsSigned(left.type) ? kSigned : kUnsigned)[static_cast<std::size_t>(condition)];
  }

  void Set(Flags flags, Reg reg) {
    constexpr Inst kSets[] = {Inst::kIdSetb, Inst::kIdSetae, Inst::kIdSete,  Inst::kIdSetne, Inst::kIdSetbe,
                              Inst::kIdSeta, Inst::kIdSets,  Inst::kIdSetns, Inst::kIdSetp,  Inst::kIdSetnp,
                              Inst::kIdSetl, Inst::kIdSetge, Inst::kIdSetle, Inst::kIdSetg};
    out_.Put(kSets[flags - kBelow], isa::gpb(reg));
  }
};

}  // namespace scriptengine::detail::jit

#endif

// ---- jit/emitter.h ----
// What every processor does in the same way, written over its Machine: frames, moves that happen at once, and calls
// of C functions. A frame is [return address][caller's frame pointer] <- kFrame, then saved registers, then the rest.

#include <cstdint>

namespace scriptengine::detail::jit {

// Moves that all read before any of them writes. One to memory is made at once, so no later one may read that memory.
class ParallelMove {
 public:
  explicit ParallelMove(Machine& machine) : machine_(machine) {}

  SCRIPTENGINE_NOINLINE void Add(Place to, Place from) {
    if (to.IsMemory()) return machine_.Move(to, from);
    if (!to || to.SameAs(from)) return;
    new (&moves_[count_++]) Pending{to, from};
    readsRegisters_ |= from.IsRegister();
  }

  SCRIPTENGINE_NOINLINE void Finish() {
    while (readsRegisters_) MoveBetweenRegisters();
    for (std::uint32_t index = 0; index < count_; ++index) machine_.Move(moves_[index].to, moves_[index].from);
  }

 private:
  struct Pending {
    Place to;
    Place from;
  };

  // Makes the moves whose targets nobody still reads. If there are none, the rest are cycles, and one is broken.
  void MoveBetweenRegisters() {
    RegSet read = 0;
    Place* waiting = nullptr;
    for (std::uint32_t index = 0; index < count_; ++index) {
      if (moves_[index].from.IsRegister()) read |= Only((waiting = &moves_[index].from)->reg);
    }
    readsRegisters_ = waiting != nullptr;
    const std::uint32_t before = count_;
    for (std::uint32_t index = count_; index-- > 0;) {
      Pending& move = moves_[index];
      if (!move.from.IsRegister() || (read & Only(move.to.reg))) continue;
      machine_.Move(move.to, move.from);
      move = moves_[--count_];
    }
    if (count_ != before || !waiting) return;
    const Place parked =
        InRegister(waiting->type, waiting->IsFloatRegister() ? Machine::kFloatScratch : Machine::kScratch);
    machine_.Move(parked, *waiting);
    *waiting = parked;
  }

  Machine& machine_;
  union {
    Pending moves_[kRegCount];  // Left uninitialised, since there is one of these for each call.
  };
  std::uint32_t count_ = 0;
  bool readsRegisters_ = false;
};

inline Reg RegisterFor(const Placement& placement) {
  if (placement.kind == Placement::Kind::Stack) return kNoReg;
  return placement.kind == Placement::Kind::Float ? static_cast<Reg>(kFirstFloat + placement.index)
                                                  : Machine::IntegerArgument(placement.index);
}

// The arguments of one call of a C function.
class ArgumentList {
 public:
  ArgumentList() {}  // NOLINT(modernize-use-equals-default): the array stays uninitialised.
  explicit ArgumentList(const Signature& signature) : placer_(signature), variadic_(signature.variadic) {}

  // `passedAs` may be wider than the value, whose bits then fill only the low end.
  SCRIPTENGINE_NOINLINE void Add(Place value, Scalar passedAs = Scalar::Void) {
    const Scalar type = passedAs == Scalar::Void ? value.type : passedAs;
    new (&arguments_[count_++]) Argument{value, placer_.Next(type), SizeOf(type) > SizeOf(value.type)};
  }

  SCRIPTENGINE_NOINLINE void Call(Machine& machine, CodeAddress function) const {
    ParallelMove moves(machine);
    machine.BeginArguments(placer_.StackBytes());
    for (std::uint32_t index = count_; index-- > 0;) {
      const auto& [value, placement, padded] = arguments_[index];
      if (placement.kind == Placement::Kind::Stack) {
        if (padded && Machine::kPushesArguments) machine.PassOnStack(placement.index + 4, Immediate(0));
        machine.PassOnStack(placement.index, value);
        continue;
      }
      moves.Add(InRegister(value.type, RegisterFor(placement)), value);
      if (kAbi == Abi::Win64 && variadic_ && IsFloat(value.type)) {
        moves.Add(InRegister(value.type, Machine::IntegerArgument(placement.index)), value);
      }
    }
    moves.Finish();
    if (variadic_) machine.AnnounceVariadic(placer_.FloatRegisters());
    machine.Call(Immediate(function));
    machine.EndArguments(placer_.PoppedBytes());
  }

 private:
  struct Argument {
    Place value;
    Placement placement;
    bool padded;
  };

  ArgumentPlacer placer_;
  bool variadic_ = false;
  std::uint32_t count_ = 0;
  union {
    Argument arguments_[kMostSlots + 1];
  };
};

template <class Function>
CodeAddress CodeOf(Function* function) {
  return reinterpret_cast<CodeAddress>(function);
}

// The bytes to reserve under the frame pointer so that there are `needed` and the stack is aligned.
constexpr std::int32_t FrameBytes(std::size_t needed) {
  return static_cast<std::int32_t>(AlignUp(needed + std::size_t{2} * kWord, 16)) - 2 * kWord;
}

// Calls `visit(reg, offset)` for each register of the set, with its place relative to the frame pointer.
template <class Visit>
void ForEachSaved(RegSet saved, Visit&& visit) {
  for (std::int32_t offset = -kWord; saved != 0; saved &= saved - 1, offset -= kWord) visit(Lowest(saved), offset);
}

enum class Direction { Save, Restore };

SCRIPTENGINE_NOINLINE inline void Exchange(Machine& machine, Direction direction, const Place& reg,
                                           const Place& memory) {
  direction == Direction::Save ? machine.Move(memory, reg) : machine.Move(reg, memory);
}

inline void ExchangeSaved(Machine& machine, Direction direction, RegSet saved) {
  ForEachSaved(saved, [&](Reg reg, std::int32_t offset) {
    Exchange(machine, direction, InRegister(kPointerScalar, reg), InMemory(kPointerScalar, Machine::kFrame, offset));
  });
}

// The count of calls that may still nest is in a register where there is one to spare. This copies it to or from
// RunState::depthLeft.
inline void ExchangeDepth(Machine& machine, Direction direction, RunState& state) {
  if (Machine::kDepth == kNoReg) return;
  Exchange(machine, direction, InRegister(Scalar::I32, Machine::kDepth), InMemory(Scalar::I32, &state.depthLeft));
}

// Between routines, arguments of every type travel in a few integer registers and then in RunState::arguments, and
// the result in the integer result register. So the stubs need to know no types.
inline Place ScriptArgumentPlace(Scalar type, std::uint32_t index, RunState& state) {
  if (index + 1 <= Machine::kScriptArgumentCount) return InRegister(type, Machine::ScriptArgument(index));
  return InMemory(type, &state.arguments[index]);
}

// Where a C function finds an argument, with its frame open or without one.
inline Place IncomingPlace(Scalar type, const Placement& placement, bool framed) {
  if (placement.kind != Placement::Kind::Stack) return InRegister(type, RegisterFor(placement));
  const std::int32_t above = framed ? 2 * kWord : kAbi == Abi::Arm64 ? 0 : kWord;
  return InMemory(type, framed ? Machine::kFrame : Machine::kStack,
                  std::int64_t{above} + kShadowBytes + placement.index);
}

}  // namespace scriptengine::detail::jit

// ---- jit/stubs.h ----
// The three pieces of machine code that all of an engine's routines share. The entry stub saves every callee-saved
// register, so a failure or an exception can drop the frames inside it without restoring anything.

#include <cstdint>

namespace scriptengine::detail::jit {

struct Stubs {
  // Room for every callee-saved register, as a multiple of 16.
  static constexpr std::int32_t kEntryFrameBytes = 80;

  // Calls a routine's code with RunState::arguments.
  Slot (*enter)(const void* code) = nullptr;
  // Called to end the run. It comes back out of `enter`.
  CodeAddress fail = nullptr;
  // Stands in the cell of a routine that has no code yet. The caller has the routine in Machine::kScratch.
  const void* translate = nullptr;

  std::uintptr_t entryReturn = 0;  // Where the outermost routine returns to.
  const CodeMap* map = nullptr;
};

// Gives the routine's code, or null with a failure pending.
using LazyTranslator = const void* (*)(Routine* routine);

struct FrameRecord {
  const FrameRecord* caller;
  std::uintptr_t returnAddress;
};

// Adds the frames of a failed run, from the failure stub's own outward, and gives that of the entry stub.
SCRIPTENGINE_COLD inline const FrameRecord* LeaveFrames(const Stubs* stubs, const FrameRecord* frame) {
  for (; frame->returnAddress != stubs->entryReturn; frame = frame->caller)
    stubs->map->LeaveFrame(frame->returnAddress);
  return frame->caller;
}

class StubWriter {
 public:
  StubWriter(Machine& machine, RunState& state) : machine_(machine), state_(state) {}

  // For code that will lie at `address`.
  SCRIPTENGINE_COLD void Write(Stubs& stubs, std::uintptr_t address, LazyTranslator translator) {
    const LabelId exit = machine_.NewLabel();
    const LabelId fail = machine_.NewLabel();
    stubs.enter = reinterpret_cast<decltype(stubs.enter)>(address + machine_.Offset());
    stubs.entryReturn = address + WriteEntry(exit);
    stubs.fail = reinterpret_cast<CodeAddress>(address + machine_.Offset());
    machine_.Bind(fail);
    OpenFrame(kShadowBytes);
    CallC(CodeOf(LeaveFrames), {Immediate(&stubs), Pointer(Machine::kFrame)});
    machine_.Move(Pointer(Machine::kFrame), Pointer(Machine::kResult));
    machine_.Jump(exit);
    stubs.translate = reinterpret_cast<const void*>(address + machine_.Offset());
    WriteTranslate(translator, fail);
  }

 private:
  static Place Pointer(Reg reg) { return InRegister(kPointerScalar, reg); }

  std::uint32_t WriteEntry(LabelId exit) {
    OpenFrame(Stubs::kEntryFrameBytes);
    ExchangeSaved(machine_, Direction::Save, Machine::kCalleeSaved);
    machine_.Move(Pointer(Machine::kScratch),
                  IncomingPlace(kPointerScalar, ArgumentPlacer().Next(kPointerScalar), true));
    if (Machine::kState != kNoReg) machine_.PinState();
    ExchangeDepth(machine_, Direction::Restore, state_);
    ExchangeArguments(Direction::Restore);
    machine_.Call(Pointer(Machine::kScratch));
    const std::uint32_t returnOffset = machine_.Offset();
    ExchangeDepth(machine_, Direction::Save, state_);
    machine_.Bind(exit);
    ExchangeSaved(machine_, Direction::Restore, Machine::kCalleeSaved);
    machine_.CloseFrame();
    machine_.Return();
    return returnOffset;
  }

  void WriteTranslate(LazyTranslator translator, LabelId fail) {
    OpenFrame(kShadowBytes);
    ExchangeArguments(Direction::Save);
    CallC(CodeOf(translator), {Pointer(Machine::kScratch)});
    machine_.Move(Pointer(Machine::kScratch), Pointer(Machine::kResult));
    ExchangeArguments(Direction::Restore);
    machine_.CloseFrame();
    machine_.Branch(Condition::Equal, true, Pointer(Machine::kScratch), Immediate(kPointerScalar, 0), fail);
    machine_.JumpTo(Machine::kScratch);
  }

  void OpenFrame(std::int32_t bytes) {
    machine_.OpenFrame();
    machine_.Reserve(bytes);
    machine_.AlignStack();
  }

  void ExchangeArguments(Direction direction) {
    for (std::uint32_t index = 0; index != Machine::kScriptArgumentCount; ++index) {
      Exchange(machine_, direction, InRegister(Scalar::U64, Machine::ScriptArgument(index)),
               InMemory(Scalar::U64, &state_.arguments[index]));
    }
  }

  void CallC(CodeAddress function, std::initializer_list<Place> values) {
    ArgumentList arguments;
    for (const Place& value : values) arguments.Add(value);
    arguments.Call(machine_, function);
  }

  Machine& machine_;
  RunState& state_;
};

}  // namespace scriptengine::detail::jit

// ---- jit/unwind_record.h ----
// Tells the system how to unwind through machine code, so that a host's exception can pass. All frames have one layout,
// so one record covers a whole mapping. As it passes each frame, the unwinder calls a handler that notes the place.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>

#if defined(_WIN64)
#if defined(_MSC_VER)
#define SCRIPTENGINE_FUNCTION_ENTRY _IMAGE_RUNTIME_FUNCTION_ENTRY
#else
#define SCRIPTENGINE_FUNCTION_ENTRY _RUNTIME_FUNCTION
#endif
// Spelt exactly as in <windows.h>.
struct SCRIPTENGINE_FUNCTION_ENTRY;
extern "C" {
__declspec(dllimport) unsigned char RtlAddFunctionTable(SCRIPTENGINE_FUNCTION_ENTRY*, unsigned long,
                                                        unsigned long long);
__declspec(dllimport) unsigned char RtlDeleteFunctionTable(SCRIPTENGINE_FUNCTION_ENTRY*);
}
#elif (defined(__linux__) || defined(__MINGW32__)) && !defined(__USING_SJLJ_EXCEPTIONS__) && !defined(__arm__)
#define SCRIPTENGINE_DWARF
#include <unwind.h>
// NOLINTBEGIN(bugprone-reserved-identifier): the unwinder's own, which no header declares.
extern "C" void __register_frame(void*);
extern "C" void __deregister_frame(void*);
// NOLINTEND(bugprone-reserved-identifier)
#endif

namespace scriptengine::detail::jit {

// Elsewhere host calls are made by a C++ function that catches.
#if defined(SCRIPTENGINE_DWARF) || defined(__MINGW64__)
constexpr bool kExceptionsUnwind = true;
#else
constexpr bool kExceptionsUnwind = false;
#endif

// The first bytes of a mapping, which describe the rest. It is made while they are still writable.
class UnwindRecord {
 public:
  static constexpr std::size_t kBytes = 192;

  // `saved` is the set of registers that every frame in the mapping saves.
  SCRIPTENGINE_COLD UnwindRecord(void* mapping, [[maybe_unused]] std::size_t bytes, [[maybe_unused]] RegSet saved,
                                 [[maybe_unused]] const CodeMap& map)
      : start_(static_cast<std::uint8_t*>(mapping)), next_(start_) {
#if defined(_WIN64)
    entry_ = WriteFunctionEntry(bytes, saved, map);
    RtlAddFunctionTable(static_cast<SCRIPTENGINE_FUNCTION_ENTRY*>(entry_), 1, ToSlot(mapping));
#elif defined(SCRIPTENGINE_DWARF)
    entry_ = WriteFrameEntry(bytes, saved, map);
    __register_frame(entry_);
#endif
  }
  UnwindRecord(const UnwindRecord&) = delete;
  UnwindRecord& operator=(const UnwindRecord&) = delete;
  ~UnwindRecord() {
#if defined(_WIN64)
    RtlDeleteFunctionTable(static_cast<SCRIPTENGINE_FUNCTION_ENTRY*>(entry_));
#elif defined(SCRIPTENGINE_DWARF)
    __deregister_frame(entry_);
#endif
  }

 private:
  SCRIPTENGINE_NOINLINE void Put(std::initializer_list<int> bytes) {
    for (const int byte : bytes) *next_++ = static_cast<std::uint8_t>(byte);
  }
  void Put(Slot value, std::size_t bytes) {
    std::memcpy(next_, &value, bytes);
    next_ += bytes;
  }
  std::size_t Offset() const { return static_cast<std::size_t>(next_ - start_); }
  // A fresh mapping is all zeros, which both formats take as padding.
  void Align() { next_ = start_ + AlignUp(Offset(), kWord); }

#if defined(_WIN64)
  // The start of DISPATCHER_CONTEXT.
  struct Dispatch {
    std::uintptr_t returnAddress;
    void* unused[6];
    const void* handlerData;
  };

  static int Handler(void*, void*, void*, const Dispatch* dispatch) {
    constexpr int kContinueSearch = 1;
    FromSlot<const CodeMap*>(LoadAs<Slot>(dispatch->handlerData))->LeaveFrame(dispatch->returnAddress);
    return kContinueSearch;
  }

  // Describes the prologue "push rbp; sub rsp, n; lea rbp, [rsp + n]", since saved registers must lie above the base.
  void* WriteFunctionEntry(std::size_t bytes, RegSet saved, const CodeMap& map) {
    constexpr int kVersionWithUnwindHandler = 1 | 2 << 3, kPush = 0, kAllocate = 2, kSetFrame = 3, kSave = 4;
    constexpr int kBelow = Stubs::kEntryFrameBytes;
    Put({0x48, 0xB8});  // The handler must lie in the mapping: mov rax, Handler; jmp rax.
    Put(ToSlot(&Handler), 8);
    Put({0xFF, 0xE0});
    Align();
    const std::size_t info = Offset();
    Put({kVersionWithUnwindHandler, 0, 0, Machine::kFrame | kBelow / 16 << 4});
    ForEachSaved(saved, [&](Reg reg, std::int32_t offset) { Put({0, kSave | reg << 4, (kBelow + offset) / 8, 0}); });
    Put({0, kSetFrame, 0, kAllocate | (kBelow / 8 - 1) << 4, 0, kPush | Machine::kFrame << 4});
    start_[info + 2] = static_cast<std::uint8_t>((Offset() - info - 4) / 2);
    next_ = start_ + AlignUp(Offset(), 4);
    Put(0, 4);
    Put(ToSlot(&map), 8);
    void* entry = next_;
    for (const std::size_t field : {kBytes, bytes, info}) Put(field, 4);
    return entry;
  }
#elif defined(SCRIPTENGINE_DWARF)
  static _Unwind_Reason_Code Personality(int, _Unwind_Action actions, std::uint64_t, _Unwind_Exception*,
                                         _Unwind_Context* context) {
    const auto* map = reinterpret_cast<const CodeMap*>(_Unwind_GetLanguageSpecificData(context));
    if (actions & _UA_CLEANUP_PHASE) map->LeaveFrame(_Unwind_GetIP(context));
    return _URC_CONTINUE_UNWIND;
  }

  // A common entry and one frame entry in the format of .eh_frame, with absolute pointers.
  void* WriteFrameEntry(std::size_t bytes, RegSet saved, const CodeMap& map) {
    constexpr int kDefineFrame = 0x0C, kSavedAt = 0x80;
    constexpr int kReturn = kAbi == Abi::Arm64 ? 30 : kAbi == Abi::X86 ? 8 : 16;
    constexpr int kFrame = kAbi == Abi::SysV ? 6 : Machine::kFrame;  // The other numbers are the processor's own.
    Put(0, 8);
    Put({1, 'z', 'P', 'L', 0, 1, -kWord & 0x7F, kReturn, kWord + 2, 0});
    Put(ToSlot(&Personality), kWord);
    Put({0, kDefineFrame, kFrame, 2 * kWord, kSavedAt | kReturn, 1, kSavedAt | kFrame, 2});
    ForEachSaved(saved, [&](Reg reg, std::int32_t offset) { Put({kSavedAt | reg, 2 - offset / kWord}); });
    std::uint8_t* entry = EndEntry(start_);
    Put(0, 4);
    Put(Offset(), 4);
    Put(ToSlot(start_), kWord);
    Put(bytes, kWord);
    Put({kWord});
    Put(ToSlot(&map), kWord);
    EndEntry(entry);
    return entry;
  }

  std::uint8_t* EndEntry(std::uint8_t* entry) {
    Align();
    StoreAs<std::uint32_t>(entry, static_cast<Slot>(next_ - entry - 4));
    return next_;
  }
#endif

  std::uint8_t* start_;
  std::uint8_t* next_;
  void* entry_ = nullptr;
};

}  // namespace scriptengine::detail::jit

#undef SCRIPTENGINE_FUNCTION_ENTRY
#undef SCRIPTENGINE_DWARF

// ---- jit/arena.h ----
// One engine's memory for machine code. Small blocks are cut from shared mappings and reused by size class; a large
// one has a mapping of its own. Every block in use is charged to the engine, and giving one back allocates nothing.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

namespace scriptengine::detail::jit {

// Pages that exceptions can unwind through.
class Mapping {
 public:
  // Null if the system refuses.
  static std::unique_ptr<Mapping> Make(std::size_t codeBytes, RegSet saved, const CodeMap& map) {
    const std::size_t bytes = AlignUp(codeBytes + UnwindRecord::kBytes, kMappingUnit);
    auto mapping = std::make_unique<Mapping>();
    mapping->pages_ = MapPagesNearHost(bytes);
    if (!mapping->pages_) return nullptr;
    mapping->bytes_ = bytes;
    mapping->record_.emplace(mapping->pages_, bytes, saved, map);
    return mapping;
  }

  ~Mapping() {
    record_.reset();
    if (pages_) UnmapPages(pages_, bytes_);
  }

  std::uintptr_t Start() const { return reinterpret_cast<std::uintptr_t>(pages_) + UnwindRecord::kBytes; }
  std::uintptr_t End() const { return reinterpret_cast<std::uintptr_t>(pages_) + bytes_; }

 private:
  void* pages_ = nullptr;
  std::size_t bytes_ = 0;
  std::optional<UnwindRecord> record_;
};

class Arena {
 public:
  using BlockId = std::uint32_t;
  static constexpr BlockId kNoBlock = ~BlockId{0};

  Arena(Memory& memory, const CodeMap& map) : memory_(memory), map_(map), blocks_(memory) {
    std::fill(std::begin(free_), std::end(free_), kNoBlock);
  }

  // Aligned to a cache line. kNoBlock if the engine's limit or the system says no.
  BlockId Allocate(std::size_t bytes) {
    const std::uint32_t sizeClass = RoundUp(bytes);
    if (!memory_.Charge(bytes)) return kNoBlock;
    if (free_[sizeClass] == kNoBlock) {
      blocks_.push_back({nullptr, 0, 0, sizeClass, kNoBlock});
      free_[sizeClass] = Count(blocks_) - 1;
    }
    Block& block = blocks_[free_[sizeClass]];
    block.bytes = bytes;
    if (block.address == 0 && !Place(block)) return memory_.Refund(bytes), kNoBlock;
    if (bytes <= kLargestApart) apart_.Include(block.address + bytes - 1);
    return std::exchange(free_[sizeClass], block.nextFree);
  }

  std::uintptr_t AddressOf(BlockId id) const { return blocks_[id].address; }

  void Release(BlockId id) {
    Block& block = blocks_[id];
    memory_.Refund(block.bytes);
    block.nextFree = std::exchange(free_[block.sizeClass], id);
    if (block.sizeClass != kLarge) return;
    block.mapping = nullptr;
    block.address = 0;
  }

 private:
  static constexpr std::size_t kLine = 64;
  static constexpr std::size_t kLargestApart = 1024;
  static constexpr std::size_t kLargestShared = std::size_t{128} << 10;
  static constexpr std::size_t kFirstMapping = std::size_t{256} << 10;
  static constexpr std::size_t kLargestMapping = std::size_t{8} << 20;
  static constexpr std::uint32_t kLarge = 40;  // The classes before it end at kLargestShared.

  struct Block {
    std::unique_ptr<Mapping> mapping;  // The first block of a mapping owns it.
    std::uintptr_t address;
    std::size_t bytes;
    std::uint32_t sizeClass;
    BlockId nextFree;
  };

  // Rounds up to a size class, of which there are four to each doubling, and gives its number.
  static std::uint32_t RoundUp(std::size_t& bytes) {
    if (bytes > kLargestShared) return kLarge;
    std::uint32_t doublings = 0;
    while (bytes > 8 * kLine << doublings) ++doublings;
    bytes = AlignUp(bytes, kLine << doublings);
    return 4 * doublings + static_cast<std::uint32_t>(bytes / (kLine << doublings)) - 1;
  }

  bool Place(Block& block) {
    const bool shared = block.sizeClass != kLarge;
    if (!shared || end_ - next_ < block.bytes) {
      block.mapping = Mapping::Make(shared ? nextMapping_ - UnwindRecord::kBytes : block.bytes, 0, map_);
      if (!block.mapping) return false;
      block.address = block.mapping->Start();
      if (!shared) return true;
      next_ = block.address;
      end_ = block.mapping->End();
      nextMapping_ = std::min(2 * nextMapping_, kLargestMapping);
    }
    block.address = std::exchange(next_, next_ + block.bytes);
    return true;
  }

  Memory& memory_;
  const CodeMap& map_;
  Vector<Block> blocks_;
  PagesApart apart_;
  BlockId free_[kLarge + 1];
  std::uintptr_t next_ = 0;
  std::uintptr_t end_ = 0;
  std::size_t nextMapping_ = kFirstMapping;
};

}  // namespace scriptengine::detail::jit

// ---- jit/survey.h ----
// One pass over a body, to learn what its frame must hold and which parts of the calling convention it can leave out.

#include <algorithm>
#include <cstdint>

namespace scriptengine::detail::jit {

// Whether the processor has no short code for the instruction, so that a C++ function computes it.
inline bool NeedsHelper(const Body& body, const Instruction& instruction) {
  const auto first = [&] { return body.operands[instruction.firstOperand].type; };
  switch (instruction.op) {
    case Op::Convert: return IsFloat(instruction.type) && !IsFloat(first()) && !Machine::ConvertsToFloat(first());
    case Op::Binary:
    case Op::Negate:
    case Op::Compare:
    case Op::Branch: return IsPair(first()) && !IsFloat(first());
    default: return false;
  }
}

inline bool MakesCall(const Body& body, const Instruction& instruction) {
  return instruction.op == Op::CallHost || instruction.op == Op::Call || NeedsHelper(body, instruction);
}

struct Survey {
  // With `catchesCalls`, every host call goes through a C++ function that catches what it throws.
  Survey(const Body& body, const RunState& state, bool catchesCalls) {
    for (const Instruction& instruction : body.code) {
      const OperandRange operands = body.OperandsOf(instruction);
      if (instruction.op == Op::CallHost) {
        callsC = true;
        (instruction.seldom ? lendsDepth : sharesDepth) = true;
        ++hostCalls;
        if (catchesCalls || !instruction.callee->direct) {
          thunkSlots = std::max(thunkSlots, catchesCalls ? 2 * operands.count : operands.count);
        } else if (!Machine::kPushesArguments && operands.count > kSurelyInRegisters) {
          stackArguments = std::max(stackArguments, operands.count - kSurelyInRegisters);
        }
      } else if (instruction.op == Op::Load || instruction.op == Op::Store) {
        const std::uint32_t base = instruction.op == Op::Store ? 1 : 0;
        indexes |= operands.count > base + 1;
        sharesDepth |= operands[base].IsConstant() &&
                       operands[base].bits + static_cast<Slot>(instruction.offset) == ToSlot(&state.depthLeft);
      } else {
        hasSeldom |= instruction.seldom;
        callsScripts |= instruction.op == Op::Call;
        callsC |= NeedsHelper(body, instruction);
        indexes |= instruction.op == Op::Switch;
        traps |= instruction.polls || instruction.op == Op::CheckIndex || MayDivideByZero(body, instruction);
      }
    }
  }

  bool IsLeaf() const { return !callsC && !callsScripts && !traps && !sharesDepth; }

  bool callsC = false;
  bool callsScripts = false;
  bool traps = false;
  bool indexes = false;
  bool sharesDepth = false;  // Something may look at RunState::depthLeft, so while this runs the count is kept there.
  bool lendsDepth = false;   // A seldom call may, and if nothing else does, it puts the count there itself.
  bool hasSeldom = false;
  std::uint32_t hostCalls = 0;
  std::uint32_t thunkSlots = 0;
  std::uint32_t stackArguments = 0;

 private:
  // Win64's four, less one for a closure.
  static constexpr std::uint32_t kSurelyInRegisters = 3;
};

}  // namespace scriptengine::detail::jit

// ---- jit/base_hoisting.h ----
// Base hoisting: a loop that indexes an array at a constant address gets that address in a register before it starts,
// instead of building it at every access. A loop that calls is left alone, since the register would have to be saved.

#include <algorithm>
#include <cstdint>

namespace scriptengine::detail::jit {

// The base of an indexed access if that is a constant, else null.
inline Operand* ConstantBaseOf(Body& body, const Instruction& instruction) {
  if (instruction.op != Op::Load && instruction.op != Op::Store) return nullptr;
  const std::uint32_t first = instruction.op == Op::Store ? 1 : 0;
  Operand& base = body.operands[instruction.firstOperand + first];
  return instruction.operandCount > first + 1 && base.IsConstant() ? &base : nullptr;
}

// The outermost loops that make no calls but seldom ones, and that no jump enters from outside, in order.
inline Vector<Loop> PlainLoopsOf(const Body& body) {
  Vector<std::uint32_t> labelTimes(body.labelCount, LiveSpan::kNever, body.code.get_allocator());
  for (std::uint32_t index = 0; index < Count(body.code); ++index) {
    if (body.code[index].op == Op::Label) labelTimes[body.code[index].label] = ReadTime(index);
  }
  const JumpSources jumps(body, labelTimes);
  Vector<Loop> loops(body.code.get_allocator());
  std::uint32_t lastCall = 0;
  for (std::uint32_t index = 0; index < Count(body.code); ++index) {
    const Instruction& instruction = body.code[index];
    if (MakesCall(body, instruction) && !instruction.seldom) lastCall = ReadTime(index);
    if (instruction.op != Op::Jump && instruction.op != Op::Branch) continue;
    const Loop loop = {labelTimes[instruction.label], WriteTime(index)};
    if (loop.start > loop.end || loop.start < lastCall) continue;
    const Loop sources = jumps.Into(loop.start, loop.end);
    if (sources.start < loop.start || sources.end > loop.end) continue;
    while (!loops.empty() && loops.back().start >= loop.start) loops.pop_back();
    loops.push_back(loop);
  }
  return loops;
}

// Appends to `code` the moves that go before the loop, and makes its accesses use their results.
inline void HoistBasesOf(Body& body, Loop loop, Vector<Instruction>& code) {
  constexpr std::size_t kMostBases = 4;
  const std::size_t first = code.size();
  for (std::uint32_t index = loop.start / 2; index < loop.end / 2; ++index) {
    Operand* const base = ConstantBaseOf(body, body.code[index]);
    if (!base || body.code[index].seldom) continue;
    const Operand address = *base;
    std::size_t move = first;
    while (move < code.size() && body.operands[code[move].firstOperand].bits != address.bits) ++move;
    if (move == first + kMostBases) continue;
    *base = {move < code.size() ? code[move].result : Count(body.registers), address.type, true};
    if (move < code.size()) continue;
    Instruction hoisted = {};
    hoisted.op = Op::Move;
    hoisted.type = address.type;
    hoisted.position = body.code[loop.start / 2].position;
    hoisted.result = base->Register();
    hoisted.firstOperand = Count(body.operands);
    hoisted.operandCount = 1;
    hoisted.seldom = !code.empty() && code.back().seldom;
    code.push_back(hoisted);
    body.registers.push_back(address.type);
    body.operands.push_back(address);
  }
}

inline void HoistBases(Body& body) {
  const auto indexes = [&](const Instruction& instruction) { return ConstantBaseOf(body, instruction) != nullptr; };
  // A 32-bit address fits in the access itself, and a Switch may enter any loop.
  if (kWord == 4 || !body.entries.empty() || std::none_of(body.code.begin(), body.code.end(), indexes)) return;
  Vector<Instruction> code(body.code.get_allocator());
  std::uint32_t copied = 0;
  for (const Loop& loop : PlainLoopsOf(body)) {
    while (copied < loop.start / 2) code.push_back(body.code[copied++]);
    HoistBasesOf(body, loop, code);
  }
  while (copied < Count(body.code)) code.push_back(body.code[copied++]);
  body.code.swap(code);
}

}  // namespace scriptengine::detail::jit

// ---- jit/load_reuse.h ----
// Load reuse: a load of what was last stored or loaded becomes a move. That is known only along code with no other
// way in, and it is given up at a call, round which it would have to be saved.

#include <algorithm>
#include <cstdint>

namespace scriptengine::detail::jit {

class LoadReuse {
 public:
  explicit LoadReuse(Body& body) : body_(body), ways_(body.labelCount, body.code.get_allocator()) {}

  void Run() {
    for (const Instruction& instruction : body_.code) {
      if (instruction.op == Op::Jump || instruction.op == Op::Branch) ++ways_[instruction.label].count;
    }
    for (const LabelId label : body_.entries) ++ways_[label].count;
    bool fallsIn = true;
    for (Instruction& instruction : body_.code) {
      Visit(instruction, fallsIn);
      fallsIn = FallsThrough(instruction);
    }
  }

 private:
  // The memory at base + offset holds the value, unless that is empty.
  struct Fact {
    Operand base;
    Operand value;
    std::int32_t offset = 0;
    std::uint32_t calls = 0;  // How many stand before it.
  };

  // The jumps to one label, and what was known at the latest.
  struct Ways {
    std::uint32_t count = 0;
    Fact known;
  };

  static bool Writes(const Instruction& instruction, const Operand& operand) {
    return operand.isRegister && operand.Register() == instruction.result;
  }

  // Narrow values are widened as they are loaded, so they differ from what was stored.
  static bool IsPlain(const Instruction& access) {
    return access.operandCount == (access.op == Op::Store ? 2 : 1) && SizeOf(access.type) >= 4;
  }

  void Visit(Instruction& instruction, bool fallsIn) {
    Operand* const operands = body_.operands.data() + instruction.firstOperand;
    if (MakesCall(body_, instruction)) ++calls_;
    if (instruction.op == Op::Label) {
      const Ways& ways = ways_[instruction.label];
      known_ = !fallsIn && ways.count == 1 ? ways.known : Fact();
    } else if (instruction.op == Op::Jump || instruction.op == Op::Branch) {
      ways_[instruction.label].known = known_;
    } else if (instruction.op == Op::Store) {
      known_ = IsPlain(instruction) ? Fact{operands[1], operands[0], instruction.offset, calls_} : Fact();
    } else if (instruction.op == Op::Load && IsPlain(instruction)) {
      if (!IsKnown(instruction, operands[0])) return Learn(instruction, operands[0]);
      instruction.op = Op::Move;
      operands[0] = known_.value;
    }
    if (Writes(instruction, known_.base) || Writes(instruction, known_.value)) known_ = {};
  }

  bool IsKnown(const Instruction& load, const Operand& base) const {
    return known_.calls == calls_ && known_.value.type == load.type && known_.offset == load.offset &&
           known_.base.isRegister == base.isRegister && known_.base.bits == base.bits;
  }

  void Learn(const Instruction& load, const Operand& base) {
    known_ = Writes(load, base) ? Fact() : Fact{base, {load.result, load.type, true}, load.offset, calls_};
  }

  Body& body_;
  Vector<Ways> ways_;
  Fact known_;
  std::uint32_t calls_ = 0;
};

inline void ReuseLoads(Body& body) {
  const auto loads = [](const Instruction& instruction) { return instruction.op == Op::Load; };
  if (std::any_of(body.code.begin(), body.code.end(), loads)) LoadReuse(body).Run();
}

}  // namespace scriptengine::detail::jit

// ---- jit/helpers.h ----
// The C++ functions that machine code calls for what it does not do itself.

#include <cstdint>

namespace scriptengine::detail::jit {

// An instruction for Compute, as one number.
inline std::uint32_t Recipe(const Instruction& instruction, Scalar operandType) {
  const auto detail = instruction.op == Op::Binary    ? static_cast<std::uint32_t>(instruction.operation)
                      : instruction.op == Op::Convert ? static_cast<std::uint32_t>(instruction.type)
                      : instruction.op == Op::Negate  ? 0
                                                      : static_cast<std::uint32_t>(instruction.condition);
  const Scalar type = instruction.op == Op::Binary ? instruction.type : operandType;
  return static_cast<std::uint32_t>(instruction.op) | static_cast<std::uint32_t>(type) << 8 | detail << 16;
}

inline Slot Compute(std::uint32_t recipe, Slot left, Slot right) {
  const auto type = static_cast<Scalar>(recipe >> 8 & 0xFF);
  switch (static_cast<Op>(recipe & 0xFF)) {
    case Op::Binary: return Evaluate(static_cast<Operator>(recipe >> 16), type, left, right);
    case Op::Convert: return Convert(static_cast<Scalar>(recipe >> 16), type, left);
    case Op::Negate: return Negate(type, left);
    default: return Evaluate(static_cast<Condition>(recipe >> 16), type, left, right);
  }
}

// Makes a host call where exceptions cannot cross machine code. For a variadic function, a slot that holds each
// argument's type follows the arguments.
inline Slot CallCatching(const Callee& callee, const Slot* arguments, std::uint32_t count, Runtime& runtime) {
  Slot result = 0;
  const auto call = [&] {
    if (!callee.signature->variadic) return callee.thunk(callee, arguments);
    Scalar types[kMostSlots] = {};
    for (std::uint32_t index = 0; index < count; ++index) types[index] = FromSlot<Scalar>(arguments[count + index]);
    return CallNative(callee.address, *callee.signature, types, arguments, count);
  };
  runtime.Guarding([&] { result = call(); });
  return result;
}

}  // namespace scriptengine::detail::jit

// ---- jit/allocation.h ----
// Linear-scan register allocation. Each register of the IR gets one place for its whole span, chosen by what it would
// cost in moves, where a move inside a loop counts eight times one outside, and one in seldom code next to nothing.

#include <algorithm>
#include <cstdint>

namespace scriptengine::detail::jit {

class Allocation {
 public:
  struct Home {
    std::uint64_t weight = 0;  // The cost of living in memory.
    std::uint32_t slot = 0;    // In the frame, if it has no register or is saved round calls.
    Reg reg = kNoReg;
    Reg hint = kNoReg;
    bool savedRoundCalls = false;
  };

  // Parameter i arrives in `arrivals[i]`. Only the registers in `usable` are given out.
  Allocation(const Body& body, const Liveness& liveness, RegSet usable, const Reg* arrivals)
      : homes(body.registers.size(), body.code.get_allocator()),
        savedRoundCalls(body.code.get_allocator()),
        body_(body),
        spans_(liveness.spans),
        callCosts_(body.code.get_allocator()),
        usable_(usable) {
    Keys order(body.code.get_allocator());
    for (RegisterId id = 0; id < Count(homes); ++id) {
      if (spans_[id].reads > 0) order.push_back(Key(spans_[id].start, id));
    }
    if (order.empty()) return;
    if (!std::is_sorted(order.begin(), order.end())) {
      std::make_heap(order.begin(), order.end());
      std::sort_heap(order.begin(), order.end());
    }
    Weigh(liveness.loops);
    for (RegisterId id = 0; id < body.parameterCount; ++id) {
      homes[id].weight += kMoveCost;
      homes[id].hint = arrivals[id];
    }
    for (const std::uint64_t key : order) Choose(static_cast<RegisterId>(key));
    GiveSlots(order);
  }

  Vector<Home> homes;
  Vector<RegisterId> savedRoundCalls;  // In the order of their starts.
  RegSet calleeSaved = 0;              // Those in use.
  std::uint32_t slotCount = 0;

 private:
  // Two 32-bit numbers each, ordered by the first.
  using Keys = Vector<std::uint64_t>;
  static std::uint64_t Key(std::uint32_t first, std::uint32_t second) { return std::uint64_t{first} << 32 | second; }

  static constexpr std::uint64_t kMoveCost = 64;
  static constexpr std::int64_t kDeepestLoop = 6;

  void Weigh(const Vector<Loop>& loops) {
    // Until the pass below reaches it, each entry is the change in loop depth at that instruction.
    callCosts_.resize(body_.code.size() + 1);
    for (const Loop& loop : loops) {
      ++callCosts_[loop.start / 2];
      --callCosts_[loop.end / 2];
    }
    std::int64_t depth = 0;
    std::uint64_t costOfCalls = 0;
    for (std::uint32_t index = 0; index < Count(body_.code); ++index) {
      const Instruction& instruction = body_.code[index];
      depth += static_cast<std::int64_t>(std::exchange(callCosts_[index], costOfCalls));
      const std::uint64_t cost = (instruction.seldom ? 1 : kMoveCost) << (3 * std::min(depth, kDeepestLoop));
      if (instruction.result != kNoRegister) homes[instruction.result].weight += cost;
      bool readsRegisters = false;
      for (const Operand& operand : body_.OperandsOf(instruction)) {
        if (operand.isRegister) homes[operand.Register()].weight += cost;
        readsRegisters |= operand.isRegister;
      }
      if (!MakesCall(body_, instruction)) continue;
      costOfCalls += cost;
      if (readsRegisters) HintArguments(instruction);
    }
    callCosts_.back() = costOfCalls;
  }

  // An argument is best computed in the register that passes it.
  void HintArguments(const Instruction& call) {
    const bool direct = call.op == Op::CallHost && call.callee->direct;
    if (!direct && call.op != Op::Call) return;
    ArgumentPlacer placer = direct ? ArgumentPlacer(*call.callee->signature) : ArgumentPlacer();
    if (direct && call.callee->closure) placer.Next(kPointerScalar);
    std::uint32_t index = 0;
    for (const Operand& operand : body_.OperandsOf(call)) {
      const Reg reg = direct                                       ? RegisterFor(placer.Next(Promoted(operand.type)))
                      : index + 1 <= Machine::kScriptArgumentCount ? Machine::ScriptArgument(index)
                                                                   : kNoReg;
      if (operand.isRegister) homes[operand.Register()].hint = reg;
      ++index;
    }
  }

  void Choose(RegisterId id) {
    const Scalar type = body_.registers[id];
    if (IsPair(type) && !IsFloat(type)) return;
    const LiveSpan& span = spans_[id];
    for (RegSet rest = taken_; rest != 0; rest &= rest - 1) {
      if (spans_[holders_[Lowest(rest)]].end < span.start) taken_ &= ~Only(Lowest(rest));
    }
    Home& home = homes[id];
    const RegSet fitting = usable_ & (IsFloat(type) ? ~kIntegerRegs : kIntegerRegs);
    const std::uint64_t savingCost = 2 * (callCosts_[span.end / 2] - callCosts_[span.start / 2]);
    const auto costOf = [&](Reg reg) {
      const std::uint64_t eviction = taken_ & Only(reg) ? homes[holders_[reg]].weight : 0;
      if (Machine::kCallerSaved & Only(reg)) return eviction + savingCost;
      return eviction + (calleeSaved & Only(reg) ? 1 : 2 * kMoveCost + 1);
    };
    std::uint64_t best = home.weight;
    const auto consider = [&](Reg reg) {
      if (reg == kNoReg || !(fitting & Only(reg)) || costOf(reg) >= best) return;
      best = costOf(reg);
      home.reg = reg;
    };
    consider(home.hint);
    consider(RegisterOfFirstOperand(span));
    for (RegSet rest = fitting; rest != 0 && best != 0; rest &= rest - 1) consider(Lowest(rest));
    if (home.reg == kNoReg) return;
    if (taken_ & Only(home.reg)) homes[holders_[home.reg]].reg = kNoReg;
    taken_ |= Only(home.reg);
    holders_[home.reg] = id;
    calleeSaved |= Only(home.reg) & Machine::kCalleeSaved;
    home.savedRoundCalls = savingCost != 0 && (Machine::kCallerSaved & Only(home.reg));
  }

  // Of the instruction that starts the span. Taking it over spares a two-address processor a copy.
  Reg RegisterOfFirstOperand(const LiveSpan& span) const {
    if (span.start == 0 || span.start % 2 != 0) return kNoReg;
    const OperandRange operands = body_.OperandsOf(body_.code[span.start / 2 - 1]);
    return operands.count > 0 && operands[0].isRegister ? homes[operands[0].Register()].reg : kNoReg;
  }

  void GiveSlots(const Keys& order) {
    Keys ends(order.get_allocator());  // A heap of the slots, the one that is free soonest on top.
    for (const std::uint64_t key : order) {
      const auto id = static_cast<RegisterId>(key);
      Home& home = homes[id];
      if (home.reg != kNoReg && !home.savedRoundCalls) continue;
      if (home.reg != kNoReg) savedRoundCalls.push_back(id);
      if (!ends.empty() && static_cast<std::uint32_t>(~ends.front() >> 32) < spans_[id].start) {
        home.slot = static_cast<std::uint32_t>(ends.front());
        std::pop_heap(ends.begin(), ends.end());
        ends.pop_back();
      } else {
        home.slot = slotCount++;
      }
      ends.push_back(Key(~spans_[id].end, home.slot));
      std::push_heap(ends.begin(), ends.end());
    }
  }

  const Body& body_;
  const Vector<LiveSpan>& spans_;
  Keys callCosts_;  // For each instruction, the cost of a move at every call before it.
  RegSet usable_;
  RegSet taken_ = 0;
  RegisterId holders_[kRegCount] = {};
};

}  // namespace scriptengine::detail::jit

// ---- jit/frame.h ----
// The frame of one routine: where each register of the IR lives, the prologue and epilogue, and the saving of
// registers round calls. From the frame pointer down: callee-saved registers, slots, a thunk's slots, stack arguments.

#include <algorithm>
#include <cstdint>

namespace scriptengine::detail::jit {

// Who calls the code: other routines and the entry stub, or C++ with the platform's own convention.
enum class Caller : std::uint8_t { Script, C };

class Frame {
 public:
  // A frame grows by no more than this without touching the stack, which Windows requires, and checking its limit.
  static constexpr std::int32_t kStep = 2048;

  Frame(Machine& machine, const Body& body, const Survey& survey, RunState& state, Caller caller)
      : liveness(body),
        machine_(machine),
        body_(body),
        survey_(survey),
        state_(state),
        caller_(caller),
        allocation_(body, liveness, Usable(), ArrivalRegisters()) {
    ForEachSaved(allocation_.calleeSaved, [&](Reg, std::int32_t offset) { slotsEnd_ = offset & -8; });
    const std::size_t slotCount = std::size_t{allocation_.slotCount} + survey.thunkSlots + survey.stackArguments;
    const std::size_t needed =
        static_cast<std::size_t>(-slotsEnd_) + slotCount * sizeof(Slot) + (survey.callsC ? kShadowBytes : 0);
    framed_ = needed > 0 || !survey.IsLeaf();
    bytes_ = framed_ ? FrameBytes(needed) : 0;
  }

  bool ChecksStack() const { return bytes_ > kStep; }

  // Nowhere for a register that is never read.
  SCRIPTENGINE_NOINLINE Place PlaceOf(RegisterId id, Scalar type) const {
    if (id == kNoRegister || liveness.spans[id].reads == 0) return {};
    const Allocation::Home& home = allocation_.homes[id];
    return home.reg != kNoReg ? InRegister(Promoted(type), home.reg) : SlotAt(home.slot, Promoted(type));
  }
  Place PlaceOf(const Operand& operand) const {
    return operand.isRegister ? PlaceOf(operand.Register(), operand.type)
                              : Immediate(Promoted(operand.type), operand.bits);
  }

  Place ThunkSlot(std::uint32_t index, Scalar type) const {
    return SlotAt(allocation_.slotCount + survey_.thunkSlots - 1 - index, type);
  }

  // Jumps to `overflow` only if ChecksStack.
  void Open(LabelId overflow) {
    if (framed_) machine_.OpenFrame();
    for (std::int32_t left = bytes_; left > 0; left -= kStep) {
      machine_.Reserve(std::min(left, kStep));
      if (!ChecksStack()) break;
      machine_.JumpOnStack(true, InMemory(kPointerScalar, &state_.stackLimit), overflow);
      machine_.Move(InMemory(Scalar::U32, Machine::kStack, 0), Immediate(0));
    }
    ExchangeSaved(machine_, Direction::Save, allocation_.calleeSaved);
    ShareDepth(Direction::Save);
    ParallelMove moves(machine_);
    ForEachParameter([&](RegisterId id, const Place& arrival) { moves.Add(PlaceOf(id, arrival.type), arrival); });
    moves.Finish();
    if (!survey_.indexes) return;
    // A caller outside leaves anything above a 32-bit argument.
    ForEachParameter([&](RegisterId id, const Place& arrival) {
      const bool stayed = arrival.IsRegister() && PlaceOf(id, arrival.type).SameAs(arrival);
      if (stayed && Promoted(arrival.type) <= Scalar::U32) machine_.Extend(arrival, arrival);
    });
  }

  void Close() {
    ExchangeSaved(machine_, Direction::Restore, allocation_.calleeSaved);
    ShareDepth(Direction::Restore);
    if (framed_) machine_.CloseFrame();
  }

  void ShareDepth(Direction direction) {
    if (survey_.sharesDepth) ExchangeDepth(machine_, direction, state_);
  }

  // Saves or restores the caller-saved registers that live through the call at `index`. Indexes must not go back,
  // unless `progress` is set back too.
  SCRIPTENGINE_NOINLINE void ExchangeRoundCall(Direction direction, std::uint32_t index) {
    const Vector<RegisterId>& waiting = allocation_.savedRoundCalls;
    auto& [next, held, holders] = progress;
    for (; next < waiting.size() && liveness.spans[waiting[next]].start <= ReadTime(index); ++next) {
      const Reg reg = allocation_.homes[waiting[next]].reg;
      held |= Only(reg);
      holders[reg] = waiting[next];
    }
    for (RegSet rest = held; rest != 0; rest &= rest - 1) {
      const RegisterId id = holders[Lowest(rest)];
      const Scalar type = Promoted(body_.registers[id]);
      if (liveness.spans[id].end < WriteTime(index)) {
        held &= ~Only(Lowest(rest));
      } else if (id != body_.code[index].result) {
        Exchange(machine_, direction, PlaceOf(id, type), SlotAt(allocation_.homes[id].slot, type));
      }
    }
  }

  struct Progress {
    std::size_t next = 0;
    RegSet held = 0;
    RegisterId holders[kRegCount] = {};
  };

  const Liveness liveness;
  Progress progress;

 private:
  // A routine that calls no other, and need not pass the depth on, has no use for the depth register.
  RegSet Usable() const {
    RegSet usable = Machine::kCallerSaved | Machine::kCalleeSaved;
    if constexpr (Machine::kState != kNoReg) {
      usable &= ~Only(Machine::kState % kRegCount);
      if (survey_.callsScripts || (survey_.lendsDepth && !survey_.sharesDepth))
        usable &= ~Only(Machine::kDepth % kRegCount);
    }
    return usable;
  }

  template <class Visit>
  void ForEachParameter(Visit&& visit) const {
    ArgumentPlacer placer;
    for (RegisterId id = 0; id < body_.parameterCount; ++id) visit(id, Arrival(id, placer));
  }

  SCRIPTENGINE_NOINLINE Place Arrival(RegisterId id, ArgumentPlacer& placer) const {
    const Scalar type = Promoted(body_.registers[id]);
    return caller_ == Caller::C ? IncomingPlace(type, placer.Next(type), framed_)
                                : ScriptArgumentPlace(type, id, state_);
  }

  const Reg* ArrivalRegisters() {
    ForEachParameter(
        [&](RegisterId id, const Place& arrival) { arrivals_[id] = arrival.IsRegister() ? arrival.reg : kNoReg; });
    return arrivals_;
  }

  Place SlotAt(std::uint32_t slot, Scalar type) const {
    return InMemory(type, Machine::kFrame, slotsEnd_ - std::int64_t{8} * (slot + std::uint32_t{1}));
  }

  Machine& machine_;
  const Body& body_;
  const Survey& survey_;
  RunState& state_;
  Caller caller_;
  bool framed_ = false;
  Reg arrivals_[kMostSlots];
  Allocation allocation_;
  std::int32_t slotsEnd_ = 0;
  std::int32_t bytes_ = 0;
};

}  // namespace scriptengine::detail::jit

// ---- jit/lowering_base.h ----
// What every part of the lowering shares: the instruction at hand, the places of its operands, and the paths that
// fail. Those lie after the last instruction, so that the paths that do not are straight.

#include <cstdint>
#include <optional>

namespace scriptengine::detail::jit {

struct LoweringOptions {
  const Stubs& stubs;
  Caller caller;
  bool catchesCalls;
};

class LoweringBase {
 public:
  // The machine is fresh, so that the body's labels are its first.
  LoweringBase(Machine& machine, const Body& body, Translation& translation, const LoweringOptions& options)
      : machine_(machine),
        body_(body),
        translation_(translation),
        options_(options),
        runtime_(translation.routine->program->runtime),
        state_(runtime_.state),
        survey_(body, state_, options.catchesCalls),
        frame_(machine, body, survey_, state_, options.caller),
        exits_(body.code.get_allocator()),
        start_(machine.NewLabel(body.labelCount + 1) + body.labelCount) {}

 protected:
  // A path that ends the run.
  struct Exit {
    LabelId label;
    std::uint32_t instruction;
    std::optional<Trap> trap;
  };

  Place In(const Instruction& instruction, std::uint32_t index) const {
    return frame_.PlaceOf(body_.OperandsOf(instruction)[index]);
  }

  static Place Result(Scalar type) { return InRegister(type, Machine::kResult); }
  const Instruction& Next(std::uint32_t ahead = 1) const { return body_.code[index_ + ahead]; }
  Place StackLimit() const { return InMemory(kPointerScalar, &state_.stackLimit); }
  Place Budget() const { return InMemory(Scalar::I64, &state_.budgetLeft); }

  // Whether the result is read only as the first operand of the next instruction, which is an `op`.
  bool FeedsOnlyNext(const Instruction& instruction, Op op) const {
    if (instruction.result == kNoRegister || Next().op != op || Next().operandCount == 0) return false;
    const Operand& operand = body_.OperandsOf(Next())[0];
    return operand.isRegister && operand.Register() == instruction.result &&
           frame_.liveness.spans[instruction.result].reads == 1;
  }

  void Widen(const Place& to, const Place& from) {
    IsFloat(from.type) || SizeOf(from.type) == 8 ? machine_.Move(to, from) : machine_.Extend(to, from);
  }

  Place InSomeRegister(const Place& value, Reg scratch) {
    if (value.IsRegister()) return value;
    machine_.Move(InRegister(value.type, scratch), value);
    return InRegister(value.type, scratch);
  }

  void MarkSite(std::optional<Trap> trap = {}) { translation_.sites.push_back({machine_.Offset(), position_, trap}); }

  SCRIPTENGINE_NOINLINE void Fail(std::optional<Trap> trap) {
    machine_.Call(Immediate(options_.stubs.fail));
    MarkSite(trap);
  }

  SCRIPTENGINE_NOINLINE LabelId ExitFor(std::optional<Trap> trap) {
    exits_.push_back({machine_.NewLabel(), index_, trap});
    return exits_.back().label;
  }

  void WriteExit(const Exit& exit) {
    const Instruction& instruction = body_.code[exit.instruction];
    machine_.Bind(exit.label);
    for (std::uint32_t index = 0; index < 2 && exit.trap == Trap::IndexOutOfRange; ++index) {
      machine_.Move(InMemory(Scalar::I32, &state_.arguments[index]), In(instruction, index));
    }
    position_ = instruction.position;
    Fail(exit.trap);
  }

  Machine& machine_;
  const Body& body_;
  Translation& translation_;
  const LoweringOptions& options_;
  Runtime& runtime_;
  RunState& state_;
  const Survey survey_;
  Frame frame_;
  Vector<Exit> exits_;
  const LabelId start_;
  std::uint32_t index_ = 0;
  Position position_ = kNowhere;
};

}  // namespace scriptengine::detail::jit

// ---- jit/patterns.h ----
// The shapes of IR for which the lowering has shorter code. Nothing here writes any.

#include <algorithm>
#include <cstdint>

namespace scriptengine::detail::jit {

struct Label {
  LabelId target;              // The machine's label, which is another in each early round of an unrolled loop.
  LabelId onward;              // Where a jump to it ends up.
  std::uint32_t foot;          // The last jump back to it, or 0.
  const Instruction* returns;  // The Return that it leads straight to, if any.
};

inline Vector<Label> SurveyLabels(const Body& body, const Liveness& liveness) {
  Vector<Label> labels(body.labelCount, body.code.get_allocator());
  for (LabelId label = 0; label < body.labelCount; ++label) labels[label] = {label, label, 0, nullptr};
  for (const Loop& loop : liveness.loops) labels[body.code[loop.start / 2].label].foot = loop.end / 2 - 1;
  // Jump threading: a jump to a jump that does not poll goes to where that one leads.
  for (std::size_t index = body.code.size() - 1; index-- > 0;) {
    if (body.code[index].op != Op::Label) continue;
    const Instruction& next = body.code[index + 1];
    Label& label = labels[body.code[index].label];
    if (next.op == Op::Return) label.returns = &next;
    if (next.op != Op::Label && (next.op != Op::Jump || next.polls)) continue;
    if (next.op == Op::Jump || labels[next.label].onward != next.label) label.onward = labels[next.label].onward;
    label.returns = labels[next.label].returns;
  }
  return labels;
}

// A short innermost loop that calls no routine and has no seldom code. `head` is the index of its label.
inline bool IsWorthUnrolling(const Body& body, const Vector<Label>& labels, std::uint32_t head) {
  constexpr std::uint32_t kLongest = 16;
  const std::uint32_t foot = labels[body.code[head].label].foot;
  if (foot - head > kLongest || !body.code[foot].polls || body.code[head].seldom) return false;
  return std::none_of(&body.code[head] + 1, &body.code[foot] + 1, [&](const Instruction& inner) {
    return inner.op == Op::Call || inner.seldom || (inner.op == Op::Label && labels[inner.label].foot != 0);
  });
}

// Depth merging: calls with only arithmetic between them count the call depth down once.
inline bool CallFollows(const Body& body, std::uint32_t index) {
  const Instruction* next = &body.code[index + 1];
  while ((next->op == Op::Move || next->op == Op::Binary) && !NeedsHelper(body, *next)) ++next;
  return next->op == Op::Call;
}

}  // namespace scriptengine::detail::jit

// ---- jit/call_lowering.h ----
// Lowers returns, and calls of the host, of helpers and of other routines.

#include <cstddef>
#include <cstdint>
#include <utility>

namespace scriptengine::detail::jit {

class CallLowering : public LoweringBase {
 public:
  using LoweringBase::LoweringBase;

 protected:
  void CallHelper(const Instruction& instruction, const Place& to) {
    frame_.ExchangeRoundCall(Direction::Save, index_);
    ArgumentList arguments;
    arguments.Add(Immediate(Recipe(instruction, In(instruction, 0).type)));
    arguments.Add(In(instruction, 0), Scalar::U64);
    arguments.Add(instruction.operandCount > 1 ? In(instruction, 1) : Immediate(0), Scalar::U64);
    arguments.Call(machine_, CodeOf(Compute));
    machine_.Move(to, Result(to.type));
    RestoreAfterCall(to);
  }

  void CallHost(const Instruction& call, const Place& to) {
    const Callee& callee = *call.callee;
    const bool direct = callee.direct && !options_.catchesCalls;
    if (!survey_.sharesDepth) ExchangeDepth(machine_, Direction::Save, state_);
    frame_.ExchangeRoundCall(Direction::Save, index_);
    direct ? CallDirectly(call) : CallThroughSlots(call);
    MarkSite();
    if (direct && IsFloat(call.type)) {
      machine_.TakeFloatResult(to);
    } else if (to && IsFloat(call.type)) {
      machine_.Move(to, Result(call.type));
    } else if (to) {
      Widen(to, Result(call.type));
    }
    RestoreAfterCall(to);
    if (!callee.fallible && !options_.catchesCalls) return;
    machine_.Branch(Condition::NotEqual, true, InMemory(Scalar::U8, &state_.failed), Immediate(0), ExitFor({}));
  }

  void Call(const Instruction& call, const Place& to) {
    const Place depth =
        Machine::kDepth == kNoReg ? InMemory(Scalar::I32, &state_.depthLeft) : InRegister(Scalar::I32, Machine::kDepth);
    machine_.JumpOnStack(true, StackLimit(), ExitFor(Trap::StackLimit));
    if (runtime_.options.budget != 0) machine_.CountDown(Budget(), true, ExitFor(Trap::Budget));
    if (!std::exchange(holdsDepth_, false)) {
      frame_.ShareDepth(Direction::Restore);
      machine_.CountDown(depth, true, ExitFor(Trap::CallDepth));
    }
    frame_.ExchangeRoundCall(Direction::Save, index_);
    ParallelMove moves(machine_);
    for (std::uint32_t index = 0; index < call.operandCount; ++index) {
      const Place value = In(call, index);
      moves.Add(ScriptArgumentPlace(value.type, index, state_), value);
    }
    moves.Finish();
    CallRoutine(*call.routine);
    MarkSite();
    if (to) machine_.Move(to, Result(to.type));
    holdsDepth_ = !survey_.sharesDepth && CallFollows(body_, index_);
    if (!holdsDepth_) {
      machine_.Binary(Operator::Add, depth, depth, Immediate(1));
      frame_.ShareDepth(Direction::Save);
    }
    RestoreAfterCall(to);
  }

  void Return(const Place& value) {
    if (options_.caller == Caller::C && IsFloat(value.type)) {
      machine_.GiveFloatResult(value);
    } else if (value) {
      machine_.Move(Result(value.type), value);
    }
    frame_.Close();
    machine_.Return();
  }

 private:
  // Constant arguments: none can be in another's way, so each goes straight to its place.
  bool CallWithConstants(const Callee& callee, OperandRange operands) {
    if (Machine::kPushesArguments || callee.signature->variadic || callee.closure) return false;
    for (const Operand& operand : operands) {
      if (operand.isRegister) return false;
    }
    ArgumentPlacer placer;
    for (const Operand& operand : operands) {
      const Place value = Immediate(Promoted(operand.type), operand.bits);
      const Placement placement = placer.Next(value.type);
      placement.kind == Placement::Kind::Stack ? machine_.PassOnStack(placement.index, value)
                                               : machine_.Move(InRegister(value.type, RegisterFor(placement)), value);
    }
    machine_.Call(Immediate(callee.address));
    return true;
  }

  void CallDirectly(const Instruction& call) {
    if (CallWithConstants(*call.callee, body_.OperandsOf(call))) return;
    ArgumentList arguments(*call.callee->signature);
    if (call.callee->closure) arguments.Add(Immediate(call.callee->closure));
    for (const Operand& operand : body_.OperandsOf(call)) arguments.Add(frame_.PlaceOf(operand));
    arguments.Call(machine_, call.callee->address);
  }

  void CallThroughSlots(const Instruction& call) {
    const bool withTypes = options_.catchesCalls && call.callee->signature->variadic;
    for (std::uint32_t index = 0; index < call.operandCount; ++index) {
      const Place value = In(call, index);
      machine_.Move(frame_.ThunkSlot(index, value.type), value);
      if (withTypes) machine_.Move(frame_.ThunkSlot(call.operandCount + index, Scalar::U32), Immediate(value.type));
    }
    ArgumentList arguments;
    arguments.Add(Immediate(call.callee));
    arguments.Add(AddressOf(frame_.ThunkSlot(0, Scalar::U64)));
    if (options_.catchesCalls) {
      arguments.Add(Immediate(call.operandCount));
      arguments.Add(Immediate(&runtime_));
    }
    arguments.Call(machine_, options_.catchesCalls ? CodeOf(CallCatching) : CodeOf(call.callee->thunk));
  }

  // Direct calls: only a routine that has no code yet is reached through its cell.
  void CallRoutine(Routine& routine) {
    if (&routine == translation_.routine) return machine_.Call(start_);
    if (routine.translation) return machine_.Call(Immediate(routine.code));
    routine.code = options_.stubs.translate;
    machine_.Move(InRegister(kPointerScalar, Machine::kScratch), Immediate(&routine));
    machine_.Call(InMemory(kPointerScalar, Machine::kScratch, offsetof(Routine, code)));
  }

  // Nothing needs restoring on the way to a Return, and a forwarded result must not be overwritten.
  void RestoreAfterCall(const Place& to) {
    if (!to.IsIn(Machine::kResult) || Next().op != Op::Return || !FeedsOnlyNext(body_.code[index_], Op::Return)) {
      frame_.ExchangeRoundCall(Direction::Restore, index_);
    }
  }

  bool holdsDepth_ = false;  // The call before has left the depth counted down.
};

}  // namespace scriptengine::detail::jit

// ---- jit/value_lowering.h ----
// Lowers arithmetic, conversions and loads.

#include <cstdint>

namespace scriptengine::detail::jit {

class ValueLowering : public CallLowering {
 public:
  using CallLowering::CallLowering;

 protected:
  void Produce(const Instruction& instruction, const Place& to) {
    if (NeedsHelper(body_, instruction)) return CallHelper(instruction, to);
    if (instruction.op == Op::Load) return Load(to, MemoryOf(instruction, 0));
    const Place first = In(instruction, 0);
    switch (instruction.op) {
      case Op::Binary: return Binary(instruction.operation, to, first.As(to.type), In(instruction, 1).As(to.type));
      case Op::Negate: return machine_.Negate(to, first);
      case Op::Compare: return machine_.Compare(instruction.condition, to, first, In(instruction, 1));
      case Op::Convert:
        if (IsFloat(to.type)) return machine_.ConvertToFloat(to, first);
        return Widen(to, SizeOf(instruction.type) < SizeOf(first.type) ? first.As(instruction.type) : first);
      default: return machine_.Move(to, first);
    }
  }

  // False if the divisor is the constant 0.
  bool CheckDivisor(const Place& divisor) {
    const LabelId exit = ExitFor(Trap::DivisionByZero);
    if (divisor.IsConstant()) return machine_.Jump(exit), false;
    Place tested = divisor;
    if (IsPair(divisor.type)) {
      tested = InRegister(Scalar::U32, Machine::kScratch);
      machine_.Binary(Operator::Or, tested, divisor.As(Scalar::U32),
                      InMemory(Scalar::U32, divisor.reg, divisor.Signed() + 4));
    }
    machine_.Branch(Condition::Equal, true, tested, Immediate(tested.type, 0), exit);
    return true;
  }

  // The memory that a Load or Store names from that operand on.
  Place MemoryOf(const Instruction& instruction, std::uint32_t first) {
    const Place base = In(instruction, first);
    Place memory = InMemory(instruction.type, kNoReg, instruction.offset);
    if (base.IsConstant()) {
      memory.bits += base.bits;
    } else {
      memory.reg = InSomeRegister(base, Machine::kBaseScratch).reg;
    }
    if (instruction.operandCount == first + 1) return memory;
    memory.index = InSomeRegister(In(instruction, first + 1), Machine::kIndexScratch).reg;
    if (!IsPair(memory.type)) return memory;
    // The halves of a pair are reached apart, and an index would then be scaled by the size of a half.
    const Place address = InRegister(kPointerScalar, Machine::kBaseScratch);
    machine_.Move(address, {memory.bits, Place::Kind::Address, memory.type, memory.reg, memory.index});
    return InMemory(memory.type, address.reg, 0);
  }

 private:
  // Unsigned division by a power of two is a shift or a mask.
  void Binary(Operator operation, const Place& to, const Place& left, Place right) {
    const bool divides = operation == Operator::Divide || operation == Operator::Modulo;
    if (divides && !IsFloat(to.type) && !IsSigned(to.type) && right.IsConstant()) {
      const Slot divisor = Extended(to.type, right.bits);
      if (IsPowerOfTwo(divisor)) {
        right.bits = operation == Operator::Divide ? Lowest(divisor) : divisor - 1;
        operation = operation == Operator::Divide ? Operator::ShiftRight : Operator::And;
      }
    }
    machine_.Binary(operation, to, left, right);
  }

  void Load(const Place& to, const Place& memory) {
    if (memory.type != Scalar::Bool) return Widen(to, memory);
    const Place byte = InRegister(Scalar::U32, Machine::kScratch);
    machine_.Extend(byte, memory);
    machine_.Compare(Condition::NotEqual, to, byte, Immediate(0));
  }
};

}  // namespace scriptengine::detail::jit

// ---- jit/branch_lowering.h ----
// Lowers jumps, branches and polls, taking the fewest jumps that the order of the code allows.

#include <cstdint>

namespace scriptengine::detail::jit {

class BranchLowering : public ValueLowering {
 public:
  using ValueLowering::ValueLowering;

 protected:
  static constexpr std::uint32_t kUnrolledRounds = 4;

  struct UnrolledLoop {
    const Instruction* foot = nullptr;
    LabelId after = 0;
    bool calls = false;
    std::uint32_t round = 0;
  };

  // A comparison, and whether it is to hold or not.
  struct Test {
    const Instruction& comparison;
    bool holds;
  };

  // Seldom code last: the body is written in two parts. This gives the first instruction from there on in this one.
  std::uint32_t InThisPart(std::uint32_t index) const {
    while (index < body_.code.size() && body_.code[index].seldom != writesSeldom_) ++index;
    return index;
  }

  void StepOverOtherPart(LabelId start) {
    if (index_ == 0 || FallsThrough(body_.code[index_ - 1])) machine_.Jump(start);
    index_ = InThisPart(index_) - 1;
  }

  bool IsLastRound() const { return unrolled_.round + 1 == kUnrolledRounds; }

  // Early return: if the body opens by testing its arguments and returning one or a constant, as the base case of
  // a recursion does, that comes before the frame is made.
  void ReturnEarly() {
    const Instruction& branch = body_.code[0];
    if (options_.caller != Caller::Script || branch.op != Op::Branch || NeedsHelper(body_, branch)) return;
    if (Next().op != Op::Return || !IsLabelAt(branch.label, 2) || Next(2).seldom) return;
    const auto arrival = [&](const Instruction& instruction, std::uint32_t index) {
      const Operand& operand = body_.OperandsOf(instruction)[index];
      return operand.isRegister ? ScriptArgumentPlace(Promoted(operand.type), operand.Register(), state_)
                                : frame_.PlaceOf(operand);
    };
    if (IsFloat(branch.type)) return;
    const LabelId rest = machine_.NewLabel();
    machine_.Branch(branch.condition, true, arrival(branch, 0), arrival(branch, 1), rest);
    if (Next().operandCount > 0) machine_.Move(Result(Promoted(Next().type)), arrival(Next(), 0));
    machine_.Return();
    machine_.Bind(rest);
    index_ = 2;
  }

  // Compare-and-branch fusion: a comparison that only decides a branch makes no 0 or 1.
  bool FuseWithBranch(const Instruction& comparison) {
    if (!FeedsOnlyNext(comparison, Op::Branch) || NeedsHelper(body_, comparison)) return false;
    const Instruction& branch = Next();
    const Operand& other = body_.OperandsOf(branch)[1];
    if (branch.condition > Condition::NotEqual || !other.IsConstant() || other.bits != 0) return false;
    ++index_;
    position_ = branch.position;
    Branch({comparison, branch.condition == Condition::NotEqual}, branch);
    return true;
  }

  void Branch(const Test& test, const Instruction& branch) {
    if (&branch == unrolled_.foot) {
      EndRound(&test);
    } else if (branch.polls) {
      const LabelId past = machine_.NewLabel();
      JumpIf({test.comparison, !test.holds}, past);
      Jump(branch);
      machine_.Bind(past);
    } else if (Next().op == Op::Jump && !Next().polls && LabelFollows(branch.label, 2)) {
      // Branch inversion: one jump instead of a branch round a jump.
      JumpIf({test.comparison, !test.holds}, TargetOf(Next().label));
      ++index_;
    } else if (Next().seldom != writesSeldom_ && LabelFollows(branch.label, 1)) {
      JumpIf({test.comparison, !test.holds}, Next().label);
      index_ = InThisPart(index_ + 1) - 1;
    } else if (!IsLabelAt(branch.label, index_ + 2) || !MoveUnless(test, Next())) {
      JumpIf(test, TargetOf(branch.label));
    }
  }

  void Jump(const Instruction& jump) {
    if (&jump == unrolled_.foot) return EndRound(nullptr);
    if (!jump.polls) return LabelFollows(jump.label, 1) ? void() : JumpOrReturn(jump.label);
    PollAndJump(jump.label);
  }

  void Switch(const Place& entry) {
    if (body_.entries.size() == 1) return LabelFollows(body_.entries[0], 1) ? void() : machine_.Jump(body_.entries[0]);
    Place cell = InMemory(kPointerScalar, translation_.switchTable.data());
    cell.index = InSomeRegister(entry.As(Scalar::U32), Machine::kIndexScratch).reg;
    machine_.JumpTo(InSomeRegister(cell, Machine::kScratch).reg);
  }

  Vector<Label> labels_ = SurveyLabels(body_, frame_.liveness);
  UnrolledLoop unrolled_;
  bool writesSeldom_ = false;

 private:
  bool IsLabelAt(LabelId label, std::uint32_t index) const {
    return index < body_.code.size() && body_.code[index].op == Op::Label && body_.code[index].label == label;
  }

  bool LabelFollows(LabelId label, std::uint32_t ahead) const { return IsLabelAt(label, InThisPart(index_ + ahead)); }
  LabelId TargetOf(LabelId label) const { return labels_[labels_[label].onward].target; }

  // The first round polls, and so does any that calls, so an interrupt is met where the interpreter meets it.
  void EndRound(const Test* repeats) {
    const LabelId head = unrolled_.foot->label;
    const bool polls = unrolled_.round == 0 || unrolled_.calls;
    if (IsLastRound() && !polls) return repeats ? JumpIf(*repeats, head) : machine_.Jump(head);
    if (repeats) JumpIf({repeats->comparison, !repeats->holds}, unrolled_.after);
    if (IsLastRound()) return PollAndJump(head);
    if (polls) machine_.JumpOnStack(true, StackLimit(), ExitFor(Trap::StackLimit));
  }

  void JumpIf(const Test& test, LabelId label) {
    const Instruction& comparison = test.comparison;
    if (!NeedsHelper(body_, comparison)) {
      return machine_.Branch(comparison.condition, test.holds, In(comparison, 0), In(comparison, 1), label);
    }
    CallHelper(comparison, Result(Scalar::I32));
    machine_.SettleStack();
    machine_.Branch(Condition::NotEqual, test.holds, Result(Scalar::I32), Immediate(0), label);
  }

  // Conditional move: a cheap assignment that a branch would step over is always computed, and kept or not.
  bool MoveUnless(const Test& test, const Instruction& assignment) {
    const auto isCheap = [](Operator operation) {
      return operation <= Operator::Subtract || (operation >= Operator::And && operation <= Operator::Xor);
    };
    if (assignment.op != Op::Move && (assignment.op != Op::Binary || !isCheap(assignment.operation))) return false;
    const Place to = frame_.PlaceOf(assignment.result, assignment.type);
    const Place left = In(test.comparison, 0);
    if (!to.IsRegister() || IsFloat(to.type) || IsFloat(left.type) || IsPair(left.type)) return false;
    const Place value = InRegister(to.type, Machine::kBaseScratch);
    Produce(assignment, value);
    machine_.MoveIf(test.comparison.condition, !test.holds, left, In(test.comparison, 1), to, value);
    ++index_;
    return true;
  }

  // A poll is folded into its jump: the loop's one taken branch is the test that passes.
  void PollAndJump(LabelId label) {
    if (runtime_.options.budget == 0) {
      machine_.JumpOnStack(false, StackLimit(), label);
      return Fail(Trap::StackLimit);
    }
    machine_.JumpOnStack(true, StackLimit(), ExitFor(Trap::StackLimit));
    machine_.CountDown(Budget(), false, label);
    Fail(Trap::Budget);
  }

  // A jump to the return of a constant, or of nothing, is that return.
  void JumpOrReturn(LabelId label) {
    const Instruction* returns = labels_[label].returns;
    if (!returns || (returns->operandCount > 0 && !In(*returns, 0).IsConstant())) return machine_.Jump(TargetOf(label));
    Return(returns->operandCount > 0 ? In(*returns, 0) : Place());
  }
};

}  // namespace scriptengine::detail::jit

// ---- jit/lowering.h ----
// Turns a body into machine code, for any processor. It walks the instructions, and its base classes write them.

#include <cstdint>
#include <utility>

namespace scriptengine::detail::jit {

class Lowering : public BranchLowering {
 public:
  using BranchLowering::BranchLowering;

  // Leaves offsets in the switch table.
  void Run() {
    translation_.isLeaf = survey_.IsLeaf() && !frame_.ChecksStack();
    translation_.sites.clear();
    translation_.sites.reserve(survey_.hostCalls);
    machine_.ExpectCalls(survey_.hostCalls);
    translation_.switchTable.resize(body_.entries.size());
    machine_.Bind(start_);
    position_ = body_.code[0].position;
    ReturnEarly();
    frame_.Open(frame_.ChecksStack() ? ExitFor(Trap::StackLimit) : 0);
    LowerRest();
    if (survey_.hasSeldom) {
      writesSeldom_ = true;
      frame_.progress = {};
      index_ = InThisPart(0);
      LowerRest();
    }
    for (const Exit& exit : exits_) WriteExit(exit);
    for (std::size_t entry = 0; entry < body_.entries.size(); ++entry) {
      translation_.switchTable[entry] = machine_.OffsetOf(body_.entries[entry]);
    }
  }

 private:
  SCRIPTENGINE_NOINLINE void LowerRest() {
    for (; index_ < body_.code.size(); ++index_) Lower(body_.code[index_]);
  }

  void Lower(const Instruction& instruction) {
    if (machine_.GetAssembler().IsListing()) ListSource(instruction.position);
    position_ = instruction.position;
    if (instruction.op != Op::CallHost && instruction.op != Op::Store && instruction.op != Op::Load)
      machine_.SettleStack();
    Place to = frame_.PlaceOf(instruction.result, instruction.type);
    // Result forwarding: a value that is only returned is computed where the caller wants it.
    const bool forwards = to && !IsFloat(to.type) && !IsPair(to.type) && FeedsOnlyNext(instruction, Op::Return);
    if (forwards) to = Result(to.type);
    switch (instruction.op) {
      case Op::Label:
        return instruction.seldom == writesSeldom_ ? Bind(labels_[instruction.label])
                                                   : StepOverOtherPart(instruction.label);
      case Op::Compare:
        if (FuseWithBranch(instruction)) return;
        [[fallthrough]];
      case Op::Move:
      case Op::Binary:
      case Op::Negate:
      case Op::Convert:
      case Op::Load:
        if (MayDivideByZero(body_, instruction) && !CheckDivisor(In(instruction, 1))) break;
        if (to) Produce(instruction, to);
        break;
      case Op::Store: return machine_.Move(MemoryOf(instruction, 1), In(instruction, 0));
      case Op::CheckIndex:
        return machine_.Branch(Condition::Less, false, In(instruction, 0).As(Scalar::U32), In(instruction, 1),
                               ExitFor(Trap::IndexOutOfRange));
      case Op::Jump: return Jump(instruction);
      case Op::Branch: return Branch({instruction, true}, instruction);
      case Op::Switch: return Switch(In(instruction, 0));
      case Op::CallHost: CallHost(instruction, to); break;
      case Op::Call: Call(instruction, to); break;
      case Op::Return: return Return(instruction.operandCount > 0 ? In(instruction, 0) : Place());
    }
    if (!forwards) return;
    ++index_;
    Return(to);
  }

  void Bind(const Label& label) {
    if (label.foot != 0) machine_.AlignLoop();
    machine_.Bind(label.target);
    // A budget must count every round.
    if (label.foot != 0 && runtime_.options.budget == 0 && IsWorthUnrolling(body_, labels_, index_)) Unroll(label.foot);
  }

  // Unrolling: several rounds in a row share one taken jump and, unless they call the host, one poll.
  SCRIPTENGINE_NOINLINE void Unroll(std::uint32_t foot) {
    const std::uint32_t first = index_ + 1;
    const Frame::Progress atHead = frame_.progress;
    for (unrolled_ = {&body_.code[foot], machine_.NewLabel()}; unrolled_.round < kUnrolledRounds; ++unrolled_.round) {
      frame_.progress = atHead;
      for (const Instruction* inner = &body_.code[first]; inner != unrolled_.foot; ++inner) {
        unrolled_.calls |= inner->op == Op::CallHost;
        if (inner->op == Op::Label) labels_[inner->label].target = IsLastRound() ? inner->label : machine_.NewLabel();
      }
      for (index_ = first; index_ <= foot; ++index_) Lower(body_.code[index_]);
    }
    index_ = foot;
    machine_.Bind(unrolled_.after);
  }

  SCRIPTENGINE_COLD void ListSource(Position position) {
    if (position == kNowhere) return;
    const Sources& sources = translation_.routine->program->sources;
    const int line = sources.LineAt(position);
    if (std::exchange(listedLine_, line) != line)
      machine_.GetAssembler().Note(Join("; ", sources.FileAt(position).name, ":", line));
  }

  int listedLine_ = 0;
};

}  // namespace scriptengine::detail::jit

// ---- jit/jit.h ----
// The executor that runs routines as machine code. Each is translated when it is first needed, and its code is never
// changed afterwards.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

namespace scriptengine::detail::jit {

class Jit final : public Executor {
 public:
  // Writing the stubs shows whether this process may have executable memory.
  SCRIPTENGINE_COLD static Result<std::unique_ptr<Executor>> Make(Runtime& runtime, bool catchesCalls) {
    if (kAbi == Abi::Unknown) return Unavailable("the JIT does not know this processor or its calling convention");
#if defined(__i386__) && !defined(__SSE2__)
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("sse2")) return Unavailable("the JIT needs a processor with SSE2");
#endif
    auto jit = std::make_unique<Jit>(runtime, catchesCalls);
    if (!jit->WriteStubs()) return Refused();
    return std::unique_ptr<Executor>(std::move(jit));
  }

  Jit(Runtime& runtime, bool catchesCalls)
      : runtime_(runtime),
        state_(runtime.state),
        memory_(runtime.heap.GetMemory()),
        map_(memory_),
        arena_(memory_, map_),
        catchesCalls_(catchesCalls) {}

  Backend Kind() const override { return Backend::Jit; }

  bool Translate(Routine& routine) override {
    if (routine.translation) return true;
    Translation* translation = Generate(routine, Caller::Script);
    if (!translation) return false;
    routine.translation = translation;
    routine.isLeaf = translation->isLeaf;
    routine.code = reinterpret_cast<const void*>(translation->address);
    return true;
  }

  Slot Run(Routine& routine, const Slot* arguments) override {
    if (SCRIPTENGINE_UNLIKELY(!routine.translation)) return TranslateAndRun(routine, arguments);
    return RunTranslated(routine, arguments);
  }

  CallOutcome Call(Routine& routine, const Slot* arguments) override {
    return CallOutermost(runtime_, routine, [&] { return RunTranslated(routine, arguments); });
  }

  CodeAddress AsLeaf(Routine& routine) override {
    if (!Translate(routine)) return nullptr;
    Translation& translation = *static_cast<Translation*>(routine.translation);
    if (translation.isLeaf && !translation.asCFunction) translation.asCFunction = Generate(routine, Caller::C);
    const Translation* leaf = translation.asCFunction;
    return leaf && leaf->isLeaf ? reinterpret_cast<CodeAddress>(leaf->address) : nullptr;
  }

  void Release(Routine& routine) override {
    routine.code = nullptr;
    for (auto* translation = static_cast<Translation*>(std::exchange(routine.translation, nullptr)); translation;) {
      arena_.Release(translation->block);
      map_.Remove(*std::exchange(translation, translation->asCFunction));
    }
  }

  SCRIPTENGINE_COLD std::string Disassemble(Routine& routine) override {
    Body body(memory_);
    if (!BuildBody(routine, body)) return {};
    Improve(body);
    asmjit::StringLogger logger;
    Assembler assembler;
    assembler.StartListing(logger);
    Machine machine(assembler, memory_, {&state_, stubs_.entryReturn});
    Translation translation(routine, memory_);
    Lower(machine, body, translation, Caller::Script);
    return logger.data();
  }

 private:
  // The assembler's buffer is not the engine's memory, so one that has grown past this is not kept.
  static constexpr std::uint32_t kLargestKeptBuffer = 16 << 10;

  static Failure Unavailable(std::string reason) { return detail::Fail(ErrorKind::Usage, std::move(reason)); }
  SCRIPTENGINE_COLD static Failure Refused() {
    return Unavailable(Join("the system refuses executable memory: ", LastSystemError()));
  }

#if defined(__clang__)
  __attribute__((no_sanitize("function")))  // That check reads a signature from before the code.
#endif
  Slot
  Enter(const void* code) const {
    return stubs_.enter(code);
  }

  static const void* TranslateForCall(Routine* routine) {
    Program& program = *routine->program;
    program.runtime.Guarding([&] { program.executor.Translate(*routine); });
    return routine->translation ? routine->code : nullptr;
  }

  SCRIPTENGINE_ALWAYS_INLINE Slot RunTranslated(const Routine& routine, const Slot* arguments) {
    // The volatile keeps these few words from becoming a call of memmove.
    volatile RunState& state = state_;
    for (std::size_t index = routine.parameterCount; index > 0; --index)
      state.arguments[index - 1] = arguments[index - 1];
    Slot result = 0;
    runtime_.Guarding([&] { result = Enter(routine.code); });
    return result;
  }

  SCRIPTENGINE_NOINLINE Slot TranslateAndRun(Routine& routine, const Slot* arguments) {
    return TranslateForCall(&routine) ? Run(routine, arguments) : 0;
  }

  bool WriteStubs() {
    stubMapping_ = Mapping::Make(2 * PageSize(), Machine::kCalleeSaved, map_);
    if (!stubMapping_) return false;
    const std::uintptr_t address = stubMapping_->Start();
    Assembler& assembler = assembler_.emplace();
    Machine machine(assembler, memory_, {&state_, address});
    stubs_.map = &map_;
    StubWriter(machine, state_).Write(stubs_, address, TranslateForCall);
    spare_ = {AlignUp(address + assembler.Offset(), PageSize()), stubMapping_->End()};
    return !assembler.Failed() && machine.Link(address) && WriteCode(address, assembler.Bytes(), assembler.Offset());
  }

  // The passes over the IR.
  SCRIPTENGINE_NOINLINE static void Improve(Body& body) {
    ReuseLoads(body);
    HoistBases(body);
  }

  SCRIPTENGINE_NOINLINE void Lower(Machine& machine, const Body& body, Translation& translation, Caller caller) {
    const LoweringOptions options{stubs_, caller, catchesCalls_};
    Lowering(machine, body, translation, options).Run();
  }

  // Null, with the failure pending, if it cannot be done.
  SCRIPTENGINE_NOINLINE Translation* Generate(Routine& routine, Caller caller) {
    Body body(memory_);
    if (!BuildBody(routine, body)) return nullptr;
    const Overdraft overdraft(memory_);
    Improve(body);
    Translation translation(routine, memory_);
    if (!assembler_) assembler_.emplace();
    bool placed = Place(body, translation, caller, false);
    if (!placed && !state_.failed) placed = Place(body, translation, caller, true);
    if (assembler_->Failed() || assembler_->Offset() > kLargestKeptBuffer) assembler_.reset();
    if (!placed) return runtime_.Fail("this code is too long for the processor's jumps", ErrorKind::Limit), nullptr;
    Translation& added = map_.Add(std::move(translation));
    if (!overdraft) return &added;
    arena_.Release(added.block);
    map_.Remove(added);
    return runtime_.OutOfMemory(), nullptr;
  }

  // False with no failure pending if a jump or call did not reach.
  bool Place(const Body& body, Translation& translation, Caller caller, bool longReach) {
    Machine machine(*assembler_, memory_,
                    {caller == Caller::Script ? &state_ : nullptr, stubs_.entryReturn, longReach});
    Lower(machine, body, translation, caller);
    translation.block = assembler_->Failed() ? Arena::kNoBlock : arena_.Allocate(machine.Offset());
    if (translation.block == Arena::kNoBlock) return runtime_.OutOfMemory(), false;
    translation.address = arena_.AddressOf(translation.block);
    for (std::uintptr_t& entry : translation.switchTable) entry += translation.address;
    if (machine.Link(translation.address)) {
      const bool allowed = spare_.MayMakeExecutable();
      if (allowed && WriteCode(translation.address, assembler_->Bytes(), machine.Offset())) return true;
      runtime_.Fail(Refused());
    }
    arena_.Release(translation.block);
    return false;
  }

  Runtime& runtime_;  // Not to be touched by Release, which may come after its end.
  RunState& state_;
  Memory& memory_;
  Stubs stubs_;
  CodeMap map_;
  Arena arena_;
  std::unique_ptr<Mapping> stubMapping_;
  SparePages spare_;
  std::optional<Assembler> assembler_;
  bool catchesCalls_;
};

inline Result<std::unique_ptr<Executor>> MakeJit(Runtime& runtime) { return Jit::Make(runtime, !kExceptionsUnwind); }

}  // namespace scriptengine::detail::jit

// ---- jit/install_api.h ----
// Offers the JIT to every engine of the process, through the one pointer that the engine knows it by.

namespace scriptengine::detail {

SCRIPTENGINE_API bool InstallJit() {
  jitFactory = jit::MakeJit;
  return true;
}

}  // namespace scriptengine::detail

#endif
#endif

#pragma pop_macro("min")
#pragma pop_macro("max")
#pragma pop_macro("nil")
#pragma pop_macro("Nil")
#pragma pop_macro("check")
#pragma pop_macro("emit")
#pragma pop_macro("slots")
#pragma pop_macro("Bool")
#pragma pop_macro("None")
#pragma pop_macro("Status")
#pragma pop_macro("Yield")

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
