// The public value stack: Lua's C API as a class. No operation has undefined behaviour, throws or jumps.
#pragma once

#include <cstdarg>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>
#include <utility>

#include "support/config.h"
#include "support/result.h"
#include "values/object.h"
#include "values/value.h"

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
  /// True for a function that is an int(Stack&), with captures or without.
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
  /// As ToNumber, but without the fraction. A 64-bit integer comes back exactly, an unsigned one as its bits. NaN or a
  /// number beyond 64 bits is an error, and gives 0 or the nearest integer.
  std::int64_t ToInteger(int index) const {
    const detail::Value* slot = SlotAt(index);
    return slot && slot->tag == detail::Tag::Integer ? slot->integer : ConvertToInteger(index);
  }
  /// False for nil, false and no value; else true.
  bool ToBoolean(int index) const;
  /// A string's bytes, followed by a zero and valid while it is alive. A number is converted in its slot first.
  std::optional<std::string_view> ToString(int index);
  /// The length of a string or table, or the size of a userdata, without metamethods; else 0. A number is converted to
  /// a string in its slot first.
  std::size_t ObjLen(int index);
  /// A C function; null for any other value, and for a function with captures, which has no such address.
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
