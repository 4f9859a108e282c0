#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

// Differences between two groups of runs, on a logarithmic scale. It knows nothing of traces.
namespace assay::diff {

// One quantity in every run, the base runs first.
struct Series {
  std::vector<double> logs;
  double scatter = 0;          // The variance of one of these that the calls within the runs would explain.
  double scatter_freedom = 0;  // 0 if they do not tell.
  bool is_counted = false;     // Of samples, which never vary by less than their scatter.
  bool is_steady = true;       // It is in every run, so it tells how that run drifted.
};

// Head less base.
struct Estimate {
  double shift = 0;
  double variance = 0;
  double freedom = 0;  // 0 if the variance is unknown.
};

struct Shifts {
  std::vector<Estimate> whole;
  // With enough series and runs: what most series have in common, and what is left of each without that.
  std::optional<Estimate> shared;
  std::vector<Estimate> own;
};

Shifts EstimateShifts(std::span<const Series> series, size_t base_runs);

// A two-sided t test at one level.
class Test {
 public:
  explicit Test(double false_alarms) : false_alarms_(false_alarms) {}

  // Half the width of the interval. Infinite if the variance is unknown.
  double Margin(const Estimate& estimate);

 private:
  double false_alarms_;
  std::vector<double> critical_by_freedom_;
};

}  // namespace assay::diff
