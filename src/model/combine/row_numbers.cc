#include "model/combine/row_numbers.h"

#include <fmt/core.h>

#include <algorithm>

#include "assay/error.h"
#include "base/run_sort.h"

namespace assay {
namespace {

using schema::Meaning;
using schema::ModelField;
using schema::ModelTable;
using schema::TableId;

int64_t StartOfRow(const ModelTable& table, const Trace& trace, size_t row) {
  return table.fields[0].get(trace, row).value_or(kUnknownTime);
}

bool IsRowInWindow(const ModelTable& table, const TracePart& part, size_t row) {
  if (table.timing == schema::Timing::kNone || (part.from == kUnknownTime && part.until == kEndOfTime)) return true;
  const int64_t ts = StartOfRow(table, *part.trace, row);
  const ModelField& second = table.fields[1];
  const int64_t end = second.meaning == Meaning::kDuration ? EndOf(ts, second.get(*part.trace, row).value_or(0)) : ts;
  return ts != kUnknownTime && ts < part.until && part.from <= part.trace->bounds.end &&
         (ts >= part.from || end > part.from);
}

}  // namespace

std::pair<int64_t, int64_t> Clip(int64_t ts, int64_t dur, const TracePart& part) {
  const int64_t start = std::max(ts, part.from);
  return {start, dur == kOpenDuration ? dur : std::min(ts + dur, part.until) - start};
}

RowNumbers::RowNumbers(std::span<const TracePart> parts) : parts_(parts), numbers_(parts.size()) {
  for (const ModelTable& table : schema::Tables()) {
    for (size_t part = 0; part < parts.size(); ++part)
      numbers_[part][Index(table.id)].assign(table.size(*parts[part].trace), kLeftOut);
    if (table.id == TableId::kSlice || table.id == TableId::kCounter) {
      NumberByTimeline(table);
    } else {
      table.timing == schema::Timing::kOrderedEvents&& parts.size() > 1 ? NumberByTime(table) : NumberInTurn(table);
    }
  }
}

bool RowNumbers::Keeps(size_t part, const ModelTable& table, size_t row) const {
  const TracePart& source = parts_[part];
  if (!source.keeps && source.from == kUnknownTime && source.until == kEndOfTime) return true;
  const auto has_lost_owner = [&](const ModelField& field) {
    if (field.meaning != Meaning::kRow || field.tie == schema::Tie::kLoose) return false;
    const schema::Cell owner = field.get(*source.trace, row);
    return owner && Of(part, field.target)[*owner] == kLeftOut;
  };
  return IsRowInWindow(table, source, row) && std::ranges::none_of(table.fields, has_lost_owner) &&
         (!source.keeps || source.keeps(table.id, row));
}

uint32_t RowNumbers::Take(TableId table) {
  if (Count(table) == kMostRows)
    throw Error(fmt::format("together the inputs have over {} events, the limit", kMostRows));
  return static_cast<uint32_t>(counts_[Index(table)]++);
}

void RowNumbers::NumberInTurn(const ModelTable& table) {
  for (size_t part = 0; part < parts_.size(); ++part) {
    std::span<const std::optional<TracePart::Row>> same;
    if (table.id == TableId::kProcess) same = parts_[part].same_processes;
    if (table.id == TableId::kThread) same = parts_[part].same_threads;
    LargeVector<uint32_t>& numbers = numbers_[part][Index(table.id)];
    for (size_t row = 0; row < numbers.size(); ++row) {
      if (const std::optional<TracePart::Row> earlier = same.empty() ? std::nullopt : same[row]) {
        numbers[row] = Of(earlier->part, table.id)[earlier->row];
      } else if (Keeps(part, table, row)) {
        numbers[row] = Take(table.id);
      }
    }
  }
}

void RowNumbers::NumberByTime(const ModelTable& table) {
  struct Timed {
    int64_t ts;
    uint32_t* number;
  };
  LargeVector<Timed> rows;
  for (size_t part = 0; part < parts_.size(); ++part) {
    LargeVector<uint32_t>& numbers = numbers_[part][Index(table.id)];
    for (size_t row = 0; row < numbers.size(); ++row) {
      const int64_t ts = StartOfRow(table, *parts_[part].trace, row);
      if (Keeps(part, table, row))
        rows.push_back({ts == kUnknownTime ? ts : SaturatedSum(ts, parts_[part].shift), &numbers[row]});
    }
  }
  RunSort<Timed>(rows, [](const Timed& a, const Timed& b) { return a.ts < b.ts; });
  for (const Timed& row : rows) *row.number = Take(table.id);
}

void RowNumbers::NumberByTimeline(const ModelTable& table) {
  timeline_rows_.resize(Count(TableId::kTimeline));
  std::vector<uint32_t> kept;
  for (size_t part = 0; part < parts_.size(); ++part) {
    const Trace& trace = *parts_[part].trace;
    for (size_t index = 0; index < trace.timelines.size(); ++index) {
      const Timeline& timeline = trace.timelines[index];
      const uint32_t number = Of(part, TableId::kTimeline)[index];
      if (number == kLeftOut || (timeline.kind == TimelineKind::kCounter) != (table.id == TableId::kCounter)) continue;
      kept.clear();
      for (size_t row = timeline.rows.first; row < timeline.rows.last; ++row) {
        if (Keeps(part, table, row)) kept.push_back(static_cast<uint32_t>(row));
      }
      if (table.id == TableId::kSlice && parts_[part].from != kUnknownTime) {
        // Slices that now start together must be in order of length. As unsigned, an open one is the longest.
        const auto key = [&](uint32_t row) {
          const auto [ts, dur] = Clip(trace.slices.ts[row], trace.slices.dur[row], parts_[part]);
          return std::pair(ts, ~static_cast<uint64_t>(dur));
        };
        RunSort<uint32_t>(kept, [&](uint32_t a, uint32_t b) { return key(a) < key(b); });
      }
      timeline_rows_[number] = {Count(table.id), Count(table.id) + kept.size()};
      for (const uint32_t row : kept) numbers_[part][Index(table.id)][row] = Take(table.id);
    }
  }
}

}  // namespace assay
