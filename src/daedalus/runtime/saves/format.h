// The frame round a saved game, and the codes and the simplest values in it. docs/save-format.md describes it all.
// Players keep these bytes, so nothing here may change its meaning without a new version.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "binding/scalar.h"
#include "daedalus/runtime/tasks/plan.h"
#include "runtime/runtime.h"
#include "support/result.h"
#include "support/text.h"

namespace scriptengine::detail::daedalus {

// As in a PNG file, the odd bytes show whether it has been handled as text.
constexpr std::string_view kSaveMark = "\x89SAVE\r\n\x1A";
constexpr std::uint32_t kSaveVersion = 1;
constexpr std::size_t kSaveHeaderBytes = 20;  // The mark, the version and the length of the whole.
constexpr std::size_t kSaveChecksumBytes = 4;

enum class SavedType : std::uint8_t {
  Int = 1,
  Float,
  String,
  Func,
  Reference,
  Array,
  Boolean,
  Long,
  Double,
  Enum,
  List,
  Map,
  Function,
  Task,
  Pointer,
  Value,
  HostClass,
  ConstHostClass,
  HostEnum,
};

// The types that need no more than their code.
inline constexpr std::pair<SavedType, TypeId> kPlainSavedTypes[] = {
    {SavedType::Int, TypeId::Int},        {SavedType::Float, TypeId::Float},       {SavedType::String, TypeId::String},
    {SavedType::Func, TypeId::Func},      {SavedType::Boolean, TypeId::Bool},      {SavedType::Long, TypeId::Long},
    {SavedType::Double, TypeId::Double},  {SavedType::Function, TypeId::Function}, {SavedType::Task, TypeId::Task},
    {SavedType::Pointer, TypeId::Pointer}};

// The code of each of these is its place in its list.
inline constexpr Kind kSavedKinds[] = {Kind::Variable, Kind::Constant,  Kind::Function, Kind::Class,
                                       Kind::Member,   Kind::Prototype, Kind::Instance, Kind::Enum};
inline constexpr WaitKind kSavedWaits[] = {WaitKind::Start, WaitKind::Time, WaitKind::Task, WaitKind::Call,
                                           WaitKind::Pause};
inline constexpr Scalar kSavedScalars[] = {Scalar::Bool, Scalar::I8,  Scalar::U8,  Scalar::I16,
                                           Scalar::U16,  Scalar::I32, Scalar::U32, Scalar::I64,
                                           Scalar::U64,  Scalar::F32, Scalar::F64};

inline bool HasParts(const Symbol& symbol) {
  return symbol.HasCode() || symbol.kind == Kind::Class || symbol.kind == Kind::Enum;
}

// CRC-32, as zlib computes it.
inline std::uint32_t ChecksumOf(std::string_view bytes) {
  static constexpr auto kTables = [] {
    std::array<std::array<std::uint32_t, 256>, 4> tables{};
    for (std::uint32_t index = 0; index < 256; ++index) {
      std::uint32_t sum = index;
      for (std::size_t bit = 1; bit <= 32; ++bit) {
        sum = sum >> 1 ^ (sum & 1 ? 0xEDB88320 : 0);
        if (bit % 8 == 0) tables[bit / 8 - 1][index] = sum;
      }
    }
    return tables;
  }();
  const auto at = [&](std::size_t index) -> std::uint32_t { return static_cast<unsigned char>(bytes[index]); };
  std::uint32_t sum = ~std::uint32_t{0};
  for (; bytes.size() >= 4; bytes.remove_prefix(4)) {
    sum ^= at(0) | at(1) << 8 | at(2) << 16 | at(3) << 24;
    sum = kTables[3][sum & 255] ^ kTables[2][sum >> 8 & 255] ^ kTables[1][sum >> 16 & 255] ^ kTables[0][sum >> 24];
  }
  for (; !bytes.empty(); bytes.remove_prefix(1)) sum = sum >> 8 ^ kTables[0][(sum ^ at(0)) & 255];
  return ~sum;
}

class ByteWriter {
 public:
  ByteWriter() : bytes_(kSaveMark) {
    Fixed(kSaveVersion, 4);
    Fixed(0, 8);
  }

  // The low byte first.
  void Fixed(std::uint64_t number, std::size_t size) {
    for (; size > 0; --size, number >>= 8) bytes_ += static_cast<char>(number & 255);
  }
  // Seven bits a byte, the low ones first. The eighth says that more follow.
  void Unsigned(std::uint64_t number) {
    for (; number > 127; number >>= 7) bytes_ += static_cast<char>((number & 127) | 128);
    bytes_ += static_cast<char>(number);
  }
  // 0, -1, 1, -2 and so on become 0, 1, 2, 3.
  void Signed(std::int64_t number) { Unsigned(ToSlot(number) << 1 ^ (number < 0 ? ~Slot{0} : 0)); }
  void Text(std::string_view text) {
    Unsigned(text.size());
    bytes_ += text;
  }
  template <class T, std::size_t kCount>
  void Code(const T (&all)[kCount], T value) {
    Unsigned(static_cast<std::size_t>(std::find(all, all + kCount, value) - all));
  }
  void Number(Scalar type, Slot bits) {
    if (IsFloat(type)) return Fixed(bits, SizeOf(type));
    Signed(FromSlot<std::int64_t>(Extended(type, bits)));
  }

