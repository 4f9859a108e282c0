#include <algorithm>

#include "analysis/analyses.h"

namespace assay {

Holdings ListHoldings(const Trace& trace) {
  const bool has_wakeups =
      std::ranges::any_of(trace.thread_states, [](const ThreadState& each) { return static_cast<bool>(each.waker); });
  return {.name = trace.source.name,
          .start_ns = trace.bounds.empty() ? std::nullopt : std::optional(trace.bounds.start),
          .end_ns = trace.bounds.empty() ? std::nullopt : std::optional(trace.bounds.end),
          .slices = trace.slices.size() > 0,
          .samples = !trace.samples.empty(),
          .scheduling = !trace.sched.empty(),
          .dependencies = has_wakeups || !trace.flows.empty() || trace.pending_links || !trace.implied_flows.empty() ||
                          !trace.causality.causes.empty(),
          .gpu_work = trace.source.has_gpu_work,
          .frames = !trace.graphics.frames.empty(),
          .draws = !trace.graphics.draws.empty(),
          .hardware_traces = !trace.aux_streams.empty(),
          .journal = !trace.log.empty() || !trace.kernel.events.empty(),
          .counts_inlined_frames = CountsInlinedFrames(trace)};
}

}  // namespace assay
