#include <fmt/format.h>
#include <gtest/gtest.h>
#include <simdjson.h>

#include "plain_importer.h"
#include "random_trace.h"
#include "support.h"

namespace assay::test {
namespace {

Loading RandomLoading(Random& random) {
  return {.threads = static_cast<unsigned>(1 + random.Below(4)),
          .chunk_bytes = size_t{1} + random.Below(random.OneIn(4) ? 40 : 3000),
          .simd = random.OneIn(2) ? SimdLevel::kPortable : BestSimdLevel()};
}

TEST(FastParser, EqualsThePlainOneOnSimdjson) {
  for (uint64_t seed = 0; seed < 120; ++seed) {
    Random random(seed);
    const std::string json = RandomTrace(random, 120);
    ASSERT_EQ(FactsOf(Load(json, RandomLoading(random))), ImportPlainly(json)) << "seed " << seed;
  }
}

TEST(FastParser, ComparisonSeesOneNanosecond) {
  const std::string json = R"({"traceEvents":[{"ph":"X","pid":1,"tid":1,"ts":1712195495520833.313,"dur":1}]})";
  const std::string other = R"({"traceEvents":[{"ph":"X","pid":1,"tid":1,"ts":1712195495520833.314,"dur":1}]})";
  EXPECT_EQ(FactsOf(Load(json)), ImportPlainly(json));
  EXPECT_NE(FactsOf(Load(json)), ImportPlainly(other));
  EXPECT_NE(Dump(json), Dump(other));
}

TEST(FastParser, GivesOneResultForAnyThreadsChunksAndProcessor) {
  for (uint64_t seed = 0; seed < 15; ++seed) {
    Random random(seed);
    const std::string json = RandomTrace(random, 100);
    const std::string expected = Dump(json);
    for (int round = 0; round < 4; ++round) ASSERT_EQ(Dump(json, RandomLoading(random)), expected) << "seed " << seed;
  }
}

// Each chunk starts with empty caches, and a chunk of one byte has no use of them.
TEST(FastParser, CachesOfThreadsAndOperationsChangeNothing) {
  Random random(2);
  std::vector<std::string> events(400);
  for (size_t index = 0; index < events.size(); ++index) {
    events[index] = fmt::format(
        R"({{"ph":"{}","ts":{},"name":"n","cat":"{}","pid":{},"tid":{},"id2":{{"{}":"{}"}}{}}})",
        random.Pick({"b", "e", "i"}), index, random.Pick({"c", "d"}), random.Pick({"1", "2", "null", R"("null")"}),
        random.Pick({"1", "null", R"("null")"}), random.Pick({"local", "global", "other"}),
        random.Pick({"0x1", "0x10000001", "0x20000001"}), random.Pick({"", "", R"(,"id":4)"}));
  }
  const std::string json = fmt::format("[{}]", fmt::join(events, ","));
  EXPECT_EQ(Dump(json), Dump(json, {.chunk_bytes = 1}));
  EXPECT_GT(Load(json).timelines.size(), 30);
}

TEST(FastParser, GivesOneBalancedResultForDamagedFilesToo) {
  for (uint64_t seed = 0; seed < 300; ++seed) {
    Random random(seed);
    const std::string json = Damage(RandomTrace(random, 25), random);
    const std::string expected = Dump(json);
    ASSERT_EQ(expected.find("unbalanced_ledger"), std::string::npos) << "seed " << seed;
    ASSERT_EQ(Dump(json, RandomLoading(random)), expected) << "seed " << seed;
  }
}

// Arguments are checked although they are not decoded, so no syntax error anywhere may go unreported.
TEST(FastParser, ReportsWhateverSimdjsonRejects) {
  simdjson::dom::parser strict;
  size_t rejected = 0;
  for (uint64_t seed = 0; seed < 400; ++seed) {
    Random random(seed);
    const std::string json = Damage(RandomTrace(random, 40), random);
    const simdjson::error_code error = strict.parse(json).error();
    // Assay reads leading zeros, and numbers of any size.
    if (error == simdjson::NUMBER_ERROR) continue;
    Loading loading = RandomLoading(random);
    loading.details = false;
    const Trace trace = Load(json, loading);
    uint64_t complaints = 0;
    for (const Code code : {Code::kMalformed, Code::kTruncated, Code::kLooseSyntax, Code::kInvalidText,
                            Code::kInvalidEscape, Code::kMultipleDocuments}) {
      complaints += trace.ledger.findings.Count(code);
    }
    ASSERT_EQ(complaints > 0, error != simdjson::SUCCESS) << "seed " << seed;
    rejected += complaints > 0 ? 1 : 0;
  }
  EXPECT_GT(rejected, 200);
}

}  // namespace
}  // namespace assay::test
