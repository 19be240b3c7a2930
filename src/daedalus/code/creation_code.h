// The code that makes an object from a prototype or an instance. The bodies are called as functions are.
#pragma once

#include "daedalus/code/emitter.h"

namespace scriptengine::detail::daedalus {

// With `bindsName`, the origin is an instance whose name refers to the object from now on.
inline Operand CreateObject(Emitter& code, Symbol& origin, bool bindsName) {
  const Callee& begin = bindsName ? Helper<BeginNewObject<true>>() : Helper<BeginNewObject<false>>();
  const Operand object = code.AsReference(code.CallHost(begin, {Constant(&code.unit), Constant(&origin)}));
  for (Symbol* body : BodiesOf(code.unit, origin)) code.Call(code.unit.CodeOf(*body), Scalar::Void, nullptr, 0);
  code.CallHelper<EndCreation, Collecting::Never, Failing::Never>(Constant(&code.state));
  return object;
}

// `reference` has just been read from the instance's variable.
inline void CreateIfMissing(Emitter& code, Symbol& instance, Operand reference) {
  if (ShapeOf(*instance.type.Class()).host) return;
  code.SeldomUnless(Condition::NotEqual, reference, code.Zero(instance.type),
                    [&] { code.Move(reference, CreateObject(code, instance, true)); });
}

}  // namespace scriptengine::detail::daedalus
