// The first reading of a file: declares every symbol, locals too, works out the constants and checks the syntax of
// bodies. A symbol that the previous compile had keeps its number.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <string_view>

#include "daedalus/checker.h"
#include "daedalus/constants.h"
#include "daedalus/parser.h"

namespace scriptengine::detail::daedalus {

// A symbol of the API file whose class has not been declared yet. The program may do that.
struct LateClass {
  Symbol* symbol;
  std::string_view name;
  Position position;
};

class DeclarationParser final : public Parser {
 public:
  DeclarationParser(const SourceFile& file, Unit& unit, const Unit* previous, Pool<Node>& nodes, Checker& checker,
                    Imports& imports, Vector<LateClass>& lateClasses, CompileLog& log)
      : Parser(file, file.start, nodes, checker.gauge, checker.names, &log, unit.runtime.options),
        unit_(unit),
        previous_(previous),
        checker_(checker),
        imports_(imports),
        lateClasses_(lateClasses),
        folder_(unit, &log),
        previousLocals_(unit.state.GetMemory()) {}

  void File() {
    while (!Is(Token::End) && !Stopped()) {
      if (Accept(Token::Semicolon)) continue;
      nodes_.Reset();
      lastText_ = {};
      Declaration();
      Enter(nullptr);
      unclosed_ = false;
      if (lost_) SkipDeclaration();
    }
    if (abandoned_) checker_.incomplete = true;
  }

 private:
  struct Word {
    std::string_view text;
    Position position;
  };
  struct Typed {
    DataType type;
    Symbol* ofClass;
    Word lateClass = {};
  };

  void Declaration() {
    const bool external = AcceptName("EXTERN");
    mayNameLateClass_ = external && imports_.standsIn;
    if (Is(Token::Var)) return Variables(Kind::Variable, external);
    if (Is(Token::Const)) return Constants(external);
    if (AcceptName("FUNC")) return Function(external);
    if (external) return Expected("'var', 'const' or 'func'");
    if (AcceptName("CLASS")) return Class();
    if (AcceptName("PROTOTYPE")) return Initialiser(Kind::Prototype);
    if (AcceptName("INSTANCE")) return Initialiser(Kind::Instance);
    Expected("a declaration, which starts with var, const, func, class, prototype or instance");
  }

  void Local() override {
    Is(Token::Var) ? Variables(Kind::Variable, false) : Constants(false);
    if (lost_) checker_.incomplete = true;
  }

  // Stops at the next thing that can only start a declaration, or at one that starts a line outside all braces.
  SCRIPTENGINE_COLD void SkipDeclaration() {
    checker_.incomplete = true;
    lost_ = inList_ = false;
    bool typeFollows = false;
    for (int depth = 0; !Is(Token::End); lexer_.Advance()) {
      const bool introduces = Is(Token::Var) || Is(Token::Const);
      if (introduces ? depth <= 0 && lexer_.StartsLine() && !inParameters_ : !typeFollows && AtDeclaration()) break;
      typeFollows = introduces;
      depth += Is(Token::OpenBrace) - Is(Token::CloseBrace);
      if (Is(Token::OpenBrace)) inParameters_ = false;
    }
    inParameters_ = false;
  }

  bool AcceptName(std::string_view word) { return IsName(word) && Accept(Token::Name); }

  Word Name(const char* what = "a name") {
    const Word word = {lexer_.Spelling(), lexer_.Where()};
    Expect(Token::Name, what);
    return word;
  }

  Word NameToDeclare() {
    if (!lost_ && AtSoftKeywordAsName()) {
      leniency_.Report(lexer_.Where(), Join(Quote(lexer_.Spelling()), " is a keyword"),
                       "it is an ordinary name wherever this declaration is seen");
      lexer_.RereadAsName();
    }
    return Name();
  }

  template <class... Pieces>
  SCRIPTENGINE_COLD void Refuse(Position position, const Pieces&... pieces) {
    log_->Error(position, Join(pieces...));
  }

