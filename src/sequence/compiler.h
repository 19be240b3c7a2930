// One pass over a script's statements, which checks each call and writes its code. Arguments are evaluated left to
// right, each converted in its turn.
#pragma once

#include <cmath>
#include <cstdint>
#include <string>
#include <utility>

#include "runtime/held_container.h"
#include "sequence/format_arguments.h"
#include "sequence/locations.h"
#include "sequence/overload_choice.h"
#include "sequence/stores.h"
#include "support/optional.h"
#include "support/vector.h"

namespace scriptengine::detail::sequence {

class Compiler {
 public:
  SCRIPTENGINE_NOINLINE Compiler(Unit& unit, Body& body)
      : unit_(unit),
        names_(unit),
        buffers_(unit, names_),
        code_(unit, body),
        arguments_(code_, names_, buffers_),
        stores_(code_, arguments_),
        locations_(code_, arguments_),
        values_(unit.runtime.heap.GetMemory()) {}

  void Compile() {
    const Vector<Node>& nodes = unit_.syntax.nodes;
    const Operand entry = code_.NewParameter(Scalar::I32);
    const LabelId top = code_.NewLabel();
    end_ = code_.NewLabel();
    code_.Enterable(top, unit_.syntax.file.start);
    DeclareAhead();
    code_.Switch(entry);
    code_.Bind(top);
    code_.MarkLabel({}, unit_.syntax.file.start);
    for (const Node* node = nodes.data(); node != nodes.data() + nodes.size() && !unit_.log.Stopped();
         node = node->Next()) {
      Statement(*node);
    }
    EndSection();
    for (const Node* node = nodes.data(); node != nodes.data() + nodes.size() && !unit_.isTrial && !unit_.log.Stopped();
         node = node->Next()) {
      if (node->kind == NodeKind::Buffer) names_.CheckMeantAsBuffer(*node);
    }
  }

 private:
  friend struct detail::VariadicCompiler;

  enum class As { Statement, Argument };

  // Labels, and the scripts that Compile_pp will make, may be used before they appear.
  void DeclareAhead() {
    std::size_t calls = 0;
    bool inRoutine = false;
    for (const Node& node : unit_.syntax.nodes) {
      calls += node.kind == NodeKind::Call;
      inRoutine |= node.kind == NodeKind::Routine;
      if (node.kind == NodeKind::Routine) DeclareLabel(node, FormOfRoutine(node));
      if (node.kind == NodeKind::Label && !inRoutine) DeclareLabel(node, nullptr);
      if (node.kind == NodeKind::Dropped) names_.Excuse(node);
      if (node.kind == NodeKind::Call && unit_.syntax.Spelling(node) == FormOf(BuiltinId::Compile).name)
        PromiseScript(node);
    }
    code_.GetBody().code.reserve(calls + 16);
    code_.GetBody().operands.reserve(unit_.syntax.nodes.size() - calls + 16);
  }

  // A routine whose parameters are wrong has no form.
  void DeclareLabel(const Node& node, RoutineForm* form) {
    const bool isBroken = node.kind == NodeKind::Routine && !form;
    Meaning meaning = {isBroken ? Meaning::Kind::Broken : Meaning::Kind::Label, true, {}, code_.NewLabel()};
    meaning.form = form;
    meaning.entry = static_cast<std::uint32_t>(code_.Enterable(meaning.label, node.position).bits);
    if (!names_.Declare(node, meaning) || unit_.isTrial) return;
    unit_.code.entries.Insert(unit_.syntax.Spelling(node), {meaning.entry, form});
    unit_.code.labels.push_back({unit_.syntax.Spelling(node), node.position});
  }

  SCRIPTENGINE_COLD void PromiseScript(const Node& call) {
    if (call.ChildCount() != 2) return;
    const Node* text = call.FirstChild()->Next()->InitialText();
    if (String* name = text ? unit_.Retained(unit_.runtime.heap.Intern(unit_.syntax.Spelling(*text))) : nullptr)
      names_.Promise(*name);
  }

