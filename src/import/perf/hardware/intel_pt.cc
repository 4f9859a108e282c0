// Intel Processor Trace, through libipt.

#include "import/perf/hardware/decoder.h"

#ifdef ASSAY_HAS_LIBIPT

#include <intel-pt.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <map>
#include <new>
#include <utility>

#include "base/byte_reader.h"
#include "import/perf/hardware/instruction_counter.h"

namespace assay::perf {
namespace {

// The words of AUXTRACE_INFO. Older files stop early.
enum PtWord : uint8_t {
  kPmuWord = 0,
  kShiftWord = 1,
  kMultiplierWord = 2,
  kZeroWord = 3,
  kHasZeroWord = 4,
  kMtcMaskWord = 11,
  kRatioNumeratorWord = 12,
  kRatioDenominatorWord = 13,
  kNominalRatioWord = 15,
  kPtWords,
};

std::string_view PtPacketKind(pt_packet_type type) {
  switch (type) {
    case ppt_psb: return "PSB";
    case ppt_psbend: return "PSBEND";
    case ppt_tnt_8:
    case ppt_tnt_64: return "TNT";
    case ppt_tip: return "TIP";
    case ppt_tip_pge: return "TIP.PGE";
    case ppt_tip_pgd: return "TIP.PGD";
    case ppt_fup: return "FUP";
    case ppt_mode: return "MODE";
    case ppt_pip: return "PIP";
    case ppt_cbr: return "CBR";
    case ppt_tsc: return "TSC";
    case ppt_tma: return "TMA";
    case ppt_mtc: return "MTC";
    case ppt_cyc: return "CYC";
    case ppt_ovf: return "OVF";
    case ppt_ptw: return "PTW";
    default: return "other";
  }
}

// Direct jumps need no packets, so libipt would follow a circle of them for ever. This is Brent's way to find one.
class EndlessLoop {
 public:
  bool IsClosedBy(uint64_t jump, uint64_t trace_offset) {
    if (std::exchange(trace_offset_, trace_offset) != trace_offset) jumps_ = laps_ = 0;
    // The decoder reads ahead, so the trace's last indirect jumps share one offset.
    constexpr uint64_t kMostLaps = 4;
    if (jumps_ > 0 && jump == marked_) ++laps_;
    if (std::has_single_bit(++jumps_)) marked_ = jump;
    return laps_ > kMostLaps;
  }

 private:
  uint64_t trace_offset_ = 0;
  uint64_t marked_ = 0;
  uint64_t jumps_ = 0;
  uint64_t laps_ = 0;
};

class PtReader {
 public:
  PtReader(const pt_config& config, const std::optional<CounterClock>& clock, const TracedMachine& machine, Ring& ring)
      : config_(config), clock_(clock), machine_(machine), ring_(ring), counter_(machine, ring) {}

  void Run() && {
    // libipt needs its bytes in one buffer, and cannot be given more.
    ForEachStretch(ring_.input.pieces, false, [&](std::span<const AuxPiece> pieces, std::string_view bytes) {
      config_.begin = reinterpret_cast<uint8_t*>(const_cast<char*>(bytes.data()));
      config_.end = config_.begin + bytes.size();
      pieces_ = pieces;
      piece_ends_.clear();
      for (const AuxPiece& piece : pieces)
        piece_ends_.push_back((piece_ends_.empty() ? 0 : piece_ends_.back()) + piece.bytes.size);
      CountPackets(bytes);
      FollowInstructions();
    });
    std::map<std::string_view, uint64_t> by_kind;
    for (size_t type = 0; type < counts_.size(); ++type) {
      if (counts_.at(type) > 0 && type != ppt_pad)
        by_kind[PtPacketKind(static_cast<pt_packet_type>(type))] += counts_.at(type);
    }
    for (const auto& [kind, count] : by_kind) ring_.stream.packets.push_back({std::string(kind), count});
    if (!by_kind.empty()) ring_.stream.branches = branches_;
    std::move(counter_).Finish();
  }

