#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/diff/judgement.h"
#include "analysis/diff/run_sums.h"
#include "model/call_tree.h"

namespace assay::diff {

// Over the runs of one side.
struct SideMeans {
  Int128 self = 0;
  Int128 total = 0;
  double count = 0;
  size_t runs_seen = 0;
  std::optional<Code> loss;
};

struct ComparedKey {
  KeyId key = 0;
  SideMeans base;
  SideMeans head;
  Change change = Change::kSame;
  std::optional<Judgement> judgement;  // If both sides have some self time.
};

struct Comparison {
  std::string obstacle;  // Why the sides cannot be compared. Empty if they can.
  std::vector<ComparedKey> keys;
  ComparedKey total;
  std::optional<Judgement> shared;
};

Comparison Compare(const RunSums& sums, double threshold);

Report ReportDiff(const RunSums& sums, const DiffOptions& options);
// The head's tree, with the change of each node. The sums must be by path, and outlive it.
CallTree ChangeTree(const RunSums& sums, double threshold);

}  // namespace assay::diff
