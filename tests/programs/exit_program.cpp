// What the global engine does when the program ends. Each case is a child process, whose file is read afterwards.
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <iterator>
#include <memory>
#include <string>

#include "program.h"

using namespace scriptengine;

namespace {

// Its destructor runs after main, and before the engine's function objects are destroyed.
struct Farewell {
  ~Farewell() {
    if (speaks) ScriptEngine.Compile(R"(Log("farewell "))")->Run();
  }
  bool speaks = false;
} farewell;

// Its destructor runs with those of the function objects, after the one that Log is.
struct Latecomer {
  ~Latecomer() {
    Expect(script.Run().Error().message.find("has been destroyed") != std::string::npos, "a late call is an error");
    Expect(static_cast<bool>(ScriptEngine.Compile("Add(1, 2)")->Run()), "the engine still works");
  }
  Script script;
};

[[noreturn]] void Child(const std::string& path, bool exitsInside) {
  ScriptEngine.Configure({ChosenBackend()});
  ScriptEngine.OpenStandard();
  auto latecomer = std::make_shared<Latecomer>();
  ScriptEngine.Register("Late", [latecomer] {});
  ScriptEngine.Register("Log", [file = std::ofstream(path)](const char* text) mutable { file << text; });
  ScriptEngine.Register("Exit", [owned = path] { std::exit(0); });
  latecomer->script = *ScriptEngine.Compile(R"(Log("late "))");
  farewell.speaks = true;

  Stack& stack = ScriptEngine.MainStack();
  stack.NewTable();
  stack.NewTable();
  ScriptEngine.Push(stack, [](Stack&) -> int { std::_Exit(2); });
  stack.SetField(-2, "__gc");
  stack.SetMetatable(-2);

  latecomer.reset();
  ScriptEngine.Compile(exitsInside ? R"(Log("hello ") Exit())" : R"(Log("hello "))")->Run();
  std::exit(0);
}

}  // namespace

int main() {
  const std::string path = std::filesystem::temp_directory_path() / ("exit_program_" + std::to_string(getpid()));
  for (const bool exitsInside : {false, true}) {
    const pid_t child = fork();
    if (child == 0) Child(path, exitsInside);
    int status = -1;
    waitpid(child, &status, 0);
    std::ifstream file(path);
    const std::string text(std::istreambuf_iterator<char>(file), {});
    std::filesystem::remove(path);
    Expect(status == 0, "the program ends cleanly, with no finaliser run");
    Expect(text == "hello farewell ", "the file is flushed");
  }
}