  // The class or body that declarations now belong to.
  void Enter(Symbol* owner) {
    owner_ = owner;
    tail_ = owner ? &owner->first : nullptr;
    checker_.names.Enter(owner && owner->HasCode() ? owner : nullptr);
    if (previous_) previousLocals_.Open(owner ? previous_->Global(owner->Name()) : nullptr);
  }

  Symbol& Declare(Kind kind, Word name, Typed typed) {
    Symbol& symbol = unit_.NewSymbol(kind, name.text, name.position);
    symbol.type = typed.type;
    symbol.ofClass = typed.ofClass;
    if (!typed.lateClass.text.empty())
      lateClasses_.push_back({&symbol, typed.lateClass.text, typed.lateClass.position});
    if (Symbol* rival = Place(symbol)) {
      rival->type = DataType::Mistake;  // Its uses may mean either.
      Refuse(name.position, Quote(name.text), " is already declared",
             rival->Name() == name.text ? "" : " as " + Quote(rival->Name()), ", at ",
             unit_.sources.FileAt(rival->position).name, ":", unit_.sources.LineAt(rival->position));
    }
    const Symbol* old = !previous_ ? nullptr : owner_ ? previousLocals_.Find(name.text) : previous_->Global(name.text);
    symbol.number = old ? old->number : ++unit_.lastNumber;
    unit_.numbered.push_back(&symbol);
    return symbol;
  }

  // Gives the symbol that already has the name, if any.
  Symbol* Place(Symbol& symbol) {
    if (!owner_) {
      unit_.declared.push_back(&symbol);
      const auto [entry, isNew] = unit_.globals.Insert(symbol.Name(), &symbol);
      return isNew ? nullptr : *entry;
    }
    symbol.parent = owner_;
    tail_ = &(*tail_ = &symbol)->next;
    if (symbol.kind == Kind::Member) {
      Symbol* rival = unit_.MemberOf(owner_, symbol.Name());
      unit_.members[owner_->index].Insert(symbol.Name(), &symbol);
      return rival;
    }
    Scope& locals = checker_.names.locals;
    Symbol* rival = locals.Find(symbol.Name());
    symbol.isLocal = true;
    symbol.index = locals.Size();
    locals.Add(symbol);
    return rival;
  }

  Typed Type(bool orVoid = false) {
    const Word word = Name("a type");
    if (lost_) return {DataType::Mistake, nullptr};
    if (IsWord(word.text, "INT")) return {DataType::Int, nullptr};
    if (IsWord(word.text, "STRING")) return {DataType::String, nullptr};
    if (IsWord(word.text, "FLOAT")) return {DataType::Float, nullptr};
    if (IsWord(word.text, "FUNC") || IsWord(word.text, "FUNCREF")) return {DataType::Func, nullptr};
    if (IsWord(word.text, "INSTANCE")) return {DataType::Reference, nullptr};
    if (orVoid && IsWord(word.text, "VOID")) return {DataType::Void, nullptr};
    if (!Is(Token::Name) && !AtSoftKeywordAsName() && !unit_.Global(word.text)) {
      Error(word.position, Join("expected a type before ", Quote(word.text)));
      return lost_ = true, Typed{DataType::Mistake, nullptr};
    }
    if (mayNameLateClass_ && !unit_.Global(word.text)) return {DataType::Reference, nullptr, word};
    Symbol* ofClass = Parent(word, false);
    return {ofClass ? DataType::Reference : DataType::Mistake, ofClass};
  }

  Symbol* Parent(Word word, bool orPrototype) {
    Symbol* symbol = unit_.Global(word.text);
    if (symbol && (symbol->kind == Kind::Class || (orPrototype && symbol->kind == Kind::Prototype))) return symbol;
    if ((symbol || !checker_.incomplete) && checker_.names.FirstMissOfType(word.text, orPrototype)) {
      Refuse(word.position, checker_.names.NoType(word.text, orPrototype));
    }
    return nullptr;
  }

