#include "analysis/view/layout.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <queue>
#include <tuple>

#include "analysis/comparable_name.h"
#include "analysis/view/items.h"
#include "assay/error.h"

namespace assay::view {
namespace {

template <class T>
using MinHeap = std::priority_queue<T, std::vector<T>, std::greater<>>;

LaidTrack TrackFor(const Trace& trace, TrackKind kind, uint32_t owner) {
  if (kind == TrackKind::kCpu)
    return {.kind = kind, .cpu = {owner}, .name = CpuId{owner} ? fmt::format("CPU {}", owner) : "CPU"};
  if (kind == TrackKind::kFrames) return {.kind = kind, .process = {owner}, .name = "Frames"};
  if (!ThreadId{owner}) return {.kind = kind, .name = kind == TrackKind::kSamples ? "Samples" : "Messages"};
  return {.kind = kind, .process = trace.threads[owner].process, .thread = {owner}};
}

uint32_t OwnerOf(const LaidTrack& track) {
  return track.kind == TrackKind::kCpu      ? track.cpu.index
         : track.kind == TrackKind::kFrames ? track.process.index
                                            : track.thread.index;
}

// 0 is the CPUs, and 1 what belongs to no process.
uint32_t GroupOf(const LaidTrack& track) {
  if (track.process) return track.process.index + 2;
  return track.kind == TrackKind::kCpu ? 0 : 1;
}

}  // namespace

Layout::Layout(const Trace& trace, const Workers& workers) : trace_(trace) {
  for (const TrackKind kind : kTrackKinds) {
    WithItems(trace, kind, [&](const auto& items) {
      if constexpr (requires { items.Owner(0); }) AddOwned(items);
    });
  }
  AddTimelines();
  std::vector<uint32_t> heights(trace.timelines.size());
  const std::vector<int64_t> ends = StackTracks(workers, heights);
  std::vector<uint32_t> offsets(trace.timelines.size());
  for (LaidTrack& track : tracks_) {
    if (track.kind == TrackKind::kSlices) Pack(track, ends, heights, offsets);
  }
  for (size_t track = 0; track < first_lanes_.size(); ++track)
    first_lanes_[track] += offsets[trace.tracks[track].timeline.index];
  Sort();

  track_of_timeline_.resize(trace.timelines.size());
  for (uint32_t id = 0; id < tracks_.size(); ++id) {
    for (const TimelineId timeline : tracks_[id].timelines) track_of_timeline_[timeline.index] = id;
    if (!tracks_[id].rows.empty()) track_of_owner_[{tracks_[id].kind, OwnerOf(tracks_[id])}] = id;
  }
}

template <class Table>
void Layout::AddOwned(const Table& items) {
  absl::flat_hash_map<uint32_t, size_t> by_owner;
  const size_t first = tracks_.size();
  for (size_t row = 0; row < items.size(); ++row) {
    if (!items.IsDrawn(row)) continue;
    const auto [entry, is_new] = by_owner.try_emplace(items.Owner(row), tracks_.size());
    if (is_new) tracks_.push_back(TrackFor(trace_, Table::kKind, entry->first));
    ++tracks_[entry->second].items;
  }
  const std::span<LaidTrack> added = std::span(tracks_).subspan(first);
  for (LaidTrack& track : added) track.rows = Column<uint32_t>(std::exchange(track.items, 0));
  for (size_t row = 0; row < items.size(); ++row) {
    if (!items.IsDrawn(row)) continue;
    LaidTrack& track = tracks_[by_owner[items.Owner(row)]];
    track.rows[track.items++] = static_cast<uint32_t>(row);
  }
  const auto start_of = [&](uint32_t row) { return items.Start(row); };
  for (LaidTrack& track : added) {
    if (!std::ranges::is_sorted(track.rows, {}, start_of)) std::ranges::stable_sort(track.rows, {}, start_of);
  }
}

void Layout::AddTimelines() {
  absl::flat_hash_map<std::tuple<ProcessId, ThreadId, std::string>, size_t> by_name;
  for (size_t index = 0; index < trace_.timelines.size(); ++index) {
    const Timeline& timeline = trace_.timelines[index];
    if (timeline.rows.size() == 0) continue;
    LaidTrack track = {TrackKind::kSlices, timeline.process, timeline.thread, timeline.cpu};
    track.name = trace_.dictionary[timeline.name];
    size_t id = tracks_.size();
    if (timeline.kind == TimelineKind::kCounter) {
      track.kind = TrackKind::kCounter;
      if (timeline.cpu) track.name += fmt::format(" · CPU {}", timeline.cpu.index);
      if (timeline.thread) track.name += " · " + trace_.Describe(timeline.thread);
      if (timeline.unit) track.name += fmt::format(" ({})", trace_.dictionary[timeline.unit]);
    } else if (timeline.kind != TimelineKind::kThread || !timeline.thread) {
      track.is_async = true;
      if (track.name.empty() && timeline.kind == TimelineKind::kAsync)
        track.name = trace_.dictionary[trace_.SliceName(timeline.rows.first)];
      track.name = track.name.empty() ? "Events" : ComparableName(track.name);
      id = by_name.try_emplace({track.process, track.thread, track.name}, id).first->second;
    } else {
      track.name.clear();
    }
    if (id == tracks_.size()) tracks_.push_back(std::move(track));
    tracks_[id].timelines.push_back(TimelineId::At(index));
    tracks_[id].items += timeline.rows.size();
  }
}

// Puts each timeline's tracks under one another. Gives the time at which each timeline ends.
std::vector<int64_t> Layout::StackTracks(const Workers& workers, std::vector<uint32_t>& heights) {
  first_lanes_.resize(trace_.tracks.size());
  std::vector<int64_t> ends(trace_.timelines.size(), kUnknownTime);
  const size_t step = 1 + ends.size() / (64 * workers.size());
  workers.ForEachRange(ends.size(), step, [&](size_t first, size_t last, size_t /*worker*/) {
    for (size_t index = first; index < last; ++index) {
      const Timeline& timeline = trace_.timelines[index];
      if (timeline.kind == TimelineKind::kCounter) continue;
      for (size_t row = timeline.rows.first; row < timeline.rows.last; ++row) {
        uint32_t& height = first_lanes_[trace_.slices.track[row].index];
        const uint32_t depth = trace_.slices.depth[row];
        if (depth >= height) height = depth + 1;
        if (depth == 0 && timeline.kind != TimelineKind::kThread)
          ends[index] = std::max(ends[index], trace_.slices.end(row));
      }
    }
  });
  for (size_t track = 0; track < first_lanes_.size(); ++track) {
    uint32_t& height = heights[trace_.tracks[track].timeline.index];
    height += std::exchange(first_lanes_[track], height);
  }
  return ends;
}

// Each timeline takes the highest shelf that is free when it starts.
void Layout::Pack(LaidTrack& track, std::span<const int64_t> ends, std::span<const uint32_t> heights,
                  std::vector<uint32_t>& offsets) const {
  const auto start_of = [&](TimelineId id) { return trace_.slices.ts[trace_.timelines[id.index].rows.first]; };
  std::ranges::stable_sort(track.timelines, {}, start_of);
  std::vector<uint32_t> shelves;
  MinHeap<uint32_t> vacant;
  MinHeap<std::pair<int64_t, uint32_t>> taken;
  for (const TimelineId id : track.timelines) {
    for (; !taken.empty() && taken.top().first <= start_of(id); taken.pop()) vacant.push(taken.top().second);
    if (vacant.empty()) {
      vacant.push(static_cast<uint32_t>(shelves.size()));
      shelves.push_back(0);
    }
    const uint32_t shelf = offsets[id.index] = vacant.top();
    vacant.pop();
    // An instant holds its shelf for its moment, or the next to start then would hide it.
    taken.emplace(std::max(ends[id.index], SaturatedSum(start_of(id), 1)), shelf);
    shelves[shelf] = std::max(shelves[shelf], heights[id.index]);
  }
  track.lanes = 0;
  for (uint32_t& shelf : shelves) track.lanes += std::exchange(shelf, track.lanes);
  for (const TimelineId id : track.timelines) offsets[id.index] = shelves[offsets[id.index]];
}

// In the producer's order where it gives one, and otherwise the fullest first.
void Layout::Sort() {
  std::vector<int64_t> in_group(trace_.processes.size() + 2);
  std::vector<int64_t> in_thread(trace_.threads.size());
  for (const LaidTrack& track : tracks_) {
    in_group[GroupOf(track)] += static_cast<int64_t>(track.items);
    if (track.thread && track.name.empty()) in_thread[track.thread.index] += static_cast<int64_t>(track.items);
  }
  const auto rank = [&](const LaidTrack& track) {
    const uint32_t group = GroupOf(track);
    const int64_t process_order = track.process ? trace_.processes[track.process.index].sort_index.value_or(0) : 0;
    const Thread* const thread = track.name.empty() && track.thread ? &trace_.threads[track.thread.index] : nullptr;
    const int section = thread != nullptr                   ? (thread->is_summary ? 4 : 1)
                        : track.kind == TrackKind::kCounter ? 2
                        : track.is_async                    ? 3
                                                            : 0;
    // What belongs to no process would only push the work down.
    const int part = group == 0 ? 0 : group == 1 ? 2 : 1;
    return std::tuple(
        part, process_order, -in_group[group], group, section, thread != nullptr ? thread->sort_index.value_or(0) : 0,
        thread != nullptr ? -in_thread[track.thread.index] : 0,
        thread != nullptr ? track.thread.index : track.cpu.index, track.kind, std::string_view(track.name));
  };
  std::ranges::stable_sort(tracks_, {}, rank);
}

Placement Layout::Place(Item item) const {
  return WithItems(trace_, item.kind, [&]<class Table>(const Table& items) {
    if (item.row >= items.size() || !items.IsDrawn(item.row)) throw Error(fmt::format("there is no item {}", item.row));
    const auto track_of = [&](TrackId track) { return track_of_timeline_[trace_.tracks[track.index].timeline.index]; };
    LaneId lane;
    if constexpr (Table::kKind == TrackKind::kSlices) {
      lane = {track_of(trace_.slices.track[item.row]), LaneOfSlice(item.row)};
    } else if constexpr (Table::kKind == TrackKind::kCounter) {
      lane.track = track_of(trace_.counters[item.row].track);
    } else {
      lane.track = track_of_owner_.at({item.kind, items.Owner(item.row)});
    }
    return Placement{lane, items.Start(item.row), items.End(item.row)};
  });
}

std::string Layout::NameOf(const LaidTrack& track) const {
  if (!track.name.empty()) return track.name;
  return track.thread ? trace_.Describe(track.thread) : "Counter";
}

std::string Layout::GroupName(const LaidTrack& track) const {
  return track.process ? trace_.Describe(track.process) : GroupOf(track) == 0 ? "CPUs" : "Global";
}

Outline Layout::List(std::string_view filter, size_t limit, std::span<const uint32_t> also) const {
  const std::string wanted = absl::AsciiStrToLower(std::string(filter));
  const auto holds = [&](const std::string& name) {
    return absl::AsciiStrToLower(name).find(wanted) != std::string::npos;
  };
  Outline outline;
  for (uint32_t id = 0; id < tracks_.size(); ++id) {
    const LaidTrack& track = tracks_[id];
    const bool matches = wanted.empty() || holds(NameOf(track)) || holds(GroupName(track));
    if ((matches && ++outline.matching <= limit) || std::ranges::count(also, id) > 0) {
      outline.tracks.push_back(
          {id, track.kind, GroupOf(track), GroupName(track), NameOf(track), track.lanes, track.items, track.is_async});
    }
  }
  return outline;
}

}  // namespace assay::view
