#include "analysis/distribution.h"

#include <fmt/core.h>

#include <algorithm>

namespace assay {

int64_t Percentile(std::span<int64_t> values, size_t percent) {
  const auto rank = values.begin() + static_cast<ptrdiff_t>((values.size() * percent + 99) / 100 - 1);
  std::nth_element(values.begin(), rank, values.end());
  return *rank;
}

Distribution::Figures Distribution::Summarise() {
  if (values_.empty()) return {};
  return {min_, Percentile(values_, 50), Percentile(values_, 99), max_, worst_at_, max_ - min_};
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
