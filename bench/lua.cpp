// The Lua contender, compiled once for Lua 5.4 and once for LuaJIT. Its C functions check no arguments, and scripts
// keep them in locals. LuaJIT reaches the host through its FFI wherever code runs often enough to be compiled.
#include <lua.hpp>
#include <utility>
#include <vector>

#include "contender.h"
#include "host.h"
#include "sources.h"
#include "stack_work.h"

namespace bench {
namespace {

using State = std::shared_ptr<lua_State>;

#ifdef LUAJIT_VERSION
constexpr bool kIsLuaJit = true;
constexpr const char* kPrelude = "luajit_prelude.lua";
int ResumeThread(lua_State* thread, lua_State* /*from*/) { return lua_resume(thread, 0); }
#else
constexpr bool kIsLuaJit = false;
constexpr const char* kPrelude = "lua_prelude.lua";
int ResumeThread(lua_State* thread, lua_State* from) {
  int results = 0;
  return lua_resume(thread, from, 0, &results);
}
#endif

int IntegerAt(lua_State* state, int index) { return static_cast<int>(lua_tointeger(state, index)); }
float RealAt(lua_State* state, int index) { return static_cast<float>(lua_tonumber(state, index)); }

int CallMove(lua_State* state) { return Move(IntegerAt(state, 1), IntegerAt(state, 2), IntegerAt(state, 3)), 0; }
int CallHurt(lua_State* state) { return Hurt(static_cast<Actor*>(lua_touserdata(state, 1)), IntegerAt(state, 2)), 0; }
int CallTurn(lua_State* state) { return Turn(RealAt(state, 1), RealAt(state, 2)), 0; }
int CallSum(lua_State* state) { return lua_pushinteger(state, Sum(IntegerAt(state, 1), IntegerAt(state, 2))), 1; }
int CallSay(lua_State* state) { return Say(IntegerAt(state, 1), lua_tostring(state, 2)), 0; }

// The field of the userdata in argument 1 that argument 2 names, told by its second letter.
int& FieldOf(lua_State* state) {
  Actor& actor = **static_cast<Actor**>(lua_touserdata(state, 1));
  switch (lua_tostring(state, 2)[1]) {
    case 'o': return actor.position;
    case 'p': return actor.speed;
    case 'e': return actor.health;
    default: return actor.state;
  }
}

int CallPush(lua_State* state) {
  return (*static_cast<Actor**>(lua_touserdata(state, 1)))->Push(IntegerAt(state, 2)), 0;
}

// The one method is told by its first letter.
int IndexActor(lua_State* state) {
  if (*lua_tostring(state, 2) == 'P') return lua_pushcfunction(state, CallPush), 1;
  return lua_pushinteger(state, FieldOf(state)), 1;
}

Vec3& VectorAt(lua_State* state, int index) { return *static_cast<Vec3*>(lua_touserdata(state, index)); }

// The running function has the metatable as its upvalue.
int PushVector(lua_State* state, Vec3 vector) {
  *static_cast<Vec3*>(lua_newuserdata(state, sizeof vector)) = vector;
  lua_pushvalue(state, lua_upvalueindex(1));
  lua_setmetatable(state, -2);
  return 1;
}

int IndexVector(lua_State* state) {
  const Vec3& vector = VectorAt(state, 1);
  const char name = *lua_tostring(state, 2);
  return lua_pushnumber(state, name == 'x' ? vector.x : name == 'y' ? vector.y : vector.z), 1;
}

// Makes Actor's method and the type Vec3 known, for the programs that use them.
void AddHostTypes(lua_State* state) {
  lua_getglobal(state, "ActorAt");
  lua_pushinteger(state, 0);
  lua_call(state, 1, 1);
  lua_getmetatable(state, -1);
  lua_pushcfunction(state, IndexActor);
  lua_setfield(state, -2, "__index");
  lua_pop(state, 2);
  const luaL_Reg operators[] = {
      {"__add", [](lua_State* own) { return PushVector(own, AddVectors(VectorAt(own, 1), VectorAt(own, 2))); }},
      {"__mul", [](lua_State* own) { return PushVector(own, ScaleVector(VectorAt(own, 1), RealAt(own, 2))); }},
      {"__index", IndexVector},
      {nullptr, nullptr}};
  lua_newtable(state);
  lua_pushvalue(state, -1);
  luaL_setfuncs(state, operators, 1);
  lua_pushcclosure(
      state,
      [](lua_State* own) {
        return PushVector(own, {RealAt(own, 1), RealAt(own, 2), RealAt(own, 3)});
      },
      1);
  lua_setglobal(state, "Vec3");
}

// ActorAt gives userdata that were made in advance.
void PushActorAt(lua_State* state) {
  const luaL_Reg access[] = {{"__index", [](lua_State* own) { return lua_pushinteger(own, FieldOf(own)), 1; }},
                             {"__newindex", [](lua_State* own) { return FieldOf(own) = IntegerAt(own, 3), 0; }},
                             {nullptr, nullptr}};
  lua_createtable(state, kActorCount, 0);
  lua_newtable(state);
  luaL_setfuncs(state, access, 0);
  for (int index = 0; index < kActorCount; ++index) {
    *static_cast<Actor**>(lua_newuserdata(state, sizeof(void*))) = ActorAt(index);
    lua_pushvalue(state, -2);
    lua_setmetatable(state, -2);
    lua_rawseti(state, -3, index + 1);
  }
  lua_pop(state, 1);
  lua_pushcclosure(
      state, [](lua_State* own) { return lua_rawgeti(own, lua_upvalueindex(1), IntegerAt(own, 1) + 1), 1; }, 1);
}

State NewHostState() {
  State owner(luaL_newstate(), lua_close);
  lua_State* state = owner.get();
  luaL_openlibs(state);
  lua_register(state, "Move", CallMove);
  lua_register(state, "Hurt", CallHurt);
  lua_register(state, "Turn", CallTurn);
  lua_register(state, "Sum", CallSum);
  lua_register(state, "Say", CallSay);
  PushActorAt(state);
  lua_setglobal(state, "ActorAt");
  lua_pushlightuserdata(state, actors);
  lua_setglobal(state, "hero");
  return owner;
}

void Call(lua_State* state, int arguments, int results) {
  if (lua_pcall(state, arguments, results, 0) != 0) Abandon(lua_tostring(state, -1));
}

void RunChunk(lua_State* state, const std::string& source, int results) {
  if (luaL_loadbuffer(state, source.data(), source.size(), "=chunk") != 0) Abandon(lua_tostring(state, -1));
  Call(state, 0, results);
}

// A state whose one value is the function that a chunk returned.
State Load(const std::string& source, const std::string& prelude = ReadProgram(kPrelude)) {
  State state = NewHostState();
  RunChunk(state.get(), prelude + source, 1);
  return state;
}

int CallForInteger(lua_State* state, int arguments) {
  Call(state, arguments, 1);
  const int result = IntegerAt(state, -1);
  lua_pop(state, 1);
  return result;
}

template <class... Integers>
int CallFirstValue(lua_State* state, Integers... arguments) {
  lua_pushvalue(state, 1);
  (lua_pushinteger(state, arguments), ...);
  return CallForInteger(state, sizeof...(arguments));
}

// Pushes a thread that has yielded once, in the function that is the state's first value.
lua_State* PushSuspended(lua_State* state) {
  lua_State* thread = lua_newthread(state);
  lua_pushvalue(state, 1);
  lua_xmove(state, thread, 1);
  if (ResumeThread(thread, state) != LUA_YIELD) Abandon("a Lua coroutine did not yield");
  return thread;
}

struct LuaStack {
  int GetTop() const { return lua_gettop(state); }
  void Pop(int count) const { lua_pop(state, count); }
  void PushValue(int index) const { lua_pushvalue(state, index); }
  void Replace(int index) const { lua_replace(state, index); }
  void PushInteger(int number) const { lua_pushinteger(state, number); }
  void PushCFunction(lua_CFunction function) const { lua_pushcfunction(state, function); }
  std::int64_t ToInteger(int index) const { return lua_tointeger(state, index); }
  void CreateTable(int elements, int fields) const { lua_createtable(state, elements, fields); }
  void GetField(int index, const char* name) const { lua_getfield(state, index, name); }
  void SetField(int index, const char* name) const { lua_setfield(state, index, name); }
  void RawGetI(int index, int key) const { lua_rawgeti(state, index, key); }
  void RawSetI(int index, int key) const { lua_rawseti(state, index, key); }
  void SetMetatable(int index) const { lua_setmetatable(state, index); }
  void PCall(int arguments, int results) const { lua_pcall(state, arguments, results, 0); }

