// Compiles a script's text into a Script. A compile that fails changes nothing that anyone can see.
#pragma once

#include <string_view>

#include "sequence/builtin_calls.h"
#include "sequence/parser.h"
#include "sequence/reload.h"

namespace scriptengine::detail::sequence {

struct Request {
  Executor& executor;
  Table* environment;
  std::string_view name;
  std::string_view source;
  bool keepsBody = false;  // For a listing.
  Losses losses = Losses::Refuse;
};

// Makes the code ready to run, and then gives it to the script unless that would lose a value.
inline void CompileInto(Script& script, CompiledScript& code, const SourceFile& file, CompileLog& log, Losses policy) {
  Runtime& runtime = code.runtime;
  Memory& memory = runtime.heap.GetMemory();
  NameMap<Meaning> sharedTypes(memory);
  {
    Syntax syntax(memory, file);
    Parser(syntax, log, runtime).Parse();
    Unit unit(script, code, syntax, log);
    if (unit.NeedsTrial() && !log.Stopped()) {
      Body unused(memory);
      unit.isTrial = true;
      Compiler(unit, unused).Compile();
      unit.isTrial = false;
    }
    if (!log.Stopped()) Compiler(unit, code.body).Compile();
    sharedTypes = std::move(unit.sharedTypes);
  }
  if (!log.Failed() && !code.executor.Translate(code.routine)) log.Error(kNowhere, runtime.TakeFailure());
  LossList losses(policy);
  if (!log.Failed() && script.code) Inheritance(*script.code, code).FindLosses(losses);
  if (log.Failed() || !losses.Permits(log)) return;

  if (script.code) Inheritance(*script.code, code).Apply();
  // A buffer that scripts share has one type, which the first of them to use it gives it.
  sharedTypes.ForEach(
      [](std::string_view, const Meaning& buffer) { AsVariable(buffer.value)->layout = buffer.layout; });
  script.code = &code;
  losses.Warn(log);
}

// Gives the script new code. The caller keeps the script and the environment alive. A failure has been reported.
inline Result<> Compile(Script& script, const Request& request) {
  Runtime& runtime = *script.runtime;
  Heap& heap = runtime.heap;
  if (script.isCompiling) {
    return heap.GetReporter().Report(
        Fail(ErrorKind::Usage, "a script cannot be reloaded in the middle of its own reload"));
  }
  auto* code = heap.New<CompiledScript>(runtime, request.executor, request.environment);
  if (!code) return heap.GetReporter().Report(heap.GetMemory().Exhausted());
  const Heap::Pin pin(heap, Value::Of(Tag::Userdata, code));
  code->keepsBody = request.keepsBody;
  if (script.code) code->workingFolder = script.code->workingFolder;
  CompileLog log(code->sources, heap.GetReporter(), heap.GetMemory());
  script.isCompiling = true;
  log.Guard([&] {
    const Result<SourceFile> file = code->sources.Add(request.name, request.source, runtime.options.limits);
    file ? CompileInto(script, *code, *file, log, request.losses) : log.Error(kNowhere, file.Propagate());
  });
  script.isCompiling = false;
  return script.code == code ? Result<>() : log.FirstError();
}

}  // namespace scriptengine::detail::sequence
