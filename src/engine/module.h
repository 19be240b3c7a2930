// Module: the host's handle to a compiled Daedalus program.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "binding/function.h"
#include "engine/module_instance.h"
#include "engine/module_symbols.h"
#include "engine/script.h"
#include "support/options.h"
#include "values/stack.h"

namespace scriptengine {
namespace detail {

struct HostMember {
  std::string name;
  const Type* type;
  std::int32_t offset = 0;
  bool isOptional = false;
};

template <class M>
struct AsArray {
  using Same = M;
};
template <class M, std::size_t kCount>
struct AsArray<std::array<M, kCount>> {
  using Same = M[kCount];
};

}  // namespace detail

/// What a Daedalus program is compiled against.
struct ModuleOptions {
  /// The index in Engine::MainStack of the table that holds the host's names.
  int environment = kGlobalsIndex;
  /// A file of declarations that is compiled first. Its externs need not be registered: such a function goes to
  /// Module::OnMissingExternal or else gives 0, "" or null, such a variable is the module's own, and such a constant is
  /// 1 or "". They may name the classes of the program.
  std::string api = {};
};

/// For Module::Bind: the name of a class's member, and the member of T that holds it.
template <class T>
class Member {
 public:
  /// The C++ member is a 32-bit integer or enum, a float or a std::string, or an array or std::array of those.
  /// Such an array may be longer than the class's. For a class of edition 2 a number may have any size, or be a bool.
  template <class M, class C>
  Member(std::string_view name, M C::*member)
      : handle_{std::string(name), detail::TypeOf<typename detail::AsArray<M>::Same>()} {
    static_assert(std::is_object_v<M> && !std::is_const_v<M>, "ScriptEngine: bind a data member that is not const.");
    alignas(T) static unsigned char place[sizeof(T)];  // Only addresses are taken in it.
    M T::*const own = member;
    handle_.offset = static_cast<std::int32_t>(detail::ToSlot(std::addressof(reinterpret_cast<T*>(place)->*own)) -
                                               detail::ToSlot(+place));
  }

  /// The same member, for a class that may lack it. Scripts then leave the C++ member alone.
  Member Optional() const {
    Member copy = *this;
    copy.handle_.isOptional = true;
    return copy;
  }

 private:
  friend struct detail::Access;

  detail::HostMember handle_;
};

/// A compiled Daedalus program with its variables. Copies refer to the same module and keep it alive.
/// A std::string_view or const char* that it gives is good for as long as its Result lives.
class Module {
 public:
  /// An empty handle. Using it is an error.
  Module() = default;

  /// A function to call, once its declaration has been checked against the signature. It follows reloads.
  template <class Signature>
  Result<Function<Signature>> GetFunction(SymbolKey function) {
    const detail::Callee* callee = nullptr;
    Result<detail::Handle> handle = FindFunction(function, detail::PrototypeFor<Signature>::kSignature, callee);
    if (!handle) return handle.Propagate();
    return detail::Access::Make<Function<Signature>>(std::move(*handle), callee);
  }

  /// A variable, a constant or an element of one, as a number, a string, or a copy in a std::vector or map; or what an
  /// instance or reference refers to now, as an Instance or a pointer to a bound struct.
  template <class T>
  Result<T> Get(SymbolKey variable, int index = 0) const {
    return detail::ReadAs<T>(handle_, [&](const detail::Type& type) { return Read(variable, index, type); });
  }

  /// Writes what Get reads. A constant becomes a variable; other constants that were computed from it stay as they are.
  template <class T>
  Result<> Set(SymbolKey variable, const T& value, int index = 0) {
    return detail::WriteAs(value, [&](const detail::Type& type, const detail::Slot* slots) {
      return Write(variable, index, type, slots);
    });
  }

  /// Makes the class's instances live in structs of type T. Members that are not listed stay in the engine's memory.
  /// Only before the class has instances.
  template <class T>
  Result<> Bind(SymbolKey ofClass, std::initializer_list<Member<T>> members) {
    return Bind(ofClass, std::vector<Member<T>>(members));
  }

  /// As above, with a list that is made at run time.
  template <class T>
  Result<> Bind(SymbolKey ofClass, const std::vector<Member<T>>& members) {
    std::vector<detail::HostMember> parts;
    parts.reserve(members.size());
    for (const Member<T>& member : members) parts.push_back(detail::Access::HandleOf(member));
    return BindMembers(ofClass, *detail::TypeOf<T>(), std::is_polymorphic_v<T>, parts);
  }

  /// Creates an instance of a class that is not bound, makes its symbol refer to it, and runs its bodies.
  Result<Instance> Create(SymbolKey instance) { return CreateIn(instance, nullptr, nullptr); }

