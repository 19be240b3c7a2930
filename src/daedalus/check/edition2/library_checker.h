// Checks a call of the library against its row in symbols/library.h, and makes a Library node of it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "daedalus/check/edition2/access_checker.h"
#include "daedalus/check/edition2/host_operators.h"

namespace scriptengine::detail::daedalus::edition2 {

class LibraryChecker {
 public:
  // For a method, `object` has been checked. Otherwise it is null.
  LibraryChecker(Context& context, const LibraryFunction& function, Node* object)
      : context_(context), function_(function), object_(object), owner_(object ? object->type : TypeId::Void) {}

  SCRIPTENGINE_NOINLINE void Check(Node& call, DataType expected) {
    Node& arguments = *call.last;
    if (!HasRightCount(call) || !FitsObject(call)) return;
    const Takes* takes = function_.parameters.data();
    first_ = arguments.first;
    for (Node& argument : Children(arguments)) CheckArgument(argument, *takes++, expected);
    ChooseNumberType(arguments, expected);
    std::uint32_t ordinal = 0;
    for (Node& argument : Children(arguments)) {
      const Takes wanted = function_.parameters[ordinal++];
      if (wanted != Takes::Condition)
        Fit(context_, argument, TypeOf(wanted), "argument ", ordinal, " of '", function_.name, "'");
    }
    if (Searches(function_.id) && arguments.first->type == TypeId::Value &&
        !HostOperators(context_).RequireEquality(*arguments.first, call.position))
      return;
    call.form = Form::Library;
    call.bits = ToSlot(function_.id);
    call.type = TypeOf(function_.result);
    if (function_.id == LibraryId::Assert) call.text = TextOf(*arguments.first, arguments);
    call.first = object_ ? object_ : arguments.first;
    call.last = arguments.last ? arguments.last : object_;
    if (object_) object_->next = arguments.first;
  }

 private:
  static bool IsGeneric(Takes takes) {
    return takes == Takes::Number || takes == Takes::Integer || takes == Takes::Real;
  }

  // What stands between a call's brackets, for a failed Assert to show.
  std::string_view TextOf(const Node& first, const Node& arguments) const {
    const SourceFile& file = context_.unit.sources.FileAt(first.position);
    return Trimmed(file.text.substr(arguments.position + 1 - file.start, arguments.end - arguments.position - 2));
  }

  bool HasRightCount(const Node& call) const {
    if (function_.traits & kIsProperty) {
      context_.Error(call.position, "write '.", function_.name, "' without brackets");
      return false;
    }
    const auto most =
        static_cast<std::size_t>(std::find(function_.parameters.begin(), function_.parameters.end(), Takes::Void) -
                                 function_.parameters.begin());
    const std::size_t least = most - (function_.traits & kLastIsOptional ? 1 : 0);
    const std::size_t count = CountChildren(*call.last);
    if (count >= least && count <= most) return true;
    context_.Error(call.position, "expected ", least < most ? Join(least, " or ") : "", Plural(most, "argument"),
                   ", but got ", count, " in a call of ", Quote(function_.name));
    return false;
  }

  bool FitsObject(const Node& call) const {
    if ((function_.traits & kChanges) && !RequireVariable(context_, *object_)) return false;
    const bool orders = function_.id == LibraryId::ListSort && !call.last->first;
    if ((!orders && function_.id != LibraryId::ListJoin) || IsPrintable(owner_.Item())) return true;
    context_.Error(call.position,
                   orders ? "Sort needs a function that compares two items of "
                          : "Join takes numbers, bools, strings or enums, but this is ",
                   TypeName(owner_));
    return false;
  }

  void CheckArgument(Node& argument, Takes takes, DataType expected) {
    if (takes == Takes::Condition) return RequireCondition(context_, argument);
    context_.Check(argument, !IsGeneric(takes) ? TypeOf(takes) : expected == TypeId::Double ? expected : TypeId::Void);
  }

  // It is the widest among the arguments. Where only literals or integers would make it a float, the call's use
  // decides.
  void ChooseNumberType(const Node& arguments, DataType expected) {
    const Takes takes = function_.result;
    if (!IsGeneric(takes)) return;
    number_ = takes == Takes::Real ? TypeId::Float : TypeId::Int;
    bool hasFloat = false;
    for (const Node& argument : Children(arguments)) {
      if (argument.type == TypeId::Error) number_ = TypeId::Error;
      if (takes == Takes::Integer ? IsWhole(argument.type) : IsArithmetic(argument.type))
        number_ = CommonNumber(number_, argument.type);
      hasFloat = hasFloat || (argument.type == TypeId::Float && !argument.Has(kIsLoose));
    }
    if (number_ == TypeId::Float && !hasFloat && expected == TypeId::Double) number_ = TypeId::Double;
    if (number_ == TypeId::Int && expected == TypeId::Long && function_.id == LibraryId::StringToInt)
      number_ = TypeId::Long;
  }

  DataType TypeOf(Takes takes) const {
    TypeTable& types = context_.symbols.types;
    switch (takes) {
      case Takes::Void: return TypeId::Void;
      case Takes::Bool:
      case Takes::Condition: return TypeId::Bool;
      case Takes::Int: return TypeId::Int;
      case Takes::Long: return TypeId::Long;
      case Takes::Float: return TypeId::Float;
      case Takes::Double: return TypeId::Double;
      case Takes::Delay: return first_->type == TypeId::Task ? TypeId::Task : TypeId::Double;
      case Takes::String: return TypeId::String;
      case Takes::Strings: return types.ListOf(TypeId::String);
      case Takes::Number:
      case Takes::Integer:
      case Takes::Real: return number_;
      case Takes::Self: return owner_;
      case Takes::Item: return owner_.Item();
      case Takes::Key: return owner_.Key();
      case Takes::Keys: return types.ListOf(owner_.Key());
      case Takes::Less: break;
    }
    return types.WithParameter(types.WithParameter(types.FunctionGiving(TypeId::Bool), owner_.Item()), owner_.Item());
  }

  Context& context_;
  const LibraryFunction& function_;
  Node* object_;
  const Node* first_ = nullptr;  // Of the arguments.
  DataType owner_;
  DataType number_ = TypeId::Error;
};

}  // namespace scriptengine::detail::daedalus::edition2
