// Each construct is made as its text and as a closure that gives its meaning.
#include "daedalus/generator.h"

#include <cmath>
#include <cstring>
#include <random>
#include <utility>

namespace test::generated {
namespace {

constexpr int kPrimary = 11;
constexpr int kUnary = 10;
constexpr int kFirstCounter = 20;  // The ints from here on count the rounds of loops.

template <class T>
struct Expression {
  std::string text;
  std::function<T(Model&)> value;
  bool calls = false;
  int precedence = kPrimary;

  std::string Within(int weakest) const { return precedence >= weakest ? text : "(" + text + ")"; }
};

// Its value is null for a member of a null reference.
template <class T>
using Place = Expression<T*>;
using Statement = std::function<Flow(Model&)>;

struct Operator {
  std::string text;
  int precedence;
};

const Operator kOperators[] = {{"+", 8},  {"-", 8},  {"*", 9},  {"/", 9},  {"<", 6}, {"<=", 6},
                               {">", 6},  {">=", 6}, {"==", 5}, {"!=", 5}, {"%", 9}, {"<<", 7},
                               {">>", 7}, {"&", 4},  {"|", 3},  {"&&", 2}, {"||", 1}};
constexpr int kArithmetic = 4;
constexpr int kComparisons = 6;

int Wrapped(std::int64_t value) { return static_cast<int>(static_cast<std::uint32_t>(value)); }

float Rounded(float value) {
  const volatile float stored = value;
  return stored;
}

template <class T>
int Compare(const std::string& name, T a, T b) {
  return name == "<"    ? a < b
         : name == "<=" ? a <= b
         : name == ">"  ? a > b
         : name == ">=" ? a >= b
                        : (a == b) == (name == "==");
}

int Apply(const std::string& name, int left, int right, int line) {
  const std::int64_t a = left;
  const std::int64_t b = right;
  if (name == "/" || name == "%")
    return b == 0 ? throw Fault{line, "division by zero"} : Wrapped(name == "/" ? a / b : a % b);
  if (name == "+" || name == "-" || name == "*") return Wrapped(name == "+" ? a + b : name == "-" ? a - b : a * b);
  if (name == "<<" || name == ">>") return Wrapped(name == "<<" ? a * (std::int64_t{1} << (b & 31)) : a >> (b & 31));
  if (name == "&" || name == "|") return name == "&" ? left & right : left | right;
  if (name == "&&" || name == "||") return name == "&&" ? a && b : a || b;
  return Compare(name, a, b);
}

float Apply(const std::string& name, float a, float b, int) {
  return Rounded(name == "+" ? a + b : name == "-" ? a - b : name == "*" ? a * b : a / b);
}

template <class R, class T, class Combine>
Expression<R> Binary(const Operator& with, const Expression<T>& left, const Expression<T>& right, Combine combine) {
  return {left.Within(with.precedence) + " " + with.text + " " + right.Within(with.precedence + 1),
          [combine, a = left.value, b = right.value](Model& model) -> R {
            const T second = b(model);
            return combine(a(model), second);
          },
          left.calls || right.calls, with.precedence};
}

template <class T>
Expression<T> Read(const Place<T>& place) {
  return {place.text,
          [at = place.value](Model& model) {
            const T* value = at(model);
            return value ? *value : T();
          },
          place.calls};
}

template <class R, class T, class Function>
Expression<R> HostCall(const char* name, Function function, const Expression<T>& argument) {
  return {name + ("(" + argument.text + ")"),
          [function, value = argument.value](Model& model) { return (model.outside.*function)(value(model)); }, true};
}

class Generator {
 public:
  Generator(std::uint32_t seed, bool isLenient)
      : random_(seed), functions_(1 + Below(3)), mayFail_(OneIn(3)), isLenient_(isLenient) {}

