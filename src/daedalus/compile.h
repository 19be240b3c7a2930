// Compiles a module: reads its files, declares all their symbols, then checks all their bodies. A compile that fails
// changes nothing that anyone can see.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

#include "daedalus/body_code.h"
#include "daedalus/declarations.h"
#include "daedalus/reload.h"
#include "daedalus/source_list.h"

namespace scriptengine::detail::daedalus {

// The tree of a body whose syntax is known to be right. The checker is then inside that body.
inline Node& ParseBody(const Unit& unit, Symbol& owner, Pool<Node>& nodes, Checker& checker) {
  checker.names.Enter(&owner);
  const SourceFile& file = unit.sources.FileAt(owner.body);
  return Parser(file, owner.body, nodes, checker.gauge, checker.names, nullptr, unit.runtime.options).Block();
}

class CompiledUnit final : public Unit {
 public:
  using Unit::Unit;

  bool Build(Routine& routine, Body& body) override {
    Code& code = static_cast<Code&>(routine);
    Symbol& owner = *code.symbol;
    Pool<Node> nodes(state.GetMemory());
    Checker checker(*this, nodes, nullptr, nullptr);
    if (owner.external) checker.names.Enter(&owner);
    Node& block = owner.external ? Forwarding(owner, nodes) : ParseBody(*this, owner, nodes, checker);
    if (!checker.Body(block)) return runtime.Fail(checker.gauge.Refusal()), false;
    KeptLocals::Mark(owner, block, state.GetMemory());
    if (!FurnishLocals(owner, BodyCode::IsGuarded(owner, block))) return runtime.OutOfMemory(), false;
    BodyCode::Build(*this, code, block, body);
    return !runtime.state.failed;
  }

 private:
  bool FurnishLocals(Symbol& owner, bool guarded) {
    for (Symbol& local : Inside(owner)) {
      if (local.inMemory && !FurnishShared(local)) return false;
    }
    if (!guarded || owner.guarded) return true;
    if (!FurnishShared(owner)) return false;
    guards.push_back(&CellOf(owner));
    return owner.guarded = true;
  }

  // A run that began before a reload may be the first to call a function. Its new code must find the same cells.
  bool FurnishShared(Symbol& symbol) {
    Symbol* heir = symbol.object ? nullptr : Current(state).Numbered(symbol.number);
    if (!heir || !SameStorage(*heir, symbol)) return state.Furnish(symbol);
    if (!state.Furnish(*heir)) return false;
    symbol.object = heir->object;
    return true;
  }

  // A body that calls an external with its own parameters, for a host that calls one as it would any function.
  static Node& Forwarding(const Symbol& function, Pool<Node>& nodes) {
    const auto make = [&](Form form, const Symbol& named) -> Node& {
      Node& node = nodes.New();
      node.form = form;
      node.text = named.Name();
      node.position = named.position;
      return node;
    };
    Node& statement = make(function.type == DataType::Void ? Form::Evaluate : Form::Return, function);
    statement.first = &make(Form::Call, function);
    Node** tail = &statement.first->first;
    for (const Symbol& parameter : Inside(function)) tail = &(*tail = &make(Form::Access, parameter))->next;
    return statement;
  }
};

class Compiler {
 public:
  // Gives the module new code, from its files or, if there is `text`, with that in place of its main file. The caller
  // keeps the module alive. A failure has been reported.
  static Result<> Compile(State& state, std::optional<std::string_view> text, Losses losses) {
    Heap& heap = state.runtime.heap;
    if (state.reloading) {
      return heap.GetReporter().Report(Fail(ErrorKind::Usage, "the module is already being reloaded"));
    }
    heap.Step();
    auto* unit = heap.New<CompiledUnit>(state);
    if (!unit) return heap.GetReporter().Report(heap.GetMemory().Exhausted());
    const Heap::Pin pin(heap, Value::Of(Tag::Userdata, unit));
    state.reloading = true;
    Result<> result = Compiler(*unit, losses).Run(text);
    state.reloading = false;
    return result;
  }

 private:
  Compiler(Unit& unit, Losses losses)
      : unit_(unit),
        state_(unit.state),
        previous_(static_cast<const Unit*>(state_.current)),
        log_(unit.sources, unit.runtime.heap.GetReporter(), state_.GetMemory()),
        losses_(losses),
        nodes_(state_.GetMemory()),
        imports_(unit, log_),
        checker_(unit, nodes_, &imports_, &log_) {}

