#include "model/call_tree.h"

#include <algorithm>
#include <numeric>
#include <queue>

namespace assay {

void CallTree::LinkChildren() {
  first_child.assign(nodes.size() + 1, 0);
  for (size_t node = 1; node < nodes.size(); ++node) ++first_child[nodes[node].parent];
  std::inclusive_scan(first_child.begin(), first_child.end(), first_child.begin());
  children.resize(nodes.size() - 1);
  for (size_t node = nodes.size() - 1; node > 0; --node)
    children[--first_child[nodes[node].parent]] = static_cast<NodeId>(node);
  for (size_t node = 0; node < nodes.size(); ++node) {
    std::sort(children.begin() + first_child[node], children.begin() + first_child[node + 1], [&](NodeId a, NodeId b) {
      return nodes[a].name != nodes[b].name ? nodes[a].name < nodes[b].name : a < b;
    });
  }
}

std::span<const CallTree::NodeId> CallTree::Children(NodeId node) const {
  return {children.data() + first_child[node], children.data() + first_child[node + 1]};
}

std::vector<bool> CallTree::Heaviest(size_t limit) const {
  std::vector<bool> kept(nodes.size(), limit >= nodes.size() - 1);
  if (kept.front()) return kept;
  const auto lighter = [&](NodeId a, NodeId b) {
    return nodes[a].total != nodes[b].total ? nodes[a].total < nodes[b].total : a > b;
  };
  std::priority_queue<NodeId, std::vector<NodeId>, decltype(lighter)> reachable(lighter, {0});
  for (size_t taken = 0; taken <= limit; ++taken) {
    const NodeId node = reachable.top();
    reachable.pop();
    kept[node] = true;
    for (const NodeId child : Children(node)) reachable.push(child);
  }
  return kept;
}

}  // namespace assay
