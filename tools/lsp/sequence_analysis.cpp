// The analysis of a sequence script, or of a folder of them. The errors are the compiler's, and the names come from its
// parser: a routine's parameters and labels hide the script's labels and buffers, and those hide the host's names.
#include <algorithm>
#include <deque>
#include <map>
#include <utility>

#include "host_names.h"
#include "sequence/builtin.h"
#include "sequence/parser.h"

namespace lsp {
namespace {

using namespace scriptengine::detail;
using sequence::Node;
using sequence::NodeKind;

constexpr std::string_view kEndsOfName = "()[]<>{}\",#;\r\n";

class SequenceAnalysis final : public Analysis {
 public:
  SequenceAnalysis(const Program& of, const Texts& open) : Analysis(of, open), sources_(GetRuntime().heap.GetMemory()) {
    const bool isFolder = IsFolder(program.root);
    if (*workbench_ && isFolder) workbench_->CompileFolder(program.root);
    if (*workbench_ && !isFolder) workbench_->GetEngine().CompileFile(program.root);
    for (const std::string& path : std::set(readFiles)) {
      const auto file = path == program.project.api ? std::nullopt : std::optional(sources_.Add(path, *Read(path), {}));
      if (!file || !*file || !isFolder) continue;
      const std::string name = path.substr(program.root.size() + 1, path.rfind('.') - program.root.size() - 1);
      scripts_[name] =
          &meanings_.emplace_back(Meaning{name, Kind::Function, name + "()", {}, {}, (*file)->start, true});
    }
    Conclude(&sources_);
    for (const SourceFile& file : sources_.Files()) FindNames(file);
  }

  Meaning Explain(const Occurrence& name) override { return *static_cast<const Meaning*>(name.key); }

  std::vector<Meaning> Complete(Position position, const Wants& wants) override {
    std::vector<Meaning> meanings;
    if (ScanUpTo(position).isInComment) return meanings;
    const std::string_view word = WordAt(position);
    const std::string_view typed = word.substr(
        0, std::max(position, FileAt(position).PositionOf(word.data())) - FileAt(position).PositionOf(word.data()));
    if (const NamedType* type =
            typed.find('.') == typed.npos ? nullptr : TypeBefore(typed.substr(0, typed.rfind('.')), position)) {
      for (Meaning& member : MembersOfHostType(GetRuntime(), *type)) {
        if (wants(member.name)) meanings.push_back(std::move(member));
      }
      return meanings;
    }
    for (const Scope* scope : ScopesAt(position)) {
      for (const auto& [name, meaning] : *scope) {
        if (wants(name)) meanings.push_back(*meaning);
      }
    }
    AddHostNames(
        GetRuntime(), [&](std::string_view name) { return scripts_.count(name) == 0 && wants(name); }, meanings);
    for (std::size_t id = 0; id < static_cast<std::size_t>(sequence::BuiltinId::Declare); ++id) {
      if (wants(sequence::kBuiltinForms[id].name)) meanings.push_back(ExplainBuiltin(sequence::kBuiltinForms[id]));
    }
    return meanings;
  }

  std::string_view WordAt(Position position) const override {
    const SourceFile& file = FileAt(position);
    const std::size_t offset = position - file.start;
    const std::size_t start = offset == 0 ? 0 : file.text.find_last_of(kEndsOfName, offset - 1) + 1;
    return Trimmed(file.text.substr(start, file.text.find_first_of(kEndsOfName, offset) - start));
  }

  std::optional<OpenCall> CallAt(Position position) const override { return ScanUpTo(position).call; }

  std::string ObjectionTo(const std::string& name, Position) const override {
    if (name.empty() || Trimmed(name) != name || name.find_first_of(kEndsOfName) != name.npos ||
        sequence::IsLiteral(name))
      return Quote(name) + " is no name";
    if (sequence::LanguageBuiltin(name) || name == "true" || name == "false") return Quote(name) + " is a keyword";
    const Heap& heap = GetRuntime().heap;
    return GetRuntime().heap.RawGet(heap.Globals(), name).IsNil() ? "" : Quote(name) + " is a name of the host's";
  }

  Position UncheckedUseOf(std::string_view name) const override {
    for (const SourceFile& file : sources_.Files()) {
      for (std::size_t at = file.text.find(name); at != file.text.npos; at = file.text.find(name, at + 1)) {
        const Position position = file.start + static_cast<Position>(at);
        if (WordAt(position) == name && !OccurrenceAt(position) && !ScanUpTo(position).isInComment) return position;
      }
    }
    return kNowhere;
  }

