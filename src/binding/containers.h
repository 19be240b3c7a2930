// Describes a std::vector, a map or a smart pointer, so that the engine can copy items into and out of one without
// knowing its type.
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
struct Lifetime {
  static void* Make(void* from) { return from ? new T(std::move(*static_cast<T*>(from))) : new T(); }
  static void Destroy(void* container) { delete static_cast<T*>(container); }
  static void Swap([[maybe_unused]] void* left, [[maybe_unused]] void* right) {
    if constexpr (std::is_swappable_v<T>) std::swap(*static_cast<T*>(left), *static_cast<T*>(right));
  }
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

  static constexpr Container kContainer = {kIsMap ? TypeOf<Key>() : nullptr,
                                           TypeOf<Item>(),
                                           &ForEach,
                                           &Add,
                                           &Lifetime<T>::Make,
                                           &Lifetime<T>::Destroy,
                                           &Lifetime<T>::Swap};
};

template <class Smart, class T, Ownership kOwnership>
struct DescribedSmartPointer {
  static void ForEach(const void* container, Container::Visit visit, void* context) {
    std::shared_ptr<T> locked;
    if constexpr (kOwnership == Ownership::Weak) {
      locked = static_cast<const Smart*>(container)->lock();
    } else {
      locked = *static_cast<const Smart*>(container);
    }
    const std::shared_ptr<void> owner(locked, const_cast<std::remove_const_t<T>*>(locked.get()));
    const Slot item[] = {ToSlot(locked.get()), ToSlot(&owner)};
    visit(context, nullptr, item);
  }

  static void* Add(void* container, const Slot*, const Slot* item) {
    const auto& owner = *FromSlot<const std::shared_ptr<void>*>(item[1]);
    *static_cast<Smart*>(container) = std::shared_ptr<T>(owner, FromSlot<T*>(item[0]));
    return nullptr;
  }

  static constexpr Container kContainer = {nullptr,
                                           TypeOf<T*>(),
                                           &ForEach,
                                           &Add,
                                           &Lifetime<Smart>::Make,
                                           &Lifetime<Smart>::Destroy,
                                           &Lifetime<Smart>::Swap,
                                           kOwnership};
};

template <class T>
struct DescribedContainer<std::shared_ptr<T>> : DescribedSmartPointer<std::shared_ptr<T>, T, Ownership::Shared> {};
template <class T>
struct DescribedContainer<std::weak_ptr<T>> : DescribedSmartPointer<std::weak_ptr<T>, T, Ownership::Weak> {};

}  // namespace scriptengine::detail
