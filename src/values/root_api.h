// What an empty handle says when it is used.
#pragma once

#include "support/config.h"
#include "support/reporter.h"
#include "values/root.h"

namespace scriptengine::detail {

SCRIPTENGINE_COLD SCRIPTENGINE_API void Handle::Blame(const Failure& cause) {
  *this = Handle(new Root);
  root_->cause = cause;
}

// With no engine there is no handler, so a failure that nobody has seen goes to stderr.
SCRIPTENGINE_COLD SCRIPTENGINE_API Failure Handle::WhyEmpty() const {
  if (root_ && root_->cause) return Reporter().Report(*root_->cause);
  return Reporter().Report(Fail(ErrorKind::Usage, "this handle is empty, or its engine has been closed"));
}

}  // namespace scriptengine::detail
