// Checks what the host says about its types, and adds it to Runtime::names. Nothing is ever taken out again, so
// compiled code may rely on all that it has found there. No failure here has been reported.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "binding/type_words.h"
#include "runtime/overloads.h"
#include "support/ranges.h"
#include "support/stable_list.h"

namespace scriptengine::detail {

class TypeRegistry final : public Native, private NamedTypeTable {
 public:
  explicit TypeRegistry(Runtime& runtime)
      : NamedTypeTable(runtime.heap.GetMemory()),
        runtime_(runtime),
        memory_(runtime.heap.GetMemory()),
        named_(memory_),
        spellings_(memory_),
        functions_(memory_) {}

  // It is made when it is first asked for.
  static Result<TypeRegistry*> Of(Runtime& runtime) {
    if (runtime.names.table_) return static_cast<TypeRegistry*>(runtime.names.table_);
    auto* registry = runtime.heap.New<TypeRegistry>(runtime);
    if (!registry) return runtime.heap.GetMemory().Exhausted();
    runtime.anchors.push_back(registry);
    runtime.names.table_ = registry;
    return registry;
  }

  void Trace(Heap& heap) override {
    for (TypedFunction* function : functions_) heap.Mark(function);
  }

  // A type that already has this name is given again, so that more can be added to it.
  Result<NamedType*> AddType(std::string_view name, const Type& type, TypeFacts facts) {
    if (const char* problem = ProblemWith(name)) return Refuse(problem);
    if (IsDigit(name[0])) return Refuse("the name of a type cannot start with a digit");
    if (TypeOfWord(name) || name == "text" || name == "void") return Refuse("a built-in type has that name");
    if (NamedType* const* namesake = byName.Find(name)) {
      const NamedType& known = **namesake;
      if (!ExactlySameType(*known.type, type))
        return Refuse(Join("that is already the name of ", ObjectName(*known.type)));
      if (known.facts.isClass == facts.isClass) return *namesake;
      return Refuse(Join("it has already been given to ", facts.isClass ? "RegisterValue" : "RegisterType"));
    }
    if (const NamedType* other = runtime_.names.Find(type)) {
      return Refuse(Join(ObjectName(type), " is already registered as ", Quote(other->name)));
    }
    runtime_.types.NoteAlignment(type);
    NamedType& named = named_.Add(NamedType{CopyText(name), &runtime_.types.Own(type), Vector<NamedField>(memory_),
                                            Vector<NamedConstant>(memory_), Vector<NamedFunction>(memory_), facts,
                                            types.size(), &runtime_.types});
    types.push_back(&named);
    byName.Insert(named.name, &named);
    return &named;
  }

  Result<> AddField(NamedType& owner, std::string_view name, const Type& type, std::size_t offset, bool isConst) {
    if (const char* problem = ProblemWith(name)) return Refuse(problem);
    if (Has(owner.fields, name)) return Refuse("it already has a field of that name");
    if (Has(owner.functions, name)) return Refuse("it already has a method or property of that name");
    if (offset > owner.type->size || type.size > owner.type->size - offset) return Refuse("it lies outside the struct");
    owner.fields.push_back({CopyText(name), &runtime_.types.Own(type), offset, isConst});
    return {};
  }

  // Methods and operators of one name are overloads.
  Result<> AddFunction(NamedType& owner, std::string_view name, FunctionKind kind, TypedFunction& function,
                       CodeAddress sequenceChooser) {
    const Signature& signature = *function.signature;
    if (const char* problem =
            kind == FunctionKind::Operator ? ProblemWithOperator(owner, name, signature) : ProblemWith(name))
      return Refuse(problem);
    if (kind != FunctionKind::Method && signature.result->kind == TypeKind::Pause)
      return Refuse("only a method can return a Pause");
    if (signature.count == 0 || (kind == FunctionKind::Getter && signature.count != 1) ||
        (kind == FunctionKind::Setter && signature.count != 2)) {
      return Refuse("it takes the wrong number of parameters");
    }
    if (Has(owner.fields, name)) return Refuse("it already has a field of that name");
    for (const NamedFunction& other : owner.functions) {
      if (other.name != name) continue;
      if ((other.kind == FunctionKind::Method) != (kind == FunctionKind::Method) ||
          (other.kind == kind && (kind == FunctionKind::Getter || kind == FunctionKind::Setter))) {
        return Refuse("it already has a method or property of that name");
      }
      if (SameParameters(*other.function->signature, signature)) return Refuse(kSameParameters);
    }
    functions_.push_back(&function);
    owner.functions.push_back({CopyText(name), kind, &function});
    sequenceChooser_ = sequenceChooser;
    return {};
  }

