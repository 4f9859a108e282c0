#pragma once

#include <vector>

#include "base/workers.h"
#include "import/perf/binaries.h"
#include "import/perf/recording.h"
#include "import/perf/tasks.h"
#include "model/trace.h"

namespace assay::perf {

// Reassembles and decodes every ring, into the trace's streams, SPE records and ledger. Returns their samples, which
// may be of an event that is added to the recording. Its scheduling records must be in order of time.
std::vector<RowQueue<RawSample>> ImportHardwareTraces(Recording& recording, const Tasks& tasks, Binaries& binaries,
                                                      const Workers& workers, Trace& trace);

}  // namespace assay::perf
