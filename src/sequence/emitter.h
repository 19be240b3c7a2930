// The code of a script as it is written, and what is known at its end: the last result, and how many values the
// current statement has pushed on the thread.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <optional>
#include <utility>

#include "ir/value_code.h"
#include "sequence/helpers.h"
#include "sequence/names.h"

namespace scriptengine::detail::sequence {

// What an argument or a call has given.
struct Term {
  enum class Kind : std::uint8_t {
    Broken,    // An error has been reported.
    Unknown,   // A name that lenient mode lets pass.
    Nothing,   // A call without a result.
    Constant,  // `value` is a number or boolean.
    Computed,  // `operand` is the slot of a result of `type`.
    Stored,    // `value` is a Variable, seen as `layout`. If there is an `operand`, its bytes lie `offset` after that.
    Known,     // `value` is text, a function or another value of the environment.
    Label,     // Of this script, or a routine if it has a `form`.
    InnerLabel,  // Of the routine that is being compiled.
    Script,      // `value` is its name. It is a routine if it has a `form`.
    Pushed,      // Its type is known only at run time. It is the statement's pushed value number `index`.
  };

  Kind kind = Kind::Broken;
  bool isBare = false;
  std::uint32_t index = 0;
  const Node* node = nullptr;
  Value value = {};
  const Type* type = nullptr;
  Operand operand = {};
  Layout layout = {};                // Also what lies at an address that Offset_pi gave,
  Operand room = {};                 // how many bytes there are from it on,
  const Variable* inside = nullptr;  // and whose they are, if that is known.
  std::int32_t offset = 0;
  RoutineForm* form = nullptr;
  std::uint32_t entry = 0;  // Of a Label.

  bool Is(TypeKind wanted) const { return kind == Kind::Computed && type->kind == wanted; }
  bool IsPointer() const { return kind == Kind::Computed && type->IsAddress(); }
  bool IsDynamic() const { return kind == Kind::Pushed || (kind == Kind::Stored && layout.shape == Shape::Dynamic); }
  Variable& GetVariable() const { return *static_cast<Variable*>(value.object); }

  static Term Of(Kind kind, const Node& node, const Value& value = {}) { return {kind, false, 0, &node, value}; }
  static Term Result(const Node& node, const Type& type, Operand operand) {
    return {Kind::Computed, false, 0, &node, {}, &type, operand};
  }
};

enum class Pausing : std::uint8_t { Certain, IfAsked };

class Emitter : public Builder, public ValueCode {
 public:
  Emitter(Unit& owner, Body& body)
      : Builder(body),
        ValueCode(*this, owner.runtime),
        unit(owner),
        pending(owner.runtime.heap.GetMemory()),
        unlisted_(owner.runtime.heap.GetMemory()) {}

  using ValueCode::Call;

  // Variables.

  // For a load.
  static Address AddressToLoad(const Term& stored) {
    return stored.operand ? Address{stored.operand, stored.offset} : Address{Constant(stored.GetVariable().bytes)};
  }

  // For code that may write there.
  SCRIPTENGINE_NOINLINE Operand AddressOf(const Term& stored) {
    if (!stored.operand) return Constant(stored.GetVariable().bytes);
    writesParameters |= frame && stored.operand.isRegister && stored.operand.Register() == frame.Register();
    if (stored.offset == 0) return stored.operand;
    return Binary(Operator::Add, stored.operand, Constant(kPointerScalar, static_cast<Slot>(stored.offset)));
  }

  // Pushed values.

  // Counts the value that the code just written has pushed.
  Term NewlyPushed(const Node& node) { return {Term::Kind::Pushed, false, pushed_++, &node}; }
  std::uint32_t PushedCount() const { return pushed_; }
  void Consumed(std::uint32_t count) { listed_ = std::min(listed_, pushed_ -= count); }
  Operand DepthOf(const Term& kept) const { return Constant(Depth(kept)); }
  std::uint32_t Depth(const Term& kept) const { return pushed_ - 1 - kept.index; }

