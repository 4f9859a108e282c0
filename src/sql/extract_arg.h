#pragma once

#include "base/workers.h"
#include "model/trace.h"
#include "sql/duckdb_api.h"

namespace assay {

struct ArgumentSource {
  const Trace& trace;
  const Workers& workers;

  const DecodedArguments& Decoded() const { return trace.arguments.Decode(workers); }
};

// Defines EXTRACT_ARG(arg_set_id, 'key') and EXTRACT_ARG_TEXT(arg_set_id, key). The source must outlive the database.
void DefineExtractArg(duckdb_connection connection, ArgumentSource& source);

}  // namespace assay
