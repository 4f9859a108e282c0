#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

#include "import/perf/events.h"

namespace assay::perf {

// The fields of one SAMPLE record. Those that its event lacks are zero or empty, and views point into the record.
struct SampleFields {
  // False if the fields do not fill the body exactly.
  bool Parse(const Event& event, std::string_view body, std::endian order);

  Stamp stamp;
  uint64_t ip = 0;
  uint64_t period = 0;
  uint64_t address = 0;
  uint64_t physical_address = 0;
  uint64_t cost = 0;  // What perf calls the weight, such as the latency of a load.
  uint64_t data_source = 0;

  // Counters that were read with the sample, as entries of `counter_stride` bytes: the value, and later the id.
  std::string_view counters;
  size_t counter_stride = 0;
  size_t counter_id_offset = 0;

  std::string_view callchain;   // Of u64.
  std::string_view raw;         // A tracepoint's own record.
  std::string_view branches;    // Of three u64: from, to and flags.
  std::string_view user_state;  // The ABI, the registers, the size of the stack copy, and as much of it as is used.
  uint32_t unused_bytes = 0;
};

}  // namespace assay::perf
