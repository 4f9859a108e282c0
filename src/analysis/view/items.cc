#include "analysis/view/items.h"

#include <fmt/core.h>

namespace assay::view {

std::string LabelOf(const Trace& trace, Item item) {
  switch (item.kind) {
    case TrackKind::kCpu: return trace.Describe(trace.sched[item.row].thread);
    case TrackKind::kFrames: return fmt::format("Frame {}", trace.graphics.frames[item.row].number);
    case TrackKind::kCounter:
      return std::string(trace.dictionary[trace.TimelineOf(trace.counters[item.row].track).name]);
    case TrackKind::kStates: {
      const std::string_view state = trace.dictionary[trace.thread_states[item.row].state];
      return std::string(state == "R" ? "Ready" : state == "R+" ? "Preempted" : state == "D" ? "Blocked" : state);
    }
    default:
      return std::string(
          trace.dictionary[WithItems(trace, item.kind, [&](const auto& items) { return items.Name(item.row); })]);
  }
}

}  // namespace assay::view
