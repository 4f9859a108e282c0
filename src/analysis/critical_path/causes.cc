#include <fmt/core.h>

#include <algorithm>

#include "analysis/critical_path/path_source.h"
#include "base/row_groups.h"
#include "base/units.h"

namespace assay {
namespace {

// A node for each event, whose subject is its epoch. Epoch 0 is what comes before the first marker.
class Causes final : public PathSource {
 public:
  explicit Causes(const PathScope& scope)
      : scope_(scope),
        causality_(scope.trace.causality),
        first_label_(scope.names.Add(causality_.epochs.empty() ? "whole trace" : "before the first marker")) {
    WorkGraph::CheckSize(causality_.events.size(), causality_.causes.size());
    AddNodes();
    AddEdges();
  }

  const WorkGraph& graph() const override { return graph_; }
  LongestChains::Measure measure() const override { return LongestChains::Measure::kWork; }

  Subject Describe(NodeId node) const override {
    const CausalEvent& event = causality_.events[node.index];
    return {scope_.trace.dictionary[LabelId{event.label}].name, event.role == CausalEvent::Role::kWait, event.thread,
            causality_.slices[node.index], IsNode(event) ? std::optional(event.seq) : std::nullopt};
  }

  std::vector<PathWindow> Windows(const LongestChains& chains) const override {
    const auto& epochs = causality_.epochs;
    const TimeBounds bounds = scope_.trace.bounds;
    std::vector<PathWindow> windows = {{first_label_, bounds.start, bounds.end}};
    for (const Epoch& epoch : epochs) {
      windows.back().end = epoch.ts;
      windows.push_back({epoch.label, epoch.ts, bounds.end});
    }
    for (size_t row = 0; row < graph_.nodes.size(); ++row) {
      const CausalEvent& event = causality_.events[row];
      if (!IsNode(event) || !scope_.selection.Includes(event.thread)) continue;
      NodeId& last = windows[graph_.nodes[row].subject].last;
      const NodeId node = NodeId::At(row);
      if (!last || chains.IsLonger(node, last) ||
          (!chains.IsLonger(last, node) && event.seq > causality_.events[last.index].seq))
        last = node;
    }
    if (!windows.front().last) windows.erase(windows.begin());
    const TimeBounds wanted = scope_.selection.window();
    std::erase_if(windows, [&](const PathWindow& each) {
      const bool overlaps =
          scope_.selection.Holds(each.start) || (each.start < wanted.start && wanted.start < each.end);
      return !overlaps || !scope_.selection.Matches(each.label == first_label_ ? StringId{} : each.label);
    });
    return windows;
  }

  std::vector<std::string> Limits() const override {
    uint64_t weightless = 0;
    uint64_t estimated = 0;
    for (const CausalEvent& event : causality_.events) {
      const bool is_instant = event.shape == CausalEvent::Shape::kInstant;
      weightless += !is_instant && !IsNode(event) ? 1 : 0;
      estimated += is_instant && IsNode(event) && event.length > 0 ? 1 : 0;
    }
    std::vector<std::string> limits;
    if (estimated > 0)
      limits.push_back(
          fmt::format("weighs {} by stated cost, which may be an estimate", Counted(estimated, "instant")));
    if (weightless > 0) {
      limits.push_back(fmt::format("gives no weight to {}, open or of a kind that makes no node (see --via flows)",
                                   Counted(weightless, "span")));
    }
    return limits;
  }

 private:
  static constexpr size_t kNodesPerTask = 65536;

  static bool IsNode(const CausalEvent& event) {
    return event.role != CausalEvent::Role::kLink && event.shape != CausalEvent::Shape::kOpenSpan;
  }

  void AddNodes() {
    const auto& epochs = causality_.epochs;
    graph_.nodes = Column<WorkGraph::Node>(causality_.events.size());
    scope_.workers.ForEachRange(graph_.nodes.size(), kNodesPerTask, [&](size_t first, size_t last, size_t /*worker*/) {
      uint32_t epoch = 0;
      for (size_t row = first; row < last; ++row) {
        const CausalEvent& event = causality_.events[row];
        if ((epoch > 0 && event.ts < epochs[epoch - 1].ts) || (epoch < epochs.size() && event.ts >= epochs[epoch].ts))
          epoch = static_cast<uint32_t>(std::ranges::upper_bound(epochs, event.ts, {}, &Epoch::ts) - epochs.begin());
        graph_.nodes[row] = {event.ts, event.ts + (IsNode(event) ? event.length : 0), epoch};
      }
    });
  }

  void AddEdges() {
    const auto& causes = causality_.causes;
    const RowGroups by_effect(causes.size(), graph_.nodes.size(), [&](size_t row) {
      const auto [from, to] = causes[row];
      return graph_.nodes[from.event()].subject == graph_.nodes[to.event()].subject ? size_t{to.event()} : SIZE_MAX;
    });
    graph_.edges = Column<WorkGraph::Edge>(by_effect.size());
    scope_.workers.ForEachRange(graph_.nodes.size(), kNodesPerTask, [&](size_t first, size_t last, size_t /*worker*/) {
      for (size_t row = first; row < last; ++row) {
        size_t edge = by_effect.RowsBefore(row);
        WorkGraph::Node& node = graph_.nodes[row];
        node = WorkGraph::MakeNode(node.start, node.end, node.subject, edge, false);
        for (const uint32_t cause : by_effect[row]) graph_.edges[edge++] = {{causes[cause].from.event()}};
      }
    });
  }

  const PathScope& scope_;
  const Causality& causality_;
  StringId first_label_;
  WorkGraph graph_;
};

}  // namespace

std::unique_ptr<PathSource> CauseSource(const PathScope& scope) { return std::make_unique<Causes>(scope); }

}  // namespace assay
