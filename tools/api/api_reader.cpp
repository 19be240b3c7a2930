// Reads an API file line by line. It takes several passes, so a line may name a type that is declared below it.
#include "api/api_reader.h"

#include <algorithm>
#include <set>
#include <type_traits>

#include "api/api_types.h"
#include "runtime/descriptions.h"
#include "runtime/offered_values.h"
#include "runtime/type_registry.h"
#include "sequence/builtin.h"
#include "sequence/overload_choice.h"
#include "sequence/script.h"
#include "support/compile_log.h"
#include "values/stack_access.h"

namespace api {
namespace {

using namespace scriptengine::detail;
using scriptengine::Result;

enum class Pass { ClassNames, Classes, TypeNames, Members, Names, Descriptions };

void StandIn() {}
Slot StandInThunk(const Callee&, const Slot*) { return 0; }

class LineReader : public ApiTypeReader {
 public:
  LineReader(scriptengine::Engine& engine, Runtime& runtime, ApiStore& store, std::string_view line)
      : ApiTypeReader(store, line), engine_(engine), runtime_(runtime), heap_(runtime.heap), start_(rest_) {}

  void Read(Pass pass) {
    if (!AtEnd() && ReadIfDue(pass) && !AtEnd()) Expected("the end of the line");
  }

 private:
  bool AtEnd() const { return rest_.empty() || rest_[0] == '#'; }

  // Whether the line belongs to this pass, and has been read without an error.
  bool ReadIfDue(Pass pass) {
    if (Keyword("class")) return pass <= Pass::Classes && ReadClassLine(pass);
    if (Keyword("enum")) return pass == Pass::ClassNames && ReadEnum();
    if (Keyword("type")) return pass == Pass::TypeNames && ReadTypeName(false);
    if (Keyword("object")) return pass == Pass::TypeNames && ReadTypeName(true);
    if (Keyword("method")) return pass == Pass::Members && ReadFunction(FunctionKind::Method);
    if (Keyword("getter")) return pass == Pass::Members && ReadFunction(FunctionKind::Getter);
    if (Keyword("setter")) return pass == Pass::Members && ReadFunction(FunctionKind::Setter);
    if (Keyword("operator")) return pass == Pass::Members && ReadFunction(FunctionKind::Operator);
    if (Keyword("field")) return pass == Pass::Members && ReadField();
    if (Keyword("value")) return pass == Pass::Members && ReadEnumValue();
    if (Keyword("failon")) return pass == Pass::Members && ReadCheck();
    if (Keyword("nevernull")) return pass == Pass::Members && ReadNeverNull();
    if (Keyword("describe")) return pass == Pass::Descriptions && ReadDescription();
    return pass == Pass::Names && ReadGlobal();
  }

  // Before a colon, the same word is the name of a global.
  bool Keyword(std::string_view word) {
    if (Accept(word) && Next() != ":") return true;
    rest_ = start_;
    return false;
  }

  std::optional<std::string> ReadNameAndColon() {
    std::optional<std::string> name = ReadName("a name");
    return name && (Accept(":") || Expected("':'")) ? name : std::nullopt;
  }

  bool RefuseLine(std::string message) { return rest_ = start_, Refuse(std::move(message)); }
  bool RefuseSecond(std::string_view name) { return RefuseLine(Join(Quote(name), " is listed twice")); }

  // Gives the type its identity. Null if the name is taken.
  Type* Declare(const std::string& name, const Type& type) {
    const auto [entry, isNew] = store_.classes.emplace(name, type);
    if (!isNew) return RefuseSecond(name), nullptr;
    entry->second.spelling = entry->first.c_str();
    return &entry->second;
  }

  bool ReadClassLine(Pass pass) {
    const std::optional<std::string> name = ReadNameAndColon();
    if (!name) return false;
    if (pass == Pass::ClassNames) return Declare(*name, {TypeKind::Object, kPointerScalar}), false;
    Type& type = store_.classes[*name];
    return !type.IsEnum() && ReadClass(type);
  }

