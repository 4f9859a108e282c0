#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "assay/error.h"
#include "assay/options.h"
#include "base/decimal.h"
#include "base/input.h"
#include "base/run_sort.h"
#include "base/text.h"
#include "base/units.h"
#include "support.h"

namespace assay::test {
namespace {

TEST(ScaledDecimal, IsExactAndRoundsHalfAwayFromZero) {
  const std::vector<std::pair<std::string_view, int64_t>> cases = {{"1712195495520833.313", 1712195495520833313},
                                                                   {"102.95699890136719", 102957},
                                                                   {"0.0005", 1},
                                                                   {"-0.0005", -1},
                                                                   {"0.00049999999999999999999999", 0},
                                                                   {"1.5e3", 1500000},
                                                                   {"15E-4", 2},
                                                                   {"0e999999999999999999999", 0},
                                                                   {"1e-999999999999999999999", 0},
                                                                   {"9223372036854775.807", 9223372036854775807}};
  for (const auto& [text, ns] : cases) {
    EXPECT_TRUE(ParseScaledDecimal(text, 3).ok()) << text;
    EXPECT_EQ(ParseScaledDecimal(text, 3).value, ns) << text;
  }
  for (const char* text : {"9223372036854775.808", "-9223372036854775.808", "1e400"}) {
    EXPECT_EQ(ParseScaledDecimal(text, 3).status, ScaledDecimal::Status::kOutOfRange) << text;
  }
  for (const char* text : {"", "-", ".", "1e", "nan", "1,5", "0x10", "1 "}) {
    EXPECT_EQ(ParseScaledDecimal(text, 3).status, ScaledDecimal::Status::kNotANumber) << text;
  }
}

TEST(RunSort, EqualsTheStandardStableSort) {
  using Item = std::pair<size_t, size_t>;
  const auto by_key = [](const Item& a, const Item& b) { return a.first < b.first; };
  for (uint64_t seed = 0; seed < 200; ++seed) {
    Random random(seed);
    std::vector<Item> items(random.Below(400));
    const size_t run_length = 1 + random.Below(80);
    size_t key = 0;
    for (size_t index = 0; index < items.size(); ++index) {
      key = random.OneIn(run_length) ? random.Below(50) : key + random.Below(2);
      items[index] = {key, index};
    }
    std::vector<Item> expected = items;
    std::stable_sort(expected.begin(), expected.end(), by_key);
    RunSort<Item>(items, by_key);
    ASSERT_EQ(items, expected) << "seed " << seed;
  }
}

TEST(Text, ControlsAndOverridesAreSpelledOut) {
  EXPECT_EQ(Printable("a\x1b[2J\n\xc2\x9b\xff é"), "a\\x1b[2J\\n\\x9b\uFFFD é");
  EXPECT_EQ(Printable(std::string{'\xe2', '\x80', '\xae'}), "\\u202e");
}

TEST(Text, IsShortenedByColumnsRatherThanBytes) {
  EXPECT_EQ(Shorten("日本語の名前", 7), "日本語…");
  EXPECT_EQ(Shorten("héllo", 5), "héllo");
}

TEST(Units, KeepThreeDigits) {
  EXPECT_EQ(FormatDuration(999), "999 ns");
  EXPECT_EQ(FormatDuration(12'345), "12.3 µs");
  EXPECT_EQ(FormatDuration(999'600), "1.00 ms");
  EXPECT_EQ(FormatDuration(467'000'000'000), "467 s");
  EXPECT_EQ(FormatDuration(6'000'000'000'000), "100 min");
  EXPECT_EQ(FormatCount(-1234567), "-1,234,567");
}

TEST(Moment, IsAnOffsetWithAUnitAndATimestampWithout) {
  EXPECT_EQ(Moment::Parse("1.5ms").ns, 1'500'000);
  EXPECT_TRUE(Moment::Parse("1.5ms").from_trace_start);
  EXPECT_FALSE(Moment::Parse("-15").from_trace_start);
  EXPECT_THROW(Moment::Parse("1.5"), Error);
}

TEST(Input, RefusesAFileThatShrinksWhileItIsRead) {
  const TextFile file(std::string(1000, ' '));
  Input input(file.path());
  Chunk chunk;
  ASSERT_TRUE(input.Claim(100, chunk));
  EXPECT_NO_THROW(input.Fill(chunk));
  std::filesystem::resize_file(file.path(), 150);
  ASSERT_TRUE(input.Claim(100, chunk));
  EXPECT_THROW(input.Fill(chunk), Error);
}

}  // namespace
}  // namespace assay::test
