#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "analysis/caveats.h"
#include "assay/options.h"
#include "assay/report.h"
#include "model/trace.h"

namespace assay {

// A slice as an analysis sees it: cut to the window, and running to the end of the trace if it is open.
struct SliceTimes {
  size_t row;
  int64_t start;
  int64_t end;
  Int128 self;

  Int128 total() const { return Int128{end} - start; }
};

// A filter, resolved against one trace.
class Selection {
 public:
  // Throws Error if the filter contradicts itself. A profile that is summed by stack has its counts as a kind of
  // sample, which Weight::kCount selects.
  Selection(const Trace& trace, const Filter& filter, Weight weight = Weight::kPeriod);

  const Trace& trace() const { return trace_; }
  int64_t from() const { return from_; }
  int64_t until() const { return until_; }
  // The part of the trace's bounds that is selected.
  TimeBounds window() const { return {std::max(from_, trace_.bounds.start), std::min(until_, trace_.bounds.end)}; }

  // Whether results are about samples rather than slices.
  bool uses_samples() const { return uses_samples_; }
  // The kind of sample that is selected. Empty if the trace has no such samples.
  StringId event() const { return event_; }
  // Whether a row is the sum of an unknown number of samples.
  bool is_summed() const { return is_summed_; }
  // Of the weights, such as "bytes". Empty for a plain count.
  std::string_view Unit(Weight weight = Weight::kPeriod) const { return CountsRows(weight) ? "" : unit_; }
  int64_t WeightOf(const Sample& sample, Weight weight) const { return CountsRows(weight) ? 1 : sample.weight; }
  bool CountsRows(Weight weight) const { return weight == Weight::kCount && !is_summed_; }
  // A sum of nothing is there only because its stack has values of other kinds.
  bool IsVacant(const Sample& sample) const { return is_summed_ && sample.weight == 0; }

  const std::vector<TimelineId>& timelines() const { return timelines_; }
  bool Holds(int64_t ts) const { return !is_windowed_ || (ts != kUnknownTime && ts >= from_ && ts < until_); }
  // What has no thread is included only if no threads are asked for.
  bool Includes(ThreadId thread) const { return thread ? threads_[thread.index] : has_all_threads_; }
  bool Includes(ProcessId process) const { return processes_[process.index] && has_whole_processes_; }
  bool Includes(const Sample& sample) const {
    return sample.event == event_ && Holds(sample.ts) && Includes(sample.thread);
  }
  bool has_names() const { return !matching_names_.empty(); }
  // Whether each slice of the timelines counts, with the times that the model has for it.
  bool has_whole_slices() const { return !is_clipped_ && !has_names(); }
  bool Matches(StringId name) const { return matching_names_.empty() || (name && matching_names_[name.index]); }

  // Parents first. Ignores names.
  template <class Visitor>
  void ForEachSlice(TimelineId timeline, const Visitor& visit) const {
    const RowRange rows = trace_.timelines[timeline.index].rows;
    const std::vector<uint64_t> self_in_window = is_clipped_ ? SelfInWindow(rows) : std::vector<uint64_t>();
    for (size_t row = rows.first; row < rows.last; ++row) {
      if (is_windowed_ && !IsInWindow(row)) continue;
      SliceTimes times = Clip(row);
      times.self = is_clipped_ ? Int128{self_in_window[row - rows.first]} : Int128{trace_.slices.self_dur[row]};
      visit(times);
    }
  }

  // The slices whose names match, and everything under them. The visitor is told which of them are roots.
  template <class Visitor>
  void ForEachInFocus(TimelineId timeline, const Visitor& visit) const {
    const RowRange rows = trace_.timelines[timeline.index].rows;
    std::vector<bool> in_focus(rows.size());
    ForEachSlice(timeline, [&](const SliceTimes& times) {
      const SliceId parent = trace_.slices.parent[times.row];
      const bool is_root = !parent || !in_focus[parent.index - rows.first];
      if (is_root && !Matches(trace_.SliceName(times.row))) return;
      in_focus[times.row - rows.first] = true;
      visit(times, is_root);
    });
  }

  // What the trace lost within the window.
  std::vector<Caveat> WindowCaveats() const;
  // The same, and what the defaults left out.
  std::vector<Caveat> Caveats() const;

 private:
  void SelectWindow(const Filter& filter);
  void SelectThreads(const Filter& filter);
  void SelectTimelines(const Filter& filter);
  void SelectEvent(const Filter& filter, Weight weight);
  void SelectNames(const std::vector<std::string>& patterns);

  bool IsInWindow(size_t row) const;
  std::vector<uint64_t> SelfInWindow(RowRange rows) const;

  SliceTimes Clip(size_t row) const {
    const int64_t start = std::max(trace_.slices.ts[row], from_);
    return {row, start, std::max(start, std::min(trace_.SliceEnd(row), until_)), 0};
  }

  const Trace& trace_;
  int64_t from_ = kUnknownTime;
  int64_t until_ = kEndOfTime;  // Not included.
  bool is_windowed_ = false;
  bool is_clipped_ = false;  // Self times are computed here, rather than taken from the model.
  bool has_all_threads_ = true;
  bool has_whole_processes_ = true;
  std::vector<bool> processes_;
  std::vector<bool> threads_;
  std::vector<bool> matching_names_;  // By StringId. Empty if there are no patterns.
  std::vector<TimelineId> timelines_;
  bool uses_samples_ = false;
  StringId event_;
  bool is_summed_ = false;
  std::string_view unit_;
  std::vector<Caveat> left_out_;
};

// The length of a union of intervals that are added in order of their starts.
class IntervalUnion {
 public:
  void Add(int64_t start, int64_t end) {
    const int64_t from = std::max(start, covered_until_);
    covered_until_ = std::max(end, covered_until_);
    length_ += static_cast<uint64_t>(covered_until_) - static_cast<uint64_t>(from);
  }
  Int128 length() const { return length_; }

 private:
  int64_t covered_until_ = kUnknownTime;
  uint64_t length_ = 0;
};

}  // namespace assay
