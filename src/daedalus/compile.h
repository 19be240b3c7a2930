// Compiles a module. This is the only file that knows all five parts of the front end:
//
//   syntax/   reads the files and parses them,
//   check/    declares the symbols and checks every body,
//   symbols/  holds what that finds,
//   code/     turns a body into IR when it is first called,
//   runtime/  is what that code and the host work on.
//
// In syntax/, check/ and code/, a folder edition2/ holds what only that edition does.
//
// A compile that fails changes nothing that anyone can see.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

#include "daedalus/check/checker.h"
#include "daedalus/check/declarer.h"
#include "daedalus/check/edition2/declarer.h"
#include "daedalus/code/body_code.h"
#include "daedalus/code/edition2/body_code.h"
#include "daedalus/code/lean_entry_code.h"
#include "daedalus/runtime/migration/migration.h"
#include "daedalus/syntax/file_parser.h"
#include "daedalus/syntax/source_list.h"
#include "ir/opt/optimiser.h"
#include "ir/reference_lowering.h"
#include "support/optional.h"

namespace scriptengine::detail::daedalus {

// A Unit that can make its own code. It is a class of its own, so that runtime/ need not include the compiler.
class CompiledUnit final : public Unit, private opt::BodySource {
 public:
  using Unit::Unit;

  bool Build(Routine& routine, Body& body) override {
    Code& code = static_cast<Code&>(routine);
    if (!(code.hostSignature ? WriteLeanEntry(code, body) : WriteAndOptimise(code, body))) return false;
    ReferenceLowering::Run(body, runtime);
    return !runtime.state.failed;
  }

  void CatchUp(Task& task) override {
    runtime.Guarding([&] { CatchUpWithReload(task); });
  }

 private:
  bool WriteAndOptimise(Code& code, Body& body) {
    if (!Write(code, body)) return false;
    if (state.optimises && opt::IsWorthOptimising(code, body)) opt::Optimise(code, body, *this);
    return true;
  }

  bool WriteLeanEntry(Code& entry, Body& body) {
    Body function(state.GetMemory());
    if (!WriteAndOptimise(CodeOf(*entry.symbol), function)) return false;
    entry.mayHaveShortcut =
        state.optimises && function.code.size() <= opt::kLongestBody && LeanEntryCode::MayHaveShortcut(function);
    LeanEntryCode::Build(*this, entry, function, body);
    if (entry.isShortcut) opt::NumberValues(entry, body);
    return true;
  }

  // The call may never be made, so what keeps its function from being written is no error yet.
  bool WriteForInlining(Routine& routine, Body& body) override {
    if (Write(routine, body)) return true;
    runtime.TakeFailure();
    return false;
  }

  // False leaves a failure pending.
  bool Write(Routine& routine, Body& body) {
    Code& code = static_cast<Code&>(routine);
    body.Reserve();
    CheckContext checking(*this, nullptr, nullptr);
    Checker checker(checking);
    if (Node* block = checker.Check(*code.symbol)) {
      const BodySummary summary = checker.Summarise(*code.symbol, *block);
      if (runtime.state.failed) return false;
      if (code.symbol->isEdition2) {
        edition2::BodyCode::Build(*this, summary, body);
      } else if (AllocateLocals(*code.symbol, summary.mayBeReentered)) {
        BodyCode::Build(*this, code, summary, body);
      }
    } else {
      runtime.Fail(checking.resources.Refusal());
    }
    return !runtime.state.failed;
  }
};

class Compiler {
 public:
  // Gives the module new code: from its files or, if there is `text`, with that in place of its main file. The caller
  // keeps the module alive. A failure has been reported.
  static Result<> Compile(State& state, Optional<std::string_view> text, Losses losses) {
    return WithNewUnit(state, [&](Unit& unit) -> Result<> {
      Compiler compiler(unit, nullptr);
      compiler.log_.Guard([&] {
        compiler.ReadAndCheck(text);
        if (!compiler.log_.Failed()) compiler.Install(losses);
      });
      if (state.current != &unit) return compiler.log_.FirstError();
      if (Monitor* monitor = unit.runtime.monitor) CallVirtual(&Monitor::NoteInstalled, *monitor, unit);
      return {};
    });
  }

