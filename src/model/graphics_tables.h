#pragma once

#include <vector>

#include "model/table_schema.h"
#include "model/trace.h"

namespace assay {

// Frames, draws and the calls of a graphics capture.
std::vector<TableSchema> GraphicsTables(const Trace& trace);

}  // namespace assay
