// The protocol's ways to name a file and a place in it.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace lsp {

// Both count from 0, and `character` counts UTF-16 units.
struct Point {
  bool operator<(const Point& other) const { return std::tie(line, character) < std::tie(other.line, other.character); }

  std::size_t line = 0;
  std::size_t character = 0;
};

struct Range {
  Point start;
  Point end;
};

struct Location {
  bool operator<(const Location& other) const {
    return std::tie(path, range.start) < std::tie(other.path, other.range.start);
  }

  std::string path;
  Range range;
};

// For a text in UTF-8, which must outlive it. A place past the end of a line or of the text stands for that end.
class LineIndex {
 public:
  explicit LineIndex(std::string_view text);

  std::size_t OffsetOf(Point point) const;
  // For the line and column of a Diagnostic.
  std::size_t OffsetOf(int line, int column) const;
  // It is quickest for offsets that rise.
  Point PointAt(std::size_t offset) const;
  // Without its line end.
  std::string_view Line(std::size_t line) const;

 private:
  std::string_view text_;
  std::vector<std::size_t> starts_;
  mutable std::size_t lastOffset_ = 0;
  mutable Point lastPoint_;
};

// Empty unless it is the URI of a file.
std::string PathOfUri(std::string_view uri);
std::string UriOfPath(std::string_view path);

}  // namespace lsp
