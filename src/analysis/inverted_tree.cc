#include "analysis/inverted_tree.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <tuple>
#include <utility>

namespace assay {
namespace {

using NodeId = CallTree::NodeId;

// Makes the heaviest chains of callers first.
class Inverter {
 public:
  explicit Inverter(const CallTree& tree) : source_(tree) {}

  InvertedTree Invert(size_t limit) && {
    constexpr size_t kMostWork = 200'000'000;
    std::vector<Path> paths;
    for (NodeId node = 1; node < source_.nodes.size(); ++node) {
      if (source_.nodes[node].own_count > 0) paths.push_back({node, node});
    }
    inverted_.leaf_totals = {0};
    inverted_.tree.event = source_.event;
    inverted_.tree.nodes[0].total = source_.nodes[0].total;
    Offer(0, paths);

    for (size_t work = 0; !candidates_.empty() && inverted_.tree.nodes.size() <= limit && work < kMostWork;) {
      std::pop_heap(candidates_.begin(), candidates_.end());
      Candidate next = std::move(candidates_.back());
      candidates_.pop_back();
      work += next.paths.size();
      inverted_.tree.nodes.push_back(next.node);
      inverted_.leaf_totals.push_back(next.leaf_total);
      for (Path& path : next.paths) path.caller = source_.nodes[path.caller].parent;
      std::erase_if(next.paths, [](const Path& path) { return path.caller == 0; });
      Offer(static_cast<NodeId>(inverted_.tree.nodes.size() - 1), next.paths);
    }
    inverted_.is_whole = candidates_.empty();
    inverted_.tree.LinkChildren();
    return std::move(inverted_);
  }

 private:
  struct Path {
    NodeId leaf;
    NodeId caller;  // How far up it has been followed.
  };

  struct Candidate {
    CallTree::Node node;
    Int128 leaf_total = 0;
    std::vector<Path> paths;

    bool operator<(const Candidate& other) const {
      return std::tie(node.total, other.node.parent, other.node.name) <
             std::tie(other.node.total, node.parent, node.name);
    }
  };

  // Equal names are one string, so their addresses group them.
  void Offer(NodeId parent, std::span<const Path> paths) {
    absl::flat_hash_map<const char*, Candidate> by_name;
    for (const Path& path : paths) {
      const CallTree::Node& leaf = source_.nodes[path.leaf];
      const std::string_view name = source_.nodes[path.caller].name;
      Candidate& candidate = by_name[name.data()];
      candidate.node.name = name;
      candidate.node.total += leaf.self;
      candidate.node.count += leaf.own_count;
      candidate.node.open += leaf.open;
      candidate.leaf_total += leaf.total;
      candidate.paths.push_back(path);
    }
    for (auto& [name, candidate] : by_name) {
      candidate.node.parent = parent;
      candidate.node.depth = inverted_.tree.nodes[parent].depth + 1;
      candidates_.push_back(std::move(candidate));
      std::push_heap(candidates_.begin(), candidates_.end());
    }
  }

  const CallTree& source_;
  InvertedTree inverted_;
  std::vector<Candidate> candidates_;  // A heap.
};

}  // namespace

InvertedTree Invert(const CallTree& tree, size_t limit) { return Inverter(tree).Invert(limit); }

}  // namespace assay
