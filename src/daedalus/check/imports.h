// Finds the names that the host registered. Each is looked up once, while the program is checked, and the answer kept:
// code that is made later must mean the same.
#pragma once

#include <string_view>

#include "daedalus/check/host_types.h"
#include "daedalus/runtime/spellings.h"
#include "daedalus/syntax/leniency.h"
#include "runtime/overloads.h"
#include "support/compile_log.h"
#include "support/optional.h"

namespace scriptengine::detail::daedalus {

class Imports {
 public:
  Imports(Unit& unit, CompileLog& log) : unit_(unit), log_(log), heap_(unit.runtime.heap) {}

  // The symbol for a name that the program does not declare, or null.
  Symbol* Import(std::string_view name, Position position, Edition edition) {
    const bool isEdition2 = edition == Edition::Second;
    Symbol* symbol = nullptr;
    if (const Value value = Find(name, position, isEdition2); !value.IsNil()) {
      symbol = &unit_.symbols.New(Kind::Variable, name, position);
      symbol->isEdition2 = isEdition2;
      Describe(*symbol, value);
      if (EqualIgnoringCase(name, "self")) unit_.symbols.importedSelf = symbol;
    }
    (isEdition2 ? unit_.symbols.exactImports : unit_.symbols.imports).Insert(name, symbol);
    return symbol;
  }

  // Ties an `extern` declaration to what is registered.
  void Link(Symbol& declared) {
    declared.external = true;
    const Value value = Find(declared.Name(), declared.position, declared.isEdition2);
    if (value.IsNil() && IsInApi(declared.position)) return StandIn(declared);
    if (value.IsNil() && declared.kind == Kind::Function) return;
    if (value.IsNil()) return Refuse(declared, " is declared extern, but the host has registered no such name");
    if (IsNumeric(value) && declared.kind != Kind::Function &&
        (declared.isEdition2 ? IsNumber(declared.type) : declared.type == TypeId::Float)) {
      return LinkNumber(declared, value);
    }
    Symbol actual;
    actual.characters = declared.characters;
    actual.length = declared.length;
    actual.position = declared.position;
    actual.isEdition2 = declared.isEdition2;
    Describe(actual, value);
    if (actual.type == TypeId::Error || declared.type == TypeId::Error) {
      declared.type = TypeId::Error;
    } else if ((declared.kind == Kind::Function) != (actual.kind == Kind::Function)) {
      Refuse(declared,
             Join(" is declared as ", KindName(declared.kind), ", but the host's is ", KindName(actual.kind)));
    } else if (declared.kind == Kind::Function) {
      LinkFunction(declared, actual);
    } else {
      LinkValue(declared, actual);
    }
  }

  // For a global of the program's own. With the name of a host's variable, each side would silently have its own.
  void RefuseHiding(const Symbol& global) {
    if (global.type == TypeId::Reference || global.type == TypeId::Error) return;
    const Variable* variable = AsVariable(Stored(global.Name()));
    if (!variable || variable->owned) return;
    Leniency(unit_.runtime.options, &log_)
        .Report(
            global.position,
            Join(Quote(global.Name()),
                 " hides the host's variable of that name; to use the host's, declare it 'extern', or else rename it"),
            "each side now has its own");
  }

  // An extern of the API file need not be registered.
  bool IsInApi(Position position) const { return position < apiEnd; }

  Position apiEnd = kNowhere;

 private:
  void StandIn(Symbol& declared) {
    declared.standsIn = true;
    if (declared.kind == Kind::Function || declared.type == TypeId::Error) return;
    declared.external = false;
    if (declared.kind == Kind::Constant && !declared.type.IsArray()) {
      // 1 is a fit divisor and array size.
      declared.bits = !IsNumber(declared.type) ? unit_.state.Zero(declared.type)
                                               : Convert(ScalarFor(declared.type), Scalar::I32, 1);
    } else if (!EnsureCell(unit_.state, declared)) {
      log_.OutOfMemory(declared.position);
    }
  }

  SCRIPTENGINE_COLD void Refuse(Symbol& symbol, const std::string& reason) {
    log_.Error(symbol.position, Quote(symbol.Name()) + reason);
    symbol.type = TypeId::Error;
  }

