// The Monitor of an engine. It gives the front ends their probes, and keeps the call stack right around each run.
#pragma once

#include <memory>
#include <utility>

#include "daedalus/check/checker.h"
#include "debug/function_pass.h"
#include "debug/host_call_pass.h"
#include "runtime/monitor.h"
#include "support/vector.h"

namespace scriptengine::detail::debug {

class Watcher final : public Monitor {
 public:
  Watcher(Runtime& runtime, Executor& backend)
      : session(new Session(runtime), &Destroy), runtime_(runtime), backend_(backend), hostCalls_(runtime, *session) {}
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;
  ~Watcher() { session->Close(); }

  // Code is made only when it is first called, but breakpoints and coverage must know every statement now.
  void AddModule(daedalus::Unit& unit) override {
    session->inspector.AddModule(unit.state);
    if (!runtime_.options.debug && !runtime_.options.coverage) return;
    daedalus::CheckContext context(unit, nullptr, nullptr);
    daedalus::Checker checker(context);
    for (daedalus::Symbol* symbol : unit.symbols.bodies) {
      const daedalus::Node* block = symbol->HasBody() && !symbol->external ? checker.Check(*symbol) : nullptr;
      if (block) AddProbes(unit, *block);
    }
    // A file without a statement is listed too, since it replaces any older text of that name.
    for (const SourceFile& file : unit.programFiles) FileAt(unit, file.start);
  }

  void MarkStatement(daedalus::Emitter& code, Position position) override {
    Probe* probe = FileAt(code.unit, position).ProbeAt(OffsetOf(code.unit, position));
    if (!probe) return;
    const Position before = code.CurrentPosition();
    code.At(position);
    // This call is only a marker. FunctionPass replaces it, so it need not have all its arguments.
    code.CallHost(Helper<ReachStatement>(), {Constant(probe)});
    code.At(before);
  }

  void FinishFunction(daedalus::Emitter& code, const daedalus::BodySummary& summary) override {
    if (summary.owner.external || runtime_.state.failed) return;
    FunctionInfo& function = AddFunction(code.unit, summary.owner.Name(), summary.owner.position);
    function.symbol = &summary.owner;
    FunctionPass(*session, code, function).Run(summary);
  }

  void MarkLabel(Builder& code, Program& script, std::string_view name, Position position) override {
    InfoOf(script).isSequence = true;
    code.CallHost(ReadingHelper<ReachLabel>(),
                  {Constant(session.get()), Constant(&AddFunction(script, name, position))});
  }

  void MarkCall(Builder& code, Program& script, Position position) override {
    code.At(position);
    code.CallHost(Helper<ReachCall>(),
                  {Constant(session.get()), Constant(&AddProbe(script, position)), Constant(position)});
  }

  void NoteInstalled(const Program& program) override {
    const auto* info = programs_.Find(&program);
    for (auto* file = info ? info->value.files.First() : nullptr; file; file = info->value.files.Next(file)) {
      if (file->value) session->probes.Accept(*file->value);
    }
  }

  void FinishBody(Routine& routine, Body& body) override {
    Program& program = *routine.program;
    const bool isSequence = InfoOf(program).isSequence;
    if (isSequence) FileAt(program, program.sources.Files()[0].start);
    if (!runtime_.options.profile) return;
    hostCalls_.Run(body, isSequence ? static_cast<sequence::CompiledScript&>(program).environment
                                    : static_cast<daedalus::Unit&>(program).state.environment);
  }

  Slot Run(Routine& routine, const Slot* arguments) override {
    CallStack& stack = session->stack;
    const std::size_t runs = stack.runs.size();
    const std::size_t frames = stack.Size();
    const std::size_t profiled = session->profiler.Depth();
    runtime_.Guarding([&] { BeginRun(routine, arguments); });
    const Slot result = runtime_.state.failed ? 0 : backend_.Run(routine, arguments);
    if (stack.runs.size() == runs) return result;
    if (runtime_.state.failed) {
      runtime_.Guarding([&] {
        stack.PushLeaf();
        session->AtFailure();
      });
    }
    const sequence::Activation* activation = stack.runs.back().activation;
    const bool goesOn = activation && (activation->depth > 0 || activation->next.script || activation->parts);
    if (runs == 0) session->AfterOutermostRun(!goesOn || runtime_.state.failed);
    session->profiler.LeaveDownTo(profiled);
    stack.PopDownTo(frames);
    stack.runs.pop_back();
    return result;
  }

  void Trace(Heap& heap) override { session->Trace(heap); }

  void ForgetUnreached(Heap& heap) override {
    programs_.EraseIf([&](const auto& entry) { return !heap.IsReached(entry.key); });
    hostCalls_.ForgetUnreached(heap);
    session->inspector.ForgetUnreached(heap);
  }

  const std::shared_ptr<Session> session;

