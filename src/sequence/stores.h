// The built-ins that work on the bytes of variables and buffers: SaveResult_p, Set_p, Value_p, Copy_ppi and Offset_pi.
// No code from here passes the end of anything whose size is known.
#pragma once

#include "sequence/arguments.h"

namespace scriptengine::detail::sequence {

// Bytes that a built-in reads or writes.
struct Region {
  Operand address;  // Nothing after an error.
  Operand room;
  Layout layout;
  bool readOnly = false;
};

class Stores {
 public:
  Stores(Emitter& code, Arguments& arguments) : code_(code), unit_(code.unit), arguments_(arguments) {}

  // The bytes of a variable or buffer itself, or those that a call's pointer points to.
  Region RegionOf(const Term& term, const Use& use, bool writes) {
    Region region;
    if (term.kind == Term::Kind::Stored) {
      const Variable& variable = term.GetVariable();
      region = {Constant(variable.bytes), Constant(variable.size), term.layout, variable.readOnly};
    } else if (term.IsPointer()) {
      const Type& pointee = *term.type->element;
      const Layout layout = pointee.kind == TypeKind::Void ? Layout() : Layout{Shape::One, &pointee};
      region = {term.operand, term.room ? term.room : Constant(kUnknownExtent), term.room ? term.layout : layout,
                term.type->toConst};
    } else if (term.kind == Term::Kind::Kept) {
      const Operand address = arguments_.SlotFor(term, writes ? *TypeOf<void*>() : *TypeOf<const void*>(), use);
      region = {address, code_.Call<ExtentOfKept>(code_.DepthOf(term)), {}, !writes};
    } else if (!writes && term.Is(TypeKind::Object)) {
      region = {arguments_.SlotFor(term, *TypeOf<const void*>(), use),
                Constant(term.type->size),
                {Shape::One, term.type},
                true};
    } else if (!writes && Arguments::IsText(term)) {
      if (!arguments_.Pass(term, *TypeOf<std::string_view>(), use)) return {};
      region = {code_.pending.end()[-2],
                code_.Binary(Operator::Add, code_.pending.back(), Constant(std::size_t{1})),
                {},
                true};
    } else if (term.kind != Term::Kind::Broken && term.kind != Term::Kind::Unknown) {
      const bool forgotAddress =
          term.node->kind == NodeKind::Name && (term.kind == Term::Kind::Constant || Arguments::IsText(term));
      arguments_.Refuse(term, use,
                        Join("expected a variable or buffer, but got ", arguments_.Describe(term),
                             forgotAddress ? "; a variable is registered by its address, with &" : ""));
    }
    if (writes && region.readOnly)
      return arguments_.Refuse(term, use, Join(Quote(unit_.syntax.Spelling(*term.node)), " is read-only")), Region();
    code_.pending.push_back(region.address);
    code_.pending.push_back(region.room);
    return region;
  }

  void SaveResult(Term target, const Use& use) {
    const Term last = code_.LastResult(use.call);
    if (target.kind == Term::Kind::Stored && target.isBare && target.layout.shape == Shape::Raw) {
      arguments_.GiveType(target, LayoutFor(last, target.GetVariable().size));
    }
    Store(target, RegionOf(target, use, true), last, use);
  }

