#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/memory.h"
#include "model/ids.h"

namespace assay {

using NodeId = Id<struct NodeTag>;

// Stretches of time, and which must end before another can start. It knows nothing of traces.
struct WorkGraph {
  struct Node {
    int64_t start;
    int64_t end;
    uint32_t subject;  // The builder's own.
    // Its edges run from here to those of the next node.
    uint32_t first_edge : 31;
    // It depends on the node before it too. That is the usual dependency, and so has no edge.
    uint32_t follows : 1;
  };
  struct Edge {
    NodeId from;
    StringId reason;
  };

  static constexpr size_t kMostEdges = 0x7fffffff;

  // Throws Error past the limits.
  static void CheckSize(size_t nodes, size_t edges);
  static Node MakeNode(int64_t start, int64_t end, uint32_t subject, size_t first_edge, bool follows) {
    return {start, end, subject, static_cast<uint32_t>(first_edge) & 0x7fffffffU, follows ? 1U : 0U};
  }

  RowRange EdgesOf(size_t node) const {
    return {nodes[node].first_edge, node + 1 < nodes.size() ? nodes[node + 1].first_edge : edges.size()};
  }

  Column<Node> nodes;
  Column<Edge> edges;
};

// For every node, the longest chain that ends in it. Takes linear time, and no recursion.
class LongestChains {
 public:
  enum class Measure : uint8_t {
    kWork,  // The lengths of its nodes.
    // Time, gaps and all. A chain is then as long as its end is late, so a node goes on from the dependency that ended
    // last: the one that it was waiting for. None may end after the node starts.
    kElapsed,
  };

  // An edge that would close a cycle, and is not followed.
  struct Cycle {
    NodeId from;
    NodeId to;
  };

  LongestChains(const WorkGraph& graph, Measure measure);

  // Of two that are equally long, the one that ends later.
  bool IsLonger(NodeId a, NodeId b) const {
    const int64_t a_end = graph_.nodes[a.index].end;
    const int64_t b_end = graph_.nodes[b.index].end;
    return work_.empty() || work_[a.index] == work_[b.index] ? a_end > b_end : work_[a.index] > work_[b.index];
  }

  // Only when work is measured.
  uint64_t WorkUpTo(NodeId node) const { return work_[node.index]; }

  // The node before this one in its chain; none at the chain's start. Only an edge has a reason.
  WorkGraph::Edge Before(NodeId node) const { return Dependency(node, choices_[node.index]); }

  std::span<const Cycle> cycles() const { return cycles_; }

 private:
  // A choice is an edge, or one of these.
  static constexpr uint32_t kPrevious = UINT32_MAX;
  static constexpr uint32_t kNothing = UINT32_MAX - 1;
  static constexpr uint32_t kOpen = UINT32_MAX - 2;
  static constexpr uint32_t kUnvisited = UINT32_MAX - 3;

  struct Visit {
    NodeId node;
    uint32_t next;  // The dependency to look at.
    uint32_t best = kNothing;
  };

  WorkGraph::Edge Dependency(NodeId node, uint32_t choice) const {
    if (choice == kNothing) return {};
    return choice == kPrevious ? WorkGraph::Edge{{node.index - 1}} : graph_.edges[choice];
  }
  Visit Open(NodeId node);
  // Gives a dependency that must be settled first, if there is one. Otherwise it has settled this node.
  NodeId Advance(Visit& visit);

  const WorkGraph& graph_;
  Column<uint32_t> choices_;
  Column<uint64_t> work_;  // Empty for elapsed time.
  std::vector<Cycle> cycles_;
};

}  // namespace assay
