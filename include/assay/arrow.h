#pragma once

#include <memory>
#include <string_view>

#include "assay/report.h"

struct ArrowArrayStream;

/// Tables through the Arrow C stream interface, which PyArrow, Polars, pandas and DuckDB all read.
///
/// A column is of booleans, 64-bit integers, doubles or large strings. Integers that need more bits are decimals. The
/// stream shares ownership of its source until it is released, and each batch owns its data.
namespace assay {

class Session;

void ExportArrow(std::shared_ptr<const Table> table, ArrowArrayStream* stream);

/// One of the tables that Session::Tables lists, without SQL. Throws Error for any other name.
void ExportArrow(std::shared_ptr<const Session> session, std::string_view table, ArrowArrayStream* stream);

}  // namespace assay