  // Compiles the text of the current compile again, so that its names have the numbers that they have in `numbers`. The
  // caller keeps the new unit alive, and installs it. A failure has been reported.
  static Result<> Renumber(Unit& unit, const SymbolTable& numbers) {
    Compiler compiler(unit, nullptr);
    compiler.log_.showsWarnings = false;  // The host has seen them.
    compiler.log_.Guard([&] {
      compiler.CopySources();
      compiler.Check(&numbers);
    });
    if (compiler.log_.Failed()) return compiler.log_.FirstError();
    return {};
  }

  // For tools. It reports the same errors, but leaves the module as it is. It gives the Unit even if there were errors,
  // with all the symbols that could be declared. The observer's symbols live as long as that. None of its code may run.
  static Result<Handle> Analyse(State& state, Optional<std::string_view> text, NameObserver& observer) {
    Handle handle;
    const Result<> made = WithNewUnit(state, [&](Unit& unit) -> Result<> {
      Compiler compiler(unit, &observer);
      compiler.log_.Guard([&] {
        handle = state.runtime.heap.Hold(Value::Of(Tag::Userdata, &unit));
        compiler.ReadAndCheck(text);
      });
      if (handle.Owner()) return {};
      return compiler.log_.FirstError();
    });
    if (!made) return made.Propagate();
    return handle;
  }

 private:
  template <class Work>
  static Result<> WithNewUnit(State& state, const Work& work) {
    Heap& heap = state.runtime.heap;
    if (state.isBusy) {
      return heap.GetReporter().Report(Fail(ErrorKind::Usage, "the module is already being reloaded, saved or loaded"));
    }
    heap.Step();
    auto* unit = heap.New<CompiledUnit>(state);
    if (!unit) return heap.GetReporter().Report(heap.GetMemory().Exhausted());
    const Heap::Pin pin(heap, Value::Of(Tag::Userdata, unit));
    const BusyScope busy(state);
    return work(*unit);
  }

  Compiler(Unit& unit, NameObserver* observer)
      : unit_(unit),
        state_(unit.state),
        previous_(static_cast<const Unit*>(state_.current)),
        log_(unit.sources, unit.runtime.heap.GetReporter(), state_.GetMemory()),
        imports_(unit, log_),
        context_(unit, &imports_, &log_) {
    context_.names.observer = observer;
  }

  void ReadAndCheck(Optional<std::string_view> text) {
    Read(text);
    Check(previous_ ? &previous_->symbols : nullptr);
  }

  void Check(const SymbolTable* numbers) {
    if (log_.Failed()) return;
    Declare(numbers);
    CheckBodies();
    for (Symbol* symbol : unit_.symbols.declared) {
      if (symbol->kind == Kind::Constant && symbol->changes && !log_.Failed() && !EnsureCell(state_, *symbol))
        log_.OutOfMemory();
    }
    Monitor* monitor = unit_.runtime.monitor;
    if (monitor && !log_.Failed()) CallVirtual(&Monitor::AddModule, *monitor, unit_);
  }

  // They get the same positions.
  void CopySources() {
    for (const SourceFile& file : previous_->sources.Files()) {
      const Result<SourceFile> copy = unit_.sources.AddCopy(file);
      if (!copy) return log_.Error(kNowhere, copy.Propagate());
      if (file.name.data() == previous_->mainFile.data()) unit_.mainFile = copy->name;
    }
    for (const SourceFile& file : previous_->programFiles)
      unit_.programFiles.push_back(unit_.sources.FileAt(file.start));
    unit_.apiFiles = previous_->apiFiles;
    unit_.workingFolder = previous_->workingFolder;
  }

  void Read(Optional<std::string_view> text) {
    const Options& options = unit_.runtime.options;
    HostGuard& guard = unit_.runtime.heap.GetReporter().Guard();
    // A reload reads the same files, wherever the host has moved to since.
    if (previous_) {
      unit_.workingFolder = previous_->workingFolder;
    } else if (state_.isFile || state_.api->length > 0) {
      unit_.workingFolder = FileAccess(options, guard).WorkingFolder();
    }
    SourceReader reader(options, guard, unit_.sources, log_, unit_.programFiles, unit_.workingFolder);
    if (state_.api->length > 0) reader.Read(std::string(state_.api->View()));
    unit_.apiFiles = unit_.programFiles.size();
    const std::size_t main = unit_.sources.Files().size();
    if (text) {
      reader.Add(state_.name->View(), *text);
    } else {
      reader.Read(std::string(state_.name->View()));
    }
    if (main < unit_.sources.Files().size()) unit_.mainFile = unit_.sources.Files()[main].name;
  }

