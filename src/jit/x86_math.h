// The functions of floats that x86 has instructions for.
#pragma once

#include "jit/x86_jumps.h"
#include "jit/x86_moves.h"

#if !defined(__aarch64__)

namespace scriptengine::detail::jit {

class X86Math {
 public:
  X86Math(CodeBuffer& code, X86Moves& moves) : code_(code), out_(code.GetAssembler()), moves_(moves) {}

  // Rounding came with SSE4.1. Asking the processor is slow in a virtual machine, so the answer is kept.
  SCRIPTENGINE_COLD static bool HasFloor() {
#if defined(__GNUC__) && (defined(__x86_64__) || defined(__i386__))
    static const bool hasSse41 = [] {
      unsigned leaf = 1;
      unsigned features = 0;
      __asm__("cpuid" : "+a"(leaf), "+c"(features) : : "ebx", "edx");
      return (features >> 19 & 1) != 0;
    }();
    return hasSse41;
#else
    return asmjit::CpuInfo::host().features().has(asmjit::CpuFeatures::X86::kSSE4_1);
#endif
  }

  SCRIPTENGINE_COLD void Apply(MathFunction function, const Location& to, const Location& left, const Location& right) {
    constexpr int kRoundDownQuietly = 9;
    const bool takesTwo = function >= MathFunction::Minimum;
    if (takesTwo) moves_.Loaded(right, kSecondFloatScratch);
    const Location work = moves_.Loaded(left, WorkFor(to).reg);
    const Encoded value = moves_.Encode(work);
    if (takesTwo) {
      Choose(function == MathFunction::Minimum, work);
    } else if (function == MathFunction::SquareRoot) {
      out_.Put(ForFloat(to.type, Inst::kIdSqrtss, Inst::kIdSqrtsd), value, value);
    } else if (function == MathFunction::Floor) {
      out_.Put(ForFloat(to.type, Inst::kIdRoundss, Inst::kIdRoundsd), value, value, asmjit::Imm(kRoundDownQuietly));
    } else {
      const Location allButSign = Immediate(to.type, Negate(to.type, 0) - 1);
      out_.Put(Inst::kIdAndps, value, moves_.Encode(moves_.Loaded(allButSign, kSecondFloatScratch)));
    }
    moves_.Move(to, work);
  }

 private:
  // The instructions give their second operand for a NaN and for two zeros, so those cases take other ways.
  SCRIPTENGINE_COLD void Choose(bool isMinimum, const Location& work) {
    const Scalar type = work.type;
    const Encoded left = moves_.Encode(work);
    const Encoded right = moves_.Encode(InRegister(type, kSecondFloatScratch));
    const LabelId different = code_.NewLabel();
    const LabelId done = code_.NewLabel();
    out_.Put(ForFloat(type, Inst::kIdUcomiss, Inst::kIdUcomisd), left, right);
    JumpIf(code_, kEqual ^ 1U, different);
    out_.Put(isMinimum ? Inst::kIdOrps : Inst::kIdAndps, left, right);
    JumpIf(code_, kNoParity, done);
    out_.Put(Inst::kIdPcmpeqd, right, right);  // All ones are a NaN, which the next instruction then gives.
    code_.Bind(different);
    out_.Put(
        isMinimum ? ForFloat(type, Inst::kIdMinss, Inst::kIdMinsd) : ForFloat(type, Inst::kIdMaxss, Inst::kIdMaxsd),
        left, right);
    code_.Bind(done);
  }

  CodeBuffer& code_;
  Assembler& out_;
  X86Moves& moves_;
};

}  // namespace scriptengine::detail::jit

#endif
