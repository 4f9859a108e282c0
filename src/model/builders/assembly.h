#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/workers.h"
#include "model/builders/details.h"
#include "model/builders/events.h"
#include "model/trace.h"

namespace assay {

// Every run, grouped by timeline and within that in the order of the input.
struct RunsByTimeline {
  std::unique_ptr<Arena> storage;
  std::vector<Run> runs;
  std::vector<size_t> bounds;  // For each timeline, and one more.

  std::span<const Run> Of(size_t timeline) const {
    return {runs.data() + bounds[timeline], runs.data() + bounds[timeline + 1]};
  }
};

struct AssemblyOptions {
  // Empty slices at time 0 have lost their times, and are kept out of the trace's bounds.
  bool zero_is_unknown = false;
  // The importer has reported the spans that never end, and its format lets them cross.
  bool are_spans_checked = false;
  // Fills `SliceDetails::byte_offset` even without details.
  bool keeps_origins = false;
};

// Turns events into the trace's slices, tracks, steps, flows, counter values and bounds, one timeline at a time on
// every worker. If the trace has details, notes in `details` which records each row came from.
void AssembleTimelines(RunsByTimeline events, const AssemblyOptions& options, const Workers& workers, Trace& trace,
                       DetailSources& details);

}  // namespace assay
