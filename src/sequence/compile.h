// Compiles a script's text into a Script. A compile that fails changes nothing that anyone can see.
#pragma once

#include <string_view>

#include "sequence/builtin_calls.h"
#include "sequence/parser.h"

namespace scriptengine::detail::sequence {

struct Request {
  Executor& executor;
  Table* environment;
  std::string_view name;
  std::string_view source;
  bool keepsBody = false;  // For a listing.
  Losses losses = Losses::Refuse;
};

inline void CompileInto(Script& script, CompiledScript& code, const SourceFile& file, CompileLog& log) {
  Memory& memory = code.runtime.heap.GetMemory();
  Syntax syntax(memory, file);
  Parser(syntax, log, code.runtime).Parse();
  Unit unit(script, code, syntax, log);
  if (syntax.hasBareBuffer && !log.Stopped()) {
    Body unused(memory);
    unit.isTrial = true;
    Compiler(unit, unused).Compile();
    unit.isTrial = false;
  }
  if (!log.Stopped()) Compiler(unit, code.body).Compile();
}

// Gives the script new code. The caller keeps the script and the environment alive. A failure has been reported.
inline Result<> Compile(Script& script, const Request& request) {
  Runtime& runtime = *script.runtime;
  Heap& heap = runtime.heap;
  auto* code = heap.New<CompiledScript>(runtime, request.executor, request.environment);
  if (!code) return heap.GetReporter().Report(heap.GetMemory().Exhausted());
  const Heap::Pin pin(heap, Value::Of(Tag::Userdata, code));
  code->keepsBody = request.keepsBody;
  CompileLog log(code->sources, heap.GetReporter(), heap.GetMemory());
  const Result<SourceFile> file = code->sources.Add(request.name, request.source, runtime.options.limits);
  if (file) {
    CompileInto(script, *code, *file, log);
  } else {
    log.Error(kNowhere, file.Propagate());
  }
  if (!log.Failed() && !request.executor.Translate(code->routine)) log.Error(kNowhere, runtime.TakeFailure());
  if (log.Failed()) return log.FirstError();
  script.code = code;
  return {};
}

}  // namespace scriptengine::detail::sequence
