// The analysis of a Daedalus program. It listens while the compiler checks the program.
#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include "daedalus/check/names.h"
#include "daedalus_cursor.h"
#include "daedalus_meanings.h"
#include "host_names.h"

namespace lsp {
namespace {

using namespace scriptengine::detail;
using daedalus::DataType;
using daedalus::Edition;
using daedalus::Symbol;
using daedalus::TypeId;
using daedalus::Word;

constexpr const char* kWordsOfBoth[] = {"class",    "const", "else",      "extern", "float",  "func", "if",
                                        "instance", "int",   "prototype", "return", "string", "var",  "void",
                                        "while",    "break", "continue",  "this",   "NULL"};
constexpr const char* kWordsOfEdition2[] = {"as",      "bool",  "case",  "default", "double", "enum", "false",
                                            "for",     "in",    "list",  "long",    "map",    "new",  "override",
                                            "private", "start", "super", "switch",  "task",   "true"};

// What is put at the cursor to hear what the checker sees there.
constexpr std::string_view kProbe = "NameAtTheCursor";

class DaedalusAnalysis final : public Analysis, private daedalus::NameObserver {
 public:
  DaedalusAnalysis(const Program& of, const Texts& open) : Analysis(of, open) {
    if (*workbench_) {
      if (const auto empty = workbench_->DeclareApi(program.root)) compile_ = *daedalus::AnalyseFiles(*empty, *this);
    }
    unit_ = compile_.Owner() ? compile_.As<daedalus::Unit>() : nullptr;
    Conclude(unit_ ? &unit_->sources : nullptr);
  }

  Meaning Explain(const Occurrence& name) override {
    if (!name.isForeignMember) return Explain(*static_cast<const Symbol*>(name.key));
    const auto& [type, member] = *static_cast<const ForeignMember*>(name.key);
    for (Meaning& meaning : ForeignMembersOf(*unit_, DataType(*type))) {
      if (meaning.name == member) return std::move(meaning);
    }
    return {std::string(member), Kind::Member, {}, {}, {}, kNowhere, true};
  }

  std::vector<Meaning> Complete(Position position, const Wants& wants) override {
    const DaedalusCursor cursor = CursorAt(position);
    std::vector<Meaning> meanings;
    if (cursor.isInComment) return meanings;
    if (cursor.followsDot && AddEnumValues(cursor.receiver, position, wants, meanings)) return meanings;
    if (EditionAt(position) == Edition::Classic) {
      AddClassic(cursor, wants, meanings);
    } else if (cursor.body != kNowhere) {
      AddProbed(cursor, wants, meanings);
    }
    if (!cursor.followsDot) AddGlobals(position, wants, meanings);
    return meanings;
  }

  std::string_view WordAt(Position position) const override { return CursorAt(position).word; }
  std::optional<OpenCall> CallAt(Position position) const override { return CursorAt(position).call; }

  std::string ObjectionTo(const std::string& name, Position declaration) const override {
    const Edition edition = EditionAt(declaration);
    const auto isSame = [&](std::string_view word) {
      return edition == Edition::Classic ? EqualIgnoringCase(word, name) : word == name;
    };
    const daedalus::Lexer lexer({"", name, 1}, 1, edition);
    if (IsKeyword(lexer.Kind()) || std::any_of(std::begin(kWordsOfBoth), std::end(kWordsOfBoth), isSame) ||
        daedalus::BasicTypeNamed(name, edition) != TypeId::Error)
      return Quote(name) + " is a keyword";
    if (lexer.Kind() != daedalus::Token::Name || lexer.Spelling() != name) return Quote(name) + " is no name";
    std::vector<Meaning> ofHost;
    AddHostNames(GetRuntime(), isSame, ofHost);
    return ofHost.empty() ? "" : Quote(name) + " is a name of the host's";
  }

  Position UncheckedUseOf(std::string_view name) const override {
    std::set<Position> checked;
    for (const Occurrence& known : occurrences) {
      if (known.length == name.size()) checked.insert(known.position);
    }
    for (const SourceFile& file : unit_->programFiles) {
      const Edition edition = EditionAt(file.start);
      for (daedalus::Lexer lexer(file, file.start, edition); lexer.Kind() != daedalus::Token::End; lexer.Advance()) {
        const std::string_view token = lexer.Spelling();
        const std::size_t inside = StartsWith(token, "$") ? token.find(name, token.find('{')) : token.npos;
        const bool isSame = edition == Edition::Classic ? EqualIgnoringCase(token, name) : token == name;
        const Position position = lexer.Where() + (inside == token.npos ? 0 : static_cast<Position>(inside));
        if ((isSame || inside != token.npos) && checked.count(position) == 0) return position;
      }
    }
    return kNowhere;
  }

 private:
  using ForeignMember = std::pair<const daedalus::TypeInfo*, std::string_view>;