  Value Find(std::string_view name, Position position, bool isExact) {
    Table* environment = unit_.state.environment;
    std::string_view registered = name;
    Value value = heap_.RawGet(environment, name);
    if (value.IsNil() && !isExact) value = FindInAnyCase(name, position, registered);
    if (value.IsNil()) {
      const Result<Value> found = log_.AsHost([&] { return heap_.Lookup(environment, name); });
      if (!found) {
        log_.Error(position, found.Propagate());
        return {};
      }
      value = *found;
    }
    unit_.Retain(value);
    if (TypedFunction* check = CheckFor(registered, value)) unit_.checks.Insert(name, check);
    return value;
  }

  // A check for a type is about the host's own functions, and not those that another module exports.
  TypedFunction* CheckFor(std::string_view registered, const Value& value) const {
    const NamedTypes& names = unit_.runtime.names;
    const TypedFunction* typed = RoleOf(value) == Role::TypedFunction ? AsTypedFunction(value) : nullptr;
    if (!typed) return names.CheckFor(registered);
    TypedFunction* check = names.CheckFor(registered, *typed->signature->result);
    return typed->entersScript && check != names.CheckFor(registered) ? nullptr : check;
  }

  // `registered` becomes the host's spelling.
  Value FindInAnyCase(std::string_view name, Position position, std::string_view& registered) {
    Table& environment = *unit_.state.environment;
    // An __index may store each name that it makes, and that must not cost a new index each time.
    const Spellings* spellings = Spellings::Of(unit_.runtime, environment, std::exchange(hasSearched_, true));
    if (!spellings) {
      log_.OutOfMemory(position);
      return {};
    }
    const Spellings::Found found = spellings->Find(name);
    if (!found.name) return {};
    const Value value = heap_.RawGet(&environment, found.name->View());
    if (!found.rival) {
      registered = found.name->View();
      return value;
    }
    unit_.Retain(value);
    log_.Error(position, Join(Quote(name), " could be the host's ", Quote(found.name->View()), " or ",
                              Quote(found.rival->View()), "; spell it exactly"));
    return value;
  }

  // What the environment or a table that it inherits from holds under exactly that name. It runs no code.
  Value Stored(std::string_view name) const {
    constexpr int kMostTables = 100;  // They may form a ring.
    Table* table = unit_.state.environment;
    Value value = heap_.RawGet(table, name);
    for (int count = 0; value.IsNil() && count < kMostTables; ++count) {
      const Value* next = heap_.HandlerIn(table->metatable, Metamethod::Index);
      if (!next || next->tag != Tag::Table) break;
      table = AsTable(*next);
      value = heap_.RawGet(table, name);
    }
    return value;
  }

  DataType TypeFor(const Symbol& symbol, const Type& type) {
    return symbol.isEdition2 ? HostTypeFinder(unit_).Of(type, Toward::Script) : DataTypeOf(type, Toward::Script);
  }

  void Describe(Symbol& symbol, const Value& value) {
    symbol.external = true;
    if (Variable* variable = AsVariable(value)) {
      const HostVariable host(*variable);
      symbol.object = variable;
      const DataType element = IsNumber(host.type) ? TypeFor(symbol, host.element) : host.type;
      symbol.type = host.count > 0 ? unit_.symbols.types.ArrayOf(element, host.count) : element;
      if (symbol.isEdition2) UseHostType(symbol, *variable);
    } else if (value.tag == Tag::LightUserdata && symbol.isEdition2 &&
               IsUntypedPointer(unit_.runtime.types.PointerAt(value.hostType))) {
      symbol.kind = Kind::Constant;
      symbol.type = TypeId::Pointer;
      symbol.bits = ToSlot(value.pointer);
    } else if (value.tag == Tag::String) {
      symbol.kind = Kind::Constant;
      symbol.type = TypeId::String;
      symbol.bits = ToSlot(value.object);
    } else if (IsNumeric(value)) {
      symbol.kind = Kind::Constant;
      const DataType type = TypeFor(symbol, *NumberType(NaturalScalar(value)));
      if (const Optional<Slot> bits = FitNumber(ScalarFor(type), value)) {
        symbol.type = type;
        symbol.bits = *bits;
      }
    } else if (value.tag == Tag::Function || (value.IsObject() && heap_.HandlerOf(value, Metamethod::Call))) {
      return DescribeFunction(symbol, value);
    }
    if (symbol.type == TypeId::Void) {
      Refuse(symbol, Join(" is ", ValueText(unit_.runtime, value), ", which no Daedalus type can hold"));
    }
  }