  // The result of a host function. A string or struct lives on the heap, and stays pushed until the statement ends.
  Term Returned(const Node& node, const Type& type, Operand slot) {
    if (type.kind == TypeKind::Void) return Term::Of(Term::Kind::Nothing, node);
    if (type.IsString() || type.kind == TypeKind::Object) {
      Push(type, slot);
      ++pushed_;
    }
    return Term::Result(node, type, slot);
  }

  void EndStatement() {
    Drop(std::exchange(pushed_, 0));
    listed_ = 0;
    unlisted_.clear();
  }

  // Addresses. Most statements cannot make one outlast them, and then the collector need not know. See Pointees.

  // For a buffer or constant that the statement names.
  void Mention(const Value& value) {
    if (value.IsObject() && !unit.isTrial) unlisted_.push_back(value);
  }

  SCRIPTENGINE_NOINLINE void ListMentioned() {
    for (const Value& value : unlisted_) ListPointee(unit.runtime, value);
    unlisted_.clear();
  }

  // Before code that may take an address from anything that the statement has named or pushed so far.
  SCRIPTENGINE_NOINLINE void ListPointees() {
    ListMentioned();
    if (pushed_ > listed_) Call<ListPushed>(Constant(pushed_ - std::exchange(listed_, pushed_)));
  }

  // The last result. While its type is known it stays in a register, and is stored only before code that may read it.

  void SetLastResult(const Term& term) {
    if (term.kind == Term::Kind::Pushed) {
      Call<SetLast, Failing::Never>(DepthOf(term));
      lastType_ = nullptr;
    } else if (term.kind == Term::Kind::Computed) {
      lastType_ = term.type;
      last_ = term.operand;
      lastIsStored_ = false;
      if (term.type->kind != TypeKind::Number) StoreLastResult();  // To keep it, or what it points into, alive.
    }
  }

  void StoreLastResult() {
    if (!lastType_ || std::exchange(lastIsStored_, true)) return;
    const Operand place = Constant(&unit.runtime.state.last);
    if (lastType_->kind == TypeKind::Number) {
      Store({place}, Convert(IsFloat(last_.type) ? Scalar::F64 : Scalar::U64, last_));
    } else {
      if (sizeof(void*) < sizeof(Slot)) Store({place}, Constant(Slot{0}));
      Store({place}, last_);
    }
    const Value sample = ToValue(unit.runtime, *lastType_, 0);
    unsigned char marking[sizeof(Slot)] = {};
    std::memcpy(marking + (offsetof(Value, tag) - sizeof(Slot)), &sample.tag, sizeof sample.tag);
    std::memcpy(marking + (offsetof(Value, hostType) - sizeof(Slot)), &sample.hostType, sizeof sample.hostType);
    Store({place, sizeof(Slot)}, Constant(LoadAs<Slot>(marking)));
  }

  // Before a place that other code may reach or leave by, or a call that may set the last result.
  void ForgetLastResult() {
    StoreLastResult();
    lastType_ = nullptr;
  }

  Term LastResult(const Node& node) {
    if (lastType_) return Term::Result(node, *lastType_, last_);
    Call<PushLast>();
    return NewlyPushed(node);
  }

  // Null if only the run knows.
  const Type* LastType() const { return lastType_; }

  // Goes to the label if the last result is zero, or if it is not. It must have been stored.
  void BranchOnLastResult(bool ifZero, LabelId label) {
    const Operand tested = lastType_ ? last_ : Call<LastIsZero, Failing::Never>();
    Branch(ifZero == (lastType_ != nullptr) ? Condition::Equal : Condition::NotEqual, tested, Constant(tested.type, 0),
           label);
  }

  // The hooks of the debugger, the profiler and coverage.

