// The registered types of a host scenario, and the objects that its host lends, shares and lets scripts watch.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "host.h"

namespace test {

class Beasts {
 public:
  // `act` lets the host do anything, in the middle of a method or an operator.
  Beasts(scriptengine::Engine& engine, std::function<void()> act) : engine_(engine), act_(std::move(act)) {
    for (int which = 0; which < kKinds; ++which) Replace(which, false);
  }

  void Register() {
    engine_.RegisterValue<Spot>("Spot")
        .Field("x", &Spot::x)
        .Field("y", &Spot::y)
        .Operator("+",
                  [this](const Spot& left, const Spot& right) {
                    return act_(), Spot{(left.x + right.x) % 99, (left.y + right.y) % 99};
                  })
        .Method("Nudge", [this](Spot& spot) { act_(), ++spot.x; });
    engine_.RegisterType<Den>("Den").Field("depth", &Den::depth);
    engine_.RegisterType<Beast>("Beast")
        .Field("name", &Beast::name)
        .Field("spot", &Beast::spot)
        .Field("den", &Beast::den)
        .Method("Poke", [](Beast& beast, int by) { return beast.spot.y += by; });
    engine_.RegisterType<Alpha>("Alpha");
    engine_.RegisterBase<Alpha, Beast>();
    engine_.Register("Borrow", [this] { return lent_.get(); });
    engine_.Register("Share", [this] { return shared_; });
    engine_.Register("Watch", [this] { return std::weak_ptr<Beast>(watched_); });
    engine_.Register("Flock", [this] { return std::vector<std::shared_ptr<Beast>>{shared_, nullptr}; });
  }

  // Gives up one of the objects, and makes another in its place.
  void Replace(int which, bool asAlpha) {
    std::shared_ptr<Beast> made = asAlpha ? std::make_shared<Alpha>() : std::make_shared<Beast>();
    if (which == 0) engine_.Forget(lent_.get());
    if (which == 1) made->engine = &engine_;
    (which == 0 ? lent_ : which == 1 ? shared_ : watched_) = std::move(made);
  }

  static constexpr int kKinds = 3;

 private:
  struct Spot {
    int x;
    int y;
  };
  struct Den {
    int depth = 0;
  };
  struct Beast {
    virtual ~Beast() {
      if (engine) engine->Forget(this);
    }
    scriptengine::Engine* engine = nullptr;
    std::string name = "text that is too long to be stored inline";
    Spot spot = {};
    Den den;
  };
  struct Crowned {
    virtual ~Crowned() = default;
  };
  struct Alpha : Crowned, Beast {};

  scriptengine::Engine& engine_;
  std::function<void()> act_;
  std::shared_ptr<Beast> lent_;
  std::shared_ptr<Beast> shared_;
  std::shared_ptr<Beast> watched_;
};

}  // namespace test
