// scriptengine dump: creates a Daedalus program's instances and prints their members.
#include <charconv>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

#include "command_line.h"
#include "daedalus/runtime/library/value_text.h"
#include "daedalus/runtime/unit.h"
#include "support/text.h"
#include "terminal.h"

#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#endif

namespace runner {
namespace {

using namespace scriptengine::detail;
using namespace scriptengine::detail::daedalus;

// It reads the engine's own objects, since the types of a program's lists and maps are known only when it runs.
class Printer {
 public:
  explicit Printer(const Unit& unit) : unit_(unit) {}

  // Those of its bases come first.
  void Members(const std::string& name, const Record& record, const Symbol& ofClass) {
    if (ofClass.parent) Members(name, record, *ofClass.parent);
    for (const Symbol& member : Children(ofClass)) {
      if (member.kind != Kind::Member) continue;
      const DataType type = member.type.Element();
      for (std::size_t index = 0; index < member.type.Count(); ++index) {
        const Slot value = ReadField(unit_.runtime, record, FieldOf(ShapeOf(ofClass), member), index);
        if (!IsLeftOut(type, value))
          Print(Join(name, ".", member.Name(), member.type.IsArray() ? Join("[", index, "]") : ""), type, value);
      }
    }
  }

 private:
  bool IsLeftOut(DataType type, Slot value) const {
    return type == TypeId::Reference || (!IsContainer(type) && AreEqual(type, value, unit_.state.Zero(type)));
  }

  // A list or a map takes a line for each item, whatever its value.
  void Print(const std::string& place, DataType type, Slot value) {
    if (type == TypeId::List) {
      const List& list = *FromSlot<List*>(value);
      for (std::int32_t index = 0; index < list.length; ++index)
        Print(Join(place, "[", index, "]"), type.Item(), ItemAt(list, index));
    } else if (type == TypeId::Map) {
      const Map& map = *FromSlot<Map*>(value);
      for (std::int32_t entry = map.first; entry < map.end; ++entry) {
        if (IsLive(map, entry))
          Print(Join(place, "[", TextOf(type.Key(), KeyAt(map, entry)), "]"), type.Item(), ItemAt(map, entry));
      }
    } else {
      std::cout << place << '=' << TextOf(type, value) << '\n';
    }
  }

  std::string TextOf(DataType type, Slot value) const {
    if (type == TypeId::String) return '"' + Escaped(StringIn(value).View()) + '"';
    if (type == TypeId::Func)
      return NameOf(FromSlot<std::int32_t>(value), std::to_string(FromSlot<std::int32_t>(value)));
    if (type == TypeId::Function) return NameOf(FromSlot<FunctionValue*>(value)->number, "NULL");
    if (type == TypeId::Reference) {
      const Record& record = Record::Of(FromSlot<Object*>(value));
      return record.layout ? NameOf(record.Number(), Join("new ", ShapeIn(record)->name->View())) : "NULL";
    }
    if (type != TypeId::Float) return std::string(SpeltValue(type, value, {}).View());
    char digits[32];
    return {digits, std::to_chars(digits, std::end(digits), FromSlot<float>(value), std::chars_format::general, 9).ptr};
  }

  std::string NameOf(std::int32_t number, std::string otherwise) const {
    const Symbol* symbol = unit_.symbols.Numbered(number);
    return symbol ? Join("@", symbol->Name()) : std::move(otherwise);
  }

  const Unit& unit_;
};

}  // namespace

int Dump(const CommandLine& line) {
#ifdef _WIN32
  _setmode(_fileno(stdout), _O_BINARY);
#endif
  scriptengine::Engine engine(line.options);
  engine.OnDiagnostic(Show);
  auto module = engine.CompileDaedalusFile(line.files[0], {scriptengine::kGlobalsIndex, line.api});
  if (!module) return kScriptError;
  const Unit& unit = Unit::Current(*Access::HandleOf(*module).As<State>());
  int status = kSuccess;
  std::vector<std::pair<const Symbol*, scriptengine::Instance>> created;
  for (const Symbol* symbol : unit.symbols.declared) {
    if (symbol->kind != Kind::Instance || (!symbol->HasBody() && !symbol->isExtended)) continue;
    // An earlier body may have used it, and so have created it.
    auto instance = module->Get<scriptengine::Instance>(symbol->number);
    if (!symbol->IsCreatedOnUse() || !*instance) instance = module->Create(symbol->number);
    if (instance) {
      created.emplace_back(symbol, *instance);
    } else {
      status = kScriptError;
    }
  }
  for (const auto& [symbol, instance] : created) {
    Printer(unit).Members(std::string(symbol->Name()), *Access::HandleOf(instance).As<Record>(), *symbol->type.Class());
  }
  return status;
}

}  // namespace runner
