#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "assay/report.h"
#include "model/trace.h"

namespace assay {

struct ZoneGrowth {
  StringId name;
  Int128 self = 0;
  Int128 typical = 0;  // The median of that self time in frames of about the median length.
};

// For each of `hitches`, which are indexes into `frames`, the zones that took longer than usual, the most first.
// A frame's zones are those of its process, or of its thread if several threads of the process have frames.
std::vector<std::vector<ZoneGrowth>> ExplainHitches(const Trace& trace, std::span<const RenderFrame> frames,
                                                    std::span<const size_t> hitches, int64_t median, int64_t threshold);

}  // namespace assay
