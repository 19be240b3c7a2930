// A host that does random things to one engine, also from inside each kind of callback and from a second fibre.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>
#include <vector>

#include "host.h"
#include "overwriting_allocator.h"
#include "scenarios/beasts.h"
#include "scenarios/fibre.h"
#include "scenarios/sources.h"
#include "values/stack_access.h"

namespace test {

// The back ends allocate differently, so only what does not depend on that can be compared.
enum class Weather {
  Calm,        // The collector runs, with finalisers, only when the host asks.
  Collecting,  // It runs at every chance, and there are no finalisers.
  Stormy,      // It runs finalisers when it likes, and the allocator sometimes refuses or throws. Not compared.
};

class Scenario {
 public:
  Scenario(std::uint32_t seed, scriptengine::Backend backend, Weather weather)
      : dice_(seed), allocatorDice_(seed), weather_(weather), fibre_(kStackScale << 20, [this] { Act(); }) {
    scriptengine::Options options;
    options.backend = backend;
    options.budget = 200;
    options.limits.nativeStackBytes *= kStackScale;
    options.allocator = {&Allocate, &Release, this};
    options.files.read = [this](const std::string& path) -> scriptengine::Result<std::string> {
      MaybeAct(3);
      return path == "a.d" ? RandomModule(dice_) : RandomSequence(dice_);
    };
    engine_.Configure(options);
    engine_.OnDiagnostic([this](const scriptengine::Diagnostic& diagnostic) {
      Log(diagnostic.ToString());
      // A handler that is inside another stays quiet, since what it caused would go to stderr.
      if (std::exchange(isHandling_, true)) return;
      MaybeAct(4);
      isHandling_ = false;
    });
    engine_.OnPrint([this](std::string_view line) {
      Log(line);
      MaybeAct(3);
    });
  }

  // Gives all that the host has seen.
  std::string Play() {
    Open();
    CompileModule();
    CompileScript();
    while (actionsLeft_ > 0) Act();
    fibre_.Finish();
    refuses_ = false;
    engine_.Close();
    CHECK(bytesHeld_ == 0);
    // Whatever has happened, the engine works.
    CHECK((engine_.OpenStandard() && engine_.Compile("Add(1, 2)")->Run()));
    engine_.Close();
    return log_;
  }

 private:
  struct Item {
    std::string name;
    int value = 0;
  };

  static void* Allocate(void* user, std::size_t bytes) {
    auto& self = *static_cast<Scenario*>(user);
    if (self.refuses_ && self.allocatorDice_.OneIn(300)) self.refusalsLeft_ = 1 + self.allocatorDice_.Below(4);
    if (self.refuses_ && self.refusalsLeft_ > 0) {
      if (--self.refusalsLeft_ % 2 != 0) throw std::bad_alloc();
      return nullptr;
    }
    self.bytesHeld_ += bytes;
    return std::malloc(bytes);
  }

  static void Release(void* user, void* block, std::size_t bytes) {
    static_cast<Scenario*>(user)->bytesHeld_ -= bytes;
    OverwriteAndFree(nullptr, block, bytes);
  }

  void Log(std::string_view text) { (log_ += text) += '\n'; }
  template <class T>
  void Log(const char* what, const scriptengine::Result<T>& result) {
    Log(std::string(what) + (result ? " succeeded" : " failed: " + result.Error().message));
  }

  static std::string Text(int number) { return "text that is too long to be stored inline " + std::to_string(number); }

  void Check(std::string_view text) {
    if (!text.empty() && (text.substr(0, 5) != "text " || text.find('\xDD') != text.npos)) FAIL_CHECK("damaged text");
    Log(text);
  }

  template <class T, std::size_t kCount>
  T& Any(std::array<T, kCount>& things) {
    return things[static_cast<std::size_t>(dice_.Below(kCount))];
  }

