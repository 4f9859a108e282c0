#include "store/parquet_index.h"

#include <algorithm>
#include <optional>

#include "base/byte_reader.h"
#include "store/thrift.h"

namespace assay::store {
namespace {

// The numbers of the fields are those of parquet.thrift.
void ReadColumnMetaData(ThriftReader& reader, const SeekableFile& file, RowGroup& group) {
  constexpr int64_t kZstd = 6;
  std::string name;
  ColumnChunk chunk = {.pages = {.file = &file}};
  std::optional<uint64_t> dictionary_offset;
  reader.Fields([&](int64_t field) {
    if (field == 1) chunk.type = static_cast<ParquetType>(reader.Integer());
    if (field == 3) reader.List([&](int /*type*/) { name += reader.Text(); });
    if (field == 4 && reader.Integer() != kZstd) throw Error("it is not compressed with zstd");
    if (field == 7) chunk.pages.size = reader.Integer();
    if (field == 9) chunk.pages.offset = reader.Integer();
    if (field == 11) dictionary_offset = reader.Integer();
  });
  chunk.pages.offset = dictionary_offset.value_or(chunk.pages.offset);
  group.columns[name] = chunk;
}

RowGroup ReadRowGroup(ThriftReader& reader, const SeekableFile& file, size_t first_row) {
  RowGroup group = {{first_row, first_row}};
  const auto read_chunk = [&](int /*type*/) {
    reader.Fields([&](int64_t field) {
      if (field == 3) ReadColumnMetaData(reader, file, group);
    });
  };
  reader.Fields([&](int64_t field) {
    if (field == 1) reader.List(read_chunk);
    if (field == 3) group.rows.last = first_row + reader.Integer();
  });
  // Memory is taken for them before anything shows that they are there.
  constexpr size_t kMostRowsInGroup = size_t{1} << 24;
  if (group.rows.size() > kMostRowsInGroup) throw Error("a row group is too large");
  return group;
}

}  // namespace

std::vector<RowGroup> ReadRowGroups(const SeekableFile& file) {
  constexpr uint64_t kTailSize = 8;
  const std::string tail = file.Read(file.size() - std::min(file.size(), kTailSize), kTailSize);
  const uint64_t index_size = ByteReader(tail).U32();
  if (!tail.ends_with("PAR1") || index_size + kTailSize > file.size()) throw Error("it does not end as Parquet does");
  const std::string index = file.Read(file.size() - kTailSize - index_size, index_size);
  ThriftReader reader(index);
  std::vector<RowGroup> groups;
  reader.Fields([&](int64_t field) {
    if (field != 4) return;
    reader.List([&](int /*type*/) {
      groups.push_back(ReadRowGroup(reader, file, groups.empty() ? 0 : groups.back().rows.last));
    });
  });
  return groups;
}

}  // namespace assay::store
