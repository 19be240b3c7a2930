// The part of an analysis that does not depend on the language.
#include "analysis.h"

#include <algorithm>
#include <utility>

#include "daedalus/syntax/lexer.h"
#include "daedalus/syntax/source_list.h"
#include "runner/sources.h"
#include "values/stack_access.h"

namespace lsp {
namespace {

using namespace scriptengine;
using namespace scriptengine::detail;

// A file that has been opened but never saved is listed too.
Result<std::vector<std::string>> List(const std::string& folder, const Texts& texts) {
  Result<std::vector<std::string>> names = ListOnDisk(folder);
  for (auto open = texts.lower_bound(folder); names && open != texts.end() && StartsWith(open->first, folder); ++open) {
    const std::string name = open->first.substr(folder.size());
    if (name.find('/') == name.npos && std::count(names->begin(), names->end(), name) == 0) names->push_back(name);
  }
  return names;
}

// An editor that leaves a byte order mark in the text counts it as a character, while the compiler would drop it.
std::string AsCompiled(const std::string& text) {
  const std::string_view rest = WithoutByteOrderMark(text);
  return Join(rest.size() < text.size() ? " " : "", rest);
}

// The quoted name that the message is about, if the text starts with it. Otherwise a word or one character.
std::size_t LengthOfCulprit(std::string_view text, std::string_view message) {
  for (std::size_t open = 0; (open = message.find('\'')) != message.npos;) {
    const std::string_view name = message.substr(open + 1, message.find('\'', open + 1) - open - 1);
    if (name.size() > 1 && StartsWith(text, name) && StartsWith(message, "unknown ")) return name.size();
    message.remove_prefix(std::min(message.size(), open + name.size() + 2));
  }
  std::size_t length = 0;
  const auto isLetter = [](char character) {
    return character != '^' && daedalus::kNameBytes[static_cast<unsigned char>(character)];
  };
  while (length < text.size() && isLetter(text[length])) ++length;
  return length > 0 || text.empty() || text[0] == '\r' || text[0] == '\n' ? length : 1;
}

}  // namespace

std::unique_ptr<Analysis> Analysis::Of(const Program& program, const Texts& texts) {
  return runner::IsDaedalus(program.root) ? AnalyseDaedalus(program, texts) : AnalyseSequences(program, texts);
}

std::set<std::string> Analysis::FilesOf(const Program& program, const Texts& texts) {
  std::set<std::string> files;
  Options options;
  options.lenient = true;
  options.files.list = [&](const std::string& folder) { return List(folder, texts); };
  options.files.read = [&](const std::string& path) -> Result<std::string> {
    files.insert(path);
    if (!daedalus::IsList(path)) return std::string();
    if (const auto open = texts.find(path); open != texts.end()) return *open->second;
    return ReadDecoded(path, program.project.encoding)->text;
  };
  Memory memory({}, options.limits.memoryBytes);
  Reporter silent;
  silent.SetHandler([](const Diagnostic&) {});
  Sources sources(memory);
  CompileLog log(sources, silent, memory);
  Vector<SourceFile> unused(memory);
  daedalus::SourceReader(options, silent.Guard(), sources, log, unused).Read(program.root);
  return files;
}

Analysis::Analysis(Program of, Texts open) : program(std::move(of)), texts(std::move(open)) {
  runner::CommandLine settings;
  settings.api = program.project.api;
  settings.options.backend = Backend::Interpreter;
  settings.options.lenient = program.project.lenient;
  settings.options.files.read = [this](const std::string& path) { return Read(path); };
  settings.options.files.list = [this](const std::string& folder) { return List(folder, texts); };
  workbench_ =
      std::make_unique<runner::Workbench>(settings, [this](const Diagnostic& one) { diagnostics_.push_back(one); });
}

Result<std::string> Analysis::Read(const std::string& path) {
  readFiles.insert(path);
  const auto open = texts.find(path);
  // The editor shows U+FFFD for what it could not decode, and would save that in place of the bytes.
  if (open != texts.end() && open->second->find("\xEF\xBF\xBD") == std::string::npos) return AsCompiled(*open->second);
  // The engine writes an API file, whatever the scripts are saved in.
  const bool isApiText = path == program.project.api && !runner::IsDaedalus(path);
  Result<DecodedText> decoded = ReadDecoded(path, isApiText ? "" : program.project.encoding);
  if (!decoded->isWhole) undecodedFiles.insert(path);
  if (open != texts.end()) return AsCompiled(*open->second);
  if (!decoded) return decoded.Propagate();
  return std::move(decoded->text);
}

Runtime& Analysis::GetRuntime() const { return Runtime::Of(StackAccess::HeapOf(workbench_->GetEngine().MainStack())); }

void Analysis::Conclude(const Sources* sources) {
  sources_ = sources;
  for (const Diagnostic& diagnostic : std::exchange(diagnostics_, {}))
    problems.push_back({PlaceOf(diagnostic), diagnostic.severity == Severity::Error, diagnostic.message});
}

Location Analysis::PlaceOf(const Diagnostic& diagnostic) {
  const std::string path = diagnostic.file.empty() ? program.root : diagnostic.file;
  if (diagnostic.line == 0) return {path, {}};
  const SourceFile* file = FileNamed(path);
  const std::string other = file ? "" : *Read(path);
  const std::string_view text = file ? file->text : WithoutByteOrderMark(other);
  const std::optional<LineIndex> own = file ? std::nullopt : std::optional(LineIndex(text));
  const LineIndex& lines = file ? LinesOf(*file) : *own;
  const std::size_t offset = lines.OffsetOf(diagnostic.line, diagnostic.column);
  return {path,
          {lines.PointAt(offset), lines.PointAt(offset + LengthOfCulprit(text.substr(offset), diagnostic.message))}};
}

const SourceFile* Analysis::FileNamed(const std::string& path) const {
  if (!sources_) return nullptr;
  const Vector<SourceFile>& files = sources_->Files();
  const SourceFile* file =
      std::find_if(files.begin(), files.end(), [&](const SourceFile& one) { return one.name == path; });
  return file == files.end() ? nullptr : file;
}

const LineIndex& Analysis::LinesOf(const SourceFile& file) const {
  return lines_.try_emplace(file.start, file.text).first->second;
}

std::optional<Position> Analysis::PositionOf(const std::string& path, Point point) const {
  const SourceFile* file = FileNamed(path);
  if (!file) return {};
  return file->start + static_cast<Position>(LinesOf(*file).OffsetOf(point));
}

Location Analysis::Locate(Position position, std::size_t length) const {
  const SourceFile& file = FileAt(position);
  const LineIndex& lines = LinesOf(file);
  return {std::string(file.name),
          {lines.PointAt(position - file.start), lines.PointAt(position - file.start + length)}};
}

const Occurrence* Analysis::OccurrenceAt(Position position) const {
  const Occurrence* found = nullptr;
  for (const Occurrence& name : occurrences) {
    if (position - name.position <= name.length && (!found || name.position > found->position)) found = &name;
  }
  return found;
}

std::optional<Meaning> Analysis::MeaningAt(Position position) {
  if (const Occurrence* name = OccurrenceAt(position)) return Explain(*name);
  const std::string_view word = WordAt(position);
  if (word.empty()) return {};
  const std::vector<Meaning> found = Complete(FileAt(position).PositionOf(word.data() + word.size()),
                                              [&](std::string_view name) { return EqualIgnoringCase(name, word); });
  const auto exact = std::find_if(found.begin(), found.end(), [&](const Meaning& one) { return one.name == word; });
  if (found.empty() || found[0].kind == Kind::Keyword) return {};
  return exact != found.end() ? *exact : found[0];
}

namespace {

// The checker may have come to a name more than once.
std::vector<Occurrence> InOrder(std::vector<Occurrence> names) {
  std::stable_sort(names.begin(), names.end(),
                   [](const Occurrence& a, const Occurrence& b) { return a.position < b.position; });
  const auto isSame = [](const Occurrence& a, const Occurrence& b) { return a.position == b.position; };
  names.erase(std::unique(names.begin(), names.end(), isSame), names.end());
  return names;
}

}  // namespace

std::vector<Occurrence> Analysis::ReferencesTo(const Occurrence& name) const {
  const void* family = FamilyOf(name);
  std::vector<Occurrence> found;
  for (const Occurrence& other : occurrences) {
    if (other.length == name.length && FamilyOf(other) == family) found.push_back(other);
  }
  return InOrder(std::move(found));
}

std::vector<Occurrence> Analysis::OccurrencesIn(const SourceFile& file) const {
  std::vector<Occurrence> found;
  for (const Occurrence& name : occurrences) {
    if (name.position - file.start < file.text.size()) found.push_back(name);
  }
  return InOrder(std::move(found));
}

std::size_t Analysis::ErrorCount() const {
  return static_cast<std::size_t>(
      std::count_if(problems.begin(), problems.end(), [](const Problem& one) { return one.isError; }));
}

std::string Analysis::HelpAbove(Position position, std::string_view marker) const {
  const SourceFile& file = FileAt(position);
  const LineIndex& lines = LinesOf(file);
  const std::size_t end = lines.PointAt(position - file.start).line;
  std::size_t line = end;
  while (line > 0 && StartsWith(Trimmed(lines.Line(line - 1)), marker)) --line;
  std::string help;
  for (; line < end; ++line) {
    const std::string_view comment = Trimmed(lines.Line(line));
    help += Join(Trimmed(comment.substr(std::min(comment.size(), comment.find_first_not_of(marker)))), "\n");
  }
  return std::string(Trimmed(help));
}

}  // namespace lsp
