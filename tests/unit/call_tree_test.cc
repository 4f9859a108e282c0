#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "analysis/analyses.h"
#include "analysis/selection.h"
#include "export/folded.h"
#include "random_trace.h"
#include "support.h"

namespace assay::test {
namespace {

using Zones = std::vector<std::string>;

// Times are nanoseconds.
std::string Zone(std::string_view name, int start, int end, int tid = 1) {
  return fmt::format(R"({{"ph":"X","name":"{}","pid":1,"tid":{},"ts":{}e-3,"dur":{}e-3}})", name, tid, start,
                     end - start);
}

Trace LoadZones(const Zones& zones) { return Load(fmt::format("[{}]", fmt::join(zones, ","))); }

Zones ThreeZones() { return {Zone("100", 0, 1000), Zone("200", 100, 400), Zone("300", 500, 900)}; }

std::string Folded(const Trace& trace, const FlameOptions& options = {}) {
  return Capture([&](const Sink& sink) { WriteFolded(Fold(trace, options).tree, sink); });
}

int64_t Integer(const Value& value) { return static_cast<int64_t>(std::get<Int128>(value)); }

TEST(Tree, ErrorsOnTwoThreadsDoNotCancel) {
  Trace corrupt = LoadZones({Zone("a", 0, 1000, 1), Zone("a", 0, 1000, 2)});
  corrupt.slices.self_dur[0] += 10;
  corrupt.slices.self_dur[1] -= 10;
  const Report report = Tree(corrupt, {});
  EXPECT_EQ(Integer(report.fact("self_total_ns")), Integer(report.fact("root_total_ns")));
  EXPECT_EQ(report.verdict, Verdict::kFail);
}

TEST(Tree, TheUnionCatchesAWrongShapeThatAddsUp) {
  Trace corrupt = LoadZones({Zone("a", 0, 1000), Zone("b", 100, 400)});
  corrupt.slices.parent[1] = {};
  corrupt.slices.self_dur[0] = 1000;
  const Report report = Tree(corrupt, {});
  EXPECT_EQ(Integer(report.fact("self_total_ns")), Integer(report.fact("root_total_ns")));
  EXPECT_EQ(report.verdict, Verdict::kFail);
}

TEST(Tree, WithoutZonesOrSamplesIsUnmeasurable) {
  EXPECT_EQ(Tree(LoadZones({}), {}).verdict, Verdict::kUnmeasurable);
  EXPECT_EQ(Top(LoadZones({}), {}, Workers(1)).verdict, Verdict::kUnmeasurable);
  EXPECT_EQ(Fold(LoadZones({}), {}).report.verdict, Verdict::kUnmeasurable);
  EXPECT_EQ(Tree(LoadZones(ThreeZones()), {.filter = {.samples = true}}).verdict, Verdict::kUnmeasurable);
}

TEST(Tree, BottomUpLeadsFromSelfTimeToCallers) {
  const Report report =
      Tree(LoadZones({Zone("a", 0, 100), Zone("leaf", 10, 30), Zone("b", 100, 200), Zone("leaf", 100, 190)}),
           {.bottom_up = true});
  Zones lines;
  const Table& rows = report.table("rows");
  for (size_t row = 0; row < rows.size(); ++row) {
    lines.push_back(fmt::format("{} {} {}", Integer(rows.At(row, "depth")),
                                std::get<std::string_view>(rows.At(row, "name")), Integer(rows.At(row, "self_ns"))));
  }
  EXPECT_EQ(lines, (Zones{"0 leaf 110", "1 b 90", "1 a 20", "0 a 80", "0 b 10"}));
}

TEST(Folding, NestsAChildWrittenBeforeAParentThatStartsWithIt) {
  EXPECT_EQ(Folded(LoadZones({Zone("child", 0, 10), Zone("parent", 0, 30)})), "parent 20\nparent;child 10\n");
}

TEST(Folding, PutsASliceUnderTheHolderThatStartedLast) {
  EXPECT_EQ(Folded(LoadZones({Zone("a", 0, 100), Zone("b", 50, 150), Zone("c", 60, 70)})), "a 100\nb 90\nb;c 10\n");
}

TEST(Folding, EscapesMergesAndSorts) {
  EXPECT_EQ(Folded(LoadZones(
                {Zone("a;b\\nc", 0, 5), Zone("a", 10, 20), Zone("x", 11, 12), Zone("a1", 20, 22), Zone("a", 0, 1, 2)})),
            "a 10\na1 2\na;x 1\na\\x3bb\\nc 5\n");
}

TEST(Folding, CanCountInlinedFramesAsTheirCallers) {
  Trace trace = Load(R"({"stackFrames":{"1":{"name":"a"},"2":{"name":"b","parent":1}},"samples":[{"ts":1,"sf":2}]})");
  trace.frames.back().is_inlined = true;
  EXPECT_EQ(Folded(trace), "a;b 1\n");
  EXPECT_EQ(Folded(trace, {.inlined_frames = false}), "a 1\n");
}

TEST(Samples, BelongToTheInnermostZoneWhoseEndIsExcluded) {
  const Trace trace = Load(
      fmt::format(R"({{"traceEvents":[{}],"samples":[{{"ts":0.1,"tid":1}},{{"ts":0.4,"tid":1}},{{"ts":1,"tid":1}}]}})",
                  fmt::join(ThreeZones(), ",")));
  EXPECT_EQ(SliceNames(trace).at(trace.samples.at(0).slice.index), "200");
  EXPECT_EQ(SliceNames(trace).at(trace.samples.at(1).slice.index), "100");
  EXPECT_FALSE(trace.samples.at(2).slice);
}

// By the definition: the last earlier slice of the track that holds it.
SliceId ParentByBruteForce(const Slices& slices, size_t row) {
  SliceId parent;
  for (size_t other = 0; other < row; ++other) {
    if (slices.track[other] != slices.track[row] || slices.end(other) <= slices.ts[row]) continue;
    EXPECT_GE(slices.end(other), slices.end(row)) << "slices cross on one track";
    parent = SliceId::At(other);
  }
  return parent;
}

TEST(Nesting, EveryTrackNestsAndAnyWindowReconciles) {
  for (uint64_t seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Trace trace = Load(RandomTrace(random, 150));
    for (size_t row = 0; row < trace.slices.size(); ++row) {
      ASSERT_EQ(trace.slices.parent[row], ParentByBruteForce(trace.slices, row));
      ASSERT_GE(trace.slices.self_dur[row], 0);
    }
    const auto from = static_cast<int64_t>(random.Below(30)) * 1000;
    for (const Filter& filter : {Filter{.tracks = Tracks::kAll}, Filter{.names = {"a*"}},
                                 Filter{.from = Moment{from, true}, .until = Moment{from + 9000, true}}}) {
      ASSERT_NE(Tree(trace, {.filter = filter, .by_thread = seed % 2 == 0}).verdict, Verdict::kFail);
    }
  }
}

TEST(IntervalUnion, EqualsCountingEveryTick) {
  for (uint64_t seed = 0; seed < 100; ++seed) {
    Random random(seed);
    IntervalUnion computed;
    std::vector<bool> ticks(400);
    for (size_t start = 0; start < 300; start += random.Below(20)) {
      const size_t end = start + random.Below(25);
      computed.Add(static_cast<int64_t>(start), static_cast<int64_t>(end));
      for (size_t tick = start; tick < end; ++tick) ticks[tick] = true;
    }
    ASSERT_EQ(static_cast<int64_t>(computed.length()), std::count(ticks.begin(), ticks.end(), true)) << "seed " << seed;
  }
}

}  // namespace
}  // namespace assay::test
