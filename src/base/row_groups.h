#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "base/memory.h"

namespace assay {

// Row numbers by group, each group's in rising order: a counting sort.
class RowGroups {
 public:
  // `group_of` is called twice for a row. It leaves the row out by giving `groups` or more.
  template <class GroupOf>
  RowGroups(size_t rows, size_t groups, const GroupOf& group_of) : bounds_(groups + 1) {
    for (size_t row = 0; row < rows; ++row) {
      if (const size_t group = group_of(row); group < groups) ++bounds_[group];
    }
    std::inclusive_scan(bounds_.begin(), bounds_.end(), bounds_.begin());
    rows_ = Column<uint32_t>(bounds_.back());
    for (size_t row = rows; row-- > 0;) {
      if (const size_t group = group_of(row); group < groups) rows_[--bounds_[group]] = static_cast<uint32_t>(row);
    }
  }

  std::span<const uint32_t> operator[](size_t group) const {
    return {rows_.begin() + bounds_[group], rows_.begin() + bounds_[group + 1]};
  }
  // The rows in all earlier groups.
  uint32_t RowsBefore(size_t group) const { return bounds_[group]; }
  size_t size() const { return rows_.size(); }

 private:
  std::vector<uint32_t> bounds_;
  Column<uint32_t> rows_;
};

}  // namespace assay
