#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "analysis/budgets/budgets.h"

namespace assay {

// What a trace has to set against one budget.
struct Measurement {
  struct Figure {
    Value value;
    bool is_least = false;  // Whatever is missing from the trace could only add to it.
    bool needs_ends = true;
    std::optional<int64_t> at;  // When the worst began.
  };

  std::optional<uint64_t> matches;
  std::string obstacle;                                // Why there are no figures.
  std::map<std::string, Figure, std::less<>> figures;  // By the key of a limit.
  std::optional<Code> loss;
  uint64_t open = 0;  // Matches that never end.
  std::vector<Caveat> caveats;
};

Measurement MeasureBudget(const Trace& trace, const Budget& budget, const std::vector<std::string>& allow,
                          const QueryRunner& run_query);

}  // namespace assay
