// The header comes after those of a host that define everyday words as macros, and leaves the macros as they were.
#if defined(_WIN32)
#include <windows.h>
#else
#include <X11/X.h>
#include <X11/Xlib.h>
#include <X11/Xutil.h>
#endif

// Qt's, Objective-C's, Apple's AssertMacros.h, and what <windows.h> gives under MSVC.
#define emit
#define slots
#define signals public
#define foreach for
#define forever for (;;)
#define nil nullptr
#define Nil nullptr
#define check(condition) static_cast<void>(condition)
#define verify(condition) static_cast<void>(condition)
#define require(condition, label) static_cast<void>(condition)
#define small char

#include <algorithm>  // The standard library itself does not survive the next two.
#include <functional>
#include <string>
#undef min
#undef max
#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))

#include "ScriptEngine.h"
#include "use.h"

#if !defined(emit) || !defined(slots) || !defined(nil) || !defined(Nil) || !defined(check) || min(1, 2) != max(0, 1)
#error "a macro of the host was lost"
#endif
#if defined(_WIN32) ? !defined(Yield) || !defined(GetObject) : !defined(Status) || !defined(Bool) || !defined(None)
#error "a macro of the system was lost"
#endif

int main() { return UseEngine(kBuiltBackend); }
