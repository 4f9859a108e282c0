#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "assay/options.h"
#include "assay/report.h"

namespace assay {

/// One [[budget]] of a TOML file.
struct Budget {
  enum class Subject : uint8_t { kSlices, kFrames, kTasks, kQuery };

  struct Limit {
    std::string key;  ///< As in the file, such as "p99". One that starts with "min" is a lower limit.
    Value bound;      ///< A number. Times are nanoseconds.
    bool is_time = false;
  };

  Subject subject = Subject::kSlices;
  std::string label;
  uint32_t line = 0;
  Filter filter;  ///< Its names are those of the slices or frames, and its threads those of the tasks.
  std::string sql;
  std::optional<int64_t> hitch_ns;
  std::vector<Limit> limits;
};

/// Both throw Error, with the line, on anything that they do not know. `name` is the text's, for messages.
std::vector<Budget> ParseBudgets(std::string_view toml, const std::string& name = "budgets");
std::vector<Budget> ReadBudgets(const std::string& path);

struct CheckOptions {
  std::vector<Budget> budgets;
  std::vector<std::string> allow;  ///< Codes of the findings that are not to make a budget unmeasurable.
};

}  // namespace assay
