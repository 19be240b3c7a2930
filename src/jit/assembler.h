// The only file that knows asmjit's own interface, in its camelCase and its snake_case spelling. asmjit encodes single
// instructions; labels, calls, registers and memory are ours, so one assembler serves every translation.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

#include "binding/placement.h"
#include "support/config.h"

// A processor that the JIT does not know compiles the x86 layer, and never runs it.
#if defined(__aarch64__) && __has_include(<asmjit/a64.h>)
#include <asmjit/a64.h>
#elif defined(__aarch64__)
#include <asmjit/arm.h>
#include <asmjit/arm/a64assembler.h>
#elif __has_include(<asmjit/x86/x86assembler.h>)
// The whole of <asmjit/x86.h> would declare thousands of instructions again for the builder and the compiler.
#include <asmjit/core/logger.h>
#include <asmjit/x86/x86assembler.h>
#else
#include <asmjit/x86.h>
#include <memory>
#endif

#if ASMJIT_LIBRARY_VERSION >= 0x011200
#define SCRIPTENGINE_ASMJIT(camelCase, snake_case) snake_case
#else
#define SCRIPTENGINE_ASMJIT(camelCase, snake_case) camelCase
#endif

namespace scriptengine::detail::jit {

#if defined(__aarch64__)
namespace isa = asmjit::a64;
#else
namespace isa = asmjit::x86;
#endif

using Encoded = asmjit::Operand;

// An error is remembered rather than returned; after one, the bytes mean nothing.
class Assembler {
 public:
  Assembler() {
    Watch(holder_.init(asmjit::Environment::host()));
    Watch(holder_.attach(&assembler_));
  }

  void Rewind() {
    waiting_ = 0;
    Watch(assembler_.SCRIPTENGINE_ASMJIT(setOffset, set_offset)(0));
  }
  std::uint32_t Offset() const { return static_cast<std::uint32_t>(assembler_.offset()) + waiting_; }
  std::uint8_t* Bytes() {
    Flush();
    return assembler_.SCRIPTENGINE_ASMJIT(bufferData, buffer_data)();
  }
  bool Failed() {
    Flush();
    return failed_;
  }

  SCRIPTENGINE_NOINLINE void Put(asmjit::InstId id, const Encoded& a = {}, const Encoded& b = {},
                                 const Encoded& c = {}) {
    Flush();
    Watch(assembler_.emit(id, a, b, c));
  }
  void Put(asmjit::InstId id, const Encoded& a, const Encoded& b, const Encoded& c, const Encoded& d) {
    Flush();
    Watch(assembler_.emit(id, a, b, c, d));
  }

  // The low bytes of a number, for instructions that are patched later or are very common. They are not listed.
  void PutBytes(std::uint64_t bits, std::uint32_t count) {
    if (waiting_ > sizeof batch_ - sizeof bits) EmbedBatch();
    std::memcpy(batch_ + waiting_, &bits, sizeof bits);
    waiting_ += count;
  }

  // From StartListing on, it keeps the text of each instruction, unless asmjit has been built without that.
#ifdef ASMJIT_NO_LOGGING
  void StartListing() {}
  bool IsListing() const { return false; }
  void Note(const std::string&) {}
  std::string Listing() const { return "; asmjit has been built with ASMJIT_NO_LOGGING\n"; }
#else
  void StartListing() {
    isListing_ = true;
    PauseListing(false);
  }
  bool IsListing() const { return SCRIPTENGINE_UNLIKELY(isListing_); }
  void Note(const std::string& line) { log_.log((line + '\n').c_str()); }
  std::string Listing() const { return log_.data(); }
#endif

 private:
  template <class Error>
  void Watch(Error error) {
    failed_ |= error != Error();
  }
  void Flush() {
    if (waiting_ != 0) EmbedBatch();
  }
  SCRIPTENGINE_NOINLINE void EmbedBatch() {
    if (IsListing()) PauseListing(true);
    Watch(assembler_.embed(batch_, std::exchange(waiting_, 0U)));
    if (IsListing()) PauseListing(false);
  }
#ifdef ASMJIT_NO_LOGGING
  void PauseListing(bool) {}
#else
  void PauseListing(bool pauses) { holder_.SCRIPTENGINE_ASMJIT(setLogger, set_logger)(pauses ? nullptr : &log_); }

  asmjit::StringLogger log_;
  bool isListing_ = false;
#endif
  asmjit::CodeHolder holder_;
  isa::Assembler assembler_;
  bool failed_ = false;
  std::uint32_t waiting_ = 0;
  std::uint8_t batch_[256];  // The bytes that asmjit has not been given yet.
};

}  // namespace scriptengine::detail::jit

#undef SCRIPTENGINE_ASMJIT
