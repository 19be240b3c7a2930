// Reads the types of an API file: RegisterAddress's words, and the further ones for all that Register takes.
#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/api_reader.h"
#include "support/real_reader.h"

namespace api {

namespace detail = scriptengine::detail;

class ApiTypeReader : public detail::SignatureReader {
 public:
  ApiTypeReader(ApiStore& store, std::string_view line) : SignatureReader(line), store_(store) {}

 protected:
  using Type = detail::Type;
  using TypeKind = detail::TypeKind;

  // A word, or any bytes in quotes.
  std::optional<std::string> ReadName(std::string_view wanted) {
    const std::string_view word = Next();
    if (!word.empty() && detail::IsWordCharacter(word[0])) return Accept(word), std::string(word);
    if (word != "\"") return Expected(wanted), std::nullopt;
    std::string name;
    for (rest_.remove_prefix(1); !Accept("\""); rest_.remove_prefix(1)) {
      if (rest_.empty()) return Expected("a closing quote"), std::nullopt;
      auto byte = static_cast<unsigned char>(rest_[0]);
      if (byte == '\\') {
        if (rest_.size() < 3 || std::from_chars(&rest_[1], &rest_[2] + 1, byte, 16).ptr != &rest_[2] + 1) {
          return Refuse("a backslash is followed by two hex digits, as in \\22 for a quote"), std::nullopt;
        }
        rest_.remove_prefix(2);
      }
      name += static_cast<char>(byte);
    }
    return name;
  }

