// What one compile has found out about a program, in terms that are the same for both languages. It has an engine of
// its own, so that all of its memory goes with it. No script of it ever runs.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "project.h"
#include "runner/workbench.h"
#include "support/sources.h"
#include "text.h"

namespace lsp {

using scriptengine::detail::Position;

// The text of files as the editor has it, by their paths. It stands in for what is on disk.
using Texts = std::map<std::string, std::shared_ptr<const std::string>>;

struct Program {
  std::string root;  // A .d file, a .src list, a sequence script, or a folder of those.
  Project project;
};

struct Problem {
  Location location;
  bool isError = true;
  std::string message;
};

enum class Kind { Function, Method, Class, Enum, EnumValue, Member, Variable, Parameter, Constant, Keyword };

// What a name stands for.
struct Meaning {
  std::string name;
  Kind kind = Kind::Variable;
  std::string declaration = {};
  std::string help = {};
  std::vector<std::string> parameters = {};  // Each is a part of the declaration.
  Position position = 0;                     // Of its name. 0 if no file declares it.
  bool isForeign = false;                    // The host or the language has given it its name.
  bool isLocal = false;
  std::string owner = {};  // The class or enum of a member.
};

// A name in the source. What `key` points to is up to the language.
struct Occurrence {
  Position position;
  std::uint32_t length;
  const void* key;
  bool isDeclaration;
  bool isForeignMember;
};

// Says of a name whether it is to be explained.
using Wants = std::function<bool(std::string_view)>;

// The call whose brackets a place lies in.
struct OpenCall {
  Position name;
  std::size_t argument;
};

class Analysis {
 public:
  static std::unique_ptr<Analysis> Of(const Program& program, const Texts& texts);

  // The files that a list reaches, the lists among them too.
  static std::set<std::string> FilesOf(const Program& program, const Texts& texts);

  Analysis(const Analysis&) = delete;
  Analysis& operator=(const Analysis&) = delete;
  virtual ~Analysis() = default;

  // Empty if the file is no part of the program.
  std::optional<Position> PositionOf(const std::string& path, Point point) const;
  Location Locate(Position position, std::size_t length) const;
  const scriptengine::detail::SourceFile* FileNamed(const std::string& path) const;
  const scriptengine::detail::SourceFile& FileAt(Position position) const { return sources_->FileAt(position); }

  // A cursor just after a name is on it too. Null if the checker has found none there.
  const Occurrence* OccurrenceAt(Position position) const;
  // The same, but in a body that does not parse it looks among the names that are in scope.
  std::optional<Meaning> MeaningAt(Position position);
  // All the places that name the same thing, in the order of the source.
  std::vector<Occurrence> ReferencesTo(const Occurrence& name) const;
  // Those of one file, in order.
  std::vector<Occurrence> OccurrencesIn(const scriptengine::detail::SourceFile& file) const;
  std::size_t ErrorCount() const;

  virtual Meaning Explain(const Occurrence& name) = 0;
  // What could be written there.
  virtual std::vector<Meaning> Complete(Position position, const Wants& wants) = 0;
  // The name that the place is in or at the end of. It may be empty.
  virtual std::string_view WordAt(Position position) const = 0;
  virtual std::optional<OpenCall> CallAt(Position position) const = 0;
  // Empty if something that is declared in that file may be called so.
  virtual std::string ObjectionTo(const std::string& name, Position declaration) const = 0;
  // A place that spells the name, and that an error has kept the checker from. 0 if there is none.
  virtual Position UncheckedUseOf(std::string_view name) const = 0;

  const Program program;
  const Texts texts;
  std::vector<Problem> problems;
  std::set<std::string> readFiles;
  std::set<std::string> undecodedFiles;
  std::vector<Occurrence> occurrences;

 protected:
  Analysis(Program of, Texts open);

  // A subclass calls this once it has compiled. The sources may be null after an error.
  void Conclude(const scriptengine::detail::Sources* sources);
  // The same for all the names that a rename must change together.
  virtual const void* FamilyOf(const Occurrence& name) const { return name.key; }

  // The comment lines right above that line which start with the marker.
  std::string HelpAbove(Position position, std::string_view marker) const;
  scriptengine::detail::Runtime& GetRuntime() const;
  scriptengine::Result<std::string> Read(const std::string& path);

  std::vector<scriptengine::Diagnostic> diagnostics_;
  std::unique_ptr<runner::Workbench> workbench_;

 private:
  const LineIndex& LinesOf(const scriptengine::detail::SourceFile& file) const;
  Location PlaceOf(const scriptengine::Diagnostic& diagnostic);

  const scriptengine::detail::Sources* sources_ = nullptr;
  mutable std::map<Position, LineIndex> lines_;
};

std::unique_ptr<Analysis> AnalyseDaedalus(const Program& program, const Texts& texts);
std::unique_ptr<Analysis> AnalyseSequences(const Program& program, const Texts& texts);

}  // namespace lsp
