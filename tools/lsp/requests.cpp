// Turns what an Analysis knows into the protocol's JSON.
#include "requests.h"

#include <algorithm>
#include <utility>

#include "rename.h"
#include "support/text.h"

namespace lsp {
namespace {

using namespace scriptengine::detail;

// A longer list of completions or symbols is cut, and the editor asks again as more is typed.
constexpr std::size_t kLongestList = 500;

// The protocol's numbers and names, in the order of Kind.
struct KindNames {
  int symbol;
  int completion;
  const char* token;
};
constexpr KindNames kKinds[] = {{12, 3, "function"},    {6, 2, "method"},   {5, 7, "class"},     {10, 13, "enum"},
                                {22, 20, "enumMember"}, {8, 5, "property"}, {13, 6, "variable"}, {13, 6, "parameter"},
                                {14, 21, "variable"},   {13, 14, "keyword"}};
const KindNames& NamesOf(Kind kind) { return kKinds[static_cast<std::size_t>(kind)]; }

Json RangeJson(const Range& range) {
  const auto pointJson = [](Point point) { return Json{{"line", point.line}, {"character", point.character}}; };
  return {{"start", pointJson(range.start)}, {"end", pointJson(range.end)}};
}

bool ContainsIgnoringCase(std::string_view text, std::string_view part) {
  const auto isSame = [](char left, char right) { return AsciiUpper(left) == AsciiUpper(right); };
  return part.empty() || std::search(text.begin(), text.end(), part.begin(), part.end(), isSame) != text.end();
}

std::size_t UnitsIn(std::string_view text) { return LineIndex(text).PointAt(text.size()).character; }

}  // namespace

Point PointOf(const Json& position) {
  return {position.at("line").get<std::size_t>(), position.at("character").get<std::size_t>()};
}

Json ToJson(const Problem& problem) {
  return {{"range", RangeJson(problem.location.range)},
          {"severity", problem.isError ? 1 : 2},
          {"source", "scriptengine"},
          {"message", problem.message}};
}

Json Capabilities() {
  Json tokens = Json::array();
  for (std::size_t kind = 0; kind < static_cast<std::size_t>(Kind::Constant); ++kind)
    tokens.push_back(kKinds[kind].token);
  Json capabilities = Json::parse(R"({
    "hoverProvider": true, "definitionProvider": true, "referencesProvider": true,
    "renameProvider": {"prepareProvider": true},
    "completionProvider": {"triggerCharacters": ["."]},
    "signatureHelpProvider": {"triggerCharacters": ["(", ","]},
    "documentSymbolProvider": true, "workspaceSymbolProvider": true,
    "codeActionProvider": {"codeActionKinds": ["quickfix"]},
    "semanticTokensProvider": {"full": true, "legend": {"tokenModifiers": ["declaration", "readonly", "defaultLibrary"]}}
  })");
  capabilities["semanticTokensProvider"]["legend"]["tokenTypes"] = tokens;
  return capabilities;
}

std::optional<Json> Requests::Answer(const std::string& method, const Json& parameters) {
  static const std::map<std::string, Json (Requests::*)(const Cursor&)> atPosition = {
      {"textDocument/hover", &Requests::Hover},
      {"textDocument/definition", &Requests::Definition},
      {"textDocument/references", &Requests::References},
      {"textDocument/prepareRename", &Requests::PrepareRename},
      {"textDocument/rename", &Requests::Rename},
      {"textDocument/completion", &Requests::Completion},
      {"textDocument/signatureHelp", &Requests::SignatureHelp}};
  static const std::map<std::string, Json (Requests::*)(const Cursor&)> forFile = {
      {"textDocument/documentSymbol", &Requests::DocumentSymbols},
      {"textDocument/semanticTokens/full", &Requests::SemanticTokens},
      {"textDocument/codeAction", &Requests::CodeActions}};
  if (method == "workspace/symbol") return WorkspaceSymbols(parameters.at("query").get<std::string>());
  const bool hasPosition = atPosition.count(method) > 0;
  if (!hasPosition && forFile.count(method) == 0) return {};
  const std::string path = PathOfUri(parameters.at("textDocument").at("uri").get<std::string>());
  const Point point = hasPosition ? PointOf(parameters.at("position")) : Point();
  for (Analysis* analysis : path.empty() ? std::vector<Analysis*>() : workspace_.AnalysesOf(path)) {
    if (const std::optional<Position> position = analysis->PositionOf(path, point))
      return (this->*(hasPosition ? atPosition : forFile).at(method))({*analysis, *position, parameters});
  }
  return Json();
}

std::string Requests::UriOf(const std::string& path) const {
  const auto open = openUris.find(path);
  return open != openUris.end() ? open->second : UriOfPath(path);
}

Json Requests::ToJson(const Location& location) const {
  return {{"uri", UriOf(location.path)}, {"range", RangeJson(location.range)}};
}

