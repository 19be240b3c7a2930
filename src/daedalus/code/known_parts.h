// Remembers the addresses that the code just written has found for objects of the host's, so that a run of uses of one
// object checks it once. Only a call can make the host forget an object, and only at a label can another path join.
// The optimiser cannot do this, since to it each check is a branch with a call of its own.
#pragma once

#include <algorithm>
#include <cstddef>

#include "binding/named_types.h"
#include "ir/ir.h"

namespace scriptengine::detail::daedalus {

class KnownParts {
 public:
  explicit KnownParts(const Body& body) : body_(body), parts_(body.code.get_allocator()) {}

  // The address of the part of that class in the object, which is not null. Empty if it is not known.
  Operand Find(Operand reference, const NamedType& ofClass) {
    DropOutdated();
    for (const Part& part : parts_) {
      if (reference.isRegister && part.reference == reference.Register() && part.ofClass == &ofClass)
        return part.address;
    }
    return {};
  }

  // After the check that follows a Find in vain. `address` is empty if the check lets null through.
  void Note(Operand reference, const NamedType& ofClass, Operand address) {
    if (parts_.size() == kMostParts) parts_.erase(parts_.begin());
    if (reference.isRegister && address) parts_.push_back({reference.Register(), &ofClass, address});
    goodUntil_ = body_.code.size();
  }

 private:
  static constexpr std::size_t kMostParts = 4;
  // The code since the latest check is read again each time, since the builder may still change its last instruction.
  static constexpr std::size_t kLongestStretch = 64;

  struct Part {
    RegisterId reference;
    const NamedType* ofClass;
    Operand address;
  };

  void DropOutdated() {
    if (body_.code.size() - goodUntil_ > kLongestStretch) parts_.clear();
    for (std::size_t index = goodUntil_; index < body_.code.size() && !parts_.empty(); ++index) {
      const Instruction& instruction = body_.code[index];
      if (instruction.op == Op::Label || Has(instruction.op, kIsCall)) return parts_.clear();
      const auto isReplaced = [&](const Part& part) { return part.reference == instruction.result; };
      parts_.erase(std::remove_if(parts_.begin(), parts_.end(), isReplaced), parts_.end());
    }
  }

  const Body& body_;
  Vector<Part> parts_;
  std::size_t goodUntil_ = 0;  // The number of instructions after the latest check.
};

}  // namespace scriptengine::detail::daedalus
