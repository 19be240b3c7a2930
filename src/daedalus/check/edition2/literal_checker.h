// Checks the expressions that build a value: lists, maps, strings with holes, conversions and `new`.
#pragma once

#include "daedalus/check/edition2/conversions.h"
#include "daedalus/check/edition2/types.h"
#include "daedalus/symbols/text_format.h"

namespace scriptengine::detail::daedalus::edition2 {

class LiteralChecker {
 public:
  explicit LiteralChecker(Context& context) : context_(context) {}

  SCRIPTENGINE_NOINLINE void ListOrMap(Node& node, DataType expected) {
    const bool isMap = node.form == Form::Map;
    if (expected == TypeId::Error) {
      for (Node& part : Children(node)) context_.Check(part, expected);
    } else if (node.first ? expected == (isMap ? TypeId::Map : TypeId::List) : IsContainer(expected)) {
      const bool keysFit = !isMap || RequireAll(node.first, 2, expected.Key(), "a key of this map");
      const bool itemsFit = RequireAll(isMap ? node.first->next : node.first, isMap ? 2 : 1, expected.Item(),
                                       isMap ? "an item of this map" : "an item of this list");
      if (keysFit && itemsFit) node.type = expected;
    } else if (!node.first && expected != TypeId::Void) {
      context_.Error(node.position, "expected ", TypeName(expected), ", but got an empty list");
    } else if (!node.first) {
      context_.Error(node.position, "nothing says what '[]' holds; give a type, as in 'var list<int> xs;'");
    } else if (isMap) {
      const DataType key = Infer(node.first, 2);
      node.type = WithinNesting(context_, MapTypeOf(context_, key, Infer(node.first->next, 2), node.first->position),
                                node.position);
    } else {
      node.type = WithinNesting(context_, context_.symbols.types.ListOf(Infer(node.first, 1)), node.position);
    }
  }

  SCRIPTENGINE_NOINLINE void Interpolation(Node& node) {
    node.type = TypeId::String;
    for (Node& part : Children(node)) {
      Node& value = part.form == Form::Hole ? *part.first : part;
      context_.Check(value);
      if (!RequirePrintable(value)) {
        node.type = TypeId::Error;
      } else if (part.form == Form::Hole) {
        Format(value, TextFormat::Unpacked(part.bits));
      }
    }
  }

  // For a checked value. False has been reported.
  bool RequirePrintable(Node& value) {
    const DataType type = Settle(context_, value);
    if (IsPrintable(type) || type == TypeId::Error) return type != TypeId::Error;
    const char* advice = type == TypeId::List                ? "; write 'xs.Join(\", \")'"
                         : type == TypeId::Dynamic           ? "; write 'int(F())' or 'string(F())'"
                         : value.form == Form::FunctionValue ? "; a call needs its brackets"
                                                             : "";
    context_.Error(value.position, "only a number, a bool, a string or an enum can be written as text, but this is ",
                   WhatIs(value), advice);
    return false;
  }

  // For a call whose name is that of the type.
  SCRIPTENGINE_NOINLINE void Cast(Node& node, DataType type) {
    Node* value = node.last->first;
    if (!value || value->next) {
      context_.Error(node.position, "a conversion takes one value, as in '", node.text, "(x)'");
      return;
    }
    node.form = Form::Cast;
    node.first = node.last = value;
    context_.Check(*value, type == TypeId::Double ? type : TypeId::Void);
    if (value->type == TypeId::Dynamic) Coerce(context_, *value, type == TypeId::Enum ? TypeId::Int : type);
    if (type == TypeId::Int && HasSymbolNumber(*value)) Coerce(context_, *value, type);
    if (value->Has(kIsBitPattern) && type == TypeId::Long) Coerce(context_, *value, type);
    // A literal loses no digits on its way to another number.
    if (value->Has(kIsLoose) && IsNumber(type) && type != TypeId::Float) Coerce(context_, *value, TypeId::Double);
    const DataType from = Settle(context_, *value);
    if (type == TypeId::String) {
      if (RequirePrintable(*value)) node.type = type;
    } else if (type == TypeId::Enum ? IsInteger(from) : IsNumber(from) || (type == TypeId::Bool && MayBeNull(from))) {
      node.type = type;
    } else if (from != TypeId::Error) {
      context_.Error(value->position, WhatIs(*value), " does not convert to ", TypeName(type),
                     from == TypeId::String ? ConversionAdvice(*value, type) : "");
    }
  }

