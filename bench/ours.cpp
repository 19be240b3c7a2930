// ScriptEngine as a contender, on either back end and otherwise with the default options.
#include <deque>
#include <string>
#include <utility>
#include <vector>

#include "ScriptEngine.h"
#include "contender.h"
#include "host.h"
#include "sources.h"
#include "stack_work.h"

namespace bench {
namespace {

using namespace scriptengine;

constexpr const char* kYieldForEver = "<Again> Yield() Jump_p(Again)";

std::string GrowingSource(Growing what, int count) {
  switch (what) {
    case Growing::Calls: return SequenceSource(count);
    case Growing::Labels: return Repeated("Jump_p(Label@) <Part@> Move(@, 2, 3) Return() <Label@> Part@()\n", count);
    case Growing::Buffers: return Repeated("Buffer@ {@} Move(Buffer@, 2, 3)\n", count);
    case Growing::Names: return Repeated("Name@(1, 2, 3)\n", count);
    case Growing::Instances:
      return "class Item { var int value; var string name; };\n" +
             Repeated("instance Item@(Item) { value = @; name = \"Item @\"; };\n", count);
    case Growing::TableEntries:
    case Growing::Files: break;
  }
  return {};
}

// Stores under whole numbers, fractions and names in turn. Gives how many entries Next then finds.
int FillTable(Stack& stack, int count) {
  stack.NewTable();
  for (int entry = 0; entry < count; ++entry) {
    switch (entry % 3) {
      case 0: stack.PushInteger(entry / 3 + 1); break;
      case 1: stack.PushNumber(entry + 0.5); break;
      default: stack.PushFString("key%d", entry);
    }
    stack.PushInteger(entry);
    stack.SetTable(1);
  }
  int found = 0;
  for (stack.PushNil(); stack.Next(1); stack.Pop()) ++found;
  return found;
}

int CreateInstances(Module module, int count) {
  for (int number = 0; number < count; ++number) {
    if (*module.Create(Numbered("Item@", number))->Get<int>("value") != number) Abandon("an instance is wrong");
  }
  return count;
}

std::string ConcatStrings(std::string_view left, std::string_view right) { return std::string(left).append(right); }

class Ours : public Contender {
 public:
  Ours(Backend backend, bool debug) : options_{backend} { options_.debug = debug; }

  Trial Sequence(int calls, int runs) override {
    return {[script = *NewHostEngine().Compile(SequenceSource(calls)), runs]() mutable {
      for (int run = 0; run < runs; ++run) script.Run();
      return 0;
    }};
  }

  Trial CompileAndRun(int calls, int runs) override {
    return {[&engine = NewHostEngine(), source = SequenceSource(calls), runs] {
      for (int run = 0; run < runs; ++run) engine.Compile(source)->Run();
      return 0;
    }};
  }

  Trial StartUp(int engines) override {
    const auto start = [this, engines] {
      for (int count = 0; count < engines; ++count) {
        Engine& engine = engines_.emplace_back(options_);
        for (const std::string& name : RegisteredNames()) engine.Register(name, Move);
      }
      Stack& stack = engines_.back().MainStack();
      stack.GetGlobal(RegisteredNames().back());
      return stack.TypeOf(-1) == ValueType::Function;
    };
    return {start, [this] { engines_.clear(); }};
  }

  Trial Run(const Program& program) override {
    return {[entry = EntryOf<int(int)>(program), argument = program.argument] { return *entry(argument); }};
  }

  Trial RunOnHostTypes(const Program& program) override {
    return {[entry = *WithHostTypes(program).GetFunction<int(int)>(program.entry), argument = program.argument] {
      return *entry(argument);
    }};
  }

  Trial CallWithObject(const Program& program) override {
    return {[entry = *WithHostTypes({program.file + "_object", "", 0}).GetFunction<int(Actor&, int)>(program.entry),
             times = program.argument] {
      return SumOfCalls(times, [&entry](int turn, int haste) { return *entry(actors[turn % kActorCount], haste); });
    }};
  }

