// A file that has the plain include, perhaps through a header of its project, and uses nothing of it.
#include "ScriptEngine.h"
