#include "export/convert/profile.h"

#include <absl/container/flat_hash_set.h>

namespace assay::convert {

std::string_view Profile::UnitOf(const Trace& trace, StringId event) const {
  if (counts_samples) return "count";
  const SampleEvent* const described = trace.FindEvent(event);
  if (described != nullptr && described->unit) return trace.dictionary[described->unit];
  // perf's two software clocks count nanoseconds. Where a source gives no periods, each sample weighs 1.
  const std::string_view name = trace.dictionary[event];
  const bool is_clock = name.starts_with("cpu-clock") || name.starts_with("task-clock");
  const auto has_period = [&](const Sample& sample) { return sample.event == event && sample.weight > 1; };
  return is_clock && std::ranges::any_of(trace.samples, has_period) ? "nanoseconds" : "count";
}

bool Profile::HasWeight(const Trace& trace) const {
  const int64_t* const self = trace.slices.self_dur.begin();
  const auto takes_time = [&](TimelineId timeline) {
    const RowRange rows = trace.timelines[timeline.index].rows;
    return std::any_of(self + rows.first, self + rows.last, [](int64_t dur) { return dur > 0; });
  };
  return std::ranges::any_of(timelines, takes_time) ||
         std::ranges::any_of(trace.samples, [&](const Sample& each) { return Includes(each) && WeightOf(each) != 0; });
}

std::vector<StringId> SampleKinds(const Trace& trace) {
  absl::flat_hash_set<StringId> unlisted;
  for (const Sample& sample : trace.samples) unlisted.insert(sample.event);
  std::vector<StringId> kinds;
  for (const SampleEvent& event : trace.sample_events) {
    if (unlisted.erase(event.name) > 0) kinds.push_back(event.name);
  }
  const auto others = kinds.insert(kinds.end(), unlisted.begin(), unlisted.end());
  std::ranges::sort(others, kinds.end(), {}, [&](StringId kind) { return trace.dictionary[kind]; });
  return kinds;
}

void CountProfileSlices(const Trace& trace, const Profile& profile, Tally& tally) {
  const SliceDetails& details = trace.slice_details;
  for (const TimelineId timeline : profile.timelines) {
    const RowRange rows = trace.timelines[timeline.index].rows;
    tally.Wrote(Item::kSlices, rows.size());
    for (size_t row = rows.first; row < rows.last; ++row) {
      if (trace.slices.dur[row] == kOpenDuration) tally.Note(Change::kClosedSlice);
      if (trace.has_details && details.arguments[row]) tally.Note(Change::kSliceArguments);
      if (trace.has_details && details.thread_dur[row] != kUnknownTime) tally.Note(Change::kThreadClock);
    }
  }
}

void CountSums(const Trace& trace, const Profile& profile, Tally& tally) {
  CountProfileSlices(trace, profile, tally);
  for (const TimelineId timeline : profile.timelines)
    tally.Note(Change::kSummed, trace.timelines[timeline.index].rows.size());
  for (const Sample& sample : trace.samples) {
    if (!profile.Includes(sample)) continue;
    tally.Wrote(Item::kSamples);
    if (sample.ts != kUnknownTime) tally.Note(Change::kSummed);
    if (sample.arguments) tally.Note(Change::kSampleArguments);
  }
}

}  // namespace assay::convert
