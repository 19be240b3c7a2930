// Resolves the names in a tree and gives each node its type and effects. It runs on every body when the program is
// compiled, and again, silently and with the same outcome, when a body's code is made.
#pragma once

#include <algorithm>
#include <string>
#include <utility>

#include "daedalus/advice.h"
#include "daedalus/formats.h"
#include "daedalus/gauge.h"
#include "daedalus/misfits.h"
#include "daedalus/names.h"
#include "daedalus/result_checks.h"

namespace scriptengine::detail::daedalus {

class Checker {
 public:
  Checker(Unit& unit, Pool<Node>& nodes, Imports* imports, CompileLog* log)
      : names(unit, imports),
        gauge(unit.runtime),
        misfits(unit, log),
        unit_(unit),
        nodes_(nodes),
        log_(log),
        advisor_(unit, log),
        leniency_(unit.runtime.options, log) {}

  // For the body that `names` has entered. False if the parser or the checker ran out of native stack or memory.
  bool Body(Node& block) {
    if (!gauge.IsSpent()) Statement(block);
    return !gauge.IsSpent();
  }

  // Checks an expression that must give this type. `what` and `name` word its use.
  void Require(Node& node, DataType type, Symbol* ofClass, const char* what, std::string_view name = {}) {
    Expression(node);
    if (!Coerce(node, type, ofClass)) Mismatch(node, type, ofClass, Join(what, name.empty() ? "" : Quote(name)));
  }

  Names names;
  Gauge gauge;
  Misfits misfits;
  bool declaring = false;   // The rest of the program has not been read yet.
  bool incomplete = false;  // A syntax error may have hidden a declaration, so an unknown name proves nothing.

 private:
  template <class... Pieces>
  SCRIPTENGINE_COLD void Error(Position position, const Pieces&... pieces) {
    if (log_) log_->Error(position, Join(pieces...));
  }
  template <class... Pieces>
  SCRIPTENGINE_COLD void Warn(Position position, const Pieces&... pieces) {
    if (log_ && log_->WantsWarnings()) log_->Warning(position, Join(pieces...));
  }

  void Statement(Node& node) {
    if (SCRIPTENGINE_UNLIKELY(gauge.IsSpent())) return;
    switch (node.form) {
      case Form::Assign: Assignment(node); break;
      case Form::Return: Return(node); break;
      case Form::Evaluate:
        if (IsDoubledSign(*node.first)) {
          node.first = node.first->first;  // The parser has warned of it.
          Expression(*node.first);
        } else {
          Expression(*node.first);
          advisor_.Dropped(*node.first);
        }
        Drop(*node.first);
        break;
      case Form::Break:
      case Form::Continue:
        if (loops_ == 0) Error(node.position, Quote(node.text), " is not inside a loop");
        break;
      case Form::Arm:
      case Form::While:
        if (node.first) Expression(*node.first), Truth(*node.first);
        loops_ += node.form == Form::While;
        Statement(*node.second);
        loops_ -= node.form == Form::While;
        break;
      default:
        for (Node& inner : Inside(node)) Statement(inner);
    }
    Gather(node);
  }

  void Drop(Node& node) {
    if (node.form == Form::Call && node.symbol && log_) RequireFittingCheck(node);
    if (node.form == Form::Call) node.type = node.wanted = DataType::Void;
  }

  // A check that the host gave for a function's name may be of any type.
  void RequireFittingCheck(const Node& call) {
    const TypedFunction* check = unit_.CheckOf(*call.symbol);
    const TypedFunction* typed = check ? TypedCallee(*call.symbol) : nullptr;
    if (!typed) return;
    const Type& parameter = *check->signature->parameters[0];
    const Type& result = CheckedTypeOf(*typed->signature, parameter);
    if (CheckTakes(unit_.runtime.types, parameter, result)) return;
    Error(call.position, "the host's FailOn check for ", Quote(call.text), " takes ", TypeText(parameter),
          ", but the function gives ", TypeText(result));
  }

  SCRIPTENGINE_COLD void GiveUp(Node& node) {
    node.type = DataType::Mistake;
    if (log_) log_->Error(node.position, gauge.Refusal());
  }