  void Statement(const Node& node) {
    if (node.kind == NodeKind::Buffer) {
      buffers_.Make(node);
    } else if (node.kind == NodeKind::Label) {
      code_.ForgetLastResult();
      code_.Bind(names_.Find(unit_.syntax.Spelling(node)).label);
      if (!routine_.node) code_.MarkLabel(unit_.syntax.Spelling(node), node.position);
    } else if (node.kind == NodeKind::Routine) {
      EndSection();
      BeginRoutine(node);
    } else if (node.kind == NodeKind::Call) {
      code_.MarkCall(node.position);
      const Term result = Call(node, As::Statement);
      if (Arguments::IsReferenceToValue(result)) {
        code_.SetLastResult(arguments_.Dereference(result));
      } else {
        code_.SetLastResult(result);
      }
      code_.EndStatement();
    }
  }

  // `wanted` is the type that it is for, if there is one, and then `use` tells which argument it is.
  SCRIPTENGINE_NOINLINE Term Evaluate(const Node& node, const Type* wanted = nullptr, const Use* use = nullptr) {
    if (node.kind == NodeKind::Number) return Term::Of(Term::Kind::Constant, node, node.Number());
    if (node.kind == NodeKind::Name) return Named(node);
    if (node.kind == NodeKind::Buffer) {
      const Type* pointee = wanted && wanted->IsAddress() ? wanted->element : wanted;
      const bool takesList = pointee && (pointee != wanted || wanted->kind == TypeKind::Object);
      const NamedType* value = takesList && node.PlainList() ? ValueTypeOf(unit_, *pointee) : nullptr;
      if (value) return BuildValue(node, *value, *use);
      return TermFor(node, buffers_.Make(node, takesList ? NumbersIn(*pointee) : nullptr));
    }
    if (unit_.GivesUpAt(node)) return {};
    const Position enclosing = position_;
    const Term term = Call(node, As::Argument);
    code_.At(position_ = enclosing);
    if (term.kind != Term::Kind::Nothing) return term;
    unit_.Error(node, Join(Quote(unit_.syntax.Spelling(node)), " gives no value, so it cannot be an argument"));
    return Term();
  }

  Term Named(const Node& node) {
    const std::string_view name = unit_.syntax.Spelling(node);
    const Meaning& meaning = names_.Use(name);
    if (meaning.kind != Meaning::Kind::Unknown) return TermFor(node, meaning);
    const std::string_view root = names_.VariableBeforeDot(name);
    if (root.empty()) return TermFor(node, {});
    return locations_.Fields(TermFor(node, names_.Use(root)), name.substr(root.size()));
  }

  // A list for a registered struct is built at each call, in bytes of the statement's own.
  SCRIPTENGINE_COLD Term BuildValue(const Node& buffer, const NamedType& named, const Use& use) {
    const Type type = TypeOfList(*buffer.PlainList(), named);
    const Operand base = code_.Call<PushBytes>(Constant(type.size), Constant(named.type->alignment));
    code_.NewlyPushed(buffer);
    const std::size_t first = code_.pending.size();
    code_.pending.push_back(base);
    const bool sound = ForEachElement(unit_, *buffer.PlainList(), type, 0,
                                      [&](const Node& node, const Type& field, std::size_t offset) {
                                        const Term value = Evaluate(node, &field, &use);
                                        const Term place = locations_.At(node, base, offset, field);
                                        if (place.kind == Term::Kind::Stored)
                                          stores_.Set(place, stores_.RegionOf(place, use, true), value, use);
                                        code_.pending.resize(first + 1);
                                        return value.kind != Term::Kind::Broken;
                                      });
    code_.pending.resize(first);
    return sound ? locations_.At(buffer, base, 0, type.kind == TypeKind::Array ? type : *named.type) : Term();
  }

