#include "analysis/diff/statistics.h"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/trigamma.hpp>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

namespace assay::diff {
namespace {

using InDoubles = boost::math::policies::policy<boost::math::policies::promote_double<false>>;

constexpr size_t kFewestForPooling = 8;  // Series; fewer say too little about drift, or about each other's noise.
constexpr double kMostPriorFreedom = 40;
constexpr double kMostFreedom = 500;
constexpr double kNoVariance = 1e-14;
constexpr double kUnusuallyNoisy = 3;  // Times the variance of the others.

double Mean(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double SquaredDeviations(std::span<const double> values) {
  const double mean = Mean(values);
  return std::accumulate(values.begin(), values.end(), 0.0,
                         [&](double sum, double value) { return sum + (value - mean) * (value - mean); });
}

double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

// The variance is that of one run, pooled over both sides.
Estimate CompareRuns(std::span<const double> logs, size_t base_runs) {
  const std::span base = logs.first(base_runs);
  const std::span head = logs.subspan(base_runs);
  const auto freedom = static_cast<double>(logs.size() - 2);
  return {Mean(head) - Mean(base), (SquaredDeviations(base) + SquaredDeviations(head)) / std::max(freedom, 1.0),
          freedom};
}

// How the true variances of all series are spread, relative to their scales.
struct Prior {
  std::vector<double> scales;
  double variance = 0;
  double freedom = 0;
};

// By the moments of the logarithms, as in Smyth's moderated t (2004).
Prior FitPrior(std::span<const Estimate> estimates, std::vector<double> scales) {
  const auto bias = [](double freedom) {
    return boost::math::digamma(freedom / 2, InDoubles()) - std::log(freedom / 2);
  };
  const auto spread = [](double freedom) { return boost::math::trigamma(freedom / 2, InDoubles()); };
  std::vector<double> logs;
  for (size_t index = 0; index < estimates.size(); ++index) {
    if (estimates[index].variance > kNoVariance) logs.push_back(std::log(estimates[index].variance / scales[index]));
  }
  if (logs.size() < kFewestForPooling) return {std::move(scales)};
  const double freedom = estimates.front().freedom;
  const double excess = SquaredDeviations(logs) / static_cast<double>(logs.size() - 1) - spread(freedom);
  constexpr double kStep = 0.95;
  double prior_freedom = kMostPriorFreedom;
  while (spread(prior_freedom) < excess) prior_freedom *= kStep;
  return {std::move(scales), std::exp(Mean(logs) - bias(freedom) + bias(prior_freedom)), prior_freedom};
}

// A few runs tell little of one series' variance, so each borrows from the others as far as they are alike: either as
// they are, or in proportion to their scatter.
void Moderate(std::span<const Series> series, std::span<Estimate> estimates) {
  if (series.size() < kFewestForPooling) return;
  std::vector<double> scales;
  for (size_t index = 0; index < series.size(); ++index)
    scales.push_back(estimates[index].variance - series[index].scatter);
  const double unexplained = std::max(Median(scales), kNoVariance);
  for (size_t index = 0; index < series.size(); ++index) scales[index] = series[index].scatter + unexplained;
  const Prior flat = FitPrior(estimates, std::vector(series.size(), 1.0));
  const Prior scaled = FitPrior(estimates, std::move(scales));
  const Prior& prior = scaled.freedom >= flat.freedom ? scaled : flat;
  for (size_t index = 0; index < series.size(); ++index) {
    Estimate& own = estimates[index];
    const double expected = prior.variance * prior.scales[index];
    if (own.variance > kUnusuallyNoisy * expected) continue;
    own.variance = (own.freedom * own.variance + prior.freedom * expected) / (own.freedom + prior.freedom);
    own.freedom += prior.freedom;
  }
}

// The median departure of each run from its side, plus the median shift for the head runs.
std::vector<double> FindLevels(std::span<const Series> series, std::span<const Estimate> whole, size_t base_runs) {
  std::vector<std::vector<double>> departures(series.front().logs.size());
  std::vector<double> shifts;
  for (size_t index = 0; index < series.size(); ++index) {
    if (!series[index].is_steady) continue;
    const std::span<const double> logs = series[index].logs;
    const double base = Mean(logs.first(base_runs));
    for (size_t run = 0; run < logs.size(); ++run)
      departures[run].push_back(logs[run] - base - (run < base_runs ? 0 : whole[index].shift));
    shifts.push_back(whole[index].shift);
  }
  if (shifts.size() < kFewestForPooling) return {};
  std::vector<double> levels;
  levels.reserve(departures.size());
  for (std::vector<double>& each : departures) levels.push_back(Median(std::move(each)));
  const double correction = Median(std::move(shifts)) - CompareRuns(levels, base_runs).shift;
  for (size_t run = base_runs; run < levels.size(); ++run) levels[run] += correction;
  return levels;
}

}  // namespace

Shifts EstimateShifts(std::span<const Series> series, size_t base_runs) {
  Shifts shifts;
  if (series.empty()) return shifts;
  const size_t runs = series.front().logs.size();
  const double per_run = 1 / static_cast<double>(base_runs) + 1 / static_cast<double>(runs - base_runs);
  for (const Series& each : series) shifts.whole.push_back(CompareRuns(each.logs, base_runs));
  if (runs == 2) {
    for (size_t index = 0; index < series.size(); ++index)
      shifts.whole[index] = {shifts.whole[index].shift, per_run * series[index].scatter, series[index].scatter_freedom};
    return shifts;
  }

  if (const std::vector<double> levels = FindLevels(series, shifts.whole, base_runs); !levels.empty()) {
    shifts.shared = CompareRuns(levels, base_runs);
    shifts.shared->variance *= per_run;
    std::vector<double> rest(runs);
    for (const Series& each : series) {
      std::ranges::transform(each.logs, levels, rest.begin(), std::minus());
      shifts.own.push_back(CompareRuns(rest, base_runs));
    }
    // The drift of whole runs is common to all series, so only what is left can be pooled.
    Moderate(series, shifts.own);
  }
  for (std::vector<Estimate>* const estimates : {&shifts.whole, &shifts.own}) {
    for (size_t index = 0; index < estimates->size(); ++index) {
      double& variance = (*estimates)[index].variance;
      variance = per_run * std::max(variance, series[index].is_counted ? series[index].scatter : 0);
    }
  }
  return shifts;
}

double Test::Margin(const Estimate& estimate) {
  const auto freedom = static_cast<size_t>(std::min(estimate.freedom, kMostFreedom));
  if (freedom == 0) return std::numeric_limits<double>::infinity();
  if (freedom >= critical_by_freedom_.size()) critical_by_freedom_.resize(freedom + 1);
  double& critical = critical_by_freedom_[freedom];
  if (critical == 0) {
    const boost::math::students_t_distribution<double, InDoubles> student(static_cast<double>(freedom));
    critical = quantile(complement(student, false_alarms_ / 2));
  }
  return critical * std::sqrt(estimate.variance);
}

}  // namespace assay::diff