  bool ReadEnum() {
    const std::optional<std::string> name = ReadNameAndColon();
    if (!name) return false;
    const Type* number = TypeOfWord(Next());
    if (!number || number->kind != TypeKind::Number || IsFloat(number->scalar)) return Expected("an integer type");
    return Accept(Next()) && Declare(*name, *NumberType(number->scalar));
  }

  // `change` gives a Result. The engine's own rules decide what a line may add.
  template <class Change>
  bool Register(const Change& change) {
    const Result<TypeRegistry*> registry = TypeRegistry::Of(runtime_);
    if (!registry) return RefuseLine(registry.Error().message);
    const auto changed = change(**registry);
    return changed || RefuseLine(changed.Error().message);
  }

  bool ReadTypeName(bool isClass) {
    const std::optional<std::string> name = ReadNameAndColon();
    const Type* type = name ? ReadClassName() : nullptr;
    if (!type) return false;
    if (runtime_.names.Find(*name)) return RefuseSecond(*name);
    if (isClass && (type->IsEnum() || type->container))
      return RefuseLine(Join(ObjectName(*type), " is no plain class"));
    if (!isClass && !type->isTrivial)
      return RefuseLine(Join(ObjectName(*type), " is neither a trivial class nor an enum"));
    TypeFacts facts = {isClass};
    while (Accept(",")) {
      if (!(isClass ? ReadFactOfClass(facts) : ReadFactOfValue(store_.classes[type->spelling], facts))) return false;
    }
    return Register([&](TypeRegistry& registry) { return registry.AddType(*name, *type, facts); });
  }

  bool ReadFactOfClass(TypeFacts& facts) {
    facts.knowsDynamicType = Accept("dynamic");
    facts.isPolymorphic = true;
    return facts.knowsDynamicType || Accept("polymorphic") || Expected("'dynamic' or 'polymorphic'");
  }

  bool ReadFactOfValue(Type& type, TypeFacts& facts) {
    if (Accept("fields")) return ReadNumber(facts.leastFields);
    std::size_t alignment = 0;
    if ((!Accept("align") && !Expected("'align' or 'fields'")) || !ReadNumber(alignment)) return false;
    if (alignment == 0 || (alignment & (alignment - 1)) != 0 || type.size % alignment != 0) {
      return RefuseLine("an alignment is a power of two that divides the size");
    }
    type.alignment = alignment;
    return true;
  }

  bool ReadFunction(FunctionKind kind) {
    std::string name;
    NamedType* owner = ReadMember(false, name);
    const Signature* signature = owner ? ReadCheckedSignature() : nullptr;
    return signature && Register([&](TypeRegistry& registry) -> Result<> {
             const Value function = MakeFunction(*signature, true);
             if (!function.object) return heap_.GetMemory().Exhausted();
             return registry.AddFunction(*owner, name, kind, *AsTypedFunction(function), sequence::OverloadChooser());
           });
  }

  // Reads "Owner.name:".
  NamedType* ReadMember(bool ofEnum, std::string& name) {
    NamedType* const* owner = runtime_.names.Table() ? runtime_.names.Table()->byName.Find(Next()) : nullptr;
    if (!owner || (*owner)->type->IsEnum() != ofEnum) {
      return Expected(Join("the name that a line 'type' gives to ", ofEnum ? "an enum" : "a class")), nullptr;
    }
    Accept(Next());
    if (Accept(".") || Expected("'.'")) name = ReadNameAndColon().value_or("");
    return problemAt ? nullptr : *owner;
  }

