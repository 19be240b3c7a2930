// The ways into a typed function from the host's side, and the ways back that its thunk uses.
#pragma once

#include <cstring>

#include "binding/function.h"
#include "binding/native_call.h"
#include "runtime/callback_pool.h"
#include "runtime/closure.h"
#include "runtime/convert.h"
#include "runtime/held_container.h"
#include "runtime/host_call.h"
#include "runtime/offered_values.h"
#include "runtime/run_scope.h"
#include "values/stack_access.h"

namespace scriptengine::detail {

SCRIPTENGINE_API Result<Value> NewHostFunctionObject(Runtime& runtime, const Offer& offer) {
  return offer.kind == Offer::Kind::StackFunction ? NewHostClosure<StackClosure>(runtime, offer)
                                                  : NewHostClosure<TypedClosure>(runtime, offer);
}

SCRIPTENGINE_API void FailCall(Runtime& runtime, Failure failure) { runtime.Fail(std::move(failure)); }

SCRIPTENGINE_API void PauseCall(Runtime& runtime) { runtime.state.pausing = true; }

SCRIPTENGINE_COLD SCRIPTENGINE_API void FailDestroyedCall(Runtime& runtime) {
  runtime.Fail(kDestroyedAtExit, ErrorKind::Usage);
}

SCRIPTENGINE_API Slot RescueAddress(Runtime& runtime, Slot address, std::string_view dying) {
  const Slot offset = address - ToSlot(dying.data());
  if (offset > dying.size()) return address;
  const String* copy = runtime.NewText(dying);
  return copy ? ToSlot(copy->Chars() + offset) : 0;
}

SCRIPTENGINE_API Slot ReturnText(Runtime& runtime, std::string_view text) { return ToSlot(runtime.NewText(text)); }

SCRIPTENGINE_NOINLINE SCRIPTENGINE_API void* TakeResultPlace(Runtime& runtime, void* otherwise) {
  void* place = std::exchange(runtime.structResult, nullptr);
  return place ? place : otherwise;
}

SCRIPTENGINE_NOINLINE SCRIPTENGINE_API Slot CopyToHeap(Runtime& runtime, const void* object, const Type& type) {
  runtime.heap.StepWithoutFinalizers();
  Userdata* copy = runtime.heap.NewUserdata(type.size, type.alignment);
  if (!copy) {
    runtime.OutOfMemory();
    return 0;
  }
  std::memcpy(copy->Data(), object, type.size);
  runtime.fresh = Value::Of(Tag::Userdata, copy);
  return ToSlot(copy);
}

SCRIPTENGINE_API const void* ReturnedObject(Slot slot) { return FromSlot<Userdata*>(slot)->Data(); }

SCRIPTENGINE_API Slot ReturnContainer(Runtime& runtime, void* moved, const Container& container) {
  return ToSlot<Object*>(HeldContainer::Make(runtime, container, moved));
}

SCRIPTENGINE_API void* ReturnedContainer(Slot slot) { return HeldContainer::Of(FromSlot<Object*>(slot)).address; }

SCRIPTENGINE_API Handle HoldFunction(Slot slot, const Callee*& callee) {
  auto* function = FromSlot<TypedFunction*>(slot);
  callee = function;
  return function->runtime->heap.Hold(function->AsValue());
}

SCRIPTENGINE_API Runtime& RuntimeOf(const Handle& handle) { return Runtime::Of(*handle.Owner()); }

SCRIPTENGINE_API std::shared_ptr<const std::string> ShareText(Runtime& runtime, std::string_view text) {
  return runtime.sharedText = std::make_shared<const std::string>(text);
}

SCRIPTENGINE_API void FailCallerOfHost(const Handle& callback, Failure failure) {
  if (callback.Owner()) RuntimeOf(callback).FailCallerOfHost(std::move(failure));
}

SCRIPTENGINE_API CallOutcome CallFromHost(const Callee& callee, const Slot* arguments) {
  Runtime& runtime = *callee.runtime;
  const Slot result = callee.entersScript ? callee.thunk(callee, arguments) : CallHostFunction(callee, arguments);
  return OutcomeOfCall(runtime, result);
}

// Pushes a result for a host that works with the stack, to which a const char* is a string.
inline int PushResult(Stack& stack, Runtime& runtime, const Type& type, Slot slot) {
  if (type.scalar == Scalar::Void) return 0;
  if (RefersToValue(type) && type.element->IsString()) {
    stack.PushString(CharactersAt(*type.element, FromSlot<const void*>(slot)));
  } else if (RefersToValue(type)) {
    return PushResult(stack, runtime, *type.element, LoadScalar(type.element->scalar, FromSlot<const void*>(slot)));
  } else if (!type.IsCharPointer() || !type.toConst) {
    StackAccess::Push(stack, ToValue(runtime, type, slot));
  } else {
    stack.PushString(FromSlot<const char*>(slot));
  }
  return 1;
}

// The first of the function's global names in the order of the alphabet, or nothing. A value has no name of its own.
SCRIPTENGINE_COLD inline std::string_view GlobalNameOf(const TypedFunction& function) {
  Heap& heap = function.runtime->heap;
  std::string_view first;
  heap.ForEach(heap.Globals(), [&](const Value& key, const Value& value) {
    if (key.tag != Tag::String || AsTypedFunction(value) != &function) return;
    if (first.empty() || AsString(key)->View() < first) first = AsString(key)->View();
  });
  return first;
}

// A script's call comes here only if some argument's type is not known before it runs.
inline Result<Slot> CallWithValues(TypedFunction& function, Stack& stack, std::size_t count) {
  Runtime& runtime = *function.runtime;
  const Signature& signature = *function.signature;
  const auto misuse = [&](const std::string& cause, std::string_view name = {}) {
    return Fail(ErrorKind::Runtime, Join(cause, " in a call of ", SignatureText(name, signature)));
  };
  if (count < signature.count || (count > signature.count && !signature.variadic)) {
    return misuse(Join("expected ", Plural(signature.count, "argument"), ", but got ", count));
  }
  if (signature.result->container) return misuse(kContainerResult);
  Slot slots[kMostSlots];
  Scalar types[kMostSlots];
  std::size_t used = 0;
  for (std::size_t index = 0; index < count; ++index) {
    if (used == kMostSlots) return misuse(Join("more than ", kMostSlots, " arguments"));
    const Value value = StackAccess::At(stack, static_cast<int>(index) + 1);
    if (index >= signature.count) {
      types[used] = VariadicFromValue(runtime, value, slots[used]);
      if (types[used++] != Scalar::Void) continue;
      return misuse(Join("argument ", index + 1, ": ", ValueText(runtime, value), " cannot go in '...'"));
    }
    const Type& type = *signature.parameters[index];
    if (!FromValue(runtime, value, type, Rules::Stack, slots + used)) {
      return misuse(Join("argument ", index + 1, ": ", MismatchText(runtime, value, type)));
    }
    if (type.kind == TypeKind::Pointer && slots[used] == 0 && runtime.names.IsNeverNull(*type.element)) {
      return misuse(Join("argument ", index + 1, ": ", NeverNullText(type)), GlobalNameOf(function));
    }
    types[used] = type.scalar;
    used += type.IsString() ? std::size_t{2} : std::size_t{1};
  }
  Slot result = 0;
  if (signature.variadic) {
    result = CallOutsideScript(function, [&] { return CallNative(function.address, signature, types, slots, used); });
  } else {
    result = function.entersScript ? function.thunk(function, slots) : CallHostFunction(function, slots);
  }
  if (runtime.state.failed) return runtime.TakeFailure();
  return result;
}

SCRIPTENGINE_API int TypedFunction::Call(Stack& stack) {
  const std::size_t count = ArgumentCount(stack, signature->variadic ? kMostSlots : signature->count);
  const Result<Slot> result = CallWithValues(*this, stack, count);
  return result ? PushResult(stack, *runtime, *signature->result, *result)
                : StackAccess::Raise(stack, result.Propagate());
}

}  // namespace scriptengine::detail
