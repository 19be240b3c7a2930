// scriptengine inspect: prints a saved game as JSON. docs/save-format.md says what the keys mean.
#include <cmath>
#include <iostream>
#include <string>
#include <vector>

#include "ScriptEngine.h"
#include "command_line.h"
#include "daedalus/runtime/library/value_text.h"
#include "daedalus/runtime/saves/reader.h"
#include "json.h"
#include "support/address_index.h"
#include "support/files.h"
#include "terminal.h"

namespace runner {
namespace {

using namespace scriptengine::detail;
using namespace scriptengine::detail::daedalus;

// It writes as it goes, since a save may hold millions of objects. Each variable, object and task has a line.
class Inspector {
 public:
  explicit Inspector(const SavedGame& game)
      : game_(game),
        records_(game.state.GetMemory()),
        hostObjects_(game.state.GetMemory()),
        containers_(game.state.GetMemory()) {
    for (const Record* record : game.records) records_.Add(record);
    for (const SavedHostObject& object : game.hostObjects) hostObjects_.Add(object.standIn);
  }

  void Print() {
    out_ << "{\n\"version\": " << kSaveVersion << ",\n\"clock\": " << Real(TypeId::Double, ToSlot(game_.clock))
         << ",\n\"random\": \"" << game_.random << "\",\n\"variables\": {";
    const char* comma = "\n";
    game_.ForEachKeptValue([&](const Symbol& symbol) {
      out_ << std::exchange(comma, ",\n") << JsonString(NameOf(symbol)) << ": ";
      Place(symbol.type, AddressInCell(symbol));
    });
    out_ << "},\n\"objects\": [";
    comma = "\n";
    for (const Record* record : game_.records) {
      out_ << std::exchange(comma, ",\n");
      OneObject(*record);
    }
    out_ << "],\n\"tasks\": [";
    comma = "\n";
    for (const SavedTask& task : game_.tasks) {
      out_ << std::exchange(comma, ",\n");
      OneTask(task);
    }
    out_ << "]\n}\n";
  }

 private:
  std::string NameOf(const Symbol& symbol) const {
    if (symbol.isLocal) return Join(symbol.parent->Name(), ".", symbol.Name());
    return symbol.isPrivate ? Join(game_.symbols.FileAt(symbol.position)->name, ":", symbol.Name())
                            : Join(symbol.Name());
  }

  // A number that no symbol has stays a number.
  std::string Named(std::int32_t number) const {
    const Symbol* symbol = game_.symbols.Numbered(number);
    return symbol ? JsonString(NameOf(*symbol)) : std::to_string(number);
  }

  // JSON has no number for a NaN or an infinity, so those are strings.
  static std::string Real(DataType type, Slot value) {
    const SpeltValue spelt(type, value, {});
    return spelt.IsWord() ? JsonString(spelt.View()) : std::string(spelt.View());
  }

  template <class Print>
  void Row(std::size_t count, const Print& print) {
    out_ << '[';
    for (std::size_t index = 0; index < count; ++index) {
      if (index > 0) out_ << ", ";
      print(index);
    }
    out_ << ']';
  }

  void Place(DataType type, const char* address) {
    const DataType element = type.Element();
    if (!type.IsArray()) return Print(type, LoadAt(type, address));
    Row(type.Count(), [&](std::size_t index) { Print(element, LoadAt(element, address + index * BytesOf(element))); });
  }

  void Print(DataType type, Slot value) {
    if (IsContainer(type)) return Container(type, FromSlot<Object*>(value));
    if (type == TypeId::Value) return HostValue(type, FromSlot<const char*>(value));
    if (type == TypeId::String) {
      out_ << JsonString(StringIn(value).View());
    } else if (type == TypeId::Pointer || (IsCollected(type) && value == game_.state.Zero(type))) {
      out_ << "null";
    } else if (type == TypeId::Reference) {
      out_ << "{\"object\": " << *records_.Find(FromSlot<Record*>(value)) << '}';
    } else if (type == TypeId::Task) {
      out_ << "{\"task\": " << Task::Of(FromSlot<Object*>(value))->id << '}';
    } else if (type == TypeId::Function) {
      const FunctionValue& function = *FromSlot<FunctionValue*>(value);
      out_ << "{\"function\": " << Named(function.number);
      if (function.receiver) out_ << ", \"of\": ";
      if (function.receiver) Print(TypeId::Reference, ToSlot(function.receiver));
      out_ << '}';
    } else if (type == TypeId::Func) {
      out_ << Named(FromSlot<std::int32_t>(value));
    } else {
      out_ << (type == TypeId::Bool ? std::string(SpeltValue(type, value, {}).View()) : Real(type, value));
    }
  }

  // The items are shown where it is first met.
  void Container(DataType type, Object* container) {
    const auto [number, isNew] = containers_.Add(container);
    out_ << (type == TypeId::List ? "{\"list\": " : "{\"map\": ") << number;
    if (isNew && type == TypeId::List) {
      const auto& list = *static_cast<daedalus::List*>(container);
      out_ << ", \"items\": ";
      Row(LengthOf(list),
          [&](std::size_t index) { Print(type.Item(), ItemAt(list, static_cast<std::int32_t>(index))); });
    } else if (isNew) {
      const Map& map = *static_cast<Map*>(container);
      out_ << ", \"entries\": ";
      Row(static_cast<std::size_t>(map.length), [&](std::size_t index) {
        out_ << '[';
        Print(type.Key(), KeyAt(map, static_cast<std::int32_t>(index)));
        out_ << ", ";
        Print(type.Item(), ItemAt(map, static_cast<std::int32_t>(index)));
        out_ << ']';
      });
    }
    out_ << '}';
  }