  void Open() {
    refuses_ = false;
    engine_.OpenStandard();
    beasts_.Register();
    engine_.Register("Act", [this] { return ActForScript(); });
    engine_.Register("Act Quietly", [this] { ActForScript(); });
    engine_.Register("Text", Text);
    engine_.Register("Same", [](const char* text) { return text; });
    engine_.Register("First", [](const void* list) { return *static_cast<const char* const*>(list); });
    engine_.Register("Note", [this](int number) { Log(std::to_string(number)); });
    engine_.Register("Check", [this](std::string_view first, const char* second) { Check(first), Check(second); });
    engine_.Register("Keep", [this](std::function<void()> function) { callback_ = std::move(function); });
    engine_.Register("Fire", [this] { Fire(); });
    engine_.Register("Pick", [this] { return Any(items_).get(); });
    engine_.Register("On Stack", [this](scriptengine::Stack& stack) {
      MaybeAct(2);
      Check(stack.ToString(1).value_or(""));
      return stack.NewTable(), 1;
    });
    engine_.Register("Name", &(name_ = "text in the host"));
    engine_.Register("Other", *engine_.Compile("Act()"));
    engine_.Register("Tick", [](int number) { return number; });
    engine_.Register("Echo", [](const std::string& first, const char*) { return first.c_str(); });
    scriptengine::Stack& stack = engine_.MainStack();
    stack.Collect(weather_ == Weather::Calm ? scriptengine::CollectOp::Stop : scriptengine::CollectOp::SetPause);
    if (weather_ == Weather::Collecting) {
      scriptengine::detail::StackAccess::HeapOf(stack).CollectAtNextAllocations(400);
      scriptengine::detail::StackAccess::HeapOf(stack).MoveStackAtEveryPush(true);
    }
    refuses_ = weather_ == Weather::Stormy;
  }

  int ActForScript() {
    MaybeAct(2);
    if (dice_.OneIn(30)) throw std::runtime_error("thrown by the host");
    return dice_.Below(3);
  }

  void MaybeAct(int oneIn) {
    if (dice_.OneIn(oneIn)) Act();
  }

  void Act() {
    if (actionsLeft_ == 0) return;
    --actionsLeft_;
    switch (dice_.Below(12)) {
      case 10:
      case 11: {
        const int which = dice_.Below(Beasts::kKinds);
        return beasts_.Replace(which, dice_.OneIn(2));
      }
      case 0: return ChangeScript();
      case 1:
      case 2: return RunScript();
      case 3: return UseCoroutine();
      case 4: return ChangeModule();
      case 5:
      case 6: return CallModule();
      case 7: return UseInstances();
      default: return Disturb();
    }
  }

  scriptengine::Losses AnyLosses() {
    return dice_.OneIn(2) ? scriptengine::Losses::Accept : scriptengine::Losses::Refuse;
  }

  void CompileScript() {
    const auto script = dice_.OneIn(2) ? engine_.CompileFile("a.seq") : engine_.Compile(RandomSequence(dice_));
    Log("Compile", script);
    for (scriptengine::Script& slot : scripts_) {
      if (script && (slot.UsedBackend() == scriptengine::Backend::Auto || dice_.OneIn(2))) slot = *script;
    }
  }

  // An empty handle would complain to stderr.
  template <class Handle>
  static bool IsUsable(const Handle& handle) {
    return handle.UsedBackend() != scriptengine::Backend::Auto;
  }

  void ChangeScript() {
    scriptengine::Script& script = Any(scripts_);
    const int choice = dice_.Below(6);
    if (choice == 0 || !IsUsable(script)) return CompileScript();
    if (choice == 1) return void(script = {});
    if (choice == 2) return Log("Register", engine_.Register("Other", script));
    const scriptengine::Losses losses = AnyLosses();
    Log("Reload", choice == 3 ? script.Reload(losses) : script.Reload(RandomSequence(dice_), losses));
  }

  void RunScript() {
    scriptengine::Script& script = Any(scripts_);
    if (!IsUsable(script)) return CompileScript();
    switch (dice_.Below(7)) {
      case 0: return Log("Run by name", engine_.Run("Other"));
      case 1: return Log("Run label", script.Run("Middle"));
      case 2: {
        const auto label = script.GetLabel("Hook");
        return *label ? Log("Label", (*label)()) : void();
      }
      case 3:
        if (found_ && IsUsable(foundIn_)) Check(found_);
        found_ = (foundIn_ = script).Find<char>("T");
        return;
      case 4: return Fire();
      default: return Log("Run", script.Run());
    }
  }

  void Fire() {
    if (callback_ && IsUsable(scripts_[0])) callback_();
  }

  void UseCoroutine() {
    scriptengine::Coroutine& coroutine = Any(coroutines_);
    if (scriptengine::Script& script = Any(scripts_); IsUsable(script) && (coroutine.Done() || dice_.OneIn(6))) {
      // The deferred calls of a dropped coroutine run when it is collected, as finalisers do.
      if (weather_ == Weather::Collecting) parked_.push_back(std::move(coroutine));
      coroutine = *script.Start();
    }
    if (!coroutine.Done()) Log("Resume", dice_.OneIn(3) ? coroutine.Resume() : coroutine.Resume(4));
  }

  void CompileModule() {
    auto module = dice_.OneIn(2) ? engine_.CompileDaedalusFile("a.d") : engine_.CompileDaedalus(RandomModule(dice_));
    Log("CompileDaedalus", module);
    if (!module) return;
    if (!dice_.OneIn(4)) {
      bound_.push_back(*module);
      Log("Bind", module->Bind<Item>("Item", {{"name", &Item::name}, {"value", &Item::value}}));
    }
    for (scriptengine::Module& slot : modules_) {
      if (!IsUsable(slot) || dice_.OneIn(2)) slot = *module;
    }
  }

