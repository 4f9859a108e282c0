#include "store/parquet.h"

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

Parquet::Parquet() {
  const DuckDbApi& duck = Duck();
  Owned<duckdb_config, &DuckDbApi::destroy_config> config;
  duck.create_config(config.address());
  duck.set_config(*config, "threads", "1");
  duck.set_config(*config, "autoinstall_known_extensions", "false");
  duck.set_config(*config, "enable_external_file_cache", "false");
  duck.set_config(*config, "temp_directory", "");
  if (duck.open_ext(nullptr, database_.address(), *config, nullptr) != DuckDBSuccess)
    throw Error("cannot start DuckDB");
}

Parquet::Connection Parquet::Connect() const {
  Connection connection;
  if (Duck().connect(*database_, connection.address()) != DuckDBSuccess) throw Error("cannot start DuckDB");
  return connection;
}

size_t Parquet::Add(const TableSchema& table, const Dictionary& dictionary) {
  functions_.emplace_back(*Connect(), table, dictionary);
  tables_.push_back(&table);
  return tables_.size() - 1;
}

void Parquet::Write(size_t table, const std::string& path) const {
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

void Parquet::Read(const std::string& path, std::string_view columns, RowRange rows, const ChunkVisitor& visit) const {
  const DuckDbApi& duck = Duck();
  const Connection connection = Connect();
  const std::string sql =
      fmt::format("SELECT {} FROM read_parquet({}) WHERE file_row_number >= {} AND file_row_number < {}", columns,
                  SqlString(path), rows.first, rows.last);
  Owned<duckdb_prepared_statement, &DuckDbApi::destroy_prepare> statement;
  if (duck.prepare(*connection, sql.c_str(), statement.address()) != DuckDBSuccess)
    throw Error(duck.prepare_error(*statement));
  Result result;
  duck.execute_prepared_streaming(*statement, result.address());
  for (size_t first = rows.first; first < rows.last;) {
    const Owned<duckdb_data_chunk, &DuckDbApi::destroy_data_chunk> chunk(duck.fetch_chunk(*result));
    if (*chunk == nullptr) {
      const char* const error = duck.result_error(result.address());
      throw Error(error != nullptr ? error : "it has too few rows");
    }
    const size_t last = first + duck.data_chunk_get_size(*chunk);
    visit(*chunk, {std::exchange(first, last), last});
  }
}

}  // namespace assay::store
