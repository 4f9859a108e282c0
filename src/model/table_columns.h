#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "model/table_schema.h"
#include "model/trace.h"

// The kinds of column that tables are declared with.
namespace assay::columns {

using Text = std::optional<std::string_view>;

inline ColumnSchema RowNumber(std::string name) {
  return MakeColumn(std::move(name), [](size_t row) { return row; });
}

inline ColumnSchema NoIntegers(std::string name) {
  return MakeColumn(std::move(name), [](size_t) { return std::optional<int64_t>(); });
}

inline ColumnSchema NoText(std::string name) {
  return MakeTextColumn(std::move(name), [](size_t) { return Text(); });
}

// One member of each struct in `rows`.
template <class Rows, class Row, class Cell>
ColumnSchema Member(std::string name, const Rows& rows, Cell Row::*member) {
  return MakeColumn(std::move(name), [&rows, member](size_t row) { return rows[row].*member; });
}

template <class Cell>
ColumnSchema Values(std::string name, const Column<Cell>& column) {
  return MakeColumn(std::move(name), [&column](size_t row) { return column[row]; });
}

template <class IdReader>
ColumnSchema Interned(std::string name, const Trace& trace, IdReader id_at) {
  return MakeTextColumn(std::move(name), [&trace, id_at](size_t row) {
    const StringId id = id_at(row);
    return id ? Text(trace.dictionary[id]) : std::nullopt;
  });
}

}  // namespace assay::columns
