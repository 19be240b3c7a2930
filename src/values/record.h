// The objects of which scripts make millions: records, which have the fields of a class, and arrays. They have no
// virtual functions and no allocation of their own, but lie in the pages of values/record_pages.h. Whoever stores a
// reference in one must call Collector::NoteStore.
//
// On a 64-bit processor a record takes 40 bytes and its fields:
//
//   0  layout    8  kind, shade, flags    12  number    16  nextGray    24  writable    32  fields    40  the fields
#pragma once

#include <cstddef>
#include <cstdint>

#include "support/vector.h"
#include "values/native.h"

namespace scriptengine::detail {

// Tells the collector where the references lie in the records of one class. Its metatable serves those records.
struct RecordLayout : Native {
  // References that lie side by side.
  struct Run {
    std::uint32_t offset;
    std::uint32_t count;
  };

  explicit RecordLayout(Memory& memory) : references(memory) {}

  // In the order of their offsets.
  void AddReferences(std::uint32_t offset, std::uint32_t count) {
    const bool continues =
        !references.empty() && references.back().offset + references.back().count * sizeof(void*) == offset;
    if (!continues) references.push_back({offset, 0});
    references.back().count += count;
  }

  Vector<Run> references;
  std::size_t size = 0;           // Of the fields.
  bool mayHaveInstances = false;  // Set when a record is made, and when the collector meets one.
};

enum RecordFlag : std::uint8_t {
  kIsHosted = 1,  // It is a HostedRecord, and has its object.
  kHasOwnMetatable = 2,
  kIsWeak = 4,          // Its host's object may die without the host saying so.
  kHasMovedFields = 8,  // Its fields are those of a plain Record, which it keeps alive and which is null itself.
};

// Its Object::layout is null if it stands for the null reference. So an object that the host has taken away becomes
// null for everyone at once.
struct Record : Traced {
  Record() : Traced(ObjectKind::Record) { recordFlags = 0; }

  static Record& Of(Object* reference) { return *static_cast<Record*>(reference); }
  // Whatever its language wants to know it by.
  std::int32_t Number() const { return static_cast<std::int32_t>(objectWord); }
  void SetNumber(std::int32_t number) { objectWord = static_cast<std::uint32_t>(number); }
  bool IsHosted() const { return (recordFlags & kIsHosted) != 0; }

  // The layout again, or null while the object may not be written to. So one comparison checks a write.
  RecordLayout* writable = nullptr;
  // They follow the record. Code goes through this pointer, so that they can move if their class gets a new layout.
  char* fields = nullptr;
};

// Where the fields of a plain Record start.
constexpr std::int32_t kPlainFieldsOffset = AlignUp(sizeof(Record), 8);

// A record that stands for an object of the host's.
struct HostedRecord : Record {
  char* host = nullptr;
  HostedRecord* older = nullptr;  // The next in a list by which its owner keeps it alive.
};

// Bytes that follow the header. They start with as many references as Object::objectWord says.
struct Array : Traced {
  Array() : Traced(ObjectKind::Array) { recordFlags = 0; }

  char* Bytes() { return reinterpret_cast<char*>(this + 1); }
  Object** References() { return reinterpret_cast<Object**>(this + 1); }
};

inline Record* AsRecord(const Value& value) {
  const bool isRecord = value.tag == Tag::Userdata && value.object->objectKind == ObjectKind::Record;
  return isRecord ? static_cast<Record*>(value.object) : nullptr;
}

// What the host knows a record by: its own object if it has one.
inline void* AddressOf(Record& record) {
  if (record.IsHosted()) return static_cast<HostedRecord&>(record).host;
  return record.layout ? &record : nullptr;
}

// What the heap needs of the place where records lie. A host whose scripts make none compiles no more of it than this.
class RecordSpace : public Native {
 public:
  virtual void StartSweep() = 0;
  // Frees the dead objects among at least that many, and makes the others white. True once it has been through all.
  virtual bool Sweep(std::size_t count, Shade dead, Shade white) = 0;

  virtual Table* MetatableOf(Record& record) = 0;
  // False if there is no memory.
  virtual bool SetMetatable(Record& record, Table* metatable) = 0;
};

}  // namespace scriptengine::detail
