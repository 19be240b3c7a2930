// Makes a symbol for each declaration in a classic file, locals too. It lays out the classes, and gives the globals
// their cells and the constants their values. All of that happens in the order of the source, as it does in the games.
#pragma once

#include <cstdint>
#include <utility>

#include "daedalus/check/class_layout.h"
#include "daedalus/check/declared_types.h"
#include "daedalus/symbols/numbering.h"

namespace scriptengine::detail::daedalus {

class Declarer final : public DeclarationListener {
 public:
  // The context must have a log. It starts by declaring `this`.
  Declarer(CheckContext& context, Imports& imports, Numbering& numbering)
      : context_(context),
        unit_(context.unit),
        symbols_(context.symbols),
        log_(*context.log),
        imports_(imports),
        numbering_(numbering),
        types_(context),
        layout_(context),
        lateClasses_(unit_.state.GetMemory()) {
    Symbol& self = symbols_.New(Kind::Variable, "this", kNowhere);
    self.type = TypeId::Reference;
    symbols_.thisSymbol = &self;
    numbering.AssignToThis(self);
    GiveCell(self);
  }

  void OnFunction(const FunctionDeclaration& function) override {
    isExtern_ = function.isExtern;
    const DataType result = TypeOf(function.result, true);
    Open(Declare(Kind::Function, function.name, result));
  }

  void OnParametersEnd(bool areWellFormed) override {
    Symbol& function = *owner_;
    inParameters_ = false;
    if (!areWellFormed) {
      function.type = TypeId::Error;
      return;
    }
    for (const Symbol& parameter : Children(function)) {
      if (++function.parameterCount != kMostSlots + 1) continue;
      context_.Error(parameter.position, "a function has at most ", kMostSlots, " parameters");
    }
    if (isExtern_) imports_.Link(function);
  }

  void OnClass(const ClassDeclaration& declaration) override {
    const bool hasBase = !declaration.base.text.empty();
    Symbol* base = hasBase ? types_.Parent(declaration.base, false) : nullptr;
    if (base && !context_.names.Resolve(*base, declaration.base.position)) base = nullptr;
    if (hasBase && !base) context_.isIncomplete = true;  // Its inherited members are unknown.
    Symbol& symbol = Declare(Kind::Class, declaration.name, TypeId::Void);
    if (layout_.GiveShape(symbol)) layout_.Begin(symbol, base);
    Open(symbol);
  }

  void OnInitialiser(const InitialiserDeclaration& initialiser) override {
    if (initialiser.isEitherOrder) {
      // Of the two words, the one that can be a parent is.
      const Word first = initialiser.names[0];
      const Symbol* known = symbols_.Global(first.text);
      if (known && (known->kind == Kind::Class || known->kind == Kind::Prototype)) {
        return Open(DeclareInitialiser(initialiser, initialiser.parent, types_.Parent(first, true)));
      }
    }
    Symbol* parent = types_.Parent(initialiser.parent, true);
    Symbol* last = nullptr;
    for (const Word& name : initialiser.names) {
      if (log_.Stopped()) return;
      last = &DeclareInitialiser(initialiser, name, parent);
    }
    if (last) Open(*last);
  }

  void OnVariable(const VariableDeclaration& variable) override {
    if (!owner_) isExtern_ = variable.isExtern;
    const DataType element = TypeOf(variable.type, false);
    if (owner_ && owner_->kind == Kind::Class) return Member(variable, element);
    if (variable.isConstant) return Constant(variable, element);
    const DataType type = types_.WithSize(element, variable);
    Symbol& symbol = Declare(Kind::Variable, variable.name, type);
    if (inParameters_ && variable.isArray && type != TypeId::Reference) {
      context_.Error(symbol.position, "an array cannot be a parameter");
    }
    if (variable.isExtern) {
      imports_.Link(symbol);
    } else if (!owner_) {
      imports_.RefuseHiding(symbol);
      GiveCell(symbol);
    }
  }

  // Without its class, nothing in the body of a prototype or an instance could be checked.
  void OnBody(Position brace) override {
    if (owner_->kind != Kind::Function && !ClassOf(owner_)) return;
    owner_->body = brace;
    symbols_.bodies.push_back(owner_);
  }

  void OnEnd() override {
    isExtern_ = false;
    owner_ = nullptr;
    inParameters_ = false;
    context_.names.Enter(nullptr);
  }

  void OnSkippedText() override { context_.isIncomplete = true; }

  // After the last file. An API file that is compiled without a program cannot know the classes, so then any instance
  // will do.
  void ResolveLateClasses(bool hasProgram) {
    for (const auto& [symbol, name] : lateClasses_) {
      Symbol* ofClass = symbols_.Global(name.text);
      if (ofClass && ofClass->kind == Kind::Class) {
        context_.names.NoteUse(name, *ofClass);
        if (symbol->type == TypeId::Reference) symbol->type = symbols_.TypeNamedBy(*ofClass);
      } else if (ofClass || hasProgram) {
        symbol->type = TypeId::Error;
        if (log_.Stopped() || context_.isIncomplete || !context_.names.FirstMissOfType(name.text, false)) continue;
        context_.Error(name.position, Quote(name.text), " is not a class that the program declares");
      }
    }
  }

