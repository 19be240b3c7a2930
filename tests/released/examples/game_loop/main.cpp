// A game loop with a thousand villagers, each in its own coroutine. They wait on timers and on each other, and their
// script is reloaded half-way: a day in progress ends on the old code, and the next starts on the new.
#include <cstdio>
#include <fstream>
#include <iterator>
#include <map>
#include <string>
#include <vector>

#include "example.h"

using scriptengine::Pause;

namespace {

struct Villager {
  const char* role = "Villager";
  scriptengine::Coroutine day;
  int wakesAt = 0;
  std::string awaited;
};

class Village {
 public:
  explicit Village(std::size_t size) : villagers_(size) { villagers_[0].role = "Baker"; }

  Pause Sleep(int frames) {
    current_->wakesAt = frame_ + frames;
    return {};
  }
  Pause WaitFor(const std::string& signal) {
    current_->awaited = signal;
    return {};
  }
  void Signal(const std::string& signal) {
    for (Villager& villager : villagers_) {
      if (villager.awaited == signal) villager.awaited.clear();
    }
  }
  void Do(const std::string& deed) { ++deeds_[deed]; }
  int Number() const { return static_cast<int>(current_ - villagers_.data()); }

  // Resumes whoever is due, and starts a new day for whoever has finished one.
  bool PlayFrame(scriptengine::Script& script) {
    ++frame_;
    for (Villager& villager : villagers_) {
      if (villager.wakesAt > frame_ || !villager.awaited.empty()) continue;
      if (villager.day.Done()) {
        auto day = script.Start(villager.role);
        if (!day) return false;
        villager.day = *day;
      }
      current_ = &villager;
      if (!villager.day.Resume()) return false;
    }
    for (const auto& [deed, times] : deeds_) std::printf("frame %2d: %4d x %s\n", frame_, times, deed.c_str());
    deeds_.clear();
    return true;
  }

 private:
  std::vector<Villager> villagers_;
  Villager* current_ = nullptr;
  std::map<std::string, int> deeds_;
  int frame_ = 0;
};

}  // namespace

int main(int count, char** arguments) {
  // So that the example edits no file, its loader gives the edited script under the old name.
  std::string saved = "village.seq";
  scriptengine::Options options = OptionsFrom(count, arguments);
  options.budget = 10000;  // An endless loop fails its coroutine instead of freezing the game.
  options.files.read = [&](const std::string&) {
    std::ifstream file(saved);
    return std::string(std::istreambuf_iterator<char>(file), {});
  };

  scriptengine::Engine engine(options);
  Village village(1001);
  engine.OpenStandard();
  engine.Register("Sleep", &Village::Sleep, &village);
  engine.Register("Wait For", &Village::WaitFor, &village);
  engine.Register("Signal", &Village::Signal, &village);
  engine.Register("Do", &Village::Do, &village);
  engine.Register("My Number", &Village::Number, &village);

  auto script = engine.CompileFile("village.seq");
  if (!script) return 1;
  for (int frame = 1; frame <= 18; ++frame) {
    if (frame == 9) {
      saved = "village_edited.seq";
      if (!script->Reload()) return 1;
      std::puts("reloaded");
    }
    if (!village.PlayFrame(*script)) return 1;
  }
  std::printf("%d meals in all\n", *script->Find<int>("Meals"));
}
