#include "analysis/critical_path/work_graph.h"

#include <fmt/core.h>

#include <algorithm>

#include "assay/error.h"

namespace assay {

void WorkGraph::CheckSize(size_t nodes, size_t edges) {
  if (nodes > kMostRows || edges > kMostEdges) {
    throw Error(fmt::format("the limits for a critical path are {} stretches of work and {} dependencies", kMostRows,
                            kMostEdges));
  }
}

LongestChains::LongestChains(const WorkGraph& graph, Measure measure)
    : graph_(graph), choices_(graph.nodes.size()), work_(measure == Measure::kWork ? graph.nodes.size() : 0) {
  std::ranges::fill(choices_, kUnvisited);
  constexpr size_t kPrefetchedEdges = 16;
  LargeVector<Visit> waiting;
  for (size_t root = 0; root < graph.nodes.size(); ++root) {
    if (const size_t ahead = graph.nodes[root].first_edge + kPrefetchedEdges; ahead < graph.edges.size())
      __builtin_prefetch(&graph.nodes[graph.edges[ahead].from.index].end);
    if (choices_[root] != kUnvisited) continue;
    for (Visit visit = Open(NodeId::At(root));;) {
      if (const NodeId needed = Advance(visit)) {
        waiting.push_back(visit);
        visit = Open(needed);
      } else if (waiting.empty()) {
        break;
      } else {
        visit = waiting.back();
        waiting.pop_back();
      }
    }
  }
}

inline LongestChains::Visit LongestChains::Open(NodeId node) {
  choices_[node.index] = kOpen;
  const WorkGraph::Node& entry = graph_.nodes[node.index];
  return {node, entry.follows != 0 ? kPrevious : uint32_t{entry.first_edge}};
}

inline NodeId LongestChains::Advance(Visit& visit) {
  const WorkGraph::Node& node = graph_.nodes[visit.node.index];
  const RowRange edges = graph_.EdgesOf(visit.node.index);
  for (; visit.next != edges.last; visit.next = visit.next == kPrevious ? uint32_t{node.first_edge} : visit.next + 1) {
    const NodeId from = Dependency(visit.node, visit.next).from;
    // In elapsed time a length is known outright, and only what takes no time can be part of a cycle.
    if (!work_.empty() || graph_.nodes[from.index].end == node.end) {
      if (choices_[from.index] == kUnvisited) return from;
      if (choices_[from.index] == kOpen) {
        cycles_.push_back({from, visit.node});
        continue;
      }
    }
    if (visit.best == kNothing || IsLonger(from, Dependency(visit.node, visit.best).from)) visit.best = visit.next;
  }
  choices_[visit.node.index] = visit.best;
  if (!work_.empty()) {
    const uint64_t before = visit.best == kNothing ? 0 : work_[Before(visit.node).from.index];
    uint64_t& work = work_[visit.node.index];
    if (__builtin_add_overflow(before, static_cast<uint64_t>(node.end - node.start), &work)) work = UINT64_MAX;
  }
  return {};
}

}  // namespace assay
