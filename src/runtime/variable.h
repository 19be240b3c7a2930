// Bytes that scripts know by name: a variable that the host registered, or a buffer that a script made.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <string>

#include "runtime/runtime.h"
#include "support/ranges.h"

namespace scriptengine::detail {

enum class Shape : std::uint8_t {
  One,      // One value of `type`.
  Array,    // Values of `type`, side by side.
  Text,     // Characters up to a zero.
  List,     // Values of `type`, written as a list that names no type. They may stand for a C struct.
  Mixed,    // The same of several types, which Variable::fields gives. `type` is that of the first.
  Raw,      // No type.
  Dynamic,  // Whatever was last saved in it, which is known only at run time.
};

struct Layout {
  Shape shape = Shape::Raw;
  const Type* type = TypeOf<void>();

  bool HoldsOne(TypeKind kind) const { return shape == Shape::One && type->kind == kind; }
  bool HoldsString() const { return shape == Shape::One && type->IsString(); }
  bool IsList() const { return shape == Shape::List || shape == Shape::Mixed; }
  bool IsTrivial() const { return type->isTrivial || type->kind == TypeKind::Void; }
  bool operator==(const Layout& other) const { return shape == other.shape && SameType(*type, *other.type); }
};

// One element of a list.
struct ListField {
  std::size_t offset;
  const Type* type;
};

class Variable final : public Native {
 public:
  explicit Variable(Memory& memory) : fields(memory) { role = static_cast<std::uint8_t>(Role::Variable); }
  ~Variable() override { fields.get_allocator().memory->Release(block_, blockSize_); }

  // A zeroed buffer, or null if there is no memory. A hidden zero follows it, so it is always safe to read as text.
  static Variable* NewBuffer(Heap& heap, std::size_t size, Layout layout) {
    const std::size_t alignment = AlignmentFor(heap, size, layout);
    const std::size_t blockSize = size + 1 + (alignment > alignof(std::max_align_t) ? alignment : 0);
    void* block = heap.AllocateBytes(blockSize);
    Variable* buffer = block ? heap.New<Variable>(heap.GetMemory()) : nullptr;
    if (!buffer) {
      heap.GetMemory().Release(block, blockSize);
      return nullptr;
    }
    buffer->block_ = std::memset(block, 0, blockSize);
    buffer->blockSize_ = blockSize;
    buffer->bytes = static_cast<char*>(block) + (blockSize > size + 1 ? (0 - ToSlot(block)) % alignment : 0);
    buffer->size = size;
    buffer->alignment = alignment;
    buffer->layout = layout;
    buffer->owned = true;
    return buffer;
  }

  // Enough for any of the host's types that such a buffer may be used as. None is aligned more strictly than it is
  // long.
  static std::size_t AlignmentFor(Heap& heap, std::size_t size, Layout layout) {
    const std::size_t strictest = layout.shape == Shape::Text ? 1 : Runtime::Of(heap).types.StrictestAlignment();
    std::size_t alignment = alignof(std::max_align_t);
    while (alignment < strictest && 2 * alignment <= size) alignment *= 2;
    return alignment;
  }

  void* Address() override { return bytes; }
  void Trace(Heap& heap) override {
    heap.Mark(held);
    if (holdsAddresses) Runtime::Of(heap).pointees.MarkAddressesIn(bytes, size);
  }

  Value AsValue() { return Value::Of(Tag::Userdata, this); }

  // What it holds now. A Dynamic one that holds a stack value stays Dynamic.
  Layout Current() const { return saved.shape == Shape::Raw && layout.shape != Shape::Dynamic ? layout : saved; }

  // The characters of text or of a string. A host's array need not end in a zero.
  std::string_view Characters(Layout as) const {
    if (as.HoldsString()) return CharactersAt(*as.type, bytes);
    const std::string_view all(bytes, size);
    return all.substr(0, all.find('\0'));
  }

  // Whether it is a buffer with bytes of no type after its one value, as after `B [100] Set_p(B, 1)`.
  bool HasTail(Layout as) const {
    return owned && layout.shape != Shape::Dynamic && as.shape == Shape::One && size > as.type->size;
  }

  char* bytes = nullptr;
  std::size_t size = 0;                               // 0 for a host's object of incomplete type.
  std::size_t alignment = alignof(std::max_align_t);  // Of a buffer.
  Layout layout;
  Layout saved;  // Of the last value that was saved with its type known only at run time.
  bool readOnly = false;
  bool owned = false;
  bool holdsAddresses = false;  // The collector looks for addresses of its objects in the bytes.
  bool isFound = false;         // Script::Find has given the host its address.
  Value held;                   // A saved stack value.
  Vector<ListField> fields;     // Of a Mixed list.