// The fence is longer than any row of backticks in the declaration, which may hold a script's text.
Json Requests::Hover(const Cursor& cursor) {
  const std::optional<Meaning> meaning = cursor.analysis.MeaningAt(cursor.position);
  if (!meaning || meaning->declaration.empty()) return {};
  std::string fence = "```";
  while (meaning->declaration.find(fence) != std::string::npos) fence += '`';
  const std::string text =
      Join(fence, "daedalus\n", meaning->declaration, "\n", fence, meaning->help.empty() ? "" : "\n\n", meaning->help);
  Json hover = {{"contents", {{"kind", "markdown"}, {"value", text}}}};
  if (const Occurrence* name = cursor.analysis.OccurrenceAt(cursor.position))
    hover["range"] = RangeJson(cursor.analysis.Locate(name->position, name->length).range);
  return hover;
}

Json Requests::Definition(const Cursor& cursor) {
  const std::optional<Meaning> meaning = cursor.analysis.MeaningAt(cursor.position);
  if (!meaning || meaning->position == kNowhere) return {};
  const Occurrence* declared = cursor.analysis.OccurrenceAt(meaning->position);
  return Json::array(
      {ToJson(cursor.analysis.Locate(meaning->position, declared && declared->isDeclaration ? declared->length : 0))});
}

// Other programs may share the file that declares it.
Json Requests::References(const Cursor& cursor) {
  const bool withDeclarations = cursor.parameters.value("context", Json::object()).value("includeDeclaration", true);
  std::set<Location> places;
  const auto addFrom = [&](const Analysis& analysis, std::optional<Position> position) {
    const Occurrence* name = position ? analysis.OccurrenceAt(*position) : nullptr;
    for (const Occurrence& one : name ? analysis.ReferencesTo(*name) : std::vector<Occurrence>()) {
      if (withDeclarations || !one.isDeclaration) places.insert(analysis.Locate(one.position, one.length));
    }
  };
  addFrom(cursor.analysis, cursor.position);
  if (const std::optional<Meaning> meaning = cursor.analysis.MeaningAt(cursor.position);
      meaning && !meaning->isForeign && meaning->position != kNowhere) {
    const Location declaration = cursor.analysis.Locate(meaning->position, 0);
    for (const Analysis* other : workspace_.AnalysesOf(declaration.path))
      addFrom(*other, other->PositionOf(declaration.path, declaration.range.start));
  }
  Json list = Json::array();
  for (const Location& place : places) list.push_back(ToJson(place));
  return list;
}

Json Requests::PrepareRename(const Cursor& cursor) {
  const Occurrence& name = RenamableAt(cursor.analysis, cursor.position);
  return RangeJson(cursor.analysis.Locate(name.position, name.length).range);
}

Json Requests::Rename(const Cursor& cursor) {
  const auto newName = cursor.parameters.at("newName").get<std::string>();
  Json changes = Json::object();
  for (const Location& place : PlacesToRename(workspace_, cursor.analysis, cursor.position, newName))
    changes[UriOf(place.path)].push_back({{"range", RangeJson(place.range)}, {"newText", newName}});
  return {{"changes", changes}};
}

// A short list is given whole, for the editor to filter. Of a long one it gives the names that start as typed.
Json Requests::Completion(const Cursor& cursor) {
  std::string_view typed = cursor.analysis.WordAt(cursor.position);
  const Position start = cursor.analysis.FileAt(cursor.position).PositionOf(typed.data());
  typed = typed.substr(0, std::max(start, cursor.position) - start);
  typed.remove_prefix(typed.rfind('.') + 1);
  const auto fits = [&](std::string_view name) { return EqualIgnoringCase(name.substr(0, typed.size()), typed); };
  std::size_t offered = 0;
  std::size_t fitting = 0;
  const std::vector<Meaning> meanings = cursor.analysis.Complete(cursor.position, [&](std::string_view name) {
    ++offered;
    return fits(name) ? ++fitting <= kLongestList : offered <= kLongestList;
  });
  Json items = Json::array();
  std::set<std::string_view> seen;  // An inner name hides an outer one.
  for (const Meaning& meaning : meanings) {
    if ((offered > kLongestList && !fits(meaning.name)) || !seen.insert(meaning.name).second) continue;
    Json& item = items.emplace_back();
    item["label"] = meaning.name;
    item["kind"] = NamesOf(meaning.kind).completion;
    if (!meaning.declaration.empty()) item["detail"] = meaning.declaration;
    if (!meaning.help.empty()) item["documentation"] = meaning.help;
  }
  Json list = {{"isIncomplete", offered > kLongestList}};
  list["items"] = std::move(items);
  return list;
}

