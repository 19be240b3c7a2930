// The code that reaches the items of lists and maps, and makes new ones. What is common is done in line.
#pragma once

#include <cstdint>

#include "daedalus/code/edition2/context.h"
#include "daedalus/runtime/library/failures.h"

namespace scriptengine::detail::daedalus::edition2 {

class ContainerCode {
 public:
  explicit ContainerCode(CodeContext& context) : context_(context), code_(context.code) {}

  // What a new local of any type starts as.
  Operand Empty(DataType type) {
    if (type.IsArray()) return code_.AsReference(context_.Call<NewLocalArray>(Constant(&type.Info())));
    return IsContainer(type) ? code_.AsReference(context_.Call<NewContainer>(Constant(&type.Info())))
                             : code_.Zero(type);
  }

  SCRIPTENGINE_NOINLINE Operand Literal(const Node& node) {
    const DataType type = node.type;
    code_.At(node.position);
    if (type == TypeId::Map) return MapLiteral(node);
    const Operand list = code_.AsReference(context_.Call<NewListOf>(
        Constant(&type.Item().Info()), Constant(static_cast<std::int32_t>(CountChildren(node)))));
    std::int32_t index = 0;
    for (const Node& item : Children(node)) {
      if (code_.MustStop()) break;
      const std::uint64_t mark = code_.structs.Mark();
      const Operand value = context_.expressions.Evaluate(item);
      context_.storage.Write(InList(type, list, Constant(index++)), value);
      code_.structs.Release(mark);
    }
    return list;
  }

  // Lists. Each function takes the list's type.

  Operand LengthOfList(Operand list) { return code_.LoadFrom(list, &List::length); }

  // The index is known to be in range.
  Location InList(DataType type, Operand list, Operand index) {
    return StorageCode::InArray(code_.LoadFrom(list, &List::items), type.Item(), index);
  }

  Location CheckedInList(DataType type, Operand list, Operand index) {
    const Operand length = LengthOfList(list);
    code_.CheckIndex(index, length);
    // Code with an index that can never pass is not reached, but must still be well formed.
    const bool isHopeless = index.IsConstant() && index.bits > MostBytes(code_.runtime) / BytesOf(type.Item());
    return InList(type, list, isHopeless ? Constant(0) : index);
  }

  void Add(DataType type, Operand list, Operand item) {
    const Operand length = LengthOfList(list);
    code_.SeldomUnless(Condition::Less, length, code_.LoadFrom(list, &List::capacity),
                       [&] { context_.Call<MakeRoomForOne>(list); });
    context_.storage.Write(InList(type, list, length), item);
    code_.Store(Emitter::AddressIn(list, &List::length), code_.Binary(Operator::Add, length, Constant(1)));
  }

  Operand Pop(DataType type, Operand list) {
    const Operand last = code_.Binary(Operator::Subtract, LengthOfList(list), Constant(1));
    context_.FailUnless({Condition::GreaterEqual, last, Constant(0)}, ReadingHelper<RefusePop>());
    const Location location = InList(type, list, last);
    const Operand item = context_.storage.Read(location);
    if (location.type == TypeId::Value) {
      context_.storage.Write(location, code_.Zero(location.type));
    } else {
      code_.Store(location.address, Constant(location.stored, 0));
    }
    code_.Store(Emitter::AddressIn(list, &List::length), last);
    return item;
  }

  // Maps. An entry is a position in a map's arrays, which is good until the map is next changed.

  Operand LengthOfMap(DataType type, Operand map) {
    return type.Key() == TypeId::Reference ? context_.Call<LiveLength, Collecting::Never>(map)
                                           : code_.LoadFrom(map, &Map::length);
  }

  // It gives -1 if the key is missing.
  Operand Find(DataType type, Operand map, Operand key) {
    return code_.CallHost(
        *WithKeyType(type.Key().Id(), [](auto zero) { return &SafeReader<FindEntry<decltype(zero)>>(); }), {map, key});
  }

  Operand Ensure(DataType type, Operand map, Operand key) {
    return code_.CallHost(
        *WithKeyType(type.Key().Id(), [](auto zero) { return &Helper<EnsureEntry<decltype(zero)>>(); }),
        {Constant(&code_.state), map, key});
  }

  Operand Require(DataType type, Operand map, Operand key) {
    const Operand entry = Find(type, map, key);
    const Callee& fail =
        *WithKeyType(type.Key().Id(), [](auto zero) { return &ReadingHelper<FailMissingKey<decltype(zero)>>(); });
    context_.FailUnless({Condition::GreaterEqual, entry, Constant(0)}, fail, Constant(&type.Key().Info()), key);
    return entry;
  }

  Location InMap(DataType type, Operand map, Operand entry) {
    return StorageCode::InArray(code_.LoadFrom(map, &Map::items), type.Item(), entry);
  }

  Operand Get(DataType type, Operand map, Operand key, Operand fallback) {
    const Operand result = code_.NewVariable(type.Item());
    const LabelId done = code_.NewLabel();
    const Operand entry = Find(type, map, key);
    code_.Move(result, fallback);
    code_.Branch(Condition::Less, entry, Constant(0), done);
    code_.Assign(result, context_.storage.Read(InMap(type, map, entry)));
    code_.Bind(done);
    return result;
  }

  void Set(DataType type, Operand map, Operand key, Operand item) {
    context_.storage.Write(InMap(type, map, Ensure(type, map, key)), item);
  }

 private:
  Operand MapLiteral(const Node& node) {
    const Operand map = Empty(node.type);
    for (const Node* part = node.first; part && !code_.MustStop(); part = part->next->next) {
      const Operand key = context_.expressions.Evaluate(*part);
      const Operand item = context_.expressions.Evaluate(*part->next);
      code_.At(part->position);
      Set(node.type, map, key, item);
    }
    return map;
  }

  CodeContext& context_;
  Emitter& code_;
};

}  // namespace scriptengine::detail::daedalus::edition2
