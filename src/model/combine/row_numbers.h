#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "model/combine/combine.h"

namespace assay {

// Where each row of each part goes in their combination.
class RowNumbers {
 public:
  static constexpr uint32_t kLeftOut = UINT32_MAX;

  // Throws Error if a table would have too many rows.
  explicit RowNumbers(std::span<const TracePart> parts);

  std::span<const uint32_t> Of(size_t part, schema::TableId table) const { return numbers_[part][Index(table)]; }
  size_t Count(schema::TableId table) const { return counts_[Index(table)]; }
  // For each timeline of the result.
  std::span<const RowRange> timeline_rows() const { return timeline_rows_; }

 private:
  static size_t Index(schema::TableId table) { return static_cast<size_t>(table); }

  bool Keeps(size_t part, const schema::ModelTable& table, size_t row) const;
  uint32_t Take(schema::TableId table);
  void NumberInTurn(const schema::ModelTable& table);
  void NumberByTime(const schema::ModelTable& table);
  void NumberByTimeline(const schema::ModelTable& table);

  std::span<const TracePart> parts_;
  std::vector<std::array<LargeVector<uint32_t>, schema::kTableCount>> numbers_;
  std::array<size_t, schema::kTableCount> counts_{};
  std::vector<RowRange> timeline_rows_;
};

// A start and a duration, cut to a part's window.
std::pair<int64_t, int64_t> Clip(int64_t ts, int64_t dur, const TracePart& part);

}  // namespace assay
