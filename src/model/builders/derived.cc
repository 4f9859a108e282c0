#include "model/builders/derived.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/run_sort.h"
#include "model/slice_cursor.h"

namespace assay {
namespace {

void NumberTracks(Trace& trace) {
  for (size_t index = 0; index < trace.timelines.size(); ++index) trace.tracks.push_back({TimelineId::At(index), 0});
  for (uint32_t index = 0; index < trace.timelines.size(); ++index) {
    const Timeline& timeline = trace.timelines[index];
    if (timeline.tracks == 1) continue;
    const size_t second_track = trace.tracks.size();
    for (uint32_t lane = 1; lane < timeline.tracks; ++lane) trace.tracks.push_back({{index}, lane});
    for (size_t row = timeline.rows.first; row < timeline.rows.last; ++row) {
      const uint32_t lane = trace.slices.track[row].index - index;
      if (lane > 0) trace.slices.track[row] = TrackId::At(second_track + lane - 1);
    }
  }
}

void AddNesting(const Nesting& part, Nesting& sum) {
  sum.bounds.Include(part.bounds);
  sum.has_zeros |= part.has_zeros;
  sum.open.insert(sum.open.end(), part.open.begin(), part.open.end());
}

}  // namespace

std::vector<uint32_t> LargestFirst(std::span<const Timeline> timelines) {
  std::vector<uint32_t> order(timelines.size());
  std::iota(order.begin(), order.end(), 0);
  RunSort<uint32_t>(order, [&](uint32_t a, uint32_t b) {
    return std::bit_width(timelines[a].rows.size() / 64) > std::bit_width(timelines[b].rows.size() / 64);
  });
  return order;
}

Nesting NestTimelines(Trace& trace, std::span<uint64_t> origins, const Workers& workers) {
  struct alignas(128) OfWorker {
    Ledger ledger;
    Nesting nesting;
  };
  std::vector<OfWorker> by_worker(workers.size());
  const std::vector<uint32_t> order = LargestFirst(trace.timelines);
  workers.ForEach(order.size(), [&](size_t task, size_t worker) {
    Timeline& timeline = trace.timelines[order[task]];
    if (timeline.kind == TimelineKind::kCounter || timeline.rows.size() == 0) return;
    TimelineRows rows = {trace, {order[task]}, trace.slices, by_worker[worker].ledger};
    if (!origins.empty()) rows.origins = origins.subspan(timeline.rows.first, timeline.rows.size());
    const Nesting nesting = NestSlices(rows, !origins.empty());
    timeline.tracks = nesting.tracks;
    if (timeline.kind == TimelineKind::kAsync && !timeline.name) timeline.name = trace.SliceName(timeline.rows.first);
    AddNesting(nesting, by_worker[worker].nesting);
  });
  Nesting all;
  for (OfWorker& each : by_worker) {
    trace.ledger.Take(each.ledger);
    AddNesting(each.nesting, all);
  }
  NumberTracks(trace);
  return all;
}

// An open slice runs to the end of the trace, and so does its parent. With an open child, that leaves the parent only
// the time before the child.
void ExtendOpenSlices(std::span<const SliceId> open, Trace& trace) {
  Slices& slices = trace.slices;
  absl::flat_hash_map<SliceId, int64_t> open_child_start;
  for (const SliceId slice : open) open_child_start[slices.parent[slice.index]] = slices.ts[slice.index];
  for (const SliceId slice : open) {
    const int64_t until = open_child_start.try_emplace(slice, trace.SliceEnd(slice.index)).first->second;
    const __int128_t self = __int128_t{until} - slices.ts[slice.index] + slices.self_dur[slice.index];
    slices.self_dur[slice.index] = static_cast<int64_t>(std::min<__int128_t>(self, kEndOfTime));
  }
}

void PlaceSamples(Trace& trace) {
  if (trace.samples.empty()) return;
  std::vector<SliceCursor> cursors(trace.threads.size(), SliceCursor(trace.slices, {}));
  for (const Timeline& timeline : trace.timelines) {
    if (timeline.thread && timeline.kind == TimelineKind::kThread)
      cursors[timeline.thread.index] = SliceCursor(trace.slices, timeline.rows);
  }
  RunSort<Sample>(trace.samples, [](const Sample& a, const Sample& b) { return a.ts < b.ts; });
  if (trace.slices.size() == 0) return;
  for (Sample& sample : trace.samples) {
    if (sample.thread && sample.ts != kUnknownTime) sample.slice = cursors[sample.thread.index].Running(sample.ts);
  }
}

void Derive(Trace& trace, const Workers& workers) {
  for (size_t index = 0; index < trace.timelines.size(); ++index) {
    const Timeline& timeline = trace.timelines[index];
    if (timeline.kind != TimelineKind::kCounter) continue;
    for (size_t row = timeline.rows.first; row < timeline.rows.last; ++row)
      trace.counters[row].track = TrackId::At(index);
  }
  for (Callsite& callsite : trace.callsites)
    callsite.depth = callsite.parent ? trace.callsites[callsite.parent.index].depth + 1 : 0;
  ExtendOpenSlices(NestTimelines(trace, {}, workers).open, trace);
  PlaceSamples(trace);
}

}  // namespace assay
