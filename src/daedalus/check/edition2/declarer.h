// Makes a symbol, with its name and number, for each declaration in a file of edition 2. Everything else about it stays
// pending until check/edition2/resolver.h is asked.
#pragma once

#include <cstddef>
#include <cstdint>

#include "daedalus/check/edition2/former_names.h"
#include "daedalus/check/edition2/resolver.h"
#include "daedalus/symbols/numbering.h"
#include "daedalus/syntax/edition2/file_parser.h"

namespace scriptengine::detail::daedalus::edition2 {

class Declarer {
 public:
  // The context must have a log.
  Declarer(CheckContext& shared, Imports& imports, Numbering& numbering)
      : shared_(shared),
        symbols_(shared.symbols),
        numbering_(numbering),
        nodes_(shared.unit.state.GetMemory()),
        resolver_(shared, imports, nodes_),
        pending_(shared.unit.state.GetMemory()) {
    shared.names.pending = &resolver_;
  }
  Declarer(const Declarer&) = delete;
  Declarer& operator=(const Declarer&) = delete;
  ~Declarer() { shared_.names.pending = nullptr; }

  void File(const SourceFile& file, Position from) {
    symbols_.files.push_back({file, NameFromMain(file.name), NameSpace(nodes_.GetMemory())});
    FileParser parser(file, from,
                      {nodes_, shared_.resources, shared_.names, shared_.unit.runtime.options, shared_.log});
    while (Node* declared = parser.Next()) {
      for (Node& node : Children(*declared)) {
        if (!shared_.log->Stopped()) Declaration(node);
      }
    }
    if (parser.HasSkippedText()) shared_.isIncomplete = true;
  }

  // After the last file.
  void ResolveAll() {
    for (Symbol* symbol : pending_) shared_.names.Resolve(*symbol, symbol->position);
    CheckFormerNames(shared_);
  }

 private:
  static Kind KindOf(const Node& node) {
    switch (node.form) {
      case Form::Function:
      case Form::Task: return Kind::Function;
      case Form::Class: return Kind::Class;
      case Form::Enum: return Kind::Enum;
      case Form::Prototype: return Kind::Prototype;
      case Form::Instance: return Kind::Instance;
      default: return node.Has(kIsConstant) ? Kind::Constant : Kind::Variable;
    }
  }

  std::string_view NameFromMain(std::string_view path) const {
    const std::string_view main = shared_.unit.mainFile;
    const std::string_view folder = main.substr(0, main.find_last_of("/\\") + 1);
    return path == main ? "" : StartsWith(path, folder) ? path.substr(folder.size()) : path;
  }

  Symbol& Describe(Symbol& symbol, Node& node) {
    node.symbol = &symbol;
    symbol.type = TypeId::Error;
    symbol.isEdition2 = true;
    symbol.isPrivate = node.Has(kIsPrivate);
    symbol.isOverride = node.Has(kIsOverride);
    symbol.external = node.Has(kIsExtern);
    symbol.isTask = node.form == Form::Task;
    for (const Node& former : Siblings<const Node>(node.formerNames))
      symbols_.formerNames.Insert({&symbol, former.position}, former.text);
    if (symbol.HasCode() && !node.Has(kIsMalformed)) symbol.body = static_cast<Position>(node.bits);
    if (symbol.HasBody()) symbols_.bodies.push_back(&symbol);
    shared_.names.NoteDeclaration(symbol);
    return symbol;
  }

  Symbol& New(Kind kind, Node& node) { return Describe(symbols_.New(kind, node.text, node.position), node); }

