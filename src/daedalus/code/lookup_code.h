// The code that finds the record for a pointer of the host's, as HostObjects::FindAt does. It finds only one of the
// class that such a pointer usually has. Everything else is left to the caller's slow way.
#pragma once

#include <cstddef>
#include <cstdint>

#include "daedalus/code/emitter.h"

namespace scriptengine::detail::daedalus {

class LookupCode {
 public:
  // For a glimpse, the record is only read, and is dropped before anything can collect. So it may be garbage, or out of
  // date.
  LookupCode(Emitter& emitter, const ClassShape& shape, bool toConst, bool isGlimpse)
      : code_(emitter), shape_(shape), toConst_(toConst), isGlimpse_(isGlimpse) {}

  // Whether a record that has been found has the class as its Record::writable, and whether as its layout.
  bool IsWritableKnown() const { return shape_.isRegistered || !toConst_; }
  bool IsLayoutKnown() const { return !shape_.isRegistered; }

  // `missed` writes the code for the case that there is none, and gives the reference if that code goes on.
  template <class Missed>
  Operand Find(Operand pointer, const Missed& missed) {
    using Index = HostObjects::Index;
    const Index& index = code_.state.Hosted().GetIndex();
    const Operand mixed =
        code_.Binary(Operator::Multiply, code_.Convert(Scalar::U32, pointer), Constant(Index::kMixer));
    const Operand place = code_.Binary(Operator::ShiftRight, mixed, code_.Load(Scalar::U32, {Constant(&index.shift)}));
    const Operand buckets = code_.Load(kPointerScalar, {Constant(&index.buckets)});
    // It may be garbage, so the collector does not hear of it until it has passed.
    const Operand candidate = code_.Load(kPointerScalar, {buckets, 0, code_.Convert(Scalar::I32, place)});
    const Labels labels = {code_.NewLabel(), code_.NewLabel(), code_.NewLabel()};
    Try(candidate, pointer, labels);
    code_.Seldom(labels.other, [&] {
      code_.Assign(candidate, code_.LoadFrom(candidate, &HostEntry::nextInBucket));
      const LabelId further = code_.NewLabel();
      Try(candidate, pointer, {labels.found, further, labels.absent});
      code_.Bind(further);
      code_.JumpWithoutPoll(labels.other);
      code_.Bind(labels.absent);
      if (const Operand reference = missed()) code_.Assign(candidate, reference);
    });
    code_.Bind(labels.found);
    return code_.AsReference(code_.Copy(candidate));
  }

 private:
  struct Labels {
    LabelId found;
    LabelId other;  // The code goes on there.
    LabelId absent;
  };

  void Try(Operand candidate, Operand pointer, const Labels& labels) {
    code_.Branch(Condition::Equal, candidate, Constant(kPointerScalar, 0), labels.absent);
    code_.Branch(Condition::NotEqual, code_.LoadPart(candidate, &HostedRecord::host), pointer, labels.other);
    if (shape_.isRegistered && !isGlimpse_) RequireCurrent(candidate, pointer, labels.other);
    code_.Branch(Condition::Equal, code_.LoadShape(candidate, IsWritableKnown()), Constant(&shape_), labels.found);
  }

  // Collector::IsGarbage and IsCurrent. A module keeps the instances of its bound classes alive, so they need neither.
  void RequireCurrent(Operand candidate, Operand pointer, LabelId other) {
    code_.Branch(Condition::NotEqual, code_.LoadShape(candidate, true), Constant(&shape_), other);
    const Operand shade = code_.Convert(Scalar::I32, code_.Load(Scalar::U8, {candidate, offsetof(Object, shade)}));
    const Operand white = code_.Load(Scalar::U8, {Constant(&code_.runtime.heap.collector.LiveWhite())});
    code_.Branch(Condition::Equal, code_.Binary(Operator::Xor, shade, code_.Convert(Scalar::I32, white)), Constant(1),
                 other);
    const Operand share = code_.LoadPart(candidate, &Record::fields);
    const Operand table = code_.Load(kPointerScalar, {share, offsetof(HostShare, table)});
    if (!shape_.knowsDynamicType) return code_.Branch(Condition::NotEqual, table, Constant(kPointerScalar, 0), other);
    code_.Branch(Condition::NotEqual, table, code_.Load(kPointerScalar, {pointer}), other);
    const Operand baseCount = code_.Load(kPointerScalar, {share, offsetof(HostShare, baseCount)});
    code_.Branch(Condition::NotEqual, baseCount,
                 code_.Load(kPointerScalar, {Constant(&code_.runtime.types.BaseCount())}), other);
  }

  Emitter& code_;
  const ClassShape& shape_;
  bool toConst_;
  bool isGlimpse_;
};

}  // namespace scriptengine::detail::daedalus