  SCRIPTENGINE_COLD void Unknown(const Node& node) {
    if (incomplete || !log_ || log_->Stopped() || !names.FirstMissOfName(node.text)) return;
    Error(node.position, "unknown name ", Quote(node.text),
          names.AdviceOn(node.text, declaring, log_->WantsSuggestions()));
  }

  SCRIPTENGINE_COLD static std::string Described(const Node& node) {
    if (node.form == Form::Null) return "NULL";
    const bool callsHost = node.form == Form::Call && node.symbol->number == 0;
    const TypedFunction* typed = callsHost ? TypedCallee(*node.symbol) : nullptr;
    const Type* result = typed && typed->signature->result->kind != TypeKind::Void ? typed->signature->result : nullptr;
    if (result && node.type == DataType::Reference) return Join("an instance (the host's ", TypeText(*result), ")");
    if (node.type != DataType::Void) return std::string(TypeName(node.type, node.ofClass));
    return Join("a call of ", Quote(node.text),
                result ? " that gives " + NoSuchType(*result) : ", which gives no value");
  }

  SCRIPTENGINE_COLD void Mismatch(Node& node, DataType type, const Symbol* ofClass, std::string_view what) {
    const std::string problem = Join(what, ": expected ", TypeName(type, ofClass), ", but got ", Described(node));
    if (node.type == DataType::Reference && type == DataType::Reference) {
      // It becomes a reference of any class. That is safe, since each use of a member checks the object's class.
      leniency_.Report(node.position, problem, "using a member of the wrong class will fail");
      node.ofClass = nullptr;
      return;
    }
    Error(node.position, problem,
          node.type == DataType::Float && IsInteger(type) ? "; only a host function can make an int of a float" : "");
  }

  SCRIPTENGINE_COLD void NotANumber(Position position, const Node& operand, const char* wanted) {
    Error(position, "this operator takes ", wanted, ", but got ", Described(operand),
          operand.type == DataType::String ? "; only a host function can join or order strings" : "");
  }

  static void Gather(Node& node) {
    for (const Node& inner : Inside(node)) node.effects |= inner.effects;
    if (node.second) node.effects |= node.second->effects;
  }

  static void SetType(Node& node, DataType type, Symbol* ofClass = nullptr) {
    node.type = type;
    node.ofClass = ofClass;
  }

  static void BecomeNumber(Node& node, Symbol& symbol) {
    node.form = Form::Number;
    node.type = node.wanted = DataType::Func;
    node.symbol = &symbol;
    node.bits = ToSlot(symbol.number);
    node.effects = 0;
  }

  bool Coerce(Node& node, DataType type, const Symbol* ofClass = nullptr) {
    if (node.type == DataType::Mistake || type == DataType::Mistake) return true;
    if (node.type == DataType::Dynamic) node.type = type;
    node.wanted = type;
    if (node.type != DataType::Reference) return Converts(node.type, type);
    if (type == DataType::Reference) return !ofClass || !node.ofClass || DerivesFrom(node.ofClass, ofClass);
    if (!IsInteger(type) || node.form == Form::Null) return false;
    if (node.form == Form::Access && !node.first && node.symbol->number != 0) {
      node.symbol->inMemory = true;
      BecomeNumber(node, *node.symbol);
    }
    return true;
  }

  // A variable stands for its symbol's number. A member or a result has no symbol, so it is compared with NULL.
  SCRIPTENGINE_COLD void ReferenceAsCondition(Node& node) {
    const bool isVariable = node.form == Form::Access && !node.first;
    leniency_.Report(node.position, "a reference is no condition; compare it with NULL",
                     isVariable ? "this is always true" : "this is true unless it is null");
    node.wanted = DataType::Presence;
    if (!isVariable) return;
    node.form = Form::Number;
    node.type = node.wanted = DataType::Int;
    node.bits = 1;
  }

  void Truth(Node& node) {
    advisor_.Condition(node);
    if (node.type == DataType::Reference) {
      ReferenceAsCondition(node);
    } else if (node.type != DataType::Float && !Coerce(node, DataType::Int)) {
      Mismatch(node, DataType::Int, nullptr, "a condition");
    }
  }

