#pragma once

#include <vector>

#include "model/table_schema.h"
#include "model/trace.h"

namespace assay {

std::vector<TableSchema> SampleTables(const Trace& trace);
std::vector<TableSchema> HardwareTables(const Trace& trace);

}  // namespace assay
