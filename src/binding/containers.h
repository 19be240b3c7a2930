// Describes a std::vector or a map, so that the engine can copy items into and out of one without knowing its type.
#pragma once

#include <type_traits>
#include <utility>

#include "binding/marshal.h"

namespace scriptengine::detail {

template <class T, class = void>
struct PartsOf {
  using Key = void;
  using Item = typename T::value_type;
};
template <class T>
struct PartsOf<T, std::void_t<typename T::mapped_type>> {
  using Key = typename T::key_type;
  using Item = typename T::mapped_type;
};

template <class T>
struct DescribedContainer {
  using Key = typename PartsOf<T>::Key;
  using Item = typename PartsOf<T>::Item;
  static constexpr bool kIsMap = !std::is_void_v<Key>;

  template <class Part>
  static void Write(Slot* slots, const Part& part) {
    WriteArgument<Part>(slots, part);
  }

  static void ForEach(const void* container, Container::Visit visit, void* context) {
    for (const auto& entry : *static_cast<const T*>(container)) {
      Slot key[2] = {};
      Slot item[2] = {};
      if constexpr (kIsMap) {
        Write<Key>(key, entry.first);
        Write<Item>(item, entry.second);
      } else {
        Write<Item>(item, entry);
      }
      if (!visit(context, key, item)) return;
    }
  }

  static decltype(auto) NewItem(T& container, [[maybe_unused]] const Slot* key) {
    if constexpr (kIsMap) {
      return container[ReadArgument<Key>(key)];
    } else {
      container.emplace_back();
      return container.back();
    }
  }

  static void* Add(void* container, const Slot* key, [[maybe_unused]] const Slot* item) {
    auto&& added = NewItem(*static_cast<T*>(container), key);
    if constexpr (kIsContainer<Item>) {
      return &added;
    } else {
      added = ReadArgument<Item>(item);
      return nullptr;
    }
  }

  static void* Make(void* from) { return from ? new T(std::move(*static_cast<T*>(from))) : new T(); }
  static void Destroy(void* container) { delete static_cast<T*>(container); }

  static constexpr Container kContainer = {
      kIsMap ? TypeOf<Key>() : nullptr, TypeOf<Item>(), &ForEach, &Add, &Make, &Destroy};
};

}  // namespace scriptengine::detail
