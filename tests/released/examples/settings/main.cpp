// A settings file that fills a program's variables. A wrong name or type is an error with its line.
#include <cstdio>
#include <string>

#include "example.h"

enum class Quality { Low, High };

int main(int count, char** arguments) {
  int width = 640;
  int height = 480;
  float volume = 1;
  bool fullScreen = false;
  Quality quality = Quality::Low;
  std::string title = "Untitled";

  ScriptEngine.Configure(OptionsFrom(count, arguments));
  ScriptEngine.OpenStandard();
  ScriptEngine.Register("Width", &width);
  ScriptEngine.Register("Height", &height);
  ScriptEngine.Register("Volume", &volume);
  ScriptEngine.Register("Full Screen", &fullScreen);
  ScriptEngine.Register("Quality", &quality);
  ScriptEngine.Register("Title", &title);
  ScriptEngine.Register("High", Quality::High);
  ScriptEngine.Register("Video Memory", [] { return 4096; });

  auto settings = ScriptEngine.CompileFile("settings.seq");
  if (!settings || !settings->Run()) return 1;
  std::printf("%s: %dx%d, volume %.2f, %s, %s quality\n", title.c_str(), width, height, volume,
              fullScreen ? "full screen" : "windowed", quality == Quality::High ? "high" : "low");
}
