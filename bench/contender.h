// What each engine under measurement offers: a trial for every workload that it takes part in.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <memory>
#include <string>

namespace bench {

// One workload, set up for one contender. Without `run`, the contender does not take part.
struct Trial {
  std::function<std::int64_t()> run;  // One repetition. Its result must be the same for every contender.
  std::function<void()> tidy = {};    // Follows each repetition, and is not measured.
  std::size_t sourceBytes = 0;        // For a figure per byte of source.
};

// A program under programs/, in three languages.
struct Program {
  std::string file;   // Without its extension.
  std::string entry;  // The function to call, in Daedalus and C. A Lua chunk returns its own.
  int argument;
};

enum class StackWork { PushPop, SetField, GetField, RawSet, RawGet, IndexChain, PCall, NewTable };

// What there is more and more of in a test of growth.
enum class Growing { Calls, Labels, Buffers, Names, Instances, TableEntries, Files };

// Which functions of a program are made ready to run. Only ScriptEngine has the choice; its peers translate all.
enum class Translating { All, OnFirstCall };

// The last of these does the other three, in a new engine.
enum class GameStep { Make, Save, Load, All };

// What the programs named `objects` do with what they make.
enum Keeping { kDropped, kInChain, kInList };

constexpr int kRegistrations = 100;
constexpr int kGarbagePerRepetition = 10;

class Contender {
 public:
  virtual ~Contender() = default;

  // Runs a compiled list of calls `runs` times.
  virtual Trial Sequence(int /*calls*/, int /*runs*/) { return {}; }
  // Compiles such a list from its text and runs it once, `runs` times over.
  virtual Trial CompileAndRun(int /*calls*/, int /*runs*/) { return {}; }
  // Makes engines, each with kRegistrations functions, and keeps them until `tidy`.
  virtual Trial StartUp(int /*engines*/) { return {}; }
  virtual Trial Run(const Program& /*program*/) { return {}; }
  // The same for a program of edition 2, which has no twin in C.
  virtual Trial RunWithoutTwin(const Program& program) { return Run(program); }
  // The same for a program that uses the host's registered types, which Lua has as userdata. LuaJIT takes no part.
  virtual Trial RunOnHostTypes(const Program& program) { return Run(program); }
  // The same, but ScriptEngine's program is a routine of the sequence language.
  virtual Trial RunRoutine(const Program& program) { return Run(program); }
  // Calls a program's function of two integers, as many times as its argument says.
  virtual Trial CallFromHost(const Program& /*program*/) { return {}; }
  // The same for a function of an actor and an integer, with each actor in turn.
  virtual Trial CallWithStruct(const Program& /*program*/) { return {}; }
  // The same where the actor is of a class that the host has registered.
  virtual Trial CallWithObject(const Program& program) { return CallWithStruct(program); }
  // Compiles a generated game of that many characters, and calls one function of it.
  virtual Trial BigProgram(int /*characters*/, Translating /*which*/) { return {}; }
  // Resumes one coroutine, which yields at once.
  virtual Trial Resume(int /*times*/) { return {}; }
  // Makes coroutines and leaves them suspended.
  virtual Trial Suspend(int /*coroutines*/) { return {}; }
  // One frame of that many tasks, each of which yields once.
  virtual Trial UpdateTasks(int /*tasks*/) { return {}; }
  // Starts tasks, and lets them fall asleep.
  virtual Trial SleepingTasks(int /*tasks*/) { return {}; }
  // For a game of that many objects, and a task for every ten.
  virtual Trial UseGame(GameStep /*step*/, int /*objects*/) { return {}; }
  // Makes that many objects of two integers and a reference, and keeps them in a chain.
  virtual Trial KeepObjects(int /*objects*/) { return {}; }
  // With that many kept in a list, one repetition makes a few more and drops them.
  virtual Trial MakeGarbage(int /*kept*/) { return {}; }
  // As Run, for a program that only ScriptEngine has.
  virtual Trial RunAlone(const Program& /*program*/) { return {}; }
  virtual Trial UseStack(StackWork /*work*/, int /*times*/) { return {}; }
  // Makes that many things of one kind in a new engine, and uses each.
  virtual Trial Grow(Growing /*what*/, int /*count*/) { return {}; }
};

std::unique_ptr<Contender> MakeJit(bool debug = false);
std::unique_ptr<Contender> MakeInterpreter(bool debug = false);
std::unique_ptr<Contender> MakeCpp();
std::unique_ptr<Contender> MakeLua();
std::unique_ptr<Contender> MakeLuaJit();
std::unique_ptr<Contender> MakeLuaJitInterpreter();

[[noreturn]] inline void Abandon(const std::string& reason) {
  std::fprintf(stderr, "benchmark failed: %s\n", reason.c_str());
  std::exit(1);
}

// The loop of CallFromHost and CallWithStruct.
template <class Call>
std::int64_t SumOfCalls(int times, Call call) {
  std::int64_t total = 0;
  for (int index = 0; index < times; ++index) total += call(index, 7);
  return total;
}

}  // namespace bench
