// Finds the names that the host registered. Each is looked up once, while the program is checked, and the answer kept:
// code that is made later must mean the same.
#pragma once

#include <optional>
#include <string_view>

#include "daedalus/host_values.h"
#include "support/compile_log.h"

namespace scriptengine::detail::daedalus {

inline Value HostValueOf(const Symbol& function) { return Value::Of(function.tag, function.object); }

// The function, if it is called with its arguments in slots.
inline TypedFunction* TypedCallee(const Symbol& function) {
  const Value value = HostValueOf(function);
  return RoleOf(value) == Role::TypedFunction ? AsTypedFunction(value) : nullptr;
}

class Imports {
 public:
  Imports(Unit& unit, CompileLog& log) : unit_(unit), log_(log), heap_(unit.runtime.heap) {}

  // The symbol for a name that the program does not declare, or null.
  Symbol* Import(std::string_view name, Position position) {
    Symbol* symbol = nullptr;
    if (const Value value = Find(name, position); !value.IsNil()) {
      symbol = &unit_.NewSymbol(Kind::Variable, name, position);
      Describe(*symbol, value);
      if (IsWord(name, "SELF")) unit_.importedSelf = symbol;
    }
    unit_.imports.Insert(name, symbol);
    return symbol;
  }

  // Ties an `extern` declaration to what is registered.
  void Link(Symbol& declared) {
    declared.external = true;
    const Value value = Find(declared.Name(), declared.position);
    if (value.IsNil() && standsIn) return StandIn(declared);
    if (value.IsNil() && declared.kind == Kind::Function) return;
    if (value.IsNil()) return Refuse(declared, " is declared extern, but the host has registered no such name");
    Symbol actual;
    actual.characters = declared.characters;
    actual.length = declared.length;
    actual.position = declared.position;
    Describe(actual, value);
    if (actual.type == DataType::Mistake || declared.type == DataType::Mistake) {
      declared.type = DataType::Mistake;
    } else if ((declared.kind == Kind::Function) != (actual.kind == Kind::Function)) {
      Refuse(declared,
             Join(" is declared as ", KindName(declared.kind), ", but the host's is ", KindName(actual.kind)));
    } else if (declared.kind == Kind::Function) {
      LinkFunction(declared, actual);
    } else {
      LinkValue(declared, actual);
    }
  }

  bool standsIn = false;  // For an extern that is not registered, because the API file is being read.

 private:
  void StandIn(Symbol& declared) {
    declared.standsIn = true;
    if (declared.kind == Kind::Function || declared.type == DataType::Mistake) return;
    declared.external = false;
    if (declared.kind == Kind::Constant && !declared.isArray) {
      // 1 is a fit divisor and array size.
      declared.bits = IsCollected(declared.type) ? unit_.state.Zero(declared.type)
                                                 : Convert(ScalarFor(declared.type), Scalar::I32, 1);
    } else if (!unit_.state.Furnish(declared)) {
      log_.OutOfMemory(declared.position);
    }
  }

  SCRIPTENGINE_COLD void Refuse(Symbol& symbol, const std::string& reason) {
    log_.Error(symbol.position, Quote(symbol.Name()) + reason);
    symbol.type = DataType::Mistake;
  }

  Value Find(std::string_view name, Position position) {
    Table* environment = unit_.state.environment;
    Value value = heap_.RawGet(environment, name);
    if (value.IsNil()) {
      if (const Spelling* spelling = Spellings().Find(name)) {
        if (spelling->rival) {
          log_.Error(position, Join(Quote(name), " could be the host's ", Quote(spelling->name->View()), " or ",
                                    Quote(spelling->rival->View()), "; spell it exactly"));
        }
        value = heap_.RawGet(environment, spelling->name->View());
      }
    }
    if (value.IsNil()) {
      const Result<Value> found = heap_.Lookup(environment, name);
      if (!found) return log_.Error(position, found.Propagate()), Value();
      value = *found;
    }
    unit_.Keep(value);
    return value;
  }

