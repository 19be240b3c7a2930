// Wraps the engine's work for Compile_pp. After a failure it reads the calling script, to see what becomes of the 0.
#include "untested_compiles.h"

#include <algorithm>
#include <initializer_list>

#include "engine/script_files.h"
#include "sequence/builtin.h"
#include "sequence/parser.h"
#include "values/stack_access.h"

namespace runner {
namespace {

using namespace scriptengine::detail;
using namespace scriptengine::detail::sequence;

decltype(&CompileAndName) engineCompile = nullptr;
bool untestedFailure = false;

bool Calls(const Syntax& syntax, const Node& call, std::initializer_list<BuiltinId> builtins) {
  return std::any_of(builtins.begin(), builtins.end(),
                     [&](BuiltinId id) { return syntax.Spelling(call) == FormOf(id).name; });
}

// Whether the call at that position is an argument, or the statements after it read the last result before they can
// change it or go elsewhere.
bool IsTested(const Syntax& syntax, Position position) {
  using Id = BuiltinId;
  const Node* statement = syntax.nodes.data();
  const Node* end = statement + syntax.nodes.size();
  while (statement != end && statement->position != position) statement = statement->Next();
  if (statement == end) return true;
  while ((statement = statement->Next()) != end) {
    if (statement->kind != NodeKind::Call || Calls(syntax, *statement, {Id::Print, Id::Set, Id::Copy, Id::Declare})) {
      continue;
    }
    return Calls(syntax, *statement,
                 {Id::JumpIfZero, Id::JumpIfNotZero, Id::ReturnIfZero, Id::ReturnIfNotZero, Id::SaveResult});
  }
  return false;
}

int CompileAndNote(CompiledScript& caller, Position position, const char* path, std::size_t pathLength,
                   const char* name, std::size_t nameLength) {
  if (engineCompile(caller, position, path, pathLength, name, nameLength)) return 1;
  Memory& memory = caller.runtime.heap.GetMemory();
  Reporter silent;  // The script's warnings have been shown once.
  silent.SetHandler([](const scriptengine::Diagnostic&) {});
  CompileLog log(caller.sources, silent, memory);
  Syntax syntax(memory, caller.sources.Files()[0]);
  Parser(syntax, log, caller.runtime).Parse();
  untestedFailure |= log.Failed() || !IsTested(syntax, position);
  return 0;
}

}  // namespace

void NoteUntestedCompiles(scriptengine::Engine& engine) {
  Heap& heap = StackAccess::HeapOf(engine.MainStack());
  auto& builtin = *static_cast<Builtin*>(heap.RawGet(heap.Globals(), FormOf(BuiltinId::Compile).name).object);
  // Naming the function itself would compile the whole front end once more in this file.
  engineCompile = reinterpret_cast<decltype(engineCompile)>(builtin.helper->address);
  builtin.helper = &Helper<CompileAndNote>();
}

bool UntestedCompileFailed() { return untestedFailure; }

}  // namespace runner