  // Gives Int, Float or Mistake.
  DataType Arithmetic(Node& node, bool takesFloat) {
    if (node.type == DataType::Mistake || (takesFloat && node.type == DataType::Float)) return node.type;
    if (Coerce(node, DataType::Int)) return DataType::Int;
    NotANumber(node.position, node, takesFloat ? "numbers" : "ints");
    return DataType::Mistake;
  }

  void Expression(Node& node) {
    if (SCRIPTENGINE_UNLIKELY(gauge.IsSpent())) return GiveUp(node);
    switch (node.form) {
      case Form::Text: node.type = DataType::String; break;
      case Form::Null: node.type = DataType::Reference; break;
      case Form::Access: Access(node); break;
      case Form::Call: Call(node); break;
      case Form::Run: Run(node); break;
      case Form::Assign: InnerAssignment(node); break;
      case Form::Unary:
        Expression(*node.first);
        advisor_.Unary(node);
        if (node.operation == Token::Not) Truth(*node.first);
        node.type =
            node.operation == Token::Not ? DataType::Int : Arithmetic(*node.first, node.operation != Token::Tilde);
        break;
      default: break;
    }
    node.wanted = node.type;
    Gather(node);
  }

  void Run(Node& run) {
    for (Node& operand : Inside(run)) Expression(operand);
    run.type = DataType::Int;
    if (IsLogical(run.first->next->joiner)) {
      for (Node& operand : Inside(run)) Truth(operand);
    } else {
      Combine(run);
    }
  }

  SCRIPTENGINE_NOINLINE void Combine(Node& run) {
    Node& left = *run.first;
    Node* operand = left.next;
    if (IsComparison(operand->joiner)) advisor_.Comparison(left, *operand);
    if (IsComparison(operand->joiner) && Compares(left, *operand)) {
      operand = operand->next;
    } else {
      if (left.type == DataType::Dynamic && operand->type == DataType::Float) Coerce(left, DataType::Float);
      run.type = Arithmetic(left, TakesFloat(operand->joiner));
    }
    for (; operand; operand = operand->next) {
      const Token joiner = operand->joiner;
      if (run.type == DataType::Float && !TakesFloat(joiner)) {
        Error(operand->joinerPosition, "this operator takes ints, but got float");
        run.type = DataType::Mistake;
      }
      if (run.type == DataType::Mistake) return;
      if (operand->type == DataType::Dynamic) Coerce(*operand, run.type);
      run.type = std::max(run.type, Arithmetic(*operand, TakesFloat(joiner)));
      if (IsComparison(joiner)) run.type = DataType::Int;
      if (joiner == Token::Slash || joiner == Token::Percent) run.effects |= kMayFail;
    }
  }

  static bool TakesFloat(Token joiner) {
    return IsComparison(joiner) || (joiner >= Token::Plus && joiner <= Token::Slash);
  }

  // Whether it is a comparison of something other than numbers.
  bool Compares(Node& left, Node& right) {
    const bool equality = right.joiner == Token::Equal || right.joiner == Token::NotEqual;
    const bool withNull = left.form == Form::Null || right.form == Form::Null;
    if (!equality || (!withNull && left.type != DataType::String && right.type != DataType::String)) {
      if (left.type == DataType::Reference && right.type == DataType::Reference && !withNull) {
        Warn(right.joinerPosition, "this compares the numbers of two symbols, not the objects that they refer to");
      }
      return false;
    }
    const DataType type = withNull ? DataType::Reference : DataType::String;
    for (Node* side : {&left, &right}) {
      if (!Coerce(*side, type)) Mismatch(*side, type, nullptr, "a comparison");
      if (withNull) side->wanted = DataType::Presence;
    }
    return true;
  }