  Program Make() {
    Line(std::string("class Thing { ") + (isLenient_ ? "const int number = 9;" : "var int number;") +
         " var int list[4]; var float real; var string text; }; class More(Thing) {};");
    if (isLenient_) {
      Line("class Unrelated { var string text; }; func Unrelated AsUnrelated(var Thing this) { return this; };");
      Line("const int var = 3, ZERO = 0; func int while(var int null) { return Note(null); };");
    }
    Line("instance t0, t1(Thing); instance t2(More);");
    Line(Declarations("g", 0, 0));
    for (int index = 0; index < functions_; ++index) Function(index);
    return std::move(program_);
  }

 private:
  int Below(int count) { return static_cast<int>(random_() % static_cast<std::uint32_t>(count)); }
  std::size_t Index(int count) { return static_cast<std::size_t>(Below(count)); }
  bool OneIn(int count) { return Below(count) == 0; }

  void Line(const std::string& text) {
    program_.source += text + '\n';
    ++line_;
  }

  static std::string Declarations(const std::string& scope, int firstInt, int firstReal) {
    std::string text = "var int " + scope + "list[4]; var string " + scope + "text; var Thing " + scope + "thing;";
    for (int index = firstInt; index < 24; ++index) text += " var int " + scope + "i" + std::to_string(index) + ";";
    for (int index = firstReal; index < 3; ++index) text += " var float " + scope + "r" + std::to_string(index) + ";";
    return text;
  }

  // A local or a global, which `find` picks from its scope.
  template <class T, class Find>
  Place<T> Variable(const std::string& name, Find find, bool global) {
    return {(global ? "g" : "l") + name, [=](Model& model) { return find(global ? model.globals : *model.locals); }};
  }

  Place<int> IntAt(std::size_t index, bool global = false) {
    return Variable<int>(
        "i" + std::to_string(index), [index](Variables& scope) { return &scope.ints[index]; }, global);
  }

  Place<Thing*> Reference() {
    return Variable<Thing*>(
        "thing", [](Variables& scope) { return &scope.thing; }, OneIn(3));
  }

  Expression<Thing*> Referent() {
    if (OneIn(2)) return Read(Reference());
    const std::size_t index = Index(3);
    return {"t" + std::to_string(index), [index](Model& model) { return &model.things[index]; }};
  }

  template <class T>
  Place<T> Member(const char* name, T Thing::*member) {
    const Expression<Thing*> thing = Referent();
    return {thing.text + "." + name, [member, find = thing.value](Model& model) {
              Thing* found = find(model);
              return found ? &(found->*member) : nullptr;
            }};
  }

  Place<int> Element(int depth) {
    using List = std::array<int, kElements>;
    const Place<List> list = OneIn(3) ? Member("list", &Thing::list)
                                      : Variable<List>(
                                            "list", [](Variables& scope) { return &scope.list; }, !OneIn(4));
    Expression<int> index = Int(depth - 1);
    if (!mayFail_ || !OneIn(30)) index = IntBinary({"&", 4}, index, Literal(kElements - 1));
    return {list.text + "[" + index.text + "]",
            [line = line_, find = list.value, which = index.value](Model& model) {
              const int at = which(model);
              if (at < 0 || at >= kElements) {
                throw Fault{line, "index " + std::to_string(at) + " is out of range for an array of 4"};
              }
              List* found = find(model);
              return found ? &(*found)[static_cast<std::size_t>(at)] : nullptr;
            },
            index.calls};
  }

  Place<int> IntPlace(int depth) {
    if (isLenient_ && OneIn(8)) {
      Place<int> place = IntAt(1 + Index(2), OneIn(2));
      place.text = OneIn(2) ? "nobody." + place.text : place.text + (OneIn(2) ? "[0]" : "[ZERO]");
      return place;
    }
    switch (Below(10)) {
      case 0: return {"Shared", [](Model& model) { return &model.outside.shared; }};
      case 1: return IntAt(Index(3), true);
      case 2: return Member("number", &Thing::number);
      case 3: return Element(depth);
      default: return IntAt(1 + Index(ints_));
    }
  }

