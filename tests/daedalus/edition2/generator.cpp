// Makes a random valid program of edition 2 from a seed. Each piece of text comes with a function that does to the
// model what the text must do.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <iterator>
#include <limits>
#include <memory>
#include <random>
#include <utility>

#include "daedalus/edition2/model.h"

namespace test::edition2 {
namespace {

using std::string;
using std::to_string;

constexpr const char* kTypeNames[] = {
    "bool", "int",          "long", "float", "double", "string", "Mood", "list<int>", "map<string, long>",
    "Base", "func(int) int"};
constexpr const char* kMoods[] = {"Calm", "Angry", "Wild"};
constexpr const char* kWords[] = {"", "a", "b", "ab", "a b"};
constexpr int kFuel = 40;

constexpr const char* kPrelude = R"(edition 2;
enum Mood { Calm, Angry, Wild }
class Derived(Base) { override func int Step(int by) { m2 += by; return super.Step(by) * 2; } }
func int Half(int n) { return n / 2; }
func int Noted(int n) { Note(n); return n + 1; }
var fuel = 0;
func bool Spent() { fuel--; return fuel < 0; }
class Base { func int Step(int by) { m1 += by; return m1; }
)";

std::size_t Index(Type type) { return static_cast<std::size_t>(type); }
string NameOf(Type type) { return kTypeNames[Index(type)]; }
bool IsReal(Type type) { return type == Type::Float || type == Type::Double; }
std::int64_t Wrapped(Type type, std::uint64_t bits) {
  return type == Type::Long ? static_cast<std::int64_t>(bits) : static_cast<std::int32_t>(bits);
}
Value Whole(std::int64_t whole) { return {whole}; }
Value Text(string text) { return {0, 0, std::move(text)}; }

Value Real(Type type, double real) {
  const volatile auto rounded = static_cast<float>(real);
  return {0, type == Type::Float ? rounded : real};
}

Value Converted(Type to, Type from, const Value& value) {
  if (to == Type::Bool) return Whole(IsReal(from) ? value.real != 0 : value.whole != 0);
  if (IsReal(from) && IsReal(to)) return Real(to, value.real);
  if (to == Type::Float) return Real(to, static_cast<float>(value.whole));
  if (to == Type::Double) {
    const volatile auto rounded = static_cast<double>(value.whole);
    return Real(to, rounded);
  }
  if (!IsReal(from)) return Whole(Wrapped(to, static_cast<std::uint64_t>(value.whole)));
  const std::int64_t most =
      to == Type::Int ? std::numeric_limits<std::int32_t>::max() : std::numeric_limits<std::int64_t>::max();
  const double bound = to == Type::Int ? 0x1p31 : 0x1p63;
  return Whole(std::isnan(value.real) ? 0
               : value.real >= bound  ? most
               : value.real <= -bound ? -most - 1
                                      : static_cast<std::int64_t>(value.real));
}

// The x87 would round a double twice.
#if defined(__i386__)
__attribute__((target("sse2", "fpmath=sse"), noinline))
#endif
double
RealResult(char sign, double a, double b) {
  return sign == '+' ? a + b : sign == '-' ? a - b : sign == '*' ? a * b : a / b;
}

// `sign` is the first character of the operator.
Value Applied(const Frame& frame, char sign, Type type, const Value& left, const Value& right) {
  if (type == Type::String) return Text(left.text + right.text);
  if (IsReal(type))
    return Real(type, sign == '%' ? std::fmod(left.real, right.real) : RealResult(sign, left.real, right.real));
  const auto a = static_cast<std::uint64_t>(left.whole);
  const auto b = static_cast<std::uint64_t>(right.whole);
  const std::uint64_t shift = b & (type == Type::Long ? 63U : 31U);
  if ((sign == '/' || sign == '%') && b == 0) throw Fault{frame.line, "division by zero"};
  switch (sign) {
    case '+': return Whole(Wrapped(type, a + b));
    case '-': return Whole(Wrapped(type, a - b));
    case '*': return Whole(Wrapped(type, a * b));
    case '/': return Whole(right.whole == -1 ? Wrapped(type, 0 - a) : left.whole / right.whole);
    case '%': return Whole(right.whole == -1 ? 0 : left.whole % right.whole);
    case '&': return Whole(Wrapped(type, a & b));
    case '|': return Whole(Wrapped(type, a | b));
    case '^': return Whole(Wrapped(type, a ^ b));
    case '<': return Whole(Wrapped(type, a << shift));
    default: return Whole(left.whole >> shift);
  }
}

template <class T>
bool Holds(const string& sign, const T& a, const T& b) {
  return sign == "=="   ? a == b
         : sign == "!=" ? a != b
         : sign == "<"  ? a < b
         : sign == "<=" ? a <= b
         : sign == ">"  ? a > b
                        : a >= b;
}

Object& Through(const Frame& frame, const Value& reference) {
  if (!reference.object) throw Fault{frame.line, "null reference"};
  return *reference.object;
}

Value Step(Object& object, const Value& by) {
  const auto add = [&](Type type) {
    std::int64_t& member = object.members[Index(type)].whole;
    return member = Wrapped(type, static_cast<std::uint64_t>(member) + static_cast<std::uint64_t>(by.whole));
  };
  if (object.isDerived) add(Type::Long);
  return Whole(Wrapped(Type::Int, static_cast<std::uint64_t>(add(Type::Int)) * (object.isDerived ? 2U : 1U)));
}

Value Called(Frame& frame, const Value& function, const Value& argument) {
  if (function.whole == kNone) throw Fault{frame.line, "is NULL"};
  if (function.whole == kHalf) return Whole(argument.whole / 2);
  if (function.whole == kStep) return Step(*function.object, argument);
  frame.world.log.Note(argument.whole);
  return Applied(frame, '+', Type::Int, argument, Whole(1));
}

Entry* Found(std::deque<Entry>& map, const string& key) {
  const auto found =
      std::find_if(map.begin(), map.end(), [&](const Entry& entry) { return entry.isLive && entry.key == key; });
  return found == map.end() ? nullptr : &*found;
}

Value& Ensured(std::deque<Entry>& map, const string& key) {
  Entry* entry = Found(map, key);
  return (entry ? *entry : map.emplace_back(Entry{key, {}})).value;
}

Value& ItemOf(const Frame& frame, std::deque<Value>& list, std::int64_t index) {
  if (index < 0 || index >= static_cast<std::int64_t>(list.size())) throw Fault{frame.line, "out of range"};
  return list[static_cast<std::size_t>(index)];
}

std::int64_t LengthOf(const std::deque<Entry>& map) {
  return std::count_if(map.begin(), map.end(), [](const Entry& entry) { return entry.isLive; });
}

enum class Flow { Next, Break, Continue, Return };

using Run = std::function<Flow(Frame&)>;
// Checks and follows an object and an index that have been evaluated.
using Follow = std::function<Value&(bool writes)>;

struct Expression {
  string text;
  std::function<Value(Frame&)> value;
};

struct Place {
  string text;
  std::function<Follow(Frame&)> evaluate;
  bool isInMap = false;
};

class Generator {
 public:
  explicit Generator(std::uint32_t seed) : random_(seed) {}

