// What the parts that turn a body of edition 2 into IR share.
#pragma once

#include <algorithm>
#include <cstddef>

#include "daedalus/code/storage_code.h"
#include "daedalus/code/typed_call_code.h"

namespace scriptengine::detail::daedalus::edition2 {

// The locals whose objects the code so far has checked on every path to the place that is being written. Only locals
// that are never assigned to get in, and only for classes that no struct of the host's can stand for. So it stays true.
class CheckedLocals {
 public:
  bool Has(const Symbol* local) const { return std::find(locals_, locals_ + count_, local) != locals_ + count_; }
  void Add(const Symbol* local) {
    if (count_ < kMost) locals_[count_++] = local;
  }

  // `write` makes code that may not run, so what is learnt there is forgotten afterwards.
  template <class Write>
  auto Conditionally(const Write& write) {
    struct Restore {
      ~Restore() { count = before; }
      std::size_t& count;
      std::size_t before;
    };
    const Restore restore = {count_, count_};
    return write();
  }

 private:
  static constexpr std::size_t kMost = 16;

  const Symbol* locals_[kMost] = {};
  std::size_t count_ = 0;
};

class ExpressionWriter : public ExpressionEmitter {
 public:
  // As Evaluate, for a use that only looks at the value. So a constant list or map need not be copied.
  virtual Operand Borrow(const Node& node) = 0;
  // Goes to the label if the truth of a condition is `truth`.
  virtual void BranchIf(const Node& node, bool truth, LabelId label) = 0;
  // The same as 0 or 1.
  virtual Operand Truth(const Node& node) = 0;
  // The call in a Suspend node, if it is one of the host's functions.
  virtual Operand Call(const Node& call) = 0;

 protected:
  ~ExpressionWriter() = default;
};

struct CodeContext {
  CodeContext(Emitter& emitter, ExpressionWriter& all)
      : code(emitter), expressions(all), storage(emitter, true), hostCalls(emitter) {}

  // Calls a function of the library whose first parameter is the module's State.
  template <auto kFunction, Collecting kCollecting = Collecting::Possible, class... Operands>
  Operand Call(Operands... operands) {
    return code.CallHelper<kFunction, kCollecting>(Constant(&code.state), operands...);
  }

  // Calls one that only words a failure, unless the condition holds.
  template <class... Operands>
  void FailUnless(const Test& test, const Callee& fail, Operands... operands) {
    code.SeldomUnless(test.condition, test.left, test.right, [&] {
      code.CallHost(fail, {Constant(&code.runtime), operands...});
    });
  }

  Emitter& code;
  ExpressionWriter& expressions;
  StorageCode storage;
  TypedCallCode hostCalls;
  CheckedLocals checked;
  Operand answer;  // In a task, the address of the result of the call at which it goes on.
  Vector<LabelId> waits = Vector<LabelId>(code.state.GetMemory());  // Where it goes on, by the number of the wait.
  const TaskPlan* plan = nullptr;
};

// A helper that may fail, but makes no object.
template <auto kFunction>
const Callee& PlainHelper() {
  return Helper<kFunction, Failing::Possible, Collecting::Never>();
}

// One that cannot fail either.
template <auto kFunction>
const Callee& SafeHelper() {
  return Helper<kFunction, Failing::Never, Collecting::Never>();
}

// The same, but it changes nothing that compiled code reads.
template <auto kFunction>
const Callee& SafeReader() {
  return ReadingHelper<kFunction, Failing::Never>();
}

}  // namespace scriptengine::detail::daedalus::edition2
