// Works out the type that a Type node spells. It reports what is wrong with it, and then gives the type Error.
#pragma once

#include <string>

#include "daedalus/check/edition2/conversions.h"

namespace scriptengine::detail::daedalus::edition2 {

// For a type that has been built from others. Those of variables may grow from each other without being spelt.
inline DataType WithinNesting(Context& context, DataType type, Position position) {
  const int most = context.unit.runtime.options.limits.nesting;
  if (type.Info().depth <= most) return type;
  if (context.shared.log)
    context.shared.log->Error(position, Join("this type nests too deeply (limits.nesting is ", most, ")"),
                              ErrorKind::Limit);
  return TypeId::Error;
}

inline DataType MapTypeOf(Context& context, DataType key, DataType item, Position position) {
  if (key == TypeId::Error || IsKey(key)) return context.symbols.types.MapOf(key, item);
  return context.Error(position, "a map's key is an integer, a bool, an enum, a string or a reference, but this is ",
                       TypeName(key));
}

class TypeChecker {
 public:
  explicit TypeChecker(Context& context) : context_(context), types_(context.symbols.types) {}

  // Only a function's result may be void.
  DataType Spelt(const Node& node, bool isResult = false) {
    const DataType type = Unqualified(node, isResult);
    if (!node.Has(kIsConstant) || type == TypeId::Error) return type;
    if (type.IsHostClass()) return context_.hosts.Reference(*type.Host(), true);
    return context_.Error(node.position, "only a class of the host's can have 'const' in its type, and this is ",
                          TypeName(type));
  }

  // A class, or with `orInitialiser` also a prototype or an instance. Null has been reported.
  Symbol* ClassNamed(const Node& node, bool orInitialiser = false) {
    Symbol* named = context_.FindGlobal(node);
    if (named && named->kind == Kind::Class) {
      context_.shared.names.NoteUse({node.text, node.position}, *named);
      return named;
    }
    if (named && orInitialiser && (named->kind == Kind::Prototype || named->kind == Kind::Instance))
      return context_.Use(node, *named) ? named : nullptr;
    Refuse(node, named, orInitialiser ? "a class or prototype" : "a class");
    return nullptr;
  }

 private:
  DataType Unqualified(const Node& node, bool isResult) {
    if (context_.shared.resources.IsExhausted()) return TypeId::Error;
    if (node.Has(kIsFunctionType)) return Function(node);
    if (node.first) return Container(node);
    // The types that only edition 2 has lie below the program's own names.
    const DataType basic = BasicTypeNamed(node.text, Edition::Second);
    const Symbol* named = basic.Id() < TypeId::Bool ? nullptr : context_.FindGlobal(node);
    if (named && (named->kind == Kind::Class || named->kind == Kind::Enum)) {
      context_.shared.names.NoteUse({node.text, node.position}, *named);
      return context_.symbols.TypeNamedBy(*named);
    }
    if (const DataType host = basic.Id() < TypeId::Bool ? TypeId::Error : context_.HostTypeNamed(node);
        host != TypeId::Error)
      return host;
    if (basic == TypeId::Void && !isResult)
      return context_.Error(node.position, "only a function's result can be void");
    if (basic == TypeId::Error) Refuse(node, named, "a type");
    return basic;
  }

  DataType Function(const Node& node) {
    DataType type = types_.FunctionGiving(Spelt(*node.first, true));
    if (CountChildren(node) > kMostSlots + 1)
      return context_.Error(node.position, "a function has at most ", kMostSlots, " parameters");
    for (const Node& parameter : Siblings<const Node>(node.first->next))
      type = types_.WithParameter(type, Spelt(parameter));
    return type;
  }

  DataType Container(const Node& node) {
    const std::uint32_t count = CountChildren(node);
    if (node.text == "list" && count == 1) return types_.ListOf(Spelt(*node.first));
    if (node.text == "map" && count == 2) {
      const DataType key = Spelt(*node.first);
      return MapTypeOf(context_, key, Spelt(*node.last), node.first->position);
    }
    const std::string habit = HabitBehindType(node.text);
    return context_.Error(node.position, "only 'list<T>' and 'map<K, V>' take types in angle brackets",
                          habit.empty() ? "" : "; ", habit);
  }

  SCRIPTENGINE_COLD void Refuse(const Node& node, const Symbol* named, const char* what) {
    CheckContext& shared = context_.shared;
    if (named) return shared.Error(node.position, Quote(node.text), " is ", KindName(named->kind), ", not ", what);
    if (context_.HostTypeNamed(node) != TypeId::Error)
      return shared.Error(node.position, Quote(node.text), " is the host's type, not ", what, " of the program");
    if (shared.isIncomplete || !shared.log || !shared.names.FirstMissOfType(node.text, false)) return;
    std::string advice = HabitBehindType(node.text);
    advice = advice.empty() ? context_.PrivacyAdvice(node.text) : "; " + advice;
    if (advice.empty()) advice = Nearest(node.text);
    shared.Error(node.position, Quote(node.text), " is not ", what, advice,
                 shared.isDeclaring
                     ? " (a classic file needs this declaration, and so it can only use what comes before that file)"
                     : "");
  }

  SCRIPTENGINE_COLD std::string Nearest(std::string_view name) const {
    NearestName nearest(name);
    for (const TypeInfo& basic : kBasicTypes) nearest.Consider(basic.name);
    context_.hosts.OfferNames(nearest);
    for (const Symbol* known : context_.symbols.declared) {
      if (known->kind == Kind::Class || known->kind == Kind::Enum || known->kind == Kind::Prototype)
        nearest.Consider(known->Name());
    }
    return nearest.Suggestion();
  }

  Context& context_;
  TypeTable& types_;
};

}  // namespace scriptengine::detail::daedalus::edition2
