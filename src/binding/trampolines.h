// The C functions that stand for scripts.
#pragma once

#include "binding/type.h"
#include "support/result.h"

namespace scriptengine::detail {

class TypedFunction;

struct Trampolines {
  Result<CodeAddress> (*bind)(Runtime& runtime, TypedFunction& function, const Signature& code);
};

}  // namespace scriptengine::detail
