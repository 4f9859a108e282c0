#pragma once

#include <zstd.h>

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "store/parquet_index.h"

namespace assay::store {

class ThriftReader;

// One column of one row group. Its buffers are reused from one to the next.
class ParquetColumn {
 public:
  // Throws Error or protozero::exception.
  void Read(const ColumnChunk& chunk, size_t rows);

  bool has_nulls() const { return has_nulls_; }
  // Integers, the bits of doubles, the low half of decimals, or indexes of texts. Only where there is no null.
  std::span<int64_t> numbers() { return numbers_; }
  std::span<const std::string_view> texts() const { return texts_; }

  std::optional<int64_t> Number(size_t row) const {
    return !has_nulls_ || is_present_[row] != 0 ? std::optional(numbers_[row]) : std::nullopt;
  }
  std::optional<std::string_view> Text(size_t row) const {
    return Number(row) ? std::optional(texts_[numbers_[row]]) : std::nullopt;
  }

 private:
  std::string_view Decompress(std::string_view compressed, uint64_t size);
  void ReadDataPage(std::string_view page, int64_t encoding, RowRange rows);
  void ReadValues(ThriftReader& reader, int64_t encoding, std::span<int64_t> values);
  void ReadPlain(ThriftReader& reader, std::span<int64_t> values);
  int64_t AddText(std::string_view text);

  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> zstd_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  ParquetType type_{};
  std::string compressed_;
  std::deque<std::string> pages_;  // Texts point into them.
  size_t used_pages_ = 0;
  std::vector<int64_t> dictionary_;
  std::vector<int64_t> numbers_;
  std::vector<uint8_t> is_present_;
  std::vector<std::string_view> texts_;
  bool has_nulls_ = false;
};

}  // namespace assay::store
