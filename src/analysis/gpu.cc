#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>
#include <vector>

#include "analysis/analyses.h"
#include "analysis/caveats.h"
#include "analysis/distribution.h"
#include "analysis/gpu_kernels.h"
#include "analysis/name_totals.h"
#include "analysis/trust.h"
#include "base/run_sort.h"
#include "base/units.h"

namespace assay {
namespace {

// The work that was launched in one step, or between two.
struct Launched {
  void Add(const Trace& trace, const ClippedWork& each) {
    ++count;
    end = std::max(end, each.end);
    if (!each.work->launch) return;
    const Int128 delay = Int128{trace.slices.ts[each.work->slice.index]} - trace.slices.end(each.work->launch.index);
    delays.Add(static_cast<int64_t>(std::clamp<Int128>(delay, 0, kEndOfTime)), each.start);
  }

  uint64_t count = 0;
  int64_t end = kUnknownTime;
  Distribution delays;
};

// After `first`, which says whose they are. Text has room for the time by kind, or for that by reason.
std::vector<Field> GpuTimeFields(std::vector<Field> first, bool shows_kinds) {
  const auto duration = [](const char* key, const char* title, bool is_shown = true) {
    return Field{key, is_shown ? title : "", Style::kDuration};
  };
  first.insert(first.end(), {{"start_ns"},
                             {"end_ns"},
                             duration("span_ns", "Span", shows_kinds),
                             duration("busy_ns", "Busy", !shows_kinds),
                             duration("compute_ns", "Compute", shows_kinds),
                             duration("communication_ns", "Comm.", shows_kinds),
                             duration("hidden_communication_ns", "Hidden", shows_kinds),
                             {"hidden_share"},
                             duration("copy_ns", "Copies", shows_kinds),
                             {"exposed_communication_ns"},
                             {"exposed_copy_ns"},
                             duration("idle_ns", "Idle"),
                             duration("idle_host_ns", "For host"),
                             duration("idle_kernel_ns", "Kernel gaps", !shows_kinds),
                             duration("idle_other_ns", "Other", !shows_kinds),
                             {"idle_unknown_ns"},
                             {"count", shows_kinds ? "" : "Count", Style::kCount},
                             duration("launch_delay_p50_ns", "Delay p50"),
                             {"launch_delay_p99_ns"},
                             {"launch_delay_max_ns"}});
  return first;
}

void AddGpuTimeRow(std::vector<Value> cells, const GpuActivity& activity, TimeBounds stretch, Launched& launched,
                   Table& table) {
  const GpuTime time = activity.Within(stretch);
  const Int128 hidden = time.communication - time.exposed_communication;
  const Distribution::Figures delays = launched.delays.Summarise();
  cells.insert(cells.end(), {stretch.start, stretch.end, time.span, time.busy, time.compute, time.communication, hidden,
                             Share(hidden, time.communication), time.copy, time.exposed_communication,
                             time.exposed_copy, time.span - time.busy});
  cells.insert(cells.end(), time.idle.begin(), time.idle.end());
  cells.insert(cells.end(), {launched.count, delays.p50, delays.p99, delays.max});
  table.AddRow(cells);
}

class GpuReport {
 public:
  GpuReport(const Trace& trace, const GpuOptions& options)
      : trace_(trace), options_(options), selection_(trace, options.filter) {
    devices_.title = "Devices";
    steps_.title = "Steps, each from the end of the work before it to the end of its own";
    streams_.title = "Streams, and why each was idle";
  }

  Report Make() && {
    report_.caveats = selection_.WindowCaveats();
    FindSteps();
    std::vector<ClippedWork> work = SelectWork();
    ForEachRun(work, &GpuWork::stream, [&](std::span<const ClippedWork> run) { AddStream(run); });
    RunSort<ClippedWork>(work, [&](const ClippedWork& a, const ClippedWork& b) {
      return a.work->device != b.work->device ? IsDeviceBefore(a.work->device, b.work->device) : a.start < b.start;
    });
    ForEachRun(work, &GpuWork::device, [&](std::span<const ClippedWork> run) { AddDevice(run); });
    NoteLimits(work);
    LimitRows(step_rows_, options_.limit, steps_);
    LimitRows(stream_rows_, options_.limit, streams_);
    for (Table* const table : {&devices_, &steps_, &streams_}) report_.tables.push_back(std::move(*table));
    AddKernels(selection_, work, options_.limit, report_);
    AddWarnings(trace_.gpu.findings, report_);
    return std::move(report_);
  }

