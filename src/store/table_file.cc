#include "store/table_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <mutex>
#include <protozero/exception.hpp>
#include <utility>

#include "assay/error.h"

namespace assay::store {
namespace {

class LazyArguments {
 public:
  LazyArguments(TableFile file, size_t sets) : file_(std::move(file)), sets_(sets) {}

  void Read(ArgSetId set, ArgSink& sink) {
    if (!is_loaded_.load(std::memory_order_acquire)) Load();
    for (const Arg& arg : loaded_.Of(set)) {
      if (const std::optional<std::string_view> text = arg.text()) sink.SetEncoded(*text);
      arg.Report(loaded_.keys[arg.key], sink);
    }
  }

 private:
  void Load() {
    const std::scoped_lock lock(mutex_);
    if (is_loaded_) return;
    file_.Check();
    loaded_.rows = Column<Arg>(file_.rows());
    loaded_.first_row = Column<uint32_t>(sets_ + 1);
    Columns columns;
    size_t next_set = 0;
    for (const RowGroup& group : file_.groups()) AddGroup(group, columns, next_set);
    std::fill(loaded_.first_row.begin() + next_set, loaded_.first_row.end(), file_.rows());
    is_loaded_.store(true, std::memory_order_release);
  }

  struct Columns {
    ParquetColumn sets, keys, types, integers, reals, texts;
  };

  void AddGroup(const RowGroup& group, Columns& columns, size_t& next_set) {
    auto& [sets, keys, types, integers, reals, texts] = columns;
    file_.Read(group, "arg_set_id", false, sets);
    file_.Read(group, "key", true, keys);
    file_.Read(group, "value_type", true, types);
    file_.Read(group, "int_value", false, integers);
    file_.Read(group, "real_value", false, reals);
    file_.Read(group, "string_value", true, texts);
    std::vector<StringId> key_ids;
    for (const std::string_view key : keys.texts()) key_ids.push_back(loaded_.keys.Intern(key));
    std::vector<std::string_view> copies;
    for (const std::string_view text : texts.texts()) copies.push_back(loaded_.text.Copy(text));

    for (size_t index = 0, row = group.rows.first; row < group.rows.last; ++index, ++row) {
      const auto set = static_cast<size_t>(sets.Number(index).value_or(-1));
      const std::optional<int64_t> key = keys.Number(index);
      const auto* const type = std::ranges::find(kArgTypeNames, types.Text(index));
      if (set >= sets_ || set + 1 < next_set || !key || type == kArgTypeNames.end())
        file_.Fail(fmt::format("row {} is no argument, or is out of order", row));
      for (; next_set <= set; ++next_set) loaded_.first_row[next_set] = static_cast<uint32_t>(row);
      Arg& arg =
          loaded_.rows[row] = {key_ids[*key], ArgSetId::At(set), 0, static_cast<ArgType>(type - kArgTypeNames.begin())};
      if (arg.type == ArgType::kText) {
        const std::optional<int64_t> number = texts.Number(index);
        const std::string_view text = number ? copies[*number] : "";
        arg.text_data = text.data();
        arg.text_size = static_cast<uint32_t>(text.size());
      } else {
        arg.bits = (arg.type == ArgType::kReal ? reals : integers).Number(index).value_or(0);
      }
    }
  }

  TableFile file_;
  size_t sets_;
  std::mutex mutex_;
  std::atomic<bool> is_loaded_ = false;
  DecodedArguments loaded_;
};

}  // namespace

TableFile::TableFile(const std::string& folder, std::string_view table, StoredTable stored)
    : name_(std::filesystem::path(folder) / FileOf(table)),
      stored_(std::move(stored)),
      file_(SeekableFile::Open(name_)) {
  if (file_->size() != stored_.bytes)
    Fail(fmt::format("it has {} bytes, and the manifest says {}", file_->size(), stored_.bytes));
  Guarded([&] { groups_ = ReadRowGroups(*file_); });
  if (stored_.rows > kMostRows || stored_.rows != (groups_.empty() ? 0 : groups_.back().rows.last))
    Fail("the manifest gives it another number of rows");
}

void TableFile::Check() const {
  if (Checksum(*file_) != stored_.xxh3) Fail("its checksum is not that in the manifest");
}

void TableFile::Read(const RowGroup& group, std::string_view column, bool is_text, ParquetColumn& into) const {
  const auto chunk = group.columns.find(column);
  if (chunk == group.columns.end() || (chunk->second.type == ParquetType::kBytes) != is_text)
    Fail(fmt::format("it lacks the column {}", column));
  Guarded([&] { into.Read(chunk->second, group.rows.size()); });
}

void TableFile::Guarded(const std::function<void()>& read) const {
  try {
    read();
  } catch (const Error& error) {
    Fail(error.what());
  } catch (const protozero::exception&) {
    Fail("a number in it is cut short");
  }
}

void TableFile::Fail(std::string_view reason) const { throw Error(fmt::format("{} is damaged: {}", name_, reason)); }

Arguments StoredArguments(TableFile file, size_t sets) {
  return {sets, [lazy = std::make_shared<LazyArguments>(std::move(file), sets)](ArgSetId set, ArgSink& sink) {
            lazy->Read(set, sink);
          }};
}

}  // namespace assay::store
