#pragma once

#include <vector>

#include "model/table_schema.h"
#include "model/trace.h"

namespace assay {

// Flows, epochs and the work of GPUs.
std::vector<TableSchema> DependencyTables(const Trace& trace);

}  // namespace assay
