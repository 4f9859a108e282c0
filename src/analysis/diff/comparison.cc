#include "analysis/diff/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace assay::diff {
namespace {

// Fewer would be missed altogether, by chance, more often than once in 20,000 times.
constexpr double kFewestSamples = 10;

using SumsByRun = std::vector<const Sums*>;

SideMeans Average(std::span<const Sums* const> runs) {
  SideMeans means;
  for (const Sums* const sums : runs) {
    means.self += sums->self;
    means.total += sums->total;
    means.count += static_cast<double>(sums->count);
    means.runs_seen += sums->is_seen ? 1 : 0;
    if (!means.loss || means.loss == Code::kUnclosedSlice) means.loss = sums->loss ? sums->loss : means.loss;
  }
  // Rounded up, so that some time never reads as none.
  const Int128 count = std::ssize(runs);
  means.self = (means.self + count - 1) / count;
  means.total = (means.total + count - 1) / count;
  means.count /= static_cast<double>(count);
  return means;
}

// `log_of` is asked about runs with some self time, and `scatter_of` about those with several calls.
template <class Logarithm, class Scatter>
Series MakeSeries(const SumsByRun& runs, bool is_sampled, const Logarithm& log_of, const Scatter& scatter_of) {
  Series series = {.is_counted = is_sampled};
  double least = HUGE_VAL;
  double scattered = 0;
  double fewest = HUGE_VAL;
  for (const Sums* const sums : runs) {
    const auto count = static_cast<double>(sums->count);
    series.logs.push_back(sums->self > 0 ? log_of(*sums, count) : HUGE_VAL);
    least = std::min(least, series.logs.back());
    if (sums->self <= 0 || count < (is_sampled ? 1 : 2)) continue;
    series.scatter += is_sampled ? 1 / count : std::max(scatter_of(*sums, count), 0.0);
    fewest = std::min(fewest, count);
    ++scattered;
  }
  series.is_steady = std::ranges::count(series.logs, HUGE_VAL) == 0;
  // Nothing has no logarithm, so it counts as half of the least that was seen.
  std::ranges::replace(series.logs, HUGE_VAL, least - std::log(2.0));
  series.scatter /= std::max(scattered, 1.0);
  series.scatter_freedom = is_sampled ? HUGE_VAL : scattered * (scattered > 0 ? fewest - 1 : 0);
  return series;
}

// What the scatter of calls adds to the variance of their sum.
double VarianceOfSum(const Sums& sums) {
  const auto count = static_cast<double>(sums.count);
  const auto self = static_cast<double>(sums.self);
  return count < 2 ? sums.squares : (count * sums.squares - self * self) / (count - 1);
}

Series SumSeries(const SumsByRun& runs, bool is_sampled) {
  return MakeSeries(
      runs, is_sampled, [](const Sums& sums, double) { return std::log(static_cast<double>(sums.self)); },
      [](const Sums& sums, double) { return VarianceOfSum(sums) / std::pow(static_cast<double>(sums.self), 2); });
}

// The geometric mean of the calls, times their number.
Series TypicalSeries(const SumsByRun& runs) {
  return MakeSeries(
      runs, false, [](const Sums& sums, double count) { return sums.logs / count + std::log(count); },
      [](const Sums& sums, double count) {
        return (sums.squared_logs - sums.logs * sums.logs / count) / (count - 1) / count;
      });
}

// All of a run as if it were one name, whose calls scatter only as much as each name's own do.
Sums AddUp(const Run& run) {
  Sums all = {.loss = run.loss, .is_seen = true};
  double variance = 0;
  for (const Sums& each : run.sums) {
    all.self += each.self;
    all.count += each.count;
    variance += VarianceOfSum(each);
  }
  const auto count = static_cast<double>(std::max<uint64_t>(all.count, 1));
  all.squares = (variance * (count - 1) + std::pow(static_cast<double>(all.self), 2)) / count;
  all.total = all.self;
  return all;
}

std::string FindObstacle(const RunSums& sums) {
  const Run& first = sums.runs().front();
  for (const Run& run : sums.runs()) {
    if (std::ranges::none_of(run.sums, [](const Sums& each) { return each.self > 0; }))
      return fmt::format("{} has no slices or samples that take time and match the filters", run.file);
    if (!run.quantity.IsComparableTo(first.quantity)) {
      return fmt::format("{} has {}, but {} has {}", first.file, first.quantity.Describe(), run.file,
                         run.quantity.Describe());
    }
  }
  return "";
}

class Comparer {
 public:
  explicit Comparer(const RunSums& sums)
      : sums_(sums),
        base_runs_(sums.base_runs()),
        head_runs_(sums.runs().size() - base_runs_),
        is_sampled_(sums.runs().front().quantity.is_sampled) {}

