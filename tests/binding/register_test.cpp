// Everything that Register takes, called from a script.
#include <cmath>
#include <memory>
#include <stdexcept>

#include "host.h"

using namespace scriptengine;
using test::Has;

namespace {

enum class Colour : unsigned char { Red = 1, Blue = 200 };

struct Named {
  virtual ~Named() = default;
  virtual std::string Name() const { return "named"; }
  int id = 1;
};
struct Living {
  virtual ~Living() = default;
  int Hurt(int damage) noexcept { return health -= damage; }
  int health = 100;
};
struct Placed {
  int Where() const { return place; }
  int place = 7;
};
struct Hero : Named, Living, virtual Placed {
  std::string Name() const override { return "hero"; }
};
struct Champion : Hero {};

struct Tagged {
  char tag;
  double value;
};

// Counts the copies of itself that are alive.
struct Counted {
  explicit Counted(int& counter) : alive(&counter) { ++*alive; }
  Counted(const Counted& other) : alive(other.alive) { ++*alive; }
  ~Counted() { --*alive; }
  int* alive;
};

int SCRIPTENGINE_STDCALL Difference(int left, int right) { return left - right; }

}  // namespace

TEST_ON_BOTH("Register takes functions, lambdas and std::function") {
  test::Host host(backend);
  int total = 0;
  host.Register("Difference", Difference);
  host.Register("ByPointer", &Difference);
  host.Register<double(double)>("sqrt", std::sqrt);
  host.Register("Safe", [](int value) noexcept { return value + 1; });
  host.Register("Gather", [&total](int value) { total += value; });
  host.Register("Next", [count = 0]() mutable { return ++count; });
  host.Register("Owner", [owned = std::make_unique<int>(9)] { return *owned; });
  host.Register("Wrapped", std::function<int(int)>([](int value) { return -value; }));
  CHECK(host.Output("Gather(2) Gather(3) Print(Difference(5, 3), ByPointer(1, 2), sqrt(16), Safe(1))") == "2 -1 4 2\n");
  CHECK(host.Output("Print(Next(), Next(), Owner(), Wrapped(4))") == "1 2 9 -4\n");
  CHECK(total == 5);
}

TEST_ON_BOTH("Register takes constants and copies text") {
  test::Host host(backend);
  std::string text = "copied";
  host.Register("Text", text);
  host.Register("Pointer", text.c_str());
  host.Register("Literal", "literal");
  host.Register("Blue", Colour::Blue);
  host.Register("Yes", true);
  host.Register("Most", ~std::uint64_t{0});
  host.Register("Paint", [](Colour colour) { return colour == Colour::Blue ? Colour::Red : colour; });
  text = "changed";
  CHECK(host.Output("Print(Text, Pointer, Literal, Blue, Yes, Most, Paint(Blue))") ==
        "copied copied literal 200 true 18446744073709551615 1\n");
}

TEST_ON_BOTH("Register takes variables, which scripts see as they are when they run") {
  test::Host host(backend);
  int number = 1;
  short row[3] = {};
  Living living;
  host.Register("Number", &number);
  host.Register("Row", &row);
  host.Register("Health", &Living::health, &living);
  Script script = host.Load("Print(Number, Health) Set_p(Offset_pi(Row, 4), 5) Set_p(Health, 3)");
  number = 2;
  CHECK(script.Run());
  CHECK(host.printed == "2 100\n");
  CHECK(row[2] == 5);
  CHECK(living.health == 3);
  CHECK(host.Output("Offset_pi(Row, 7)") == Has("outside the 6 bytes"));
}

TEST_ON_BOTH("Register refuses null and an empty name, and says so once") {
  test::Host host(backend);
  CHECK(host.Register("Variable", static_cast<int*>(nullptr)).Error().message ==
        "cannot register 'Variable': it is null");
  CHECK_FALSE(host.Register("Function", static_cast<void (*)()>(nullptr)));
  CHECK_FALSE(host.Register("Empty", std::function<void()>()));
  CHECK_FALSE(host.Register("Method", &Living::Hurt, static_cast<Living*>(nullptr)));
  CHECK_FALSE(host.Register("", 1));
  CHECK(host.diagnostics.size() == 5);
  CHECK(host.Output("Function()") == Has("unknown function"));
}

TEST_ON_BOTH("methods get the right this, through second and virtual bases too") {
  test::Host host(backend);
  Hero hero;
  host.Register("Name", &Named::Name, &hero);
  host.Register("Hurt", &Living::Hurt, &hero);
  host.Register("Where", &Placed::Where, &hero);
  CHECK(host.Output("Print(Name(), Hurt(10), Where())") == "hero 90 7\n");
  CHECK(hero.health == 90);
}