  void HostValue(DataType type, const char* bytes) {
    out_ << "{\"value\": " << JsonString(type.Host()->name) << ", \"fields\": {";
    const char* comma = "";
    for (const ValueLeaf& leaf : LeavesOf(game_.runtime.names, *type.Host())) {
      const auto print = [&](std::size_t index) {
        const Slot bits = leaf.Read(bytes, index);
        if (IsFloat(leaf.scalar)) return Print(leaf.scalar == Scalar::F32 ? TypeId::Float : TypeId::Double, bits);
        out_ << ExactNumberText(NumberValue(leaf.scalar, bits));
      };
      out_ << std::exchange(comma, ", ") << JsonString(leaf.path) << ": ";
      if (leaf.count == 1) print(0);
      if (leaf.count > 1) Row(leaf.count, print);
    }
    out_ << "}}";
  }

  void OneObject(const Record& record) {
    const std::uint32_t* hosted = hostObjects_.Find(&record);
    const Symbol* ofClass = game_.SymbolOf(*ShapeIn(record));
    out_ << "{\"object\": " << *records_.Find(&record)
         << ", \"class\": " << JsonString(ofClass ? NameOf(*ofClass) : Join(game_.hostObjects[*hosted].className));
    if (hosted) out_ << ", \"id\": " << game_.hostObjects[*hosted].id;
    if (record.Number() != 0) out_ << ", \"instance\": " << Named(record.Number());
    out_ << ", \"members\": {";
    const char* comma = "";
    const Field* field = ShapeIn(record)->fields.data();
    for (const Symbol* member : ofClass ? game_.FieldsOf(*ofClass) : Vector<const Symbol*>(game_.state.GetMemory())) {
      const Field& own = *field++;
      if (own.IsBound()) continue;
      out_ << std::exchange(comma, ", ") << JsonString(member->Name()) << ": ";
      Place(member->type, record.fields + own.offset);
    }
    out_ << "}}";
  }

  void OneTask(const SavedTask& saved) {
    const Task& task = *saved.task;
    out_ << "{\"task\": " << task.id << ", ";
    if (!saved.isBlocked) {
      out_ << "\"due\": " << Real(TypeId::Double, ToSlot(task.due));
    } else {
      out_ << (task.awaited == 0 ? "\"paused\": true" : Join("\"awaits\": ", task.awaited));
    }
    std::vector<const Record*> frames;
    for (const Record* frame = task.frame; frame; frame = CallerOf(*frame)) frames.push_back(frame);
    out_ << ", \"frames\": ";
    Row(frames.size(), [&](std::size_t index) { OneFrame(*frames[frames.size() - 1 - index]); });
    out_ << '}';
  }

  void OneFrame(const Record& frame) {
    const TaskPlan& plan = ShapeOfFrame(frame).plan;
    out_ << "{\"function\": " << Named(plan.function->number) << ", \"wait\": " << frame.Number();
    const auto slots = [&](const char* key, std::size_t first, std::size_t end) {
      out_ << ", \"" << key << "\": {";
      for (std::size_t index = first; index < end; ++index) {
        out_ << (index > first ? ", " : "") << JsonString(plan.slots[index].name) << ": ";
        Place(plan.slots[index].type, frame.fields + plan.slots[index].offset);
      }
      out_ << '}';
    };
    slots("arguments", 0, plan.argumentCount);
    slots("locals", plan.argumentCount, plan.slots.size());
    out_ << '}';
  }

  const SavedGame& game_;
  std::ostream& out_ = std::cout;
  AddressIndex records_;
  AddressIndex hostObjects_;
  AddressIndex containers_;
};

}  // namespace

int Inspect(const CommandLine& line) {
  scriptengine::Options options = line.options;
  options.backend = scriptengine::Backend::Interpreter;
  options.limits.sourceBytes = options.limits.memoryBytes;  // The file is read as a source would be.
  scriptengine::Engine engine(options);
  engine.OnDiagnostic(Show);
  // A saved game's objects need some module to belong to.
  auto module = engine.CompileDaedalus("");
  if (!module) return kScriptError;
  State& state = *Access::HandleOf(*module).As<State>();
  const scriptengine::Result<std::string> bytes =
      ReadSource(options, state.runtime.heap.GetReporter().Guard(), line.files[0]);
  auto* game = state.runtime.heap.New<SavedGame>(state);
  const Pinned pinned(state.runtime.heap, game);
  if (!bytes) state.runtime.Fail(bytes.Propagate());
  if (!game) state.runtime.OutOfMemory();
  if (!state.runtime.state.failed && SaveReader(*game, *bytes).Read()) {
    Inspector(*game).Print();
    return kSuccess;
  }
  scriptengine::Diagnostic problem = DiagnosticOf(state.runtime.TakeFailure());
  problem.file = line.files[0];
  Show(problem);
  return kScriptError;
}

}  // namespace runner