  Program Make() {
    source_ = kPrelude;
    for (std::size_t type = 0; type < kTypeCount; ++type)
      source_ += string("  var ") + kTypeNames[type] + " m" + to_string(type) + ";\n";
    source_ += "}\n";
    for (std::size_t type = 0; type < kTypeCount; ++type)
      source_ += string("var ") + kTypeNames[type] + " g" + to_string(type) + ";\n";
    line_ = static_cast<int>(std::count(source_.begin(), source_.end(), '\n'));
    for (int count = 0; count < 3; ++count) AddFunction();
    Program program;
    program.start = [](World& world) {
      for (std::size_t type = 0; type < kTypeCount; ++type) world.globals[type] = world.Empty(static_cast<Type>(type));
    };
    program.run = Entrance();
    program.show = Show();
    program.source = source_;
    return program;
  }

 private:
  struct Local {
    Type type;
    std::size_t index;
    bool isReadOnly;
  };
  struct Function {
    Type result;
    std::vector<Type> parameters;
    Run body;
    std::size_t localCount;
  };

  // std::uniform_int_distribution differs between libraries.
  std::size_t Below(std::size_t bound) { return random_() % bound; }
  bool OneIn(std::size_t chance) { return Below(chance) == 0; }
  template <class T, std::size_t kCount>
  T From(const T (&choices)[kCount]) {
    return choices[Below(kCount)];
  }
  Type AnyType() { return static_cast<Type>(Below(kTypeCount)); }
  Type AnyNumber() { return From<Type>({Type::Int, Type::Long, Type::Float, Type::Double}); }

  int Line(const string& text) {
    source_ += text + "\n";
    return ++line_;
  }

  string Declare(Type type, bool isReadOnly = false) {
    locals_.push_back({type, localCount_++, isReadOnly});
    return "v" + to_string(locals_.back().index);
  }

  // Each of these takes its operands in the order of the source.
  template <class Compute>
  static Expression Of(string text, const Expression& a, Compute compute) {
    return {std::move(text), [=](Frame& frame) -> Value { return compute(frame, a.value(frame)); }};
  }
  template <class Compute>
  static Expression Of(string text, const Expression& a, const Expression& b, Compute compute) {
    return {std::move(text), [=](Frame& frame) -> Value {
              const Value first = a.value(frame);
              return compute(frame, first, b.value(frame));
            }};
  }
  static Expression Fixed(string text, const Value& value) {
    return {std::move(text), [value](Frame&) { return value; }};
  }

