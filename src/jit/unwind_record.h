// Tells the system how to unwind through a region of machine code, so that a host's exception can pass.
//
// To throw, the C++ runtime walks the native stack. For each return address it looks up a record that says where that
// frame keeps its own return address and its caller's registers. A C++ compiler writes one for each function, but
// nobody has for generated code, and without one the process would end. All routines have the same frame:
//
//   [return address][caller's frame pointer] <- frame pointer, and then the routine's own slots
//
// and only the entry stub must have its callee-saved registers restored. So one record serves a whole region. It also
// names a handler, which the unwinder calls as it passes each frame. That is how an exception gets a script's
// backtrace.
#pragma once

#include <cstddef>
#include <cstdint>

#include "jit/dwarf_writer.h"
#include "jit/region_layout.h"

#if defined(_WIN64) && (defined(__x86_64__) || defined(_M_X64))
#define SCRIPTENGINE_FUNCTION_TABLES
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
#elif (defined(__linux__) || (defined(__MINGW32__) && !defined(_WIN64))) && !defined(__USING_SJLJ_EXCEPTIONS__) && \
    !defined(__arm__)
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

#if defined(SCRIPTENGINE_FUNCTION_TABLES)
// Describes a region with two function entries, one for the stubs and one for the routines.
class FunctionTableWriter : private RecordWriter {
 public:
  static constexpr unsigned long kEntries = 2;

  using RecordWriter::RecordWriter;

  void* Write() {
    Put({0x48, 0xB8});  // The handler must lie in the region: mov rax, Handler; jmp rax.
    Put(ToSlot(&Handler), 8);
    Put({0xFF, 0xE0});
    const std::size_t stubs = WriteUnwindInfo(Machine::kCalleeSaved);
    const std::size_t routines = WriteUnwindInfo(0);
    void* table = next_;
    for (const std::size_t field : {RegionLayout::kRecordBytes, kMappingUnit, stubs}) Put(field, 4);
    for (const std::size_t field : {kMappingUnit, region_.bytes, routines}) Put(field, 4);
    return table;
  }

 private:
  // The start of DISPATCHER_CONTEXT.
  struct Dispatch {
    std::uintptr_t returnAddress;
    void* unused[6];
    const void* handlerData;
  };

  static int Handler(void*, void*, void*, const Dispatch* dispatch) {
    constexpr int kContinueSearch = 1;
    FromSlot<FrameHandler>(LoadAs<Slot>(dispatch->handlerData))(dispatch->returnAddress);
    return kContinueSearch;
  }

  // Describes the prologue "push rbp; sub rsp, n; lea rbp, [rsp + n]", since saved registers must lie above the base.
  std::size_t WriteUnwindInfo(RegSet saved) {
    constexpr int kVersionWithUnwindHandler = 1 | 2 << 3, kPush = 0, kAllocate = 2, kSetFrame = 3, kSave = 4;
    constexpr int kBelow = Stubs::kEntryFrameBytes;
    Align(4);
    const std::size_t info = Offset();
    Put({kVersionWithUnwindHandler, 0, 0, Machine::kFrame | kBelow / 16 << 4});
    ForEachSaved(saved, [&](Reg reg, std::int32_t offset) { Put({0, kSave | reg << 4, (kBelow + offset) / 8, 0}); });
    Put({0, kSetFrame, 0, kAllocate | (kBelow / 8 - 1) << 4, 0, kPush | Machine::kFrame << 4});
    region_.start[info + 2] = static_cast<std::uint8_t>((Offset() - info - 4) / 2);
    Align(4);
    Put(0, 4);
    Put(ToSlot(region_.leave), 8);
    return info;
  }
};
#endif

// The first bytes of a region, which describe the rest. It is made while they are still writable.
class UnwindRecord {
 public:
  SCRIPTENGINE_COLD explicit UnwindRecord([[maybe_unused]] const RegionLayout& region) {
#if defined(SCRIPTENGINE_FUNCTION_TABLES)
    entry_ = FunctionTableWriter(region).Write();
    RtlAddFunctionTable(static_cast<SCRIPTENGINE_FUNCTION_ENTRY*>(entry_), FunctionTableWriter::kEntries,
                        ToSlot(region.start));
#elif defined(SCRIPTENGINE_DWARF)
    entry_ = DwarfWriter(region).Write(CodeOf(Personality));
    __register_frame(entry_);
    // The unwinder allocates when it first reads a record, which must not be left to a signal handler.
    _Unwind_FindEnclosingFunction(region.start + kMappingUnit);
#endif
  }
  UnwindRecord(const UnwindRecord&) = delete;
  UnwindRecord& operator=(const UnwindRecord&) = delete;
  ~UnwindRecord() {
#if defined(SCRIPTENGINE_FUNCTION_TABLES)
    RtlDeleteFunctionTable(static_cast<SCRIPTENGINE_FUNCTION_ENTRY*>(entry_));
#elif defined(SCRIPTENGINE_DWARF)
    __deregister_frame(entry_);
#endif
  }

 private:
#if defined(SCRIPTENGINE_DWARF)
  static _Unwind_Reason_Code Personality(int, _Unwind_Action actions, std::uint64_t, _Unwind_Exception*,
                                         _Unwind_Context* context) {
    const auto* data = FromSlot<const std::uint8_t*>(ToSlot(_Unwind_GetLanguageSpecificData(context)));
    const auto leave = FromSlot<FrameHandler>(LoadScalar(kPointerScalar, data + kWord));
    if (actions & _UA_CLEANUP_PHASE) leave(_Unwind_GetIP(context));
    return _URC_CONTINUE_UNWIND;
  }
#endif

#if defined(SCRIPTENGINE_FUNCTION_TABLES) || defined(SCRIPTENGINE_DWARF)
  void* entry_ = nullptr;
#endif
};

}  // namespace scriptengine::detail::jit

#undef SCRIPTENGINE_FUNCTION_ENTRY
#undef SCRIPTENGINE_FUNCTION_TABLES
#undef SCRIPTENGINE_DWARF