  // For a variable of one of the types that only edition 2 has for the host's, or an array of those.
  void UseHostType(Symbol& symbol, const Variable& variable) {
    const Layout layout = variable.layout;
    if (layout.shape != Shape::One && layout.shape != Shape::Array) return;
    const DataType type = HostTypeFinder(unit_).OfPlace(*layout.type, variable.readOnly);
    if (!type.Host() && type != TypeId::Pointer) return;
    const auto count = layout.shape == Shape::One ? 0 : static_cast<std::uint32_t>(variable.size / layout.type->size);
    symbol.type = count > 0 ? unit_.symbols.types.ArrayOf(type, count) : type;
  }

  void DescribeFunction(Symbol& symbol, const Value& value) {
    symbol.kind = Kind::Function;
    symbol.object = value.object;
    symbol.tag = value.tag;
    const TypedFunction* typed = TypedCallee(symbol);
    symbol.type = typed ? TypeFor(symbol, ValueTypeOf(*typed->signature)) : TypeId::Dynamic;
    if (!ReturnsPause(symbol)) return;
    symbol.type = TypeId::Dynamic;
    if (!symbol.isEdition2)
      Refuse(symbol, " returns a Pause, and only a task can wait, in a file that starts with 'edition 2;'");
  }

  void LinkFunction(Symbol& declared, const Symbol& actual) {
    if (const Overloads* overloads = AsOverloads(HostValueOf(actual))) return LinkOverload(declared, *overloads);
    const TypedFunction* typed = TypedCallee(actual);
    if (ReturnsPause(actual) && !declared.isTask) return Refuse(declared, " returns a Pause; declare it 'extern task'");
    if (typed && !Matches(declared, *typed->signature, Toward::Host)) {
      const Type& result = *typed->signature->result;
      const bool resultCrosses =
          declared.type == TypeId::Void || actual.type != TypeId::Void || result.kind == TypeKind::Void;
      return Refuse(declared,
                    Join(" is declared as ", DeclarationText(declared), ", but the host's is ",
                         SignatureText("", *typed->signature),
                         resultCrosses ? ""
                                       : "; it gives " + NoSuchType(result, declared.isEdition2 ? Edition::Second
                                                                                                : Edition::Classic)));
    }
    declared.object = actual.object;
    declared.tag = actual.tag;
  }

  // The declaration chooses, as a call with arguments of its types would.
  void LinkOverload(Symbol& declared, const Overloads& overloads) {
    Choice<TypedFunction*> choice;
    for (TypedFunction* function : overloads.functions) {
      if (!Matches(declared, *function->signature, Toward::Host)) continue;
      Cost cost;
      const Symbol* parameter = declared.first;
      for (std::size_t index = 0; index < function->signature->count; ++index, parameter = parameter->next) {
        cost += CostOfCrossing(parameter->type.Element(), *function->signature->parameters[index]);
      }
      choice.Consider(function, cost);
    }
    if (!choice.Best())
      return Refuse(declared,
                    Join(" is declared extern, but ", overloads.Refusal(choice, declared.Name(), "those parameters")));
    declared.object = choice.Best();
    declared.tag = Tag::Function;
  }

  // The declared type may hold a constant that its natural one does not, as a float holds a large integer.
  void LinkNumber(Symbol& declared, const Value& number) {
    const Optional<Slot> bits = FitNumber(HostScalarFor(declared.type), number);
    if (!bits) return Refuse(declared, ": " + MisfitText(number, HostScalarFor(declared.type)));
    declared.kind = Kind::Constant;
    declared.bits = *bits;
  }

  void LinkValue(Symbol& declared, const Symbol& actual) {
    const bool isConstant = actual.kind == Kind::Constant;
    const DataType ours = declared.type.Element();
    const DataType theirs = actual.type.Element();
    const bool areAlike = IsNumber(ours) && IsNumber(theirs) && IsInteger(ours) == IsInteger(theirs);
    const bool sameElement =
        ours.Host() ? ours.Is(theirs) : areAlike || (Converts(theirs, ours) && (isConstant || Converts(ours, theirs)));
    const bool sameSize =
        declared.type.IsArray() == actual.type.IsArray() && declared.type.Count() == actual.type.Count();
    if (!sameElement || !sameSize) {
      return Refuse(declared, Join(" is declared as ", StorageName(declared.type), ", but the host's is ",
                                   StorageName(actual.type)));
    }
    // A constant over the host's variable is read when it is used, so it counts as one that changes.
    declared.changes = !isConstant;
    declared.object = actual.object;
    if (!isConstant) return;
    declared.kind = Kind::Constant;
    declared.bits = actual.bits;
  }

  Unit& unit_;
  CompileLog& log_;
  Heap& heap_;
  bool hasSearched_ = false;
};

}  // namespace scriptengine::detail::daedalus
