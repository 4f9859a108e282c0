#pragma once

#include <span>

#include "assay/options.h"
#include "model/trace.h"

namespace assay {

struct Alignment {
  std::optional<int64_t> clock_offset_ns;  // Of the merged trace, as are the next.
  MachineClocks clocks;
};

// Sets each input's `shift_ns` and `aligned_by`. The first that has times and no offset keeps its times. Throws Error
// if an offset fits no input.
Alignment Align(std::span<const Trace> traces, std::span<const TimeOffset> offsets, std::span<MergedInput> inputs);

}  // namespace assay
