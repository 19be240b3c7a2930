// Gives numbers to the threads, frames and values that the debugger shows, and answers the questions about them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "debug/assignment.h"
#include "debug/debugger.h"
#include "support/optional.h"
#include "support/ranges.h"
#include "support/vector.h"

namespace scriptengine::detail::debug {

class Inspector {
 public:
  Inspector(Runtime& runtime, const CallStack& stack) : runtime_(runtime), stack_(stack), parts_(runtime) {}

  void AddModule(daedalus::State& module) {
    if (std::find(modules_.begin(), modules_.end(), &module) == modules_.end()) modules_.push_back(&module);
  }

  int IdOf(CoroutineBase* thread) {
    if (!thread) return Debugger::kMainThread;
    int& id = threadIds_.Insert(thread, 0);
    return id != 0 ? id : id = ++lastThreadId_;
  }

  // Empty if there is no such thread. The main thread is null.
  Optional<CoroutineBase*> ThreadWithId(int id) const {
    if (id == Debugger::kMainThread) return nullptr;
    for (auto* entry = threadIds_.First(); entry; entry = threadIds_.Next(entry)) {
      if (entry->value == id) return entry->key;
    }
    return {};
  }

  std::vector<Debugger::Thread> Threads() {
    UncountedVector<CoroutineBase*> all;
    for (const daedalus::State* module : modules_)
      module->tasks.ForEach([&](CoroutineBase& task) { all.push_back(&task.Outermost()); });
    for (const LiveRun& run : stack_.runs) {
      if (run.thread) all.push_back(run.thread);
    }
    Sort(all.begin(), all.end(), [](CoroutineBase* left, CoroutineBase* right) {
      return std::pair(left->id, left) < std::pair(right->id, right);
    });
    all.erase(std::unique(all.begin(), all.end()), all.end());
    std::vector<Debugger::Thread> threads = {{Debugger::kMainThread, "main thread"}};
    for (CoroutineBase* thread : all) {
      const daedalus::Task* task = thread->HasEnded() ? nullptr : AsTask(*thread);
      threads.push_back(
          {IdOf(thread), task ? Join(task->FirstFunction().Name(), " (task ", task->id, ")") : "coroutine"});
    }
    return threads;
  }

  // Unless the scripts stand still, the frames could be gone at any time. Then they get no numbers.
  std::vector<Debugger::Frame> Frames(int id, bool standStill) {
    const Optional<CoroutineBase*> thread = ThreadWithId(id);
    std::vector<Debugger::Frame> frames;
    if (!thread) return frames;
    for (const Call& call : stack_.CallsOf(*thread)) {
      Debugger::Frame& frame = frames.emplace_back(FrameFor(call));
      if (standStill) frame.id = firstNumber_ + static_cast<int>(calls_.size());
      if (standStill) calls_.push_back(call);
      const bool repeatsFile = frames.size() > 1 && frames[frames.size() - 2].file == frame.file;
      frame.path = repeatsFile ? frames[frames.size() - 2].path
                               : FullPathOf(frame.file, call.program ? call.program->workingFolder : "");
    }
    return frames;
  }

  Result<std::vector<Debugger::Variable>> ScopesOf(int frame) {
    const Call* call = Numbered(calls_, frame);
    if (!call) return Gone();
    if (!call->program) return std::vector<Debugger::Variable>();
    return std::vector<Debugger::Variable>{{"Locals", "", "", Remember({Parent::Kind::Locals, *call, {}})},
                                           {"Globals", "", "", Remember({Parent::Kind::Globals, *call, {}})}};
  }

  Result<std::vector<Debugger::Variable>> Variables(int children, std::size_t first, std::size_t count) {
    if (!Numbered(parents_, children)) return Gone();
    const Parent parent = *Numbered(parents_, children);
    std::vector<Debugger::Variable> variables;
    ForEachChild(parent, first, [&](const Datum& child) {
      if (variables.size() < count) variables.push_back(Show(child, parent.call));
      return variables.size() < count;
    });
    return variables;
  }

  Result<Debugger::Variable> SetVariable(int children, std::string_view name, std::string_view expression) {
    if (!Numbered(parents_, children)) return Gone();
    const Parent parent = *Numbered(parents_, children);
    Optional<Datum> place;
    ForEachChild(parent, 0, [&](const Datum& child) {
      if (child.name == name) place = child;
      return !place;
    });
    if (!place) return Refusal("there is no variable ", Quote(name), " here");
    const Result<Datum> value = Evaluator(parent.call).Evaluate(expression);
    const Result<> assigned = value ? Assign(runtime_.heap, *place, *value) : value.Propagate();
    if (!assigned) return assigned.Propagate();
    if (parent.kind == Parent::Kind::Locals && parent.call.live) changedFrames.push_back(parent.call.live);
    return Show(*place, parent.call);
  }

