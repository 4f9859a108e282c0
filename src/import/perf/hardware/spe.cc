// Arm's Statistical Profiling Extension. A record is a run of packets that ends in End or Timestamp.

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/byte_reader.h"
#include "import/perf/hardware/decoder.h"

namespace assay::perf {
namespace {

constexpr size_t kLongestSpePacket = 10;
constexpr uint64_t kSpeAddressBits = (uint64_t{1} << 56) - 1;

class SpeReader {
 public:
  SpeReader(const TracedMachine& machine, Ring& ring)
      : machine_(machine),
        ring_(ring),
        clock_(machine.recording.aux.clock),
        is_timed_(machine.recording.events.are_timed()) {}

  void Run() && {
    for (const AuxPiece& piece : ring_.input.pieces) {
      if (piece.is_fresh) Reset();
      piece_ = &piece;
      for (uint64_t done = 0; done < piece.bytes.size;) {
        const size_t size = std::min<uint64_t>(kWindow, piece.bytes.size - done);
        piece.bytes.file->ReadAt(piece.bytes.offset + done, {buffer_.data() + carried_, size});
        done += size;
        Parse(carried_ + size, piece.position + done);
      }
    }
    Reset();
    ring_.stream.records = records_;
    ring_.ledger.bytes.decoded += decoded_bytes_;
    ring_.stream.totals.repeated += repeated_bytes_;
    ring_.stream.totals.bytes -= repeated_bytes_;
    if (has_unusable_times_) ring_.stream.limit = "nothing converts its timestamps, so times are those of its ranges";
  }

 private:
  static constexpr size_t kWindow = size_t{128} << 10;

  // There is no mark to synchronise on, so after a break the open record is given up.
  void Reset() {
    if (piece_ != nullptr)
      ring_.Discard(*piece_, std::exchange(open_bytes_, 0) + std::exchange(carried_, 0), "a record is cut");
    StartRecord();
    aligning_ = 0;
    earlier_.merge(current_);
    current_.clear();
  }

  void StartRecord() {
    record_ = {};
    context_.reset();
    open_bytes_ = 0;
  }

  // `end_position` is that of the byte after the buffer. A packet that is cut there is carried over.
  void Parse(size_t size, uint64_t end_position) {
    const auto* at = reinterpret_cast<const uint8_t*>(buffer_.data());
    const uint8_t* const end = at + size;
    while (at < end) {
      if (aligning_ == 0) at = ParseUsual(at, end);
      if (at == end) break;
      if (aligning_ != 0 && (end_position - (end - at)) % aligning_ == 0) aligning_ = 0;
      if (*at == 0 || aligning_ != 0) {
        ++at;
        ++decoded_bytes_;
        continue;
      }
      // A byte 0x20 to 0x23 is a prefix, which gives the next header two more bits of index.
      const bool has_prefix = (*at & 0xfc) == 0x20;
      const uint8_t header = has_prefix ? at[1] : at[0];
      const size_t header_size = has_prefix ? 2 : 1;
      const size_t payload_size = header < 0x20 ? 0 : size_t{1} << (header >> 4 & 3);
      if (header_size + payload_size > static_cast<size_t>(end - at)) break;
      // The buffer has room for a whole word after any packet.
      const uint64_t word = ByteReader({reinterpret_cast<const char*>(at) + header_size, 8}).U64();
      const uint64_t payload = payload_size == 8 ? word : word & ((uint64_t{1} << 8 * payload_size) - 1);
      if (has_prefix && header == 0) aligning_ = uint64_t{2} << (*at & 15);  // Obsolete.
      Take(header, (has_prefix ? (*at & 3U) << 3 : 0) | (header & 7U), payload, header_size + payload_size);
      at += header_size + payload_size;
    }
    carried_ = static_cast<size_t>(end - at);
    std::memmove(buffer_.data(), at, carried_);
  }

  // The packets that make up nearly every record. With their headers as constants, the processor can predict where the
  // next one starts rather than wait for this one's size. Stops at any other, and near the end.
  const uint8_t* ParseUsual(const uint8_t* at, const uint8_t* end) {
    while (end - at > 8) {
      const uint8_t* const before = at;
      TakeAnyOf<0xb0, 0xb1, 0xb2, 0xb3, 0x64, 0x65, 0x48, 0x49, 0x4a, 0x52, 0x98, 0x99, 0x9a, 0x53, 0x71>(at);
      if (at == before) break;
    }
    return at;
  }

  template <uint8_t... Headers>
  void TakeAnyOf(const uint8_t*& at) {
    const auto take = [&](auto header) {
      constexpr size_t kSize = size_t{1} << (header >> 4 & 3);
      Take(header, header & 7U, ByteReader({reinterpret_cast<const char*>(at) + 1, kSize}).Unsigned(kSize), 1 + kSize);
      at += 1 + kSize;
      return true;
    };
    const uint8_t header = *at;
    static_cast<void>(((header == Headers && take(std::integral_constant<uint8_t, Headers>())) || ...));
  }

