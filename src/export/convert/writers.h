#pragma once

#include <vector>

#include "assay/options.h"
#include "export/convert/job.h"
#include "model/trace.h"

// A writer for each target. Each counts what it writes, and what it has to change, in the job's tally.
namespace assay::convert {

// Whether these formats can hold anything of the trace.
bool FitsChromeJson(const Trace& trace);

void WriteChromeJson(Job& job);

}  // namespace assay::convert
