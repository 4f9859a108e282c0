#pragma once

#include "analysis/selection.h"
#include "model/call_tree.h"

namespace assay {

struct MergeOptions {
  Weight weight = Weight::kPeriod;
  bool by_thread = false;
  bool inlined_frames = true;
  bool keeps_negative = true;  // Stacks whose weights add up to less than 0.
};

// The selected slices or samples as one tree. With name patterns, its roots are the outermost matches.
CallTree MergeStacks(const Selection& selection, const MergeOptions& options);

}  // namespace assay