 private:
  const AuxPiece& PieceAt(uint64_t offset) const {
    return pieces_[std::upper_bound(piece_ends_.begin(), piece_ends_.end() - 1, offset) - piece_ends_.begin()];
  }

  void CountPackets(std::string_view bytes) {
    const std::unique_ptr<pt_packet_decoder, decltype(&pt_pkt_free_decoder)> decoder(pt_pkt_alloc_decoder(&config_),
                                                                                     &pt_pkt_free_decoder);
    if (!decoder) throw std::bad_alloc();
    uint64_t done = 0;
    int status = 0;
    // What lies between one fault and the next point of synchronisation is lost with it.
    const auto pass_over = [&](uint64_t until) {
      if (status != 0) {
        ring_.Discard(PieceAt(done), until - done,
                      status == -pte_eos ? "a packet is cut" : pt_errstr(pt_errcode(status)));
      } else if (until > done) {
        const bool is_padding = IsAllZero(bytes.substr(done, until - done));
        ring_.ledger.Skip(is_padding ? "padding in hardware trace" : "hardware trace with no point to synchronise on",
                          {0, until - done});
      }
    };
    for (uint64_t start = 0; pt_pkt_sync_forward(decoder.get()) >= 0;) {
      pt_pkt_get_offset(decoder.get(), &start);
      if (start < done) continue;
      pass_over(start);
      done = start;
      for (pt_packet packet; (status = pt_pkt_next(decoder.get(), &packet, sizeof packet)) > 0; done += packet.size) {
        ++counts_.at(std::min<size_t>(packet.type, counts_.size() - 1));
        if (packet.type == ppt_tnt_8 || packet.type == ppt_tnt_64) branches_ += packet.payload.tnt.bit_size;
        if (packet.type == ppt_ovf) ring_.NoteOverflow(PieceAt(done));
      }
      ring_.ledger.bytes.decoded += done - start;
    }
    pass_over(bytes.size());
  }

  void FollowInstructions() {
    const std::unique_ptr<pt_insn_decoder, decltype(&pt_insn_free_decoder)> decoder(pt_insn_alloc_decoder(&config_),
                                                                                    &pt_insn_free_decoder);
    if (!decoder) throw std::bad_alloc();
    pt_image_set_callback(pt_insn_get_image(decoder.get()), OnRead, this);
    for (std::optional<uint64_t> last_sync;;) {
      int status = pt_insn_sync_forward(decoder.get());
      uint64_t sync = 0;
      if (status == -pte_eos || pt_insn_get_sync_offset(decoder.get(), &sync) < 0 || last_sync >= sync) return;
      last_sync = sync;
      if (status >= 0) status = Follow(*decoder, status);
      if (status == -pte_eos) return;
      if (status == -pte_nomap) {
        counter_.NoteMissingCode(unread_address_);
      } else {
        counter_.NoteError(PieceAt(OffsetOf(*decoder)), pt_errstr(pt_errcode(status)));
      }
    }
  }

  static uint64_t OffsetOf(const pt_insn_decoder& decoder) {
    uint64_t offset = 0;
    pt_insn_get_offset(&decoder, &offset);
    return offset;
  }

  // From a point of synchronisation to the first error, which is returned.
  int Follow(pt_insn_decoder& decoder, int status) {
    EnterWindow(decoder);
    for (EndlessLoop loop;;) {
      while (status >= 0 && (status & pts_event_pending) != 0) {
        pt_event event;
        status = pt_insn_event(&decoder, &event, sizeof event);
        if (status >= 0 && event.type != ptev_tick) EnterWindow(decoder);
      }
      if (status < 0) return status;
      pt_insn instruction{};
      status = pt_insn_next(&decoder, &instruction, sizeof instruction);
      // An instruction may be whole although what follows it is not.
      if (instruction.iclass != ptic_error) counter_.Count(instruction.ip);
      if (instruction.iclass == ptic_jump || instruction.iclass == ptic_call) {
        if (loop.IsClosedBy(instruction.ip, OffsetOf(decoder))) return -pte_bad_query;
      } else if (instruction.iclass != ptic_other) {
        loop = {};
      }
    }
  }

