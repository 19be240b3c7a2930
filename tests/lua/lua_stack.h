// The real Lua behind the names of Stack. What may raise runs protected, and a failure leaves nil for each result.
#pragma once

#include <cstddef>
#include <cstdint>
#include <lua.hpp>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "ScriptEngine.h"

namespace against_lua {

using namespace scriptengine;

constexpr bool kIsLua51 = LUA_VERSION_NUM == 501;

class LuaStack {
 public:
  // What a C function returns to raise the value on top.
  static constexpr int kRaise = -1;

  static LuaStack& Of(lua_State* state) {
    static std::map<lua_State*, LuaStack> stacks;
    stacks[state].state_ = state;
    return stacks[state];
  }

  int GetTop() { return lua_gettop(state_); }
  void SetTop(int index) { lua_settop(state_, index); }
  void Pop(int count = 1) { lua_pop(state_, count); }
  void PushValue(int index) { lua_pushvalue(state_, At(index)); }
  void Remove(int index) { lua_remove(state_, index); }
  void Insert(int index) { lua_insert(state_, index); }
  void Replace(int index) { lua_replace(state_, At(index)); }
  bool CheckStack(int count) { return lua_checkstack(state_, count); }
  void XMove(LuaStack& to, int count) { lua_xmove(state_, to.state_, count); }

  ValueType TypeOf(int index) { return static_cast<ValueType>(lua_type(state_, At(index))); }
  std::string_view TypeName(ValueType type) { return lua_typename(state_, static_cast<int>(type)); }
  bool IsNumber(int index) { return lua_isnumber(state_, At(index)); }
  bool IsString(int index) { return lua_isstring(state_, At(index)); }
  bool IsCFunction(int index) { return lua_iscfunction(state_, At(index)); }
  bool IsUserdata(int index) { return lua_isuserdata(state_, At(index)); }
  bool RawEqual(int left, int right) { return lua_rawequal(state_, At(left), At(right)); }

  double ToNumber(int index) { return lua_tonumber(state_, At(index)); }
  std::int64_t ToInteger(int index) { return lua_tointeger(state_, At(index)); }
  bool ToBoolean(int index) { return lua_toboolean(state_, At(index)); }
  std::optional<std::string_view> ToString(int index) {
    std::size_t length = 0;
    const char* text = lua_tolstring(state_, At(index), &length);
    return text ? std::optional(std::string_view(text, length)) : std::nullopt;
  }
  void* ToUserdata(int index) { return lua_touserdata(state_, At(index)); }
  LuaStack* ToThread(int index) { return &Of(lua_tothread(state_, At(index))); }
  const void* ToPointer(int index) { return lua_topointer(state_, At(index)); }

  void PushNil() { lua_pushnil(state_); }
  void PushNumber(double number) { lua_pushnumber(state_, number); }
  void PushInteger(std::int64_t number) { lua_pushinteger(state_, number); }
  void PushString(std::string_view text) { lua_pushlstring(state_, text.data(), text.size()); }
  template <class... Arguments>
  void PushFString(const char* format, Arguments... arguments) {
    lua_pushfstring(state_, format, arguments...);
  }
  // The jump that raises starts here, where no C++ object is alive.
  template <int (*Function)(LuaStack&)>
  void PushCClosure(int upvalues) {
    const lua_CFunction entry = [](lua_State* state) {
      const int results = Function(Of(state));
      return results == kRaise ? lua_error(state) : results;
    };
    lua_pushcclosure(state_, entry, upvalues);
  }
  void PushBoolean(bool truth) { lua_pushboolean(state_, truth); }
  void PushLightUserdata(void* address) { lua_pushlightuserdata(state_, address); }
  bool PushThread() { return lua_pushthread(state_); }

  bool GetTable(int index) {
    return Protect({index, -1}, 1, 1, [](lua_State* state) { lua_gettable(state, 1); });
  }
  bool GetField(int index, const char* name) {
    return Protect({index}, 0, 1, [name](lua_State* state) { lua_getfield(state, 1, name); });
  }
  bool GetGlobal(const char* name) {
    return Protect({}, 0, 1, [name](lua_State* state) { lua_getglobal(state, name); });
  }
  void RawGet(int index) { lua_rawget(state_, At(index)); }
  void RawGetI(int index, int key) { lua_rawgeti(state_, At(index), key); }
  void CreateTable(int elements, int fields) { lua_createtable(state_, elements, fields); }
  void NewUserdata(std::size_t bytes) { lua_newuserdata(state_, bytes); }
  void NewThread() { lua_newthread(state_); }
  bool GetMetatable(int index) { return lua_getmetatable(state_, At(index)); }
  bool Next(int index) { return lua_next(state_, At(index)); }

