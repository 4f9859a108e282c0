#pragma once

#include <string>

#include "assay/options.h"
#include "assay/report.h"
#include "base/workers.h"
#include "model/trace.h"

namespace assay {

// Writes all of a trace to `path`, or to standard output if that is "-". Of the filter it heeds only what a profile
// is made from: `tracks`, `samples` and `event`.
Report ConvertTrace(const Trace& trace, const Workers& workers, const std::string& path, const ConvertOptions& options);

}  // namespace assay