  SCRIPTENGINE_NOINLINE bool Resolve(Node& node, bool isTarget) {
    Symbol* symbol = node.operation == Token::This ? unit_.thisSymbol : names.FindInBody(node.text);
    const bool inInstance = names.Initialised() && names.Owner()->kind == Kind::Instance;
    if (!symbol && inInstance && IsWord(node.text, "SELF") && (node.first || !isTarget)) symbol = unit_.thisSymbol;
    if (!symbol) symbol = names.FindOutside(node.text, node.position);
    if (!symbol && node.first && unit_.MemberOf(names.Initialised(), node.first->text)) {
      Warn(node.position, Quote(node.text), " is not declared, so this ", isTarget ? "sets" : "reads",
           " the instance's own member");
      symbol = unit_.thisSymbol;
    }
    if (!symbol && node.first) symbol = DropPrefix(node);
    if (!symbol) return Unknown(node), false;
    if (symbol == unit_.thisSymbol && !names.Initialised()) {
      return Error(node.position, "'this' exists only in the body of a prototype or an instance"), false;
    }
    if (symbol->kind == Kind::Member) {  // A bare member is a member of `this`.
      Node& member = nodes_.New();
      member.form = Form::Member;
      member.position = node.position;
      member.text = node.text;
      member.symbol = symbol;
      member.next = std::exchange(node.first, &member);
      symbol = unit_.thisSymbol;
    }
    node.symbol = symbol;
    SetType(node, symbol->type, symbol == unit_.thisSymbol ? names.Initialised() : symbol->ofClass);
    return true;
  }

  // Makes `a.b.c` into `b.c`, if there is a variable `b`.
  SCRIPTENGINE_COLD Symbol* DropPrefix(Node& node) {
    const Node& member = *node.first;
    Symbol* symbol = names.FindInBody(member.text);
    if (!symbol) symbol = names.FindOutside(member.text, member.position);
    if (!symbol || !symbol->HoldsValue() || incomplete) return nullptr;
    leniency_.Report(node.position, Join("unknown name ", Quote(node.text)),
                     Join("the prefix is dropped, so this means ", Quote(member.text)));
    node.text = member.text;
    node.first = member.next;
    return symbol;
  }

  void Access(Node& node, bool isTarget = false) {
    if (node.second) Require(*node.second, DataType::Int, nullptr, "an index");
    if (!Resolve(node, isTarget)) return;
    Symbol& symbol = *node.symbol;
    if (!symbol.HoldsValue()) return NameAsNumber(node, isTarget);
    if (symbol.external && symbol.object && symbol.type != DataType::Mistake) node.effects |= EffectsOfReading(symbol);
    for (Node& member : Inside(node)) {
      if (node.type != DataType::Mistake) Member(node, member);
    }
    if (node.type != DataType::Mistake && node.second) Index(node);
  }

  static std::uint8_t EffectsOfReading(const Symbol& hostVariable) {
    if (IsCollected(hostVariable.type)) return kCollects | kMayFail;
    return AlwaysFits(ScalarFor(hostVariable.type), VariableOf(hostVariable).layout.type->scalar) ? 0 : kMayFail;
  }

  SCRIPTENGINE_NOINLINE void NameAsNumber(Node& node, bool isTarget) {
    Symbol& symbol = *node.symbol;
    if (symbol.kind == Kind::Class || isTarget || node.first || node.second) {
      Error(node.position, Quote(node.text), " is ", KindName(symbol.kind), ", not a variable");
    } else if (symbol.number != 0) {
      return BecomeNumber(node, symbol);
    } else if (symbol.type != DataType::Mistake) {
      Error(node.position, Quote(node.text),
            " is the host's function; call it, or declare it extern to give it a number");
    }
    node.type = DataType::Mistake;
  }

  SCRIPTENGINE_NOINLINE void Member(Node& access, Node& member) {
    member.ofClass = access.ofClass;
    if (access.type != DataType::Reference || !access.ofClass) {
      Error(member.position, "only a reference of some class has members, but this is of type ", Described(access));
    } else if (member.symbol || (member.symbol = unit_.MemberOf(access.ofClass, member.text))) {
      access.effects |= kMayFail | kUsesMember;
      if (member.symbol->type == DataType::String && !unit_.state.bound.empty()) access.effects |= kCollects;
      return SetType(access, member.symbol->type, member.symbol->ofClass);
    } else if (!incomplete && names.FirstMissOfMember(*access.ofClass, member.text)) {
      Error(member.position, Names::NoMember(*access.ofClass, member.text));
    }
    access.type = DataType::Mistake;
  }

