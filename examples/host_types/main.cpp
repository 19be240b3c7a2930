// Two libraries with no wrapper written by hand: glm's vec3 as a value type, and qsort, which calls back into a script.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <glm/geometric.hpp>
#include <glm/vec3.hpp>

#include "example.h"

using glm::vec3;

int main(int count, char** arguments) {
  ScriptEngine.Configure(OptionsFrom(count, arguments));
  ScriptEngine.OpenStandard();

  // glm's functions are templates, so each cast says which one is meant.
  using OfTwo = vec3 (*)(const vec3&, const vec3&);
  ScriptEngine.RegisterValue<vec3>("vec3")
      .Field("x", &vec3::x)
      .Field("y", &vec3::y)
      .Field("z", &vec3::z)
      .Operator("+", static_cast<OfTwo>(glm::operator+))
      .Operator("*", static_cast<vec3 (*)(const vec3&, float)>(glm::operator*))
      .Operator("==", static_cast<bool (*)(const vec3&, const vec3&)>(glm::operator==))
      .Method("Length", static_cast<float (*)(const vec3&)>(glm::length))
      .Method("Cross", static_cast<OfTwo>(glm::cross))
      .Method("Reflect", static_cast<OfTwo>(glm::reflect));

  char names[][8] = {"Wolf", "Bat", "Troll", "Rat"};
  ScriptEngine.Register("Names", static_cast<void*>(names));
  ScriptEngine.Register<void(void*, std::size_t, std::size_t, int (*)(const void*, const void*))>("qsort", std::qsort);
  ScriptEngine.RegisterAddress("strcmp", std::strcmp, "int(pointer, pointer)");

  auto module = ScriptEngine.CompileDaedalusFile("main.d");
  if (!module || !(*module->GetFunction<void()>("main"))()) return 1;
  for (const char* name : names) std::puts(name);
}
