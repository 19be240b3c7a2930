// The code of one function, prototype or instance: its statements, and what it does on the way in and out.
#pragma once

#include <cstdint>

#include "daedalus/expression_code.h"
#include "daedalus/locals.h"

namespace scriptengine::detail::daedalus {

class BodyCode {
 public:
  // Each local that is in memory has its cell, and so has the owner if it `IsGuarded`.
  static void Build(Unit& unit, Code& routine, const Node& block, Body& body) {
    // How many root slots the way in must reserve is known only at the end.
    const std::uint32_t roots = BodyCode(unit, routine, block, body, 0).Write();
    if (roots == 0 || unit.runtime.state.failed) return;
    body = Body(unit.state.GetMemory());
    BodyCode(unit, routine, block, body, roots).Write();
  }

  // Whether it must notice being entered again.
  static bool IsGuarded(const Symbol& owner, const Node& block) {
    bool keeps = false;
    for (const Symbol& local : Inside(owner)) keeps = keeps || local.inMemory;
    return keeps && (block.effects & kCollects);
  }

 private:
  struct Loop {
    LabelId next;
    LabelId end;
    bool continued;
  };

  BodyCode(Unit& unit, Code& routine, const Node& block, Body& body, std::uint32_t roots)
      : code_(unit, body, routine.symbol->kind == Kind::Function),
        routine_(routine),
        owner_(*routine.symbol),
        block_(block),
        result_(owner_.kind == Kind::Function ? owner_.type : DataType::Void),
        reserved_(roots),
        guarded_(IsGuarded(owner_, block)),
        mayCheckOnce_(owner_.kind == Kind::Function),
        rootOf_(unit.state.GetMemory()) {}

  Operand DefaultResult() const { return result_ == DataType::Void ? Operand() : code_.Zero(result_); }
  bool HasEpilogue() const { return guarded_ || reserved_ > 0; }

  std::uint32_t Write() {
    code_.At(owner_.position);
    for (const Symbol& local : Inside(owner_)) {
      const Scalar type = ScalarFor(local.type);
      const bool inRegister = local.kind == Kind::Variable && !local.inMemory;
      code_.registers.push_back(local.index < routine_.parameterCount ? code_.NewParameter(type)
                                : inRegister                          ? code_.NewRegister(type)
                                                                      : Operand());
      const bool rooted = inRegister && local.changes && IsCollected(local.type) && (block_.effects & kCollects);
      rootOf_.push_back(rooted ? code_.NewRoot() : kNoRoot);
    }
    Prologue();
    if (Statement(block_)) Return(DefaultResult(), true);
    if (HasEpilogue()) Epilogue();
    return code_.mostRoots;
  }

  Address RootTop() const { return {Constant(&code_.state.roots.top)}; }
  Operand RootBytes() const { return Constant(kPointerScalar, reserved_ * sizeof(void*)); }
  Address Guard() const { return {Constant(&CellOf(owner_).activeIn)}; }

  void Prologue() {
    if (reserved_ > 0) {
      const Operand top = code_.Binary(Operator::Add, code_.Load(kPointerScalar, RootTop()), RootBytes());
      const Operand limit = code_.Load(kPointerScalar, {Constant(&code_.state.roots.limit)});
      code_.SeldomUnless(Condition::LessEqual, top, limit, [&] {
        code_.Assign(top, code_.Help<GrowRoots>(Constant(&code_.state), Constant(reserved_)));
      });
      code_.Store(RootTop(), top);
    }
    if (guarded_) {
      outer_ = code_.Load(kPointerScalar, Guard());
      IfEnteredAgain([&] { code_.Help<SaveLocals>(Constant(&code_.state), Constant(&routine_)); },
                     [&] { code_.Store(Guard(), code_.Load(kPointerScalar, {Constant(&code_.runtime.scope)})); });
    }
    for (const Symbol& local : Inside(owner_)) {
      if (local.index >= routine_.parameterCount || !local.inMemory) continue;
      code_.Store({Constant(CellOf(local).At(0))}, std::exchange(code_.registers[local.index], {}));
    }
    if (!HasEpilogue()) return;
    exit_ = code_.NewLabel();
    if (result_ != DataType::Void) returned_ = code_.NewRegister(ScalarFor(result_));
  }

  void Epilogue() {
    code_.Bind(exit_);
    if (guarded_) {
      IfEnteredAgain([&] { code_.Help<RestoreLocals, Failing::Never>(Constant(&code_.runtime)); },
                     [&] { code_.Store(Guard(), Constant(kPointerScalar, 0)); });
    }
    if (reserved_ > 0) {
      code_.Store(RootTop(), code_.Binary(Operator::Subtract, code_.Load(kPointerScalar, RootTop()), RootBytes()));
    }
    code_.Return(returned_);
  }

  template <class Again, class First>
  void IfEnteredAgain(Again again, First first) {
    const LabelId outermost = code_.NewLabel();
    const LabelId done = code_.NewLabel();
    code_.Branch(Condition::Equal, outer_, Constant(kPointerScalar, 0), outermost);
    again();
    code_.Jump(done);
    code_.Bind(outermost);
    first();
    code_.Bind(done);
  }

