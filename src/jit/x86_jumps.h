// The condition codes of x86-32 and x64, and the jumps that test them.
#pragma once

#include <cstdint>

#include "jit/code_buffer.h"

#if !defined(__aarch64__)

namespace scriptengine::detail::jit {

// The processor's own numbers. Flipping the lowest bit gives the opposite.
enum Flags : std::uint8_t {
  kBelow = 2,
  kAboveEqual,
  kEqual,
  kNotEqual,
  kBelowEqual,
  kAbove,
  kSign,
  kNoSign,
  kParity,
  kNoParity,
  kLess,
  kGreaterEqual,
  kLessEqual,
  kGreater,
  kAlways,
};

// A short jump back takes two bytes. Any other gets room for a 32-bit distance, which is filled in by Link.
SCRIPTENGINE_NOINLINE inline void JumpIf(CodeBuffer& code, unsigned flags, LabelId label) {
  static constexpr char kNames[][6] = {"jb L", "jae L", "je L", "jne L", "jbe L", "ja L", "js L", "jns L",
                                       "jp L", "jnp L", "jl L", "jge L", "jle L", "jg L", "jmp L"};
  const char* name = kNames[flags - kBelow];
  Assembler& out = code.GetAssembler();
  if (code.IsBound(label) && code.Offset() + 2 - code.OffsetOf(label) <= 128) {
    const auto distance = static_cast<std::uint8_t>(code.OffsetOf(label) - code.Offset() - 2);
    out.PutBytes((flags == kAlways ? 0xEBU : 0x70U + flags) | unsigned{distance} << 8, 2);
    if (out.IsListing()) code.List(name, label, "");
    return;
  }
  if (flags == kAlways) {
    out.PutBytes(0xE9, 5);
  } else {
    out.PutBytes(0x800FU + (flags << 8), 6);
  }
  code.ReferToLabel(name, label);
}

}  // namespace scriptengine::detail::jit

#endif
