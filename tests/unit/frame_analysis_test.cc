// The acceptance checks of frame analysis. Each detector meets a fixture that must set it off, and one that must not.

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "analysis/analyses.h"
#include "analysis/frames/frames.h"
#include "assay/error.h"
#include "base/input.h"
#include "base/output_file.h"
#include "export/folded.h"
#include "support.h"

namespace assay::test::acceptance {
namespace {

using Events = std::vector<std::string>;

std::string Mark(std::string_view name, int us, const std::string& arguments, int tid = 1) {
  return fmt::format(R"({{"ph":"i","cat":"assay","name":"{}","pid":1,"tid":{},"ts":{},"args":{{{}}}}})", name, tid, us,
                     arguments);
}

std::string DrawCall(int us, int name = 500, int pipeline = 1, int vertices = 10, int state = 100, int tid = 1) {
  return Mark("draw", us,
              fmt::format(R"("name":"{}","pipeline":{},"vertices":{},"state":{})", name, pipeline, vertices, state),
              tid);
}

std::string Bind(int us, std::string_view stage, int shader, int tid = 1) {
  return Mark("bind_shader", us, fmt::format(R"("stage":"{}","shader":{})", stage, shader), tid);
}

std::string Closed(int name, int from, int until) {
  return fmt::format(R"({{"ph":"X","name":"{}","pid":1,"tid":1,"ts":{},"dur":{}}})", name, from, until - from);
}

Trace Record(const Events& events, const std::vector<int>& sample_times = {}) {
  Events samples;
  for (const int us : sample_times) samples.push_back(fmt::format(R"({{"ts":{},"pid":1,"tid":1,"sf":1}})", us));
  return Load(fmt::format(R"({{"traceEvents":[{}],"samples":[{}],"stackFrames":{{"1":{{"name":"main"}}}}}})",
                          fmt::join(events, ","), fmt::join(samples, ",")));
}

Events OneFrame(int scale = 1, int last_vertices = 30) {
  return {DrawCall(10 * scale), DrawCall(20 * scale, 501, 2, 20, 200),
          DrawCall(30 * scale, 502, 3, last_vertices, 300)};
}
Events Altered() { return OneFrame(1, 999); }
Events Swapped() { return {DrawCall(10, 501, 2, 20, 200), DrawCall(20), DrawCall(30, 502, 3, 30, 300)}; }
Events Shaders(int second = 99) {
  return {Bind(5, "vertex", 77), Bind(6, "fragment", 88), DrawCall(10), Bind(15, "vertex", second), DrawCall(20)};
}
Events BoundOnce() { return {Bind(5, "vertex", 77), Bind(6, "fragment", 88), DrawCall(10), DrawCall(20)}; }
Events Zones() { return {Closed(100, 0, 1000), Closed(200, 100, 400), Closed(300, 500, 900)}; }
Trace Sampled() { return Record(Zones(), {200, 600, 950, 5000}); }

Trace Corrupt() {
  Trace trace = Record({Closed(100, 0, 1000)});
  trace.slices.self_dur[0] = 1'000'000 - 1'500'000;
  return trace;
}

std::string Text(const Value& value) {
  if (const auto* const integer = std::get_if<Int128>(&value)) return fmt::to_string(*integer);
  if (const auto* const truth = std::get_if<bool>(&value)) return fmt::to_string(*truth);
  return std::holds_alternative<std::monostate>(value) ? "null" : std::string(std::get<std::string_view>(value));
}

std::string Facts(const Report& report, std::initializer_list<std::string_view> keys) {
  std::vector<std::string> texts;
  for (const std::string_view key : keys) texts.push_back(Text(report.fact(key)));
  return fmt::to_string(fmt::join(texts, " "));
}

std::string DigestOf(const Events& events) { return Facts(DigestDraws(Record(events), {}), {"digest"}); }

// The verdict and the ordinal, which must be the same either way round.
std::string Compare(const Events& a, const Events& b) {
  const auto outcome = [](const Report& report) {
    return fmt::format("{} {}", VerdictName(report.verdict.value()), Facts(report, {"first_divergent_draw"}));
  };
  std::string forwards = outcome(CompareDraws(Record(a), Record(b), {}));
  EXPECT_EQ(outcome(CompareDraws(Record(b), Record(a), {})), forwards);
  return forwards;
}

std::string ShaderAt(const Events& events, uint64_t draw, const std::string& stage) {
  return Facts(DrawAt(Record(events), draw), {"shaders." + stage});
}

Report InZone(const Trace& trace, const std::string& name) {
  return Samples(trace, {.filter = {.names = {name}}, .by = SampleGroups::kZones, .declared_interval_ns = 1'000'000});
}

std::string Attributed(const Trace& trace, const std::string& name) {
  const Report report = InZone(trace, name);
  return report.table("rows").size() == 0 ? "0" : Text(report.table("rows").At(0, "samples"));
}

std::string FoldedText(const Trace& trace) {
  return Capture([&](const Sink& sink) { WriteFolded(Fold(trace, {}).tree, sink); });
}

// What is in the folder after folding into a file that may have this many bytes.
std::string FoldWithin(rlim_t bytes) {
  std::string folder = testing::TempDir() + "assay-XXXXXX";
  EXPECT_NE(mkdtemp(folder.data()), nullptr);
  const std::string text = FoldedText(Sampled());
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tight = {bytes, usual.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  std::string outcome;
  try {
    WriteFile(folder + "/stacks", [&](const Sink& sink) { sink(text); });
  } catch (const Error&) {
    outcome = "refused";
  }
  setrlimit(RLIMIT_FSIZE, &usual);
  for (const auto& entry : std::filesystem::directory_iterator(folder))
    outcome += ReadText(entry.path(), 1 << 20, "it");
  std::filesystem::remove_all(folder);
  return outcome;
}

constexpr std::string_view kZonesFolded = "100 300000\n100;200 300000\n100;300 400000\n";

TEST(Replay, HasDrawsToJudge) { EXPECT_EQ(Record(OneFrame()).graphics.draws.size(), 3); }

TEST(Replay, DigestsTwoCopiesAlike) {
  const Report report = DigestDraws(Record(OneFrame()), {});
  EXPECT_EQ(report.verdict, Verdict::kSame);
  EXPECT_EQ(Facts(report, {"digest", "draws"}), DigestOf(OneFrame()) + " 3");
}

TEST(Replay, OfNothingIsUnmeasurable) {
  const Report report = DigestDraws(Record({}), {});
  EXPECT_EQ(report.verdict, Verdict::kUnmeasurable);
  EXPECT_EQ(Facts(report, {"digest", "draws"}), "null 0");
  EXPECT_EQ(Compare(OneFrame(), {}), "unmeasurable null");
  EXPECT_EQ(Compare({}, {}), "unmeasurable null");
}

TEST(Replay, FindsAnAlteredDrawAndNothingInACopy) {
  EXPECT_EQ(Compare(OneFrame(), Altered()), "divergent 2");
  EXPECT_EQ(Compare(OneFrame(), OneFrame()), "same null");
}

TEST(Replay, HeedsTheOrder) {
  EXPECT_NE(DigestOf(OneFrame()), DigestOf(Swapped()));
  EXPECT_EQ(Compare(OneFrame(), Swapped()), "divergent 0");
}

TEST(Replay, DivergesWhereOneSideEnds) {
  EXPECT_EQ(Compare(OneFrame(), {OneFrame()[0], OneFrame()[1]}), "divergent 2");
}

TEST(Replay, IgnoresTime) { EXPECT_EQ(Compare(OneFrame(), OneFrame(2)), "same null"); }

TEST(Replay, HeedsShaders) {
  EXPECT_EQ(Compare(Shaders(), Shaders(98)), "divergent 1");
  EXPECT_EQ(Compare(Shaders(), Shaders()), "same null");
}

TEST(Replay, ComparesEachThreadOnItsOwn) {
  const Events early = {DrawCall(1, 7, 1, 1, 1, 2), DrawCall(10), DrawCall(20, 501)};
  const Events late = {DrawCall(10), DrawCall(20, 501), DrawCall(30, 7, 1, 1, 1, 5)};
  EXPECT_EQ(Compare(early, late), "same null");
  EXPECT_EQ(DigestOf(early), DigestOf(late));
  EXPECT_EQ(Compare(early, {DrawCall(1, 7, 1, 1, 1, 2), DrawCall(10), DrawCall(20, 502)}), "divergent 2");
}

TEST(ShaderState, FollowsARebindAndOnlyThat) {
  EXPECT_EQ(ShaderAt(Shaders(), 0, "vertex"), "77");
  EXPECT_EQ(ShaderAt(Shaders(), 1, "vertex"), "99");
  EXPECT_EQ(ShaderAt(BoundOnce(), 0, "vertex"), "77");
  EXPECT_EQ(ShaderAt(BoundOnce(), 1, "vertex"), "77");
}

TEST(ShaderState, KeepsStagesApart) {
  EXPECT_EQ(ShaderAt(Shaders(), 0, "fragment"), "88");
  EXPECT_EQ(ShaderAt(Shaders(), 1, "fragment"), "88");
}

TEST(ShaderState, UnboundIsNotZero) {
  EXPECT_EQ(ShaderAt({DrawCall(10)}, 0, "vertex"), "null");
  EXPECT_EQ(ShaderAt({Bind(5, "vertex", 0), DrawCall(10)}, 0, "vertex"), "0");
}

TEST(ShaderState, BelongsToItsThread) {
  EXPECT_EQ(ShaderAt({Bind(5, "vertex", 77, 2), DrawCall(10)}, 0, "vertex"), "null");
}

TEST(ShaderState, FollowsTheOrderOfCallsAtOneTime) {
  EXPECT_EQ(ShaderAt({DrawCall(10), Bind(10, "vertex", 77)}, 0, "vertex"), "null");
  EXPECT_EQ(ShaderAt({Bind(10, "vertex", 77), DrawCall(10)}, 0, "vertex"), "77");
}

TEST(ShaderState, OfNoSuchDrawIsAnError) { EXPECT_THROW(ShaderAt(Shaders(), 2, "vertex"), Error); }

TEST(Attribution, CountsEachSampleOnce) {
  EXPECT_EQ(Attributed(Sampled(), "200"), "1");
  EXPECT_EQ(Attributed(Sampled(), "100"), "1");
}

TEST(Attribution, ShowsUnzonedSamplesWhereThereAreAny) {
  EXPECT_EQ(Facts(InZone(Sampled(), "200"), {"total", "unzoned"}), "4 1");
  EXPECT_EQ(Facts(InZone(Record(Zones(), {200, 600}), "200"), {"total", "unzoned"}), "2 0");
}

TEST(Attribution, CarriesItsIntervalAndHorizon) {
  EXPECT_EQ(Facts(InZone(Sampled(), "200"), {"declared_interval_ns", "horizon_ns"}), "1000000 1000000");
}

TEST(Attribution, AZoneHoldsItsStartAndNotItsEnd) {
  EXPECT_EQ(Attributed(Record(Zones(), {100}), "200"), "1");
  EXPECT_EQ(Attributed(Record(Zones(), {400}), "100"), "1");
  EXPECT_EQ(Facts(InZone(Record(Zones(), {1000}), "100"), {"unzoned"}), "1");
}

TEST(Attribution, WithoutZonesOrSamplesIsUnmeasurable) {
  EXPECT_EQ(InZone(Record(Zones()), "100").verdict, Verdict::kUnmeasurable);
  EXPECT_EQ(InZone(Record({}, {100}), "100").verdict, Verdict::kUnmeasurable);
  EXPECT_EQ(Tree(Record({}), {}).verdict, Verdict::kUnmeasurable);
}

TEST(Conservation, HoldsUnlessChildrenClaimMoreThanTheirParent) {
  const std::initializer_list<std::string_view> keys = {"reconciles", "self_total_ns", "root_total_ns"};
  EXPECT_EQ(Facts(Tree(Sampled(), {}), keys), "true 1000000 1000000");
  EXPECT_EQ(Facts(Tree(Corrupt(), {}), keys), "false -500000 1000000");
  EXPECT_EQ(Tree(Corrupt(), {}).verdict, Verdict::kFail);
}

TEST(Conservation, CountsNodesRootsAndOpenZones) {
  const Report report = Tree(Sampled(), {});
  EXPECT_EQ(Facts(report, {"nodes", "open_slices"}), "3 0");
  std::string depths;
  for (size_t row = 0; row < report.table("rows").size(); ++row) depths += Text(report.table("rows").At(row, "depth"));
  EXPECT_EQ(depths, "011");
}

TEST(Conservation, KeepsChildrenUnderAnOpenZone) {
  const Trace trace = Record({R"({"ph":"B","name":"100","pid":1,"tid":1,"ts":0})", Zones()[1], Zones()[2]});
  EXPECT_EQ(Facts(Tree(trace, {}), {"open_slices"}), "1");
  EXPECT_EQ(FoldedText(trace), "100 200000\n100;200 300000\n100;300 400000\n");
}

TEST(Conservation, ReportsAnOverlap) {
  const Trace crossing = Record({Closed(1, 0, 1000), Closed(2, 500, 1500)});
  EXPECT_EQ(FindingCodes(crossing), Events{"crossing_slices"});
  EXPECT_EQ(Facts(Tree(crossing, {}), {"overlap_ns"}), "500000");
  EXPECT_EQ(Text(Tree(crossing, {}).table("threads").At(0, "union_ns")), "1500000");
  EXPECT_EQ(Facts(Tree(Record({Closed(1, 0, 1000), Closed(2, 1000, 1500)}), {}), {"overlap_ns"}), "0");
}

TEST(FoldedZones, AreTheSameInAnyRecordedOrder) {
  Events zones = Zones();
  do {
    EXPECT_EQ(FoldedText(Record(zones)), kZonesFolded);
  } while (std::ranges::next_permutation(zones).found);
}

TEST(FoldedZones, HaveNoDepthLimit) {
  constexpr int kDepth = 10'000;
  Events zones;
  for (int depth = 0; depth < kDepth; ++depth) zones.push_back(Closed(1, 0, 1));
  EXPECT_EQ(std::ranges::count(FoldedText(Record(zones)), ';'), kDepth - 1);
}

TEST(FoldedZones, AreWrittenWholeOrNotAtAll) {
  EXPECT_EQ(FoldWithin(4096), kZonesFolded);
  EXPECT_EQ(FoldWithin(8), "refused");
  EXPECT_EQ(FoldWithin(0), "refused");
}

}  // namespace
}  // namespace assay::test::acceptance
