#include "analysis/view/items.h"

#include <fmt/core.h>

namespace assay::view {
namespace {

using StateName = std::pair<std::string_view, std::string_view>;
constexpr auto kStateNames =
    std::to_array<StateName>({{"R", "Ready"}, {"R+", "Preempted"}, {"D", "Blocked"}, {"T", "Suspended"}});

}  // namespace

std::string LabelOf(const Trace& trace, Item item) {
  switch (item.kind) {
    case TrackKind::kCpu: return trace.Describe(trace.sched[item.row].thread);
    case TrackKind::kFrames: return fmt::format("Frame {}", trace.graphics.frames[item.row].number);
    case TrackKind::kCounter:
      return std::string(trace.dictionary[trace.TimelineOf(trace.counters[item.row].track).name]);
    case TrackKind::kStates: {
      const std::string_view state = trace.dictionary[trace.thread_states[item.row].state];
      const auto* const named = std::ranges::find(kStateNames, state, &StateName::first);
      return std::string(named == kStateNames.end() ? state : named->second);
    }
    default:
      return std::string(
          trace.dictionary[WithItems(trace, item.kind, [&](const auto& items) { return items.Name(item.row); })]);
  }
}

}  // namespace assay::view