  Term TermFor(const Node& node, const Meaning& meaning) {
    if (node.kind != NodeKind::Call && meaning.kind != Meaning::Kind::Script) code_.Mention(meaning.value);
    switch (meaning.kind) {
      case Meaning::Kind::Unknown:
        names_.ReportUnknown(node);
        return Term::Of(unit_.runtime.options.lenient ? Term::Kind::Unknown : Term::Kind::Broken, node);
      case Meaning::Kind::Broken: return {};
      case Meaning::Kind::Label:
      case Meaning::Kind::Script: {
        Term term = {meaning.kind == Meaning::Kind::Label ? Term::Kind::Label : Term::Kind::Script, false,
                     meaning.label, &node, meaning.value};
        term.form = meaning.form;
        term.entry = meaning.entry;
        return term;
      }
      case Meaning::Kind::InnerLabel: return {Term::Kind::InnerLabel, false, meaning.label, &node};
      case Meaning::Kind::Parameter:
        if (!routine_.form) return {};
        return locations_.At(node, code_.frame, routine_.form->offsets[meaning.label],
                             *routine_.form->parameters[meaning.label]);
      case Meaning::Kind::Variable:
        return {Term::Kind::Stored, meaning.isBare, 0, &node, meaning.value, nullptr, {}, meaning.layout};
      case Meaning::Kind::Builtin:
        if (meaning.builtin >= BuiltinId::Declare) break;
        unit_.Error(node, Join(Quote(unit_.syntax.Spelling(node)), " is built in, and can only be called"));
        return Term();
      case Meaning::Kind::Value: break;
    }
    if (meaning.value.tag != Tag::LightUserdata) {
      return {IsNumeric(meaning.value) ? Term::Kind::Constant : Term::Kind::Known,
              false,
              0,
              &node,
              meaning.value,
              nullptr,
              {},
              meaning.layout};
    }
    return Term::Result(node, unit_.runtime.types.PointerAt(meaning.value.hostType), Constant(meaning.value.pointer));
  }

  Term Call(const Node& call, As role) {
    code_.At(position_ = call.position);
    const Meaning& meaning = names_.Use(unit_.syntax.Spelling(call));
    const std::size_t first = code_.pending.size();
    const TypedFunction* function = meaning.kind == Meaning::Kind::Value ? AsTypedFunction(meaning.value) : nullptr;
    const Term result = function ? CallTyped(call, *function, role) : CallOther(call, Meaning(meaning), role);
    code_.pending.resize(first);
    return result;
  }

  Term CallOther(const Node& call, const Meaning& meaning, As role) {
    if (meaning.kind == Meaning::Kind::Builtin) return CallBuiltin(call, meaning, role);
    const Overloads* overloads = meaning.kind == Meaning::Kind::Value ? AsOverloads(meaning.value) : nullptr;
    if (overloads) return CallOverload(call, *overloads, role);
    const Term callee = TermFor(call, meaning);
    if (callee.kind == Term::Kind::Broken || callee.kind == Term::Kind::Unknown) {
      buffers_.MakeAllIn(call);
      return callee;
    }
    if (callee.kind == Term::Kind::Label || callee.kind == Term::Kind::Script)
      return CallScriptCode(call, callee, role);
    const bool callable =
        callee.kind == Term::Kind::Known &&
        (callee.value.tag == Tag::Function || unit_.runtime.heap.HandlerOf(callee.value, Metamethod::Call));
    if (callable || callee.IsDynamic()) return CallValue(call, callee, role);
    return Skip(call, Join("only a function can be called, and this is ", arguments_.Describe(callee)));
  }

  SCRIPTENGINE_COLD Term CallOverload(const Node& call, const Overloads& overloads, As role) {
    const auto choose = reinterpret_cast<decltype(&OverloadChoice::Choose)>(overloads.sequenceChooser);
    if (const TypedFunction* function = choose(unit_, names_, call, overloads)) return CallTyped(call, *function, role);
    buffers_.MakeAllIn(call);
    return {};
  }

  SCRIPTENGINE_COLD Term Skip(const Node& call, std::string message) {
    unit_.Error(call, std::move(message));
    buffers_.MakeAllIn(call);
    return {};
  }

  SCRIPTENGINE_COLD Term WrongCount(const Node& call, std::size_t wanted, bool orMore, std::string_view form) {
    return Skip(call, Join(Quote(unit_.syntax.Spelling(call)), " takes ", orMore ? "at least " : "",
                           Plural(wanted, "argument"), ", but got ", call.ChildCount(), "; the function is ", form));
  }

  static bool MayHoldAddress(const Type& type) {
    return type.IsAddress() || (type.kind == TypeKind::Object && type.fields == Scalar::Void);
  }

  SCRIPTENGINE_COLD Term RefuseContainer(const Node& call) {
    unit_.Error(call, Join(Quote(unit_.syntax.Spelling(call)), ": ", kContainerResult));
    return Term();
  }

  SCRIPTENGINE_COLD Term RefuseToDefer(const Node& call, const char* reason) {
    return Skip(call, Join("only a host function that does not wait can be deferred, and ",
                           Quote(unit_.syntax.Spelling(call)), reason));
  }

