// The failure paths of Result, kept out of line so that every use of one stays small.
#pragma once

#include <string>
#include <utility>

#include "support/config.h"
#include "support/result.h"

namespace scriptengine::detail {

SCRIPTENGINE_COLD SCRIPTENGINE_API Fault* NewFault(ErrorKind kind, std::string message) {
  auto* fault = new Fault;
  fault->diagnostic.kind = kind;
  fault->diagnostic.message = std::move(message);
  return fault;
}

SCRIPTENGINE_COLD SCRIPTENGINE_API Fault* CopyFault(const Fault& fault) { return new Fault(fault); }

SCRIPTENGINE_COLD SCRIPTENGINE_API void DeleteFault(Fault* fault) { delete fault; }

SCRIPTENGINE_COLD SCRIPTENGINE_API const Diagnostic& NoError() {
  static const auto* const none = new Diagnostic;  // Never destroyed: static destructors may ask.
  return *none;
}

}  // namespace scriptengine::detail
