// Reads a script into its Syntax. After an error it drops the statement and goes on at the next line.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "binding/type_words.h"
#include "runtime/stack_watch.h"
#include "sequence/advice.h"
#include "sequence/literal.h"
#include "sequence/syntax.h"
#include "support/compile_log.h"

namespace scriptengine::detail::sequence {

// For each byte, whether it ends a name.
inline constexpr auto kEndsName = [] {
  std::array<bool, 256> ends = {true};
  for (const char character : std::string_view("()[]<>{}\",#\r\n")) ends[static_cast<unsigned char>(character)] = true;
  return ends;
}();

class Parser {
 public:
  Parser(Syntax& syntax, CompileLog& log, const Runtime& runtime)
      : syntax_(syntax),
        nodes_(syntax.nodes),
        log_(log),
        stack_(runtime),
        mostDepth_(runtime.options.limits.nesting),
        lenient_(runtime.options.lenient),
        at_(syntax.file.text.data()) {}

  void Parse() {
    const std::string_view text = syntax_.file.text;
    if (const std::size_t zero = text.find('\0'); zero != text.npos) {
      Refuse(at_ + zero, "a script cannot hold a NUL byte; save the file as UTF-8");
      return;
    }
    nodes_.reserve(std::min<std::size_t>(text.size() / 4, kMostReserved));
    for (SkipBlanks(); *at_ != '\0' && !log_.Stopped(); SkipBlanks()) {
      const std::size_t before = nodes_.size();
      const char* start = statement_ = at_;
      if (*at_ == ';') {
        ++at_;
      } else if (!Statement()) {
        Drop(before);
        Recover(start);
      }
    }
  }

 private:
  static constexpr std::size_t kMostReserved = 1 << 16;  // Nodes. A long file may be mostly text or comments.

  static bool IsBlank(char character) { return static_cast<unsigned char>(character - 1) < ' '; }

  SCRIPTENGINE_ALWAYS_INLINE void SkipBlanks() {
    const char* at = at_;
    while (IsBlank(*at)) ++at;
    at_ = at;
    if (SCRIPTENGINE_UNLIKELY(*at == '#')) SkipComments();
  }

  // Whether a comment is hexadecimal digits that end as an argument or an element does.
  static bool LooksLikeColour(const char* comment) {
    const char* end = comment + 1 + std::strspn(comment + 1, "0123456789abcdefABCDEF");
    return end > comment + 1 && *(end += std::strspn(end, " \t")) != '\0' && std::strchr(",)}", *end) != nullptr;
  }

  SCRIPTENGINE_NOINLINE void SkipComments() {
    while (*at_ == '#') {
      if (LooksLikeColour(at_)) comment_ = at_;
      at_ += std::strcspn(at_, "\r\n");
      while (IsBlank(*at_)) ++at_;
    }
  }

  // A run of name characters, trimmed; then on to what follows it.
  SCRIPTENGINE_ALWAYS_INLINE std::string_view Word() {
    const char* start = at_;
    const char* end = start;
    while (!kEndsName[static_cast<unsigned char>(*end)]) ++end;
    at_ = end;
    while (end != start && IsBlank(end[-1])) --end;
    SkipBlanks();
    return {start, static_cast<std::size_t>(end - start)};
  }

  bool Statement() {
    if (*at_ == '<') return Label();
    const char* start = at_;
    if (start[0] == '/' && start[1] == '/') return RefuseSlashes(start);
    const std::size_t index = nodes_.size();
    if (!Item(0, "a call, a buffer or a <label>")) return false;
    const Node& node = nodes_[index];
    if (node.kind == NodeKind::Call || (node.kind == NodeKind::Buffer && node.length > 0)) return true;
    return RefuseStatement(start, node);
  }

