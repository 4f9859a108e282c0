#pragma once

#include <string>

#include "assay/report.h"
#include "server/json.h"

namespace assay::server {

inline constexpr size_t kMostPageRows = 1000;

// A report for the page: each cell both as people read it, and exactly. Longer tables are cut, and say so.
void AddReport(const Report& report, Json& json, size_t most_rows = kMostPageRows);
std::string ReportJson(const Report& report, size_t most_rows = kMostPageRows);

}  // namespace assay::server