  Module WithHostTypes(const Program& program) {
    Engine& engine = NewHostEngine();
    engine.RegisterType<Actor>("Actor")
        .Field("position", &Actor::position)
        .Field("speed", &Actor::speed)

        .Method("Push", &Actor::Push);
    engine.RegisterValue<Vec3>("Vec3")
        .Field("x", &Vec3::x)
        .Field("y", &Vec3::y)
        .Field("z", &Vec3::z)
        .Operator("+", AddVectors)
        .Operator("*", ScaleVector);
    return *engine.CompileDaedalus(ReadProgram(program.file + ".d"), program.file);
  }

  Trial RunRoutine(const Program& program) override {
    Script script = *NewHostEngine().Compile(ReadProgram(program.file + ".seq"), program.file);
    return {
        [entry = *script.GetLabel<int(int)>(program.entry), argument = program.argument] { return *entry(argument); }};
  }

  Trial CallFromHost(const Program& program) override {
    return {[entry = EntryOf<int(int, int)>(program), times = program.argument] {
      return SumOfCalls(times, [&entry](int left, int right) { return *entry(left, right); });
    }};
  }

  Trial CallWithStruct(const Program& program) override {
    return {[entry = EntryOf<int(Actor&, int)>(program), times = program.argument] {
      return SumOfCalls(times, [&entry](int turn, int haste) { return *entry(actors[turn % kActorCount], haste); });
    }};
  }

  Trial BigProgram(int characters, Translating which) override {
    const auto source = std::make_shared<std::string>(Joined(GameSources(Language::Ours, characters)));
    const auto load = [this, source, which] {
      Module module = *NewHostEngine().CompileDaedalus(*source);
      if (which == Translating::All) module.TranslateAll();
      return *(*module.GetFunction<int(int)>("Check"))(3);
    };
    return {load, [this] { engines_.clear(); }, source->size()};
  }

  Trial Resume(int times) override {
    return {[coroutine = *NewHostEngine().Compile(kYieldForEver)->Start(), times]() mutable {
      int yields = 0;
      for (int time = 0; time < times; ++time) yields += static_cast<bool>(coroutine.Resume());
      return yields;
    }};
  }

  Trial Suspend(int coroutines) override {
    return {[this, script = *NewHostEngine().Compile(kYieldForEver), coroutines]() mutable {
      int suspended = 0;
      coroutines_.reserve(static_cast<std::size_t>(coroutines));
      for (int count = 0; count < coroutines; ++count) {
        Coroutine& coroutine = coroutines_.emplace_back(*script.Start());
        suspended += coroutine.Resume() && !coroutine.Done();
      }
      return suspended;
    }};
  }

  Trial UpdateTasks(int tasks) override {
    Module module = TaskProgram("StartSteppers", tasks);
    return {[module, take = *module.GetFunction<int(int)>("TakeSteps")]() mutable {
      take(0);
      module.Update(1.0 / 60);
      return *take(0);
    }};
  }

  Trial SleepingTasks(int tasks) override {
    Module module = TaskProgram("StartSleepers", 1);
    return {[module, tasks]() mutable { return PlayOnce(module, "StartSleepers", tasks); }};
  }

  Trial UseGame(GameStep step, int objects) override {
    if (step == GameStep::All) {
      return {[this, objects] {
                Module module = TaskProgram("MakeGame", objects);
                return static_cast<bool>(module.Load(*module.Save()));
              },
              [this] { engines_.clear(); }};
    }
    // Each repetition of Make and Load starts from an empty game, with no garbage about.
    Module module = TaskProgram("MakeGame", 0);
    auto empty = [module, &engine = engines_.back(), saved = *module.Save()]() mutable {
      module.Load(saved);
      engine.MainStack().Collect();
    };
    PlayOnce(module, "MakeGame", objects);
    const std::string saved = *module.Save();
    if (step == GameStep::Save) return {[module, saved] { return *module.Save() == saved; }};
    empty();
    if (step == GameStep::Load)
      return {[module, saved]() mutable { return static_cast<bool>(module.Load(saved)); }, empty};
    return {[module, objects]() mutable { return PlayOnce(module, "MakeGame", objects); }, empty};
  }

