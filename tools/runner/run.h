// How `run` and the debugger start a Daedalus program.
#pragma once

#include "command_line.h"

namespace runner {

// Calls or starts `main`, and then runs the tasks until none can become due. A failure has been reported.
scriptengine::Result<> CallMain(scriptengine::Module& module);

}  // namespace runner
