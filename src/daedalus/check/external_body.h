// The host can call an extern function as it would any other. So that gets a body which passes on its parameters.
#pragma once

#include "daedalus/check/context.h"

namespace scriptengine::detail::daedalus {

inline Node& BodyOfExternal(Pool<Node>& nodes, const Symbol& function) {
  const auto nodeFor = [&](Form form, const Symbol& named) -> Node& {
    Node& node = nodes.New(form);
    node.text = named.Name();
    node.position = named.position;
    node.end = named.position + named.length;
    return node;
  };
  Node& suffix = nodeFor(Form::Call, function);
  for (const Symbol& parameter : Children(function)) suffix.Append(nodeFor(Form::Name, parameter));
  Node& call = nodeFor(Form::Postfix, function);
  call.Append(nodeFor(Form::Name, function));
  call.Append(suffix);
  Node& statement = nodeFor(function.type == TypeId::Void ? Form::Evaluate : Form::Return, function);
  statement.Append(call);
  return statement;
}

}  // namespace scriptengine::detail::daedalus
