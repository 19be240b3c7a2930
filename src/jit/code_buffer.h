// One piece of machine code in the making, with its labels and its calls. It holds no address of itself, so it can be
// linked for whatever place it is later given.
#pragma once

#include <cstdint>

#include "ir/ir.h"
#include "jit/assembler.h"
#include "jit/location.h"
#include "jit/optimisations.h"
#include "runtime/runtime.h"
#include "support/text.h"

namespace scriptengine::detail::jit {

// What code may assume about where it will lie and run.
struct Surroundings {
  RunState* state = nullptr;     // Null for a plain C function, which has no register that points to it.
  std::uintptr_t neighbour = 0;  // An address close to the code's own.
  bool longReach = false;        // Assume nothing about distances: an attempt that did could not be linked.
  bool isShared = false;  // It runs with every engine's state, so it can rely on offsets inside that, and no more.
  Optimisations optimisations = {};
};

class CodeBuffer {
 public:
  // The bytes that a direct call can span either way.
  static constexpr std::uint64_t kReach = std::uint64_t{1} << (kAbi == Abi::Arm64 ? 27 : 31);

  SCRIPTENGINE_NOINLINE CodeBuffer(Assembler& assembler, Memory& memory, const Surroundings& surroundings)
      : out_(assembler), surroundings_(surroundings), labels_(memory), jumps_(memory), calls_(memory), checks_(memory) {
    out_.Rewind();
  }

  Assembler& GetAssembler() const { return out_; }
  const Surroundings& GetSurroundings() const { return surroundings_; }
  bool Uses(Optimisation optimisation) const { return surroundings_.optimisations.Has(optimisation); }
  std::uint32_t Offset() const { return out_.Offset(); }

  void ExpectCalls(std::uint32_t calls, std::uint32_t checks) {
    calls_.reserve(calls);
    checks_.reserve(checks);
  }

  // The first of `count` labels in a row.
  SCRIPTENGINE_NOINLINE LabelId NewLabel(std::uint32_t count = 1) {
    labels_.resize(labels_.size() + count, kUnbound);
    return Count(labels_) - count;
  }
  SCRIPTENGINE_NOINLINE void Bind(LabelId label) {
    labels_[label] = Offset();
    if (out_.IsListing()) List("L", label, ":");
  }
  bool IsBound(LabelId label) const { return labels_[label] != kUnbound; }
  std::uint32_t OffsetOf(LabelId label) const { return labels_[label]; }

  // The instruction just written goes there.
  SCRIPTENGINE_NOINLINE void ReferToLabel(const char* mnemonic, LabelId label) {
    jumps_.push_back({Offset(), label});
    if (out_.IsListing()) List(mnemonic, label, "");
  }
  SCRIPTENGINE_COLD void List(const char* before, Slot number, const char* after) {
    out_.Note(Join(before, number, after));
  }

 protected:
  // Writes a distance, counted from its end, into the instruction that ends there. False if it does not fit.
  using Patcher = bool (*)(std::uint8_t* end, std::int64_t distance);

  bool Link(std::uintptr_t address, Patcher patch) const {
    std::uint8_t* const bytes = out_.Bytes();
    bool fits = true;
    for (const Reference& jump : jumps_) {
      fits &= patch(bytes + jump.end, std::int64_t{labels_[jump.target]} - jump.end);
    }
    for (const Reference& call : calls_) {
      fits &= patch(bytes + call.end, static_cast<std::intptr_t>(call.target - address - call.end));
    }
    std::uint32_t call = checkCalls_.first;
    for (const std::uint32_t check : checks_) {
      fits &= patch(bytes + check, std::int64_t{call} - check);
      call += checkCalls_.bytesEach;
      fits &= patch(bytes + call, std::int64_t{labels_[checkCalls_.target]} - call);
    }
    return fits;
  }

  bool IsWithinReach(Slot target) const {
    constexpr std::uint64_t kSure = kReach / 4 * 3;
    return kWord == 4 || (!surroundings_.longReach && target - surroundings_.neighbour + kSure < 2 * kSure);
  }

  void ReferToAddress(const char* mnemonic, Slot address) {
    calls_.push_back({Offset(), static_cast<std::uintptr_t>(address)});
    if (out_.IsListing()) List(mnemonic, address, "");
  }
  // The instruction just written is the jump of a check. Most calls have one, so they take no labels: the nth leads to
  // the nth of a row of calls, whose return address then says which check it was.
  void NoteCheck(const char* mnemonic) {
    if (out_.IsListing()) List(mnemonic, checks_.size(), "");
    checks_.push_back(Offset());
  }
  // Writes that row, and gives its offset.
  std::uint32_t WriteCheckCalls(std::uint64_t call, std::uint32_t bytesEach, LabelId target) {
    checkCalls_ = {Offset(), bytesEach, target};
    for (std::size_t left = checks_.size(); left > 0; --left) out_.PutBytes(call, bytesEach);
    if (out_.IsListing()) out_.Note(Join("; each of C0 to C", checks_.size() - 1, " calls L", target));
    return checkCalls_.first;
  }

  Assembler& out_;
  const Surroundings surroundings_;

 private:
  static constexpr std::uint32_t kUnbound = ~std::uint32_t{0};

  struct Reference {
    std::uint32_t end;
    std::uintptr_t target;
  };

  InlineVector<std::uint32_t, 32> labels_;
  InlineVector<Reference> jumps_;
  InlineVector<Reference> calls_;
  InlineVector<std::uint32_t, 32> checks_;
  struct {
    std::uint32_t first;
    std::uint32_t bytesEach;
    LabelId target;
  } checkCalls_ = {};
};

}  // namespace scriptengine::detail::jit
