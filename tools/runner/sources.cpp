// Tells a file's language by its extension, and reads standard input by the rules for a file.
#include "sources.h"

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <system_error>

#include "support/files.h"
#include "values/stack_access.h"

namespace runner {
namespace {

using namespace scriptengine;

// Stops a little past limits.sourceBytes, which the compile then refuses.
Result<std::string> ReadStandardInput() {
  std::string text;
  for (char block[16384]; !std::feof(stdin) && text.size() <= Limits().sourceBytes;) {
    text.append(block, std::fread(block, 1, sizeof block, stdin));
    if (std::ferror(stdin)) {
      return detail::Fail(ErrorKind::File, "cannot read standard input: " + std::generic_category().message(errno));
    }
  }
  return text;
}

}  // namespace

bool IsDaedalus(const std::string& file) {
  const std::string extension = detail::PathText(detail::NativePath(file).extension());
  return detail::EqualIgnoringCase(extension, ".d") || detail::EqualIgnoringCase(extension, ".src");
}

std::string NameOf(const std::string& file) { return file == "-" ? "<stdin>" : file; }

Result<Script> CompileSequence(Engine& engine, const std::string& file) {
  if (file != "-") return engine.CompileFile(file);
  const Result<std::string> text = ReadStandardInput();
  if (!text) return detail::StackAccess::HeapOf(engine.MainStack()).GetReporter().Report(text.Propagate());
  return engine.Compile(*text, NameOf(file));
}

}  // namespace runner
