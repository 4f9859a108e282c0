#include "analysis/cut.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <vector>

#include "analysis/caveats.h"
#include "analysis/selection.h"
#include "base/text.h"
#include "base/units.h"
#include "model/combine/combine.h"

namespace assay {
namespace {

using schema::TableId;

// A cut is no sum, so nothing would count twice.
Filter WithAllTracks(Filter filter) {
  if (filter.tracks == Tracks::kAuto) filter.tracks = Tracks::kAll;
  return filter;
}

// Decides on each row. Those whose owner or time is left out need no decision.
class CutPlan {
 public:
  CutPlan(const Trace& trace, const Filter& filter)
      : trace_(trace),
        selection_(trace, WithAllTracks(filter)),
        processes_(trace.processes.size()),
        timelines_(trace.timelines.size()),
        slices_(trace.slices.size()),
        samples_(trace.samples.size()),
        callsites_(trace.callsites.size()),
        frames_(trace.frames.size()),
        spe_records_(trace.spe_records.size()) {
    PickProcesses();
    if (!filter.samples && !filter.event) PickSlices();
    PickCounters();
    PickSamples(filter.event.has_value());
  }

  const Selection& selection() const { return selection_; }
  uint64_t clipped() const { return clipped_; }

  bool Keeps(TableId table, size_t row) const {
    switch (table) {
      case TableId::kProcess: return processes_[row];
      case TableId::kThread: return selection_.Includes(ThreadId::At(row));
      case TableId::kTimeline: return timelines_[row];
      case TableId::kSlice: return slices_[row];
      case TableId::kFlow: return Holds(trace_.flows[row]);
      case TableId::kImpliedFlow: return Holds(trace_.implied_flows[row]);
      case TableId::kFrame: return frames_[row];
      case TableId::kCallsite: return callsites_[row];
      case TableId::kSpeRecord: return spe_records_[row];
      case TableId::kSample: return samples_[row];
      case TableId::kLog: return Includes(trace_.log[row].thread, trace_.log[row].channel);
      case TableId::kFtraceEvent: return Includes(trace_.ftrace_events[row].thread, trace_.ftrace_events[row].name);
      case TableId::kDraw:
      case TableId::kSched:
      case TableId::kThreadState:
      case TableId::kInstance:
      case TableId::kPartialInstance:
      case TableId::kKernelEvent:
      case TableId::kLockHold: return !selection_.has_names();
      case TableId::kLoss: return Overlaps(trace_.ledger.losses[row], selection_.from(), selection_.until());
      default: return true;
    }
  }

 private:
  bool Includes(ThreadId thread, StringId name) const {
    return selection_.Includes(thread) && selection_.Matches(name);
  }

  bool Holds(const Flow& flow) const {
    return std::min(flow.from_ts, flow.to_ts) >= selection_.from() &&
           std::max(flow.from_ts, flow.to_ts) <= selection_.until();
  }

  void PickProcesses() {
    for (size_t row = 0; row < processes_.size(); ++row) processes_[row] = selection_.Includes(ProcessId::At(row));
    for (size_t row = 0; row < trace_.threads.size(); ++row) {
      if (selection_.Includes(ThreadId::At(row))) processes_[trace_.threads[row].process.index] = true;
    }
  }

  void PickSlices() {
    for (const TimelineId timeline : selection_.timelines()) {
      selection_.ForEachInFocus(timeline, [&](const SliceTimes& times, bool /*is_root*/) {
        slices_[times.row] = true;
        timelines_[timeline.index] = true;
        const bool is_open = trace_.slices.dur[times.row] == kOpenDuration;
        if (times.start != trace_.slices.ts[times.row] || (!is_open && times.end != trace_.slices.end(times.row)))
          ++clipped_;
      });
    }
  }

  void PickCounters() {
    for (size_t index = 0; index < timelines_.size(); ++index) {
      const Timeline& timeline = trace_.timelines[index];
      if (timeline.kind != TimelineKind::kCounter || !selection_.Matches(timeline.name)) continue;
      const bool is_owned = timeline.process && !timeline.thread ? selection_.Includes(timeline.process)
                                                                 : selection_.Includes(timeline.thread);
      const CounterValue* const values = trace_.counters.begin();
      timelines_[index] = is_owned && std::any_of(values + timeline.rows.first, values + timeline.rows.last,
                                                  [&](const CounterValue& each) { return selection_.Holds(each.ts); });
    }
  }