  Term CallTyped(const Node& call, const TypedFunction& function, As role) {
    const Signature& signature = *function.signature;
    if (&call == deferred_ && signature.result->kind == TypeKind::Pause) return RefuseToDefer(call, " waits");
    if (signature.result->container) return RefuseContainer(call);
    if (call.ChildCount() != signature.count && (!signature.variadic || call.ChildCount() < signature.count)) {
      return WrongCount(call, signature.count, signature.variadic,
                        SignatureText(unit_.syntax.Spelling(call), signature));
    }
    const std::size_t first = code_.pending.size();
    const Node* node = call.FirstChild();
    const Node* lastFixed = nullptr;
    bool sound = true;
    bool givesAddress = MayHoldAddress(*signature.result);
    for (std::uint32_t index = 0; index < signature.count; ++index, lastFixed = std::exchange(node, node->Next())) {
      const Type& type = *signature.parameters[index];
      if (arguments_.PassPlainLiteral(*node, type)) continue;
      givesAddress |=
          type.IsAddress() && !type.toConst && (type.element->kind == TypeKind::Void || MayHoldAddress(*type.element));
      const Use use = {call, index, &signature, &call == deferred_};
      sound &= arguments_.Pass(Evaluate(*node, &type, &use), type, use);
    }
    if (signature.variadic) return HandOverVariadic(call, function, lastFixed, first, sound, role);
    if (!sound) return {};
    if (givesAddress) code_.ListPointees();
    if (&call == deferred_) code_.BeginDeferred(call);
    const Operand slot = code_.CallHost(function, code_.pending.data() + first, code_.pending.size() - first);
    if (signature.result->IsAddress() && signature.spelling) {
      // The thunk may have copied an argument that the result points into.
      code_.Call<PushFresh>();
      code_.NewlyPushed(call);
      code_.ListPointees();
    }
    if (signature.result->kind == TypeKind::Void) return Term::Of(Term::Kind::Nothing, call);
    if (signature.result->kind != TypeKind::Pause)
      return Checked(call, code_.Returned(call, *signature.result, slot), *signature.result, role);
    code_.pending.resize(first);
    return Suspend(call, Pausing::IfAsked, role);
  }

  // Whether the statement after this one saves or tests the last result.
  bool NextUsesResult(const Node& call) {
    const Node* end = unit_.syntax.nodes.data() + unit_.syntax.nodes.size();
    const Node* next = call.Next();
    while (next != end && (next->kind == NodeKind::Buffer || next->kind == NodeKind::Label)) next = next->Next();
    if (next == end || next->kind != NodeKind::Call) return false;
    const Meaning& meaning = names_.Find(unit_.syntax.Spelling(*next));
    const BuiltinId id = meaning.builtin;
    return meaning.kind == Meaning::Kind::Builtin && id <= BuiltinId::SaveResult && id != BuiltinId::Return &&
           id != BuiltinId::Jump;
  }

  // The host's check of a result that the script ignores, or null.
  const TypedFunction* CheckOfIgnored(const Node& call, const Type& result, As role) {
    if (role != As::Statement || result.kind == TypeKind::Void) return nullptr;
    TypedFunction* check = unit_.runtime.names.CheckFor(unit_.syntax.Spelling(call), result);
    return check && (&call == deferred_ || !NextUsesResult(call)) ? unit_.Retained(check) : nullptr;
  }

  SCRIPTENGINE_NOINLINE Term Checked(const Node& call, const Term& result, const Type& type, As role) {
    const TypedFunction* check = CheckOfIgnored(call, type, role);
    const std::size_t first = code_.pending.size();
    if (check && arguments_.Pass(result, *check->signature->parameters[0], {call, 0})) {
      code_.CallHost(*check, code_.pending.data() + first, code_.pending.size() - first);
    }
    return result;
  }

  SCRIPTENGINE_COLD Term Suspend(const Node& call, Pausing when, As role) {
    code_.Suspend(call, when, role == As::Statement);
    if (role == As::Argument) {
      code_.Call<PushHanded>(Constant(unit_.Lasting(unit_.syntax.Spelling(call))));
      return code_.NewlyPushed(call);
    }
    return Term::Of(Term::Kind::Nothing, call);
  }

