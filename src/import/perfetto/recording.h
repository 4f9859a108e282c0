#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>

#include "import/perfetto/context.h"
#include "import/perfetto/stacks.h"
#include "import/perfetto/statistics.h"

namespace assay::perfetto {

// All that the packets gave. Descriptors and clock snapshots may come after the events that need them, so it goes into
// the trace only at the end.
struct Recording {
  struct PendingRun {
    uint64_t first_origin;
    Destination destination;
    Run run;
  };

  explicit Recording(TraceBuilder& builder) : tracks(builder), stacks(builder) {}

  Tracks tracks;
  Clocks clocks;
  Stacks stacks;
  Statistics statistics;
  std::map<uint32_t, Sequence> sequences;
  std::deque<PendingRun> runs;  // In order of their first events.
  std::optional<bool> is_before_linux_4_14;
};

void BuildTrace(Recording& recording, TraceBuilder& builder);

}  // namespace assay::perfetto
