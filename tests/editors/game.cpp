// A game for the tests to attach to. Usage: game SCRIPT TOKEN-FILE BACKEND. It prints each frame's number, and ends
// when the script's Frame gives false.
#include <chrono>
#include <iostream>
#include <string>
#include <thread>
#include <vector>

#include "ScriptEngineDebugger.h"

int main(int count, char** arguments) {
  const std::vector<std::string> words(arguments, arguments + count);
  scriptengine::Options options;
  options.debug = true;
  options.backend = words.at(3) == "jit" ? scriptengine::Backend::Jit : scriptengine::Backend::Interpreter;
  scriptengine::Engine engine(options);
  auto frame = engine.CompileDaedalusFile(words[1])->GetFunction<bool()>("Frame");
  auto adapter = scriptengine::DebugAdapter::Start(engine, words[2]);
  if (!frame || !adapter) return 1;
  for (int number = 0; *(*frame)(); ++number) {
    std::cout << number << std::endl;
    adapter->Poll();
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}
