// What a record of a registered class holds in place of fields: the share that scripts have in the host's object.
#pragma once

#include <memory>

#include "values/heap.h"

namespace scriptengine::detail::daedalus {

// All the records of one object and of those inside it share one. It is an object of its own, so that the host's
// destructor does not run while the collector is at work on a page of records.
class Owner final : public Native {
 public:
  bool HasExpired() const { return !strong && weak.expired(); }

  std::shared_ptr<void> strong;  // Empty if the host has given only a std::weak_ptr.
  std::weak_ptr<void> weak;
};

struct HostShare {
  Object* owner;  // Null if the object is borrowed.
  // The first word of a polymorphic object, as it was when its class was found out. An object that needed no Forget may
  // since have made way for one of another class.
  const void* table;
  std::size_t baseCount;  // HostTypes::BaseCount at that time.
};

inline HostShare& ShareOf(const Record& record) { return *reinterpret_cast<HostShare*>(record.fields); }
inline Owner* OwnerOf(const Record& record) { return static_cast<Owner*>(ShareOf(record).owner); }

// Whether it is the null reference, or its object has been forgotten or has died.
inline bool IsNull(Object* reference) {
  return !reference->layout || ((reference->recordFlags & kIsWeak) && OwnerOf(Record::Of(reference))->HasExpired());
}

}  // namespace scriptengine::detail::daedalus
