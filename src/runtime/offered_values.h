// Turns an Offer into the value that the engine stores under its name.
#pragma once

#include <cstddef>

#include "binding/native_call.h"
#include "binding/offer.h"
#include "runtime/closure.h"
#include "runtime/convert.h"

namespace scriptengine::detail {

template <class Made>
Result<Value> NewHostClosure(Runtime& runtime, const Offer& offer) {
  Heap& heap = runtime.heap;
  const std::size_t size = Closure::BlockSize(*offer.closure);
  void* block = heap.AllocateBytes(size);
  Made* made = block ? heap.New<Made>(offer, runtime) : nullptr;
  if (!made) {
    heap.GetMemory().Release(block, size);
    return heap.GetMemory().Exhausted();
  }
  Result<Value> result = Value::Of(Tag::Function, made);
  const Heap::Pin pin(heap, *result);  // The constructor may use the engine.
  heap.GetReporter().Guard().Call([&] { made->kept.Construct(*offer.closure, block, FromSlot<void*>(offer.bits)); },
                                  [&](Failure failure) { result = std::move(failure); });
  made->Bind();
  return result;
}

inline TypedFunction* NewHostFunction(Runtime& runtime, const Offer& offer) {
  if (offer.variadicCompiler) runtime.variadicCompiler = offer.variadicCompiler;
  return runtime.heap.New<TypedFunction>(offer.callee, runtime);
}

inline Result<Value> NewStackFunction(Heap& heap, CodeAddress address) {
  Object* function = heap.NewClosure(reinterpret_cast<CFunction>(address), 0);
  if (!function) return heap.GetMemory().Exhausted();
  return Value::Of(Tag::Function, function);
}

inline Variable* NewHostVariable(Heap& heap, const Offer& offer) {
  Variable* variable = heap.New<Variable>(heap.GetMemory());
  if (!variable) return nullptr;
  const Type& type = Runtime::Of(heap).types.Own(*offer.type);
  Runtime::Of(heap).types.NoteAlignment(type);
  variable->bytes = FromSlot<char*>(offer.bits);
  variable->size = type.size;
  variable->readOnly = offer.readOnly;
  variable->layout = {Shape::One, &type};
  if (type.kind == TypeKind::Array)
    variable->layout = {type.element->isCharacter ? Shape::Text : Shape::Array, type.element};
  return variable;
}

// The value is not rooted: store it before anything else is allocated.
SCRIPTENGINE_NOINLINE inline Result<Value> ValueOfOffer(Runtime& runtime, const Offer& offer) {
  Heap& heap = runtime.heap;
  Value value;
  switch (offer.kind) {
    case Offer::Kind::Null: return Fail(ErrorKind::Usage, "it is null");
    case Offer::Kind::Nothing: return Value();
    case Offer::Kind::Number: return NumberValue(offer.type->scalar, offer.bits);
    case Offer::Kind::Address:
      return ToValue(runtime, runtime.types.PointerTo(*offer.type, offer.readOnly), offer.bits);
    case Offer::Kind::Held:
      if (const Handle& handle = *FromSlot<const Handle*>(offer.bits); handle.Owner() == &heap)
        return handle.Get()->value;
      return Fail(ErrorKind::Usage, "the handle is empty or belongs to another engine");
    case Offer::Kind::StackFunction:
      return offer.closure ? offer.closure->adopt(runtime, offer) : NewStackFunction(heap, offer.callee.address);
    case Offer::Kind::Function:
      runtime.types.NoteAlignments(*offer.callee.signature);
      if (offer.closure) return offer.closure->adopt(runtime, offer);
      if (!offer.callee.thunk && !kNativeCallsKnown) {
        return Fail(ErrorKind::Usage, "variadic functions cannot be called on this platform");
      }
      value = Value::Of(Tag::Function, NewHostFunction(runtime, offer));
      break;
    case Offer::Kind::Text:
      value = Value::Of(Tag::String, heap.Intern({FromSlot<const char*>(offer.bits), offer.length}));
      break;
    case Offer::Kind::Variable: value = Value::Of(Tag::Userdata, NewHostVariable(heap, offer)); break;
  }
  if (!value.object) return heap.GetMemory().Exhausted();
  return value;
}

}  // namespace scriptengine::detail
