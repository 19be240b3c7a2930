// The compiler-specific spellings that the rest of the source uses. src/ScriptEngine.h undefines the private ones.
#pragma once

/// Declares a function stdcall on x86-32, the one processor that has that convention.
#if defined(_MSC_VER) && defined(_M_IX86)
#define SCRIPTENGINE_STDCALL __stdcall
#elif defined(__i386__)
#define SCRIPTENGINE_STDCALL __attribute__((stdcall))
#else
#define SCRIPTENGINE_STDCALL
#endif

// Marks the definition of a function that the interface declares. Everything else in the implementation is inline.
#ifdef SCRIPTENGINE_SEPARATE
#define SCRIPTENGINE_API
#else
#define SCRIPTENGINE_API inline
#endif

// The header is compiled by every host, so the amount of code that a compiler makes of it matters as much as its speed.
//
// NOINLINE is for a function that a compiler would otherwise copy into its callers, to no gain. Either it has many
// callers, and the copies cost build time; or it is the rare path of a hot function; or its caller recurses, and its
// variables would enlarge each frame. tools/test_build_cost.sh shows what a mark saves.
//
// COLD is for code that runs seldom, such as the wording of an error. It is also compiled for size.
//
// ALWAYS_INLINE is for the few functions on the path of each call between the host and a script, where bench/ shows it.
#if defined(__GNUC__)
#define SCRIPTENGINE_NOINLINE __attribute__((noinline))
#define SCRIPTENGINE_COLD __attribute__((noinline, cold))
#ifdef __OPTIMIZE__
#define SCRIPTENGINE_ALWAYS_INLINE __attribute__((always_inline)) inline
#else
#define SCRIPTENGINE_ALWAYS_INLINE inline  // Unoptimised, each inlined call would take native stack of its own.
#endif
#define SCRIPTENGINE_UNLIKELY(condition) __builtin_expect(static_cast<bool>(condition), false)
#else
#define SCRIPTENGINE_NOINLINE __declspec(noinline)
#define SCRIPTENGINE_COLD __declspec(noinline)
#define SCRIPTENGINE_ALWAYS_INLINE __forceinline
#define SCRIPTENGINE_UNLIKELY(condition) (condition)
#endif

// Keeps one copy of a variable in a process whose shared libraries hide their symbols, or one in each library.
#if defined(__GNUC__) && !defined(_WIN32)
#define SCRIPTENGINE_SHARED __attribute__((visibility("default")))
#define SCRIPTENGINE_UNSHARED __attribute__((visibility("hidden")))
#else
#define SCRIPTENGINE_SHARED
#define SCRIPTENGINE_UNSHARED
#endif

#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
#define SCRIPTENGINE_EXCEPTIONS 1
#else
#define SCRIPTENGINE_EXCEPTIONS 0
#endif
