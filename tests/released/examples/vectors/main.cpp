// A vector userdata with operators. A script's Add, Multiply, Equal and Less reach them through its metatable.
#include <cmath>
#include <cstdio>
#include <new>

#include "example.h"

using scriptengine::kRegistryIndex;
using scriptengine::Stack;

struct Vector {
  double x;
  double y;
};

int PushVector(Stack& stack, Vector vector) {
  if (void* block = stack.NewUserdata(sizeof(Vector))) new (block) Vector(vector);
  stack.GetField(kRegistryIndex, "Vector");
  stack.SetMetatable(-2);
  return 1;
}

// Anything but a vector fails the calling function, which can still go on to its end.
Vector VectorAt(Stack& stack, int index) {
  const int top = stack.GetTop();
  const bool isVector = stack.GetMetatable(index) && stack.GetField(kRegistryIndex, "Vector") && stack.RawEqual(-1, -2);
  stack.SetTop(top);
  if (isVector) return *static_cast<Vector*>(stack.ToUserdata(index));
  stack.Error("expected a vector");
  return {};
}

double LengthAt(Stack& stack, int index) {
  const Vector vector = VectorAt(stack, index);
  return std::hypot(vector.x, vector.y);
}

int AddVectors(Stack& stack) {
  const Vector left = VectorAt(stack, 1);
  const Vector right = VectorAt(stack, 2);
  return PushVector(stack, {left.x + right.x, left.y + right.y});
}

int ScaleVector(Stack& stack) {
  if (stack.IsNumber(1)) stack.Insert(1);
  if (!stack.IsNumber(2)) return stack.Error("a vector is multiplied by a number");
  const Vector vector = VectorAt(stack, 1);
  return PushVector(stack, {vector.x * stack.ToNumber(2), vector.y * stack.ToNumber(2)});
}

int AreEqual(Stack& stack) {
  const Vector left = VectorAt(stack, 1);
  const Vector right = VectorAt(stack, 2);
  stack.PushBoolean(left.x == right.x && left.y == right.y);
  return 1;
}

int IsShorter(Stack& stack) {
  stack.PushBoolean(LengthAt(stack, 1) < LengthAt(stack, 2));
  return 1;
}

int Describe(Stack& stack) {
  const Vector vector = VectorAt(stack, 1);
  stack.PushFString("(%f, %f)", vector.x, vector.y);
  return 1;
}

int main(int count, char** arguments) {
  ScriptEngine.Configure(OptionsFrom(count, arguments));
  ScriptEngine.OnDiagnostic([](const auto& error) { std::printf("line %d: %s\n", error.line, error.message.c_str()); });
  ScriptEngine.OpenStandard();
  ScriptEngine.Register("Vector", [](Stack& own) { return PushVector(own, {own.ToNumber(1), own.ToNumber(2)}); });
  ScriptEngine.Register("Describe", Describe);

  Stack& stack = ScriptEngine.MainStack();
  stack.NewTable();
  const auto handle = [&stack](const char* event, scriptengine::CFunction handler) {
    stack.PushCFunction(handler);
    stack.SetField(-2, event);
  };
  handle("__add", AddVectors);
  handle("__mul", ScaleVector);
  handle("__eq", AreEqual);
  handle("__lt", IsShorter);
  stack.SetField(kRegistryIndex, "Vector");

  auto script = ScriptEngine.CompileFile("throw.seq");
  return script && script->Run() && !script->Run("Mistake") ? 0 : 1;
}
