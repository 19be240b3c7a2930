// Daedalus with the sequence language and the value stack, in one engine.
#include "daedalus/program.h"

using namespace scriptengine;
using namespace test;

TEST_ON_BOTH("Daedalus: sequence scripts call exported functions, checked when they compile") {
  Host host(backend);
  Module module = Load(host, R"(class C { var int n; }; instance one(C) { n = 5; };
    func float Scale(var int n, var float by) { return n * by; };
    func string Same(var string s) { return s; };
    func C First() { return one; }; func int N(var C c) { return c.n; };)");
  CHECK(host.Output("Same(\"a\")") == Has("'Same'"));
  CHECK(module.Create("one"));
  CHECK(module.ExportAll());
  CHECK(module.Export("Scale", "Times"));
  CHECK(host.Output(R"(Print(Scale(3, 1.5), Times(2, 2), Same("text"), N(First())))") == "4.5 4 text 5\n");
  CHECK_FALSE(host.Compile("Scale(\"three\", 1)"));
  CHECK(host.Output("N(1)") == Has("'c': expected instance"));
  Module other = Load(host, "func int F() { return Same(\"x\") == \"x\" && Scale(2, 0.5) == 1 && N(First()) == 5; };");
  CHECK(Must(Call(other, "F")) == 1);
}

TEST_ON_BOTH("Daedalus: an exported function of a bound class takes the struct") {
  struct Item {
    int value;
  } item = {4};
  Host host(backend);
  Module module = Load(host, "class C { var int value; }; func C Raise(var C c) { c.value += 1; return c; };");
  CHECK(module.Bind<Item>("C", {{"value", &Item::value}}));
  CHECK(module.Export("Raise"));
  host.Register("item", &item);
  host.Register("ValueOf", [](const Item& given) { return given.value; });
  CHECK(host.Output("Print(ValueOf(Raise(Raise(item))))") == "6\n");
}

TEST_ON_BOTH("Daedalus: it calls registered scripts, and takes their last result") {
  Host host(backend);
  host.Register("Scene", host.Load("Print(\"scene\") Add(1, 2)"));
  Module module = Load(host, "func int F() { Scene(); return Scene() + 5; };");
  CHECK(Must(Call(module, "F")) == 8);
  CHECK(host.printed == "scene\nscene\n");
}

TEST_ON_BOTH("Daedalus: a function is a value, for tables, Call and metamethods") {
  Host host(backend);
  Module module = Load(host, R"(class C { var int n; }; instance one(C) { n = 5; };
    func int Times(var C c, var int by) { return c.n * by; }; func int Minus(var C c) { return -c.n; };)");
  Stack& stack = host.MainStack();
  host.Push(stack, Must(module.Create("one")));
  REQUIRE(stack.GetMetatable(1));
  host.Push(stack, Must(module.GetFunction<int(RawInstance*, int)>("Times")));
  stack.SetField(2, "__mul");
  host.Push(stack, Must(module.GetFunction<int(RawInstance*)>("Minus")));
  stack.SetField(2, "__unm");
  stack.PushValue(1), stack.PushInteger(3);
  CHECK((stack.Arith(ArithOp::Multiply) && stack.ToInteger(-1) == 15));
  stack.PushValue(1);
  CHECK((stack.Arith(ArithOp::Negate) && stack.ToInteger(-1) == -5));
  stack.GetField(2, "__mul"), stack.PushValue(1), stack.PushNumber(0.5);
  CHECK(Why(stack.PCall(2, 1)) == Has("'by': expected int"));
  stack.GetField(2, "__mul");
  CHECK(Why(stack.PCall(0, 1)) == "expected 2 arguments, but got 0 in a call of int Times(C, int)");
}

TEST_ON_BOTH("Daedalus: it calls C functions and objects with __call, and checks what they give") {
  Host host(backend);
  Stack& stack = host.MainStack();
  host.Register("Last", [](Stack& inner) { return inner.GetTop() > 0 ? 1 : 0; });
  stack.NewTable(), stack.NewTable();
  stack.PushCFunction([](Stack& inner) { return inner.PushInteger(inner.GetTop()), 1; });
  stack.SetField(-2, "__call"), stack.SetMetatable(-2), stack.SetGlobal("Count");
  Module module = Load(host, R"(class C { var int n; }; instance one(C) { n = 5; };
    func void F() { var C c; c = Last(one); Print(c.n, Count(1, "a", 2.5), Last(Last("x")), 0.5 + Last(1.25), Last() + 1); };
    func int Wrong() { return Last("text"); };)");
  CHECK(module.Create("one"));
  CHECK(Call<void>(module, "F"));
  CHECK(host.printed == "5 4 x 1.75 1\n");
  CHECK(Why(Call(module, "Wrong")) == "'Last': expected int, but got a string");
  CHECK(stack.GetTop() == 0);
}

TEST_ON_BOTH("Daedalus: a backtrace goes through both languages") {
  Host host(backend);
  host.Register("Inner", host.Load("\nFail() Return()\n<Fail> Divide(1, Add(0, 0))", "inner.seq"));
  Module module = Load(host, "func void Deep() {\nInner(); };\nfunc void Top() {\nDeep(); };", "middle.d");
  CHECK(module.Export("Top"));
  const Result<> result = host.Load("L() Return()\n<L> Top()", "outer.seq").Run();
  std::string trace;
  for (const BacktraceFrame& frame : result.Error().backtrace) {
    trace += frame.function + "@" + frame.file + ":" + std::to_string(frame.line) + " ";
  }
  CHECK(trace == "Fail@inner.seq:3 @inner.seq:2 Deep@middle.d:2 Top@middle.d:4 L@outer.seq:2 @outer.seq:1 ");
  CHECK(host.diagnostics.size() == 1);
}

TEST_ON_BOTH("Daedalus: a coroutine cannot be suspended across a Daedalus function") {
  Host host(backend);
  host.Register("Wait", [] { return Pause(); });
  host.Register("Scene", host.Load("Yield()"));
  CHECK(Why(host.CompileDaedalus("func void F() { Wait(); };")) == Has("only a task can wait"));
  Module module = Load(host, "func void F() { Scene(); }; func int G() { return 2; };");
  CHECK(module.ExportAll());
  Coroutine coroutine = Must(host.Load("Print(G()) Yield() F() Print(3)").Start());
  CHECK(coroutine.Resume());
  CHECK(Why(coroutine.Resume()) == Has("cannot be suspended across a host function or a Daedalus function"));
  CHECK(host.printed == "2\n");
}
