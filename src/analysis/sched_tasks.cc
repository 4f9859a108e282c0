#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include "analysis/distribution.h"
#include "analysis/name_totals.h"
#include "analysis/sched_parts.h"
#include "base/units.h"

namespace assay {
namespace {

using Measure = TaskTiming::Measure;
using enum TaskTiming::Measure;
using Measures = std::array<Distribution, kMeasures>;

struct MeasureInfo {
  std::string_view prefix;
  std::string_view title;  // Of its table for people, if it has one.
};
constexpr std::array<MeasureInfo, kMeasures> kMeasureInfo = {{
    {"execution_", "Execution time: on a CPU, for each instance"},
    {"response_", "Response time: from ready to done"},
    {"startup_", "Start-up time: from ready to running"},
    {"period_", "Period: from ready to ready"},
    {"start_period_", ""},
}};

struct Task {
  uint32_t group = 0;
  ThreadId first;  // Of the threads that ran.
  uint64_t threads = 0;
  int16_t priority = kUnknownPriority;
  Int128 running = 0;
  uint64_t switch_ins = 0;
};

void AddRunning(const SchedScope& scope, const CpuTime& time, std::vector<Task>& tasks) {
  for (size_t index = 0; index < time.threads.size(); ++index) {
    if (!time.threads[index].has_run) continue;
    Task& task = tasks[scope.groups.of_thread[index]];
    const int16_t priority = scope.trace.threads[index].priority;
    task.group = scope.groups.of_thread[index];
    task.priority = task.threads == 0 || priority == task.priority ? priority : kUnknownPriority;
    if (task.threads++ == 0) task.first = ThreadId::At(index);
    task.running += time.threads[index].running;
    task.switch_ins += time.threads[index].switch_ins;
  }
}

void MeasureInstance(const Instance& instance, const Instance* previous, Measures& measures) {
  const int64_t released = instance.released();
  measures[kExecution].Add(instance.execution, released);
  measures[kResponse].Add(instance.end - released, released);
  if (const std::optional<int64_t> startup = instance.startup()) measures[kStartup].Add(*startup, released);
  if (previous == nullptr || instance.follows == 0) return;
  measures[kPeriod].Add(released - previous->released(), previous->released());
  measures[kStartPeriod].Add(instance.start - previous->start, previous->start);
}

// Growing a vector of millions costs as much as filling it.
std::vector<Measures> ReserveMeasures(const SchedScope& scope) {
  std::vector<size_t> counts(scope.groups.names.size());
  for (const Instance& instance : scope.trace.instances) ++counts[scope.groups.of_thread[instance.thread.index]];
  std::vector<Measures> measures(counts.size());
  for (size_t group = 0; group < counts.size(); ++group) {
    for (Distribution& each : measures[group]) each.Reserve(counts[group]);
  }
  return measures;
}

Table MainTable() {
  std::vector<Field> fields = {{"name", "Task", Style::kName},
                               {"running_ns", "Running", Style::kDuration},
                               {"share", "Share", Style::kShare},
                               {"switch_ins", "Switch-ins", Style::kCount},
                               {"instances", "Instances", Style::kCount},
                               {"left_out", "Left out", Style::kCount},
                               {"priority", "Priority", Style::kCount},
                               {"kind", "Kind", Style::kText},
                               {"threads"}};
  for (const MeasureInfo& info : kMeasureInfo) AppendFields(fields, info.prefix, false);
  fields.insert(fields.end(), {{"jitter_ns"}, {"start_jitter_ns"}});
  Table table("rows", std::move(fields));
  table.title = "CPU time";
  return table;
}

Table TimingTable(Measure measure) {
  std::vector<Field> fields = {{"name", "Task", Style::kName}};
  AppendFields(fields, "", true);
  if (measure == kPeriod) {
    fields.insert(fields.end(), {{"jitter", "Jitter", Style::kDuration}, {"start", "Start jitter", Style::kDuration}});
  }
  Table table("", std::move(fields));
  table.title = kMeasureInfo[measure].title;
  return table;
}

// The idle task has no jobs.
uint64_t LeftOut(const SchedScope& scope, const Task& task, const TaskTiming& timing) {
  return scope.trace.threads[task.first.index].role == ThreadRole::kIdle ? 0 : timing.left_out;
}

void AddRows(const SchedScope& scope, const CpuTime& time, const Task& task, const TaskTiming& timing,
             std::vector<Table>& tables) {
  const std::string_view name = scope.groups.names[task.group];
  const ThreadRole role = scope.trace.threads[task.first.index].role;
  std::vector<Value> cells = {name,
                              task.running,
                              Share(task.running, time.known),
                              task.switch_ins,
                              timing.instances,
                              LeftOut(scope, task, timing),
                              OrNull(KnownPriority(task.priority)),
                              RoleName(role),
                              task.threads};
  const auto& figures = timing.figures;
  for (const Distribution::Figures& each : figures) AppendCells(cells, each);
  const std::array jitters = {figures[kPeriod].spread, figures[kStartPeriod].spread};
  cells.insert(cells.end(), jitters.begin(), jitters.end());
  tables.front().AddRow(cells);

  for (size_t measure = 0; measure <= kPeriod; ++measure) {
    if (std::holds_alternative<std::monostate>(figures[measure].max)) continue;
    cells = {name};
    AppendCells(cells, figures[measure]);
    if (measure == kPeriod) cells.insert(cells.end(), jitters.begin(), jitters.end());
    tables[1 + measure].AddRow(cells);
  }
}

}  // namespace

std::vector<TaskTiming> TimeTasks(const SchedScope& scope) {
  const Selection& selection = scope.selection;
  const TimeBounds window = selection.window();
  std::vector<Measures> measures = ReserveMeasures(scope);
  std::vector<TaskTiming> timings(measures.size());
  std::vector<const Instance*> previous(scope.trace.threads.size());
  for (const Instance& instance : scope.trace.instances) {
    if (!selection.Includes(instance.thread)) continue;
    const uint32_t group = scope.groups.of_thread[instance.thread.index];
    if (selection.Holds(instance.released()) && instance.end <= window.end) {
      MeasureInstance(instance, std::exchange(previous[instance.thread.index], &instance), measures[group]);
    } else if (instance.released() < window.end && instance.end > window.start) {
      ++timings[group].left_out;
    }
  }
  for (const auto& [ts, thread] : scope.trace.partial_instances) {
    if (selection.Includes(thread) && selection.Holds(ts)) ++timings[scope.groups.of_thread[thread.index]].left_out;
  }
  for (size_t group = 0; group < timings.size(); ++group) {
    timings[group].instances = measures[group][kExecution].count();
    std::ranges::transform(measures[group], timings[group].figures.begin(), &Distribution::Summarise);
  }
  return timings;
}

std::vector<Table> TaskTables(const SchedScope& scope, const CpuTime& time, const std::vector<TaskTiming>& timings,
                              Report& report) {
  std::vector<Task> tasks(scope.groups.names.size());
  AddRunning(scope, time, tasks);
  std::erase_if(tasks, [](const Task& task) { return task.threads == 0; });
  std::ranges::stable_sort(tasks, [&](const Task& a, const Task& b) {
    return std::tie(b.running, scope.groups.names[a.group]) < std::tie(a.running, scope.groups.names[b.group]);
  });

  uint64_t instances = 0;
  uint64_t left_out = 0;
  for (const Task& task : tasks) {
    instances += timings[task.group].instances;
    left_out += LeftOut(scope, task, timings[task.group]);
  }
  report.facts.AddCell("instances", instances);
  report.facts.AddCell("left_out", left_out);
  if (left_out > 0) {
    report.caveats.push_back(
        {Caveat::Kind::kScope, fmt::format("the timings leave out {} of {}, which a loss or an edge cuts short",
                                           FormatCount(left_out), Counted(instances + left_out, "instance"))});
  }

  std::vector<Table> tables;
  tables.push_back(MainTable());
  for (const Measure measure : {kExecution, kResponse, kStartup, kPeriod}) tables.push_back(TimingTable(measure));
  tasks.resize(LimitRows(tasks.size(), scope.limit, tables.front()));
  for (const Task& task : tasks) AddRows(scope, time, task, timings[task.group], tables);
  return tables;
}

}  // namespace assay
