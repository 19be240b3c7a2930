// Compiles a folder of scripts, and later brings the engine up to date with it. Every file is prepared before any is
// committed, and none of the host's code runs from the last check to the last change, so it is all or nothing.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/folder_walk.h"
#include "sequence/compile.h"
#include "support/folder_listing.h"
#include "support/vector.h"

namespace scriptengine::detail {

// What the engine remembers of a folder and an extension from one compile to the next.
class ScriptFolder final : public Native {
 public:
  struct Member {
    String* name;
    String* source;  // As it was read, to tell whether the file has changed.
    sequence::Script* script;
    sequence::CompiledScript* next;  // During an update, its new code if it gets any.
  };

  ScriptFolder(Memory& memory, std::string_view key)
      : members(memory), next(memory), key_(key.begin(), key.end(), memory) {
    role = static_cast<std::uint8_t>(Role::Folder);
  }

  // Null if there is no memory.
  static ScriptFolder* Of(Runtime& runtime, std::string_view key) {
    for (Object* anchor : runtime.anchors) {
      if (RoleOf(Value::Of(Tag::Userdata, anchor)) != Role::Folder) continue;
      auto* known = static_cast<ScriptFolder*>(anchor);
      if (std::string_view(known->key_.data(), known->key_.size()) == key) return known;
    }
    auto* made = runtime.heap.New<ScriptFolder>(runtime.heap.GetMemory(), key);
    if (made) runtime.anchors.push_back(made);
    return made;
  }

  void Trace(Heap& heap) override {
    for (const Vector<Member>* list : {&members, &next}) {
      for (const Member& member : *list) {
        heap.Mark(member.name);
        heap.Mark(member.source);
        heap.Mark(member.script);
        heap.Mark(member.next);
      }
    }
  }

  const Member* Find(std::string_view name) const {
    const auto found = std::partition_point(members.begin(), members.end(),
                                            [&](const Member& member) { return member.name->View() < name; });
    return found != members.end() && found->name->View() == name ? &*found : nullptr;
  }

  Vector<Member> members;  // Sorted by name.
  Vector<Member> next;     // During an update, the members that it is to have, and after that those that it had.
  bool isUpdating = false;

 private:
  Vector<char> key_;
};

// One call of CompileFolder. Unless Run succeeds, its end undoes all that it has done.
class FolderUpdate {
 public:
  FolderUpdate(Runtime& runtime, Executor& executor, ScriptFolder& folder, Losses policy)
      : runtime_(runtime),
        heap_(runtime.heap),
        executor_(executor),
        folder_(folder),
        policy_(policy),
        globals_(heap_.Globals()),
        pin_(heap_, Value::Of(Tag::Table, globals_)),
        siblings_(heap_.GetMemory()) {
    folder_.isUpdating = true;
  }
  FolderUpdate(const FolderUpdate&) = delete;
  FolderUpdate& operator=(const FolderUpdate&) = delete;
  ~FolderUpdate() {
    for (auto prepared = prepared_.rbegin(); !committed_ && prepared != prepared_.rend(); ++prepared) {
      prepared->TakeSharedTypesBack();
    }
    folder_.next = Vector<Member>(heap_.GetMemory());
    folder_.isUpdating = false;
  }

  // Every failure has been reported, and the first is the result.
  Result<std::vector<std::string>> Run(const FileAccess& access, const FolderWalk& walk) {
    // After a folder that could not be listed, each call of one of its scripts would be a further, misleading error.
    for (const Failure& failure : walk.failures) Refuse(failure);
    if (first_) return *first_;
    std::vector<std::string> names;
    for (const File& file : walk.files) names.push_back(file.name);
    FindSiblings(walk.files);
    workingFolder_ = access.WorkingFolder();
    for (const File& file : walk.files) {
      if (!outOfMemory_) Prepare(file, access.Read(file.path));
    }
    // A diagnostic handler or a loader may have taken a name meanwhile.
    for (const File& file : walk.files) {
      if (!first_) RequireFreeName(file);
    }
    if (!first_) FindLosses();
    if (!first_) RegisterNewNames();
    if (first_) return *first_;
    Commit();
    return names;
  }

 private:
  using File = FolderWalk::File;
  using Member = ScriptFolder::Member;

  struct LossesOfFile {
    const Sources& sources;
    LossList list;
  };

  void Refuse(Failure failure) {
    failure = heap_.GetReporter().Report(std::move(failure));
    outOfMemory_ |= DiagnosticOf(failure).kind == ErrorKind::Memory;
    if (!first_) first_ = std::move(failure);
  }

  void RefuseName(const File& file, std::string_view cause) {
    Failure failure = Fail(ErrorKind::Usage, Join("cannot register ", Quote(file.name), ": ", cause));
    DiagnosticOf(failure).file = file.path;
    Refuse(std::move(failure));
  }

  bool IsRegistered(const Member& member) const {
    const Value value = heap_.RawGet(globals_, member.name->View());
    return value.IsObject() && value.object == member.script;
  }

  bool RequireFreeName(const File& file) {
    const Member* old = folder_.Find(file.name);
    const bool isFree = heap_.RawGet(globals_, file.name).IsNil() || (old && IsRegistered(*old));
    if (isFree && !runtime_.names.Find(file.name)) return true;
    RefuseName(file, "that name is already taken");
    return false;
  }

