#pragma once

#include "assay/report.h"
#include "sql/duckdb_api.h"

namespace assay {

// Integers, doubles and booleans keep their types, decimals become doubles, and the rest becomes DuckDB's text for it.
// `spare` is another connection than the result's. The footer says if there were over `most_rows`.
Table ReadResult(duckdb_connection spare, Result result, size_t most_rows);

}  // namespace assay
