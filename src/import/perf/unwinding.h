#pragma once

#include "base/workers.h"
#include "import/perf/binaries.h"
#include "import/perf/recording.h"
#include "import/perf/tasks.h"
#include "model/findings.h"

namespace assay::perf {

// Gives the samples of --call-graph dwarf their callers in user space, from their registers and copies of the stack.
// A stack ends where the facts do: no frame is guessed.
void UnwindSamples(Recording& recording, Tasks& tasks, Binaries& binaries, const Workers& workers, Findings& findings);

}  // namespace assay::perf
