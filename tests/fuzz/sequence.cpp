// Compiles a sequence script, runs it, resumes it and reloads it. The host has the names of the script tests' library,
// so that those scripts are good seeds, but no function here follows a pointer that a script gives it.
#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>

#include "session.h"
#include "targets.h"

namespace fuzz {
namespace {

using namespace scriptengine;

struct Point {
  int x;
  int y;
};

struct Line {
  Point from;
  short marks[2];
};

enum class Mood { Calm, Angry };

struct Variables {
  int width = 640;
  const int height = 480;
  float scale = 1.5F;
  std::int64_t big = 0;
  signed char small = 0;
  bool flag = false;
  int row[4] = {10, 20, 30, 40};
  char name[8] = "Ann";
  std::string title = "Untitled";
  Point origin = {3, 4};
};

template <class T>
T Same(T value) {
  return value;
}

template <class T>
bool IsNull(T* pointer, int) {
  return pointer == nullptr;
}

void RegisterVariables(Session& session, Variables& variables) {
  session.Register("Width", &variables.width);
  session.Register("Height", &variables.height);
  session.Register("Scale", &variables.scale);
  session.Register("Big", &variables.big);
  session.Register("Small", &variables.small);
  session.Register("Flag", &variables.flag);
  session.Register("Row", &variables.row);
  session.Register("Name", &variables.name);
  session.Register("Title", &variables.title);
  session.Register("Origin", &variables.origin);
  session.Register("Seven", 7);
  session.Register("Half", 0.5);
  session.Register("Motto", "Onward");
  session.Register("Count", [&variables] { return variables.width ^= 1; });
  session.Register("GetTitle", [&variables]() -> const std::string& { return variables.title; });
}

void RegisterFunctions(Session& session) {
  session.Register("Bool", Same<bool>);
  session.Register("Int8", Same<std::int8_t>);
  session.Register("Uint8", Same<std::uint8_t>);
  session.Register("Int16", Same<std::int16_t>);
  session.Register("Int", Same<int>);
  session.Register("Uint", Same<unsigned>);
  session.Register("Int64", Same<std::int64_t>);
  session.Register("Uint64", Same<std::uint64_t>);
  session.Register("Float", Same<float>);
  session.Register("Double", Same<double>);
  session.Register("Pair", [](const int& first, int second) { return first ^ second; });
  session.Register("SumInts", IsNull<const int>);
  session.Register("SumFloats", IsNull<const float>);
  session.Register("Hex", IsNull<const void>);
  session.Register("Bump", [](int&) {});
  session.Register("FindPoint", [](Point**) {});
  session.Register("NoPoint", []() -> Point* { return nullptr; });
  session.Register("NoText", []() -> const char* { return nullptr; });
  session.Register("MakePoint", [](int x, int y) { return Point{x, y}; });
  session.Register("Area", [](Point point) { return point.x ^ point.y; });
  session.Register("ViewLength", [](std::string_view text) { return text.size(); });
  session.Register("Join",
                   [](const std::string& left, const std::string& right) { return (left + right).substr(0, 99); });
  session.Register("Nothing", [] {});
  session.Register("Refuse", [](int value) -> Result<int> { return value ? Result<int>(value) : Fail("no zeros"); });
  session.Register("Throw", [] { throw std::runtime_error("thrown"); });
  session.Register("Wait", [](bool waits) { return Pause::If(waits); });
  session.Register("CallHandle", [](const Function<void()>& function) { return function ? function() : Result<>(); });
  session.Register("Echo", [](Stack& stack) { return stack.GetTop(); });
  session.Register("Table", [](Stack& stack) { return stack.NewTable(), 1; });
  session.Register("Collect", [](Stack& stack) { return stack.Collect(); });
}

void RegisterTypes(Session& session) {
  session.RegisterValue<Point>("Point").Field("x", &Point::x).Field("y", &Point::y);
  session.RegisterValue<Line>("Line").Field("from", &Line::from).Field("marks", &Line::marks);
  session.RegisterEnum<Mood>("Mood", {{"Calm", Mood::Calm}, {"Angry", Mood::Angry}});
  session.FailOn<Mood>([](Mood mood) -> Result<> { return mood == Mood::Calm ? Result<>() : Fail("angry"); });
  session.NeverNull<Line>();
  session.Register("Feel", Same<Mood>);
  session.Register("NoLine", IsNull<const Line>);
  session.Register("CallWith", [](const Function<int(int, const char*)>& function) {
    return function ? function(2, "two") : Result<int>(0);
  });
}

// Copy_ppi and Set_p trust a pointer, and Copy_ppi can make one up. Both are the script's own responsibility.
bool MayCorruptMemory(std::string_view source) {
  const bool hasPointer = Mentions(source, "pointer") || Mentions(source, "NoPoint") || Mentions(source, "NoText") ||
                          Mentions(source, "FindPoint");
  // Element_pi and a routine's text follow a pointer without knowing how far it reaches.
  const bool follows = Mentions(source, "Element_pi") || Mentions(source, "text");
  if (follows && (hasPointer || Mentions(source, "Offset_pi") || Mentions(source, "Copy_ppi"))) return true;
  const bool keepsPointer = Mentions(source, "SaveResult_p") || Mentions(source, "Echo") || Mentions(source, "<");
  const bool writes = Mentions(source, "Copy_ppi") || (Mentions(source, "Set_p") && Mentions(source, "Offset_pi"));
  return writes && (hasPointer || (Mentions(source, "Offset_pi") && keepsPointer));
}

void RunEveryWay(Session& session, Script& script, std::string_view source) {
  script.Run();
  if (const Result<double> last = script.LastResult<double>()) session.NoteNumber(*last);
  std::size_t at = 0;
  for (int label = 0; label < 4 && (at = source.find('<', at)) != std::string_view::npos; ++label) {
    ++at;
    script.Run(source.substr(at, source.find('>', at) - at));
  }
  Result<Coroutine> coroutine = script.Start();
  for (int turn = 0; turn < 4 && coroutine && !coroutine->Done(); ++turn) {
    turn % 2 == 0 ? coroutine->Resume() : coroutine->Resume(turn);
  }
}

}  // namespace

std::string Sequence(std::string_view input) {
  const std::string_view source = SplitParts(input).first;
  const std::string other(SplitParts(input).second);
  Options options;
  options.lenient = input.size() % 4 != 0;  // Most mutations make an unknown name, and should still run.
  options.files.read = [&other](const std::string&) -> Result<std::string> { return other; };
  return CompareBackEnds(options, [&](Session& session) {
    const auto variables = std::make_unique<Variables>();
    RegisterVariables(session, *variables);
    RegisterFunctions(session);
    RegisterTypes(session);
    Result<Script> script = session.Compile(source);
    if (!script || MayCorruptMemory(input)) return;
    RunEveryWay(session, *script, source);
    if (script->Reload(other.empty() ? source : other)) script->Run();
    if (Result<Script> report = session.Compile("Print(Width, Scale, Big, Small, Name, Title)")) report->Run();
  });
}

}  // namespace fuzz
