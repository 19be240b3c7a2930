// The objects that have a __gc handler. Each is watched until the collector finds it unreachable, and is then due.
#pragma once

#include <cstddef>

#include "values/thread.h"

namespace scriptengine::detail {

class Finalizers {
 public:
  explicit Finalizers(Heap& heap) : thread(heap), heap_(heap) {}

  // The object is safe during it. False if there is no memory.
  bool Watch(const Value& object);

  // For the collector. The first makes the unreached objects due, or all of them. The second marks the objects that are
  // due, and gives the bytes of their entries.
  void MakeDue(bool all);
  std::size_t MarkDue();
  bool AreDue() const { return due_ != nullptr; }

  // Runs at most that many of those that are due, if the host's code may run now.
  void RunSome(std::size_t most);
  // Runs the finaliser of every object, reachable or not.
  void RunAll();

  // Finalisers have a thread of their own, so that they never move the slots of a running one.
  Thread thread;
  bool isBlocked = false;  // One is running, or the host's code may not run at this place.

 private:
  struct Entry {
    Entry* next;
    Value object;
  };

  void Run(std::size_t most);
  void DropFirstDue();

  Heap& heap_;
  Entry* watched_ = nullptr;  // The newest first.
  Entry* due_ = nullptr;
};

}  // namespace scriptengine::detail
