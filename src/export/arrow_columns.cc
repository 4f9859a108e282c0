#include "export/arrow_columns.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "assay/arrow.h"
#include "export/exact_text.h"

namespace assay {
namespace {

template <class T>
constexpr const char* kArrowFormat = std::is_same_v<T, int64_t>  ? "l"
                                     : std::is_same_v<T, double> ? "g"
                                                                 : "d:38,0";

// Gives the next buffer of `cells`, unwritten.
template <class T>
std::span<T> AddBuffer(ArrowCells& cells, size_t count) {
  std::shared_ptr<T[]> buffer = std::make_shared_for_overwrite<T[]>(count);  // NOLINT(modernize-avoid-c-arrays)
  const std::span<T> span(buffer.get(), count);
  cells.buffers.push_back(span.data());
  cells.storage.push_back(std::move(buffer));
  return span;
}

// Returns how many are clear.
template <class Test>
int64_t FillBits(std::span<uint8_t> bits, size_t count, const Test& is_set) {
  auto clear = static_cast<int64_t>(count);
  for (size_t first = 0; first < count; first += 8) {
    unsigned byte = 0;
    for (size_t bit = 0; bit < std::min<size_t>(8, count - first); ++bit) byte |= unsigned{is_set(first + bit)} << bit;
    bits[first / 8] = static_cast<uint8_t>(byte);
    clear -= std::popcount(byte);
  }
  return clear;
}

std::span<uint8_t> AddBits(ArrowCells& cells, size_t count) { return AddBuffer<uint8_t>(cells, (count + 7) / 8); }

// Calls `visit(first, values, present)` for stretches that stay in the cache.
template <class T, class Visit>
void ReadInPieces(const BatchReader<T>& reader, RowRange rows, const Visit& visit) {
  constexpr size_t kPiece = 2048;
  std::array<T, kPiece> values;
  std::array<bool, kPiece> present{};
  for (size_t first = rows.first; first < rows.last; first += kPiece) {
    const size_t count = std::min(kPiece, rows.last - first);
    reader(first, {values.data(), count}, {present.data(), count});
    visit(first - rows.first, std::span(values.data(), count), present.data());
  }
}

template <class Out, class T>
ArrowColumn NumberColumn(const std::string& name, const BatchReader<T>& reader) {
  return {name, kArrowFormat<Out>, [reader](RowRange rows) {
            ArrowCells cells;
            const std::span<uint8_t> valid = AddBits(cells, rows.size());
            const std::span<Out> out = AddBuffer<Out>(cells, rows.size());
            ReadInPieces(reader, rows, [&](size_t first, std::span<T> values, const bool* present) {
              std::ranges::transform(values, &out[first], [](T value) { return static_cast<Out>(value); });
              cells.nulls += FillBits(valid.subspan(first / 8), values.size(), [&](size_t at) { return present[at]; });
            });
            return cells;
          }};
}

ArrowColumn IntegerColumn(const std::string& name, const BatchReader<Int128>& reader, size_t rows) {
  bool is_narrow = true;
  ReadInPieces(reader, {0, rows}, [&](size_t, std::span<Int128> values, const bool*) {
    is_narrow &= std::ranges::all_of(values, [](Int128 value) { return value == static_cast<int64_t>(value); });
  });
  return is_narrow ? NumberColumn<int64_t>(name, reader) : NumberColumn<Int128>(name, reader);
}

// `for_each(add)` gives every text in turn, twice: measuring first saves copying a buffer as it grows.
template <class ForEach>
ArrowCells TextCells(size_t count, const ForEach& for_each) {
  ArrowCells cells;
  const std::span<uint8_t> valid = AddBits(cells, count);
  const std::span<int64_t> ends = AddBuffer<int64_t>(cells, count + 1);
  std::vector<bool> present;
  ends[0] = 0;
  for_each([&](std::optional<std::string_view> text) {
    ends[present.size() + 1] = ends[present.size()] + static_cast<int64_t>(text ? text->size() : 0);
    present.push_back(text.has_value());
  });
  cells.nulls = FillBits(valid, count, [&](size_t row) -> bool { return present[row]; });
  char* next = AddBuffer<char>(cells, ends.back()).data();
  for_each([&](std::optional<std::string_view> text) {
    if (text) next = std::ranges::copy(*text, next).out;
  });
  return cells;
}

ArrowColumn TextColumn(const std::string& name, const TextReader& reader) {
  return {name, "U", [reader](RowRange rows) {
            return TextCells(rows.size(), [&](const auto& add) {
              std::string scratch;
              for (size_t row = rows.first; row < rows.last; ++row) add(reader(row, scratch));
            });
          }};
}

ArrowColumn SymbolColumn(const std::string& name, const BatchReader<StringId>& reader, const Dictionary& dictionary) {
  return {name, "U", [reader, &dictionary](RowRange rows) {
            return TextCells(rows.size(), [&](const auto& add) {
              ReadInPieces(reader, rows, [&](size_t, std::span<StringId> ids, const bool*) {
                for (const StringId id : ids) add(id ? std::optional(dictionary[id]) : std::nullopt);
              });
            });
          }};
}

ArrowColumn FromSchema(const ColumnSchema& column, size_t rows, const Dictionary& dictionary) {
  const auto& [name, reader] = column;
  if (const auto* integers = std::get_if<BatchReader<int64_t>>(&reader)) return NumberColumn<int64_t>(name, *integers);
  if (const auto* wide = std::get_if<BatchReader<Int128>>(&reader)) return IntegerColumn(name, *wide, rows);
  if (const auto* reals = std::get_if<BatchReader<double>>(&reader)) return NumberColumn<double>(name, *reals);
  if (const auto* ids = std::get_if<BatchReader<StringId>>(&reader)) return SymbolColumn(name, *ids, dictionary);
  return TextColumn(name, std::get<TextReader>(reader));
}

FieldType ImpliedType(const Field& field) {
  if (field.key.ends_with("_ns")) return FieldType::kInteger;
  switch (field.style) {
    case Style::kPlain: return FieldType::kUnstated;
    case Style::kShare:
    case Style::kChange: return FieldType::kReal;
    case Style::kName:
    case Style::kOutline:
    case Style::kText: return FieldType::kText;
    default: return FieldType::kInteger;
  }
}

// The first type, in the order of Value's, that holds every cell.
FieldType TypeOfColumn(const Table& table, size_t column) {
  if (table.fields()[column].type != FieldType::kUnstated) return table.fields()[column].type;
  size_t widest = 0;
  for (size_t row = 0; row < table.size(); ++row) widest = std::max(widest, table.At(row, column).index());
  return widest == 0 ? ImpliedType(table.fields()[column]) : static_cast<FieldType>(widest);
}

template <class T>
std::optional<T> NumberIn(const Value& value) {
  return std::visit(
      []<class Held>(Held held) -> std::optional<T> {
        if constexpr (std::is_convertible_v<Held, T>) return static_cast<T>(held);
        return std::nullopt;
      },
      value);
}

ArrowColumn FromTable(const Table& table, size_t column) {
  const std::string& name = table.fields()[column].key;
  const auto cell = [&table, column](size_t row) { return table.At(row, column); };
  const auto numbers = [&]<class T>(T /*type*/) {
    return std::get<BatchReader<T>>(MakeColumn<T>(name, [cell](size_t row) { return NumberIn<T>(cell(row)); }).reader);
  };
  switch (TypeOfColumn(table, column)) {
    case FieldType::kUnstated:
      return {name, "n", [](RowRange rows) { return ArrowCells{static_cast<int64_t>(rows.size())}; }};
    case FieldType::kBool:
      return {name, "b", [cell](RowRange rows) {
                ArrowCells cells;
                cells.nulls = FillBits(AddBits(cells, rows.size()), rows.size(),
                                       [&](size_t at) { return cell(rows.first + at) != Value(); });
                FillBits(AddBits(cells, rows.size()), rows.size(),
                         [&](size_t at) { return cell(rows.first + at) == Value(true); });
                return cells;
              }};
    case FieldType::kInteger: return IntegerColumn(name, numbers(Int128{}), table.size());
    case FieldType::kReal: return NumberColumn<double>(name, numbers(0.0));
    case FieldType::kText: break;
  }
  return TextColumn(name, [cell](size_t row, std::string& scratch) -> std::optional<std::string_view> {
    const Value value = cell(row);
    if (const auto* text = std::get_if<std::string_view>(&value)) return *text;
    return value == Value() ? std::nullopt : std::optional<std::string_view>(scratch = ExactText(value));
  });
}

}  // namespace

std::vector<ArrowColumn> ArrowColumnsOf(const TableSchema& table, size_t rows, const Dictionary& dictionary) {
  std::vector<ArrowColumn> columns;
  columns.reserve(table.columns.size());
  for (const ColumnSchema& column : table.columns) columns.push_back(FromSchema(column, rows, dictionary));
  return columns;
}

void ExportArrow(std::shared_ptr<const Table> table, ArrowArrayStream* stream) {
  ArrowSource source = {.rows = table->size()};
  for (size_t column = 0; column < table->fields().size(); ++column)
    source.columns.push_back(FromTable(*table, column));
  source.owner = std::move(table);
  StartArrowStream(std::move(source), stream);
}

}  // namespace assay
