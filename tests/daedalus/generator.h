// Makes a random valid Daedalus program from a seed, together with a model that works out what it must do. The model
// follows the language's rules directly and shares no code with the engine.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace test::generated {

constexpr int kElements = 4;

struct Thing {
  int number = 0;
  std::array<int, kElements> list = {};
  float real = 0;
  std::string text;
};

// The variables of one function, or the globals. The parameters are the first ints and the first real.
struct Variables {
  std::array<int, 24> ints = {};
  std::array<float, 3> reals = {};
  std::array<int, kElements> list = {};
  std::string text;
  Thing* thing = nullptr;
};

// The host's functions, as the engine and the model both call them. Each leaves a mark in the log.
struct Outside {
  int Note(int value);
  float Weigh(float value);
  std::string Word(int value);
  int Say(const std::string& text);

  int shared = 0;
  std::string log;
};

struct Fault {
  int line;
  std::string message;
};

enum class Flow { Next, Break, Continue, Return };

struct Model {
  // Throws a Fault.
  int Call(std::size_t function, int depth, int first, float second);

  struct Function {
    std::function<Flow(Model&)> body;
    Variables locals;
    bool active = false;
  };

  std::vector<Function> functions;
  Variables globals;
  std::array<Thing, 3> things;  // The instances t0, t1 and t2; the last is of a derived class.
  Outside outside;
  Variables* locals = nullptr;
  int returned = 0;
};

struct Program {
  std::string source;  // Its functions are `int F0(int depth, int, float)`, F1 and so on.
  Model model;
};

// A lenient program also has the constructs that only Options::lenient accepts.
Program Generate(std::uint32_t seed, bool isLenient);

// A float as text that tells it from every other, but for the bits of a NaN.
std::string Exactly(float value);

}  // namespace test::generated
