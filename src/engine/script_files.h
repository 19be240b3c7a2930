// Makes new scripts, from text for the host and from files for Compile_pp.
#pragma once

#include <string>
#include <string_view>

#include "sequence/compile.h"
#include "sequence/helpers.h"
#include "support/files.h"

namespace scriptengine::detail {

// A failure has been reported. Nothing keeps the script alive.
inline Result<sequence::Script*> NewScript(Runtime& runtime, const sequence::Request& request, bool isFile) {
  Heap& heap = runtime.heap;
  const Heap::Pin environment(heap, Value::Of(Tag::Table, request.environment));
  heap.Step();
  auto* script = heap.New<sequence::Script>(runtime);
  if (!script) return heap.GetReporter().Report(heap.GetMemory().Exhausted());
  const Heap::Pin pin(heap, script->AsValue());
  script->isFile = isFile;
  const Result<> compiled = sequence::Compile(*script, request);
  if (!compiled) return compiled.Propagate();
  return script;
}

// Compile_pp. A file that is missing or wrong does not fail the run: that is reported, and the result is 0.
inline int CompileAndName(sequence::CompiledScript& caller, Position position, const char* pathCharacters,
                          std::size_t pathLength, const char* nameCharacters, std::size_t nameLength) {
  Runtime& runtime = caller.runtime;
  const std::string name(sequence::TextAt(nameCharacters, nameLength));
  const std::string written = WithPlainSeparators(sequence::TextAt(pathCharacters, pathLength));
  std::string path = IsAbsolute(written) ? written : Join(FolderOf(caller.FileName()), written);
  Result<std::string> source = ReadSource(runtime.options, runtime.heap.GetReporter().Guard(), path);
  if (!source && path != written) {
    if (Result<std::string> other = ReadSource(runtime.options, runtime.heap.GetReporter().Guard(), written)) {
      source = std::move(other);
      path = written;
    }
  }
  if (!source) {
    const Failure failure = source.Propagate();
    caller.sources.Locate(DiagnosticOf(failure), position);
    return runtime.heap.GetReporter().Report(failure), 0;
  }
  const Result<sequence::Script*> script =
      NewScript(runtime, {caller.executor, caller.environment, path, *source}, true);
  return script && sequence::Publish(runtime, caller, name, (*script)->AsValue());
}

}  // namespace scriptengine::detail
