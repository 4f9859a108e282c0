#include "analysis/distribution.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <numeric>

namespace assay {
namespace {

int64_t Select(std::span<int64_t> values, size_t rank) {
  std::ranges::nth_element(values, values.begin() + static_cast<ptrdiff_t>(rank));
  return values[rank];
}

// A float's exponent and leading bits: 64 buckets for each power of two, in the order of their values.
constexpr size_t kBuckets = size_t{192} * 64;
size_t BucketOf(int64_t distance) { return std::bit_cast<uint32_t>(static_cast<float>(distance)) >> 17; }

}  // namespace

// Partitioning mispredicts every other comparison, so many values are first narrowed down by counting.
Percentiles FindPercentiles(std::span<int64_t> durations) {
  const auto rank_of = [&](size_t percent) { return (durations.size() * percent + 99) / 100 - 1; };
  if (durations.size() < kBuckets) return {Select(durations, rank_of(50)), Select(durations, rank_of(99))};

  const int64_t least = std::ranges::min(durations);
  std::vector<size_t> below(kBuckets + 1);
  for (const int64_t duration : durations) ++below[BucketOf(duration - least) + 1];
  std::partial_sum(below.begin(), below.end(), below.begin());
  const auto find = [&](size_t rank) {
    const size_t bucket = std::ranges::upper_bound(below, rank) - below.begin() - 1;
    size_t count = 0;
    for (int64_t& duration : durations) {
      if (BucketOf(duration - least) == bucket) std::swap(duration, durations[count++]);
    }
    return Select(durations.first(count), rank - below[bucket]);
  };
  return {find(rank_of(50)), find(rank_of(99))};
}

Distribution::Figures Distribution::Summarise() {
  if (values_.empty()) return {};
  const auto [p50, p99] = FindPercentiles(values_);
  return {min_, p50, p99, max_, worst_at_, max_ - min_};
}

void AppendFields(std::vector<Field>& fields, std::string_view prefix, bool are_shown) {
  for (const auto& [key, title] : {std::pair("min", "Min"), {"p50", "p50"}, {"p99", "p99"}, {"max", "Max"}})
    fields.push_back({fmt::format("{}{}_ns", prefix, key), are_shown ? title : "", Style::kDuration});
  fields.push_back({fmt::format("{}worst_at_ns", prefix), are_shown ? "Worst at" : "", Style::kMoment});
}

void AppendCells(std::vector<Value>& cells, const Distribution::Figures& figures) {
  cells.insert(cells.end(), {figures.min, figures.p50, figures.p99, figures.max, figures.worst_at});
}

}  // namespace assay
