#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "model/builders/events.h"
#include "model/trace.h"

namespace assay {

inline constexpr uint64_t kNoOrigin = std::numeric_limits<uint64_t>::max();

// One timeline's part of the slice columns while it is built. Timelines are built side by side.
struct TimelineRows {
  const Trace& trace;
  TimelineId id;
  Slices& slices;
  Ledger& ledger;  // The worker's own.
  // For each row, from the first.
  std::span<uint64_t> origins;
  std::span<uint64_t> end_origins;  // Empty if nothing needs them.

  const Timeline& timeline() const { return trace.timelines[id.index]; }
  RowRange range() const { return timeline().rows; }
  Place PlaceOf(size_t row) const { return {.offset = origins[row - range().first], .ts = slices.ts[row]}; }

  // For a finding: "'paint' on CrRendererMain [259]".
  std::string Describe(LabelId label) const;
  // The slice that each record begins or ends.
  absl::flat_hash_map<uint64_t, SliceId> SlicesByOrigin() const;
};

struct PairedStep {
  uint64_t begin_origin;
  uint64_t origin;
  SliceStep step;  // Without its slice, whose row is not settled yet.
};

// Fills in each row's time, duration, label and origins, and puts the rows in order. Returns the steps.
std::vector<PairedStep> PairSlices(std::span<const Run> runs, TimelineRows& rows);

struct Nesting {
  uint32_t tracks = 1;
  TimeBounds bounds;       // Without the slices that are both at time 0 and empty.
  bool has_zeros = false;  // Whether there are such slices.
  std::vector<SliceId> open;
};

// Fills in each row's parent, depth and self time. Its track is set to the timeline's index plus its lane.
// The self time of an open slice is left as minus the time of its closed children.
Nesting NestSlices(TimelineRows& rows, bool reports_findings);

}  // namespace assay
