// The changed values that a reload cannot carry over. Both languages collect them here, so both refuse and warn alike.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "support/compile_log.h"
#include "support/options.h"

namespace scriptengine::detail {

class LossList {
 public:
  explicit LossList(Losses policy) : policy_(policy) {}

  // `position` is in the new source, or kNowhere. `cause` completes the sentence "the value is lost, because ...".
  void Add(std::string_view name, Position position, std::string cause) {
    losses_.push_back({Quote(name), position, std::move(cause)});
  }

  // Before the reload has changed anything. False, with an error, if it must not go ahead.
  bool Permits(CompileLog& log) const {
    if (losses_.empty() || policy_ == Losses::Accept) return true;
    std::string names;
    for (const Loss& loss : losses_) names += Join(names.empty() ? "" : ", ", loss.name, " (", loss.cause, ")");
    log.Error(losses_[0].position, Join("the reload would lose the changed value", losses_.size() > 1 ? "s" : "",
                                        " of ", names, "; pass Losses::Accept to go ahead"));
    return false;
  }

  // After the reload is complete, since the handler may use the script.
  void Warn(CompileLog& log) const {
    for (const Loss& loss : losses_) {
      log.Warning(loss.position, Join("the changed value of ", loss.name, " is lost, because ", loss.cause));
    }
  }

 private:
  struct Loss {
    std::string name;
    Position position;
    std::string cause;
  };

  Losses policy_;
  std::vector<Loss> losses_;
};

}  // namespace scriptengine::detail
