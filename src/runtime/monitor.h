// The hooks of the debugger, the profiler and coverage. An engine has a Monitor only if its options ask for one of
// those, and only such a host compiles the code behind this interface, which is in debug/. So call it by CallVirtual.
#pragma once

#include <string_view>

#include "binding/scalar.h"
#include "support/sources.h"
#include "support/virtual_call.h"

namespace scriptengine::detail {

class Builder;
class Heap;
class Program;
struct Body;
struct Routine;

namespace daedalus {
class Emitter;
class Unit;
struct BodySummary;
}  // namespace daedalus

class Monitor {
 public:
  // A compile has found no error in the module.
  virtual void AddModule(daedalus::Unit& unit) = 0;
  // The code that comes next is that of the statement at this place, or of another test of its condition.
  virtual void MarkStatement(daedalus::Emitter& code, Position position) = 0;
  // The function has been written, and not optimised yet.
  virtual void FinishFunction(daedalus::Emitter& code, const daedalus::BodySummary& summary) = 0;

  // These two are for a sequence script, in the order of its source. Its top is a label without a name.
  virtual void MarkLabel(Builder& code, Program& script, std::string_view name, Position position) = 0;
  virtual void MarkCall(Builder& code, Program& script, Position position) = 0;

  // The program, of either language, has become its script's or module's code. This takes no memory.
  virtual void NoteInstalled(const Program& program) = 0;
  // A back end is about to translate the body, which is of either language.
  virtual void FinishBody(Routine& routine, Body& body) = 0;
  // In place of Executor::Run.
  virtual Slot Run(Routine& routine, const Slot* arguments) = 0;

  // As for a Native.
  virtual void Trace(Heap& heap) = 0;
  virtual void ForgetUnreached(Heap& heap) = 0;

 protected:
  ~Monitor() = default;
};

}  // namespace scriptengine::detail