  template <class T>
  bool ReadNumber(T& number) {
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), number);
    if (error != std::errc()) return Expected("a number of this type");
    rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
    return SkipBlanks(), true;
  }

  // As ApiText writes it, which may be "inf" or "nan", and has a sign only if it is negative.
  template <class T>
  bool ReadRealNumber(T& number) {
    const std::string_view word = rest_.substr(0, rest_.find_first_of(" \t#"));
    const bool isNegative = detail::StartsWith(word, "-");
    const std::string_view numeral = word.substr(isNegative ? 1 : 0);
    if (numeral == "inf" || numeral == "nan") {
      number = numeral == "inf" ? std::numeric_limits<T>::infinity() : std::numeric_limits<T>::quiet_NaN();
    } else if (const auto read = detail::ReadReal<T>(numeral); read && std::isfinite(*read)) {
      number = *read;
    } else {
      return Expected("a number of this type");
    }
    if (isNegative) number = -number;
    rest_.remove_prefix(word.size());
    return SkipBlanks(), true;
  }

  const Type* ReadType() override {
    const int depth = depth_;
    bool isConst = Accept("const");
    const Type* type = Deeper() ? ReadBaseType() : nullptr;
    while (type && Deeper()) {
      isConst |= Accept("const");
      if (Next() == "[") {
        type = ReadBounds(*type);
        continue;
      }
      const bool isPointer = Accept("*");
      if (!isPointer && !Accept("&")) break;
      Type& address = store_.types.emplace_back(*detail::TypeOf<void*>());
      address.kind = isPointer ? TypeKind::Pointer : TypeKind::Reference;
      address.toConst = std::exchange(isConst, false);
      address.element = std::exchange(type, &address);
    }
    depth_ = depth;
    return problemAt ? nullptr : type;
  }

  const detail::Signature* ReadCheckedSignature() {
    const std::string_view start = rest_;
    detail::OwnedSignature& signature = store_.signatures.emplace_back(store_.memory);
    if (!ReadSignature(signature)) return nullptr;
    const auto isPassable = [&](const Type* type, TypeKind alsoAllowed) {
      if (type->kind == TypeKind::Number || type->IsAddress()) return true;
      const bool isStruct = type->kind == TypeKind::Object && (type->isTrivial || type->container);
      return !signature.variadic && (isStruct || type->IsString() || type->kind == alsoAllowed);
    };
    const Type* misfit = signature.result;
    if (misfit->kind == TypeKind::Void || isPassable(misfit, TypeKind::Pause)) misfit = nullptr;
    std::size_t slots = signature.count;
    for (const Type* type : signature.types) {
      if (!isPassable(type, TypeKind::Callback)) misfit = type;
      slots += type->IsString();
    }
    if (!misfit && slots <= detail::kMostSlots) return &signature;
    rest_ = start;
    return Refuse(misfit ? detail::Join(detail::TypeText(*misfit), " cannot be passed by value here")
                         : "this function has too many parameters"),
           nullptr;
  }

  const Type* ReadClassName() {
    const std::string_view start = rest_;
    const std::optional<std::string> name = ReadName("a type");
    if (!name) return nullptr;
    if (const auto known = store_.classes.find(*name); known != store_.classes.end()) return &known->second;
    detail::NearestName nearest(*name);
    for (const auto& known : store_.classes) nearest.Consider(known.first);
    for (const detail::TypeWord& known : detail::kTypeWords) nearest.Consider(known.word);
    const std::string suggestion = nearest.Suggestion();
    rest_ = start;
    return Refuse(detail::Join("unknown type ", detail::Quote(*name),
                               suggestion.empty() ? "; a class needs a line 'class Name: size N'" : suggestion)),
           nullptr;
  }

  ApiStore& store_;

 private:
  bool Deeper() { return ++depth_ <= scriptengine::Limits().nesting || Refuse("this type nests too deeply"); }

  const Type* ReadBaseType() {
    if (Accept("string")) return detail::TypeOf<std::string>();
    if (Accept("string_view")) return detail::TypeOf<std::string_view>();
    if (Accept("pause")) return detail::TypeOf<scriptengine::Pause>();
    const bool isCallback = Accept("function");
    if (!isCallback && !Accept("code")) {
      const bool isWord = Next() == "void" || Next() == "text" || detail::TypeOfWord(Next());
      return isWord ? SignatureReader::ReadType() : ReadClassName();
    }
    if (!Accept("<")) return Expected("'<'"), nullptr;
    Type function = {isCallback ? TypeKind::Callback : TypeKind::Code, detail::kPointerScalar};
    // Nothing calls through a plain pointer, so it may have any signature.
    detail::OwnedSignature& signature = store_.signatures.emplace_back(store_.memory);
    function.signature = &signature;
    if (!ReadSignature(signature) || (!Accept(">") && !Expected("'>'"))) return nullptr;
    if (!isCallback && CanHaveTrampolines(signature)) signature.trampolines = &kStandInTrampolines;
    return &store_.types.emplace_back(function);
  }

  // As binding/trampolines.h decides it for the host.
  static bool CanHaveTrampolines(const detail::OwnedSignature& code) {
    const auto canPass = [](const Type* type) { return type->isTrivial || type->IsString(); };
    const Type& result = *code.result;
    const bool hasZero = result.kind == TypeKind::Void || (result.isTrivial && result.kind != TypeKind::Reference);
    return !code.variadic && hasZero && std::all_of(code.types.begin(), code.types.end(), canPass);
  }

  // Nothing is run, so any address will do.
  static scriptengine::Result<detail::CodeAddress> BindStandIn(detail::Runtime&, detail::TypedFunction&,
                                                               const detail::Signature&) {
    return +[] {};
  }
  static constexpr detail::Trampolines kStandInTrampolines = {&BindStandIn, nullptr, nullptr};

  // As in C, the last bound is the innermost.
  const Type* ReadBounds(const Type& innermost) {
    std::size_t count = 0;
    if (!Accept("[")) return &innermost;
    if (!Deeper() || !ReadNumber(count) || (!Accept("]") && !Expected("']'"))) return nullptr;
    const Type* element = ReadBounds(innermost);
    if (!element) return nullptr;
    if (element->size == 0) return Refuse("the elements of an array need a size"), nullptr;
    if (count > std::numeric_limits<std::size_t>::max() / element->size) {
      return Refuse("this array is too large"), nullptr;
    }
    return &store_.types.emplace_back(Type{TypeKind::Array, detail::kPointerScalar, false, element->isTrivial, false,
                                           count * element->size, element});
  }

  int depth_ = 0;
};

}  // namespace api
