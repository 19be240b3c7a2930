// scriptengine disasm.
#include <algorithm>
#include <iostream>

#include "daedalus/runtime/unit.h"
#include "listing.h"
#include "sequence/compile.h"
#include "sources.h"
#include "terminal.h"
#include "workbench.h"

namespace runner {
namespace {

using namespace scriptengine::detail;

AddressNames NamesOfGlobals(Heap& heap) {
  AddressNames names = {{&Runtime::Of(heap), "<runtime>"}};
  heap.ForEach(heap.Globals(), [&](const Value& key, const Value& value) {
    const std::string_view name = static_cast<const String*>(key.object)->View();
    if (const Callee* function = AsTypedFunction(value)) {
      names[function] = name;
    } else if (const Variable* variable = AsVariable(value)) {
      names[variable->bytes] = Join("&", name);
    } else if (value.IsObject()) {
      names[value.object] = name;
    }
  });
  return names;
}

bool ListSequence(scriptengine::Engine& engine, const std::string& file) {
  const auto handle = CompileSequence(engine, file);
  if (!handle) return false;
  // A script lets go of its IR once it has been translated, so compile it again, with its warnings already shown.
  auto& script = *Access::HandleOf(*handle).As<sequence::Script>();
  const sequence::CompiledScript& first = *script.code;
  engine.OnDiagnostic([](const scriptengine::Diagnostic& diagnostic) {
    if (diagnostic.severity == scriptengine::Severity::Error) Show(diagnostic);
  });
  if (!sequence::Compile(script,
                         {first.executor, first.environment, first.FileName(), first.sources.Files()[0].text, true})) {
    return false;
  }
  AddressNames names = NamesOfGlobals(script.runtime->heap);
  names[&script.runtime->state.last] = "&<last result>";
  script.code->buffers.ForEach([&](std::string_view name, const sequence::CompiledScript::Buffer& buffer) {
    names[buffer.variable->bytes] = Join("&", name);
  });
  return List(std::cout, script.code->FileName(), script.code->routine, names);
}

bool ListDaedalus(Workbench& workbench, const std::string& file) {
  const auto module = workbench.CompileDaedalus(file);
  if (!module) return false;
  daedalus::Unit& unit = daedalus::Unit::Current(*Access::HandleOf(*module).As<daedalus::State>());
  AddressNames names = NamesOfGlobals(unit.runtime.heap);
  for (daedalus::Symbol* symbol : unit.symbols.bodies) names[&unit.CodeOf(*symbol)] = symbol->Name();
  return std::all_of(unit.symbols.bodies.begin(), unit.symbols.bodies.end(), [&](daedalus::Symbol* symbol) {
    const bool isMod = symbol->isOverride && !symbol->IsMethod();
    return List(std::cout, Join(isMod ? "override " : "", symbol->Name()), unit.CodeOf(*symbol), names);
  });
}

}  // namespace

int Disassemble(const CommandLine& line) {
  Workbench workbench(line, Show);
  const std::string& file = line.files[0];
  const bool listed =
      workbench && (IsDaedalus(file) ? ListDaedalus(workbench, file) : ListSequence(workbench.GetEngine(), file));
  return listed ? kSuccess : kScriptError;
}

}  // namespace runner