  // `numbers` has those that the names have had, or is null.
  void Declare(const SymbolTable* numbers) {
    const Vector<SourceFile>& files = unit_.programFiles;
    const std::size_t apiFiles = unit_.apiFiles;
    SymbolTable& symbols = unit_.symbols;
    std::optional<KnownNumbers> known;
    if (numbers) known.emplace(*numbers, state_.GetMemory());
    Numbering numbering(symbols, known ? &*known : nullptr);
    Declarer declarer(context_, imports_, numbering);
    edition2::Declarer declarer2(context_, imports_, numbering);
    Pool<Node> nodes(state_.GetMemory());
    const ParseContext parsing = {nodes, context_.resources, context_.names, unit_.runtime.options, &log_};
    context_.isDeclaring = true;
    std::size_t apiSymbols = 0;
    if (apiFiles > 0) imports_.apiEnd = files[apiFiles - 1].start + Count(files[apiFiles - 1].text) + 1;
    for (std::size_t index = 0; index < files.size(); ++index) {
      const Optional<EditionLine> line = ReadEditionLine(files[index], parsing);
      if (!line) {
        context_.isIncomplete = true;
      } else if (line->edition == Edition::Classic) {
        FileParser(files[index], line->rest, parsing, declarer).File();
      } else {
        declarer2.File(files[index], line->rest);
      }
      if (index < apiFiles) apiSymbols = symbols.declared.size();
    }
    context_.isDeclaring = false;
    declarer.ResolveLateClasses(symbols.declared.size() > apiSymbols);
    if (numbers) symbols.SortByNumber();
    declarer2.ResolveAll();
    if (numbers && !log_.Failed()) RequireDistinctNumbers();
  }

  // One old name can be claimed twice only if it was moved between files and copied too.
  void RequireDistinctNumbers() {
    const Vector<Symbol*>& all = unit_.symbols.AllNumbered();
    const auto* clash = std::adjacent_find(all.begin(), all.end(),
                                           [](const Symbol* a, const Symbol* b) { return a->number == b->number; });
    if (clash == all.end()) return;
    log_.Error(clash[1]->position,
               Join("both this ", Quote(clash[1]->Name()), " and ", Quote(clash[0]->Name()), ", at ",
                    context_.PlaceOf(*clash[0]), ", would take the place of one old name; rename one of them"));
  }

  void CheckBodies() {
    Checker checker(context_);
    for (Symbol* symbol : unit_.symbols.bodies) {
      if (!symbol->HasBody() || log_.Stopped()) continue;
      Node* block = checker.Check(*symbol);
      if (!block) {
        log_.Error(symbol->position, context_.resources.Refusal());
      } else if (symbol->isTask && !log_.Failed()) {
        checker.PlanTask(*symbol, *block);
      } else if (symbol->first && !log_.Failed()) {
        checker.FindKeptLocals(*symbol, *block);
      }
    }
    context_.ranges.Conclude();
  }

  // Makes this the module's current compile, unless that fails.
  void Install(Losses policy) {
    state_.seesHostClasses = state_.seesHostClasses || unit_.symbols.hosts.hasClasses;
    if (!previous_) {
      state_.current = &unit_;
      return;
    }
    LossList losses(policy, "reload", kCureForLosses);
    Migration migration(*previous_, unit_, log_, losses);
    migration.PlanReload();
    if (log_.Failed() || !losses.Permits(log_)) return;
    migration.Commit();
    migration.Conclude();
    losses.Warn(log_);
  }

  Unit& unit_;
  State& state_;
  const Unit* previous_;
  CompileLog log_;
  Imports imports_;
  CheckContext context_;
};

}  // namespace scriptengine::detail::daedalus