  void OnName(Word name, const Symbol& symbol, Role role) override {
    if (name.position == kNowhere || symbol.Name() == "this") return;
    occurrences.push_back({name.position, Count(symbol.OwnName()), &symbol, role == Role::Declaration, false});
  }

  void OnMember(Word name, DataType object) override {
    if (name.text == kProbe) probedObject_ = object;
    if (object.Class() || object == TypeId::Error || object == TypeId::Void) return;
    occurrences.push_back(
        {name.position, Count(name.text), &*foreignMembers_.emplace(&object.Info(), name.text).first, false, true});
  }

  void OnUnknown(Word name, const Vector<Symbol*>& locals, const Symbol* thisClass) override {
    if (name.text != kProbe) return;
    // The `this` of an instance's body goes with the checker.
    std::copy_if(locals.begin(), locals.end(), std::back_inserter(probedLocals_),
                 [](const Symbol* local) { return local->Name() != "this"; });
    probedClass_ = thisClass;
  }

  // A method goes with the one that it overrides, and a mod's function with the original. Classic files have one symbol
  // for each way in which they spell a name of the host's.
  const void* FamilyOf(const Occurrence& name) const override {
    if (name.isForeignMember) return name.key;
    const auto* symbol = static_cast<const Symbol*>(name.key);
    if (symbol->external && symbol->object) return symbol->object;
    if (!symbol->IsMethod())
      return symbol->isOverride && symbol->number != 0 ? unit_->symbols.Numbered(symbol->number) : symbol;
    for (const Symbol* base = symbol->parent->parent; base; base = base->parent) {
      if (const Symbol* inherited = unit_->symbols.ExactMember(base, symbol->OwnName())) symbol = inherited;
    }
    return symbol;
  }

  Edition EditionAt(Position position) const {
    return unit_->symbols.FileAt(position) ? Edition::Second : Edition::Classic;
  }
  DaedalusCursor CursorAt(Position position) const { return {FileAt(position), position, EditionAt(position)}; }

  Meaning Explain(const Symbol& symbol) const {
    Meaning meaning = ExplainSymbol(*unit_, symbol);
    if (meaning.position == kNowhere || meaning.kind == Kind::Parameter) return meaning;
    // What stands on the first line of its owner would get the owner's help.
    const bool hasOwner = symbol.parent && (symbol.isLocal || !meaning.owner.empty());
    if (hasOwner && unit_->sources.LineAt(symbol.parent->position) == unit_->sources.LineAt(symbol.position))
      return meaning;
    if (std::string help = HelpAbove(symbol.position, "///"); !help.empty()) meaning.help = std::move(help);
    return meaning;
  }

  void Add(const Symbol& symbol, const Wants& wants, std::vector<Meaning>& meanings) const {
    if (symbol.Name() != "this" && wants(symbol.OwnName())) meanings.push_back(Explain(symbol));
  }

  // `from` is the class whose private members can be seen, or null.
  void AddMembers(const Symbol* ofClass, const Symbol* from, const Wants& wants, std::vector<Meaning>& meanings) const {
    for (const Symbol* owner = ofClass; owner; owner = owner->parent) {
      for (const Symbol& member : Children(*owner)) {
        const bool isHidden = unit_->symbols.ExactMember(ofClass, member.OwnName()) != &member && member.IsMethod();
        if (!isHidden && (!member.isPrivate || DerivesFrom(from, owner))) Add(member, wants, meanings);
      }
    }
  }

  static void AddEach(std::vector<Meaning> all, const Wants& wants, std::vector<Meaning>& meanings) {
    for (Meaning& meaning : all) {
      if (wants(meaning.name)) meanings.push_back(std::move(meaning));
    }
  }

  // False if the name is not that of an enum.
  bool AddEnumValues(std::string_view name, Position position, const Wants& wants,
                     std::vector<Meaning>& meanings) const {
    if (const Symbol* symbol = unit_->symbols.GlobalSeenAt(name, position)) {
      if (symbol->kind == daedalus::Kind::Enum) AddMembers(symbol, nullptr, wants, meanings);
      return symbol->kind == daedalus::Kind::Enum;
    }
    const NamedType* type = GetRuntime().names.Find(name);
    if (!type || !type->type->IsEnum()) return false;
    AddEach(MembersOfHostType(GetRuntime(), *type), wants, meanings);
    return true;
  }

