// Chooses among the host's functions of one name, by the types of arguments that have been checked.
#pragma once

#include <string>

#include "daedalus/check/edition2/host_arguments.h"
#include "support/optional.h"
#include "support/ranges.h"

namespace scriptengine::detail::daedalus::edition2 {

class OverloadChooser {
 public:
  // `place` tells this call or operator from all others. A method's object is the first of the arguments.
  OverloadChooser(Context& context, Position place)
      : arguments(context.unit.state.GetMemory()),
        candidates(context.unit.state.GetMemory()),
        context_(context),
        place_(place) {}

  // Null has been reported.
  SCRIPTENGINE_NOINLINE Symbol* Choose(std::string_view name, Position position) {
    if (Symbol* chosen = context_.symbols.hosts.ChoiceAt(place_)) return chosen;
    const auto isWrong = [](const Node* argument) { return argument->type == TypeId::Error; };
    if (AnyOf(arguments, isWrong)) return nullptr;
    Choice<Symbol*> choice;
    for (Symbol* candidate : candidates) choice.Consider(candidate, CostOf(*TypedCallee(*candidate)->signature));
    if (choice.Best()) return context_.symbols.hosts.choices.Insert(place_, choice.Best());
    std::string given;
    for (const Node* argument : arguments)
      given += Join(given.empty() ? "" : ", ", argument->form == Form::Null ? "NULL" : WhatIs(*argument));
    std::string refusal = choice.Refusal(name, given);
    for (const Symbol* candidate : candidates) AddCandidate(refusal, name, *TypedCallee(*candidate)->signature);
    context_.Error(position, refusal);
    return nullptr;
  }

  Vector<const Node*> arguments;
  Vector<Symbol*> candidates;

 private:
  Optional<Cost> CostOf(const Signature& signature) const {
    if (arguments.size() < signature.count || (arguments.size() > signature.count && !signature.variadic)) return {};
    Cost sum = signature.variadic ? kLastResort : Cost();
    for (std::size_t index = 0; index < signature.count; ++index) {
      const Optional<Cost> cost = CostOfArgument(context_, *arguments[index], *signature.parameters[index]);
      if (!cost) return {};
      sum += *cost;
    }
    return sum;
  }

  Context& context_;
  Position place_;
};

}  // namespace scriptengine::detail::daedalus::edition2
