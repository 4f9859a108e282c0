#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <cstdint>

#include "base/memory.h"

namespace assay {

// The children of each node of a growing tree, by key. Building trees of stacks is bound by cache misses, and most
// nodes have few children, so the first few lie in a table by parent, where a new path touches only its end.
class ChildIndex {
 public:
  static constexpr uint32_t kAbsent = UINT32_MAX;

  // The caller replaces kAbsent with the new child, before the next call. Parents are small numbers.
  uint32_t& At(uint32_t parent, uint32_t key) {
    if (parent >= near_.size()) near_.resize(parent + size_t{1});
    for (Entry& entry : near_[parent]) {
      if (entry.child == kAbsent) entry.key = key;
      if (entry.key == key) return entry.child;
    }
    return far_.try_emplace(uint64_t{parent} << 32 | key, kAbsent).first->second;
  }

 private:
  struct Entry {
    uint32_t key = 0;
    uint32_t child = kAbsent;
  };

  LargeVector<std::array<Entry, 4>> near_;
  absl::flat_hash_map<uint64_t, uint32_t> far_;
};

}  // namespace assay