  std::optional<Slot> ConstantOf(Typed typed, const char* what, std::string_view name) {
    const int errors = syntaxErrors_;
    Node& node = Expression();
    if (lost_ || syntaxErrors_ != errors || typed.type == DataType::Mistake) return {};
    checker_.Require(node, typed.type, nullptr, what, name);
    return Converts(node.type, typed.type) || node.type == DataType::Reference ? folder_.Fold(node) : std::nullopt;
  }

  // 0 if it is no array.
  std::uint32_t ArraySize(Word name, Typed& typed) {
    if (!Accept(Token::OpenBracket)) return 0;
    const Position position = lexer_.Where();
    const std::optional<Slot> bits = ConstantOf({DataType::Int, nullptr}, "the size of ", name.text);
    Expect(Token::CloseBracket, "']'");
    const auto size = FromSlot<std::int32_t>(bits.value_or(1));
    if (size <= 0) {
      Refuse(position, "an array has at least one element, not ", size);
    } else if (typed.type == DataType::Reference) {
      leniency_.Report(position, "an array cannot hold references", "this declares only its first element");
      return 0;
    } else if (bits && Fits(position, "array", static_cast<std::uint64_t>(size) * BytesOf(typed.type))) {
      return static_cast<std::uint32_t>(size);
    }
    typed.type = DataType::Mistake;
    return 1;
  }

  // Code addresses a member or element with a 32-bit offset.
  bool Fits(Position position, const char* what, std::uint64_t bytes) {
    const auto most =
        std::min<std::uint64_t>(unit_.runtime.options.limits.bufferBytes, std::numeric_limits<std::int32_t>::max());
    if (bytes <= most) return true;
    log_->Error(position, Join("this ", what, " is too large (limits.bufferBytes is ", most, ")"), ErrorKind::Limit);
    return false;
  }

  static void SetSize(Symbol& symbol, std::uint32_t size) {
    symbol.count = size;
    symbol.isArray = size > 0;
  }

  void Furnish(Symbol& symbol) {
    if (symbol.type != DataType::Mistake && !unit_.state.Furnish(symbol)) log_->OutOfMemory(symbol.position);
  }

  void Variables(Kind kind, bool external) {
    Typed listed = {};
    bool hasType = false;
    do {
      if ((!hasType || !AtSoftKeywordAsName()) && Accept(Token::Var)) listed = Type();
      hasType = true;
      Typed typed = listed;
      const Word name = NameToDeclare();
      if (lost_) return;
      const std::uint32_t size = ArraySize(name, typed);
      Symbol& symbol = Declare(kind, name, typed);
      SetSize(symbol, size);
      if (external) {
        imports_.Link(symbol);
      } else if (kind == Kind::Member) {
        AddField(symbol);
      } else if (!owner_) {
        imports_.RefuseHiding(symbol);
        Furnish(symbol);
      }
    } while (!Stopped() && Accept(Token::Comma));
    if (Is(Token::Assign)) Expected("';' (a variable starts as 0, and is set by a statement of its own)");
  }

  void Constants(bool external) {
    Typed listed = {};
    do {
      if (Accept(Token::Const)) listed = Type();
      const Word name = NameToDeclare();
      if (lost_) return;
      owner_ && owner_->kind == Kind::Class ? ConstantMember(name, listed) : Constant(name, listed, external);
    } while (!Stopped() && Accept(Token::Comma));
  }

  void ConstantMember(Word name, Typed typed) {
    leniency_.Report(name.position, "a class has no constants", "this is an ordinary member, and its value is ignored");
    const std::uint32_t size = ArraySize(name, typed);
    Symbol& member = Declare(Kind::Member, name, typed);
    SetSize(member, size);
    AddField(member);
    if (!Accept(Token::Assign)) return;
    inList_ = Accept(Token::OpenBrace);
    do {
      Expression();
    } while (inList_ && Accept(Token::Comma));
    if (inList_ && Expect(Token::CloseBrace, "',' or '}'")) inList_ = false;
  }

