// The shared library, which has the JIT.
#include "library.h"

#include <stdexcept>

int UseEngineInLibrary() { return UseEngine(kBuiltBackend); }

void RegisterFromLibrary(scriptengine::Engine& engine) {
  static Counter counter = {41};
  engine.Register("Made", [] { return &counter; });
  engine.Register("Throw", [] { throw std::runtime_error("from the library"); });
}
