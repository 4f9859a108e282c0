#pragma once

#include <span>
#include <string>

#include "assay/budgets.h"

namespace assay {

// Throws Error if the file is unreadable, or too large for budgets.
std::string ReadBudgetText(const std::string& path);

// The subjects and limits of proposed budgets, as ParseBudgets reads them.
std::string FormatBudgets(std::span<const Budget> budgets);

}  // namespace assay
