// A call of a virtual function that the compiler does not see as one.
//
// At a plain virtual call, GCC optimises every override in the header, and all that those call, in case it can tell the
// class later. Daedalus overrides some functions that every host calls, so each host would pay for compiling it. Those
// calls go through here, which gives the same machine code.
#pragma once

#include <utility>

namespace scriptengine::detail {

template <class Member, class Class, class... Arguments>
decltype(auto) CallVirtual(Member member, Class& object, Arguments&&... arguments) {
  return (object.*member)(std::forward<Arguments>(arguments)...);
}

// A destructor has no address, so there GCC is told not to look.
template <class Class>
#if defined(__GNUC__) && !defined(__clang__)
__attribute__((noinline, optimize("no-devirtualize")))
#endif
void DestroyVirtual(Class& object) {
  object.~Class();
}

}  // namespace scriptengine::detail
