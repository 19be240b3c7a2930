// Compares types and words them for messages.
#pragma once

#include <cstring>
#include <string>
#include <string_view>

#include "binding/describe.h"
#include "support/text.h"

namespace scriptengine::detail {

inline const Type* NumberType(Scalar scalar) {
  static constexpr const Type* kTypes[] = {TypeOf<void>(),          TypeOf<bool>(),          TypeOf<std::int8_t>(),
                                           TypeOf<std::uint8_t>(),  TypeOf<std::int16_t>(),  TypeOf<std::uint16_t>(),
                                           TypeOf<std::int32_t>(),  TypeOf<std::uint32_t>(), TypeOf<std::int64_t>(),
                                           TypeOf<std::uint64_t>(), TypeOf<float>(),         TypeOf<double>()};
  return kTypes[static_cast<std::size_t>(scalar)];
}

inline std::string_view ScalarName(Scalar scalar) {
  static constexpr char kNames[][7] = {"void", "bool", "int8",  "uint8",  "short", "ushort",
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

// Whether a class of this name is the same in every library. One that is private to a file or has no name is not.
inline bool CanBeShared(std::string_view name) {
  for (const char* mark : {"anonymous}", "anonymous namespace", "anonymous-namespace", "<unnamed", "<lambda"}) {
    if (name.find(mark) != name.npos) return false;
  }
  return true;
}

// For two classes, or two enums.
inline bool SameIdentity(const Type& left, const Type& right) {
  if (left.Identity() == right.Identity() && left.nameHash == right.nameHash) return true;
  // The linker gives a class one descriptor in each binary. So two in one binary are two classes, whatever they are
  // called, and only across libraries does the name decide.
  if (left.binary && left.binary == right.binary) return false;
  const std::string_view name = ObjectName(left);
  return name == ObjectName(right) && (!left.binary || !right.binary || CanBeShared(name));
}

// An enum counts as its underlying type here, and char as a small number.
bool SameType(const Type& left, const Type& right);

// Whether the two take and give the same slots. A std::string and a std::string_view do.
SCRIPTENGINE_NOINLINE inline bool SameSlots(const Signature& left, const Signature& right) {
  const auto same = [](const Type& a, const Type& b) { return (a.IsString() && b.IsString()) || SameType(a, b); };
  if (left.count != right.count || left.variadic != right.variadic || !same(*left.result, *right.result)) return false;
  for (std::uint32_t index = 0; index < left.count; ++index) {
    if (!same(*left.parameters[index], *right.parameters[index])) return false;
  }
  return true;
}

// Whether a pointer to the one may be called as the other.
SCRIPTENGINE_NOINLINE inline bool SameCode(const Signature& left, const Signature& right) {
  if (left.convention != right.convention || !SameSlots(left, right)) return false;
  if (!left.spelling || !right.spelling) return left.spelling == right.spelling;
  return std::strcmp(left.spelling, right.spelling) == 0;
}

SCRIPTENGINE_NOINLINE inline bool SameType(const Type& left, const Type& right) {
  if (&left == &right) return true;
  if (left.kind != right.kind || left.scalar != right.scalar || left.toConst != right.toConst) return false;
  if (left.size != right.size && left.size != 0 && right.size != 0) return false;
  if (left.element) return SameType(*left.element, *right.element);
  if (left.kind == TypeKind::Code) return SameCode(*left.signature, *right.signature);
  if (left.kind == TypeKind::Callback) return SameSlots(*left.signature, *right.signature);
  return left.kind != TypeKind::Object || SameIdentity(left, right);
}

// As SameType, but an enum is only itself, and so is char.
SCRIPTENGINE_NOINLINE inline bool ExactlySameType(const Type& left, const Type& right) {
  if (!SameType(left, right)) return false;
  if (left.element) return ExactlySameType(*left.element, *right.element);
  if (left.isCharacter != right.isCharacter || left.IsEnum() != right.IsEnum()) return false;
  return !left.IsEnum() || SameIdentity(left, right);
}

inline const Type& Innermost(const Type& type) {
  return type.kind == TypeKind::Array ? Innermost(*type.element) : type;
}

inline bool IsByte(const Type& type) {
  return type.kind == TypeKind::Number && (type.scalar == Scalar::I8 || type.scalar == Scalar::U8);
}

// Whether a result of this type is a reference to a number, pointer or string, which scripts can use as that value.
inline bool RefersToValue(const Type& type) {
  if (type.kind != TypeKind::Reference) return false;
  return type.element->kind == TypeKind::Number || type.element->kind == TypeKind::Pointer || type.element->IsString();
}

// The type of the numbers that a number, an array or a struct consists of, if they are all of one; else null.
inline const Type* NumbersIn(const Type& type) {
  const Type& element = Innermost(type);
  if (element.kind == TypeKind::Number) return &element;
  return element.fields == Scalar::Void ? nullptr : NumberType(element.fields);
}

// Of the std::string or std::string_view at that address.
inline std::string_view CharactersAt(const Type& string, const void* address) {
  if (string.kind == TypeKind::String) return *static_cast<const std::string*>(address);
  return *static_cast<const std::string_view*>(address);
}

std::string SignatureText(std::string_view name, const Signature& signature);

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
SCRIPTENGINE_COLD inline std::string SignatureText(std::string_view name, const Signature& signature) {
  std::string text =
      Join(ConventionPrefix(signature.convention), TypeText(*signature.result), name.empty() ? "" : " ", name, "(");
  for (std::uint32_t index = 0; index < signature.count; ++index) {
    text += Join(index > 0 ? ", " : "", TypeText(*signature.parameters[index]));
  }
  return Join(text, !signature.variadic ? "" : signature.count > 0 ? ", ..." : "...", ")");
}

}  // namespace scriptengine::detail
