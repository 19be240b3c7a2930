// Escapes text for JSON, and lays out the report of `check --json`.
#include "json.h"

#include <string_view>

#include "support/text.h"

namespace runner {
namespace {

using scriptengine::detail::Join;

// Beyond its length, UTF-8 rules out surrogates, overlong forms and whatever lies past U+10FFFF.
bool IsUtf8(std::string_view character) {
  if (character.size() == 1) return static_cast<unsigned char>(character[0]) < 0x80;
  if (character.size() == 3) return character >= "\xE0\xA0" && (character < "\xED\xA0" || character >= "\xEE");
  return character.size() == 2 || (character >= "\xF0\x90" && character < "\xF4\x90");
}

std::string Quoted(std::string_view text) {
  std::string json = "\"";
  while (!text.empty()) {
    const std::string_view character = text.substr(0, scriptengine::detail::CharacterLength(text));
    text.remove_prefix(character.size());
    const auto byte = static_cast<unsigned char>(character[0]);
    if (byte < ' ') {
      json += Join("\\u00", byte / 16, "0123456789abcdef"[byte % 16]);
    } else {
      if (byte == '"' || byte == '\\') json += '\\';
      json += IsUtf8(character) ? character : "\\ufffd";
    }
  }
  return json + '"';
}

}  // namespace

std::string ReportAsJson(bool ok, const std::vector<scriptengine::Diagnostic>& diagnostics) {
  std::string list;
  for (const scriptengine::Diagnostic& diagnostic : diagnostics) {
    list += Join(list.empty() ? "" : ", ", R"({"file": )", Quoted(diagnostic.file), R"(, "line": )", diagnostic.line,
                 R"(, "column": )", diagnostic.column, R"(, "severity": )",
                 Quoted(diagnostic.severity == scriptengine::Severity::Warning ? "warning" : "error"),
                 R"(, "message": )", Quoted(diagnostic.message), R"(, "source": )", Quoted(diagnostic.sourceLine), "}");
  }
  return Join(R"({"ok": )", ok ? "true" : "false", R"(, "diagnostics": [)", list, "]}\n");
}

}  // namespace runner
