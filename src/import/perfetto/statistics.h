#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "model/trace.h"

namespace assay::perfetto {

// What the tracing service and the kernel counted as lost. The counts are running totals, and may be given many times.
class Statistics {
 public:
  void AddTraceStats(std::string_view stats, uint64_t origin);
  void AddFtraceStats(std::string_view stats, uint64_t origin, Findings& findings);

  // The counts have no times. A ring that wrapped is whole once the last of its writers has started, and a buffer that
  // filled up is whole until the first of them stops.
  struct Times {
    TimeBounds all;
    std::optional<int64_t> last_start;
    std::optional<int64_t> first_stop;
  };
  // After the losses that ftrace bundles flag.
  void Finish(const Times& times, Ledger& ledger) const;

 private:
  struct Count {
    uint64_t value = 0;
    uint64_t origin = 0;
  };
  struct CpuCounts {
    std::optional<uint64_t> at_start;
    Count at_end;
  };

  std::map<std::pair<size_t, uint32_t>, Count> by_buffer_;  // And by field.
  std::map<uint32_t, Count> of_service_;
  std::map<uint32_t, CpuCounts> by_cpu_;
};

}  // namespace assay::perfetto
