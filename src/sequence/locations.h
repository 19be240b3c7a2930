// The parts of things that can stand wherever a variable may: a routine's parameter, a struct's field, an array's
// element.
#pragma once

#include <cstdint>
#include <string_view>

#include "sequence/arguments.h"
#include "sequence/value_types.h"

namespace scriptengine::detail::sequence {

class Locations {
 public:
  Locations(Emitter& code, Arguments& arguments) : code_(code), unit_(code.unit), arguments_(arguments) {}

  // A variable of that type, at an address that the run computes.
  SCRIPTENGINE_COLD Term At(const Node& node, Operand base, std::size_t offset, const Type& type,
                            bool readOnly = false) {
    Variable* view = NewView(unit_, nullptr, 0, type.size, LayoutOf(type));
    if (!view) return {};
    view->readOnly = readOnly;
    Term term = {Term::Kind::Stored, false, 0, &node, view->AsValue(), nullptr, base, view->layout};
    term.offset = static_cast<std::int32_t>(offset);
    return term;
  }

  // `path` is what follows the variable's own name, as ".corner.x" does.
  SCRIPTENGINE_COLD Term Fields(Term term, std::string_view path) {
    if (term.kind == Term::Kind::Broken) return term;
    const Node& node = *term.node;
    const std::string_view name = unit_.syntax.Spelling(node);
    while (!path.empty() && term.kind == Term::Kind::Stored) {
      const std::string_view owner = name.substr(0, name.size() - path.size());
      const bool isPointer = term.layout.HoldsOne(TypeKind::Pointer);
      const Type& held = term.layout.shape == Shape::One ? *term.layout.type : *TypeOf<void>();
      const NamedField* field = TakeField(unit_, node, isPointer ? *held.element : held, path);
      if (!field) return {};
      if (isPointer) {
        const Operand pointer = arguments_.Read(term).operand;
        code_.RequireNotNull(
            pointer, unit_.Lasting(Join(Quote(owner), " is a null pointer, so it has no field ", Quote(field->name))));
        term = At(node, pointer, field->offset, *field->type, held.toConst);
      } else {
        term = Part(term, node, field->offset, *field->type);
      }
      if (field->isConst && term.kind == Term::Kind::Stored) term.GetVariable().readOnly = true;
    }
    return term;
  }

  // What Element_pi looks into. It is found before the index is evaluated.
  struct Array {
    Term whole;                     // Stored, or a pointer.
    const Type* element = nullptr;  // Null after an error.
    Operand address = {};
    Operand room = {};
  };

  SCRIPTENGINE_COLD Array ArrayOf(Term term, const Use& use) {
    if (term.kind == Term::Kind::Broken || term.kind == Term::Kind::Unknown) return {term};
    if (term.kind == Term::Kind::Stored && term.layout.HoldsOne(TypeKind::Pointer)) term = arguments_.Read(term);
    Array array = {term};
    if (term.kind == Term::Kind::Stored) {
      array = {term, term.layout.type, code_.AddressOf(term), Constant(term.GetVariable().size)};
    } else if (term.IsPointer()) {
      const Type& pointee = term.room && term.layout.shape != Shape::Raw ? *term.layout.type : *term.type->element;
      const bool isPlain = pointee.kind == TypeKind::Void;
      array = {term, isPlain ? TypeOf<void*>() : &pointee, term.operand,
               term.room ? term.room : Constant(kUnknownExtent)};
      if (pointee.kind == TypeKind::Array) array = {term, pointee.element, term.operand, Constant(pointee.size)};
      arguments_.RequireNotNull(term.operand, use);
    }
    if (!array.element || array.element->size == 0 || term.layout.shape == Shape::Mixed) {
      arguments_.Refuse(term, use,
                        Join("expected an array or a pointer whose elements have one known type, but got ",
                             arguments_.Describe(term)));
      return {Term()};
    }
    code_.pending.push_back(array.address);
    code_.pending.push_back(array.room);
    return array;
  }

  SCRIPTENGINE_COLD Term Element(const Array& array, Operand index, const Node& call) {
    if (!array.element || !index) return array.whole.kind == Term::Kind::Unknown ? array.whole : Term();
    const Type& type = *array.element;
    const bool isBounded = array.room.IsConstant() && array.room.bits != kUnknownExtent;
    const Slot count = array.room.bits / type.size;
    const auto known = FromSlot<std::int32_t>(index.bits);
    if (index.IsConstant() && (known < 0 || (isBounded && static_cast<Slot>(known) >= count))) {
      unit_.Error(call,
                  Join("index ", known, isBounded ? Join(" is out of range for an array of ", count) : " is negative"));
      return {};
    }
    if (isBounded && count <= INT32_MAX) {
      code_.CheckIndex(index, static_cast<std::int32_t>(count));
    } else if (!index.IsConstant() || array.room.isRegister) {
      code_.Call<CheckElement>(index, array.room, Constant(type.size));
    }
    const bool isStored = array.whole.kind == Term::Kind::Stored;
    if (isStored && index.IsConstant())
      return Part(array.whole, call, static_cast<std::size_t>(known) * type.size, type, array.address);
    const Operand offset = code_.Binary(Operator::Multiply, code_.Convert(kPointerScalar, index), Constant(type.size));
    return At(call, code_.Binary(Operator::Add, array.address, offset), 0, type,
              isStored ? array.whole.GetVariable().readOnly : array.whole.type->toConst);
  }

 private:
  // `address` is that of the whole, if it has been computed.
  SCRIPTENGINE_COLD Term Part(const Term& whole, const Node& node, std::size_t offset, const Type& type,
                              Operand address = {}) {
    Variable& variable = whole.GetVariable();
    if (whole.operand && address) return At(node, address, offset, type, variable.readOnly);
    if (whole.operand)
      return At(node, whole.operand, static_cast<std::size_t>(whole.offset) + offset, type, variable.readOnly);
    Variable* view = NewView(unit_, &variable, offset, type.size, LayoutOf(type));
    return view ? Term{Term::Kind::Stored, false, 0, &node, view->AsValue(), nullptr, {}, view->layout} : Term();
  }

  Emitter& code_;
  Unit& unit_;
  Arguments& arguments_;
};

}  // namespace scriptengine::detail::sequence
