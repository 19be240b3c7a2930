// The one lock that engines share. It is the system's own, since MinGW's Win32 threads have no std::mutex, and it has
// no destructor, so engines may close while the program ends.
#pragma once

#if defined(_WIN32)
// NOLINTBEGIN(bugprone-reserved-identifier): spelt exactly as in <windows.h>, whose macros the host may not want.
struct _RTL_SRWLOCK;
extern "C" {
#if defined(__MINGW32__)
void __stdcall AcquireSRWLockExclusive(_RTL_SRWLOCK*);
void __stdcall ReleaseSRWLockExclusive(_RTL_SRWLOCK*);
#else
__declspec(dllimport) void __stdcall AcquireSRWLockExclusive(_RTL_SRWLOCK*);
__declspec(dllimport) void __stdcall ReleaseSRWLockExclusive(_RTL_SRWLOCK*);
#endif
}
// NOLINTEND(bugprone-reserved-identifier)
#else
#include <pthread.h>
#endif

namespace scriptengine::detail::jit {

// Holds the lock for a scope.
class ProcessLock {
 public:
  ProcessLock(const ProcessLock&) = delete;
  ProcessLock& operator=(const ProcessLock&) = delete;
#if defined(_WIN32)
  ProcessLock() { AcquireSRWLockExclusive(Lock()); }
  ~ProcessLock() { ReleaseSRWLockExclusive(Lock()); }

 private:
  static _RTL_SRWLOCK* Lock() {
    static void* word = nullptr;
    return reinterpret_cast<_RTL_SRWLOCK*>(&word);
  }
#else
  ProcessLock() { pthread_mutex_lock(Lock()); }
  ~ProcessLock() { pthread_mutex_unlock(Lock()); }

 private:
  static pthread_mutex_t* Lock() {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    return &mutex;
  }
#endif
};

}  // namespace scriptengine::detail::jit