  SCRIPTENGINE_NOINLINE void MarkLabel(std::string_view name, Position position) {
    if (unit.runtime.monitor && !unit.isTrial)
      CallVirtual(&Monitor::MarkLabel, *unit.runtime.monitor, *this, unit.code, name, position);
  }
  void MarkCall(Position position) {
    if (unit.runtime.monitor && !unit.isTrial)
      CallVirtual(&Monitor::MarkCall, *unit.runtime.monitor, *this, unit.code, position);
  }

  // Entries.

  // A label at which the driver can enter; gives its number.
  SCRIPTENGINE_NOINLINE Operand Enterable(LabelId label, Position position) {
    if (!unit.isTrial) unit.code.entryPositions.push_back(position);
    return Constant(NewEntry(label));
  }

  // Binds a label at which the driver enters in the middle of the code, where no register has a value yet.
  SCRIPTENGINE_NOINLINE void BindEntry(LabelId label) {
    Bind(label);
    if (frame) Assign(frame, Call<CurrentFrame, Failing::Never>());
  }

  // Registers do not last while the driver runs, so the operands that enclosing calls are waiting with go on the
  // thread. Gives how many there are.
  SCRIPTENGINE_NOINLINE std::uint32_t SavePending() {
    std::uint32_t count = 0;
    for (const Operand& operand : pending) {
      if (!operand.isRegister) continue;
      Push(*NumberType(AsRegister(operand).type), AsRegister(operand));
      ++count;
    }
    return count;
  }

  SCRIPTENGINE_NOINLINE void RestorePending() {
    for (auto operand = pending.rbegin(); operand != pending.rend(); ++operand) {
      if (!operand->isRegister) continue;
      const Operand target = AsRegister(*operand);
      const Operand bits =
          IsFloat(target.type) ? Call<PopBits<double>, Failing::Never>() : Call<PopBits<Slot>, Failing::Never>();
      Move(target, Convert(target.type, bits));
    }
  }

  SCRIPTENGINE_COLD void Suspend(const Node& call, Pausing when, bool isStatement) {
    ForgetLastResult();
    SavePending();
    const LabelId onward = NewLabel();
    if (when == Pausing::IfAsked) Branch(Condition::Equal, Call<TakePause, Failing::Never>(), Constant(false), onward);
    Call<SuspendRun>(Constant(&unit.code), Enterable(onward, call.position), Constant(isStatement),
                     Constant(when == Pausing::Certain));
    Return();
    BindEntry(onward);
    RestorePending();
  }

  // The code between these two is not run now, but when the innermost call ends. It finds the statement's operands and
  // pushed values as they are here.
  SCRIPTENGINE_COLD void BeginDeferred(const Node& call) {
    ListPointees();
    const LabelId later = NewLabel();
    const std::uint32_t saved = SavePending();
    Call<DeferPushed>(Constant(&unit.code), Enterable(later, call.position), Constant(pushed_ + saved));
    deferred_ = {NewLabel(), std::exchange(lastType_, nullptr)};
    Jump(deferred_->onward);
    Bind(later);
    RestorePending();
  }

  SCRIPTENGINE_COLD void EndDeferred() {
    if (!deferred_) return;
    EndStatement();
    Return();
    Bind(deferred_->onward);
    lastType_ = std::exchange(deferred_, std::nullopt)->lastType;
  }

  Unit& unit;
  InlineVector<Operand> pending;  // The arguments so far of the calls that are being compiled, the innermost last.
  Operand frame;                  // In a routine that has parameters, the address of its call's block.
  bool writesParameters = false;

 private:
  struct Deferral {
    LabelId onward;
    const Type* lastType;
  };

  // An operand may read its register as another type.
  Operand AsRegister(const Operand& operand) { return {operand.bits, GetBody().registers[operand.Register()], true}; }

  std::optional<Deferral> deferred_;
  Vector<Value> unlisted_;
  std::uint32_t pushed_ = 0;
  std::uint32_t listed_ = 0;        // How many of the pushed values.
  const Type* lastType_ = nullptr;  // Null if only the run knows.
  Operand last_;
  bool lastIsStored_ = false;
};

}  // namespace scriptengine::detail::sequence
