#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/byte_reader.h"
#include "import/perf/record_types.h"

// Tells where records start. They have no marker, so the evidence is several sound headers in a row.
namespace assay::perf {

struct RecordHeader {
  static constexpr size_t kSize = 8;

  // Zeros if `bytes` is too short.
  static RecordHeader Read(std::string_view bytes, std::endian order) {
    ByteReader reader(bytes, order);
    RecordHeader header = {static_cast<RecordType>(reader.U32()), reader.U16(), reader.U16()};
    if (IsSimpleperfRecord(header.type) && FindRecordType(header.type) != nullptr)
      header.size |= uint32_t{header.misc} << 16;
    return header;
  }

  // A known type, at a size that it can have.
  bool IsSound() const {
    const RecordTypeInfo* const info = FindRecordType(type);
    return info != nullptr && size >= info->least && size <= info->most && (!IsKernelRecord(type) || size % 4 == 0);
  }

  // Bytes follow that `size` does not count.
  bool HasPayload() const { return type == RecordType::kAuxtrace || type == RecordType::kTracingData; }

  RecordType type;
  uint16_t misc;
  uint32_t size;
};

// Whether records start here, and go on for a few or to the end of `bytes`.
bool StartsRecords(std::string_view bytes, std::endian order);

// The first place in [from, until) where records start, or else `until`.
size_t FindRecords(std::string_view bytes, size_t from, size_t until, std::endian order);

}  // namespace assay::perf
