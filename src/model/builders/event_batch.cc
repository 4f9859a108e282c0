#include "model/builders/event_batch.h"

#include <algorithm>
#include <utility>

namespace assay {

EventBatch::Slot EventBatch::Timeline(const TimelineKey& key, Identifier owner) {
  const auto [entry, added] = slots_.try_emplace(key, static_cast<Slot>(entries_.size()));
  if (added) entries_.push_back({.key = key, .owner = owner, .run = {.offset = offset_}});
  return entry->second;
}

// A counting sort by slot.
template <class Event>
void EventBatch::Pending<Event>::GroupInto(std::vector<SealedBatch::Entry>& entries,
                                           std::span<const Event> Run::*member, Arena& arena) {
  const std::span<const Item> items(items_.begin(), std::exchange(next_, items_.begin()));
  if (items.empty()) return;
  std::vector<size_t> counts(entries.size());
  for (const Item& item : items) ++counts[item.slot];

  std::vector<Event*> cursors(entries.size());
  Event* free = arena.Allocate<Event>(items.size()).data();
  for (size_t slot = 0; slot < entries.size(); ++slot) {
    entries[slot].run.*member = {free, counts[slot]};
    cursors[slot] = std::exchange(free, free + counts[slot]);
  }
  for (const Item& item : items) *cursors[item.slot]++ = item.event;
}

std::span<const RecordDetail> EventBatch::SealDetails() {
  if (details_.empty()) return {};
  size_t text_size = 0;
  for (const RecordDetail& detail : details_) text_size += detail.arguments.size();
  char* text = storage_.details->Allocate<char>(text_size).data();
  for (RecordDetail& detail : details_) {
    detail.arguments = {text, detail.arguments.copy(text, detail.arguments.size())};
    text += detail.arguments.size();
  }
  const std::span<RecordDetail> sealed = storage_.details->Allocate<RecordDetail>(details_.size());
  std::copy(details_.begin(), details_.end(), sealed.begin());
  details_.clear();
  return sealed;
}

SealedBatch EventBatch::Seal() {
  spans_.GroupInto(entries_, &Run::spans, *storage_.events);
  marks_.GroupInto(entries_, &Run::marks, *storage_.events);
  flows_.GroupInto(entries_, &Run::flows, *storage_.events);
  counters_.GroupInto(entries_, &Run::counters, *storage_.events);
  for (SealedBatch::Entry& entry : entries_) {
    for (const Mark& mark : entry.run.marks) entry.run.begins += mark.kind == Mark::kBegin ? 1 : 0;
  }
  slots_.clear();
  return {.entries = std::exchange(entries_, {}), .details = SealDetails(), .ledger = std::exchange(ledger_, {})};
}

}  // namespace assay