  // What the arguments after a C format must be. Empty if the function has no format, or it is not a constant.
  SCRIPTENGINE_COLD Result<UncountedVector<Placeholder>> ReadFormat(const Node& call, const Callee& function,
                                                                    const Node* format) {
    const Optional<FormatFamily> family = FormatFamilyOf(function);
    if (!family) return UncountedVector<Placeholder>();
    const Value constant = format->kind == NodeKind::Name ? names_.Find(unit_.syntax.Spelling(*format)).value : Value();
    const Node* literal = format->length == 0 ? format->InitialText() : nullptr;
    if (!literal && constant.tag != Tag::String) return UncountedVector<Placeholder>();
    auto wanted = FormatReader(*family, literal ? unit_.syntax.Spelling(*literal) : AsString(constant)->View()).Read();
    const std::size_t given = call.ChildCount() - function.signature->count;
    if (wanted->size() <= given) return wanted;
    return Fail(ErrorKind::Compile,
                Join("the format needs ", Plural(wanted->size(), "argument"), " after it, but got ", given));
  }

  // Calls FinishVariadic through Runtime::variadicCompiler. See variadic_calls.h.
  Term HandOverVariadic(const Node& call, const TypedFunction& function, const Node* lastFixed, std::size_t first,
                        bool sound, As role);

  // If some argument's type is known only at run time, so is the place of each, and the call goes through the stack.
  SCRIPTENGINE_COLD Term FinishVariadic(const Node& call, const TypedFunction& function, const Node* lastFixed,
                                        std::size_t first, bool sound, As role) {
    const Signature& signature = *function.signature;
    if (call.ChildCount() > kMostSlots) {
      unit_.Error(call, Join("a C function takes at most ", kMostSlots, " arguments"));
      return Term();
    }
    const Result<UncountedVector<Placeholder>> format = ReadFormat(call, function, lastFixed);
    if (!format) unit_.Error(*lastFixed, format.Error().message);
    sound &= static_cast<bool>(format);
    const std::size_t firstValue = values_.size();
    const Node* node = lastFixed ? lastFixed->Next() : call.FirstChild();
    for (std::uint32_t index = signature.count; index < call.ChildCount(); ++index, node = node->Next()) {
      const Term term = Evaluate(*node);
      const Use use = {call, index, &signature, &call == deferred_};
      const std::size_t at = index - signature.count;
      if (at < format->size() && (*format)[at].kind != Placeholder::Kind::Unused) {
        code_.pending.push_back(FormatArgument(unit_, arguments_, (*format)[at], use).SlotFor(term));
        sound &= static_cast<bool>(code_.pending.back());
        continue;
      }
      if (term.IsDynamic()) values_.push_back(arguments_.AsValue(term, use).index);
      const Operand slot = term.IsDynamic() ? Operand() : arguments_.AsVariadic(term, use);
      sound &= term.IsDynamic() || slot;
      code_.pending.push_back(slot);
    }
    if (!sound) {
      values_.resize(firstValue);
      return Term();
    }
    code_.ListPointees();
    if (values_.size() == firstValue) {
      if (&call == deferred_) code_.BeginDeferred(call);
      const Operand slot = code_.CallHost(function, code_.pending.data() + first, call.ChildCount());
      return Checked(call, code_.Returned(call, *signature.result, slot), *signature.result, role);
    }
    code_.Push(const_cast<TypedFunction&>(function).AsValue());
    code_.NewlyPushed(call);
    for (std::size_t index = 0, value = firstValue; index < call.ChildCount(); ++index, code_.NewlyPushed(call)) {
      const Operand slot = code_.pending[first + index];
      if (slot) {
        code_.Push(index < signature.count ? *signature.parameters[index] : *NumberType(slot.type), slot);
      } else {
        PushAgain(values_[value++]);
      }
    }
    values_.resize(firstValue);
    if (!CheckOfIgnored(call, *signature.result, role)) {
      return FinishValueCall(call, call.ChildCount(), signature.result->kind != TypeKind::Void, role);
    }
    return Checked(call, FinishValueCall(call, call.ChildCount(), true, As::Argument), *signature.result, role);
  }

  void PushAgain(std::uint32_t index) { code_.Call<sequence::PushAgain>(Constant(code_.PushedCount() - 1 - index)); }

