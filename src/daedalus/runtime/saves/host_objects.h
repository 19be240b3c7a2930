// Asks the host for the objects that a saved game names by their ids.
#pragma once

#include <memory>
#include <string>

#include "daedalus/runtime/migration/changes.h"
#include "daedalus/runtime/saves/saved_game.h"
#include "runtime/identities.h"
#include "support/optional.h"

namespace scriptengine::detail::daedalus {

// The record for the object, or the null reference if the object is gone or is no longer of that class. Null leaves a
// failure pending. A struct of a bound class is taken as const, so that scripts gain nothing if the load fails.
inline Record* FindHostObject(State& state, const SavedHostObject& saved, const Type& type) {
  Runtime& runtime = state.runtime;
  const Optional<Identity> identity = Identities::Find(runtime, type);
  if (!identity) {
    runtime.Fail(Join("the save names one of the host's objects, but its class has no identity; call RegisterIdentity<",
                      TypeText(type), "> before Load"),
                 ErrorKind::Usage);
    return nullptr;
  }
  std::shared_ptr<void> owner;
  void* const address = identity->ObjectOf(saved.id, owner);
  if (runtime.state.failed) return nullptr;
  const HostObject object = address && !SameType(*identity->type, type)
                                ? MostDerived(runtime.types, {address, *identity->type})
                                : HostObject(address, *identity->type);
  if (!address || !runtime.types.Converts(*object.type, type)) return state.null;
  auto* record = static_cast<Record*>(Wrap(state, object.Pointer(), *object.type, true));
  if (record && IsRegistered(*record)) Share(state, *static_cast<HostEntry*>(record), owner, saved.isWeak);
  const Pinned pinned(runtime.heap, record);
  owner.reset();  // That may destroy it.
  return record;
}

// It runs the host's code. A failure is left pending.
inline void FindHostObjects(const SavedGame& game, Changes& changes) {
  State& state = changes.state;
  for (const SavedHostObject& saved : game.hostObjects) {
    if (changes.Failed()) return;
    Record* record = state.null;
    if (saved.ofClass) {
      const Symbol* now = changes.SuccessorOf(*saved.ofClass);
      if (!now) continue;  // It is lost, as any object of a class that is gone.
      if (!ShapeOf(*now).host)
        return state.runtime.Fail(Join("the save has an object of ", Quote(now->Name()),
                                       " in one of the host's structs; bind that class before Load"),
                                  ErrorKind::Usage);
      record = FindHostObject(state, saved, *ShapeOf(*now).host);
      if (record && record->layout != &ShapeOf(*now)) record = state.null;
    } else if (const NamedType* named = state.runtime.names.Find(saved.className);
               named && named->facts.isClass && state.seesHostClasses) {
      record = FindHostObject(state, saved, *named->type);
    } else {
      changes.Lose(std::string(saved.className), nullptr, "the program no longer has such a class of the host's",
                   "each object");
    }
    if (record) changes.Replace(*saved.standIn, *record);
  }
}

}  // namespace scriptengine::detail::daedalus
