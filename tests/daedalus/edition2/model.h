// What a generated program of edition 2 computes with. It follows the language's rules directly, and shares no code
// with the engine.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <string>
#include <vector>

namespace test::edition2 {

// A List holds ints, and a Map goes from strings to longs. A Function takes and gives an int.
enum class Type { Bool, Int, Long, Float, Double, String, Mood, List, Map, Object, Function };
constexpr std::size_t kTypeCount = 11;

struct Object;
struct Entry;

struct Value {
  std::int64_t whole = 0;  // Also a bool, a Mood, and for a Function a Callee.
  double real = 0;
  std::string text = {};
  std::deque<Value>* list = nullptr;
  std::deque<Entry>* map = nullptr;
  Object* object = nullptr;  // Also the object of a method.
};

enum Callee { kNone, kHalf, kNoted, kStep };

// A removed entry stays in its place, so a loop needs only an index.
struct Entry {
  std::string key;
  Value value;
  bool isLive = true;
};

struct Object {
  bool isDerived = false;
  std::array<Value, kTypeCount> members;  // One of each type.
};

struct Fault {
  int line;
  std::string part;  // Of the message.
};

// The host's functions write here, whether the engine or the model calls them.
struct Log {
  void Note(std::int64_t value) { text += std::to_string(value) + " "; }
  void Weigh(double value);
  void Say(const std::string& line) { text += "'" + line + "' "; }

  std::string text;
};

struct World {
  Value Empty(Type type);
  Object* NewObject(bool isDerived);

  std::deque<std::deque<Value>> lists;
  std::deque<std::deque<Entry>> maps;
  std::deque<Object> objects;
  std::array<Value, kTypeCount> globals;
  int fuel = 0;
  Log log;
};

struct Frame {
  World& world;
  std::deque<Value> locals;
  Value result = {};
  int line = 0;
};

struct Program {
  std::string source;  // It has `void Run(int n)` and `void Show()`, and calls the host's Note, Weigh and Say.
  std::function<void(World&)> start;
  std::function<void(World&, int)> run;  // These two throw a Fault.
  std::function<void(World&)> show;
};

Program Generate(std::uint32_t seed);

}  // namespace test::edition2
