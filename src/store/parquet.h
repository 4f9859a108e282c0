#pragma once

#include <deque>
#include <functional>
#include <string>
#include <string_view>

#include "model/dictionary.h"
#include "model/table_schema.h"
#include "sql/duckdb_api.h"
#include "sql/table_function.h"

namespace assay::store {

// DuckDB, for its Parquet reader and writer. It has no threads of its own: a call works on the thread that makes it,
// which keeps rows in order, and any number may be made at once.
class Parquet {
 public:
  static constexpr size_t kRowsPerGroup = size_t{1} << 17;

  Parquet();

  // Returns its number for Write. The table and the dictionary must outlive this. Not thread-safe.
  size_t Add(const TableSchema& table, const Dictionary& dictionary);
  void Write(size_t table, const std::string& path) const;

  // `columns` is a list for SELECT. The visitor gets the chunks in order, each with the rows that it holds.
  using ChunkVisitor = std::function<void(duckdb_data_chunk chunk, RowRange rows)>;
  void Read(const std::string& path, std::string_view columns, RowRange rows, const ChunkVisitor& visit) const;

 private:
  using Connection = Owned<duckdb_connection, &DuckDbApi::disconnect>;
  Connection Connect() const;

  std::deque<TableFunction> functions_;  // The database calls into these, so they are destroyed after it.
  std::vector<const TableSchema*> tables_;
  Owned<duckdb_database, &DuckDbApi::close> database_;
};

}  // namespace assay::store
