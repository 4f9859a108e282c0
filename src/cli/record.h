#pragma once

#include "cli/arguments.h"

namespace assay::cli {

// Runs the command under `perf record`, and leaves the recording at `arguments.traces[0]`.
// Throws Error, saying what to install or set, if there is no recording.
void Record(const Arguments& arguments);

}  // namespace assay::cli
