// The text of a program's files. One 32-bit Position names any byte of any of them, and becomes a file, line and
// column only when a diagnostic needs it. Each text is followed by a zero byte and never moves.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "support/memory.h"
#include "support/result.h"
#include "support/text.h"
#include "support/vector.h"

namespace scriptengine::detail {

using Position = std::uint32_t;
constexpr Position kNowhere = 0;
constexpr Position kLastPosition = 0xE0000000;  // Those above it are left for Program::InlinedSite.

struct SourceFile {
  std::string_view name;
  std::string_view text;  // Without a BOM.
  Position start;         // Of the first byte of the text.

  Position PositionOf(const char* at) const { return start + static_cast<Position>(at - text.data()); }
};

inline std::string_view WithoutByteOrderMark(std::string_view text) {
  return text.substr(StartsWith(text, "\xEF\xBB\xBF") ? 3 : 0);
}

class Sources {
 public:
  explicit Sources(Memory& memory) : memory_(memory), files_(memory) {}
  Sources(const Sources&) = delete;
  Sources& operator=(const Sources&) = delete;
  ~Sources() {
    for (const SourceFile& file : files_) {
      memory_.Release(LineIndexOf(file), BlockBytes(file.name, file.text));
    }
  }

  // Keeps a copy of the text. Refuses UTF-16 and a text over the limit.
  Result<SourceFile> Add(std::string_view name, std::string_view text, const Limits& limits) {
    if (text.size() > limits.sourceBytes || text.size() >= kLastPosition - next_) {
      return Refuse(name, ErrorKind::Limit,
                    Join("the source is too large (limits.sourceBytes is ", limits.sourceBytes, ")"));
    }
    if (LooksLikeUtf16(text)) return Refuse(name, ErrorKind::Compile, "the file is saved as UTF-16; save it as UTF-8");
    return AddCopy({name, WithoutByteOrderMark(text), kNowhere});
  }

  // Of a text that has passed those checks before.
  Result<SourceFile> AddCopy(const SourceFile& file) {
    const std::string_view name = file.name;
    const std::string_view text = file.text;
    if (files_.size() == files_.capacity()) files_.reserve(files_.size() * 2 + 1);  // A throw must not lose the block.
    void* block = memory_.AllocateOrCollect(BlockBytes(name, text));
    if (!block) return memory_.Exhausted();
    *static_cast<std::uint32_t*>(block) = 0;
    char* copy = static_cast<char*>(block) + LineIndexBytes(text);
    *std::copy(text.begin(), text.end(), std::copy(name.begin(), name.end(), copy)) = '\0';
    files_.push_back({{copy, name.size()}, {copy + name.size(), text.size()}, next_});
    next_ += Count(text) + 1;
    return files_.back();
  }

  const Vector<SourceFile>& Files() const { return files_; }

  const SourceFile& FileAt(Position position) const {
    const auto after = std::upper_bound(files_.begin(), files_.end(), position,
                                        [](Position wanted, const SourceFile& file) { return wanted < file.start; });
    return *(after - 1);
  }

  // Counts on from the start of the position's stretch. Those starts are counted once, when they are first needed.
  SCRIPTENGINE_COLD int LineAt(Position position) const {
    const SourceFile& file = FileAt(position);
    const std::size_t offset = position - file.start;
    std::uint32_t* const index = LineIndexOf(file);
    const auto endsBefore = [&](std::size_t stretch, std::size_t end) {
      std::uint32_t ends = stretch == 0 ? 0 : index[stretch];
      for (std::size_t at = stretch * kStretch; at < end; ++at) ends += EndsLine(file.text.data() + at) ? 1U : 0U;
      return ends;
    };
    for (std::uint32_t& known = index[0]; known < offset / kStretch; ++known) {
      index[known + 1] = endsBefore(known, (known + 1) * kStretch);
    }
    return static_cast<int>(endsBefore(offset / kStretch, offset) + 1);
  }

  // Fills in the file, line, column and source line.
  SCRIPTENGINE_COLD void Locate(Diagnostic& diagnostic, Position position) const {
    if (position == kNowhere) return;
    const SourceFile& file = FileAt(position);
    const std::size_t offset = position - file.start;
    std::size_t begin = offset;
    while (begin > 0 && !EndsLine(file.text.data() + begin - 1)) --begin;
    diagnostic.file = file.name;
    diagnostic.line = LineAt(position);
    diagnostic.column = 1;
    std::size_t shown = begin;
    for (std::size_t at = begin; at < offset; at += CharacterLength(file.text.substr(at))) {
      ++diagnostic.column;
      if (offset - begin > 2 * kContext && offset - at >= kContext) shown = at;
    }
    std::size_t end = offset;
    while (end < file.text.size() && end - offset < 2 * kContext && file.text[end] != '\n' && file.text[end] != '\r') {
      end += CharacterLength(file.text.substr(end));
    }
    diagnostic.sourceLine = Escaped(file.text.substr(shown, end - shown));
    diagnostic.caretOffset = static_cast<int>(Escaped(file.text.substr(shown, offset - shown)).size());
  }

 private:
  static constexpr std::size_t kContext = 80;
  static constexpr std::size_t kStretch = 256;

  // A file's block holds its line index, its name and its text. Entry n of the index is the number of line ends before
  // stretch n of the text, except that entry 0 says how many of the others have been filled in.
  static std::size_t LineIndexBytes(std::string_view text) {
    return (text.size() / kStretch + 1) * sizeof(std::uint32_t);
  }
  static std::size_t BlockBytes(std::string_view name, std::string_view text) {
    return LineIndexBytes(text) + name.size() + text.size() + 1;
  }
  static std::uint32_t* LineIndexOf(const SourceFile& file) {
    return static_cast<std::uint32_t*>(
        static_cast<void*>(const_cast<char*>(file.name.data()) - LineIndexBytes(file.text)));
  }

  static bool EndsLine(const char* at) { return *at == '\n' || (*at == '\r' && at[1] != '\n'); }

  static bool LooksLikeUtf16(std::string_view text) {
    if (StartsWith(text, "\xFF\xFE") || StartsWith(text, "\xFE\xFF")) return true;
    return text.size() >= 4 && (text[0] == 0) == (text[2] == 0) && (text[1] == 0) == (text[3] == 0) &&
           (text[0] == 0) != (text[1] == 0);
  }

  SCRIPTENGINE_COLD static Failure Refuse(std::string_view name, ErrorKind kind, std::string message) {
    Failure failure = Fail(kind, std::move(message));
    DiagnosticOf(failure).file = name;
    return failure;
  }

  Memory& memory_;
  Vector<SourceFile> files_;
  Position next_ = 1;
};

}  // namespace scriptengine::detail
