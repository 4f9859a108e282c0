#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "analysis/diff/statistics.h"

namespace assay::diff {

// In the order of the report.
enum class Change : uint8_t { kSlower, kAdded, kFaster, kRemoved, kUncertain, kSame };

// A change on the logarithmic scale, with its interval.
struct Judgement {
  Change change = Change::kSame;
  double shift = 0;
  double margin = 0;
  bool is_shared = false;   // It changed with most others, and no more than they did.
  bool is_typical = false;  // The shift is of the typical call, times the number of calls, rather than of their sum.
};

struct Judgements {
  std::vector<Judgement> names;
  std::optional<Judgement> shared;
  Judgement total;
};

// `typical` is empty, or has a series for each of `sums`. All the tests together raise a false alarm less than once
// in 100 times.
Judgements JudgeChanges(std::span<const Series> sums, std::span<const Series> typical, const Series& total,
                        size_t base_runs, double threshold);

}  // namespace assay::diff
