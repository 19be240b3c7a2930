// Converts the arguments after a printf or scanf format for what the format says they are.
#pragma once

#include <string>

#include "binding/c_format.h"
#include "sequence/arguments.h"

namespace scriptengine::detail::sequence {

class FormatArgument {
 public:
  FormatArgument(Unit& unit, Arguments& arguments, const Placeholder& wanted, const Use& use)
      : unit_(unit), arguments_(arguments), wanted_(wanted), use_(use) {}

  // Nothing after an error.
  SCRIPTENGINE_COLD Operand SlotFor(const Term& term) {
    if (term.kind == Term::Kind::Broken) return {};
    switch (wanted_.kind) {
      case Placeholder::Kind::Number: return Number(term);
      case Placeholder::Kind::Text: return Text(term);
      case Placeholder::Kind::NumberPlace: return NumberPlace(term);
      case Placeholder::Kind::TextPlace: return TextPlace(term);
      case Placeholder::Kind::Address:
      case Placeholder::Kind::Unused: break;
    }
    const Term value = term.kind == Term::Kind::Constant ? term : arguments_.Read(term);
    return value.Is(TypeKind::Number) ? Refuse(term, "an address")
                                      : arguments_.SlotFor(value, *TypeOf<const void*>(), use_);
  }

 private:
  Operand Refuse(const Term& term, std::string_view needed, std::string_view advice = {}) {
    arguments_.Refuse(term, use_,
                      Join(Quote(wanted_.spelling), " in the format needs ", needed, ", but got ",
                           arguments_.Describe(term), advice));
    return {};
  }

  Operand Number(const Term& term) {
    const Type& type = *NumberType(wanted_.scalar);
    if (term.IsDynamic()) return arguments_.SlotFor(term, type, use_);
    const Term number = arguments_.Read(term);
    if (!number.Is(TypeKind::Number) || IsFloat(number.type->scalar) != IsFloat(type.scalar)) {
      return Refuse(term, IsFloat(type.scalar) ? "a float" : "an integer");
    }
    // A hexadecimal literal is read as it is written, and any other as the int that C would pass.
    const bool asWritten = term.kind == Term::Kind::Constant && FitConstant(unit_, *term.node, term.value, type.scalar);
    return arguments_.SlotFor(asWritten ? term : number, type, use_);
  }

  Operand Text(const Term& term) {
    const Term value = arguments_.Read(term);
    return value.Is(TypeKind::Number) ? Refuse(term, "text") : arguments_.SlotFor(value, *TypeOf<const char*>(), use_);
  }

  // In `...` a variable gives its value, which scanf would take for an address. A bare buffer gives its address.
  bool GivesNumber(const Term& term) const {
    if (term.kind == Term::Kind::Stored) return term.layout.HoldsOne(TypeKind::Number) && !term.isBare;
    return term.kind == Term::Kind::Constant || term.Is(TypeKind::Number);
  }

  Operand NumberPlace(const Term& term) {
    const Type* type = NumberType(wanted_.scalar);
    const std::string needed = Join("the address of ", TypeText(*type));
    if (GivesNumber(term)) return Refuse(term, needed, "; Offset_pi(variable, 0) gives an address");
    const Type& held = term.IsPointer() && !term.room ? *term.type->element : *term.layout.type;
    if (held.kind == TypeKind::Number) {
      if (held.size != type->size || IsFloat(held.scalar) != IsFloat(type->scalar))
        return Refuse(term, needed, Join(", the address of ", TypeText(held)));
      type = &held;
    }
    return arguments_.SlotFor(term, unit_.runtime.types.PointerTo(*type, false), use_);
  }

  Operand TextPlace(const Term& term) {
    if (GivesNumber(term)) return Refuse(term, "room for text");
    const bool isBuffer = term.kind == Term::Kind::Stored && !term.layout.HoldsOne(TypeKind::Pointer);
    arguments_.RequireRoom(term, isBuffer ? Constant(term.GetVariable().size) : term.room, wanted_.bytes, use_);
    return arguments_.SlotFor(term, *TypeOf<char*>(), use_);
  }

  Unit& unit_;
  Arguments& arguments_;
  const Placeholder& wanted_;
  const Use& use_;
};

}  // namespace scriptengine::detail::sequence
