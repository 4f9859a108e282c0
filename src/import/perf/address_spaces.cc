#include "import/perf/address_spaces.h"

#include <absl/hash/hash.h>

namespace assay::perf {

SpaceId AddressSpaces::Add(const Node& node) {
  nodes_.push_back(node);
  return SpaceId::At(nodes_.size() - 1);
}

// Priorities do not depend on the input, so neither does the depth of the recursion below.
SpaceId AddressSpaces::Boundary(uint64_t start, const Map& map) {
  return Add({start, map.shift, map.file, static_cast<uint32_t>(absl::HashOf(nodes_.size()))});
}

SpaceId AddressSpaces::Writable(SpaceId node) { return node.index < shared_ ? Add(Node(nodes_[node.index])) : node; }

std::pair<SpaceId, SpaceId> AddressSpaces::Split(SpaceId tree, uint64_t address) {
  if (!tree) return {};
  tree = Writable(tree);
  if (nodes_[tree.index].start < address) {
    const auto [low, high] = Split(nodes_[tree.index].right, address);
    nodes_[tree.index].right = low;
    return {tree, high};
  }
  const auto [low, high] = Split(nodes_[tree.index].left, address);
  nodes_[tree.index].left = high;
  return {low, tree};
}

SpaceId AddressSpaces::Join(SpaceId low, SpaceId high) {
  if (!low || !high) return low ? low : high;
  if (nodes_[low.index].priority > nodes_[high.index].priority) {
    low = Writable(low);
    const SpaceId right = Join(nodes_[low.index].right, high);
    nodes_[low.index].right = right;
    return low;
  }
  high = Writable(high);
  const SpaceId left = Join(low, nodes_[high.index].left);
  nodes_[high.index].left = left;
  return high;
}

SpaceId AddressSpaces::With(SpaceId space, const Map& map) {
  // Data where there was no code, and a JIT's change of protection, are most maps and change nothing.
  const Map present = Find(space, map.start);
  if (map.start >= map.end || (present.end >= map.end && present.file == map.file && present.shift == map.shift))
    return space;

  shared_ = nodes_.size();
  const Map after = Find(space, map.end);
  const auto [low, rest] = Split(space, map.start);
  SpaceId high = Split(rest, map.end).second;
  if (after.start != map.end) high = Join(Boundary(map.end, after), high);
  return Join(Join(low, Boundary(map.start, map)), high);
}

Map AddressSpaces::Find(SpaceId space, uint64_t address) const {
  Map found = {.end = UINT64_MAX};
  while (space) {
    const Node& node = nodes_[space.index];
    if (node.start <= address) {
      found = {node.start, found.end, node.shift, node.file};
      space = node.right;
    } else {
      found.end = node.start;
      space = node.left;
    }
  }
  return found;
}

}  // namespace assay::perf
