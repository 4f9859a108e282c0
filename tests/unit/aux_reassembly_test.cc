#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "import/perf/hardware/reassembly.h"
#include "support.h"

namespace assay::perf {
namespace {

using test::Random;

// One position of a ring.
struct RingByte {
  bool operator==(const RingByte&) const = default;

  bool is_announced = false;
  std::optional<char> copy;
  bool is_fresh = false;  // A decoder starts again here.
  int32_t tid = kNoTask;  // Of the ITRACE_START in force, for a byte that is announced and copied.
};

// A ring that is filled and copied, with records lost at random. The truth is kept byte by byte.
class SimulatedRing {
 public:
  SimulatedRing(uint64_t seed, size_t loss_odds) : random_(seed), loss_odds_(loss_odds) {
    for (size_t step = random_.Below(30); step > 0; --step) {
      Fill();
      // Mostly the recorder copies up to the end of a range.
      if (random_.OneIn(3)) Copy(random_.OneIn(4) ? copied_ + random_.Below(truth.size() - copied_ + 1) : truth.size());
    }
    Copy(truth.size());
    while (!truth.empty() && !truth.back().is_announced && !truth.back().copy && truth.size() > announced_end_)
      truth.pop_back();
    for (size_t position = 0; position < truth.size(); ++position) {
      RingByte& byte = truth[position];
      byte.is_fresh =
          byte.copy && (position == 0 || !truth[position - 1].copy || std::ranges::count(resets_, position) > 0);
      if (!byte.copy || !byte.is_announced) byte.tid = kNoTask;
    }
  }

  // Padding can be told from data only if something else marks the true end, and nothing marks a false one.
  bool IsAmbiguous() const {
    for (size_t index = 0; index < payloads.size(); ++index) {
      const uint64_t end = true_ends_[index];
      const uint64_t padded_end = payloads[index].position + payloads[index].bytes.size;
      const uint64_t next = index + 1 < payloads.size() ? payloads[index + 1].position : UINT64_MAX;
      if (next == end) continue;
      uint64_t marked = 0;
      for (const AuxNotice& notice : notices) {
        if (!notice.is_start && notice.position + notice.size <= padded_end) marked = notice.position + notice.size;
      }
      if (next <= padded_end || (marked != end && (end != padded_end || marked + 8 > padded_end))) return true;
    }
    return false;
  }

  std::vector<AuxNotice> notices;
  std::vector<AuxPayload> payloads;
  std::vector<RingByte> truth;
  AuxTotals flags;

 private:
  void Fill() {
    if (random_.OneIn(3)) notices.push_back({.stamp = {.tid = ++tid_}, .is_start = true});
    const size_t size = random_.OneIn(8) ? 0 : random_.Below(60);
    const bool is_announced = !random_.OneIn(loss_odds_);
    const uint64_t bits = random_.OneIn(3) ? random_.Below(16) & ~uint64_t{PERF_AUX_FLAG_OVERWRITE} : 0;
    if (is_announced) {
      const AuxNotice& notice = notices.emplace_back(AuxNotice{.position = truth.size(), .size = size, .flags = bits});
      announced_end_ = truth.size() + size;
      flags.truncated += notice.Has(PERF_AUX_FLAG_TRUNCATED) ? 1 : 0;
      flags.partial += notice.Has(PERF_AUX_FLAG_PARTIAL) ? 1 : 0;
      flags.collisions += notice.Has(PERF_AUX_FLAG_COLLISION) ? 1 : 0;
      if (notice.Has(PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_PARTIAL)) resets_.push_back(announced_end_);
    }
    truth.resize(truth.size() + size, {.is_announced = is_announced, .tid = tid_});
  }

  void Copy(size_t end) {
    const size_t start = std::exchange(copied_, end);
    if (start == end || random_.OneIn(loss_odds_)) return;
    std::string bytes;
    for (size_t position = start; position < end; ++position)
      bytes += truth[position].copy.emplace(static_cast<char>(random_.Below(256)));
    bytes.resize((bytes.size() + 7) / 8 * 8);
    payloads.push_back({.position = start, .bytes = {file_.get(), file_->Append(bytes), bytes.size()}});
    true_ends_.push_back(end);
  }

