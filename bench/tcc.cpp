// The libtcc contender. It links no C library, which makes it start much sooner.
#include <libtcc.h>

#include <cstring>
#include <vector>

#include "contender.h"
#include "host.h"
#include "sources.h"

namespace bench {
namespace {

using State = std::shared_ptr<TCCState>;

State NewState() {
  State state(tcc_new(), tcc_delete);
  tcc_set_options(state.get(), "-nostdlib -nostdinc");
  tcc_set_output_type(state.get(), TCC_OUTPUT_MEMORY);
  return state;
}

template <class T>
void AddSymbol(const State& state, const char* name, T* address) {
  tcc_add_symbol(state.get(), name, reinterpret_cast<const void*>(address));
}

State Compile(const std::string& source) {
  State state = NewState();
  tcc_add_include_path(state.get(), BENCH_FOLDER);
  if (tcc_compile_string(state.get(), source.c_str()) < 0) Abandon("libtcc could not compile a program");
  AddSymbol(state, "actors", actors);
  AddSymbol(state, "Move", Move);
  AddSymbol(state, "Hurt", Hurt);
  AddSymbol(state, "Turn", Turn);
  AddSymbol(state, "Sum", Sum);
  AddSymbol(state, "ActorAt", ActorAt);
  AddSymbol(state, "Say", Say);
  AddSymbol(state, "strcmp", std::strcmp);
  AddSymbol(state, "strcpy", std::strcpy);
  AddSymbol(state, "strcat", std::strcat);
  if (tcc_relocate(state.get(), TCC_RELOCATE_AUTO) < 0) Abandon("libtcc could not link a program");
  return state;
}

template <class F>
F* Find(const State& state, const std::string& name) {
  void* address = tcc_get_symbol(state.get(), name.c_str());
  if (!address) Abandon("no C function is named " + name);
  return reinterpret_cast<F*>(address);
}

std::string SequenceFunction(int calls) {
  return "void Move(int, int, int), Hurt(void*, int), Turn(float, float); extern char actors[];\n"
         "#define hero actors\nvoid Run(void) {\n" +
         SequenceSource(Language::C, calls) + "}";
}

class Tcc : public Contender {
 public:
  Trial Sequence(int calls, int runs) override {
    const State state = Compile(SequenceFunction(calls));
    return {[state, sequence = Find<void()>(state, "Run"), runs] {
      for (int run = 0; run < runs; ++run) sequence();
      return 0;
    }};
  }

  Trial CompileAndRun(int calls, int runs) override {
    return {[source = SequenceFunction(calls), runs] {
      for (int run = 0; run < runs; ++run) Find<void()>(Compile(source), "Run")();
      return 0;
    }};
  }

  Trial StartUp(int engines) override {
    const auto start = [this, engines] {
      for (int engine = 0; engine < engines; ++engine) {
        kept_.push_back(NewState());
        for (const std::string& name : RegisteredNames()) AddSymbol(kept_.back(), name.c_str(), Move);
      }
      return tcc_get_symbol(kept_.back().get(), RegisteredNames().back().c_str()) != nullptr;
    };
    return {start, [this] { kept_.clear(); }};
  }

  Trial Run(const Program& program) override {
    const State state = Compile(ReadProgram(program.file + ".c"));
    const auto entry = Find<int(int)>(state, program.entry);
    return {[state, entry, argument = program.argument] { return entry(argument); }};
  }

  Trial CallFromHost(const Program& program) override {
    const State state = Compile(ReadProgram(program.file + ".c"));
    const auto entry = Find<int(int, int)>(state, program.entry);
    return {[state, entry, times = program.argument] { return SumOfCalls(times, entry); }};
  }

  Trial CallWithStruct(const Program& program) override {
    const State state = Compile(ReadProgram(program.file + ".c"));
    return {[state, entry = Find<int(Actor*, int)>(state, program.entry), times = program.argument] {
      return SumOfCalls(times, [entry](int turn, int haste) { return entry(&actors[turn % kActorCount], haste); });
    }};
  }

  Trial BigProgram(int characters, Translating /*which*/) override {
    const auto source = std::make_shared<std::string>(Joined(GameSources(Language::C, characters)));
    const auto load = [this, source] {
      kept_.push_back(Compile(*source));
      return Find<int(int)>(kept_.back(), "Check")(3);
    };
    return {load, [this] { kept_.clear(); }, source->size()};
  }

 private:
  std::vector<State> kept_;
};

}  // namespace

std::unique_ptr<Contender> MakeTcc() { return std::make_unique<Tcc>(); }

}  // namespace bench
