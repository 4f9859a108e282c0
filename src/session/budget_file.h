#pragma once

#include <span>
#include <string>

#include "assay/budgets.h"

namespace assay {

// The subjects and limits of proposed budgets, as ParseBudgets reads them.
std::string FormatBudgets(std::span<const Budget> budgets);

}  // namespace assay
