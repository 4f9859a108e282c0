#pragma once

#include "assay/session.h"
#include "cli/arguments.h"

namespace assay::cli {

// Reads statements from the terminal until the user leaves.
void RunShell(Session& session, const Arguments& arguments);

}  // namespace assay::cli
