#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "analysis/analyses.h"
#include "analysis/name_totals.h"
#include "analysis/scope.h"
#include "base/units.h"

namespace assay {
namespace {

Value CpuCell(CpuId cpu) { return cpu ? Value(cpu.index) : Value(); }

Table StreamTable(std::span<const AuxStream> streams) {
  const auto title_if_any = [&](std::string_view title, auto has) {
    return std::string(std::any_of(streams.begin(), streams.end(), has) ? title : "");
  };
  const auto count = [](std::string key, std::string title) {
    return Field{std::move(key), std::move(title), Style::kCount};
  };
  Table table(
      "rows",
      {count("cpu", title_if_any("CPU", [](const AuxStream& each) { return bool{each.cpu}; })),
       {"tid", title_if_any("Thread", [](const AuxStream& each) { return !each.cpu; })},
       {"type", "Type", Style::kName},
       count("bytes", "Bytes"),
       count("missing_bytes", "Missing"),
       count("unannounced_bytes",
             title_if_any("Unannounced", [](const AuxStream& each) { return each.totals.unannounced > 0; })),
       count("repeated_bytes",
             title_if_any("Repeated", [](const AuxStream& each) { return each.totals.repeated > 0; })),
       count("truncated", "Truncated"),
       count("partial", "Partial"),
       count("collisions", "Collisions"),
       {"snapshot"},
       count("records", title_if_any("Records", [](const AuxStream& each) { return each.records.has_value(); })),
       count("packets", title_if_any("Packets", [](const AuxStream& each) { return !each.packets.empty(); })),
       {"branches"},
       count("instructions",
             title_if_any("Instructions", [](const AuxStream& each) { return each.instructions.has_value(); })),
       {"limit"}});
  table.title = "Streams";
  for (const AuxStream& stream : streams) {
    uint64_t packets = 0;
    for (const PacketCount& each : stream.packets) packets += each.count;
    const AuxTotals& totals = stream.totals;
    table.AddRow({CpuCell(stream.cpu), OrNull(stream.tid), stream.type, totals.bytes, OrNull(stream.missing()),
                  totals.unannounced, totals.repeated, totals.truncated, totals.partial, totals.collisions,
                  stream.is_snapshot, OrNull(stream.records), stream.packets.empty() ? Value() : Value(packets),
                  OrNull(stream.branches), OrNull(stream.instructions),
                  stream.limit.empty() ? Value() : Value(stream.limit)});
  }
  return table;
}

// Programs get the packets of each stream, and people their sum.
void AddPackets(std::span<const AuxStream> streams, Report& report) {
  Table table("packets", {{"cpu"}, {"tid"}, {"kind"}, {"count"}});
  std::map<std::string_view, uint64_t> sums;
  for (const AuxStream& stream : streams) {
    for (const auto& [kind, count] : stream.packets) {
      table.AddRow({CpuCell(stream.cpu), OrNull(stream.tid), kind, count});
      sums[kind] += count;
    }
  }
  report.tables.push_back(std::move(table));
  std::vector<std::pair<std::string_view, uint64_t>> kinds(sums.begin(), sums.end());
  std::stable_sort(kinds.begin(), kinds.end(), [](const auto& a, const auto& b) { return a.second > b.second; });
  Table& shown = report.tables.emplace_back(
      "packet_totals", std::vector<Field>{{"kind", "Kind", Style::kName}, {"count", "Count", Style::kCount}});
  shown.title = "Packets";
  for (const auto& [kind, count] : kinds) shown.AddRow({kind, count});
}

template <class Row>
std::span<const Row> Limit(const std::vector<Row>& rows, size_t limit, Table& table) {
  if (limit == 0 || rows.size() <= limit) return rows;
  table.footer = fmt::format("{} of {}; --limit 0 shows all", limit, FormatCount(rows.size()));
  return std::span(rows).first(limit);
}

Table InstructionTable(const Selection& selection, bool has_instructions, size_t limit) {
  Table table("functions", {{"name", "Function", Style::kName},
                            {"instructions", "Instructions", Style::kCount},
                            {"share", "Share", Style::kShare}});
  table.title = "Instructions by function";
  const Totals totals = has_instructions ? SumSamples(selection, Weight::kPeriod, false) : Totals{};
  for (const NameTotal& sums : Limit(totals.names, limit, table))
    table.AddRow({NameCell(selection.trace(), sums.name), sums.self, Share(sums.self, totals.all_self)});
  return table;
}

struct SpeSum {
  static constexpr std::array kEvents = {SpeRecord::kL1dRefill, SpeRecord::kLlcMiss, SpeRecord::kTlbWalk,
                                         SpeRecord::kMispredicted};

