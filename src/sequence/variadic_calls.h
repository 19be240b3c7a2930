// The way from a variadic C function to the code that compiles a call of it and checks its format. Only a host that
// registers such a function refers to that code, so no other compiles it.
#pragma once

#include <cstddef>

#include "sequence/compiler.h"

namespace scriptengine::detail {

struct VariadicCompiler {
  decltype(&sequence::Compiler::FinishVariadic) finish = &sequence::Compiler::FinishVariadic;
};

inline sequence::Term sequence::Compiler::HandOverVariadic(const Node& call, const TypedFunction& function,
                                                           const Node* lastFixed, std::size_t first, bool sound,
                                                           As role) {
  return (this->*function.runtime->variadicCompiler->finish)(call, function, lastFixed, first, sound, role);
}

}  // namespace scriptengine::detail