  Result<> Run(std::optional<std::string_view> text) {
    log_.Guard([&] {
      Vector<SourceFile> files(state_.GetMemory());
      HostGuard& guard = unit_.runtime.heap.GetReporter().Guard();
      // A reload reads the same files, wherever the host has moved to since.
      if (previous_) {
        unit_.workingFolder = previous_->workingFolder;
      } else if (state_.isFile || state_.api->length > 0) {
        unit_.workingFolder = FileAccess(unit_.runtime.options, guard).WorkingFolder();
      }
      SourceReader reader(unit_.runtime.options, guard, unit_.sources, log_, files, unit_.workingFolder);
      if (state_.api->length > 0) reader.Read(std::string(state_.api->View()));
      const std::size_t apiFiles = files.size();
      text ? reader.Add(state_.name->View(), *text) : reader.Read(std::string(state_.name->View()));
      if (!log_.Failed()) Declare(files, apiFiles);
      if (!log_.Stopped() && unit_.thisSymbol) Check();
      if (!log_.Failed()) Install();
    });
    if (state_.current == &unit_) return {};
    return log_.FirstError();
  }

  void Declare(const Vector<SourceFile>& files, std::size_t apiFiles) {
    Symbol& self = *(unit_.thisSymbol = &unit_.NewSymbol(Kind::Variable, "this", kNowhere));
    self.type = DataType::Reference;
    self.number = 1;
    unit_.numbered.push_back(&self);
    unit_.lastNumber = previous_ ? previous_->lastNumber : self.number;
    if (!state_.Furnish(self)) log_.OutOfMemory();
    checker_.declaring = true;
    Vector<LateClass> lateClasses(state_.GetMemory());
    std::size_t apiSymbols = 0;
    for (std::size_t index = 0; index < files.size(); ++index) {
      imports_.standsIn = index < apiFiles;
      DeclarationParser(files[index], unit_, previous_, nodes_, checker_, imports_, lateClasses, log_).File();
      if (index < apiFiles) apiSymbols = unit_.declared.size();
    }
    checker_.declaring = imports_.standsIn = false;
    for (const LateClass& late : lateClasses) Resolve(late, unit_.declared.size() > apiSymbols);
  }

  // An API file that is compiled without a program cannot know the classes, so any instance will do.
  void Resolve(const LateClass& late, bool hasProgram) {
    Symbol* ofClass = unit_.Global(late.name);
    if (ofClass && ofClass->kind == Kind::Class) return void(late.symbol->ofClass = ofClass);
    if (!ofClass && !hasProgram) return;
    late.symbol->type = DataType::Mistake;
    if (log_.Stopped() || checker_.incomplete || !checker_.names.FirstMissOfType(late.name, false)) return;
    log_.Error(late.position, Join(Quote(late.name), " is not a class that the program declares"));
  }

  void Check() {
    for (Symbol* symbol : unit_.declared) {
      if (!symbol->HasBody() || log_.Stopped()) continue;
      nodes_.Reset();
      Node& block = ParseBody(unit_, *symbol, nodes_, checker_);
      if (!checker_.Body(block)) log_.Error(symbol->position, checker_.gauge.Refusal());
      // The next reload must know which locals keep a value, even if this code never runs.
      if (previous_ && !log_.Failed()) KeptLocals::Mark(*symbol, block, state_.GetMemory());
    }
    checker_.misfits.Conclude();
  }

  void Install() {
    for (Symbol* symbol : unit_.declared) {
      if (symbol->kind == Kind::Constant && symbol->changes && !state_.Furnish(*symbol)) return log_.OutOfMemory();
    }
    if (!previous_) return void(state_.current = log_.Failed() ? nullptr : &unit_);
    std::sort(unit_.numbered.begin(), unit_.numbered.end(),
              [](const Symbol* left, const Symbol* right) { return left->number < right->number; });
    Inheritance inheritance(*previous_, unit_, log_, losses_);
    inheritance.Classes();
    if (!log_.Failed()) inheritance.Variables();
    if (log_.Failed() || !losses_.Permits(log_)) return;
    inheritance.Commit();
    state_.current = &unit_;
    Entry::UnlinkAll(*previous_);
    losses_.Warn(log_);
  }

  Unit& unit_;
  State& state_;
  const Unit* previous_;
  CompileLog log_;
  LossList losses_;
  Pool<Node> nodes_;
  Imports imports_;
  Checker checker_;
};

}  // namespace scriptengine::detail::daedalus
