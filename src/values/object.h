// The header of everything that the collector owns, and strings. Equal strings of one heap are the same object.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "values/value.h"

namespace scriptengine::detail {

enum class ObjectKind : std::uint8_t { String, Table, Closure, Userdata, Thread, Native, Record, Array };

struct RecordLayout;

// The two whites take turns as "not reached yet", so that the sweep can tell garbage from what was made after marking.
// Free marks a slot of a page that holds no object.
enum class Shade : std::uint8_t { WhiteA, WhiteB, Gray, Black, Free };

struct Object {
  explicit Object(ObjectKind what) : objectKind(what) {}
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;

  union {
    Object* nextObject = nullptr;  // In the collector's list.
    RecordLayout* layout;          // Of a record, which lies in a page and so is in no list.
  };
  ObjectKind objectKind;
  Shade shade = Shade::WhiteA;
  bool hasFinalizer = false;  // Stays set after the finaliser has run, so that it runs once.
  union {
    bool isCText = false;  // A string that has been searched for a zero byte, and has none.
    std::uint8_t recordFlags;
  };
  // A string's hash, the metamethods a table is known to lack, a closure's upvalue count, a Native's bytes, the
  // alignment of a userdata that needs more than malloc gives, an array's references, or a record's number.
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
