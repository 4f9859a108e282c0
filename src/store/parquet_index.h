#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/seekable_file.h"
#include "model/ids.h"

// Starting DuckDB takes longer than reading three million slices does, so the few forms of Parquet that it writes for
// a stored trace are read without it: flat, optional columns in zstd.
namespace assay::store {

// As Parquet numbers them.
enum class ParquetType : uint8_t { kInt32 = 1, kInt64 = 2, kDouble = 5, kBytes = 6, kFixedBytes = 7 };

struct ColumnChunk {
  ParquetType type{};
  FileRange pages;
};

struct RowGroup {
  RowRange rows;
  std::map<std::string, ColumnChunk, std::less<>> columns;
};

// Throws Error or protozero::exception.
std::vector<RowGroup> ReadRowGroups(const SeekableFile& file);

}  // namespace assay::store
