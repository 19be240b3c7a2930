// Writes JSON, for editors and CI.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ScriptEngine.h"

namespace runner {

// One document on one line. It is UTF-8: a byte that is no part of a UTF-8 character becomes U+FFFD.
std::string ReportAsJson(bool ok, const std::vector<scriptengine::Diagnostic>& diagnostics);

// In speedscope's format, with one sample for each path of calls.
std::string ProfileAsJson(const std::string& name, const scriptengine::ProfileReport& profile);

// With its quotes, and with U+FFFD as above.
std::string JsonString(std::string_view text);

}  // namespace runner
