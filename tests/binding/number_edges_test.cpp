// Sends the edge values of every number type through every boundary to every other type. The answer that is expected
// is worked out here from the rule, without the engine's code.
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "host.h"

using namespace scriptengine;

namespace {

// An integer of any of the types, or a float.
struct Number {
  bool isFloat = false;
  bool isNegative = false;
  std::uint64_t bits = 0;
  double real = 0;

  template <class T>
  static Number Of(T value) {
    if constexpr (std::is_floating_point_v<T>) {
      return {true, false, 0, static_cast<double>(value)};
    } else {
      return {false, std::is_signed_v<T> && static_cast<std::int64_t>(value) < 0,
              static_cast<std::uint64_t>(static_cast<std::int64_t>(value))};
    }
  }
  template <class T>
  T As() const {
    if (isFloat) return static_cast<T>(real);
    return isNegative ? static_cast<T>(static_cast<std::int64_t>(bits)) : static_cast<T>(bits);
  }
  std::string Text() const {
    if (isFloat) return std::to_string(real);
    return isNegative ? std::to_string(static_cast<std::int64_t>(bits)) : std::to_string(bits);
  }
};

// All that the test needs to know of a type, so that only a little code is made for each.
struct Kind {
  const char* word;
  std::size_t size;
  bool isFloat;
  Number least;
  Number most;
  Number (*cast)(const Number&);
  std::optional<Number> (*lastResult)(const Script&);
  std::optional<Number> (*get)(const Module&);
  bool (*set)(Module&, const Number&);
  std::optional<Number> (*callWith)(Module&, const Number&);
  std::optional<Number> (*callFor)(Module&);

  bool IsBool() const { return word == std::string("bool"); }
  bool Holds(const Number& number) const {
    if (number.isNegative) return least.isNegative && number.bits >= least.bits;
    return number.bits <= most.bits;
  }
};

template <class T>
std::optional<Number> Outcome(const Result<T>& result) {
  return result ? std::optional(Number::Of(*result)) : std::nullopt;
}

template <class T>
Kind KindOf(const char* word) {
  return {word,
          sizeof(T),
          std::is_floating_point_v<T>,
          Number::Of(std::numeric_limits<T>::lowest()),
          Number::Of(std::numeric_limits<T>::max()),
          [](const Number& number) { return Number::Of(number.As<T>()); },
          [](const Script& script) { return Outcome(script.LastResult<T>()); },
          [](const Module& module) { return Outcome(module.Get<T>("stored")); },
          [](Module& module, const Number& number) { return static_cast<bool>(module.Set("stored", number.As<T>())); },
          [](Module& module, const Number& number) {
            using Own = std::conditional_t<std::is_floating_point_v<T>, float, int>;
            return Outcome((*module.GetFunction<Own(T)>("Same"))(number.As<T>()));
          },
          [](Module& module) { return Outcome((*module.GetFunction<T()>("Current"))()); }};
}

// Registers Give, Take and a variable for the type, with its word after their names.
template <class T>
Kind Offer(test::Host& host, const char* word, const Number& given, std::optional<Number>& taken) {
  static T variable;
  host.Register(std::string("Give_") + word, [&] { return variable = given.As<T>(); });
  host.Register(std::string("Take_") + word, [&](T value) { taken = Number::Of(value); });
  host.Register(std::string("Variable_") + word, &variable);
  return KindOf<T>(word);
}

std::vector<Number> EdgesOf(const Kind& kind) {
  std::vector<Number> edges;
  if (kind.isFloat) {
    const double most = static_cast<double>(FLT_MAX);
    for (const double real :
         {0.0, 0.5, most, -most, 0x1.fffffefffffffp127, 0x1.ffffffp127, -0x1.ffffffp127, DBL_MAX, HUGE_VAL}) {
      if (kind.size == 8 || std::abs(real) <= most || std::isinf(real)) edges.push_back(Number::Of(real));
    }
    return edges;
  }
  for (const int bit : {0, 7, 8, 15, 16, 31, 32, 63}) {
    const std::uint64_t power = std::uint64_t{1} << bit;
    const auto negative = static_cast<std::int64_t>(0 - power);
    for (const Number& edge :
         {Number::Of(power - 1), Number::Of(power), Number::Of(negative), Number::Of(bit == 63 ? -2 : negative - 1)}) {
      if (kind.Holds(edge)) edges.push_back(edge);
    }
  }
  edges.push_back(kind.most);
  return edges;
}

// The rule.
std::optional<Number> Expected(const Kind& from, const Kind& to, const Number& number) {
  if (number.isFloat && to.size == 4 && !std::isinf(number.real) && std::abs(number.real) >= 0x1.ffffffp127) return {};
  const bool asBits = from.size == to.size && to.size >= 4;
  return to.isFloat || to.IsBool() || asBits || to.Holds(number) ? std::optional(to.cast(number)) : std::nullopt;
}

void Compare(const char* boundary, const Kind& from, const Kind& to, const Number& number,
             const std::optional<Number>& got) {
  const std::optional<Number> expected = Expected(from, to, number);
  const auto text = [&](const std::optional<Number>& outcome) {
    return std::string(boundary) + ": " + from.word + " " + number.Text() + " to " + to.word + " gives " +
           (outcome ? outcome->Text() : "an error");
  };
  CHECK(text(got) == text(expected));
}

class Table {
 public:
  explicit Table(Backend backend) : host(backend) {
    host.OnDiagnostic([](const Diagnostic&) {});
    kinds = {Offer<bool>(host, "bool", given, taken),
             Offer<std::int8_t>(host, "int8", given, taken),
             Offer<std::uint8_t>(host, "uint8", given, taken),
             Offer<std::int16_t>(host, "int16", given, taken),
             Offer<std::uint16_t>(host, "uint16", given, taken),
             Offer<std::int32_t>(host, "int32", given, taken),
             Offer<std::uint32_t>(host, "uint32", given, taken),
             Offer<std::int64_t>(host, "int64", given, taken),
             Offer<std::uint64_t>(host, "uint64", given, taken),
             Offer<float>(host, "float", given, taken),
             Offer<double>(host, "double", given, taken)};
  }

