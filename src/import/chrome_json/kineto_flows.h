#pragma once

#include "import/chrome_json/kineto_calls.h"

// The dependencies that follow from how CUDA and PyTorch work. They go to `Trace::implied_flows`.
namespace assay::chrome_json {

struct FlowLabels {
  LabelId launch;
  LabelId host_wait;
  LabelId stream_wait;
  LabelId guessed_host_wait;
  LabelId guessed_stream_wait;
  LabelId full_queue;
  LabelId backward_pass;
};

// Launches, and the waits of the host and of streams.
void AddStreamFlows(const KinetoCalls& calls, const FlowLabels& labels, Trace& trace);

// PyTorch runs a backward pass on threads of its own, while the thread that asked for it waits unseen.
void AddAutogradFlows(LabelId label, Trace& trace);

}  // namespace assay::chrome_json