  Random random_;
  size_t loss_odds_;
  std::shared_ptr<SeekableFile> file_ = SeekableFile::Temporary();
  std::vector<size_t> resets_;
  std::vector<size_t> true_ends_;
  size_t copied_ = 0;
  size_t announced_end_ = 0;
  int32_t tid_ = kNoTask;
};

// Empty unless the pieces and gaps cover every position once.
std::vector<RingByte> ByteByByte(const Reassembled& result) {
  std::map<uint64_t, RingByte> bytes;
  size_t count = 0;
  for (const AuxPiece& piece : result.pieces) {
    const std::string content = piece.bytes.Read();
    const int32_t tid = piece.range != nullptr && piece.start != nullptr ? piece.start->stamp.tid : kNoTask;
    if (!bytes.empty() && bytes.rbegin()->first >= piece.position) return {};
    for (size_t index = 0; index < content.size(); ++index, ++count)
      bytes[piece.position + index] = {piece.range != nullptr, content[index], piece.is_fresh && index == 0, tid};
  }
  for (const AuxBreak& gap : result.breaks) {
    for (size_t index = 0; index < gap.bytes; ++index, ++count)
      bytes[gap.position + index] = {gap.kind == AuxBreak::Kind::kMissing};
  }
  if (bytes.size() != count || (count > 0 && bytes.rbegin()->first != count - 1)) return {};
  std::vector<RingByte> ordered;
  ordered.reserve(count);
  for (const auto& [position, byte] : bytes) ordered.push_back(byte);
  return ordered;
}

void ExpectTheTruth(const SimulatedRing& ring, const Reassembled& result) {
  const auto count = [&](bool is_announced, bool is_copied) {
    return static_cast<uint64_t>(std::ranges::count_if(ring.truth, [&](const RingByte& byte) {
      return byte.is_announced == is_announced && byte.copy.has_value() == is_copied;
    }));
  };
  const AuxTotals& totals = result.totals;
  EXPECT_TRUE(ByteByByte(result) == ring.truth);
  EXPECT_EQ(std::tuple(totals.bytes, totals.missing, totals.unannounced),
            std::tuple(count(true, true), count(true, false), count(false, true)));
  EXPECT_EQ(std::tuple(totals.truncated, totals.partial, totals.collisions),
            std::tuple(ring.flags.truncated, ring.flags.partial, ring.flags.collisions));
  EXPECT_FALSE(result.is_snapshot);
}

TEST(AuxReassembly, AgreesWithTheRingByteByByte) {
  size_t checked = 0;
  for (uint64_t seed = 0; seed < 1500; ++seed) {
    SCOPED_TRACE(seed);
    const SimulatedRing ring(seed, seed % 3 == 0 ? SIZE_MAX : 6);
    const Reassembled result =
        Reassemble(ring.notices, ring.payloads, seed % 2 == 0 ? Repeats::kByContent : Repeats::kByPosition);
    uint64_t stored = 0;
    for (const AuxPayload& payload : ring.payloads) stored += payload.bytes.size;
    EXPECT_EQ(stored, result.totals.bytes + result.totals.unannounced + result.totals.repeated + result.padding);
    if (ring.IsAmbiguous()) continue;
    ExpectTheTruth(ring, result);
    ++checked;
  }
  EXPECT_GT(checked, 1000);
}

TEST(AuxReassembly, TheComparisonNoticesALostPayload) {
  SimulatedRing ring(4, SIZE_MAX);
  ASSERT_TRUE(ByteByByte(Reassemble(ring.notices, ring.payloads, Repeats::kByPosition)) == ring.truth);
  ring.payloads.pop_back();
  EXPECT_FALSE(ByteByByte(Reassemble(ring.notices, ring.payloads, Repeats::kByPosition)) == ring.truth);
}

TEST(AuxReassembly, SnapshotsGiveEachByteOnce) {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    Random random(seed);
    const Repeats repeats = seed % 2 == 0 ? Repeats::kByContent : Repeats::kByPosition;
    const auto file = SeekableFile::Temporary();
    constexpr size_t kRingSize = 256;
    std::string traced;
    std::vector<AuxNotice> notices;
    std::vector<AuxPayload> payloads;
    for (size_t size = kRingSize; payloads.size() < 5; size = 8 * random.Below(25)) {
      for (size_t index = 0; index < size; ++index) traced += static_cast<char>(1 + random.Below(255));
      notices.push_back({.position = traced.size(), .size = size, .flags = PERF_AUX_FLAG_OVERWRITE});
      const size_t start = traced.size() - kRingSize;
      payloads.push_back({repeats == Repeats::kByContent ? start % kRingSize : start,
                          {file.get(), file->Append(traced.substr(start)), kRingSize}});
    }
    const Reassembled result = Reassemble(notices, payloads, repeats);
    std::string joined;
    for (const AuxPiece& piece : result.pieces) joined += piece.bytes.Read();
    EXPECT_TRUE(joined == traced) << seed;
    EXPECT_EQ(result.totals.repeated, 5 * kRingSize - traced.size());
    EXPECT_EQ(std::ranges::count_if(result.pieces, &AuxPiece::is_fresh), 1);
  }
}

TEST(CounterClock, WrapsAsTheKernelsDoes) {
  CounterClock clock = {.shift = 31, .multiplier = 1U << 30, .zero = static_cast<uint64_t>(-1000)};
  EXPECT_EQ(clock.ToTime(uint64_t{1} << 60), (int64_t{1} << 59) - 1000);
  EXPECT_EQ(clock.ToTime(10), std::nullopt);
  clock.short_base = 0x1ff00;
  clock.short_mask = 0xffff;
  EXPECT_EQ(clock.ToTime(0x10), 0x20010 / 2 - 1000);
}

}  // namespace
}  // namespace assay::perf