  std::string Finish() {
    const std::uint64_t length = bytes_.size() + kSaveChecksumBytes;
    for (std::size_t index = 0; index < 8; ++index)
      bytes_[kSaveHeaderBytes - 8 + index] = static_cast<char>(length >> 8 * index & 255);
    Fixed(ChecksumOf(bytes_), kSaveChecksumBytes);
    return std::move(bytes_);
  }

 private:
  std::string bytes_;
};

// The first thing that is wrong becomes the runtime's pending failure. From then on it gives zeros, so that its user
// need ask only before it relies on something.
class ByteReader {
 public:
  ByteReader(Runtime& runtime, std::string_view bytes) : runtime_(runtime), whole_(bytes), rest_(bytes) {}

  // Checks the frame, and goes to what it holds.
  bool Open() {
    const std::size_t size = whole_.size();
    const std::size_t most = runtime_.options.limits.memoryBytes;
    if (!StartsWith(whole_, kSaveMark) && !StartsWith(kSaveMark, whole_)) {
      const bool wasText = whole_.substr(0, 9).find("SAVE") != whole_.npos;
      return Refuse(wasText ? "the save is damaged: it has been read or written as text, and not in binary mode"
                            : "this is no saved game");
    }
    if (size < kSaveHeaderBytes)
      return Refuse(size == 0 ? "the save is empty"
                              : Join("the save is cut short: it has only ", Plural(size, "byte")));
    rest_.remove_prefix(kSaveMark.size());
    const std::uint64_t version = Fixed(4);
    const std::uint64_t length = Fixed(8);
    if (version > kSaveVersion)
      return Refuse(
          Join("the save has the format version ", version, ", which is newer than this engine's ", kSaveVersion));
    if (size < length) return Refuse(Join("the save is cut short: it has ", size, " of ", length, " bytes"));
    if (size > most) return Refuse(Join("the save is too large (limits.memoryBytes is ", most, ")"), ErrorKind::Limit);
    if (size > length) return Refuse(Join("the save is damaged: it has ", size, " bytes, but should have ", length));
    if (!Require(version > 0 && rest_.size() >= kSaveChecksumBytes, "its header is wrong")) return false;
    const std::string_view contents = rest_.substr(0, rest_.size() - kSaveChecksumBytes);
    rest_.remove_prefix(contents.size());
    whole_.remove_suffix(kSaveChecksumBytes);
    if (Fixed(kSaveChecksumBytes) != ChecksumOf(whole_)) return Refuse("the save is damaged: its checksum is wrong");
    rest_ = contents;
    return true;
  }

  bool Failed() const { return runtime_.state.failed; }
  std::size_t Left() const { return rest_.size(); }

  // Gives whether all is well so far.
  bool Require(bool holds, const char* problem) {
    if (SCRIPTENGINE_UNLIKELY(!holds)) Damaged(problem);
    return !Failed();
  }

  std::uint64_t Fixed(std::size_t size) {
    if (!Require(size <= rest_.size(), kEndsEarly)) return 0;
    std::uint64_t number = 0;
    for (std::size_t index = 0; index < size; ++index)
      number |= std::uint64_t{static_cast<unsigned char>(rest_[index])} << 8 * index;
    rest_.remove_prefix(size);
    return number;
  }
  std::uint64_t Unsigned() {
    std::uint64_t number = 0;
    for (int shift = 0; Require(shift < 64 && !rest_.empty(), shift < 64 ? kEndsEarly : kOutOfRange); shift += 7) {
      const auto octet = static_cast<unsigned char>(rest_[0]);
      rest_.remove_prefix(1);
      number |= std::uint64_t{octet & 127U} << shift;
      if (octet < 128) return number;
    }
    return 0;
  }
  std::int64_t Signed() {
    const std::uint64_t bits = Unsigned();
    return FromSlot<std::int64_t>(bits >> 1 ^ (0 - (bits & 1)));
  }
  std::uint32_t UpTo(std::uint64_t most) {
    const std::uint64_t number = Unsigned();
    return Require(number <= std::min<std::uint64_t>(most, INT32_MAX), kOutOfRange) ? static_cast<std::uint32_t>(number)
                                                                                    : 0;
  }
  bool Flag() { return UpTo(1) != 0; }
  // Of things that follow and take at least a byte each.
  std::uint32_t Size() { return UpTo(rest_.empty() ? 0 : rest_.size() - 1); }
  std::string_view Text() {
    const std::uint32_t size = Size();
    if (!Require(size <= rest_.size(), kEndsEarly)) return {};
    rest_.remove_prefix(size);
    return {rest_.data() - size, size};
  }
  template <class T, std::size_t kCount>
  T Code(const T (&all)[kCount]) {
    return all[UpTo(kCount - 1)];
  }
  Slot Number(Scalar type) {
    if (IsFloat(type)) return Fixed(SizeOf(type));
    const Slot bits = ToSlot(Signed());
    return Require(type == Scalar::Bool ? bits <= 1 : Extended(type, bits) == bits, kOutOfRange) ? bits : 0;
  }

  SCRIPTENGINE_COLD bool Refuse(std::string message, ErrorKind kind = ErrorKind::File) {
    runtime_.Fail(std::move(message), kind);
    return false;
  }

 private:
  static constexpr const char* kEndsEarly = "it ends in the middle of something";
  static constexpr const char* kOutOfRange = "a number is out of range";

  SCRIPTENGINE_COLD void Damaged(const char* problem) {
    if (!Failed()) Refuse(Join("the save is damaged before byte ", rest_.data() - whole_.data(), ": ", problem));
  }

  Runtime& runtime_;
  std::string_view whole_;
  std::string_view rest_;
};

}  // namespace scriptengine::detail::daedalus
