// Converts between bytes and UTF-16 units, and between paths and URIs.
#include "text.h"

#include <algorithm>
#include <charconv>

#include "project.h"
#include "support/text.h"

namespace lsp {

using namespace scriptengine::detail;

LineIndex::LineIndex(std::string_view text) : text_(text), starts_{0} {
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\n' || (text[at] == '\r' && text.substr(at + 1, 1) != "\n")) starts_.push_back(at + 1);
  }
}

std::string_view LineIndex::Line(std::size_t line) const {
  const std::string_view rest = text_.substr(line < starts_.size() ? starts_[line] : text_.size());
  return rest.substr(0, rest.find_first_of("\r\n"));
}

std::size_t LineIndex::OffsetOf(Point point) const {
  std::string_view rest = Line(point.line);
  for (std::size_t units = 0; units < point.character && !rest.empty(); rest.remove_prefix(CharacterLength(rest)))
    units += CharacterLength(rest) == 4 ? 2U : 1U;
  return static_cast<std::size_t>(rest.data() - text_.data());
}

std::size_t LineIndex::OffsetOf(int line, int column) const {
  std::string_view rest = Line(static_cast<std::size_t>(std::max(line, 1) - 1));
  for (; column > 1 && !rest.empty(); --column) rest.remove_prefix(CharacterLength(rest));
  return static_cast<std::size_t>(rest.data() - text_.data());
}

Point LineIndex::PointAt(std::size_t offset) const {
  offset = std::min(offset, text_.size());
  const auto line =
      static_cast<std::size_t>(std::upper_bound(starts_.begin(), starts_.end(), offset) - starts_.begin()) - 1;
  if (line != lastPoint_.line || offset < lastOffset_) {
    lastOffset_ = starts_[line];
    lastPoint_ = {line, 0};
  }
  while (lastOffset_ < offset) {
    const std::size_t length = CharacterLength(text_.substr(lastOffset_));
    lastPoint_.character += length == 4 ? 2U : 1U;
    lastOffset_ += length;
  }
  return lastPoint_;
}

std::string PathOfUri(std::string_view uri) {
  if (!StartsWith(uri, "file:")) return {};
  uri.remove_prefix(5);
  if (StartsWith(uri, "//localhost/")) uri.remove_prefix(11);
  if (StartsWith(uri, "///")) uri.remove_prefix(2);
  std::string path;
  for (std::size_t at = 0; at < uri.size(); ++at) {
    const std::string_view digits = uri.substr(at + 1, 2);
    unsigned char code = 0;
    const bool isEscape = uri[at] == '%' && digits.size() == 2 &&
                          std::from_chars(digits.data(), digits.data() + 2, code, 16).ptr == digits.data() + 2;
    path += isEscape ? static_cast<char>(code) : uri[at];
    if (isEscape) at += 2;
  }
#ifdef _WIN32
  if (path.size() > 2 && path[2] == ':') path = AsciiUpper(path[1]) + path.substr(2);
#endif
  return path.empty() || path.find('\0') != path.npos ? "" : PlainPath(path);
}

std::string UriOfPath(std::string_view path) {
  constexpr const char* kDigits = "0123456789ABCDEF";
  std::string uri = StartsWith(path, "//") ? "file:" : StartsWith(path, "/") ? "file://" : "file:///";
  for (const char character : path) {
    const char upper = AsciiUpper(character);
    const auto code = static_cast<unsigned char>(character);
    const bool isPlain =
        IsDigit(character) || (upper >= 'A' && upper <= 'Z') || std::string_view("/-._~").find(character) != path.npos;
    uri += isPlain ? std::string(1, character) : Join("%", kDigits[code / 16], kDigits[code % 16]);
  }
  return uri;
}

}  // namespace lsp
