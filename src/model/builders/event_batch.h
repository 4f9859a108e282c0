#pragma once

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cstdint>
#include <new>
#include <string>
#include <vector>

#include "base/memory.h"
#include "model/builders/events.h"

namespace assay {

// Where sealed batches keep their contents.
struct BatchStorage {
  Arena* events;
  Arena* details;  // Null unless details are wanted.
};

// Collects the events of one stretch of the input, on one thread. Its buffers are reused from stretch to stretch and
// stay in the cache; sealing writes each event to fresh memory once, grouped by timeline.
class EventBatch {
 public:
  // A timeline, as this batch numbers them. Valid until the batch is sealed.
  using Slot = uint32_t;

  explicit EventBatch(BatchStorage storage) : storage_(storage) {}

  // The stretch starts at this offset of the input, and is shorter than 4 GiB.
  void Start(uint64_t offset) { offset_ = offset; }
  uint32_t PlaceOf(uint64_t origin) const { return static_cast<uint32_t>(origin - offset_); }

  Slot Timeline(const TimelineKey& key, Identifier owner);
  // For a timeline whose key is not known yet. Slots are the entries of the sealed batch, in order.
  Slot NewSlot() {
    entries_.push_back({.run = {.offset = offset_}});
    return static_cast<Slot>(entries_.size() - 1);
  }

  void Add(Slot slot, const Span& span) { spans_.Next(slot) = span; }
  void Add(Slot slot, const Mark& mark) { marks_.Next(slot) = mark; }
  void Add(Slot slot, const CounterPoint& point) { counters_.Next(slot) = point; }
  // Member by member, as it has padding: see Pending::Next.
  void Add(Slot slot, const FlowPoint& point) {
    new (&flows_.Next(slot))
        FlowPoint{point.ts, point.id, point.label, point.place, point.role, point.binding, point.is_id_a_number};
  }

  bool wants_details() const { return storage_.details != nullptr; }
  // At most one for a record, in the order of the input. The arguments must stay valid until the batch is sealed.
  void Add(const RecordDetail& detail) { details_.push_back(detail); }

  Ledger& ledger() { return ledger_; }

  // Leaves this batch empty.
  SealedBatch Seal();

 private:
  template <class Event>
  class Pending {
   public:
    // Not push_back, which is not inlined: the event would be written to the stack in pieces and read back whole, and
    // the processor stalls on that.
    [[gnu::always_inline]] Event& Next(Slot slot) {
      if (next_ == end_) [[unlikely]]
        Grow();
      next_->slot = slot;
      return next_++->event;
    }
    void GroupInto(std::vector<SealedBatch::Entry>& entries, std::span<const Event> Run::*member, Arena& arena);

   private:
    struct Item {
      Event event;
      Slot slot;
    };

    [[gnu::noinline]] void Grow() {
      Column<Item> larger(2 * items_.size() + 1);
      next_ = std::copy(items_.begin(), items_.end(), larger.begin());
      end_ = larger.end();
      items_ = std::move(larger);
    }

    Column<Item> items_;
    Item* next_ = nullptr;
    Item* end_ = nullptr;
  };

  std::span<const RecordDetail> SealDetails();

  BatchStorage storage_;
  uint64_t offset_ = 0;
  absl::flat_hash_map<TimelineKey, Slot> slots_;
  std::vector<SealedBatch::Entry> entries_;
  Pending<Span> spans_;
  Pending<Mark> marks_;
  Pending<FlowPoint> flows_;
  Pending<CounterPoint> counters_;
  std::vector<RecordDetail> details_;
  Ledger ledger_;
};

}  // namespace assay