  lua_State* state;
};

constexpr const char* kYieldForEver = "local yield = coroutine.yield return function() while true do yield() end end";

Trial RunProgram(const Program& program, const std::string& prelude) {
  const State state = Load(ReadProgram(program.file + ".lua"), prelude);
  return {[state, argument = program.argument] { return CallFirstValue(state.get(), argument); }};
}

Trial CallWithActors(const Program& program, const std::string& prelude) {
  // The host keeps each actor's Lua value in a table, which is the state's second value.
  const State state =
      Load(Numbered("Actors = {} for index = 1, @ do Actors[index] = ActorAt(index - 1) end\n", kActorCount) +
               ReadProgram(program.file + ".lua"),
           prelude);
  lua_getglobal(state.get(), "Actors");
  return {[state, times = program.argument] {
    return SumOfCalls(times, [own = state.get()](int turn, int haste) {
      lua_pushvalue(own, 1);
      lua_rawgeti(own, 2, turn % kActorCount + 1);
      lua_pushinteger(own, haste);
      return CallForInteger(own, 2);
    });
  }};
}

// LuaJIT with its JIT off is the fastest interpreter of Lua. It does better with tables and userdata than with its FFI.
class LuaJitInterpreter : public Contender {
 public:
  Trial Run(const Program& program) override { return RunProgram(program, prelude_); }
  Trial RunOnHostTypes(const Program& /*program*/) override { return {}; }
  Trial CallWithStruct(const Program& program) override { return CallWithActors(program, prelude_); }

