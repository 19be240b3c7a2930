// Positions become lines, in whatever order they are asked for.
#include "host.h"

#include "support/sources.h"

namespace {

using namespace scriptengine;

TEST_CASE("sources: every position has its line, from the last to the first and with each kind of line end") {
  detail::Memory memory({}, SIZE_MAX);
  detail::Sources sources(memory);
  const char* const ends[] = {"\n", "\r\n", "\r"};
  std::string text;
  std::vector<int> lines;
  for (int line = 1; line <= 400; ++line) {
    text += std::string(static_cast<std::size_t>(line % 7 == 0 ? line : 1), 'x') + ends[line % 3];
    lines.resize(text.size(), line);
  }
  lines.push_back(401);
  REQUIRE(sources.Add("first", "\n\n", {}));
  const auto file = sources.Add("second", text, {});
  REQUIRE(file);
  std::vector<int> found(lines.size());
  for (auto offset = detail::Count(lines); offset-- > 0;) found[offset] = sources.LineAt(file->start + offset);
  CHECK(found == lines);
}

}  // namespace
