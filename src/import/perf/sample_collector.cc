#include "import/perf/sample_collector.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>

namespace assay::perf {
namespace {

// The user part of the chain comes in a later record, and a cookie stands for it. Newer than our kernel headers.
constexpr uint64_t kUserDeferred = static_cast<uint64_t>(-640);

// Fields of memory samples, which become arguments.
constexpr auto kMemoryFields = std::to_array<std::tuple<uint64_t, std::string_view, uint64_t SampleFields::*>>({
    {PERF_SAMPLE_ADDR, "perf.addr", &SampleFields::address},
    {PERF_SAMPLE_PHYS_ADDR, "perf.phys_addr", &SampleFields::physical_address},
    {PERF_SAMPLE_WEIGHT_TYPE, "perf.weight", &SampleFields::cost},
    {PERF_SAMPLE_DATA_SRC, "perf.data_src", &SampleFields::data_source},
});
constexpr uint64_t kAnyMemoryField =
    PERF_SAMPLE_ADDR | PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_WEIGHT_TYPE | PERF_SAMPLE_DATA_SRC;

// Returns the entries that follow the leaf. A precise sample's address differs from the chain's, and is the better.
std::string_view TakeLeaf(std::string_view entries, RawSample& sample) {
  ByteReader reader(entries, std::endian::native);
  uint64_t first = reader.U64();
  if (IsMarker(first)) {
    const Mode mode = ModeAfter(first, sample.mode);
    if (sample.has_ip && mode != sample.mode && sample.mode != Mode::kUnknown) return entries;
    sample.mode = mode;
    first = reader.U64();
  } else if (sample.has_ip && first != sample.ip) {
    return entries;
  }
  if (!reader.ok() || IsMarker(first)) return entries;
  if (!std::exchange(sample.has_ip, true)) sample.ip = first;
  return reader.rest();
}

}  // namespace

Outcome SampleCollector::Add(const Record& record, uint32_t event_index, const SampleFields& fields) {
  const Event& event = recording_.events.all()[event_index];
  const Stamp& stamp = fields.stamp;
  if (!std::in_range<int64_t>(fields.period)) return Outcome::Reject("its period is out of range", Code::kBadSample);
  RawSample sample = {.ts = stamp.ts,
                      .turn = stamp.turn,
                      .weight = static_cast<int64_t>(fields.period),
                      .ip = fields.ip,
                      .pid = stamp.pid,
                      .tid = stamp.tid,
                      .cpu = stamp.cpu,
                      .event = event_index,
                      .mode = ModeOfRecord(record.header.misc),
                      .has_ip = event.Has(PERF_SAMPLE_IP)};
  ReadCallers(fields, sample);

  uint32_t unused_bytes = fields.unused_bytes;
  const SchedFields* const layout = fields.raw.empty() ? nullptr : &SchedFieldsOf(event);
  const bool has_tracepoint = layout != nullptr && layout->tracepoint != nullptr;
  if (has_tracepoint) {
    AddSchedRecord(*layout, fields);
  } else if (!IsAllZero(fields.raw)) {
    unused_bytes += static_cast<uint32_t>(fields.raw.size());
  }
  if (builder_.trace().has_details && (has_tracepoint || event.Has(kAnyMemoryField)))
    sample.arguments = KeepArguments(event, fields);

  const FileRange user_state = fields.user_state.empty() ? FileRange{} : Keep(record, fields.user_state);
  if (event.overwrites) unused_bytes += static_cast<uint32_t>(fields.counters.size());  // Their changes are unknown.
  if (!fields.counters.empty() && !event.overwrites) return AddCounters(fields, sample, user_state);
  Push(sample, user_state);
  return {.unused_bytes = unused_bytes};
}

void SampleCollector::ReadCallers(const SampleFields& fields, RawSample& sample) {
  const std::string_view chain = fields.callchain;
  const bool is_deferred =
      chain.size() >= 16 && ByteReader(chain.substr(chain.size() - 16), recording_.order).U64() == kUserDeferred;
  if (recording_.order != std::endian::native || !fields.branches.empty() || is_deferred)
    return ReadUnusualCallers(fields, sample);
  if (!chain.empty()) sample.callers = recording_.chains.Intern(TakeLeaf(chain, sample));
}

void SampleCollector::ReadUnusualCallers(const SampleFields& fields, RawSample& sample) {
  std::vector<uint64_t>& chain = scratch_chain_;
  chain.clear();
  for (ByteReader reader(fields.callchain, recording_.order); !reader.rest().empty();) chain.push_back(reader.U64());
  chain.erase(std::find(chain.begin(), chain.end(), kUserDeferred), chain.end());

  // With --call-graph lbr, the branch records hold the calls that have not returned.
  const auto user = std::find(chain.begin(), chain.end(), uint64_t{PERF_CONTEXT_USER});
  if (!fields.branches.empty() && chain.end() - user >= 2) {
    chain.erase(user + 2, chain.end());
    for (ByteReader reader(fields.branches, recording_.order); !reader.rest().empty(); reader.Take(16))
      chain.push_back(reader.U64() + 1);  // As if it were a return address.
  }
  if (chain.empty()) return;
  const std::string_view entries(reinterpret_cast<const char*>(chain.data()), chain.size() * sizeof(uint64_t));
  sample.callers = recording_.chains.Intern(TakeLeaf(entries, sample));
}

// The values are running totals, so each counter's weight is its change. One that has not changed gives no sample.
Outcome SampleCollector::AddCounters(const SampleFields& fields, RawSample sample, const FileRange& user_state) {
  const Events& events = recording_.events;
  const int32_t owner = events.all()[sample.event].is_inherited ? sample.tid : kNoTask;
  const auto read = [&](size_t at) { return ByteReader(fields.counters.substr(at), recording_.order).U64(); };
  const auto event_at = [&](size_t at) {
    return events.all().size() == 1 ? 0 : events.FindById(read(at + fields.counter_id_offset));
  };
  for (size_t at = 0; at < fields.counters.size(); at += fields.counter_stride) {
    if (!event_at(at) || !std::in_range<int64_t>(read(at)))
      return Outcome::Reject("a counter in it has an unknown id, or is out of range", Code::kBadSample);
  }
  for (size_t at = 0; at < fields.counters.size(); at += fields.counter_stride) {
    const uint64_t value = read(at);
    const uint64_t before = std::exchange(counter_values_[{read(at + fields.counter_id_offset), owner}], value);
    sample.weight = static_cast<int64_t>(value >= before ? value - before : value);  // It started again.
    sample.event = *event_at(at);
    if (sample.weight > 0) Push(sample, user_state);
  }
  return {.unused_bytes = fields.unused_bytes};
}

void SampleCollector::Push(const RawSample& sample, const FileRange& user_state) {
  RawSample& kept = recording_.samples.Push(sample);
  if (user_state.size > 0) recording_.user_states.push_back({&kept, user_state});
}

FileRange SampleCollector::Keep(const Record& record, std::string_view part) {
  if (record.stored.file != nullptr) return record.stored.Part(part.data() - record.body.data(), part.size());
  if (!recording_.spill) recording_.spill = SeekableFile::Temporary();
  return {recording_.spill.get(), recording_.spill->Append(part), part.size()};
}

const SampleCollector::SchedFields& SampleCollector::SchedFieldsOf(const Event& event) {
  static constexpr SchedFields kNone;
  if (event.type != PERF_TYPE_TRACEPOINT) return kNone;
  if (const auto known = sched_fields_.find(event.config); known != sched_fields_.end()) return known->second;
  const auto found = recording_.features.tracepoints.find(event.config);
  if (found == recording_.features.tracepoints.end()) return kNone;

  const Tracepoint& tracepoint = found->second;
  SchedFields& layout = sched_fields_[event.config] = {&tracepoint};
  if (tracepoint.name == "sched:sched_waking" || tracepoint.name.starts_with("sched:sched_wakeup")) {
    layout.woken = tracepoint.Find("pid");
  } else if (tracepoint.name == "sched:sched_switch") {
    layout.previous = tracepoint.Find("prev_pid");
    layout.state = tracepoint.Find("prev_state");
    layout.next = tracepoint.Find("next_pid");
    layout.next_priority = tracepoint.Find("next_prio");
  }
  return layout;
}

void SampleCollector::AddSchedRecord(const SchedFields& layout, const SampleFields& fields) {
  const auto read = [&](const TracepointField* field) {
    return field != nullptr ? field->Integer(fields.raw, recording_.order) : std::nullopt;
  };
  const auto read_32 = [&](const TracepointField* field) {
    return static_cast<int32_t>(read(field).value_or(kNoTask));
  };
  const Stamp& stamp = fields.stamp;
  if (stamp.ts == kUnknownTime) return;
  if (layout.woken != nullptr) {
    // Every tracepoint's record has the kernel's flags in its third byte.
    constexpr uint8_t kHardSoftOrNonMaskable = 0x08 | 0x10 | 0x40;
    SchedRecord wake = {SchedRecord::Kind::kWake, stamp.ts, stamp.cpu, stamp.pid, stamp.tid, read_32(layout.woken)};
    wake.is_in_interrupt = fields.raw.size() > 2 && (fields.raw[2] & kHardSoftOrNonMaskable) != 0;
    recording_.sched.push_back(wake);
  } else if (const std::optional<int64_t> state = read(layout.state)) {
    StringId& name = state_names_[*state];
    if (!name) name = builder_.trace().dictionary.Intern(layout.tracepoint->StateLetters(*state));
    recording_.sched.push_back({SchedRecord::Kind::kTracepoint, stamp.ts, stamp.cpu, kNoTask, read_32(layout.previous),
                                read_32(layout.next), read_32(layout.next_priority), name});
  }
}

// Encoded as the event's sample type and tracepoint id, the memory fields that it has, and the tracepoint's record.
ArgSetId SampleCollector::KeepArguments(const Event& event, const SampleFields& fields) {
  std::string& encoded = scratch_arguments_;
  const auto append = [&](uint64_t value) { encoded.append(reinterpret_cast<const char*>(&value), sizeof value); };
  encoded.clear();
  append(event.sample_type);
  append(event.type == PERF_TYPE_TRACEPOINT ? event.config : UINT64_MAX);
  for (const auto& [bit, key, member] : kMemoryFields) {
    if (event.Has(bit)) append(fields.*member);
  }
  return builder_.KeepArguments(encoded += fields.raw);
}

ArgDecoder SampleCollector::TakeArgDecoder() {
  const auto tracepoints = std::make_shared<const Tracepoints>(std::move(recording_.features.tracepoints));
  return [tracepoints, order = recording_.order](std::string_view encoded, ArgSink& sink) {
    ByteReader reader(encoded, std::endian::native);
    const uint64_t sample_type = reader.U64();
    const auto tracepoint = tracepoints->find(reader.U64());
    for (const auto& [bit, key, member] : kMemoryFields) {
      if ((sample_type & bit) != 0) sink.AddNumber(key, {Number::Kind::kUnsigned, reader.U64()});
    }
    if (tracepoint != tracepoints->end()) tracepoint->second.Decode(reader.rest(), order, sink);
  };
}

}  // namespace assay::perf
