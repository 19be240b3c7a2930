// Stands in front of a back end, so that every run goes through the Monitor. It offers none of the shortcuts by which
// the host enters code without a run.
#pragma once

#include <memory>
#include <string>
#include <utility>

#include "debug/watcher.h"
#include "runtime/typed_function.h"

namespace scriptengine::detail {
namespace debug {

class MonitoredBackend final : public Executor {
 public:
  MonitoredBackend(Runtime& runtime, std::unique_ptr<Executor> backend)
      : backend_(std::move(backend)), monitor_(new Watcher(runtime, *backend_)) {
    runtime.monitor = monitor_;
    destroy_ = [](Monitor* ended) { delete static_cast<Watcher*>(ended); };
  }
  MonitoredBackend(const MonitoredBackend&) = delete;
  MonitoredBackend& operator=(const MonitoredBackend&) = delete;
  ~MonitoredBackend() override { destroy_(monitor_); }

  Backend Kind() const override { return backend_->Kind(); }
  bool Translate(Routine& routine) override { return backend_->Translate(routine); }
  bool TranslateEach(const Vector<Routine*>& routines) override { return backend_->TranslateEach(routines); }
  Slot Run(Routine& routine, const Slot* arguments) override {
    return CallVirtual(&Monitor::Run, *monitor_, routine, arguments);
  }
  HostCall EntryFor(const Routine&) const override { return &CallFromHost; }
  void WalkFrames(FrameVisitor& visitor) override { backend_->WalkFrames(visitor); }
  std::string Disassemble(Routine& routine) override { return backend_->Disassemble(routine); }
  void Release(Routine& routine) override { backend_->Release(routine); }

 private:
  std::unique_ptr<Executor> backend_;
  Monitor* monitor_;
  void (*destroy_)(Monitor*);  // A plain destructor would have every host compile it.
};

}  // namespace debug

SCRIPTENGINE_API Executor* AddMonitor(Runtime& runtime, Executor* backend) {
  std::unique_ptr<Executor> owned(backend);
  return new debug::MonitoredBackend(runtime, std::move(owned));
}

}  // namespace scriptengine::detail