 private:
  using Scope = std::map<std::string, const Meaning*, std::less<>>;

  struct Scan {
    bool isInComment = false;  // Or in text.
    std::optional<OpenCall> call;
  };

  Scan ScanUpTo(Position position) const {
    const SourceFile& file = FileAt(position);
    const std::string_view text = file.text.substr(0, position - file.start);
    std::vector<OpenCall> brackets;
    for (std::size_t at = 0; at < text.size(); ++at) {
      const char sign = text[at];
      if (sign == '#' || sign == '"') at = text.find_first_of(sign == '#' ? "\r\n" : "\"", at + 1);
      if (at == text.npos) return {true, {}};
      if (sign == '(' || sign == '{')
        brackets.push_back({sign == '(' ? file.start + static_cast<Position>(at) : kNowhere, 0});
      if ((sign == ')' || sign == '}') && !brackets.empty()) brackets.pop_back();
      if (sign == ',' && !brackets.empty()) ++brackets.back().argument;
    }
    while (!brackets.empty() && brackets.back().name == kNowhere) brackets.pop_back();
    if (brackets.empty()) return {};
    return {false, OpenCall{file.PositionOf(WordAt(brackets.back().name).data()), brackets.back().argument}};
  }

  // The innermost comes first.
  std::vector<const Scope*> ScopesAt(Position position) const {
    const Position start = FileAt(position).start;
    const auto routine = std::prev(scopes_.upper_bound(position));
    if (routine->first == start) return {&routine->second, &scripts_};
    return {&routine->second, &scopes_.at(start), &scripts_};
  }

  const Meaning* FindDeclared(std::string_view name, Position position) const {
    for (const Scope* scope : ScopesAt(position)) {
      if (const auto found = scope->find(name); found != scope->end()) return found->second;
    }
    return nullptr;
  }

  // The host's type whose members may follow that name and a dot, or null.
  const NamedType* TypeBefore(std::string_view name, Position position) const {
    Runtime& runtime = GetRuntime();
    if (const Meaning* declared = FindDeclared(name, position)) return runtime.names.Find(declared->owner);
    if (const Variable* variable = AsVariable(runtime.heap.RawGet(runtime.heap.Globals(), name)))
      return runtime.names.Find(*variable->layout.type);
    if (const NamedType* type = runtime.names.Find(name); type || name.find('.') == name.npos) return type;
    const NamedType* outer = name.size() < 1000 ? TypeBefore(name.substr(0, name.rfind('.')), position) : nullptr;
    for (std::size_t index = 0; outer && index < outer->fields.size(); ++index) {
      if (outer->fields[index].name == name.substr(name.rfind('.') + 1))
        return runtime.names.Find(*outer->fields[index].type);
    }
    return nullptr;
  }

  static Meaning ExplainBuiltin(const sequence::BuiltinForm& form) {
    Meaning meaning = {std::string(form.name), Kind::Function, std::string(form.name), {}, {}, kNowhere, true};
    std::vector<std::string> parameters;
    for (std::string_view rest = form.parameters; !rest.empty();
         rest.remove_prefix(std::min(rest.size(), parameters.back().size() + 2)))
      parameters.emplace_back(rest.substr(0, rest.find(',')));
    AddParameters(meaning, std::move(parameters));
    return meaning;
  }

  // Null if there is none.
  const Meaning* FindForeign(std::string_view name, Position position) {
    if (const auto known = foreign_.find(name); known != foreign_.end()) return known->second;
    Runtime& runtime = GetRuntime();
    std::optional<Meaning> meaning;
    if (const Value value = runtime.heap.RawGet(runtime.heap.Globals(), name); !value.IsNil()) {
      meaning = ExplainHostValue(runtime, name, value);
    } else if (const auto id = sequence::LanguageBuiltin(name)) {
      meaning = ExplainBuiltin(FormOf(*id));
    } else if (const NamedType* named = runtime.names.Find(name)) {
      meaning = ExplainHostType(runtime, *named);
    } else if (const NamedType* type =
                   name.find('.') == name.npos ? nullptr : TypeBefore(name.substr(0, name.rfind('.')), position)) {
      for (Meaning& member : MembersOfHostType(runtime, *type)) {
        if (member.name == name.substr(name.rfind('.') + 1)) meaning = std::move(member);
      }
    }
    return meaning ? foreign_[std::string(name)] = &meanings_.emplace_back(std::move(*meaning)) : nullptr;
  }