 private:
  void* block_ = nullptr;
  std::size_t blockSize_ = 0;
};

inline Variable* AsVariable(const Value& value) {
  return RoleOf(value) == Role::Variable ? static_cast<Variable*>(AsNative(value)) : nullptr;
}

// For a value that an address may be taken from or written into. See Pointees.
SCRIPTENGINE_NOINLINE inline void ListPointee(Runtime& runtime, const Value& value) {
  Variable* buffer = AsVariable(value);
  if (!buffer) return runtime.pointees.Add(value);
  if (!buffer->owned) return;
  runtime.pointees.Add(buffer, buffer->bytes, buffer->size);
  const Layout layout = buffer->layout;
  const bool onlyNumbers = layout.type->kind == TypeKind::Number && !layout.IsList() && !buffer->HasTail(layout);
  buffer->holdsAddresses |= !onlyNumbers;
}

SCRIPTENGINE_COLD inline std::string LayoutText(Layout layout, std::size_t size) {
  switch (layout.shape) {
    case Shape::One: return TypeText(*layout.type);
    case Shape::Array: return Join("an array of ", TypeText(*layout.type));
    case Shape::Text: return "text";
    case Shape::List: return Join("a list of ", TypeText(*layout.type));
    case Shape::Mixed: return "a list of several types";
    case Shape::Raw:
    case Shape::Dynamic: break;
  }
  return Plural(size, "raw byte");
}

// Whether a C function that expects numbers of the one type reads the other's rightly.
inline bool ReadsAlike(const Type& wanted, const Type& held) {
  if (held.kind != TypeKind::Number || wanted.size != held.size) return false;
  return wanted.scalar == held.scalar || (wanted.size >= 4 && !IsFloat(wanted.scalar) && !IsFloat(held.scalar));
}

// A list may be any struct that has room in it, as far as the engine does not know better.
SCRIPTENGINE_COLD inline bool ListFits(const Variable& list, Layout layout, const Type& wanted) {
  const Type* numbers = NumbersIn(wanted);
  const bool isStruct = Innermost(wanted).kind == TypeKind::Object;
  if (!numbers) return isStruct || layout.type->kind == TypeKind::Pointer;
  if (layout.shape != Shape::Mixed && layout.type->kind == TypeKind::Number) {
    return isStruct ? ReadsAlike(*numbers, *layout.type) : SameType(*numbers, *layout.type);
  }
  if (IsByte(wanted)) return true;
  // Behind a pointer to a number there may be any count of them, so every number of the list counts.
  return ReadsAlike(*numbers, *layout.type) && AllOf(list.fields, [&](ListField field) {
           const bool isRead = field.offset < wanted.size || (!isStruct && field.type->kind == TypeKind::Number);
           return !isRead || ReadsAlike(*numbers, *field.type);
         });
}

// Whether the address of a variable, seen as `layout`, may go where a pointer or reference to `wanted` is expected,
// const aside.
SCRIPTENGINE_COLD inline bool AddressFits(const HostTypes& types, const Variable& variable, Layout layout,
                                          const Type& wanted) {
  if (wanted.kind == TypeKind::Void) return true;
  const bool hasRoom = wanted.isTrivial && wanted.size <= variable.size && wanted.alignment <= variable.alignment;
  if (layout.shape == Shape::Raw) return hasRoom;
  if (layout.IsList()) return hasRoom && ListFits(variable, layout, wanted);
  if (types.Converts(*layout.type, wanted)) return wanted.kind != TypeKind::Array || wanted.size <= variable.size;
  if (variable.HasTail(layout) && IsByte(wanted)) return true;
  if (!variable.owned || !hasRoom || wanted.kind != TypeKind::Object || layout.shape == Shape::Text) return false;
  // An API file does not tell what a struct's fields are.
  const bool isNumbers = wanted.fields != Scalar::Void || !wanted.binary;
  const bool mayBeThatStruct =
      variable.HasTail(layout) || (isNumbers && (layout.shape == Shape::Array || wanted.size == layout.type->size));
  return mayBeThatStruct && ListFits(variable, layout, wanted);
}

// Whether a variable that holds a pointer gives its address to this parameter, and not its value.
inline bool WantsAddressOfPointer(const HostTypes& types, const Type& held, const Type& wanted) {
  if (wanted.kind != TypeKind::Pointer) return false;
  return held.element->kind != TypeKind::Pointer || !types.Converts(*held.element, wanted);
}

}  // namespace scriptengine::detail
