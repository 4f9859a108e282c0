#pragma once

#include "cli/arguments.h"

namespace assay::cli {

// Serves the viewer until the process is told to end. Throws Error if the port or a trace cannot be opened.
[[noreturn]] void RunView(const Arguments& arguments);

}  // namespace assay::cli
