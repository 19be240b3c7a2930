// Tells the system how to unwind through machine code, so that a host's exception can pass. All frames have one layout,
// so one record covers a whole mapping. As it passes each frame, the unwinder calls a handler that notes the place.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>

#include "jit/stubs.h"

#if defined(_WIN64)
#if defined(_MSC_VER)
#define SCRIPTENGINE_FUNCTION_ENTRY _IMAGE_RUNTIME_FUNCTION_ENTRY
#else
#define SCRIPTENGINE_FUNCTION_ENTRY _RUNTIME_FUNCTION
#endif
// Spelt exactly as in <windows.h>.
struct SCRIPTENGINE_FUNCTION_ENTRY;
extern "C" {
__declspec(dllimport) unsigned char RtlAddFunctionTable(SCRIPTENGINE_FUNCTION_ENTRY*, unsigned long,
                                                        unsigned long long);
__declspec(dllimport) unsigned char RtlDeleteFunctionTable(SCRIPTENGINE_FUNCTION_ENTRY*);
}
#elif (defined(__linux__) || defined(__MINGW32__)) && !defined(__USING_SJLJ_EXCEPTIONS__) && !defined(__arm__)
#define SCRIPTENGINE_DWARF
#include <unwind.h>
// NOLINTBEGIN(bugprone-reserved-identifier): the unwinder's own, which no header declares.
extern "C" void __register_frame(void*);
extern "C" void __deregister_frame(void*);
// NOLINTEND(bugprone-reserved-identifier)
#endif

namespace scriptengine::detail::jit {

// Elsewhere host calls are made by a C++ function that catches.
#if defined(SCRIPTENGINE_DWARF) || defined(__MINGW64__)
constexpr bool kExceptionsUnwind = true;
#else
constexpr bool kExceptionsUnwind = false;
#endif

// The first bytes of a mapping, which describe the rest. It is made while they are still writable.
class UnwindRecord {
 public:
  static constexpr std::size_t kBytes = 192;

  // `saved` is the set of registers that every frame in the mapping saves.
  SCRIPTENGINE_COLD UnwindRecord(void* mapping, [[maybe_unused]] std::size_t bytes, [[maybe_unused]] RegSet saved,
                                 [[maybe_unused]] const CodeMap& map)
      : start_(static_cast<std::uint8_t*>(mapping)), next_(start_) {
#if defined(_WIN64)
    entry_ = WriteFunctionEntry(bytes, saved, map);
    RtlAddFunctionTable(static_cast<SCRIPTENGINE_FUNCTION_ENTRY*>(entry_), 1, ToSlot(mapping));
#elif defined(SCRIPTENGINE_DWARF)
    entry_ = WriteFrameEntry(bytes, saved, map);
    __register_frame(entry_);
#endif
  }
  UnwindRecord(const UnwindRecord&) = delete;
  UnwindRecord& operator=(const UnwindRecord&) = delete;
  ~UnwindRecord() {
#if defined(_WIN64)
    RtlDeleteFunctionTable(static_cast<SCRIPTENGINE_FUNCTION_ENTRY*>(entry_));
#elif defined(SCRIPTENGINE_DWARF)
    __deregister_frame(entry_);
#endif
  }

 private:
  SCRIPTENGINE_NOINLINE void Put(std::initializer_list<int> bytes) {
    for (const int byte : bytes) *next_++ = static_cast<std::uint8_t>(byte);
  }
  void Put(Slot value, std::size_t bytes) {
    std::memcpy(next_, &value, bytes);
    next_ += bytes;
  }
  std::size_t Offset() const { return static_cast<std::size_t>(next_ - start_); }
  // A fresh mapping is all zeros, which both formats take as padding.
  void Align() { next_ = start_ + AlignUp(Offset(), kWord); }

#if defined(_WIN64)
  // The start of DISPATCHER_CONTEXT.
  struct Dispatch {
    std::uintptr_t returnAddress;
    void* unused[6];
    const void* handlerData;
  };