  /// As Create, in a struct of the type that the class is bound to. The bound members are cleared first.
  template <class T>
  Result<Instance> Create(SymbolKey instance, T* object) {
    return CreateIn(instance, detail::TypeOf<T>(), object);
  }

  /// Makes every reference to this object, through any of its bases, and to the structs inside it null. Call it before
  /// an object that scripts have seen is destroyed or moved. An owner that merely starts with the object stays.
  template <class T>
  void Forget(const T* object) {
    ForgetObject(object, *detail::TypeOf<T>());
  }

  /// As Forget without a type, which reaches only the objects that start at this address.
  void Forget(const void* object) { ForgetObject(object, *detail::TypeOf<void>()); }

  /// Starts a task, as `start` does: it first runs in the next Update. A method takes its object first.
  template <class... A>
  Result<Coroutine> Start(SymbolKey task, A&&... arguments) {
    const detail::Type* const types[] = {detail::TypeOf<detail::Passed<A>>()..., nullptr};
    detail::Slot slots[2 * sizeof...(A) + 1] = {};
    [[maybe_unused]] detail::Slot* next = slots;
    (detail::WritePassed<A>(next, arguments), ...);
    return StartWith(task, {nullptr, types, sizeof...(A)}, slots);
  }

  /// Advances the module's clock, and runs each task that is due once. A task that fails is reported and ends, the
  /// others still run, and the first failure is returned. It is refused while the module is running.
  Result<> Update(double seconds);

  /// The tasks that have not ended, oldest first.
  std::vector<Coroutine> Tasks() const;

  /// All that the module's scripts can observe, as bytes for Load. The host's own objects are saved by
  /// Engine::RegisterIdentity. It is refused while the module is running.
  Result<std::string> Save() const;

  /// Replaces the module's whole state by a saved one, and runs no script. The scripts may have changed since; if
  /// something would be lost by that, it fails unless losses are accepted. A failure changes nothing.
  Result<> Load(std::string_view saved, Losses losses = Losses::Refuse);

  /// Clears the object that an instance names, and runs its bodies again on it. So a patch reaches a loaded game.
  Result<> Refresh(SymbolKey instance);

  /// Sets what is called for an `extern` function that nobody registered. Its name is the first argument.
  Result<> OnMissingExternal(std::function<int(Stack&)> handler);

  /// Stores a function in the module's environment, under its own name or another, for other scripts to call.
  Result<> Export(SymbolKey function, std::string_view name = {});

  /// Exports every function that has a body. It fails, and exports none, if one has a name that the host has
  /// registered.
  Result<> ExportAll();

  /// Every global, in the order of declaration.
  std::vector<SymbolInfo> Symbols() const;

  /// Empty, and no error, if there is no such symbol.
  std::optional<SymbolInfo> FindSymbol(SymbolKey symbol) const;

  /// Every call of a function, the program's or the host's, in the order of the source. It reads each body again.
  Result<std::vector<CallSite>> CallsOf(SymbolKey function) const;

  /// The names of its sources, .src lists included, in the order in which they were read.
  std::vector<std::string> Files() const;

  /// Translates every body now, rather than each on its first use.
  Result<> TranslateAll();

  /// Reads its files again. What nobody has changed takes its new initial value, and what was changed is carried over.
  /// If a changed value would be lost, it fails unless losses are accepted. A failure changes nothing.
  Result<> Reload(Losses losses = Losses::Refuse);

  /// As Reload, from this text.
  Result<> Reload(std::string_view source, Losses losses = Losses::Refuse);

  /// Jit or Interpreter; Auto for an empty handle.
  Backend UsedBackend() const;

 private:
  friend struct detail::Access;

  explicit Module(detail::Handle handle) : handle_(std::move(handle)) {}
  Result<detail::Handle> FindFunction(SymbolKey key, const detail::Signature& signature, const detail::Callee*& callee);
  Result<detail::Slot> Read(SymbolKey key, int index, const detail::Type& type) const;
  Result<> Write(SymbolKey key, int index, const detail::Type& type, const detail::Slot* slots);
  Result<> BindMembers(SymbolKey key, const detail::Type& type, bool isPolymorphic,
                       const std::vector<detail::HostMember>& members);
  Result<Instance> CreateIn(SymbolKey key, const detail::Type* type, void* object);
  void ForgetObject(const void* object, const detail::Type& type);
  Result<Coroutine> StartWith(SymbolKey key, const detail::Signature& given, const detail::Slot* slots);

  detail::Handle handle_;
};

}  // namespace scriptengine