  Expression Literal(Type type) {
    const std::int64_t small = static_cast<std::int64_t>(Below(9)) - 2;
    switch (type) {
      case Type::Bool: return small > 2 ? Fixed("true", {1}) : Fixed("false", {0});
      case Type::Int:
      case Type::Long: {
        const std::int64_t whole = OneIn(4) ? Wrapped(type, std::uint64_t{random_()} * 0x9E3779B97F4A7C15) : small;
        return Fixed(type == Type::Int ? "(" + to_string(whole) + ")" : "long(" + to_string(whole) + ")", {whole});
      }
      case Type::Float:
      case Type::Double: {
        const char* digits = From<const char*>({"0.0", "0.1", "1.5", "-2.5", "3e9", "1e-3", "7.0", "1e19"});
        return Fixed(NameOf(type) + "(" + digits + ")", Real(type, std::stod(digits)));
      }
      case Type::String: {
        const string word = From(kWords);
        return Fixed('"' + word + '"', Text(word));
      }
      case Type::Mood: return Fixed(string("Mood.") + kMoods[(small + 2) % 3], {(small + 2) % 3});
      case Type::Function: return small > 2 ? Fixed("Half", {kHalf}) : Fixed("Noted", {kNoted});
      default: return Made(type, 0);
    }
  }

  Expression Made(Type type, int depth) {
    if (type == Type::Object) {
      const bool isDerived = OneIn(2);
      const Type member = depth > 0 ? AnyType() : Type::Int;
      const Expression value = Any(member, depth - 1);
      return {string("(new ") + (isDerived ? "Derived" : "Base") + "(m" + to_string(Index(member)) + ": " + value.text +
                  ") as Base)",
              [=](Frame& frame) {
                Value made;
                made.object = frame.world.NewObject(isDerived);
                made.object->members[Index(member)] = value.value(frame);
                return made;
              }};
    }
    const Expression first = Any(type == Type::List ? Type::Int : Type::String, depth - 1);
    const Expression second = Any(type == Type::List ? Type::Int : Type::Long, depth - 1);
    return Of("[" + first.text + (type == Type::List ? ", " : ": ") + second.text + "]", first, second,
              [type](Frame& frame, const Value& a, const Value& b) {
                Value made = frame.world.Empty(type);
                if (type == Type::List) *made.list = {a, b};
                if (type == Type::Map) Ensured(*made.map, a.text) = b;
                return made;
              });
  }

  Place AnyPlace(Type type, int depth, bool writes) {
    const std::size_t at = Index(type);
    if (depth > 0 && OneIn(4)) {
      const Expression object = Any(Type::Object, depth - 1);
      return {object.text + ".m" + to_string(at), [=](Frame& frame) -> Follow {
                return [&frame, at, held = object.value(frame)](bool) -> Value& {
                  return Through(frame, held).members[at];
                };
              }};
    }
    if (depth > 0 && (type == Type::Int || type == Type::Long) && OneIn(writes ? 3 : 12))
      return Element(type == Type::Long, depth - 1);
    std::vector<Local> fitting;
    std::copy_if(locals_.begin(), locals_.end(), std::back_inserter(fitting),
                 [&](const Local& local) { return local.type == type && !(writes && local.isReadOnly); });
    const bool isGlobal = fitting.empty() || OneIn(3);
    const std::size_t index = isGlobal ? at : fitting[Below(fitting.size())].index;
    return {(isGlobal ? "g" : "v") + to_string(index), [=](Frame& frame) -> Follow {
              return [&frame, isGlobal, index](bool) -> Value& {
                return isGlobal ? frame.world.globals[index] : frame.locals[index];
              };
            }};
  }

  Place Element(bool isInMap, int depth) {
    const Expression container = Any(isInMap ? Type::Map : Type::List, depth);
    const Expression index = isInMap    ? Storable(Type::String, depth)
                             : OneIn(8) ? Any(Type::Int, depth)
                                        : Fixed("0", {0});
    const auto evaluate = [=](Frame& frame) -> Follow {
      const Value held = container.value(frame);
      return [&frame, isInMap, held, key = index.value(frame)](bool writes) -> Value& {
        if (!isInMap) return ItemOf(frame, *held.list, key.whole);
        if (!writes && !Found(*held.map, key.text)) throw Fault{frame.line, "has no key"};
        return Ensured(*held.map, key.text);
      };
    };
    return {container.text + "[" + index.text + "]", evaluate, isInMap};
  }

