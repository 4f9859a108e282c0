#pragma once

#include <vector>

#include "model/table_schema.h"
#include "model/trace.h"

namespace assay {

std::vector<TableSchema> SchedulingTables(const Trace& trace);
std::vector<TableSchema> KernelTables(const Trace& trace);

}  // namespace assay
