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

inline bool ProtectPages(void* pages, std::size_t bytes, PageAccess access) {
  constexpr int kRights[] = {PROT_READ, PROT_READ | PROT_WRITE, PROT_READ | PROT_EXEC};
  return mprotect(pages, bytes, kRights[static_cast<std::size_t>(access)]) == 0;
}

inline std::string LastSystemError() { return std::generic_category().message(errno); }

#endif

// Writable pages, within direct calling distance of the host's code if there is room there. Null if there are none.
inline void* MapPagesNearHost(std::size_t bytes) {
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

// Asks with a page that nothing uses. A process may give up the right at any time, and finding that out in WriteCode
// would leave older code unable to run.
inline bool MayMakeExecutable(std::uintptr_t sparePage) {
  void* page = reinterpret_cast<void*>(sparePage);
  return ProtectPages(page, PageSize(), PageAccess::Execute) && ProtectPages(page, PageSize(), PageAccess::Read);
}

// Linux splits a mapping to change the rights of one page and joins it again afterwards, which costs more than the
// change itself. Advice that its neighbours lack keeps the page of the latest small piece of code apart for the next.
class PageApart {
 public:
  // The page must stay mapped for as long as this is used.
  void MoveTo([[maybe_unused]] std::uintptr_t address) {
#if defined(__linux__)
    void* const page = reinterpret_cast<void*>(address & ~(PageSize() - 1));
    if (page == page_) return;
    if (page_) posix_madvise(page_, PageSize(), POSIX_MADV_NORMAL);
    posix_madvise(page_ = page, PageSize(), POSIX_MADV_RANDOM);
#endif
  }

 private:
#if defined(__linux__)
  void* page_ = nullptr;
#endif
};

// Copies code into pages that may hold other code, none of it running on another thread.
inline bool WriteCode(std::uintptr_t address, const void* code, std::size_t bytes) {
  const std::uintptr_t first = address & ~(PageSize() - 1);
  void* pages = reinterpret_cast<void*>(first);
  char* target = reinterpret_cast<char*>(address);
  if (!ProtectPages(pages, address + bytes - first, PageAccess::Write)) return false;
  std::memcpy(target, code, bytes);
#if defined(__aarch64__)
  __builtin___clear_cache(target, target + bytes);
#endif
  return ProtectPages(pages, address + bytes - first, PageAccess::Execute);
}

}  // namespace scriptengine::detail::jit
