// Bytes that scripts know by name: a variable that the host registered, or a buffer that a script made.
#pragma once

#include <cstddef>
#include <cstring>
#include <string>

#include "binding/runtime.h"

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
