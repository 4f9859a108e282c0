#include <gtest/gtest.h>
#include <simdjson.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <sstream>

#include "assay/session.h"
#include "import/apitrace/container.h"
#include "import/apitrace/contents.h"
#include "support.h"

namespace assay::test {
namespace {

class ApitraceCorpus : public testing::Test {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(folder)) GTEST_SKIP() << "there is no corpus in ../shared";
    expected = parser.load(folder / "expected.json");
  }

  std::string Read(std::string_view name) const {
    return (std::ostringstream() << std::ifstream(folder / name).rdbuf()).str();
  }

  // Without its container, so that damage reaches the calls.
  std::string StreamOf(std::string_view name) const {
    Input input(folder / name);
    const auto container = apitrace::OpenSnappy(input);
    std::string stream;
    for (std::string_view piece; !(piece = container->Next()).empty();) stream += piece;
    return stream;
  }

  const std::filesystem::path folder =
      std::filesystem::path(__FILE__).parent_path() / "../../../shared/corpus/graphics";
  simdjson::dom::parser parser;
  simdjson::dom::element expected;
};

std::map<std::string, uint64_t> FiguresOf(const Trace& trace) {
  std::map<std::string, uint64_t> figures = {{"frames", trace.graphics.frames.size()},
                                             {"draws", trace.graphics.draws.size()},
                                             {"threads", trace.threads.size()},
                                             {"incomplete_calls", trace.ledger.findings.Count(Code::kIncompleteCall)},
                                             {"unbound_draws", 0}};
  for (const CallCount& count : trace.graphics.calls) {
    figures["calls"] += count.calls;
    figures["fake_calls"] += count.fake_calls;
  }
  for (const Draw& draw : trace.graphics.draws) figures["unbound_draws"] += draw[Level::kShader] ? 0 : 1;
  return figures;
}

TEST_F(ApitraceCorpus, HasTheFiguresOfEveryFile) {
  for (const auto [name, file] : expected["files"].get_object()) {
    if (!name.ends_with(".trace")) continue;
    SCOPED_TRACE(name);
    const Trace trace = Load(Read(name), {.threads = 2});
    const bool is_cut = file["truncated"].get_bool();
    EXPECT_TRUE(trace.ledger.Balances());
    EXPECT_EQ(trace.source.compression, file["container"].get_string().value());
    EXPECT_EQ(trace.ledger.findings.Count(Code::kTruncated), is_cut ? 1 : 0);
    for (const auto& [figure, count] : FiguresOf(trace)) {
      if (is_cut && figure == "incomplete_calls") continue;
      const uint64_t stated = file[figure].get_uint64();
      EXPECT_TRUE(is_cut ? count >= stated : count == stated) << figure << " is " << count << ", not " << stated;
    }
    EXPECT_EQ(trace.ledger.skipped_by_kind.contains("unmodelled call"), name.starts_with("synthetic"));
    EXPECT_TRUE(trace.graphics.gaps.empty());
  }
}

TEST_F(ApitraceCorpus, JudgesEveryPairAtEveryLevelBothWaysRound) {
  std::map<std::string_view, Session> sessions;
  const auto open = [&](std::string_view name) -> const Session& {
    if (!sessions.contains(name)) sessions.emplace(name, Session::Open(folder / name, {.details = true}));
    return sessions.at(name);
  };
  size_t divergences = 0;
  for (const auto pair : expected["pairs"].get_array()) {
    const std::array<std::string_view, 2> names = {pair["a"], pair["b"]};
    for (size_t run = 0; names[0].ends_with(".trace") && run < 2 * kLevelNames.size(); ++run) {
      const size_t level = run / 2;
      const size_t first = run % 2;
      SCOPED_TRACE(testing::Message() << names.at(first) << " " << names.at(1 - first) << " " << kLevelNames.at(level));
      const Report report =
          open(names.at(first)).Replay(open(names.at(1 - first)), {.level = static_cast<ReplayLevel>(level)});
      uint64_t ordinal = 0;
      if (pair["by_level"][kLevelNames.at(level)].get(ordinal) != simdjson::SUCCESS) {
        const bool is_measurable = pair["verdict"].get_string().value() != "UNMEASURABLE";
        EXPECT_EQ(report.verdict, is_measurable ? Verdict::kSame : Verdict::kUnmeasurable);
        continue;
      }
      ++divergences;
      EXPECT_EQ(report.verdict, Verdict::kDivergent);
      EXPECT_TRUE(report.fact("first_divergent_draw") == Value(Int128{ordinal}));
      const auto call = pair[first == 0 ? "call_a" : "call_b"];
      EXPECT_TRUE(report.fact("call_a") == (call.is_null() ? Value() : Value(Int128{call.get_int64().value()})));
    }
  }
  EXPECT_GT(divergences, 0);
}

