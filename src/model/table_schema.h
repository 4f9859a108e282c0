#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#include "assay/report.h"
#include "model/ids.h"

// How the model looks as tables. Cells are computed from the model as they are read, from any number of threads.
namespace assay {

// Reads the cells from row `first` on, as many as `values` holds.
template <class T>
using BatchReader = std::function<void(size_t first, std::span<T> values, std::span<bool> present)>;

// The result may point into `scratch`.
using TextReader = std::function<std::optional<std::string_view>(size_t row, std::string& scratch)>;

struct ColumnSchema {
  std::string name;
  // A StringId is text that repeats, which a consumer does well to keep as a dictionary.
  std::variant<BatchReader<int64_t>, BatchReader<Int128>, BatchReader<double>, BatchReader<StringId>, TextReader>
      reader;
};

struct TableSchema {
  std::string name;
  size_t rows;  // An estimate if there is a `prepare`.
  std::vector<ColumnSchema> columns;
  // Work that only readers of this table should pay for. To be called before reading; returns the number of rows.
  std::function<size_t()> prepare;
};

namespace schema_detail {

template <class T, class Cell>
std::optional<T> AsOptional(const Cell& cell) {
  if constexpr (requires { cell.has_value(); }) {
    return cell ? std::optional(static_cast<T>(*cell)) : std::nullopt;
  } else if constexpr (std::is_same_v<Cell, StringId>) {
    return cell ? std::optional(cell) : std::nullopt;
  } else if constexpr (requires { cell.index; }) {
    return cell ? std::optional(static_cast<T>(cell.index)) : std::nullopt;
  } else {
    return static_cast<T>(cell);
  }
}

}  // namespace schema_detail

// `cell(row)` gives a number, an optional one, or an id.
template <class T = int64_t, class CellReader>
ColumnSchema MakeColumn(std::string name, CellReader cell) {
  return {std::move(name), BatchReader<T>([cell](size_t first, std::span<T> values, std::span<bool> present) {
            for (size_t index = 0; index < values.size(); ++index) {
              const std::optional<T> value = schema_detail::AsOptional<T>(cell(first + index));
              values[index] = value.value_or(T{});
              present[index] = value.has_value();
            }
          })};
}

// `cell(row)` gives text, or optional text.
template <class CellReader>
ColumnSchema MakeTextColumn(std::string name, CellReader cell) {
  return {std::move(name), TextReader([cell](size_t row, std::string& scratch) -> std::optional<std::string_view> {
            if constexpr (std::is_convertible_v<decltype(cell(row)), std::optional<std::string>>) {
              const std::optional<std::string> text = cell(row);
              return text ? std::optional<std::string_view>(scratch = *text) : std::nullopt;
            } else {
              return cell(row);
            }
          })};
}

}  // namespace assay
