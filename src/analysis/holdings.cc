#include <algorithm>

#include "analysis/analyses.h"

namespace assay {

bool HasDependencies(const Trace& trace, Dependencies via) {
  if (via == Dependencies::kCauses) return !trace.causality.causes.empty();
  if (via == Dependencies::kFlows) return !trace.flows.empty() || !trace.implied_flows.empty();
  return std::ranges::any_of(trace.thread_states,
                             [](const ThreadState& each) { return static_cast<bool>(each.waker); });
}

Holdings ListHoldings(const Trace& trace) {
  using enum Dependencies;
  const auto has = [&](Dependencies via) { return HasDependencies(trace, via); };
  return {.name = trace.source.name,
          .start_ns = trace.bounds.empty() ? std::nullopt : std::optional(trace.bounds.start),
          .end_ns = trace.bounds.empty() ? std::nullopt : std::optional(trace.bounds.end),
          .slices = trace.slices.size() > 0,
          .samples = !trace.samples.empty(),
          .scheduling = !trace.sched.empty(),
          .dependencies = trace.pending_links || has(kCauses) || has(kFlows) || has(kWakeups),
          .gpu_work = trace.source.has_gpu_work,
          .frames = !trace.graphics.frames.empty(),
          .draws = !trace.graphics.draws.empty(),
          .hardware_traces = !trace.aux_streams.empty(),
          .journal = !trace.log.empty() || !trace.kernel.events.empty(),
          .counts_inlined_frames = CountsInlinedFrames(trace)};
}

}  // namespace assay
