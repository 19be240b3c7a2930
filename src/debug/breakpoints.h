// The breakpoints: which probes they lie on, and whether reaching one is a hit.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <string>
#include <vector>

#include "debug/debugger.h"
#include "debug/evaluator.h"
#include "support/optional.h"
#include "support/vector.h"

namespace scriptengine::detail::debug {

// Whether that hit, counted from 1, meets the condition. Empty if the condition is malformed.
inline Optional<bool> MeetsHitCondition(std::string_view condition, std::uint64_t hit) {
  condition = Trimmed(condition);
  if (condition.empty()) return true;
  const std::string_view sign = condition.substr(0, condition.find_first_not_of("<>=%"));
  const std::string_view digits = Trimmed(condition.substr(sign.size()));
  std::uint64_t count = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), count);
  if (error != std::errc() || end != digits.data() + digits.size()) return {};
  if (sign.empty() || sign == ">=") return hit >= count;
  if (sign == "==" || sign == "=") return hit == count;
  if (sign == ">") return hit > count;
  if (sign == "<") return hit < count;
  if (sign == "<=") return hit <= count;
  if (sign == "%" && count > 0) return hit % count == 0;
  return {};
}

// The message with each "{expression}" replaced by its value.
inline std::string LogText(std::string_view message, const Call& call) {
  std::string text;
  for (;;) {
    const std::size_t open = message.find('{');
    const std::size_t close = message.find('}', open);
    if (close == message.npos) return Join(text, message);
    const Result<Datum> value = Evaluator(call).Evaluate(message.substr(open + 1, close - open - 1));
    text += message.substr(0, open);
    if (!value) {
      text += Join("<", value.Error().message, ">");
    } else if (const Optional<std::string_view> plain = TextIn(*value)) {
      text += *plain;
    } else {
      text += Parts(call.program->runtime).Summary(*value);
    }
    message.remove_prefix(close + 1);
  }
}

class BreakpointTable {
 public:
  struct Entry {
    Debugger::Breakpoint wanted;
    Debugger::Placement placement;
    std::string path;
    // One in each text that the file has had, since old code may still be running.
    UncountedVector<Probe*> probes = {};
    std::uint64_t hits = 0;
  };

  explicit BreakpointTable(ProbeTable& probes) : probes_(probes) {}

  std::vector<Debugger::Placement> Replace(const std::string& file, const std::vector<Debugger::Breakpoint>& wanted) {
    const std::string path = FullPathOf(file);
    Lift();
    const auto isInFile = [&](const Entry& entry) { return IsSameFile(entry, file, path); };
    entries.erase(std::remove_if(entries.begin(), entries.end(), isInFile), entries.end());
    for (const Debugger::Breakpoint& one : wanted) entries.push_back({one, {++lastId_, file, one.line, {}}, path});
    Place();
    std::vector<Debugger::Placement> placements;
    for (std::size_t index = entries.size() - wanted.size(); index < entries.size(); ++index)
      placements.push_back(entries[index].placement);
    return placements;
  }

  void Clear() {
    Lift();
    entries.clear();
  }

  // After a compile, there may be new probes.
  void PlaceIfStale() {
    if (placedAt_ == probes_.lastAccepted) return;
    Lift();
    Place();
  }

  UncountedVector<Entry> entries;

 private:
  static bool IsSameFile(const Entry& entry, const std::string& name, const std::string& path) {
    return entry.placement.file == name || (!path.empty() && entry.path == path);
  }

  // A probe that stays armed does no harm, and is disarmed when it is next reached.
  void Lift() {
    for (Entry& entry : entries) {
      for (Probe* probe : entry.probes) probe->hasBreakpoint = false;
      entry.probes.clear();
    }
  }

  void Place() {
    placedAt_ = probes_.lastAccepted;
    for (Entry& entry : entries) {
      entry.placement.problem = "a hit condition is a number, which may follow >=, >, ==, <, <= or %";
      if (MeetsHitCondition(entry.wanted.hitCondition, 1).has_value()) Place(entry);
    }
  }

  void Place(Entry& entry) {
    entry.placement.problem = "no script that has been compiled has this file";
    std::uint64_t newest = 0;
    probes_.ForEachFile([&](const ProbedFile& file) {
      if (!IsSameFile(entry, file.name, file.path)) return;
      Probe* probe = file.FirstFromLine(entry.wanted.line);
      if (file.accepted > newest) {
        newest = file.accepted;
        entry.placement.line = probe ? probe->line : entry.wanted.line;
        entry.placement.problem = probe ? "" : "there is no code on this line or after it";
      }
      if (!probe) return;
      probe->hasBreakpoint = true;
      probe->isArmed = 1;
      entry.probes.push_back(probe);
    });
  }

  ProbeTable& probes_;
  std::uint64_t placedAt_ = 0;
  int lastId_ = 0;
};

}  // namespace scriptengine::detail::debug
