#pragma once

#include <cstdint>
#include <string>

#include "assay/options.h"
#include "base/workers.h"
#include "model/trace.h"

// The stored form: a folder with a Parquet file for each table, and a manifest for the rest.
namespace assay::store {

// Whether a folder is meant to be one. It may still be damaged.
bool IsStored(const std::string& folder);

// Throws Error if it is damaged, or of a newer version. Files that are not needed yet are checked when they are,
// unless `checks_all` is set.
Trace Read(const std::string& folder, const LoadOptions& options, bool checks_all, const Workers& workers);

// Throws Error unless there is nothing at this path, or a stored trace and nothing else.
void CheckReplaceable(const std::string& folder);

// Whole or not at all. The trace must have details. Returns the size of the files.
uint64_t Write(const Trace& trace, const std::string& folder, const Workers& workers);

}  // namespace assay::store
