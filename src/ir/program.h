// Where the front ends and the back ends meet. A front end makes a Program of Routines, wholly checked; an Executor
// asks for a routine's Body when it is first needed, and turns that into what it runs.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "ir/ir.h"
#include "ir/routine.h"
#include "ir/verify.h"
#include "runtime/runtime.h"
#include "support/assertion.h"
#include "support/float_modes.h"
#include "support/options.h"
#include "support/ranges.h"
#include "support/sources.h"

namespace scriptengine::detail {

// Hears of the routines that are running, innermost first.
class FrameVisitor {
 public:
  // `run` is the entry from the host that it belongs to. `site` is the position of the call that it is in.
  virtual void Visit(const RunLink& run, const Routine& routine, Position site) = 0;

 protected:
  ~FrameVisitor() = default;
};

class Executor {
 public:
  virtual ~Executor() = default;

  virtual Backend Kind() const = 0;

  // Makes the routine ready now rather than on its first call. False leaves a failure pending.
  virtual bool Translate(Routine& routine) = 0;

  // The same for many, which may be quicker. The routines that come before a failure may stay untranslated.
  virtual bool TranslateEach(const Vector<Routine*>& routines) {
    return AllOf(routines, [&](Routine* routine) { return Translate(*routine); });
  }

  // Runs a routine, inside a RunScope that anchors its program. This entry is neither polled nor counted as a call.
  // It throws nothing. If the run fails, the failure is pending and each of its frames has been added.
  virtual Slot Run(Routine& routine, const Slot* arguments) = 0;

  // The Callee::fromHost of a RoutineFunction that has this routine, which is translated.
  virtual HostCall EntryFor(const Routine& routine) const = 0;

  // A leaf as a plain C function of its parameter and result types, or null. It lives as long as the routine.
  virtual CodeAddress AsLeaf(Routine& /*routine*/) { return nullptr; }

  // From inside a host function, on the fibre of the run that has called it.
  virtual void WalkFrames(FrameVisitor& visitor) = 0;

  // The routine's machine code as text, with its source lines. It builds the body again. Empty for the interpreter.
  virtual std::string Disassemble(Routine& /*routine*/) { return {}; }

  // Frees the translation. This is called from the collector, so it may touch no other object of the heap.
  virtual void Release(Routine& routine) = 0;
};

// Makes the JIT for an engine, or says why there can be none. Null unless some file was compiled with the JIT.
using JitFactory = Result<std::unique_ptr<Executor>> (*)(Runtime& runtime);
inline SCRIPTENGINE_SHARED JitFactory jitFactory = nullptr;

class Program : public Native {
 public:
  Program(Runtime& owner, Executor& backend)
      : runtime(owner),
        executor(backend),
        sources(owner.heap.GetMemory()),
        inlined_(owner.heap.GetMemory()),
        retained_(owner.heap.GetMemory()) {}

  // Fills the empty body. It may be asked more than once, and may allocate from the heap but run no script or
  // finaliser. False leaves a failure pending. BuildBody notices if memory was refused.
  virtual bool Build(Routine& routine, Body& body) = 0;

  // The function or label that a backtrace shows for this place.
  virtual std::string_view NameAt(const Routine& routine, Position position) const = 0;

  // A place in a routine whose code has been copied into its caller.
  struct Inlined {
    const Routine* routine;
    Position position;
    Position call;  // The site of the call that the copy replaces. That may lie in an inlined routine too.
  };

  // Gives a site for instructions to have as their position. Such sites count down from the top, where no source lies.
  Position InlinedSite(const Inlined& place) {
    inlined_.push_back(place);
    return ~(Count(inlined_) - 1);
  }
  // When no code is left that has such a site.
  void ForgetInlinedSites() { inlined_.clear(); }
  // Null for a plain position in the source.
  const Inlined* InlinedAt(Position site) const { return ~site < inlined_.size() ? &inlined_[~site] : nullptr; }

  // At the end of a CallOutermost that has failed or left `hasWarnings` set.
  virtual void Conclude(const RunLink& /*link*/) {}

  void Trace(Heap& heap) override {
    for (Object* object : retained_) heap.Mark(object);
  }

  // Keeps alive something whose address the code holds.
  SCRIPTENGINE_NOINLINE void Retain(Object* object) { retained_.push_back(object); }
  void Retain(const Value& value) {
    if (value.IsObject()) Retain(value.object);
  }

  Runtime& runtime;
  Executor& executor;  // It outlives the heap. A subclass's destructor gives it each routine to Release.
  Sources sources;
  std::string workingFolder;                   // Where the relative paths of its files started from. A reload keeps it.
  RunLink hostRun = {this, nullptr, nullptr};  // That of a CallOutermost, which thus has little to fill in.
  bool hasWarnings = false;

 private:
  Vector<Inlined> inlined_;
  Vector<Object*> retained_;
};

// Visits the calls that one frame stands for, each as a routine and a position in the source, innermost first.
template <class Visit>
SCRIPTENGINE_COLD void ForEachCallAt(const Routine& routine, Position site, const Visit& visit) {
  for (;;) {
    const Program::Inlined* inner = routine.program->InlinedAt(site);
    visit(inner ? *inner->routine : routine, inner ? inner->position : site);
    if (!inner) return;
    site = inner->call;
  }
}

// For an executor that is leaving a failed run. A backtrace that there is no memory for stays short.
SCRIPTENGINE_COLD inline void AddFrame(const Routine& routine, Position site) {
  const Program& program = *routine.program;
  WithinSystemMemory([&] {
    ForEachCallAt(routine, site, [&](const Routine& called, Position position) {
      program.runtime.AddFrame(program.sources, program.NameAt(called, position), position);
    });
  });
}

#ifdef SCRIPTENGINE_ASSERTIONS
// A body that breaks the rules is the engine's own fault, so the test stops there.
inline void AssertWellFormed(const Body& body) {
  const std::string fault = Verifier::FindFault(body);
  if (!fault.empty()) FailAssertion(fault.c_str(), __FILE__, __LINE__);
}
#else
inline void AssertWellFormed(const Body&) {}
#endif

// For an executor that is about to translate. False leaves a failure pending.
inline bool BuildBody(Routine& routine, Body& body) {
  Runtime& runtime = routine.program->runtime;
  const MemoryWatch memoryWatch(runtime.heap.GetMemory());
  const DefaultFloatModes floatModes;  // Building folds constants.
  if (CallVirtual(&Program::Build, *routine.program, routine, body)) {
    if (runtime.monitor) CallVirtual(&Monitor::FinishBody, *runtime.monitor, routine, body);
    if (memoryWatch.IsExhausted()) runtime.OutOfMemory();
  }
  if (runtime.state.failed) return false;
  SCRIPTENGINE_ASSERT(body.bases.empty() && !body.storesReferences);  // ReferenceLowering has run.
  AssertWellFormed(body);
  return true;
}

}  // namespace scriptengine::detail