  Trial RunAlone(const Program& program) override { return Run(program); }

  Trial KeepObjects(int objects) override {
    return {[make = ObjectMaker(), objects] { return *make(objects, kInChain); }};
  }

  Trial MakeGarbage(int kept) override {
    const Function<int(int, int)> make = ObjectMaker();
    make(kept, kInList);
    return {[make] { return *make(kGarbagePerRepetition, kDropped); }};
  }

  Trial UseStack(StackWork work, int times) override {
    Stack& stack = NewEngine().MainStack();
    PrepareStack(stack, [](Stack& own) { return own.PushInteger(own.ToInteger(1) + own.ToInteger(2)), 1; });
    return StackTrial(stack, work, times);
  }

  Trial Grow(Growing what, int count) override {
    if (what == Growing::Files) return CompileFolder(count);
    return {[this, what, count, source = GrowingSource(what, count)] {
              Engine& engine = NewHostEngine();
              if (what == Growing::TableEntries) return FillTable(engine.MainStack(), count);
              if (what == Growing::Instances) return CreateInstances(*engine.CompileDaedalus(source), count);
              for (int name = 0; what == Growing::Names && name < count; ++name) {
                engine.Register(Numbered("Name@", name), Move);
              }
              engine.Compile(source)->Run();
              return count;
            },
            [this] { engines_.clear(); }};
  }

 private:
  static int PlayOnce(Module& module, const char* function, int count) {
    const int result = *(*module.GetFunction<int(int)>(function))(count);
    module.Update(0);
    return result;
  }

  Module TaskProgram(const char* function, int count) {
    Module module = *NewEngine().CompileDaedalus(ReadProgram("tasks.d"), "tasks");
    PlayOnce(module, function, count);
    return module;
  }

  Function<int(int, int)> ObjectMaker() { return EntryOf<int(int, int)>({"objects", "Make", 0}); }

  Trial CompileFolder(int files) {
    const auto compile = [this, folder = std::make_shared<ScriptFolder>(files)] {
      Engine& engine = NewHostEngine();
      const std::vector<std::string> names = *engine.CompileFolder(folder->Path());
      for (const std::string& name : names) engine.Run(name);
      return static_cast<std::int64_t>(names.size());
    };
    return {compile, [this] { engines_.clear(); }};
  }

  // Any diagnostic ends the benchmark, so the results of its calls need no checking.
  Engine& NewEngine() {
    Engine& engine = engines_.emplace_back(options_);
    engine.OnDiagnostic([](const Diagnostic& diagnostic) { Abandon(diagnostic.ToString()); });
    return engine;
  }

  Engine& NewHostEngine() {
    Engine& engine = NewEngine();
    engine.Register("Move", Move);
    engine.Register("Hurt", Hurt);
    engine.Register("Turn", Turn);
    engine.Register("hero", &actors[0]);
    engine.Register("Sum", Sum);
    engine.Register("Say", Say);
    engine.Register("ActorAt", ActorAt);
    engine.Register("ConcatStrings", ConcatStrings);
    return engine;
  }

  template <class Signature>
  Function<Signature> EntryOf(const Program& program) {
    Module module = *NewHostEngine().CompileDaedalus(ReadProgram(program.file + ".d"), program.file);
    if (module.FindSymbol("Actor")) {
      module.Bind<Actor>("Actor", {{"position", &Actor::position},
                                   {"speed", &Actor::speed},
                                   {"health", &Actor::health},
                                   {"state", &Actor::state}});
    }
    return *module.GetFunction<Signature>(program.entry);
  }

  Options options_;
  std::deque<Engine> engines_;
  std::vector<Coroutine> coroutines_;
};

}  // namespace

std::unique_ptr<Contender> MakeJit(bool debug) { return std::make_unique<Ours>(Backend::Jit, debug); }
std::unique_ptr<Contender> MakeInterpreter(bool debug) { return std::make_unique<Ours>(Backend::Interpreter, debug); }

}  // namespace bench
