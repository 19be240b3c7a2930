// How the host names and sees the symbols of a Daedalus module.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace scriptengine {

/// What a Daedalus name stands for.
enum class SymbolKind { Variable, Constant, Function, Class, Member, Prototype, Instance, Enum };

/// The type of a value, or of a function's result. Those from Bool on are edition 2's, where a Function can be called.
enum class SymbolType {
  Void,
  Int,
  Float,
  String,
  Func,
  Reference,
  Bool,
  Long,
  Double,
  Enum,
  List,
  Map,
  Function,
  Pointer,
  Value,
  Task
};

/// A description of one symbol.
struct SymbolInfo {
  int number = 0;    ///< Above 0. Fresh compiles of one source agree on it, and a reload keeps it for the name.
  std::string name;  ///< As it is declared.
  SymbolKind kind = SymbolKind::Variable;
  SymbolType type = SymbolType::Void;
  std::string className;  ///< Of a reference, prototype or instance; empty for the type `instance`.
  int arraySize = 0;      ///< 0 unless it is an array.
  int parent = 0;         ///< The number of its base class or prototype, or of the class or body that declares it.
  bool external = false;  ///< Declared `extern`.
  bool hasBody = false;
  std::string file;
  int line = 0;
  /// A function's parameters, a class's members with the inherited ones first, or an enum's values.
  std::vector<SymbolInfo> parts;
  std::vector<SymbolInfo> methods;  ///< Those that a class itself declares. Each is named "Class.Method".
  /// The type as a script spells it, such as "map<string, int>". An array's is that of an element.
  std::string typeName;
  int edition = 1;  ///< Of the file that declares it.
  bool isPrivate = false;
  bool isTask = false;  ///< It is a function that is declared with `task`.
};

/// One argument of a call, as far as it is known without running the script.
struct CallArgument {
  /// The type of its value as the function receives it, or Void if it is no constant.
  SymbolType type = SymbolType::Void;
  int integer = 0;               ///< The value of an Int, a Bool or an Enum, or the symbol's number that a Func holds.
  float real = 0;                ///< The value of a Float.
  std::string text;              ///< The value of a String.
  std::string name;              ///< If the argument is a name alone, such as `self`, that name as it is declared.
  std::int64_t longInteger = 0;  ///< The value of a Long.
  double doubleReal = 0;         ///< The value of a Double.
};

/// One place in the source that calls a function.
struct CallSite {
  std::string file;
  int line = 0;
  std::string caller;  ///< The function, prototype or instance whose body holds the call.
  std::vector<CallArgument> arguments;
  /// The text after the `//` that ends the line, without blanks around it. If a call of several lines has none on its
  /// first, it is that of its last.
  std::string comment;
};

/// A global's name in any letter case, "Class.Method", "Enum.Value", or any symbol's number. It does not copy the name.
struct SymbolKey {
  SymbolKey(std::string_view text) : name(text) {}
  SymbolKey(const std::string& text) : name(text) {}
  SymbolKey(const char* text) : name(text ? text : "") {}
  SymbolKey(int value) : number(value), isNumber(true) {}

  std::string_view name;
  int number = 0;
  bool isNumber = false;
};

}  // namespace scriptengine
