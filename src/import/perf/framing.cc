#include "import/perf/framing.h"

namespace assay::perf {

bool StartsRecords(std::string_view bytes, std::endian order) {
  constexpr int kConvincing = 4;
  for (int whole = 0; whole < kConvincing; ++whole) {
    if (bytes.size() < RecordHeader::kSize) return whole > (bytes.empty() ? 0 : 1);
    const RecordHeader header = RecordHeader::Read(bytes, order);
    if (!header.IsSound()) return false;
    if (header.size > bytes.size()) return whole > 1;
    if (header.HasPayload()) return true;
    bytes.remove_prefix(header.size);
  }
  return true;
}

size_t FindRecords(std::string_view bytes, size_t from, size_t until, std::endian order) {
  for (; from < until; ++from) {
    if (StartsRecords(bytes.substr(from), order)) return from;
  }
  return until;
}

}  // namespace assay::perf
