// <windows.h> comes after the header, and must agree with the few functions that the header declares by itself.
#include "ScriptEngine.h"
#if defined(_WIN32)
#include <windows.h>
#endif