  // A function of the stack, or something with __call.
  SCRIPTENGINE_COLD Term CallValue(const Node& call, const Term& callee, As role, bool givesResult = true) {
    const std::size_t first = values_.size();
    values_.push_back(arguments_.AsValue(callee, {call, 0}).index);
    bool sound = true;
    std::uint32_t index = 0;
    for (const Node* node = call.FirstChild(); node != call.Next(); node = node->Next()) {
      if (unit_.log.Stopped()) {
        values_.resize(first);
        return Term();
      }
      const Term kept = arguments_.AsValue(Evaluate(*node), {call, index++});
      sound &= kept.kind == Term::Kind::Pushed;
      values_.push_back(kept.index);
    }
    if (givesResult) code_.ListMentioned();
    return CallPushedValues(call, first, sound, givesResult, role);
  }

  // Calls the values from `first` on. If temporaries lie between them they are copied to the top.
  SCRIPTENGINE_COLD Term CallPushedValues(const Node& call, std::size_t first, bool sound, bool givesResult, As role) {
    const auto count = static_cast<std::uint32_t>(values_.size() - first);
    bool together = true;
    for (std::uint32_t index = 0; index < count; ++index)
      together &= values_[first + index] == code_.PushedCount() - count + index;
    for (std::size_t index = first; sound && !together && index < values_.size(); ++index, code_.NewlyPushed(call)) {
      PushAgain(values_[index]);
    }
    values_.resize(first);
    return sound ? FinishValueCall(call, count - 1, givesResult, role) : Term();
  }

  SCRIPTENGINE_COLD Term FinishValueCall(const Node& call, std::uint32_t arguments, bool givesResult, As role) {
    if (&call == deferred_) code_.BeginDeferred(call);
    const bool maySetLast = role == As::Statement && givesResult;
    if (maySetLast) {
      code_.ForgetLastResult();
      code_.Call<CallPushedAsStatement>(Constant(arguments));
    } else {
      code_.Call<CallPushed>(Constant(arguments));
    }
    code_.Consumed(arguments + 1);
    const Term result = code_.NewlyPushed(call);
    return givesResult && !maySetLast ? result : Term::Of(Term::Kind::Nothing, call);
  }

  // In routine_calls.h.
  RoutineForm* FormOfRoutine(const Node& routine);
  void BeginRoutine(const Node& routine);
  void EndSection();
  Term CallScriptCode(const Node& call, const Term& target, As role);
  Term Repeat(const Node& call);
  Term Defer(const Node& call);
  bool PassToRoutine(const Node& call, const Node* node, std::uint32_t firstArgument, const RoutineForm& form,
                     std::size_t firstParameter);
  void StoreArguments(RoutineForm& form, std::size_t first, std::size_t firstParameter);
  void EnterScriptCode(const Node& call, const Term& target);

  // In builtin_calls.h.
  Term CallBuiltin(const Node& call, const Meaning& meaning, As role);
  Term CallLanguageBuiltin(const Node& call, BuiltinId id, As role);
  void Transfer(const Node& call, BuiltinId id);
  Term Publish(const Node& call, const Meaning& meaning);
  Term Compute(const Node& call, const Meaning& meaning, As role);
  bool ReadOperand(Term& term, BuiltinId id, const Use& use);
  Term ComputeOn(const Node& call, const Meaning& meaning, As role, const Term* operands);
  Operand CompareInline(Condition condition, Operand left, Operand right);
  Term ComputeInline(const Node& call, BuiltinId id, const Term& left, const Term& right);

  Unit& unit_;
  Names names_;
  Buffers buffers_;
  Emitter code_;
  Arguments arguments_;
  Stores stores_;
  Locations locations_;
  Vector<std::uint32_t> values_;  // The pushed arguments of the calls that are being compiled, the innermost last.
  // The routine that is being compiled.
  struct CurrentRoutine {
    const Node* node = nullptr;
    const RoutineForm* form = nullptr;
    LabelId body = 0;
    bool defers = false;
  };

  CurrentRoutine routine_;
  const Node* deferred_ = nullptr;  // The call inside the Defer that is being compiled.
  LabelId end_ = 0;                 // Of the routine, or of the code before the first.
  Position position_ = kNowhere;
};

}  // namespace scriptengine::detail::sequence
