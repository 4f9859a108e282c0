#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <filesystem>
#include <map>
#include <optional>
#include <vector>

#include "assay/error.h"
#include "model/builders/derived.h"
#include "model/schema_fields.h"
#include "store/manifest.h"
#include "store/parquet.h"
#include "store/store.h"
#include "store/table_file.h"
#include "store/text_ids.h"

namespace assay::store {
namespace {

std::string_view SqlTypeOf(schema::Meaning meaning) {
  using enum schema::Meaning;
  const bool is_text = meaning == kString || meaning == kIdentifier || meaning == kText || meaning == kCode;
  return is_text ? "VARCHAR" : meaning == kReal ? "DOUBLE" : "BIGINT";
}

// What nesting and every analysis take for granted, and a field alone does not show.
bool IsConsistent(const Trace& trace) {
  const Slices& slices = trace.slices;
  size_t next_slice = 0;
  size_t next_value = 0;
  std::vector<const Timeline*> by_row;
  for (const Timeline& timeline : trace.timelines) by_row.push_back(&timeline);
  std::ranges::stable_sort(by_row, {}, [](const Timeline* timeline) { return timeline->rows.first; });
  for (const Timeline* const timeline : by_row) {
    const auto [first, last] = timeline->rows;
    const bool is_counter = timeline->kind == TimelineKind::kCounter;
    size_t& next = is_counter ? next_value : next_slice;
    if (last < first || last > (is_counter ? trace.counters.size() : slices.size())) return false;
    if (first < last && std::exchange(next, last) != first) return false;
  }
  for (size_t row = 0; row < trace.callsites.size(); ++row) {
    if (const CallsiteId parent = trace.callsites[row].parent; parent && parent.index >= row) return false;
  }
  for (size_t row = 0; row < trace.graphics.states.size(); ++row) {
    const StateChange& change = trace.graphics.states[row];
    if ((change.previous && change.previous.index >= row) || (change.child && change.child.index >= row)) return false;
  }
  return next_slice == slices.size() && next_value == trace.counters.size();
}

class StoreReader {
 public:
  StoreReader(const std::string& folder, const LoadOptions& options, const Workers& workers)
      : folder_(folder), workers_(workers), contents_(ReadManifest(folder, trace_)) {
    if (trace_.is_in_ticks && options.frequency_hz)
      throw Error(fmt::format("{} was stored in ticks; give --frequency when converting its source", folder));
    trace_.has_details = options.details;
    trace_.source.stored_from = std::exchange(trace_.source.name, folder);
    for (const auto& [name, stored] : contents_.tables) files_.try_emplace(name, folder, name, stored);
  }

  Trace Read(bool checks_all) && {
    // Starting DuckDB takes as long as reading a million slices, so the other workers prepare meanwhile.
    workers_.ForEach(2, [&](size_t task, size_t /*worker*/) { task == 0 ? StartDuckDb() : Prepare(checks_all); });
    ReadLabels();
    workers_.ForEach(tasks_.size(), [&](size_t task, size_t /*worker*/) { ReadRows(tasks_[task]); });
    if (!IsConsistent(trace_)) throw Error(fmt::format("{} is damaged: its tables do not fit together", folder_));
    Derive(trace_, workers_);
    if (trace_.has_details) trace_.arguments = StoredArguments(FileFor(kArgsTable), contents_.argument_sets);
    return std::move(trace_);
  }

 private:
  struct Task {
    const schema::ModelTable* table;
    RowRange rows;
  };

  const TableFile& FileFor(std::string_view table) const {
    const auto found = files_.find(table);
    if (found == files_.end())
      throw Error(fmt::format("{} is damaged: its manifest lacks the table {}", folder_, table));
    return found->second;
  }

  void StartDuckDb() { parquet_ = std::make_unique<Parquet>(); }

  void Prepare(bool checks_all) {
    for (const auto& [name, file] : files_) {
      if (checks_all || name != kArgsTable) file.Check();
    }
    for (const schema::ModelTable& table : schema::Tables()) {
      const size_t rows = files_.contains(table.name) ? FileFor(table.name).rows() : 0;
      table.allocate(trace_, rows);
      // Each task reads the file's index again, so there are few.
      const size_t groups = (rows + Parquet::kRowsPerGroup - 1) / Parquet::kRowsPerGroup;
      const size_t step = (groups + workers_.size() - 1) / workers_.size() * Parquet::kRowsPerGroup;
      for (size_t first = 0; first < rows; first += step)
        tasks_.push_back({&table, {first, std::min(first + step, rows)}});
    }
    std::ranges::stable_sort(tasks_, std::greater(), [](const Task& task) { return task.rows.size(); });
  }

