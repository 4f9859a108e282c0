#include "store/parquet_column.h"

#include <algorithm>
#include <cstring>

#include "base/byte_reader.h"
#include "store/thrift.h"

namespace assay::store {
namespace {

// Bits are unpacked by loads that may reach this far past their page.
constexpr size_t kPagePadding = sizeof(__uint128_t);

template <class Word, class T>
void UnpackWith(const char* bytes, size_t width, std::span<T> values) {
  const auto mask = static_cast<uint64_t>((__uint128_t{1} << width) - 1);
  for (size_t index = 0, bit = 0; index < values.size(); ++index, bit += width) {
    Word word = 0;
    std::memcpy(&word, bytes + bit / 8, sizeof word);
    values[index] = static_cast<T>(static_cast<uint64_t>(word >> bit % 8) & mask);
  }
}

// Takes `count` numbers of `width` bits, of which the first go to `values`. Returns the rest of `values`.
template <class T>
std::span<T> Unpack(ThriftReader& reader, uint64_t count, size_t width, std::span<T> values) {
  if (width > 64 || count > UINT32_MAX) throw Error("a page has an impossible width");
  const char* const bytes = reader.Take(count * width / 8).data();
  const std::span<T> taken = values.first(std::min<uint64_t>(count, values.size()));
  width <= 56 ? UnpackWith<uint64_t>(bytes, width, taken) : UnpackWith<__uint128_t>(bytes, width, taken);
  return values.subspan(taken.size());
}

// Parquet's hybrid of repeats and packed bits.
template <class T>
void ReadRuns(ThriftReader& reader, size_t width, std::span<T> values) {
  while (!values.empty()) {
    const uint64_t head = reader.Unsigned();
    if (head % 2 == 1) {
      values = Unpack(reader, head / 2 * 8, width, values);
      continue;
    }
    uint64_t value = 0;
    const std::string_view bytes = reader.Take(std::min((width + 7) / 8, sizeof value));
    std::memcpy(&value, bytes.data(), bytes.size());
    const size_t count = std::min<uint64_t>(head / 2, values.size());
    std::ranges::fill(values.first(count), static_cast<T>(value));
    values = values.subspan(count);
  }
}

void ReadDeltas(ThriftReader& reader, std::span<int64_t> values) {
  const uint64_t block_size = reader.Unsigned();
  const uint64_t parts = reader.Unsigned();
  if (reader.Unsigned() != values.size() || parts == 0 || block_size < parts) throw Error("a page has a wrong count");
  auto last = static_cast<uint64_t>(reader.Integer());
  if (values.empty()) return;
  values[0] = static_cast<int64_t>(last);
  for (values = values.subspan(1); !values.empty();) {
    const auto least = static_cast<uint64_t>(reader.Integer());
    for (const char width : reader.Take(parts)) {
      if (values.empty()) break;
      const std::span<int64_t> rest = Unpack(reader, block_size / parts, static_cast<uint8_t>(width), values);
      for (int64_t& value : values.first(values.size() - rest.size()))
        value = static_cast<int64_t>(last += least + value);
      values = rest;
    }
  }
}

}  // namespace

void ParquetColumn::Read(const ColumnChunk& chunk, size_t rows) {
  constexpr int64_t kDataPage = 0;
  constexpr int64_t kDictionaryPage = 2;
  type_ = chunk.type;
  used_pages_ = 0;
  has_nulls_ = false;
  dictionary_.clear();
  texts_.clear();
  numbers_.resize(rows);
  is_present_.resize(rows);
  compressed_.resize(std::min(chunk.pages.size, chunk.pages.file->size()));
  chunk.pages.file->ReadAt(chunk.pages.offset, compressed_);
  ThriftReader reader(compressed_);
  for (size_t row = 0; row < rows;) {
    int64_t kind = -1;
    uint64_t size = 0;
    uint64_t compressed_size = 0;
    uint64_t count = 0;
    int64_t encoding = 0;
    reader.Fields([&](int64_t field) {
      if (field == 1) kind = reader.Integer();
      if (field == 2) size = reader.Integer();
      if (field == 3) compressed_size = reader.Integer();
      if (field != 5 && field != 7) return;
      reader.Fields([&](int64_t inner) {
        if (inner == 1) count = reader.Integer();
        if (inner == 2) encoding = reader.Integer();
      });
    });
    if ((kind != kDataPage && kind != kDictionaryPage) || count > rows - row)
      throw Error("a page is of an unknown kind");
    const std::string_view page = Decompress(reader.Take(compressed_size), size);
    if (kind == kDataPage) {
      ReadDataPage(page, encoding, {row, row + count});
      row += count;
    } else {
      ThriftReader entries(page);
      dictionary_.resize(count);
      ReadPlain(entries, dictionary_);
    }
  }
}

std::string_view ParquetColumn::Decompress(std::string_view compressed, uint64_t size) {
  constexpr uint64_t kMostZstdExpansion = 32'768;  // A block of 128 KiB takes four bytes at least.
  if (size > INT32_MAX || size > kMostZstdExpansion * compressed.size()) throw Error("a page is too large");
  std::string& page = used_pages_ < pages_.size() ? pages_[used_pages_] : pages_.emplace_back();
  if (type_ == ParquetType::kBytes) ++used_pages_;
  if (page.size() < size + kPagePadding) page.resize(size + kPagePadding);
  if (ZSTD_decompressDCtx(zstd_.get(), page.data(), size, compressed.data(), compressed.size()) != size)
    throw Error("a page does not decompress");
  return {page.data(), size};
}

void ParquetColumn::ReadDataPage(std::string_view page, int64_t encoding, RowRange rows) {
  ThriftReader reader(page);
  ThriftReader levels(reader.Take(ByteReader(reader.Take(sizeof(uint32_t))).U32()));
  const std::span<uint8_t> is_present = std::span(is_present_).subspan(rows.first, rows.size());
  const std::span<int64_t> values = std::span(numbers_).subspan(rows.first, rows.size());
  ReadRuns(levels, 1, is_present);
  const bool is_full = std::memchr(is_present.data(), 0, is_present.size()) == nullptr;
  size_t count = rows.size() - (is_full ? 0 : std::ranges::count(is_present, 0));
  if (count > 0) ReadValues(reader, encoding, values.first(count));
  if (is_full) return;
  has_nulls_ = true;
  for (size_t row = rows.size(); row-- > 0;) values[row] = is_present[row] != 0 ? values[--count] : 0;
}

void ParquetColumn::ReadValues(ThriftReader& reader, int64_t encoding, std::span<int64_t> values) {
  enum Encoding : uint8_t { kPlain = 0, kPlainDictionary = 2, kDeltas = 5, kDeltaLengths = 6, kDictionary = 8 };
  const bool is_text = type_ == ParquetType::kBytes;
  if (encoding == kPlain) return ReadPlain(reader, values);
  if (encoding == (is_text ? kDeltaLengths : kDeltas)) {
    ReadDeltas(reader, values);
    if (is_text)
      std::ranges::transform(values, values.begin(),
                             [&](int64_t size) { return AddText(reader.Take(static_cast<uint32_t>(size))); });
    return;
  }
  if (encoding != kDictionary && encoding != kPlainDictionary) throw Error("a page has an unknown encoding");
  const size_t width = static_cast<uint8_t>(reader.Take(1)[0]);
  ReadRuns(reader, width, values);
  for (int64_t& value : values) {
    if (static_cast<uint64_t>(value) >= dictionary_.size()) throw Error("a page refers past its dictionary");
    value = dictionary_[value];
  }
}

void ParquetColumn::ReadPlain(ThriftReader& reader, std::span<int64_t> values) {
  constexpr size_t kDecimalSize = 16;
  for (int64_t& value : values) {
    switch (type_) {
      case ParquetType::kInt32: value = ByteReader(reader.Take(sizeof(int32_t))).I32(); break;
      case ParquetType::kInt64:
      case ParquetType::kDouble: value = ByteReader(reader.Take(sizeof value)).Read<int64_t>(); break;
      case ParquetType::kBytes: value = AddText(reader.Take(ByteReader(reader.Take(sizeof(uint32_t))).U32())); break;
      case ParquetType::kFixedBytes:
        value = ByteReader(reader.Take(kDecimalSize).substr(sizeof value), std::endian::big).Read<int64_t>();
        break;
      default: throw Error("a column has an unknown type");
    }
  }
}

int64_t ParquetColumn::AddText(std::string_view text) {
  texts_.push_back(text);
  return std::ssize(texts_) - 1;
}

}  // namespace assay::store
