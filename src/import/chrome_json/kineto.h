#pragma once

#include <span>

#include "import/chrome_json/kineto_record.h"
#include "model/trace.h"

namespace assay::chrome_json {

bool HasKernels(const Trace& trace);

// Fills `Trace::gpu` and `Trace::implied_flows`. The records are in the order of the input, and the trace has its
// slices' origins.
void LinkKineto(std::span<const KinetoRecord> records, Trace& trace);

}  // namespace assay::chrome_json