  SCRIPTENGINE_COLD bool RefuseStatement(const char* start, const Node& node) {
    const std::string_view word = syntax_.Spelling(node);
    if (node.kind == NodeKind::Buffer) return Refuse(start, "a buffer that is not an argument needs a name before it");
    if (node.kind == NodeKind::Number) return Refuse(start, "a number is not a statement");
    if (word.find('=') != word.npos) {
      return Refuse(start, Join(Quote(word), " is not a statement; to assign, write Set_p(variable, value)"));
    }
    return Refuse(start, Join(Quote(word), " alone is not a statement; to call it, add ()"));
  }

  bool Label() {
    const char* open = at_++;
    SkipBlanks();
    const std::string_view name = Word();
    if (name.empty()) return Expected("the name of a label");
    if (IsLiteral(name)) return Refuse(name.data(), "a number cannot name a label");
    const bool hasParameters = *at_ == '(';
    const std::size_t label = Add(hasParameters ? NodeKind::Routine : NodeKind::Label, name);
    if (hasParameters && !Items(label, ')', 0)) return false;
    return Close('>', open, "'>'");
  }

  SCRIPTENGINE_ALWAYS_INLINE bool Item(int depth, const char* wanted) {
    const std::string_view word = Word();
    const bool opensBuffer = *at_ == '[' || *at_ == '{' || *at_ == '"';
    if (word.empty()) return opensBuffer ? Buffer(word, depth) : Expected(wanted);
    if (!opensBuffer && *at_ != '(') return Leaf(word);
    if (IsLiteral(word))
      return Refuse(word.data(), "a number cannot name a function or buffer; is a ',' missing after it?");
    return opensBuffer ? Buffer(word, depth) : Items(Add(NodeKind::Call, word), ')', depth);
  }

  SCRIPTENGINE_ALWAYS_INLINE bool Leaf(std::string_view word) {
    const Literal literal = ReadLiteral(word);
    if (literal.form == Literal::Form::NotANumber) {
      if (word[0] == '/' && StartsWith(word, "//")) return RefuseSlashes(word.data());
      Add(NodeKind::Name, word);
      return true;
    }
    if (SCRIPTENGINE_UNLIKELY(literal.form != Literal::Form::Plain) && !Tolerate(word, literal)) return false;
    Add(NodeKind::Number, word, literal.value);
    return true;
  }

  SCRIPTENGINE_COLD bool Tolerate(std::string_view word, Literal literal) {
    if (literal.form == Literal::Form::OutOfRange)
      return Refuse(word.data(), Join("the number ", Quote(word), " is out of range"));
    // Nobody writes one binary digit this way, so these two are surely meant as hexadecimal.
    if (const std::string_view digits = word.substr(word.find('0')); digits.size() == 4 && !lenient_) {
      return Refuse(word.data(), Join(Quote(word), " would be a binary number here; write ", digits.substr(0, 3),
                                      "B for hexadecimal, or 0b", digits[2], " for binary"));
    }
    log_.Warning(syntax_.file.PositionOf(word.data()),
                 Join(Quote(word), " is the binary number ", literal.value.integer,
                      "; write 0b... for binary, or end it in an upper-case B for hexadecimal"));
    return true;
  }

  // The arguments of a call or the elements of a list, with their brackets.
  bool Items(std::size_t parent, char closer, int depth) {
    const char* open = at_++;
    if (depth >= mostDepth_ || stack_.IsExhausted()) return RefuseDepth(open);
    const bool isCall = closer == ')';
    std::uint32_t count = 0;
    std::size_t unmarked = parent + 1;
    SkipBlanks();
    for (bool more = *at_ != closer; more; ++count) {
      const std::size_t item = nodes_.size();
      if (log_.Stopped() || !Item(depth + 1, isCall ? "an argument" : "an element")) return false;
      if (nodes_[item].kind == NodeKind::Call) {
        for (; unmarked < item; unmarked += nodes_[unmarked].size) nodes_[unmarked].precedesCall = true;
      }
      more = *at_ == ',';
      if (!more) continue;
      ++at_;
      SkipBlanks();
      more = isCall || *at_ != closer;
    }
    Finish(parent, count);
    return Close(closer, open, isCall ? "',' or ')'" : "',' or '}'");
  }

