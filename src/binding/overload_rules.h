// How well arguments fit a function, and which of several fits best. Both languages and the stack choose by this.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "binding/host_types.h"
#include "binding/number_rules.h"
#include "support/optional.h"

namespace scriptengine::detail {

// What it takes to pass some arguments. Less is better, and an earlier member outweighs all later ones.
struct Cost {
  bool operator<(const Cost& other) const {
    if (conversions != other.conversions) return conversions < other.conversions;
    return distance != other.distance ? distance < other.distance : tieBreak < other.tieBreak;
  }
  void operator+=(const Cost& other) {
    conversions += other.conversions;
    distance += other.distance;
    tieBreak += other.tieBreak;
  }

  int conversions = 0;
  int distance = 0;  // How far those conversions go.
  int tieBreak = 0;  // It decides between ways of taking the same value, such as `T&` and `const T&`.
};

// For an argument that goes through only in a roundabout way, or whose type is known only when the script runs.
constexpr Cost kLastResort = {1, 50};

// Widening comes first, then any other change among integers or among floats, and last a change between the two.
constexpr Cost NumberCost(Scalar from, Scalar to) {
  if (from == to) return {};
  const auto size = static_cast<int>(SizeOf(to));
  if (IsFloat(from) != IsFloat(to)) return {1, to == Scalar::F64 ? 30 : 31};
  if (to == Scalar::Bool) return {1, 32};
  // A change of sign alone passes as fitting, since it keeps the bits. But it does not keep the value.
  if (SizeOf(from) == SizeOf(to) && size >= 4) return {1, 10};
  return {1, AlwaysFits(to, from) ? size + !IsSigned(to) : 20 - size};
}

// For text that goes to a string or to a const char*.
constexpr Cost TextCost(const Type& to) { return {0, 0, to.kind == TypeKind::StringView ? 0 : to.IsString() ? 1 : 2}; }

// For an object of the type `from` that goes to a parameter which takes one of the type `to`.
inline Cost ObjectCost(const HostTypes& types, const Type& from, const Type& to, bool addsConst) {
  if (to.kind != from.kind) return kLastResort;
  int steps = 0;
  types.WalkToBase(from, to, [&](const BaseClass&) { ++steps; });
  return {steps > 0, steps, addsConst};
}

// Is told the cost of each candidate, and finds the best.
template <class Candidate>
class Choice {
 public:
  // The cost is empty if the arguments do not fit.
  void Consider(Candidate candidate, Optional<Cost> cost) {
    if (!cost || (best_ && least_ < *cost)) return;
    isTie_ = best_ && !(*cost < least_);
    best_ = candidate;
    least_ = *cost;
  }

  // Null if none fits, or if the best are equally good.
  Candidate Best() const { return isTie_ ? Candidate() : best_; }

  // `given` describes the arguments. AddCandidate continues the message.
  SCRIPTENGINE_COLD std::string Refusal(std::string_view name, std::string_view given) const {
    return Join(isTie_ ? "more than one " : "no ", Quote(name), isTie_ ? " fits (" : " takes (", given,
                isTie_ ? ") equally well" : ")", "; the candidates are");
  }

 private:
  Candidate best_ = {};
  Cost least_;
  bool isTie_ = false;
};

SCRIPTENGINE_COLD inline void AddCandidate(std::string& refusal, std::string_view name, const Signature& signature) {
  refusal += Join(refusal.back() == ')' ? ", " : " ", SignatureText(name, signature));
}

// Whether no call could tell the two apart.
inline bool SameParameters(const Signature& left, const Signature& right) {
  bool same = left.count == right.count && left.variadic == right.variadic;
  for (std::size_t index = 0; same && index < left.count; ++index) {
    same = ExactlySameType(*left.parameters[index], *right.parameters[index]);
  }
  return same;
}

constexpr const char* kSameParameters = "it already has one with the same parameters";

}  // namespace scriptengine::detail