  Place<float> RealPlace() {
    if (OneIn(5)) return Member("real", &Thing::real);
    const std::size_t index = Index(3);
    return Variable<float>(
        "r" + std::to_string(index), [index](Variables& scope) { return &scope.reals[index]; }, OneIn(4));
  }

  Place<std::string> TextPlace() {
    if (OneIn(3)) return Member("text", &Thing::text);
    return Variable<std::string>(
        "text", [](Variables& scope) { return &scope.text; }, OneIn(2));
  }

  static Expression<int> Literal(int value) {
    return {std::to_string(static_cast<std::uint32_t>(value)), [value](Model&) { return value; }};
  }

  Expression<int> Literal() {
    const int kEdges[] = {-1, INT32_MIN, INT32_MAX, 31, 32, 65536, 1000000007, -7};
    return Literal(OneIn(5) ? kEdges[Below(8)] : Below(10));
  }

  Expression<int> IntBinary(const Operator& with, const Expression<int>& left, const Expression<int>& right) const {
    Expression<int> made = Binary<int>(
        with, left, right, [name = with.text, line = line_](int a, int b) { return Apply(name, a, b, line); });
    if (with.precedence > 2 || made.calls) return made;
    made.value = [any = with.text == "||", a = left.value, b = right.value](Model& model) {
      return any ? a(model) || b(model) : a(model) && b(model);
    };
    return made;
  }

  Expression<int> RightOperand(const Operator& with, int depth) {
    Expression<int> right = Int(depth);
    const bool divides = with.text == "/" || with.text == "%";
    if (!divides || (mayFail_ && OneIn(10))) return right;
    return OneIn(2) ? Literal(1 + Below(20)) : IntBinary({"|", 3}, right, Literal(1));
  }

  Expression<int> Unary(int depth) {
    const char sign = "-!~+"[Below(4)];
    const Expression<int> operand = Int(depth - 1);
    return {sign + operand.Within(kUnary),
            [sign, inner = operand.value](Model& model) {
              const int value = inner(model);
              return sign == '-' ? Wrapped(-std::int64_t{value}) : sign == '!' ? !value : sign == '~' ? ~value : value;
            },
            operand.calls, kUnary};
  }

  template <class T>
  static Expression<int> Comparison(const Operator& with, const Expression<T>& left, const Expression<T>& right) {
    return Binary<int>(with, left, right, [name = with.text](const T& a, const T& b) { return Compare(name, a, b); });
  }

  Expression<int> ScriptCall(int depth) {
    const std::size_t callee = Index(functions_);
    const std::string name = "F" + std::to_string(callee);
    const Expression<int> first = Int(depth - 1);
    const Expression<float> second = Real(depth - 1);
    return {(OneIn(4) ? "Apply(" + name + ", " : name + "(") + "li0 - 1, " + first.text + ", " + second.text + ")",
            [callee, a = first.value, b = second.value](Model& model) {
              const int value = a(model);
              const float real = b(model);
              return model.Call(callee, model.locals->ints[0] - 1, value, real);
            },
            true};
  }

  // It gives 0, and is ordered among other operands as a call is.
  template <class T>
  static Expression<int> InnerAssignment(const Place<T>& target, const Expression<T>& source) {
    return {"(" + target.text + " = " + source.text + ")",
            [find = target.value, value = source.value](Model& model) {
              const T given = value(model);
              if (T* place = find(model)) *place = given;
              return 0;
            },
            true};
  }

  Expression<int> LenientInt(int depth) {
    switch (Below(6)) {
      case 0: return {"var", [](Model&) { return 3; }};
      case 1: return {"!" + Reference().text, [](Model&) { return 0; }, false, kUnary};
      case 2: return mayCall_ ? HostCall<int>("while", &Outside::Note, Int(depth - 1)) : Int(0);
      case 3: {
        const Place<std::string> target = TextPlace();
        return InnerAssignment(target, Text(depth - 1));
      }
      case 4: {
        // The reference comes back from a class that it has nothing to do with.
        const Place<Thing*> target = Reference();
        Expression<Thing*> source = Referent();
        source.text = "AsUnrelated(" + source.text + ")";
        return InnerAssignment(target, source);
      }
      default: {
        const Place<int> target = IntPlace(depth - 1);
        return InnerAssignment(target, Int(depth - 1));
      }
    }
  }

