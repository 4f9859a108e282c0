#pragma once

#include "assay/session.h"
#include "cli/arguments.h"

namespace assay::cli {

// Writes one HTML file, with a section for each question that the trace can answer.
ExitStatus RunReport(const Session& session, const Arguments& arguments);

}  // namespace assay::cli
