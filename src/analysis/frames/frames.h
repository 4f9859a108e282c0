#pragma once

#include <cstdint>

#include "assay/frames.h"
#include "assay/report.h"
#include "model/trace.h"

namespace assay {

Report Frames(const Trace& trace, const FramesOptions& options);
Report Draws(const Trace& trace, const DrawsOptions& options);
// Throws Error if the trace has draws, but not this one.
Report DrawAt(const Trace& trace, uint64_t ordinal);
Report DigestDraws(const Trace& trace, const ReplayOptions& options);
Report CompareDraws(const Trace& a, const Trace& b, const ReplayOptions& options);

}  // namespace assay
