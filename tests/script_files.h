// Runs the files in tests/scripts and checks them against their comments, shown here with '#'.
//
//   # expect: TEXT     the next line that is printed
//   # error: PART      an error on this line whose message holds PART; `# warning: PART` is the same
#pragma once

#include <string>

#include "host.h"

namespace test {

struct Language {
  const char* extension;
  std::string comment;
  // Compiles and runs a file, and gives all that it printed and reported.
  Transcript (*run)(scriptengine::Backend backend, const std::string& path, const std::string& source);
};

// Each file as it is, with a BOM and CRLF, with CR alone and no final line end, and with tabs and a code page.
void CheckScriptFiles(const Language& language, scriptengine::Backend backend);

}  // namespace test
