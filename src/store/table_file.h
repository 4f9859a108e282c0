#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/seekable_file.h"
#include "store/manifest.h"
#include "store/parquet.h"

namespace assay::store {

// One table of a stored trace. It stays open, and so stays the same if the folder is replaced.
class TableFile {
 public:
  // Throws Error if it is missing, or has another size than the manifest says.
  TableFile(const std::string& folder, std::string_view table, StoredTable stored);

  size_t rows() const { return stored_.rows; }

  // These throw Error, with the file's name.
  void Check() const;
  void Read(const Parquet& parquet, std::string_view columns, RowRange rows, const Parquet::ChunkVisitor& visit) const;

 private:
  [[noreturn]] void Fail(std::string_view reason) const;

  std::string name_;
  StoredTable stored_;
  std::shared_ptr<const SeekableFile> file_;
};

// They are read when the first is asked for.
Arguments StoredArguments(TableFile file, size_t sets);

}  // namespace assay::store
