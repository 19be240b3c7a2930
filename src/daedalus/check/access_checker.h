// Finds the variable, members and element that an expression names. Its index, if it has one, has been checked.
//
// The games allow several ways to write one access. This rewrites them all to one, so that later stages meet no other:
// a bare member `hp` becomes `this.hp`, and `x[0]` becomes `x` if that is no array.
#pragma once

#include "daedalus/check/conversions.h"
#include "support/optional.h"

namespace scriptengine::detail::daedalus {

class AccessChecker {
 public:
  explicit AccessChecker(CheckContext& context) : context_(context), names_(context.names), symbols_(context.symbols) {}

  void Check(Node& access, bool isTarget) {
    Symbol* symbol = Resolve(access, isTarget);
    if (!symbol) return;
    if (symbol->isEdition2 && !MayUse(access, *symbol)) return;
    if (symbol->kind == Kind::Member) {
      InsertThis(access, *symbol);
      symbol = symbols_.thisSymbol;
    } else {
      names_.NoteUse({access.text, RootOf(access).position}, *symbol);
    }
    const bool isThis = symbol == symbols_.thisSymbol;
    Reach(access, RootOf(access), *symbol, isThis ? symbols_.TypeNamedBy(*names_.Initialised()) : symbol->type);
    if (!symbol->HoldsValue()) return UseNameAsNumber(access, isTarget);
    if (symbol->IsHostVariable() && symbol->type != TypeId::Error) access.effects |= EffectsOfReading(*symbol);
    for (Node* before = access.first; before && before->next && access.type != TypeId::Error; before = before->next) {
      if (before->next->form == Form::Member) {
        Member(access, *before->next);
      } else {
        Index(access, *before);
      }
    }
  }

 private:
  // Notes what the chain stands for up to this link. An array without an index stands for its first element.
  static void Reach(Node& access, Node& link, Symbol& symbol, DataType type) {
    access.symbol = link.symbol = &symbol;
    access.type = link.type = AsClassic(type.Element());
  }

  // For what edition 2 has declared. False if the access needs no further check, or is wrong.
  bool MayUse(Node& access, Symbol& symbol) {
    if (symbol.kind == Kind::Function || symbol.kind == Kind::Class || symbol.kind == Kind::Member) return true;
    if (!names_.Resolve(symbol, access.position)) return false;
    if (symbol.kind == Kind::Enum && FirstMemberOf(access) == access.last && access.last) {
      UseEnumValue(access, symbol);
      return false;
    }
    if (symbol.IsCreatedOnUse()) access.effects |= kCollects | kMayFail;
    return RequireClassicType(context_, symbol, access.position);
  }

  void UseEnumValue(Node& access, const Symbol& ofEnum) {
    const Node& suffix = *access.last;
    const Symbol* value = symbols_.MemberOf(&ofEnum, suffix.text);
    if (!value) return context_.Error(suffix.position, NoFieldText(symbols_, ofEnum, suffix.text));
    names_.NoteUse({access.text, access.position}, ofEnum);
    names_.NoteUse({suffix.text, suffix.position}, *value);
    access.form = Form::Number;
    access.first = access.last = nullptr;
    access.type = AsClassic(value->type);
    access.bits = value->bits;
  }

  // The symbol of the name that the access starts with. Null has been reported.
  Symbol* Resolve(Node& access, bool isTarget) {
    const Node& name = RootOf(access);
    const Node* member = FirstMemberOf(access);
    Symbol* symbol = name.isThis ? symbols_.thisSymbol : names_.FindInBody(name.text);
    const bool inInstance = names_.Initialised() && names_.Owner()->kind == Kind::Instance;
    if (!symbol && inInstance && IsWord(name.text, "SELF") && (member || !isTarget)) symbol = symbols_.thisSymbol;
    if (!symbol) symbol = names_.FindOutside(name.text, name.position);
    if (!symbol && member) symbol = ResolveUnknownPrefix(access, isTarget);
    if (!symbol) {
      context_.ReportUnknown(name);
    } else if (symbol == symbols_.thisSymbol && !names_.Initialised()) {
      context_.Error(name.position, "'this' exists only in the body of a prototype or an instance");
      return nullptr;
    }
    return symbol;
  }

  // In `a.b.c` with no `a`, the games ignore the prefix and look for `b`.
  SCRIPTENGINE_COLD Symbol* ResolveUnknownPrefix(Node& access, bool isTarget) {
    Node& name = *access.first;
    const Node& member = *name.next;
    if (symbols_.MemberOf(names_.Initialised(), member.text)) {
      context_.Warn(name.position, Quote(name.text), " is not declared, so this ", isTarget ? "sets" : "reads",
                    " the instance's own member");
      return symbols_.thisSymbol;
    }
    Symbol* symbol = names_.FindInBody(member.text);
    if (!symbol) symbol = names_.FindOutside(member.text, member.position);
    if (!symbol || !symbol->HoldsValue() || context_.isIncomplete) return nullptr;
    context_.leniency.Report(name.position, Join("unknown name ", Quote(name.text)),
                             Join("the prefix is dropped, so this means ", Quote(member.text)));
    access.text = name.text = member.text;
    name.position = member.position;
    RemoveSuffixAfter(access, name);
    return symbol;
  }

