// Engine: the names that scripts can use, and the compilers. It holds nothing until it is first used.
#pragma once

#include <atomic>
#include <functional>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "binding/identity.h"
#include "binding/member_builder.h"
#include "binding/offer.h"
#include "binding/result_check.h"
#include "debug/debugger.h"
#include "engine/module.h"
#include "engine/script.h"
#include "support/diagnostic.h"
#include "support/options.h"
#include "support/result.h"
#include "values/stack.h"

namespace scriptengine {

class Engine;

namespace detail {

class Core;
union GlobalEngine;

void MakeCore(Engine& engine);
using CoreMaker = void (*)(Engine&);
#ifdef __ELF__
// These are two names of one variable. The first is compiled, with all the code behind it, only into a file that uses
// an engine. The second refers to it weakly, so that the global engine makes an idle file compile nothing.
inline SCRIPTENGINE_UNSHARED CoreMaker coreMaker __asm__("scriptengine_core_maker") = MakeCore;
extern SCRIPTENGINE_UNSHARED CoreMaker linkedCoreMaker __asm__("scriptengine_core_maker") __attribute__((weak));
#else
inline CoreMaker coreMaker = MakeCore;
inline constexpr CoreMaker& linkedCoreMaker = coreMaker;
#endif

// Of a std::filesystem::path. It is a template so that the interface need not include that large header.
template <class Path>
std::string Utf8Of(const Path& path) {
  const auto text = path.u8string();
  return {text.begin(), text.end()};
}

// BaseCast tries this on a made-up object, which a sanitizer would take for a mistake.
template <class Derived, class Base>
#if defined(__GNUC__)
__attribute__((no_sanitize("undefined")))
#endif
void* Upcast(void* derived) {
  return static_cast<Base*>(static_cast<Derived*>(derived));
}

template <class Derived, class Base>
constexpr auto Downcast() {
  void* (*cast)(void*) = nullptr;
  if constexpr (kHasRtti && std::is_polymorphic_v<Base>) {
    cast = [](void* base) -> void* { return dynamic_cast<Derived*>(static_cast<Base*>(base)); };
  }
  return cast;
}

}  // namespace detail

/// One world of names, values and scripts. It is used by one thread at a time, and shares nothing with other engines.
/// Every failure is both returned and given once to the diagnostic handler.
class Engine {
 public:
  /// An engine with the default options.
  constexpr Engine() = default;
  /// An engine with these options.
  explicit Engine(Options options) { Configure(std::move(options)); }
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  /// Sets the options. Only before first use, or after Close.
  Result<> Configure(Options options);

  /// Runs the finalisers and frees everything; handles then give errors. The engine can be used again, empty.
  /// It is refused while a script is running.
  void Close();

  /// Gives scripts a function, lambda, pointer to a variable, constant, text, int(Stack&), Script or Function.
  /// Name the signature of an overloaded function: Register<double(double)>("sin", std::sin).
  template <class T, detail::Convention kConvention = detail::ConventionOf<T>()>
  Result<> Register(std::string_view name, T&& thing) {
    return detail::WithOffer<kConvention>(std::forward<T>(thing), Taker{*this, name});
  }

  /// Gives scripts a member function or data member of an object, which must outlive them.
  template <class M, class C, class O>
  Result<> Register(std::string_view name, M C::*method, O* object) {
    if (!object || !method) return Take(name, {});
    if constexpr (std::is_function_v<M>) {
      static_assert(!std::is_void_v<detail::MethodFor<M C::*>>,
                    "ScriptEngine: this kind of member function is not supported; wrap it in a lambda.");
      return Register(name, typename detail::MethodFor<M C::*>::template Bound<M C::*>{object, method});
    } else {
      return Register(name, &(object->*method));
    }
  }

  /// These three only turn mistakes into errors that say what to do.
  Result<> Register(std::string_view, detail::OverloadedSoNameItsSignatureOrWrapItInALambda, const void* = nullptr);
  Result<> Push(Stack&, detail::OverloadedSoNameItsSignatureOrWrapItInALambda);
  template <class M, class C, class O, class = std::enable_if_t<!std::is_pointer_v<std::decay_t<O>>>>
  Result<> Register(std::string_view, M C::*, O&&) {
    static_assert(detail::kNever<O>,
                  "ScriptEngine: pass the object's address: Register(name, &Class::Member, &object).");
    return {};
  }

