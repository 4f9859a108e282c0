#include "analysis/frames/hitches.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <map>

namespace assay {
namespace {

constexpr size_t kTypicalFrames = 101;

using SelfTimes = absl::flat_hash_map<StringId, Int128>;

// The frames of one process or thread.
struct FrameSeries {
  std::vector<size_t> hitches;  // Indexes into the result.
  std::vector<const RenderFrame*> usual;
  std::vector<const Timeline*> timelines;
};

// One sweep over the slices serves all frames.
std::vector<SelfTimes> SelfTimesIn(const Trace& trace, std::span<const Timeline* const> timelines,
                                   std::span<const RenderFrame* const> frames) {
  std::vector<size_t> order(frames.size());
  for (size_t index = 0; index < order.size(); ++index) order[index] = index;
  std::ranges::sort(order, {}, [&](size_t index) { return frames[index]->start; });
  std::vector<int64_t> latest_end;
  latest_end.reserve(order.size());
  for (const size_t index : order)
    latest_end.push_back(std::max(frames[index]->end, latest_end.empty() ? kUnknownTime : latest_end.back()));

  std::vector<SelfTimes> times(frames.size());
  for (const Timeline* const timeline : timelines) {
    size_t first = 0;
    for (size_t row = timeline->rows.first; row < timeline->rows.last; ++row) {
      const int64_t start = trace.slices.ts[row];
      const int64_t end = trace.SliceEnd(row);
      while (first < order.size() && latest_end[first] <= start) ++first;
      for (size_t next = first; next < order.size() && frames[order[next]]->start < end; ++next) {
        const RenderFrame& frame = *frames[order[next]];
        const int64_t overlap = std::min(end, frame.end) - std::max(start, frame.start);
        if (overlap <= 0) continue;
        times[order[next]][trace.SliceName(row)] += overlap;
        if (const SliceId parent = trace.slices.parent[row])
          times[order[next]][trace.SliceName(parent.index)] -= overlap;
      }
    }
  }
  return times;
}

SelfTimes Medians(std::span<const SelfTimes> frames) {
  absl::flat_hash_map<StringId, std::vector<Int128>> by_name;
  for (const SelfTimes& frame : frames) {
    for (const auto& [name, self] : frame) by_name[name].push_back(self);
  }
  SelfTimes medians;
  for (auto& [name, values] : by_name) {
    values.resize(frames.size());
    std::ranges::sort(values);
    medians[name] = values[(values.size() - 1) / 2];
  }
  return medians;
}

}  // namespace

std::vector<std::vector<ZoneGrowth>> ExplainHitches(const Trace& trace, std::span<const RenderFrame> frames,
                                                    std::span<const size_t> hitches, int64_t median,
                                                    int64_t threshold) {
  // Frames that lie end to end are one series, whichever thread ends each.
  absl::flat_hash_map<ProcessId, int64_t> last_end;
  absl::flat_hash_map<ProcessId, bool> is_by_thread;
  for (const RenderFrame& frame : frames) {
    if (!frame.duration()) continue;
    int64_t& end = last_end.try_emplace(frame.process, frame.start).first->second;
    is_by_thread[frame.process] |= std::exchange(end, frame.end) > frame.start;
  }
  std::map<std::pair<ProcessId, ThreadId>, FrameSeries> all;
  const auto series_of = [&](const RenderFrame& frame) -> FrameSeries& {
    return all[{frame.process, is_by_thread[frame.process] ? frame.thread : ThreadId{}}];
  };
  for (size_t index = 0; index < hitches.size(); ++index) series_of(frames[hitches[index]]).hitches.push_back(index);
  for (const RenderFrame& frame : frames) {
    if (frame.duration() && frame.duration() <= threshold) series_of(frame).usual.push_back(&frame);
  }
  for (const Timeline& timeline : trace.timelines) {
    if (timeline.kind != TimelineKind::kThread || trace.threads[timeline.thread.index].is_summary) continue;
    for (const ThreadId thread : {timeline.thread, ThreadId{}}) {
      if (const auto found = all.find({timeline.process, thread}); found != all.end())
        found->second.timelines.push_back(&timeline);
    }
  }

  std::vector<std::vector<ZoneGrowth>> result(hitches.size());
  for (auto& [owner, series] : all) {
    if (series.hitches.empty()) continue;
    std::vector<const RenderFrame*>& chosen = series.usual;
    std::ranges::stable_sort(chosen, {},
                             [&](const RenderFrame* frame) { return std::abs(frame->end - frame->start - median); });
    const size_t usual = std::min(chosen.size(), kTypicalFrames);
    chosen.resize(usual);
    for (const size_t hitch : series.hitches) chosen.push_back(&frames[hitches[hitch]]);
    const std::vector<SelfTimes> times = SelfTimesIn(trace, series.timelines, chosen);
    SelfTimes typical = Medians(std::span(times).first(usual));
    for (size_t index = 0; index < series.hitches.size(); ++index) {
      std::vector<ZoneGrowth>& zones = result[series.hitches[index]];
      for (const auto& [name, self] : times[usual + index]) {
        if (self > typical[name]) zones.push_back({name, self, typical[name]});
      }
      std::ranges::sort(zones, {}, [&](const ZoneGrowth& zone) {
        return std::pair(zone.typical - zone.self, trace.dictionary[zone.name]);
      });
    }
  }
  return result;
}

}  // namespace assay
