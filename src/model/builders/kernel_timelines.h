#pragma once

#include "model/builders/trace_builder.h"

namespace assay {

// Shows the kernel's journal as any other trace is shown, and finishes the trace. Calls become slices, which last as
// long as they block; levels become counters, and what is sent and received a flow.
Trace FinishWithKernelTimelines(TraceBuilder&& builder);

}  // namespace assay