  [[gnu::always_inline]] void Take(uint8_t header, unsigned index, uint64_t payload, size_t size) {
    if (header == 0) {
      decoded_bytes_ += size;
      return;
    }
    if ((header & 0xf8) == 0xb0) TakeAddress(index, payload);
    open_bytes_ += size;
    if ((header & 0xf8) == 0x98 && index < SpeRecord::kLatencies) {
      record_.latencies[index] = static_cast<uint16_t>(payload);
      record_.known_latencies |= static_cast<uint8_t>(1U << index);
    } else if ((header & 0xcf) == 0x42) {
      record_.events = payload;
      record_.has_events = true;
    } else if (header >= 0x48 && header <= 0x4a) {
      using enum SpeRecord::Operation;
      record_.operation = header == 0x48 ? kOther : header == 0x4a ? kBranch : (payload & 1) != 0 ? kStore : kLoad;
      record_.operation_bits = static_cast<uint8_t>(payload);
    } else if (header == 0x64 || header == 0x65) {
      context_ = static_cast<int32_t>(payload);
    } else if (header == 0x43 || header == 0x53) {
      record_.data_source = static_cast<uint16_t>(payload);
    } else if (header == 0x71 || header == 0x01) {
      FinishRecord(header == 0x71 ? std::optional(payload) : std::nullopt);
    }
  }

  // The top byte of an address holds other things, and is restored from them.
  void TakeAddress(unsigned index, uint64_t payload) {
    if (index >= SpeRecord::kAddresses) return;
    if (index == SpeRecord::kPc && record_.address(SpeRecord::kPc)) {
      ring_.Discard(*piece_, open_bytes_, "a record has no end");
      StartRecord();
    }
    const auto level = static_cast<uint8_t>(payload >> 61 & 3);
    if (index == SpeRecord::kPc) record_.exception_level = level;
    const bool is_kernel = index == SpeRecord::kDataVirtual
                               ? (payload >> 52 & 0xf) == 0xf
                               : index != SpeRecord::kDataPhysical && (level == 1 || level == 2);
    record_.addresses[index] = is_kernel ? payload | ~kSpeAddressBits : payload & kSpeAddressBits;
    record_.known_addresses |= static_cast<uint8_t>(1U << index);
  }

  bool IsRepeat(uint64_t ticks) {
    const std::pair key(ticks, record_.addresses[SpeRecord::kPc]);
    current_.insert(key);
    return earlier_.contains(key);
  }

  void FinishRecord(std::optional<uint64_t> ticks) {
    if (!record_.address(SpeRecord::kPc)) {
      ring_.Discard(*piece_, open_bytes_, "a record has no address");
    } else if (ticks && ring_.input.is_snapshot && IsRepeat(*ticks)) {
      repeated_bytes_ += open_bytes_;
    } else {
      decoded_bytes_ += open_bytes_;
      const std::optional<int64_t> ts = ticks && clock_ ? clock_->ToTime(*ticks) : std::nullopt;
      has_unusable_times_ = has_unusable_times_ || (ticks && !ts);
      AddSample(ts);
    }
    StartRecord();
  }

  void AddSample(std::optional<int64_t> ts) {
    ++records_;
    ring_.samples.Push({.ts = ts.value_or(RoughTime(*piece_)),
                        .turn = ts && is_timed_ ? *ts : piece_->last_turn,
                        .weight = 1,
                        .ip = record_.addresses[SpeRecord::kPc],
                        .tid = context_ ? *context_ : ring_.ThreadOf(*piece_, ts, machine_),
                        .cpu = ring_.stream.cpu,
                        .event = machine_.event,
                        .spe = machine_.keeps_records ? SpeRecordId::At(ring_.spe_records.size()) : SpeRecordId{},
                        .mode = record_.exception_level == 0 ? Mode::kUser : Mode::kKernel});
    record_.has_own_time = ts.has_value();
    if (machine_.keeps_records) ring_.spe_records.push_back(record_);
  }

  const TracedMachine& machine_;
  Ring& ring_;
  const std::optional<CounterClock> clock_;
  const bool is_timed_;
  std::vector<char> buffer_ = std::vector<char>(kWindow + 2 * kLongestSpePacket);
  const AuxPiece* piece_ = nullptr;
  size_t carried_ = 0;
  uint64_t aligning_ = 0;

  SpeRecord record_;
  std::optional<int32_t> context_;
  uint64_t open_bytes_ = 0;

  uint64_t records_ = 0;
  uint64_t decoded_bytes_ = 0;
  uint64_t repeated_bytes_ = 0;
  // The times and addresses in this snapshot, and in those before it.
  absl::flat_hash_set<std::pair<uint64_t, uint64_t>> current_;
  absl::flat_hash_set<std::pair<uint64_t, uint64_t>> earlier_;
  bool has_unusable_times_ = false;
};

class SpeDecoder final : public AuxDecoder {
 public:
  explicit SpeDecoder(uint32_t pmu) : pmu_(pmu) {}

  Traits traits() const override { return {"arm_spe", Repeats::kByContent, pmu_}; }
  void Decode(const TracedMachine& machine, Ring& ring) const override { SpeReader(machine, ring).Run(); }

 private:
  uint32_t pmu_;
};

}  // namespace

std::unique_ptr<AuxDecoder> MakeSpeDecoder(const Recording& recording) {
  // The first layout has two words. Later ones start with their version and length.
  const std::vector<uint64_t>& words = recording.aux.info->words;
  return std::make_unique<SpeDecoder>(words.empty() ? 0 : words[words.size() > 2 ? 2 : 0]);
}

}  // namespace assay::perf