  // A classic body's locals are declared even if it does not parse, and a chain in it holds only names and indexes.
  void AddClassic(const DaedalusCursor& cursor, const Wants& wants, std::vector<Meaning>& meanings) const {
    Symbol* owner = nullptr;
    for (Symbol* symbol : unit_->symbols.declared) {
      const bool isBefore = symbol->position < cursor.body && (!owner || symbol->position > owner->position);
      if (symbol->HasCode() && isBefore && symbol->position >= FileAt(cursor.body).start) owner = symbol;
    }
    daedalus::Names names(*unit_, nullptr);
    names.Enter(owner);
    if (!cursor.followsDot) {
      for (const Symbol* local = owner ? owner->first : nullptr; local; local = local->next)
        Add(*local, wants, meanings);
      return AddMembers(names.Initialised(), nullptr, wants, meanings);
    }
    const Symbol* ofClass = nullptr;
    for (std::string_view rest = cursor.receiver; !rest.empty();) {
      const std::string_view name = Trimmed(rest.substr(0, rest.find_first_of(".[")));
      const bool isFirst = rest.data() == cursor.receiver.data();
      const Symbol* symbol = isFirst ? names.FindInBody(name) : unit_->symbols.MemberOf(ofClass, name);
      const bool isThis = isFirst && !symbol && names.Initialised() &&
                          (daedalus::IsWord(name, "THIS") ||
                           (daedalus::IsWord(name, "SELF") && owner->kind == daedalus::Kind::Instance));
      if (isFirst && !symbol) symbol = unit_->symbols.Global(name);
      ofClass = isThis                                            ? names.Initialised()
                : symbol && symbol->kind != daedalus::Kind::Class ? symbol->type.Element().Class()
                                                                  : nullptr;
      const std::size_t bracket = rest.find_first_of(".[");
      const std::size_t dot = rest.find('.', bracket != rest.npos && rest[bracket] == '[' ? rest.find(']') : 0);
      rest.remove_prefix(dot == rest.npos ? rest.size() : dot + 1);
    }
    AddMembers(ofClass, nullptr, wants, meanings);
  }

  // In edition 2 only the checker knows the locals and the types, so the program is checked again with a probe.
  void AddProbed(const DaedalusCursor& cursor, const Wants& wants, std::vector<Meaning>& meanings) const {
    const SourceFile& file = FileAt(cursor.body);
    Texts mended = texts;
    const std::string& text =
        *(mended[std::string(file.name)] = std::make_shared<std::string>(cursor.WithBodyEndingIn(kProbe)));
    const DaedalusAnalysis probe(program, mended);
    if (!probe.unit_) return;
    if (!cursor.followsDot) {
      for (const Symbol* local : probe.probedLocals_) probe.Add(*local, wants, meanings);
      probe.AddMembers(probe.probedClass_, probe.probedClass_, wants, meanings);
    } else if (const Symbol* ofClass = probe.probedObject_.Class()) {
      probe.AddMembers(ofClass, probe.ClassAround(cursor.body), wants, meanings);
    } else if (probe.probedObject_ != TypeId::Void) {
      AddEach(ForeignMembersOf(*probe.unit_, probe.probedObject_), wants, meanings);
    }
    for (Meaning& meaning : meanings) {
      if (meaning.position > cursor.statement) meaning.position += Count(file.text) - Count(text);
    }
  }

  const Symbol* ClassAround(Position body) const {
    for (const Symbol* symbol : unit_->symbols.bodies) {
      if (symbol->body == body)
        return symbol->IsMethod()                         ? symbol->parent
               : symbol->kind == daedalus::Kind::Function ? nullptr
                                                          : symbol->type.Class();
    }
    return nullptr;
  }

  void AddGlobals(Position position, const Wants& wants, std::vector<Meaning>& meanings) const {
    const bool isEdition2 = EditionAt(position) == Edition::Second;
    for (const Symbol* symbol : unit_->symbols.declared) {
      if (!symbol->isPrivate || &FileAt(symbol->position) == &FileAt(position)) Add(*symbol, wants, meanings);
    }
    // The built-ins of the sequence language are among the host's names.
    const auto wantsOfHost = [&](std::string_view name) {
      const bool isForSequences = name == "Declare_pi" || name == "NewVar_pi" || name == "Compile_pp";
      return !isForSequences && !unit_->symbols.Global(name) && wants(name);
    };
    AddHostNames(GetRuntime(), wantsOfHost, meanings);
    if (isEdition2) AddEach(ForeignMembersOf(*unit_, TypeId::Void), wants, meanings);
    const auto addKeyword = [&](const char* word) {
      if (wants(word)) meanings.push_back({word, Kind::Keyword});
    };
    std::for_each(std::begin(kWordsOfBoth), std::end(kWordsOfBoth), addKeyword);
    if (isEdition2) std::for_each(std::begin(kWordsOfEdition2), std::end(kWordsOfEdition2), addKeyword);
  }

  std::set<ForeignMember> foreignMembers_;
  DataType probedObject_ = TypeId::Void;
  std::vector<const Symbol*> probedLocals_;
  const Symbol* probedClass_ = nullptr;
  Handle compile_;
  daedalus::Unit* unit_ = nullptr;  // Null if the API file is wrong.
};

}  // namespace

std::unique_ptr<Analysis> AnalyseDaedalus(const Program& program, const Texts& texts) {
  return std::make_unique<DaedalusAnalysis>(program, texts);
}

}  // namespace lsp
