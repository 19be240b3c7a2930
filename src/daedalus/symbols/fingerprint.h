// Sums up a signature or a row of calls in one number, which is the same on every platform. A symbol goes in by its
// number, so that it may be renamed with `was`. Saved games hold these numbers, so how they come about must not change.
#pragma once

#include <cstdint>
#include <string_view>

#include "daedalus/symbols/symbol.h"

namespace scriptengine::detail::daedalus {

// It is the hash FNV-1a, by Fowler, Noll and Vo.
class Fingerprint {
 public:
  std::uint64_t Get() const { return hash_; }

  void AddText(std::string_view text) {
    for (const char character : text) AddByte(static_cast<unsigned char>(character));
    AddByte(0);
  }

  // One that the program does not declare has no number.
  void AddSymbol(const Symbol& symbol) { AddText(symbol.number != 0 ? Join("#", symbol.number) : Join(symbol.Name())); }

  void AddType(DataType type) {
    const TypeInfo& info = type.Info();
    if (const Symbol* named = info.ofClass ? info.ofClass : info.ofEnum) return AddSymbol(*named);
    if (!info.item) return AddText(TypeName(type));
    AddText(type == TypeId::List ? "list" : type == TypeId::Map ? "map" : "func");
    if (type == TypeId::Map) AddType(type.Key());
    type.ForEachParameter([&](DataType parameter) { AddType(parameter); });
    AddText(")");
    AddType(type.Item());
  }

 private:
  void AddByte(unsigned char octet) { hash_ = (hash_ ^ octet) * 0x100000001B3; }

  std::uint64_t hash_ = 0xCBF29CE484222325;
};

inline std::uint64_t SignatureFingerprint(const Symbol& function) {
  Fingerprint sum;
  sum.AddText(function.isTask ? "task" : "func");
  for (const Symbol& parameter : Children(function)) {
    if (parameter.IsParameter()) sum.AddType(parameter.type.Element());
  }
  sum.AddType(function.type);
  return sum.Get();
}

}  // namespace scriptengine::detail::daedalus
