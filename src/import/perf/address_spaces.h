#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "import/perf/mapped_files.h"

namespace assay::perf {

// One address space at one moment. It never changes, so it can key a cache. The empty id has no maps.
using SpaceId = Id<struct SpaceTag>;

// Every state of every address space. They are search trees that share all but the path to each change, so a fork
// costs nothing, a new map costs log n, and a sample can be resolved at any time, in any order and on any thread.
class AddressSpaces {
 public:
  // The new map replaces whatever it overlaps. One with no file leaves a hole.
  SpaceId With(SpaceId space, const Map& map);

  // The stretch around `address` that is one map, or one hole.
  Map Find(SpaceId space, uint64_t address) const;

 private:
  // From `start` to the next node's, addresses belong to `file`. The tree is a treap.
  struct Node {
    uint64_t start;
    uint64_t shift;
    FileId file;
    uint32_t priority;
    SpaceId left;
    SpaceId right;
  };

  SpaceId Add(const Node& node);
  SpaceId Boundary(uint64_t start, const Map& map);
  // Into the nodes that start below `address`, and the rest.
  std::pair<SpaceId, SpaceId> Split(SpaceId tree, uint64_t address);
  SpaceId Join(SpaceId low, SpaceId high);
  SpaceId Writable(SpaceId node);

  std::vector<Node> nodes_;
  size_t shared_ = 0;  // Nodes below this belong to spaces that have been handed out.
};

}  // namespace assay::perf
