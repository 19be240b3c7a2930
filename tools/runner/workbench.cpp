// Loads the file that --api names.
#include "workbench.h"

#include "engine/folder_walk.h"
#include "sources.h"
#include "support/files.h"
#include "values/stack_access.h"

namespace runner {
namespace {

using namespace scriptengine;

// The line of an API file for an extern variable or constant.
std::string ApiLineFor(const SymbolInfo& symbol) {
  if (symbol.type == SymbolType::Reference) return symbol.name + ": userdata\n";
  const std::string type = symbol.type == SymbolType::String  ? "string"
                           : symbol.type == SymbolType::Float ? "float"
                                                              : "int";
  if (symbol.kind == SymbolKind::Constant && symbol.arraySize == 0) {
    return symbol.name + ": constant " + (symbol.type == SymbolType::String ? R"(text "")" : type + " 1") + '\n';
  }
  return detail::Join(symbol.name, symbol.kind == SymbolKind::Constant ? ": readonly " : ": variable ", type,
                      symbol.arraySize > 0 ? detail::Join("[", symbol.arraySize, "]") : "", "\n");
}

}  // namespace

Workbench::Workbench(const CommandLine& line, const std::function<void(const Diagnostic&)>& handler)
    : engine_(line.options) {
  // Only a program can show that the API file names a class which nobody declares. The errors that follow from a wrong
  // API file would hide their cause.
  engine_.OnDiagnostic([this, handler, api = line.api](const Diagnostic& diagnostic) {
    const bool isInApi = !api.empty() && diagnostic.file == api;
    if (isInApi && diagnostic.severity == Severity::Error) isApiWrong_ = true;
    if (isInApi || !isApiWrong_) handler(diagnostic);
  });
  if (line.api.empty()) {
    engine_.OpenStandard();
  } else if (IsDaedalus(line.api)) {
    ready_ = ReadDeclarations(line.api);
  } else {
    detail::HostGuard guard;
    const Result<std::string> text = detail::ReadSource(line.options, guard, line.api);
    if (!text) handler(text.Error());
    api::ClearGlobals(engine_);
    ready_ = text && api::ReadApi(engine_, store_, *text, line.api);
  }
}

Result<Module> Workbench::CompileDaedalus(const std::string& file) {
  return engine_.CompileDaedalusFile(file, moduleOptions_);
}

Result<Module> Workbench::DeclareApi(const std::string& file) {
  return engine_.CompileDaedalus("", file, moduleOptions_);
}

// An API file that was written after the host had compiled this folder lists its scripts. They make way for the files.
bool Workbench::CompileFolder(const std::string& folder) {
  using namespace detail;
  Heap& heap = StackAccess::HeapOf(engine_.MainStack());
  const Options& options = Runtime::Of(heap).options;
  const FolderWalk walk(FileAccess(options, heap.GetReporter().Guard()), options, folder, ".seq");
  for (const FolderWalk::File& file : walk.files) {
    if (RoleOf(heap.RawGet(heap.Globals(), file.name)) == Role::EntryPoint)
      heap.SetField(heap.Globals(), file.name, {});
  }
  return static_cast<bool>(engine_.CompileFolder(folder));
}

// Daedalus programs get the file itself, in an empty environment. Sequence scripts get its externs as globals, and the
// standard functions, which such a file has no way to list.
bool Workbench::ReadDeclarations(const std::string& file) {
  Result<Module> declared = engine_.CompileDaedalus("", file, {kGlobalsIndex, file});
  if (!declared) return false;
  engine_.OpenStandard();
  std::string variables;
  for (const SymbolInfo& symbol : declared->Symbols()) {
    if (!symbol.external) continue;
    if (symbol.kind != SymbolKind::Function) {
      variables += ApiLineFor(symbol);
      engine_.MainStack().PushNil();  // It hides a standard function of that name.
      engine_.MainStack().SetGlobal(symbol.name);
    } else if (!declared->Export(symbol.number)) {
      return false;
    }
  }
  engine_.MainStack().NewTable();
  moduleOptions_ = {engine_.MainStack().GetTop(), file};
  return api::ReadApi(engine_, store_, variables, file);
}

}  // namespace runner
