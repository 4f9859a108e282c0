#include "analysis/critical_path/work_graph.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include "support.h"

namespace assay::test {
namespace {

using Measure = LongestChains::Measure;
using Arcs = std::set<std::pair<uint32_t, uint32_t>>;  // From a dependency to what needs it.

// The nodes all start at 0, so only their lengths tell them apart.
WorkGraph GraphOf(std::span<const int64_t> lengths, const Arcs& arcs) {
  std::vector<WorkGraph::Edge> edges;
  WorkGraph graph = {Column<WorkGraph::Node>(lengths.size())};
  for (uint32_t node = 0; node < lengths.size(); ++node) {
    graph.nodes[node] = WorkGraph::MakeNode(0, lengths[node], node, edges.size(), arcs.contains({node - 1, node}));
    for (const auto& [from, to] : arcs) {
      if (to == node && from + 1 != node) edges.push_back({{from}});
    }
  }
  graph.edges = Column<WorkGraph::Edge>(edges.size());
  std::ranges::copy(edges, graph.edges.begin());
  return graph;
}

// Tries every chain. Empty if one of them meets a node twice.
std::optional<std::vector<int64_t>> HeaviestByTrying(std::span<const int64_t> lengths, const Arcs& arcs) {
  std::vector<int64_t> heaviest(lengths.size());
  std::vector<std::vector<uint32_t>> chains;
  for (uint32_t node = 0; node < lengths.size(); ++node) chains.push_back({node});
  while (!chains.empty()) {
    const std::vector<uint32_t> chain = std::move(chains.back());
    chains.pop_back();
    int64_t weight = 0;
    for (const uint32_t node : chain) weight += lengths[node];
    heaviest[chain.back()] = std::max(heaviest[chain.back()], weight);
    for (const auto& [from, to] : arcs) {
      if (from != chain.back()) continue;
      if (std::ranges::count(chain, to) > 0) return std::nullopt;
      chains.emplace_back(chain).push_back(to);
    }
  }
  return heaviest;
}

// A third of them may have cycles. The others have their nodes in no topological order.
std::pair<std::vector<int64_t>, Arcs> RandomGraph(Random& random) {
  std::vector<int64_t> lengths(1 + random.Below(9));
  std::vector<size_t> ranks(lengths.size());
  std::ranges::generate(lengths, [&] { return static_cast<int64_t>(random.Below(20)); });
  std::ranges::generate(ranks, [&] { return random.Below(100); });
  const bool allows_cycles = random.OneIn(3);
  Arcs arcs;
  for (size_t tries = random.Below(4 * lengths.size()); tries > 0; --tries) {
    const auto from = static_cast<uint32_t>(random.Below(lengths.size()));
    const auto to = static_cast<uint32_t>(random.Below(lengths.size()));
    if (allows_cycles || ranks[from] < ranks[to]) arcs.insert({from, to});
  }
  return {lengths, arcs};
}

TEST(LongestChains, AgreeWithTryingEveryChain) {
  Random random(1);
  int cyclic = 0;
  for (int round = 0; round < 2000; ++round) {
    auto [lengths, arcs] = RandomGraph(random);
    const WorkGraph graph = GraphOf(lengths, arcs);
    const LongestChains chains(graph, Measure::kWork);
    ASSERT_EQ(chains.cycles().empty(), HeaviestByTrying(lengths, arcs).has_value()) << round;
    cyclic += chains.cycles().empty() ? 0 : 1;
    for (const auto& [from, to] : chains.cycles()) ASSERT_EQ(arcs.erase({from.index, to.index}), 1) << round;

    std::vector<int64_t> claimed(lengths.size());
    std::vector<int64_t> walked(lengths.size());
    for (uint32_t last = 0; last < lengths.size(); ++last) {
      claimed[last] = static_cast<int64_t>(chains.WorkUpTo({last}));
      for (NodeId node = {last}; node; node = chains.Before(node).from) {
        walked[last] += lengths[node.index];
        const NodeId before = chains.Before(node).from;
        ASSERT_TRUE(!before || arcs.contains({before.index, node.index})) << round;
      }
    }
    ASSERT_EQ(claimed, HeaviestByTrying(lengths, arcs)) << round;
    ASSERT_EQ(walked, claimed) << round;
  }
  EXPECT_GT(cyclic, 100);
}

TEST(LongestChains, InElapsedTimeFollowWhatEndedLast) {
  WorkGraph graph = GraphOf(std::vector<int64_t>{50, 0, 0, 0}, {{0, 3}, {1, 3}});
  graph.nodes[1].start = 55;
  graph.nodes[1].end = 60;
  graph.nodes[3].start = graph.nodes[3].end = 70;
  EXPECT_EQ(LongestChains(graph, Measure::kElapsed).Before({3}).from.index, 1);
  EXPECT_EQ(LongestChains(graph, Measure::kWork).Before({3}).from.index, 0);
}

TEST(LongestChains, NeedNoStackForADeepGraph) {
  constexpr uint32_t kDepth = 1'000'000;
  WorkGraph graph = {Column<WorkGraph::Node>(kDepth), Column<WorkGraph::Edge>(kDepth - 1)};
  for (uint32_t node = 0; node < kDepth; ++node) {
    graph.nodes[node] = WorkGraph::MakeNode(0, 1, node, node, false);
    if (node + 1 < kDepth) graph.edges[node] = {{node + 1}};
  }
  EXPECT_EQ(LongestChains(graph, Measure::kWork).WorkUpTo({0}), kDepth);
}

}  // namespace
}  // namespace assay::test
