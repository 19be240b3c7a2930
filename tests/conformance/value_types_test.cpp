// Value types of each size and register class go through the host's methods and operators.
#include <cstdint>
#include <string>

#include "daedalus/program.h"

using namespace scriptengine;
using namespace test;

namespace {

template <class A, class B, std::size_t kAlignment = alignof(B)>
struct alignas(kAlignment) Two {
  A a;
  B b;
};

template <class T>
struct Three {
  T a, b, c;
};

struct Large {
  double a;
  double between[20];
  double b;
};

template <class T>
void TryValueType(Backend backend) {
  CAPTURE(sizeof(T));
  Host host(backend);
  const auto isAligned = [](const T& value) { return reinterpret_cast<std::uintptr_t>(&value) % alignof(T) == 0; };
  host.RegisterValue<T>("T")
      .Field("a", &T::a)
      .Field("b", &T::b)
      .Operator("+",
                [](T left, const T& right) {
                  left.a = static_cast<decltype(left.a)>(left.a + right.a);
                  left.b = static_cast<decltype(left.b)>(left.b + right.b);
                  return left;
                })
      .Method("Swap",
              [isAligned](T& value) {
                CHECK(isAligned(value));
                const auto old = value.a;
                value.a = static_cast<decltype(value.a)>(value.b);
                value.b = static_cast<decltype(value.b)>(old);
              })
      .Method("Digits", [isAligned](const T& value, int scale) {
        CHECK(isAligned(value));
        return static_cast<int>(value.a) * scale + static_cast<int>(value.b);
      });
  Module module = Load(host, R"(edition 2;
    class Holder { var bool pad; var T held; }
    var T kept = T(1, 2);
    func T Sum(T left, T right) { return left + right; }
    func int main() {
      var holder = new Holder(held: kept);
      var all = [T(), holder.held + kept];
      all[1].Swap();
      holder.held += Sum(all[1], T(1, 1));
      kept.Swap();
      return holder.held.Digits(10) * 100 + kept.Digits(10) + T().Digits(10);
    })");
  CHECK(Must(Call(module, "main")) == 6521);
  const T kept = Must(module.Get<T>("kept"));
  CHECK(Must(Must(module.GetFunction<T(const T&, const T&)>("Sum"))(kept, kept)).a == 4);
}

}  // namespace

TEST_ON_BOTH("value types of every size and register class go through methods and operators") {
  TryValueType<Two<float, float>>(backend);
  TryValueType<Two<std::uint8_t, std::int16_t>>(backend);
  TryValueType<Two<int, double>>(backend);
  TryValueType<Two<float, float, 64>>(backend);
  TryValueType<Large>(backend);
}

TEST_ON_BOTH("value types of three floats and of three doubles go through methods and operators") {
  Host host(backend);
  const auto describe = [&](const char* name, auto zero) {
    using T = Three<decltype(zero)>;
    host.RegisterValue<T>(name)
        .Field("a", &T::a)
        .Field("b", &T::b)
        .Field("c", &T::c)
        .Operator("-",
                  [](T left, T right) {
                    return T{left.a - right.a, left.b - right.b, left.c - right.c};
                  })
        .Method("Turned", [](T value) {
          return T{value.b, value.c, value.a};
        });
  };
  describe("F", 0.0F);
  describe("D", 0.0);
  Module module = Load(host, R"(edition 2;
    func void main() {
      var f = (F(5, 7, 9) - F(1, 2, 3)).Turned();
      var d = (D(0.5, 7, 9) - D(0.25, 2, 3)).Turned();
      Print(f.a, f.b, f.c, d.a, d.b, d.c, d == D(5, 6, 0.25));
    })");
  CHECK(Call<void>(module, "main"));
  CHECK(host.printed == "5 6 4 5 6 0.25 true\n");
}