 private:
  std::string prelude_ = "jit.off() " + ReadProgram("lua_prelude.lua");
};

class Lua : public Contender {
 public:
  Trial Sequence(int calls, int runs) override {
    std::string body = SequenceSource(calls);
    std::string functions;
    if (kIsLuaJit && calls > 5000) functions = "local function Calls()\n" + std::exchange(body, "Calls() ") + "end\n";
    // The loop is Lua's own, so that LuaJIT compiles it and neither pays for entering. LuaJIT cannot jump back over
    // the longest.
    const State state = Load(functions + "return function(runs) for _ = 1, runs do\n" + body + "end return 0 end");
    return {[state, runs] { return CallFirstValue(state.get(), runs); }};
  }

  Trial CompileAndRun(int calls, int runs) override {
    const std::string locals = "local Move, Hurt, Turn, hero = Move, Hurt, Turn, hero\n";
    return {[state = NewHostState(), source = locals + SequenceSource(calls), runs] {
      for (int run = 0; run < runs; ++run) RunChunk(state.get(), source, 0);
      return 0;
    }};
  }

  Trial StartUp(int engines) override {
    const auto start = [this, engines] {
      for (int engine = 0; engine < engines; ++engine) {
        lua_State* state = kept_.emplace_back(luaL_newstate(), lua_close).get();
        for (const std::string& name : RegisteredNames()) lua_register(state, name.c_str(), CallMove);
      }
      lua_getglobal(kept_.back().get(), RegisteredNames().back().c_str());
      return lua_isfunction(kept_.back().get(), -1);
    };
    return {start, [this] { kept_.clear(); }};
  }

  Trial Run(const Program& program) override { return RunProgram(program, ReadProgram(kPrelude)); }

  Trial RunOnHostTypes(const Program& program) override {
    if (kIsLuaJit) return {};
    const State state = Load(ReadProgram(program.file + ".lua"));
    AddHostTypes(state.get());
    return {[state, argument = program.argument] { return CallFirstValue(state.get(), argument); }};
  }

  Trial CallFromHost(const Program& program) override {
    return {[state = Load(ReadProgram(program.file + ".lua")), times = program.argument] {
      return SumOfCalls(times, [own = state.get()](int left, int right) { return CallFirstValue(own, left, right); });
    }};
  }

  Trial CallWithStruct(const Program& program) override { return CallWithActors(program, ReadProgram(kPrelude)); }

  Trial BigProgram(int characters, Translating /*which*/) override {
    const auto files = std::make_shared<std::vector<std::string>>(GameSources(Language::Lua, characters));
    const auto load = [this, files] {
      lua_State* state = kept_.emplace_back(NewHostState()).get();
      lua_gc(state, LUA_GCSTOP, 0);  // Nearly all that it loads stays alive.
      for (const std::string& file : *files) RunChunk(state, file, 0);
      lua_getglobal(state, "Check");
      return CallFirstValue(state, 3);
    };
    return {load, [this] { kept_.clear(); }, Joined(*files).size()};
  }

  Trial Resume(int times) override {
    const State state = Load(kYieldForEver);
    return {[state, thread = PushSuspended(state.get()), times] {
      int yields = 0;
      for (int time = 0; time < times; ++time) yields += ResumeThread(thread, state.get()) == LUA_YIELD;
      return yields;
    }};
  }

  Trial Suspend(int coroutines) override {
    return {[state = Load(kYieldForEver), coroutines] {
      lua_createtable(state.get(), coroutines, 0);
      for (int key = 1; key <= coroutines; ++key) {
        PushSuspended(state.get());
        lua_rawseti(state.get(), -2, key);
      }
      return coroutines;
    }};
  }

  Trial UpdateTasks(int tasks) override { return Run({"tasks", "", tasks}); }

  Trial KeepObjects(int objects) override {
    return {
        [state = Load(ReadProgram("objects.lua")), objects] { return CallFirstValue(state.get(), objects, kInChain); }};
  }

  Trial MakeGarbage(int kept) override {
    const State state = Load(ReadProgram("objects.lua"));
    CallFirstValue(state.get(), kept, kInList);
    return {[state] { return CallFirstValue(state.get(), kGarbagePerRepetition, kDropped); }};
  }

  Trial UseStack(StackWork work, int times) override {
    if (kIsLuaJit) return {};
    stack_.state = kept_.emplace_back(luaL_newstate(), lua_close).get();
    PrepareStack(stack_,
                 [](lua_State* own) { return lua_pushinteger(own, lua_tointeger(own, 1) + lua_tointeger(own, 2)), 1; });
    return StackTrial(stack_, work, times);
  }

 private:
  std::vector<State> kept_;
  LuaStack stack_{};
};

}  // namespace

#ifdef LUAJIT_VERSION
std::unique_ptr<Contender> MakeLuaJit() { return std::make_unique<Lua>(); }
std::unique_ptr<Contender> MakeLuaJitInterpreter() { return std::make_unique<LuaJitInterpreter>(); }
#else
std::unique_ptr<Contender> MakeLua() { return std::make_unique<Lua>(); }
#endif

}  // namespace bench
