// The header comes first and alone.
#include "ScriptEngine.h"
#include "use.h"

int main() { return UseEngine(kBuiltBackend); }
