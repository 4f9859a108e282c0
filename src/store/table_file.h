#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/seekable_file.h"
#include "store/manifest.h"
#include "store/parquet_column.h"

namespace assay::store {

// One table of a stored trace. It stays open, and so stays the same if the folder is replaced. Its methods throw
// Error, with the file's name.
class TableFile {
 public:
  // It must have the size and the rows that the manifest says.
  TableFile(const std::string& folder, std::string_view table, StoredTable stored);

  size_t rows() const { return stored_.rows; }
  std::span<const RowGroup> groups() const { return groups_; }

  void Check() const;
  void Read(const RowGroup& group, std::string_view column, bool is_text, ParquetColumn& into) const;
  [[noreturn]] void Fail(std::string_view reason) const;

 private:
  void Guarded(const std::function<void()>& read) const;

  std::string name_;
  StoredTable stored_;
  std::shared_ptr<const SeekableFile> file_;
  std::vector<RowGroup> groups_;
};

// They are read when the first is asked for.
Arguments StoredArguments(TableFile file, size_t sets);

}  // namespace assay::store
