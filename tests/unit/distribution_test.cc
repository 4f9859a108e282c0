#include "analysis/distribution.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "support.h"

namespace assay::test {
namespace {

TEST(Percentiles, AreThoseOfTheSortedValues) {
  Random random(1);
  for (const size_t count : {1, 2, 100, 101, 20'000, 30'001}) {
    for (const size_t bits : {1, 12, 63}) {
      std::vector<int64_t> values(count);
      for (int64_t& value : values) value = static_cast<int64_t>(random.Below(size_t{2} << random.Below(bits)));
      std::vector<int64_t> sorted = values;
      std::ranges::sort(sorted);
      const auto [p50, p99] = FindPercentiles(values);
      EXPECT_EQ(p50, sorted[(count - 1) / 2]);
      EXPECT_EQ(p99, sorted[count - 1 - count / 100]);
      std::ranges::sort(values);
      EXPECT_EQ(values, sorted);
    }
  }
}

}  // namespace
}  // namespace assay::test
