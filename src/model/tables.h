#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/workers.h"
#include "model/table_schema.h"
#include "model/trace.h"

namespace assay {

// Every table of a trace that has details. The tables refer to both arguments, which must outlive them.
// Names and columns are public: those that Perfetto has too mean what they mean there.
std::vector<TableSchema> DescribeTables(const Trace& trace, const Workers& workers);

// An argument's value as text, whatever its type.
std::optional<std::string> DisplayValue(const Arg& arg);

}  // namespace assay
