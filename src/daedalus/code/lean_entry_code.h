// The code by which the host enters a function directly: the function's own, with the conversions of the arguments
// before it and that of the result after it. So it is one frame, and not counted as a call.
//
// A shortcut is such code that needs no run around it, since it can neither fail nor call. It is a C function of the
// host's slots. Where it would need a run it gives 0 instead, before it has changed anything, and the host then takes
// the usual way. Otherwise it gives 1, and has put the result into the first slot.
#pragma once

#include <cstdint>

#include "daedalus/code/lookup_code.h"
#include "ir/opt/editing.h"
#include "ir/opt/loops.h"
#include "support/ranges.h"

namespace scriptengine::detail::daedalus {

class LeanEntryCode {
 public:
  // `function` is the body of the entry's function, which this may change.
  static void Build(Unit& unit, const Code& entry, Body& function, Body& body) {
    LeanEntryCode(unit, entry, function, body).Write();
  }

  // Whether it is worth trying to make a shortcut for a function with this body.
  static bool MayHaveShortcut(const Body& function) {
    const auto calls = [](const Instruction& instruction) {
      return !instruction.seldom && Has(instruction.op, kIsCall);
    };
    const opt::Loops loops(function);
    return loops.areNested && loops.all.empty() && !AnyOf(function.code, calls);
  }

 private:
  LeanEntryCode(Unit& unit, const Code& entry, Body& function, Body& body)
      : code_(unit, body),
        entry_(entry),
        signature_(*entry.hostSignature),
        function_(function),
        body_(body),
        uses_(opt::CountUses(function)),
        arguments_(body.code.get_allocator()) {}

  void Write() {
    declined_ = code_.NewLabel();
    ConvertArguments();
    CopyFunction();
    if (entry_.isShortcut) code_.Seldom(declined_, [&] { code_.Return(Constant(0)); });
  }

  void ConvertArguments() {
    if (entry_.isShortcut) slots_ = code_.NewParameter(kPointerScalar);
    for (std::uint32_t index = 0; !entry_.isShortcut && index < signature_.count; ++index) {
      code_.NewParameter(Promoted(signature_.parameters[index]->scalar));
      if (signature_.parameters[index]->IsString()) code_.NewParameter(kPointerScalar);
    }
    // A failure in making the frame is the function's. One in a conversion has no place in the script.
    code_.At(function_.code[0].position);
    code_.Bind(code_.NewLabel());
    code_.At(kNowhere);
    if (entry_.isShortcut) {
      code_.Branch(Condition::NotEqual, code_.Load(kPointerScalar, {Constant(&code_.runtime.state.scope)}),
                   Constant(kPointerScalar, 0), declined_);
    }
    bool makesString = false;
    const Symbol* parameter = entry_.symbol->first;
    for (std::uint32_t index = 0; index < signature_.count; ++index, parameter = parameter->next) {
      arguments_.push_back(ConvertArgument(*signature_.parameters[index], parameter->type));
      makesString = makesString || parameter->type == TypeId::String;
    }
    if (makesString) code_.CallHelper<EndArguments>(Constant(&code_.runtime));
  }

  Operand NextSlot(Scalar type) {
    const std::uint32_t index = nextSlot_++;
    if (!entry_.isShortcut) return {index, type, true};
    return {code_.Load(Promoted(type), {slots_, static_cast<std::int32_t>(index * sizeof(Slot))}).bits, type, true};
  }

  Operand ConvertArgument(const Type& from, DataType type) {
    const Operand given = NextSlot(from.scalar);
    if (type == TypeId::String) {
      const Operand length = from.IsString() ? NextSlot(kPointerScalar) : Constant(kUnknownLength);
      return code_.AsReference(code_.CallHelper<StringArgument>(Constant(&code_.runtime), given, length));
    }
    if (type != TypeId::Reference) return code_.ConvertTo(type, given);
    const ClassShape& shape = *UsualShapeFor(code_.state, type, *from.element);
    const auto search = [&] {
      return code_.CallHelper<ObjectArgument>(Constant(&code_.state), given, Constant(&from), Constant(&shape));
    };
    // One call takes the interpreter less time than the many instructions of the look-up.
    if (code_.unit.executor.Kind() == Backend::Interpreter) return code_.AsReference(search());
    LookupCode lookup(code_, shape, from.toConst, entry_.isShortcut);
    if (!entry_.isShortcut) return lookup.Find(given, search);
    if (lookup.IsLayoutKnown()) AssumeOfNextParameter(code_.AddressOfPart({}, &Object::layout).offset, shape);
    if (lookup.IsWritableKnown()) AssumeOfNextParameter(code_.AddressOfPart({}, &Record::writable).offset, shape);
    return lookup.Find(given, [&] {
      code_.Jump(declined_);
      return Operand();
    });
  }

