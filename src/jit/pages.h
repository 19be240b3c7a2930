// The operating system's pages. They are writable or executable, never both.
#pragma once

#include <atomic>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <system_error>
#include <type_traits>
#include <utility>

#include "jit/code_buffer.h"

#if defined(_WIN32)
// Spelt exactly as in <windows.h>, whose macros the host may not want.
extern "C" {
__declspec(dllimport) void* __stdcall VirtualAlloc(
    void*, std::conditional_t<sizeof(void*) == 8, unsigned long long, unsigned long>, unsigned long, unsigned long);
__declspec(dllimport) int __stdcall VirtualProtect(
    void*, std::conditional_t<sizeof(void*) == 8, unsigned long long, unsigned long>, unsigned long, unsigned long*);
__declspec(dllimport) int __stdcall VirtualFree(
    void*, std::conditional_t<sizeof(void*) == 8, unsigned long long, unsigned long>, unsigned long);
__declspec(dllimport) int __stdcall FlushInstructionCache(
    void*, const void*, std::conditional_t<sizeof(void*) == 8, unsigned long long, unsigned long>);
__declspec(dllimport) void* __stdcall GetCurrentProcess();
__declspec(dllimport) unsigned long __stdcall GetLastError();
}
#else
#include <sys/mman.h>
#include <unistd.h>
#endif