  void Constant(Word name, Typed typed, bool external) {
    if (typed.type == DataType::Reference) {
      Refuse(name.position, "a constant cannot be a reference");
      typed.type = DataType::Mistake;
    }
    const std::uint32_t size = ArraySize(name, typed);
    // The symbol comes after its value, which therefore cannot use it.
    Vector<Slot> values(unit_.state.GetMemory());
    const bool known = external || Values(name, typed, size, values);
    Symbol& symbol = Declare(Kind::Constant, name, known ? typed : Typed{DataType::Mistake, nullptr});
    SetSize(symbol, size);
    if (external) return imports_.Link(symbol);
    if (!known) return;
    if (!owner_) imports_.RefuseHiding(symbol);
    if (size == 0) return void(symbol.bits = values[0]);
    symbol.bits = unit_.initialValues.size();
    unit_.initialValues.insert(unit_.initialValues.end(), values.begin(), values.end());
    Furnish(symbol);
    for (std::size_t index = 0; index < size && symbol.object; ++index) {
      StoreScalar(ScalarFor(symbol.type), CellOf(symbol).At(index), values[index]);
    }
  }

  bool Values(Word name, Typed typed, std::uint32_t size, Vector<Slot>& values) {
    if (!Expect(Token::Assign, "'='") || (size > 0 && !Expect(Token::OpenBrace, "'{'"))) return false;
    inList_ = size > 0;
    bool known = true;
    do {
      if (!owner_) nodes_.Reset();
      const std::optional<Slot> value = ConstantOf(typed, "the value for ", name.text);
      known = known && value;
      values.push_back(value.value_or(0));
    } while (inList_ && Accept(Token::Comma));
    if (size == 0) return known;
    if (!Expect(Token::CloseBrace, "',' or '}'")) return false;
    inList_ = false;
    if (values.size() == size || typed.type == DataType::Mistake) return known;
    Refuse(name.position, Quote(name.text), " has ", Plural(size, "element"), ", but ", Plural(values.size(), "value"));
    return false;
  }

  void Function(bool external) {
    const Typed result = Type(true);
    const Word name = NameToDeclare();
    if (lost_) return;
    Symbol& function = Declare(Kind::Function, name, result);
    Enter(&function);
    inParameters_ = true;
    if (Expect(Token::OpenParen, "'('") && Is(Token::Var)) Variables(Kind::Variable, false);
    if (!Expect(Token::CloseParen, function.first ? "',' or ')'" : "'var' or ')'"))
      return void(function.type = DataType::Mistake);
    inParameters_ = false;
    for (const Symbol& parameter : Inside(function)) {
      if (parameter.isArray) Refuse(parameter.position, "an array cannot be a parameter");
      if (++function.count == kMostSlots + 1)
        Refuse(parameter.position, "a function has at most ", kMostSlots, " parameters");
    }
    external ? imports_.Link(function) : Body(function);
  }

  void Body(Symbol& owner) {
    const int errors = syntaxErrors_;
    const Position brace = Block().position;
    if (syntaxErrors_ == errors && !abandoned_) owner.body = brace;
  }

  void Class() {
    const Word name = Name();
    Symbol* base = nullptr;
    if (Accept(Token::OpenParen)) {
      const Word word = Name("the name of a class");
      if (Expect(Token::CloseParen, "')'") && !(base = Parent(word, false))) checker_.incomplete = true;
    }
    if (lost_) return;
    Symbol& symbol = Declare(Kind::Class, name, {DataType::Void, nullptr});
    symbol.index = Count(unit_.members);
    unit_.members.emplace_back(unit_.state.GetMemory());
    if (!Shape(symbol, base)) return;
    Enter(&symbol);
    if (!Expect(Token::OpenBrace, "'{'")) return;
    while (!Accept(Token::CloseBrace) && !Stopped()) {
      if (Is(Token::End) || AtDeclaration()) return Expected("'}'");
      if (Is(Token::Const)) {
        Constants(false);
      } else {
        Is(Token::Var) ? Variables(Kind::Member, false) : Expected("'var' or '}'");
      }
      EndStatement();
      if (lost_) checker_.incomplete = true, SkipStatement();
    }
  }