  Expression Any(Type type, int depth) {
    if (depth < 0 || OneIn(7)) return Literal(type);
    if (depth == 0 || OneIn(4)) {
      const Place place = AnyPlace(type, depth, false);
      return {place.text, [place](Frame& frame) { return place.evaluate(frame)(false); }};
    }
    if (OneIn(10)) {
      const Expression condition = Condition(depth - 1);
      const Expression yes = Any(type, depth - 1);
      const Expression no = Any(type, depth - 1);
      return Of("(" + condition.text + " ? " + yes.text + " : " + no.text + ")", condition,
                [=](Frame& frame, const Value& truth) { return (truth.whole ? yes : no).value(frame); });
    }
    for (const auto& function : functions_) {
      if (function->result == type && OneIn(3)) return Call(function, depth - 1);
    }
    switch (type) {
      case Type::Bool: return Truth(depth - 1);
      case Type::String: return Words(depth - 1);
      case Type::Mood: return Literal(type);
      case Type::Function: {
        const Expression object = Any(Type::Object, depth - 1);
        return Of(object.text + ".Step", object, [](Frame& frame, const Value& held) {
          return Value{kStep, 0, {}, nullptr, nullptr, &Through(frame, held)};
        });
      }
      case Type::List:
      case Type::Map:
      case Type::Object: return Made(type, depth);
      default: return type == Type::Int && OneIn(3) ? Counted(depth - 1) : Number(type, depth - 1);
    }
  }

  // The arguments lie in the callee's first locals.
  Expression Call(const std::shared_ptr<Function>& function, int depth) {
    std::vector<Expression> arguments;
    string text;
    for (const Type parameter : function->parameters) {
      arguments.push_back(Any(parameter, depth));
      text += (text.empty() ? "" : ", ") + arguments.back().text;
    }
    const auto number = std::find(functions_.begin(), functions_.end(), function) - functions_.begin();
    return {"F" + to_string(number) + "(" + text + ")", [=](Frame& frame) {
              Frame inner = {frame.world, std::deque<Value>(function->localCount)};
              for (std::size_t at = 0; at < arguments.size(); ++at) inner.locals[at] = arguments[at].value(frame);
              function->body(inner);
              return inner.result;
            }};
  }

  // One that converts to the type unasked.
  Expression Narrower(Type type, int depth) {
    const auto from = static_cast<Type>(Below(Index(type) + 1));
    const Expression inner = Any(from, depth);
    return Of(inner.text, inner, [=](Frame&, const Value& value) { return Converted(type, from, value); });
  }

  string Sign(Type type) {
    return IsReal(type) ? From<const char*>({"+", "-", "*", "/", "%"})
                        : From<const char*>({"+", "-", "+", "*", "/", "%", "&", "|", "^", "<<", ">>"});
  }

  // A divisor is seldom zero.
  Expression RightOf(const string& sign, Type type, int depth) {
    Expression right = Narrower(type, depth);
    if (IsReal(type) || (sign != "/" && sign != "%") || OneIn(12)) return right;
    return Of("(" + right.text + " | 1)", right, [](Frame&, const Value& value) { return Whole(value.whole | 1); });
  }

  Expression Number(Type type, int depth) {
    const Type from = OneIn(5) ? AnyNumber() : type;
    const Expression left = Any(from, depth);
    if (from != type)
      return Of(NameOf(type) + "(" + left.text + ")", left,
                [=](Frame&, const Value& value) { return Converted(type, from, value); });
    if (OneIn(5)) return Library(type, left, depth);
    const string sign = Sign(type);
    const Expression right = RightOf(sign, type, depth);
    return Of("(" + left.text + " " + sign + " " + right.text + ")", left, right,
              [=](Frame& frame, const Value& a, const Value& b) { return Applied(frame, sign[0], type, a, b); });
  }

  Expression Library(Type type, const Expression& first, int depth) {
    if (OneIn(2)) {
      const string name =
          IsReal(type) ? From<const char*>({"Abs", "Floor", "Ceil", "Round", "-"}) : From<const char*>({"Abs", "-"});
      return Of("(" + name + "(" + first.text + "))", first, [=](Frame& frame, const Value& value) {
        const double x = value.real;
        if (!IsReal(type)) return name == "-" || value.whole < 0 ? Applied(frame, '-', type, {}, value) : value;
        return Real(type, name == "Abs"     ? std::fabs(x)
                          : name == "Floor" ? std::floor(x)
                          : name == "Ceil"  ? std::ceil(x)
                          : name == "Round" ? std::round(x)
                                            : -x);
      });
    }
    const bool isMin = OneIn(2);
    const Expression second = Any(type, depth);
    return Of((isMin ? "Min(" : "Max(") + first.text + ", " + second.text + ")", first, second,
              [=](Frame&, const Value& a, const Value& b) {
                if (std::isnan(a.real) || std::isnan(b.real)) return std::isnan(a.real) ? a : b;
                const bool isLess =
                    IsReal(type) ? a.real < b.real || (a.real == b.real && std::signbit(a.real)) : a.whole < b.whole;
                return isLess == isMin ? a : b;
              });
  }

