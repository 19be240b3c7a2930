// The built-ins that work on the bytes of variables and buffers: SaveResult_p, Set_p, Value_p, Copy_ppi and Offset_pi.
// No code from here passes the end of anything whose size is known.
#pragma once

#include <algorithm>
#include <functional>
#include <utility>

#include "sequence/arguments.h"

namespace scriptengine::detail::sequence {

// Bytes that a built-in reads or writes.
struct Region {
  Operand address;  // Nothing after an error.
  Operand room;
  Layout layout;
  bool readOnly = false;
  const Variable* variable = nullptr;  // Whose bytes they are, if that is known.
};

class Stores {
 public:
  Stores(Emitter& code, Arguments& arguments)
      : code_(code), unit_(code.unit), arguments_(arguments), rawTypes_(code.unit.runtime.heap.GetMemory()) {}

  // The bytes of a variable or buffer itself, or those that a call's pointer points to.
  SCRIPTENGINE_COLD Region RegionOf(const Term& term, const Use& use, bool writes) {
    Region region;
    if (term.kind == Term::Kind::Stored) {
      const Variable& variable = term.GetVariable();
      region = {code_.AddressOf(term), Constant(variable.size), term.layout, variable.readOnly, &variable};
    } else if (term.IsPointer()) {
      const Type& pointee = *term.type->element;
      const Layout layout = pointee.kind == TypeKind::Void ? Layout() : Layout{Shape::One, &pointee};
      region = {term.operand, term.room ? term.room : Constant(kUnknownExtent), term.room ? term.layout : layout,
                term.type->toConst, term.inside};
    } else if (term.kind == Term::Kind::Pushed) {
      const Operand address = arguments_.SlotFor(term, writes ? *TypeOf<void*>() : *TypeOf<const void*>(), use);
      region = {address, code_.Call<ExtentOfPushed>(code_.DepthOf(term)), {}, !writes};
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
    if (writes && region.readOnly) {
      arguments_.Refuse(term, use, Join(Quote(unit_.syntax.Spelling(*term.node)), " is read-only"));
      return Region();
    }
    code_.pending.push_back(region.address);
    code_.pending.push_back(region.room);
    return region;
  }

  SCRIPTENGINE_COLD void SaveResult(Term target, const Use& use) {
    const Term last = code_.LastResult(use.call);
    // Only the last result itself keeps a string or struct alive so far, and a pointer may be taken from it.
    if (last.kind == Term::Kind::Computed && (last.type->IsString() || last.Is(TypeKind::Object))) {
      code_.Returned(use.call, *last.type, last.operand);
    }
    if (arguments_.TakesType(target)) arguments_.GiveType(target, LayoutFor(last, target.GetVariable().size));
    Store(target, RegionOf(target, use, true), last, use);
  }

  // `region` is that of the target.
  SCRIPTENGINE_COLD void Set(Term target, Region region, Term value, const Use& use) {
    if (value.kind != Term::Kind::Constant && arguments_.TakesType(target)) value = arguments_.ReadNumber(value);
    if (value.kind != Term::Kind::Broken && arguments_.TakesType(target)) {
      const Layout layout =
          LayoutFor(value.kind == Term::Kind::Constant ? arguments_.Read(value) : value, target.GetVariable().size);
      // A number such as 0 is as often the start of a float or a pointer, which a later use will show.
      const bool isProvisional = value.kind == Term::Kind::Constant && value.value.tag != Tag::Real &&
                                 !value.layout.HoldsOne(TypeKind::Number);
      if (layout.shape != Shape::Dynamic || value.IsDynamic()) arguments_.GiveType(target, layout, isProvisional);
      region.layout = target.layout;
    }
    Store(target, region, value, use);
  }

  SCRIPTENGINE_COLD Term ValueOf(const Term& term, const Use& use) {
    if (term.IsPointer() && (term.room || term.type->element->kind == TypeKind::Number) && !Arguments::IsText(term)) {
      const Region region = RegionOf(term, use, false);
      if (!RequireOneType(term, region, use)) return {};
      const Type& known = Innermost(*region.layout.type);
      const Type& type = known.kind == TypeKind::Number || known.kind == TypeKind::Pointer ? known : TypeToRead(region);
      arguments_.RequireNotNull(region.address, use);
      arguments_.RequireRoom(term, region.room, type.size, use);
      return Term::Result(use.call, type, code_.Load(type.scalar, {region.address}));
    }
    Term value = arguments_.ReadNumber(term);
    if (value.kind == Term::Kind::Stored && value.layout.HoldsOne(TypeKind::Object) && value.layout.IsTrivial()) {
      code_.ListPointees();
      value = Term::Result(use.call, *value.layout.type,
                           code_.Call<PushStruct>(code_.AddressOf(value), Constant(value.layout.type)));
      code_.NewlyPushed(use.call);
    } else if (value.IsDynamic() || Arguments::IsText(value) ||
               (value.kind == Term::Kind::Known && !AsTypedFunction(value.value))) {
      if (value.kind != Term::Kind::Computed) {
        value = Arguments::IsText(value) ? arguments_.AsOwnText(value, use) : arguments_.AsValue(value, use);
      }
    } else if (value.kind != Term::Kind::Computed && value.kind != Term::Kind::Broken) {
      arguments_.Refuse(term, use, Join("there is no single value in ", arguments_.Describe(term)));
      return Term();
    }
    value.node = &use.call;
    return value;
  }

  SCRIPTENGINE_COLD void Copy(const Term& to, const Region& target, const Term& from, const Region& source,
                              Operand bytes, const Node& call) {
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
    const bool mayCopyAddresses = source.variable && source.variable->owned &&
                                  (source.layout.type->kind != TypeKind::Number || source.layout.IsList());
    if (mayCopyAddresses || from.Is(TypeKind::Object)) code_.ListPointees();
    code_.Call<CopyBytes>(target.address, target.room, source.address, source.room, bytes);
    if (mayCopyAddresses || from.Is(TypeKind::Object)) NoteAddresses(target, bytes);
  }

  SCRIPTENGINE_COLD Term Offset(const Region& base, Operand bytes, const Node& call) {
    if (!base.address || !bytes) return {};
    code_.ListPointees();
    Operand room;
    if (base.address.IsConstant() && base.room.IsConstant() && bytes.IsConstant() && base.room.bits != kUnknownExtent) {
      const auto offset = FromSlot<std::int64_t>(bytes.bits);
      const auto size = static_cast<std::size_t>(base.room.bits);
      if (!OffsetIsInside(offset, size)) {
        unit_.Error(call, OffsetProblem(offset, size));
        return Term();
      }
      room = Constant(size - static_cast<std::size_t>(offset));
    } else {
      room = code_.Call<CheckOffset>(base.address, base.room, bytes);
    }
    Term term = Term::Result(call, base.readOnly ? *TypeOf<const void*>() : *TypeOf<void*>(),
                             code_.Binary(Operator::Add, base.address, code_.Convert(kPointerScalar, bytes)));
    term.room = room;
    term.inside = base.variable;
    term.layout = LayoutAt(base, term.operand);
    if (!base.layout.IsTrivial() && !(bytes.IsConstant() && bytes.bits == 0)) term.layout.shape = Shape::Array;
    return term;
  }

 private:
  // What the script has stored in bytes that have no type.
  struct RawUse {
    const Type* type;
    bool isRead;
  };
  struct RawPlace {
    bool operator<(const RawPlace& other) const {
      return variable != other.variable ? ToSlot(variable) < ToSlot(other.variable) : offset < other.offset;
    }

    const Variable* variable;
    Slot offset;  // kUnknownExtent for one that is computed.
  };

  SCRIPTENGINE_COLD void Store(const Term& target, Region region, Term value, const Use& use) {
    if (!region.address || value.kind == Term::Kind::Broken || !RequireOneType(target, region, {use.call, 0})) return;
    const bool isBuffer = target.kind == Term::Kind::Stored;
    if (region.layout.shape == Shape::Dynamic) {
      const Term kept = arguments_.AsValue(value, use);
      code_.ListMentioned();
      if (kept.kind == Term::Kind::Pushed) code_.Call<SavePushed>(Constant(&target.GetVariable()), code_.DepthOf(kept));
      return;
    }
    if (!isBuffer) arguments_.RequireNotNull(region.address, {use.call, 0});
    if (region.layout.shape == Shape::Raw) {
      value = arguments_.ReadNumber(value);
      region.layout = LayoutToWrite(region, value);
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
    // The characters of the host's string move when it changes, so a pointer that outlasts the statement gets a copy.
    if (type.IsCharPointer() && value.kind == Term::Kind::Stored && value.layout.HoldsString()) {
      value = arguments_.AsOwnText(value, use);
    }
    const Operand slot = arguments_.SlotFor(value, type, use);
    if (!slot) return;
    if (type.kind == TypeKind::Number) return code_.Store({region.address}, slot);
    const Operand size = Constant(static_cast<std::int64_t>(type.size));
    code_.ListPointees();
    if (type.kind == TypeKind::Object) {
      code_.Call<CopyBytes>(region.address, region.room, slot, Constant(type.size), size);
    } else {
      code_.Store({region.address}, slot);
    }
    if (!NumbersIn(type)) NoteAddresses(region, size);
  }

  // After a write that may have held addresses. The collector looks into buffers by itself.
  SCRIPTENGINE_COLD void NoteAddresses(const Region& region, Operand size) {
    if (region.variable && region.variable->owned) {
      const_cast<Variable*>(region.variable)->holdsAddresses = true;
    } else {
      code_.Call<NoteWrite>(region.address, size);
    }
  }

  // The type that a value gives to bytes that have none.
  SCRIPTENGINE_COLD Layout LayoutFor(const Term& value, std::size_t room) {
    if (value.Is(TypeKind::Number)) {
      if (unit_.runtime.names.Find(*value.type) && value.type->size <= room)
        return {Shape::One, value.type};  // An enum.
      const bool literal = value.node->kind == NodeKind::Number && value.operand.IsConstant();
      Scalar wanted = value.type->scalar;
      if (literal && IsFloat(wanted) && (room < sizeof(double) || NumberFits(Scalar::F32, wanted, value.operand.bits)))
        wanted = Scalar::F32;
      if (literal && wanted == Scalar::I64 && room < sizeof(Slot) && value.operand.bits >> 32 == 0)
        wanted = Scalar::U32;
      const Scalar type = BareScalar(wanted, room);
      return {Shape::One, NumberType(type == Scalar::Void ? Promoted(wanted) : type)};
    }
    if (value.IsPointer())
      return {Shape::One, &unit_.runtime.types.PointerTo(*value.type->element, value.type->toConst)};
    if (value.Is(TypeKind::Object)) return {Shape::One, value.type};
    if (value.kind == Term::Kind::Stored && value.layout.HoldsOne(TypeKind::Object)) return value.layout;
    return Arguments::IsText(value) ? Layout{Shape::Text, TypeOf<char>()} : Layout{Shape::Dynamic};
  }

  static Slot OffsetIn(const Variable& variable, Operand address) {
    return address.IsConstant() ? address.bits - ToSlot(variable.bytes) : kUnknownExtent;
  }

  // What lies at an address inside a region.
  static Layout LayoutAt(const Region& base, Operand address) {
    const Layout whole = base.layout;
    // Inside a struct, or a buffer without a fixed type, there is no telling.
    if (whole.shape == Shape::Dynamic || (whole.type->kind == TypeKind::Object && whole.IsTrivial())) return {};
    if (!base.variable) return {whole.shape, &Innermost(*whole.type)};
    const Vector<ListField>& fields = base.variable->fields;
    const Slot offset = OffsetIn(*base.variable, address);
    if (!fields.empty()) {
      if (!address.IsConstant()) return {Shape::Mixed, fields[0].type};
      const auto field = std::lower_bound(fields.begin(), fields.end(), offset,
                                          [](ListField each, Slot wanted) { return each.offset < wanted; });
      return field != fields.end() && field->offset == offset ? Layout{Shape::One, field->type} : Layout();
    }
    if (address.IsConstant() && base.variable->HasTail(whole) && offset >= whole.type->size) return {};
    return {whole.shape, &Innermost(*whole.type)};
  }

  bool RequireOneType(const Term& term, const Region& region, const Use& use) {
    if (region.layout.shape != Shape::Mixed || term.kind == Term::Kind::Stored) return true;
    arguments_.Refuse(term, use, "the list has elements of several types, so the offset into it must be a constant");
    return false;
  }

  // A place that the script has not used yet is taken to be like the others of its buffer, as in an array, if the one
  // or the others lie at computed offsets.
  SCRIPTENGINE_COLD RawUse& RawUseOf(const Region& region) {
    const RawPlace place = {region.variable, OffsetIn(*region.variable, region.address)};
    const auto* other = rawTypes_.FirstFrom({region.variable, region.address.IsConstant() ? kUnknownExtent : 0});
    const bool isAlike = other && other->key.variable == region.variable;
    return rawTypes_.Insert(place, {isAlike ? other->value.type : nullptr, false});
  }

  // Bytes that have no type are read as what the script has stored in them, or else as an int.
  const Type& TypeToRead(const Region& region) {
    if (!region.variable) return *TypeOf<int>();
    RawUse& use = RawUseOf(region);
    if (!use.type) use.type = TypeOf<int>();
    use.isRead = true;
    return *use.type;
  }

  // Once they have been read, what is stored in them is converted to that type.
  Layout LayoutToWrite(const Region& region, const Term& value) {
    const Layout own =
        LayoutFor(value, region.room.IsConstant() ? static_cast<std::size_t>(region.room.bits) : sizeof(Slot));
    if (!region.variable || !(own.HoldsOne(TypeKind::Number) || own.HoldsOne(TypeKind::Pointer))) return own;
    RawUse& use = RawUseOf(region);
    if (!use.isRead) use.type = own.type;
    return {Shape::One, use.type};
  }

  SCRIPTENGINE_COLD void StoreText(const Term& target, const Region& region, const Term& value, const Use& use) {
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

  SCRIPTENGINE_COLD bool RequireTrivial(const Term& term, const Region& region, const Use& use) {
    if (region.layout.IsTrivial()) return true;
    arguments_.Refuse(term, use, Join(TypeText(*region.layout.type), " is not trivially copyable"));
    return false;
  }

  Emitter& code_;
  Unit& unit_;
  Arguments& arguments_;
  CountedMap<RawPlace, RawUse> rawTypes_;
};

}  // namespace scriptengine::detail::sequence
