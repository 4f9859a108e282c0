#pragma once

#include <absl/container/flat_hash_set.h>

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "base/row_groups.h"
#include "export/convert/flow_routes.h"

namespace assay::convert {

// Chooses a route for each flow in a Perfetto trace, where an edge may carry any number of them.
//
// Events of one time count in the order of the file, which goes timeline by timeline. So where flows that take no time
// run against that order, all edges of their moments are held back, to be written last and causes first.
class PerfettoFlows {
 public:
  PerfettoFlows(const Trace& trace, const Workers& workers);

  const Route& operator[](size_t flow) const { return routes_[flow]; }

  // Visits the flows that leave from this edge, or that arrive at it.
  template <class Visitor>
  void ForEachAt(Edge edge, bool arriving, const Visitor& visit) const {
    if (!leaving_) return;
    for (const uint32_t flow : (arriving ? *arriving_ : *leaving_)[edge.row]) {
      if (routes_[flow].way == Route::Way::kEdges && EdgeOf(flow, arriving).is_end == edge.is_end) visit(flow);
    }
  }

  bool IsHeldBack(Edge edge) const {
    return !moments_.empty() && moments_.contains({edge.timeline(trace_), edge.ts(trace_)});
  }
  std::span<const Edge> held_back() const { return held_back_; }

 private:
  Route Choose(size_t flow, FlowRouter& router) const;
  Edge EdgeOf(size_t flow, bool arriving) const;
  bool IsTie(size_t flow) const;
  std::vector<Edge> HoldBackTies();
  void OrderCausesFirst(std::span<const Edge> edges, FlowRouter& router);

  const Trace& trace_;
  std::vector<Route> routes_;
  std::optional<RowGroups> leaving_;  // By slice, if any flow goes by edges.
  std::optional<RowGroups> arriving_;
  absl::flat_hash_set<std::pair<TimelineId, int64_t>> moments_;
  std::vector<Edge> held_back_;
};

}  // namespace assay::convert
