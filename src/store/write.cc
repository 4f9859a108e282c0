#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <deque>
#include <filesystem>
#include <numeric>
#include <tuple>

#include "assay/error.h"
#include "base/output_file.h"
#include "base/text.h"
#include "model/schema.h"
#include "model/table_columns.h"
#include "model/tables.h"
#include "store/manifest.h"
#include "store/parquet_writer.h"
#include "store/store.h"

namespace assay::store {
namespace {

using schema::Meaning;
using schema::ModelField;
using schema::ModelTable;

// The labels that are in use, in an order that does not depend on which thread met them first.
struct StoredLabels {
  explicit StoredLabels(const Trace& trace) : numbers(trace.dictionary.label_count()) {
    for (const ModelTable& table : schema::Tables()) {
      for (const ModelField& field : table.fields) {
        for (size_t row = 0; field.meaning == Meaning::kLabel && row < table.size(trace); ++row) {
          const schema::Cell id = field.get(trace, row);
          if (id && std::exchange(numbers[*id], 1) == 0) ids.push_back(LabelId::At(*id));
        }
      }
    }
    const Dictionary& dictionary = trace.dictionary;
    std::ranges::sort(ids, {}, [&](LabelId id) {
      const auto [name, category] = dictionary[id];
      return std::tuple(dictionary[name], dictionary[category], !name, !category);
    });
    for (uint32_t number = 0; number < ids.size(); ++number) numbers[ids[number].index] = number;
  }

  std::vector<LabelId> ids;
  std::vector<uint32_t> numbers;  // By id.
};

ColumnSchema ColumnOf(const Trace& trace, const ModelField& field, const StoredLabels& labels) {
  const std::string name(field.name);
  const auto cell = [&trace, get = field.get](size_t row) { return get(trace, row); };
  const auto mapped = [cell](auto map) {
    return [cell, map](size_t row) {
      const schema::Cell value = cell(row);
      return value ? std::optional(map(*value)) : std::nullopt;
    };
  };
  switch (field.meaning) {
    case Meaning::kText: return MakeTextColumn(name, [&](size_t row) { return field.get_text(trace, row); });
    case Meaning::kString:
      return MakeTextColumn(name, mapped([&](int64_t id) { return trace.dictionary[StringId::At(id)]; }));
    case Meaning::kIdentifier:
      return MakeTextColumn(
          name, mapped([&](int64_t bits) { return trace.dictionary[Identifier{static_cast<uint64_t>(bits)}]; }));
    case Meaning::kCode:
      return MakeTextColumn(name, mapped([](int64_t code) { return Describe(static_cast<Code>(code)).name; }));
    case Meaning::kReal:
      return MakeColumn<double>(name, mapped([](int64_t bits) { return std::bit_cast<double>(bits); }));
    case Meaning::kLabel: return MakeColumn(name, mapped([&](int64_t id) { return labels.numbers[id]; }));
    default: return MakeColumn(name, cell);
  }
}

bool IsOnlyForQueries(std::string_view table, std::string_view column) {
  return (table == "slice" && (column == "cat" || column == "slice_id")) ||
         (table == kArgsTable && (column == "id" || column == "display_value"));
}

// The tables of SQL, for other tools, with what else the model holds as further columns and tables.
std::vector<TableSchema> StoredTables(const Trace& trace, const StoredLabels& labels, const Workers& workers) {
  std::vector<TableSchema> tables = DescribeTables(trace, workers);
  for (TableSchema& table : tables) {
    std::erase_if(table.columns, [&](const ColumnSchema& column) { return IsOnlyForQueries(table.name, column.name); });
    if (table.prepare) table.rows = table.prepare();
  }
  for (const ModelTable& model : schema::Tables()) {
    auto table = std::ranges::find(tables, model.name, &TableSchema::name);
    if (table == tables.end() && model.size(trace) == 0) continue;
    if (table == tables.end())
      table = tables.insert(table, {std::string(model.name), model.size(trace), {columns::RowNumber("id")}});
    for (const ModelField& field : model.fields) {
      const auto column = std::ranges::find(table->columns, field.name, &ColumnSchema::name);
      (column != table->columns.end() ? *column : table->columns.emplace_back()) = ColumnOf(trace, field, labels);
    }
  }
  const auto label = [&](size_t row) { return trace.dictionary[labels.ids[row]]; };
  tables.push_back(
      {std::string(kLabelTable),
       labels.ids.size(),
       {columns::RowNumber("id"), columns::Interned("name", trace, [label](size_t row) { return label(row).name; }),
        columns::Interned("category", trace, [label](size_t row) { return label(row).category; })}});
  std::ranges::stable_sort(tables, std::greater(),
                           [](const TableSchema& table) { return table.rows * table.columns.size(); });
  return tables;
}

}  // namespace

void CheckReplaceable(const std::string& folder) {
  std::error_code error;
  if (!std::filesystem::exists(folder, error)) return;
  if (!HasManifest(folder))
    throw Error(fmt::format("{} exists and is not a stored trace, so it is not replaced", folder));
  Trace ignored;
  const Contents contents = ReadManifest(folder, ignored);
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const std::filesystem::path name = entry.path().filename();
    const bool is_own =
        name == kManifestFile || (name.extension() == ".parquet" && contents.tables.contains(name.stem().string()));
    if (!is_own || entry.is_directory(error))
      throw Error(fmt::format("{} holds {}, which is no part of the stored trace, so it is not replaced", folder,
                              name.string()));
  }
}

uint64_t Write(const Trace& trace, const std::string& folder, const Workers& workers) {
  CheckReplaceable(folder);
  PendingFolder pending(folder);
  const StoredLabels labels(trace);
  const std::vector<TableSchema> tables = StoredTables(trace, labels, workers);
  ParquetWriter parquet;
  std::vector<const PendingFile*> files;
  for (const TableSchema& table : tables) {
    parquet.Add(table, trace.dictionary);
    files.push_back(&pending.Add(FileOf(table.name)));
  }
  std::vector<StoredTable> stored(tables.size());
  workers.ForEach(tables.size(), [&](size_t index, size_t /*worker*/) {
    const std::string& path = files[index]->path();
    try {
      parquet.Write(index, path);
    } catch (const Error& error) {
      const std::string_view message = error.what();  // It names the file by a path that means nothing to the user.
      throw Error(fmt::format("cannot write {}: {}", folder,
                              message.substr(message.find(path) == std::string::npos ? 0 : message.rfind(": ") + 2)));
    }
    const std::shared_ptr<const SeekableFile> file = SeekableFile::Open(path);
    stored[index] = {tables[index].rows, file->size(), Checksum(*file)};
  });

  Contents contents = {.argument_sets = trace.arguments.size()};
  uint64_t size = 0;
  for (size_t index = 0; index < tables.size(); ++index)
    size += (contents.tables[tables[index].name] = stored[index]).bytes;
  const std::string manifest = WriteManifest(trace, contents);
  pending.Add(std::string(kManifestFile)).Write(manifest);
  CheckReplaceable(folder);
  pending.Place();
  return size + manifest.size();
}

}  // namespace assay::store
