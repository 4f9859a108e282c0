#include "analysis/conservation.h"

namespace assay {

std::vector<TimelineAccount> AccountForTime(const Selection& selection) {
  const Trace& trace = selection.trace();
  std::vector<TimelineAccount> accounts;
  for (const TimelineId timeline : selection.timelines()) {
    TimelineAccount account = {.timeline = timeline};
    std::vector<IntervalUnion> lanes(trace.timelines[timeline.index].tracks);
    IntervalUnion busy;
    bool has_slices = false;
    selection.ForEachInFocus(timeline, [&](const SliceTimes& times, bool is_root) {
      has_slices = true;
      account.self_total += times.self;
      account.root_total += is_root ? times.total() : 0;
      account.negative_selves += times.self < 0 ? 1 : 0;
      lanes[trace.tracks[trace.slices.track[times.row].index].lane].Add(times.start, times.end);
      busy.Add(times.start, times.end);
    });
    for (const IntervalUnion& lane : lanes) account.track_unions += lane.length();
    account.busy = busy.length();
    if (has_slices) accounts.push_back(account);
  }
  return accounts;
}

}  // namespace assay
