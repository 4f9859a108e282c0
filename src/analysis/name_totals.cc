#include "analysis/name_totals.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/units.h"

namespace assay {
namespace {

using NameTable = ByName<NameTotal>;

std::vector<NameTotal> SortedMatches(const NameTable& names, const Selection& selection, size_t sorted) {
  std::vector<NameTotal> matches;
  names.ForEach([&](StringId name, NameTotal total) {
    total.name = name;
    if ((total.count > 0 || total.total != 0) && selection.Matches(name)) matches.push_back(total);
  });
  const Dictionary& dictionary = selection.trace().dictionary;
  const auto precedes = [&](const NameTotal& a, const NameTotal& b) {
    if (Magnitude(a.self) != Magnitude(b.self)) return Magnitude(a.self) > Magnitude(b.self);
    return IsNameBefore(dictionary, a.name, b.name);
  };
  if (sorted < matches.size()) {
    std::ranges::partial_sort(matches, matches.begin() + static_cast<ptrdiff_t>(sorted), precedes);
  } else {
    std::ranges::sort(matches, precedes);
  }
  return matches;
}

// Adds each stack's weight, with that of the stacks below it, to its function, unless a caller is the same function.
void AddOutermostTotals(const Trace& trace, const std::vector<Int128>& weights, bool inlined_frames, NameTable& names) {
  const size_t count = trace.callsites.size();
  std::vector<CallsiteId> first_child(count + 1);  // The last entry lists the roots.
  std::vector<CallsiteId> next_sibling(count);
  for (size_t index = 0; index < count; ++index) {
    const CallsiteId parent = trace.callsites[index].parent;
    next_sibling[index] = std::exchange(first_child[parent ? parent.index : count], CallsiteId::At(index));
  }
  ByName<uint32_t> times_on_stack(trace.dictionary);
  const auto name_of = [&](CallsiteId id) { return trace.frames[trace.callsites[id.index].frame.index].name; };
  const auto is_shown = [&](CallsiteId id) {
    return inlined_frames || !trace.frames[trace.callsites[id.index].frame.index].is_inlined;
  };

  for (CallsiteId at = first_child[count]; at;) {
    if (is_shown(at) && times_on_stack[name_of(at)]++ == 0) names[name_of(at)].total += weights[at.index];
    CallsiteId next = first_child[at.index];
    for (; at && !next; at = trace.callsites[at.index].parent) {
      if (is_shown(at)) --times_on_stack[name_of(at)];
      next = next_sibling[at.index];
    }
    at = next;
  }
}

// A third of the work of the next function, for the usual case.
TimelineTotal SumWholeSlices(const Trace& trace, TimelineId timeline, NameTable& names) {
  const RowRange rows = trace.timelines[timeline.index].rows;
  IntervalUnion busy;
  for (size_t row = rows.first; row < rows.last; ++row) {
    NameTotal& total = names[trace.SliceName(row)];
    const int64_t ts = trace.slices.ts[row];
    int64_t dur = trace.slices.dur[row];
    if (dur == kOpenDuration) [[unlikely]] {
      dur = std::max(trace.SliceEnd(row), ts) - ts;
      ++total.open;
    }
    ++total.count;
    total.total += static_cast<uint64_t>(dur);
    total.self += trace.slices.self_dur[row];
    busy.Add(ts, ts + dur);
  }
  return {timeline, rows.size(), busy.length()};
}

TimelineTotal SumTimeline(const Selection& selection, TimelineId timeline, NameTable& names) {
  const Trace& trace = selection.trace();
  if (selection.has_whole_slices()) return SumWholeSlices(trace, timeline, names);
  IntervalUnion busy;
  uint64_t slices = 0;
  selection.ForEachSlice(timeline, [&](const SliceTimes& times) {
    const StringId name = trace.SliceName(times.row);
    NameTotal& total = names[name];
    ++total.count;
    total.open += trace.slices.dur[times.row] == kOpenDuration ? 1 : 0;
    total.total += times.total();
    total.self += times.self;
    if (!selection.Matches(name)) return;
    busy.Add(times.start, times.end);
    ++slices;
  });
  return {timeline, slices, busy.length()};
}

}  // namespace

Totals SumSlices(const Selection& selection, const Workers& workers, size_t sorted) {
  const Trace& trace = selection.trace();
  const std::vector<TimelineId>& timelines = selection.timelines();
  // A table for each worker pays only where names repeat.
  constexpr size_t kSlicesForName = 16;
  const bool is_shared = trace.slices.size() > kSlicesForName * workers.size() * trace.dictionary.string_count();
  std::vector<NameTable> tables;
  while (tables.size() < (is_shared ? workers.size() : 1)) tables.emplace_back(trace.dictionary);
  Totals totals = {.timelines = std::vector<TimelineTotal>(timelines.size())};
  // A single task runs as worker 0.
  workers.ForEachRange(timelines.size(), is_shared ? 1 : timelines.size() + 1,
                       [&](size_t first, size_t last, size_t worker) {
                         for (size_t index = first; index < last; ++index)
                           totals.timelines[index] = SumTimeline(selection, timelines[index], tables[worker]);
                       });
  std::erase_if(totals.timelines, [](const TimelineTotal& each) { return each.slices == 0; });

  for (const NameTable& table : std::span(tables).subspan(1)) {
    table.ForEach([&](StringId name, const NameTotal& part) {
      NameTotal& total = tables.front()[name];
      total = {name, total.count + part.count, total.open + part.open, total.total + part.total,
               total.self + part.self};
    });
  }
  tables.front().ForEach([&](StringId /*name*/, const NameTotal& total) { totals.all_self += total.self; });
  totals.names = SortedMatches(tables.front(), selection, sorted);
  return totals;
}

Totals SumSamples(const Selection& selection, Weight weight, bool inlined_frames, size_t sorted) {
  const Trace& trace = selection.trace();
  NameTable names(trace.dictionary);
  Totals totals;
  std::vector<Int128> weights(trace.callsites.size());
  for (const Sample& sample : trace.samples) {
    if (!selection.Includes(sample) || selection.IsVacant(sample)) continue;
    const int64_t amount = selection.WeightOf(sample, weight);
    const FrameId leaf = trace.LeafOf(sample.callsite, inlined_frames);
    NameTotal& total = names[leaf ? trace.frames[leaf.index].name : StringId{}];
    ++total.count;
    total.self += amount;
    totals.all_self += Magnitude(amount);
    (sample.callsite ? weights[sample.callsite.index] : total.total) += amount;
  }
  for (size_t index = weights.size(); index-- > 0;) {
    if (const CallsiteId parent = trace.callsites[index].parent) weights[parent.index] += weights[index];
  }
  AddOutermostTotals(trace, weights, inlined_frames, names);
  totals.names = SortedMatches(names, selection, sorted);
  return totals;
}

Field WeightField(std::string key, std::string_view title, std::string_view unit) {
  const bool is_time = unit == "nanoseconds";
  const bool names_unit = !title.empty() && !unit.empty() && !is_time;
  return {std::move(key), names_unit ? fmt::format("{} {}", title, unit) : std::string(title),
          is_time ? Style::kDuration : Style::kCount};
}

bool IsNameBefore(const Dictionary& dictionary, StringId a, StringId b) {
  return std::pair(dictionary[a], !a) < std::pair(dictionary[b], !b);
}

Value NameCell(const Trace& trace, StringId name) { return name ? Value(trace.dictionary[name]) : Value(); }

Value CpuCell(CpuId cpu) { return cpu ? Value(cpu.index) : Value(); }

size_t LimitRows(size_t rows, size_t limit, Table& table) {
  if (limit == 0 || rows <= limit) return rows;
  table.footer = fmt::format("{} of {}; --limit 0 shows all", limit, FormatCount(rows));
  return limit;
}

Value Share(Int128 part, Int128 whole) {
  return whole > 0 ? Value(static_cast<double>(part) / static_cast<double>(whole)) : Value();
}

}  // namespace assay