  bool ReadField() {
    std::string name;
    NamedType* owner = ReadMember(false, name);
    const Type* type = owner ? ReadType() : nullptr;
    std::size_t offset = 0;
    if (!type || (!Accept("at") && !Expected("'at'")) || !ReadNumber(offset)) return false;
    const bool isConst = Accept(",") && (Accept("const") || Expected("'const'"));
    if (problemAt) return false;
    if ((!type->isTrivial && !owner->facts.isClass) || type->size == 0 ||
        Innermost(*type).kind == TypeKind::Reference) {
      return RefuseLine(Join("a field cannot be ", TypeText(*type)));
    }
    return Register([&](TypeRegistry& registry) { return registry.AddField(*owner, name, *type, offset, isConst); });
  }

  bool ReadEnumValue() {
    std::string name;
    NamedType* owner = ReadMember(true, name);
    const Value value = owner ? ReadNumberOf(*owner->type) : Value();
    if (problemAt) return false;
    const Slot bits = FitNumber(owner->type->scalar, value).value_or(0);
    return Register([&](TypeRegistry& registry) { return registry.AddConstant(*owner, name, bits); });
  }

  bool ReadCheck() {
    const bool isForType = Accept("*");
    const std::string function = isForType ? "" : ReadName("a name or '*'").value_or("");
    if (problemAt || (!Accept(":") && !Expected("':'"))) return false;
    const Type* type = ReadType();
    if (!type) return false;
    if (!isForType && function.empty()) return RefuseLine("the name is empty");
    if (!type->isTrivial && !type->IsString()) return RefuseLine(Join("a check cannot take ", TypeText(*type)));
    OwnedSignature& signature = store_.signatures.emplace_back(store_.memory);
    signature.types.push_back(type);
    static_cast<Signature&>(signature) = {TypeOf<void>(), signature.types.data(), 1};
    return Register([&](TypeRegistry& registry) -> Result<> {
      const Value check = MakeFunction(signature, true);
      if (!check.object) return heap_.GetMemory().Exhausted();
      return registry.AddCheck(function, *AsTypedFunction(check)), Result<>();
    });
  }

  bool ReadDescription() {
    const std::optional<std::string> name = ReadNameAndColon();
    const std::optional<std::string> help = name ? ReadName("the help text") : std::nullopt;
    std::vector<std::string> parameters;
    while (!problemAt && Accept(",")) parameters.push_back(ReadName("the name of a parameter").value_or(""));
    if (problemAt) return false;
    const Result<> described = AddDescription(runtime_, *name, *help, parameters);
    return described || RefuseLine(described.Error().message);
  }

  bool ReadNeverNull() {
    const Type* type = ReadType();
    return type && Register([&](TypeRegistry& registry) { return registry.AddNeverNull(*type), Result<>(); });
  }

  bool ReadClass(Type& type) {
    if ((!Accept("size") && !Expected("'size'")) || !ReadNumber(type.size)) return false;
    while (Accept(",")) {
      if (Accept("trivial")) {
        type.isTrivial = type.size > 0;
        continue;
      }
      if (Next() == "keys" || Next() == "items") {
        if (!ReadContainer(type)) return false;
        continue;
      }
      if (Next() == "shared" || Next() == "weak") {
        if (!ReadSmartPointer(type)) return false;
        continue;
      }
      const Type* base = Accept("base") || Expected("'trivial', 'keys', 'items', 'shared', 'weak' or 'base'")
                             ? ReadClassName()
                             : nullptr;
      if (!base) return false;
      if (base->IsEnum()) return Refuse("an enum cannot be a base");
      if (base == &type || runtime_.types.Derives(*base, type)) return Refuse("a class cannot be its own base");
      runtime_.types.AddBase(type, *base, [](void* object) { return object; });
    }
    return true;
  }

  bool ReadSmartPointer(Type& type) {
    if (type.container) return Refuse("this class already has its items");
    const Ownership ownership = Next() == "shared" ? Ownership::Shared : Ownership::Weak;
    Accept(Next());
    const Type* item = ReadType();
    if (!item) return false;
    if (item->kind != TypeKind::Pointer || item->element->kind != TypeKind::Object)
      return Refuse("a smart pointer holds a pointer to a class");
    type.container =
        &(store_.containers[&type] = {nullptr, item, nullptr, nullptr, nullptr, nullptr, nullptr, ownership});
    return true;
  }

