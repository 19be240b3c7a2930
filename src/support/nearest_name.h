// Finds the known name that a misspelt one most likely meant. Ties go to the first in byte order, so the suggestion
// does not depend on the order in which names are offered.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

#include "support/text.h"

namespace scriptengine::detail {

class NearestName {
 public:
  explicit NearestName(std::string_view wanted) : wanted_(wanted), distance_((wanted.size() + 2) / 3) {}

  SCRIPTENGINE_COLD void Consider(std::string_view name) {
    if (name.size() > kLongest || wanted_.size() > kLongest || name == wanted_) return;
    if (std::max(name.size(), wanted_.size()) - std::min(name.size(), wanted_.size()) > distance_) return;
    const std::size_t distance = Distance(name);
    if (distance >= std::max(name.size(), wanted_.size())) return;  // They have nothing in common.
    if (distance < distance_ || (distance == distance_ && (best_.empty() || name < best_))) {
      distance_ = distance;
      best_ = name;
    }
  }

  // "; did you mean 'Name'?", or nothing.
  SCRIPTENGINE_COLD std::string Suggestion() const {
    return best_.empty() ? "" : Join("; did you mean ", Quote(best_), "?");
  }

 private:
  static constexpr std::size_t kLongest = 96;

  // Edits between the two, where a swap of neighbours is one edit and letter case is none. It stops counting once they
  // are more than those of the best name so far.
  SCRIPTENGINE_COLD std::size_t Distance(std::string_view name) const {
    std::string_view wanted = wanted_;
    const auto same = [&](std::size_t i, std::size_t j) { return AsciiUpper(wanted[i]) == AsciiUpper(name[j]); };
    while (!wanted.empty() && !name.empty() && same(0, 0)) {
      wanted.remove_prefix(1);
      name.remove_prefix(1);
    }
    std::size_t rows[3][kLongest + 1];
    for (std::size_t j = 0; j <= name.size(); ++j) rows[0][j] = j;
    for (std::size_t i = 1; i <= wanted.size(); ++i) {
      std::size_t* row = rows[i % 3];
      const std::size_t* above = rows[(i + 2) % 3];
      std::size_t least = row[0] = i;
      for (std::size_t j = 1; j <= name.size(); ++j) {
        row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (same(i - 1, j - 1) ? 0 : 1)});
        if (i > 1 && j > 1 && same(i - 1, j - 2) && same(i - 2, j - 1)) {
          row[j] = std::min(row[j], rows[(i + 1) % 3][j - 2] + 1);
        }
        least = std::min(least, row[j]);
      }
      if (least > distance_) return least;
    }
    return rows[wanted.size() % 3][name.size()];
  }

  std::string_view wanted_;
  std::size_t distance_;
  std::string best_;
};

}  // namespace scriptengine::detail
