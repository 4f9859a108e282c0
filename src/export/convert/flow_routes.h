#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "base/workers.h"
#include "export/convert/edges.h"
#include "export/convert/tally.h"
#include "model/trace.h"

namespace assay::convert {

// How a flow is written. No format names a flow's slices outright, so each way can say only some flows.
struct Route {
  enum class Way : uint8_t {
    kNone,
    // Two events of its own, which keep its name. A reader gives each to the innermost slice of a thread at that time.
    kPoints,
    // The same, but the second goes to the next slice to start.
    kPointAndNext,
    // Ids on a begin or an end of each slice. They have no name, and no time of their own.
    kEdges,
  };

  Way way = Way::kNone;
  int64_t from_ts = 0;
  int64_t to_ts = 0;

  explicit operator bool() const { return way != Way::kNone; }
  bool has_points() const { return way == Way::kPoints || way == Way::kPointAndNext; }
  bool IsExact(const Flow& flow) const { return *this && from_ts == flow.from_ts && to_ts == flow.to_ts; }
};

// Finds the routes that a reader would turn back into a given flow, and into no other.
class FlowRouter {
 public:
  FlowRouter(const Trace& trace, const Workers& workers);

  // At the flow's own times, or none.
  Route ExactPoints(size_t flow) const;
  // At the nearest times that work, or none.
  Route NearestPoints(size_t flow);
  // All that do not go back in time, nearest first.
  absl::InlinedVector<Route, 4> Edges(size_t flow) const;

 private:
  // The first and the last time at which a slice is the innermost.
  using Reach = TimeBounds;

  void CheckPoints(const Timeline& timeline, std::span<const uint32_t> flows, bool are_targets);
  bool IsNextAt(const Flow& flow, int64_t ts) const;
  const Timeline& TimelineOf(SliceId slice) const { return trace_.TimelineOf(trace_.slices.track[slice.index]); }
  Reach ReachOf(SliceId slice);

  const Trace& trace_;
  // By flow: whether its slice is the innermost of a thread at its time. Bytes, as workers write them side by side.
  std::vector<uint8_t> is_source_innermost_;
  std::vector<uint8_t> is_target_innermost_;
  absl::flat_hash_map<const Timeline*, std::vector<Reach>> reaches_;
};

// Whether it has neither a name nor arguments.
bool IsBare(const Trace& trace, const Flow& flow);

void CountFlow(const Trace& trace, const Flow& flow, const Route& route, Tally& tally);

}  // namespace assay::convert
