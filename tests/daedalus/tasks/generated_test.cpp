// Runs generated programs with tasks. SCRIPTENGINE_PROGRAMS sets how many, and SCRIPTENGINE_SEED the first.
#include <map>
#include <random>

#include "daedalus/program.h"
#include "daedalus/tasks/generator.h"

using namespace scriptengine;
using namespace test;
using tasks::Variant;

namespace {

constexpr int kFrames = 40;

constexpr std::uint64_t kBudgetWithoutWaits = 1000000;

int AnswerTo(int question) { return question ^ 1; }

// What the host itself has to save.
struct Trace {
  std::string notes;
  std::map<std::int64_t, int> questions;  // By the id of the task.
};

struct Session : Host {
  Session(Backend backend, const std::string& source, bool waits = true)
      : Host(backend, {backend, false, waits ? 0 : kBudgetWithoutWaits}) {
    Register("Note", [this](const std::string& text) {
      trace.notes += text + " ";
      if (trace.notes.size() % 8 == 0) MainStack().Collect(CollectOp::Step, 0);
    });
    if (waits) {
      Register("Ask", [this](int n) { return trace.questions[CurrentCoroutine().Id()] = n, Pause(); });
    } else {
      Register("Ask", [](int n) { return AnswerTo(n); });
    }
    module = test::Load(*this, source);
  }

  void Frame() {
    REQUIRE_MESSAGE(module.Update(0.25), diagnostics.back().ToString());
    const std::map<std::int64_t, int> open = std::exchange(trace.questions, {});
    for (Coroutine& task : module.Tasks()) {
      const auto question = open.find(task.Id());
      if (question != open.end() && !task.Done()) REQUIRE(task.Resume(AnswerTo(question->second)));
    }
    trace.notes += "| ";
  }

  // From that frame to the end.
  std::string Finish(int frame) {
    for (; frame < kFrames; ++frame) Frame();
    REQUIRE(Call<void>(module, "Show"));
    return trace.notes;
  }

  Module module;
  Trace trace;
};

}  // namespace

TEST_CASE("generated tasks: a game that is saved and loaded on the other back end goes on as it would have") {
  const std::uint32_t first = Setting("SCRIPTENGINE_SEED", 1);
  const std::uint32_t count = Setting("SCRIPTENGINE_PROGRAMS", 24);
  std::size_t waiting = 0;
  for (std::uint32_t seed = first; seed < first + count; ++seed) {
    const std::string source = tasks::Generate(seed, false, Variant::Plain);
    const std::string patched = tasks::Generate(seed, false, Variant::Patched);
    INFO("seed ", seed, "\n", source);
    const Backend one = seed % 2 ? Backend::Jit : Backend::Interpreter;
    const Backend other = seed % 2 ? Backend::Interpreter : Backend::Jit;
    const int frame = static_cast<int>(std::mt19937(seed)() % kFrames);
    Session running(one, source);
    Must(running.module.Start("Main"));
    for (int played = 0; played < frame; ++played) running.Frame();
    const std::string saved = Must(running.module.Save());
    const Trace before = running.trace;
    waiting += running.module.Tasks().size();
    const std::string expected = running.Finish(frame);

    Session loaded(other, source);
    const auto load = [&](Session& session) {
      const Result<> result = session.module.Load(saved);
      REQUIRE_MESSAGE(result, result.Error().message);
      session.trace = before;
    };
    load(loaded);
    REQUIRE(Must(loaded.module.Save()) == saved);
    REQUIRE(loaded.Finish(frame) == expected);
    REQUIRE(Must(loaded.module.Save()) == Must(running.module.Save()));

    // A patch that changes no behaviour, by a load or by a reload.

    Session renewed(other, patched);
    Session& session = seed % 4 < 2 ? loaded : renewed;
    load(session);
    if (&session == &loaded) REQUIRE(loaded.module.Reload(patched));
    REQUIRE(session.Finish(frame) == expected);
  }
  if (count >= 24) CHECK(waiting > count);
}

TEST_CASE("generated tasks: one task does what the same code does without its waits") {
  const std::uint32_t first = Setting("SCRIPTENGINE_SEED", 1);
  const std::uint32_t count = Setting("SCRIPTENGINE_PROGRAMS", 24);
  std::uint32_t endless = 0;
  for (std::uint32_t seed = first; seed < first + count; ++seed) {
    const std::string source = tasks::Generate(seed, true, Variant::Plain);
    INFO("seed ", seed, "\n", source);
    Session plain(Backend::Interpreter, tasks::Generate(seed, true, Variant::WithoutWaits), false);
    // A loop over a map never ends if each round adds a key.
    if (const Result<> run = Call<void>(plain.module, "Main"); !run) {
      REQUIRE_MESSAGE(run.Error().kind == ErrorKind::Budget, run.Error().message);
      ++endless;
      continue;
    }
    Session waiting(seed % 2 ? Backend::Jit : Backend::Interpreter, source);
    Coroutine main = Must(waiting.module.Start("Main"));
    while (!main.Done()) {
      const std::map<std::int64_t, int> open = std::exchange(waiting.trace.questions, {});
      REQUIRE((open.empty() ? main.Resume() : main.Resume(AnswerTo(open.begin()->second))));
    }
    REQUIRE(waiting.Finish(kFrames) == plain.Finish(kFrames));
  }
  CHECK(endless <= count / 20);
}
