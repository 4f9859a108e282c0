#pragma once

#include "cli/arguments.h"

// The commands that gate a build on its speed.
namespace assay::cli {

ExitStatus RunDiff(Arguments arguments);
ExitStatus RunCheck(Arguments arguments);

}  // namespace assay::cli
