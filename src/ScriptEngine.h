// ScriptEngine: scripts that call your C++ functions, checked when they compile and run as native code.
//
//   SCRIPTENGINE_JIT             adds the JIT; link with asmjit.
//   SCRIPTENGINE_SEPARATE        gives declarations only, except in the one file that also defines
//   SCRIPTENGINE_IMPLEMENTATION  which compiles the rest.
//   SCRIPTENGINE_NO_GLOBAL       leaves out the ready-made engine named ScriptEngine.
#ifndef SCRIPTENGINE_H
#define SCRIPTENGINE_H

// clang-format off
#pragma push_macro("min")
#pragma push_macro("max")
#pragma push_macro("Nil")
#undef min
#undef max
#undef Nil

// The interface.
#include "support/config.h"
#include "support/options.h"
#include "support/result.h"
#include "support/version.h"
#include "values/root.h"
#include "values/stack.h"
#include "binding/function.h"
#include "engine/script.h"
#include "engine/engine.h"
#ifndef SCRIPTENGINE_NO_GLOBAL
#include "engine/global.h"
#endif
#ifdef SCRIPTENGINE_JIT
#include "jit/install.h"
#endif

#if !defined(SCRIPTENGINE_SEPARATE) || defined(SCRIPTENGINE_IMPLEMENTATION)
// The implementation.
#include "support/diagnostic_api.h"
#include "support/result_api.h"
#include "values/heap_calls.h"
#include "values/heap_collector.h"
#include "values/heap_objects.h"
#include "values/heap_tables.h"
#include "values/stack_run_api.h"
#include "values/stack_tables_api.h"
#include "values/stack_values_api.h"
#include "binding/call_api.h"
#include "engine/engine_api.h"
#include "engine/script_api.h"
#ifdef SCRIPTENGINE_JIT
#include "jit/install_api.h"
#endif
#endif

#pragma pop_macro("min")
#pragma pop_macro("max")
#pragma pop_macro("Nil")

// The project's own tests go on to include parts of src/, which need these.
#ifndef SCRIPTENGINE_KEEP_PRIVATE_MACROS
#undef SCRIPTENGINE_API
#undef SCRIPTENGINE_NOINLINE
#undef SCRIPTENGINE_COLD
#undef SCRIPTENGINE_ALWAYS_INLINE
#undef SCRIPTENGINE_UNLIKELY
#undef SCRIPTENGINE_SHARED
#undef SCRIPTENGINE_EXCEPTIONS
#endif
// clang-format on

#endif  // SCRIPTENGINE_H
