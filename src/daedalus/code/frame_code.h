// What a body does on the way in and on the way out: it gives its locals their registers, and
// puts its kept locals aside if it has been entered while it was already running.
#pragma once

#include <cstdint>
#include <utility>

#include "daedalus/code/emitter.h"

namespace scriptengine::detail::daedalus {

class FrameCode {
 public:
  FrameCode(Emitter& emitter, Code& routine, const BodySummary& summary)
      : code_(emitter),
        routine_(routine),
        summary_(summary),
        owner_(summary.owner),
        result_(owner_.kind == Kind::Function ? owner_.type : TypeId::Void) {}

  void Prologue() {
    code_.At(owner_.position);
    for (const Symbol& local : Children(owner_)) AddLocal(local);
    if (summary_.mayBeReentered) {
      outerRun_ = code_.Load(kPointerScalar, EntryMark());
      IfEnteredAgain(
          [&] { code_.CallHelper<SaveLocals>(Constant(&code_.state), Constant(&routine_)); },
          [&] { code_.Store(EntryMark(), code_.Load(kPointerScalar, {Constant(&code_.runtime.state.scope)})); });
    }
    for (const Symbol& local : Children(owner_)) {
      if (!local.IsParameter() || !local.inMemory) continue;
      code_.StoreTyped(local.type, Constant(local.object), {Constant(AddressInCell(local))},
                       std::exchange(code_.registers[local.index], {}));
    }
    if (!HasEpilogue()) return;
    exit_ = code_.NewLabel();
    if (result_ != TypeId::Void) returned_ = code_.Typed(result_, code_.NewRegister(ScalarFor(result_)));
  }

  // What the body gives if it does not say.
  Operand DefaultResult() const { return result_ == TypeId::Void ? Operand() : code_.Zero(result_); }

  void Return(Operand value) {
    SetResult(value);
    if (HasEpilogue()) code_.Jump(exit_);
  }

  // `fallsOff` says whether the end of the body's block can be reached.
  void Epilogue(bool fallsOff) {
    if (fallsOff) SetResult(DefaultResult());
    if (!HasEpilogue()) return;
    code_.Bind(exit_);
    IfEnteredAgain(
        [&] { code_.CallHelper<RestoreLocals, Collecting::Never, Failing::Never>(Constant(&code_.runtime)); },
        [&] { code_.Store(EntryMark(), Constant(kPointerScalar, 0)); });
    code_.Return(returned_);
  }

 private:
  bool HasEpilogue() const { return summary_.mayBeReentered; }
  Address EntryMark() const { return {Constant(&EntryMarkOf(owner_))}; }

  void AddLocal(const Symbol& local) {
    const bool inRegister = local.kind == Kind::Variable && !local.inMemory;
    Operand held;
    if (local.IsParameter()) {
      held = code_.NewParameter(ScalarFor(local.type));
    } else if (inRegister) {
      held = code_.NewRegister(ScalarFor(local.type));
    }
    code_.registers.push_back(code_.Typed(local.type, held));
  }

  template <class Again, class First>
  void IfEnteredAgain(Again again, First first) {
    const LabelId outermost = code_.NewLabel();
    const LabelId done = code_.NewLabel();
    code_.Branch(Condition::Equal, outerRun_, Constant(kPointerScalar, 0), outermost);
    again();
    code_.Jump(done);
    code_.Bind(outermost);
    first();
    code_.Bind(done);
  }

  // Without an epilogue, this returns at once.
  void SetResult(Operand value) {
    if (!HasEpilogue()) return code_.Return(value);
    if (value) code_.Assign(returned_, value);
  }

  Emitter& code_;
  Code& routine_;
  const BodySummary& summary_;
  const Symbol& owner_;
  DataType result_;
  LabelId exit_ = 0;
  Operand returned_;
  Operand outerRun_;  // The run that was inside this body already, or null.
};

}  // namespace scriptengine::detail::daedalus
