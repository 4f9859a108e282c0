#include "export/convert/json_layout.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "export/convert/edges.h"
#include "export/json_text.h"

namespace assay::convert {
namespace {

std::string IdMember(std::string_view key, Identifier id, const Dictionary& dictionary) {
  if (!id) return {};
  const std::string text = dictionary[id];
  const std::optional<int64_t> number = ParseInteger(text);
  return fmt::format(",\"{}\":{}", key, number && fmt::to_string(*number) == text ? text : Quote(text));
}

// An async end closes the newest begin of its name, or of all if it has none.
bool PairsByName(const Trace& trace, RowRange rows) {
  absl::flat_hash_map<StringId, std::vector<uint32_t>> open;
  EdgeCursor edges(trace, rows);
  while (const std::optional<Edge> edge = edges.Next()) {
    if (trace.slices.dur[edge->row] == 0) continue;
    const StringId name = trace.SliceName(edge->row);
    std::vector<uint32_t>& stack = open[name];
    if (trace.dictionary[name].empty() || (edge->is_end && stack.back() != edge->row)) return false;
    edge->is_end ? stack.pop_back() : stack.push_back(edge->row);
  }
  return true;
}

}  // namespace

JsonLayout::JsonLayout(const Trace& trace, Tally& tally) : trace_(trace), new_ids_(trace) {
  PlaceThreads(tally);
  absl::flat_hash_set<std::pair<ProcessId, StringId>> counters;
  for (const Timeline& timeline : trace.timelines) {
    const TimelineId id = TimelineId::At(forms_.size());
    const bool is_counter = timeline.kind == TimelineKind::kCounter;
    forms_.push_back(is_counter || timeline.rows.size() == 0 ? Form::kThread : ChooseForm(timeline, tally));
    if (!is_counter || timeline.rows.size() == 0) continue;
    if (!counters.insert({timeline.process, timeline.name}).second) namesakes_.insert(id);
    if (timeline.unit || timeline.cpu || timeline.thread) tally.Note(Change::kCounterScope);
  }
  tally.Note(Change::kCounterName, namesakes_.size());
}

// Any id will do, but a system uses its ids again, and a reader would take the two owners for one.
void JsonLayout::PlaceThreads(Tally& tally) {
  absl::flat_hash_set<std::pair<ProcessId, Identifier>> seen;
  const auto distinct = [&](ProcessId scope, Identifier id) {
    if (seen.insert({scope, id}).second) return id;
    tally.Note(Change::kRenumbered);
    return Identifier{NewId()};
  };
  for (const Process& process : trace_.processes)
    processes_.push_back(IdMember("pid", distinct({}, process.pid), trace_.dictionary));
  for (const Thread& thread : trace_.threads) {
    threads_.push_back(processes_[thread.process.index] +
                       IdMember("tid", distinct(thread.process, thread.tid), trace_.dictionary));
  }
  tally.Note(Change::kEarlierName, CountEarlierNames(trace_));
}

JsonLayout::Form JsonLayout::ChooseForm(const Timeline& timeline, Tally& tally) const {
  if (timeline.kind == TimelineKind::kThread) return Form::kThread;
  const Slices& slices = trace_.slices;
  const RowRange rows = timeline.rows;
  if (timeline.kind == TimelineKind::kAsync) {
    if (timeline.name != trace_.SliceName(rows.first)) tally.Note(Change::kTrackName);
  } else if (std::all_of(&slices.dur[rows.first], slices.dur.begin() + rows.last, std::logical_not<>())) {
    return Form::kInstants;
  } else {
    tally.Note(Change::kMovedTrack, rows.size());
  }
  if (!StepsOf(trace_, rows).empty()) return Form::kLegacyAsync;
  if (timeline.tracks == 1 || PairsByName(trace_, rows)) return Form::kAsync;
  for (size_t row = rows.first; row < rows.last && timeline.kind == TimelineKind::kAsync; ++row) {
    if (trace_.tracks[slices.track[row].index].lane > 0) tally.Note(Change::kMovedTrack);
  }
  return Form::kAsyncByLane;
}

}  // namespace assay::convert
