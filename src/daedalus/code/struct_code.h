// The code that keeps and copies values of the host's structs. A register holds the address of such a value, which lies
// in the routine's frame of Runtime::valueFrames. Places in that frame are given out and taken back as on a stack.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "daedalus/runtime/host_members.h"
#include "daedalus/runtime/struct_frames.h"
#include "ir/builder.h"

namespace scriptengine::detail::daedalus {

class StructCode {
 public:
  // What a body needs of its frame.
  struct Needs {
    std::uint64_t bytes = 0;
    std::uint32_t alignment = 8;
  };

  StructCode(Builder& code, State& state) : code_(code), state_(state) {}

  // The needs are known only when the body has been written. So that is done twice, and the first time without a frame.
  const Needs& GetNeeds() const { return needs_; }

  void OpenFrame(const Needs& needs) {
    if (needs.bytes == 0) return;
    if (needs.bytes > MostBytes(state_.runtime) / 2) return RefuseSize(state_.runtime, "function's values");
    const auto bytes = static_cast<std::uint32_t>(needs.bytes + needs.alignment - 8);
    link_ = code_.Load(kPointerScalar, Next());
    const Operand frame = code_.Load(kPointerScalar, {link_});
    const LabelId missing = code_.NewLabel();
    const LabelId found = code_.NewLabel();
    code_.Branch(Condition::Equal, frame, Constant(kPointerScalar, 0), missing);
    code_.Branch(Condition::GreaterEqual, code_.Load(Scalar::I32, {frame, kFrameSizeOffset}),
                 Constant(Scalar::I32, bytes), found);
    code_.Seldom(missing, [&] {
      code_.Assign(frame, code_.CallHost(Helper<GrowValueFrame>(), {Constant(&state_), Constant(bytes)}));
    });
    code_.Bind(found);
    code_.Store(Next(), Plus(frame, sizeof(Array)));
    base_ = Plus(frame, kFrameBytesOffset + needs.alignment - 8);
    if (needs.alignment > 8)
      base_ = code_.Binary(Operator::And, base_, Constant(kPointerScalar, 0 - Slot{needs.alignment}));
  }

  // Before each return. A result that lies in the frame stays good until the caller makes its next call.
  void CloseFrame() {
    if (link_) code_.Store(Next(), link_);
  }

  // What is made after a mark ends with the Release of that mark.
  std::uint64_t Mark() const { return used_; }
  void Release(std::uint64_t mark) { used_ = mark; }

  // The address of room for a value.
  Operand New(DataType type) {
    const Type& host = *type.Host()->type;
    const std::uint64_t offset = (used_ + host.alignment - 1) / host.alignment * host.alignment;
    used_ = offset + host.size;
    needs_ = {std::max(needs_.bytes, used_), std::max(needs_.alignment, static_cast<std::uint32_t>(host.alignment))};
    return base_ ? Plus(base_, offset) : code_.NewRegister(kPointerScalar);
  }

  // Lets the host's call or operator at that place put its result straight into a local. It does that only once it has
  // returned, so the local may be one of its arguments.
  void SendResult(Position call, Operand local) { sent_ = {call, local}; }
  Operand ForResult(DataType type) {
    return sent_.local && sent_.call == code_.CurrentPosition() ? std::exchange(sent_.local, {}) : New(type);
  }
  // Ends what SendResult has begun, and gives whether the local has got the result.
  bool HasSentResult() { return !std::exchange(sent_.local, {}); }

  Operand NewCopy(DataType type, Address from) {
    const Operand copy = New(type);
    Copy(type, {copy}, from);
    return copy;
  }

  // It goes in words, as the host's compiler moves a struct. A load that spans two recent stores would have to wait.
  void Copy(DataType type, Address to, Address from) {
    constexpr std::size_t kMostWords = 8;
    to = WithoutIndex(type, to);
    from = WithoutIndex(type, from);
    const std::size_t size = BytesOf(type);
    if (size > kMostWords * sizeof(void*)) {
      code_.CallHost(Helper<MoveBytes, Failing::Never, Collecting::Never>(),
                     {PointerTo(to), PointerTo(from), Constant(size)});
      return;
    }
    const bool isZero = from.base.IsConstant() && from.base.bits == state_.Zero(type);
    std::size_t done = 0;
    for (const Scalar piece : {kPointerScalar, Scalar::U32, Scalar::U16, Scalar::U8}) {
      for (; done + SizeOf(piece) <= size; done += SizeOf(piece)) {
        const auto at = static_cast<std::int32_t>(done);
        code_.Store({to.base, to.offset + at},
                    isZero ? Constant(piece, 0) : code_.Load(piece, {from.base, from.offset + at}));
      }
    }
  }

  // The index of an Address counts in numbers, and this makes it count in values.
  Address WithoutIndex(DataType type, Address address) {
    if (!address.index) return address;
    const auto stride = static_cast<std::uint32_t>(BytesOf(type));
    if (address.index.isRegister) return code_.Element(address.base, address.index, stride, address.offset);
    return {address.base,
            static_cast<std::int32_t>(static_cast<std::uint32_t>(address.offset) + address.index.bits * stride)};
  }

 private:
  Address Next() const { return {Constant(&state_.runtime.valueFrames.next)}; }
  Operand Plus(Operand pointer, Slot offset) {
    return offset == 0 ? pointer : code_.Binary(Operator::Add, pointer, Constant(kPointerScalar, offset));
  }
  Operand PointerTo(Address address) {
    return address.offset == 0 ? address.base : code_.Element(address.base, Constant(address.offset), 1).base;
  }

  Builder& code_;
  State& state_;
  Operand link_;  // What ValueFrames::next was before.
  Operand base_;
  std::uint64_t used_ = 0;
  Needs needs_;
  struct {
    Position call;
    Operand local;
  } sent_ = {};
};

}  // namespace scriptengine::detail::daedalus
