// What the parts of the checker share.
//
// Every body is checked when its program is compiled. It is checked again when its code is first wanted, since no tree
// is kept. That second check has no log, and must have the same outcome as the first.
#pragma once

#include "daedalus/check/advice.h"
#include "daedalus/check/constant_ranges.h"
#include "daedalus/check/names.h"

namespace scriptengine::detail::daedalus {

struct CheckContext {
  CheckContext(Unit& owner, Imports* imports, CompileLog* compileLog)
      : unit(owner),
        symbols(owner.symbols),
        log(compileLog),
        nodes(owner.state.GetMemory()),
        names(owner, imports),
        resources(owner.runtime),
        leniency(owner.runtime.options, compileLog),
        advisor(owner.symbols, compileLog),
        ranges(owner, compileLog) {}

  template <class... Pieces>
  SCRIPTENGINE_COLD void Error(Position position, const Pieces&... pieces) const {
    if (log) log->Error(position, Join(pieces...));
  }

  template <class... Pieces>
  SCRIPTENGINE_COLD void Warn(Position position, const Pieces&... pieces) const {
    if (log && log->WantsWarnings()) log->Warning(position, Join(pieces...));
  }

  SCRIPTENGINE_COLD void ReportUnknown(const Node& name) {
    if (isIncomplete || !log || log->Stopped() || !names.FirstMissOfName(name.text)) return;
    if (const std::string ambiguity = names.AmbiguityOf(name.text); !ambiguity.empty())
      return Error(name.position, ambiguity);
    Error(name.position, "unknown name ", Quote(name.text),
          names.AdviceOn(name.text, isDeclaring, log->WantsSuggestions()));
  }

  SCRIPTENGINE_COLD void RefuseSecond(const Symbol& second, Symbol& first) const {
    first.type = TypeId::Error;  // Its uses may mean either.
    Error(second.position, Quote(second.OwnName()), " is already declared",
          first.OwnName() == second.OwnName() ? "" : " as " + Quote(first.OwnName()), ", at ", PlaceOf(first));
  }

  // "file:line".
  SCRIPTENGINE_COLD std::string PlaceOf(const Symbol& symbol) const {
    return Join(unit.sources.FileAt(symbol.position).name, ":", unit.sources.LineAt(symbol.position));
  }

  // `from` is the class whose code uses the member, or null.
  void RequireAccess(const Symbol& member, const Symbol* from, Position position) const {
    if (!member.isPrivate || DerivesFrom(from, member.parent)) return;
    Error(position, Quote(member.OwnName()), " is private to the class ", Quote(member.parent->Name()));
  }

  // Whether an array or a class may be that large. Code reaches an element or a member with a 32-bit offset.
  bool Fits(Position position, const char* what, std::uint64_t bytes) const {
    const std::size_t most = MostBytes(unit.runtime);
    if (bytes <= most) return true;
    if (log)
      log->Error(position, Join("this ", what, " is too large (limits.bufferBytes is ", most, ")"), ErrorKind::Limit);
    return false;
  }

  // For reading text again. Its nodes last until `nodes` is reset.
  ParseContext ForReparsing() { return {nodes, resources, names, unit.runtime.options, nullptr}; }

  Unit& unit;
  SymbolTable& symbols;
  CompileLog* const log;
  Pool<Node> nodes;
  Names names;
  ResourceWatch resources;
  const Leniency leniency;
  Advisor advisor;
  ConstantRanges ranges;
  bool isDeclaring = false;   // The rest of the program has not been read yet.
  bool isIncomplete = false;  // A syntax error may have hidden a declaration, so an unknown name proves nothing.
};

// Adds the effects of a node's children to its own.
inline void GatherEffects(Node& node) {
  for (const Node& child : Children(node)) node.effects |= child.effects;
}

// Replaces an expression by the number of a symbol.
inline void BecomeNumberOf(Node& node, Symbol& symbol) {
  node.form = Form::Number;
  node.first = node.last = nullptr;
  node.type = node.wanted = TypeId::Func;
  node.symbol = &symbol;
  node.bits = ToSlot(symbol.number);
  node.effects = 0;
}

}  // namespace scriptengine::detail::daedalus