  // What the Take function got, if the call succeeded.
  template <class Call>
  std::optional<Number> Taken(const Call& call) {
    taken.reset();
    const bool succeeded = static_cast<bool>(call());
    CHECK(succeeded == taken.has_value());
    return taken;
  }

  // The text with the two types' words in place of each @ and $.
  static std::string Filled(std::string_view text, const Kind& from, const Kind& to) {
    std::string filled;
    for (const char character : text)
      filled += character == '@' ? from.word : character == '$' ? to.word : std::string(1, character);
    return filled;
  }

  Number given;
  std::optional<Number> taken;
  test::Host host;
  std::vector<Kind> kinds;
};

}  // namespace

TEST_ON_BOTH("edge values cross each boundary of a sequence, and of the stack, by the one rule") {
  Table table(backend);
  Stack& stack = table.host.MainStack();
  for (const Kind& from : table.kinds) {
    for (const Kind& to : table.kinds) {
      if (from.isFloat && !to.isFloat) continue;  // No float becomes an integer, which the script tests show.
      Script script = table.host.Load(Table::Filled(R"(B [$] Any [8]
        <argument> Take_$(Give_@()) Return()
        <variable> Give_@() Take_$(Variable_@) Return()
        <set> Set_p(B, Give_@()) Take_$(B) Return()
        <save> Give_@() SaveResult_p(Variable_$) Take_$(Variable_$) Return()
        <late result> Give_@() <Meet> SaveResult_p(B) Take_$(B) Return()
        <last> Give_@())",
                                                    from, to));
      for (const Number& number : EdgesOf(from)) {
        table.given = number;
        for (const char* boundary : {"argument", "variable", "set", "save", "late result"}) {
          Compare(boundary, from, to, number, table.Taken([&] { return script.Run(boundary); }));
        }
        REQUIRE(script.Run("last"));
        Compare("LastResult", from, to, number, to.lastResult(script));
        stack.GetGlobal(Table::Filled("Take_$", from, to));
        stack.GetGlobal(Table::Filled("Give_@", from, to));
        REQUIRE(stack.PCall(0, 1));
        Compare("stack", from, to, number, table.Taken([&] { return stack.PCall(1, 0); }));
        stack.SetTop(0);
      }
    }
  }
}

TEST_ON_BOTH("edge values cross each boundary of a Daedalus module by the one rule") {
  Table table(backend);
  for (const Kind& other : table.kinds) {
    const Kind& own = table.kinds[other.isFloat ? 9 : 5];
    Module module = *table.host.CompileDaedalus(std::string(!other.isFloat ? R"(
      var int stored; func int Current() { return stored; }; func int Same(var int n) { return n; };)"
                                                                           : R"(
      var float stored; func float Current() { return stored; }; func float Same(var float n) { return n; };)") +
                                                Table::Filled(R"(
      func void Result() { Take_$(Give_@()); };
      func void Read() { Give_@(); Take_$(Variable_@); };
      func void Argument() { Take_@(stored); };
      func void Write() { Variable_@ = stored; };)",
                                                              other, own));
    const auto call = [&](const char* name) { return (*module.GetFunction<void()>(name))(); };
    for (const Number& number : EdgesOf(other)) {
      table.given = number;
      Compare("result", other, own, number, table.Taken([&] { return call("Result"); }));
      Compare("reading", other, own, number, table.Taken([&] { return call("Read"); }));
      Compare("Set", other, own, number, other.set(module, number) ? own.get(module) : std::nullopt);
      Compare("Function's argument", other, own, number, other.callWith(module, number));
    }
    Script look = table.host.Load(Table::Filled("Take_@(Variable_@)", other, own));
    for (const Number& number : EdgesOf(own)) {
      REQUIRE(own.set(module, number));
      Compare("argument", own, other, number, table.Taken([&] { return call("Argument"); }));
      Compare("writing", own, other, number, table.Taken([&] { return call("Write") && look.Run(); }));
      Compare("Get", own, other, number, other.get(module));
      Compare("Function's result", own, other, number, other.callFor(module));
    }
  }
}