  // The trace has no thread ids. They come from its times, or from the ranges that its bytes are in.
  void EnterWindow(pt_insn_decoder& decoder) {
    const AuxPiece& piece = PieceAt(std::max<uint64_t>(OffsetOf(decoder), 1) - 1);
    uint64_t ticks = 0;
    const bool has_ticks = clock_ && pt_insn_time(&decoder, &ticks, nullptr, nullptr) >= 0;
    const std::optional<int64_t> ts = has_ticks ? clock_->ToTime(ticks) : std::nullopt;
    const bool is_exact = ts && machine_.recording.events.are_timed();
    counter_.Enter({ring_.ThreadOf(piece, ts, machine_), ring_.stream.cpu, ts.value_or(RoughTime(piece)),
                    is_exact ? *ts : piece.first_turn, is_exact ? *ts : piece.last_turn});
  }

  static int OnRead(uint8_t* out, size_t size, const pt_asid* /*space*/, uint64_t address, void* context) {
    auto& self = *static_cast<PtReader*>(context);
    const size_t count = self.counter_.ReadCode(address, {out, size});
    if (count == 0) self.unread_address_ = address;
    return count > 0 ? static_cast<int>(count) : -pte_nomap;
  }

  pt_config config_;
  const std::optional<CounterClock>& clock_;
  const TracedMachine& machine_;
  Ring& ring_;
  InstructionCounter counter_;
  std::span<const AuxPiece> pieces_;
  std::vector<uint64_t> piece_ends_;  // Within the stretch.
  std::array<uint64_t, ppt_ptw + 2> counts_{};
  uint64_t branches_ = 0;
  uint64_t unread_address_ = 0;
};

class IntelPtDecoder final : public AuxDecoder {
 public:
  explicit IntelPtDecoder(const Recording& recording) {
    std::vector<uint64_t> words = recording.aux.info->words;
    words.resize(kPtWords);
    const auto pmu = static_cast<uint32_t>(words[kPmuWord]);
    const CounterClock clock = {words[kShiftWord], words[kMultiplierWord], words[kZeroWord]};
    if (words[kHasZeroWord] != 0 && clock.IsUsable()) clock_ = clock;

    pt_config_init(&config_);
    config_.cpuid_0x15_ebx = static_cast<uint32_t>(words[kRatioNumeratorWord]);
    config_.cpuid_0x15_eax = static_cast<uint32_t>(words[kRatioDenominatorWord]);
    config_.nom_freq = static_cast<uint8_t>(words[kNominalRatioWord]);
    for (const Event& event : recording.events.all()) {
      if (const uint64_t mask = words[kMtcMaskWord]; event.type == pmu && mask != 0)
        config_.mtc_freq = static_cast<uint8_t>((event.config & mask) >> std::countr_zero(mask) & 0xf);
    }
    pt_cpu& cpu = config_.cpu;
    if (std::sscanf(recording.features.cpu_id.c_str(), "GenuineIntel,%4hu,%3hhu,%3hhu", &cpu.family, &cpu.model,
                    &cpu.stepping) == 3) {
      cpu.vendor = pcv_intel;
      pt_cpu_errata(&config_.errata, &cpu);
    }
  }

  Traits traits() const override { return {.type = "intel_pt", .counts_instructions = true}; }
  void Decode(const TracedMachine& machine, Ring& ring) const override {
    PtReader(config_, clock_, machine, ring).Run();
  }

 private:
  pt_config config_;
  std::optional<CounterClock> clock_;
};

}  // namespace

std::unique_ptr<AuxDecoder> MakeIntelPtDecoder(const Recording& recording) {
  return std::make_unique<IntelPtDecoder>(recording);
}

}  // namespace assay::perf

#else

std::unique_ptr<assay::perf::AuxDecoder> assay::perf::MakeIntelPtDecoder(const Recording& /*recording*/) {
  return nullptr;
}

#endif
