// The part of the Compiler that lays routines out and calls script code: directly, by Repeat, and later by Defer.
#pragma once

#include <cstddef>
#include <cstdint>

#include "sequence/compiler.h"
#include "support/ranges.h"

namespace scriptengine::detail::sequence {

// Null after an error.
SCRIPTENGINE_COLD inline RoutineForm* Compiler::FormOfRoutine(const Node& routine) {
  if (routine.ChildCount() > kMostSlots / 2) {
    unit_.Error(routine, Join("a routine has at most ", kMostSlots / 2, " parameters"));
    return nullptr;
  }
  RoutineForm* form = unit_.Retained(unit_.runtime.heap.New<RoutineForm>(unit_.runtime.heap.GetMemory()));
  bool sound = form != nullptr;
  for (const Node* node = routine.FirstChild(); node != routine.Next(); node = node->Next()) {
    const bool isWellFormed = node->kind == NodeKind::Buffer && node->length > 0 && node->ChildCount() == 1 &&
                              node->FirstChild()->kind == NodeKind::Allocator;
    const Node* word = isWellFormed ? node->FirstChild()->FirstChild() : node;
    const std::string_view name = unit_.syntax.Spelling(*word);
    const Type* type = !isWellFormed ? nullptr : name == "text" ? TypeOf<const char*>() : TypeNamed(unit_, name);
    if (!type) {
      unit_.Error(*word, isWellFormed
                             ? Join("expected a number type, pointer, text, or a registered value or enum, but found ",
                                    Quote(name), NearestType(unit_, name))
                             : "a parameter is a name and a type, as in Count [int]");
      sound = false;
    } else if (sound) {
      unit_.runtime.types.NoteAlignment(*type);
      form->Add(unit_.runtime.types.Own(*type));
    }
  }
  return sound ? form : nullptr;
}

SCRIPTENGINE_COLD inline void Compiler::BeginRoutine(const Node& routine) {
  names_.BeginRoutine();
  const Meaning meaning = names_.Find(unit_.syntax.Spelling(routine));
  // Its name may belong to an earlier routine, which has been reported.
  const bool isOwn = meaning.form && meaning.form->parameters.size() == routine.ChildCount();
  routine_ = {&routine, isOwn ? meaning.form : nullptr, code_.NewLabel()};
  LabelId index = 0;
  for (const Node* node = routine.FirstChild(); node != routine.Next(); node = node->Next()) {
    Meaning parameter = {Meaning::Kind::Parameter, true, {}, index};
    parameter.form = isOwn ? meaning.form : nullptr;
    if (node->length > 0) names_.Declare(*node, parameter);
    ++index;
  }
  const Node* end = unit_.syntax.nodes.data() + unit_.syntax.nodes.size();
  for (const Node* node = routine.Next(); node != end && node->kind != NodeKind::Routine; node = node->Next()) {
    if (node->kind == NodeKind::Label) names_.Declare(*node, {Meaning::Kind::InnerLabel, true, {}, code_.NewLabel()});
  }
  end_ = code_.NewLabel();
  code_.At(position_ = routine.position);
  code_.frame = routine.ChildCount() > 0 ? code_.NewRegister(kPointerScalar) : Operand();
  code_.writesParameters = false;
  code_.BindEntry(meaning.label);
  code_.Bind(routine_.body);
  code_.MarkLabel(unit_.syntax.Spelling(routine), routine.position);
}

// Ends the code before the first routine, or a routine. Unless a round of Repeat leaves something to do or to undo, the
// routine goes on to the next by itself, which spares the way through the driver.
inline void Compiler::EndSection() {
  code_.ForgetLastResult();
  code_.Bind(end_);
  const RoutineForm* form = routine_.form;
  const bool takesRound = form && !form->parameters.empty() && form->parameters[0]->kind == TypeKind::Number;
  if (takesRound && !code_.writesParameters && !routine_.defers) {
    code_.At(routine_.node->position);
    const Address current = {code_.frame, offsetof(Rounds, current)};
    const Operand round = code_.Binary(Operator::Add, code_.Load(Scalar::I32, current), Constant(1));
    code_.Store(current, round);
    code_.Store({code_.frame, static_cast<std::int32_t>(form->offsets[0])},
                code_.Convert(form->parameters[0]->scalar, round));
    code_.Branch(Condition::Less, round, code_.Load(Scalar::I32, {code_.frame, offsetof(Rounds, count)}),
                 routine_.body);
  }
  code_.Return();
}

// Adds a slot to Emitter::pending for each parameter from `firstParameter` on. False after an error.
SCRIPTENGINE_COLD inline bool Compiler::PassToRoutine(const Node& call, const Node* node, std::uint32_t firstArgument,
                                                      const RoutineForm& form, std::size_t firstParameter) {
  bool sound = true;
  for (std::size_t index = firstParameter; index < form.parameters.size(); ++index, node = node->Next()) {
    const Type& type = *form.parameters[index];
    const Use use = {call, firstArgument++, nullptr, type.IsCharPointer()};
    const Term term = Evaluate(*node, &type, &use);
    // A routine cannot say that it only reads, so its `pointer` takes the address of what is constant too.
    const bool isPlainPointer = type.kind == TypeKind::Pointer && !type.IsCharPointer();
    const bool isConstant = term.IsPointer()
                                ? term.type->toConst && !Arguments::IsText(term)
                                : term.kind == Term::Kind::Stored && term.layout.HoldsOne(TypeKind::Pointer);
    sound &= arguments_.Pass(term, isPlainPointer && isConstant ? *TypeOf<const void*>() : type, use);
  }
  if (AnyOf(form.parameters, [](const Type* type) { return MayHoldAddress(*type); })) {
    code_.ListPointees();
  }
  return sound;
}

// Makes the frame of the next call, and moves the pending slots from `first` on into it.
SCRIPTENGINE_COLD inline void Compiler::StoreArguments(RoutineForm& form, std::size_t first,
                                                       std::size_t firstParameter) {
  const Operand block = code_.Call<NewFrame>(Constant(&form));
  for (std::size_t index = firstParameter; index < form.parameters.size(); ++index) {
    const Type& type = *form.parameters[index];
    const Operand slot = code_.pending[first + index - firstParameter];
    if (type.kind == TypeKind::Object) {
      const Operand size = Constant(type.size);
      code_.Call<CopyBytes>(code_.Binary(Operator::Add, block, Constant(form.offsets[index])), size, slot, size,
                            Constant(static_cast<std::int64_t>(type.size)));
    } else {
      code_.Store({block, static_cast<std::int32_t>(form.offsets[index])}, slot);
    }
  }
  code_.pending.resize(first);
}

inline void Compiler::EnterScriptCode(const Node& call, const Term& target) {
  code_.SavePending();
  const LabelId back = code_.NewLabel();
  const Operand entry = code_.Enterable(back, call.position);
  if (target.kind == Term::Kind::Label) {
    code_.Call<PushReturn>(Constant(&unit_.code), entry);
    code_.JumpWithoutPoll(target.index);
  } else {
    code_.Call<CallScript>(Constant(&unit_.code), Constant(target.value.object), Constant(target.form), entry);
    code_.Return();
  }
  code_.BindEntry(back);
  code_.RestorePending();
}

SCRIPTENGINE_COLD inline Term Compiler::CallScriptCode(const Node& call, const Term& target, As role) {
  RoutineForm* form = target.form;
  if (!form && call.ChildCount() > 0) {
    return Skip(call,
                Join(arguments_.Describe(target), " takes no arguments; a routine does, as in <Name(Count [int])>"));
  }
  if (!form && role == As::Argument) return Term::Of(Term::Kind::Nothing, call);
  if (form && call.ChildCount() != form->parameters.size()) {
    return WrongCount(call, form->parameters.size(), false, RoutineText(unit_.syntax.Spelling(call), *form));
  }
  const std::size_t first = code_.pending.size();
  if (form && !PassToRoutine(call, call.FirstChild(), 0, *form, 0)) return {};
  code_.ForgetLastResult();
  if (role == As::Argument) code_.Call<PushLast>();
  const Term result = role == As::Argument ? code_.NewlyPushed(call) : Term::Of(Term::Kind::Nothing, call);
  if (call.ChildCount() > 0) StoreArguments(*form, first, 0);
  EnterScriptCode(call, target);
  if (role == As::Argument) code_.Call<SwapLast, Failing::Never>();
  return result;
}

SCRIPTENGINE_COLD inline Term Compiler::Repeat(const Node& call) {
  if (call.ChildCount() < 2) return WrongCount(call, 2, true, "Repeat(count, label, ...)");
  const Node& label = *call.FirstChild()->Next();
  const bool isCounted = arguments_.Pass(Evaluate(*call.FirstChild()), *TypeOf<int>(), {call, 0});
  const Operand count = isCounted ? code_.pending.back() : Operand();
  const Term target = Evaluate(label);
  if (target.kind == Term::Kind::Unknown) return Term::Of(Term::Kind::Nothing, call);
  if (target.kind == Term::Kind::Broken) return {};
  if (target.kind != Term::Kind::Label && target.kind != Term::Kind::Script) {
    arguments_.Refuse(target, {call, 1}, Join("expected a label or routine, but got ", arguments_.Describe(target)));
    return Term();
  }
  RoutineForm* form =
      target.form ? target.form : unit_.Retained(unit_.runtime.heap.New<RoutineForm>(unit_.runtime.heap.GetMemory()));
  if (!form) return {};
  const bool takesRound = !form->parameters.empty();
  if (takesRound && form->parameters[0]->kind != TypeKind::Number) {
    arguments_.Refuse(
        target, {call, 1},
        Join("the first parameter of ", arguments_.Describe(target), " must be a number, to take that of the round"));
    return Term();
  }
  const std::size_t more = form->parameters.size() - takesRound;
  if (call.ChildCount() - 2 != more) {
    unit_.Error(call, Join(arguments_.Describe(target), " takes ", Plural(more, "argument"),
                           takesRound ? " after the round's number" : "", ", but Repeat has ", call.ChildCount() - 2,
                           " for it"));
    return {};
  }
  const std::size_t first = code_.pending.size();
  if (!PassToRoutine(call, label.Next(), 2, *form, takesRound) || !isCounted) return {};

  code_.ForgetLastResult();
  const LabelId after = code_.NewLabel();
  code_.Branch(Condition::Less, count, Constant(1), after);
  if (takesRound && !(count.IsConstant() && FromSlot<int>(count.bits) < 1)) {
    const Term lastRound =
        Term::Result(*call.FirstChild(), *TypeOf<int>(), code_.Binary(Operator::Subtract, count, Constant(1)));
    arguments_.Fitted(form->parameters[0]->scalar, lastRound, {call, 0});
  }
  StoreArguments(*form, first, takesRound);
  code_.Call<BeginRounds, Failing::Never>(count, Constant(&unit_.code), Constant(target.entry));
  code_.pending.resize(first - 1);
  EnterScriptCode(call, target);
  code_.Bind(after);
  return Term::Of(Term::Kind::Nothing, call);
}

SCRIPTENGINE_COLD inline Term Compiler::Defer(const Node& call) {
  const Node& later = *call.FirstChild();
  if (later.kind != NodeKind::Call) return Skip(call, "Defer needs a call, as in Defer(Close(File))");
  if (deferred_ || unit_.GivesUpAt(later)) return Skip(call, "Defer is a statement, and cannot be inside another");
  const Meaning meaning = names_.Find(unit_.syntax.Spelling(later));
  const bool isScript = meaning.kind == Meaning::Kind::Label || meaning.kind == Meaning::Kind::Script;
  const bool isBuiltIn = meaning.kind == Meaning::Kind::Builtin && meaning.builtin != BuiltinId::Print;
  if (isScript || isBuiltIn) return RefuseToDefer(later, isScript ? " is script code" : " is built in");
  routine_.defers = true;
  deferred_ = &later;
  const Term result = Call(later, As::Statement);
  deferred_ = nullptr;
  code_.EndDeferred();
  return result.kind == Term::Kind::Broken ? result : Term::Of(Term::Kind::Nothing, call);
}

}  // namespace scriptengine::detail::sequence
