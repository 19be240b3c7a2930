// A script as the host and other scripts know it: the part that stays through reloads, and its labels as functions.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "runtime/typed_function.h"
#include "sequence/driver.h"
#include "support/nearest_name.h"

namespace scriptengine::detail::sequence {

class Script;

// A label or routine in the newest code of its script.
struct Target {
  Point start;  // Null if there is none.
  RoutineForm* form = nullptr;
};

// A script, or one of its labels or routines, as a function with some signature. It runs the script's newest code.
class EntryPoint : public TypedFunction {
 public:
  EntryPoint(Runtime& owner, Script* of, String* name)
      : TypedFunction({&Enter, nullptr, nullptr, &signature_, nullptr, false, true, true}, owner),
        script(of),
        label(name),
        parameters_(owner.heap.GetMemory()) {
    role = static_cast<std::uint8_t>(Role::EntryPoint);
  }

  SCRIPTENGINE_COLD void SetSignature(const Signature& wanted) {
    for (std::uint32_t index = 0; index < wanted.count; ++index)
      parameters_.push_back(&runtime->types.Own(*wanted.parameters[index]));
    signature_ = {&runtime->types.Own(*wanted.result), parameters_.data(), wanted.count};
  }

  inline void Trace(Heap& heap) override;

  // Through the stack it gives its last result. A plain label ignores its arguments, so that it can be any metamethod.
  SCRIPTENGINE_COLD inline int Call(Stack& stack) override;

  inline TypedFunction* CallableAs(const Signature& wanted) override;
  Origin GetOrigin() const override { return {script, Name().empty() ? nullptr : label}; }

  std::string_view Name() const { return label ? label->View() : std::string_view(); }

  Script* script;
  String* label;  // Null for the top.

 private:
  static inline Slot Enter(const Callee& callee, const Slot* slots);

  Vector<const Type*> parameters_;
  Signature signature_ = {TypeOf<void>()};
};

// What a host's Script handle refers to.
class Script final : public EntryPoint {
 public:
  explicit Script(Runtime& owner) : EntryPoint(owner, this, nullptr), found(owner.heap.GetMemory()) {}

  SCRIPTENGINE_COLD void Trace(Heap& heap) override {
    heap.Mark(code);
    heap.Mark(entryPoints_);
    for (Variable* buffer : found) heap.Mark(buffer);
    runtime->pointees.MarkThrough(lastResult);
  }

  // With a failure pending if there is no such label.
  SCRIPTENGINE_NOINLINE Target TargetOf(std::string_view name) const {
    if (name.empty()) return {{code, CompiledScript::kStart}};
    const CompiledScript::Entry* entry = code->entries.Find(name);
    return entry ? Target{{code, entry->number}, entry->form} : NoLabel(name);
  }

  // For a caller that has no arguments. Null leaves a failure pending.
  Point Find(std::string_view name) const {
    return name.empty() ? Point{code, CompiledScript::kStart} : FindLabel(name);
  }

  // Runs to the end. `prepare` may give the run a frame. A failure is left pending.
  template <class Prepare>
  SCRIPTENGINE_ALWAYS_INLINE void Run(Point start, const Prepare& prepare) {
    Runtime& owner = *runtime;
    RunState& state = owner.state;
    const std::ptrdiff_t first = SCRIPTENGINE_UNLIKELY(state.scope) ? owner.thread->top - owner.thread->base : 0;
    Activation run;
    RunLink link(start.script, this, &run);
    const RunScope scope(owner, link);
    if (SCRIPTENGINE_UNLIKELY(!scope)) return AddFrameAt(start);
    CopyValue(state.last, NoResultYet());
    if (prepare()) {
      RunFrom(link, start);
    } else {
      AddFrameAt(start);
    }
    if (SCRIPTENGINE_UNLIKELY(!scope || run.next.script || run.parts || run.depth != 0))
      DriveOn(owner, link, run, first);
    TakeLastResult(state, lastResult);
  }
  SCRIPTENGINE_ALWAYS_INLINE void Run(Point start) {
    Run(start, [] { return true; });
  }

  // The function for a label, or with no name for the top. While it lives, it is the only one for that name and
  // signature. Null if there is no memory. Nothing keeps it alive, and the caller keeps the script alive.
  EntryPoint* EntryPointFor(std::string_view name, const Signature& wanted) {
    Heap& heap = runtime->heap;
    if (!entryPoints_) entryPoints_ = heap.NewWeakTable("v");
    if (!entryPoints_) return nullptr;
    const std::string key = SignatureText(name, wanted);
    auto* entry = static_cast<EntryPoint*>(AsTypedFunction(heap.RawGet(entryPoints_, key)));
    if (entry && entry->Name() == name && SameSlots(*entry->signature, wanted)) return entry;
    String* kept = heap.Intern(name);
    if (!kept) return nullptr;
    const Heap::Pin pin(heap, Value::Of(Tag::String, kept));
    if ((entry = heap.New<EntryPoint>(*runtime, this, kept)) == nullptr) return nullptr;
    entry->SetSignature(wanted);
    return heap.SetField(entryPoints_, key, entry->AsValue()) ? entry : nullptr;
  }

  // With a failure pending if the label does not exist or cannot be called so.
  Target TargetFor(std::string_view name, const Signature& wanted) const {
    const Target target = TargetOf(name);
    if (!target.start.script || FormFits(*runtime, target.form, wanted)) return target;
    runtime->Fail(Join(target.form ? Join("the routine ", RoutineText(name, *target.form)) : Quote(name),
                       " cannot be called as ", SignatureText("", wanted)),
                  ErrorKind::Usage);
    return {};
  }