  // An int that comes from something else.
  Expression Counted(int depth) {
    const Type from = From<Type>({Type::String, Type::Mood, Type::List, Type::Map, Type::Object, Type::Function});
    const Expression object = Any(from, depth);
    const Expression argument = Any(from == Type::String ? from : Type::Int, depth);
    const auto method = [&](const char* name, auto compute) {
      return Of(object.text + name + "(" + argument.text + ")", object, argument, compute);
    };
    const auto count = [](auto number) { return Whole(static_cast<std::int64_t>(number)); };
    if (from == Type::Object)
      return method(".Step",
                    [](Frame& frame, const Value& held, const Value& by) { return Step(Through(frame, held), by); });
    // Without the `?:`, a method with its object would read as a call of that method, which looks at the object later.
    if (from == Type::Function)
      return Of("(true ? " + object.text + " : g10)(" + argument.text + ")", object, argument, Called);
    if (from == Type::Mood)
      return Of("int(" + object.text + ")", object, [](Frame&, const Value& mood) { return mood; });
    if (from == Type::Map || OneIn(2)) {
      return Of(object.text + ".Length", object, [=](Frame&, const Value& held) {
        return held.map ? count(LengthOf(*held.map)) : count(held.list ? held.list->size() : held.text.size());
      });
    }
    if (from == Type::String)
      return method(".Find", [=](Frame&, const Value& text, const Value& part) {
        return count(static_cast<std::ptrdiff_t>(text.text.find(part.text)));
      });
    return method(".IndexOf", [=](Frame&, const Value& held, const Value& wanted) {
      const auto found = std::find_if(held.list->begin(), held.list->end(),
                                      [&](const Value& item) { return item.whole == wanted.whole; });
      return count(found == held.list->end() ? -1 : found - held.list->begin());
    });
  }

  // Its model gives 0 or 1.
  Expression Condition(int depth) {
    const Type type = OneIn(4) ? From<Type>({Type::Int, Type::Long, Type::Object}) : Type::Bool;
    const Expression inner = Any(type, depth);
    return Of(inner.text, inner, [](Frame&, const Value& value) { return Whole(value.whole != 0 || value.object); });
  }

  Expression Truth(int depth) {
    if (OneIn(3)) {
      const bool isOr = OneIn(2);
      const Expression left = Condition(depth);
      const Expression right = Condition(depth);
      return Of("(!" + left.text + (isOr ? " || " : " && ") + right.text + ")", left,
                [=](Frame& frame, const Value& first) {
                  return (first.whole == 0) == isOr ? Whole(isOr) : right.value(frame);
                });
    }
    const Type type = AnyType();
    const Expression left = Any(type, depth);
    if (type == Type::Map) {
      const Expression key = Any(Type::String, depth);
      const bool removes = OneIn(2);
      return Of(left.text + (removes ? ".Remove(" : ".Contains(") + key.text + ")", left, key,
                [=](Frame&, const Value& held, const Value& wanted) {
                  Entry* entry = Found(*held.map, wanted.text);
                  if (entry && removes) entry->isLive = false;
                  return Whole(entry != nullptr);
                });
    }
    if (type == Type::Object && OneIn(2)) {
      return Of("(" + left.text + " as Derived != NULL)", left,
                [](Frame&, const Value& held) { return Whole(held.object && held.object->isDerived); });
    }
    const string sign =
        type <= Type::Mood ? From<const char*>({"==", "!=", "<", "<=", ">", ">="}) : From<const char*>({"==", "!="});
    const Expression right = type <= Type::Double ? Narrower(type, depth) : Any(type, depth);
    return Of("(" + left.text + " " + sign + " " + right.text + ")", left, right,
              [=](Frame&, const Value& a, const Value& b) {
                if (type > Type::Mood)
                  return Whole((a.whole == b.whole && a.list == b.list && a.object == b.object) == (sign == "=="));
                return Whole(type == Type::String ? Holds(sign, a.text, b.text)
                             : IsReal(type)       ? Holds(sign, a.real, b.real)
                                                  : Holds(sign, a.whole, b.whole));
              });
  }

