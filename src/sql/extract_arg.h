#pragma once

#include "base/workers.h"
#include "model/trace.h"
#include "sql/duckdb_api.h"

namespace assay {

struct ArgumentSource {
  const Trace& trace;
  const Workers& workers;

  KeyValues ValuesOf(std::string_view key) const { return trace.arguments.ValuesOf(key, workers); }
};

// Defines EXTRACT_ARG(arg_set_id, 'key') and EXTRACT_ARG_TEXT(arg_set_id, key). The source must outlive the database.
void DefineExtractArg(duckdb_connection connection, ArgumentSource& source);

}  // namespace assay
