// The helper of program.h that needs the engine's insides.
#include "daedalus/program.h"

#include "daedalus/runtime/state.h"

void test::StopOptimising(const scriptengine::Module& module) {
  scriptengine::detail::Access::HandleOf(module).As<scriptengine::detail::daedalus::State>()->optimises = false;
}
