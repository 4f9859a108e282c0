#pragma once

#include <string>

#include "assay/options.h"
#include "assay/report.h"
#include "model/trace.h"

// The parts that `verify` and `summary` share.
namespace assay {

// A report with the verdict, the trace's format, and the line that names its file.
// Throws Error if an allowed code is not one.
Report Judge(const Trace& trace, const VerifyOptions& options);

bool IsAllowed(const Finding& finding, const VerifyOptions& options);

Line VerdictLine(const Trace& trace, const VerifyOptions& options, Verdict verdict);
Line FindingLine(const Finding& finding, const VerifyOptions& options);
Table FindingsTable(const Trace& trace, const VerifyOptions& options);
// "220 object events (ph N, O, D)"
std::string DescribeSkipped(std::string_view kind, const Ledger::Skipped& amount);

}  // namespace assay
