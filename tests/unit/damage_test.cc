#include <fmt/format.h>
#include <gtest/gtest.h>

#include "analysis/analyses.h"
#include "support.h"

namespace assay::test {
namespace {

using Names = std::vector<std::string>;

std::string Event(std::string_view name, int ts) {
  return fmt::format(
      R"({{"name":"{}","ph":"X","pid":1,"tid":1,"ts":{},"dur":1,"args":{{"s":"}},{{\"ph\":\"X\"}}",)"
      R"("list":[{{"ph":"X","name":"decoy","ts":0,"dur":1}},{{"ph":"X","name":"decoy","ts":0,"dur":1}}]}}}})",
      name, ts);
}

struct Shape {
  std::string opening;
  std::string separator;
  std::string closing;
  bool may_stop_between_events;
};

class CutAtEveryByte : public testing::TestWithParam<Shape> {};

TEST_P(CutAtEveryByte, KeepsExactlyTheWholeEventsAndBalances) {
  const Shape& shape = GetParam();
  std::string json = shape.opening;
  std::vector<RowRange> events;
  for (int index = 0; index < 3; ++index) {
    if (index > 0) json += shape.separator;
    const size_t start = json.size();
    json += Event("real", 10 * index);
    events.push_back({start, json.size()});
  }
  json += shape.closing;

  for (size_t size = 1; size <= json.size(); ++size) {
    SCOPED_TRACE(json.substr(0, size));
    const Trace trace = Load(json.substr(0, size), {.threads = 2, .chunk_bytes = 1 + size * 7 % 300});
    const auto whole =
        static_cast<size_t>(std::count_if(events.begin(), events.end(), [&](RowRange e) { return e.last <= size; }));
    const bool is_inside_event = whole < events.size() && size > events[whole].first;
    ASSERT_TRUE(trace.ledger.Balances());
    ASSERT_EQ(trace.ledger.bytes.total, size);
    ASSERT_EQ(SliceNames(trace), Names(whole, "real"));

    const bool is_cut = is_inside_event || (!shape.may_stop_between_events && size < json.size());
    ASSERT_EQ(Verify(trace, {}).verdict, is_cut ? Verdict::kFail : whole > 0 ? Verdict::kPass : Verdict::kUnmeasurable);
    if (is_inside_event && whole > 0) {
      ASSERT_EQ(trace.ledger.bytes.damaged, size - events[whole].first);
      ASSERT_EQ(trace.ledger.records.rejected, 1);
      const Place place = trace.ledger.findings.all().front().first.front().place;
      ASSERT_EQ(place.offset, events[whole].first);
      ASSERT_EQ(place.line,
                1 + std::count(json.begin(), json.begin() + static_cast<ptrdiff_t>(events[whole].first), '\n'));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Containers, CutAtEveryByte,
                         testing::Values(Shape{"[\n", ",\n", "\n]", true}, Shape{"", "\n", "\n", true},
                                         Shape{R"({"a":[1,{"b":2}],"traceEvents":[)", ",", R"(],"samples":[],"c":1.5})",
                                               false}));

TEST(Ledger, DoesNotBalanceWhenAnythingGoesUncounted) {
  Ledger ledger = Load("[" + Event("a", 0) + "]").ledger;
  ASSERT_TRUE(ledger.Balances());
  --ledger.bytes.decoded;
  EXPECT_FALSE(ledger.Balances());
  ++ledger.bytes.decoded;
  --ledger.records.imported;
  EXPECT_FALSE(ledger.Balances());
}

class DamagedEvent : public testing::TestWithParam<std::string> {};

TEST_P(DamagedEvent, CostsThatEventOnlyWhereverItIs) {
  for (size_t position = 0; position < 3; ++position) {
    Names events = {Event("a", 0), Event("b", 10)};
    events.insert(events.begin() + static_cast<ptrdiff_t>(position), GetParam());
    const std::string json =
        fmt::format(R"({{"traceEvents":[{}],"viztracer_metadata":{{"overflow":true}}}})", fmt::join(events, ",\n"));
    SCOPED_TRACE(json);
    const Trace trace = Load(json);
    EXPECT_EQ(SliceNames(trace), (Names{"a", "b"}));
    EXPECT_EQ(FindingCodes(trace), (Names{"malformed", "producer_loss"}));
    EXPECT_EQ(trace.ledger.records.read, 3);
    EXPECT_EQ(trace.ledger.records.rejected, 1);
    const Place place = trace.ledger.findings.all().front().first.front().place;
    EXPECT_EQ(place.offset, json.find(GetParam()));
    EXPECT_EQ(place.line, position + 1);
  }
}

INSTANTIATE_TEST_SUITE_P(
    Faults, DamagedEvent,
    testing::Values(Event("say \"hi\" twice", 5), Event("one \" quote", 5), Event("C:\\dir\\", 5),
                    R"({"name":"x","ph":"X","ts":1x5,"dur":1})", R"({"name":"x" "ph":"X","ts":5,"dur":1})",
                    R"({"name":"x","ph":"X","ts":5,"dur":1,"args":{"a":[1,2}})",
                    R"({"name":"x","ph":"X","ts":5,"dur":,"args":{"inner":{"ph":"X","ts":1,"dur":1}}})",
                    R"({"name":"x","ph":"X","ts":5,"args"x{"ph":"X","ts":1,"dur":1}})",
                    R"(?"name":"x","ph":"X","ts":5,"dur":1})"));

TEST(Recovery, KeepsTheEventThatABrokenStringRanInto) {
  EXPECT_EQ(SliceNames(Load("[" + Event("a", 0) + R"(,{"name":"cut her)" + "\n" + Event("b", 10) + "]")),
            (Names{"a", "b"}));
}

TEST(Recovery, CountsNeighbouringBadEventsSeparately) {
  const Trace trace = Load(fmt::format("[{0},{0},{0},{1}]", Event("x\"y", 0), Event("a", 10)));
  EXPECT_EQ(SliceNames(trace), Names{"a"});
  EXPECT_EQ(trace.ledger.records.rejected, 3);
}

TEST(Recovery, DamageAroundTheEventsCostsNone) {
  for (const char* opening : {R"({"name":"a"b","traceEvents":[)", R"({"info":{"x":[1,},"traceEvents":[)",
                              R"({"traceEv"nts":[)", "a line of log\n{\"traceEvents\":[", R"({"traceEvents":[])"}) {
    const Trace trace = Load(opening + Event("a", 0) + "," + Event("b", 10) + "]}");
    EXPECT_EQ(SliceNames(trace), (Names{"a", "b"})) << opening;
    EXPECT_EQ(FindingCodes(trace), Names{"malformed"}) << opening;
  }
}

TEST(Recovery, ADocumentThatFollowsACutOneIsImported) {
  for (const char* fragment : {"", R"({"name":"cu)"}) {
    const Trace trace = Load(
        fmt::format(R"({{"traceEvents":[{},{}{{"x":1,"traceEvents":[{}]}})", Event("a", 0), fragment, Event("b", 10)));
    EXPECT_EQ(SliceNames(trace), (Names{"a", "b"})) << fragment;
    EXPECT_EQ(Verify(trace, {}).verdict, Verdict::kFail) << fragment;
  }
}

TEST(Recovery, AnItemThatIsNeverClosedGivesBackTheEventsThatFollow) {
  const std::string events = "\n" + Event("a", 0) + ",\n" + Event("b", 10);
  for (const char* opening :
       {R"({"otherData":{"v":1,"traceEvents":[)", R"({"devices":[{"traceEvents":[)",
        R"({"traceEvents":[{"ph":"X","args":{"d":[[1],)", R"({"traceEvents":[{"ph":"X","args":)",
        R"({"traceEvents":[[)", R"({"samples":[ ,"traceEvents":[)", R"({"samples":[{"ts":2{"traceEvents":[)",
        R"({"samples":[)", R"({"stackFrames":{"1":{"name":"f"x},"traceEvents":[)"}) {
    const Trace trace = Load(opening + events + "]}");
    EXPECT_EQ(SliceNames(trace), (Names{"a", "b"})) << opening;
    EXPECT_TRUE(trace.samples.empty()) << opening;
    EXPECT_EQ(FindingCodes(trace).front(), "malformed") << opening;
  }
}

TEST(Recovery, ManySwallowedEventsAreFoundOnOneLineToo) {
  const Names events(1000, Event("a", 0));
  EXPECT_EQ(SliceNames(Load(fmt::format(R"([{{"ph":"X","args":{{"d":[1,{}])", fmt::join(events, ",")))),
            Names(1000, "a"));
}

// Whatever one byte becomes, in a file with every part, it costs at most the items that it touches and makes none.
TEST(Recovery, OneChangedByteIsLocal) {
  const std::string json =
      fmt::format(R"({{"otherData":{{"v":[1]}},"samples":[{{"ts":1,"sf":1}},{{"ts":2,"sf":1}},{{"ts":3,"sf":1}}],)"
                  "\"traceEvents\":[\n{0},\n{0},\n{0},\n{0}\n],"
                  R"("stackFrames":{{"1":{{"name":"f"}}}}}})",
                  R"({"name":"real","ph":"X","ts":1,"dur":1,"args":{"a":[1],"b":{"c":"d"}}})");
  for (size_t at = 0; at < json.size(); ++at) {
    for (const char byte : std::string_view(" x\"{}[],:")) {
      std::string damaged = json;
      damaged[at] = byte;
      SCOPED_TRACE(damaged);
      const Trace trace = Load(damaged, {.details = false});
      ASSERT_TRUE(trace.ledger.Balances());
      ASSERT_LE(trace.slices.size(), 4);
      ASSERT_LE(trace.samples.size(), 3);
      ASSERT_TRUE(trace.slices.size() >= 3 || trace.ledger.skipped_by_kind.size() == 1);
    }
  }
}

TEST(Recovery, ADamagedSampleOrFrameCostsOnlyItself) {
  const Trace trace = Load(R"({"samples":[{"ts":1x,{"ts":2,"sf":1},{"ts":3,"sf":3},{"ts":4x],)"
                           R"("stackFrames":{"1":{"name":"a"},"2":{"name":"b"b"},"3":{"name":"c","parent":1}}})");
  EXPECT_EQ(trace.samples.size(), 2);
  EXPECT_EQ(trace.callsites.size(), 2);
  EXPECT_EQ(FindingCodes(trace), Names{"malformed"});
  EXPECT_EQ(trace.ledger.findings.Count(Code::kMalformed), 3);
}

TEST(Depth, ArgumentsMayNestAMillionDeep) {
  const std::string nested = std::string(1'000'000, '[') + "7" + std::string(1'000'000, ']');
  const Trace trace = Load(R"([{"ph":"i","ts":1,"args":{"a":)" + nested + "}}]");
  EXPECT_TRUE(FindingCodes(trace).empty());
  const DecodedArguments& arguments = trace.arguments.Decode(Workers(1));
  ASSERT_EQ(arguments.rows.size(), 1);
  EXPECT_NE(arguments.rows[0].text().value_or("").find("[[7]]"), std::string_view::npos);
}

}  // namespace
}  // namespace assay::test
