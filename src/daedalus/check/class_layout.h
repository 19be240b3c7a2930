// Gives a class of either edition its shape, and its members their places in that. The context must have a log.
#pragma once

#include <cstddef>
#include <cstdint>

#include "daedalus/check/context.h"

namespace scriptengine::detail::daedalus {

class ClassLayout {
 public:
  explicit ClassLayout(CheckContext& context)
      : context_(context), state_(context.unit.state), heap_(state_.runtime.heap), log_(*context.log) {}

  // The class has its number. False if there is no memory, which ends the compile.
  bool GiveShape(Symbol& symbol) {
    auto* shape = heap_.New<ClassShape>(heap_.GetMemory(), state_);
    symbol.object = shape;
    if (shape) shape->name = heap_.Intern(symbol.Name());
    if (!shape || !shape->name) {
      log_.OutOfMemory(symbol.position);
      return false;
    }
    shape->metatable = state_.instanceMetatable;
    shape->number = symbol.number;
    return true;
  }

  // Before its own members. The base is complete, or null.
  void Begin(Symbol& symbol, Symbol* base) {
    context_.symbols.classes.push_back(&symbol);
    if (!base) return;
    symbol.parent = base;
    base->isExtended = true;
    ClassShape& shape = ShapeOf(symbol);
    shape.SetBase(ShapeOf(*base));
    shape.fields = shape.base->fields;
    shape.initialValues = shape.base->initialValues;
    shape.references = shape.base->references;
    shape.size = shape.base->size;
    const int most = state_.runtime.options.limits.nesting;
    if (static_cast<std::ptrdiff_t>(shape.depth) <= most) return;
    log_.Error(symbol.position, Join("base classes nest too deeply (limits.nesting is ", most, ")"), ErrorKind::Limit);
  }

  // It goes after the fields that the class has so far.
  Field& AddField(Symbol& member) {
    const DataType type = member.type;
    ClassShape& shape = ShapeOf(*member.parent);
    const std::uint64_t end = std::uint64_t{AlignUp(shape.size, AlignmentOf(type.Element()))} + BytesOf(type);
    String* name = heap_.Intern(member.Name());
    if (!name) log_.OutOfMemory(member.position);
    const std::int32_t offset = context_.Fits(member.position, "class", end) ? AddToLayout(shape, type) : 0;
    member.index = Count(shape.fields);
    shape.fields.push_back({name, Lasting(type.Element()), type.IsArray(), type.Count(), offset});
    return shape.fields.back();
  }

 private:
  CheckContext& context_;
  State& state_;
  Heap& heap_;
  CompileLog& log_;
};

}  // namespace scriptengine::detail::daedalus
