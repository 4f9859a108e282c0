#pragma once

#include <string>
#include <vector>

#include "assay/options.h"
#include "assay/report.h"
#include "model/trace.h"

// The parts that `verify` and `summary` share.
namespace assay {

// A report with the verdict, the trace's format, and the line that names its file.
// Throws Error if an allowed code is not one.
Report Judge(const Trace& trace, const VerifyOptions& options);

// Throws Error unless each is the name of a code.
void CheckCodes(const std::vector<std::string>& codes);
bool IsAllowed(const Finding& finding, const VerifyOptions& options);

Line VerdictLine(const Trace& trace, const VerifyOptions& options, Verdict verdict);
Line FindingLine(const Finding& finding, const VerifyOptions& options);
// By code, or in the order of the file if its records are numbered.
std::vector<Finding> InReportOrder(const Findings& findings);
Table FindingsTable(const Findings& findings, const VerifyOptions& options = {});
// What an analysis found: their table, and a caveat for each warning. Errors have theirs already.
void AddWarnings(const Findings& findings, Report& report);
// "220 object events (ph N, O, D)"
std::string DescribeSkipped(std::string_view kind, const Ledger::Skipped& amount);

}  // namespace assay
