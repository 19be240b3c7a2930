// What a reload or a load cannot carry over. Both languages collect it here, so both refuse and warn alike.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "support/compile_log.h"
#include "support/options.h"
#include "support/vector.h"

namespace scriptengine::detail {

class LossList {
 public:
  static constexpr std::string_view kChangedValue = "the changed value";

  // `step` is what the host has asked for. `cure` is what else than accepting may help, with a comma and "or" after it.
  explicit LossList(Losses policy, const char* step = "reload", const char* cure = "")
      : policy_(policy), step_(step), cure_(cure) {}

  // `position` is in the new source, or kNowhere. The rest makes the sentence "<what> of <name> is lost, because
  // <cause>".
  void Add(std::string_view name, Position position, std::string cause, std::string_view what = kChangedValue) {
    losses_.push_back({what, Quote(name), position, std::move(cause)});
  }

  bool IsEmpty() const { return losses_.empty(); }

  // Before anything has been changed. False, with an error, if it must not go ahead.
  bool Permits(CompileLog& log) const {
    if (losses_.empty() || policy_ == Losses::Accept) return true;
    std::string names;
    for (const Loss* loss = losses_.data(); loss != losses_.data() + losses_.size(); ++loss) {
      const bool isFirst = loss == losses_.data();
      if (!isFirst) names += ", ";
      const bool isPlural = loss->what == kChangedValue && loss != &losses_.back() && loss[1].what == loss->what;
      if (isFirst || loss[-1].what != loss->what) names += Join(loss->what, isPlural ? "s of " : " of ");
      names += Join(loss->name, " (", loss->cause, ")");
    }
    log.Error(losses_[0].position,
              Join("the ", step_, " would lose ", names, "; ", cure_, "pass Losses::Accept to go ahead"));
    return false;
  }

  // After the step is complete, since the handler may use the script.
  void Warn(CompileLog& log) const {
    for (const Loss& loss : losses_)
      log.Warning(loss.position, Join(loss.what, " of ", loss.name, " is lost, because ", loss.cause));
  }

 private:
  struct Loss {
    std::string_view what;
    std::string name;
    Position position;
    std::string cause;
  };

  Losses policy_;
  const char* step_;
  const char* cure_;
  UncountedVector<Loss> losses_;
};

}  // namespace scriptengine::detail
