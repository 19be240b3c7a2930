// Reads an API file line by line. Classes go first, so a line may name one that is declared below it.
#include "api_reader.h"

#include <algorithm>
#include <set>
#include <type_traits>

#include "api_types.h"
#include "binding/adopt.h"
#include "sequence/builtin.h"
#include "support/compile_log.h"
#include "values/stack_access.h"

namespace runner {
namespace {

using namespace scriptengine::detail;
using scriptengine::Result;

enum class Pass { ClassNames, Classes, Names };

void StandIn() {}
Slot StandInThunk(const Callee&, const Slot*) { return 0; }

class LineReader : public ApiTypeReader {
 public:
  LineReader(Runtime& runtime, ApiStore& store, std::string_view line)
      : ApiTypeReader(store, line), runtime_(runtime), heap_(runtime.heap) {}

  void Read(Pass pass) {
    if (AtEnd()) return;
    const std::string_view start = rest_;
    const bool isClass = Accept("class") && Next() != ":";
    if (isClass == (pass == Pass::Names)) return;
    if (!isClass) rest_ = start;
    const std::optional<std::string> name = ReadName("a name");
    if (!name || (!Accept(":") && !Expected("':'"))) return;
    if (isClass ? pass == Pass::ClassNames && store_.classes.count(*name) > 0
                : !heap_.RawGet(heap_.Globals(), *name).IsNil()) {
      rest_ = start;
      Refuse(Join(Quote(*name), " is listed twice"));
    } else if (pass == Pass::ClassNames) {
      const auto entry = store_.classes.emplace(*name, Type{TypeKind::Object, kPointerScalar}).first;
      entry->second.spelling = entry->first.c_str();
    } else if ((isClass ? ReadClass(store_.classes[*name]) : ReadGlobal(*name)) && !AtEnd()) {
      Expected("the end of the line");
    }
  }

 private:
  bool AtEnd() const { return rest_.empty() || rest_[0] == '#'; }

  bool ReadClass(Type& type) {
    if ((!Accept("size") && !Expected("'size'")) || !ReadNumber(type.size)) return false;
    while (Accept(",")) {
      if (Accept("trivial")) {
        type.isTrivial = type.size > 0;
        continue;
      }
      const Type* base = Accept("base") || Expected("'trivial' or 'base'") ? ReadClassName() : nullptr;
      if (!base) return false;
      if (base == &type || runtime_.types.Derives(*base, type)) return Refuse("a class cannot be its own base");
      runtime_.types.AddBase(type, *base, [](void* object) { return object; });
    }
    return true;
  }

  bool ReadGlobal(const std::string& name) {
    const Value value = ReadValue();
    if (problemAt) return false;
    const bool made = !value.IsNil() && (!value.IsObject() || value.object);
    return (made && heap_.SetField(heap_.Globals(), name, value)) || Refuse("there is no memory for this");
  }

  Value ReadValue() {
    if (Accept("constant")) return ReadConstant();
    if (Accept("variable")) return ReadVariable(false);
    if (Accept("readonly")) return ReadVariable(true);
    if (Accept("buffer")) return ReadBuffer();
    if (Accept("builtin")) return ReadBuiltin();
    if (Accept("callable")) return Value::Of(Tag::Function, heap_.New<Native>());
    if (Accept("userdata")) return Value::Of(Tag::Userdata, heap_.NewUserdata(0));
    if (Accept("table")) return Value::Of(Tag::Table, heap_.NewTable());
    if (Accept("thread")) return Value::Of(Tag::Thread, heap_.NewThread());
    if (Accept("script")) return MakeFunction(PrototypeFor<void()>::kSignature, true, Role::EntryPoint);
    const bool isClosure = Accept("closure");
    const Signature* signature = ReadCheckedSignature();
    return signature ? MakeFunction(*signature, isClosure, Role::TypedFunction) : Value();
  }

  Value MakeFunction(const Signature& signature, bool isClosure, Role role) {
    const auto isScalar = [](const Type* type) { return type->kind <= TypeKind::Reference; };
    Callee callee = {StandInThunk, StandIn, isClosure ? &store_ : nullptr, &signature};
    callee.fallible = !isScalar(signature.result);
    callee.direct =
        !callee.fallible && std::all_of(signature.parameters, signature.parameters + signature.count, isScalar);
    auto* function = heap_.New<TypedFunction>(callee, runtime_);
    if (function) function->role = static_cast<std::uint8_t>(role);
    return Value::Of(Tag::Function, function);
  }