  /// Gives scripts a C function known only at run time, by a signature such as "stdcall int(pointer, text, ...)".
  Result<> RegisterAddress(std::string_view name, void* address, std::string_view signature);

  /// The same for a function pointer of any type.
  template <class F, detail::Convention = detail::ConventionOf<F>(), class = std::enable_if_t<std::is_function_v<F>>>
  Result<> RegisterAddress(std::string_view name, F* address, std::string_view signature) {
    return RegisterAddress(name, reinterpret_cast<void*>(address), signature);
  }

  /// Lets a pointer to Derived go where a pointer or reference to Base is wanted. In scripts, Derived then has all the
  /// members of Base.
  template <class Derived, class Base>
  void RegisterBase() {
    static_assert(
        std::is_convertible_v<Derived*, Base*> && std::is_base_of_v<Base, Derived> && !std::is_same_v<Derived, Base>,
        "ScriptEngine: write RegisterBase<Derived, Base>(), with a public, unambiguous base second.");
    AddBase(*detail::TypeOf<Derived>(), *detail::TypeOf<Base>(), &detail::Upcast<Derived, Base>,
            detail::Downcast<Derived, Base>());
  }

  /// Adds a function to those that have this name. A script's call goes to the one that fits its arguments best.
  template <class T, detail::Convention kConvention = detail::ConventionOf<T>()>
  Result<> RegisterOverload(std::string_view name, T&& function) {
    using P = std::remove_pointer_t<decltype(detail::PrototypeOfCallable<T>())>;
    if constexpr (std::is_member_function_pointer_v<detail::Bare<T>> ||
                  (!std::is_void_v<P> && !detail::kIsStackFunction<P>)) {
      return detail::WithOffer<kConvention>(std::forward<T>(function),
                                            [&](const detail::Offer& offer) { return AddOverload(name, offer); });
    } else {
      static_assert(detail::kNever<T>,
                    "ScriptEngine: RegisterOverload needs a function, or a lambda that names its parameter types.");
      return {};
    }
  }
  /// This only turns a mistake into an error that says what to do.
  Result<> RegisterOverload(std::string_view, detail::OverloadedSoNameItsSignatureOrWrapItInALambda);

  /// Gives scripts a class whose objects they refer to. It may be abstract or incomplete. Add its members through the
  /// result: RegisterType<Entity>("Entity").Field("name", &Entity::name).Method("Hurt", &Entity::Hurt).
  template <class T>
  MemberBuilder<T, true> RegisterType(std::string_view name) {
    static_assert(std::is_class_v<T> && !std::is_const_v<T> && !detail::kIsString<T> && !detail::kIsContainer<T>,
                  "ScriptEngine: RegisterType needs a class, without const, * or &. Strings, containers and smart "
                  "pointers need no registration.");
    return detail::Access::Make<MemberBuilder<T, true>>(AddType(name, *detail::TypeOf<T>(), detail::FactsOfClass<T>()));
  }

  /// Makes every reference to this object null, in every module: through any of its bases, and to the objects inside it
  /// too. Call it when an object that scripts may refer to is destroyed or moved. It does not look at the object, and a
  /// destructor may call it.
  template <class T>
  void Forget(const T* object) {
    ForgetObject(object, *detail::TypeOf<T>());
  }

  /// Lets Module::Save name the host's objects of a class, and of those derived from it if it has virtual functions.
  /// `idOf(const T&)` gives a std::int64_t. `objectOf(id)` gives a T* or a std::shared_ptr<T>, which is null if the
  /// object is gone. It replaces an earlier identity for T.
  template <class T, class IdOf, class ObjectOf>
  void RegisterIdentity(IdOf idOf, ObjectOf objectOf) {
    detail::WithIdentity<T>(std::move(idOf), std::move(objectOf),
                            [this](const detail::Offer& toId, const detail::Offer& toObject) {
                              AddIdentity(*detail::TypeOf<T>(), toId, toObject);
                            });
  }

  /// Gives scripts a trivially copyable struct, which they copy as they do a number. Add its members through the
  /// result: RegisterValue<Point>("Point").Field("x", &Point::x).Field("y", &Point::y).
  template <class T>
  MemberBuilder<T, false> RegisterValue(std::string_view name) {
    static_assert(detail::kIsValueType<T>,
                  "ScriptEngine: RegisterValue needs a complete, trivially copyable struct or union. For an enum, use "
                  "RegisterEnum.");
    return detail::Access::Make<MemberBuilder<T, false>>(
        AddType(name, *detail::TypeOf<T>(), detail::FactsOfValue<T>()));
  }

