// A host that has the things of a C library: structs, enums, handles to close and error codes.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>

#include "host.h"
#include "overwriting_allocator.h"

namespace test {

enum class Format : std::uint8_t { Grey = 1, Colour = 3 };
enum Status { kFine, kBroken };

struct Spot {
  int x;
  float y;
};

struct Box {
  Spot corner;
  short sizes[2];
  char tag[4];
  Spot* next;
  Format format;
};

class CLibrary : public Host {
 public:
  explicit CLibrary(scriptengine::Backend backend, const scriptengine::Options& options = Overwriting())
      : Host(backend, options) {
    REQUIRE(scriptengine::Result<>(RegisterValue<Spot>("Spot").Field("x", &Spot::x).Field("y", &Spot::y)));
    REQUIRE(scriptengine::Result<>(RegisterValue<Box>("Box")
                                       .Field("corner", &Box::corner)
                                       .Field("sizes", &Box::sizes)
                                       .Field("tag", &Box::tag)
                                       .Field("next", &Box::next)
                                       .Field("format", &Box::format)));
    RegisterEnum<Format>("Format", {{"Grey", Format::Grey}, {"Colour", Format::Colour}});
    RegisterEnum<Status>("Status", {{"Fine", kFine}, {"Broken", kBroken}});
    Register("Home", &home);
    Register("Fixed", &fixed);
    Register("Row", &row);
    Register("Sum", [](const Spot* spots, int count) {
      float sum = 0;
      for (int index = 0; index < count; ++index) sum += static_cast<float>(spots[index].x) + spots[index].y;
      return sum;
    });
    Register("Width", [](Box box) { return box.corner.x + box.sizes[1] + static_cast<int>(std::strlen(box.tag)); });
    Register("Make", [](int x) { return Spot{x, 0.5F}; });
    Register("Find", [this](bool exists) { return exists ? &home : nullptr; });
    Register("Peek", [this]() -> const Spot* { return &home; });
    Register("Channels", [](Format format) { return static_cast<int>(format); });
    Register("Try", [](int code) { return static_cast<Status>(code); });
    Register("Bump", [](int& value) { ++value; });
    Register("Text",
             [](int number) { return "a text that is too long to be stored inline, " + std::to_string(number); });
    Register("Collect", [this] { Collect(); });
  }

  Spot home = {3, 1.5F};
  const Spot fixed = {7, 0};
  int row[3] = {10, 20, 30};
};

}  // namespace test