  Comparison Run(double threshold) const {
    Comparison comparison = {.obstacle = FindObstacle(sums_)};
    if (!comparison.obstacle.empty()) return comparison;
    std::vector<Sums> totals;
    for (const diff::Run& run : sums_.runs()) totals.push_back(AddUp(run));
    SumsByRun runs(totals.size());
    std::ranges::transform(totals, runs.begin(), [](const Sums& each) { return &each; });
    comparison.total = Describe(0, runs);
    const Series total = SumSeries(runs, is_sampled_);

    std::vector<Series> by_sum;
    std::vector<Series> by_typical;
    for (KeyId key = 1; key < sums_.keys().size(); ++key) {
      std::ranges::transform(sums_.runs(), runs.begin(), [&](const diff::Run& run) { return &run[key]; });
      ComparedKey& compared = comparison.keys.emplace_back(Describe(key, runs));
      // A name that is missing from a side may have been lost on any thread.
      if (compared.base.runs_seen < base_runs_ && !compared.base.loss) compared.base.loss = comparison.total.base.loss;
      if (compared.head.runs_seen < head_runs_ && !compared.head.loss) compared.head.loss = comparison.total.head.loss;
      if (!IsTested(compared)) continue;
      by_sum.push_back(SumSeries(runs, is_sampled_));
      if (!is_sampled_) by_typical.push_back(TypicalSeries(runs));
    }

    const Judgements judgements = JudgeChanges(by_sum, by_typical, total, base_runs_, threshold);
    auto next = judgements.names.begin();
    for (ComparedKey& each : comparison.keys) Settle(IsTested(each) ? std::optional(*next++) : std::nullopt, each);
    Settle(judgements.total, comparison.total);
    comparison.shared = judgements.shared;
    const auto is_common = [](const ComparedKey& each) { return each.base.total > 0 && each.head.total > 0; };
    if (std::ranges::none_of(comparison.keys, is_common))
      comparison.obstacle = "the two sides have no name in common that takes time";
    return comparison;
  }

 private:
  static bool IsTested(const ComparedKey& compared) { return compared.base.self > 0 && compared.head.self > 0; }

  ComparedKey Describe(KeyId key, std::span<const Sums* const> runs) const {
    return {key, Average(runs.first(base_runs_)), Average(runs.subspan(base_runs_))};
  }

  // For a name that has self time on one side at most.
  Change Appearance(const ComparedKey& compared) const {
    const bool grew = compared.head.self > compared.base.self || compared.base.runs_seen == 0;
    const SideMeans& with = grew ? compared.head : compared.base;
    const SideMeans& without = grew ? compared.base : compared.head;
    if (with.self == without.self && without.runs_seen > 0) return Change::kSame;
    const size_t runs = grew ? head_runs_ : base_runs_;
    const double calls = with.count * static_cast<double>(runs);
    const bool is_few = calls > 0 && calls < kFewestSamples;
    if (is_sampled_ && with.self == 0) return Change::kSame;
    if (with.runs_seen < runs || (is_few && (is_sampled_ || without.runs_seen > 0))) return Change::kUncertain;
    if (without.runs_seen > 0) return grew ? Change::kSlower : Change::kFaster;
    return grew ? Change::kAdded : Change::kRemoved;
  }

  void Settle(const std::optional<Judgement>& judgement, ComparedKey& compared) const {
    compared.judgement = judgement;
    compared.change = judgement ? judgement->change : Appearance(compared);
    if (compared.change >= Change::kUncertain) return;
    // Fewer calls, and no faster ones, are just what a loss looks like.
    const bool grew = compared.change <= Change::kAdded;
    const SideMeans& less = grew ? compared.base : compared.head;
    const SideMeans& more = grew ? compared.head : compared.base;
    if (is_sampled_ || !less.loss || less.loss == Code::kUnclosedSlice) return;
    const double growth = static_cast<double>(more.self - less.self) / static_cast<double>(less.self + 1);
    if (less.count == 0 || more.count / less.count - 1 > growth / 2) compared.change = Change::kUncertain;
  }

  const RunSums& sums_;
  size_t base_runs_;
  size_t head_runs_;
  bool is_sampled_;
};

}  // namespace

Comparison Compare(const RunSums& sums, double threshold) { return Comparer(sums).Run(threshold); }

CallTree ChangeTree(const RunSums& sums, double threshold) {
  const Quantity& quantity = sums.runs().back().quantity;
  CallTree tree = {.event = quantity.event, .unit = quantity.unit, .is_in_ticks = quantity.unit == "ticks"};
  tree.changes.emplace_back();
  for (const ComparedKey& each : Compare(sums, threshold).keys) {
    const KeyId parent = sums.keys()[each.key].parent;
    tree.nodes.push_back({.name = sums.NameOf(each.key),
                          .parent = parent,
                          .depth = tree.nodes[parent].depth + 1,
                          .self = std::max<Int128>(each.head.self, 0)});
    tree.changes.push_back({each.base.self, each.change < Change::kUncertain});
  }
  for (size_t index = tree.nodes.size() - 1; index > 0; --index) {
    CallTree::Node& node = tree.nodes[index];
    tree.nodes[node.parent].total += node.total += node.self;
  }
  tree.LinkChildren();
  return tree;
}

}  // namespace assay::diff
