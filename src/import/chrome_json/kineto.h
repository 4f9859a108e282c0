#pragma once

#include "import/chrome_json/kineto_record.h"
#include "model/trace.h"

namespace assay::chrome_json {

bool HasKernels(const Trace& trace);

// Sets `Trace::pending_links`. The records are in the order of the input, and the trace has its
// slices' origins.
void LinkKineto(LargeVector<KinetoRecord> records, Trace& trace);

}  // namespace assay::chrome_json