  Expression<int> Int(int depth) {
    if (depth <= 0) return OneIn(3) ? Literal() : Read(depth < 0 ? IntAt(1 + Index(ints_)) : IntPlace(depth));
    if (isLenient_ && OneIn(6)) return LenientInt(depth);
    switch (Below(16)) {
      case 0: return Unary(depth);
      case 1: {
        const Expression<float> left = Real(depth - 1);
        const Operator& with = kOperators[kArithmetic + Below(kComparisons)];
        return Comparison(with, left, Real(depth - 1));
      }
      case 2: {
        const Expression<std::string> left = Text(depth - 1);
        const Operator with = {OneIn(2) ? "==" : "!=", 5};
        return Comparison(with, left, Text(depth - 1));
      }
      case 3: return Comparison<Thing*>({"!=", 5}, Referent(), {"NULL", [](Model&) { return nullptr; }});
      case 4: return mayCall_ ? HostCall<int>("Note", &Outside::Note, Int(depth - 1)) : Int(0);
      case 5: return mayCall_ ? HostCall<int>("Say", &Outside::Say, Text(depth - 1)) : Int(0);
      case 6: return mayCall_ && --callsLeft_ >= 0 ? ScriptCall(depth) : Int(0);
      case 7: return Read(IntPlace(depth));
      default: {
        const Operator& with = kOperators[Below(OneIn(3) ? 3 : static_cast<int>(std::size(kOperators)))];
        const Expression<int> left = Int(depth - 1);
        return IntBinary(with, left, RightOperand(with, Below(depth)));
      }
    }
  }

  static Expression<float> AsReal(const Expression<int>& whole) {
    return {whole.text, [value = whole.value](Model& model) { return Rounded(static_cast<float>(value(model))); },
            whole.calls, whole.precedence};
  }

  Expression<float> Real(int depth) {
    if (depth <= 0 && !OneIn(3)) return Read(RealPlace());
    if (depth <= 0) {
      const int quarters = Below(40);
      return {std::to_string(quarters / 4) + "." + std::to_string(quarters % 4 * 25),
              [quarters](Model&) { return static_cast<float>(quarters) / 4; }};
    }
    if (mayCall_ && OneIn(6)) return HostCall<float>("Weigh", &Outside::Weigh, Real(depth - 1));
    const Operator& with = kOperators[Below(kArithmetic)];
    Expression<float> left = Real(depth - 1);
    Expression<float> right = OneIn(3) ? AsReal(Int(depth - 1)) : Real(Below(depth));
    if (OneIn(2)) std::swap(left, right);
    return Binary<float>(with, left, right, [name = with.text](float a, float b) { return Apply(name, a, b, 0); });
  }

  Expression<std::string> Text(int depth) {
    if (mayCall_ && OneIn(3)) return HostCall<std::string>("Word", &Outside::Word, Int(depth - 1));
    return OneIn(4) ? Expression<std::string>{"\"w1\"", [](Model&) { return "w1"; }} : Read(TextPlace());
  }

  template <class T, class Combine>
  Statement Assign(const Place<T>& target, const std::string& sign, const Expression<T>& source, Combine combine) {
    Line(target.text + " " + sign + "= " + source.text + ";");
    return [combine, find = target.value, value = source.value](Model& model) {
      const T given = value(model);
      T* place = find(model);
      const T result = combine(place ? *place : T(), given);
      if (place) *place = result;
      return Flow::Next;
    };
  }

  template <class T>
  Statement Assign(const Place<T>& target, const Expression<T>& source) {
    return Assign(target, "", source, [](const T&, const T& given) { return given; });
  }

  template <class T>
  Statement Update(const Place<T>& target, const Operator& with, const Expression<T>& source) {
    return Assign(target, with.text, source,
                  [name = with.text, line = line_](T a, T b) { return Apply(name, a, b, line); });
  }