  bool Shape(Symbol& symbol, Symbol* base) {
    Heap& heap = unit_.runtime.heap;
    auto* shape = heap.New<ClassShape>(heap.GetMemory());
    symbol.object = shape;
    if (!shape || !(shape->name = heap.Intern(symbol.Name()))) return log_->OutOfMemory(symbol.position), false;
    if (!base) return true;
    symbol.parent = base;
    symbol.count = base->count + 1;
    shape->base = &ShapeOf(*base);
    shape->fields = shape->base->fields;
    shape->size = shape->base->size;
    if (static_cast<int>(symbol.count) <= mostNesting_) return true;
    log_->Error(symbol.position, Join("base classes nest too deeply (limits.nesting is ", mostNesting_, ")"),
                ErrorKind::Limit);
    return false;
  }

  void AddField(Symbol& member) {
    ClassShape& shape = ShapeOf(*owner_);
    const std::size_t offset = AlignUp(shape.size, BytesOf(member.type));
    const std::uint64_t end = offset + std::uint64_t{member.Elements()} * BytesOf(member.type);
    String* name = unit_.runtime.heap.Intern(member.Name());
    if (!name) log_->OutOfMemory(member.position);
    if (Fits(member.position, "class", end)) shape.size = static_cast<std::size_t>(end);
    member.index = Count(shape.fields);
    shape.fields.push_back({name, member.type, member.isArray, member.Elements(), static_cast<std::int32_t>(offset)});
  }

  void Initialiser(Kind kind) {
    Vector<Word> names(1, NameToDeclare(), unit_.state.GetMemory());
    Word parentName = {};
    if (Is(Token::Name) && !lost_) {  // Of two words, the one that is already declared is the parent.
      parentName = Name();
      const Symbol* first = unit_.Global(names[0].text);
      if (first && (first->kind == Kind::Class || first->kind == Kind::Prototype)) std::swap(names[0], parentName);
    } else {
      while (kind == Kind::Instance && !Stopped() && Accept(Token::Comma)) names.push_back(NameToDeclare());
      Expect(Token::OpenParen, "'('");
      parentName = Name("the name of a class or prototype");
      Expect(Token::CloseParen, "')'");
    }
    if (lost_) return;
    Symbol* parent = Parent(parentName, true);
    Symbol* ofClass = parent && parent->kind == Kind::Prototype ? parent->ofClass : parent;
    Symbol* symbol = nullptr;
    for (const Word& name : names) {
      if (Stopped()) return;
      symbol = &Declare(kind, name, {ofClass ? DataType::Reference : DataType::Mistake, ofClass});
      symbol->parent = parent;
      if (kind == Kind::Instance) Furnish(*symbol);
    }
    if (kind == Kind::Instance && !Is(Token::OpenBrace)) return;
    if (names.size() > 1) Refuse(lexer_.Where(), "a list of instances takes no body");
    Enter(symbol);
    Body(*symbol);
    if (!ofClass) symbol->body = kNowhere;
  }

  Unit& unit_;
  const Unit* previous_;
  Checker& checker_;
  Imports& imports_;
  Vector<LateClass>& lateClasses_;
  ConstantFolder folder_;
  Scope previousLocals_;
  Symbol* owner_ = nullptr;
  Symbol** tail_ = nullptr;
  bool inParameters_ = false;
  bool mayNameLateClass_ = false;
};

}  // namespace scriptengine::detail::daedalus
