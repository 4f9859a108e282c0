#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "analysis/analyses.h"
#include "analysis/distribution.h"
#include "analysis/name_totals.h"
#include "analysis/scope.h"
#include "assay/error.h"
#include "base/units.h"

namespace assay {
namespace {

struct Row {
  NameTotal sums;
  std::optional<int64_t> p50;
  std::optional<int64_t> p99;
  std::optional<int64_t> max;
};

// Over whole, closed slices: a duration cut by the window or the end of the trace is one that nothing had.
void AddPercentiles(const Selection& selection, std::vector<Row>& rows) {
  const Trace& trace = selection.trace();
  size_t closed = 0;
  for (const Row& row : rows) closed += row.sums.count - row.sums.open;
  Column<int64_t> durations(closed);
  ByName<int64_t*> cursors(trace.dictionary);
  int64_t* free = durations.begin();
  for (const Row& row : rows) cursors[row.sums.name] = std::exchange(free, free + (row.sums.count - row.sums.open));

  for (const TimelineId timeline : selection.timelines()) {
    selection.ForEachSlice(timeline, [&](const SliceTimes& times) {
      int64_t*& cursor = cursors[trace.SliceName(times.row)];
      if (cursor != nullptr && trace.slices.dur[times.row] != kOpenDuration) *cursor++ = trace.slices.dur[times.row];
    });
  }
  for (Row& row : rows) {
    const size_t count = row.sums.count - row.sums.open;
    if (count == 0) continue;
    const std::span<int64_t> values(cursors[row.sums.name] - count, count);
    const auto [p50, p99] = FindPercentiles(values);
    row.p50 = p50;
    row.p99 = p99;
    row.max = *std::max_element(values.begin(), values.end());
  }
}

// Ties keep the order by self time.
void Order(const Trace& trace, TopOrder order, std::vector<Row>& rows) {
  const auto rank = [&](const Row& row) -> std::optional<Int128> {
    switch (order) {
      case TopOrder::kTotal: return Magnitude(row.sums.total);
      case TopOrder::kCount: return row.sums.count;
      case TopOrder::kP50: return row.p50;
      case TopOrder::kP99: return row.p99;
      case TopOrder::kMax: return row.max;
      default: return Magnitude(row.sums.self);
    }
  };
  std::stable_sort(rows.begin(), rows.end(), [&](const Row& a, const Row& b) {
    return order == TopOrder::kName ? trace.dictionary[a.sums.name] < trace.dictionary[b.sums.name] : rank(a) > rank(b);
  });
}

Table SliceRows(const Trace& trace, std::span<const Row> rows, Int128 all_self, bool has_open) {
  Table table("rows", {{"name", "Name", Style::kName},
                       {"self_ns", "Self", Style::kDuration},
                       {"self_share", "Share", Style::kShare},
                       {"total_ns", "Total", Style::kDuration},
                       {"count", "Count", Style::kCount},
                       {"open", has_open ? "Open" : "", Style::kCount},
                       {"p50_ns", "p50", Style::kDuration},
                       {"p99_ns", "p99", Style::kDuration},
                       {"max_ns", "Max", Style::kDuration}});
  for (const auto& [sums, p50, p99, max] : rows) {
    table.AddRow({NameCell(trace, sums.name), sums.self, Share(sums.self, all_self), sums.total, sums.count, sums.open,
                  OrNull(p50), OrNull(p99), OrNull(max)});
  }
  return table;
}

Table SampleRows(const Selection& selection, Weight weight, std::span<const Row> rows, Int128 all_self) {
  const Trace& trace = selection.trace();
  Table table("rows", {{"name", "Function", Style::kName},
                       WeightField("self_weight", "Self", selection.Unit(weight)),
                       {"self_share", "Share", Style::kShare},
                       WeightField("total_weight", "Total", selection.Unit(weight)),
                       {"count", selection.is_summed() ? "" : "Samples", Style::kCount}});
  for (const Row& row : rows) {
    const NameTotal& sums = row.sums;
    table.AddRow({NameCell(trace, sums.name), sums.self, Share(sums.self, all_self), sums.total, sums.count});
  }
  return table;
}

}  // namespace

Report Top(const Trace& trace, const TopOptions& options, const Workers& workers) {
  const Selection selection(trace, options.filter, options.weight);
  const bool by_duration =
      options.order == TopOrder::kP50 || options.order == TopOrder::kP99 || options.order == TopOrder::kMax;
  if (by_duration && selection.uses_samples())
    throw Error("samples have no durations to sort by; use self, total, count or name");

  Report report = StartReport(selection);
  const size_t candidates = options.order == TopOrder::kSelf && options.limit > 0 ? options.limit : SIZE_MAX;
  const Totals totals = selection.uses_samples()
                            ? SumSamples(selection, options.weight, options.inlined_frames, candidates)
                            : SumSlices(selection, workers, candidates);
  std::vector<Row> rows;
  uint64_t open = 0;
  for (const NameTotal& sums : totals.names) {
    if (rows.size() < candidates) rows.push_back({.sums = sums});
    open += sums.open;
  }
  if (by_duration) AddPercentiles(selection, rows);
  Order(trace, options.order, rows);
  if (options.limit > 0 && rows.size() > options.limit) rows.resize(options.limit);
  if (!by_duration && !selection.uses_samples()) AddPercentiles(selection, rows);

  report.facts.AddCell("names", totals.names.size());
  NoteOpenSlices(open, report);
  report.tables.push_back(selection.uses_samples() ? SampleRows(selection, options.weight, rows, totals.all_self)
                                                   : SliceRows(trace, rows, totals.all_self, open > 0));
  if (rows.size() < totals.names.size()) {
    report.tables.back().footer =
        fmt::format("{} of {} names; --limit 0 shows all", rows.size(), FormatCount(totals.names.size()));
  }
  if (rows.empty()) MarkUnmeasurable(selection, report);
  return report;
}

}  // namespace assay
