#include "analysis/critical_path/path_tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <utility>

#include "analysis/name_totals.h"
#include "base/text.h"
#include "base/units.h"

namespace assay {
namespace {

// Enough to read; more are in JSON and CSV.
constexpr size_t kMostPartsInText = 100'000;

std::string_view ActivityName(bool is_wait) { return is_wait ? "wait" : "work"; }

Value SliceCell(SliceId slice) { return slice ? Value(slice.index) : Value(); }

std::vector<Field> NodeFields(bool has_seqs) {
  std::vector<Field> fields = {{"epoch"},  {"name"},      {"activity"}, {"start_ns"}, {"duration_ns"},
                               {"thread"}, {"thread_id"}, {"slice_id"}, {"seq"},      {"kind"}};
  fields.resize(fields.size() - (has_seqs ? 0 : 2));
  return fields;
}

}  // namespace

PathTables::PathTables(const Trace& trace, const PathNames& names, bool has_seqs, size_t limit)
    : trace_(trace),
      names_(names),
      has_seqs_(has_seqs),
      limit_(limit),
      epochs_("epochs", {{"label", "Epoch", Style::kName},
                         {"start_ns", "At", Style::kMoment},
                         {"end_ns"},
                         {"total_ns", "Path", Style::kDuration},
                         {"work_ns", "Work", Style::kDuration},
                         {"wait_ns", "Waiting", Style::kDuration},
                         {"node_count", "Parts", Style::kCount},
                         {"slice_id"}}),
      nodes_("nodes", NodeFields(has_seqs)),
      epoch_names_("names", {{"epoch"}, {"name"}, {"activity"}, {"total_ns"}, {"count"}}),
      threads_(trace.threads.size()) {
  epochs_.title = "Paths";
  nodes_.parent = epoch_names_.parent = epochs_.key;
}

const PathTables::ThreadCells& PathTables::CellsOf(ThreadId thread) {
  static const ThreadCells kNoThread;
  if (!thread) return kNoThread;
  ThreadCells& cells = threads_[thread.index];
  if (cells.name.empty()) {
    const std::optional<Number> tid = ParseNumber(trace_.dictionary[trace_.threads[thread.index].tid]);
    cells = {trace_.Describe(thread), OrNull(tid ? tid->AsInteger() : std::nullopt)};
  }
  return cells;
}

void PathTables::Add(const PathWindow& window, const Path& path, bool is_shown) {
  const size_t epoch = epochs_.size();
  epochs_.AddRow({NameOf(window.label), window.start, window.end, path.work + path.wait, path.work, path.wait,
                  path.part_count, SliceCell(window.slice)});
  for (const auto& [subject, start, duration] : path.parts) {
    const ThreadCells& thread = CellsOf(subject.thread);
    const auto cells = std::to_array<Value>({epoch, NameOf(subject.name), ActivityName(subject.is_wait), start,
                                             duration, subject.thread ? Value(thread.name) : Value(), thread.id,
                                             SliceCell(subject.slice), OrNull(subject.seq), NameOf(subject.name)});
    nodes_.AddRow(std::span(cells).first(nodes_.fields().size()));
  }
  for (const TimeOnPath& time : std::span(path.names).first(LimitRows(path.names.size(), limit_, epoch_names_)))
    epoch_names_.AddRow({epoch, NameOf(time.name), ActivityName(time.is_wait), time.total, time.parts});
  if (is_shown) AddChain(window, path);
}

void PathTables::AddChain(const PathWindow& window, const Path& path) {
  Table& chain = chains_.emplace_back("", std::vector<Field>{{"start_ns", "At", Style::kMoment},
                                                             {"duration_ns", "Lasts", Style::kDuration},
                                                             {"activity", "Is", Style::kText},
                                                             {"seq", has_seqs_ ? "Seq" : "", Style::kCount},
                                                             {"thread", "Thread", Style::kName},
                                                             {"name", "Name", Style::kName}});
  chain.title = fmt::format("Chain of {}, {}", Excerpt(names_[window.label]), trace_.FormatTime(path.work + path.wait));
  const auto shown = std::span(path.parts).first(std::min(path.parts.size(), kMostPartsInText));
  for (const auto& [subject, start, duration] : shown) {
    chain.AddRow({start, duration, ActivityName(subject.is_wait), OrNull(subject.seq), CellsOf(subject.thread).name,
                  NameOf(subject.name)});
  }
  if (shown.size() < path.part_count) {
    chain.footer = fmt::format("the {} {} of {}; {} gives all", shown.size() < path.parts.size() ? "first" : "longest",
                               FormatCount(shown.size()), Counted(path.part_count, "part"),
                               shown.size() < path.parts.size() ? "--format csv" : "--limit 0");
  }
}

void PathTables::MoveInto(Report& report, std::span<const TimeOnPath> names, size_t epochs) && {
  Table rows("rows", {{"name", "Name", Style::kName},
                      {"total_ns", "Time", Style::kDuration},
                      {"share", "Of the path", Style::kShare},
                      {"count", "Parts", Style::kCount},
                      {"activity", "Is", Style::kText}});
  rows.title = epochs > 1 ? "Time on all paths, by name" : "Time on the path, by name";
  Int128 total = 0;
  for (const TimeOnPath& time : names) total += time.total;
  for (const TimeOnPath& time : names.first(LimitRows(names.size(), limit_, rows)))
    rows.AddRow({NameOf(time.name), time.total, Share(time.total, total), time.parts, ActivityName(time.is_wait)});
  if (epochs_.size() < epochs)
    epochs_.footer = fmt::format("the longest {} of {}; --limit 0 gives all", epochs_.size(), FormatCount(epochs));

  report.main_table = nodes_.key;
  for (Table* const table : {&epochs_, &nodes_, &epoch_names_, &rows}) report.tables.push_back(std::move(*table));
  std::ranges::move(chains_, std::back_inserter(report.tables));
}

}  // namespace assay
