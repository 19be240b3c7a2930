// Makes new scripts, from text for the host and from files for Compile_pp.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "sequence/compile.h"
#include "sequence/helpers.h"
#include "support/files.h"

namespace scriptengine::detail {

// A failure has been reported. Nothing keeps the script alive. The path of a file starts from `workingFolder`, or from
// the process's own if that is empty.
inline Result<sequence::Script*> NewScript(Runtime& runtime, const sequence::Request& request, bool isFile,
                                           const std::string& workingFolder = {}) {
  Heap& heap = runtime.heap;
  const Heap::Pin environment(heap, Value::Of(Tag::Table, request.environment));
  std::string folder;
  if (isFile) folder = FileAccess(runtime.options, heap.GetReporter().Guard(), workingFolder).WorkingFolder();
  heap.Step();
  auto* script = heap.New<sequence::Script>(runtime);
  if (!script) return heap.GetReporter().Report(heap.GetMemory().Exhausted());
  const Heap::Pin pin(heap, script->AsValue());
  script->isFile = isFile;
  const Result<> compiled = sequence::Compile<false>(*script, request);
  if (!compiled) return compiled.Propagate();
  script->code->workingFolder = std::move(folder);
  return script;
}

// Compile_pp. A file that is missing or wrong does not fail the run: that is reported, and the result is 0.
SCRIPTENGINE_COLD inline int CompileAndName(sequence::CompiledScript& caller, Position position,
                                            const char* pathCharacters, std::size_t pathLength,
                                            const char* nameCharacters, std::size_t nameLength) {
  Runtime& runtime = caller.runtime;
  const std::string name(sequence::TextAt(nameCharacters, nameLength));
  const std::string written = WithPlainSeparators(sequence::TextAt(pathCharacters, pathLength));
  HostGuard& guard = runtime.heap.GetReporter().Guard();
  std::string folder = caller.workingFolder;
  const FileAccess beside(runtime.options, guard, folder);
  std::string path = beside.IsAbsolute(written) ? written : beside.FolderOf(std::string(caller.FileName())) + written;
  Result<std::string> source = beside.Read(path);
  if (!source && (path != written || !folder.empty()) && !beside.IsThere(path)) {
    if (Result<std::string> other = ReadSource(runtime.options, guard, written)) {
      source = std::move(other);
      path = written;
      folder.clear();
    }
  }
  if (!source) {
    const Failure failure = source.Propagate();
    caller.sources.Locate(DiagnosticOf(failure), position);
    runtime.heap.GetReporter().Report(failure);
    return 0;
  }
  const Result<sequence::Script*> script =
      NewScript(runtime, {caller.executor, caller.environment, path, *source}, true, folder);
  return script && sequence::Publish(runtime, caller, name, (*script)->AsValue());
}

}  // namespace scriptengine::detail