  // "Count [int]", or "Total {0}".
  static std::string SpellBuffer(const sequence::Syntax& syntax, const Node& buffer) {
    std::string text(syntax.Spelling(buffer));
    for (const Node* part = buffer.FirstChild(); part != buffer.Next(); part = part->Next()) {
      if (part->kind == NodeKind::Text) text += Join(" \"", Escaped(syntax.Spelling(*part).substr(0, 200)), "\"");
      if (part->kind == NodeKind::Text) continue;
      std::string items;
      for (const Node* item = part->FirstChild(); item != part->Next() && items.size() < 200; item = item->Next())
        items += Join(items.empty() ? "" : ", ", item->kind == NodeKind::Number ? ExactNumberText(item->Number())
                                                                                : std::string(syntax.Spelling(*item)));
      text += part->kind == NodeKind::List ? Join(" {", items, "}") : Join(" [", items, "]");
    }
    return text;
  }

  void Declare(const sequence::Syntax& syntax, const Node& node, Kind kind, Scope& scope, bool isLocal) {
    const std::string name(syntax.Spelling(node));
    Meaning& meaning = meanings_.emplace_back(
        Meaning{name, kind, {}, kind == Kind::Parameter ? "" : HelpAbove(node.position, "#"), {}, node.position});
    meaning.isLocal = isLocal;
    if (node.kind == NodeKind::Buffer) {
      meaning.declaration = SpellBuffer(syntax, node);
      if (node.size > 2 && node.FirstChild()->kind == NodeKind::Allocator && (&node)[2].kind == NodeKind::Name &&
          GetRuntime().names.Find(syntax.Spelling((&node)[2])))
        meaning.owner = syntax.Spelling((&node)[2]);
    } else {
      meaning.declaration = "<" + name;
      std::vector<std::string> parameters;
      for (const Node* one = node.FirstChild(); one != node.Next(); one = one->Next())
        parameters.push_back(SpellBuffer(syntax, *one));
      if (node.kind == NodeKind::Routine) AddParameters(meaning, std::move(parameters));
      meaning.declaration += '>';
    }
    occurrences.push_back({node.position, node.length, scope.emplace(name, &meaning).first->second, true, false});
  }

  void FindNames(const SourceFile& file) {
    Memory& memory = GetRuntime().heap.GetMemory();
    Reporter silent;
    silent.SetHandler([](const scriptengine::Diagnostic&) {});
    CompileLog log(sources_, silent, memory);
    sequence::Syntax syntax(memory, file);
    sequence::Parser(syntax, log, GetRuntime()).Parse();
    Scope& outer = scopes_[file.start];
    const Node* routine = nullptr;
    for (const Node& node : syntax.nodes) {
      if (node.kind == NodeKind::Routine) routine = &node;
      const bool isLabel = node.kind == NodeKind::Label || node.kind == NodeKind::Routine;
      if (node.length == 0 || (!isLabel && node.kind != NodeKind::Buffer)) continue;
      const bool isParameter = !isLabel && routine && &node < routine->Next();
      const bool isLocal = isParameter || (routine && node.kind == NodeKind::Label);
      Scope& inner = routine ? scopes_[routine->position] : outer;
      Declare(syntax, node,
              isLabel       ? Kind::Function
              : isParameter ? Kind::Parameter
                            : Kind::Variable,
              isLocal ? inner : outer, isLocal);
    }
    for (const Node& node : syntax.nodes) {
      if (node.kind == NodeKind::Name || node.kind == NodeKind::Call) Use(syntax.Spelling(node), node.position);
    }
  }

  // In `Corner.x`, the name of a buffer comes before that of a field.
  void Use(std::string_view name, Position position) {
    const Meaning* meaning = FindDeclared(name, position);
    const std::string_view root = name.substr(0, name.find('.'));
    if (const Meaning* buffer = meaning ? nullptr : FindDeclared(root, position))
      return occurrences.push_back({position, Count(root), buffer, false, false});
    if (!meaning) meaning = FindForeign(name, position);
    if (meaning) occurrences.push_back({position, Count(name), meaning, false, false});
  }

  Sources sources_;
  std::deque<Meaning> meanings_;
  std::map<Position, Scope> scopes_;  // Of each file and each routine, by where it starts.
  Scope scripts_;                     // Those of the folder.
  Scope foreign_;
};

}  // namespace

std::unique_ptr<Analysis> AnalyseSequences(const Program& program, const Texts& texts) {
  return std::make_unique<SequenceAnalysis>(program, texts);
}

}  // namespace lsp
