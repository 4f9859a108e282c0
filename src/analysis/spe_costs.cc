#include "analysis/spe_costs.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include "analysis/name_totals.h"

namespace assay {
namespace {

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

// The costliest first. `add_row` puts the cells that name a key before the figures.
template <class Key, class RowAdder, class Less>
Table SpeCostTable(std::string key, std::vector<Field> fields, const absl::flat_hash_map<Key, SpeSum>& sums,
                   const SpeSum& all, size_t limit, const RowAdder& add_row, const Less& less) {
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
  const auto shown = static_cast<ptrdiff_t>(LimitRows(rows.size(), limit, table));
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

}  // namespace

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

}  // namespace assay