  CompiledScript* code = nullptr;
  Value lastResult = NoResultYet();
  Vector<Variable*> found;  // The host may keep their addresses, so they outlast a reload that replaces them.
  bool isFile = false;
  bool isCompiling = false;

 private:
  SCRIPTENGINE_NOINLINE Point FindLabel(std::string_view name) const {
    const Target target = TargetOf(name);
    if (!target.form || target.form->parameters.empty()) return target.start;
    runtime->Fail(
        Join("the routine ", RoutineText(name, *target.form), " needs arguments; call it through Script::GetLabel"),
        ErrorKind::Usage);
    return {};
  }

  SCRIPTENGINE_COLD Target NoLabel(std::string_view name) const {
    NearestName nearest(name);
    for (const CompiledScript::Label& known : code->labels) nearest.Consider(known.name);
    runtime->Fail(Join(Quote(code->FileName()), " has no label ", Quote(name), nearest.Suggestion()), ErrorKind::Usage);
    return {};
  }

  Table* entryPoints_ = nullptr;  // Weak, by name and signature.
};

// Stores an argument of the host's in the parameter at `place`, which takes that type. A failure is left pending.
SCRIPTENGINE_COLD inline void StoreArgument(Runtime& runtime, const Type& given, const Slot* slots,
                                            const Type& parameter, char* place) {
  void* address = FromSlot<void*>(*slots);
  Slot slot = *slots;
  if (parameter.kind == TypeKind::Object) {
    if (!address) return runtime.Fail(Join("a null pointer was passed for a ", TypeText(parameter)));
    std::memcpy(place, runtime.types.Upcast(given.IsAddress() ? *given.element : given, parameter, address),
                parameter.size);
    return;
  }
  if (parameter.kind == TypeKind::Number) {
    const Scalar from = given.IsAddress() ? given.element->scalar : given.scalar;
    slot = ConvertChecked(runtime, parameter.scalar, from, given.IsAddress() ? LoadScalar(from, address) : slot,
                          "an argument of a routine");
  } else if (given.IsString()) {
    if (HasZero(TextIn(slots)))
      return runtime.Fail("an argument of a routine has a zero byte inside, at which C text would end");
    const String* copy = runtime.NewText(TextIn(slots));
    if (!copy) return;
    runtime.pointees.Add(runtime.fresh);
    slot = ToSlot(copy->Chars());
  }
  StoreScalar(parameter.scalar, place, slot);
}

// Gives the innermost run a frame with the host's arguments, if it starts at a routine that takes any. False leaves a
// failure pending.
inline bool PushArguments(Runtime& runtime, RoutineForm* form, const Signature& signature, const Slot* slots) {
  if (!form || form->parameters.empty()) return true;
  runtime.Guarding([&] {
    const CallFrame* frame = PushFrame(runtime, *form, 0);
    for (std::size_t index = 0; index < signature.count && !runtime.state.failed; ++index) {
      const Type& given = *signature.parameters[index];
      StoreArgument(runtime, given, slots, *form->parameters[index], frame->block.bytes + form->offsets[index]);
      slots += given.IsString() ? 2 : 1;
    }
  });
  return !runtime.state.failed;
}

// A last result as the result of a function of that type.
inline Slot ResultOf(Runtime& runtime, const Value& last, const Type& type) {
  Slot slots[2] = {};
  if (!FromValue(runtime, last, type, Rules::Stack, slots)) {
    runtime.Fail(Join("the last result: ", MismatchText(runtime, last, type)));
    return 0;
  }
  if (type.IsString()) return ToSlot(runtime.NewText(TextIn(slots)));
  return type.kind == TypeKind::Object ? CopyToHeap(runtime, FromSlot<const void*>(*slots), type) : *slots;
}

void EntryPoint::Trace(Heap& heap) {
  heap.Mark(script);
  heap.Mark(label);
}

TypedFunction* EntryPoint::CallableAs(const Signature& wanted) {
  if (SameSlots(signature_, wanted)) return this;
  const CompiledScript::Entry* entry = script->code->entries.Find(Name());
  return FormFits(*runtime, entry ? entry->form : nullptr, wanted) ? script->EntryPointFor(Name(), wanted) : nullptr;
}

Slot EntryPoint::Enter(const Callee& callee, const Slot* slots) {
  auto& self = const_cast<EntryPoint&>(static_cast<const EntryPoint&>(callee));
  Runtime& runtime = *self.runtime;
  const Heap::Pin pin(runtime.heap, self.AsValue());
  const Target target = self.script->TargetFor(self.Name(), self.signature_);
  if (!target.start.script) return 0;
  self.script->Run(target.start, [&] { return PushArguments(runtime, target.form, self.signature_, slots); });
  const Type& result = *self.signature_.result;
  return runtime.state.failed || result.kind == TypeKind::Void ? 0 : ResultOf(runtime, self.script->lastResult, result);
}

int EntryPoint::Call(Stack& stack) {
  const Target target = script->TargetOf(Name());
  if (target.form) {
    const int results = TypedFunction::Call(stack);
    if (results != 0 || runtime->heap.calls.Failing()) return results;
  } else {
    if (target.start.script) script->Run(target.start);
    if (runtime->state.failed) return StackAccess::Raise(stack, runtime->TakeFailure());
  }
  StackAccess::Push(stack, script->lastResult);
  return 1;
}

}  // namespace scriptengine::detail::sequence
