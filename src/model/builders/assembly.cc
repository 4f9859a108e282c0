#include "model/builders/assembly.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "assay/error.h"
#include "base/run_sort.h"
#include "model/builders/derived.h"
#include "model/builders/flows.h"
#include "model/builders/timeline_rows.h"

namespace assay {
namespace {

class Assembler {
 public:
  Assembler(RunsByTimeline events, const Workers& workers, Trace& trace, DetailSources& details)
      : events_(std::move(events)), workers_(workers), trace_(trace), details_(details), outcomes_(workers.size()) {}

  void Assemble(const AssemblyOptions& options) {
    AllocateRows();
    const std::vector<uint32_t> order = LargestFirst(trace_.timelines);
    workers_.ForEach(order.size(), [&](size_t task, size_t worker) {
      const TimelineId id = {order[task]};
      if (trace_.timelines[id.index].kind == TimelineKind::kCounter) {
        BuildCounter(id, outcomes_[worker]);
      } else {
        PairAndBind(id, outcomes_[worker]);
      }
    });
    // Freeing the events before making the other half of the columns takes a quarter off the peak of memory.
    events_ = {};
    Slices& slices = trace_.slices;
    slices.self_dur = Column<int64_t>(slices.size());
    slices.parent = Column<SliceId>(slices.size());
    slices.track = Column<TrackId>(slices.size());
    slices.depth = Column<uint32_t>(slices.size());
    Nesting nesting;
    Findings loose_ends;
    workers_.Both([&] { CollectFlows(loose_ends); },
                  [&] {
                    nesting =
                        NestTimelines(trace_, options.are_spans_checked ? std::span<uint64_t>() : origins_, workers_);
                  });
    trace_.ledger.findings.Take(loose_ends);
    if (trace_.has_details || options.keeps_origins) trace_.slice_details.byte_offset = std::move(origins_);

    for (Outcome& outcome : outcomes_) {
      trace_.ledger.Take(outcome.ledger);
      trace_.bounds.Include(outcome.bounds);
    }
    trace_.bounds.Include(nesting.bounds);
    if (nesting.has_zeros && !options.zero_is_unknown) trace_.bounds.Include({0, 0});
    ExtendOpenSlices(nesting.open, trace_);
    CollectSteps();
  }

 private:
  // What one worker has found. On cache lines of its own.
  struct alignas(128) Outcome {
    Ledger ledger;
    TimeBounds bounds;
    std::vector<PairedStep> steps;
  };

  void AllocateRows() {
    size_t slices = 0;
    size_t counters = 0;
    flow_bounds_ = {0};
    for (size_t index = 0; index < trace_.timelines.size(); ++index) {
      size_t rows = 0;
      size_t flows = 0;
      for (const Run& run : events_.Of(index)) {
        rows += run.spans.size() + run.begins + run.counters.size();
        flows += run.flows.size();
      }
      Timeline& timeline = trace_.timelines[index];
      size_t& used = timeline.kind == TimelineKind::kCounter ? counters : slices;
      timeline.rows = {used, used + rows};
      used += rows;
      flow_bounds_.push_back(flow_bounds_.back() + flows);
    }
    if (slices + counters + flow_bounds_.back() > kMostRows) {
      throw Error(fmt::format("the trace has over {} events, the limit", kMostRows));
    }
    trace_.slices = {.ts = Column<int64_t>(slices), .dur = Column<int64_t>(slices), .label = Column<LabelId>(slices)};
    trace_.counters = Column<CounterValue>(counters);
    flow_points_ = Column<BoundFlowPoint>(flow_bounds_.back());
    origins_ = Column<uint64_t>(slices);
    if (trace_.has_details) details_.slice_ends = Column<uint64_t>(slices);
  }

  void BuildCounter(TimelineId id, Outcome& outcome) {
    const RowRange range = trace_.timelines[id.index].rows;
    const std::span<CounterValue> values(trace_.counters.begin() + range.first, range.size());
    auto next = values.begin();
    for (const Run& run : events_.Of(id.index)) {
      for (const CounterPoint& point : run.counters) *next++ = {point.ts, point.value, {id.index}};
    }
    RunSort(values, [](const CounterValue& a, const CounterValue& b) { return a.ts < b.ts; });
    if (!values.empty()) outcome.bounds.Include({values.front().ts, values.back().ts});
  }

