// The limits of a fuzzed engine, and the comparison of its back ends.
#include "session.h"

#include <cstdlib>
#include <memory>
#include <utility>
#include <vector>

namespace fuzz {

using namespace scriptengine;

Session::Session(Record& record, Options options) : record_(record) {
  options.budget = 200;
  options.limits.bufferBytes = std::size_t{1} << 16;
  options.limits.memoryBytes = std::size_t{16} << 20;
  options.limits.callDepth = 40;
  options.limits.reentryDepth = 6;
  options.allocator = {[](void* held, std::size_t bytes) {
                         *static_cast<std::size_t*>(held) += bytes;
                         return std::malloc(bytes);
                       },
                       [](void* held, void* block, std::size_t bytes) {
                         *static_cast<std::size_t*>(held) -= bytes;
                         std::free(block);
                       },
                       &record.heldBytes};
  if (!options.files.read)
    options.files.read = [](const std::string&) -> Result<std::string> { return Fail("absent"); };
  Configure(std::move(options));
  // An address would make the whole record differ.
  OnPrint([&record](std::string_view line) { record.seen += line.substr(0, line.find("0x")); });
  OnDiagnostic([&record](const Diagnostic& diagnostic) {
    record.seen += diagnostic.ToString() + '\n';
    if (diagnostic.kind == ErrorKind::Memory || Mentions(diagnostic.message, "native stack")) record.comparable = false;
  });
  OpenStandard();
}

std::string CompareBackEnds(Options options, const std::function<void(Session&)>& play) {
  const auto recordOf = [&](Backend backend) {
    Record record;
    options.backend = backend;
    play(*std::make_unique<Session>(record, options));
    return record;
  };
  const Record reference = recordOf(Backend::Interpreter);
  const Record compiled = recordOf(Backend::Jit);
  if (reference.heldBytes != 0 || compiled.heldBytes != 0) return "a closed engine still holds memory";
  if (reference.seen == compiled.seen || !reference.comparable || !compiled.comparable) return {};

  // A program can see addresses. Then it also differs from itself, which is no fault.
  std::vector<std::string> padding;
  for (std::size_t round = 0; round < 16; ++round) {
    for (std::size_t bytes = 16; bytes < 512; bytes += 16) padding.emplace_back(bytes, ' ');
    if (recordOf(Backend::Interpreter).seen != reference.seen || recordOf(Backend::Jit).seen != compiled.seen)
      return {};
  }
  return "the interpreter:\n" + reference.seen + "the JIT:\n" + compiled.seen;
}

}  // namespace fuzz
