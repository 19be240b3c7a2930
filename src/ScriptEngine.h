// ScriptEngine: scripts that call your C++ functions, checked when they compile and run as native code.
//
//   SCRIPTENGINE_JIT             adds the JIT; link with asmjit.
//   SCRIPTENGINE_SEPARATE        gives declarations only, except in the one file that also defines
//   SCRIPTENGINE_IMPLEMENTATION  which compiles the rest.
//   SCRIPTENGINE_NO_GLOBAL       leaves out the ready-made engine named ScriptEngine.
#ifndef SCRIPTENGINE_H
#define SCRIPTENGINE_H

// clang-format off
// Macros of Windows, X11, Qt and Apple's headers that this file or asmjit uses as names.
#pragma push_macro("min")
#pragma push_macro("max")
#pragma push_macro("nil")
#pragma push_macro("Nil")
#pragma push_macro("check")
#pragma push_macro("emit")
#pragma push_macro("slots")
#pragma push_macro("Bool")
#pragma push_macro("None")
#pragma push_macro("Status")
#pragma push_macro("Yield")
#undef min
#undef max
#undef nil
#undef Nil
#undef check
#undef emit
#undef slots
#undef Bool
#undef None
#undef Status
#undef Yield

// The interface.
#include "support/config.h"
#include "support/options.h"
#include "support/result.h"
#include "support/version.h"
#include "values/root.h"
#include "values/stack.h"
#include "binding/function.h"
#include "engine/script.h"
#include "engine/module.h"
#include "engine/engine.h"
#ifndef SCRIPTENGINE_NO_GLOBAL
#include "engine/global.h"
#endif
#include "jit/install.h"

#if !defined(SCRIPTENGINE_SEPARATE) || defined(SCRIPTENGINE_IMPLEMENTATION)
// The implementation.
#include "support/diagnostic_api.h"
#include "support/result_api.h"
#include "values/collector_api.h"
#include "values/finalizers_api.h"
#include "values/heap_objects.h"
#include "values/heap_tables.h"
#include "values/heap_threads.h"
#include "values/root_api.h"
#include "values/stack_calls_api.h"
#include "values/stack_run_api.h"
#include "values/stack_tables_api.h"
#include "values/stack_values_api.h"
#include "runtime/call_api.h"
#include "engine/engine_api.h"
#include "engine/script_api.h"
#include "engine/module_api.h"
#include "engine/task_api.h"
#include "engine/debug_api.h"
#ifdef SCRIPTENGINE_JIT
#include "jit/install_api.h"
#endif
#endif

#pragma pop_macro("min")
#pragma pop_macro("max")
#pragma pop_macro("nil")
#pragma pop_macro("Nil")
#pragma pop_macro("check")
#pragma pop_macro("emit")
#pragma pop_macro("slots")
#pragma pop_macro("Bool")
#pragma pop_macro("None")
#pragma pop_macro("Status")
#pragma pop_macro("Yield")

// The project's own tests go on to include parts of src/, which need these.
#ifndef SCRIPTENGINE_KEEP_PRIVATE_MACROS
#undef SCRIPTENGINE_API
#undef SCRIPTENGINE_ASSERT
#undef SCRIPTENGINE_NOINLINE
#undef SCRIPTENGINE_COLD
#undef SCRIPTENGINE_ALWAYS_INLINE
#undef SCRIPTENGINE_UNLIKELY
#undef SCRIPTENGINE_SHARED
#undef SCRIPTENGINE_UNSHARED
#undef SCRIPTENGINE_EXCEPTIONS
#endif
// clang-format on

#endif  // SCRIPTENGINE_H
