// Words the IR's instructions, and puts source lines into the JIT's own listing.
#include "listing.h"

#include <sstream>

#include "binding/type_rules.h"

namespace runner {
namespace {

using namespace scriptengine::detail;

class IrText {
 public:
  IrText(const Body& body, const AddressNames& names) : body_(body), names_(names) {}

  std::string Of(const Instruction& instruction) const {
    if (instruction.op == Op::Label) return Join("L", instruction.label, ":");
    const std::string result = instruction.result == kNoRegister
                                   ? ""
                                   : Join("r", instruction.result, ":", ScalarName(instruction.type), " = ");
    const std::string operands = Operands(instruction);
    return Join("    ", result, NameOf(instruction.op), operands.empty() ? "" : " ", operands,
                instruction.polls ? " (polls)" : "");
  }

 private:
  std::string Operands(const Instruction& instruction) const {
    static constexpr const char* kOperators[] = {" + ", " - ", " * ", " / ",  " % ",
                                                 " & ", " | ", " ^ ", " << ", " >> "};
    static constexpr const char* kConditions[] = {" == ", " != ", " < ", " <= ", " > ", " >= "};
    const OperandRange operands = body_.OperandsOf(instruction);
    switch (instruction.op) {
      case Op::Binary: return Joined(operands, kOperators[static_cast<int>(instruction.operation)]);
      case Op::Compare: return Joined(operands, kConditions[static_cast<int>(instruction.condition)]);
      case Op::Branch:
        return Join("L", instruction.label, " if ",
                    Joined(operands, kConditions[static_cast<int>(instruction.condition)]));
      case Op::Jump: return Join("L", instruction.label);
      case Op::Load: return Memory(instruction, operands);
      case Op::Store: return Join(Memory(instruction, {operands.first + 1, operands.count - 1}), ", ", Of(operands[0]));
      case Op::CallHost: return Join(NameAt(instruction.callee, "<engine>"), "(", Joined(operands, ", "), ")");
      case Op::Call: return Join(NameAt(instruction.routine, "<script>"), "(", Joined(operands, ", "), ")");
      case Op::Switch: {
        std::string text = Of(operands[0]);
        for (const LabelId label : body_.entries) text += Join(", L", label);
        return text;
      }
      default: return Joined(operands, ", ");
    }
  }

  std::string Memory(const Instruction& access, OperandRange address) const {
    return Join(ScalarName(access.type), " [", Of(address[0]), access.offset != 0 ? Join(" + ", access.offset) : "",
                address.count > 1 ? Join(" + ", Of(address[1]), " * ", SizeOf(access.type)) : "", "]");
  }

  std::string Joined(OperandRange operands, const char* separator) const {
    std::string text;
    for (const Operand& operand : operands) text += Join(text.empty() ? "" : separator, Of(operand));
    return text;
  }

  std::string Of(const Operand& operand) const {
    if (operand.isRegister) return Join("r", operand.Register());
    if (operand.type == Scalar::F32) return Join(FromSlot<float>(operand.bits), "f");
    if (operand.type == Scalar::F64) return Join(FromSlot<double>(operand.bits));
    if (IsSigned(operand.type)) return Join(FromSlot<std::int64_t>(operand.bits));
    if (operand.type != kPointerScalar || operand.bits <= 0xFFFF) return Join(operand.bits);
    std::ostringstream hex;
    hex << std::showbase << std::hex << operand.bits;
    return NameAt(FromSlot<const void*>(operand.bits), hex.str());
  }

  std::string NameAt(const void* address, const std::string& otherwise) const {
    const auto known = names_.find(address);
    return known == names_.end() ? otherwise : known->second;
  }

  const Body& body_;
  const AddressNames& names_;
};

}  // namespace

bool List(std::ostream& out, std::string_view title, Routine& routine, const AddressNames& names) {
  const Program& program = *routine.program;
  Body body(program.runtime.heap.GetMemory());
  const auto failed = [&] { return program.runtime.heap.GetReporter().Report(program.runtime.TakeFailure()), false; };
  if (!BuildBody(routine, body)) return failed();
  // The JIT marks its code with "; file:line", to which the text of the line is added.
  std::map<std::string, std::string> sourceLines;
  std::string shown;
  const auto put = [&out](std::string_view line) { out << Escaped(line) << '\n'; };  // A name may hold any byte.
  put(Join("== ", title, ": IR"));
  for (const Instruction& instruction : body.code) {
    const Program::Inlined* inlined = program.InlinedAt(instruction.position);
    const Position position = inlined ? inlined->position : instruction.position;
    if (position != kNowhere && instruction.op != Op::Label) {
      const std::string mark = Join("; ", program.sources.FileAt(position).name, ":", program.sources.LineAt(position));
      if (sourceLines.count(mark) == 0) {
        scriptengine::Diagnostic place;
        program.sources.Locate(place, position);
        sourceLines[mark] = "  " + place.sourceLine.erase(0, place.sourceLine.find_first_not_of(" \t"));
      }
      if (std::exchange(shown, mark) != mark) put(mark + sourceLines[mark]);
    }
    put(IrText(body, names).Of(instruction));
  }
  if (program.executor.Kind() != scriptengine::Backend::Jit) return true;
  std::istringstream code(program.executor.Disassemble(routine));
  put(Join("== ", title, ": machine code"));
  for (std::string line; std::getline(code, line);) {
    const bool isInstruction = !StartsWith(line, ";") && !line.empty() && line.back() != ':';
    put(Join(isInstruction ? "    " : "", line, sourceLines.count(line) > 0 ? sourceLines[line] : ""));
  }
  return !program.runtime.state.failed || failed();
}

}  // namespace runner
