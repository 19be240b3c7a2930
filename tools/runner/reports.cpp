// Writes a profile in speedscope's format, and coverage in lcov's.
#include "reports.h"

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <sstream>
#include <system_error>

#include "json.h"
#include "support/files.h"

namespace runner {
namespace {

using scriptengine::ProfileReport;
using namespace scriptengine::detail;

bool IsSameFile(const std::string& left, const std::string& right) {
  std::error_code missing;
  return left == right || std::filesystem::equivalent(NativePath(left), NativePath(right), missing);
}

bool Write(const std::string& path, const std::string& text) {
  std::ofstream file(NativePath(path), std::ios::binary);
  if (file << text << std::flush) return true;
  std::cerr << "scriptengine: cannot write " << Quote(path) << ": " << std::generic_category().message(errno) << '\n';
  return false;
}

std::string TableOf(const ProfileReport& profile) {
  constexpr std::size_t kRows = 20;
  std::ostringstream table;
  table << "       calls      own ms    total ms  function\n" << std::fixed << std::setprecision(3);
  for (std::size_t index = 0; index < std::min(kRows, profile.functions.size()); ++index) {
    const ProfileReport::Function& function = profile.functions[index];
    table << std::setw(12) << function.calls << std::setw(12) << function.ownSeconds * 1000 << std::setw(12)
          << function.totalSeconds * 1000 << "  " << Escaped(function.name) << " ("
          << (function.file.empty() ? "host" : Join(Escaped(function.file), ":", function.line)) << ")\n";
  }
  return table.str();
}

}  // namespace

bool MayWriteReports(const CommandLine& line, const std::vector<std::string>& readFiles) {
  for (const std::string& report : {line.profile, line.coverage}) {
    const auto isReport = [&](const std::string& file) { return IsSameFile(file, report); };
    if (report.empty() || std::none_of(readFiles.begin(), readFiles.end(), isReport)) continue;
    std::cerr << "scriptengine: " << Quote(report) << " is a file that the run reads, and is not overwritten\n";
    return false;
  }
  if (line.profile.empty() || !IsSameFile(line.profile, line.coverage)) return true;
  std::cerr << "scriptengine: --profile and --coverage need different files\n";
  return false;
}

bool WriteReports(const CommandLine& line, scriptengine::Engine& engine) {
  bool isWritten = true;
  if (!line.profile.empty()) {
    const scriptengine::Result<ProfileReport> profile = engine.GetProfile();
    std::cerr << TableOf(*profile);
    isWritten = profile && Write(line.profile, ProfileAsJson(line.files[0], *profile));
  }
  if (line.coverage.empty()) return isWritten;
  const scriptengine::Result<std::string> coverage = engine.CoverageText();
  return coverage && Write(line.coverage, *coverage) && isWritten;
}

}  // namespace runner
