// Works out the type and the initial value of a Declare node, whether it is a global, a member, a parameter or a local.
#pragma once

#include <cstdint>

#include "daedalus/check/edition2/constants.h"
#include "daedalus/check/edition2/types.h"
#include "support/optional.h"

namespace scriptengine::detail::daedalus::edition2 {

class VariableChecker {
 public:
  explicit VariableChecker(Context& context) : context_(context) {}

  // It checks the value too, and gives Error if the type is unknown. `isSound` tells whether the value fits.
  DataType Check(Node& declare) {
    isSound_ = !declare.Has(kIsMalformed);
    if (!isSound_) return TypeId::Error;
    Node* value = ValueIn(declare);
    DataType type = TypeIn(declare) ? TypeChecker(context_).Spelt(*TypeIn(declare)) : Inferred(declare, *value);
    if (Node* size = SizeIn(declare)) type = ArrayOf(type, *size, declare);
    if (value && TypeIn(declare)) {
      isSound_ = type.IsArray() ? Elements(declare, *value, type)
                                : Require(context_, *value, type, "the value for '", declare.text, "'");
    }
    if (declare.Has(kIsConstant) && type.Element() == TypeId::Reference)
      return context_.Error(
          declare.position, "a constant cannot be a reference",
          type.IsHostClass() ? Join("; for one that only reads, write 'var const ", type.Host()->name, "'") : "");
    return type;
  }

  // After Check, for a value that must be a constant. It appends one for each element, or none if they start as zero.
  // False has been reported.
  bool InitialValues(const Node& declare, DataType type, Vector<Slot>& values) {
    if (!isSound_ || type == TypeId::Error) return false;
    ConstantFolder folder(context_.unit, context_.shared.log);
    const auto add = [&](Optional<Slot> value, std::size_t count) {
      if (value) values.resize(values.size() + count, *value);
      return value.has_value();
    };
    const Node* value = ValueIn(declare);
    if (!value)
      return !IsContainer(type.Element()) || add(folder.Empty(type.Element(), declare.position), type.Count());
    if (!type.IsArray()) return add(folder.Fold(*value), 1);
    for (const Node& element : Children(*value)) {
      if (!add(folder.Fold(element), 1)) return false;
    }
    return true;
  }

 private:
  DataType Inferred(const Node& declare, Node& value) {
    context_.Check(value);
    const DataType type = Settle(context_, value);
    if (value.form == Form::Null || type == TypeId::Dynamic) {
      return context_.Error(value.position, "this value does not tell the type of ", Quote(declare.text),
                            "; write the type before the name");
    }
    if (type == TypeId::Void || type.IsArray())
      return context_.Error(value.position, "a variable cannot hold ", WhatIs(value),
                            type.IsArray() ? "; use a list" : "");
    return type;
  }

  DataType ArrayOf(DataType element, Node& size, const Node& declare) {
    const Optional<Slot> bits =
        Require(context_, size, TypeId::Int, "the size of '", declare.text, "'") ? Fold(context_, size) : std::nullopt;
    if (!bits) return TypeId::Error;
    const auto count = FromSlot<std::int32_t>(*bits);
    if (count <= 0) return context_.Error(size.position, "an array has at least one element, not ", count);
    if (!context_.shared.Fits(size.position, "array", static_cast<std::uint64_t>(count) * BytesOf(element)))
      return TypeId::Error;
    return context_.symbols.types.ArrayOf(element, static_cast<std::uint32_t>(count));
  }

  bool Elements(const Node& declare, Node& value, DataType type) {
    if (value.form != Form::List) {
      context_.Error(value.position, "the values of an array stand in a row, as in '[1, 2]'");
      return false;
    }
    bool allFit = CountChildren(value) == type.Count();
    if (!allFit)
      context_.Error(declare.position, Quote(declare.text), " has ", Plural(type.Count(), "element"), ", but ",
                     Plural(CountChildren(value), "value"));
    for (Node& element : Children(value))
      allFit = Require(context_, element, type.Item(), "a value for '", declare.text, "'") && allFit;
    return allFit;
  }

  Context& context_;
  bool isSound_ = false;
};

}  // namespace scriptengine::detail::daedalus::edition2
