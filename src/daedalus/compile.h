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

// The tree of a body whose syntax is known to be right.
inline Node& ParseBody(const Unit& unit, const Symbol& owner, Pool<Node>& nodes, StackGauge& gauge) {
  return Parser(unit.sources.FileAt(owner.body), owner.body, nodes, gauge, nullptr, unit.runtime.options.limits.nesting)
      .Block();
}

class CompiledUnit final : public Unit {
 public:
  using Unit::Unit;

  bool Build(Routine& routine, Body& body) override {
    Code& code = static_cast<Code&>(routine);
    Symbol& owner = *code.symbol;
    Pool<Node> nodes(state.GetMemory());
    Checker checker(*this, nodes, nullptr, nullptr);
    Node& block = owner.external ? Forwarding(owner, nodes) : ParseBody(*this, owner, nodes, checker.gauge);
    if (!checker.Body(owner, block)) return runtime.Fail(checker.gauge.Refusal()), false;
    KeptLocals::Mark(owner, block, state.GetMemory());
    if (!FurnishLocals(owner, BodyCode::IsGuarded(owner, block))) return runtime.OutOfMemory(), false;
    BodyCode::Build(*this, code, block, body);
    return !runtime.state.failed;
  }

 private:
  bool FurnishLocals(Symbol& owner, bool guarded) {
    for (Symbol& local : Inside(owner)) {
      if (local.inMemory && !state.Furnish(local)) return false;
    }
    if (!guarded || owner.guarded) return true;
    if (!state.Furnish(owner)) return false;
    guards.push_back(&CellOf(owner));
    return owner.guarded = true;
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
  static Result<> Compile(State& state, std::optional<std::string_view> text) {
    Heap& heap = state.runtime.heap;
    if (state.reloading) {
      return heap.GetReporter().Report(Fail(ErrorKind::Usage, "the module is already being reloaded"));
    }
    heap.Step();
    auto* unit = heap.New<CompiledUnit>(state);
    if (!unit) return heap.GetReporter().Report(heap.GetMemory().Exhausted());
    const Heap::Pin pin(heap, Value::Of(Tag::Userdata, unit));
    state.reloading = true;
    Result<> result = Compiler(*unit).Run(text);
    state.reloading = false;
    return result;
  }

 private:
  explicit Compiler(Unit& unit)
      : unit_(unit),
        state_(unit.state),
        previous_(static_cast<const Unit*>(state_.current)),
        log_(unit.sources, unit.runtime.heap.GetReporter(), state_.GetMemory()),
        nodes_(state_.GetMemory()),
        imports_(unit, log_),
        checker_(unit, nodes_, &imports_, &log_) {}

  Result<> Run(std::optional<std::string_view> text) {
    Vector<SourceFile> files(state_.GetMemory());
    SourceReader reader(unit_.runtime.options, unit_.runtime.heap.GetReporter().Guard(), unit_.sources, log_, files);
    if (state_.api->length > 0) reader.Read(std::string(state_.api->View()));
    const std::size_t apiFiles = files.size();
    text ? reader.Add(state_.name->View(), *text) : reader.Read(std::string(state_.name->View()));
    if (!log_.Failed()) Declare(files, apiFiles);
    if (!log_.Stopped() && unit_.thisSymbol) Check();
    if (!log_.Failed()) Install();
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
    for (std::size_t index = 0; index < files.size(); ++index) {
      imports_.standsIn = index < apiFiles;
      DeclarationParser(files[index], unit_, previous_, nodes_, checker_, imports_, log_).File();
    }
    checker_.declaring = imports_.standsIn = false;
  }

  void Check() {
    for (Symbol* symbol : unit_.declared) {
      if (!symbol->HasBody() || log_.Stopped()) continue;
      nodes_.Reset();
      if (checker_.Body(*symbol, ParseBody(unit_, *symbol, nodes_, checker_.gauge))) continue;
      log_.Error(symbol->position, checker_.gauge.Refusal());
    }
  }

  void Install() {
    std::optional<Inheritance> inheritance;
    if (previous_) {
      inheritance.emplace(*previous_, unit_, log_).Classes();
      inheritance->Variables();
      std::sort(unit_.numbered.begin(), unit_.numbered.end(),
                [](const Symbol* left, const Symbol* right) { return left->number < right->number; });
    }
    for (Symbol* symbol : unit_.declared) {
      if (symbol->kind == Kind::Constant && symbol->changes && !state_.Furnish(*symbol)) log_.OutOfMemory();
    }
    if (log_.Failed()) return;
    if (inheritance) state_.bound = std::move(inheritance->bound);
    state_.current = &unit_;
    Entry::UnlinkAll(state_);
  }

  Unit& unit_;
  State& state_;
  const Unit* previous_;
  CompileLog log_;
  Pool<Node> nodes_;
  Imports imports_;
  Checker checker_;
};

}  // namespace scriptengine::detail::daedalus
