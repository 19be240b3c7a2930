// Describes the frames of a whole region in the format of .eh_frame: one common entry and one frame entry, with
// absolute pointers. The description holds at every instruction, so a signal handler may take a backtrace.
#pragma once

#include <cstdint>

#include "jit/region_layout.h"

namespace scriptengine::detail::jit {

class DwarfWriter : private RecordWriter {
 public:
  using RecordWriter::RecordWriter;

  // Gives the frame entry. Its language-specific data is two words, of which the second is the region's FrameHandler.
  // The first starts with 0xFF, since LLVM's unwinder complains of any other byte.
  SCRIPTENGINE_COLD void* Write(CodeAddress personality) {
    Put(0, 8);
    Put({1, 'z', 'P', 'L', 0, 1, -kWord & 0x7F, kReturn, kWord + 2, 0});
    Put(ToSlot(personality), kWord);
    Put({0, kDefineCfa, kStack, 0});
    std::uint8_t* const entry = EndEntry(region_.start);
    Put(0, 4);
    Put(Offset(), 4);
    Put(ToSlot(region_.start + RegionLayout::kRecordBytes), kWord);
    Put(region_.bytes - RegionLayout::kRecordBytes, kWord);
    Put({kWord});
    std::uint8_t* const dataField = next_;
    Put(0, kWord);
    Describe(FrameState::Absent);
    for (const FrameStep& step : region_.stubSteps) {
      AdvanceTo(step.offset);
      Describe(step.state);
    }
    AdvanceTo(kMappingUnit - RegionLayout::kRecordBytes);
    if (!kFramelessApart) {
      DescribeByProgramCounter();
    } else if (region_.kind == RegionKind::Usual) {
      Describe(FrameState::Open);
    }
    EndEntry(entry);
    Put(0, kWord);  // No further entry follows.
    StoreScalar(kPointerScalar, dataField, ToSlot(next_));
    Put(0xFF, kWord);
    Put(ToSlot(region_.leave), kWord);
    SCRIPTENGINE_ASSERT(Offset() <= RegionLayout::kRecordBytes);
    return entry;
  }

 private:
  // DWARF's numbers for registers. Those of the callee-saved ones are the processor's own.
  static constexpr int kReturn = kAbi == Abi::Arm64 ? 30 : kAbi == Abi::X86 ? 8 : 16;
  static constexpr int kFrame = kAbi == Abi::SysV ? 6 : Machine::kFrame;
  static constexpr int kStack = kAbi == Abi::SysV ? 7 : Machine::kStack;

  // Call frame instructions. The canonical frame address, or CFA, is the stack pointer from before the call.
  static constexpr int kAdvance2 = 0x03, kDefineCfa = 0x0C, kDefineCfaExpression = 0x0F, kValueExpression = 0x16;
  static constexpr int kSavedAt = 0x80, kUnchanged = 0xC0;

  // Operations of expressions, which work on a stack.
  static constexpr int kAddress = 0x03, kLoad = 0x06, kByte = 0x08, kDuplicate = 0x12, kOver = 0x14, kAnd = 0x1A;
  static constexpr int kMinus = 0x1C, kPlus = 0x22, kShiftRight = 0x25, kBranchIf = 0x28, kEqual = 0x29;
  static constexpr int kGreater = 0x2B, kSkip = 0x2F, kRegisterPlus = 0x70, kLoadBytes = 0x94;

  void AdvanceTo(std::size_t offset) {
    Put({kAdvance2});
    Put(offset - described_, 2);
    described_ = offset;
  }

  void Describe(FrameState state) {
    if (state != FrameState::Absent) {
      Put({kDefineCfa, state == FrameState::Pushed ? kStack : kFrame, 2 * kWord});
      Put({kSavedAt | kReturn, 1, kSavedAt | kFrame, 2});
    } else if (kAbi == Abi::Arm64) {
      Put({kDefineCfa, kStack, 0, kUnchanged | kReturn, kUnchanged | kFrame});
    } else {
      Put({kDefineCfa, kStack, kWord, kSavedAt | kReturn, 1, kUnchanged | kFrame});
    }
    if ((state == FrameState::Entry) == inEntry_) return;
    inEntry_ = !inEntry_;
    ForEachSaved(Machine::kCalleeSaved, [&](Reg reg, std::int32_t offset) {
      if (inEntry_) {
        Put({kSavedAt | reg, 2 - offset / kWord});
      } else {
        Put({kUnchanged | reg});
      }
    });
  }

  // On x86, where the return address's column reads as the program counter.
  SCRIPTENGINE_COLD void DescribeByProgramCounter() {
    constexpr int kCounter = kRegisterPlus + kReturn, kRet = 0xC3, kLineBits = 6;
    static_assert(kLine == 1 << kLineBits);
    Put({kDefineCfaExpression, 0});
    std::uint8_t* expression = next_;
    Put({kCounter, 0, kLoadBytes, 1, kByte, kRet, kEqual});
    std::uint8_t* const atReturn = Jump(kBranchIf);
    // The line's entry in RegionLayout::prologues, and then the instruction's place in the line.
    Put({kCounter, 0, kByte, kLineBits, kShiftRight, kAddress});
    Put(ToSlot(region_.prologues) - (ToSlot(region_.start) >> kLineBits), kWord);
    Put({kPlus, kLoadBytes, 1, kCounter, 0, kByte, kLine - 1, kAnd, kByte, 1, kPlus, kOver, kOver, kGreater});
    std::uint8_t* const beforePush = Jump(kBranchIf);
    Put({kEqual});
    std::uint8_t* const afterPush = Jump(kBranchIf);
    Put({kRegisterPlus + kFrame, 2 * kWord});
    std::uint8_t* const openDone = Jump(kSkip);
    Land(afterPush);
    Put({kRegisterPlus + kStack, 2 * kWord});
    std::uint8_t* const pushedDone = Jump(kSkip);
    Land(atReturn);
    Land(beforePush);
    Put({kRegisterPlus + kStack, kWord});
    Land(openDone);
    Land(pushedDone);
    expression[-1] = static_cast<std::uint8_t>(next_ - expression);

    // The caller's frame pointer is in the frame if that is open, and otherwise still in its register.
    Put({kValueExpression, kFrame, 0});
    expression = next_;
    Put({kDuplicate, kRegisterPlus + kFrame, 2 * kWord, kEqual});
    std::uint8_t* const isOpen = Jump(kBranchIf);
    Put({kRegisterPlus + kFrame, 0});
    std::uint8_t* const done = Jump(kSkip);
    Land(isOpen);
    Put({kByte, 2 * kWord, kMinus, kLoad});
    Land(done);
    expression[-1] = static_cast<std::uint8_t>(next_ - expression);
  }

  // A forward jump, whose distance Land fills in.
  std::uint8_t* Jump(int operation) {
    Put({operation, 0, 0});
    return next_;
  }
  void Land(std::uint8_t* jump) { StoreAs<std::uint16_t>(jump - 2, static_cast<Slot>(next_ - jump)); }

  std::uint8_t* EndEntry(std::uint8_t* entry) {
    Align(kWord);
    StoreAs<std::uint32_t>(entry, static_cast<Slot>(next_ - entry - 4));
    return next_;
  }

  std::size_t described_ = 0;
  bool inEntry_ = false;
};

}  // namespace scriptengine::detail::jit
