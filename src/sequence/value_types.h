// The host's registered structs as scripts spell them: a field after a dot, and a list that fills the fields in order.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "binding/type_words.h"
#include "sequence/names.h"

namespace scriptengine::detail::sequence {

// The type that a word between square brackets names, or null.
inline const Type* TypeNamed(const Unit& unit, std::string_view word) {
  const NamedType* named = unit.runtime.names.Find(word);
  return named && !named->facts.isClass ? named->type : TypeOfWord(word);
}

SCRIPTENGINE_COLD inline std::string NearestType(const Unit& unit, std::string_view word) {
  NearestName nearest(word);
  for (const TypeWord& known : kTypeWords) nearest.Consider(known.word);
  unit.runtime.names.ForEach([&](const NamedType& known) { nearest.Consider(known.name); });
  return nearest.Suggestion();
}

// Null unless it is a registered struct that has fields.
inline const NamedType* ValueTypeOf(const Unit& unit, const Type& type) {
  const NamedType* named = type.kind == TypeKind::Object ? unit.runtime.names.Find(type) : nullptr;
  return named && !named->facts.isClass && !named->fields.empty() ? named : nullptr;
}

inline Layout LayoutOf(const Type& type) {
  if (type.kind != TypeKind::Array) return {Shape::One, &type};
  return {type.element->isCharacter ? Shape::Text : Shape::Array, type.element};
}

// Takes ".x" from the front of `path`, and gives "x".
inline std::string_view TakeFieldName(std::string_view& path) {
  const std::string_view name = path.substr(1, path.find('.', 1) - 1);
  path.remove_prefix(name.size() + 1);
  return name;
}

inline const NamedField* FieldNamed(const NamedType& type, std::string_view name) {
  for (const NamedField& field : type.fields) {
    if (field.name == name) return &field;
  }
  return nullptr;
}

// Takes ".x" from the front of `path`, and gives that field of the type. Null after an error.
SCRIPTENGINE_COLD inline const NamedField* TakeField(Unit& unit, const Node& node, const Type& type,
                                                     std::string_view& path) {
  const std::string_view whole = unit.syntax.Spelling(node);
  const std::string_view owner = whole.substr(0, whole.size() - path.size());
  const std::string_view name = TakeFieldName(path);
  const NamedType* named = unit.runtime.names.Find(type);
  if (!named || named->fields.empty()) {
    unit.Error(node, Join(Quote(owner), " has no field ", Quote(name), ": ",
                          type.kind == TypeKind::Object
                              ? Join("the host has registered none for ", TypeText(type), " with RegisterValue")
                          : type.kind == TypeKind::Void ? "what it holds has no known type; declare it with a value "
                                                          "type's name, or save a typed result in a bare buffer"
                                                        : Join("it is ", TypeText(type))));
    return nullptr;
  }
  if (const NamedField* field = FieldNamed(*named, name)) return field;
  NearestName nearest(name);
  for (const NamedField& field : named->fields) nearest.Consider(field.name);
  unit.Error(node, Join(Quote(named->name), " has no field ", Quote(name), nearest.Suggestion()));
  return nullptr;
}

// Describes part of a variable, or bytes whose address only the run will know. Null ends the compile.
SCRIPTENGINE_COLD inline Variable* NewView(Unit& unit, Variable* whole, std::size_t offset, std::size_t size,
                                           Layout layout) {
  Variable* view = unit.Retained(unit.runtime.heap.New<Variable>(unit.runtime.heap.GetMemory()));
  if (!view) return nullptr;
  view->size = size;
  view->layout = layout;
  view->alignment = layout.type->alignment;
  if (!whole) return view;
  view->bytes = FromSlot<char*>(ToSlot(whole->bytes) + offset);
  view->readOnly = whole->readOnly;
  view->held = whole->AsValue();
  return view;
}

// Whether a list stands for an array of such structs: it holds only lists, where the first field is a number.
inline bool IsListOfValues(const Node& list, const NamedType& type) {
  if (list.ChildCount() == 0 || type.fields[0].type->kind != TypeKind::Number) return false;
  for (const Node* node = list.FirstChild(); node != list.Next(); node = node->Next()) {
    if (!node->PlainList()) return false;
  }
  return true;
}

// The type that a list for such a struct fills.
SCRIPTENGINE_COLD inline Type TypeOfList(const Node& list, const NamedType& type) {
  if (!IsListOfValues(list, type)) return *type.type;
  return {TypeKind::Array, kPointerScalar, false, true, false, type.type->size * list.ChildCount(), type.type};
}

// Gives `fill` each element of a list for a struct or an array, with the type and offset of its place. A list inside it
// fills the struct or array in that place. False after an error.
template <class Fill>
SCRIPTENGINE_COLD bool ForEachElement(Unit& unit, const Node& list, const Type& type, std::size_t offset,
                                      const Fill& fill) {
  if (unit.GivesUpAt(list)) return false;
  const NamedType* named = ValueTypeOf(unit, type);
  const std::size_t room = named ? named->fields.size() : type.size / type.element->size;
  bool sound = true;
  std::size_t index = 0;
  for (const Node* node = list.FirstChild(); node != list.Next(); node = node->Next(), ++index) {
    if (index == room) {
      unit.Error(*node, Join(named ? Quote(named->name) : TypeText(type), " has only ",
                             Plural(room, named ? "field" : "element")));
      return false;
    }
    const Type& inner = named ? *named->fields[index].type : *type.element;
    const std::size_t place = offset + (named ? named->fields[index].offset : index * inner.size);
    const bool isNested = node->PlainList() && (inner.kind == TypeKind::Array || ValueTypeOf(unit, inner));
    sound &= isNested ? ForEachElement(unit, *node->PlainList(), inner, place, fill) : fill(*node, inner, place);
  }
  return sound;
}

}  // namespace scriptengine::detail::sequence
