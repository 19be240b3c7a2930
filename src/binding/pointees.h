// Keeps the engine's strings, structs and buffers alive while a plain address points into them. A C function may give
// back any address inside its argument, so no type tells whose it is. Instead each object whose address a script may
// keep is listed here, and the collector looks up the words of whatever may hold such an address.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <map>
#include <utility>

#include "support/memory.h"
#include "values/heap.h"

namespace scriptengine::detail {

class Pointees {
 public:
  explicit Pointees(Heap& heap) : heap_(heap), byEnd_(heap.GetMemory()), heldByHost_(heap.GetMemory()) {}

  // Being listed does not keep the object alive. The address just past its bytes counts as its own.
  void Add(Object* owner, const void* bytes, std::size_t size) {
    byEnd_.try_emplace(Word(bytes) + size, Pointee{Word(bytes), owner});
  }

  // Lists a string or a userdata, and ignores any other value.
  void Add(const Value& value) {
    if (value.tag == Tag::String) {
      Add(value.object, AsString(value)->Chars(), AsString(value)->length);
    } else if (value.tag == Tag::Userdata && !AsNative(value)) {
      auto* block = static_cast<Userdata*>(value.object);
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
  void HoldFor(const void* place, std::uintptr_t address) {
    if (Object* owner = OwnerOf(address)) {
      heldByHost_[Word(place)] = owner;
    } else {
      heldByHost_.erase(Word(place));
    }
  }

  // For the collector.

  void MarkAddressesIn(const void* bytes, std::size_t size) const {
    ForEachWord(bytes, size, [&](const void*, std::uintptr_t word) { heap_.Mark(OwnerOf(word)); });
  }

  // Marks a value, and what it points into if it is a pointer or a returned struct.
  void MarkThrough(const Value& value) const {
    heap_.Mark(value);
    if (value.tag == Tag::LightUserdata) heap_.Mark(OwnerOf(Word(value.pointer)));
    if (value.tag == Tag::Userdata && value.hostType != 0 && !AsNative(value)) {
      auto* block = static_cast<Userdata*>(value.object);
      MarkAddressesIn(block->Data(), block->Size());
    }
  }

  void MarkWhatTheHostHolds() const {
    for (const auto& held : heldByHost_) heap_.Mark(held.second);
  }

  void ForgetUnreached() {
    for (auto entry = byEnd_.begin(); entry != byEnd_.end();) {
      entry = heap_.IsReached(entry->second.owner) ? std::next(entry) : byEnd_.erase(entry);
    }
  }

 private:
  struct Pointee {
    std::uintptr_t start;
    Object* owner;
  };

  template <class T>
  using ByAddress = std::map<std::uintptr_t, T, std::less<>, ContainerAllocator<std::pair<const std::uintptr_t, T>>>;

  static std::uintptr_t Word(const void* address) { return reinterpret_cast<std::uintptr_t>(address); }

  template <class Visit>
  static void ForEachWord(const void* bytes, std::size_t size, const Visit& visit) {
    for (std::size_t at = 0; at + sizeof(void*) <= size; at += sizeof(void*)) {
      std::uintptr_t word = 0;
      std::memcpy(&word, static_cast<const char*>(bytes) + at, sizeof word);
      visit(static_cast<const char*>(bytes) + at, word);
    }
  }

  Object* OwnerOf(std::uintptr_t address) const {
    if (byEnd_.empty() || address < byEnd_.begin()->second.start) return nullptr;
    const auto found = byEnd_.lower_bound(address);
    return found != byEnd_.end() && found->second.start <= address ? found->second.owner : nullptr;
  }

  Heap& heap_;
  ByAddress<Pointee> byEnd_;
  ByAddress<Object*> heldByHost_;  // By the place that holds the address.
};

}  // namespace scriptengine::detail
