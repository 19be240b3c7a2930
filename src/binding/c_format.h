// Reads a format of the C library's printf and scanf families, to tell what each argument after it must be.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "binding/format_functions.h"
#include "binding/type.h"
#include "support/result.h"
#include "support/text.h"
#include "support/vector.h"

namespace scriptengine::detail {

// What a format wants of one argument.
struct Placeholder {
  enum class Kind : std::uint8_t {
    Unused,
    Number,  // Of `scalar`.
    Text,
    Address,      // Any.
    NumberPlace,  // Where to store a `scalar`.
    TextPlace,    // Where to store characters: `bytes` of them, if that is not 0.
  };

  Kind kind = Kind::Unused;
  Scalar scalar = Scalar::Void;
  std::size_t bytes = 0;
  std::string_view spelling = {};
};

class FormatReader {
 public:
  FormatReader(FormatFamily family, std::string_view format) : scans_(family == FormatFamily::Scan), rest_(format) {}

  // One for each argument after the format.
  SCRIPTENGINE_COLD Result<UncountedVector<Placeholder>> Read() {
    for (std::size_t percent; (percent = rest_.find('%')) != rest_.npos;) {
      start_ = rest_.substr(percent);
      rest_.remove_prefix(percent + 1);
      if (!Take("%") && !Conversion()) {
        return Fail(ErrorKind::Compile,
                    Join(Quote(Spelling()), " in the format is not a conversion that a script can use"));
      }
    }
    return placeholders_;
  }

 private:
  std::string_view Spelling() const { return start_.substr(0, start_.size() - rest_.size()); }

  SCRIPTENGINE_COLD bool Take(std::string_view prefix) {
    if (!StartsWith(rest_, prefix)) return false;
    rest_.remove_prefix(prefix.size());
    return true;
  }

  void Skip(std::string_view characters) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(characters), rest_.size()));
  }

  // 0 if there are no digits.
  std::size_t TakeNumber() {
    constexpr std::size_t kLargest = 100'000'000;
    std::size_t number = 0;
    for (; !rest_.empty() && IsDigit(rest_[0]); rest_.remove_prefix(1)) {
      number = std::min(number * 10 + static_cast<std::size_t>(rest_[0] - '0'), kLargest);
    }
    return number;
  }

  // The 2 of "%2$d", which picks the argument; 0 if there is none.
  std::size_t TakePosition() {
    const std::string_view before = rest_;
    if (const std::size_t position = TakeNumber(); Take("$")) return position;
    rest_ = before;
    return 0;
  }

  SCRIPTENGINE_COLD bool Add(std::size_t position, Placeholder placeholder) {
    if (position == 0) position = ++taken_;
    if (position > kMostSlots) return false;
    placeholders_.resize(std::max(placeholders_.size(), position));
    placeholder.spelling = Spelling();
    // An argument that is used twice is passed once, so both uses must read it alike.
    Placeholder& known = placeholders_[position - 1];
    const bool isNew = known.kind == Placeholder::Kind::Unused;
    const bool isAlike = known.kind == placeholder.kind && SizeOf(known.scalar) == SizeOf(placeholder.scalar) &&
                         IsFloat(known.scalar) == IsFloat(placeholder.scalar);
    if (!isNew && !isAlike) return false;
    if (isNew || placeholder.bytes > known.bytes) known = placeholder;
    return true;
  }

  // A width or precision of printf, which may be an argument too.
  bool Extent() {
    if (Take("*")) return Add(TakePosition(), {Placeholder::Kind::Number, Scalar::I32});
    TakeNumber();
    return true;
  }

  // The size in bytes that a prefix such as "ll" gives to an integer; 0 if there is none.
  std::size_t TakeSize() {
    if (Take("hh")) return 1;
    if (Take("h")) return sizeof(short);
    if (Take("ll") || Take("j") || Take("I64")) return sizeof(long long);
    if (Take("l")) return sizeof(long);
    return Take("z") || Take("t") ? sizeof(std::size_t) : 0;
  }

  static Scalar IntegerOf(std::size_t size, bool isSigned) {
    const Scalar type = size == 1 ? Scalar::I8 : size == 2 ? Scalar::I16 : size == 8 ? Scalar::I64 : Scalar::I32;
    return isSigned ? type : static_cast<Scalar>(static_cast<int>(type) + 1);
  }

  SCRIPTENGINE_COLD bool Conversion() {
    using Kind = Placeholder::Kind;
    const std::size_t position = TakePosition();
    const bool discards = scans_ && Take("*");
    Skip(scans_ ? "'" : "-+ #0'");
    const std::size_t width = scans_ ? TakeNumber() : 0;
    if (!scans_ && (!Extent() || (Take(".") && !Extent()))) return false;
    const bool allocates = scans_ && Take("m");
    const std::size_t size = TakeSize();
    if (rest_.empty()) return false;
    const char letter = rest_[0];
    rest_.remove_prefix(1);
    const auto isOneOf = [&](std::string_view letters) { return letters.find(letter) != letters.npos; };
    Placeholder wanted;
    if (isOneOf("diuoxXn")) {
      const bool stores = scans_ || letter == 'n';
      wanted = {stores ? Kind::NumberPlace : Kind::Number,
                IntegerOf(stores ? size : std::max<std::size_t>(size, 4), isOneOf("din"))};
    } else if (isOneOf("fFeEgGaA")) {
      wanted = {scans_ ? Kind::NumberPlace : Kind::Number, scans_ && size == 0 ? Scalar::F32 : Scalar::F64};
    } else if (letter == 'c' && !scans_) {
      wanted = {Kind::Number, Scalar::I32};
    } else if (letter == 'p') {
      wanted = {Kind::Address};
    } else if (isOneOf("sc") || (scans_ && letter == '[' && SkipSet())) {
      const std::size_t bytes = letter == 'c' ? std::max<std::size_t>(width, 1) : width + (width > 0);
      wanted = {size != 0 || allocates ? Kind::Address : scans_ ? Kind::TextPlace : Kind::Text, Scalar::Void, bytes};
    } else {
      return letter == 'm' && !scans_;  // The text of errno, which takes no argument.
    }
    return discards || Add(position, wanted);
  }

  // The rest of "%[a-z]", in which a first ']' is a member.
  bool SkipSet() {
    Take("^");
    const std::size_t end = rest_.find(']', 1);
    rest_.remove_prefix(end == rest_.npos ? rest_.size() : end + 1);
    return end != rest_.npos;
  }

  bool scans_;
  std::string_view rest_;
  std::string_view start_;  // From the '%' that is being read on.
  std::size_t taken_ = 0;
  UncountedVector<Placeholder> placeholders_;
};

}  // namespace scriptengine::detail
