// Spells a number, a bool or the value of an enum, alike on every platform and in every locale.
#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <string_view>

#include "daedalus/symbols/symbol.h"
#include "daedalus/symbols/text_format.h"

namespace scriptengine::detail::daedalus {

// Null if the enum has no such value.
inline const Symbol* EnumValueOf(const Symbol& ofEnum, std::int32_t number) {
  const Symbol* value = ofEnum.first;
  while (value && FromSlot<std::int32_t>(value->bits) != number) value = value->next;
  return value;
}

// The format's width is left to the caller.
class SpeltValue {
 public:
  SpeltValue(DataType type, Slot value, TextFormat format) {
    const Symbol* named =
        type.Info().ofEnum ? EnumValueOf(*type.Info().ofEnum, FromSlot<std::int32_t>(value)) : nullptr;
    if (named) {
      word_ = named->Name();
    } else if (type == TypeId::Bool) {
      word_ = FromSlot<bool>(value) ? "true" : "false";
    } else if (type == TypeId::Float) {
      Real(FromSlot<float>(value), format.digits);
    } else if (type == TypeId::Double) {
      Real(FromSlot<double>(value), format.digits);
    } else {
      Integer(ScalarFor(type), value, format);
    }
  }
  SpeltValue(const SpeltValue&) = delete;
  SpeltValue& operator=(const SpeltValue&) = delete;

  std::string_view View() const {
    return IsWord() ? word_ : std::string_view(digits_, static_cast<std::size_t>(end_ - digits_));
  }
  bool IsWord() const { return !word_.empty(); }

 private:
  template <class... Arguments>
  void Write(Arguments... arguments) {
    end_ = std::to_chars(end_, digits_ + sizeof digits_, arguments...).ptr;
  }
  void Put(std::string_view text) { end_ = std::copy(text.begin(), text.end(), end_); }
  void PutZeros(int count) { end_ = std::fill_n(end_, count, '0'); }

  // A negative number in hexadecimal shows its bits.
  void Integer(Scalar type, Slot value, TextFormat format) {
    if (format.isHexadecimal) return Write(Extended(SizeOf(type) == 8 ? Scalar::U64 : Scalar::U32, value), 16);
    Write(FromSlot<std::int64_t>(Extended(type, value)));
    if (format.digits <= 0) return;
    Put(".");
    PutZeros(format.digits);
  }

  template <class T>
  void Real(T value, int digits) {
    if (std::isnan(value)) {
      word_ = "NaN";
    } else if (std::isinf(value)) {
      word_ = value < 0 ? "-Infinity" : "Infinity";
    } else {
      if (value < 0) Put("-");
      if (digits >= 0) return Write(std::fabs(value), std::chars_format::fixed, digits);
      char shortest[32];
      const char* end =
          std::to_chars(shortest, shortest + sizeof shortest, std::fabs(value), std::chars_format::scientific).ptr;
      LayOut({shortest, static_cast<std::size_t>(end - shortest)});
    }
  }

  // From "1.25e+02" to what JavaScript writes, which has an exponent only below 0.000001 and from 1e21 on.
  void LayOut(std::string_view scientific) {
    const std::size_t mark = scientific.find('e');
    const std::string_view first = scientific.substr(0, 1);
    const std::string_view rest = mark > 1 ? scientific.substr(2, mark - 2) : "";
    int size = 0;
    std::from_chars(scientific.data() + mark + 2, scientific.data() + scientific.size(), size);
    const bool isSmall = scientific[mark + 1] == '-';
    if (size > (isSmall ? 6 : 20)) {
      Put(scientific.substr(0, mark + 2));
      return Write(size);
    }
    if (isSmall) {
      Put("0.");
      PutZeros(size - 1);
      Put(first);
      return Put(rest);
    }
    const auto whole = static_cast<std::size_t>(size);
    Put(first);
    Put(rest.substr(0, whole));
    if (rest.size() <= whole) return PutZeros(static_cast<int>(whole - rest.size()));
    Put(".");
    Put(rest.substr(whole));
  }

  std::string_view word_;
  char digits_[312 + TextFormat::kMostDigits];  // The largest double has 309 before its point.
  char* end_ = digits_;
};

}  // namespace scriptengine::detail::daedalus
