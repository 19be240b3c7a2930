// Answers the requests of the Language Server Protocol that are about a program.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "protocol/messages.h"
#include "workspace.h"

namespace lsp {

using protocol::Json;

Point PointOf(const Json& position);
Json ToJson(const Problem& problem);

// What the answer to `initialize` says of the requests here.
Json Capabilities();

class Requests {
 public:
  explicit Requests(Workspace& workspace) : workspace_(workspace) {}

  // Empty if there is no such method. It throws a JSON exception for wrong parameters, and any other for a refusal.
  std::optional<Json> Answer(const std::string& method, const Json& parameters);

  // As the editor has spelt it, if the file is open.
  std::string UriOf(const std::string& path) const;

  std::map<std::string, std::string> openUris;  // By the path.

 private:
  struct Cursor {
    Analysis& analysis;
    Position position;
    const Json& parameters;
  };

  Json ToJson(const Location& location) const;
  Json SymbolJson(Analysis& analysis, const Occurrence& name, const Meaning& meaning) const;

  Json Hover(const Cursor& cursor);
  Json Definition(const Cursor& cursor);
  Json References(const Cursor& cursor);
  Json PrepareRename(const Cursor& cursor);
  Json Rename(const Cursor& cursor);
  Json Completion(const Cursor& cursor);
  Json SignatureHelp(const Cursor& cursor);
  Json DocumentSymbols(const Cursor& cursor);
  Json SemanticTokens(const Cursor& cursor);
  Json CodeActions(const Cursor& cursor);
  Json WorkspaceSymbols(const std::string& query);

  Workspace& workspace_;
};

}  // namespace lsp