  // "items T" for a std::vector, and "keys K, items T" for a map.
  bool ReadContainer(Type& type) {
    if (type.container) return Refuse("this class already has its items");
    const bool hasKeys = Accept("keys");
    const Type* key = hasKeys ? ReadType() : nullptr;
    if (hasKeys && (!key || (!Accept(",") && !Expected("', items'")))) return false;
    const Type* item = Accept("items") || Expected("'items'") ? ReadType() : nullptr;
    if (!item) return false;
    const auto isKey = [](const Type& part) {
      const bool isObject = part.kind == TypeKind::Pointer && part.element->kind == TypeKind::Object;
      return isObject || part.kind == TypeKind::String || (part.kind == TypeKind::Number && !IsFloat(part.scalar));
    };
    if (key && !isKey(*key)) return Refuse("a key is an integer, a string or a pointer to a class");
    if (!isKey(*item) && item->kind != TypeKind::Number && !item->container &&
        !(item->kind == TypeKind::Object && item->isTrivial)) {
      return Refuse(
          "an item is a number, a string, a pointer to a class, or a container or trivial class of an earlier line");
    }
    int depth = 1;
    for (const Type* inner = item; inner->container; inner = inner->container->item) ++depth;
    if (depth > scriptengine::Limits().nesting) return Refuse("this type nests too deeply");
    type.container = &(store_.containers[&type] = {key, item, nullptr, nullptr, nullptr, nullptr});
    return true;
  }

  bool ReadGlobal() {
    const std::optional<std::string> name = ReadNameAndColon();
    if (!name) return false;
    if (!heap_.RawGet(heap_.Globals(), *name).IsNil()) return RefuseSecond(*name);
    const Value value = ReadValue();
    if (problemAt) return false;
    const bool made = !value.IsNil() && (!value.IsObject() || value.object);
    return (made && heap_.SetField(heap_.Globals(), *name, value)) || Refuse("there is no memory for this");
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
    if (Accept("script")) return MakeScript("", "");
    if (Accept("routine")) return ReadRoutine();
    if (Accept("overloads")) return ReadOverloads();
    const bool isClosure = Accept("closure");
    const Signature* signature = ReadCheckedSignature();
    return signature ? MakeFunction(*signature, isClosure) : Value();
  }

  Value ReadOverloads() {
    auto* overloads = heap_.New<Overloads>(runtime_, sequence::OverloadChooser());
    const Heap::Pin pin(heap_, Value::Of(Tag::Function, overloads));
    do {
      const Signature* signature = overloads ? ReadCheckedSignature() : nullptr;
      const Value function = signature ? MakeFunction(*signature, true) : Value();
      if (!function.object) return {};
      overloads->functions.push_back(AsTypedFunction(function));
    } while (Accept(","));
    return pin.Get();
  }

  // How a script writes the type of a routine's parameter. Empty if it cannot.
  std::string_view ParameterWord(const Type& type) const {
    if (const NamedType* named = runtime_.names.Find(type)) return named->facts.isClass ? "" : named->name;
    if (type.kind == TypeKind::Number) return type.isCharacter ? "char" : ScalarName(type.scalar);
    if (ExactlySameType(type, *TypeOf<const char*>())) return "text";
    return SameType(type, *TypeOf<void*>()) ? "pointer" : "";
  }

