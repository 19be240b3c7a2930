// An edit drops the analyses that have read the file, and Refresh makes them again.
#include "workspace.h"

#include <algorithm>
#include <utility>

#include "daedalus/syntax/source_list.h"
#include "runner/sources.h"

namespace lsp {
namespace {

using namespace scriptengine::detail;

bool IsInside(const std::string& path, const std::string& folder) {
  return StartsWith(path, folder.back() == '/' ? folder : folder + '/');
}

bool HasExtension(const std::string& path, std::string_view extension) {
  return path.size() >= extension.size() &&
         EqualIgnoringCase(std::string_view(path).substr(path.size() - extension.size()), extension);
}

}  // namespace

std::vector<Program> ProgramsIn(const Project& project, const std::string& folder, const Texts& texts) {
  std::vector<Program> programs;
  for (const std::string& root : project.programs ? *project.programs : FindFiles(folder, ".src"))
    programs.push_back({root, project});
  if (project.programs) return programs;
  std::map<std::string, std::set<std::string>> files;
  for (const Program& program : programs) files[program.root] = Analysis::FilesOf(program, texts);
  std::stable_sort(programs.begin(), programs.end(), [&](const Program& left, const Program& right) {
    return files[left.root].size() > files[right.root].size();
  });
  std::vector<Program> outermost;
  for (const Program& program : programs) {
    const auto reaches = [&](const Program& larger) { return files[larger.root].count(program.root) > 0; };
    if (std::none_of(outermost.begin(), outermost.end(), reaches)) outermost.push_back(program);
  }
  return outermost;
}

void Workspace::SetText(const std::string& path, std::string text) {
  // A file that has just been opened may be a new one, which a pattern of some list matches.
  const auto hasRead = [&](const auto& entry) { return entry.second->readFiles.count(path) > 0; };
  if (daedalus::IsList(path) || (texts.count(path) == 0 && std::none_of(analyses_.begin(), analyses_.end(), hasRead)))
    ForgetDisk();
  texts[path] = std::make_shared<const std::string>(std::move(text));
  for (auto entry = analyses_.begin(); entry != analyses_.end();)
    entry = hasRead(*entry) ? analyses_.erase(entry) : std::next(entry);
  isStale_ = true;
}

void Workspace::Close(const std::string& path) {
  texts.erase(path);
  ForgetDisk();
}

void Workspace::ForgetDisk() {
  candidates_.clear();
  analyses_.clear();
  wrongProjects_.clear();
  isStale_ = true;
}

const std::vector<Workspace::Candidate>& Workspace::CandidatesIn(const Project& project, const std::string& folder) {
  if (!project.problem.message.empty()) wrongProjects_[project.file] = project.problem.message;
  const auto [entry, isNew] = candidates_.try_emplace(folder);
  if (!isNew) return entry->second;
  for (const Program& program : ProgramsIn(project, folder, texts))
    entry->second.push_back({program, Analysis::FilesOf(program, texts)});
  return entry->second;
}

std::vector<Program> Workspace::ProgramsOf(const std::string& path) {
  const Project project = FindProject(FolderOf(path));
  const auto open =
      std::find_if(folders.begin(), folders.end(), [&](const std::string& one) { return IsInside(path, one); });
  const std::string folder = !project.file.empty() ? FolderOf(project.file) : open != folders.end() ? *open : "";
  std::vector<Program> programs;
  const std::vector<Candidate> none;
  for (const Candidate& candidate : folder.empty() ? none : CandidatesIn(project, folder)) {
    const std::string& root = candidate.program.root;
    const bool isInFolder = HasExtension(path, ".seq") && IsInside(path, root);
    if (candidate.files.count(path) > 0 || isInFolder || (path == project.api && project.programs))
      programs.push_back(candidate.program);
  }
  const bool isScript =
      path != project.api && path != project.file && !HasExtension(path, ".api") && !HasExtension(path, ".json");
  if (programs.empty() && isScript) programs.push_back({path, project});
  return programs;
}

Analysis& Workspace::Analyse(const Program& program) {
  if (const auto known = analyses_.find(program.root); known != analyses_.end()) return *known->second;
  return *analyses_.emplace(program.root, Analysis::Of(program, texts)).first->second;
}

void Workspace::Refresh() {
  if (!std::exchange(isStale_, false)) return;
  std::set<std::string> wanted;
  const auto want = [&](const Program& program) { wanted.insert(Analyse(program).program.root); };
  for (const std::string& folder : folders) {
    const Project project = FindProject(folder);
    if (!project.programs && project.problem.message.empty()) continue;
    for (const Candidate& candidate : CandidatesIn(project, FolderOf(project.file))) want(candidate.program);
  }
  for (const auto& open : texts) {
    for (const Program& program : ProgramsOf(open.first)) want(program);
  }
  for (auto entry = analyses_.begin(); entry != analyses_.end();)
    entry = wanted.count(entry->first) > 0 ? std::next(entry) : analyses_.erase(entry);
}

std::vector<Analysis*> Workspace::AnalysesOf(const std::string& path) {
  std::vector<Analysis*> analyses;
  for (const Program& program : ProgramsOf(path)) analyses.push_back(&Analyse(program));
  return analyses;
}

std::vector<Analysis*> Workspace::AllAnalyses() const {
  std::vector<Analysis*> analyses;
  analyses.reserve(analyses_.size());
  for (const auto& entry : analyses_) analyses.push_back(entry.second.get());
  return analyses;
}

std::map<std::string, std::vector<Problem>> Workspace::Problems() const {
  std::map<std::string, std::vector<Problem>> problems;
  std::set<std::pair<Location, std::string>> seen;  // Programs may share a file.
  const auto add = [&](const Problem& problem) {
    if (seen.emplace(problem.location, problem.message).second) problems[problem.location.path].push_back(problem);
  };
  for (const auto& [file, message] : wrongProjects_) add({{file, {}}, true, message});
  for (const auto& entry : analyses_) {
    const Analysis& analysis = *entry.second;
    const std::string& encoding = analysis.program.project.encoding;
    for (const Problem& problem : analysis.problems) add(problem);
    for (const std::string& file : analysis.undecodedFiles) {
      if (texts.count(file) > 0)
        add({{file, {}},
             false,
             Join("this file is not valid ", encoding.empty() ? "UTF-8" : encoding, "; set \"encoding\" in ",
                  kProjectFile)});
    }
  }
  return problems;
}

}  // namespace lsp
