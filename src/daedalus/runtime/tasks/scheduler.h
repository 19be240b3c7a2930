// A module's clock, and the order in which its tasks become due. A task that has not ended is in exactly one of the
// lists and trees here, and that keeps it alive. The links lie in the task, so nothing here takes memory or can fail.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "binding/arithmetic.h"
#include "runtime/coroutine.h"
#include "support/search_tree.h"

namespace scriptengine::detail::daedalus {

// The part of a task that the scheduler works on. In a list, `left` and `right` are its neighbours.
struct Scheduled : CoroutineBase, SearchTree::Node {
  enum class Place : std::uint8_t { Nowhere, List, Sleeping, Blocked };

  union {
    double due = 0;
    std::int64_t awaited;  // While it is blocked: the id of the task that it waits for, or 0.
  };
  std::uint64_t order = 0;  // It rises with each wait that any task begins.
  std::int32_t depth = 0;   // How many frames it has below the innermost.
  Place place = Place::Nowhere;
};

// A double that is rounded once, on every processor.
inline double SumOf(double left, double right) {
  return FromSlot<double>(Evaluate(Operator::Add, Scalar::F64, ToSlot(left), ToSlot(right)));
}

class Scheduler {
 public:
  Scheduler() {
    for (Node* list : {&ready_, &due_, &running_}) list->left = list->right = list;
  }
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;

  void Trace(Heap& heap) const {
    ForEach([&](Scheduled& task) { heap.Mark(&task); });
  }

  // In no particular order.
  template <class Visit>
  void ForEach(const Visit& visit) const {
    for (const Node* list : {&ready_, &due_, &running_}) {
      for (Node* node = list->right; node != list; node = node->right) visit(Of(node));
    }
    for (const SearchTree* tree : {&sleeping_, &blocked_}) {
      for (Node* node = tree->First(); node; node = SearchTree::Next(node)) visit(Of(node));
    }
  }

  // Each of these two begins a wait. Most are for the next Update, and those need no search.
  void Sleep(Scheduled& task, double seconds) {
    Remove(task);
    task.order = ++lastOrder;
    task.due = seconds > 0 ? SumOf(clock, seconds) : clock;
    if (seconds > 0) return AddSleeping(task);
    AddBefore(ready_, task);
  }
  void Block(Scheduled& task, std::int64_t awaited = 0) {
    Remove(task);
    task.order = ++lastOrder;
    task.awaited = awaited;
    AddBlocked(task);
  }

  void MarkRunning(Scheduled& task) {
    Remove(task);
    AddBefore(running_, task);
  }

  // These two are for a task that is nowhere, and has its order and its time or id.
  void AddSleeping(Scheduled& task) {
    Link(sleeping_, task, Scheduled::Place::Sleeping, [&](const Node* node) { return IsEarlier(Of(node), task); });
  }
  void AddBlocked(Scheduled& task) {
    Link(blocked_, task, Scheduled::Place::Blocked, [&](const Node* node) {
      return std::pair(Of(node).awaited, Of(node).order) < std::pair(task.awaited, task.order);
    });
  }

  // The task has ended, so those that wait for it become due.
  void End(Scheduled& task) {
    Remove(task);
    const auto isBefore = [&](const Node* node) { return Of(node).awaited < task.id; };
    for (Node* node = blocked_.FirstNot(isBefore); node && Of(node).awaited == task.id;) {
      Scheduled& waiter = Of(std::exchange(node, SearchTree::Next(node)));
      Remove(waiter);
      waiter.due = clock;
      AddSleeping(waiter);
    }
  }

  // Lines up the tasks that are due now. One that becomes due later does not join them.
  void CollectDue() {
    if (ready_.right != &ready_) {
      due_ = {nullptr, ready_.left, ready_.right};
      due_.left->right = due_.right->left = &due_;
      ready_.left = ready_.right = &ready_;
    }
    for (Node* next = due_.right; sleeping_.First() && Of(sleeping_.First()).due <= clock;) {
      Scheduled& task = Of(sleeping_.First());
      while (next != &due_ && IsEarlier(Of(next), task)) next = next->right;
      Remove(task);
      AddBefore(*next, task);
    }
  }

  // It stays the first until it is run, stopped or put off. Null if none is left.
  Scheduled* FirstDue() const { return due_.right == &due_ ? nullptr : &Of(due_.right); }
  void PutOff(Scheduled& task) {
    Remove(task);
    AddSleeping(task);
  }

  // Whether enough Updates would run a task, without any other help from the host.
  bool MayBecomeDue() const {
    return ready_.right != &ready_ || (sleeping_.First() && std::isfinite(Of(sleeping_.First()).due));
  }

  void Remove(Scheduled& task) {
    const Scheduled::Place place = std::exchange(task.place, Scheduled::Place::Nowhere);
    if (place == Scheduled::Place::List) {
      task.left->right = task.right;
      task.right->left = task.left;
    } else if (place != Scheduled::Place::Nowhere) {
      (place == Scheduled::Place::Sleeping ? sleeping_ : blocked_).Unlink(&task);
    }
  }

  double clock = 0;
  double delay = 0;  // Compiled code leaves the argument of Wait here.
  std::int64_t lastId = 0;
  std::uint64_t lastOrder = 0;
  bool isUpdating = false;

 private:
  using Node = SearchTree::Node;

  static Scheduled& Of(const Node* node) { return *static_cast<Scheduled*>(const_cast<Node*>(node)); }
  static bool IsEarlier(const Scheduled& one, const Scheduled& other) {
    return std::pair(one.due, one.order) < std::pair(other.due, other.order);
  }

  static void AddBefore(Node& next, Scheduled& task) {
    task.place = Scheduled::Place::List;
    task.left = next.left;
    task.right = &next;
    task.left->right = &task;
    next.left = &task;
  }

  template <class IsBefore>
  static void Link(SearchTree& tree, Scheduled& task, Scheduled::Place place, const IsBefore& isBefore) {
    task.place = place;
    static_cast<Node&>(task) = {};
    tree.Link(&task, tree.FirstNot(isBefore));
  }

  // Each list is a ring through its own node.
  Node ready_;  // Those that are due at the clock's present time, in their order.
  Node due_;    // Those that the Update in progress has yet to run.
  Node running_;
  SearchTree sleeping_;  // By their time, and then their order.
  SearchTree blocked_;   // Those that no time wakes, by the task that they wait for.
};

}  // namespace scriptengine::detail::daedalus
