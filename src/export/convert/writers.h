#pragma once

#include "export/convert/job.h"
#include "export/convert/profile.h"
#include "model/trace.h"

// A writer for each target. Each counts what it writes, and what it has to change, in the job's tally.
namespace assay::convert {

// Whether these formats can hold anything of the trace.
bool FitsChromeJson(const Trace& trace);
bool FitsPerfetto(const Trace& trace);

void WriteChromeJson(Job& job);
void WritePerfetto(Job& job);
// Not compressed.
void WritePprof(Job& job, const Profile& profile);
// Of one kind of sample, if any.
void WriteSpeedscope(Job& job, const Profile& profile);

}  // namespace assay::convert
