// Arm's CoreSight instruction trace, ETMv4 and ETE, through OpenCSD.

#include <algorithm>
#include <map>
#include <mutex>
#include <new>

#ifdef ASSAY_SANITIZE
#include <sanitizer/lsan_interface.h>
#endif

#include "base/byte_reader.h"
#include "import/perf/hardware/coresight_units.h"
#include "import/perf/hardware/decoder.h"
#include "import/perf/hardware/instruction_counter.h"

namespace assay::perf {
namespace {

constexpr uint64_t kRawFormat = 0x100;  // Otherwise the bytes of several units are mixed in frames.
constexpr size_t kFrameSize = 16;

// Null for what is no packet.
const char* EtmPacketKind(int type) {
  if (type == ETM4_PKT_I_ASYNC) return "sync";
  if (type == ETM4_PKT_I_OVERFLOW) return "overflow";
  if (type >= ETM4_PKT_I_BAD_SEQUENCE) return "bad";
  if (type >= ETM4_PKT_I_NOTSYNC) return nullptr;
  if (type == ETM4_PKT_I_TIMESTAMP) return "timestamp";
  if (type == ETM4_PKT_I_EXCEPT || type == ETM4_PKT_I_EXCEPT_RTN) return "exception";
  if (type == ETM4_PKT_I_CTXT) return "context";
  if (type >= ETM4_PKT_I_ADDR_CTXT_L_32IS0 && type < ETM4_PKT_I_Q) return "address";
  return type >= ETM4_PKT_I_ATOM_F6 && type < ETM4_PKT_I_ASYNC ? "atom" : "other";
}

// OpenCSD's decoders for the units that may be in one ring.
class DecodeTree {
 public:
  explicit DecodeTree(bool is_raw)
      : handle_(ocsd_create_dcd_tree(is_raw ? OCSD_TRC_SRC_SINGLE : OCSD_TRC_SRC_FRAME_FORMATTED,
                                     OCSD_DFRMTR_FRAME_MEM_ALIGN | OCSD_DFRMTR_RESET_ON_4X_FSYNC),
                &ocsd_destroy_dcd_tree) {
    if (!handle_) throw std::bad_alloc();
  }

  dcd_tree_handle_t handle() const { return handle_.get(); }

  // Each range stands alone. False if the decoder gave up on it.
  bool Decode(std::string_view range) const {
    constexpr size_t kMostAtOnce = size_t{1} << 20;
    const auto send = [&](ocsd_datapath_op_t operation) {
      return ocsd_dt_process_data(handle(), operation, 0, 0, nullptr, nullptr);
    };
    ocsd_datapath_resp_t response = send(OCSD_OP_RESET);
    for (size_t done = 0; done < range.size() && !OCSD_DATA_RESP_IS_FATAL(response);) {
      uint32_t used = 0;
      // No callback asks to wait, so there is never anything to flush.
      response = ocsd_dt_process_data(handle(), OCSD_OP_DATA, static_cast<ocsd_trc_index_t>(done),
                                      static_cast<uint32_t>(std::min(kMostAtOnce, range.size() - done)),
                                      reinterpret_cast<const uint8_t*>(range.data() + done), &used);
      if (used == 0) return false;
      done += used;
    }
    return !OCSD_DATA_RESP_IS_FATAL(response) && !OCSD_DATA_RESP_IS_FATAL(send(OCSD_OP_EOT));
  }

 private:
  std::unique_ptr<void, decltype(&ocsd_destroy_dcd_tree)> handle_;
};

class CoreSightReader {
 public:
  CoreSightReader(std::span<const TraceUnit> units, bool is_raw, const TracedMachine& machine, Ring& ring)
      : machine_(machine),
        ring_(ring),
        is_raw_(is_raw),
        packets_(is_raw),
        instructions_(is_raw),
        counter_(machine, ring) {
    const auto own = std::ranges::find(units, ring.stream.cpu, &TraceUnit::cpu);
    for (const TraceUnit& unit : units) {
      if (own != units.end() && unit.sink != own->sink) continue;
      // A raw ring holds one unit's trace. A shared sink mixes those of all CPUs.
      const bool is_wanted = !is_raw || (sources_.empty() && (!ring.stream.cpu || unit.cpu == ring.stream.cpu));
      if (is_wanted && unit.protocol != TraceUnit::Protocol::kOlder) AddUnit(unit);
    }
    {
#ifdef ASSAY_SANITIZE
      // OpenCSD 1.3 never frees the 32 bytes in which it keeps a tree's callback.
      const __lsan::ScopedDisabler excused;
#endif
      ocsd_dt_set_gen_elem_outfn(instructions_.handle(), OnElement, this);
    }
    ocsd_dt_add_callback_trcid_mem_acc(instructions_.handle(), 0, UINT64_MAX, OCSD_MEM_SPACE_ANY, OnRead, this);
  }

