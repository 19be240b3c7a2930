// The pass that tells the profiler of each call of a host's function, in either language.
#pragma once

#include <cstddef>
#include <string>
#include <utility>

#include "debug/hooks.h"
#include "runtime/overloads.h"
#include "sequence/helpers.h"

namespace scriptengine::detail::debug {

class HostCallPass {
 public:
  HostCallPass(Runtime& runtime, Session& session) : runtime_(runtime), session_(session) {}

  void Run(Body& body, Table* environment) {
    const Vector<Instruction> old = std::exchange(body.code, Vector<Instruction>(body.code.get_allocator()));
    Builder code(body);
    for (const Instruction& instruction : old) {
      const Callee* callee = instruction.op == Op::CallHost ? instruction.callee : nullptr;
      const bool isTyped = callee && callee->fromHost && !callee->entersScript;
      const bool isPushed = callee == &Helper<CallPushed>() || callee == &Helper<sequence::CallPushedAsStatement>();
      if (isTyped || isPushed) code.Beside(instruction);
      if (isTyped) {
        const Value function = const_cast<TypedFunction*>(static_cast<const TypedFunction*>(callee))->AsValue();
        code.CallHost(ReadingHelper<EnterHost>(), {Constant(&session_), Constant(NumberOf(function, environment))});
      } else if (isPushed) {
        const Operand arguments = body.OperandsOf(instruction)[1];
        code.CallHost(ReadingHelper<EnterPushed>(), {Constant(this), arguments, Constant(environment)});
      }
      code.Repeat(instruction);
      if (isTyped || isPushed) code.CallHost(ReadingHelper<LeaveHost, Failing::Never>(), {Constant(&session_)});
    }
  }

  void ForgetUnreached(const Heap& heap) {
    numbers_.EraseIf([&](const auto& entry) { return !heap.IsReached(entry.key); });
  }

 private:
  // The function lies on the thread, under its arguments.
  static void EnterPushed(HostCallPass& pass, std::uint32_t arguments, Table* environment) {
    EnterHost(pass.session_, pass.NumberOf(*(pass.runtime_.thread->top - 1 - arguments), environment));
  }

  std::size_t NumberOf(const Value& function, Table* environment) {
    if (!function.IsObject()) return session_.profiler.NumberOf(kNameless, "", 0);
    if (const auto* known = numbers_.Find(function.object)) return known->value;
    return numbers_.Insert(function.object, session_.profiler.NumberOf(NameOf(function.object, environment), "", 0));
  }

  // Of several names it gives the first in byte order.
  std::string NameOf(const Object* function, Table* environment) const {
    std::string name;
    const auto consider = [&](std::string candidate) {
      if (name.empty() || candidate < name) name = std::move(candidate);
    };
    for (Table* table : {environment, runtime_.heap.Globals()}) {
      runtime_.heap.ForEach(table, [&](const Value& key, const Value& value) {
        if (key.tag != Tag::String || !value.IsObject()) return;
        const Overloads* overloads = AsOverloads(value);
        const bool isAmong =
            overloads && std::count(overloads->functions.begin(), overloads->functions.end(), function) > 0;
        if (value.object == function || isAmong) consider(std::string(AsString(key)->View()));
      });
    }
    runtime_.names.ForEach([&](const NamedType& named) {
      for (const NamedFunction& member : named.functions) {
        if (member.function == function) consider(Join(named.name, ".", member.name));
      }
    });
    return name.empty() ? kNameless : name;
  }

  static constexpr const char* kNameless = "(a host function)";

  Runtime& runtime_;
  Session& session_;
  OrderedMap<const Object*, std::size_t> numbers_;
};

}  // namespace scriptengine::detail::debug