  TimelineRows RowsOf(TimelineId id, Outcome& outcome) {
    const RowRange range = trace_.timelines[id.index].rows;
    return {trace_, id, trace_.slices, outcome.ledger, {origins_.begin() + range.first, range.size()}};
  }

  void PairAndBind(TimelineId id, Outcome& outcome) {
    const std::span<const Run> runs = events_.Of(id.index);
    const std::span<BoundFlowPoint> flow_points(flow_points_.begin() + flow_bounds_[id.index],
                                                flow_points_.begin() + flow_bounds_[id.index + 1]);
    TimelineRows rows = RowsOf(id, outcome);
    Column<uint64_t> end_origins;
    const bool has_marks = std::any_of(runs.begin(), runs.end(), [](const Run& run) { return !run.marks.empty(); });
    if (trace_.has_details) {
      rows.end_origins = {details_.slice_ends.begin() + rows.range().first, rows.range().size()};
    } else if (has_marks && !flow_points.empty()) {  // An end may carry a flow.
      rows.end_origins = end_origins = Column<uint64_t>(rows.range().size());
    }

    std::vector<PairedStep> steps = PairSlices(runs, rows);
    BindFlowPoints(runs, rows, flow_points);
    if (steps.empty()) return;
    const auto slices_by_origin = rows.SlicesByOrigin();
    for (PairedStep& paired : steps) paired.step.slice = slices_by_origin.at(paired.begin_origin);
    outcome.steps.insert(outcome.steps.end(), steps.begin(), steps.end());
  }

  void CollectSteps() {
    std::vector<PairedStep> steps;
    for (const Outcome& outcome : outcomes_) steps.insert(steps.end(), outcome.steps.begin(), outcome.steps.end());
    RunSort<PairedStep>(steps, [](const PairedStep& a, const PairedStep& b) { return a.step.slice < b.step.slice; });
    for (const PairedStep& paired : steps) {
      trace_.steps.push_back(paired.step);
      if (trace_.has_details) details_.steps.push_back({paired.origin, kNoOrigin});
    }
  }

  void CollectFlows(Findings& findings) {
    constexpr size_t kPointsPerTask = 16384;
    LinkFlowPoints(flow_points_, trace_.dictionary, workers_, findings);
    std::vector<size_t> first_rows(flow_points_.size() / kPointsPerTask + 2);
    workers_.ForEachRange(flow_points_.size(), kPointsPerTask, [&](size_t first, size_t last, size_t /*worker*/) {
      const auto is_linked = [](const BoundFlowPoint& point) { return static_cast<bool>(point.source); };
      first_rows[first / kPointsPerTask + 1] =
          static_cast<size_t>(std::count_if(flow_points_.begin() + first, flow_points_.begin() + last, is_linked));
    });
    std::inclusive_scan(first_rows.begin(), first_rows.end(), first_rows.begin());
    trace_.flows = Column<Flow>(first_rows.back());
    if (trace_.has_details) details_.flows.resize(trace_.flows.size());
    workers_.ForEachRange(flow_points_.size(), kPointsPerTask, [&](size_t first, size_t last, size_t /*worker*/) {
      WriteFlows({flow_points_.begin() + first, last - first}, first_rows[first / kPointsPerTask]);
    });
  }

  void WriteFlows(std::span<const BoundFlowPoint> points, size_t row) {
    // A point that is part of a slice's record has no arguments of its own.
    const auto own_record = [](const BoundFlowPoint& point) {
      return point.binding == FlowPoint::Binding::kOwnSlice ? kNoOrigin : point.origin;
    };
    for (const BoundFlowPoint& point : points) {
      if (!point.source) continue;
      const BoundFlowPoint& source = flow_points_[point.source.index];
      if (trace_.has_details) details_.flows[row] = {own_record(source), own_record(point)};
      trace_.flows[row++] = {source.slice, point.slice, source.ts, point.ts, point.label};
    }
  }

  RunsByTimeline events_;
  const Workers& workers_;
  Trace& trace_;
  DetailSources& details_;
  std::vector<Outcome> outcomes_;
  Column<uint64_t> origins_;         // For each slice.
  std::vector<size_t> flow_bounds_;  // Into the points: for each timeline, and one more.
  Column<BoundFlowPoint> flow_points_;
};

}  // namespace

void AssembleTimelines(RunsByTimeline events, const AssemblyOptions& options, const Workers& workers, Trace& trace,
                       DetailSources& details) {
  Assembler(std::move(events), workers, trace, details).Assemble(options);
}

}  // namespace assay
