#include <gtest/gtest.h>

#include <algorithm>

#include "analysis/analyses.h"
#include "assay/session.h"
#include "support.h"

namespace assay::test {
namespace {

// Spans, instants and markers on three threads. With `faults`, one choice in so many breaks a rule.
class RandomCapture {
 public:
  RandomCapture(uint64_t seed, size_t records, size_t faults) : random_(seed), faults_(faults) {
    bytes = "KATRATRC";
    Put<uint32_t>(1);
    Framed([&] {
      Put<uint32_t>(1);
      Put<uint64_t>(0x3b3fd17ee78230c3);
      bytes.append(79, '\0');  // Every text and list is empty, and every option absent.
    });
    while (ends.size() <= records) Framed([&] { random_.OneIn(15) ? PutMarker() : PutEvent(); });
  }

  std::string bytes;
  std::vector<size_t> ends;  // Of the header and each record.

 private:
  template <class T>
  void Put(uint64_t value) {
    for (size_t byte = 0; byte < sizeof(T); ++byte) bytes += static_cast<char>(value >> (8 * byte));
  }

  template <class Writer>
  void Framed(const Writer& write) {
    std::string before = std::exchange(bytes, {});
    write();
    const std::string body = std::exchange(bytes, std::move(before));
    Put<uint32_t>(body.size());
    ends.push_back((bytes += body).size());
  }

  uint64_t Usually(uint64_t value) { return faults_ > 0 && random_.OneIn(faults_) ? random_.Below(value + 3) : value; }

  void PutMarker() {
    Put<uint32_t>(1);
    Put<uint64_t>(1);
    bytes += random_.Pick({"a", "b"});
    Put<uint64_t>(Usually(now_));
    Put<uint64_t>(0);
  }

  void PutEvent() {
    const size_t thread = random_.Below(open_.size());
    const uint64_t phase = open_.at(thread) > 0 && random_.OneIn(2) ? 2 : random_.Below(2);
    Put<uint32_t>(0);
    for (const uint64_t field : {Usually(++seq_), Usually(now_ += random_.Below(50)), uint64_t{0}, thread, uint64_t{1}})
      Put<uint64_t>(field);
    for (const uint64_t field : {uint64_t{6}, Usually(2), Usually(phase)}) Put<uint32_t>(field);
    Put<uint8_t>(1);
    Put<uint64_t>(Usually(phase == 2 ? open_.at(thread)-- : open_.at(thread) += phase));
    Put<uint8_t>(0);
    const size_t causes = seq_ > 1 ? random_.Below(3) : 0;
    Put<uint64_t>(causes);
    for (size_t cause = 0; cause < causes; ++cause) Put<uint64_t>(Usually(1 + random_.Below(seq_ - 1)));
    bytes.append(7, '\0');
  }

  Random random_;
  size_t faults_;
  uint64_t seq_ = 0;
  uint64_t now_ = 0;
  std::array<uint64_t, 3> open_{};
};

std::string Damaged(std::string bytes, Random& random) {
  for (size_t changes = random.Below(5); changes > 0; --changes) {
    const size_t at = 28 + random.Below(bytes.size() - 28);
    const size_t size = std::min(1 + random.Below(40), bytes.size() - at - 1);
    bytes.replace(at, random.OneIn(2) ? 1 : size, random.OneIn(2) ? 1 : size, static_cast<char>(random.Below(256)));
  }
  return bytes;
}

TEST(Katra, ACutAtAnyByteKeepsEveryWholeRecord) {
  const RandomCapture capture(1, 14, 0);
  for (size_t size = 8; size <= capture.bytes.size(); ++size) {
    const Trace trace = Load(capture.bytes.substr(0, size));
    const auto whole = std::ranges::count_if(capture.ends, [&](size_t end) { return end <= size; });
    const bool is_cut = std::ranges::count(capture.ends, size) == 0;
    ASSERT_EQ(trace.ledger.records.imported, std::max<ptrdiff_t>(whole - 1, 0)) << size;
    if (is_cut) {
      ASSERT_EQ(FindingCodes(trace), std::vector<std::string>{"truncated"}) << size;
    } else {
      ASSERT_EQ(trace.ledger.findings.Count(Code::kSummaryMissing), 1) << size;
    }
  }
}

TEST(Katra, ThreadsAndChunksChangeNothing) {
  Random random(2);
  for (uint64_t seed = 0; seed < 150; ++seed) {
    const std::string bytes = Damaged(RandomCapture(seed, 60, 40).bytes, random);
    const std::string expected = Dump(bytes);
    ASSERT_EQ(expected.find("unbalanced_ledger"), std::string::npos) << seed;
    ASSERT_EQ(Dump(bytes, {.threads = 3, .chunk_bytes = 16 + random.Below(700)}), expected) << seed;
  }
}

TEST(Katra, VerifyingAloneGivesTheSameReport) {
  Random random(3);
  for (uint64_t seed = 0; seed < 150; ++seed) {
    const TextFile file(Damaged(RandomCapture(seed, 40, 30).bytes, random));
    const auto verify = [&](Purpose purpose) {
      return Capture(
          [&](const Sink& sink) { WriteJson(Session::Open(file.path(), {.purpose = purpose}).Verify(), sink); });
    };
    ASSERT_EQ(verify(Purpose::kVerify), verify(Purpose::kAny)) << seed;
  }
}

TEST(Katra, ThePartsOfAnyPathAddUp) {
  Random random(4);
  size_t paths = 0;
  for (uint64_t seed = 0; seed < 300; ++seed) {
    const TextFile file(Damaged(RandomCapture(seed, 40, 20).bytes, random));
    const Dependencies via = seed % 2 == 0 ? Dependencies::kCauses : Dependencies::kFlows;
    const Report report = Session::Open(file.path()).CriticalPath({.via = via});
    const Table& epochs = report.table("epochs");
    const Table& nodes = report.table("nodes");
    const auto number = [](const Table& table, size_t row, const char* key) {
      return std::get<Int128>(table.At(row, key));
    };
    std::vector<Int128> sums(epochs.size());
    for (size_t row = 0; row < nodes.size(); ++row)
      sums.at(static_cast<size_t>(number(nodes, row, "epoch"))) += number(nodes, row, "duration_ns");
    for (size_t row = 0; row < epochs.size(); ++row, ++paths) {
      ASSERT_TRUE(sums[row] == number(epochs, row, "total_ns")) << seed;
      const Int128 window = number(epochs, row, "end_ns") - number(epochs, row, "start_ns");
      ASSERT_TRUE(via == Dependencies::kCauses || sums[row] == window) << seed;
    }
  }
  EXPECT_GT(paths, 300);
}

}  // namespace
}  // namespace assay::test
