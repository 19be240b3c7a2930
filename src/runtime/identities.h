// The functions by which a saved game names the host's objects, and finds them again. Only a host that calls
// RegisterIdentity has this table.
#pragma once

#include <cstdint>
#include <memory>

#include "runtime/host_call.h"
#include "runtime/host_objects.h"
#include "runtime/typed_function.h"
#include "support/optional.h"

namespace scriptengine::detail {

// Its two functions run the host's code, and leave a failure pending.
struct Identity {
  std::int64_t IdOf(const void* object) const {
    const Slot argument = ToSlot(object);
    return FromSlot<std::int64_t>(CallHostFunction(*toId, &argument));
  }

  // Null if it is gone.
  void* ObjectOf(std::int64_t id, std::shared_ptr<void>& owner) const {
    const Slot arguments[] = {ToSlot(id), ToSlot(&owner)};
    return FromSlot<void*>(CallHostFunction(*toObject, arguments));
  }

  const Type* type;
  TypedFunction* toId;
  TypedFunction* toObject;
};

class Identities final : public Native {
 public:
  explicit Identities(Memory& memory) : all_(memory) { role = static_cast<std::uint8_t>(Role::Identities); }

  void Trace(Heap& heap) override {
    for (const Identity& identity : all_) {
      heap.Mark(identity.toId);
      heap.Mark(identity.toObject);
    }
  }

  // The caller keeps the two functions alive. False if there is no memory.
  static bool Add(Runtime& runtime, const Identity& added) {
    Identities* table = Of(runtime);
    if (!table) {
      if (!(table = runtime.heap.New<Identities>(runtime.heap.GetMemory()))) return false;
      runtime.anchors.push_back(table);
    }
    for (Identity& known : table->all_) {
      if (!SameType(*known.type, *added.type)) continue;
      known = added;
      return true;
    }
    table->all_.push_back(added);
    return true;
  }

  // That of the class itself, or else of its nearest base that has one.
  static Optional<Identity> Find(const Runtime& runtime, const Type& type) {
    const Identities* table = Of(runtime);
    if (!table) return {};
    Optional<Identity> nearest;
    for (const Identity& identity : table->all_) {
      if (runtime.types.Converts(type, *identity.type) &&
          (!nearest || runtime.types.Derives(*identity.type, *nearest->type)))
        nearest = identity;
    }
    return nearest;
  }

 private:
  static Identities* Of(const Runtime& runtime) {
    for (Object* anchor : runtime.anchors) {
      if (RoleOf(Value::Of(Tag::Userdata, anchor)) == Role::Identities) return static_cast<Identities*>(anchor);
    }
    return nullptr;
  }

  Vector<Identity> all_;
};

}  // namespace scriptengine::detail