  SCRIPTENGINE_COLD bool Buffer(std::string_view name, int depth) {
    const std::size_t buffer = Add(NodeKind::Buffer, name);
    const bool allocates = *at_ == '[';
    if (allocates && !Allocator()) return false;
    const bool initialised = *at_ == '"' || *at_ == '{';
    if (initialised && !(*at_ == '"' ? Text() : Items(AddUnnamed(NodeKind::List, at_), '}', depth))) return false;
    const std::string_view word = allocates ? syntax_.Spelling(nodes_[buffer + 2]) : "";
    syntax_.hasBareBuffer |= !initialised && !name.empty() && !TypeOfWord(word);
    Finish(buffer, std::uint32_t{allocates} + initialised);
    return true;
  }

  SCRIPTENGINE_COLD bool Allocator() {
    const char* open = at_++;
    const std::size_t allocator = AddUnnamed(NodeKind::Allocator, open);
    SkipBlanks();
    const std::string_view word = Word();
    if (word.empty()) return Expected("a size in bytes or a type");
    if (!Leaf(word)) return false;
    Finish(allocator, 1);
    return Close(']', open, "']'");
  }

  bool Text() {
    const char* start = ++at_;
    for (; (at_ = std::strchr(at_, '"')) != nullptr && at_[1] == '"';) at_ += 2;
    if (!at_) {
      at_ = start + std::strlen(start);
      return Refuse(start - 1, "this text has no closing '\"'");
    }
    const std::string_view text(start, static_cast<std::size_t>(at_++ - start));
    Add(NodeKind::Text, text);
    if (std::strchr(",)}\r\n", *at_) == nullptr && text.find_first_of("\r\n") != text.npos) longText_ = text;
    SkipBlanks();
    return true;
  }

  SCRIPTENGINE_ALWAYS_INLINE bool Close(char closer, const char* open, const char* wanted) {
    if (*at_ != closer) return Unclosed(open, wanted);
    ++at_;
    SkipBlanks();
    return true;
  }

  // If the line has ended, the bracket is the better place to show than whatever the next line starts with.
  SCRIPTENGINE_COLD bool Unclosed(const char* open, const char* wanted) {
    const char* previous = at_;
    while (IsBlank(previous[-1]) && previous[-1] != '\n' && previous[-1] != '\r') --previous;
    if (*at_ != '\0' && !IsBlank(previous[-1])) {
      if (previous[-1] == '"' && previous[-2] == '\\')
        return Expected(wanted, "a quote inside text is written twice, with no backslash");
      return Expected(wanted, *open == '(' && (*at_ == '<' || *at_ == '>') ? kAdviceOnOperators : "");
    }
    return Refuse(open, Join("this '", *open, "' is not closed; expected ", wanted));
  }

  // Leaves only the names that the statement meant to declare, so that their uses give no further errors.
  SCRIPTENGINE_COLD void Drop(std::size_t first) {
    std::size_t kept = first;
    for (std::size_t index = first; index < nodes_.size(); ++index) {
      const Node node = nodes_[index];
      const bool declares =
          node.kind == NodeKind::Buffer || node.kind == NodeKind::Label || node.kind == NodeKind::Routine;
      if (!declares || node.length == 0) continue;
      nodes_[kept++] = {NodeKind::Dropped, false, Tag::Nil, 0, node.position, node.length, 1, 0};
    }
    nodes_.resize(kept);
  }