TEST_ON_BOTH("a derived pointer goes to a base once RegisterBase has said so") {
  test::Host host(backend);
  Champion champion;
  host.Register("Champion", &champion);
  host.Register("Get", [&champion] { return &champion; });
  host.Register("Nobody", []() -> Hero* { return nullptr; });
  host.Register("Hurt", &Living::Hurt);
  host.Register("Where", &Placed::Where);
  host.Register("IsNull", [](Living* living) { return living == nullptr; });
  CHECK(host.Output("Hurt(Get(), 1)") == Has("RegisterBase"));
  host.RegisterBase<Champion, Hero>();
  host.RegisterBase<Hero, Living>();
  host.RegisterBase<Hero, Placed>();
  CHECK(host.Output("Print(Hurt(Champion, 1), Hurt(Get(), 2), Where(Get()), IsNull(Nobody()))") == "99 97 7 true\n");
  CHECK(host.Output("Hurt(Nobody(), 1)") == Has("null pointer"));
}

TEST_ON_BOTH("a function may have twenty parameters of mixed kinds") {
  test::Host host(backend);
  host.Register("Many", [](bool a, char b, short c, int d, long e, long long f, float g, double h, unsigned char i,
                           const char* j, const std::string& k, std::string_view l, Tagged m, const int& n, Colour o,
                           unsigned p, float q, double r, std::int8_t s, std::uint16_t t) {
    CHECK(std::vector<long long>{a, b, c, d, e, f, i, m.tag, n, static_cast<int>(o), p, s, t} ==
          std::vector<long long>{1, 2, 3, 4, 5, 6, 9, 13, 14, 15, 16, -19, 20});
    CHECK(std::vector<double>{g, h, m.value, q, r} == std::vector<double>{7, 8, 13.5, 17, 18});
    return j + k + std::string(l);
  });
  host.Register("Tag", [](char tag, double value) { return Tagged{tag, value}; });
  CHECK(host.Output(
            R"(Print(Many(1, 2, 3, 4, 5, 6, 7, 8, 9, "a", "b", "c", Tag(13, 13.5), 14, 15, 16, 17, 18, -19, 20)))") ==
        "abc\n");
}

TEST_ON_BOTH("lambdas of one signature are each destroyed once") {
  int alive = 0;
  {
    test::Host host(backend);
    host.Register("A",
                  [counted = Counted(alive), text = std::string(100, 'x')] { return static_cast<int>(text.size()); });
    host.Register("B", [counted = Counted(alive), number = 5] { return number; });
    CHECK(alive == 2);
    CHECK(host.Output("Print(A(), B())") == "100 5\n");
  }
  CHECK(alive == 0);
}

TEST_ON_BOTH("a script keeps the functions and variables that it was compiled against") {
  test::Host host(backend);
  int first = 1;
  int second = 2;
  host.Register("Get", [text = std::string(50, 'a')] { return text.size(); });
  host.Register("Variable", &first);
  Script script = host.Load("Print(Get(), Variable)");
  host.Register("Get", [] { return 0; });
  host.Register("Variable", &second);
  host.Collect();
  CHECK(script.Run());
  CHECK(host.printed == "50 1\n");
  CHECK(host.Output("Print(Get(), Variable)") == "0 2\n");
}

TEST_ON_BOTH("an exception fails the run at its line, and unwinds the host's frames") {
  test::Host host(backend);
  int alive = 0;
  host.Register("Throw", [&alive](int kind) {
    const Counted local(alive);
    if (kind == 0) throw std::runtime_error("went wrong");
    throw 1;
  });
  CHECK(host.Output("Print(1)\nThrow(0) Print(2)") == "1\n2: went wrong");
  CHECK(host.diagnostics.at(0).kind == ErrorKind::Exception);
  CHECK(host.Output("L()\n<L>\nThrow(1)") == Has("3: a host function threw something"));
  CHECK(alive == 0);
  CHECK(host.Output("Print(3)") == "3\n");
}

TEST_ON_BOTH("a registered name hides a built-in, and an entry point runs by name") {
  test::Host host(backend);
  host.Register("Yield", [] { return 5; });
  CHECK(host.Output("Print(Yield())") == "5\n");
  host.Register("Scene", host.Load("Print(1) Declare_pi(\"Part\", L) <L> Print(2)"));
  host.printed.clear();
  CHECK(host.Run("Scene"));
  CHECK(host.Run("Part"));
  CHECK(host.Run("Yield"));
  CHECK(host.printed == "1\n2\n2\n");
  CHECK(host.Run("Scnee").Error().message == Has("did you mean 'Scene'"));
}
