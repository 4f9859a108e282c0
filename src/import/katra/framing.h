#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/memory.h"
#include "base/seekable_file.h"
#include "import/katra/records.h"

namespace assay::katra {

// Two million causes. A length beyond it is damage.
inline constexpr size_t kLongestRecord = size_t{16} << 20;

inline constexpr std::string_view kTrailingBytesKind = "bytes after a record's last field";

// Cuts a file into records, and finds them again after damage. What it gives for an offset does not depend on which
// part of the file it has loaded.
class Framer {
 public:
  struct Frame {
    uint64_t size;  // With the length. For an undecodable record, all that is damaged.
    bool is_cut = false;
  };

  explicit Framer(const SeekableFile& file) : file_(&file) {}

  // Loads these bytes, and enough after them for any usual record that starts among them.
  void Load(uint64_t offset, size_t size);
  // Decodes the record at `offset` if it is loaded and exact, and gives its size with the length. Otherwise 0.
  size_t ReadExact(uint64_t offset, Record& record) const;

  // Decodes whatever is at `offset`. The record is valid until the next call.
  Frame Read(uint64_t offset, Record& record);
  // The first place from `offset` and before `until` where a short record is exact.
  std::optional<uint64_t> FindRecord(uint64_t offset, uint64_t until);

 private:
  // As many of these bytes as the file has.
  std::string_view Need(uint64_t offset, size_t size);
  uint32_t LengthAt(uint64_t offset) const;
  bool Fits(uint64_t offset, uint32_t length) const;
  bool CanGoOnAt(uint64_t offset) const;

  const SeekableFile* file_;
  Block buffer_;
  uint64_t start_ = 0;
  std::string_view loaded_;
};

}  // namespace assay::katra
