#pragma once

#include "import/perf/recording.h"
#include "import/perf/tasks.h"
#include "model/trace.h"

namespace assay::perf {

// Fills the trace's scheduling tables from the switch records if there are any, and otherwise from sched_switch.
// The recording's scheduling records must be in order of time.
void ImportScheduling(const Recording& recording, Tasks& tasks, Trace& trace);

}  // namespace assay::perf
