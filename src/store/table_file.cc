#include "store/table_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <filesystem>
#include <mutex>
#include <utility>

#include "assay/error.h"
#include "base/text.h"
#include "store/text_ids.h"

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
    TextIds keys(loaded_.keys);
    size_t next_set = 0;
    file_.Read(Parquet(),
               "arg_set_id::BIGINT, key::VARCHAR, value_type::VARCHAR, int_value::HUGEINT, real_value::DOUBLE, "
               "string_value::VARCHAR",
               {0, file_.rows()},
               [&](duckdb_data_chunk chunk, RowRange rows) { AddChunk(chunk, rows, keys, next_set); });
    std::fill(loaded_.first_row.begin() + next_set, loaded_.first_row.end(), file_.rows());
    is_loaded_.store(true, std::memory_order_release);
  }

  void AddChunk(duckdb_data_chunk chunk, RowRange rows, TextIds& keys, size_t& next_set) {
    const Vector sets(chunk, 0);
    const Vector names(chunk, 1);
    const Vector types(chunk, 2);
    const Vector integers(chunk, 3);
    const Vector reals(chunk, 4);
    const Vector texts(chunk, 5);
    for (size_t index = 0; index < rows.size(); ++index) {
      const auto set = static_cast<size_t>(sets.data<int64_t>()[index]);
      const auto* const type =
          types.IsNull(index) ? kArgTypeNames.end() : std::ranges::find(kArgTypeNames, types.Text(index));
      if (set >= sets_ || set + 1 < next_set || names.IsNull(index) || type == kArgTypeNames.end())
        throw Error(fmt::format("row {} is no argument, or is out of order", rows.first + index));
      for (; next_set <= set; ++next_set) loaded_.first_row[next_set] = static_cast<uint32_t>(rows.first + index);
      Arg& arg = loaded_.rows[rows.first + index] = {keys.Of(names.Text(index)), ArgSetId::At(set), 0,
                                                     static_cast<ArgType>(type - kArgTypeNames.begin())};
      if (arg.type == ArgType::kText) {
        const std::string_view text = texts.IsNull(index) ? "" : loaded_.text.Copy(texts.Text(index));
        arg.text_data = text.data();
        arg.text_size = static_cast<uint32_t>(text.size());
      } else {
        arg.bits = arg.type == ArgType::kReal ? std::bit_cast<uint64_t>(reals.data<double>()[index])
                                              : static_cast<uint64_t>(integers.WideInteger(index));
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
  if (stored_.rows > kMostRows) Fail("the manifest gives it too many rows");
}

void TableFile::Check() const {
  if (Checksum(*file_) != stored_.xxh3) Fail("its checksum is not that in the manifest");
}

void TableFile::Read(const Parquet& parquet, std::string_view columns, RowRange rows,
                     const Parquet::ChunkVisitor& visit) const {
  try {
    parquet.Read(file_->path(), columns, rows, visit);
  } catch (const Error& error) {
    const std::string_view message = error.what();
    Fail(Printable(message.substr(0, message.find('\n'))));
  }
}

void TableFile::Fail(std::string_view reason) const { throw Error(fmt::format("{} is damaged: {}", name_, reason)); }

Arguments StoredArguments(TableFile file, size_t sets) {
  return {sets, [lazy = std::make_shared<LazyArguments>(std::move(file), sets)](ArgSetId set, ArgSink& sink) {
            lazy->Read(set, sink);
          }};
}

}  // namespace assay::store