  /// Gives scripts an enum and its values, which they write as Mood.Calm:
  /// RegisterEnum<Mood>("Mood", {{"Calm", Mood::Calm}, {"Angry", Mood::Angry}}).
  template <class E>
  Result<> RegisterEnum(std::string_view name, std::initializer_list<std::pair<std::string_view, E>> values) {
    static_assert(std::is_enum_v<E>, "ScriptEngine: RegisterEnum needs an enum. Give other constants to Register.");
    detail::TypeBuilder builder = AddType(name, *detail::TypeOf<E>(), {});
    if constexpr (std::is_enum_v<E>) {
      for (const auto& value : values) builder.AddConstant(value.first, detail::ToSlot(value.second));
    }
    return builder.Outcome();
  }

  /// In scripts that are compiled afterwards, gives every result of type T that a script ignores to `check`, which
  /// returns a Result<>. Its failure is the script's. It replaces an earlier check for T.
  template <class T, class Check>
  Result<> FailOn(Check&& check) {
    return detail::WithCheckOf<T>(std::forward<Check>(check),
                                  [this](const detail::Offer& offer) { return AddCheck(nullptr, offer); });
  }

  /// The same for the results of the function of that name. This check is used in place of one for their type.
  template <class Check, detail::Convention kConvention = detail::ConventionOf<Check>()>
  Result<> FailOn(std::string_view function, Check&& check) {
    return detail::WithCheck<kConvention>(std::forward<Check>(check),
                                          [&](const detail::Offer& offer) { return AddCheck(&function, offer); });
  }

  /// In scripts that are compiled afterwards, and in calls through the stack, makes null for a T* parameter an error.
  template <class T>
  Result<> NeverNull() {
    static_assert(!std::is_pointer_v<T> && !std::is_reference_v<T>,
                  "ScriptEngine: name the type that is pointed to: NeverNull<Window>() is for Window* parameters.");
    return AddNeverNull(*detail::TypeOf<T>());
  }

  /// Registers Print, Add, Subtract, Multiply, Divide, Modulo, Equal, Less, LessEqual, And, Or and Not, but for
  /// the names that are already taken.
  Result<> OpenStandard();

  /// Pushes onto one of this engine's stacks the value that Register would store. A Coroutine is pushed as a thread.
  /// After a failure it has pushed nil.
  template <class T, detail::Convention kConvention = detail::ConventionOf<T>()>
  Result<> Push(Stack& stack, T&& thing) {
    return detail::WithOffer<kConvention>(std::forward<T>(thing), Pusher{*this, stack});
  }

  /// Compiles a call-sequence script. `name` stands for its file in diagnostics.
  Result<Script> Compile(std::string_view source, std::string_view name = "script") {
    return CompileIn(kGlobalsIndex, source, name);
  }

  /// Compiles a call-sequence script from a file. Paths are UTF-8.
  Result<Script> CompileFile(const std::string& path) { return CompileFileIn(kGlobalsIndex, path); }

  /// The same for a std::filesystem::path.
  template <class Path, class = decltype(std::declval<Path>().u8string())>
  Result<Script> CompileFile(const Path& path) {
    return CompileFile(detail::Utf8Of(path));
  }

  /// Compiles every call-sequence script in a folder and below it, and registers each under its relative path without
  /// the extension. Gives those names, sorted. Called again, it reloads, adds and removes scripts to match the folder.
  /// After any error it has changed nothing.
  Result<std::vector<std::string>> CompileFolder(const std::string& path, std::string_view extension = ".seq",
                                                 Losses losses = Losses::Refuse);

  /// The same for a std::filesystem::path.
  template <class Path, class = decltype(std::declval<Path>().u8string())>
  Result<std::vector<std::string>> CompileFolder(const Path& path, std::string_view extension = ".seq",
                                                 Losses losses = Losses::Refuse) {
    return CompileFolder(detail::Utf8Of(path), extension, losses);
  }

  /// As Compile, with the table at that index of MainStack in place of the globals.
  Result<Script> CompileIn(int environment, std::string_view source, std::string_view name = "script");

