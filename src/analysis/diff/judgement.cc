#include "analysis/diff/judgement.h"

#include <algorithm>
#include <cmath>

namespace assay::diff {
namespace {

// The chances of a false alarm, which add up to 0.007. Most goes to the test that is sharpest under heavy tails.
constexpr double kOwnTypicalChance = 0.004;
constexpr double kOwnSumChance = 0.001;
constexpr double kWholeChance = 0.0002;  // For each of the two measures, as is the next.
constexpr double kSharedChance = 0.0005;
constexpr double kTotalChance = 0.0006;

bool IsReal(const Judgement& judgement) {
  return judgement.change == Change::kSlower || judgement.change == Change::kFaster;
}

// Tests of one measure, over all names.
class Judge {
 public:
  Judge(std::span<const Series> series, size_t base_runs, double threshold, double own_chance)
      : shifts_(EstimateShifts(series, base_runs)),
        threshold_(threshold),
        own_test_(own_chance / static_cast<double>(std::max<size_t>(series.size(), 1))),
        whole_test_((kWholeChance + (shifts_.shared ? 0 : own_chance)) /
                    static_cast<double>(std::max<size_t>(series.size(), 1))) {
    if (shifts_.shared) shared_ = Decide(shifts_.shared->shift, Test(kSharedChance).Margin(*shifts_.shared));
  }

  const std::optional<Judgement>& shared() const { return shared_; }

  Judgement Of(size_t index) {
    const Estimate& estimate = shifts_.whole[index];
    const Judgement whole = Decide(estimate.shift, whole_test_.Margin(estimate));
    if (!shared_ || whole.change == Change::kSame) return whole;
    const Judgement own = Decide(shifts_.own[index].shift, own_test_.Margin(shifts_.own[index]));
    const bool stands_out = IsReal(own) && own.shift * whole.shift > 0;
    const bool goes_along = IsReal(*shared_) && shared_->shift * whole.shift > 0;
    if (IsReal(whole)) return {whole.change, whole.shift, whole.margin, goes_along && !stands_out};
    if (goes_along) return {shared_->change, whole.shift, std::hypot(own.margin, shared_->margin), !stands_out};
    // What the runs share may be only drift, so it is no part of the effect.
    return stands_out ? own : whole;
  }

 private:
  Judgement Decide(double shift, double margin) const {
    constexpr double kRounding = 1e-9;
    const bool is_small = std::abs(std::expm1(shift)) < std::max(threshold_ - kRounding, kRounding);
    const Change direction = shift > 0 ? Change::kSlower : Change::kFaster;
    return {is_small ? Change::kSame : std::abs(shift) > margin ? direction : Change::kUncertain, shift, margin};
  }

  Shifts shifts_;
  double threshold_;
  Test own_test_;
  Test whole_test_;
  std::optional<Judgement> shared_;
};

// A sum is what costs time, but a few long calls can swamp it. The typical call decides where the sum does not.
Judgement Combine(const Judgement& sum, Judgement typical, double threshold) {
  if (IsReal(sum) || !IsReal(typical)) return sum;
  const double furthest = std::expm1(sum.shift + std::copysign(sum.margin, typical.shift));
  const bool sum_allows_it = typical.shift > 0 ? furthest >= threshold : furthest <= -threshold;
  typical.is_typical = true;
  return sum_allows_it ? typical : sum;
}

}  // namespace

Judgements JudgeChanges(std::span<const Series> sums, std::span<const Series> typical, const Series& total,
                        size_t base_runs, double threshold) {
  Judge by_sum(sums, base_runs, threshold, kOwnSumChance + (typical.empty() ? kOwnTypicalChance : 0));
  Judge by_typical(typical, base_runs, threshold, kOwnTypicalChance);
  Judgements judgements = {.shared = by_sum.shared(),
                           .total = Judge({&total, 1}, base_runs, threshold, kTotalChance - kWholeChance).Of(0)};
  if (const std::optional<Judgement>& shared = by_typical.shared(); shared && judgements.shared)
    judgements.shared = Combine(*judgements.shared, *shared, threshold);
  // With one run a side, a sum that went the other way is evidence that no interval can explain away.
  const bool has_repeats = total.logs.size() > 2;
  for (size_t index = 0; index < sums.size(); ++index) {
    const Judgement sum = by_sum.Of(index);
    const Judgement other = typical.empty() ? sum : by_typical.Of(index);
    const bool may_decide = has_repeats || (sum.change != Change::kSame && sum.shift * other.shift > 0);
    judgements.names.push_back(may_decide ? Combine(sum, other, threshold) : sum);
  }
  return judgements;
}

}  // namespace assay::diff