  SCRIPTENGINE_NOINLINE void New(Node& node) {
    Symbol* origin = TypeChecker(context_).ClassNamed(*node.first, true);
    if (origin && !context_.shared.names.Resolve(*ClassOf(origin), node.position)) origin = nullptr;
    node.symbol = origin;
    if (origin) node.type = context_.symbols.TypeNamedBy(*ClassOf(origin));
    NameMap<bool> given(context_.unit.state.GetMemory());
    for (Node& part : Siblings<Node>(node.first->next)) {
      part.symbol = origin ? FieldFor(*ClassOf(origin), part) : nullptr;
      if (!given.Insert(part.text, true).isNew)
        context_.Error(part.position, "the member ", Quote(part.text), " is given twice");
      Require(context_, *part.first, part.symbol ? part.symbol->type : TypeId::Error, "the value for '", part.text,
              "'");
    }
  }

 private:
  // Here and below, the parts are every `stride`th node from the first on.
  static Node* After(Node* part, int stride) { return stride == 2 && part->next ? part->next->next : part->next; }

  bool RequireAll(Node* part, int stride, DataType type, const char* use) {
    bool allFit = true;
    for (; part; part = After(part, stride)) allFit = Require(context_, *part, type, use) && allFit;
    return allFit;
  }

  // An empty list among them takes its type from the others.
  DataType Infer(Node* first, int stride) {
    const auto isEmpty = [](const Node& part) { return part.form == Form::List && !part.first; };
    DataType type = TypeId::Void;
    bool areNull = true;
    for (Node* part = first; part && type != TypeId::Error; part = After(part, stride)) {
      if (isEmpty(*part)) continue;
      context_.Check(*part, IsContainer(type) ? type : TypeId::Void);
      if (type == TypeId::Void && part->type == TypeId::Dynamic) Settle(context_, *part);
      const DataType common =
          Unified(context_, type == TypeId::Void ? part->type : type, areNull && type != TypeId::Void, *part);
      if (common == TypeId::Void) {
        return type == TypeId::Void ? context_.Error(part->position, "a list or a map cannot hold ", WhatIs(*part))
                                    : context_.Error(part->position, "the items have no type in common; this is ",
                                                     WhatIs(*part), ", but those before it are ", TypeName(type));
      }
      type = common;
      areNull = areNull && part->form == Form::Null;
    }
    for (Node* part = first; part && type != TypeId::Error; part = After(part, stride)) {
      if (isEmpty(*part) && part->type == TypeId::Error) context_.Check(*part, type);
      if (!Fit(context_, *part, type, "an item")) type = TypeId::Error;
    }
    return type;
  }

  void Format(const Node& value, TextFormat format) {
    const bool isWhole = IsWhole(value.type) && value.type != TypeId::Bool;
    if (format.isHexadecimal && (!isWhole || format.digits >= 0)) {
      context_.Error(value.position, "the format 'x' takes an integer, and no digits after a point");
    } else if ((format.digits >= 0 || format.padsWithZeros) && !isWhole && !IsReal(value.type)) {
      context_.Error(value.position, "the format of ", TypeName(value.type), " can only give a width");
    }
  }

  // Null has been reported.
  Symbol* FieldFor(const Symbol& ofClass, const Node& name) {
    Symbol* member = context_.symbols.ExactMember(&ofClass, name.text);
    if (!member) {
      if (!context_.shared.isIncomplete) context_.Error(name.position, NoMemberText(ofClass, name.text));
    } else if (member->IsMethod() || member->type.IsArray()) {
      context_.Error(name.position, Quote(name.text), " is ", member->IsMethod() ? "a method" : "an array",
                     ", and cannot be given a value here");
    } else if (context_.Use(name, *member)) {
      context_.shared.RequireAccess(*member, context_.ThisClass(), name.position);
      return member;
    }
    return nullptr;
  }

  Context& context_;
};

}  // namespace scriptengine::detail::daedalus::edition2
