// The code of a switch. It halves a long row of integers until few are left. Strings are compared by their addresses.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "daedalus/code/edition2/loop_code.h"
#include "support/ranges.h"

namespace scriptengine::detail::daedalus::edition2 {

class SwitchCode {
 public:
  SwitchCode(CodeContext& context, StatementWriter& statements)
      : context_(context), code_(context.code), statements_(statements) {}

  // It gives whether the statement after it can be reached.
  SCRIPTENGINE_NOINLINE bool Write(const Node& node) {
    value_ = context_.expressions.Evaluate(*node.first);
    const LabelId end = otherwise_ = code_.NewLabel();
    Vector<LabelId> starts(code_.state.GetMemory());
    Vector<Label> labels(code_.state.GetMemory());
    for (const Node& arm : Siblings<const Node>(node.first->next)) {
      starts.push_back(code_.NewLabel());
      if (arm.first == arm.last) otherwise_ = starts.back();
      for (const Node* label = arm.first; label != arm.last; label = label->next)
        labels.push_back({FromSlot<std::int64_t>(label->bits), starts.back()});
    }
    isOrdered_ = IsInteger(node.first->type);
    if (isOrdered_)
      Sort(labels.begin(), labels.end(),
           [](const Label& left, const Label& right) { return left.value < right.value; });
    code_.At(node.position);
    Search(labels.begin(), labels.end());
    bool reachesEnd = otherwise_ == end;
    const LabelId* start = starts.data();
    for (const Node& arm : Siblings<const Node>(node.first->next)) {
      code_.Bind(*start++);
      if (!statements_.Branch(*arm.last)) continue;
      reachesEnd = true;
      if (arm.next) code_.Jump(end);
    }
    if (reachesEnd) code_.Bind(end);
    return reachesEnd;
  }

 private:
  struct Label {
    std::int64_t value;
    LabelId target;
  };

  void Search(const Label* first, const Label* last) {
    constexpr std::ptrdiff_t kFew = 4;
    if (isOrdered_ && last - first > kFew) {
      const Label* middle = first + (last - first) / 2;
      const LabelId upper = code_.NewLabel();
      code_.Branch(Condition::GreaterEqual, value_, Constant(value_.type, ToSlot(middle->value)), upper);
      Search(first, middle);
      code_.Bind(upper);
      return Search(middle, last);
    }
    for (; first != last; ++first)
      code_.Branch(Condition::Equal, value_, Constant(value_.type, ToSlot(first->value)), first->target);
    code_.Jump(otherwise_);
  }

  CodeContext& context_;
  Emitter& code_;
  StatementWriter& statements_;
  Operand value_;
  LabelId otherwise_ = 0;
  bool isOrdered_ = false;
};

}  // namespace scriptengine::detail::daedalus::edition2