  void Run() && {
    if (sources_.empty()) return ring_.SkipAll("the recording describes no ETMv4 or ETE unit for it");
    ForEachStretch(ring_.input.pieces, true, [&](std::span<const AuxPiece> pieces, std::string_view bytes) {
      piece_ = pieces.data();
      DecodeRange(bytes);
    });
    for (const auto& [kind, count] : counts_) ring_.stream.packets.push_back({std::string(kind), count});
    std::move(counter_).Finish();
  }

 private:
  struct Source {
    const TraceUnit* unit;
    std::optional<int32_t> tid;  // From the trace itself.
  };

  void AddUnit(const TraceUnit& unit) {
    // OpenCSD 1.3 gives no packets from its ETE decoder. That is its ETMv4 one with the version 5, as here.
    ocsd_etmv4_cfg config = unit.config;
    const bool is_ete = unit.protocol == TraceUnit::Protocol::kEte;
    if (is_ete) config.reg_idr1 = (config.reg_idr1 & ~0xff0U) | 0x500 | (unit.device_architecture >> 12 & 0xf0);
    unsigned char id = 0;
    if (ocsd_dt_create_decoder(packets_.handle(), OCSD_BUILTIN_DCD_ETMV4I, OCSD_CREATE_FLG_PACKET_PROC, &config, &id) !=
        OCSD_OK)
      return;
    ocsd_dt_attach_packet_callback(packets_.handle(), id, OCSD_C_API_CB_PKT_SINK, reinterpret_cast<void*>(OnPacket),
                                   this);

    const ocsd_ete_cfg ete = {config.reg_idr0,     unit.config.reg_idr1,     config.reg_idr2,
                              config.reg_idr8,     unit.device_architecture, config.reg_configr,
                              config.reg_traceidr, config.arch_ver,          config.core_prof};
    const void* const full_config = is_ete ? static_cast<const void*>(&ete) : &config;
    if (ocsd_dt_create_decoder(instructions_.handle(), is_ete ? OCSD_BUILTIN_DCD_ETE : OCSD_BUILTIN_DCD_ETMV4I,
                               OCSD_CREATE_FLG_FULL_DECODER, full_config, &id) == OCSD_OK)
      sources_.emplace(unit.trace_id(), Source{&unit});
  }

  void DecodeRange(std::string_view bytes) {
    const AuxPiece& piece = *piece_;
    if (piece.range == nullptr) {
      // Without their announcement, nothing says where their blocks begin.
      if (IsAllZero(bytes)) return ring_.ledger.Skip("padding in hardware trace", {0, bytes.size()});
      return ring_.Discard(piece, bytes.size(), "the record that announced this trace was lost");
    }
    if (!is_raw_) {
      const size_t lead = std::min<size_t>((piece.range->position - piece.position) % kFrameSize, bytes.size());
      const size_t framed = (bytes.size() - lead) / kFrameSize * kFrameSize;
      ring_.Discard(piece, bytes.size() - framed, "a frame is cut");
      bytes = bytes.substr(lead, framed);
    }
    for (auto& [id, source] : sources_) source.tid.reset();
    const uint64_t overflows = PacketsOf("overflow");
    const uint64_t bad = PacketsOf("bad");
    const uint64_t synced = PacketsOf("sync");
    const bool are_packets_sound = packets_.Decode(bytes) && PacketsOf("bad") == bad;
    if (PacketsOf("overflow") > overflows) ring_.NoteOverflow(piece);
    if (!instructions_.Decode(bytes) || !are_packets_sound)
      counter_.NoteError(piece, "OpenCSD gave up on a part of this range");
    if (PacketsOf("sync") > synced || IsAllZero(bytes)) {
      ring_.ledger.bytes.decoded += bytes.size();
    } else {
      ring_.ledger.Skip("hardware trace with no point to synchronise on", {0, bytes.size()});
    }
  }

  uint64_t PacketsOf(std::string_view kind) const {
    const auto found = counts_.find(kind);
    return found == counts_.end() ? 0 : found->second;
  }

