#pragma once

#include "export/convert/job.h"
#include "export/convert/perfetto_layout.h"

// The parts of a Perfetto trace that are not track events.
namespace assay::convert {

inline bool FitsPerfSample(const Sample& sample) { return sample.ts != kUnknownTime && sample.weight >= 0; }

// Perfetto refuses a trace that names a higher CPU.
inline bool FitsFtrace(const SchedSlice& run) { return run.cpu.index < 1024; }

void WritePerfSamples(Job& job, const PerfettoLayout& layout);

// As the sched_switch and sched_waking events that would have led to the trace's runs and states.
void WriteFtraceScheduling(Job& job, const PerfettoLayout& layout);

}  // namespace assay::convert