  // A property is two overloads: one reads it, and one with a further argument writes it.
  Value FunctionsNamed(std::string_view path) override {
    const std::size_t dot = path.find('.');
    NamedType* const* named = dot == path.npos ? nullptr : byName.Find(path.substr(0, dot));
    const std::string_view name = path.substr(dot + 1);
    const NamedType* owner = named ? OwnerOfFunction(*(*named)->type, name) : nullptr;
    if (!owner) return {};
    auto* overloads = runtime_.heap.New<Overloads>(runtime_, sequenceChooser_);
    for (const NamedFunction& function : owner->functions) {
      if (overloads && function.name == name) overloads->functions.push_back(function.function);
    }
    return Value::Of(Tag::Function, overloads);
  }

  Result<> AddConstant(NamedType& owner, std::string_view name, Slot bits) {
    if (const char* problem = ProblemWith(name)) return Refuse(problem);
    if (Has(owner.constants, name)) return Refuse("it already has a value of that name");
    owner.constants.push_back({CopyText(name), bits});
    return {};
  }

  // For the function of that name, or for the type of the check's parameter if the name is empty. A check that this
  // replaces is kept, since code that was compiled earlier still calls it.
  void AddCheck(std::string_view function, TypedFunction& check) {
    functions_.push_back(&check);
    const ResultCheck added = {CopyText(function), &runtime_.types.Own(*check.signature->parameters[0]), &check};
    if (!function.empty()) {
      *functionChecks.Insert(added.function, added).value = added;
      return;
    }
    for (ResultCheck& earlier : typeChecks) {
      if (ExactlySameType(*earlier.parameter, *added.parameter)) {
        earlier = added;
        return;
      }
    }
    typeChecks.push_back(added);
  }

  void AddNeverNull(const Type& pointee) {
    if (!runtime_.names.IsNeverNull(pointee)) neverNull.push_back(&runtime_.types.Own(pointee));
  }

 private:
  static Failure Refuse(std::string cause) { return Fail(ErrorKind::Usage, std::move(cause)); }

  // Why scripts could not write the name before or after a dot, or null.
  static const char* ProblemWith(std::string_view name) {
    if (name.empty()) return "the name is empty";
    if (AllOf(name, IsWordCharacter)) return nullptr;
    return "the name may hold only letters, digits and '_'";
  }

  static const char* ProblemWithOperator(const NamedType& owner, std::string_view name, const Signature& signature) {
    const bool compares = name == "==" || name == "<";
    if (!compares && (name.size() != 1 || std::string_view("+-*/%").find(name) == name.npos)) {
      return "the operators are + - * / % == and <, and the others follow from those";
    }
    if (name == "==" && owner.facts.isClass) return "references are equal only if they lead to the same object";
    if (signature.variadic || (signature.count != 2 && (signature.count != 1 || name != "-")))
      return "it must take two operands";
    if (compares && signature.result->scalar != Scalar::Bool) return "it must return a bool";
    return signature.result->scalar == Scalar::Void ? "it must return a value" : nullptr;
  }

  // The type itself if it has such a function, or else a base that has, or null.
  const NamedType* OwnerOfFunction(const Type& type, std::string_view name) const {
    const NamedType* owner = runtime_.names.Find(type);
    if (owner && Has(owner->functions, name)) return owner;
    for (const BaseClass& relation : runtime_.types.Bases()) {
      owner = SameType(*relation.derived, type) ? OwnerOfFunction(*relation.base, name) : nullptr;
      if (owner) return owner;
    }
    return nullptr;
  }

  template <class Members>
  static bool Has(const Members& members, std::string_view name) {
    return AnyOf(members, [&](const auto& member) { return member.name == name; });
  }

  // The copy ends with a zero, so it is also C text.
  std::string_view CopyText(std::string_view name) {
    Vector<char>& copy = spellings_.Add(Vector<char>(name.size() + 1, '\0', memory_));
    std::copy(name.begin(), name.end(), copy.begin());
    return {copy.data(), name.size()};
  }

  Runtime& runtime_;
  Memory& memory_;
  StableList<NamedType> named_;
  StableList<Vector<char>> spellings_;
  Vector<TypedFunction*> functions_;
  CodeAddress sequenceChooser_ = nullptr;
};

}  // namespace scriptengine::detail