  void Return(Operand value, bool atEnd = false) {
    if (!HasEpilogue()) return code_.Return(value);
    if (value) code_.Assign(returned_, value);
    if (!atEnd) code_.Jump(exit_);
  }

  // Whether the statement after it can be reached.
  bool Statement(const Node& node) {
    if (SCRIPTENGINE_UNLIKELY(code_.MustStop())) return false;
    switch (node.form) {
      case Form::Block: return Statements(node.first, nullptr);
      case Form::If: return Chain(node);
      case Form::While: While(node); break;
      case Form::Assign: Assign(node); break;
      case Form::Return: Return(node.first ? code_.Evaluate(*node.first) : DefaultResult()); break;
      case Form::Break: code_.Jump(loop_->end); break;
      case Form::Continue:
        loop_->continued = true;
        code_.Jump(loop_->next);
        break;
      default: code_.Evaluate(*node.first);
    }
    return !Leaves(node.form);
  }

  static bool KeepsReferences(const Node& statement) { return !(statement.effects & (kCollects | kRebinds)); }

  bool Statements(const Node* statement, const Node* end) {
    while (statement != end) {
      const Node* first = std::exchange(statement, statement->next);
      const bool checksOnce = mayCheckOnce_ && (first->effects & kUsesMember) && KeepsReferences(*first);
      while (checksOnce && statement != end && KeepsReferences(*statement)) statement = statement->next;
      if (!(checksOnce ? CheckOnce(first, statement) : Statement(*first))) return false;
    }
    return true;
  }

  // Writes the statements twice: without checks of references, for when they all pass at the start, and with them.
  SCRIPTENGINE_NOINLINE bool CheckOnce(const Node* first, const Node* end) {
    constexpr std::uint32_t kWorthwhile = 2;
    std::uint32_t saved = 0;
    for (const Node* statement = first; statement != end; statement = statement->next) {
      saved += code_.places.Survey(*statement);
    }
    mayCheckOnce_ = false;
    const LabelId general = code_.NewLabel();
    saved >= kWorthwhile ? code_.places.CheckSurveyed(general) : code_.places.ForgetSurveyed();
    const bool goesOn = Statements(first, end);
    code_.places.ForgetSurveyed();
    if (saved >= kWorthwhile) {
      const LabelId done = code_.NewLabel();
      if (goesOn) code_.Jump(done);
      code_.Seldom(general, [&] { Statements(first, end); });
      if (goesOn) code_.Bind(done);
    }
    mayCheckOnce_ = true;
    return goesOn;
  }

  SCRIPTENGINE_NOINLINE bool Chain(const Node& chain) {
    const LabelId end = code_.NewLabel();
    bool reached = false;
    for (const Node& arm : Inside(chain)) {
      if (code_.MustStop()) return false;
      const LabelId next = arm.next ? code_.NewLabel() : end;
      if (arm.first) code_.BranchIf(*arm.first, false, next);
      const bool goesToEnd = Statement(*arm.second) && !arm.runsOn;
      if (goesToEnd && arm.next) code_.Jump(end);
      if (arm.next) code_.Bind(next);
      reached = reached || goesToEnd || (!arm.next && arm.first);
    }
    if (reached) code_.Bind(end);
    return reached;
  }

  // The test stands before the loop and again at its foot, so a round takes one branch.
  SCRIPTENGINE_NOINLINE void While(const Node& node) {
    const LabelId top = code_.NewLabel();
    Loop loop = {code_.NewLabel(), code_.NewLabel(), false};
    code_.BranchIf(*node.first, false, loop.end);
    code_.Bind(top);
    Loop* const outer = std::exchange(loop_, &loop);
    const bool goesOn = Statement(*node.second);
    loop_ = outer;
    if (loop.continued) code_.Bind(loop.next);
    if (goesOn || loop.continued) code_.BranchIf(*node.first, true, top);
    code_.Bind(loop.end);
  }

  SCRIPTENGINE_NOINLINE void Assign(const Node& node) {
    const PlaceCode::Place place = code_.Assignment(node);
    if (place.symbol->isLocal && rootOf_[place.symbol->index] != kNoRoot) {
      code_.StoreRoot(rootOf_[place.symbol->index], place.address.base);
    }
  }

  static constexpr std::uint32_t kNoRoot = ~std::uint32_t{0};

  ExpressionCode code_;
  Code& routine_;
  const Symbol& owner_;
  const Node& block_;
  DataType result_;
  std::uint32_t reserved_;
  bool guarded_;
  bool mayCheckOnce_;
  Vector<std::uint32_t> rootOf_;  // Each local's slot.
  Loop* loop_ = nullptr;
  LabelId exit_ = 0;
  Operand returned_;
  Operand outer_;  // The run that was inside this body already, or null.
};

}  // namespace scriptengine::detail::daedalus
