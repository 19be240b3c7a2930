// A small game. Run it in this folder: village [jit | interpreter] [--debug] [--play] [--pictures] [--api]
//
//   --debug     lets an editor attach.
//   --play      plays the quest by itself, without a window. --pictures also saves some frames as BMP files.
//   --api       prints village.api, which tells an editor what the scripts can call.
#define SDL_MAIN_HANDLED
#include <SDL.h>

#include <iostream>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "ScriptEngineDebugger.h"
#include "game.h"
#include "playthrough.h"

namespace {

constexpr const char* kSaveFile = "village.save";

using Surface = std::unique_ptr<SDL_Surface, decltype(&SDL_FreeSurface)>;

Surface SurfaceOf(Canvas& canvas) {
  return {SDL_CreateRGBSurfaceWithFormatFrom(canvas.pixels.data(), Canvas::kWidth, Canvas::kHeight, 32,
                                             4 * Canvas::kWidth, SDL_PIXELFORMAT_RGB888),
          SDL_FreeSurface};
}

// With no display, SDL falls back on drivers that show nothing.
bool OpenDisplay() {
  if (SDL_Init(SDL_INIT_VIDEO) != 0) return false;
  const std::string driver = SDL_GetCurrentVideoDriver();
  return driver != "offscreen" && driver != "dummy";
}

// False once the player has left.
bool ReadInput(Game& game) {
  const std::map<SDL_Keycode, Key> keys = {{SDLK_LEFT, Key::Left},
                                           {SDLK_RIGHT, Key::Right},
                                           {SDLK_UP, Key::Up},
                                           {SDLK_DOWN, Key::Down},
                                           {SDLK_SPACE, Key::Use}};
  for (SDL_Event event; SDL_PollEvent(&event) != 0;) {
    if (event.type == SDL_QUIT) return false;
    if ((event.type != SDL_KEYDOWN && event.type != SDL_KEYUP) || event.key.repeat != 0) continue;
    const SDL_Keycode code = event.key.keysym.sym;
    if (event.type == SDL_KEYUP) {
      if (keys.count(code) > 0) game.held.erase(keys.at(code));
    } else if (keys.count(code) > 0) {
      game.held.insert(keys.at(code));
      game.pressed.insert(keys.at(code));
    } else if (code == SDLK_F5) {
      game.Save(kSaveFile);
    } else if (code == SDLK_F9) {
      game.Load(kSaveFile);
    } else if (code == SDLK_ESCAPE) {
      return false;
    }
  }
  return true;
}

int PlayInWindow(Game& game, scriptengine::DebugAdapter& adapter) {
  SDL_Window* window = SDL_CreateWindow("Village", SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED, 3 * Canvas::kWidth,
                                        3 * Canvas::kHeight, 0);
  if (!window) {
    std::cerr << "Cannot open a window: " << SDL_GetError() << '\n';
    return 1;
  }
  for (int frame = 0; ReadInput(game); ++frame) {
    const Uint64 end = SDL_GetTicks64() + 16;
    adapter.Poll();
    if (frame % 30 == 0) game.ReloadIfEdited();
    game.Advance();
    game.Draw();
    SDL_BlitScaled(SurfaceOf(game.canvas).get(), nullptr, SDL_GetWindowSurface(window), nullptr);
    SDL_UpdateWindowSurface(window);
    SDL_Delay(static_cast<Uint32>(end - std::min(end, SDL_GetTicks64())));
  }
  SDL_Quit();
  return 0;
}

}  // namespace

int main(int count, char** arguments) {
  using scriptengine::Backend;
  const std::set<std::string> words(arguments + 1, arguments + count);
  scriptengine::Options options;
  options.backend = words.count("jit")           ? Backend::Jit
                    : words.count("interpreter") ? Backend::Interpreter
                                                 : Backend::Auto;
  options.debug = words.count("--debug") > 0;
  Game game(options);
  if (!game.Open()) return 1;
  if (words.count("--api")) {
    std::cout << game.engine.ApiText();
    return 0;
  }
  auto adapter = options.debug ? scriptengine::DebugAdapter::Start(game.engine) : scriptengine::DebugAdapter();
  if (!adapter) std::cerr << adapter.Error().message << '\n';
  const bool takesPictures = words.count("--pictures") > 0;
  if (!takesPictures && !words.count("--play")) {
    if (OpenDisplay()) return PlayInWindow(game, *adapter);
    std::cout << "There is no display, so the game plays by itself.\n";
  }
  const auto photograph = [&](const std::string& name) {
    if (takesPictures) SDL_SaveBMP(SurfaceOf(game.canvas).get(), (name + ".bmp").c_str());
  };
  return Playthrough(game, photograph).Play() ? 0 : 1;
}