 private:
  // The API file comes before the program, so its externs may name a class that has not been declared yet.
  struct LateClass {
    Symbol* symbol;
    Word name;
  };

  // For the symbol that is declared next.
  DataType TypeOf(Word word, bool isResult) {
    const bool mayBeLate = isExtern_ && imports_.IsInApi(word.position);
    if (!mayBeLate || DeclaredTypes::Basic(word, isResult) != TypeId::Error || symbols_.Global(word.text)) {
      return types_.Named(word, isResult);
    }
    lateClass_ = word;
    return TypeId::Reference;
  }

  // Further declarations belong to this class or body.
  void Open(Symbol& owner) {
    owner_ = &owner;
    tail_ = &owner.first;
    inParameters_ = owner.kind == Kind::Function;
    context_.names.Enter(owner.HasCode() ? &owner : nullptr);
  }

  Symbol& Declare(Kind kind, Word name, DataType type) {
    Symbol& symbol = symbols_.New(kind, name.text, name.position);
    symbol.type = type;
    if (!lateClass_.text.empty()) lateClasses_.push_back({&symbol, std::exchange(lateClass_, {})});
    if (Symbol* rival = owner_ ? AddToOwner(symbol) : symbols_.AddGlobal(symbol)) context_.RefuseSecond(symbol, *rival);
    numbering_.Assign(symbol, owner_);
    context_.names.NoteDeclaration(symbol);
    return symbol;
  }

  // Gives the symbol that already has the name, or null.
  Symbol* AddToOwner(Symbol& symbol) {
    symbol.parent = owner_;
    *tail_ = &symbol;
    tail_ = &symbol.next;
    if (symbol.kind == Kind::Member) {
      Symbol* rival = symbols_.AddMember(*owner_, symbol);
      return rival ? rival : symbols_.InheritedRivalOf(symbol);
    }
    Scope& locals = context_.names.locals;
    Symbol* rival = locals.Find(symbol.Name());
    symbol.isLocal = true;
    symbol.index = locals.Size();
    locals.Add(symbol);
    return rival;
  }

  void GiveCell(Symbol& symbol) {
    if (symbol.type != TypeId::Error && !EnsureCell(unit_.state, symbol)) log_.OutOfMemory(symbol.position);
  }

  Symbol& DeclareInitialiser(const InitialiserDeclaration& initialiser, Word name, Symbol* parent) {
    const Symbol* ofClass = ClassOf(parent);
    const Kind kind = initialiser.isPrototype ? Kind::Prototype : Kind::Instance;
    Symbol& symbol = Declare(kind, name, ofClass ? symbols_.TypeNamedBy(*ofClass) : TypeId::Error);
    symbol.parent = ofClass ? parent : nullptr;
    if (kind == Kind::Instance) GiveCell(symbol);
    return symbol;
  }

  void Constant(const VariableDeclaration& constant, DataType element) {
    if (element == TypeId::Reference) {
      context_.Error(constant.name.position, "a constant cannot be a reference");
      element = TypeId::Error;
    }
    const DataType type = types_.WithSize(element, constant);
    if (constant.isExtern) return imports_.Link(Declare(Kind::Constant, constant.name, type));
    // The symbol is declared after its value has been worked out, so that the value cannot use it.
    Vector<Slot> values(unit_.state.GetMemory());
    const bool isKnown = types_.Values(type, constant, values);
    Symbol& symbol = Declare(Kind::Constant, constant.name, isKnown ? type : TypeId::Error);
    if (!isKnown) return;
    if (!owner_) imports_.RefuseHiding(symbol);
    if (!type.IsArray()) {
      symbol.bits = values[0];
      return;
    }
    symbol.bits = symbols_.initialValues.size();
    symbols_.initialValues.insert(symbols_.initialValues.end(), values.begin(), values.end());
    GiveCell(symbol);
    for (std::size_t index = 0; index < values.size() && symbol.object; ++index) {
      WriteCell(unit_.runtime.heap, symbol, index, values[index]);
    }
  }

  void Member(const VariableDeclaration& variable, DataType element) {
    layout_.AddField(Declare(Kind::Member, variable.name, types_.WithSize(element, variable)));
  }

  CheckContext& context_;
  Unit& unit_;
  SymbolTable& symbols_;
  CompileLog& log_;
  Imports& imports_;
  Numbering& numbering_;
  DeclaredTypes types_;
  ClassLayout layout_;
  Vector<LateClass> lateClasses_;
  Word lateClass_;           // Of the symbol that is declared next. Usually empty.
  Symbol* owner_ = nullptr;  // The open class or body.
  Symbol** tail_ = nullptr;  // Where its next member or local is linked in.
  bool isExtern_ = false;    // Of the latest declaration at the top level.
  bool inParameters_ = false;
};

}  // namespace scriptengine::detail::daedalus