  void ChangeModule() {
    scriptengine::Module& module = Any(modules_);
    const int choice = dice_.Below(9);
    if (choice == 0 || !IsUsable(module)) return CompileModule();
    if (choice == 1) return void(module = {});
    if (choice == 2) return Log("Export", module.Export(dice_.Pick({"Tick", "Echo"})));
    if (choice == 3) return Log("Set", module.Set(dice_.Pick({"LEVEL", "gold", "row"}), 3));
    if (choice == 4) return Log("Set text", module.Set("last", Text(5)));
    if (choice == 5) return Log("TranslateAll", module.TranslateAll());
    const scriptengine::Losses losses = AnyLosses();
    Log("Reload module", choice == 6 ? module.Reload(losses) : module.Reload(RandomModule(dice_), losses));
  }

  void CallModule() {
    scriptengine::Module& module = Any(modules_);
    if (!IsUsable(module)) return CompileModule();
    if (dice_.OneIn(4)) {
      const auto last = module.Get<std::string_view>("last");
      MaybeAct(2);
      if (!IsUsable(module)) return;
      const auto echo = module.GetFunction<std::string_view(std::string, std::string_view)>("Echo");
      if (*echo) Check(*(*echo)(Text(6), *last));
      return Check(*last);
    }
    if (!tick_ || dice_.OneIn(2)) tick_ = *module.GetFunction<int(int)>("Tick");
    if (tick_) Log(std::to_string(*tick_(2)));
  }

  void UseInstances() {
    std::unique_ptr<Item>& item = Any(items_);
    scriptengine::Module& module = Any(modules_);
    const int choice = dice_.Below(5);
    if (choice == 0 || !item) {
      for (scriptengine::Module& each : bound_) each.Forget(item.get());
      item = std::make_unique<Item>(Item{Text(7), 1});
    } else if (choice == 1 && instance_) {
      Check(*instance_.Get<std::string>("name"));
    } else if (choice == 2 && instance_ && IsUsable(module)) {
      Log("Set reference", module.Set("held", instance_));
    } else if (IsUsable(module)) {
      const auto created = choice == 3 ? module.Create("Sword", item.get()) : module.Create("Sword");
      Log("Create", created);
      instance_ = *created;
    }
  }

  void Disturb() {
    switch (dice_.Below(10)) {
      case 0: return Close();
      case 1: return engine_.Interrupt();
      case 2:
      case 3: return fibre_.Switch();
      case 4:
      case 5: return AddFinalizer();
      default: engine_.MainStack().Collect();
    }
  }

  void Close() {
    if (std::exchange(isClosing_, true)) return;
    engine_.Close();
    isClosing_ = false;
    if (bytesHeld_ == 0) Open();
  }

  // Nothing else happens meanwhile, so that the stack is left as it was found.
  void AddFinalizer() {
    if (weather_ == Weather::Collecting) return;
    const bool refused = std::exchange(refuses_, false);
    const int actions = std::exchange(actionsLeft_, 0);
    scriptengine::Stack& stack = engine_.MainStack();
    const int top = stack.GetTop();
    stack.NewTable();
    stack.NewTable();
    engine_.Push(stack, [this](scriptengine::Stack&) { return Log("finaliser"), Act(), 0; });
    stack.SetField(-2, "__gc");
    stack.SetMetatable(-2);
    stack.SetTop(top);
    refuses_ = refused;
    actionsLeft_ = actions;
  }

  Dice dice_;
  Dice allocatorDice_;
  Weather weather_;
  Fibre fibre_;
  int actionsLeft_ = 40;
  bool refuses_ = false;
  bool isClosing_ = false;
  bool isHandling_ = false;
  int refusalsLeft_ = 0;
  std::size_t bytesHeld_ = 0;
  std::string log_;
  const char* name_ = nullptr;
  std::array<std::unique_ptr<Item>, 2> items_;

  scriptengine::Engine engine_;
  Beasts beasts_{engine_, [this] { MaybeAct(2); }};
  std::array<scriptengine::Script, 2> scripts_;
  std::array<scriptengine::Coroutine, 2> coroutines_;
  std::vector<scriptengine::Coroutine> parked_;
  std::array<scriptengine::Module, 2> modules_;
  std::vector<scriptengine::Module> bound_;  // Each must be told when an item goes.
  scriptengine::Function<int(int)> tick_;
  scriptengine::Instance instance_;
  std::function<void()> callback_;
  scriptengine::Script foundIn_;
  const char* found_ = nullptr;
};

}  // namespace test