 private:
  // Each return in a sequence or a task starts a run. Entering all its callers again would take quadratic time.
  static constexpr std::size_t kMostProfiledCallers = 32;

  // With make_shared, GCC would optimise the whole debugger in any host that releases a shared_ptr of its own.
  static void Destroy(Session* ended) { delete ended; }

  ProgramInfo& InfoOf(const Program& program) { return programs_.Ensure(&program); }

  static std::uint32_t OffsetOf(const Program& program, Position position) {
    return position - program.sources.FileAt(position).start;
  }

  ProbedFile& FileAt(const Program& program, Position position) {
    const SourceFile& source = program.sources.FileAt(position);
    ProbedFile*& file = InfoOf(program).files.Insert(source.start, nullptr);
    if (!file) file = &session->probes.FileFor(source, program.workingFolder);
    return *file;
  }

  Probe& AddProbe(const Program& program, Position position) {
    return session->probes.Add(FileAt(program, position), OffsetOf(program, position),
                               program.sources.LineAt(position));
  }

  // The test of an `else if` is a statement of its own. The declaration of a constant is none.
  void AddProbes(const Program& program, const daedalus::Node& parent) {
    using daedalus::Form;
    for (const daedalus::Node& node : Children(parent)) {
      const bool isConstant = node.form == Form::Declare && node.symbol->kind == daedalus::Kind::Constant;
      const bool isStatement = parent.form == Form::Block && node.form != Form::Block && !isConstant;
      if (isStatement || (node.form == Form::Arm && &node != parent.first && ConditionOf(node)))
        AddProbe(program, node.position);
      AddProbes(program, node);
    }
  }

  std::size_t ProfileNumberOf(const Program& program, std::string_view name, Position position) const {
    const std::string_view file = program.sources.FileAt(position).name;
    return session->profiler.NumberOf(name.empty() ? file : name, file, program.sources.LineAt(position));
  }

  FunctionInfo& AddFunction(Program& program, std::string_view name, Position position) {
    FunctionInfo& function = *InfoOf(program).functions.emplace_back(std::make_unique<FunctionInfo>());
    function.program = &program;
    function.name = name;
    function.position = position;
    if (runtime_.options.profile) function.profileNumber = ProfileNumberOf(program, name, position);
    return function;
  }

  LiveRun NewRun() const {
    const CallStack& stack = session->stack;
    const RunningCoroutine* running = runtime_.running;
    const bool isNested = !stack.runs.empty() && stack.runs.back().link == runtime_.state.scope;
    CoroutineBase* own = running && running->link == runtime_.state.scope && !isNested ? running->coroutine : nullptr;
    const LiveRun* outer = stack.runs.empty() ? nullptr : &stack.runs.back();
    const std::int64_t depth = own     ? DepthOfFirstCall(*own)
                               : outer ? outer->depth + static_cast<std::int64_t>(stack.Size() - outer->firstFrame)
                                       : 0;
    return {runtime_.state.scope, running ? &running->coroutine->Outermost() : nullptr, own, stack.Size(), depth};
  }

  void BeginRun(Routine& routine, const Slot* arguments) {
    session->BeforeRun();
    const ProgramInfo& info = InfoOf(*routine.program);
    LiveRun run = NewRun();
    if (info.isSequence) {
      run.activation = &sequence::Activation::Of(runtime_);
      run.depth += run.labelDepth = run.activation->depth;
      run.values = runtime_.thread;
      run.firstValue = run.link->outer && run.link->found.thread == run.values ? run.link->found.pushed : 0;
      run.endOfValues = run.values->top - run.values->base;
    } else if (const daedalus::Task* task = run.coroutine ? AsTask(*run.coroutine) : nullptr) {
      run.taskFrame = task->frame;
      run.depth += task->depth;
    }
    session->stack.runs.push_back(run);
    if (runtime_.options.profile) EnterCallers(run);
    if (!info.isSequence) return;
    const auto& script = static_cast<const sequence::CompiledScript&>(*routine.program);
    const Position position = script.entryPositions[FromSlot<std::uint32_t>(arguments[0])];
    const FunctionInfo& label = info.LabelAt(position);
    if (runtime_.options.profile) session->profiler.Enter(label.profileNumber, false);
    session->stack.Push(label).SetPosition(position);
  }

  void EnterCallers(const LiveRun& run) {
    const UncountedVector<Call> callers = CallStack::CallersOf(run, kMostProfiledCallers);
    for (auto call = callers.rbegin(); call != callers.rend(); ++call) {
      const std::size_t number = call->symbol
                                     ? ProfileNumberOf(*call->program, call->symbol->Name(), call->symbol->position)
                                     : InfoOf(*call->program).LabelAt(call->position).profileNumber;
      session->profiler.Enter(number, false);
    }
  }

  Runtime& runtime_;
  Executor& backend_;
  HostCallPass hostCalls_;
  OrderedMap<const Program*, ProgramInfo> programs_;
};

}  // namespace scriptengine::detail::debug