  // Points the counter at the thread that this unit is tracing.
  Source& Select(uint8_t trace_id) {
    const auto found = sources_.find(trace_id);
    Source& source = (found != sources_.end() ? found : sources_.begin())->second;
    const CpuId cpu = is_raw_ ? ring_.stream.cpu : source.unit->cpu;
    const bool is_own_cpu = !ring_.stream.cpu || cpu == ring_.stream.cpu;
    const int32_t tid = source.tid   ? *source.tid
                        : is_own_cpu ? ring_.ThreadOf(*piece_, std::nullopt, machine_)
                                     : kNoTask;
    counter_.Enter({tid, cpu, RoughTime(*piece_), piece_->first_turn, piece_->last_turn});
    return source;
  }

  void Take(uint8_t trace_id, const ocsd_generic_trace_elem& element) {
    constexpr uint64_t kFixedSize = 4;
    Source& source = Select(trace_id);
    const ocsd_pe_context& context = element.context;
    if (element.elem_type == OCSD_GEN_TRC_ELEM_PE_CONTEXT) {
      if (source.unit->has_tid_in_vmid() ? context.vmid_valid : context.ctxt_id_valid)
        source.tid = static_cast<int32_t>(source.unit->has_tid_in_vmid() ? context.vmid : context.context_id);
    } else if (element.elem_type == OCSD_GEN_TRC_ELEM_ADDR_NACC) {
      counter_.NoteMissingCode(element.st_addr);
    } else if (element.elem_type == OCSD_GEN_TRC_ELEM_INSTR_RANGE) {
      element.isa == ocsd_isa_thumb2 ? counter_.Count(element.st_addr, element.num_instr_range)
                                     : counter_.CountRun(element.st_addr, element.num_instr_range, kFixedSize);
    }
  }

  static CoreSightReader& Self(const void* context) {
    return *static_cast<CoreSightReader*>(const_cast<void*>(context));
  }

  static ocsd_datapath_resp_t OnPacket(const void* self, ocsd_datapath_op_t operation, ocsd_trc_index_t,
                                       const void* packet) {
    if (operation != OCSD_OP_DATA) return OCSD_RESP_CONT;
    if (const char* const kind = EtmPacketKind(static_cast<const ocsd_etmv4_i_pkt*>(packet)->type))
      ++Self(self).counts_[kind];
    return OCSD_RESP_CONT;
  }

  static ocsd_datapath_resp_t OnElement(const void* self, ocsd_trc_index_t, uint8_t trace_id,
                                        const ocsd_generic_trace_elem* element) {
    Self(self).Take(trace_id, *element);
    return OCSD_RESP_CONT;
  }

  static uint32_t OnRead(const void* self, ocsd_vaddr_t address, ocsd_mem_space_acc_t, uint8_t trace_id, uint32_t size,
                         uint8_t* out) {
    Self(self).Select(trace_id);
    return static_cast<uint32_t>(Self(self).counter_.ReadCode(address, {out, size}));
  }

  const TracedMachine& machine_;
  Ring& ring_;
  bool is_raw_;
  DecodeTree packets_;
  DecodeTree instructions_;
  InstructionCounter counter_;
  std::map<uint8_t, Source> sources_;
  std::map<std::string_view, uint64_t> counts_;
  const AuxPiece* piece_ = nullptr;
};

class CoreSightDecoder final : public AuxDecoder {
 public:
  explicit CoreSightDecoder(const AuxRecords& records) : units_(ReadTraceUnits(records)) {}

  Traits traits() const override {
    return {.type = "cs_etm", .repeats = Repeats::kByPosition, .counts_instructions = true};
  }

  void Decode(const TracedMachine& machine, Ring& ring) const override {
    // OpenCSD keeps its trees and its errors in global variables.
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    const std::vector<AuxPiece>& pieces = ring.input.pieces;
    const bool is_raw = std::any_of(pieces.begin(), pieces.end(), [](const AuxPiece& piece) {
      return piece.range != nullptr && piece.range->Has(kRawFormat);
    });
    CoreSightReader(units_, is_raw, machine, ring).Run();
  }

 private:
  std::vector<TraceUnit> units_;
};

}  // namespace

std::unique_ptr<AuxDecoder> MakeCoreSightDecoder(const Recording& recording) {
  return std::make_unique<CoreSightDecoder>(recording.aux);
}

}  // namespace assay::perf
