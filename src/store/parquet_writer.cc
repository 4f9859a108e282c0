#include "store/parquet_writer.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <variant>
#include <vector>

#include "assay/error.h"

namespace assay::store {
namespace {

std::string SqlString(const std::string& text) { return "'" + absl::StrReplaceAll(text, {{"'", "''"}}) + "'"; }

// In types that every reader of Parquet has.
std::string StoredAs(const ColumnSchema& column) {
  const std::string_view cast = std::holds_alternative<BatchReader<Int128>>(column.reader)     ? "::DECIMAL(20, 0)"
                                : std::holds_alternative<BatchReader<StringId>>(column.reader) ? "::VARCHAR"
                                                                                               : "";
  return fmt::format(R"("{0}"{1} AS "{0}")", column.name, cast);
}

}  // namespace

ParquetWriter::ParquetWriter() {
  const DuckDbApi& duck = Duck();
  Owned<duckdb_config, &DuckDbApi::destroy_config> config;
  duck.create_config(config.address());
  duck.set_config(*config, "threads", "1");
  duck.set_config(*config, "autoinstall_known_extensions", "false");
  duck.set_config(*config, "temp_directory", "");
  if (duck.open_ext(nullptr, database_.address(), *config, nullptr) != DuckDBSuccess)
    throw Error("cannot start DuckDB");
}

ParquetWriter::Connection ParquetWriter::Connect() const {
  Connection connection;
  if (Duck().connect(*database_, connection.address()) != DuckDBSuccess) throw Error("cannot start DuckDB");
  return connection;
}

size_t ParquetWriter::Add(const TableSchema& table, const Dictionary& dictionary) {
  functions_.emplace_back(table, dictionary).Register(*Connect());
  tables_.push_back(&table);
  return tables_.size() - 1;
}

void ParquetWriter::Write(size_t table, const std::string& path) const {
  const TableSchema& schema = *tables_[table];
  std::vector<std::string> columns;
  bool has_reals = false;
  for (const ColumnSchema& column : schema.columns) {
    columns.push_back(StoredAs(column));
    has_reals |= std::holds_alternative<BatchReader<double>>(column.reader);
  }
  // The second version stores times as differences. It also splits the bytes of doubles, which Spark cannot read.
  Execute(*Connect(),
          fmt::format("COPY (SELECT {} FROM assay_{}()) TO {} (FORMAT parquet, COMPRESSION zstd, PARQUET_VERSION {}, "
                      "ROW_GROUP_SIZE {}, WRITE_BLOOM_FILTER false, USE_TMP_FILE false)",
                      fmt::join(columns, ", "), schema.name, SqlString(path), has_reals ? "v1" : "v2", kRowsPerGroup));
}

}  // namespace assay::store
