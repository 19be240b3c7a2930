// Makes Offers of the two functions that are given to RegisterIdentity. They have the same signatures for every class.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <type_traits>
#include <utility>

#include "binding/offer.h"

namespace scriptengine::detail {

// Gives `take` an Offer of a std::int64_t(const void* object), and one of a void*(std::int64_t id, void* owner). The
// second fills the std::shared_ptr<void> at `owner`, if it has one to give.
template <class T, class IdOf, class ObjectOf, class Take>
void WithIdentity(IdOf idOf, ObjectOf objectOf, const Take& take) {
  constexpr bool kGivesPointer = std::is_invocable_r_v<T*, ObjectOf&, std::int64_t>;
  if constexpr (!std::is_class_v<T> || std::is_const_v<T> || !std::is_invocable_r_v<std::int64_t, IdOf&, const T&> ||
                !(kGivesPointer || std::is_invocable_r_v<std::shared_ptr<T>, ObjectOf&, std::int64_t>)) {
    static_assert(kNever<T>,
                  "ScriptEngine: RegisterIdentity<T> needs a class, a function from a const T& to a std::int64_t, and "
                  "one from that to a T* or a std::shared_ptr<T>.");
  } else {
    auto toId = [idOf = std::move(idOf)](const void* object) mutable {
      return static_cast<std::int64_t>(std::invoke(idOf, *static_cast<const T*>(object)));
    };
    auto toObject = [objectOf = std::move(objectOf)](std::int64_t id, [[maybe_unused]] void* owner) mutable -> void* {
      if constexpr (kGivesPointer) {
        return static_cast<T*>(objectOf(id));
      } else {
        return (*static_cast<std::shared_ptr<void>*>(owner) = std::shared_ptr<T>(objectOf(id))).get();
      }
    };
    take(OfferFunctionObject(std::move(toId)), OfferFunctionObject(std::move(toObject)));
  }
}

}  // namespace scriptengine::detail
