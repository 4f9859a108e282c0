#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <cstdint>
#include <vector>

#include "export/convert/flow_routes.h"

namespace assay::convert {

// Chooses a route for each flow in Chrome JSON. Points come first, as every viewer draws them. Edges are scarce there:
// an event has one `bind_id`, and whoever takes that id in is linked to the last event that gave it out.
class JsonFlows {
 public:
  struct Binding {
    uint32_t id;
    bool is_in = false;
    bool is_out = false;
  };

  JsonFlows(const Trace& trace, const Workers& workers);

  const Route& operator[](size_t flow) const { return routes_[flow]; }
  // Null if the edge carries no flow.
  const Binding* Find(Edge edge) const;
  // Whether any end on it does.
  bool BindsEnds(TimelineId timeline) const { return with_bound_ends_.contains(timeline); }

 private:
  // The events of one id.
  struct Chain {
    Edge giver;   // The last that gives it out.
    Edge latest;  // The last that takes it in.
  };

  bool Bind(size_t flow, const Route& route);
  bool CanCarry(Edge edge) const;

  const Trace& trace_;
  std::vector<Route> routes_;
  absl::flat_hash_map<uint64_t, Binding> bindings_;
  std::vector<Chain> chains_;
  absl::flat_hash_set<TimelineId> with_bound_ends_;
};

}  // namespace assay::convert
