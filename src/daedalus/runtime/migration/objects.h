// Gives the objects of the old program's classes the layouts of the new ones. They stay the same objects. The new
// fields of each are first put into a record of their own, so that nothing is changed until Commit.
#pragma once

#include <algorithm>
#include <cstring>
#include <string>

#include "daedalus/runtime/migration/adoption.h"
#include "daedalus/runtime/migration/conversion.h"

namespace scriptengine::detail::daedalus {

class ObjectMigration {
 public:
  ObjectMigration(Changes& changes, Conversion& conversion, const ClassAdoption& adoption)
      : changes_(changes),
        conversion_(conversion),
        adoption_(adoption),
        state_(changes.state),
        classes_(state_.GetMemory()),
        moves_(state_.GetMemory()) {}

  // Whether the objects of that old class have to be looked at.
  bool Affects(const Symbol& ofClass) {
    const ClassChange& change = Add(ofClass);
    return change.shape != &ShapeOf(ofClass) || !change.isPlain;
  }

  // Of a class that Affects has seen; any other is passed over. The caller keeps it alive.
  void Plan(Record& record) {
    if (!latest_ || latest_->key != record.layout) latest_ = classes_.Find(record.layout);
    if (!latest_) return;
    const ClassChange& change = latest_->value;
    Record& target = changes_.Replaced(record);
    if (&target == &record && (!change.shape || (change.shape->host && !record.IsHosted()))) {
      changes_.Lose(std::string(change.before->Name()), nullptr,
                    change.shape ? "the host has bound its class since" : "its class is no longer declared",
                    "each object");
      moves_.push_back({&record, record.layout, nullptr, nullptr});
    } else if (target.layout) {
      moves_.push_back({&target, target.layout, change.shape,
                        change.isPlain && &target == &record ? nullptr : Stage(record, change)});
    }
  }

  // For an instance in a struct of the host's that a saved game does not mention.
  void PlanReset(Record& record, ClassShape& shape) {
    moves_.push_back({&record, record.layout, &shape, NewStage(shape)});
  }

  void Commit() {
    for (const Move& move : moves_) {
      if (move.record->layout != move.before) continue;  // A destructor has forgotten it meanwhile.
      if (move.shape) {
        Finish(move);
      } else if (move.record->IsHosted()) {
        ForgetInstance(static_cast<HostEntry&>(*move.record));
      } else {
        move.record->layout = move.record->writable = nullptr;
        move.record->SetNumber(0);
        ++state_.forgotten;
      }
    }
  }

 private:
  struct MemberChange {
    const Symbol* before;
    const Field* from;
    const Symbol* now = nullptr;  // Null if it is gone, or has moved into the host's struct.
    const Field* to = nullptr;
    const Conversion::Rule* rule = nullptr;
  };

  struct ClassChange {
    const Symbol* before;
    ClassShape* shape;  // Null if it is gone.
    Vector<MemberChange> members;
    bool isPlain = false;  // The fields can stay as they are.
  };

  struct Move {
    Record* record;
    RecordLayout* before;
    ClassShape* shape;  // Null if it becomes null.
    Record* staged;     // Null if its fields stay.
  };

  // A member is found by its name, so it may have moved between a class and its base.
  const ClassChange& Add(const Symbol& before) {
    const Symbol* now = changes_.SuccessorOf(before);
    const ClassShape& old = ShapeOf(before);
    if (const auto* known = classes_.Find(&old)) return known->value;
    ClassChange& change =
        classes_.Insert(&old, {&before, now ? &ShapeOf(*now) : nullptr, Vector<MemberChange>(state_.GetMemory())});
    if (!now) return change;
    NameMap<std::size_t> exact(state_.GetMemory());
    NameMap<std::size_t, LetterCase::Ignored> anyCase(state_.GetMemory());
    for (const Symbol* member : changes_.old.FieldsOf(before)) {
      exact.Insert(member->Name(), change.members.size());
      anyCase.Insert(member->Name(), change.members.size());
      change.members.push_back({member, &old.fields[change.members.size()]});
    }
    for (const Symbol* member : changes_.next.FieldsOf(*now)) {
      const std::size_t* found = changes_.next.symbols.ByAnyName(*member, [&](std::string_view name) {
        const std::size_t* index = exact.Find(name);
        if (!index && (index = anyCase.Find(name)) && member->isEdition2 && change.members[*index].before->isEdition2)
          return decltype(index)();
        return index;
      });
      if (!found || FieldOf(*change.shape, *member).IsBound()) continue;
      MemberChange& kept = change.members[*found];
      kept = {kept.before, kept.from, member, &FieldOf(*change.shape, *member),
              &conversion_.RuleFor(kept.before->type.Element(), member->type.Element())};
    }
    change.isPlain = change.members.size() == change.shape->fields.size();
    for (std::size_t index = 0; change.isPlain && index < change.members.size(); ++index) {
      const MemberChange& member = change.members[index];
      const bool stays = member.to && member.to->offset == member.from->offset &&
                         member.to->count == member.from->count && member.rule->isPlain;
      change.isPlain = change.shape == &old && member.from->IsBound() ? true : stays && !member.from->IsBound();
    }
    return change;
  }

