// Reads a signature such as "stdcall int(pointer, text, ...)", and makes a C function of it.
#pragma once

#include <string_view>

#include "binding/native_call.h"
#include "binding/type_words.h"
#include "runtime/typed_function.h"
#include "support/memory.h"
#include "support/nearest_name.h"
#include "support/sources.h"

namespace scriptengine::detail {

// A Signature that owns its list of parameters.
struct OwnedSignature : Signature {
  explicit OwnedSignature(Memory& memory) : types(memory) {}
  OwnedSignature(const OwnedSignature&) = delete;
  OwnedSignature& operator=(const OwnedSignature&) = delete;

  Vector<const Type*> types;
};

// Takes words and marks from the front of a text. After the first error it has nothing more to give.
class SignatureReader {
 public:
  explicit SignatureReader(std::string_view text) : rest_(text) { SkipBlanks(); }
  virtual ~SignatureReader() = default;

  bool ReadSignature(OwnedSignature& signature) {
    signature.convention = ReadConvention();
    signature.result = ReadType();
    return signature.result && ReadParameters(signature);
  }

  bool ReadEnd() { return rest_.empty() || Expected("nothing more"); }

  // After an error: why, and where in the text.
  std::string problem;
  const char* problemAt = nullptr;

 protected:
  Convention ReadConvention() {
    Convention named = Convention::Cdecl;
    if (Accept("stdcall")) {
      named = Convention::Stdcall;
    } else if (Accept("fastcall")) {
      named = Convention::Fastcall;
    } else if (Accept("thiscall")) {
      named = Convention::Thiscall;
    } else {
      Accept("cdecl");
    }
    return kAbi == Abi::X86 ? named : Convention::Cdecl;
  }

  // Null after an error.
  virtual const Type* ReadType() {
    const std::string_view word = Next();
    const Type* type = word == "void" ? TypeOf<void>() : word == "text" ? TypeOf<const char*>() : TypeOfWord(word);
    if (type) {
      Accept(word);
      return type;
    }
    if (word.empty() || !IsWordCharacter(word[0])) {
      Expected("a type");
      return nullptr;
    }
    NearestName nearest(word);
    for (const TypeWord& known : kTypeWords) nearest.Consider(known.word);
    for (const char* other : {"void", "text", "cdecl", "stdcall", "fastcall", "thiscall"}) nearest.Consider(other);
    const bool fromC = word == "const" || word == "unsigned" || word == "struct";
    Refuse(Join("unknown type ", Quote(word), fromC ? kAdvice : nearest.Suggestion()));
    return nullptr;
  }

  bool ReadParameters(OwnedSignature& signature) {
    if (!Accept("(")) return Expected("'('");
    for (bool more = Next() != ")"; more; more = Accept(",")) {
      if ((signature.variadic = Accept("..."))) break;
      if (signature.types.size() == kMostSlots)
        return Refuse(Join("a function has at most ", kMostSlots, " parameters"));
      const std::string_view before = rest_;
      const Type* type = ReadType();
      if (!type) return false;
      if (type->kind == TypeKind::Void && Next() != "*") {
        if (signature.types.empty() && Next() == ")") break;
        rest_ = before;
        return Refuse("a parameter cannot be void");
      }
      signature.types.push_back(type);
      if (Next() == "*") break;
    }
    signature.parameters = signature.types.data();
    signature.count = Count(signature.types);
    if (signature.variadic) signature.convention = Convention::Cdecl;  // As compilers have it: only the caller can pop.
    return Accept(")") || Expected(signature.variadic ? "')'" : "',' or ')'");
  }

  // A word, "...", one other character, or nothing at the end.
  std::string_view Next() const {
    if (StartsWith(rest_, "...")) return rest_.substr(0, 3);
    std::size_t length = 0;
    while (length < rest_.size() && IsWordCharacter(rest_[length])) ++length;
    return rest_.substr(0, length > 0 ? length : 1);
  }

  bool Accept(std::string_view token) {
    if (Next() != token) return false;
    rest_.remove_prefix(token.size());
    SkipBlanks();
    return true;
  }

  bool Expected(std::string_view wanted) {
    if (rest_.empty()) return Refuse(Join("expected ", wanted, ", but the signature ends"));
    return Refuse(Join("expected ", wanted, ", but found ", Quote(Next()), Next() == "*" ? kAdvice : ""));
  }

  bool Refuse(std::string message) {
    if (!problemAt) {
      problem = std::move(message);
      problemAt = rest_.data();
    }
    return false;
  }

  void SkipBlanks() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  std::string_view rest_;

 private:
  static constexpr const char* kAdvice = "; a type is one word, such as 'uint', 'pointer', or 'text' for const char*";
};

// A C function that has no thunk of the C++ compiler's making.
class AddressedFunction final : public TypedFunction {
 public:
  AddressedFunction(Runtime& owner, CodeAddress code)
      : TypedFunction({&CallThrough, code, nullptr, nullptr, nullptr, true, true}, owner),
        owned_(owner.heap.GetMemory()),
        scalars_(owner.heap.GetMemory()) {
    signature = &owned_;
    owner.variadicCompiler = &GetVariadicCompiler();
  }

  Result<> Describe(std::string_view text) {
    Memory& memory = runtime->heap.GetMemory();
    const MemoryWatch memoryWatch(memory);
    Sources sources(memory);
    const Result<SourceFile> file = sources.Add("signature", text, runtime->options.limits);
    if (!file) return file.Propagate();
    SignatureReader reader(file->text);
    if (!reader.ReadSignature(owned_) || !reader.ReadEnd()) {
      Failure failure = Fail(ErrorKind::Usage, reader.problem);
      sources.Locate(DiagnosticOf(failure), file->PositionOf(reader.problemAt));
      return failure;
    }
    for (const Type* type : owned_.types) scalars_.push_back(type->scalar);
    return memoryWatch.IsExhausted() ? Result<>(memory.Exhausted()) : Result<>();
  }

 private:
  static Slot CallThrough(const Callee& callee, const Slot* arguments) {
    const auto& self = static_cast<const AddressedFunction&>(callee);
    return CallNative(self.address, self.owned_, self.scalars_.data(), arguments, self.scalars_.size());
  }

  OwnedSignature owned_;
  Vector<Scalar> scalars_;
};

// The value is not rooted: store it before anything else is allocated.
inline Result<Value> FunctionAtAddress(Runtime& runtime, void* address, std::string_view signature) {
  if (!address) return Fail(ErrorKind::Usage, "the address is null");
  auto* function = runtime.heap.New<AddressedFunction>(runtime, reinterpret_cast<CodeAddress>(address));
  if (!function) return runtime.heap.GetMemory().Exhausted();
  const Heap::Pin pin(runtime.heap, function->AsValue());
  const Result<> described = function->Describe(signature);
  if (!described) return described.Propagate();
  if (!kNativeCallsKnown)
    return Fail(ErrorKind::Usage, "this platform's calling convention is not known; use Register");
  if (SplitsAnArgument(*function->signature))
    return Fail(ErrorKind::Usage, "this compiler splits a 64-bit first argument of a thiscall; use Register");
  return function->AsValue();
}

}  // namespace scriptengine::detail
