// Gives a typed function an address that C can call. The work is reached through the parameter's own signature, so a
// host that takes no function pointer compiles none of it.
#pragma once

#include "binding/trampolines.h"
#include "runtime/typed_function.h"

namespace scriptengine::detail {

// The C function pointer of the signature `code`, from behind a TypeKind::Code parameter, that calls `function`, whose
// slots match it. The function is then kept until the engine closes. A failure has not been reported.
inline Result<CodeAddress> CallbackAddress(Runtime& runtime, TypedFunction& function, const Signature& code) {
  if (function.IsPlainCode() && SameCode(*function.signature, code)) return function.address;
  if (code.trampolines) return code.trampolines->bind(runtime, function, code);
  return Fail(ErrorKind::Usage, Join("no callback can be made for ", SignatureText("(*)", code)));
}

}  // namespace scriptengine::detail
