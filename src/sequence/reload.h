// Hands the values in a script's buffers from one compile to the next. What nobody has changed takes its new
// initialiser, and what was changed is carried over, element by element, if the new type holds it. A buffer whose form
// is unchanged is the same object in both compiles, so everything that refers to it sees the result.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

#include "runtime/convert.h"
#include "sequence/program.h"
#include "support/losses.h"
#include "support/optional.h"
#include "support/ranges.h"

namespace scriptengine::detail::sequence {

// A buffer as one compile declares it.
class BufferVersion {
 public:
  BufferVersion(const CompiledScript& code, const CompiledScript::Buffer& buffer)
      : variable(*buffer.variable), layout(variable.Current()), initial(code.InitialOf(buffer)) {}

  bool IsChanged(std::size_t offset, std::size_t size) const {
    for (std::size_t at = offset; at < offset + size; ++at) {
      if (variable.bytes[at] != InitialAt(at)) return true;
    }
    return false;
  }
  bool IsChanged() const { return layout.shape == Shape::Dynamic || IsChanged(0, variable.size); }

  void Reset(std::size_t offset, std::size_t size) const {
    for (std::size_t at = offset; at < offset + size; ++at) variable.bytes[at] = InitialAt(at);
  }

  // Text and raw bytes have no elements.
  std::size_t ElementCount() const {
    if (layout.shape == Shape::Array || layout.shape == Shape::List) return variable.size / layout.type->size;
    return layout.shape == Shape::One ? 1 : variable.fields.size();
  }
  ListField Element(std::size_t index) const {
    return layout.shape == Shape::Mixed ? variable.fields[index] : ListField{index * layout.type->size, layout.type};
  }
  std::size_t EndOfElements() const {
    const std::size_t count = ElementCount();
    return count == 0 ? 0 : Element(count - 1).offset + Element(count - 1).type->size;
  }

  // Where the zeros at its end begin.
  std::size_t UsedBytes() const { return std::string_view(variable.bytes, variable.size).find_last_not_of('\0') + 1; }

  Variable& variable;
  Layout layout;
  std::string_view initial;

 private:
  char InitialAt(std::size_t offset) const { return offset < initial.size() ? initial[offset] : '\0'; }
};

// Moves what has been changed in a buffer into another of a new form. It is first tried without writing.
class Carry {
 public:
  Carry(Runtime& runtime, const BufferVersion& from, const BufferVersion& to, bool writes)
      : runtime_(runtime), from_(from), to_(to), writes_(writes) {}

  // Gives why something is left behind, or nothing.
  std::string Run() {
    if (to_.variable.layout.shape == Shape::Dynamic) {
      IntoDynamic();
    } else if (from_.layout.shape == Shape::Dynamic) {
      Number(from_.variable.held, 0);
    } else if (from_.layout.shape == Shape::Text) {
      Text();
    } else if (from_.layout.shape == Shape::Raw || to_.layout.shape == Shape::Raw) {
      RawBytes();
    } else {
      Elements();
    }
    if (writes_ && from_.variable.holdsAddresses) ListPointee(runtime_, to_.variable.AsValue());
    return cause_;
  }

 private:
  void Lose(std::string cause) {
    if (cause_.empty()) cause_ = std::move(cause);
  }
  void LoseToType() { Lose(Join("it is now ", LayoutText(to_.layout, to_.variable.size))); }
  void LoseToSize() { Lose(Join("it now has only ", Plural(to_.variable.size, "byte"))); }

  // Copies the bytes from `offset` on, of which those before `end` matter.
  bool Bytes(std::size_t offset, std::size_t end) {
    if (end > to_.variable.size) {
      LoseToSize();
      return false;
    }
    const std::size_t shared = std::min(from_.variable.size, to_.variable.size);
    if (!writes_) return true;
    std::memset(to_.variable.bytes + offset, 0, to_.variable.size - offset);
    std::memcpy(to_.variable.bytes + offset, from_.variable.bytes + offset, shared - offset);
    return true;
  }

  std::size_t TextBytes() const {
    return std::min(from_.variable.Characters(from_.layout).size() + 1, from_.variable.size);
  }

  void IntoDynamic() {
    if (from_.layout.shape == Shape::Mixed) return LoseToType();
    const std::size_t end =
        from_.layout.shape == Shape::Text ? TextBytes() : std::max(from_.EndOfElements(), from_.UsedBytes());
    if (!Bytes(0, end) || !writes_) return;
    to_.variable.saved = from_.layout;
    to_.variable.held = from_.variable.held;
  }

  void Text() {
    if (to_.layout.shape != Shape::Text && to_.layout.shape != Shape::Raw) return LoseToType();
    Bytes(0, TextBytes());
  }

  // Nothing tells what raw bytes mean, so they become numbers only if there are just as many of them.
  void RawBytes() {
    const bool isTyped = to_.layout.shape != Shape::Raw && to_.layout.shape != Shape::Text;
    if (isTyped && from_.variable.size != to_.variable.size) return LoseToType();
    Bytes(0, std::max(from_.EndOfElements(), from_.UsedBytes()));
  }

