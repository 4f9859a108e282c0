#include "import/perf/hardware/hardware.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "base/units.h"
#include "import/perf/hardware/decoder.h"

namespace assay::perf {
namespace {

class CountingDecoder final : public AuxDecoder {
 public:
  CountingDecoder(std::string type, std::string_view why) : type_(std::move(type)), why_(why) {}

  Traits traits() const override { return {type_, Repeats::kByPosition}; }
  void Decode(const TracedMachine& /*machine*/, Ring& ring) const override { ring.SkipAll(why_); }

 private:
  std::string type_;
  std::string_view why_;
};

std::unique_ptr<AuxDecoder> ChooseDecoder(const Recording& recording) {
  struct Kind {
    std::string_view type;
    std::unique_ptr<AuxDecoder> (*make)(const Recording&) = nullptr;
  };
  static constexpr auto kKinds = std::to_array<Kind>({{"unknown"},
                                                      {"intel_pt", MakeIntelPtDecoder},
                                                      {"intel_bts"},
                                                      {"cs_etm", MakeCoreSightDecoder},
                                                      {"arm_spe", MakeSpeDecoder},
                                                      {"s390_cpumsf"},
                                                      {"hisi_ptt"}});
  if (!recording.aux.info)
    return std::make_unique<CountingDecoder>("unknown", "no record says what kind of trace it is");
  const uint32_t number = recording.aux.info->kind;
  const Kind kind = number < kKinds.size() ? kKinds.at(number) : kKinds.front();
  if (std::unique_ptr<AuxDecoder> decoder = kind.make != nullptr ? kind.make(recording) : nullptr) return decoder;
  return std::make_unique<CountingDecoder>(std::string(kind.type), "this build has no decoder for its kind");
}

struct RingRecords {
  std::vector<AuxNotice> notices;
  std::vector<AuxPayload> payloads;
};

// Only payloads say whether rings belong to CPUs or to threads.
std::map<std::pair<CpuId, int32_t>, RingRecords> GroupByRing(const AuxRecords& records) {
  const auto by_thread = std::count_if(records.payloads.begin(), records.payloads.end(),
                                       [](const AuxPayload& payload) { return !payload.cpu; });
  const bool is_by_thread = 2 * by_thread > std::ssize(records.payloads);
  const auto key = [](CpuId cpu, int32_t tid) { return std::pair(cpu, cpu ? kNoTask : tid); };
  std::map<std::pair<CpuId, int32_t>, RingRecords> rings;
  for (const AuxPayload& payload : records.payloads) rings[key(payload.cpu, payload.tid)].payloads.push_back(payload);
  for (const AuxNotice& notice : records.notices)
    rings[key(is_by_thread ? CpuId{} : notice.stamp.cpu, notice.stamp.tid)].notices.push_back(notice);
  return rings;
}

absl::flat_hash_map<CpuId, History<int32_t>> FindRunningThreads(const Recording& recording) {
  absl::flat_hash_map<CpuId, History<int32_t>> running;
  for (const SchedRecord& record : recording.sched) {
    if (record.kind == SchedRecord::Kind::kIn) running[record.cpu].Set(record.ts, record.tid);
    if (record.kind == SchedRecord::Kind::kTracepoint) running[record.cpu].Set(record.ts, record.other_tid);
  }
  return running;
}

uint32_t EventFor(const AuxDecoder::Traits& traits, Events& events) {
  std::vector<Event>& all = events.all();
  const auto own = std::find_if(all.begin(), all.end(), [&](const Event& event) { return event.type == traits.pmu; });
  if (traits.counts_instructions || own == all.end()) {
    all.push_back({.is_exhaustive = traits.counts_instructions,
                   .name = traits.counts_instructions ? "instructions" : traits.type});
    return static_cast<uint32_t>(all.size() - 1);
  }
  return static_cast<uint32_t>(own - all.begin());
}

void ReportBreak(const AuxBreak& at, ThreadId thread, Ring& ring) {
  struct Meaning {
    Code code;
    std::string_view reason;
  };
  static constexpr auto kMeanings = std::to_array<Meaning>({
      {Code::kAuxLoss, "hardware trace was announced but never copied"},
      {Code::kAuxLoss, "hardware trace was neither announced nor copied"},
      {Code::kAuxLoss, "the hardware trace's ring was full"},
      {Code::kAuxLoss, "the hardware cut a record short"},
      {Code::kAuxCollision, "the hardware skipped samples, as it was following another"},
  });
  const bool has_size = at.bytes > 0;
  // What a snapshot leaves out is not lost by accident.
  const Meaning meaning = has_size && ring.input.is_overwritten
                              ? Meaning{Code::kAuxSnapshot, "hardware trace was overwritten between snapshots"}
                              : kMeanings.at(static_cast<size_t>(at.kind));
  const auto time_of = [](const AuxNotice* notice) {
    return notice != nullptr ? KnownTime(notice->stamp.ts) : std::nullopt;
  };
  Loss loss = {.from = time_of(at.before),
               .until = time_of(at.after),
               .cpu = ring.stream.cpu,
               .thread = thread,
               .reason = std::string(meaning.reason),
               .bytes = has_size ? std::optional(at.bytes) : std::nullopt,
               .code = meaning.code};
  if (loss.from && loss.until && *loss.from > *loss.until) std::swap(loss.from, loss.until);
  const AuxNotice* const notice = at.kind == AuxBreak::Kind::kTruncated || at.after == nullptr ? at.before : at.after;
  if (meaning.code != Code::kAuxSnapshot) {
    ring.ledger.findings.Add(meaning.code,
                             {notice != nullptr ? std::optional(notice->place) : std::nullopt, time_of(notice)}, [&] {
                               return fmt::format("{}: {}{}", ring.Describe(), meaning.reason,
                                                  has_size ? fmt::format(" ({})", Counted(at.bytes, "byte")) : "");
                             });
  }
  ring.ledger.losses.push_back(std::move(loss));
}

void DecodeRing(const RingRecords& records, const AuxDecoder& decoder, const TracedMachine& machine, Ring& ring) {
  ring.input = Reassemble(records.notices, records.payloads, decoder.traits().repeats);
  AuxStream& stream = ring.stream;
  stream.totals = ring.input.totals;
  stream.is_snapshot = ring.input.is_snapshot;
  Ledger& ledger = ring.ledger;
  ledger.bytes.decoded += ring.input.padding;
  // For a snapshot, the drivers of instruction traces announce the whole ring every time.
  stream.knows_missing = !ring.input.is_overwritten || !decoder.traits().counts_instructions;
  if (!stream.knows_missing) std::erase_if(ring.input.breaks, [](const AuxBreak& at) { return at.bytes > 0; });
  const ThreadId thread = stream.tid ? machine.tasks.Find(kNoTask, *stream.tid, kEndOfTime) : ThreadId{};
  for (const AuxBreak& at : ring.input.breaks) ReportBreak(at, thread, ring);

  if (!ring.input.pieces.empty()) decoder.Decode(machine, ring);
  if (stream.totals.repeated > 0) ledger.Skip("hardware trace that snapshots repeat", {0, stream.totals.repeated});
  if (stream.is_snapshot) {
    ledger.findings.Add(Code::kAuxSnapshot, {}, [&] {
      return fmt::format("{}: {}, of which {} repeat earlier ones and count once", ring.Describe(),
                         Counted(records.payloads.size(), "snapshot"), Counted(stream.totals.repeated, "byte"));
    });
  }
  if (!stream.limit.empty())
    ledger.findings.Add(Code::kAuxUndecoded, {}, [&] { return fmt::format("{}: {}", ring.Describe(), stream.limit); });
}

}  // namespace

std::vector<RowQueue<RawSample>> ImportHardwareTraces(Recording& recording, const Tasks& tasks, Binaries& binaries,
                                                      const Workers& workers, Trace& trace) {
  const auto grouped = GroupByRing(recording.aux);
  if (grouped.empty()) return {};
  const std::unique_ptr<AuxDecoder> decoder = ChooseDecoder(recording);
  const uint32_t event = EventFor(decoder->traits(), recording.events);
  const TracedMachine machine = {recording, tasks, binaries, FindRunningThreads(recording), event, trace.has_details};

  std::vector<const RingRecords*> records;
  std::vector<Ring> rings(grouped.size());
  for (const auto& [key, each] : grouped) {
    rings[records.size()].stream = {key.first, key.second == kNoTask ? std::nullopt : std::optional(key.second),
                                    decoder->traits().type};
    records.push_back(&each);
  }
  workers.ForEach(rings.size(), [&](size_t index, size_t /*worker*/) {
    DecodeRing(*records[index], *decoder, machine, rings[index]);
  });

  std::vector<RowQueue<RawSample>> samples;
  for (Ring& ring : rings) {
    trace.ledger.Take(ring.ledger);
    trace.aux_streams.push_back(std::move(ring.stream));
    const size_t first_record = trace.spe_records.size();
    if (!ring.spe_records.empty())
      ring.samples.ForEach([&](RawSample& sample) { sample.spe = SpeRecordId::At(first_record + sample.spe.index); });
    for (; !ring.spe_records.empty(); ring.spe_records.pop_front())
      trace.spe_records.push_back(ring.spe_records.front());
    samples.push_back(std::move(ring.samples));
  }
  return samples;
}

}  // namespace assay::perf