  bool SetTable(int index) {
    return Protect({index, -2, -1}, 2, 0, [](lua_State* state) { lua_settable(state, 1); });
  }
  bool SetField(int index, const char* name) {
    return Protect({index, -1}, 1, 0, [name](lua_State* state) { lua_setfield(state, 1, name); });
  }
  bool SetGlobal(const char* name) {
    return Protect({-1}, 1, 0, [name](lua_State* state) { lua_setglobal(state, name); });
  }
  void RawSet(int index) { lua_rawset(state_, At(index)); }
  void RawSetI(int index, int key) { lua_rawseti(state_, At(index), key); }
  bool SetMetatable(int index) { return lua_setmetatable(state_, At(index)); }

  bool Concat(int count) {
    return Protect(
        {}, count, 1, [count](lua_State* state) { lua_concat(state, count); }, count);
  }
  bool Call(int arguments, int results) { return lua_pcall(state_, arguments, results, 0) == 0 || Failed(results); }
  bool PCall(int arguments, int results, int handler) { return lua_pcall(state_, arguments, results, handler) == 0; }
  int Error() { return kRaise; }
  // Raises the error of the last operation that failed, as Lua would have done at once.
  int RaiseAgain() {
    lua_rawgeti(state_, LUA_REGISTRYINDEX, kErrorKey);
    return kRaise;
  }
  void Collect(CollectOp operation) {
    lua_pushnil(state_);
    lua_rawseti(state_, LUA_REGISTRYINDEX, kErrorKey);
    lua_gc(state_, operation == CollectOp::Stop ? LUA_GCSTOP : LUA_GCCOLLECT, 0);
  }

  struct Answer {
    explicit operator bool() const { return truth; }
    bool Outcome() const { return answered; }
    bool truth;
    bool answered;
  };

#if LUA_VERSION_NUM == 501
  std::size_t ObjLen(int index) { return lua_objlen(state_, At(index)); }
  void GetFEnv(int index) { lua_getfenv(state_, At(index)); }
  bool SetFEnv(int index) { return lua_setfenv(state_, At(index)); }
  Answer Equal(int left, int right) { return Compare(left, right, lua_equal); }
  Answer LessThan(int left, int right) { return Compare(left, right, lua_lessthan); }
#else
  std::size_t ObjLen(int index) { return lua_rawlen(state_, At(index)); }
  Answer Equal(int left, int right) { return Compare(left, right, CompareBy<LUA_OPEQ>); }
  Answer LessThan(int left, int right) { return Compare(left, right, CompareBy<LUA_OPLT>); }
  Answer LessEqual(int left, int right) { return Compare(left, right, CompareBy<LUA_OPLE>); }
  bool Len(int index) {
    return Protect({index}, 0, 1, [](lua_State* state) { lua_len(state, 1); });
  }
  bool Arith(ArithOp operation) {
    const int count = operation == ArithOp::Negate ? 1 : 2;
    return Protect(
        {}, count, 1, [operation](lua_State* state) { lua_arith(state, static_cast<int>(operation)); }, count);
  }
  template <int Operation>
  static int CompareBy(lua_State* state, int left, int right) {
    return lua_compare(state, left, right, Operation);
  }
#endif

 private:
  static constexpr int kErrorKey = -999999;

  static int At(int index) {
    if (index > kRegistryIndex) return index;
    if (index < kGlobalsIndex) return lua_upvalueindex(kGlobalsIndex - index);
    return LUA_REGISTRYINDEX + (index - kRegistryIndex);
  }

  bool Failed(int results) {
    lua_rawseti(state_, LUA_REGISTRYINDEX, kErrorKey);
    for (int result = 0; result < results; ++result) PushNil();
    return false;
  }

  // Runs `body` on copies of some values and of the `topmost` ones, then puts its results in place of `popped` values.
  template <class Body>
  bool Protect(std::initializer_list<int> indices, int popped, int results, Body body, int topmost = 0) {
    const int top = GetTop();
    const lua_CFunction entry = [](lua_State* state) {
      (*static_cast<Body*>(lua_touserdata(state, lua_upvalueindex(1))))(state);
      return lua_gettop(state) > 0 ? 1 : 0;
    };
    PushLightUserdata(&body);
    lua_pushcclosure(state_, entry, 1);
    for (const int index : indices) PushValue(index < 0 && index > kRegistryIndex ? top + 1 + index : index);
    for (int index = top - topmost + 1; index <= top; ++index) PushValue(index);
    const bool succeeded = Call(GetTop() - top - 1, results);
    for (int count = 0; count < popped; ++count) Remove(top - count);
    return succeeded;
  }

  Answer Compare(int left, int right, int (*test)(lua_State*, int, int)) {
    bool truth = false;
    const bool answered = Protect({left, right}, 0, 0, [&](lua_State* state) { truth = test(state, 1, 2); });
    return {truth, answered};
  }

  lua_State* state_ = nullptr;
};

}  // namespace against_lua
