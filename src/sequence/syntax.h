// A parsed script: one flat list of nodes in source order, each followed by its children.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "support/memory.h"
#include "support/sources.h"
#include "values/value.h"

namespace scriptengine::detail::sequence {

enum class NodeKind : std::uint8_t {
  Number,
  Name,
  Label,
  Routine,    // A label with parameters, which are its children.
  Dropped,    // The name of a buffer or label in a statement that could not be read.
  Call,       // Its children are the arguments.
  Buffer,     // Its name may be empty. Its children are an Allocator, then a Text or List; either may be missing.
  Allocator,  // Its child is a Number or a Name.
  Text,       // What stands between the quotes.
  List,       // Its children are the elements.
};

struct Node {
  NodeKind kind;
  bool precedesCall;  // A later argument of the same call is a call, which may change what this one names.
  Tag tag;            // With `hostType` and `bits`, a Number's value.
  std::uint8_t hostType;
  Position position;
  std::uint32_t length;  // Of its name or text.
  std::uint32_t size;    // Nodes, itself included.
  std::uint64_t bits;    // Of anything but a Number, how many children it has.

  std::uint32_t ChildCount() const { return static_cast<std::uint32_t>(bits); }
  const Node* FirstChild() const { return this + 1; }
  const Node* Next() const { return this + size; }

  // The List of a buffer that is nothing but a list; else null.
  const Node* PlainList() const {
    return kind == NodeKind::Buffer && length == 0 && FirstChild()->kind == NodeKind::List ? FirstChild() : nullptr;
  }

  // The Text that fills a buffer; else null.
  const Node* InitialText() const {
    if (kind != NodeKind::Buffer || size == 1) return nullptr;
    const Node* part = FirstChild()->kind == NodeKind::Allocator ? FirstChild()->Next() : FirstChild();
    return part != Next() && part->kind == NodeKind::Text ? part : nullptr;
  }

  Value Number() const {
    Value value;
    value.bits = bits;
    value.tag = tag;
    value.hostType = hostType;
    return value;
  }
};

struct Syntax {
  Syntax(Memory& memory, const SourceFile& source) : file(source), nodes(memory) {}

  std::string_view Spelling(const Node& node) const {
    return {file.text.data() + (node.position - file.start), node.length};
  }

  // Gives `put` each byte of a Text, in which two quotes stand for one.
  template <class Put>
  static void Unquote(std::string_view quoted, Put&& put) {
    for (std::size_t at = 0; at < quoted.size(); at += quoted[at] == '"' ? std::size_t{2} : std::size_t{1})
      put(quoted[at]);
  }

  SourceFile file;
  Vector<Node> nodes;
  bool hasBareBuffer = false;  // A named `[n]`, whose type depends on how it is used.
};

}  // namespace scriptengine::detail::sequence