  Expression Words(int depth) {
    const Expression text = Any(Type::String, depth);
    const Type type = From<Type>({Type::Bool, Type::Int, Type::Long, Type::String, Type::Mood, Type::List});
    const Expression other = Any(type, depth);
    if (type == Type::String)
      return Of("(" + text.text + " + " + other.text + ")", text, other,
                [](Frame&, const Value& a, const Value& b) { return Text(a.text + b.text); });
    if (type == Type::List) {
      return Of(other.text + ".Join(" + text.text + ")", other, text,
                [](Frame&, const Value& held, const Value& separator) {
                  string joined;
                  for (const Value& item : *held.list)
                    joined += (joined.empty() ? "" : separator.text) + to_string(item.whole);
                  return Text(joined);
                });
    }
    return Of("$\"<{" + text.text + "}{" + other.text + ":3}\"", text, other,
              [=](Frame&, const Value& a, const Value& b) {
                const string spelt = type == Type::Bool   ? (b.whole ? "true" : "false")
                                     : type == Type::Mood ? kMoods[b.whole]
                                                          : to_string(b.whole);
                return Text("<" + a.text + string(3 - std::min<std::size_t>(3, spelt.size()), ' ') + spelt);
              });
  }

  // Statements.

  template <class Work>
  Run Simple(const string& text, Work work) {
    return [work, line = Line(text)](Frame& frame) {
      frame.line = line;
      work(frame);
      return Flow::Next;
    };
  }

  // Strings are cut short wherever they are stored, so that none grows without bound.
  Expression Storable(Type type, int depth) {
    if (type == Type::Object && OneIn(12)) return Fixed("(NULL as Base)", {});
    Expression value = Any(type, depth);
    if (type != Type::String) return value;
    return Of("Short(" + value.text + ")", value,
              [](Frame&, const Value& text) { return Text(text.text.substr(0, 12)); });
  }

  Run Assignment() {
    const Type type = AnyType();
    const Place place = AnyPlace(type, 2, true);
    const bool isNumber = type >= Type::Int && type <= Type::Double;
    const string sign = isNumber && !OneIn(3) ? Sign(type) : "";
    const bool steps = (sign == "+" || sign == "-") && OneIn(3);
    const Expression value = steps      ? Fixed("", Converted(type, Type::Int, {1}))
                             : isNumber ? RightOf(sign, type, 2)
                                        : Storable(type, 2);
    return Simple(place.text + (steps ? sign + sign : " " + sign + "= " + value.text) + ";", [=](Frame& frame) {
      const Follow follow = place.evaluate(frame);
      Value given = value.value(frame);
      // A map gets no key from an operator that fails.
      if (place.isInMap && !sign.empty()) Applied(frame, sign[0], type, {}, given);
      Value& target = follow(true);
      target = sign.empty() ? std::move(given) : Applied(frame, sign[0], type, target, given);
    });
  }

  Run Noting(Type type, const Expression& value) {
    if (type == Type::String)
      return Simple("Say(" + value.text + ");", [=](Frame& frame) { frame.world.log.Say(value.value(frame).text); });
    if (IsReal(type))
      return Simple("Weigh(" + value.text + ");",
                    [=](Frame& frame) { frame.world.log.Weigh(value.value(frame).real); });
    return Simple("Note(" + value.text + ");", [=](Frame& frame) { frame.world.log.Note(value.value(frame).whole); });
  }

  Run ListChange() {
    const Expression list = Any(Type::List, 1);
    const Expression item = Any(Type::Int, 2);
    const string name = From<const char*>({"Add", "Add", "Add", "Insert", "Remove", "Reverse", "Sort", "Pop"});
    const bool takesItem = name == "Add" || name == "Insert" || name == "Remove";
    return Simple(
        list.text + "." + name + (name == "Insert" ? "(0, " : "(") + (takesItem ? item.text : "") + ");",
        [=](Frame& frame) {
          std::deque<Value>& items = *list.value(frame).list;
          const Value given = takesItem ? item.value(frame) : Value();
          const auto found =
              std::find_if(items.begin(), items.end(), [&](const Value& one) { return one.whole == given.whole; });
          if (name == "Add" || name == "Insert") items.insert(name == "Add" ? items.end() : items.begin(), given);
          if (name == "Remove" && found != items.end()) items.erase(found);
          if (name == "Reverse") std::reverse(items.begin(), items.end());
          if (name == "Sort")
            std::sort(items.begin(), items.end(), [](const Value& a, const Value& b) { return a.whole < b.whole; });
          if (name == "Pop" && items.empty()) throw Fault{frame.line, "is empty"};
          if (name == "Pop") items.pop_back();
        });
  }

  Run Declaration() {
    const Type type = AnyType();
    const bool isCleared = OneIn(4) && type != Type::Object && type != Type::Function;
    const Expression value = Storable(type, 2);
    const string spelt = isCleared || OneIn(2) ? NameOf(type) + " " : "";
    const string name = Declare(type);
    return Simple("var " + spelt + name + (isCleared ? "" : " = " + value.text) + ";",
                  [=, index = locals_.back().index](Frame& frame) {
                    frame.locals[index] = isCleared ? frame.world.Empty(type) : value.value(frame);
                  });
  }

