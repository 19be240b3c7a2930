// Replaces a module's state by a saved game. The game's ints may hold the numbers of symbols, and code and constants
// hold such numbers too. So unless the program numbers its names as the game does, it is first compiled again.
#pragma once

#include <string_view>

#include "daedalus/compile.h"
#include "daedalus/runtime/saves/reader.h"
#include "support/ranges.h"

namespace scriptengine::detail::daedalus {

class Loader {
 public:
  // The module is not running, and the caller keeps its current compile alive. A failure changes nothing.
  static Result<> Load(Unit& current, std::string_view bytes, Losses policy) {
    State& state = current.state;
    Runtime& runtime = current.runtime;
    const BusyScope busy(state);
    auto* game = runtime.heap.New<SavedGame>(state);
    if (!game) return state.GetMemory().Exhausted();
    const Pinned pinnedGame(runtime.heap, game);
    if (!SaveReader(*game, bytes).Read()) return runtime.TakeFailure();

    Unit* next = HasNumbersOf(current, *game) ? &current : runtime.heap.New<CompiledUnit>(state);
    if (!next) return state.GetMemory().Exhausted();
    const Pinned pinnedNext(runtime.heap, next);
    if (next != &current) {
      if (Result<> compiled = Compiler::Renumber(*next, game->symbols); !compiled) return compiled;
    }
    return Install(*game, *next, policy);
  }

 private:
  static bool HasNumbersOf(const Unit& unit, const SavedGame& game) {
    KnownNumbers known(game.symbols, unit.state.GetMemory());
    return AllOf(unit.symbols.declared,
                 [&](const Symbol* global) { return HasNumberOf(unit, known, *global, nullptr); });
  }

  static bool HasNumberOf(const Unit& unit, KnownNumbers& known, const Symbol& symbol, const Symbol* owner) {
    if (known.Find(unit.symbols, symbol, owner) != symbol.number) return false;
    const Symbol* part = symbol.first;
    while (part && HasNumberOf(unit, known, *part, &symbol)) part = part->next;
    return !part;
  }

  static Result<> Install(SavedGame& game, Unit& next, Losses policy) {
    CompileLog log(next.sources, next.runtime.heap.GetReporter(), next.state.GetMemory());
    bool isInstalled = false;
    log.Guard([&] {
      LossList losses(policy, "load", kCureForLosses);
      Migration migration(game, next, log, losses);
      migration.PlanLoad(game);
      if (log.Failed() || !losses.Permits(log)) return;
      migration.Commit();
      isInstalled = true;
      migration.Conclude();
      losses.Warn(log);
    });
    if (isInstalled) return {};
    return log.FirstError();
  }
};

}  // namespace scriptengine::detail::daedalus
