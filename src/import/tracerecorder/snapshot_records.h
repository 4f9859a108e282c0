#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "import/tracerecorder/snapshot_codes.h"
#include "import/tracerecorder/snapshot_layout.h"
#include "model/kernel.h"
#include "model/ledger.h"

namespace assay::recorder {

// An event or the closing of an object, gathered from its records.
struct SnapshotEvent {
  int64_t ticks;
  int64_t value = kUnknownValue;  // A heap event's address, a closed object's state, or a recovered priority or level.
  uint32_t at;                    // Of its main record, from the marker.
  uint32_t parameter;
  uint32_t object = 0;  // Its handle at first, and then an address for its lifetime; 0 if the tables have none.
  uint32_t records;
  SnapshotCode meaning;
  uint8_t code;
};

// Oldest first. Enters in the ledger all of the event buffer but the records of these.
// `bytes` start at the marker, which is at `offset` of the input, and may stop short.
std::vector<SnapshotEvent> ReadSnapshotRecords(const SnapshotLayout& layout, std::string_view bytes, uint64_t offset,
                                               Ledger& ledger);

}  // namespace assay::recorder
