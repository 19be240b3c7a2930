// All that the scripts get from C++: things that stand somewhere, a canvas, and keys. They do the rest.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <set>
#include <string>
#include <vector>

#include "ScriptEngine.h"
#include "art.h"

enum class Key { Left, Right, Up, Down, Use };

struct Thing {
  Look look;
  float x;
  float y;
  bool isShown;
};

// It has no pointers, so a saved game holds it as it is, before the bytes of the scripts.
struct World {
  std::array<Thing, 64> things;
  std::uint32_t count;
};

class Game {
 public:
  static constexpr double kSecondsPerFrame = 1.0 / 60;

  explicit Game(const scriptengine::Options& options) : engine(options) {}

  // A failure has been printed.
  scriptengine::Result<> Open() {
    RegisterTypes();
    RegisterFunctions();
    // The module calls the cut-scene, and that calls the module. So the scene starts empty, and gets its text later.
    scene_ = *engine.Compile("", kScene);
    engine.Register("FeastScene", scene_);
    const auto module = engine.CompileDaedalusFile("scripts/village.src");
    if (!module) return module.Propagate();
    module_ = *module;
    for (const char* name : {"Narrate", "Lead", "Linger", "LightFire"}) module_.Export(name);
    drawGround_ = *module_.GetFunction<void()>("DrawGround");
    drawPanels_ = *module_.GetFunction<void()>("DrawPanels");
    notify_ = *module_.GetFunction<void(std::string_view)>("Notify");
    savedAt_ = NewestScript();
    if (auto read = scene_.Reload(ReadFile(kScene)); !read) return read;
    return (*module_.GetFunction<void()>("Begin"))();
  }

  scriptengine::Result<> Advance() {
    scriptengine::Result<> updated = module_.Update(kSecondsPerFrame);
    pressed.clear();
    ++frame_;
    return updated;
  }

  void Draw() {
    drawGround_();
    std::vector<Thing> things(world.things.begin(), world.things.begin() + world.count);
    std::stable_sort(things.begin(), things.end(), [](const Thing& a, const Thing& b) { return a.y < b.y; });
    for (const Thing& thing : things) {
      const int x = static_cast<int>(thing.x);
      const int y = static_cast<int>(thing.y);
      if (thing.isShown) canvas.Draw(thing.look, x, y, thing.look == Look::Fire ? frame_ / 8 : std::abs(x + y) / 4);
    }
    drawPanels_();
  }

  // A script with an error leaves the game as it was.
  void ReloadIfEdited() {
    const std::filesystem::file_time_type newest = NewestScript();
    if (newest == savedAt_) return;
    savedAt_ = newest;
    const bool isReloaded = module_.Reload(scriptengine::Losses::Accept) && scene_.Reload(ReadFile(kScene));
    notify_(isReloaded ? "The scripts have been reloaded." : "A script has an error. See the terminal.");
  }

  // The old file stays until the new one is whole.
  void Save(const std::filesystem::path& path) {
    const auto saved = module_.Save();
    std::filesystem::path draft = path;
    draft += ".new";
    const bool isWritten =
        saved && std::ofstream(draft, std::ios::binary).write(reinterpret_cast<const char*>(&world), sizeof world)
                     << *saved << std::flush;
    std::error_code error;
    if (isWritten) std::filesystem::rename(draft, path, error);
    notify_(isWritten && !error ? "Saved." : "The game cannot be saved now.");
  }

  // The things come first, since Load looks them up.
  void Load(const std::filesystem::path& path) {
    const std::string bytes = ReadFile(path);
    const World before = world;
    if (bytes.size() > sizeof world) std::memcpy(&world, bytes.data(), sizeof world);
    const bool isLoaded =
        bytes.size() > sizeof world && world.count <= world.things.size() && module_.Load(bytes.substr(sizeof world));
    if (!isLoaded) world = before;
    notify_(isLoaded ? "Loaded." : "There is no saved game that fits.");
  }

  World world = {};
  Canvas canvas;
  std::set<Key> held;
  std::set<Key> pressed;  // Since the last frame.
  scriptengine::Engine engine;

 private:
  static constexpr const char* kScene = "scripts/feast.seq";

  static std::string ReadFile(const std::filesystem::path& path) {
    std::ifstream file(path, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }

  // An editor may replace a file just as this looks at it.
  static std::filesystem::file_time_type NewestScript() {
    std::filesystem::file_time_type newest = std::filesystem::file_time_type::min();
    std::error_code gone;
    for (const auto& entry : std::filesystem::recursive_directory_iterator("scripts", gone))
      newest = std::max(newest, entry.last_write_time(gone));
    return newest;
  }

  void RegisterTypes() {
    engine.RegisterEnum<Look>("Look", {{"Hero", Look::Hero},
                                       {"Baker", Look::Baker},
                                       {"Smith", Look::Smith},
                                       {"Shepherd", Look::Shepherd},
                                       {"Sheep", Look::Sheep},
                                       {"Apple", Look::Apple},
                                       {"Tree", Look::Tree},
                                       {"House", Look::House},
                                       {"Stall", Look::Stall},
                                       {"Well", Look::Well},
                                       {"Fire", Look::Fire},
                                       {"Grass", Look::Grass},
                                       {"Path", Look::Path},
                                       {"Water", Look::Water}});
    engine.RegisterEnum<Key>(
        "Key", {{"Left", Key::Left}, {"Right", Key::Right}, {"Up", Key::Up}, {"Down", Key::Down}, {"Use", Key::Use}});
    engine.RegisterType<Thing>("Thing").Field("x", &Thing::x).Field("y", &Thing::y).Field("isShown", &Thing::isShown);
    engine.RegisterIdentity<Thing>(
        [this](const Thing& thing) { return std::int64_t{&thing - world.things.data()}; },
        [this](std::int64_t id) { return id >= 0 && id < world.count ? world.things.data() + id : nullptr; });
  }

  void RegisterFunctions() {
    engine.OpenStandard();
    engine.Register("Spawn", [this](Look look, float x, float y) {
      Thing& thing = world.things.at(world.count) = {look, x, y, true};
      ++world.count;
      return &thing;
    });
    engine.Register("Held", [this](Key key) { return held.count(key) > 0; });
    engine.Register("Pressed", [this](Key key) { return pressed.erase(key) > 0; });
    engine.Register("Paint", [this](Look look, int x, int y) { canvas.Draw(look, x, y, frame_ / 8); });
    engine.Register("Fill", &Canvas::Fill, &canvas);
    engine.Register("Write", &Canvas::Write, &canvas);
    engine.Describe("Spawn", "Puts a new thing with its feet on that point. There is room for 64.", {"look", "x", "y"});
    engine.Describe("Pressed", "Whether the key has gone down in this frame. Only the first to ask hears of it.",
                    {"key"});
    engine.Describe("Fill", "Lays a colour, 0xRRGGBB, over a rectangle.",
                    {"left", "top", "width", "height", "colour", "opacity"});
    engine.Describe("Write", "Each letter takes four pixels.", {"left", "top", "colour", "text"});
  }

  scriptengine::Module module_;
  scriptengine::Script scene_;
  scriptengine::Function<void()> drawGround_;
  scriptengine::Function<void()> drawPanels_;
  scriptengine::Function<void(std::string_view)> notify_;
  std::filesystem::file_time_type savedAt_;
  int frame_ = 0;
};
