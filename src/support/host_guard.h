// The one guard around calls into the host's code: its functions, handlers, loaders, printers and finalisers. Such
// code may throw, and may call back into the engine, which must not be closed under the call that is waiting for it.
#pragma once

#include <cstdint>
#include <exception>
#include <new>
#include <string>
#include <string_view>
#include <utility>

#include "support/config.h"
#include "support/native_stack.h"
#include "support/result.h"
#include "support/system_memory.h"

namespace scriptengine::detail {

SCRIPTENGINE_COLD inline Failure SystemMemoryExhausted() {
  MemoryReserve::Spend();
  return Fail(ErrorKind::Memory, "out of memory");
}

#if SCRIPTENGINE_EXCEPTIONS
// The exception that is being handled, as a failure.
SCRIPTENGINE_COLD inline Failure FailureOfException() {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    return SystemMemoryExhausted();
  } catch (const std::exception& exception) {
    return Fail(ErrorKind::Exception, exception.what());
  } catch (const char* text) {
    return Fail(ErrorKind::Exception, text ? text : "");
  } catch (const std::string& text) {
    return Fail(ErrorKind::Exception, text);
  } catch (std::string_view text) {
    return Fail(ErrorKind::Exception, std::string(text));
  } catch (...) {
    if (!std::current_exception()) throw;  // Not a C++ exception: the thread is being cancelled.
    return Fail(ErrorKind::Exception, "a host function threw something that is not a std::exception");
  }
}
#endif

// Runs the body, and gives what it throws to `caught` as a Failure.
template <class Body, class Caught>
SCRIPTENGINE_ALWAYS_INLINE void Catching(Body&& body, [[maybe_unused]] Caught&& caught) {
#if SCRIPTENGINE_EXCEPTIONS
  try {
    body();
  } catch (...) {
    caught(FailureOfException());
  }
#else
  body();
#endif
}

class HostGuard {
 public:
  // Runs the host's code. A whole run of a script is one such call, which RunState::scope stands for, and StackCalls
  // counts its own.
  template <class Body, class Caught>
  SCRIPTENGINE_ALWAYS_INLINE void Call(Body&& body, Caught&& caught) {
    ++calls_;
    Catching(std::forward<Body>(body), std::forward<Caught>(caught));
    --calls_;
  }

  // True while the engine waits for the host's code to return.
  bool Busy() const { return calls_ > 0; }

  SCRIPTENGINE_COLD static Failure NotNested() {
    return Fail(ErrorKind::Usage,
                "the engine is in the middle of a call on another fibre or thread, which must return first");
  }

  NestingCheck nesting;

 private:
  int calls_ = 0;
};

}  // namespace scriptengine::detail
