#pragma once

#include <string>
#include <vector>

#include "cli/arguments.h"

namespace assay::cli {

// Runs the command under `perf record`, and leaves the recording at `arguments.traces[0]`. Gives that path, and the
// folder beside it if the command's programs wrote captures.
// Throws Error, saying what to install or set, if there is no recording.
std::vector<std::string> Record(const Arguments& arguments);

}  // namespace assay::cli
