// Allocates records and arrays. Objects of one size, rounded up to 8 bytes, share pages that are cut into slots of that
// size. So making one takes a slot off a list, and it costs no more than its own bytes. A large object has a page to
// itself. The sweep gives a page back as soon as it is empty.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <new>
#include <utility>

#include "support/assertion.h"
#include "values/heap.h"

namespace scriptengine::detail {

class RecordPages final : public RecordSpace {
 public:
  // The heap's, which is made on first use. Null if there is no memory.
  static RecordPages* Of(Heap& heap) {
    if (!heap.records) heap.records = heap.New<RecordPages>(heap);
    return static_cast<RecordPages*>(heap.records);
  }

  explicit RecordPages(Heap& heap) : heap_(heap), memory_(heap.GetMemory()) {}
  ~RecordPages() override {
    while (pages_) Release(*std::exchange(pages_, pages_->next));
  }

  // Each of these two gives null if memory is refused even after a collection. The fields or bytes start as zeros.

  // `T` is Record, or is derived from HostedRecord. Without a layout it is a null reference.
  template <class T>
  SCRIPTENGINE_ALWAYS_INLINE T* NewRecord(RecordLayout* ofClass) {
    constexpr std::size_t kHeader = AlignUp(sizeof(T), kGranule);
    // Code may read HostedRecord::host of any record before it knows its class, so each is at least that large.
    constexpr std::size_t kLeast = sizeof(Record) + sizeof(void*);
    T* record = New<T>(std::max(kHeader + (ofClass ? ofClass->size : 0), kLeast));
    if (!record) return nullptr;
    record->layout = record->writable = ofClass;
    record->fields = reinterpret_cast<char*>(record) + kHeader;
    if (ofClass) ofClass->mayHaveInstances = true;
    return record;
  }

  // `T` is Array, or is derived from it and has its references as its first members.
  template <class T = Array>
  T* NewArray(std::size_t bytes, std::uint32_t references) {
    auto* array = New<T>(sizeof(T) + bytes);
    if (array) array->objectWord = references;
    return array;
  }

  // It may meet records that nothing reaches, unless a full collection has just ended. `visit` must make no object.
  template <class Visit>
  void ForEachRecord(const Visit& visit) const {
    for (Page* page = pages_; page; page = page->next) {
      for (std::size_t index = 0; index < page->count; ++index) {
        Object* object = page->Slot(index);
        if (object->objectKind == ObjectKind::Record && !heap_.collector.IsGarbage(object)) visit(Record::Of(object));
      }
    }
  }

  void Trace(Heap& heap) override { heap.Mark(ownMetatables_); }

  void StartSweep() override { sweep_ = &pages_; }

  bool Sweep(std::size_t count, Shade dead, Shade white) override {
    for (std::size_t swept = 0; *sweep_ && swept < count;) {
      Page& page = **sweep_;
      swept += page.count;
      SweepPage(page, dead, white);
      if (page.used > 0) {
        sweep_ = &page.next;
      } else {
        *sweep_ = page.next;
        Release(page);
      }
    }
    return !*sweep_;
  }

  // A record that has no layout has this object's own metatable.
  Table* MetatableOf(Record& record) override {
    if (!(record.recordFlags & kHasOwnMetatable)) return record.layout ? record.layout->metatable : metatable;
    const Value own = heap_.RawGet(ownMetatables_, Value::Of(Tag::Userdata, &record));
    return own.IsNil() ? nullptr : AsTable(own);
  }

  // Hosts seldom do this, so records have no room for it. A table with weak keys holds such metatables instead.
  bool SetMetatable(Record& record, Table* own) override {
    const Heap::Pin key(heap_, Value::Of(Tag::Userdata, &record));
    const Heap::Pin value(heap_, own ? Value::Of(Tag::Table, own) : Value());
    if (!ownMetatables_) ownMetatables_ = heap_.NewWeakTable("k");
    if (!ownMetatables_ || !heap_.RawSet(ownMetatables_, key.Get(), value.Get())) return false;
    record.recordFlags |= kHasOwnMetatable;
    return true;
  }

  // It is called before a HostedRecord is freed, and must look at no other object of the heap but such records.
  void (*onFreeHosted)(Heap& heap, HostedRecord& record) = nullptr;

 private:
  static constexpr std::size_t kGranule = 8;
  static constexpr std::size_t kLargestShared = 256;
  static constexpr std::size_t kFewestSlots = 4;
  static constexpr std::size_t kLargestPage = std::size_t{16} << 10;

  // The slots follow it. Each starts with an Object, also while it is free.
  struct alignas(kGranule) Page {
    Object* Slot(std::size_t index) {
      return reinterpret_cast<Object*>(reinterpret_cast<char*>(this + 1) + index * slotBytes);
    }
    std::size_t Bytes() const { return sizeof(Page) + count * slotBytes; }

    Page* next;
    std::size_t slotBytes;
    std::uint32_t count;
    std::uint32_t used = 0;
    Object* firstFree = nullptr;  // The free slots are linked through Object::nextObject.
    // Its place in its size's list of pages with a free slot. `link` points to the pointer to it, or is null.
    Page* nextOpen = nullptr;
    Page** link = nullptr;
  };

  struct SizeClass {
    Page* open = nullptr;
    std::size_t slots = 0;  // In all its pages.
  };

