// An engine for the commands that compile and never run: it has the names of --api, or else the standard functions.
#pragma once

#include <functional>
#include <string>

#include "api/api_reader.h"
#include "command_line.h"

namespace runner {

class Workbench {
 public:
  Workbench(const CommandLine& line, const std::function<void(const scriptengine::Diagnostic&)>& handler);

  // False if the API file could not be used, which has been reported.
  explicit operator bool() const { return ready_ && !isApiWrong_; }

  scriptengine::Engine& GetEngine() { return engine_; }
  scriptengine::Result<scriptengine::Module> CompileDaedalus(const std::string& file);
  // A module of that name which holds nothing but the API's declarations.
  scriptengine::Result<scriptengine::Module> DeclareApi(const std::string& file);
  // It registers the scripts' names, so the engine is good for nothing else afterwards.
  bool CompileFolder(const std::string& folder);

 private:
  bool ReadDeclarations(const std::string& file);

  bool isApiWrong_ = false;
  api::ApiStore store_;
  scriptengine::Engine engine_;
  scriptengine::ModuleOptions moduleOptions_;
  bool ready_ = true;
};

}  // namespace runner
