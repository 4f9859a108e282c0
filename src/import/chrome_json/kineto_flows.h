#pragma once

#include "import/chrome_json/kineto_calls.h"

// The dependencies that follow from how CUDA and PyTorch work. They go to `Trace::implied_flows`.
namespace assay::chrome_json {

// Launches, and the waits of the host and of streams.
void AddStreamFlows(const KinetoCalls& calls, Trace& trace);

// PyTorch runs a backward pass on threads of its own, while the thread that asked for it waits unseen.
void AddAutogradFlows(Trace& trace);

}  // namespace assay::chrome_json
