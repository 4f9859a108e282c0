#include "export/convert/flow_routes.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <utility>

#include "base/row_groups.h"
#include "base/run_sort.h"
#include "model/slice_cursor.h"

namespace assay::convert {
namespace {

using Way = Route::Way;

Int128 Detour(const Flow& flow, const Route& route) {
  const auto distance = [](Int128 a, Int128 b) { return a < b ? b - a : a - b; };
  return distance(route.from_ts, flow.from_ts) + distance(route.to_ts, flow.to_ts);
}

// Readers give a finish of these categories to the enclosing slice, whatever it asks for.
bool AlwaysEndsInEnclosingSlice(std::string_view category) {
  if (category.find("input") == std::string_view::npos && category.find("ipc.flow") == std::string_view::npos)
    return false;
  const std::string list = fmt::format(",{},", category);
  return list.find(",input,") != std::string::npos || list.find(",ipc.flow,") != std::string::npos;
}

std::vector<TimeBounds> FindReaches(const Trace& trace, RowRange rows) {
  std::vector<TimeBounds> reaches(rows.size());
  SliceCursor slices(trace.slices, rows);
  EdgeCursor edges(trace, rows);
  for (std::optional<Edge> edge = edges.Next(); edge;) {
    const int64_t ts = edge->ts(trace);
    while (edge && edge->ts(trace) == ts) edge = edges.Next();
    const int64_t last = edge ? edge->ts(trace) - 1 : std::max(ts, trace.bounds.end);
    if (const SliceId slice = slices.Enclosing(ts)) reaches[slice.index - rows.first].Include({ts, ts});
    if (const SliceId slice = slices.Running(ts); slice && ts < last)
      reaches[slice.index - rows.first].Include({ts + 1, last});
  }
  return reaches;
}

}  // namespace

FlowRouter::FlowRouter(const Trace& trace, const Workers& workers)
    : trace_(trace), is_source_innermost_(trace.flows.size()), is_target_innermost_(trace.flows.size()) {
  if (trace.flows.empty()) return;
  for (const bool are_targets : {false, true}) {
    const RowGroups by_timeline(trace.flows.size(), trace.timelines.size(), [&](size_t flow) {
      const SliceId slice = are_targets ? trace.flows[flow].to : trace.flows[flow].from;
      return Edge{slice.index}.timeline(trace).index;
    });
    workers.ForEach(trace.timelines.size(), [&](size_t timeline, size_t /*worker*/) {
      CheckPoints(trace.timelines[timeline], by_timeline[timeline], are_targets);
    });
  }
}

void FlowRouter::CheckPoints(const Timeline& timeline, std::span<const uint32_t> flows, bool are_targets) {
  if (timeline.kind != TimelineKind::kThread) return;
  struct Point {
    int64_t ts;
    SliceId slice;
    uint32_t flow;
  };
  std::vector<Point> points;
  points.reserve(flows.size());
  for (const uint32_t index : flows) {
    const Flow& flow = trace_.flows[index];
    points.push_back(are_targets ? Point{flow.to_ts, flow.to, index} : Point{flow.from_ts, flow.from, index});
  }
  RunSort<Point>(points, [](const Point& a, const Point& b) { return a.ts < b.ts; });
  SliceCursor cursor(trace_.slices, timeline.rows);
  std::vector<uint8_t>& is_innermost = are_targets ? is_target_innermost_ : is_source_innermost_;
  for (const Point& point : points) is_innermost[point.flow] = cursor.Enclosing(point.ts) == point.slice ? 1 : 0;
}

bool FlowRouter::IsNextAt(const Flow& flow, int64_t ts) const {
  const Timeline& timeline = TimelineOf(flow.to);
  const size_t row = flow.to.index;
  return timeline.kind == TimelineKind::kThread && ts <= trace_.slices.ts[row] &&
         (row == timeline.rows.first || trace_.slices.ts[row - 1] < ts) &&
         !AlwaysEndsInEnclosingSlice(trace_.dictionary[trace_.dictionary[flow.label].category]);
}

FlowRouter::Reach FlowRouter::ReachOf(SliceId slice) {
  const Timeline& timeline = TimelineOf(slice);
  if (timeline.kind != TimelineKind::kThread) return {};
  std::vector<Reach>& reaches = reaches_[&timeline];
  if (reaches.empty()) reaches = FindReaches(trace_, timeline.rows);
  return reaches[slice.index - timeline.rows.first];
}

Route FlowRouter::ExactPoints(size_t flow) const {
  const Flow& wanted = trace_.flows[flow];
  if (is_source_innermost_[flow] == 0 || wanted.from_ts > wanted.to_ts) return {};
  if (is_target_innermost_[flow] != 0) return {Way::kPoints, wanted.from_ts, wanted.to_ts};
  return IsNextAt(wanted, wanted.to_ts) ? Route{Way::kPointAndNext, wanted.from_ts, wanted.to_ts} : Route{};
}

Route FlowRouter::NearestPoints(size_t flow) {
  const Flow& wanted = trace_.flows[flow];
  absl::InlinedVector<int64_t, 3> sources;
  if (is_source_innermost_[flow] != 0) sources.push_back(wanted.from_ts);
  if (const Reach reach = ReachOf(wanted.from); !reach.empty()) sources.insert(sources.end(), {reach.start, reach.end});

  Route best;
  const auto consider = [&](Way way, int64_t to_ts) {
    for (const int64_t from_ts : sources) {
      const Route route = {way, from_ts, to_ts};
      if (from_ts <= to_ts && (!best || Detour(wanted, route) < Detour(wanted, best))) best = route;
    }
  };
  if (is_target_innermost_[flow] != 0) consider(Way::kPoints, wanted.to_ts);
  if (const Reach reach = ReachOf(wanted.to); !reach.empty()) {
    consider(Way::kPoints, reach.start);
    consider(Way::kPoints, reach.end);
  }
  for (const int64_t ts : {wanted.to_ts, trace_.slices.ts[wanted.to.index]}) {
    if (IsNextAt(wanted, ts)) consider(Way::kPointAndNext, ts);
  }
  return best;
}

absl::InlinedVector<Route, 4> FlowRouter::Edges(size_t flow) const {
  const Flow& wanted = trace_.flows[flow];
  const auto exists = [&](Edge edge) { return !edge.is_end || trace_.slices.dur[edge.row] > 0; };
  absl::InlinedVector<Route, 4> routes;
  for (const Edge from : {Edge{wanted.from.index, false}, Edge{wanted.from.index, true}}) {
    for (const Edge to : {Edge{wanted.to.index, false}, Edge{wanted.to.index, true}}) {
      if (!exists(from) || !exists(to) || from.ts(trace_) > to.ts(trace_)) continue;
      const Route route = {Way::kEdges, from.ts(trace_), to.ts(trace_)};
      const auto is_further = [&](const Route& other) { return Detour(wanted, other) > Detour(wanted, route); };
      routes.insert(std::ranges::find_if(routes, is_further), route);
    }
  }
  return routes;
}

bool IsBare(const Trace& trace, const Flow& flow) {
  const Label label = trace.dictionary[flow.label];
  return trace.dictionary[label.name].empty() && trace.dictionary[label.category].empty() && !flow.arguments;
}

void CountFlow(const Trace& trace, const Flow& flow, const Route& route, Tally& tally) {
  if (!route) return;
  tally.Wrote(Item::kFlows);
  if (!route.IsExact(flow)) tally.Note(Change::kFlowTime);
  if (route.way == Way::kEdges && !IsBare(trace, flow)) tally.Note(Change::kFlowName);
}

}  // namespace assay::convert
