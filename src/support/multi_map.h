// A map in the engine's counted memory with several values under one key. The values of a key keep their order.
#pragma once

#include <utility>

#include "support/memory.h"
#include "support/vector.h"

namespace scriptengine::detail {

template <class Key, class T>
class MultiMap {
 public:
  explicit MultiMap(Memory& memory) : none_(memory), lists_(memory) {}

  void Add(Key key, T value) { lists_.Insert(key, none_).push_back(std::move(value)); }

  const Vector<T>& ValuesOf(Key key) const {
    const auto* list = lists_.Find(key);
    return list ? list->value : none_;
  }

  template <class Visit>
  void ForEach(const Visit& visit) const {
    for (auto* list = lists_.First(); list; list = lists_.Next(list)) {
      for (const T& value : list->value) visit(value);
    }
  }

 private:
  Vector<T> none_;
  CountedMap<Key, Vector<T>> lists_;
};

}  // namespace scriptengine::detail