  Statement Assignment() {
    const Operator& with = kOperators[Below(kArithmetic)];
    const int kind = Below(10);
    if (kind == 0) {
      const Place<std::string> target = TextPlace();
      return Assign(target, Text(2));
    }
    if (kind == 1) {
      const Place<Thing*> target = Reference();
      return Assign(target, Referent());
    }
    if (kind <= 3) {
      const Place<float> target = RealPlace();
      const Expression<float> source = OneIn(4) ? AsReal(Int(1)) : Real(Below(3));
      return kind == 2 ? Assign(target, source) : Update(target, with, source);
    }
    const Place<int> target = IntPlace(2);
    return kind <= 6 ? Assign(target, Int(Below(5))) : Update(target, with, RightOperand(with, Below(3)));
  }

  static Statement InOrder(std::vector<Statement> statements) {
    return [statements = std::move(statements)](Model& model) {
      for (const Statement& statement : statements) {
        if (const Flow flow = statement(model); flow != Flow::Next) return flow;
      }
      return Flow::Next;
    };
  }

  // Statements that no path reaches. Only they use `lnever`, so it is never written.
  void DeadCode() {
    if (isDead_ || !OneIn(3)) return;
    isDead_ = true;
    for (int count = 1 + Below(3); count > 0; --count) {
      OneIn(2) ? Line("lnever.number = lnever.list[li1 & 3] + lnever.number * lunset;") : void(Block(loops_ < 2, 1));
    }
    isDead_ = false;
  }

  // One time in four it is a constant, so that an arm or a loop never runs, or always does.
  Expression<int> Condition(int depth) { return OneIn(4) ? Literal(Below(2)) : Int(depth); }

  Statement Return(Expression<int> result) {
    if (isLenient_ && OneIn(5)) result = {"", Literal(0).value};
    Line("return " + result.text + ";");
    DeadCode();
    return [value = result.value](Model& model) { return model.returned = value(model), Flow::Return; };
  }

  Statement Block(int depth, int count) {
    std::vector<Statement> statements;
    const bool outer = std::exchange(mayCall_, mayCall_ && !OneIn(4));
    while (count-- > 0)
      statements.push_back(depth > 0 && OneIn(4) ? (OneIn(2) ? If(depth) : While(depth)) : Assignment());
    mayCall_ = outer;
    return InOrder(std::move(statements));
  }

  Statement ArmBody(int depth) {
    Statement block = Block(depth - 1, 1 + Below(2));
    if (!OneIn(4)) return block;
    if (loops_ == 0 || OneIn(4)) return InOrder({block, Return(Int(1))});
    const Flow flow = OneIn(2) ? Flow::Break : Flow::Continue;
    Line(flow == Flow::Break ? "break;" : "continue;");
    DeadCode();
    return InOrder({block, [flow](Model&) { return flow; }});
  }

  Statement If(int depth) {
    struct Arm {
      std::function<int(Model&)> condition;
      Statement body;
      bool joined;  // The next `if` follows it with no `else`.
    };
    std::vector<Arm> arms;
    for (int left = Below(3); left >= 0; --left) {
      const bool bare = left == 0 && !arms.empty() && !arms.back().joined && OneIn(2);
      const Expression<int> condition = bare ? Literal(1) : Condition(Below(4));
      Line((arms.empty() ? "" : arms.back().joined ? "} " : "} else ") + (bare ? "{" : "if " + condition.text + " {"));
      arms.push_back({condition.value, ArmBody(depth), OneIn(5)});
    }
    Line("};");
    return [arms](Model& model) {
      for (const Arm& arm : arms) {
        if (!arm.condition(model)) continue;
        if (const Flow flow = arm.body(model); flow != Flow::Next || !arm.joined) return flow;
      }
      return Flow::Next;
    };
  }

