#include <fmt/core.h>
#include <gtest/gtest.h>

#include <array>
#include <cstdio>

#include "analysis/analyses.h"
#include "import/tracerecorder/event_types.h"
#include "import/tracerecorder/message_format.h"
#include "support.h"

namespace assay::test {
namespace {

template <class T>
std::string PrintedByC(const std::string& format, T value) {
  std::array<char, 1024> text{};
  const int size = std::snprintf(text.data(), text.size(), format.c_str(), value);  // NOLINT(*-vararg)
  return {text.data(), static_cast<size_t>(size)};
}

std::string Formatted(std::string_view format, const recorder::Argument& argument) {
  return recorder::FormatMessage(format, [&](const recorder::Conversion& /*conversion*/) { return argument; });
}

TEST(RecorderMessages, AreFormattedAsCWould) {
  Random random(1);
  for (int round = 0; round < 5000; ++round) {
    const std::string start = "a%%%" + random.Pick({"", "-", "+", " ", "#", "0", "-0", "+0", "#0"}) +
                              random.Pick({"", "1", "12"}) + random.Pick({"", "", ".", ".0", ".3", ".14"});
    const auto bits = static_cast<uint32_t>(random.Below(size_t{1} << random.Below(33)));
    const auto value = static_cast<int32_t>(bits);
    const std::string format = start + random.Pick({"u", "x", "X", "o"});
    ASSERT_EQ(Formatted(format, uint64_t{bits}), PrintedByC(format, bits)) << format;
    ASSERT_EQ(Formatted(start + "d!", int64_t{value}), PrintedByC(start + "d!", value)) << start;
    ASSERT_EQ(Formatted(start + "f", value / 1024.0), PrintedByC(start + "f", value / 1024.0)) << start;
    ASSERT_EQ(Formatted(start + "s", std::string_view("words")), PrintedByC(start + "s", "words")) << start;
  }
}

TEST(RecorderMessages, StayBounded) {
  EXPECT_EQ(Formatted("%99999999999999999999d", int64_t{1}).size(), 128);
  EXPECT_EQ(Formatted("%n %*d %", {}), "%n %*d %");
}

// Events of every kind in no sensible order, on so few objects that they collide.
class NonsenseStream {
 public:
  explicit NonsenseStream(uint64_t seed) : random_(seed), cores_(random_.OneIn(3) ? 2 : 1) {
    const bool is_zephyr = random_.OneIn(3);
    const recorder::Platform& platform = is_zephyr ? recorder::Zephyr() : recorder::FreeRtos();
    Add({0x50534600, is_zephyr ? 0x9aa9000eU : 0x1aa1000eU, 0, cores_, 0, 0, 0, 0, 1, 0, 1000, 0, 0, 0, 0, 0, 28, 3});
    for (int count = 0; count < 150;) {
      const size_t id = random_.OneIn(40) ? 0x30 + random_.Below(8) : random_.Below(0x190);
      const recorder::EventType& type = platform.types[id];
      if (!type.is_known() || (type.action == Action::kOther && !random_.OneIn(10))) continue;
      AddEvent(random_.OneIn(3) ? 0x30 + Below(8) : static_cast<uint32_t>(id));
      ++count;
    }
  }

  const std::string& bytes() const { return bytes_; }
  const std::vector<size_t>& ends() const { return ends_; }

 private:
  uint32_t Below(size_t bound) { return static_cast<uint32_t>(random_.Below(bound)); }

  void Add(std::initializer_list<uint32_t> words) {
    bytes_.append(reinterpret_cast<const char*>(words.begin()), 4 * words.size());
  }

  void AddEvent(uint32_t id) {
    const uint32_t core = Below(cores_);
    counts_.at(core) += random_.OneIn(50) ? 3 : 1;
    now_ += Below(3);
    Add({(core << 12 | counts_.at(core)) << 16 | 3 << 12 | id, now_, 4 + 4 * Below(5), Below(6), Below(3)});
    ends_.push_back(bytes_.size());
  }

  Random random_;
  uint32_t cores_;
  std::array<uint32_t, 2> counts_{};
  uint32_t now_ = 0;
  std::string bytes_;
  std::vector<size_t> ends_;
};

// No CPU runs two things at once, and no instance runs for longer than it lasts.
bool IsConsistent(const Trace& trace) {
  std::array<int64_t, 16> busy_until{};
  for (const SchedSlice& run : trace.sched) {
    if (run.dur < 0 || run.ts < std::exchange(busy_until.at(run.cpu.index), run.ts + run.dur)) return false;
  }
  return trace.ledger.Balances() && std::ranges::all_of(trace.instances, [](const Instance& each) {
           return each.released() <= each.start && each.start <= each.end && each.execution <= each.end - each.start;
         });
}

TEST(RecorderStreams, OfNonsenseStayConsistent) {
  const Workers workers(2);
  for (uint64_t seed = 0; seed < 150; ++seed) {
    SCOPED_TRACE(seed);
    Trace trace = Load(NonsenseStream(seed).bytes());
    ASSERT_TRUE(IsConsistent(trace));
    ASSERT_GT(Sched(trace, {}, workers).table("rows").size(), 0);
    ASSERT_GT(Log(trace, {}, workers).table("rows").size(), 100);
    trace.sched.front().dur = kEndOfTime / 2;
    trace.sched.push_back(trace.sched.front());
    ASSERT_FALSE(IsConsistent(trace));
  }
}

TEST(RecorderStreams, DoNotDependOnThreadsOrBatches) {
  for (uint64_t seed = 0; seed < 30; ++seed) {
    Random random(seed);
    std::string bytes = NonsenseStream(seed).bytes();
    for (int cut = 0; cut < 4; ++cut) bytes.erase(100 + random.Below(2000), random.Below(30));
    ASSERT_EQ(Dump(bytes), Dump(bytes, {.threads = 3, .chunk_bytes = 1 + random.Below(100)})) << seed;
  }
}

TEST(RecorderStreams, CutAtEveryByteKeepTheirWholeEvents) {
  const NonsenseStream stream(2);
  for (size_t size = stream.ends().front(); size <= stream.ends()[20]; ++size) {
    const Trace trace = Load(stream.bytes().substr(0, size));
    const auto whole = std::ranges::upper_bound(stream.ends(), size);
    ASSERT_TRUE(IsConsistent(trace)) << size;
    ASSERT_EQ(trace.ledger.records.read, whole - stream.ends().begin()) << size;
    const uint64_t nonsense = Load(stream.bytes().substr(0, whole[-1])).ledger.bytes.damaged;
    ASSERT_EQ(trace.ledger.bytes.damaged, nonsense + size - whole[-1]) << size;
  }
}

}  // namespace
}  // namespace assay::test