  Run Block(int depth, std::size_t most = 4) {
    const std::size_t outer = locals_.size();
    std::vector<Run> statements(1 + Below(most));
    for (Run& statement : statements) statement = Statement(depth);
    locals_.resize(outer);
    return [statements](Frame& frame) {
      for (const Run& statement : statements) {
        if (const Flow flow = statement(frame); flow != Flow::Next) return flow;
      }
      return Flow::Next;
    };
  }

  Run If(int depth) {
    const Expression condition = Condition(2);
    const int line = Line("if " + condition.text + " {");
    const Flow leaves = inLoop_ && OneIn(3) ? From<Flow>({Flow::Break, Flow::Continue}) : Flow::Next;
    const Run yes = Block(depth);
    Line(leaves == Flow::Next ? "} else {" : leaves == Flow::Break ? "break; } else {" : "continue; } else {");
    const Run no = OneIn(6) ? Return() : Block(depth);
    Line("}");
    return [=](Frame& frame) {
      frame.line = line;
      if (condition.value(frame).whole == 0) return no(frame);
      const Flow flow = yes(frame);
      return flow == Flow::Next ? leaves : flow;
    };
  }

  Run Return() {
    const Expression value = Storable(result_, 2);
    const Run store = Simple("return " + value.text + ";", [=](Frame& frame) { frame.result = value.value(frame); });
    return [store](Frame& frame) { return store(frame), Flow::Return; };
  }

  Run Switch(int depth) {
    const Type type = From<Type>({Type::Int, Type::Long, Type::String});
    const Expression subject = Any(type, 1);
    const int line = Line("switch " + subject.text + " {");
    std::vector<Run> arms;
    for (const char* labels : {type == Type::String ? "case \"a\", \"\"" : "case 0, 2, -1, 5",
                               type == Type::String ? "case \"ab\"" : "case 1, 4", "default"}) {
      Line(string(labels) + " {");
      arms.push_back(Block(depth, 2));
      Line("}");
    }
    Line("}");
    return [=](Frame& frame) {
      frame.line = line;
      const Value value = subject.value(frame);
      const std::int64_t n = value.whole;
      if (type == Type::String)
        return arms[value.text == "a" || value.text.empty() ? 0 : value.text == "ab" ? 1 : 2](frame);
      return arms[n == 0 || n == 2 || n == -1 || n == 5 ? 0 : n == 1 || n == 4 ? 1 : 2](frame);
    };
  }

  // Each round takes some fuel, so every loop ends.
  Run Loop(int depth) {
    const Type type = From<Type>({Type::Bool, Type::Int, Type::List, Type::Map});
    const Expression head = type == Type::Bool ? Condition(1) : Any(type, 1);
    const std::size_t outer = locals_.size();
    const std::size_t first = localCount_;
    const string key = Declare(type == Type::Map ? Type::String : Type::Int, true);
    const string item = Declare(type == Type::Map ? Type::Long : Type::Int, true);
    locals_.resize(outer + (type == Type::Bool ? 0 : type == Type::Int ? 1 : 2));
    const string start = type == Type::Bool  ? "while "
                         : type == Type::Int ? "for " + key + " in 0 .. "
                                             : "for " + key + ", " + item + " in ";
    const int line = Line(start + head.text + " { if Spent() { break; }");
    const bool wasInLoop = std::exchange(inLoop_, true);
    const Run body = Block(depth);
    inLoop_ = wasInLoop;
    locals_.resize(outer);
    Line("}");
    return [=](Frame& frame) {
      Value walked;
      for (std::size_t at = 0;; ++at) {
        frame.line = line;
        if (at == 0 || type == Type::Bool) walked = head.value(frame);
        while (walked.map && at < walked.map->size() && !(*walked.map)[at].isLive) ++at;
        const auto round = static_cast<std::int64_t>(at);
        const bool goesOn = walked.map           ? at < walked.map->size()
                            : walked.list        ? at < walked.list->size()
                            : type == Type::Bool ? walked.whole != 0
                                                 : round < walked.whole;
        if (!goesOn || --frame.world.fuel < 0) return Flow::Next;
        frame.locals[first] = walked.map ? Text((*walked.map)[at].key) : Whole(round);
        frame.locals[first + 1] = walked.map ? (*walked.map)[at].value : walked.list ? (*walked.list)[at] : Value();
        const Flow flow = body(frame);
        if (flow == Flow::Break || flow == Flow::Return) return flow == Flow::Break ? Flow::Next : flow;
      }
    };
  }

