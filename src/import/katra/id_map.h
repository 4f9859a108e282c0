#pragma once

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cstdint>

#include "base/memory.h"

namespace assay::katra {

// A map from ids that mostly count up from somewhere. Those near the first are in an array, where a hash table would
// miss the cache for each. An absent id has the value 0.
template <class T>
class IdMap {
 public:
  // The array spans twice this many ids.
  explicit IdMap(size_t expected) : span_(2 * expected + kSlack) {}

  T& operator[](uint64_t id) {
    if (near_.empty()) {
      base_ = id - std::min<uint64_t>(id, kSlack);
      near_.reserve(span_);  // Pages are only touched as the array grows.
      near_.resize(1);
    }
    const uint64_t index = id - base_;
    if (index >= span_) return far_[id];
    if (index >= near_.size()) near_.resize(std::min<uint64_t>(index + kSlack, span_));
    return near_[index];
  }

  T Find(uint64_t id) const {
    if (id - base_ < near_.size()) return near_[id - base_];
    const auto found = far_.find(id);
    return found == far_.end() ? T{} : found->second;
  }

 private:
  static constexpr size_t kSlack = 4096;

  size_t span_;
  uint64_t base_ = 0;
  LargeVector<T> near_;
  absl::flat_hash_map<uint64_t, T> far_;
};

}  // namespace assay::katra