  Value ReadConstant() {
    const Type* type = ReadType();
    if (!type) return {};
    if (type->IsCharPointer() && Next() == "\"") {
      return Value::Of(Tag::String, heap_.Intern(ReadName("text").value_or("")));
    }
    if (type->kind == TypeKind::Pointer) return ToValue(runtime_, *type, ToSlot(&store_));
    if (type->kind != TypeKind::Number) return Refuse("a constant is a number, text or pointer"), Value();
    if (type->scalar == Scalar::Bool) {
      const bool truth = Accept("true");
      return truth || Accept("false") ? Value::Boolean(truth) : (Expected("true or false"), Value());
    }
    const std::string_view start = rest_;
    const Value number = type->scalar == Scalar::F32   ? ReadAs<float>()
                         : type->scalar == Scalar::F64 ? ReadAs<double>()
                         : IsSigned(type->scalar)      ? ReadAs<std::int64_t>()
                                                       : ReadAs<std::uint64_t>();
    if (const std::optional<Slot> bits = FitNumber(type->scalar, number)) return NumberValue(type->scalar, *bits);
    rest_ = start;
    return Refuse(Join("this number does not fit ", TypeText(*type))), Value();
  }

  template <class T>
  Value ReadAs() {
    T number = 0;
    if constexpr (std::is_floating_point_v<T>) {
      ReadRealNumber(number);
    } else {
      ReadNumber(number);
    }
    return NumberValue(ScalarOf<T>(), ToSlot(number));
  }

  Value ReadVariable(bool readOnly) {
    const Type* type = ReadType();
    if (!type) return {};
    if (type->size == 0 && type->kind != TypeKind::Object && type->kind != TypeKind::Array) {
      return Refuse(Join("a variable cannot be ", TypeText(*type))), Value();
    }
    void* bytes = store_.variables.emplace_back(std::calloc(std::max<std::size_t>(type->size, 1), 1), std::free).get();
    return Value::Of(Tag::Userdata,
                     bytes ? AdoptVariable(heap_, {Offer::Kind::Variable, readOnly, type, ToSlot(bytes)}) : nullptr);
  }

  Value ReadBuffer() {
    std::size_t size = 0;
    const std::string_view start = rest_;
    if (!ReadNumber(size)) return {};
    if (size > runtime_.options.limits.bufferBytes) {
      rest_ = start;
      return Refuse(Join("this is too large (limits.bufferBytes is ", runtime_.options.limits.bufferBytes, ")")),
             Value();
    }
    return Value::Of(Tag::Userdata, Variable::NewBuffer(heap_, size, {}));
  }

  Value ReadBuiltin() {
    using namespace sequence;
    // Compile_pp's helper, of which only the type matters.
    using CompileHelper = int(void*, Position, const char*, std::size_t, const char*, std::size_t);
    static const Callee helper = {StandInThunk, StandIn, nullptr, &PrototypeFor<CompileHelper>::kSignature,
                                  nullptr,      true,    true};
    for (auto id = static_cast<std::size_t>(BuiltinId::Declare); id < std::size(kBuiltinForms); ++id) {
      if (Accept(kBuiltinForms[id].name))
        return Value::Of(Tag::Function, heap_.New<Builtin>(static_cast<BuiltinId>(id), &helper));
    }
    return Expected("the name of a built-in or standard function"), Value();
  }

  Runtime& runtime_;
  Heap& heap_;
};

}  // namespace

void ClearGlobals(scriptengine::Engine& engine) {
  engine.MainStack().NewTable();
  engine.MainStack().Replace(scriptengine::kGlobalsIndex);
}

bool ReadApi(scriptengine::Engine& engine, ApiStore& store, std::string_view text, std::string_view name) {
  Heap& heap = StackAccess::HeapOf(engine.MainStack());
  Sources sources(heap.GetMemory());
  CompileLog log(sources, heap.GetReporter(), heap.GetMemory());
  const Result<SourceFile> file = sources.Add(name, text, Runtime::Of(heap).options.limits);
  if (!file) return log.Error(kNowhere, file.Propagate()), false;
  std::set<const char*> wrongLines;
  for (const Pass pass : {Pass::ClassNames, Pass::Classes, Pass::Names}) {
    for (std::string_view rest = file->text; !rest.empty() && !log.Stopped();) {
      const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
      rest.remove_prefix(std::min(line.size() + 1, rest.size()));
      LineReader reader(Runtime::Of(heap), store, line);
      reader.Read(pass);
      if (reader.problemAt && wrongLines.insert(line.data()).second)
        log.Error(file->PositionOf(reader.problemAt), reader.problem);
    }
  }
  return !log.Failed();
}

}  // namespace runner
