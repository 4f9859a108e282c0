#pragma once

#include <absl/container/flat_hash_map.h>

#include <span>
#include <string>
#include <vector>

#include "assay/view.h"
#include "base/workers.h"
#include "model/trace.h"

namespace assay::view {

struct LaidTrack {
  TrackKind kind;
  ProcessId process;
  ThreadId thread;
  CpuId cpu;
  std::string name;  // Unless it is its thread's.
  bool is_async = false;
  uint32_t lanes = 1;
  uint64_t items = 0;
  std::vector<TimelineId> timelines;  // Of slices or a counter, in order of their starts.
  Column<uint32_t> rows;              // Of any other kind, in order of time.
};

// Which track and lane each item has. Async operations of one name share a track.
class Layout {
 public:
  Layout(const Trace& trace, const Workers& workers);

  const Trace& trace() const { return trace_; }
  std::span<const LaidTrack> tracks() const { return tracks_; }
  uint32_t LaneOfSlice(size_t row) const {
    return first_lanes_[trace_.slices.track[row].index] + trace_.slices.depth[row];
  }

  // Calls `visit(row, lane)`, for each lane in order of time.
  template <class Visitor>
  void ForEachItem(const LaidTrack& track, const Visitor& visit) const {
    for (const uint32_t row : track.rows) visit(row, 0);
    for (const TimelineId timeline : track.timelines) {
      const auto [first, last] = trace_.timelines[timeline.index].rows;
      for (size_t row = first; row < last; ++row) visit(row, track.kind == TrackKind::kSlices ? LaneOfSlice(row) : 0);
    }
  }

  // Throws Error if there is no such item.
  Placement Place(Item item) const;
  Outline List(std::string_view filter, size_t limit, std::span<const uint32_t> also) const;
  std::string NameOf(const LaidTrack& track) const;

 private:
  template <class Table>
  void AddOwned(const Table& items);
  void AddTimelines();
  std::vector<int64_t> StackTracks(const Workers& workers, std::vector<uint32_t>& heights);
  void Pack(LaidTrack& track, std::span<const int64_t> ends, std::span<const uint32_t> heights,
            std::vector<uint32_t>& offsets) const;
  void Sort();
  std::string GroupName(const LaidTrack& track) const;

  const Trace& trace_;
  std::vector<LaidTrack> tracks_;      // From the top down.
  std::vector<uint32_t> first_lanes_;  // By TrackId.
  std::vector<uint32_t> track_of_timeline_;
  absl::flat_hash_map<std::pair<TrackKind, uint32_t>, uint32_t> track_of_owner_;
};

}  // namespace assay::view