  // Only a call could change the header of a record, so in a shortcut the function's checks of it are decided.
  void AssumeOfNextParameter(std::int32_t offset, const ClassShape& shape) {
    const RegisterId parameter = Count(arguments_);
    for (Instruction& load : function_.code) {
      if (load.op != Op::Load || load.operandCount != 1 || load.offset != offset) continue;
      Operand& base = *opt::OperandsIn(function_, load);
      if (!base.isRegister || base.Register() != parameter || uses_[parameter].writes != 1) continue;
      load.op = Op::Move;
      base = Constant(&shape);
    }
  }

  void CopyFunction() {
    const RegisterId firstRegister = Count(body_.registers);
    const auto rename = [&](RegisterId id) {
      return id == kNoRegister ? id : TakesOverArgument(id) ? arguments_[id].Register() : firstRegister + id;
    };
    for (RegisterId id = 0; id < Count(function_.registers); ++id)
      opt::SetBase(body_, opt::AddRegister(body_, function_.registers[id]), rename(function_.BaseOf(id)));
    const LabelId firstLabel = body_.labelCount;
    for (LabelId label = 0; label < function_.labelCount; ++label) code_.NewLabel();
    for (const LabelId label : function_.entries) code_.NewEntry(firstLabel + label);
    body_.storesReferences = function_.storesReferences;
    for (RegisterId id = 0; id < Count(arguments_); ++id) {
      if (!TakesOverArgument(id)) code_.Move({rename(id), function_.registers[id], true}, arguments_[id]);
    }
    const bool dropsCounting = entry_.isShortcut && CountingCannotFail();
    bool hasStored = false;
    for (Instruction instruction : function_.code) {
      const Op op = instruction.op;
      if (dropsCounting && (op == Op::Poll || op == Op::EnterCall || op == Op::LeaveCall)) continue;
      if (op == Op::Label || Has(op, kHasTarget)) instruction.label += firstLabel;
      instruction = opt::AppendCopy(body_, function_, instruction, rename);
      body_.code.pop_back();
      code_.Beside(instruction);
      const OperandRange operands = body_.OperandsOf(instruction);
      const bool mayDecline = entry_.isShortcut && !hasStored;
      if (op == Op::Return) {
        Return(operands.count > 0 ? operands[0] : Operand());
      } else if (mayDecline && op == Op::CheckIndex) {
        const Operand size = operands[1];
        code_.Branch(Condition::GreaterEqual, code_.Convert(Scalar::U32, operands[0]), size, declined_);
      } else {
        if (mayDecline && Has(op, kIsCall)) code_.Jump(declined_);
        code_.Repeat(instruction);
        hasStored = hasStored || (Has(op, kWritesMemory) && !Has(op, kIsCall));
      }
    }
  }

  // Whether the function's register is a parameter that can stay where its argument is, which saves a copy.
  bool TakesOverArgument(RegisterId id) const {
    if (id >= Count(arguments_) || !arguments_[id].isRegister) return false;
    const RegisterId argument = arguments_[id].Register();
    return body_.registers[argument] == function_.registers[id] && body_.BaseOf(argument) == kNoRegister &&
           function_.BaseOf(id) == kNoRegister;
  }

  // A shortcut runs only where no other script does, so the calls that have been inlined have the whole depth.
  bool CountingCannotFail() const {
    const Options& options = code_.runtime.options;
    std::int32_t depth = 0;
    for (const Instruction& instruction : function_.code) {
      if (instruction.op == Op::LeaveCall) --depth;
      if (instruction.op == Op::EnterCall && ++depth > options.limits.callDepth) return false;
    }
    return options.budget == 0;
  }

  void Return(Operand value) {
    const Scalar wanted = signature_.result->scalar;
    value = wanted == Scalar::Void ? Operand() : code_.Convert(wanted, value);
    if (!entry_.isShortcut) return code_.Return(value);
    if (value) code_.Store({slots_}, IsFloat(wanted) ? value : code_.Convert(Scalar::U64, value));
    code_.Return(Constant(1));
  }

  Emitter code_;
  const Code& entry_;
  const Signature& signature_;
  Body& function_;
  Body& body_;
  const Vector<opt::Uses> uses_;
  Vector<Operand> arguments_;  // As the function takes them.
  Operand slots_;              // The parameter of a shortcut.
  std::uint32_t nextSlot_ = 0;
  LabelId declined_ = 0;
};

}  // namespace scriptengine::detail::daedalus
