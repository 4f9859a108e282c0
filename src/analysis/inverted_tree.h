#pragma once

#include <cstddef>
#include <vector>

#include "model/call_tree.h"

namespace assay {

struct InvertedTree {
  // Roots are the names that have self time, and children are callers. A node's `total` is the self time that was
  // reached through its chain of callers, so that it ranks and adds up as in any tree.
  CallTree tree;
  std::vector<Int128> leaf_totals;  // For each node: the total time of the same slices.
  bool is_whole = true;
};

// An inverted tree can have nodes × depth nodes, so only the heaviest `limit` are made. It refers to `tree`'s names.
InvertedTree Invert(const CallTree& tree, size_t limit);

}  // namespace assay
