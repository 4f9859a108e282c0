#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

namespace assay::perf {

// A value that changes over time.
template <class T>
class History {
 public:
  bool empty() const { return changes_.empty(); }
  size_t size() const { return changes_.size(); }
  const T& first() const { return changes_.front().second; }
  T latest() const { return empty() ? T{} : changes_.back().second; }

  // In order of time.
  void Set(int64_t since, const T& value) {
    if (!empty() && changes_.back().first == since) changes_.pop_back();
    changes_.emplace_back(since, value);
  }

  // Null before the first change.
  const T* At(int64_t time) const {
    if (!empty() && changes_.back().first <= time) return &changes_.back().second;
    const auto next = std::partition_point(changes_.begin(), changes_.end(),
                                           [&](const auto& change) { return change.first <= time; });
    return next == changes_.begin() ? nullptr : &next[-1].second;
  }

 private:
  std::vector<std::pair<int64_t, T>> changes_;
};

}  // namespace assay::perf
