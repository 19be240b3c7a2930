// Copies lists and maps to and from the host's std::vector and maps. Their types have been checked with Crosses. A
// function that fails leaves the failure pending, and names `place`.
#pragma once

#include <cstddef>
#include <cstdint>

#include "daedalus/runtime/host_values.h"
#include "runtime/held_container.h"

namespace scriptengine::detail::daedalus {

// The copy is safe until the next object is made.
inline Object* ContainerFromHost(State& state, const Container& from, const void* address, const TypeInfo& type,
                                 const Symbol& place);

// As FromHost, for any type.
SCRIPTENGINE_ALWAYS_INLINE Slot ValueFromHost(State& state, const Type& from, const Slot* slots, DataType type,
                                              const Symbol& place) {
  if (!IsContainer(type)) return FromHost(state, from, slots, type, place);
  return ToSlot(
      ContainerFromHost(state, *ContainerOf(from, Toward::Script), FromSlot<void*>(*slots), type.Info(), place));
}

inline Object* ContainerFromHost(State& state, const Container& from, const void* address, const TypeInfo& type,
                                 const Symbol& place) {
  Runtime& runtime = state.runtime;
  Object* copy = NewContainer(state, type);
  if (!copy) return nullptr;
  const Pinned pinned(runtime.heap, copy);
  auto add = [&](const Slot* keySlots, const Slot* itemSlots) {
    const Slot key = type.key ? FromHost(state, *from.key, keySlots, DataType(*type.key), place) : 0;
    const Pinned pinnedKey(runtime.heap, type.key && IsCollected(type.key->id) ? FromSlot<Object*>(key) : nullptr);
    const Slot item = ValueFromHost(state, *from.item, itemSlots, DataType(*type.item), place);
    if (runtime.state.failed) return false;
    return type.key ? SetEntry(state, *static_cast<Map*>(copy), key, item)
                    : AddItem(state, *static_cast<List*>(copy), item);
  };
  from.forEach(
      address,
      [](void* context, const Slot* key, const Slot* item) {
        return (*static_cast<decltype(add)*>(context))(key, item);
      },
      &add);
  runtime.fresh = Value::Of(Tag::Userdata, copy);
  return runtime.state.failed ? nullptr : copy;
}

// Fills the host's containers. One list may occur in another many times, so their size is held to the engine's limit.
class HostCopier {
 public:
  HostCopier(State& state, const Symbol& place)
      : state_(state), runtime_(state.runtime), place_(place), effort_(state.runtime) {}

  void Fill(void* address, const Container& to, Object* from, DataType type) {
    if (to.IsSmartPointer()) return UnwrapSmartPointer(state_, from, to, address, place_);
    if (type == TypeId::List) {
      const List& list = *static_cast<List*>(from);
      for (std::int32_t index = 0; index < list.length && !runtime_.state.failed; ++index) {
        Add(address, to, type, 0, ItemAt(list, index));
      }
      return;
    }
    const Map& map = *static_cast<Map*>(from);
    for (std::int32_t entry = map.first; entry < map.end && !runtime_.state.failed; ++entry) {
      if (IsLive(map, entry)) Add(address, to, type, KeyAt(map, entry), ItemAt(map, entry));
    }
  }

 private:
  void Add(void* address, const Container& to, DataType type, Slot key, Slot item) {
    Slot keySlots[2] = {};
    Slot itemSlots[2] = {};
    if (to.key) Write(keySlots, *to.key, type.Key(), key);
    Write(itemSlots, *to.item, type.Item(), item);
    const std::size_t most = runtime_.options.limits.memoryBytes;
    if (bytes_ > most) {
      runtime_.Fail(
          Join(Quote(place_.Name()), ": the host's copy would be too large (limits.memoryBytes is ", most, ")"),
          ErrorKind::Limit);
    }
    if (runtime_.state.failed || !effort_.Add(1)) return;
    void* inner = to.add(address, keySlots, itemSlots);
    if (inner) Fill(inner, *to.item->container, FromSlot<Object*>(item), type.Item());
  }

  void Write(Slot* slots, const Type& to, DataType type, Slot value) {
    bytes_ += to.size;
    if (type == TypeId::String) {
      slots[0] = ToSlot(StringIn(value).Chars());
      slots[1] = StringIn(value).length;
      bytes_ += slots[1];
    } else if (type == TypeId::Value) {
      slots[0] = value;
    } else if (type == TypeId::Reference && !to.container) {
      slots[0] = ToSlot(Unwrap(state_, FromSlot<Object*>(value), to));
    } else if (!IsCollected(type)) {
      slots[0] = NumberFor(runtime_, to.scalar, HostScalarFor(type), value, place_);
    }
  }

  State& state_;
  Runtime& runtime_;
  const Symbol& place_;
  Effort effort_;
  std::uint64_t bytes_ = 0;
};

// The copy is safe until the next object is made.
SCRIPTENGINE_NOINLINE inline Object* ContainerToHost(State& state, const Container& to, Object* from,
                                                     const TypeInfo& type, const Symbol& place) {
  const Pinned pinned(state.runtime.heap, from);
  HeldContainer* held = HeldContainer::Make(state.runtime, to, nullptr);
  if (!held) return nullptr;
  held->source = from;
  HostCopier(state, place).Fill(held->address, to, from, DataType(type));
  if (state.runtime.state.failed) held->Free();
  return held;
}

// As ToHost, for any type.
SCRIPTENGINE_ALWAYS_INLINE Slot ValueToHost(State& state, DataType type, const Symbol& place, Slot value,
                                            const Type& to) {
  if (!to.container) return ToHost(state, type, place, value, to);
  return ToSlot(ContainerToHost(state, *to.container, FromSlot<Object*>(value), type.Info(), place));
}

// For compiled code.
inline void* AddressOfHeld(Object* held) { return HeldContainer::Of(held).address; }
inline void FreeHeld(Object* held) { HeldContainer::Of(held).Free(); }

}  // namespace scriptengine::detail::daedalus
