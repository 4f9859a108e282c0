#pragma once

#include <functional>

#include "assay/output.h"
#include "cli/arguments.h"

namespace assay::cli {

// Runs `write` into the file that was asked for, or standard output.
void Deliver(const Arguments& arguments, const std::function<void(const Sink&)>& write);

// In the format that was asked for, without the caveats that go to standard error.
void PrintReport(const Arguments& arguments, const Report& report);

ExitStatus StatusOf(const Report& report);

// Prints the report and its caveats, and gives its status.
ExitStatus Show(const Arguments& arguments, const Report& report);

}  // namespace assay::cli
