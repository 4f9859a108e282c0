#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "analysis/frames/common_subsequence.h"
#include "analysis/frames/draw_edits.h"
#include "analysis/frames/state_diff.h"
#include "model/builders/draw_builder.h"
#include "support.h"

namespace assay::test {
namespace {

using FieldMap = std::map<std::string, std::string>;

TEST(StateTable, EqualsAPlainMapAtEveryCommit) {
  for (uint64_t seed = 0; seed < 10; ++seed) {
    Random random(seed);
    Trace trace;
    DrawBuilder builder(trace, {});
    std::array<std::pair<StateTable, FieldMap>, 2> tables;
    std::map<FieldMap, StateId> committed;
    for (int step = 0; step < 2000; ++step) {
      auto& [table, fields] = tables.at(random.Below(2));
      const std::string key = random.Pick({"a", "b", "c", "d"});
      if (random.OneIn(100)) {
        table.Clear();
        fields.clear();
      } else if (random.OneIn(5)) {
        table.Erase(key);
        fields.erase(key);
      } else {
        table.Set(key, fields[key] = random.Pick({"", "a", "1", "2", "3"}));
      }
      if (random.OneIn(2)) continue;
      const StateId id = table.Commit(builder);
      ASSERT_EQ(committed.try_emplace(fields, id).first->second, id);
    }
    for (const auto& [fields, id] : committed) {
      FieldMap read;
      for (const StateField& field : FieldsOf(trace.graphics, trace.dictionary, id))
        read[field.key] = trace.dictionary[field.text];
      ASSERT_EQ(read, fields);
    }
  }
}

std::vector<Digest> RandomKeys(Random& random, size_t count, size_t kinds) {
  std::vector<Digest> keys(count);
  for (Digest& key : keys) key.low = random.Below(kinds);
  return keys;
}

size_t CheckedPairs(const std::vector<Digest>& a, const std::vector<Digest>& b) {
  const std::vector<Pairing> pairs = CommonSubsequence(a, b);
  EXPECT_TRUE(std::ranges::all_of(pairs, [&](Pairing pair) { return a.at(pair.a) == b.at(pair.b); }));
  EXPECT_EQ(std::ranges::adjacent_find(pairs, [](Pairing x, Pairing y) { return x.a >= y.a || x.b >= y.b; }),
            pairs.end());
  return pairs.size();
}

TEST(CommonSubsequence, IsAsLongAsByDynamicProgramming) {
  for (uint64_t seed = 0; seed < 300; ++seed) {
    Random random(seed);
    const size_t kinds = 1 + random.Below(8);
    const std::vector<Digest> a = RandomKeys(random, random.Below(30), kinds);
    const std::vector<Digest> b = RandomKeys(random, random.Below(30), kinds);
    std::vector longest(a.size() + 1, std::vector<size_t>(b.size() + 1));
    for (size_t x = 0; x < a.size(); ++x) {
      for (size_t y = 0; y < b.size(); ++y)
        longest[x + 1][y + 1] = a[x] == b[y] ? longest[x][y] + 1 : std::max(longest[x][y + 1], longest[x + 1][y]);
    }
    ASSERT_EQ(CheckedPairs(a, b), longest.back().back()) << seed;
  }
}

TEST(CommonSubsequence, StaysValidBeyondItsBudget) {
  Random random(1);
  EXPECT_GT(CheckedPairs(RandomKeys(random, 3000, 4), RandomKeys(random, 2000, 4)), 1200);
  const std::vector<Digest> distinct = RandomKeys(random, 5000, SIZE_MAX);
  std::vector<Digest> rotated = distinct;
  std::ranges::rotate(rotated, rotated.begin() + 1000);
  EXPECT_EQ(CheckedPairs(distinct, rotated), 4000);
}

// A letter is a draw, and its capital is the same call with another state.
std::string Edits(std::string_view a, std::string_view b) {
  const auto keys = [](std::string_view letters, int case_bit) {
    std::vector<Digest> digests;
    for (const char letter : letters) digests.push_back({0, static_cast<uint64_t>(letter | case_bit)});
    return digests;
  };
  std::string text;
  for (const DrawEdit& edit : EditsBetween({keys(a, 0), keys(a, 32)}, {keys(b, 0), keys(b, 32)})) {
    text += text.empty() ? "" : ", ";
    text += KindName(edit.kind);
    if (edit.a) (text += ' ') += a[*edit.a];
    if (edit.b) (text += ' ') += b[*edit.b];
  }
  return text;
}

TEST(DrawEdits, NameEachKindOfChangeOnce) {
  EXPECT_EQ(Edits("abcabc", "abcabc"), "");
  EXPECT_EQ(Edits("abcabc", "abxcabc"), "inserted x");
  EXPECT_EQ(Edits("abcabc", "acabc"), "removed b");
  EXPECT_EQ(Edits("abcd", "bcda"), "moved a a");
  EXPECT_EQ(Edits("abcd", "axcd"), "changed b x");
  EXPECT_EQ(Edits("abc", "xABC"), "inserted x, changed a A, changed b B, changed c C");
  EXPECT_EQ(Edits("abcd", "dxyz"), "changed a d, changed b x, changed c y, changed d z");
}

TEST(TextDiff, IsInTheUnifiedForm) {
  using Lines = std::vector<std::string>;
  EXPECT_EQ(TextDiff("1\n2\n3\n4\n5\n6\n7\n", "1\n2\n3\nfour\n5\n6\n7\n"),
            (Lines{"@@ -2,5 +2,5 @@", " 2", " 3", "-4", "+four", " 5", " 6"}));
  EXPECT_EQ(TextDiff("", "new\n"), (Lines{"@@ -0,0 +1,1 @@", "+new"}));
  EXPECT_EQ(TextDiff("same\n", "same\n"), Lines{});
}

}  // namespace
}  // namespace assay::test
