#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>
#include <vector>

#include "assay/error.h"
#include "model/builders/derived.h"
#include "model/schema_fields.h"
#include "store/manifest.h"
#include "store/store.h"
#include "store/table_file.h"

namespace assay::store {
namespace {

bool IsText(schema::Meaning meaning) {
  using enum schema::Meaning;
  return meaning == kString || meaning == kIdentifier || meaning == kText || meaning == kCode;
}

// What nesting and every analysis take for granted, and a field alone does not show.
bool IsConsistent(const Trace& trace) {
  const Slices& slices = trace.slices;
  size_t next_slice = 0;
  size_t next_value = 0;
  std::vector<const Timeline*> by_row;
  by_row.reserve(trace.timelines.size());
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
    Plan(checks_all);
    ReadLabels();
    std::vector<ParquetColumn> columns(workers_.size());
    workers_.ForEach(tasks_.size(), [&](size_t index, size_t worker) {
      const Task& task = tasks_[index];
      task.group == nullptr ? task.file->Check() : ReadRows(task, columns[worker]);
    });
    if (!IsConsistent(trace_)) throw Error(fmt::format("{} is damaged: its tables do not fit together", folder_));
    Derive(trace_, workers_);
    if (trace_.has_details) trace_.arguments = StoredArguments(FileFor(kArgsTable), contents_.argument_sets);
    return std::move(trace_);
  }

 private:
  struct Task {
    const TableFile* file;
    const schema::ModelTable* table = nullptr;
    const RowGroup* group = nullptr;  // Null to check the file.
  };

  const TableFile& FileFor(std::string_view table) const {
    const auto found = files_.find(table);
    if (found == files_.end())
      throw Error(fmt::format("{} is damaged: its manifest lacks the table {}", folder_, table));
    return found->second;
  }

  void Plan(bool checks_all) {
    for (const auto& [name, file] : files_) {
      if (checks_all || name != kArgsTable) tasks_.push_back({&file});
    }
    const auto checks = std::ssize(tasks_);
    for (const schema::ModelTable& table : schema::Tables()) {
      const TableFile* const file = files_.contains(table.name) ? &FileFor(table.name) : nullptr;
      table.allocate(trace_, file != nullptr ? file->rows() : 0);
      if (file == nullptr) continue;
      for (const RowGroup& group : file->groups()) tasks_.push_back({file, &table, &group});
    }
    std::ranges::stable_sort(tasks_.begin() + checks, tasks_.end(), std::greater(),
                             [](const Task& task) { return task.group->rows.size() * task.table->fields.size(); });
  }

  void ReadLabels() {
    const TableFile& file = FileFor(kLabelTable);
    ParquetColumn names;
    ParquetColumn categories;
    const auto id = [&](std::optional<std::string_view> text) {
      return text ? trace_.dictionary.Intern(*text) : StringId{};
    };
    for (const RowGroup& group : file.groups()) {
      file.Read(group, "name", true, names);
      file.Read(group, "category", true, categories);
      for (size_t index = 0; index < group.rows.size(); ++index) {
        // The dictionary was empty, so a label's id is its row.
        if (trace_.dictionary.Intern(Label{id(names.Text(index)), id(categories.Text(index))}).index !=
            group.rows.first + index)
          file.Fail("a label is there twice");
      }
    }
  }

  void ReadRows(const Task& task, ParquetColumn& column) {
    const RowRange rows = task.group->rows;
    for (const schema::ModelField& field : task.table->fields) {
      if (field.is_detail && !trace_.has_details) continue;
      task.file->Read(*task.group, field.name, IsText(field.meaning), column);
      if (field.meaning == schema::Meaning::kText) {
        for (size_t index = 0; index < rows.size(); ++index)
          field.set_text(trace_, rows.first + index, column.Text(index));
      } else if (!SetNumbers(field, column, rows)) {
        task.file->Fail(fmt::format("a row from {} on has an impossible {}", rows.first, field.name));
      }
    }
  }

  bool SetNumbers(const schema::ModelField& field, ParquetColumn& column, RowRange rows) {
    if (IsText(field.meaning)) NumberTexts(field.meaning, column);
    const auto [least, most] = RangeOf(field);
    if (!column.has_nulls() && field.set_all != nullptr) {
      bool fits = true;
      for (const int64_t value : column.numbers()) fits &= value >= least && value <= most;
      return fits && field.set_all(trace_, rows.first, column.numbers());
    }
    for (size_t index = 0; index < rows.size(); ++index) {
      const schema::Cell cell = column.Number(index);
      const bool fits = cell ? *cell >= least && *cell <= most : field.tie != schema::Tie::kRequired;
      if (!fits || !field.set(trace_, rows.first + index, cell)) return false;
    }
    return true;
  }

  // Puts the model's number for each text in place of the column's own.
  void NumberTexts(schema::Meaning meaning, ParquetColumn& column) {
    std::vector<int64_t> numbers;
    for (const std::string_view text : column.texts()) {
      numbers.push_back(meaning == schema::Meaning::kString ? trace_.dictionary.Intern(text).index
                        : meaning == schema::Meaning::kCode
                            ? schema::ToCell(FindCode(text)).value_or(-1)
                            : static_cast<int64_t>(trace_.dictionary.Identify(text).bits));
    }
    if (numbers.empty()) return;
    for (int64_t& number : column.numbers()) number = numbers[number];
  }

  std::pair<int64_t, int64_t> RangeOf(const schema::ModelField& field) const {
    const auto below = [](size_t count) { return std::pair(int64_t{0}, static_cast<int64_t>(count) - 1); };
    switch (field.meaning) {
      case schema::Meaning::kLabel: return below(FileFor(kLabelTable).rows());
      case schema::Meaning::kArguments: return below(contents_.argument_sets);
      case schema::Meaning::kRow: return below(schema::TableOf(field.target).size(trace_));
      case schema::Meaning::kDuration: return {kOpenDuration, INT64_MAX};
      default: return {INT64_MIN, INT64_MAX};
    }
  }

  const std::string& folder_;
  const Workers& workers_;
  Trace trace_;
  Contents contents_;
  std::map<std::string, TableFile, std::less<>> files_;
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
