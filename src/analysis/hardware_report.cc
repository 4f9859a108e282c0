#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include "analysis/analyses.h"
#include "analysis/caveats.h"
#include "analysis/name_totals.h"
#include "analysis/scope.h"
#include "analysis/spe_costs.h"

namespace assay {
namespace {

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

Table InstructionTable(const Selection& selection, bool has_instructions, size_t limit) {
  Table table("functions", {{"name", "Function", Style::kName},
                            {"instructions", "Instructions", Style::kCount},
                            {"share", "Share", Style::kShare}});
  table.title = "Instructions by function";
  const Totals totals = has_instructions ? SumSamples(selection, Weight::kPeriod, false) : Totals{};
  for (const NameTotal& sums : std::span(totals.names).first(LimitRows(totals.names.size(), limit, table)))
    table.AddRow({NameCell(selection.trace(), sums.name), sums.self, Share(sums.self, totals.all_self)});
  return table;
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
    report.caveats.clear();
    MarkUnmeasurable("the trace has no hardware-trace streams", report);
  } else if (!trace.has_details && trace.aux_streams.front().records) {
    report.caveats.push_back({Caveat::Kind::kScope, "latencies and misses need LoadOptions::details"});
  }
  return report;
}

}  // namespace assay
