// The files that the editor has open, the programs that they belong to, and the analyses of those.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "analysis.h"

namespace lsp {

// Those that the project lists. Otherwise the lists in the folder that no other list reaches, the largest first.
std::vector<Program> ProgramsIn(const Project& project, const std::string& folder, const Texts& texts);

class Workspace {
 public:
  void SetText(const std::string& path, std::string text);
  void Close(const std::string& path);
  // Anything on disk may be different now.
  void ForgetDisk();

  bool IsStale() const { return isStale_; }
  // Analyses the programs of the open files and of the folders' projects, as far as they have changed.
  void Refresh();

  // These three are for after a Refresh, but the first also analyses the program of a file that is not open.
  std::vector<Analysis*> AnalysesOf(const std::string& path);
  std::vector<Analysis*> AllAnalyses() const;
  std::map<std::string, std::vector<Problem>> Problems() const;

  std::vector<std::string> folders;
  Texts texts;

 private:
  struct Candidate {
    Program program;
    std::set<std::string> files;
  };

  const std::vector<Candidate>& CandidatesIn(const Project& project, const std::string& folder);
  std::vector<Program> ProgramsOf(const std::string& path);
  Analysis& Analyse(const Program& program);

  std::map<std::string, std::vector<Candidate>> candidates_;   // By the folder.
  std::map<std::string, std::unique_ptr<Analysis>> analyses_;  // By the root.
  std::map<std::string, std::string> wrongProjects_;           // The message for each file.
  bool isStale_ = true;
};

}  // namespace lsp
