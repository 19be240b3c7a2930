// The contender that is compiled ahead of time: the sequences written out, and the C twins of the programs.
#include <dlfcn.h>

#include "contender.h"
#include "host.h"
#include "sources.h"

namespace bench {
namespace {

// Unrolled, this is the text of SequenceSource: straight calls with constant arguments.
template <int kCalls>
__attribute__((noinline)) void RunSequence() {
#pragma GCC unroll 10000
  for (int place = 0; place < kCalls; ++place) {
    switch (place % 3) {
      case 0: Move(WholeArgument(place), 2, 3); break;
      case 1: Hurt(actors, WholeArgument(place)); break;
      default: Turn(RealArgument(place), 1.5F);
    }
  }
}

template <class F>
F* FindTwin(const Program& program) {
  void* address = dlsym(RTLD_DEFAULT, program.entry.c_str());
  if (!address) Abandon("no C++ function is named " + program.entry);
  return reinterpret_cast<F*>(address);
}

class Cpp : public Contender {
 public:
  Trial Sequence(int calls, int runs) override {
    const auto sequence = calls == 99 ? RunSequence<99> : calls == 1000 ? RunSequence<1000> : RunSequence<10000>;
    return {[sequence, runs] {
      for (int run = 0; run < runs; ++run) sequence();
      return 0;
    }};
  }

  Trial Run(const Program& program) override {
    return {[entry = FindTwin<int(int)>(program), argument = program.argument] { return entry(argument); }};
  }

  Trial RunWithoutTwin(const Program& /*program*/) override { return {}; }

  Trial CallFromHost(const Program& program) override {
    return {[entry = FindTwin<int(int, int)>(program), times = program.argument] { return SumOfCalls(times, entry); }};
  }

  Trial CallWithStruct(const Program& program) override {
    return {[entry = FindTwin<int(Actor*, int)>(program), times = program.argument] {
      return SumOfCalls(times, [entry](int turn, int haste) { return entry(&actors[turn % kActorCount], haste); });
    }};
  }
};

}  // namespace

std::unique_ptr<Contender> MakeCpp() { return std::make_unique<Cpp>(); }

}  // namespace bench
