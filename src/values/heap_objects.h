// Makes and frees the heap's objects. An object is whole before it is linked, since the next allocation may scan it.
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

constexpr std::size_t kFewestBuckets = 128;

SCRIPTENGINE_COLD SCRIPTENGINE_API bool Heap::Open() {
  main_.shade = finalizerThread_.shade = Shade::Gray;
  ResizeBuckets(kFewestBuckets);
  bool opened = buckets_ && Reserve(main_, 32) && Reserve(finalizerThread_, 8);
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
  liveBytes_ = memory_.Used();
  EndCycle();
  return true;
}

SCRIPTENGINE_API void Heap::FinalizeAll() {
  // A finaliser may make objects that have finalisers, perhaps without end.
  constexpr int kMostRounds = 100;
  for (int round = 0; round < kMostRounds && (watched_ || due_); ++round) {
    QueueFinalizers(true);
    RunFinalizers(SIZE_MAX);
  }
  QueueFinalizers(true);
  while (due_) memory_.Release(std::exchange(due_, due_->next), sizeof(Finalizer));
}

SCRIPTENGINE_API void Heap::Close() {
  FinalizeAll();

  // Handles die first, so that the destructors below find the engine closed.
  while (Root* root = roots_) {
    roots_ = root->next;
    root->heap = nullptr;
    root->value = Value();
    root->link = nullptr;
  }
  collecting_ = true;
  phase_ = Phase::Idle;
  threshold_ = SIZE_MAX;
  owner = nullptr;
  while (objects_) Free(std::exchange(objects_, objects_->nextObject));
  collecting_ = false;

  ReleaseSlots(main_);
  ReleaseSlots(finalizerThread_);
  memory_.Release(std::exchange(buckets_, nullptr), std::exchange(bucketCount_, 0) * sizeof(void*));
  main_.globals = finalizerThread_.globals = registry = nullptr;
  gray_ = grayAgain_ = weak_ = nullptr;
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
  if (fault_ && refusedAtDepth_ > 0 && depth_ >= refusedAtDepth_) return memory_.Allocate(bytes);
  void* block = memory_.CollectAndAllocate(bytes);
  refusedAtDepth_ = block ? 0 : depth_;
  return block;
}

SCRIPTENGINE_API void Heap::Link(Object* object) {
  object->shade = white_;
  object->nextObject = std::exchange(objects_, object);
}

template <class T, class... Arguments>
T* Heap::Make(std::size_t bytes, Arguments&... arguments) {
  void* block = AllocateBytes(bytes);
  if (!block) return nullptr;
  T* object = ::new (block) T(arguments...);
  Link(object);
  return object;
}

SCRIPTENGINE_API void Heap::Adopt(Native* native, void* block, std::size_t bytes) {
  native->objectWord = static_cast<std::uint32_t>(bytes);
  native->blockOffset_ = static_cast<std::uint32_t>(reinterpret_cast<char*>(native) - static_cast<char*>(block));
  Link(native);
}

SCRIPTENGINE_API String* Heap::Intern(std::string_view text, std::uint32_t hash) {
  for (String* known = buckets_[hash & (bucketCount_ - 1)]; known; known = known->nextInBucket) {
    if (known->Hash() != hash || !SameText(known->View(), text)) continue;
    if (known->shade < Shade::Gray) known->shade = white_;  // It may be garbage that the sweep has yet to reach.
    return known;
  }
  auto* string = Make<String>(sizeof(String) + text.size() + 1);
  if (!string) return nullptr;
  string->objectWord = hash;
  string->length = text.size();
  char* chars = reinterpret_cast<char*>(string + 1);
  chars[text.copy(chars, text.size())] = '\0';
  string->nextInBucket = std::exchange(buckets_[hash & (bucketCount_ - 1)], string);
  if (++stringCount_ > bucketCount_) ResizeBuckets(bucketCount_ * 2);
  return string;
}

// Never collects. If memory is refused the old buckets serve on.
SCRIPTENGINE_NOINLINE SCRIPTENGINE_API void Heap::ResizeBuckets(std::size_t count) {
  auto** resized = static_cast<String**>(memory_.Allocate(count * sizeof(void*)));
  if (!resized) return;
  std::uninitialized_fill_n(resized, count, nullptr);
  for (std::size_t at = 0; at < bucketCount_; ++at) {
    while (String* string = buckets_[at]) {
      buckets_[at] = string->nextInBucket;
      string->nextInBucket = std::exchange(resized[string->Hash() & (count - 1)], string);
    }
  }
  memory_.Release(std::exchange(buckets_, resized), std::exchange(bucketCount_, count) * sizeof(void*));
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
    case ObjectKind::Native: break;
  }
  return object->objectWord;
}

SCRIPTENGINE_API void Heap::Free(Object* object) {
  switch (object->objectKind) {
    case ObjectKind::String: {
      auto* string = static_cast<String*>(object);
      String** link = &buckets_[string->Hash() & (bucketCount_ - 1)];
      while (*link != string) link = &(*link)->nextInBucket;
      *link = string->nextInBucket;
      --stringCount_;
      break;
    }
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
      return native->~Native();
    }
    case ObjectKind::Closure:
    case ObjectKind::Userdata: break;
  }
  memory_.Release(object, BytesOf(object));
}

}  // namespace scriptengine::detail
