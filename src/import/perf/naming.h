#pragma once

#include "base/workers.h"
#include "import/perf/address_stacks.h"
#include "import/perf/binaries.h"
#include "model/builders/trace_builder.h"

namespace assay::perf {

// Names every location, each file on a thread of its own, and gives the trace's samples their callsites.
// Files that leave code without names become findings that say how many samples they cost.
void NameStacks(const AddressStacks& stacks, Binaries& binaries, bool inlined_frames, const Workers& workers,
                TraceBuilder& builder);

}  // namespace assay::perf
