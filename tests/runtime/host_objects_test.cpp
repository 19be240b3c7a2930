// The table of host objects, against a plain list of them.
#include "runtime/host_objects.h"

#include <algorithm>

#include "ir/rig.h"

namespace ir_test {
namespace {

struct Large {
  char bytes[300];
};

TEST_CASE("the table of host objects finds what overlaps, and does not keep its records alive") {
  Rig rig(Kind::Interpreter);
  HostObjects& table = *HostObjects::Of(*rig.runtime);
  static char place[4000];
  Random random(1);
  const auto anyObject = [&] {
    const Type* types[] = {TypeOf<char>(), TypeOf<double>(), TypeOf<Large>()};
    const Type& type = *random.From(types);
    return HostObject(place + random.Below(sizeof place - sizeof(Large)), type);
  };
  std::vector<HostEntry*> kept;
  for (int count = 0; count < 400; ++count) {
    auto* entry = RecordPages::Of(rig.heap)->NewRecord<HostEntry>(nullptr);
    const HostObject object = anyObject();
    table.Add(*entry, object.Pointer(), object);
    if (random.OneIn(2)) continue;
    kept.push_back(entry);
    rig.runtime->roots.Push(entry);
  }
  CHECK(table.Size() == 400);
  rig.heap.Collect();
  CHECK(table.Size() == kept.size());
  for (HostEntry* entry : kept) {
    CHECK(table.FindAt(entry->host, [&](const HostEntry& found) { return &found == entry; }) == entry);
    const HostObject object = anyObject();
    std::ptrdiff_t found = 0;
    table.ForEachOverlapping(object, [&](const HostEntry&) { ++found; });
    CHECK(found == std::count_if(kept.begin(), kept.end(), [&](auto* other) { return other->whole.Overlaps(object); }));
  }
}

}  // namespace
}  // namespace ir_test
