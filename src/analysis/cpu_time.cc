#include "analysis/cpu_time.h"

#include <algorithm>

namespace assay {

CpuTime SumCpuTime(const Selection& selection) {
  const Trace& trace = selection.trace();
  const TimeBounds window = selection.window();
  CpuTime time = {.threads = std::vector<CpuTime::OfThread>(trace.threads.size())};
  // Without the idle thread, as in a recording of one program, a CPU's runs leave holes that are no loss.
  bool covers_cpus = !trace.kernel.events.empty() || !trace.kernel.objects.empty();
  auto cpu = time.cpus.end();
  for (const SchedSlice& run : trace.sched) {
    const int64_t end = run.dur == kOpenDuration ? trace.RecordedUntil(run.thread) : run.ts + run.dur;
    const bool starts_inside = selection.Holds(run.ts);
    if (!starts_inside && (run.ts >= window.end || end <= window.start || window.empty())) continue;
    const Int128 length = Int128{std::min(end, window.end)} - std::max(run.ts, window.start);
    if (cpu == time.cpus.end() || cpu->first != run.cpu) cpu = time.cpus.try_emplace(run.cpu).first;
    cpu->second.known += length;
    const ThreadRole role = trace.threads[run.thread.index].role;
    covers_cpus |= role == ThreadRole::kIdle;
    if (!selection.Includes(run.thread)) continue;

    const uint64_t switches = starts_inside && !run.is_return ? 1 : 0;
    CpuTime::OfThread& thread = time.threads[run.thread.index];
    thread = {thread.running + length, thread.switch_ins + switches, true};
    cpu->second.busy += role == ThreadRole::kIdle ? 0 : length;
    cpu->second.switches += role == ThreadRole::kInterrupt ? 0 : switches;
  }
  for (auto& [id, each] : time.cpus) {
    if (!covers_cpus || !id) each.known = Int128{window.end} - window.start;
    time.known = std::max(time.known, each.known);
  }
  return time;
}

std::string TaskName(const Trace& trace, ThreadId thread) {
  const StringId name = trace.threads[thread.index].name;
  return name ? std::string(trace.dictionary[name]) : trace.Describe(thread);
}

}  // namespace assay