  void Store(const Term& target, Region region, Term value, const Use& use) {
    if (!region.address || value.kind == Term::Kind::Broken) return;
    const bool isBuffer = target.kind == Term::Kind::Stored;
    if (region.layout.shape == Shape::Dynamic || (isBuffer && region.layout == Layout() && value.IsDynamic())) {
      const Term kept = arguments_.AsValue(value, use);
      if (kept.kind == Term::Kind::Kept) code_.Call<SaveKept>(Constant(&target.GetVariable()), code_.DepthOf(kept));
      return;
    }
    if (!isBuffer) arguments_.RequireNotNull(region.address, {use.call, 0});
    const bool untyped = region.layout == Layout();
    if (untyped) {
      value = arguments_.ReadNumber(value);
      region.layout =
          LayoutFor(value, region.room.IsConstant() ? static_cast<std::size_t>(region.room.bits) : sizeof(Slot));
      if (region.layout.shape == Shape::Dynamic) {
        return arguments_.Refuse(
            target, {use.call, 0},
            Join("these bytes have no type, so ", arguments_.Describe(value), " cannot be stored in them"));
      }
    }
    const Type& type = *region.layout.type;
    const bool asText = region.layout.shape == Shape::Text && (isBuffer || Arguments::IsText(value));
    if (asText || type.kind == TypeKind::String) return StoreText(target, region, value, use);
    if (!type.isTrivial || type.kind == TypeKind::Array) {
      return arguments_.Refuse(target, {use.call, 0}, Join("a script cannot store a whole ", TypeText(type)));
    }
    arguments_.RequireRoom(target, region.room, type.size, {use.call, 0});
    if (type.kind == TypeKind::Number && (target.isBare || untyped) && type.size == 4 && !IsFloat(type.scalar))
      RequireFit(value, type.scalar);
    const Operand slot = arguments_.SlotFor(value, type, use);
    if (!slot) return;
    if (type.kind == TypeKind::Object) {
      code_.Call<CopyBytes>(region.address, region.room, slot, Constant(type.size),
                            Constant(static_cast<std::int64_t>(type.size)));
      return;
    }
    code_.Store({region.address}, slot);
    if (isBuffer && type.kind == TypeKind::Pointer && value.kind == Term::Kind::Stored && slot.IsConstant()) {
      code_.CallHost(Helper<Hold, Failing::Never>(), {Constant(&target.GetVariable()), Constant(&value.GetVariable())});
    }
  }

  Term ValueOf(const Term& term, const Use& use) {
    if (term.IsPointer() && (term.room || term.type->element->kind == TypeKind::Number) && !Arguments::IsText(term)) {
      const Region region = RegionOf(term, use, false);
      const Type& type = region.layout.type->isTrivial && region.layout.type->kind != TypeKind::Object
                             ? Innermost(*region.layout.type)
                             : *TypeOf<int>();
      arguments_.RequireNotNull(region.address, use);
      arguments_.RequireRoom(term, region.room, type.size, use);
      return Term::Result(use.call, type, code_.Load(type.scalar, {region.address}));
    }
    Term value = arguments_.ReadNumber(term);
    if (value.IsDynamic() || Arguments::IsText(value) ||
        (value.kind == Term::Kind::Known && !AsTypedFunction(value.value))) {
      if (value.kind != Term::Kind::Computed) value = AsOwnValue(value, use);
    } else if (value.kind != Term::Kind::Computed && value.kind != Term::Kind::Broken) {
      return arguments_.Refuse(term, use, Join("there is no single value in ", arguments_.Describe(term))), Term();
    }
    value.node = &use.call;
    return value;
  }

  void Copy(const Term& to, const Region& target, const Term& from, const Region& source, Operand bytes,
            const Node& call) {
    if (!target.address || !source.address || !bytes) return;
    if (!RequireTrivial(to, target, {call, 0}) || !RequireTrivial(from, source, {call, 1})) return;
    if (bytes.IsConstant()) {
      const auto known = [](Operand room) {
        return room.isRegister ? kUnknownExtent : static_cast<std::size_t>(room.bits);
      };
      const std::string problem =
          CopyProblem(FromSlot<std::int64_t>(bytes.bits), known(target.room), known(source.room));
      if (!problem.empty()) return unit_.Error(call, problem);
    }
    code_.Call<CopyBytes>(target.address, target.room, source.address, source.room, bytes);
  }