  void Add(const SpeRecord& record) {
    ++records;
    if (const std::optional<uint16_t> cycles = record.latency(SpeRecord::kTotal)) {
      ++timed;
      latency += *cycles;
      longest = std::max(longest, *cycles);
    }
    for (size_t index = 0; index < kEvents.size(); ++index) events.at(index) += record.Had(kEvents.at(index)) ? 1 : 0;
  }

  uint64_t latency = 0;
  uint32_t records = 0;
  uint32_t timed = 0;
  std::array<uint32_t, kEvents.size()> events{};
  uint16_t longest = 0;
};

// The costliest first. `cells` gives the cells that name a key.
template <class Key, class Namer, class Less>
Table SpeCostTable(std::string key, std::vector<Field> fields, const absl::flat_hash_map<Key, SpeSum>& sums,
                   const SpeSum& all, size_t limit, const Namer& add_row, const Less& less) {
  fields.insert(fields.end(), {{"records", "Records", Style::kCount},
                               {"latency_cycles", "Latency", Style::kCount},
                               {"latency_share", "Share", Style::kShare},
                               {"mean_latency_cycles", "Mean", Style::kCount},
                               {"max_latency_cycles", "Max", Style::kCount},
                               {"l1d_misses", "L1D miss", Style::kCount},
                               {"llc_misses", "LLC miss", Style::kCount},
                               {"tlb_walks", "TLB walk", Style::kCount},
                               {"mispredicted", key == "spe_functions" ? "Mispred." : "", Style::kCount}});
  Table table(std::move(key), std::move(fields));
  std::vector<std::pair<Key, SpeSum>> rows(sums.begin(), sums.end());
  const auto shown = static_cast<ptrdiff_t>(Limit(rows, limit, table).size());
  std::partial_sort(rows.begin(), rows.begin() + shown, rows.end(), [&](const auto& a, const auto& b) {
    const auto cost = [](const SpeSum& sum) { return std::pair(sum.latency, sum.records); };
    return cost(a.second) != cost(b.second) ? cost(a.second) > cost(b.second) : less(a.first, b.first);
  });
  for (const auto& [name, sum] : std::span(rows).first(shown)) {
    const auto if_timed = [&sum = sum](uint64_t cycles) { return sum.timed > 0 ? Value(cycles) : Value(); };
    add_row(table, name,
            {sum.records, if_timed(sum.latency), Share(sum.latency, all.latency),
             if_timed((sum.latency + sum.timed / 2) / std::max(sum.timed, 1U)), if_timed(sum.longest), sum.events[0],
             sum.events[1], sum.events[2], sum.events[3]});
  }
  return table;
}

// Neighbours share their misses, so addresses are grouped by cache line.
void AddSpeCosts(const Selection& selection, size_t limit, Report& report) {
  constexpr uint64_t kCacheLine = 64;
  using Line = std::pair<ProcessId, uint64_t>;
  const Trace& trace = selection.trace();
  absl::flat_hash_map<StringId, SpeSum> functions;
  absl::flat_hash_map<Line, SpeSum> lines;
  SpeSum all;
  for (const Sample& sample : trace.samples) {
    if (!sample.spe || !selection.Includes(sample)) continue;
    const SpeRecord& record = trace.spe_records[sample.spe.index];
    const FrameId frame = trace.LeafOf(sample.callsite, false);
    const StringId name = frame ? trace.frames[frame.index].name : StringId{};
    all.Add(record);
    if (!selection.Matches(name)) continue;
    functions[name].Add(record);
    if (const std::optional<uint64_t> address = record.address(SpeRecord::kDataVirtual)) {
      const bool is_shared = !sample.thread || static_cast<int64_t>(*address) < 0;  // The kernel's are.
      lines[{is_shared ? ProcessId{} : trace.threads[sample.thread.index].process, *address / kCacheLine * kCacheLine}]
          .Add(record);
    }
  }

  report.tables.push_back(SpeCostTable(
      "spe_functions", {{"name", "Function", Style::kName}}, functions, all, limit,
      [&](Table& table, StringId name, std::vector<Value> row) {
        row.insert(row.begin(), NameCell(trace, name));
        table.AddRow(row);
      },
      [&](StringId a, StringId b) { return trace.dictionary[a] < trace.dictionary[b]; }));
  report.tables.back().title = "Latency in cycles, and misses, by function";
  report.tables.push_back(SpeCostTable(
      "spe_addresses",
      {{"address", "Address", Style::kName}, {"process", trace.processes.size() > 1 ? "Process" : "", Style::kName}},
      lines, all, limit,
      [&](Table& table, Line line, std::vector<Value> row) {
        const std::string address = fmt::format("{:#x}", line.second);
        const std::string process = line.first ? trace.Describe(line.first) : "";
        row.insert(row.begin(), {address, line.first ? Value(process) : Value()});
        table.AddRow(row);
      },
      std::less<>()));
  report.tables.back().title = "The same by data address, in lines of 64 bytes";
}

// The event whose samples came out of the streams.
StringId HardwareEvent(const Trace& trace) {
  for (const SampleEvent& event : trace.sample_events) {
    if (event.is_exhaustive) return event.name;
  }
  const auto sample =
      std::find_if(trace.samples.begin(), trace.samples.end(), [](const Sample& each) { return bool{each.spe}; });
  return sample != trace.samples.end() ? sample->event : StringId{};
}

}  // namespace

Report Aux(const Trace& trace, const AuxOptions& options) {
  const SampleEvent* const event = trace.FindEvent(HardwareEvent(trace));
  Filter filter = options.filter;
  filter.event = event != nullptr ? std::optional<std::string>(trace.dictionary[event->name]) : std::nullopt;
  const Selection selection(trace, filter);
  const Sampling sampling = event != nullptr ? MeasureSampling(selection) : Sampling{};

  Report report;
  report.caveats = sampling.samples > 0 ? StartSampleReport(selection, sampling).caveats : LossCaveats(trace);
  if (sampling.samples == 0) std::ranges::copy(SampleCaveats(trace), std::back_inserter(report.caveats));
  report.tables.push_back(StreamTable(trace.aux_streams));
  report.tables.push_back(InstructionTable(selection, sampling.is_exhaustive, options.limit));
  AddSpeCosts(selection, options.limit, report);
  AddPackets(trace.aux_streams, report);

  if (trace.aux_streams.empty()) {
    report.tables.front() = Table(
        "rows", {{"cpu"}, {"tid"}, {"type"}, {"bytes"}, {"missing_bytes"}, {"truncated"}, {"partial"}, {"collisions"}});
    report.verdict = Verdict::kUnmeasurable;
    report.caveats = {{Caveat::Kind::kScope, "unmeasurable: the trace has no hardware-trace streams"}};
  } else if (!trace.has_details && trace.aux_streams.front().records) {
    report.caveats.push_back({Caveat::Kind::kScope, "latencies and misses need LoadOptions::details"});
  }
  return report;
}

}  // namespace assay
