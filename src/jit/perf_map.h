// Names machine code for Linux's perf, which looks for a file /tmp/perf-PID.map with one line for each function.
#pragma once

#include <cstdint>
#include <string>

#include "ir/program.h"

#ifdef __linux__
#include <fcntl.h>
#include <unistd.h>
#endif

namespace scriptengine::detail::jit {

// Anyone may write to that folder, so a link in the file's place is not followed. Scripts run on without the names.
SCRIPTENGINE_COLD inline void AddToPerfMap([[maybe_unused]] const Routine& routine,
                                           [[maybe_unused]] std::uintptr_t address,
                                           [[maybe_unused]] std::size_t bytes) {
#ifdef __linux__
  const Program& program = *routine.program;
  const std::string_view function = CallVirtual(&Program::NameAt, program, routine, kNowhere);
  const std::string name = Escaped(function.empty() ? program.sources.Files()[0].name : function);
  const int file =
      open(Join("/tmp/perf-", getpid(), ".map").c_str(), O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
  if (file < 0) return;
  dprintf(file, "%zx %zx script:%s\n", static_cast<std::size_t>(address), bytes, name.c_str());
  close(file);
#endif
}

}  // namespace scriptengine::detail::jit