  SCRIPTENGINE_NOINLINE void Index(Node& node) {
    const Symbol& array = TargetOf(node);
    const Node& index = *node.second;
    // What is no array is its own element 0. A named constant may become a variable, so that index is still checked.
    if (!array.isArray && index.form == Form::Number && index.bits == 0) return void(node.second = nullptr);
    if (!array.isArray && log_ && ConstantFolder(unit_, nullptr).Fold(index) != std::optional<Slot>(0)) {
      return Error(index.position, Quote(array.Name()), " is not an array");
    }
    node.effects |= kMayFail;
    if (index.form == Form::Number && FromSlot<std::uint32_t>(index.bits) >= array.count && !declaring) {
      Warn(index.position, "this index is out of range for an array of ", array.count);
    }
  }

  SCRIPTENGINE_NOINLINE Symbol* Callee(Node& call) {
    // A local or member may share its name with a function: only a function can be called.
    Symbol* symbol = unit_.Aliased(names.FindInBody(call.text));
    if (symbol && symbol->kind == Kind::Function) return symbol;
    if (Symbol* outer = unit_.Aliased(names.FindOutside(call.text, call.position))) symbol = outer;
    if (!symbol) return Unknown(call), nullptr;
    if (symbol->type == DataType::Mistake) return nullptr;
    if (symbol->kind == Kind::Function) return symbol;
    Error(call.position, Quote(call.text), " is ", KindName(symbol->kind), ", not a function",
          symbol->type == DataType::Func ? "; only the host can call a func value" : "");
    return nullptr;
  }

  void Call(Node& call) {
    for (Node& argument : Inside(call)) Expression(argument);
    call.effects = kCalls | kCollects | kMayFail;
    if ((call.symbol = Callee(call))) Arguments(call);
  }

  SCRIPTENGINE_NOINLINE void Arguments(Node& call) {
    const Symbol& function = *call.symbol;
    SetType(call, function.type, function.ofClass);
    const TypedFunction* typed = function.external ? AsTypedFunction(HostValueOf(function)) : nullptr;
    const Signature* signature = typed ? typed->signature : nullptr;
    const bool declared = function.number != 0;
    std::uint32_t count = 0;
    for (const Node* argument = call.first; argument; argument = argument->next) ++count;
    const std::uint32_t wanted = declared ? function.count : signature ? signature->count : count;
    const bool open = !declared && signature && signature->variadic;
    if (open ? count < wanted || count > kMostSlots : count != wanted) {
      return Error(call.position, "expected ", Plural(wanted, "argument"), ", but got ", count, " in a call of ",
                   declared ? Declaration(function) : SignatureText(call.text, *signature));
    }
    if (signature && signature->variadic) CheckFormat(call, *typed, log_);
    const Symbol* parameter = function.first;
    std::uint32_t index = 0;
    for (Node& argument : Inside(call)) {
      const Type* host = signature && index < signature->count ? signature->parameters[index] : nullptr;
      Argument(call, argument, ++index, parameter, host);
      if (parameter) parameter = parameter->next;
    }
  }

  void Argument(const Node& call, Node& argument, std::uint32_t ordinal, const Symbol* parameter, const Type* host) {
    const auto what = [&] { return Join("argument ", ordinal, " of ", Quote(call.text)); };
    DataType type = parameter ? parameter->type : host ? DataTypeOf(*host, Toward::Host) : argument.type;
    if (type == DataType::Void && host) return Error(argument.position, what(), " is ", NoSuchType(*host));
    const bool staysOnStack = argument.form == Form::Call && !TypedCallee(*call.symbol);
    if (type == DataType::Void || (type == DataType::Dynamic && !staysOnStack)) type = DataType::Int;
    const Symbol* ofClass = parameter ? parameter->ofClass : nullptr;
    if (!Coerce(argument, type, ofClass)) {
      Mismatch(argument, type, ofClass, what());
      if (argument.type != type) return;
    }
    if (!host && type == DataType::Reference && TypedCallee(*call.symbol)) {
      return Error(argument.position, what(), ": a reference cannot go in '...'");
    }
    if (!host || !log_) return;
    misfits.Check(argument, *host, what);
    if (type == DataType::Reference && argument.ofClass) NotePointerUse(argument, *host->element);
    const Signature* called = CallbackSignatureOf(*host);
    const Symbol* callback = called && argument.form == Form::Number ? argument.symbol : nullptr;
    if (callback && (callback->kind != Kind::Function || !Matches(*callback, *called, Toward::Script))) {
      Error(argument.position, what(), ": ", Quote(callback->Name()), " is not a ", TypeText(*host));
    }
  }