  // Skips to the end of a line on which the statement's brackets are all closed, or to a line that starts a statement.
  SCRIPTENGINE_COLD void Recover(const char* start) {
    if (openQuote_) {
      at_ = openQuote_ + std::strcspn(openQuote_, "\r\n");
      openQuote_ = nullptr;
      longText_ = {};
      return;
    }
    const char* failed = at_;
    int open = 0;
    bool quoted = false;
    char last = '\0';
    for (at_ = start; *at_ != '\0'; ++at_) {
      quoted ^= *at_ == '"';
      if (quoted) continue;
      if (*at_ == '#' || (at_ == start && *at_ == '/')) at_ += std::strcspn(at_, "\r\n");
      if (*at_ == '\0') return;
      open += *at_ == '(' || *at_ == '{' ? 1 : *at_ == ')' || *at_ == '}' ? -1 : 0;
      if (!IsBlank(*at_)) last = *at_;
      if (*at_ != '\n' && *at_ != '\r') continue;
      const char* next = at_ + std::strspn(at_, " \t\r\n");
      const bool continues = open > 0 && (last == ',' || last == '(' || last == '{' || *next == ')' || *next == '}');
      if (!continues && (next >= failed || open <= 0)) return;
      at_ = next - 1;
    }
  }

  SCRIPTENGINE_COLD bool Expected(const char* wanted, std::string_view advice = {}) {
    if (*at_ == '\0') return Refuse(at_, Join("expected ", wanted, ", but the file ends"));
    const char* start = at_;
    const std::string_view word = Word();
    at_ = start;
    return Refuse(at_, Join("expected ", wanted, ", but found ", Quote(word.empty() ? std::string_view(at_, 1) : word),
                            advice.empty() ? "" : "; ", advice));
  }

  SCRIPTENGINE_COLD bool RefuseDepth(const char* open) {
    if (stack_.IsExhausted()) {
      log_.Error(syntax_.file.PositionOf(open), stack_.Refusal());
      return false;
    }
    log_.Error(syntax_.file.PositionOf(open), Join("brackets nest too deeply (limits.nesting is ", mostDepth_, ")"),
               ErrorKind::Limit);
    return false;
  }

  SCRIPTENGINE_COLD bool RefuseSlashes(const char* where) {
    return Refuse(where, "a comment starts with '#', not '//'");
  }

  // Two mistakes swallow what follows them, so that the parser stumbles only later. They are shown where they are.
  SCRIPTENGINE_COLD bool Refuse(const char* where, std::string_view message) {
    std::string text(message);
    const char* closed = longText_.data() + longText_.size();
    if (!longText_.empty() && (longText_.data() > statement_ || statement_ <= closed + std::strcspn(closed, "\r\n"))) {
      where = openQuote_ = longText_.data() - 1;
      text = "this text has no closing '\"' on its line";
    } else if (comment_ && comment_ > statement_ && comment_ < at_) {
      where = comment_;
      text = Join("'#' starts a comment; write this number as 0x",
                  std::string_view(where + 1, std::strcspn(where + 1, ",)} \t")));
    }
    log_.Error(syntax_.file.PositionOf(where), std::move(text));
    return false;
  }

  SCRIPTENGINE_ALWAYS_INLINE std::size_t Add(NodeKind kind, std::string_view spelling, const Value& number = {}) {
    nodes_.emplace_back() = {kind,
                             false,
                             number.tag,
                             static_cast<std::uint8_t>(number.hostType),
                             syntax_.file.PositionOf(spelling.data()),
                             Count(spelling),
                             1,
                             number.bits};
    return nodes_.size() - 1;
  }

  std::size_t AddUnnamed(NodeKind kind, const char* where) {
    return Add(kind, std::string_view(where, 1).substr(0, 0));
  }

  void Finish(std::size_t parent, std::uint32_t children) {
    nodes_[parent].size = static_cast<std::uint32_t>(nodes_.size() - parent);
    nodes_[parent].bits = children;
  }

  Syntax& syntax_;
  Vector<Node>& nodes_;
  CompileLog& log_;
  StackWatch stack_;
  int mostDepth_;
  bool lenient_;
  const char* at_;
  const char* statement_ = nullptr;  // Where the one that is being read begins.
  const char* comment_ = nullptr;    // The latest that looks like a colour.
  std::string_view longText_;  // The latest that spans lines, and seems to have taken the next text's first quote.
  const char* openQuote_ = nullptr;  // Where the statement that failed has left one, if it has.
};

}  // namespace scriptengine::detail::sequence
