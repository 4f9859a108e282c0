#include "sql/result_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "assay/error.h"
#include "base/units.h"

namespace assay {
namespace {

using DataChunk = Owned<duckdb_data_chunk, &DuckDbApi::destroy_data_chunk>;

// The type that a column is read as.
duckdb_type ReadableType(duckdb_type type) {
  switch (type) {
    case DUCKDB_TYPE_BOOLEAN:
    case DUCKDB_TYPE_INTEGER:
    case DUCKDB_TYPE_BIGINT:
    case DUCKDB_TYPE_HUGEINT: return type;
    case DUCKDB_TYPE_TINYINT:
    case DUCKDB_TYPE_SMALLINT:
    case DUCKDB_TYPE_UTINYINT:
    case DUCKDB_TYPE_USMALLINT:
    case DUCKDB_TYPE_UINTEGER:
    case DUCKDB_TYPE_UBIGINT: return DUCKDB_TYPE_HUGEINT;
    case DUCKDB_TYPE_FLOAT:
    case DUCKDB_TYPE_DOUBLE:
    case DUCKDB_TYPE_DECIMAL: return DUCKDB_TYPE_DOUBLE;
    default: return DUCKDB_TYPE_VARCHAR;
  }
}

FieldType FieldTypeOf(duckdb_type type) {
  switch (ReadableType(type)) {
    case DUCKDB_TYPE_BOOLEAN: return FieldType::kBool;
    case DUCKDB_TYPE_DOUBLE: return FieldType::kReal;
    case DUCKDB_TYPE_VARCHAR: return FieldType::kText;
    default: return FieldType::kInteger;
  }
}

std::string_view TypeName(duckdb_type readable) {
  switch (readable) {
    case DUCKDB_TYPE_BOOLEAN: return "BOOLEAN";
    case DUCKDB_TYPE_INTEGER: return "INTEGER";
    case DUCKDB_TYPE_BIGINT: return "BIGINT";
    case DUCKDB_TYPE_HUGEINT: return "HUGEINT";
    case DUCKDB_TYPE_DOUBLE: return "DOUBLE";
    default: return "VARCHAR";
  }
}

Value ReadCell(const Vector& vector, duckdb_type readable, size_t row) {
  if (vector.IsNull(row)) return {};
  switch (readable) {
    case DUCKDB_TYPE_BOOLEAN: return vector.data<bool>()[row];
    case DUCKDB_TYPE_INTEGER: return Int128{vector.data<int32_t>()[row]};
    case DUCKDB_TYPE_BIGINT: return Int128{vector.data<int64_t>()[row]};
    case DUCKDB_TYPE_HUGEINT: return vector.WideInteger(row);
    case DUCKDB_TYPE_DOUBLE: return vector.data<double>()[row];
    default: return vector.Text(row);
  }
}

// Stops once it has given over `most_rows`.
template <class Visitor>
void FetchChunks(Result& result, size_t most_rows, const Visitor& visit) {
  size_t rows = 0;
  for (DataChunk chunk; rows <= most_rows && *(chunk = DataChunk(Duck().fetch_chunk(*result))) != nullptr;) {
    rows += Duck().data_chunk_get_size(*chunk);
    visit(*chunk);
  }
  if (const char* const error = Duck().result_error(result.address())) throw Error(error);
}

// Has DuckDB convert the result, by appending it to a table of the wanted types.
Result Convert(duckdb_connection connection, Result& result, std::span<const duckdb_type> types, size_t most_rows) {
  std::vector<std::string> columns;
  for (const duckdb_type type : types) columns.push_back(fmt::format("c{} {}", columns.size(), TypeName(type)));
  Execute(connection, fmt::format("CREATE OR REPLACE TEMP TABLE assay_result({})", fmt::join(columns, ", ")));

  Owned<duckdb_appender, &DuckDbApi::appender_destroy> appender;
  const auto check = [&](duckdb_state state) {
    if (state == DuckDBSuccess) return;
    const char* const message = Duck().appender_error(*appender);
    throw Error(message != nullptr ? message : "the result cannot be converted");
  };
  check(Duck().appender_create_ext(connection, "temp", "main", "assay_result", appender.address()));
  FetchChunks(result, most_rows, [&](duckdb_data_chunk chunk) { check(Duck().append_data_chunk(*appender, chunk)); });
  check(Duck().appender_close(*appender));

  Result converted = Execute(connection, "FROM temp.assay_result");
  Execute(connection, "DROP TABLE temp.assay_result");
  return converted;
}

// A join may give two columns one name, which a JSON object cannot hold.
std::vector<Field> ReadFields(Result& result) {
  std::vector<Field> fields;
  std::set<std::string> keys;
  for (idx_t column = 0; column < Duck().column_count(result.address()); ++column) {
    const std::string name = Duck().column_name(result.address(), column);
    std::string key = name;
    for (size_t repeat = 1; !keys.insert(key).second; ++repeat) key = fmt::format("{}_{}", name, repeat);
    fields.push_back({.key = key, .title = key, .type = FieldTypeOf(Duck().column_type(result.address(), column))});
  }
  return fields;
}

}  // namespace

Table ReadResult(duckdb_connection spare, Result result, size_t most_rows) {
  Table table("rows", ReadFields(result));
  std::vector<duckdb_type> types;
  bool is_readable = true;
  for (idx_t column = 0; column < table.fields().size(); ++column) {
    const duckdb_type type = Duck().column_type(result.address(), column);
    types.push_back(ReadableType(type));
    is_readable = is_readable && types.back() == type;
  }
  if (!is_readable) result = Convert(spare, result, types, most_rows);

  std::vector<Value> cells(types.size());
  FetchChunks(result, most_rows, [&](duckdb_data_chunk chunk) {
    std::vector<Vector> vectors;
    for (size_t column = 0; column < types.size(); ++column) vectors.emplace_back(chunk, column);
    for (size_t row = 0; row < Duck().data_chunk_get_size(chunk); ++row) {
      if (table.size() == most_rows) {
        table.footer = fmt::format("the first {} rows; there are more", FormatCount(most_rows));
        return;
      }
      for (size_t column = 0; column < types.size(); ++column)
        cells[column] = ReadCell(vectors[column], types[column], row);
      table.AddRow(cells);
    }
  });
  return table;
}

}  // namespace assay
