#pragma once

#include <vector>

#include "export/arrow_stream.h"
#include "model/dictionary.h"
#include "model/table_schema.h"

namespace assay {

// The columns refer to the dictionary.
std::vector<ArrowColumn> ArrowColumnsOf(const TableSchema& table, size_t rows, const Dictionary& dictionary);

}  // namespace assay