  void ReadLabels() {
    const TableFile& file = FileFor(kLabelTable);
    file.Read(*parquet_, "name::VARCHAR, category::VARCHAR", {0, file.rows()},
              [&](duckdb_data_chunk chunk, RowRange rows) {
                const Vector names(chunk, 0);
                const Vector categories(chunk, 1);
                for (size_t index = 0; index < rows.size(); ++index) {
                  const auto id = [&](const Vector& texts) {
                    return texts.IsNull(index) ? StringId{} : trace_.dictionary.Intern(texts.Text(index));
                  };
                  // The dictionary was empty, so a label's id is its row.
                  if (trace_.dictionary.Intern(Label{id(names), id(categories)}).index != rows.first + index)
                    throw Error("a label is there twice");
                }
              });
  }

  void ReadRows(const Task& task) {
    std::vector<const schema::ModelField*> fields;
    std::vector<std::string> columns;
    for (const schema::ModelField& field : task.table->fields) {
      if (field.is_detail && !trace_.has_details) continue;
      fields.push_back(&field);
      columns.push_back(fmt::format(R"("{}"::{})", field.name, SqlTypeOf(field.meaning)));
    }
    TextIds texts(trace_.dictionary);
    FileFor(task.table->name)
        .Read(*parquet_, fmt::to_string(fmt::join(columns, ", ")), task.rows,
              [&](duckdb_data_chunk chunk, RowRange rows) {
                for (size_t column = 0; column < fields.size(); ++column)
                  ReadField(*fields[column], Vector(chunk, column), rows, texts);
              });
  }

  void ReadField(const schema::ModelField& field, const Vector& vector, RowRange rows, TextIds& texts) {
    using enum schema::Meaning;
    const auto fill = [&](const auto& value_at, const auto& is_valid) {
      const bool is_required = field.tie == schema::Tie::kRequired;
      for (size_t index = 0; index < rows.size(); ++index) {
        const schema::Cell cell = vector.IsNull(index) ? std::nullopt : schema::Cell(value_at(index));
        if (!(cell ? is_valid(*cell) : !is_required) || !field.set(trace_, rows.first + index, cell))
          throw Error(fmt::format("row {} has an impossible {}", rows.first + index, field.name));
      }
    };
    const auto number = [values = vector.data<int64_t>()](size_t index) { return values[index]; };
    const auto any = [](int64_t /*value*/) { return true; };
    const auto below = [](uint64_t count) {
      return [count](int64_t value) { return static_cast<uint64_t>(value) < count; };
    };
    switch (field.meaning) {
      case kText:
        for (size_t index = 0; index < rows.size(); ++index)
          field.set_text(trace_, rows.first + index,
                         vector.IsNull(index) ? std::nullopt : std::optional(vector.Text(index)));
        return;
      case kString: return fill([&](size_t index) { return texts.Of(vector.Text(index)).index; }, any);
      case kIdentifier:
        return fill([&](size_t index) { return trace_.dictionary.Identify(vector.Text(index)).bits; }, any);
      case kCode:
        return fill([&](size_t index) { return schema::ToCell(FindCode(vector.Text(index))).value_or(-1); }, any);
      case kReal: return fill([&](size_t index) { return std::bit_cast<int64_t>(vector.data<double>()[index]); }, any);
      case kLabel: return fill(number, below(FileFor(kLabelTable).rows()));
      case kArguments: return fill(number, below(contents_.argument_sets));
      case kRow: return fill(number, below(schema::TableOf(field.target).size(trace_)));
      case kDuration: return fill(number, [](int64_t dur) { return dur >= kOpenDuration; });
      default: return fill(number, any);
    }
  }

  const std::string& folder_;
  const Workers& workers_;
  Trace trace_;
  Contents contents_;
  std::map<std::string, TableFile, std::less<>> files_;
  std::unique_ptr<Parquet> parquet_;
  std::vector<Task> tasks_;
};

}  // namespace

bool IsStored(const std::string& folder) {
  std::error_code ignored;
  return std::filesystem::exists(std::filesystem::path(folder) / FileOf("slice"), ignored) || HasManifest(folder);
}

Trace Read(const std::string& folder, const LoadOptions& options, bool checks_all, const Workers& workers) {
  return StoreReader(folder, options, workers).Read(checks_all);
}

}  // namespace assay::store
