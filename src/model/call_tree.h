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

  // Lists each node's children, in order of name. To be called when the nodes are complete.
  void LinkChildren();
  std::span<const NodeId> Children(NodeId node) const;

  // Marks the `limit` nodes with the largest totals. Their ancestors are among them.
  std::vector<bool> Heaviest(size_t limit) const;

  LargeVector<Node> nodes = {Node{}};
  std::string event;  // The kind of sample that the weights count. Empty if they are nanoseconds.
  bool is_in_ticks = false;
  std::deque<std::string> own_names;

  std::vector<NodeId> children;
  std::vector<NodeId> first_child;  // Into `children`: for each node, and one more.
};

}  // namespace assay
