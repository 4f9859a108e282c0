#include "import/perfetto/sequence.h"

#include <algorithm>

namespace assay::perfetto {

void IncrementalState::AddInterned(std::string_view interned_data) {
  ForEachField(interned_data, [&](const Field& entry) {
    if (!entry.has_bytes()) return;
    const auto [known, added] =
        entries_.try_emplace({entry.number, FindField(entry.bytes, interned_string::kIid).value}, entry.bytes);
    if (added || known->second == entry.bytes) return;
    known->second = entry.bytes;
    first_labels_.clear();
    other_labels_ = {};
    frames = {};
    stacks = {};
  });
}

void IncrementalState::SetDefaults(std::string_view defaults) {
  using namespace trace_packet_defaults;
  clock = FindField(defaults, kTimestampClockId).u32();
  timebase = FindField(FindField(defaults, kPerfSample).bytes, perf_sample_defaults::kTimebase).bytes;
  sample_event = {};
  track = 0;
  extra_tracks.clear();
  extra_double_tracks.clear();
  ForEachField(FindField(defaults, kTrackEvent).bytes, [&](const proto::Field& field) {
    if (field.number == track_event::kTrackUuid) track = field.value;
    if (field.number == track_event::kExtraCounterTrackUuids)
      ForEachNumber(field, [&](uint64_t uuid) { extra_tracks.push_back(uuid); });
    if (field.number == track_event::kExtraDoubleCounterTrackUuids)
      ForEachNumber(field, [&](uint64_t uuid) { extra_double_tracks.push_back(uuid); });
  });
}

void IncrementalState::SetThread(std::string_view descriptor) {
  using namespace thread_descriptor;
  thread = {.tid = 0};
  ForEachField(descriptor, [&](const proto::Field& field) {
    if (field.number == kPid) thread.pid = field.i32();
    if (field.number == kTid) thread.tid = field.i64();
    if (field.number == kReferenceTimestampUs) reference_us = field.value;
    if (field.number == kReferenceThreadTimeUs) reference_thread_us = field.value;
  });
}

std::optional<std::string_view> IncrementalState::Find(uint32_t field, uint64_t iid) const {
  const auto entry = entries_.find({field, iid});
  return entry == entries_.end() ? std::nullopt : std::optional<std::string_view>(entry->second);
}

std::optional<std::string_view> IncrementalState::FindText(uint32_t field, uint64_t iid) const {
  const std::optional<std::string_view> entry = Find(field, iid);
  return entry ? std::optional(FindField(*entry, interned_string::kText).bytes) : std::nullopt;
}

void IncrementalState::KeepLabel(uint64_t name, uint64_t category, LabelId label) {
  if (name >= first_labels_.size() && name <= entries_.size()) first_labels_.resize(name + 1);
  if (name < first_labels_.size() && !first_labels_[name].label && category <= UINT32_MAX) {
    first_labels_[name] = {static_cast<uint32_t>(category), label};
  } else {
    other_labels_[{name, category}] = label;
  }
}

void Sequence::AddSnapshot(std::string_view snapshot) {
  const std::vector<ClockReading> readings = ReadSnapshot(snapshot);
  const ClockReading* base = nullptr;
  for (const ClockReading& reading : readings) {
    if (!reading.is_of_sequence() && (base == nullptr || reading.id == clock::kBoottime)) base = &reading;
  }
  for (const ClockReading& reading : readings) {
    if (!reading.is_of_sequence()) continue;
    std::erase_if(clocks_, [&](const OwnClock& each) { return each.reading.id == reading.id; });
    clocks_.push_back(base == nullptr ? OwnClock{reading, kPrivateClock, 0}
                                      : OwnClock{reading, base->id, static_cast<uint64_t>(base->ns()) - reading.ns()});
  }
}

std::optional<ClockTime> Sequence::TimeOf(const Packet& packet, uint64_t origin) {
  const uint32_t id = packet.clock != 0 ? packet.clock : state.clock;
  if (!ClockReading{id}.is_of_sequence()) return ClockTime{static_cast<int64_t>(packet.timestamp), id};
  for (OwnClock& own : clocks_) {
    if (own.reading.id != id) continue;
    if (own.reading.is_incremental) {
      if (has_gap) break;
      last_difference = origin;
    }
    own.reading.value = packet.timestamp + (own.reading.is_incremental ? own.reading.value : 0);
    return ClockTime{static_cast<int64_t>(own.reading.ns() + own.offset), own.base};
  }
  return std::nullopt;
}

}  // namespace assay::perfetto
