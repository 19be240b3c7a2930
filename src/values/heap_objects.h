// Makes and frees the heap's objects. An object is whole before the collector gets it, since the next allocation may
// scan it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>

#include "support/config.h"
#include "values/heap.h"

namespace scriptengine::detail {

SCRIPTENGINE_COLD SCRIPTENGINE_API bool Heap::Open() {
  main_.shade = finalizers.thread.shade = Shade::Gray;
  bool opened = strings.Open() && Reserve(main_, 32) && Reserve(finalizers.thread, 8);
  const auto keep = [&opened](auto*& place, auto* object) {
    place = object;
    opened = object != nullptr;
  };
  if (opened) keep(main_.globals, NewTable());
  if (opened) keep(registry, NewTable());
  if (opened) keep(outOfMemory_, Intern("out of memory"));
  for (std::size_t at = 0; opened && at < eventNames_.size(); ++at) keep(eventNames_[at], Intern(kMetamethodNames[at]));
  if (!opened) {
    Close();
    return false;
  }
  collector.Start();
  return true;
}

SCRIPTENGINE_COLD SCRIPTENGINE_API void Heap::MarkRoots() {
  collector.ScanThread(main_);
  collector.ScanThread(finalizers.thread);
  Mark(owner);
  Mark(records);
  Mark(registry);
  Mark(outOfMemory_);
  Mark(calls.Thrown());
  for (String* name : eventNames_) Mark(name);
  for (Table* metatable : sharedMetatables_) Mark(metatable);
  for (const Root* root = roots_; root; root = root->next) Mark(root->value);
  for (const Pin* pin = pins_; pin; pin = pin->previous_) Mark(pin->value_);
}

SCRIPTENGINE_COLD SCRIPTENGINE_API void Heap::Close() {
  finalizers.RunAll();

  // Handles die first, so that the destructors below find the engine closed.
  while (Root* root = roots_) {
    roots_ = root->next;
    root->heap = nullptr;
    root->value = Value();
    root->link = nullptr;
  }
  owner = records = nullptr;
  collector.FreeAll();

  ReleaseSlots(main_);
  ReleaseSlots(finalizers.thread);
  strings.Close();
  main_.globals = finalizers.thread.globals = registry = nullptr;
  outOfMemory_ = nullptr;
  eventNames_ = {};
  sharedMetatables_ = {};
}

SCRIPTENGINE_API Handle Heap::Hold(Value value) {
  Root* root = nullptr;
  const auto make = [&] { root = new Root{this, value, 1, roots_, &roots_}; };
  if (!WithinSystemMemory(make)) {
    MemoryReserve::Spend();
    make();
  }
  if (roots_) roots_->link = &root->next;
  roots_ = root;
  return Handle(root);
}

SCRIPTENGINE_API void ReleaseRoot(Root* root) {
  if (--root->handles > 0) return;
  if (root->link) {
    *root->link = root->next;
    if (root->next) root->next->link = root->link;
  }
  delete root;
}

SCRIPTENGINE_COLD SCRIPTENGINE_API void* Heap::CollectAndAllocate(std::size_t bytes) {
  if (forcedCollections_ > 0) --forcedCollections_;
  // A C function goes on after a refusal, although it is bound to fail. More collections would only make that slow.
  if (calls.Failing() && refusedAtDepth_ > 0 && calls.Depth() >= refusedAtDepth_) return memory_.Allocate(bytes);
  void* block = memory_.CollectAndAllocate(bytes);
  refusedAtDepth_ = block ? 0 : calls.Depth();
  return block;
}

template <class T, class... Arguments>
T* Heap::Make(std::size_t bytes, Arguments&... arguments) {
  void* block = AllocateBytes(bytes);
  if (!block) return nullptr;
  T* object = ::new (block) T(arguments...);
  collector.Add(object);
  return object;
}

SCRIPTENGINE_API void Heap::AddNative(Native* native, void* block, std::size_t bytes) {
  native->objectWord = static_cast<std::uint32_t>(bytes);
  native->blockOffset_ = static_cast<std::uint32_t>(reinterpret_cast<char*>(native) - static_cast<char*>(block));
  collector.Add(native);
}

SCRIPTENGINE_API String* Heap::Intern(std::string_view text, std::uint32_t hash) {
  if (String* known = strings.Find(text, hash)) {
    collector.Revive(known);
    return known;
  }
  auto* string = Make<String>(sizeof(String) + text.size() + 1);
  if (!string) return nullptr;
  string->objectWord = hash;
  string->length = text.size();
  char* chars = reinterpret_cast<char*>(string + 1);
  chars[text.copy(chars, text.size())] = '\0';
  strings.Add(string);
  return string;
}

SCRIPTENGINE_NOINLINE SCRIPTENGINE_API Userdata* Heap::NewUserdata(std::size_t bytes, std::size_t alignment) {
  if (bytes > SIZE_MAX / 2) return nullptr;
  const std::size_t slack = alignment > alignof(std::max_align_t) ? alignment : 0;
  auto* userdata = Make<Userdata>(Userdata::DataOffset() + slack + bytes);
  if (!userdata) return nullptr;
  userdata->objectWord = static_cast<std::uint32_t>(slack);
  userdata->bytes = bytes;
  userdata->environment = Globals();
  std::memset(userdata->Data(), 0, bytes);
  return userdata;
}

SCRIPTENGINE_API CClosure* Heap::NewClosure(CFunction function, std::uint32_t upvalues) {
  auto* closure = Make<CClosure>(sizeof(CClosure) + upvalues * sizeof(Value));
  if (!closure) return nullptr;
  closure->function = function;
  closure->environment = Globals();
  closure->objectWord = upvalues;
  std::uninitialized_fill_n(closure->Upvalues(), upvalues, Value());
  return closure;
}

SCRIPTENGINE_NOINLINE SCRIPTENGINE_API Thread* Heap::NewThread() {
  auto* thread = Make<Thread>(sizeof(Thread), *this);
  if (thread) thread->globals = Globals();
  return thread;
}

SCRIPTENGINE_API std::size_t Heap::BytesOf(const Object* object) {
  switch (object->objectKind) {
    case ObjectKind::String: return sizeof(String) + static_cast<const String*>(object)->length + 1;
    case ObjectKind::Table: return static_cast<const Table*>(object)->Bytes();
    case ObjectKind::Closure: return sizeof(CClosure) + object->objectWord * sizeof(Value);
    case ObjectKind::Userdata:
      return Userdata::DataOffset() + object->objectWord + static_cast<const Userdata*>(object)->Size();
    case ObjectKind::Thread: return sizeof(Thread) + static_cast<const Thread*>(object)->Capacity() * sizeof(Value);
    case ObjectKind::Record: return sizeof(Record) + (object->layout ? object->layout->size : 0);
    case ObjectKind::Array: return sizeof(Array);  // Its references are counted as they are scanned.
    case ObjectKind::Native: break;
  }
  return object->objectWord;
}

SCRIPTENGINE_API void Heap::Free(Object* object) {
  switch (object->objectKind) {
    case ObjectKind::String: strings.Remove(static_cast<String*>(object)); break;
    case ObjectKind::Table: {
      auto* table = static_cast<Table*>(object);
      memory_.Release(table->array, table->arraySize * sizeof(Value));
      memory_.Release(table->nodes, table->nodeCount * sizeof(TableNode));
      return memory_.Release(table, sizeof(Table));
    }
    case ObjectKind::Thread: {
      auto* thread = static_cast<Thread*>(object);
      ReleaseSlots(*thread);
      return memory_.Release(thread, sizeof(Thread));
    }
    case ObjectKind::Native: {
      auto* native = static_cast<Native*>(object);
      const Block block{memory_, reinterpret_cast<char*>(native) - native->blockOffset_, native->objectWord};
      return DestroyVirtual(*native);
    }
    default: break;
  }
  memory_.Release(object, BytesOf(object));
}

}  // namespace scriptengine::detail