  Statement While(int depth) {
    const Place<int> counter = IntAt(std::size_t{kFirstCounter} + static_cast<std::size_t>(loops_++));
    const Statement start = Assign(counter, Literal(0));
    Expression<int> condition = IntBinary({"<", 6}, Read(counter), Literal(Below(5)));
    if (OneIn(3)) condition = IntBinary({"&&", 2}, condition, Condition(2));
    if (OneIn(10)) condition = Literal(0);
    Line("while " + condition.text + " {");
    const Statement step = Update(counter, kOperators[0], Literal(1));
    const Statement body = InOrder({step, Block(depth - 1, 1 + Below(4))});
    Line("};");
    --loops_;
    return InOrder({start, [body, holds = condition.value](Model& model) {
                      Flow flow = Flow::Next;
                      while (flow != Flow::Break && flow != Flow::Return && holds(model)) flow = body(model);
                      return flow == Flow::Return ? flow : Flow::Next;
                    }});
  }

  // Most locals are written first, so they live in registers, and all are read last, so they are live throughout.
  void Function(int index) {
    ints_ = OneIn(2) ? 3 : kFirstCounter - 1;
    callsLeft_ = 3;
    Line("func int F" + std::to_string(index) + "(var int li0, var int li1, var float lr0) {");
    Line("if li0 < 0 { return li1; }; var Thing lnever; var int lunset; " + Declarations("l", 2, 1));
    std::vector<Statement> body = {[](Model& model) {
      model.returned = model.locals->ints[1];
      return model.locals->ints[0] < 0 ? Flow::Return : Flow::Next;
    }};
    const bool keeps = OneIn(2);
    Expression<int> total = Read(IntAt(1));
    for (std::size_t local = 2; local <= static_cast<std::size_t>(ints_); ++local) {
      if (!keeps || !OneIn(4)) body.push_back(Assign(IntAt(local), IntBinary({"+", 8}, Read(IntAt(1)), Literal())));
      total = IntBinary(kOperators[Below(2)], total, Read(IntAt(local)));
    }
    if (!OneIn(4))
      body.push_back(Assign(Variable<Thing*>(
                                "thing", [](Variables& scope) { return &scope.thing; }, false),
                            Referent()));
    body.push_back(Block(3, 2 + Below(8)));
    if (!OneIn(10)) body.push_back(Return(total));
    Line("};");
    program_.model.functions.push_back({InOrder(std::move(body)), {}});
  }

  std::mt19937 random_;
  Program program_;
  int functions_;
  bool mayFail_;
  bool isLenient_;
  int line_ = 1;
  int ints_ = 0;
  int loops_ = 0;
  int callsLeft_ = 0;
  bool mayCall_ = true;
  bool isDead_ = false;
};

}  // namespace

int Outside::Note(int value) {
  log += "n" + std::to_string(value) + " ";
  return shared = Wrapped(std::int64_t{shared} * 3 + value);
}

float Outside::Weigh(float value) {
  log += "f" + Exactly(value) + " ";
  return Rounded(value / 2);
}

std::string Outside::Word(int value) { return "w" + std::to_string(Note(value) & 3); }

int Outside::Say(const std::string& text) {
  log += "s" + text + " ";
  return static_cast<int>(text.size());
}

int Model::Call(std::size_t function, int depth, int first, float second) {
  struct Entered {
    ~Entered() {
      if (wasActive) callee.locals = before;
      callee.active = wasActive;
      model.locals = caller;
    }
    Model& model;
    Function& callee;
    Variables before = callee.locals;
    bool wasActive = std::exchange(callee.active, true);
    Variables* caller = std::exchange(model.locals, &callee.locals);
  } const entered = {*this, functions[function]};
  locals->ints[0] = depth;
  locals->ints[1] = first;
  locals->reals[0] = second;
  return entered.callee.body(*this) == Flow::Return ? returned : 0;
}

Program Generate(std::uint32_t seed, bool isLenient) { return Generator(seed, isLenient).Make(); }

std::string Exactly(float value) {
  std::uint32_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  return std::isnan(value) ? "nan" : std::to_string(bits);
}

}  // namespace test::generated