  Term Offset(const Region& base, Operand bytes, const Node& call) {
    if (!base.address || !bytes) return {};
    Operand room;
    if (base.address.IsConstant() && base.room.IsConstant() && bytes.IsConstant() && base.room.bits != kUnknownExtent) {
      const auto offset = FromSlot<std::int64_t>(bytes.bits);
      const auto size = static_cast<std::size_t>(base.room.bits);
      if (!OffsetIsInside(offset, size)) return unit_.Error(call, OffsetProblem(offset, size)), Term();
      room = Constant(size - static_cast<std::size_t>(offset));
    } else {
      room = code_.Call<CheckOffset>(base.address, base.room, bytes);
    }
    Term term = Term::Result(call, base.readOnly ? *TypeOf<const void*>() : *TypeOf<void*>(),
                             code_.Binary(Operator::Add, base.address, code_.Convert(kPointerScalar, bytes)));
    term.room = room;
    // Inside a struct, or a buffer without a fixed type, there is no telling what lies at an offset.
    const bool opaque =
        base.layout.shape == Shape::Dynamic || (base.layout.type->kind == TypeKind::Object && base.layout.IsTrivial());
    if (!opaque) term.layout = {base.layout.shape, &Innermost(*base.layout.type)};
    if (!base.layout.IsTrivial() && !(bytes.IsConstant() && bytes.bits == 0)) term.layout.shape = Shape::Array;
    return term;
  }

 private:
  // The type that a value gives to bytes that have none.
  Layout LayoutFor(const Term& value, std::size_t room) {
    if (value.Is(TypeKind::Number)) {
      const bool literal = value.node->kind == NodeKind::Number && IsFloat(value.type->scalar);
      const Scalar type = BareScalar(literal ? Scalar::F32 : value.type->scalar, room);
      return {Shape::One, NumberType(type == Scalar::Void ? Promoted(value.type->scalar) : type)};
    }
    if (value.IsPointer())
      return {Shape::One, &unit_.runtime.types.PointerTo(*value.type->element, value.type->toConst)};
    if (value.Is(TypeKind::Object)) return {Shape::One, value.type};
    return Arguments::IsText(value) ? Layout{Shape::Text, TypeOf<char>()} : Layout{Shape::Dynamic};
  }

  void RequireFit(const Term& value, Scalar to) {
    if (value.kind == Term::Kind::Kept) {
      code_.Call<RequireKeptFitsInFour>(code_.DepthOf(value), Constant(to));
    } else if (value.Is(TypeKind::Number) && value.type->size == 8 && !IsFloat(value.type->scalar)) {
      code_.Call<RequireFitInFour>(code_.Convert(Scalar::U64, value.operand), Constant(value.type->scalar),
                                   Constant(to));
    }
  }

  void StoreText(const Term& target, const Region& region, const Term& value, const Use& use) {
    const bool isString = region.layout.type->kind == TypeKind::String;
    if (isString && region.layout.shape != Shape::One)
      return arguments_.Refuse(target, {use.call, 0}, "a script cannot store into an array of strings");
    if (!arguments_.Pass(value, *TypeOf<std::string_view>(), use)) return;
    const Operand characters = code_.pending.end()[-2];
    const Operand length = code_.pending.back();
    if (isString) {
      code_.CallHost(Helper<AssignString, Failing::Never>(), {region.address, characters, length});
      return;
    }
    const bool isLiteral =
        value.node->kind == NodeKind::Buffer && value.node->length == 0 && value.node->ChildCount() == 1;
    if (isLiteral && region.room.IsConstant())
      arguments_.RequireRoom(value, region.room, value.GetVariable().size, use);
    code_.Call<CopyText>(region.address, region.room, characters, length);
  }

  // Text is copied, and keeps its known type.
  Term AsOwnValue(const Term& term, const Use& use) {
    if (!Arguments::IsText(term)) return arguments_.AsValue(term, use);
    if (!arguments_.Pass(term, *TypeOf<std::string_view>(), use)) return {};
    const Operand string = code_.Call<KeepText>(code_.pending.end()[-2], code_.pending.back());
    code_.NewlyKept(use.call);
    return Term::Result(use.call, *TypeOf<std::string>(), string);
  }

  bool RequireTrivial(const Term& term, const Region& region, const Use& use) {
    if (region.layout.IsTrivial()) return true;
    arguments_.Refuse(term, use, Join(TypeText(*region.layout.type), " is not trivially copyable"));
    return false;
  }

  Emitter& code_;
  Unit& unit_;
  Arguments& arguments_;
};

}  // namespace scriptengine::detail::sequence
