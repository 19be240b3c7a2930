// One probe for each statement that has been compiled. Code counts in it, and tests it to see whether the debugger
// wants a word. Probes belong to a file's name and text, so a reload that leaves a file as it was keeps them.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>

#include "support/files.h"
#include "support/ordered_map.h"
#include "support/sources.h"

namespace scriptengine::detail::debug {

struct ProbedFile;

struct Probe {
  std::atomic<std::int32_t> isArmed{0};
  int line = 0;
  std::uint64_t count = 0;
  std::uint32_t offset = 0;  // In its file.
  bool hasBreakpoint = false;
  ProbedFile* file = nullptr;
  Probe* older = nullptr;
};

struct ProbedFile {
  Probe* ProbeAt(std::uint32_t offset) const {
    auto* entry = probes.Find(offset);
    return entry ? &entry->value : nullptr;
  }

  // The first one on that line or after it, or null.
  Probe* FirstFromLine(int line) const {
    auto* entry = probes.First();
    while (entry && entry->value.line < line) entry = probes.Next(entry);
    return entry ? &entry->value : nullptr;
  }

  std::string name;
  std::string path;            // Empty unless it is a file on disk.
  std::uint64_t accepted = 0;  // It is higher for a later compile, and 0 if none has been free of errors.
  OrderedMap<std::uint32_t, Probe> probes;
};

// The same for each way of naming a file. Empty if there is no such file.
inline std::string FullPathOf(const std::string& file, const std::string& workingFolder = {}) {
  std::string path;
  std::error_code missing;
  Catching([&] { path = PathText(std::filesystem::canonical(NativePath(workingFolder) / NativePath(file), missing)); },
           [](const Failure&) {});
  return path;
}

class ProbeTable {
 public:
  ProbedFile& FileFor(const SourceFile& source, const std::string& workingFolder) {
    std::string name(source.name);
    const FileKey key = {name, std::hash<std::string_view>()(source.text)};
    if (auto* known = files_.Find(key)) return known->value;
    std::string path = FullPathOf(name, workingFolder);
    ProbedFile& file = files_.Ensure(key);
    file.name = std::move(name);
    file.path = std::move(path);
    return file;
  }

  Probe& Add(ProbedFile& file, std::uint32_t offset, int line) {
    if (Probe* known = file.ProbeAt(offset)) return *known;
    Probe& probe = file.probes.Ensure(offset);
    probe.line = line;
    probe.offset = offset;
    probe.file = &file;
    probe.older = newest_;
    newest_ = &probe;
    if (areAllArmed_) probe.isArmed = 1;
    return probe;
  }

  void Accept(ProbedFile& file) { file.accepted = ++lastAccepted; }

  // It leaves out the texts that have never compiled.
  template <class Visit>
  void ForEachFile(const Visit& visit) const {
    for (auto* entry = files_.First(); entry; entry = files_.Next(entry)) {
      if (entry->value.accepted != 0) visit(entry->value);
    }
  }

  // Any thread may call this. The list only grows at its head, so it takes no lock.
  void ArmAll() {
    for (Probe* probe = newest_; probe; probe = probe->older) probe->isArmed.store(1, std::memory_order_relaxed);
    areAllArmed_ = true;
  }
  void ArmOnlyBreakpoints() {
    areAllArmed_ = false;
    for (Probe* probe = newest_; probe; probe = probe->older)
      probe->isArmed.store(probe->hasBreakpoint ? 1 : 0, std::memory_order_relaxed);
    std::atomic_thread_fence(std::memory_order_seq_cst);  // The caller looks next for what another thread has asked.
  }
  bool AreAllArmed() const { return areAllArmed_; }

  // In lcov's format, for the newest text of each file. A line has run as often as its busiest statement.
  std::string CoverageText() const {
    OrderedMap<std::string, const ProbedFile*> newest;
    ForEachFile([&](const ProbedFile& file) {
      const ProbedFile*& known = newest.Insert(file.path.empty() ? file.name : file.path, &file);
      if (known->accepted < file.accepted) known = &file;
    });
    std::string text;
    for (auto* entry = newest.First(); entry; entry = newest.Next(entry)) {
      if (entry->value->probes.First()) text += Join("TN:\nSF:", Escaped(entry->key), "\n", LinesOf(*entry->value));
    }
    return text;
  }

  std::uint64_t lastAccepted = 0;

 private:
  using FileKey = std::pair<std::string, std::size_t>;  // Its name, and a hash of its text.

  static std::string LinesOf(const ProbedFile& file) {
    std::string text;
    int found = 0;
    int hit = 0;
    for (auto* entry = file.probes.First(); entry; ++found) {
      const int line = entry->value.line;
      std::uint64_t count = 0;
      for (; entry && entry->value.line == line; entry = file.probes.Next(entry))
        count = std::max(count, entry->value.count);
      hit += count > 0 ? 1 : 0;
      text += Join("DA:", line, ",", count, "\n");
    }
    return Join(text, "LF:", found, "\nLH:", hit, "\nend_of_record\n");
  }

  OrderedMap<FileKey, ProbedFile> files_;
  std::atomic<Probe*> newest_{nullptr};
  std::atomic<bool> areAllArmed_{false};
};

}  // namespace scriptengine::detail::debug
