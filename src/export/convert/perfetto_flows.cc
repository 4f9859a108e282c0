#include "export/convert/perfetto_flows.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

namespace assay::convert {

PerfettoFlows::PerfettoFlows(const Trace& trace, const Workers& workers) : trace_(trace) {
  FlowRouter router(trace, workers);
  const size_t flows = trace.flows.size();
  routes_.reserve(flows);
  for (size_t flow = 0; flow < flows; ++flow) routes_.push_back(Choose(flow, router));
  if (std::ranges::count(routes_, Route::Way::kEdges, &Route::way) == 0) return;
  leaving_.emplace(flows, trace.slices.size(), [&](size_t flow) { return trace.flows[flow].from.index; });
  arriving_.emplace(flows, trace.slices.size(), [&](size_t flow) { return trace.flows[flow].to.index; });
  OrderCausesFirst(HoldBackTies(), router);
}

Route PerfettoFlows::Choose(size_t flow, FlowRouter& router) const {
  const Flow& wanted = trace_.flows[flow];
  const Route points = router.ExactPoints(flow);
  if (points && !IsBare(trace_, wanted)) return points;
  Route edges;
  for (const Route& route : router.Edges(flow)) {
    const Edge from = Edge::At(trace_, wanted.from, route.from_ts);
    const Edge to = Edge::At(trace_, wanted.to, route.to_ts);
    // The order within a timeline is what makes its slices nest.
    if (from.timeline(trace_) == to.timeline(trace_) && to.Turn(trace_) < from.Turn(trace_)) continue;
    edges = route;
    break;
  }
  if (edges.IsExact(wanted)) return edges;
  if (points) return points;
  const Route nearest = router.NearestPoints(flow);
  return nearest ? nearest : edges;
}

Edge PerfettoFlows::EdgeOf(size_t flow, bool arriving) const {
  return arriving ? Edge::At(trace_, trace_.flows[flow].to, routes_[flow].to_ts)
                  : Edge::At(trace_, trace_.flows[flow].from, routes_[flow].from_ts);
}

bool PerfettoFlows::IsTie(size_t flow) const {
  const Route& route = routes_[flow];
  return route.way == Route::Way::kEdges && route.from_ts == route.to_ts &&
         EdgeOf(flow, false).timeline(trace_) != EdgeOf(flow, true).timeline(trace_);
}

// Gives the edges of the moments, each moment's together and in order.
std::vector<Edge> PerfettoFlows::HoldBackTies() {
  bool is_in_order = true;
  for (size_t flow = 0; flow < routes_.size(); ++flow) {
    if (!IsTie(flow)) continue;
    const TimelineId from = EdgeOf(flow, false).timeline(trace_);
    const TimelineId to = EdgeOf(flow, true).timeline(trace_);
    is_in_order = is_in_order && from < to;
    moments_.insert({{from, routes_[flow].to_ts}, {to, routes_[flow].to_ts}});
  }
  if (is_in_order) {
    moments_.clear();
    return {};
  }
  std::vector<Edge> edges;
  EdgeCursor cursor(trace_, {0, trace_.slices.size()});
  while (const std::optional<Edge> edge = cursor.Next()) {
    if (IsHeldBack(*edge)) edges.push_back(*edge);
  }
  return edges;
}

// A topological sort, in which an edge waits for the one before it in its moment and for the ties that arrive at it.
void PerfettoFlows::OrderCausesFirst(std::span<const Edge> edges, FlowRouter& router) {
  const auto follows = [&](size_t at) {
    return at > 0 && at < edges.size() && edges[at].ts(trace_) == edges[at - 1].ts(trace_) &&
           edges[at].timeline(trace_) == edges[at - 1].timeline(trace_);
  };
  absl::flat_hash_map<uint64_t, size_t> positions;
  std::vector<size_t> waits(edges.size());
  std::vector<size_t> ready;
  for (size_t at = 0; at < edges.size(); ++at) {
    positions[edges[at].key()] = at;
    waits[at] = follows(at) ? 1 : 0;
    ForEachAt(edges[at], true, [&](size_t flow) { waits[at] += IsTie(flow) ? 1 : 0; });
    if (waits[at] == 0) ready.push_back(at);
  }
  const auto release = [&](size_t at) {
    if (--waits[at] == 0) ready.push_back(at);
  };
  for (size_t first_waiting = 0; held_back_.size() < edges.size();) {
    if (ready.empty()) {  // A circle. The flows that hold up its first edge must go another way, if there is one.
      while (waits[first_waiting] == 0) ++first_waiting;
      ForEachAt(edges[first_waiting], true, [&](size_t flow) {
        if (!IsTie(flow) || waits[positions[EdgeOf(flow, false).key()]] == 0) return;
        routes_[flow] = router.NearestPoints(flow);
        release(first_waiting);
      });
    }
    const size_t at = ready.back();
    ready.pop_back();
    held_back_.push_back(edges[at]);
    if (follows(at + 1)) release(at + 1);
    ForEachAt(edges[at], false, [&](size_t flow) {
      if (IsTie(flow)) release(positions[EdgeOf(flow, true).key()]);
    });
  }
}

}  // namespace assay::convert