 private:
  struct Steps {
    std::vector<SliceId> slices;
    std::vector<int64_t> bounds;  // The start and the end of each.
  };

  template <class Member, class Visitor>
  static void ForEachRun(std::span<const ClippedWork> work, Member GpuWork::*member, const Visitor& visit) {
    for (auto first = work.begin(); first != work.end();) {
      const auto last = std::find_if(
          first, work.end(), [&](const ClippedWork& each) { return each.work->*member != first->work->*member; });
      visit({std::exchange(first, last), last});
    }
  }

  bool IsDeviceBefore(uint32_t a, uint32_t b) const {
    return std::pair(trace_.gpu.devices[a].number, a) < std::pair(trace_.gpu.devices[b].number, b);
  }

  bool HasRoom(size_t& rows) const { return rows++ < options_.limit || options_.limit == 0; }

  std::vector<ClippedWork> SelectWork() const {
    const TimeBounds window = selection_.window();
    std::vector<ClippedWork> selected;
    for (const GpuWork& work : trace_.gpu.work) {
      const int64_t start = std::max(trace_.slices.ts[work.slice.index], window.start);
      const int64_t end = std::min(trace_.slices.end(work.slice.index), window.end);
      if (selection_.Includes(work.stream) && (start < end || selection_.Holds(trace_.slices.ts[work.slice.index])))
        selected.push_back({&work, start, end});
    }
    return selected;
  }

  StringId InputOf(ProcessId process) const { return process ? trace_.processes[process.index].input : StringId{}; }

  // One that starts inside another of its input is a part of that.
  void FindSteps() {
    const std::vector<std::string>& patterns = options_.steps.empty() ? trace_.gpu.step_names : options_.steps;
    if (patterns.empty()) return;
    const Selection named(trace_, {.names = patterns});
    const Slices& slices = trace_.slices;
    std::vector<SliceId> found;
    for (size_t row = 0; row < slices.size(); ++row) {
      if (named.Matches(trace_.SliceName(row)) && slices.dur[row] != 0 && !trace_.IsOverlay(row))
        found.push_back(SliceId::At(row));
    }
    std::ranges::stable_sort(found, {}, [&](SliceId slice) { return slices.ts[slice.index]; });
    for (const SliceId slice : found) {
      Steps& steps = steps_by_input_[InputOf(trace_.TimelineOf(slices.track[slice.index]).process)];
      if (!steps.bounds.empty() && slices.ts[slice.index] < steps.bounds.back()) continue;
      has_steps_ = true;
      steps.slices.push_back(slice);
      steps.bounds.insert(steps.bounds.end(), {slices.ts[slice.index], slices.end(slice.index)});
    }
  }

  Value InputCell(const GpuDevice& device) const {
    const StringId input = InputOf(device.process);
    return input ? Value(trace_.dictionary[input]) : Value();
  }

  // After the columns that name the device.
  std::vector<Field> FieldsWith(std::initializer_list<Field> own, bool shows_kinds) const {
    std::vector<Field> fields = {{"input", trace_.source.inputs.empty() ? "" : "Input", Style::kName},
                                 {"device", "GPU", Style::kText}};
    fields.insert(fields.end(), own);
    return GpuTimeFields(std::move(fields), shows_kinds);
  }

  void AddStream(std::span<const ClippedWork> work) {
    if (!HasRoom(stream_rows_)) return;
    Launched launched;
    for (const ClippedWork& each : work) launched.Add(trace_, each);
    const GpuWork& first = *work.front().work;
    const GpuActivity activity(trace_, work);
    const GpuDevice& device = trace_.gpu.devices[first.device];
    AddGpuTimeRow({InputCell(device), OrNull(device.number), trace_.Describe(first.stream)}, activity,
                  activity.bounds(), launched, streams_);
  }

