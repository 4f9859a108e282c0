#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "assay/report.h"
#include "base/memory.h"
#include "base/units.h"

namespace assay {

// Stacks, merged by name. Node 0 stands for everything, and a parent precedes its children.
// Names are views into the trace's dictionary or into `own_names`.
struct CallTree {
  using NodeId = uint32_t;

  struct Node {
    std::string_view name;
    NodeId parent = 0;
    uint32_t depth = 0;      // 1 for a root.
    uint32_t count = 0;      // Slices, or samples in and below this node.
    uint32_t own_count = 0;  // Slices, or samples in this node itself.
    uint32_t open = 0;       // Slices that never end.
    Int128 total = 0;
    Int128 self = 0;
  };

  // How a node's self differs from that in an earlier tree.
  struct Change {
    Int128 earlier_self = 0;
    bool is_real = false;
  };

  // Lists each node's children, in order of name. To be called when the nodes are complete.
  void LinkChildren();
  std::span<const NodeId> Children(NodeId node) const;

  // Marks the `limit` nodes with the largest totals. Their ancestors are among them.
  std::vector<bool> Heaviest(size_t limit) const;

  LargeVector<Node> nodes = {Node{}};
  std::string event;       // The kind of sample that the weights count. Empty if they are nanoseconds.
  std::string unit;        // Of the weights, such as "bytes". Empty for a plain count.
  bool is_summed = false;  // The counts are of records, each the sum of many samples.
  Int128 negative = 0;     // The sum of the weights that are below 0.
  Int128 left_out = 0;     // The sum of the negative stacks, if they are not kept.
  bool is_in_ticks = false;
  std::deque<std::string> own_names;

  std::vector<Change> changes;  // For each node, in the tree of a diff.

  std::vector<NodeId> children;
  std::vector<NodeId> first_child;  // Into `children`: for each node, and one more.
};

// "12.3 ms", "4.56 MB", "1,234 requests", "1,234".
inline std::string FormatWeight(Int128 weight, std::string_view unit) {
  if (unit == "nanoseconds") return FormatDuration(weight);
  if (unit == "bytes" && weight >= 0 && weight <= UINT64_MAX) return FormatBytes(static_cast<uint64_t>(weight));
  return FormatCount(weight) + (unit.empty() ? "" : " ") + std::string(unit);
}

}  // namespace assay
