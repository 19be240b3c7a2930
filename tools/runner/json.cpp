// Lays out JSON with nlohmann/json, which only this file includes.
#include "json.h"

#include <nlohmann/json.hpp>
#include <sstream>

namespace runner {
namespace {

using Json = nlohmann::ordered_json;

// The library puts a space after a colon only when it also breaks lines, so its lines are joined again.
std::string OnOneLine(const Json& document) {
  std::istringstream lines(document.dump(0, ' ', false, Json::error_handler_t::replace));
  std::string text;
  for (std::string line; std::getline(lines, line);) text += line.back() == ',' ? line + ' ' : line;
  return text + '\n';
}

}  // namespace

std::string JsonString(std::string_view text) {
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string ReportAsJson(bool ok, const std::vector<scriptengine::Diagnostic>& diagnostics) {
  Json list = Json::array();
  for (const scriptengine::Diagnostic& diagnostic : diagnostics) {
    list.push_back({{"file", diagnostic.file},
                    {"line", diagnostic.line},
                    {"column", diagnostic.column},
                    {"severity", diagnostic.severity == scriptengine::Severity::Warning ? "warning" : "error"},
                    {"message", diagnostic.message},
                    {"source", diagnostic.sourceLine}});
  }
  return OnOneLine({{"ok", ok}, {"diagnostics", list}});
}

}  // namespace runner