namespace scriptengine::detail::jit {

enum class PageAccess { Read, Write, Execute };

// Windows hands out address space in units of this, and no system has larger pages.
constexpr std::size_t kMappingUnit = std::size_t{64} << 10;

#if defined(_WIN32)

inline std::size_t PageSize() { return 4096; }

inline void* MapPages(std::uintptr_t hint, std::size_t bytes) {
  constexpr unsigned long kReserveAndCommit = 0x3000, kReadWrite = 0x04;
  return VirtualAlloc(reinterpret_cast<void*>(hint), bytes, kReserveAndCommit, kReadWrite);
}

inline void UnmapPages(void* pages, std::size_t) {
  constexpr unsigned long kRelease = 0x8000;
  VirtualFree(pages, 0, kRelease);
}

// Gives the memory of the pages back to the system, and leaves them as MapPages did.
inline void ResetPages(void* pages, std::size_t bytes) {
  constexpr unsigned long kDecommit = 0x4000, kCommit = 0x1000, kReadWrite = 0x04;
  VirtualFree(pages, bytes, kDecommit);
  VirtualAlloc(pages, bytes, kCommit, kReadWrite);
}

inline bool ProtectPages(void* pages, std::size_t bytes, PageAccess access) {
  constexpr unsigned long kRights[] = {0x02, 0x04, 0x20};  // PAGE_READONLY, PAGE_READWRITE, PAGE_EXECUTE_READ.
  unsigned long before = 0;
  return VirtualProtect(pages, bytes, kRights[static_cast<std::size_t>(access)], &before) != 0;
}

inline std::string LastSystemError() { return std::system_category().message(static_cast<int>(GetLastError())); }

#else

inline std::size_t PageSize() {
  static const auto size = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  return size;
}

inline void* MapPages(std::uintptr_t hint, std::size_t bytes) {
  void* pages = mmap(reinterpret_cast<void*>(hint), bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return pages == MAP_FAILED ? nullptr : pages;
}

inline void UnmapPages(void* pages, std::size_t bytes) { munmap(pages, bytes); }

// Gives the memory of the pages back to the system, and leaves them as MapPages did.
inline void ResetPages(void* pages, std::size_t bytes) {
  static_cast<void>(mmap(pages, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
}

inline bool ProtectPages(void* pages, std::size_t bytes, PageAccess access) {
  constexpr int kRights[] = {PROT_READ, PROT_READ | PROT_WRITE, PROT_READ | PROT_EXEC};
  return mprotect(pages, bytes, kRights[static_cast<std::size_t>(access)]) == 0;
}

inline std::string LastSystemError() { return std::generic_category().message(errno); }

#endif

// Writable pages, within direct calling distance of the host's code if there is room there. Null if there are none.
SCRIPTENGINE_COLD inline void* MapPagesNearHost(std::size_t bytes) {
  constexpr int kAttempts = 8;
  constexpr auto kSpan = static_cast<std::uintptr_t>(CodeBuffer::kReach / 4);
  static std::atomic<std::uintptr_t> used{0};  // Only spreads the hints; engines share nothing through it.
  const std::uintptr_t host = reinterpret_cast<std::uintptr_t>(&MapPagesNearHost) & ~(kMappingUnit - 1);
  for (int attempt = 0; kWord == 8 && attempt < kAttempts; ++attempt) {
    const std::uintptr_t step = bytes + (attempt == 0 ? 0 : kSpan / kAttempts);
    const std::uintptr_t distance =
        kSpan / 16 + (used.fetch_add(step, std::memory_order_relaxed) + step - bytes) % kSpan;
    // The heap grows upward from the program, so the space below is better, if there is any.
    const std::uintptr_t hint = host > 2 * kSpan + bytes ? host - distance - bytes : host + kSpan + distance;
    void* pages = MapPages(hint, bytes);
    if (reinterpret_cast<std::uintptr_t>(pages) == hint) return pages;
    if (pages) UnmapPages(pages, bytes);
  }
  return MapPages(0, bytes);
}

// Pages that nothing uses, with which to ask the system for executable memory. A process may give up the right at any
// time, and finding that out in WriteCode would leave older code unable to run.
class SparePages {
 public:
  SparePages() = default;
  SparePages(std::uintptr_t start, std::uintptr_t end) : start_(start), next_(start), end_(end) {}

  // Only a page that is not executable yet gives a true answer. Each is used once, then one call resets them all.
  bool MayMakeExecutable() {
    if (next_ == end_) {
      if (!ProtectPages(reinterpret_cast<void*>(start_), end_ - start_, PageAccess::Read)) return false;
      next_ = start_;
    }
    return ProtectPages(reinterpret_cast<void*>(std::exchange(next_, next_ + PageSize())), PageSize(),
                        PageAccess::Execute);
  }

 private:
  std::uintptr_t start_ = 0;
  std::uintptr_t next_ = 0;
  std::uintptr_t end_ = 0;
};

// Linux splits a mapping to change the rights of one page and joins it again afterwards, which costs more than the
// change itself. Advice that their neighbours lack keeps the pages of the latest small pieces of code apart.
class PagesApart {
 public:
  // The page must stay mapped for as long as this is used.
  void Include([[maybe_unused]] std::uintptr_t address) {
#if defined(__linux__)
    const std::uintptr_t number = address / PageSize();
    void* const page = reinterpret_cast<void*>(number * PageSize());
    void* const older = std::exchange(pages_[number % std::size(pages_)], page);
    if (older == page) return;
    if (older) posix_madvise(older, PageSize(), POSIX_MADV_NORMAL);
    posix_madvise(page, PageSize(), number % 2 == 0 ? POSIX_MADV_RANDOM : POSIX_MADV_SEQUENTIAL);
#endif
  }

 private:
#if defined(__linux__)
  void* pages_[8] = {};
#endif
};

// Copies code into pages that may hold other code, none of it running on another thread.
inline bool WriteCode(std::uintptr_t address, const void* code, std::size_t bytes) {
  const std::uintptr_t first = address & ~(PageSize() - 1);
  void* pages = reinterpret_cast<void*>(first);
  char* target = reinterpret_cast<char*>(address);
  if (!ProtectPages(pages, address + bytes - first, PageAccess::Write)) return false;
  std::memcpy(target, code, bytes);
#if defined(_WIN32)
  FlushInstructionCache(GetCurrentProcess(), target, bytes);
#elif defined(__aarch64__)
  __builtin___clear_cache(target, target + bytes);
#endif
  return ProtectPages(pages, address + bytes - first, PageAccess::Execute);
}

}  // namespace scriptengine::detail::jit