  void AddDevice(std::span<const ClippedWork> work) {
    const GpuDevice& device = trace_.gpu.devices[work.front().work->device];
    const Value number = OrNull(device.number);
    const Steps& steps = steps_by_input_[InputOf(device.process)];
    Launched all;
    std::map<size_t, Launched> periods;  // The odd ones are steps.
    for (const ClippedWork& each : work) {
      all.Add(trace_, each);
      periods[std::ranges::upper_bound(steps.bounds, each.work->queued) - steps.bounds.begin()].Add(trace_, each);
    }
    const GpuActivity activity(trace_, work);
    AddGpuTimeRow({InputCell(device), number, trace_.Describe(device.process)}, activity, activity.bounds(), all,
                  devices_);
    if (devices_.size() <= kDevicesInOverview) Introduce(device, activity.Within(activity.bounds()));

    TimeBounds stretch = {activity.bounds().start, activity.bounds().start};
    for (auto& [period, launched] : periods) {
      stretch = {stretch.end, std::max(stretch.end, launched.end)};
      const SliceId step = period % 2 == 1 ? steps.slices[period / 2] : SliceId{};
      const Value name = step ? NameCell(trace_, trace_.SliceName(step.index)) : Value();
      const Value label = step ? name : Value(steps.slices.empty() ? "whole trace" : "outside the steps");
      if (HasRoom(step_rows_))
        AddGpuTimeRow({InputCell(device), number, name, label}, activity, stretch, launched, steps_);
    }
  }

  void Introduce(const GpuDevice& device, const GpuTime& time) {
    if (time.span == 0) return;
    const auto percent = [](Int128 part, Int128 whole) { return 100 * std::get<double>(Share(part, whole)); };
    std::string text =
        fmt::format("{:.1f}% compute + {:.1f}% exposed communication + {:.1f}% exposed copies + {:.1f}% idle",
                    percent(time.compute, time.span), percent(time.exposed_communication, time.span),
                    percent(time.exposed_copy, time.span), percent(time.span - time.busy, time.span));
    report_.overview.push_back({device.number ? fmt::format("GPU {}", *device.number) : "GPU",
                                std::string(trace_.dictionary[InputOf(device.process)]), std::move(text)});
    if (time.communication > 0) {
      const double hidden = percent(time.communication - time.exposed_communication, time.communication);
      report_.overview.push_back({.text = fmt::format("compute hides {:.1f}% of the communication", hidden)});
    }
    constexpr auto kReasons =
        std::to_array<std::string_view>({"waiting for the host", "in gaps between kernels",
                                         "waiting for something else", "with no launch to tell why"});
    std::vector<std::string> reasons;
    for (size_t reason = 0; reason < kReasons.size(); ++reason) {
      if (time.idle.at(reason) > 0)
        reasons.push_back(fmt::format("{} {}", FormatDuration(time.idle.at(reason)), kReasons.at(reason)));
    }
    if (!reasons.empty()) report_.overview.push_back({.text = fmt::format("idle {}", fmt::join(reasons, ", "))});
  }

  void NoteLimits(std::span<const ClippedWork> work) {
    const auto note = [&](std::string text) { report_.caveats.push_back({Caveat::Kind::kScope, std::move(text)}); };
    const auto unlaunched = std::ranges::count_if(work, [](const ClippedWork& each) { return !each.work->launch; });
    report_.facts.AddCell("count", work.size());
    report_.facts.AddCell("without_launch", unlaunched);
    report_.facts.AddCell("launches_without_kernel", trace_.gpu.findings.Count(Code::kLaunchWithoutKernel));
    if (work.empty()) {
      return MarkUnmeasurable(
          trace_.gpu.work.empty()
              ? "the trace has no kernels or copies; PyTorch records them with ProfilerActivity.CUDA"
              : "no kernels or copies match the filters",
          report_);
    }
    if (!has_steps_) note("no slices mark steps (see --step)");
    if (unlaunched > 0) {
      note(fmt::format("the trace lacks the launch of {} of {}, which have no delay or operator",
                       FormatCount(unlaunched), Counted(work.size(), "kernel or copy", "kernels and copies")));
    }
  }

  static constexpr size_t kDevicesInOverview = 8;

  const Trace& trace_;
  const GpuOptions& options_;
  Selection selection_;
  std::map<StringId, Steps> steps_by_input_;
  bool has_steps_ = false;
  Report report_;
  Table devices_{"devices", FieldsWith({{"process"}}, true)};
  Table steps_{"rows", FieldsWith({{"step"}, {"label", "Step", Style::kName}}, true)};
  Table streams_{"streams", FieldsWith({{"stream", "Stream", Style::kName}}, false)};
  size_t step_rows_ = 0;
  size_t stream_rows_ = 0;
};

}  // namespace

Report GpuBreakdown(const Trace& trace, const GpuOptions& options) { return GpuReport(trace, options).Make(); }

}  // namespace assay
