#pragma once

#include <span>
#include <vector>

#include "assay/options.h"
#include "base/workers.h"
#include "model/trace.h"

namespace assay {

// One trace, without a name, of at least one. Throws Error if they cannot be merged.
Trace Merge(std::vector<Trace> traces, std::span<const TimeOffset> offsets, const Workers& workers);

}  // namespace assay