  /// As CompileFile, with the table at that index of MainStack in place of the globals.
  Result<Script> CompileFileIn(int environment, const std::string& path);

  /// Compiles a Daedalus program. `name` stands for its file in diagnostics.
  Result<Module> CompileDaedalus(std::string_view source, std::string_view name = "script",
                                 const ModuleOptions& options = {});

  /// Compiles a Daedalus program from a .d file or a .src list.
  Result<Module> CompileDaedalusFile(const std::string& path, const ModuleOptions& options = {});

  /// The same for a std::filesystem::path.
  template <class Path, class = decltype(std::declval<Path>().u8string())>
  Result<Module> CompileDaedalusFile(const Path& path, const ModuleOptions& options = {}) {
    return CompileDaedalusFile(detail::Utf8Of(path), options);
  }

  /// Runs an entry point named by CompileFolder, Compile_pp, Declare_pi or Register.
  Result<> Run(std::string_view name);

  /// Replaces the printing of errors and warnings to stderr. An empty function brings it back.
  void OnDiagnostic(std::function<void(const Diagnostic&)> handler);

  /// Replaces the writing of Print's lines, each with its line end, to stdout.
  void OnPrint(std::function<void(std::string_view)> printer);

  /// Fails the current run at its next backward jump or script call. Any thread may call it.
  void Interrupt();

  /// The script calls that have led to the host function which asks, innermost first. Empty if no script is running.
  std::vector<BacktraceFrame> Backtrace();

  /// Inside a host function, the task or the run of a sequence script that has led to it. Empty if there is none.
  Coroutine CurrentCoroutine();

  /// The value stack, good until Close.
  Stack& MainStack();

  /// The registered names and their types, as the text of an API file for `scriptengine check --api`.
  std::string ApiText();

  /// Gives a registered name, such as "Print" or "Entity.Hurt", its help text and the names of its parameters. Editors
  /// show them, API files carry them, and an error about an argument names its parameter.
  Result<> Describe(std::string_view name, std::string_view help, const std::vector<std::string>& parameters = {});

  /// The engine's one debugger. It needs Options::debug. After Close it stops nothing and shows nothing.
  Result<std::shared_ptr<Debugger>> GetDebugger();

  /// The calls and times since the start, or since ClearProfile. It needs Options::profile.
  Result<ProfileReport> GetProfile();

  /// Sets all of those to zero.
  void ClearProfile();

  /// How often each line with code has run, in lcov's format. It needs Options::coverage.
  Result<std::string> CoverageText();

  /// Why scripts are interpreted; empty if they run as machine code.
  std::string InterpreterReason();

 private:
  friend struct detail::Access;
  friend union detail::GlobalEngine;
  friend void detail::MakeCore(Engine& engine);

  struct Taker {
    Engine& engine;
    std::string_view name;

    Result<> operator()(const detail::Offer& offer) const { return engine.Take(name, offer); }
  };

  struct Pusher {
    Engine& engine;
    Stack& stack;

    Result<> operator()(const detail::Offer& offer) const { return engine.PushOffer(stack, offer); }
  };

  detail::Core& GetCore();
  // Registers the offer.
  Result<> Take(std::string_view name, const detail::Offer& offer);
  Result<> PushOffer(Stack& stack, const detail::Offer& offer);
  void AddBase(const detail::Type& derived, const detail::Type& base, void* (*upcast)(void*), void* (*downcast)(void*));
  detail::TypeBuilder AddType(std::string_view name, const detail::Type& type, detail::TypeFacts facts);
  Result<> AddOverload(std::string_view name, const detail::Offer& offer);
  void ForgetObject(const void* object, const detail::Type& type);
  // With no function, the check is for the type of its parameter.
  Result<> AddCheck(const std::string_view* function, const detail::Offer& offer);
  Result<> AddNeverNull(const detail::Type& pointee);
  void AddIdentity(const detail::Type& type, const detail::Offer& toId, const detail::Offer& toObject);

  std::atomic<detail::Core*> core_{nullptr};
  // The core is made by the code of whoever made the engine, and not of a shared library that happens to use it first.
  const detail::CoreMaker* maker_ = &detail::coreMaker;
  void (*atExit_)(Engine&) = nullptr;
  bool isGlobal_ = false;
};

}  // namespace scriptengine
