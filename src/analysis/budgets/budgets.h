#pragma once

#include <functional>
#include <vector>

#include "assay/budgets.h"
#include "model/trace.h"

namespace assay {

// Gives the last result of some SQL.
using QueryRunner = std::function<Table(std::string_view)>;

Report CheckBudgets(const Trace& trace, const CheckOptions& options, const QueryRunner& run_query);

// For the frames, the busiest tasks and the heaviest names, with a quarter to spare.
std::vector<Budget> ProposeBudgets(const Trace& trace, const Workers& workers);

}  // namespace assay