  static int Handler(void*, void*, void*, const Dispatch* dispatch) {
    constexpr int kContinueSearch = 1;
    FromSlot<const CodeMap*>(LoadAs<Slot>(dispatch->handlerData))->LeaveFrame(dispatch->returnAddress);
    return kContinueSearch;
  }

  // Describes the prologue "push rbp; sub rsp, n; lea rbp, [rsp + n]", since saved registers must lie above the base.
  void* WriteFunctionEntry(std::size_t bytes, RegSet saved, const CodeMap& map) {
    constexpr int kVersionWithUnwindHandler = 1 | 2 << 3, kPush = 0, kAllocate = 2, kSetFrame = 3, kSave = 4;
    constexpr int kBelow = Stubs::kEntryFrameBytes;
    Put({0x48, 0xB8});  // The handler must lie in the mapping: mov rax, Handler; jmp rax.
    Put(ToSlot(&Handler), 8);
    Put({0xFF, 0xE0});
    Align();
    const std::size_t info = Offset();
    Put({kVersionWithUnwindHandler, 0, 0, Machine::kFrame | kBelow / 16 << 4});
    ForEachSaved(saved, [&](Reg reg, std::int32_t offset) { Put({0, kSave | reg << 4, (kBelow + offset) / 8, 0}); });
    Put({0, kSetFrame, 0, kAllocate | (kBelow / 8 - 1) << 4, 0, kPush | Machine::kFrame << 4});
    start_[info + 2] = static_cast<std::uint8_t>((Offset() - info - 4) / 2);
    next_ = start_ + AlignUp(Offset(), 4);
    Put(0, 4);
    Put(ToSlot(&map), 8);
    void* entry = next_;
    for (const std::size_t field : {kBytes, bytes, info}) Put(field, 4);
    return entry;
  }
#elif defined(SCRIPTENGINE_DWARF)
  static _Unwind_Reason_Code Personality(int, _Unwind_Action actions, std::uint64_t, _Unwind_Exception*,
                                         _Unwind_Context* context) {
    const auto* map = reinterpret_cast<const CodeMap*>(_Unwind_GetLanguageSpecificData(context));
    if (actions & _UA_CLEANUP_PHASE) map->LeaveFrame(_Unwind_GetIP(context));
    return _URC_CONTINUE_UNWIND;
  }

  // A common entry and one frame entry in the format of .eh_frame, with absolute pointers.
  void* WriteFrameEntry(std::size_t bytes, RegSet saved, const CodeMap& map) {
    constexpr int kDefineFrame = 0x0C, kSavedAt = 0x80;
    constexpr int kReturn = kAbi == Abi::Arm64 ? 30 : kAbi == Abi::X86 ? 8 : 16;
    constexpr int kFrame = kAbi == Abi::SysV ? 6 : Machine::kFrame;  // The other numbers are the processor's own.
    Put(0, 8);
    Put({1, 'z', 'P', 'L', 0, 1, -kWord & 0x7F, kReturn, kWord + 2, 0});
    Put(ToSlot(&Personality), kWord);
    Put({0, kDefineFrame, kFrame, 2 * kWord, kSavedAt | kReturn, 1, kSavedAt | kFrame, 2});
    ForEachSaved(saved, [&](Reg reg, std::int32_t offset) { Put({kSavedAt | reg, 2 - offset / kWord}); });
    std::uint8_t* entry = EndEntry(start_);
    Put(0, 4);
    Put(Offset(), 4);
    Put(ToSlot(start_), kWord);
    Put(bytes, kWord);
    Put({kWord});
    Put(ToSlot(&map), kWord);
    EndEntry(entry);
    return entry;
  }

  std::uint8_t* EndEntry(std::uint8_t* entry) {
    Align();
    StoreAs<std::uint32_t>(entry, static_cast<Slot>(next_ - entry - 4));
    return next_;
  }
#endif

  std::uint8_t* start_;
  std::uint8_t* next_;
  void* entry_ = nullptr;
};

}  // namespace scriptengine::detail::jit

#undef SCRIPTENGINE_FUNCTION_ENTRY
#undef SCRIPTENGINE_DWARF