  // The name becomes the first member of a chain that starts with `this`.
  void InsertThis(Node& access, Symbol& member) {
    Node& suffix = access.form == Form::Postfix ? *access.first : context_.nodes.New(Form::Member);
    suffix.form = Form::Member;
    suffix.text = access.text;
    suffix.position = access.position;
    suffix.end = access.position + Count(access.text);
    suffix.symbol = &member;
    Node& self = context_.nodes.New(Form::Name);
    self.isThis = true;
    self.position = self.end = access.position;
    self.next = &suffix;
    access.form = Form::Postfix;
    access.first = &self;
    if (!suffix.next) access.last = &suffix;
  }

  // A chain that is left without suffixes becomes its name.
  static void RemoveSuffixAfter(Node& chain, Node& before) {
    before.next = before.next->next;
    if (!before.next) chain.last = &before;
    if (chain.last != chain.first) return;
    chain.form = Form::Name;
    chain.first = chain.last = nullptr;
  }

  static std::uint8_t EffectsOfReading(const Symbol& hostVariable) {
    const DataType type = hostVariable.type.Element();
    if (IsCollected(type)) return kCollects | kMayFail;
    return AlwaysFits(ScalarFor(type), VariableOf(hostVariable).layout.type->scalar) ? 0 : kMayFail;
  }

  // The name of a function or a prototype gives its number.
  void UseNameAsNumber(Node& access, bool isTarget) {
    Symbol& symbol = *access.symbol;
    if (symbol.kind == Kind::Class || isTarget || access.form != Form::Name) {
      context_.Error(access.position, Quote(access.text), " is ", KindName(symbol.kind), ", not a variable");
    } else if (symbol.number != 0) {
      return BecomeNumberOf(access, symbol);
    } else if (symbol.type != TypeId::Error) {
      context_.Error(access.position, Quote(access.text),
                     " is the host's function; call it, or declare it extern to give it a number");
    }
    access.type = TypeId::Error;
  }

  void Member(Node& access, Node& suffix) {
    const Symbol* ofClass = access.type.Class();
    Symbol* member = suffix.symbol ? suffix.symbol : symbols_.MemberOf(ofClass, suffix.text);
    if (!member) return RefuseMember(access, suffix);
    names_.NoteUse({suffix.text, suffix.position}, *member);
    Reach(access, suffix, *member, member->type);
    if (member->isEdition2) {
      context_.RequireAccess(*member, names_.Initialised(), suffix.position);
      RequireClassicType(context_, *member, suffix.position);
    }
    access.effects |= kMayFail | kUsesMember;
    // A string in the host's struct is copied to the heap when it is read.
    if (access.type == TypeId::String && context_.unit.state.bindings.Any()) access.effects |= kCollects;
  }

  SCRIPTENGINE_COLD void RefuseMember(Node& access, const Node& suffix) {
    const Symbol* ofClass = access.type.Class();
    if (!ofClass) {
      context_.Error(suffix.position, "only a reference of some class has members, but this is of type ",
                     Described(access), suffix.text == "Length" ? kAddEditionLine : "");
    } else if (!context_.isIncomplete && names_.FirstMissOfMember(*ofClass, suffix.text)) {
      context_.Error(suffix.position, NoFieldText(symbols_, *ofClass, suffix.text));
    }
    access.type = TypeId::Error;
  }

  void Index(Node& access, Node& before) {
    const Symbol& array = *access.symbol;
    Node& suffix = *before.next;
    const Node& index = *suffix.first;
    Reach(access, suffix, *access.symbol, access.type);
    if (!array.type.IsArray()) {
      // It is its own element 0. A named constant may become a variable, so such an index is still checked when it
      // runs.
      if (index.form == Form::Number && index.bits == 0) return RemoveSuffixAfter(access, before);
      if (context_.log && ConstantFolder(context_.unit, nullptr).Fold(index) != Slot{0}) {
        return context_.Error(index.position, Quote(array.Name()), " is not an array");
      }
    }
    access.effects |= kMayFail;
    const bool isPastEnd = index.form == Form::Number && FromSlot<std::uint32_t>(index.bits) >= array.type.Count();
    if (isPastEnd && !context_.isDeclaring) {
      context_.Warn(index.position, "this index is out of range for an array of ", array.type.Count());
    }
  }

  CheckContext& context_;
  Names& names_;
  const SymbolTable& symbols_;
};

}  // namespace scriptengine::detail::daedalus