  // With the initial values. Null leaves a failure pending.
  Record* NewStage(ClassShape& shape) {
    return changes_.keeper.Keep(NewInstance<Record>(state_, adoption_.PatternFor(shape)));
  }

  Record* Stage(const Record& record, const ClassChange& change) {
    Record* staged = NewStage(*change.shape);
    for (const MemberChange& member : change.members) {
      if (!staged || !record.layout) break;
      if (!member.from->IsBound()) Carry(record, *staged, member);
    }
    return staged;
  }

  // An array goes element by element.
  void Carry(const Record& record, Record& staged, const MemberChange& member) {
    const Field& from = *member.from;
    for (std::size_t index = 0; index < from.count; ++index) {
      Converted result = {0, Damage::Misfit};
      if (member.to && index < member.to->count)
        result = conversion_.Convert(*member.rule,
                                     LoadAt(from.type, record.fields + from.offset + index * BytesOf(from.type)));
      if (result.damage != Damage::Intact) {
        if (!record.layout || !IsFieldChanged(state_, record, from, index)) continue;
        changes_.Lose(Join(member.before->parent->Name(), ".", member.before->Name()), member.now,
                      member.now ? CauseOf(result.damage, member.now->type) : "its class no longer has it");
      }
      if (result.damage == Damage::Misfit) continue;
      const Field& to = *member.to;
      StoreIn(state_.runtime.heap, staged, to.type, staged.fields + to.offset + index * BytesOf(to.type), result.value);
    }
  }

  // The collector may be in the middle of the old fields. So those are overwritten only if their references lie alike.
  void Finish(const Move& move) const {
    Record& record = *move.record;
    ClassShape& shape = *move.shape;
    Collector& collector = state_.runtime.heap.collector;
    record.layout = &shape;
    if (record.writable) record.writable = &shape;
    shape.mayHaveInstances = true;
    collector.NoteStore(&record, &shape);
    if (!move.staged) return;
    const auto same = [](RecordLayout::Run a, RecordLayout::Run b) {
      return a.offset == b.offset && a.count == b.count;
    };
    const Vector<RecordLayout::Run>& runs = move.before->references;
    if (shape.size <= move.before->size &&
        std::equal(runs.begin(), runs.end(), shape.references.begin(), shape.references.end(), same)) {
      std::memcpy(record.fields, move.staged->fields, shape.size);
    } else {
      record.fields = move.staged->fields;
      record.recordFlags |= kHasMovedFields;
      collector.NoteStore(&record, move.staged);
    }
    move.staged->layout = move.staged->writable = nullptr;
    for (const RecordLayout::Run& run : shape.references) {
      std::for_each_n(reinterpret_cast<Object**>(record.fields + run.offset), run.count,
                      [&](Object* value) { collector.NoteStore(&record, value); });
    }
  }

  Changes& changes_;
  Conversion& conversion_;
  const ClassAdoption& adoption_;
  State& state_;
  CountedMap<const RecordLayout*, ClassChange> classes_;
  const CountedMap<const RecordLayout*, ClassChange>::Entry* latest_ = nullptr;
  Vector<Move> moves_;
};

}  // namespace scriptengine::detail::daedalus
