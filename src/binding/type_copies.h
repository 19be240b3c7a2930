// An engine's own copies of type descriptors. The originals lie in the host's code, perhaps in a shared library that is
// unloaded while the engine goes on.
#pragma once

#include <cstdint>
#include <cstring>

#include "binding/type_rules.h"
#include "support/memory.h"
#include "support/stable_list.h"
#include "support/vector.h"

namespace scriptengine::detail {

class TypeCopies {
 public:
  explicit TypeCopies(Memory& memory) : memory_(memory), copies_(memory), byAddress_(memory) {}

  // It lives as long as the engine. Asked again for the same descriptor, this gives the same copy.
  const Type& Of(const Type& type) {
    if (type.original) return type;
    const auto address = reinterpret_cast<std::uintptr_t>(&type);
    const auto* known = byAddress_.Find(address);
    // Another library may since have been loaded in the place of the one that held the original.
    if (known && IsCopyOf(*known->value, type)) return *known->value;
    const Type& copy = Make(type);
    const Type*& latest = byAddress_.Insert(address, nullptr);
    latest = &copy;
    return copy;
  }

 private:
  struct Copy {
    explicit Copy(Memory& memory) : parameters(memory), spelling(memory) {}

    Type type;
    Signature signature;
    Container container = {};
    Vector<const Type*> parameters;
    Vector<char> spelling;  // Of the type or of its signature, since none has both.
  };

  static bool IsCopyOf(const Type& copy, const Type& type) {
    return copy.size == type.size && ExactlySameType(copy, type);
  }

  static const char* CopyText(const char* spelling, Copy& copy) {
    if (spelling) copy.spelling.assign(spelling, spelling + std::strlen(spelling) + 1);
    return spelling ? copy.spelling.data() : nullptr;
  }

  SCRIPTENGINE_COLD const Type& Make(const Type& type) {
    Copy& copy = copies_.Add(Copy(memory_));
    copy.type = type;
    copy.type.original = &type;
    copy.type.spelling = CopyText(type.spelling, copy);
    if (type.element) copy.type.element = &Of(*type.element);
    if (const Container* container = type.container) {
      copy.container = *container;
      copy.container.key = container->key ? &Of(*container->key) : nullptr;
      copy.container.item = &Of(*container->item);
      copy.type.container = &copy.container;
    }
    if (const Signature* signature = type.signature) {
      for (std::uint32_t index = 0; index < signature->count; ++index) {
        copy.parameters.push_back(&Of(*signature->parameters[index]));
      }
      copy.signature = *signature;
      copy.signature.result = &Of(*signature->result);
      copy.signature.parameters = copy.parameters.data();
      copy.signature.spelling = CopyText(signature->spelling, copy);
      copy.signature.trampolines = nullptr;  // They are code of that library.
      copy.type.signature = &copy.signature;
    }
    return copy.type;
  }

  Memory& memory_;
  StableList<Copy> copies_;
  CountedMap<std::uintptr_t, const Type*> byAddress_;
};

}  // namespace scriptengine::detail