  void FindSiblings(const UncountedVector<File>& files) {
    bool adds = false;
    for (std::size_t index = 0; index < files.size(); ++index) {
      const File& file = files[index];
      if (index > 0 && files[index - 1].name == file.name) {
        RefuseName(file, Join("'", files[index - 1].path, "' has the same name"));
      } else if (RequireFreeName(file)) {
        siblings_.Insert(file.name, true);
        adds |= !folder_.Find(file.name);
      }
    }
    for (const Member& member : folder_.members) {
      if (IsRegistered(member) && siblings_.Insert(member.name->View(), false).isNew) gone_.push_back(member);
    }
    // A file that has not changed may call a script that goes. In lenient mode it may have left out one that comes.
    compilesAll_ = !gone_.empty() || (adds && runtime_.options.lenient);
  }

  void Prepare(const File& file, const Result<std::string>& source) {
    if (!source) return Refuse(source.Propagate());
    const Member* old = folder_.Find(file.name);
    Member& member = folder_.next.emplace_back(old ? *old : Member());
    if (old && !compilesAll_ && old->source->View() == *source) return;
    heap_.Step();
    const bool made = (member.name = heap_.Intern(file.name)) && (member.source = heap_.Intern(*source)) &&
                      (old || (member.script = heap_.New<sequence::Script>(runtime_))) &&
                      (member.next = heap_.New<sequence::CompiledScript>(runtime_, executor_, globals_));
    if (!made) return Refuse(heap_.GetMemory().Exhausted());
    member.script->isFile = true;
    member.next->workingFolder = workingFolder_;
    sequence::Compilation compilation(*member.script, *member.next);
    CompileLog log(member.next->sources, heap_.GetReporter(), heap_.GetMemory());
    log.Guard([&] { compilation.Prepare({executor_, globals_, file.path, *source, false, policy_, &siblings_}, log); });
    if (log.Failed()) return Refuse(log.FirstError());
    // The files after this one must see the types that it gives to shared buffers.
    prepared_.emplace_back(std::move(compilation)).GiveSharedTypes();
  }

  void FindLosses() {
    for (const sequence::Compilation& compilation : prepared_) {
      const Sources& sources = compilation.Code().sources;
      compilation.FindLosses(NewLosses(sources), sources.Files()[0].start);
    }
    for (const Member& member : gone_) {
      LossList& losses = NewLosses(member.script->code->sources);
      for (const auto& [position, name] : sequence::ChangedBuffers(*member.script->code)) {
        losses.Add(name, position, "its file has gone");
      }
    }
    for (const LossesOfFile& losses : losses_) {
      CompileLog log(losses.sources, heap_.GetReporter(), heap_.GetMemory());
      if (!losses.list.Permits(log)) Refuse(log.FirstError());
    }
  }

  LossList& NewLosses(const Sources& sources) {
    return losses_.emplace_back(LossesOfFile{sources, LossList(policy_)}).list;
  }

  // The one change that can fail comes first, and is undone if it does.
  void RegisterNewNames() {
    UncountedVector<const Member*> added;
    for (const Member& member : folder_.next) {
      if (!IsRegistered(member)) added.push_back(&member);
    }
    for (std::size_t count = 0; count < added.size(); ++count) {
      if (Store(*added[count], added[count]->script->AsValue())) continue;
      while (count > 0) Store(*added[--count], Value());
      return Refuse(heap_.GetMemory().Exhausted());
    }
  }

  bool Store(const Member& member, const Value& value) {
    return heap_.RawSet(globals_, Value::Of(Tag::String, member.name), value);
  }

  void Commit() {
    committed_ = true;
    for (sequence::Compilation& compilation : prepared_) compilation.Commit();
    for (const Member& member : gone_) {
      if (IsRegistered(member)) Store(member, Value());
    }
    for (Member& member : folder_.next) member.next = nullptr;
    folder_.members.swap(folder_.next);
    for (const LossesOfFile& losses : losses_) {
      CompileLog log(losses.sources, heap_.GetReporter(), heap_.GetMemory());
      losses.list.Warn(log);
    }
  }

  Runtime& runtime_;
  Heap& heap_;
  Executor& executor_;
  ScriptFolder& folder_;
  Losses policy_;
  Table* globals_;
  Heap::Pin pin_;  // The host's code may replace the globals.
  NameMap<bool> siblings_;
  std::string workingFolder_;
  UncountedVector<Member> gone_;
  UncountedVector<sequence::Compilation> prepared_;
  UncountedVector<LossesOfFile> losses_;
  std::optional<Failure> first_;
  bool compilesAll_ = false;
  bool outOfMemory_ = false;
  bool committed_ = false;
};

// A failure has been reported.
inline Result<std::vector<std::string>> CompileFolder(Runtime& runtime, Executor& executor, const std::string& path,
                                                      const std::string& extension, Losses losses) {
  Reporter& reporter = runtime.heap.GetReporter();
  if (!extension.empty() && extension[0] != '.') {
    return reporter.Report(
        Fail(ErrorKind::Usage, Join("an extension starts with a dot, and ", Quote(extension), " does not")));
  }
  const FileAccess access(runtime.options, reporter.Guard());
  const FolderWalk walk(access, runtime.options, path, extension);
  ScriptFolder* folder = ScriptFolder::Of(runtime, Join(access.IdentityOf(walk.root), '*', UpperCased(extension)));
  if (!folder) return reporter.Report(runtime.heap.GetMemory().Exhausted());
  if (folder->isUpdating) {
    return reporter.Report(Fail(ErrorKind::Usage, "a folder cannot be compiled in the middle of its own compile"));
  }
  return FolderUpdate(runtime, executor, *folder, losses).Run(access, walk);
}

}  // namespace scriptengine::detail
