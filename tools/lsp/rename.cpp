// Each program is checked again with the new name. It must have no more errors, and as many references as before.
#include "rename.h"

#include <algorithm>
#include <map>
#include <stdexcept>

#include "support/text.h"

namespace lsp {
namespace {

using namespace scriptengine::detail;

[[noreturn]] void Refuse(const std::string& reason) { throw std::runtime_error(reason); }

std::string PlaceText(const Location& location) { return Join(location.path, ":", location.range.start.line + 1); }

// The references are in order.
Texts Renamed(const Analysis& analysis, const std::vector<Occurrence>& references, const std::string& newName) {
  Texts texts = analysis.texts;
  for (auto name = references.begin(); name != references.end();) {
    const SourceFile& file = analysis.FileAt(name->position);
    if (analysis.undecodedFiles.count(std::string(file.name)) > 0)
      Refuse(Join(Quote(file.name), " does not decode, so an editor could not change it safely; set \"encoding\" in ",
                  kProjectFile));
    std::string text;
    std::size_t copied = 0;
    for (; name != references.end() && &analysis.FileAt(name->position) == &file; ++name) {
      text += Join(file.text.substr(copied, name->position - file.start - copied), newName);
      copied = name->position - file.start + name->length;
    }
    texts[std::string(file.name)] = std::make_shared<std::string>(Join(text, file.text.substr(copied)));
  }
  return texts;
}

void TryOut(const Analysis& before, const std::vector<Occurrence>& references, const std::string& newName) {
  const std::unique_ptr<Analysis> after = Analysis::Of(before.program, Renamed(before, references, newName));
  if (after->ErrorCount() > before.ErrorCount()) {
    for (const Problem& problem : after->problems) {
      const auto isOld = [&](const Problem& old) { return old.message == problem.message; };
      if (problem.isError && std::none_of(before.problems.begin(), before.problems.end(), isOld))
        Refuse(Join(Quote(newName), " would clash: ", problem.message, " (", PlaceText(problem.location), ")"));
    }
  }
  // No edit lies before the first, so that one starts where it did.
  const Location first = before.Locate(references[0].position, 0);
  const std::optional<Position> position = after->PositionOf(first.path, first.range.start);
  const Occurrence* renamed = position ? after->OccurrenceAt(*position) : nullptr;
  if (after->ErrorCount() > before.ErrorCount() || !renamed ||
      after->ReferencesTo(*renamed).size() != references.size())
    Refuse(Join(Quote(newName), " would clash with another name, which it would hide or be hidden by"));
}

}  // namespace

const Occurrence& RenamableAt(Analysis& analysis, Position position) {
  const Occurrence* name = analysis.OccurrenceAt(position);
  if (!name) Refuse("there is no name here that can be renamed");
  const Meaning meaning = analysis.Explain(*name);
  if (meaning.isForeign)
    Refuse(Quote(meaning.name) + " has its name from the host or the language, and cannot be renamed here");
  return *name;
}

std::set<Location> PlacesToRename(Workspace& workspace, Analysis& analysis, Position position,
                                  const std::string& newName) {
  const Meaning meaning = analysis.Explain(RenamableAt(analysis, position));
  const std::string objection = analysis.ObjectionTo(newName, meaning.position);
  if (!objection.empty()) Refuse(objection);
  const Location declaration = analysis.Locate(meaning.position, 0);
  std::vector<Analysis*> programs = workspace.AnalysesOf(declaration.path);
  if (std::count(programs.begin(), programs.end(), &analysis) == 0) programs.push_back(&analysis);
  std::set<Location> places;
  for (const Analysis* program : programs) {
    const std::optional<Position> declared = program->PositionOf(declaration.path, declaration.range.start);
    const Occurrence* name = declared ? program->OccurrenceAt(*declared) : nullptr;
    if (!name)
      Refuse(Join("the program ", Quote(program->program.root), " has errors that hide this name; mend them first"));
    if (const Position missed = program->ErrorCount() > 0 ? program->UncheckedUseOf(meaning.name) : kNowhere)
      Refuse(Join("an error hides what ", Quote(meaning.name), " means at ", PlaceText(program->Locate(missed, 0)),
                  "; mend that first"));
    const std::vector<Occurrence> references = program->ReferencesTo(*name);
    TryOut(*program, references, newName);
    for (const Occurrence& reference : references) places.insert(program->Locate(reference.position, reference.length));
  }
  return places;
}

}  // namespace lsp
