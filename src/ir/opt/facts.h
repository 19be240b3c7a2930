// The table in which value numbering remembers what it has seen: each computation, load and check, by its operation and
// the numbers of its operands.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ir/opt/dominance.h"

namespace scriptengine::detail::opt {

// Equal numbers stand for equal values. 0 stands for none.
using ValueId = std::uint32_t;

struct Fact {
  std::uint64_t operation = 0;  // 0 in a free place.
  std::uint64_t operands = 0;
  ValueId value = 0;
  std::uint32_t time = 0;  // Of the instruction that has last established it, or 0.
  Dominance::BlockId block = 0;
};

class Facts {
 public:
  // It never grows, so its facts stay where they are.
  Facts(std::size_t most, VectorStorage::Owner memory) : places_(memory) {
    std::size_t size = 16;
    while (size <= most) size *= 2;
    places_.resize(size);
  }

  // One that is new has no value and no time.
  Fact& About(std::uint64_t operation, std::uint64_t operands) {
    constexpr std::uint64_t kMixer = 0x9E3779B97F4A7C15;
    for (auto place = static_cast<std::size_t>((operation * kMixer ^ operands ^ operands >> 29) * kMixer >> 40);;
         ++place) {
      Fact& fact = places_[place & (places_.size() - 1)];
      if (fact.operation == 0) return fact = {operation, operands};
      if (fact.operation == operation && fact.operands == operands) return fact;
    }
  }

 private:
  Vector<Fact> places_;
};

}  // namespace scriptengine::detail::opt
