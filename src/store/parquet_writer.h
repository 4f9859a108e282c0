#pragma once

#include <deque>
#include <string>
#include <vector>

#include "model/dictionary.h"
#include "model/table_schema.h"
#include "sql/duckdb_api.h"
#include "sql/table_function.h"

namespace assay::store {

// DuckDB, for its Parquet writer. It has no threads of its own: a call works on the thread that makes it,
// which keeps rows in order, and any number may be made at once.
class ParquetWriter {
 public:
  static constexpr size_t kRowsPerGroup = size_t{1} << 17;

  ParquetWriter();

  // Returns its number for Write. The table and the dictionary must outlive this. Not thread-safe.
  size_t Add(const TableSchema& table, const Dictionary& dictionary);
  void Write(size_t table, const std::string& path) const;

 private:
  using Connection = Owned<duckdb_connection, &DuckDbApi::disconnect>;
  Connection Connect() const;

  std::deque<TableFunction> functions_;  // The database calls into these, so they are destroyed after it.
  std::vector<const TableSchema*> tables_;
  Owned<duckdb_database, &DuckDbApi::close> database_;
};

}  // namespace assay::store
