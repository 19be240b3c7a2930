// What each workload asks of a contender. One repetition takes about a millisecond where the workload allows it.
#include "workloads.h"

#include <algorithm>
#include <map>

namespace bench {
namespace {

template <class... Parameters, class... Arguments>
Workload Of(double units, Trial (Contender::*work)(Parameters...), Arguments... arguments) {
  return {[=](Contender& contender) { return (contender.*work)(arguments...); }, units};
}

}  // namespace

Workload FindWorkload(const std::string& name, int size) {
  if (size < 1) Abandon("a size must be at least 1");
  const int runs = std::max(1, 100000 / size);
  const auto program = [&](const char* entry, double units) {
    return Of(units, &Contender::Run, Program{name, entry, size});
  };
  const auto script = [&](const char* entry, double units) {
    return Of(units, &Contender::RunWithoutTwin, Program{name, entry, size});
  };
  const auto alone = [&](const char* file, const char* entry, double units) {
    return Of(units, &Contender::RunAlone, Program{file, entry, size});
  };
  const auto fromHost = [&](const char* entry) {
    return Of(size, &Contender::CallFromHost, Program{name, entry, size});
  };
  const auto stack = [size](StackWork work) { return Of(size, &Contender::UseStack, work, size); };
  const auto grow = [size](Growing what) { return Of(1, &Contender::Grow, what, size); };
  const std::map<std::string, Workload> workloads = {
      {"sequence", Of(runs * size, &Contender::Sequence, size, runs)},
      {"compile_long", Of(size, &Contender::CompileAndRun, size, 1)},
      {"compile_short", Of(100, &Contender::CompileAndRun, size, 100)},
      {"start_up", Of(size, &Contender::StartUp, size)},
      {"big_program", Of(1, &Contender::BigProgram, size, Translating::All)},
      {"big_program_lazy", Of(1, &Contender::BigProgram, size, Translating::OnFirstCall)},
      {"resume", Of(size, &Contender::Resume, size)},
      {"suspend", Of(size, &Contender::Suspend, size)},
      {"objects", Of(size, &Contender::KeepObjects, size)},
      {"garbage", Of(1, &Contender::MakeGarbage, size)},
      {"tasks", Of(size, &Contender::UpdateTasks, size)},
      {"sleeping", Of(size, &Contender::SleepingTasks, size)},
      {"make_game", Of(1, &Contender::UseGame, GameStep::Make, size)},
      {"save_game", Of(1, &Contender::UseGame, GameStep::Save, size)},
      {"load_game", Of(1, &Contender::UseGame, GameStep::Load, size)},
      {"grow_game", Of(1, &Contender::UseGame, GameStep::All, size)},
      {"think_object", Of(size, &Contender::CallWithObject, Program{"think", "Think", size})},
      {"add", fromHost("AddOnce")},
      {"add_calling", fromHost("AddCalling")},
      {"think", Of(size, &Contender::CallWithStruct, Program{name, "Think", size})},
      {"call_loop", program("CallLoop", size)},
      {"repeat", Of(size, &Contender::RunRoutine, Program{name, "Rounds", size})},
      {"fib", program("Fib", 1)},
      {"integer_loop", program("IntegerLoop", size)},
      {"sieve", program("Sieve", size)},
      {"host_struct", program("HostStruct", size)},
      {"sort", program("Sort", size)},
      {"matrix", program("Matrix", 1.0 * size * size * size)},
      {"mutual_recursion", program("MutualRecursion", 1)},
      {"state_machine", program("StateMachine", size)},
      {"dialogue", program("Dialogue", size)},
      {"n_body", program("NBody", size)},
      {"mandelbrot", program("Mandelbrot", size * size)},
      {"spectral_norm", program("SpectralNorm", 20 * size * size)},
      {"fannkuch", program("Fannkuch", 1)},
      {"queens", program("Queens", 1)},
      {"grid_search", program("GridSearch", size * size)},
      {"particles", program("Particles", 1000 * size)},
      {"guards", program("Guards", 100 * size)},
      {"crowd", Of(size, &Contender::CallWithStruct, Program{name, "Steer", size})},
      {"lists", script("Lists", size)},
      {"list_walk", script("ListWalk", size)},
      {"integer_map", script("IntegerMap", size)},
      {"string_map", script("StringMap", size)},
      {"strings", script("Strings", size)},
      {"trees", script("Trees", 1)},
      {"methods", script("Methods", size)},
      {"host_type", Of(size, &Contender::RunOnHostTypes, Program{name, "HostType", size})},
      {"vectors", Of(2.0 * size, &Contender::RunOnHostTypes, Program{name, "Vectors", size})},
      {"int_loop", alone("widths", "IntLoop", size)},
      {"long_loop", alone("widths", "LongLoop", size)},
      {"float_loop", alone("widths", "FloatLoop", size)},
      {"double_loop", alone("widths", "DoubleLoop", size)},
      {"grow_list", alone("list_walk", "ListWalk", 1)},
      {"grow_map", alone("growing_map", "GrowingMap", 1)},
      {"push_pop", stack(StackWork::PushPop)},
      {"set_field", stack(StackWork::SetField)},
      {"get_field", stack(StackWork::GetField)},
      {"raw_set", stack(StackWork::RawSet)},
      {"raw_get", stack(StackWork::RawGet)},
      {"index_chain", stack(StackWork::IndexChain)},
      {"pcall", stack(StackWork::PCall)},
      {"new_table", stack(StackWork::NewTable)},
      {"grow_calls", grow(Growing::Calls)},
      {"grow_labels", grow(Growing::Labels)},
      {"grow_buffers", grow(Growing::Buffers)},
      {"grow_names", grow(Growing::Names)},
      {"grow_instances", grow(Growing::Instances)},
      {"grow_table", grow(Growing::TableEntries)},
      {"grow_files", grow(Growing::Files)},
  };
  const auto found = workloads.find(name);
  if (found == workloads.end()) Abandon("no workload is named " + name);
  return found->second;
}

}  // namespace bench
