#pragma once

#include <optional>
#include <vector>

#include "model/dictionary.h"
#include "model/table_schema.h"
#include "sql/duckdb_api.h"

namespace assay {

// Shows one of the model's tables to DuckDB as the function `assay_NAME()`. Nothing is copied ahead: each scan reads
// the columns that it needs, a vector at a time, on all threads.
class TableFunction {
 public:
  // Needs no DuckDB, which may be starting meanwhile.
  TableFunction(TableSchema schema, const Dictionary& dictionary);
  TableFunction(const TableFunction&) = delete;
  TableFunction& operator=(const TableFunction&) = delete;
  ~TableFunction() = default;

  // This must outlive the database.
  void Register(duckdb_connection connection);
  const std::string& name() const { return schema_.name; }

 private:
  // Text as an ENUM, which groups several times faster than VARCHAR. Codes are in the order of the texts.
  struct Symbols {
    std::vector<std::string> texts;
    std::vector<uint16_t> code_by_id;
    std::optional<LogicalType> type;  // Once registered.

    bool fits_a_byte() const { return texts.size() <= UINT8_MAX; }
  };
  struct Scan;

  std::optional<Symbols> CollectSymbols(const BatchReader<StringId>& reader) const;
  void Bind(duckdb_bind_info info) const;
  void Start(duckdb_init_info info) const;
  void Fill(Scan& scan, duckdb_data_chunk chunk) const;
  void FillColumn(size_t column, RowRange rows, Vector vector) const;
  void FillSymbols(size_t column, std::span<const StringId> ids, Vector& vector) const;

  TableSchema schema_;
  const Dictionary& dictionary_;
  std::vector<std::optional<Symbols>> symbols_;  // By column.
};

}  // namespace assay
