// A tagged slot: the unit of stacks, tables and the interpreter's frames.
#pragma once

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
  // Which C++ type a number or a light userdata came from; 0 if none. values/ knows only the one below.
  std::uint32_t hostType = 0;

  static constexpr std::uint32_t kUnsigned64 = 9;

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
  // An integer from 2 to the 63rd on, which `integer` would show as negative.
  bool IsLargeUnsigned() const { return tag == Tag::Integer && integer < 0 && hostType == kUnsigned64; }
  bool IsObject() const { return tag >= Tag::String; }
};

}  // namespace scriptengine::detail