  struct Spelling {
    String* name;
    String* rival;
  };

  const NameMap<Spelling, LetterCase::Ignored>& Spellings() {
    if (spellings_) return *spellings_;
    spellings_.emplace(heap_.GetMemory());
    heap_.ForEach(unit_.state.environment, [&](const Value& key, const Value&) {
      if (key.tag != Tag::String) return;
      auto* name = static_cast<String*>(key.object);
      unit_.Keep(name);
      const auto [spelling, isNew] = spellings_->Insert(name->View(), {name, nullptr});
      if (!isNew) spelling->rival = name;
    });
    return *spellings_;
  }

  void Describe(Symbol& symbol, const Value& value) {
    symbol.external = true;
    if (Variable* variable = AsVariable(value)) {
      const HostVariable host(*variable);
      symbol.object = variable;
      symbol.type = host.type;
      symbol.count = host.count;
      symbol.isArray = host.count > 0;
    } else if (value.tag == Tag::String) {
      symbol.kind = Kind::Constant;
      symbol.type = DataType::String;
      symbol.bits = ToSlot(value.object);
    } else if (IsNumeric(value)) {
      symbol.kind = Kind::Constant;
      const DataType type = value.tag == Tag::Real ? DataType::Float : DataType::Int;
      if (const std::optional<Slot> bits = FitNumber(ScalarFor(type), value)) symbol.type = type, symbol.bits = *bits;
    } else if (value.tag == Tag::Function || (value.IsObject() && heap_.HandlerOf(value, Metamethod::Call))) {
      return DescribeFunction(symbol, value);
    }
    if (symbol.type == DataType::Void) {
      Refuse(symbol, Join(" is ", ValueText(unit_.runtime, value), ", which no Daedalus type can hold"));
    }
  }

  void DescribeFunction(Symbol& symbol, const Value& value) {
    symbol.kind = Kind::Function;
    symbol.object = value.object;
    symbol.tag = value.tag;
    const TypedFunction* typed = TypedCallee(symbol);
    symbol.type = typed ? DataTypeOf(*typed->signature->result, Toward::Script) : DataType::Dynamic;
    if (typed && typed->signature->result->kind == TypeKind::Pause) {
      Refuse(symbol, " returns a Pause, and a Daedalus function cannot be suspended");
    }
  }

  void LinkFunction(Symbol& declared, const Symbol& actual) {
    const TypedFunction* typed = TypedCallee(actual);
    if (typed && !Matches(declared, *typed->signature, Toward::Host)) {
      return Refuse(declared, Join(" is declared as ", Declaration(declared), ", but the host's is ",
                                   SignatureText("", *typed->signature)));
    }
    declared.object = actual.object;
    declared.tag = actual.tag;
  }

  void LinkValue(Symbol& declared, const Symbol& actual) {
    const bool isConstant = actual.kind == Kind::Constant;
    const bool sameType = Converts(actual.type, declared.type) && (isConstant || Converts(declared.type, actual.type));
    if (!sameType || declared.isArray != actual.isArray || declared.count != actual.count) {
      return Refuse(declared, Join(" is declared as ", TypeText(declared.type, declared.isArray, declared.count),
                                   ", but the host's is ", TypeText(actual.type, actual.isArray, actual.count)));
    }
    // A constant over the host's variable is read when it is used, so it counts as one that changes.
    declared.changes = !isConstant;
    declared.object = actual.object;
    if (!isConstant) return;
    declared.kind = Kind::Constant;
    declared.bits = Convert(ScalarFor(declared.type), ScalarFor(actual.type), actual.bits);
  }

  Unit& unit_;
  CompileLog& log_;
  Heap& heap_;
  std::optional<NameMap<Spelling, LetterCase::Ignored>> spellings_;
};

}  // namespace scriptengine::detail::daedalus
