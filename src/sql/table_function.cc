#include "sql/table_function.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <limits>
#include <memory>
#include <string>

#include "assay/error.h"

namespace assay {
namespace {

constexpr size_t kBatchRows = 2048;
constexpr size_t kRowsPerThread = 32 * kBatchRows;

// Reads a batch, and marks its missing cells.
template <class T>
void ReadBatch(const BatchReader<T>& reader, RowRange rows, T* values, Vector& vector) {
  std::array<bool, kBatchRows> present;  // The reader fills it.
  reader(rows.first, {values, rows.size()}, {present.data(), rows.size()});
  for (size_t index = 0; index < rows.size(); ++index) {
    if (!present[index]) vector.SetNull(index);
  }
}

const TableFunction& Self(void* extra_info) { return *static_cast<const TableFunction*>(extra_info); }

}  // namespace

struct TableFunction::Scan {
  std::vector<size_t> columns;
  size_t rows = 0;
  std::atomic<size_t> next_row = 0;
};

TableFunction::TableFunction(TableSchema schema, const Dictionary& dictionary)
    : schema_(std::move(schema)), dictionary_(dictionary) {
  for (const ColumnSchema& column : schema_.columns) {
    const auto* reader = std::get_if<BatchReader<StringId>>(&column.reader);
    symbols_.push_back(reader != nullptr && !schema_.prepare ? CollectSymbols(*reader) : std::nullopt);
  }
}

void TableFunction::Register(duckdb_connection connection) {
  const DuckDbApi& duck = Duck();
  for (std::optional<Symbols>& symbols : symbols_) {
    if (!symbols) continue;
    std::vector<const char*> texts(symbols->texts.size());
    std::ranges::transform(symbols->texts, texts.begin(), [](const std::string& text) { return text.c_str(); });
    symbols->type.emplace(duck.create_enum_type(texts.data(), texts.size()));
  }
  const Owned<duckdb_table_function, &DuckDbApi::destroy_table_function> function(duck.create_table_function());
  duck.table_function_set_name(*function, ("assay_" + schema_.name).c_str());
  duck.table_function_set_extra_info(*function, this, nullptr);
  duck.table_function_supports_projection_pushdown(*function, true);
  duck.table_function_set_bind(*function, [](duckdb_bind_info info) {
    Guarded(info, Duck().bind_set_error, [&] { Self(Duck().bind_get_extra_info(info)).Bind(info); });
  });
  duck.table_function_set_init(*function, [](duckdb_init_info info) {
    Guarded(info, Duck().init_set_error, [&] { Self(Duck().init_get_extra_info(info)).Start(info); });
  });
  duck.table_function_set_function(*function, [](duckdb_function_info info, duckdb_data_chunk chunk) {
    Guarded(info, Duck().function_set_error, [&] {
      Self(Duck().function_get_extra_info(info)).Fill(*static_cast<Scan*>(Duck().function_get_init_data(info)), chunk);
    });
  });
  if (duck.register_table_function(connection, *function) != DuckDBSuccess)
    throw Error("DuckDB refused the table " + schema_.name);
}

std::optional<TableFunction::Symbols> TableFunction::CollectSymbols(const BatchReader<StringId>& reader) const {
  std::vector<uint16_t> code_by_id(dictionary_.string_count());
  std::vector<StringId> used;
  std::array<StringId, kBatchRows> ids;
  std::array<bool, kBatchRows> present{};
  for (size_t first = 0; first < schema_.rows; first += kBatchRows) {
    const std::span<StringId> batch(ids.data(), std::min(kBatchRows, schema_.rows - first));
    reader(first, batch, present);
    for (const StringId id : batch) {
      if (id && std::exchange(code_by_id[id.index], 1) == 0) used.push_back(id);
    }
    if (used.size() > std::numeric_limits<uint16_t>::max()) return std::nullopt;
  }
  std::sort(used.begin(), used.end(), [&](StringId a, StringId b) { return dictionary_[a] < dictionary_[b]; });

  std::vector<std::string> texts;
  for (const StringId id : used) {
    if (dictionary_[id].find('\0') != std::string_view::npos) return std::nullopt;  // It would end the C string.
    code_by_id[id.index] = static_cast<uint16_t>(texts.size());
    texts.emplace_back(dictionary_[id]);
  }
  if (used.empty()) return std::nullopt;
  return Symbols{std::move(texts), std::move(code_by_id)};
}

void TableFunction::Bind(duckdb_bind_info info) const {
  // In the order of the readers.
  static constexpr std::array kTypes = {DUCKDB_TYPE_BIGINT, DUCKDB_TYPE_HUGEINT, DUCKDB_TYPE_DOUBLE,
                                        DUCKDB_TYPE_VARCHAR, DUCKDB_TYPE_VARCHAR};
  for (size_t index = 0; index < schema_.columns.size(); ++index) {
    const ColumnSchema& column = schema_.columns[index];
    const std::optional<Symbols>& symbols = symbols_[index];
    Duck().bind_add_result_column(
        info, column.name.c_str(),
        symbols && symbols->type ? **symbols->type : *TypeOf(kTypes.at(column.reader.index())));
  }
  Duck().bind_set_cardinality(info, schema_.rows, !schema_.prepare);
}

void TableFunction::Start(duckdb_init_info info) const {
  auto scan = std::make_unique<Scan>();
  scan->rows = schema_.prepare ? schema_.prepare() : schema_.rows;
  for (idx_t index = 0; index < Duck().init_get_column_count(info); ++index) {
    scan->columns.push_back(Duck().init_get_column_index(info, index));
  }
  Duck().init_set_max_threads(info, scan->rows / kRowsPerThread + 1);
  Duck().init_set_init_data(info, scan.release(), [](void* data) { delete static_cast<Scan*>(data); });
}

void TableFunction::Fill(Scan& scan, duckdb_data_chunk chunk) const {
  const size_t batch = std::min<size_t>(kBatchRows, Duck().vector_size());
  const size_t first = std::min(scan.next_row.fetch_add(batch), scan.rows);
  const RowRange rows = {first, std::min(first + batch, scan.rows)};
  for (size_t index = 0; index < scan.columns.size(); ++index) {
    // A scan that only counts rows asks for a column that does not exist.
    if (scan.columns[index] < schema_.columns.size()) FillColumn(scan.columns[index], rows, Vector(chunk, index));
  }
  Duck().data_chunk_set_size(chunk, rows.size());
}

void TableFunction::FillColumn(size_t column, RowRange rows, Vector vector) const {
  const auto& reader = schema_.columns[column].reader;
  if (const auto* integers = std::get_if<BatchReader<int64_t>>(&reader)) {
    ReadBatch(*integers, rows, vector.data<int64_t>(), vector);
  } else if (const auto* reals = std::get_if<BatchReader<double>>(&reader)) {
    ReadBatch(*reals, rows, vector.data<double>(), vector);
  } else if (const auto* wide_integers = std::get_if<BatchReader<Int128>>(&reader)) {
    std::vector<Int128> values(rows.size());
    ReadBatch(*wide_integers, rows, values.data(), vector);
    for (size_t index = 0; index < values.size(); ++index) vector.SetWideInteger(index, values[index]);
  } else if (const auto* symbols = std::get_if<BatchReader<StringId>>(&reader)) {
    std::vector<StringId> ids(rows.size());
    ReadBatch(*symbols, rows, ids.data(), vector);
    FillSymbols(column, ids, vector);
  } else {
    std::string scratch;
    for (size_t index = 0; index < rows.size(); ++index) {
      if (const auto text = std::get<TextReader>(reader)(rows.first + index, scratch)) {
        vector.SetText(index, *text);
      } else {
        vector.SetNull(index);
      }
    }
  }
}

void TableFunction::FillSymbols(size_t column, std::span<const StringId> ids, Vector& vector) const {
  const std::optional<Symbols>& symbols = symbols_[column];
  for (size_t index = 0; index < ids.size(); ++index) {
    const uint16_t code = symbols && ids[index] ? symbols->code_by_id[ids[index].index] : 0;
    if (!symbols) {
      vector.SetText(index, dictionary_[ids[index]]);
    } else if (symbols->fits_a_byte()) {
      vector.data<uint8_t>()[index] = static_cast<uint8_t>(code);
    } else {
      vector.data<uint16_t>()[index] = code;
    }
  }
}

}  // namespace assay