  Run Statement(int depth) {
    const auto noted = static_cast<Type>(Below(Index(Type::Mood) + 1));
    switch (Below(depth > 0 ? 13 : 9)) {
      case 0:
      case 1: return Declaration();
      case 2:
      case 3: return Noting(noted, Any(noted, 3));
      case 4: return ListChange();
      case 9: return If(depth - 1);
      case 10: return Switch(depth - 1);
      case 11:
      case 12: return Loop(depth - 1);
      default: return Assignment();
    }
  }

  // It calls only those before it, and does nothing once the fuel is spent.
  void AddFunction() {
    auto function = std::make_shared<Function>();
    result_ = function->result = AnyType();
    locals_.clear();
    localCount_ = 0;
    string parameters;
    for (std::size_t count = Below(4); count > 0; --count) {
      function->parameters.push_back(AnyType());
      parameters += (parameters.empty() ? "" : ", ") + NameOf(function->parameters.back()) + " " +
                    Declare(function->parameters.back());
    }
    Line("func " + NameOf(result_) + " F" + to_string(functions_.size()) + "(" + parameters + ") { if !Spent() {");
    const Run block = Block(2, 6);
    Line("}");
    const auto others = std::exchange(functions_, {});
    const Run last = Return();
    functions_ = others;
    Line("}");
    function->body = [=](Frame& frame) {
      return --frame.world.fuel >= 0 && block(frame) == Flow::Return ? Flow::Return : last(frame);
    };
    function->localCount = localCount_;
    functions_.push_back(function);
  }

  std::function<void(World&, int)> Entrance() {
    Line("func string Short(string text) { return text.Slice(0, Min(text.Length, 12)); }");
    locals_.clear();
    localCount_ = 0;
    Line("func void Run(int " + Declare(Type::Int) + ") { fuel = " + to_string(kFuel) +
         "; g7.Add(v0); g9 = new Derived(m9: new Base, m10: Half); g10 = Noted;");
    std::vector<Run> calls;
    for (const auto& function : functions_) {
      const Expression call = Call(function, 1);
      calls.push_back(Simple(call.text + ";", [call](Frame& frame) { call.value(frame); }));
    }
    Line("}");
    return [calls](World& world, int argument) {
      Frame frame = {world, {Whole(argument)}};
      world.fuel = kFuel;
      world.globals[Index(Type::List)].list->push_back(frame.locals[0]);
      Object* object = world.globals[Index(Type::Object)].object = world.NewObject(true);
      object->members[Index(Type::Object)].object = world.NewObject(false);
      object->members[Index(Type::Function)].whole = kHalf;
      world.globals[Index(Type::Function)] = {kNoted};
      for (const Run& call : calls) call(frame);
    };
  }

  std::function<void(World&)> Show() {
    Line("func void Show() { Note(g0); Note(g1); Note(g2); Weigh(g3); Weigh(g4); Say(g5); Note(g6);");
    Line("  for x in g7 { Note(x); } for k, v in g8 { Say(k); Note(v); } if g9 { Note(g9.m1); Note(g9.m2); } }");
    return [](World& world) {
      const std::array<Value, kTypeCount>& all = world.globals;
      for (std::size_t type = 0; type <= Index(Type::Mood); ++type) {
        if (type == Index(Type::String)) {
          world.log.Say(all[type].text);
        } else if (IsReal(static_cast<Type>(type))) {
          world.log.Weigh(all[type].real);
        } else {
          world.log.Note(all[type].whole);
        }
      }
      for (const Value& item : *all[Index(Type::List)].list) world.log.Note(item.whole);
      for (const Entry& entry : *all[Index(Type::Map)].map) {
        if (!entry.isLive) continue;
        world.log.Say(entry.key);
        world.log.Note(entry.value.whole);
      }
      const Object* object = all[Index(Type::Object)].object;
      if (!object) return;
      world.log.Note(object->members[Index(Type::Int)].whole);
      world.log.Note(object->members[Index(Type::Long)].whole);
    };
  }

  std::mt19937 random_;
  string source_;
  int line_ = 0;
  std::vector<std::shared_ptr<Function>> functions_;
  std::vector<Local> locals_;
  std::size_t localCount_ = 0;
  Type result_ = Type::Int;
  bool inLoop_ = false;
};

}  // namespace

void Log::Weigh(double value) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  text += std::isnan(value) ? "NaN " : "#" + to_string(bits) + " ";
}

Value World::Empty(Type type) {
  Value value;
  if (type == Type::List) value.list = &lists.emplace_back();
  if (type == Type::Map) value.map = &maps.emplace_back();
  return value;
}

Object* World::NewObject(bool isDerived) {
  Object& object = objects.emplace_back();
  object.isDerived = isDerived;
  for (std::size_t type = 0; type < kTypeCount; ++type) object.members[type] = Empty(static_cast<Type>(type));
  return &object;
}

Program Generate(std::uint32_t seed) { return Generator(seed).Make(); }

}  // namespace test::edition2
