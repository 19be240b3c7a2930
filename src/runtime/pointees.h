// Keeps the engine's strings, structs and buffers alive while a plain address points into them. A C function may give
// back any address inside its argument, so no type tells whose it is. Instead each object whose address a script may
// keep is listed here, and the collector looks up the words of whatever may hold such an address.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "support/memory.h"
#include "values/heap.h"

namespace scriptengine::detail {

class Pointees {
 public:
  explicit Pointees(Heap& heap) : heap_(heap), byEnd_(heap.GetMemory()), heldByHost_(heap.GetMemory()) {}

  // Being listed does not keep the object alive. The address just past its bytes counts as its own.
  void Add(Object* owner, const void* bytes, std::size_t size) {
    byEnd_.Insert(Word(bytes) + size, Pointee{Word(bytes), owner});
  }

  // Lists a string or a userdata, and ignores any other value.
  void Add(const Value& value) {
    if (value.tag == Tag::String) {
      Add(value.object, AsString(value)->Chars(), AsString(value)->length);
    } else if (Userdata* block = AsUserdata(value)) {
      Add(block, block->Data(), block->Size());
    }
  }

  bool Lists(const void* address) const { return OwnerOf(Word(address)) != nullptr; }

  // A script has written these bytes. If they are the host's, which the collector must not read later, whatever they
  // point into stays alive until a script writes there again.
  void NoteWrite(const void* bytes, std::size_t size) {
    if (Lists(bytes)) return;
    ForEachWord(bytes, size, [&](const void* place, std::uintptr_t word) { HoldFor(place, word); });
  }

  // Keeps what the address points into alive, until this is called for the same place again.
  SCRIPTENGINE_NOINLINE void HoldFor(const void* place, std::uintptr_t address) {
    if (Object* owner = OwnerOf(address)) {
      Object*& holder = heldByHost_.Insert(Word(place), nullptr);
      holder = owner;
    } else if (auto* held = heldByHost_.Find(Word(place))) {
      heldByHost_.Erase(held);
    }
  }

  // For the collector.

  SCRIPTENGINE_NOINLINE void MarkAddressesIn(const void* bytes, std::size_t size) const {
    ForEachWord(bytes, size, [&](const void*, std::uintptr_t word) { heap_.Mark(OwnerOf(word)); });
  }

  // Marks a value, and what it points into if it is a pointer or a returned struct.
  SCRIPTENGINE_NOINLINE void MarkThrough(const Value& value) const {
    heap_.Mark(value);
    if (value.tag == Tag::LightUserdata) heap_.Mark(OwnerOf(Word(value.pointer)));
    Userdata* block = AsUserdata(value);
    if (block && value.hostType != 0) MarkAddressesIn(block->Data(), block->Size());
  }

  void MarkWhatTheHostHolds() const {
    for (auto* held = heldByHost_.First(); held; held = heldByHost_.Next(held)) heap_.Mark(held->value);
  }

  void ForgetUnreached() {
    byEnd_.EraseIf([&](const auto& entry) { return !heap_.IsReached(entry.value.owner); });
  }

 private:
  struct Pointee {
    std::uintptr_t start;
    Object* owner;
  };

  static std::uintptr_t Word(const void* address) { return reinterpret_cast<std::uintptr_t>(address); }

  template <class Visit>
  static void ForEachWord(const void* bytes, std::size_t size, const Visit& visit) {
    for (std::size_t at = 0; at + sizeof(void*) <= size; at += sizeof(void*)) {
      std::uintptr_t word = 0;
      std::memcpy(&word, static_cast<const char*>(bytes) + at, sizeof word);
      visit(static_cast<const char*>(bytes) + at, word);
    }
  }

  SCRIPTENGINE_NOINLINE Object* OwnerOf(std::uintptr_t address) const {
    if (!byEnd_.First() || address < byEnd_.First()->value.start) return nullptr;
    const auto* found = byEnd_.FirstFrom(address);
    return found && found->value.start <= address ? found->value.owner : nullptr;
  }

  Heap& heap_;
  CountedMap<std::uintptr_t, Pointee> byEnd_;
  CountedMap<std::uintptr_t, Object*> heldByHost_;  // By the place that holds the address.
};

}  // namespace scriptengine::detail