  Result<Debugger::Variable> Evaluate(int frame, std::string_view expression) {
    const Call* call = Numbered(calls_, frame);
    if (!call || !call->program) return Gone();
    const Result<Datum> value = Evaluator(*call).Evaluate(expression);
    if (!value) return value.Propagate();
    return Show(*value, *call);
  }

  // A script is about to run, and may change or free whatever the numbers stand for.
  void ForgetNumbers() {
    if (calls_.empty()) return;
    constexpr int kHighest = 1 << 30;
    firstNumber_ = (firstNumber_ + static_cast<int>(std::max(calls_.size(), parents_.size()))) % kHighest + 1;
    calls_.clear();
    parents_.clear();
  }

  void Trace(Heap& heap) const {
    for (const Call& call : calls_) {
      heap.Mark(call.program);
      heap.Mark(call.taskFrame);
    }
    for (const Parent& parent : parents_) {
      const Datum& datum = parent.datum;
      heap.Mark(datum.holder);
      heap.Mark(datum.unit);
      if (datum.kind == Datum::Kind::Script && IsCollected(datum.type)) heap.Mark(FromSlot<Object*>(datum.bits));
    }
  }

  void ForgetUnreached(const Heap& heap) {
    const auto isDead = [&](const Object* object) { return !heap.IsReached(object); };
    modules_.erase(std::remove_if(modules_.begin(), modules_.end(), isDead), modules_.end());
    threadIds_.EraseIf([&](const auto& entry) { return isDead(entry.key); });
  }

  // Each takes the new values of its locals into their registers at its next statement.
  UncountedVector<const LiveFrame*> changedFrames;

 private:
  // What has children.
  struct Parent {
    enum class Kind : std::uint8_t { Locals, Globals, Value };

    Kind kind;
    Call call;
    Datum datum;
  };

  static Failure Gone() { return Refusal("that frame or value is gone"); }

  template <class T>
  const T* Numbered(const Vector<T>& all, int number) const {
    const std::size_t index = static_cast<std::size_t>(number) - static_cast<std::size_t>(firstNumber_);
    return index < all.size() ? &all[index] : nullptr;
  }

  // The place that a reference came from may get another, or go.
  int Remember(Parent parent) {
    Datum& datum = parent.datum;
    if (datum.kind == Datum::Kind::Script && IsCollected(datum.type)) {
      datum.bits = datum.Read();
      datum.address = nullptr;
    }
    parents_.push_back(std::move(parent));
    return firstNumber_ + static_cast<int>(parents_.size()) - 1;
  }

  static Debugger::Frame FrameFor(const Call& call) {
    if (!call.program) return {0, call.text.function, call.text.file, "", call.text.line, 1};
    Diagnostic place;
    call.program->sources.Locate(place, call.position);
    const std::string_view name = call.symbol ? call.symbol->Name() : call.program->NameAt(Routine(), call.position);
    return {0, std::string(name), place.file, "", place.line, place.column};
  }

  void ForEachChild(const Parent& parent, std::size_t first, const std::function<bool(const Datum&)>& visit) const {
    if (parent.kind == Parent::Kind::Value && Parts::ItemCount(parent.datum)) {
      return parts_.ForEachItem(parent.datum, first, [&](const Datum& key, Datum item) {
        item.name = Join("[", parts_.Summary(key), "]");
        return visit(item);
      });
    }
    const UncountedVector<Datum> all = parent.kind == Parent::Kind::Value    ? parts_.Members(parent.datum)
                                       : parent.kind == Parent::Kind::Locals ? Scopes(parent.call).Locals()
                                                                             : Scopes(parent.call).Globals();
    for (std::size_t index = first; index < all.size() && visit(all[index]);) ++index;
  }

  // A pointer of the host's is followed only when its children are asked for.
  bool HasMembers(const Datum& datum) const {
    if (datum.kind != Datum::Kind::Host || !datum.host->IsAddress()) return !parts_.Members(datum).empty();
    return datum.Read() != 0 && runtime_.names.Find(*datum.host->element);
  }

  Debugger::Variable Show(const Datum& datum, const Call& call) {
    const std::size_t items = Parts::ItemCount(datum).value_or(0);
    const int children = items > 0 || HasMembers(datum) ? Remember({Parent::Kind::Value, call, datum}) : 0;
    return {datum.name, parts_.Summary(datum), TypeTextOf(datum), children, items};
  }

  Runtime& runtime_;
  const CallStack& stack_;
  Parts parts_;
  UncountedVector<daedalus::State*> modules_;
  OrderedMap<CoroutineBase*, int> threadIds_;
  int lastThreadId_ = Debugger::kMainThread;
  UncountedVector<Call> calls_;
  UncountedVector<Parent> parents_;
  int firstNumber_ = 1;  // Of both. It moves on, so that an old number names nothing.
};

}  // namespace scriptengine::detail::debug
