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

std::string ProfileAsJson(const std::string& name, const scriptengine::ProfileReport& profile) {
  Json frames = Json::array();
  for (const scriptengine::ProfileReport::Function& function : profile.functions) {
    Json& frame = frames.emplace_back(Json{{"name", function.name}});
    if (!function.file.empty()) frame.update({{"file", function.file}, {"line", function.line}});
  }
  std::vector<std::vector<std::size_t>> paths;
  std::vector<double> weights;
  double total = 0;
  for (const scriptengine::ProfileReport::Call& call : profile.calls) {
    paths.push_back(call.caller < 0 ? std::vector<std::size_t>() : paths[static_cast<std::size_t>(call.caller)]);
    paths.back().push_back(call.function);
    total += weights.emplace_back(call.ownSeconds);
  }
  const Json graph = {{"type", "sampled"}, {"name", name},     {"unit", "seconds"}, {"startValue", 0},
                      {"endValue", total}, {"samples", paths}, {"weights", weights}};
  const Json document = {{"$schema", "https://www.speedscope.app/file-format-schema.json"},
                         {"shared", {{"frames", frames}}},
                         {"profiles", Json::array({graph})}};
  return document.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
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
