// A script draws through OpenGL, into memory. The host only names the functions, then looks at some pixels.
// Given a second argument, it also saves the picture there.
#include <GL/osmesa.h>

#include <cstdio>
#include <memory>
#include <string>

#include "example.h"
#include "triangle/png.h"

#define EXPOSE(name) ScriptEngine.Register(#name, name)

constexpr int kSide = 240;
unsigned char pixels[kSide][kSide][4];

// In tenths, so that rasterisers may differ a little.
void PrintColour(const char* place, int x, int y) {
  const auto tenths = [&](int channel) { return (pixels[y][x][channel] * 10 + 100) / 255; };
  std::printf("%s: red %d, green %d, blue %d\n", place, tenths(0), tenths(1), tenths(2));
}

int main(int count, char** arguments) {
  const std::unique_ptr<osmesa_context, void (*)(OSMesaContext)> context(OSMesaCreateContext(OSMESA_RGBA, nullptr),
                                                                         OSMesaDestroyContext);
  if (!OSMesaMakeCurrent(context.get(), pixels, GL_UNSIGNED_BYTE, kSide, kSide)) return 1;
  OSMesaPixelStore(OSMESA_Y_UP, 0);

  ScriptEngine.Configure(OptionsFrom(count, arguments));
  EXPOSE(glClearColor);
  EXPOSE(glClear);
  EXPOSE(glBegin);
  EXPOSE(glColor3f);
  EXPOSE(glVertex2f);
  EXPOSE(glVertex2fv);
  EXPOSE(glEnd);
  EXPOSE(glFinish);
  EXPOSE(GL_COLOR_BUFFER_BIT);
  EXPOSE(GL_TRIANGLES);

  auto script = ScriptEngine.CompileFile("triangle.seq");
  if (!script || !script->Run()) return 1;

  PrintColour("outside", 5, 5);
  PrintColour("top", 120, 27);
  PrintColour("left", 27, 214);
  PrintColour("right", 212, 214);
  PrintColour("centre", 120, 152);
  return count <= 2 || SavePng(arguments[2], pixels, kSide, kSide) ? 0 : 1;
}
