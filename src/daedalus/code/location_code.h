// The code that finds what an access in a classic file names. As in the games, an index is evaluated and checked before
// the references that lead to its array are followed.
#pragma once

#include <cstdint>

#include "daedalus/code/storage_code.h"

namespace scriptengine::detail::daedalus {

class LocationCode {
 public:
  LocationCode(Emitter& emitter, ExpressionEmitter& expressions, bool runsOften)
      : storage(emitter, runsOften), code_(emitter), expressions_(expressions) {}

  Location Locate(const Node& access, bool writes) {
    Operand index = Constant(0);
    if (const Node* expression = IndexOf(access)) {
      index = expressions_.Evaluate(*expression);
      code_.At(expression->position);
      code_.CheckIndex(index, static_cast<std::int32_t>(access.symbol->type.Count()));
    }
    return Follow(access, index, writes);
  }

  // Goes to `otherwise` unless each variable of the group refers to a writable instance of exactly its class. Until
  // LeaveGroup, their members are then reached without a check.
  void EnterGroup(const CheckGroup& group, LabelId otherwise) {
    for (std::size_t index = 0; index < group.count; ++index) {
      const Node& variable = *group.accesses[index]->first;
      const Operand reference = storage.Read(storage.Variable(*variable.symbol, Constant(0)));
      code_.Branch(Condition::NotEqual, code_.LoadShape(reference, true), Constant(&ShapeOf(*variable.type.Class())),
                   otherwise);
      checked_[index] = {reference, code_.LoadBase(reference, FieldAfter(variable).IsBound())};
    }
    group_ = &group;
  }

  void LeaveGroup() { group_ = nullptr; }

  StorageCode storage;

 private:
  // For these two, `object` is a link of a chain, and the member is the suffix after it.
  static bool HasMember(const Node& object) { return object.next && object.next->form == Form::Member; }
  static MemberAccess AccessAfter(const Node& object) {
    return {object.type.Class(), object.next->symbol, object.next->position};
  }

  // Those of the chain's first member, if the group has checked its variable. Otherwise empty.
  Fields CheckedFieldsOf(const Node& access) const {
    if (!group_ || (FieldAfter(*access.first).IsBound() && storage.NeedsHelper(AccessAfter(*access.first)))) return {};
    for (std::size_t index = 0; index < group_->count; ++index) {
      if (SharesClassCheck(*group_->accesses[index], access)) return checked_[index];
    }
    return {};
  }

  // Goes from the variable through each member. The index belongs to the last of them.
  SCRIPTENGINE_NOINLINE Location Follow(const Node& access, Operand index, bool writes) {
    const Node* link = &RootOf(access);
    const bool hasMembers = FirstMemberOf(access) != nullptr;
    // An element of the program's own array cannot fail here, so it stays at the position of its index.
    if (!IndexOf(access) || hasMembers || link->symbol->external) code_.At(access.position);
    if (!hasMembers) return storage.Variable(*link->symbol, index);
    const auto indexAt = [&](const Node& member) { return HasMember(member) ? Constant(0) : index; };
    const Fields checked = CheckedFieldsOf(access);
    Location location = checked.base ? storage.InFields(AccessAfter(*link), checked, indexAt(*link->next))
                                     : storage.Variable(*link->symbol, Constant(0));
    if (checked.base) link = link->next;
    for (; HasMember(*link) && !code_.MustStop(); link = link->next) {
      location = storage.Member(AccessAfter(*link), storage.Read(location), indexAt(*link->next),
                                writes && !HasMember(*link->next));
    }
    return location;
  }

  Emitter& code_;
  ExpressionEmitter& expressions_;
  const CheckGroup* group_ = nullptr;
  Fields checked_[CheckGroup::kMostAccesses];
};

}  // namespace scriptengine::detail::daedalus
