#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/workers.h"
#include "model/schema.h"
#include "model/trace.h"

namespace assay {

// Some or all of one trace's rows.
struct TracePart {
  struct Row {
    size_t part;
    size_t row;
  };

  const Trace* trace;
  std::shared_ptr<const Arguments> arguments;  // The trace's. They stay encoded, and the result shares them.
  int64_t shift = 0;
  // Before the shift. What lasts across an edge is cut there.
  int64_t from = kUnknownTime;
  int64_t until = kEndOfTime;
  // Empty for all. It is not asked about a row that is out of the window, or whose owner is left out.
  std::function<bool(schema::TableId table, size_t row)> keeps;
  // Each is empty, or says for every row if it is one of an earlier part. Only one of the two may have slices.
  std::vector<std::optional<Row>> same_processes;
  std::vector<std::optional<Row>> same_threads;
};

// A trace with the rows of the parts, their bounds and the sum of their ledgers. It has no source and no clocks.
Trace Combine(std::span<const TracePart> parts, const Workers& workers);

}  // namespace assay