  template <class T>
  SCRIPTENGINE_ALWAYS_INLINE T* New(std::size_t bytes) {
    const std::size_t slotBytes = AlignUp(bytes, kGranule);
    heap_.CollectIfForced();
    Page* page = slotBytes <= kLargestShared ? ClassOf(slotBytes).open : nullptr;
    if (SCRIPTENGINE_UNLIKELY(!page)) page = NewPage(slotBytes);
    if (!page) return nullptr;
    Object* slot = page->firstFree;
    page->firstFree = slot->nextObject;
    if (++page->used == page->count) Close(*page);
    memory_.TakeSpare(slotBytes);
    ClearBytes(reinterpret_cast<char*>(slot) + sizeof(Traced), slotBytes - sizeof(Traced));
    T* object = ::new (static_cast<void*>(slot)) T();
    heap_.collector.Whiten(object);
    return object;
  }

  // Most objects have only a few fields, and for those a call of memset takes longer than the stores.
  SCRIPTENGINE_ALWAYS_INLINE static void ClearBytes(char* first, std::size_t bytes) {
    constexpr std::size_t kChunk = 16;
    if (bytes < kChunk || bytes > 4 * kChunk) {
      std::memset(first, 0, bytes);
      return;
    }
    // The chunks may overlap.
    std::memset(first, 0, kChunk);
    std::memset(first + bytes - kChunk, 0, kChunk);
    if (bytes > 2 * kChunk) {
      std::memset(first + kChunk, 0, kChunk);
      std::memset(first + bytes - 2 * kChunk, 0, kChunk);
    }
  }

  SizeClass& ClassOf(std::size_t slotBytes) { return classes_[slotBytes / kGranule - 1]; }

  // A size's pages start small and grow with its use, so that a small program takes little.
  SCRIPTENGINE_NOINLINE Page* NewPage(std::size_t slotBytes) {
    const bool isShared = slotBytes <= kLargestShared;
    const std::size_t count =
        isShared ? std::clamp(ClassOf(slotBytes).slots, kFewestSlots, kLargestPage / slotBytes) : 1;
    void* block = heap_.AllocateBytes(sizeof(Page) + count * slotBytes);
    // The collection before a refusal may have freed a slot.
    if (!block) return isShared ? ClassOf(slotBytes).open : nullptr;
    Page* page = ::new (block) Page{pages_, slotBytes, static_cast<std::uint32_t>(count)};
    pages_ = page;
    Object* firstFree = nullptr;
    for (std::size_t index = count; index-- > 0;) firstFree = MakeFree(page->Slot(index), firstFree);
    page->firstFree = firstFree;
    memory_.AddSpare(count * slotBytes);
    if (isShared) {
      ClassOf(slotBytes).slots += count;
      Open(*page);
    }
    return page;
  }

  // Gives the slot, which now leads to `next`.
  static Object* MakeFree(void* place, Object* next) {
    auto* slot = ::new (place) Object(ObjectKind::Array);
    slot->shade = Shade::Free;
    slot->nextObject = next;
    return slot;
  }

  void Open(Page& page) {
    Page*& first = ClassOf(page.slotBytes).open;
    page.nextOpen = std::exchange(first, &page);
    page.link = &first;
    if (page.nextOpen) page.nextOpen->link = &page.nextOpen;
  }

  static void Close(Page& page) {
    if (!page.link) return;
    *page.link = page.nextOpen;
    if (page.nextOpen) page.nextOpen->link = page.link;
    page.link = nullptr;
  }

  // A store of a shade could change any member for all that a compiler knows, so the loop works on copies of them.
  void SweepPage(Page& page, Shade dead, Shade white) {
    const std::size_t slotBytes = page.slotBytes;
    Object* firstFree = page.firstFree;
    std::uint32_t freed = 0;
    char* const first = reinterpret_cast<char*>(page.Slot(0));
    for (char* place = first + page.count * slotBytes; place != first;) {
      auto* object = reinterpret_cast<Object*>(place -= slotBytes);
      if (object->shade == dead) {
        Destroy(object, slotBytes);
        firstFree = MakeFree(object, firstFree);
        ++freed;
      } else if (object->shade != Shade::Free) {
        object->shade = white;
      }
    }
    page.firstFree = firstFree;
    page.used -= freed;
    memory_.AddSpare(freed * slotBytes);
    if (page.used > 0 && page.firstFree && !page.link) Open(page);
  }

  void Destroy(Object* object, [[maybe_unused]] std::size_t slotBytes) {
    if (SCRIPTENGINE_UNLIKELY(object->recordFlags & kIsHosted))
      onFreeHosted(heap_, *static_cast<HostedRecord*>(object));
#ifdef SCRIPTENGINE_ASSERTIONS
    // AddressSanitizer cannot see that a slot is free, so a use of it must at least go visibly wrong.
    std::memset(static_cast<void*>(object), 0xDD, slotBytes);
#endif
  }

  void Release(Page& page) {
    Close(page);
    if (page.slotBytes <= kLargestShared) ClassOf(page.slotBytes).slots -= page.count;
    memory_.TakeSpare((page.count - page.used) * page.slotBytes);
    memory_.Release(&page, page.Bytes());
  }

  Heap& heap_;
  Memory& memory_;
  Page* pages_ = nullptr;
  Page** sweep_ = &pages_;
  std::array<SizeClass, kLargestShared / kGranule> classes_{};
  Table* ownMetatables_ = nullptr;
};

}  // namespace scriptengine::detail
