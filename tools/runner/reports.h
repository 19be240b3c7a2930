// The files that `run --profile` and `run --coverage` write.
#pragma once

#include <string>
#include <vector>

#include "command_line.h"

namespace runner {

// Each of these two says what is wrong on stderr, and then gives false.

// Whether neither report would replace one of these files, or the other report.
bool MayWriteReports(const CommandLine& line, const std::vector<std::string>& readFiles);

// It also prints the top of the profile to stderr.
bool WriteReports(const CommandLine& line, scriptengine::Engine& engine);

}  // namespace runner