Json Requests::SignatureHelp(const Cursor& cursor) {
  const std::optional<OpenCall> call = cursor.analysis.CallAt(cursor.position);
  const std::optional<Meaning> meaning = call ? cursor.analysis.MeaningAt(call->name) : std::nullopt;
  if (!meaning || (meaning->kind != Kind::Function && meaning->kind != Kind::Method)) return {};
  const std::string label = meaning->declaration.substr(0, meaning->declaration.find('\n'));
  Json parameters = Json::array();
  std::size_t end = label.find(meaning->name + '(') + meaning->name.size();
  for (const std::string& parameter : meaning->parameters) {
    const std::size_t start = std::min(label.size(), label.find(parameter, end));
    end = start + parameter.size();
    // An editor would find the first of two equal parameters by their text, so those go by their offsets.
    const bool isUnique = label.find(parameter) == start && label.rfind(parameter) == start;
    parameters.push_back(
        {{"label", isUnique ? Json(parameter) : Json{UnitsIn(label.substr(0, start)), UnitsIn(label.substr(0, end))}}});
  }
  const Json signature = {{"label", label}, {"documentation", meaning->help}, {"parameters", parameters}};
  return {{"signatures", Json::array({signature})}, {"activeSignature", 0}, {"activeParameter", call->argument}};
}

Json Requests::SymbolJson(Analysis& analysis, const Occurrence& name, const Meaning& meaning) const {
  Json symbol = {{"name", meaning.name},
                 {"kind", NamesOf(meaning.kind).symbol},
                 {"location", ToJson(analysis.Locate(name.position, name.length))}};
  if (!meaning.owner.empty() && meaning.kind != Kind::Variable) symbol["containerName"] = meaning.owner;
  return symbol;
}

Json Requests::DocumentSymbols(const Cursor& cursor) {
  Json symbols = Json::array();
  for (const Occurrence& name : cursor.analysis.OccurrencesIn(cursor.analysis.FileAt(cursor.position))) {
    if (!name.isDeclaration) continue;
    if (const Meaning meaning = cursor.analysis.Explain(name); !meaning.isLocal)
      symbols.push_back(SymbolJson(cursor.analysis, name, meaning));
  }
  return symbols;
}

// Those that start with the query come first.
Json Requests::WorkspaceSymbols(const std::string& query) {
  Json symbols = Json::array();
  std::set<Location> seen;
  for (const bool atStart : {true, false}) {
    for (Analysis* analysis : workspace_.AllAnalyses()) {
      for (const Occurrence& name : analysis->occurrences) {
        if (!name.isDeclaration || symbols.size() == kLongestList) continue;
        const SourceFile& file = analysis->FileAt(name.position);
        const std::string_view text = file.text.substr(name.position - file.start, name.length);
        if (!ContainsIgnoringCase(atStart ? text.substr(0, query.size()) : text, query)) continue;
        const Meaning meaning = analysis->Explain(name);
        if (!meaning.isLocal && seen.insert(analysis->Locate(name.position, 0)).second)
          symbols.push_back(SymbolJson(*analysis, name, meaning));
      }
    }
  }
  return symbols;
}

Json Requests::SemanticTokens(const Cursor& cursor) {
  std::vector<std::size_t> data;
  Point last;
  for (const Occurrence& name : cursor.analysis.OccurrencesIn(cursor.analysis.FileAt(cursor.position))) {
    const Meaning meaning = cursor.analysis.Explain(name);
    const auto [start, end] = cursor.analysis.Locate(name.position, name.length).range;
    const bool isConstant = meaning.kind == Kind::Constant;
    data.insert(data.end(),
                {start.line - last.line, start.character - (start.line == last.line ? last.character : 0),
                 end.character - start.character, static_cast<std::size_t>(isConstant ? Kind::Variable : meaning.kind),
                 (name.isDeclaration ? 1U : 0U) | (isConstant ? 2U : 0U) | (meaning.isForeign ? 4U : 0U)});
    last = start;
  }
  return {{"data", data}};
}

Json Requests::CodeActions(const Cursor& cursor) {
  constexpr std::string_view kLead = "did you mean '";
  const Json& range = cursor.parameters.at("range");
  const Point start = PointOf(range.at("start"));
  const Point end = PointOf(range.at("end"));
  Json actions = Json::array();
  for (const Problem& problem : cursor.analysis.problems) {
    const auto& [path, place] = problem.location;
    const std::size_t lead = problem.message.rfind(kLead);
    if (lead == std::string::npos || path != cursor.analysis.FileAt(cursor.position).name || place.end < start ||
        end < place.start)
      continue;
    const std::string name =
        problem.message.substr(lead + kLead.size(), problem.message.rfind("'?") - lead - kLead.size());
    Json action = {{"title", Join("Change to '", name, "'")},
                   {"kind", "quickfix"},
                   {"isPreferred", true},
                   {"diagnostics", Json::array({lsp::ToJson(problem)})}};
    action["edit"]["changes"][UriOf(path)].push_back({{"range", RangeJson(place)}, {"newText", name}});
    actions.push_back(std::move(action));
  }
  return actions;
}

}  // namespace lsp
