// What a body does on the way in and on the way out: it gives its locals their registers, reserves its root slots, and
// puts its kept locals aside if it has been entered while it was already running.
#pragma once

#include <cstdint>
#include <utility>

#include "daedalus/code/emitter.h"

namespace scriptengine::detail::daedalus {

class FrameCode {
 public:
  FrameCode(Emitter& emitter, Code& routine, const BodySummary& summary, std::uint32_t rootCount)
      : code_(emitter),
        routine_(routine),
        summary_(summary),
        owner_(summary.owner),
        result_(owner_.kind == Kind::Function ? owner_.type : TypeId::Void),
        rootCount_(rootCount),
        rootOf_(emitter.state.GetMemory()) {}

  void Prologue() {
    code_.At(owner_.position);
    for (const Symbol& local : Children(owner_)) AddLocal(local);
    if (rootCount_ > 0) ReserveRoots();
    if (summary_.mayBeReentered) {
      outerRun_ = code_.Load(kPointerScalar, EntryMark());
      IfEnteredAgain([&] { code_.CallHelper<SaveLocals>(Constant(&code_.state), Constant(&routine_)); },
                     [&] { code_.Store(EntryMark(), code_.Load(kPointerScalar, {Constant(&code_.runtime.scope)})); });
    }
    for (const Symbol& local : Children(owner_)) {
      if (!local.IsParameter() || !local.inMemory) continue;
      code_.Store({Constant(CellOf(local).At(0))}, std::exchange(code_.registers[local.index], {}));
    }
    if (!HasEpilogue()) return;
    exit_ = code_.NewLabel();
    if (result_ != TypeId::Void) returned_ = code_.NewRegister(ScalarFor(result_));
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
    if (summary_.mayBeReentered) {
      IfEnteredAgain([&] { code_.CallHelper<RestoreLocals, Failing::Never>(Constant(&code_.runtime)); },
                     [&] { code_.Store(EntryMark(), Constant(kPointerScalar, 0)); });
    }
    if (rootCount_ > 0) {
      code_.Store(RootTop(), code_.Binary(Operator::Subtract, code_.Load(kPointerScalar, RootTop()), RootBytes()));
    }
    code_.Return(returned_);
  }

  // After an assignment to a variable, whose register or address that is.
  void NoteWrite(const Symbol& variable, Operand value) {
    if (variable.isLocal && rootOf_[variable.index] != kNoRoot) code_.StoreRoot(rootOf_[variable.index], value);
  }

 private:
  static constexpr std::uint32_t kNoRoot = ~std::uint32_t{0};

  bool HasEpilogue() const { return summary_.mayBeReentered || rootCount_ > 0; }
  Address RootTop() const { return {Constant(&code_.state.roots.top)}; }
  Operand RootBytes() const { return Constant(kPointerScalar, rootCount_ * sizeof(void*)); }
  Address EntryMark() const { return {Constant(&CellOf(owner_).activeIn)}; }

  void AddLocal(const Symbol& local) {
    const bool inRegister = local.kind == Kind::Variable && !local.inMemory;
    Operand held;
    if (local.IsParameter()) {
      held = code_.NewParameter(ScalarFor(local.type));
    } else if (inRegister) {
      held = code_.NewRegister(ScalarFor(local.type));
    }
    code_.registers.push_back(held);
    // A parameter that is never assigned to needs no slot, since the caller keeps its value alive.
    const bool needsRoot =
        inRegister && local.changes && IsCollected(local.type) && (summary_.block.effects & kCollects);
    rootOf_.push_back(needsRoot ? code_.NewRoot() : kNoRoot);
  }

  void ReserveRoots() {
    const Operand top = code_.Binary(Operator::Add, code_.Load(kPointerScalar, RootTop()), RootBytes());
    const Operand limit = code_.Load(kPointerScalar, {Constant(&code_.state.roots.limit)});
    code_.SeldomUnless(Condition::LessEqual, top, limit, [&] {
      code_.Assign(top, code_.CallHelper<GrowRoots>(Constant(&code_.state), Constant(rootCount_)));
    });
    code_.Store(RootTop(), top);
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
  std::uint32_t rootCount_;
  Vector<std::uint32_t> rootOf_;  // Each local's slot.
  LabelId exit_ = 0;
  Operand returned_;
  Operand outerRun_;  // The run that was inside this body already, or null.
};

}  // namespace scriptengine::detail::daedalus
