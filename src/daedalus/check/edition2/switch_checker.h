// Checks the value and the labels of a switch. Each label becomes a Number, also if it is a string.
#pragma once

#include <cstddef>
#include <string>

#include "daedalus/check/edition2/constants.h"
#include "support/optional.h"

namespace scriptengine::detail::daedalus::edition2 {

class SwitchChecker {
 public:
  explicit SwitchChecker(Context& context) : context_(context), seen_(context.unit.state.GetMemory()) {}

  // It gives whether every value has its arm: there is a `default`, or a case for each name of an enum.
  SCRIPTENGINE_NOINLINE bool Check(Node& node) {
    const DataType type = Subject(*node.first);
    bool hasDefault = false;
    for (Node& arm : Siblings<Node>(node.first->next)) {
      if (arm.first == arm.last && std::exchange(hasDefault, true))
        context_.Error(arm.position, "this switch already has a 'default'");
      for (Node* label = arm.first; label != arm.last; label = label->next) Label(*label, type);
    }
    return hasDefault || (isSound_ && type == TypeId::Enum && NamesAllElseWarn(node, *type.Info().ofEnum));
  }

 private:
  DataType Subject(Node& value) {
    context_.Check(value);
    if (value.type == TypeId::Dynamic) Coerce(context_, value, TypeId::Int);
    const DataType type = Settle(context_, value);
    if (IsInteger(type) || type == TypeId::String || type == TypeId::Error) return type;
    return context_.Error(value.position, "a switch takes an integer, an enum or a string, but this is ",
                          WhatIs(value));
  }

  void Label(Node& label, DataType type) {
    const Optional<Slot> value = Require(context_, label, type, "this case") ? Fold(context_, label) : std::nullopt;
    isSound_ = isSound_ && value;
    if (!value) return;
    BecomeConstant(label, type, Extended(ScalarFor(type), *value));
    const Position first = seen_.Insert(label.bits, label.position);
    if (first != label.position)
      context_.Error(label.position, "this value already has a case, in line ", context_.unit.sources.LineAt(first));
  }

  bool NamesAllElseWarn(const Node& node, const Symbol& ofEnum) const {
    constexpr std::size_t kMostNamed = 5;
    std::string names;
    std::size_t count = 0;
    for (const Symbol& value : Children(ofEnum)) {
      if (seen_.Find(Extended(Scalar::I32, value.bits))) continue;
      if (++count > kMostNamed) break;
      names += Join(count > 1 ? ", " : "", Quote(Join(ofEnum.Name(), ".", value.Name())));
    }
    if (count > 0)
      context_.shared.Warn(node.position, "this switch has no case for ", names, count > kMostNamed ? " and more" : "",
                           "; add one, or a 'default'");
    return count == 0;
  }

  Context& context_;
  CountedMap<Slot, Position> seen_;
  bool isSound_ = true;
};

}  // namespace scriptengine::detail::daedalus::edition2
