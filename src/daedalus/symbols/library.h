// The library of edition 2: its functions, and the methods of tasks, strings, lists and maps. The checker reads this
// table, and code/edition2/library_code.h writes the code for each row.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "daedalus/symbols/data_type.h"

namespace scriptengine::detail::daedalus {

// clang-format off
enum class LibraryId : std::uint8_t {
  Abs, Min, Max, Clamp, Floor, Ceil, Round, Sqrt, Pow, Exp, Log, Sin, Cos, Tan, Atan2, Lerp, Random, RandomFloat,
  SeedRandom, Assert, Error,
  Wait, Yield, Time, TaskDone, TaskStop,
  StringLength, StringSlice, StringFind, StringContains, StringStartsWith, StringEndsWith,
  StringReplace, StringSplit, StringTrim, StringUpper, StringLower, StringToInt, StringToFloat, ListLength, ListAdd,
  ListInsert, ListRemoveAt, ListRemove, ListPop, ListClear, ListResize, ListContains, ListIndexOf, ListReverse,
  ListCopy, ListSort, ListJoin, MapLength, MapGet, MapContains, MapRemove, MapClear, MapKeys, MapCopy,
};
// clang-format on

// The type of a parameter or a result.
enum class Takes : std::uint8_t {
  Void,
  Bool,
  Int,
  Long,
  Float,
  Double,
  String,
  Strings,  // A list of them.
  Condition,
  Delay,  // Seconds, or a Task.
  // Each of these three is one type throughout a call, which its arguments decide.
  Number,
  Integer,
  Real,
  // These depend on the list or map.
  Self,
  Item,
  Key,
  Keys,  // A list of them.
  Less,  // A function that compares two items.
};

enum LibraryTrait : std::uint8_t {
  kIsProperty = 1,  // It is written without brackets.
  kChanges = 2,     // It changes its list or map.
  kLastIsOptional = 4,
};

struct LibraryFunction {
  LibraryId id;
  TypeId owner;  // Void unless it is a method.
  std::string_view name;
  Takes result;
  std::array<Takes, 3> parameters;  // The unused ones are Void.
  int traits = 0;
};

inline constexpr LibraryFunction kLibrary[] = {
    {LibraryId::Abs, TypeId::Void, "Abs", Takes::Number, {Takes::Number}},
    {LibraryId::Min, TypeId::Void, "Min", Takes::Number, {Takes::Number, Takes::Number}},
    {LibraryId::Max, TypeId::Void, "Max", Takes::Number, {Takes::Number, Takes::Number}},
    {LibraryId::Clamp, TypeId::Void, "Clamp", Takes::Number, {Takes::Number, Takes::Number, Takes::Number}},
    {LibraryId::Floor, TypeId::Void, "Floor", Takes::Real, {Takes::Real}},
    {LibraryId::Ceil, TypeId::Void, "Ceil", Takes::Real, {Takes::Real}},
    {LibraryId::Round, TypeId::Void, "Round", Takes::Real, {Takes::Real}},
    {LibraryId::Sqrt, TypeId::Void, "Sqrt", Takes::Real, {Takes::Real}},
    {LibraryId::Pow, TypeId::Void, "Pow", Takes::Real, {Takes::Real, Takes::Real}},
    {LibraryId::Exp, TypeId::Void, "Exp", Takes::Real, {Takes::Real}},
    {LibraryId::Log, TypeId::Void, "Log", Takes::Real, {Takes::Real}},
    {LibraryId::Sin, TypeId::Void, "Sin", Takes::Real, {Takes::Real}},
    {LibraryId::Cos, TypeId::Void, "Cos", Takes::Real, {Takes::Real}},
    {LibraryId::Tan, TypeId::Void, "Tan", Takes::Real, {Takes::Real}},
    {LibraryId::Atan2, TypeId::Void, "Atan2", Takes::Real, {Takes::Real, Takes::Real}},
    {LibraryId::Lerp, TypeId::Void, "Lerp", Takes::Real, {Takes::Real, Takes::Real, Takes::Real}},
    {LibraryId::Random, TypeId::Void, "Random", Takes::Integer, {Takes::Integer, Takes::Integer}},
    {LibraryId::RandomFloat, TypeId::Void, "RandomFloat", Takes::Float, {}},
    {LibraryId::SeedRandom, TypeId::Void, "SeedRandom", Takes::Void, {Takes::Long}},
    {LibraryId::Assert, TypeId::Void, "Assert", Takes::Void, {Takes::Condition, Takes::String}, kLastIsOptional},
    {LibraryId::Error, TypeId::Void, "Error", Takes::Void, {Takes::String}},
    {LibraryId::Wait, TypeId::Void, "Wait", Takes::Void, {Takes::Delay}},
    {LibraryId::Yield, TypeId::Void, "Yield", Takes::Void, {}},
    {LibraryId::Time, TypeId::Void, "Time", Takes::Double, {}},
    {LibraryId::TaskDone, TypeId::Task, "Done", Takes::Bool, {}},
    {LibraryId::TaskStop, TypeId::Task, "Stop", Takes::Void, {}},

    {LibraryId::StringLength, TypeId::String, "Length", Takes::Int, {}, kIsProperty},
    {LibraryId::StringSlice, TypeId::String, "Slice", Takes::String, {Takes::Int, Takes::Int}},
    {LibraryId::StringFind, TypeId::String, "Find", Takes::Int, {Takes::String}},
    {LibraryId::StringContains, TypeId::String, "Contains", Takes::Bool, {Takes::String}},
    {LibraryId::StringStartsWith, TypeId::String, "StartsWith", Takes::Bool, {Takes::String}},
    {LibraryId::StringEndsWith, TypeId::String, "EndsWith", Takes::Bool, {Takes::String}},
    {LibraryId::StringReplace, TypeId::String, "Replace", Takes::String, {Takes::String, Takes::String}},
    {LibraryId::StringSplit, TypeId::String, "Split", Takes::Strings, {Takes::String}},
    {LibraryId::StringTrim, TypeId::String, "Trim", Takes::String, {}},
    {LibraryId::StringUpper, TypeId::String, "Upper", Takes::String, {}},
    {LibraryId::StringLower, TypeId::String, "Lower", Takes::String, {}},
    {LibraryId::StringToInt, TypeId::String, "ToInt", Takes::Integer, {Takes::Integer}},
    {LibraryId::StringToFloat, TypeId::String, "ToFloat", Takes::Real, {Takes::Real}},
    {LibraryId::ListLength, TypeId::List, "Length", Takes::Int, {}, kIsProperty},
    {LibraryId::ListAdd, TypeId::List, "Add", Takes::Void, {Takes::Item}, kChanges},
    {LibraryId::ListInsert, TypeId::List, "Insert", Takes::Void, {Takes::Int, Takes::Item}, kChanges},
    {LibraryId::ListRemoveAt, TypeId::List, "RemoveAt", Takes::Void, {Takes::Int}, kChanges},
    {LibraryId::ListRemove, TypeId::List, "Remove", Takes::Bool, {Takes::Item}, kChanges},
    {LibraryId::ListPop, TypeId::List, "Pop", Takes::Item, {}, kChanges},
    {LibraryId::ListClear, TypeId::List, "Clear", Takes::Void, {}, kChanges},
    {LibraryId::ListResize, TypeId::List, "Resize", Takes::Void, {Takes::Int}, kChanges},
    {LibraryId::ListContains, TypeId::List, "Contains", Takes::Bool, {Takes::Item}},
    {LibraryId::ListIndexOf, TypeId::List, "IndexOf", Takes::Int, {Takes::Item}},
    {LibraryId::ListReverse, TypeId::List, "Reverse", Takes::Void, {}, kChanges},
    {LibraryId::ListCopy, TypeId::List, "Copy", Takes::Self, {}},
    {LibraryId::ListSort, TypeId::List, "Sort", Takes::Void, {Takes::Less}, kChanges | kLastIsOptional},
    {LibraryId::ListJoin, TypeId::List, "Join", Takes::String, {Takes::String}},
    {LibraryId::MapLength, TypeId::Map, "Length", Takes::Int, {}, kIsProperty},
    {LibraryId::MapGet, TypeId::Map, "Get", Takes::Item, {Takes::Key, Takes::Item}},
    {LibraryId::MapContains, TypeId::Map, "Contains", Takes::Bool, {Takes::Key}},
    {LibraryId::MapRemove, TypeId::Map, "Remove", Takes::Bool, {Takes::Key}, kChanges},
    {LibraryId::MapClear, TypeId::Map, "Clear", Takes::Void, {}, kChanges},
    {LibraryId::MapKeys, TypeId::Map, "Keys", Takes::Keys, {}},
    {LibraryId::MapCopy, TypeId::Map, "Copy", Takes::Self, {}},
};

// Whether it compares its argument with the items of its list.
constexpr bool Searches(LibraryId id) {
  return id == LibraryId::ListRemove || id == LibraryId::ListContains || id == LibraryId::ListIndexOf;
}

// Null if there is none.
inline const LibraryFunction* FindInLibrary(TypeId owner, std::string_view name) {
  for (const LibraryFunction& function : kLibrary) {
    if (function.owner == owner && function.name == name) return &function;
  }
  return nullptr;
}

}  // namespace scriptengine::detail::daedalus
