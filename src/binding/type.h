// What the compilers know of C++ types and functions, as plain data. Two descriptors of one type may lie at different
// addresses (one in each shared library), so compare them with SameType.
#pragma once

#include <cstddef>
#include <cstdint>

#include "binding/scalar.h"

namespace scriptengine::detail {

class Runtime;
struct Container;
struct Signature;
struct Trampolines;

// The comments say how a parameter and a result of each kind travel in slots.
enum class TypeKind : std::uint8_t {
  Void,
  Number,      // The value.
  Pointer,     // The address.
  Reference,   // The address, never null.
  String,      // std::string. A parameter is two slots: characters (may be null) and length. A result is a String*.
  StringView,  // As String.
  Object,      // Any other class. A parameter is its address; a result is a Userdata* that holds a copy.
               // See also Runtime::structResult.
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
  const char* spelling = nullptr;        // Object, enum: the name, or a compiler's text that holds it.
  std::size_t alignment = 1;             // Object, Array.
  Scalar fields = Scalar::Void;          // Object: the type of every field, if it is an aggregate of one number type.
  // What tells two classes or enums of one name apart. These addresses are only compared: their library may be gone.
  std::uint32_t nameHash = 0;
  const void* binary = nullptr;    // Stands for the program or shared library whose compiler described the type.
  const void* original = nullptr;  // Of an engine's own copy, the descriptor that it was made from.

  const Container* container =
      nullptr;  // Object: set for a std::vector, map or smart pointer that can cross to Daedalus.

  const void* Identity() const { return original ? original : this; }
  constexpr bool IsEnum() const { return kind == TypeKind::Number && spelling; }
  constexpr bool IsAddress() const { return kind == TypeKind::Pointer || kind == TypeKind::Reference; }
  constexpr bool IsString() const { return kind == TypeKind::String || kind == TypeKind::StringView; }
  constexpr bool IsCharPointer() const { return kind == TypeKind::Pointer && element->isCharacter; }
  constexpr bool IsCodePointer() const { return kind == TypeKind::Pointer && element->kind == TypeKind::Code; }
};

enum class Ownership : std::uint8_t { Copied, Shared, Weak };

// What a std::vector or a map holds, and how to reach that. A key or an item travels in slots as a parameter does.
// A container as a result is the Object* of a HeldContainer. See binding/containers.h.
//
// A std::shared_ptr or std::weak_ptr counts as a container of one pointer. After that item's slot comes the address of
// a std::shared_ptr<void> that owns its object.
struct Container {
  // Gives whether to go on.
  using Visit = bool (*)(void* context, const Slot* key, const Slot* item);

  const Type* key;  // Null for a vector.
  const Type* item;
  void (*forEach)(const void* container, Visit visit, void* context);
  // An item that is a container itself starts empty, and this gives its address.
  void* (*add)(void* container, const Slot* key, const Slot* item);
  // Makes one with `new`. It takes the items of `from`, unless that is null.
  void* (*make)(void* from);
  void (*destroy)(void* container);
  void (*swap)(void* left, void* right) = nullptr;
  Ownership ownership = Ownership::Copied;

  constexpr bool IsSmartPointer() const { return ownership != Ownership::Copied; }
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
  const Trampolines* trampolines = nullptr;  // Only of a parameter that is a C function pointer.
};

struct Callee;
using Thunk = Slot (*)(const Callee& callee, const Slot* arguments);
using CodeAddress = void (*)();

// Each variadic function points to the code that compiles calls of it. See sequence/variadic_calls.h.
struct VariadicCompiler;
const VariadicCompiler& GetVariadicCompiler();

struct Fault;

struct CallOutcome {
  Slot value;
  Fault* fault;  // Null on success; otherwise reported, and the caller's to own.
};

using HostCall = CallOutcome (*)(const Callee& callee, const Slot* arguments);

// Whether the collector may run while a function does.
enum class Collecting : std::uint8_t {
  Possible,
  SparesArguments,  // It may, but the function itself keeps its arguments alive.
  Never,
};

// How the host may call the `address` of a script's function, with no run around it.
enum class Shortcut : std::uint8_t {
  None,
  Leaf,        // With the function's own signature.
  MayDecline,  // As bool(Slot*). If that gives true, the first slot holds the result. Otherwise it has done nothing.
};

// All that a back end needs to call a host function.
struct Callee {
  // Whether a direct call from machine code has the closure as its first argument.
  bool PassesClosure() const { return closure && !holdsPlainMember; }

  Thunk thunk = nullptr;  // Works for every call but a variadic one, which goes to CallNative.
  CodeAddress address = nullptr;
  void* closure = nullptr;  // If not null, `address` takes it before the other arguments.
  const Signature* signature = nullptr;
  Runtime* runtime = nullptr;
  bool direct = false;        // `address` may be called with the slots as its C arguments.
  bool fallible = false;      // Look at Runtime::failed after the call.
  bool entersScript = false;  // The thunk runs script code, in a RunScope of its own, and never throws.
  Collecting collecting = Collecting::Possible;
  bool onlyReads = false;  // What compiled code has loaded before the call is still good after it.
  Shortcut shortcut = Shortcut::None;
  // The closure starts with the address of a member function, which machine code may call with the slots alone.
  bool holdsPlainMember = false;
  HostCall fromHost = nullptr;  // Set for a TypedFunction.
};

}  // namespace scriptengine::detail
