// What each name of the script tests' library does.
#include "sequence/library.h"

#include <cstddef>
#include <cstdio>
#include <cstring>
#include <functional>
#include <stdexcept>

namespace test {
namespace {

using scriptengine::Fail;
using scriptengine::Result;

template <class T>
T Same(T value) {
  return value;
}

template <class T>
double Sum(const T* values, int count) {
  double sum = 0;
  for (int index = 0; index < count; ++index) sum += static_cast<double>(values[index]);
  return sum;
}

struct Mixed {
  int number;
  const int* list;
  const char* text;
  const char* blank;
  const float* floats;
};

struct Opaque;

int Twice(int value) { return 2 * value; }

std::string Hex(const void* bytes, int count) {
  std::string text;
  for (int index = 0; index < count; ++index) {
    const unsigned byte = static_cast<const unsigned char*>(bytes)[index];
    text += {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
  }
  return text;
}

}  // namespace

Library::Library(Host& host) {
  RegisterNumbers(host);
  RegisterPointers(host);
  RegisterText(host);
  host.Register("Nothing", [] {});
  host.Register("Count", [this] { return ++calls_; });
  host.Register("Widen", [this] { return ++width_; });
  host.Register("Refuse", [](int value) -> Result<int> { return value == 0 ? Fail("no zeros") : Result<int>(value); });
  host.Register("Throw", [] { throw std::runtime_error("thrown"); });
  host.Register("Twice", Twice);
  host.Register("Apply", [](int (*function)(int), int value) { return function(value); });
  host.Register("ApplyAny", [](const std::function<int(int)>& function, int value) { return function(value); });
  host.Register("CallBack", [](const std::function<void()>& function) { function(); });
  host.Register("CallHandle", [](const scriptengine::Function<void()>& function) { return function(); });
  host.Register("Eval", [&host](const char* source) {
    auto script = host.Compile(source, "inner");
    return script ? script->Run() : script.Propagate();
  });
  for (const char* odd : {"Open Door", "a.b", "x+=1", "3D Mode", "Привет", "~-=+", "1.2.3"}) {
    host.Register(odd, [odd] { return odd; });
  }
}

void Library::RegisterNumbers(Host& host) {
  host.Register("Bool", Same<bool>);
  host.Register("Int8", Same<std::int8_t>);
  host.Register("Uint8", Same<std::uint8_t>);
  host.Register("Int16", Same<std::int16_t>);
  host.Register("Int", Same<int>);
  host.Register("Uint", Same<unsigned>);
  host.Register("Int64", Same<std::int64_t>);
  host.Register("Uint64", Same<std::uint64_t>);
  host.Register("Float", Same<float>);
  host.Register("Double", Same<double>);
  host.Register("Pair", [](const int& first, int second) { return first * 10000 + second; });
  host.Register("Width", &width_);
  host.Register("Height", &height_);
  host.Register("Scale", &scale_);
  host.Register("Big", &big_);
  host.Register("Small", &small_);
  host.Register("Flag", &flag_);
  host.Register("Seven", 7);
  host.Register("Half", 0.5);
  host.Register("PointerSize", sizeof(void*));
}

void Library::RegisterPointers(Host& host) {
  host.Register("Row", &row_);
  host.Register("Origin", &origin_);
  host.Register("Cursor", &cursor_);
  host.Register("SumInts", Sum<int>);
  host.Register("SumFloats", Sum<float>);
  host.Register("SumDoubles", Sum<double>);
  host.Register("SumBytes", Sum<unsigned char>);
  host.Register("Hex", Hex);
  host.Register("Bump", [](int& value) { ++value; });
  host.Register("IsNull", [](const void* pointer) { return pointer == nullptr; });
  host.Register("IsAligned", [](const void* pointer) {
    return reinterpret_cast<std::uintptr_t>(pointer) % (2 * sizeof(void*)) == 0;
  });
  host.Register("GetPoint", [this] { return &origin_; });
  host.Register("ConstPoint", [this]() -> const Point* { return &origin_; });
  host.Register("NoPoint", []() -> Point* { return nullptr; });
  host.Register("FindPoint", [this](Point** found) { *found = &origin_; });
  host.Register("MakePoint", [](int x, int y) { return Point{x, y}; });
  host.Register("Untyped", Same<void*>);
  host.Register("XOf", [](const Point* point) { return point->x; });
  host.Register("YOf", [](const Point& point) { return point.y; });
  host.Register("Area", [](Point point) { return point.x * point.y; });
  host.Register("Move", [](Point* point) { return ++point->x; });
  host.Register("UseOpaque", [](Opaque*) {});
  host.Register("UseString", [](std::string*) {});
  host.Register("ShowMixed", [](const Mixed* mixed) {
    return std::to_string(mixed->number) + ' ' + std::to_string(mixed->list[0]) + ' ' + mixed->text + ' ' +
           Hex(mixed->blank + 99, 1) + ' ' + std::to_string(static_cast<int>(mixed->floats[2]));
  });
  host.Register("IntAt", [](void* const* pointers, int index) { return *static_cast<int*>(pointers[index]); });
  host.Register("CallFirst", [](const void* list, int value) {
    int (*function)(int) = nullptr;
    std::memcpy(&function, list, sizeof function);
    return function(value);
  });
}

void Library::RegisterText(Host& host) {
  host.Register("Name", &name_);
  host.Register("Title", &title_);
  host.Register("Motto", "Onward");
  host.Register("Length", [](const char* text) { return std::strlen(text); });
  host.Register("ViewLength", [](std::string_view text) { return text.size(); });
  host.Register("Join", [](const std::string& left, std::string right) { return right.insert(0, left); });
  host.Register("Upper", [](char* text) { *text = static_cast<char>(*text - 'a' + 'A'); });
  host.Register("NoText", []() -> const char* { return nullptr; });
  host.Register("GetTitle", [this]() -> const std::string& { return title_; });
  host.Register("Retitle", [this] { return title_ = "A title that is too long to be stored inline"; });
  host.Register("Format", std::snprintf);
  host.Register("Scan", std::sscanf);
}

}  // namespace test
