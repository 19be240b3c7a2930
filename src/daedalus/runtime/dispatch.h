// Finds the routine for a call of a method or of a function value. Code remembers the answer, and asks again only when
// that no longer holds. A function that fails leaves the failure pending.
#pragma once

#include <cstdint>

#include "daedalus/runtime/unit.h"

namespace scriptengine::detail::daedalus {

// Whether the reference leads to an object of that class, for a use of one of its members or methods.
inline bool RequireInstance(Runtime& runtime, const Record& record, const ClassShape& shape, const Symbol& member) {
  if (record.layout && ShapeIn(record)->Is(shape)) return true;
  runtime.Fail(record.layout ? WrongClassText(member, shape, *ShapeIn(record)) : NullUseText(member));
  return false;
}

// The version of the method that the object's class has, or null. Code that a reload has replaced may meet a class that
// it does not know, and then goes by the nearest base that it does.
inline Symbol* VersionFor(Unit& unit, Symbol& method, const Record& record) {
  if (!RequireInstance(unit.runtime, record, ShapeOf(*method.parent), method)) return nullptr;
  if (!method.isExtended) return &method;
  const ClassShape* shape = ShapeIn(record);
  while (!unit.SymbolOf(*shape)) shape = shape->base;
  return unit.symbols.ExactMember(unit.SymbolOf(*shape), method.OwnName());
}

inline Routine* Translated(Unit& unit, Symbol* function) {
  Code* code = function ? &unit.TargetOf(*function) : nullptr;
  return code && unit.executor.Translate(*code) ? code : nullptr;
}

// Where a class remembers the method. Those of one class and its bases have different places, as long as there is room.
inline std::size_t PlaceOfMethod(const Symbol& method) {
  std::size_t before = 0;
  for (const Symbol* ofClass = method.parent; ofClass; ofClass = ofClass->parent) {
    for (const Symbol* other = ofClass->first; other && other != &method; other = other->next)
      before += other->isExtended;
  }
  return before % std::tuple_size_v<decltype(ClassShape::methods)>;
}

// Afterwards the object's class has the method's routine in that place.
inline void LinkMethod(Unit& unit, Symbol& method, std::uintptr_t key, std::size_t place, Object* receiver) {
  const Record& record = Record::Of(receiver);
  ClassShape* shape = ShapeIn(record);
  Routine* routine = Translated(unit, VersionFor(unit, method, record));
  if (routine) shape->methods[place] = {key, routine};
}

// The function or method that the value names, or null.
inline Symbol* FunctionIn(Unit& unit, const FunctionValue& value) {
  Symbol* function = unit.symbols.Numbered(value.number);
  if (function && function->kind == Kind::Function && !function->isTask &&
      function->IsMethod() == (value.receiver != nullptr))
    return function;
  unit.runtime.Fail(value.number == 0 ? "the function value that is called is NULL"
                                      : "a reload has removed the function that this value names");
  return nullptr;
}

// `type` and `generation` are those of the code that calls it.
inline void LinkFunctionValue(Unit& unit, FunctionValue& value, const TypeInfo& type, std::uint64_t generation) {
  Symbol* function = FunctionIn(unit, value);
  if (!function) return;
  if (!unit.symbols.types.ValueOf(*function).Is(DataType(type))) {
    return unit.runtime.Fail(
        Join("after a reload, ", DeclarationText(*function), " is no longer a ", TypeName(DataType(type))));
  }
  Routine* routine =
      Translated(unit, value.receiver ? VersionFor(unit, *function, Record::Of(value.receiver)) : function);
  if (!routine) return;
  value.routine = routine;
  value.generation = generation + (value.receiver ? 1 : 0);
}

}  // namespace scriptengine::detail::daedalus