TEST_F(ApitraceCorpus, AccountsForAFileCutAtEveryByte) {
  const std::string whole = Read("synthetic-values.trace");
  uint64_t earlier_calls = 0;
  size_t unnoticed = 0;
  for (size_t size = 6; size < whole.size(); ++size) {
    const Ledger ledger = Load(whole.substr(0, size)).ledger;
    EXPECT_TRUE(ledger.Balances()) << size;
    EXPECT_GE(ledger.records.read, std::exchange(earlier_calls, ledger.records.read)) << size;
    unnoticed += ledger.findings.Count(Code::kTruncated) == 0 ? 1 : 0;
  }
  // Only a cut where both a block and an event end can pass for a whole file.
  EXPECT_LE(unnoticed, 1);
  EXPECT_EQ(Load(whole).ledger.findings.Count(Code::kTruncated), 0);
}

TEST_F(ApitraceCorpus, AccountsForRandomDamageInAnyChunks) {
  constexpr size_t kHeaderBytes = 64;
  Random random(1);
  std::set<std::string> codes;
  for (const auto& [name, rounds] :
       {std::pair("synthetic-values.trace", 200), {"mapped-buffer.trace", 30}, {"real/glxgears-a.trace", 20}}) {
    const std::string whole = StreamOf(name);
    // The table of enums comes early and is most of a small capture.
    const size_t reach = std::min<size_t>(whole.size() - kHeaderBytes, 12'000);
    for (int round = 0; round < rounds; ++round) {
      std::string damaged = whole;
      for (int hit = 0; hit < 3; ++hit)
        damaged[whole.size() - 1 - random.Below(reach)] = static_cast<char>(random.Below(20));
      const Trace trace = Load(damaged);
      EXPECT_TRUE(trace.ledger.Balances());
      for (const std::string& code : FindingCodes(trace)) codes.insert(code);
      if (round % 10 != 0) continue;
      EXPECT_EQ(Dump(damaged), Dump(damaged, {.threads = 2, .chunk_bytes = 61}));
    }
  }
  EXPECT_TRUE(codes.contains("malformed") && codes.contains("truncated"));
}

// Against a buffer that records, for each byte, which byte of which blob it holds.
TEST(BufferContents, AreEqualJustWhenEveryByteHasTheSameOrigin) {
  constexpr uint64_t kSize = 6;
  using Origins = std::array<std::array<uint64_t, 3>, kSize>;
  Random random(2);
  std::map<Origins, Digest> digests;
  std::map<Digest, Origins> origins_of;
  apitrace::BufferContents contents;
  contents.Reset(kSize);
  Origins origins{};
  constexpr size_t kWrites = 3000;
  for (size_t write = 0; write < kWrites; ++write) {
    const uint64_t offset = random.Below(kSize);
    const uint64_t size = 1 + random.Below(kSize - offset);
    const uint64_t blob = 1 + random.Below(2);
    contents.Write(offset, {size, {blob, size}});
    for (uint64_t byte = 0; byte < size; ++byte) origins.at(offset + byte) = {blob, size, byte};
    const Digest digest = contents.Read(0, kSize).digest;
    ASSERT_EQ(digests.try_emplace(origins, digest).first->second, digest);
    ASSERT_EQ(origins_of.try_emplace(digest, origins).first->second, origins);
  }
  EXPECT_LT(digests.size(), kWrites);
}

}  // namespace
}  // namespace assay::test