  void PickSamples(bool has_one_kind) {
    std::vector<bool> is_named(callsites_.size());
    for (size_t row = 0; row < is_named.size(); ++row) {
      const auto& [parent, frame, depth] = trace_.callsites[row];
      is_named[row] = (parent && is_named[parent.index]) || selection_.Matches(trace_.frames[frame.index].name);
    }
    for (size_t row = 0; row < samples_.size(); ++row) {
      const Sample& sample = trace_.samples[row];
      if (!selection_.Holds(sample.ts) || !selection_.Includes(sample.thread) ||
          (has_one_kind && sample.event != selection_.event()))
        continue;
      samples_[row] = !selection_.has_names() || (sample.callsite && is_named[sample.callsite.index]) ||
                      (sample.slice && slices_[sample.slice.index]);
      if (samples_[row] && sample.callsite) callsites_[sample.callsite.index] = true;
      if (samples_[row] && sample.spe) spe_records_[sample.spe.index] = true;
    }
    for (size_t row = callsites_.size(); row-- > 0;) {
      if (!callsites_[row]) continue;
      const auto& [parent, frame, depth] = trace_.callsites[row];
      frames_[frame.index] = true;
      if (parent) callsites_[parent.index] = true;
    }
  }

  const Trace& trace_;
  Selection selection_;
  std::vector<bool> processes_;
  std::vector<bool> timelines_;
  std::vector<bool> slices_;
  std::vector<bool> samples_;
  std::vector<bool> callsites_;
  std::vector<bool> frames_;
  std::vector<bool> spe_records_;
  uint64_t clipped_ = 0;
};

// As the options that would make it.
std::string DescribeCut(const Filter& filter, const CutPlan& plan) {
  std::vector<std::string> options;
  if (filter.from) options.push_back(fmt::format("--from {}", plan.selection().from()));
  if (filter.until) options.push_back(fmt::format("--until {}", plan.selection().until()));
  for (const auto& [flag, patterns] : {std::pair("--process", &filter.processes),
                                       std::pair("--thread", &filter.threads), std::pair("--name", &filter.names)}) {
    for (const std::string& pattern : *patterns) options.push_back(fmt::format("{} {}", flag, ShellWord(pattern)));
  }
  if (filter.tracks == Tracks::kThreads) options.emplace_back("--tracks threads");
  if (filter.tracks == Tracks::kAsync) options.emplace_back("--tracks async");
  if (filter.event) options.push_back("--event " + ShellWord(*filter.event));
  if (filter.samples) options.emplace_back("--samples");
  const std::string clipped =
      plan.clipped() > 0 ? fmt::format(", with {} shortened to the window", Counted(plan.clipped(), "slice")) : "";
  return fmt::format("{}{}", fmt::join(options, " "), clipped);
}

}  // namespace

bool Cuts(const Filter& filter) {
  return filter.from || filter.until || !filter.processes.empty() || !filter.threads.empty() || !filter.names.empty() ||
         filter.tracks == Tracks::kThreads || filter.tracks == Tracks::kAsync || filter.samples || filter.event;
}

Trace Cut(const Trace& trace, const Filter& filter, const Workers& workers) {
  const CutPlan plan(trace, filter);
  const TracePart part = {.trace = &trace,
                          .arguments = {std::shared_ptr<void>(), &trace.arguments},
                          .from = plan.selection().from(),
                          .until = plan.selection().until(),
                          .keeps = [&](TableId table, size_t row) { return plan.Keeps(table, row); }};
  Trace cut = Combine({&part, 1}, workers);
  cut.source = trace.source;
  cut.source.cuts.push_back(DescribeCut(filter, plan));
  cut.clock_offset_ns = trace.clock_offset_ns;
  cut.clocks = trace.clocks;
  return cut;
}

}  // namespace assay