  void Elements() {
    for (std::size_t index = 0; index < from_.ElementCount(); ++index) {
      const ListField old = from_.Element(index);
      if (!from_.IsChanged(old.offset, old.type->size)) continue;
      const char* bytes = from_.variable.bytes + old.offset;
      if (old.type->kind == TypeKind::Number) {
        Number(NumberValue(old.type->scalar, LoadScalar(old.type->scalar, bytes)), index);
      } else if (const Optional<ListField> next = NewElement(index)) {
        if (!HoldsAlike(*next->type, *old.type)) {
          LoseToType();
        } else if (writes_) {
          std::memcpy(to_.variable.bytes + next->offset, bytes, old.type->size);
        }
      }
    }
    const std::size_t tail = from_.EndOfElements();
    if (!from_.IsChanged(tail, from_.variable.size - tail)) return;
    if (tail == to_.EndOfElements()) {
      Bytes(tail, from_.UsedBytes());
    } else {
      LoseToType();
    }
  }

  // For a pointer or a struct.
  bool HoldsAlike(const Type& next, const Type& old) const {
    if (next.kind != TypeKind::Pointer || old.kind != TypeKind::Pointer) return SameType(next, old);
    return SameType(*next.element, *old.element) || next.element->kind == TypeKind::Void ||
           old.element->kind == TypeKind::Void;
  }

  Optional<ListField> NewElement(std::size_t index) {
    if (index < to_.ElementCount()) return to_.Element(index);
    if (to_.ElementCount() == 0) {
      LoseToType();
    } else {
      Lose(Join("it now has only ", Plural(to_.ElementCount(), "element")));
    }
    return std::nullopt;
  }

  void Number(const Value& number, std::size_t index) {
    const Optional<ListField> next = NewElement(index);
    if (!next) return;
    if (!IsNumeric(number) || next->type->kind != TypeKind::Number) return LoseToType();
    const Scalar type = next->type->scalar;
    // A bool would take any number, but would not hold it.
    const Optional<Slot> bits = FitValue(type == Scalar::Bool ? Scalar::U8 : type, number);
    if (!bits || (type == Scalar::Bool && *bits > 1)) return Lose(MisfitText(number, type));
    if (writes_) StoreScalar(type, to_.variable.bytes + next->offset, *bits);
  }

  Runtime& runtime_;
  const BufferVersion& from_;
  const BufferVersion& to_;
  bool writes_;
  std::string cause_;
};

// The places and names of the buffers that no longer hold what they started with, in the order of the source.
inline Vector<std::pair<Position, std::string_view>> ChangedBuffers(const CompiledScript& code) {
  Vector<std::pair<Position, std::string_view>> changed(code.runtime.heap.GetMemory());
  code.buffers.ForEach([&](std::string_view name, const CompiledScript::Buffer& buffer) {
    if (BufferVersion(code, buffer).IsChanged()) changed.emplace_back(buffer.position, name);
  });
  Sort(changed.begin(), changed.end());
  return changed;
}

class Inheritance {
 public:
  Inheritance(const CompiledScript& old, const CompiledScript& next) : old_(old), next_(next) {}

  // Changes nothing. The losses come in the order of the old source. `elsewhere` is the place that is given for a
  // buffer which the new source does not have.
  void FindLosses(LossList& losses, Position elsewhere) const {
    for (const auto& [position, name] : ChangedBuffers(old_)) {
      const CompiledScript::Buffer& before = *old_.buffers.Find(name);
      const CompiledScript::Buffer* now = next_.buffers.Find(name);
      if (!now) {
        losses.Add(name, elsewhere, "it is no longer declared");
      } else if (now->variable != before.variable) {
        std::string cause = Carry(old_.runtime, {old_, before}, {next_, *now}, false).Run();
        if (!cause.empty()) losses.Add(name, now->position, std::move(cause));
      }
    }
  }

  void Apply() const {
    old_.buffers.ForEach([&](std::string_view name, const CompiledScript::Buffer& buffer) {
      const CompiledScript::Buffer* now = next_.buffers.Find(name);
      if (!now) return;
      const BufferVersion from(old_, buffer);
      const BufferVersion to(next_, *now);
      if (&to.variable == &from.variable) return RenewUnchanged(from, to);
      if (from.IsChanged()) Carry(old_.runtime, from, to, true).Run();
    });
  }

 private:
  void RenewUnchanged(const BufferVersion& from, const BufferVersion& to) const {
    if (from.initial == to.initial) return;
    if (from.ElementCount() == 0 && !from.IsChanged()) return to.Reset(0, to.variable.size);
    for (std::size_t index = 0; index < from.ElementCount(); ++index) {
      const ListField element = from.Element(index);
      RenewUnchanged(from, to, element.offset, *element.type);
    }
  }

  // Of a struct or an array that has been changed, the other parts are renewed.
  void RenewUnchanged(const BufferVersion& from, const BufferVersion& to, std::size_t offset, const Type& type) const {
    if (!from.IsChanged(offset, type.size)) return to.Reset(offset, type.size);
    if (const NamedType* named = old_.runtime.names.Find(type)) {
      for (const NamedField& field : named->fields) RenewUnchanged(from, to, offset + field.offset, *field.type);
    } else if (type.kind == TypeKind::Array && !type.element->isCharacter) {
      for (std::size_t at = 0; at < type.size; at += type.element->size)
        RenewUnchanged(from, to, offset + at, *type.element);
    }
  }

  const CompiledScript& old_;
  const CompiledScript& next_;
};

}  // namespace scriptengine::detail::sequence
