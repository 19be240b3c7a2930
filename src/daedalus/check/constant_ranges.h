// Refuses a constant that goes to a number of the host's which cannot hold it. Any body may assign to a named constant,
// and so make it a variable, so the verdict on those waits until all have been checked.
#pragma once

#include <string>
#include <utility>

#include "daedalus/check/constants.h"
#include "support/optional.h"
#include "support/ranges.h"
#include "support/vector.h"

namespace scriptengine::detail::daedalus {

class ConstantRanges {
 public:
  // Without a log it does nothing.
  ConstantRanges(Unit& unit, CompileLog* log) : unit_(unit), log_(log) {}

  // `what` gives the text that names the place.
  template <class What>
  void Check(const Node& node, const Type& host, const What& what) {
    const Scalar from = ScalarFor(node.wanted);
    if (!log_ || host.kind != TypeKind::Number || !IsInteger(node.wanted) || AlwaysFits(host.scalar, from)) return;
    if (node.effects & (kCalls | kUsesMember)) return;
    UncountedVector<const Symbol*> constants;
    const Optional<Slot> value = ConstantFolder(unit_, nullptr, &constants).Fold(node);
    if (!value || NumberFits(host.scalar, from, *value)) return;
    std::string message = Join(what(), ": ", MisfitText(NumberValue(from, *value), host.scalar));
    if (constants.empty()) return log_->Error(node.position, std::move(message));
    if (waiting_.size() < kMostWaiting) waiting_.push_back({node.position, std::move(message), std::move(constants)});
  }

  void Conclude() {
    for (const Waiting& misfit : waiting_) {
      const auto isFixed = [](const Symbol* constant) { return constant->IsFixed(); };
      if (AllOf(misfit.constants, isFixed)) log_->Error(misfit.position, misfit.message);
    }
  }

 private:
  static constexpr std::size_t kMostWaiting = 1000;  // Any further one is refused when it runs.

  struct Waiting {
    Position position;
    std::string message;
    UncountedVector<const Symbol*> constants;
  };

  Unit& unit_;
  CompileLog* log_;
  UncountedVector<Waiting> waiting_;
};

}  // namespace scriptengine::detail::daedalus
