#pragma once

#include "assay/report.h"
#include "sql/duckdb_api.h"

namespace assay {

// Integers, doubles and booleans keep their types, decimals become doubles, and the rest becomes DuckDB's text for it.
Table ReadResult(duckdb_connection connection, Result result);

}  // namespace assay