  void NotePointerUse(const Node& argument, const Type& element) {
    if (IsRawInstance(element)) return;
    for (auto [known, end] = unit_.pointerUses.equal_range(argument.ofClass); known != end; ++known) {
      if (SameType(*known->second.element, element)) return;
    }
    unit_.pointerUses.emplace(argument.ofClass, PointerUse{&unit_.runtime.types.Own(element), argument.position});
  }

  void Assignment(Node& node) {
    Node& target = *node.first;
    Node& value = *node.second;
    Access(target, true);
    Gather(target);
    target.wanted = target.type;
    if (target.type == DataType::Mistake) return Expression(value);
    Symbol& symbol = TargetOf(target);
    if (&symbol == unit_.thisSymbol || !IsWritable(symbol)) {
      Error(target.position, Quote(target.text), " cannot be assigned to",
            symbol.IsFixed() ? "; the host registered a constant, and a variable is registered by its address" : "");
    } else if (symbol.IsFixed()) {
      Warn(target.position, Quote(target.text), " is a constant; since it is assigned to, it becomes a variable");
    }
    symbol.changes = true;
    if (target.type == DataType::Reference) node.effects |= kRebinds;
    if (node.operation != Token::Assign && IsCollected(target.type)) {
      return NotANumber(node.joinerPosition, target, "numbers");
    }
    if (target.type == DataType::Func && value.form == Form::Call && !value.first) {
      Symbol* function = Callee(value);
      if (!function && value.form == Form::Call) return;
      if (function && function->type != DataType::Func && function->number != 0) return BecomeNumber(value, *function);
    }
    Expression(value);
    const bool replaces = node.operation == Token::Assign;
    if (replaces && value.type != DataType::Mistake) advisor_.Assignment(target, value);
    const auto what = [&] { return Join("the value for ", Quote(symbol.Name())); };
    if (!Coerce(value, target.type, target.ofClass)) return Mismatch(value, target.type, target.ofClass, what());
    if (replaces && symbol.external && symbol.object) misfits.Check(value, *VariableOf(symbol).layout.type, what);
  }

  // It is ordered among the other operands as a call is. Its target stays in memory, since an operand that has been
  // evaluated before it may otherwise be the target's own register.
  SCRIPTENGINE_COLD void InnerAssignment(Node& node) {
    Assignment(node);
    if (Symbol* target = node.first->symbol; target && target->isLocal && !node.first->first) target->inMemory = true;
    node.type = DataType::Int;
    node.effects |= kCalls | kCollects | kMayFail;
  }

  void Return(Node& node) {
    const Symbol& owner = *names.Owner();
    const DataType type = owner.kind == Kind::Function ? owner.type : DataType::Void;
    if (type == DataType::Void) {
      if (node.first) Error(node.first->position, Quote(owner.Name()), " returns no value");
    } else if (node.first) {
      Require(*node.first, type, owner.ofClass, "the result of ", owner.Name());
    } else if (type != DataType::Mistake) {
      leniency_.Report(node.position, Join(Quote(owner.Name()), " must return ", TypeName(type, owner.ofClass)),
                       Join("this gives ", type == DataType::String      ? "\"\""
                                           : type == DataType::Reference ? "null"
                                                                         : "0"));
    }
  }

  Unit& unit_;
  Pool<Node>& nodes_;
  CompileLog* log_;
  Advisor advisor_;
  Leniency leniency_;
  int loops_ = 0;
};

}  // namespace scriptengine::detail::daedalus
