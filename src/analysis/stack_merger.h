#pragma once

#include "analysis/selection.h"
#include "model/call_tree.h"

namespace assay {

struct MergeOptions {
  Weight weight = Weight::kPeriod;
  bool by_thread = false;
  bool inlined_frames = true;
};

// The selected slices or samples as one tree. With name patterns, its roots are the outermost matches.
CallTree MergeStacks(const Selection& selection, const MergeOptions& options);

}  // namespace assay