  Value ReadRoutine() {
    const std::string_view start = rest_;
    OwnedSignature signature(store_.memory);
    if (!ReadParameters(signature)) return {};
    std::string parameters;
    for (std::uint32_t index = 0; index < signature.count; ++index) {
      const std::string_view word = ParameterWord(*signature.parameters[index]);
      if (word.empty())
        return rest_ = start, Refuse(Join("a routine cannot take ", TypeText(*signature.parameters[index]))), Value();
      parameters += Join(index > 0 ? ", " : "", "Parameter", index, " [", word, "]");
    }
    if (signature.variadic) return rest_ = start, Refuse("a routine cannot take '...'"), Value();
    return MakeScript(Join("<Routine(", parameters, ")>"), "Routine");
  }

  // The compiler looks into the scripts that it calls, so their stand-ins are real ones that do nothing.
  Value MakeScript(std::string_view source, std::string_view routine) {
    const Result<scriptengine::Script> compiled = engine_.Compile(source, "a script of the API file");
    if (!compiled) return Refuse(compiled.Error().message), Value();
    auto* script = Access::HandleOf(*compiled).As<sequence::Script>();
    if (routine.empty()) return script->AsValue();
    return Value::Of(Tag::Function, script->EntryPointFor(routine, script->TargetOf(routine).form->GetSignature()));
  }

  Value MakeFunction(const Signature& signature, bool isClosure) {
    const auto isScalar = [](const Type* type) { return type->kind <= TypeKind::Reference; };
    Callee callee = {StandInThunk, StandIn, isClosure ? &store_ : nullptr, &signature};
    callee.fallible = !isScalar(signature.result);
    callee.direct =
        !callee.fallible && std::all_of(signature.parameters, signature.parameters + signature.count, isScalar);
    Offer offer;
    offer.callee = callee;
    offer.variadicCompiler = &GetVariadicCompiler();
    return Value::Of(Tag::Function, NewHostFunction(runtime_, offer));
  }

  Value ReadConstant() {
    const Type* type = ReadType();
    if (!type) return {};
    if (type->IsCharPointer() && Next() == "\"") {
      return Value::Of(Tag::String, heap_.Intern(ReadName("text").value_or("")));
    }
    if (type->kind == TypeKind::Pointer) return ToValue(runtime_, *type, ToSlot(&store_));
    if (type->kind != TypeKind::Number) return Refuse("a constant is a number, text or pointer"), Value();
    return ReadNumberOf(*type);
  }

  Value ReadNumberOf(const Type& type) {
    if (type.scalar == Scalar::Bool) {
      const bool truth = Accept("true");
      return truth || Accept("false") ? Value::Boolean(truth) : (Expected("true or false"), Value());
    }
    const std::string_view start = rest_;
    const Value number = type.scalar == Scalar::F32   ? ReadAs<float>()
                         : type.scalar == Scalar::F64 ? ReadAs<double>()
                         : IsSigned(type.scalar)      ? ReadAs<std::int64_t>()
                                                      : ReadAs<std::uint64_t>();
    if (const auto bits = FitNumber(type.scalar, number)) return NumberValue(type.scalar, *bits);
    rest_ = start;
    return Refuse(Join("this number does not fit ", TypeText(type))), Value();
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
                     bytes ? NewHostVariable(heap_, {Offer::Kind::Variable, readOnly, type, ToSlot(bytes)}) : nullptr);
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

  scriptengine::Engine& engine_;
  Runtime& runtime_;
  Heap& heap_;
  std::string_view start_;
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
  for (const Pass pass :
       {Pass::ClassNames, Pass::Classes, Pass::TypeNames, Pass::Members, Pass::Names, Pass::Descriptions}) {
    for (std::string_view rest = file->text; !rest.empty() && !log.Stopped();) {
      const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
      rest.remove_prefix(std::min(line.size() + 1, rest.size()));
      LineReader reader(engine, Runtime::Of(heap), store, line);
      reader.Read(pass);
      if (reader.problemAt && wrongLines.insert(line.data()).second)
        log.Error(file->PositionOf(reader.problemAt), reader.problem);
    }
  }
  return !log.Failed();
}

}  // namespace api