  void Declaration(Node& node) {
    Symbol* original = node.Has(kIsOverride) ? OriginalOf(node) : nullptr;
    if (node.Has(kIsOverride) && !original) return;
    Symbol& symbol = New(KindOf(node), node);
    if (original) {
      symbols_.AddOverride(*original, symbol);
    } else {
      if (Symbol* rival = symbols_.AddGlobal(symbol)) shared_.RefuseSecond(symbol, *rival);
      numbering_.Assign(symbol, nullptr);
    }
    symbol.isPending = true;
    symbol.declaration = &node;
    pending_.push_back(&symbol);
    if (symbol.kind == Kind::Function) Parameters(symbol, node);
    if (symbol.kind == Kind::Enum || (symbol.kind == Kind::Class && ClassLayout(shared_).GiveShape(symbol)))
      Parts(symbol, node);
  }

  // Null has been reported.
  Symbol* OriginalOf(const Node& node) const {
    Symbol* original = symbols_.GlobalSeenAt(node.text, node.position);
    if (!original) {
      NearestName nearest(node.text);
      symbols_.OfferGlobals(nearest);
      if (!shared_.isIncomplete)
        shared_.Error(node.position, Quote(node.text), " overrides nothing, since no earlier file declares it",
                      nearest.Suggestion());
    } else if (original->kind != KindOf(node)) {
      shared_.Error(node.position, Quote(node.text), " is ", KindName(original->kind), ", and cannot be overridden by ",
                    KindName(KindOf(node)));
    } else if (original->external) {
      shared_.Error(node.position, Quote(node.text), " is the host's function, and cannot be overridden");
    } else {
      return original;
    }
    return nullptr;
  }

  // Links the part in after `last`, which it then becomes.
  void Attach(Symbol& owner, Symbol& part, Symbol*& last) {
    part.parent = &owner;
    (last ? last->next : owner.first) = &part;
    last = &part;
    if (!owner.isOverride || owner.IsMethod()) numbering_.Assign(part, &owner);
  }

  // The members and methods of a class, or the values of an enum.
  void Parts(Symbol& owner, Node& node) {
    Symbol* last = nullptr;
    for (Node& child : Children(node)) {
      if (child.form == Form::Type || shared_.log->Stopped()) continue;
      const bool isMethod = KindOf(child) == Kind::Function;
      Symbol& part = isMethod ? Describe(symbols_.NewMethod(owner, child.text, child.position), child)
                              : New(owner.kind == Kind::Enum ? Kind::Constant : Kind::Member, child);
      Attach(owner, part, last);
      if (Symbol* rival = symbols_.AddMember(owner, part)) shared_.RefuseSecond(part, *rival);
      if (isMethod) Parameters(part, child);
      // The enum works its values out in order, so a use of one before that is a cycle.
      if (owner.kind == Kind::Enum) part.isReadOnly = part.isPending = part.isResolving = true;
    }
  }

  void Parameters(Symbol& function, Node& node) {
    Symbol* last = nullptr;
    const auto add = [&](Symbol& parameter) {
      parameter.isLocal = parameter.isEdition2 = true;
      parameter.index = function.parameterCount++;
      Attach(function, parameter, last);
      if (function.parameterCount == kMostSlots + 1)
        shared_.Error(parameter.position, "a function has at most ", kMostSlots, " parameters");
    };
    if (function.IsMethod()) {
      Symbol& self = symbols_.New(Kind::Variable, "this", function.position);
      self.type = symbols_.TypeNamedBy(*function.parent);
      self.isReadOnly = true;
      add(self);
    }
    for (Node& declare : Siblings<Node>(node.first->next)) {
      Symbol& parameter = New(Kind::Variable, declare);
      for (Symbol* other = function.first; other && function.parameterCount <= kMostSlots; other = other->next) {
        if (other->Name() == parameter.Name()) shared_.RefuseSecond(parameter, *other);
      }
      add(parameter);
    }
  }

  CheckContext& shared_;
  SymbolTable& symbols_;
  Numbering& numbering_;
  Pool<Node> nodes_;
  Resolver resolver_;
  Vector<Symbol*> pending_;
};

}  // namespace scriptengine::detail::daedalus::edition2
