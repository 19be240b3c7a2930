// Compiles a script's text into a Script. A compile that fails changes nothing that anyone can see.
#pragma once

#include <string_view>
#include <utility>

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
  const NameMap<bool>* siblings = nullptr;  // See Unit::siblings.
};

// New code on its way into a script. It is prepared first and committed later, so that many scripts can get theirs
// all together or not at all. The caller keeps the script and the code alive.
class Compilation {
 public:
  Compilation(Script& script, CompiledScript& code)
      : script_(script), code_(code), sharedTypes_(code.runtime.heap.GetMemory()) {}

  // Makes the code ready to run, unless the log has failed afterwards.
  void Prepare(const Request& request, CompileLog& log) {
    Runtime& runtime = code_.runtime;
    code_.keepsBody = request.keepsBody;
    const Result<SourceFile> file = code_.sources.Add(request.name, request.source, runtime.options.limits);
    if (!file) return log.Error(kNowhere, file.Propagate());
    WriteBody(*file, request.siblings, log);
    if (!log.Failed() && !code_.executor.Translate(code_.routine)) log.Error(kNowhere, runtime.TakeFailure());
  }

  // No script may run between this and Commit.
  void FindLosses(LossList& losses, Position elsewhere = kNowhere) const {
    if (script_.code) Inheritance(*script_.code, code_).FindLosses(losses, elsewhere);
  }

  // A buffer that scripts share has one type, which the first of them to use it gives it.
  void GiveSharedTypes() {
    for (auto& [buffer, layout] : sharedTypes_) std::swap(buffer->layout, layout);
  }
  // Only after GiveSharedTypes. It goes backwards, since one buffer may be listed under two names.
  void TakeSharedTypesBack() {
    for (auto shared = sharedTypes_.rbegin(); shared != sharedTypes_.rend(); ++shared) {
      std::swap(shared->first->layout, shared->second);
    }
  }

  void Commit() {
    if (script_.code) Inheritance(*script_.code, code_).Apply();
    Install();
  }

  // The same for a script that has had no code.
  void Install() {
    script_.code = &code_;
    if (Monitor* monitor = code_.runtime.monitor) CallVirtual(&Monitor::NoteInstalled, *monitor, code_);
  }

  CompiledScript& Code() const { return code_; }

 private:
  void WriteBody(const SourceFile& file, const NameMap<bool>* siblings, CompileLog& log) {
    Memory& memory = code_.runtime.heap.GetMemory();
    Syntax syntax(memory, file);
    Parser(syntax, log, code_.runtime).Parse();
    Unit unit(script_, code_, syntax, log);
    unit.siblings = siblings;
    if (unit.NeedsTrial() && !log.Stopped()) {
      Body unused(memory);
      unit.isTrial = true;
      Compiler(unit, unused).Compile();
      unit.isTrial = false;
    }
    if (!log.Stopped()) Compiler(unit, code_.body).Compile();
    unit.sharedTypes.ForEach([&](std::string_view, const Meaning& buffer) {
      sharedTypes_.emplace_back(AsVariable(buffer.value), buffer.layout);
    });
  }

  Script& script_;
  CompiledScript& code_;
  Vector<std::pair<Variable*, Layout>> sharedTypes_;
};

// Gives the script new code. The caller keeps the script and the environment alive. A failure has been reported.
// A caller whose script is always a new one says so, and then does not make its host compile what reloads need.
template <bool kMayReload = true>
Result<> Compile(Script& script, const Request& request) {
  Runtime& runtime = *script.runtime;
  Heap& heap = runtime.heap;
  if (script.isCompiling) {
    return heap.GetReporter().Report(
        Fail(ErrorKind::Usage, "a script cannot be reloaded in the middle of its own reload"));
  }
  auto* code = heap.New<CompiledScript>(runtime, request.executor, request.environment);
  if (!code) return heap.GetReporter().Report(heap.GetMemory().Exhausted());
  const Heap::Pin pin(heap, Value::Of(Tag::Userdata, code));
  if (script.code) code->workingFolder = script.code->workingFolder;
  CompileLog log(code->sources, heap.GetReporter(), heap.GetMemory());
  script.isCompiling = true;
  log.Guard([&] {
    Compilation compilation(script, *code);
    compilation.Prepare(request, log);
    if constexpr (kMayReload) {
      LossList losses(request.losses);
      if (!log.Failed()) compilation.FindLosses(losses);
      if (log.Failed() || !losses.Permits(log)) return;
      compilation.Commit();
      compilation.GiveSharedTypes();
      losses.Warn(log);
    } else if (!log.Failed()) {
      compilation.Install();
      compilation.GiveSharedTypes();
    }
  });
  script.isCompiling = false;
  return script.code == code ? Result<>() : log.FirstError();
}

}  // namespace scriptengine::detail::sequence
