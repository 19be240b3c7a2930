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

/// The type of a stack value. NoValue is what lies above the top.
enum class ValueType { NoValue = -1, Nil, Boolean, LightUserdata, Number, String, Table, Function, Userdata, Thread };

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
    if (SCRIPTENGINE_UNLIKELY(count < 0 || count > top - frame)) return RefusePop(count);
    top -= count;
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
    detail::CopyValue(*top++, value);
  }
  void PushSlowly(std::uint64_t bits, detail::Tag tag);
  void PushValueSlowly(int index);
  void RefusePop(int count);
  void RawGetISlowly(int index, std::int64_t key);
  double ConvertToNumber(int index) const;
  std::int64_t ConvertToInteger(int index) const;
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
    Catching([&] { handler(diagnostic); }, [&](const Failure&) { Print(diagnostic); });
  }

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
    void* block = collectAlways_ ? nullptr : memory_.Allocate(bytes);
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
  void Record(Failure failure, const Value* thrown = nullptr);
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
  void CollectAtEveryAllocation(bool enabled) { collectAlways_ = enabled; }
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
  Object* objects_ = nullptr;
  Shade white_ = Shade::WhiteA;
  Phase phase_ = Phase::Idle;
  bool collectAlways_ = false;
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

SCRIPTENGINE_COLD SCRIPTENGINE_API void Heap::Record(Failure failure, const Value* thrown) {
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
             [this](Failure failure) { Record(std::move(failure)); });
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

SCRIPTENGINE_API Table* Heap::NewTable(std::size_t elements, std::size_t fields) {
  auto* table = Make<Table>(sizeof(Table));
  if (!table || (elements == 0 && fields == 0)) return table;
  const Pin pin(*this, Value::Of(Tag::Table, table));
  return Resize(table, elements, fields) ? table : nullptr;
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
// Stores into tables and resizes them. A store that is refused memory leaves the table as it was.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

namespace scriptengine::detail {

constexpr std::size_t kLargestTablePartLog2 = 26;  // Keeps a part's bytes within 32 bits.
constexpr std::size_t kLargestTablePart = std::size_t{1} << kLargestTablePartLog2;

// Adds a normal key that has no place yet, and gives that place. There is room.
inline Value* AddKey(Table& table, const Value& key) {
  if (key.tag == Tag::Integer && table.InArray(key.integer)) return table.array + (key.integer - 1);
  TableNode* node = table.Probe(key.tag, key.bits, Table::HashOf(key));
  CopyValue(node->key, key);
  --table.room;
  return &node->value;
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

// The caller keeps the table alive, and `fields` is at least the number of keys that the array will not take.
SCRIPTENGINE_API bool Heap::Resize(Table* table, std::size_t elements, std::size_t fields) {
  if (elements > kLargestTablePart || fields > kLargestTablePart / 4 * 3) return false;
  std::size_t nodeCount = fields > 0 ? 4 : 0;
  while (nodeCount / 4 * 3 < fields) nodeCount *= 2;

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
  const TableNode* oldNodes = table->nodes;
  const std::size_t oldSize = table->arraySize;
  const std::size_t oldCount = table->nodeCount;
  if (!sameArray) {
    const std::size_t kept = std::min(elements, oldSize);
    array.start = std::exchange(table->array, static_cast<Value*>(array.start));
    array.bytes = oldSize * sizeof(Value);
    table->arraySize = static_cast<std::uint32_t>(elements);
    std::uninitialized_fill_n(std::uninitialized_copy_n(oldArray, kept, table->array), elements - kept, Value());
  }
  nodes.start = std::exchange(table->nodes, static_cast<TableNode*>(nodes.start));
  nodes.bytes = oldCount * sizeof(TableNode);
  table->nodeCount = static_cast<std::uint32_t>(nodeCount);
  table->room = table->nodeCount / 4 * 3;
  for (std::size_t at = 0; at < nodeCount; ++at) ::new (table->nodes + at) TableNode();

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
  Value* place = table->Find(key);
  if (!place) {
    if (value.IsNil()) return true;
    if (table->room == 0) return GrowAndSet(table, NormalKey(key), value);
    place = key.tag == Tag::Real ? AddKey(*table, NormalKey(key)) : AddKey(*table, key);
  }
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
  static Value* PlaceOf(const Stack& stack, int index) {
    const Thread& thread = ThreadOf(stack);
    const std::ptrdiff_t count = thread.top - thread.frame;
    if (index > 0) return index <= count ? thread.frame + (index - 1) : nullptr;
    if (index < 0 && index >= -count) return thread.top + index;
    if (index >= kGlobalsIndex || !thread.closure) return nullptr;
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
  static int Raise(Stack& stack, Failure failure) {
    HeapOf(stack).Record(std::move(failure));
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

SCRIPTENGINE_COLD SCRIPTENGINE_API void Stack::RefusePop(int count) {
  detail::StackOperation(*this, "Pop").Has(count);
  detail::DropValues(detail::StackAccess::ThreadOf(*this), count);
  heap->Settle();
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
        *place = top[-1];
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
  return value ? detail::TypeOfValue(*value) : ValueType::NoValue;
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
