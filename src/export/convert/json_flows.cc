#include "export/convert/json_flows.h"

#include <algorithm>

#include "base/run_sort.h"

namespace assay::convert {

JsonFlows::JsonFlows(const Trace& trace, const Workers& workers) : trace_(trace), routes_(trace.flows.size()) {
  FlowRouter router(trace, workers);
  std::vector<uint32_t> rest;
  for (uint32_t flow = 0; flow < routes_.size(); ++flow) {
    routes_[flow] = router.ExactPoints(flow);
    if (!routes_[flow]) rest.push_back(flow);
  }
  // A chain can only grow at its end.
  const auto arrival = [&](uint32_t index) {
    const Flow& flow = trace.flows[index];
    return std::pair(flow.to_ts, Edge{flow.to.index, flow.to_ts == trace.slices.end(flow.to.index)}.Turn(trace));
  };
  RunSort<uint32_t>(rest, [&](uint32_t a, uint32_t b) { return arrival(a) < arrival(b); });

  std::erase_if(rest, [&](uint32_t index) {
    const Flow& flow = trace.flows[index];
    const auto edges = router.Edges(index);
    if (IsBare(trace, flow) && !edges.empty() && edges[0].IsExact(flow) && Bind(index, edges[0])) return true;
    routes_[index] = router.NearestPoints(index);
    return static_cast<bool>(routes_[index]);
  });
  for (const uint32_t flow : rest) {
    for (const Route& route : router.Edges(flow)) {
      if (Bind(flow, route)) break;
    }
  }
}

const JsonFlows::Binding* JsonFlows::Find(Edge edge) const {
  if (bindings_.empty()) return nullptr;
  const auto found = bindings_.find(edge.key());
  return found == bindings_.end() ? nullptr : &found->second;
}

// A thread's begins and ends pair as a stack, so only one of its tracks can be written with them.
bool JsonFlows::CanCarry(Edge edge) const {
  const TrackId track = trace_.slices.track[edge.row];
  return !edge.is_end || trace_.tracks[track.index].lane == 0 || trace_.TimelineOf(track).kind != TimelineKind::kThread;
}

bool JsonFlows::Bind(size_t flow, const Route& route) {
  const Edge from = Edge::At(trace_, trace_.flows[flow].from, route.from_ts);
  const Edge to = Edge::At(trace_, trace_.flows[flow].to, route.to_ts);
  if (from.key() == to.key() || !CanCarry(from) || !CanCarry(to) || Find(to) != nullptr) return false;
  if (const Binding* const known = Find(from)) {
    // If an event were made to pass its id on, it would come between the giver and any later taker.
    const Chain& chain = chains_[known->id];
    if ((known->is_out ? chain.giver : chain.latest).key() != from.key()) return false;
    if (known->is_in && to.Turn(trace_) < from.Turn(trace_)) return false;
  } else {
    bindings_[from.key()] = {static_cast<uint32_t>(chains_.size())};
    chains_.push_back({from, to});
  }
  bindings_[from.key()].is_out = true;
  const uint32_t id = bindings_[from.key()].id;
  bindings_[to.key()] = {.id = id, .is_in = true};
  Chain& chain = chains_[id];
  chain = {from, chain.latest.Turn(trace_) < to.Turn(trace_) ? to : chain.latest};
  for (const Edge edge : {from, to}) {
    if (edge.is_end) with_bound_ends_.insert(edge.timeline(trace_));
  }
  routes_[flow] = route;
  return true;
}

}  // namespace assay::convert
