// What the parts of edition 2's checker share, and how they look a name up. In order, it may be a local, a member of
// `this`, a private global of the file, any other global, a name of the host's, or one of the library's.
#pragma once

#include <string>
#include <string_view>

#include "daedalus/check/context.h"
#include "daedalus/check/edition2/locals.h"
#include "daedalus/syntax/edition2/habits.h"

namespace scriptengine::detail::daedalus::edition2 {

// Calls, operators and literals hold expressions, and expressions hold them. This lets them reach the whole checker.
class Expressions {
 public:
  // `expected` is the type that its use wants, or Void if that is open. It settles what `[]` or `Sqrt(2.0)` is, but the
  // caller still has to convert the result.
  virtual void Check(Node& node, DataType expected) = 0;

 protected:
  ~Expressions() = default;
};

struct Context {
  Context(CheckContext& common, Pool<Node>& pool, Expressions& checker)
      : shared(common),
        unit(common.unit),
        symbols(common.symbols),
        nodes(pool),
        locals(unit.state.GetMemory()),
        hosts(unit),
        expressions_(checker) {}

  void Check(Node& node, DataType expected = TypeId::Void) { expressions_.Check(node, expected); }

  // It gives the type for whatever is wrong.
  template <class... Pieces>
  SCRIPTENGINE_COLD DataType Error(Position position, const Pieces&... pieces) const {
    shared.Error(position, pieces...);
    return TypeId::Error;
  }

  // The class of `this`, or null.
  Symbol* ThisClass() const { return self ? self->type.Class() : nullptr; }

  Symbol* FindInBody(std::string_view name) const {
    Symbol* local = locals.Find(name);
    return local ? local : symbols.ExactMember(ThisClass(), name);
  }
  Symbol* FindGlobal(const Node& name) const { return symbols.GlobalSeenAt(name.text, name.position); }
  Symbol* FindOutside(const Node& name) const {
    Symbol* global = FindGlobal(name);
    return global ? global : shared.names.FindRegistered(name.text, name.position, Edition::Second);
  }

  // The host's type of that name, unless the program has the name. Otherwise Error.
  DataType HostTypeNamed(const Node& name) {
    return unit.typeCount == 0 || FindGlobal(name) ? TypeId::Error : hosts.Named(name.text);
  }

  // Notes that the name stands for the symbol. False if too little is known of that, which has been reported.
  bool Use(const Node& name, Symbol& symbol) const {
    shared.names.NoteUse({name.text, name.position}, symbol);
    return shared.names.Resolve(symbol, name.position) && symbol.type != TypeId::Error;
  }

  Node& NewNode(Form form, const Node& at) const {
    Node& node = nodes.New(form);
    node.text = at.text;
    node.position = at.position;
    node.end = at.end;
    return node;
  }

  // Puts what the node is now into a new one, its only child. So the node can become something else in its place.
  Node& PushDown(Node& node, Form form) const {
    Node& child = nodes.New(node);
    child.next = nullptr;
    if (child.form != Form::Declare) child.joiner = nullptr;
    node.form = form;
    node.first = node.last = &child;
    node.symbol = nullptr;
    node.marks = 0;
    node.isThis = false;
    return child;
  }

  SCRIPTENGINE_COLD void ReportUnknown(const Node& name) const {
    if (NameObserver* observer = shared.names.observer)
      observer->OnUnknown({name.text, name.position}, locals.Visible(), ThisClass());
    if (shared.isIncomplete || !shared.log || shared.log->Stopped() || !shared.names.FirstMissOfName(name.text)) return;
    Error(name.position, "unknown name ", Quote(name.text), AdviceOn(name));
  }

  // For a name that a private declaration of another file has. Otherwise nothing.
  SCRIPTENGINE_COLD std::string PrivacyAdvice(std::string_view name) const {
    for (const FileScope& scope : symbols.files) {
      if (scope.privates.Find(name)) return Join("; it is private to ", scope.file.name);
    }
    return {};
  }

  CheckContext& shared;
  Unit& unit;
  SymbolTable& symbols;
  Pool<Node>& nodes;
  Locals locals;
  HostTypeFinder hosts;
  const Node* target = nullptr;   // What a plain assignment is about to write, and so need not be readable.
  const Node* started = nullptr;  // The call after the innermost `start`.
  Symbol* owner = nullptr;        // The function, prototype or instance whose body is being checked.
  Symbol* self = nullptr;         // The local that `this` is.

 private:
  SCRIPTENGINE_COLD std::string AdviceOn(const Node& name) const {
    if (const std::string habit = HabitBehindName(name.text); !habit.empty()) return "; " + habit;
    if (!shared.log->WantsSuggestions()) return {};
    if (std::string advice = PrivacyAdvice(name.text); !advice.empty()) return advice;
    NearestName nearest(name.text);
    locals.Offer(nearest);
    OfferMembers(ThisClass(), nearest);
    symbols.OfferGlobals(nearest);
    symbols.FileAt(name.position)->privates.ForEachName([&](std::string_view known) { nearest.Consider(known); });
    shared.names.OfferRegistered(nearest);
    hosts.OfferNames(nearest);
    for (const LibraryFunction& function : kLibrary) {
      if (function.owner == TypeId::Void) nearest.Consider(function.name);
    }
    const std::string suggestion = nearest.Suggestion();
    return suggestion.empty() ? "; declare it, or have the host register it before compiling" : suggestion;
  }

  Expressions& expressions_;
};

inline void BecomeConstant(Node& node, DataType type, Slot bits) {
  node.form = Form::Number;
  node.first = node.last = nullptr;
  node.type = node.wanted = type;
  node.bits = bits;
  node.marks = IsContainer(type) ? kIsConstant : 0;
}

}  // namespace scriptengine::detail::daedalus::edition2
