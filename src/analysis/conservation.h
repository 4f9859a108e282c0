#pragma once

#include <cstdint>
#include <vector>

#include "analysis/selection.h"

namespace assay {

// Three ways to count one timeline's time. The first two follow parents and self times. The unions follow neither, so
// a wrong tree cannot agree with them by construction.
struct TimelineAccount {
  TimelineId timeline;
  Int128 self_total = 0;
  Int128 root_total = 0;
  Int128 track_unions = 0;  // Each track's union of intervals, added up.
  Int128 busy = 0;          // The union over all its tracks.
  uint64_t negative_selves = 0;

  bool Reconciles() const { return negative_selves == 0 && self_total == root_total && root_total == track_unions; }
  // Time that slices which cross count twice.
  Int128 Overlap() const { return track_unions - busy; }
};

// For each timeline that has slices in the selection's focus.
std::vector<TimelineAccount> AccountForTime(const Selection& selection);

}  // namespace assay
