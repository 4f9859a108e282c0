#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <array>
#include <functional>
#include <iterator>
#include <utility>

#include "analysis/analyses.h"
#include "analysis/caveats.h"
#include "analysis/name_totals.h"
#include "analysis/sched_parts.h"
#include "base/text.h"
#include "base/units.h"

namespace assay {
namespace {

Table CpuTable(const CpuTime& time) {
  const bool is_shown = time.cpus.size() > 1;
  Table table("cpus", {{"cpu", is_shown ? "CPU" : "", Style::kCount},
                       {"known_ns", is_shown ? "Known" : "", Style::kDuration},
                       {"busy_ns", is_shown ? "Busy" : "", Style::kDuration},
                       {"load", is_shown ? "Load" : "", Style::kShare},
                       {"switches", is_shown ? "Switches" : "", Style::kCount}});
  table.title = "CPUs";
  for (const auto& [cpu, each] : time.cpus)
    table.AddRow({CpuCell(cpu), each.known, each.busy, Share(each.busy, each.known), each.switches});
  return table;
}

void AddLoad(const SchedScope& scope, const CpuTime& time, Report& report) {
  const Trace& trace = scope.trace;
  CpuTime::OfCpu all;
  for (const auto& [cpu, each] : time.cpus)
    all = {all.known + each.known, all.busy + each.busy, all.switches + each.switches};
  const TimeBounds window = scope.selection.window();
  const Value load = Share(all.busy, all.known);
  report.facts.AddCell("start_ns", window.empty() ? Value() : Value(window.start));
  report.facts.AddCell("end_ns", window.empty() ? Value() : Value(window.end));
  report.facts.AddCell("known_ns", time.known);
  report.facts.AddCell("switches", all.switches);
  report.facts.AddCell("load", load);
  if (time.cpus.empty()) return;

  const bool has_cpus = static_cast<bool>(time.cpus.begin()->first);
  report.overview.push_back({.label = "Covers",
                             .text = fmt::format("{}{} · {}", trace.FormatTime(time.known),
                                                 has_cpus ? " on " + Counted(time.cpus.size(), "CPU") : "",
                                                 Counted(all.switches, "switch", "switches"))});
  if (const auto* const share = std::get_if<double>(&load))
    report.overview.push_back({"Load", fmt::format("{:.1f}%", 100 * *share), has_cpus ? "" : "of one CPU"});
}

// A starved task has no row to be noticed by.
void NoteIdleTasks(const SchedScope& scope, const CpuTime& time, Report& report) {
  constexpr size_t kMostNames = 8;
  std::vector<std::string> names;
  size_t count = 0;
  for (const KernelObject& object : scope.trace.kernel.objects) {
    const ThreadId thread = object.thread;
    if (object.kind != ObjectKind::kTask || !thread || !scope.selection.Includes(thread)) continue;
    if (!time.threads[thread.index].has_run && count++ < kMostNames) names.push_back(TaskName(scope.trace, thread));
  }
  if (count == 0) return;
  report.overview.push_back(
      {.label = "Did not run",
       .text = fmt::format("{}{}", fmt::join(names, ", "),
                           count > names.size() ? fmt::format(" and {} more", count - names.size()) : "")});
}

std::vector<bool> SelectObjects(const Trace& trace, const std::vector<std::string>& patterns) {
  std::vector<bool> selected(trace.kernel.objects.size(), true);
  for (size_t index = 0; index < selected.size() && !patterns.empty(); ++index)
    selected[index] = MatchesAny(patterns, trace.Describe(ObjectId::At(index)));
  return selected;
}

}  // namespace

TaskGroups::TaskGroups(const Trace& trace, bool by_thread) {
  absl::flat_hash_map<std::pair<std::string, ThreadRole>, uint32_t> known;
  for (size_t index = 0; index < trace.threads.size(); ++index) {
    const ThreadId thread = ThreadId::At(index);
    std::string name = by_thread ? trace.Describe(thread) : TaskName(trace, thread);
    const auto next = static_cast<uint32_t>(names.size());
    of_thread.push_back(by_thread ? next : known.try_emplace({name, trace.threads[index].role}, next).first->second);
    if (of_thread.back() == next) names.push_back(std::move(name));
  }
}

Report Sched(const Trace& trace, const SchedOptions& options, const Workers& workers) {
  const Selection selection(trace, options.filter);
  const SchedScope scope = {trace, selection, TaskGroups(trace, options.by_thread),
                            SelectObjects(trace, options.filter.names), options.limit};
  Report report = {.caveats = selection.WindowCaveats()};
  std::ranges::copy(SchedulingCaveats(trace), std::back_inserter(report.caveats));
  report.facts.AddCell("time_unit", TimeUnit(trace));

  // Each is a pass over rows of its own. The longest come first.
  std::vector<TaskTiming> timings;
  Report resources;
  Report blocking;
  CpuTime time;
  const auto passes = std::to_array<std::function<void()>>({
      [&] { timings = TimeTasks(scope); },
      [&] { AddResources(scope, resources); },
      [&] { AddBlocking(scope, blocking); },
      [&] { time = SumCpuTime(selection); },
  });
  workers.ForEach(passes.size(), [&](size_t pass, size_t /*worker*/) { passes.at(pass)(); });

  AddLoad(scope, time, report);
  std::vector<Table> tasks = TaskTables(scope, time, timings, report);
  if (tasks.front().size() == 0) {
    MarkUnmeasurable(trace.sched.empty() ? "the trace has no context switches; perf records them with "
                                           "--switch-events, or as 'perf sched record'"
                                         : "no thread that matches the filters ran",
                     report);
  }
  report.tables.push_back(std::move(tasks.front()));
  report.tables.push_back(CpuTable(time));
  AddInversions(scope, report);
  NoteIdleTasks(scope, time, report);
  std::move(tasks.begin() + 1, tasks.end(), std::back_inserter(report.tables));
  for (Report* const part : {&blocking, &resources}) {
    std::ranges::move(part->tables, std::back_inserter(report.tables));
    std::ranges::move(part->caveats, std::back_inserter(report.caveats));
  }
  return report;
}

}  // namespace assay
