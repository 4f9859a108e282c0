#pragma once

#include <cstdint>
#include <vector>

#include "analysis/selection.h"

namespace assay {

struct SelectedFrames {
  std::vector<RenderFrame> frames;  // By process, and then in order.
  bool are_slices = false;
  uint64_t open_slices = 0;  // Left out.
};

// The capture's own frames, or those that the selection's names make: each outermost slice, or if all are instants, the
// time from each to the next. A frame must lie wholly in the window.
SelectedFrames SelectFrames(const Selection& selection);

}  // namespace assay
