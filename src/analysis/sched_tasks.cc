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

enum Measure : uint8_t { kExecution, kResponse, kStartup, kPeriod, kStartPeriod, kMeasures };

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
  uint64_t left_out = 0;
  std::array<Distribution, kMeasures> measures;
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

void AddInstances(const SchedScope& scope, std::vector<Task>& tasks) {
  const Selection& selection = scope.selection;
  const TimeBounds window = selection.window();
  std::vector<const Instance*> previous(scope.trace.threads.size());
  for (const Instance& instance : scope.trace.instances) {
    const int64_t released = instance.released();
    if (!selection.Includes(instance.thread)) continue;
    Task& task = tasks[scope.groups.of_thread[instance.thread.index]];
    if (!selection.Holds(released) || instance.end > window.end) {
      task.left_out += released < window.end && instance.end > window.start ? 1 : 0;
      continue;
    }
    task.measures[kExecution].Add(instance.execution, released);
    task.measures[kResponse].Add(instance.end - released, released);
    if (const std::optional<int64_t> startup = instance.startup()) task.measures[kStartup].Add(*startup, released);
    const Instance* const last = std::exchange(previous[instance.thread.index], &instance);
    if (last == nullptr || instance.follows == 0) continue;
    task.measures[kPeriod].Add(released - last->released(), last->released());
    task.measures[kStartPeriod].Add(instance.start - last->start, last->start);
  }
  for (const auto& [ts, thread] : scope.trace.partial_instances) {
    if (selection.Includes(thread) && selection.Holds(ts)) ++tasks[scope.groups.of_thread[thread.index]].left_out;
  }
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

void AddRows(const SchedScope& scope, const CpuTime& time, Task& task, std::vector<Table>& tables) {
  const std::string_view name = scope.groups.names[task.group];
  const ThreadRole role = scope.trace.threads[task.first.index].role;
  std::vector<Value> cells = {name,
                              task.running,
                              Share(task.running, time.known),
                              task.switch_ins,
                              task.measures[kExecution].count(),
                              task.left_out,
                              OrNull(KnownPriority(task.priority)),
                              RoleName(role),
                              task.threads};
  std::array<Distribution::Figures, kMeasures> figures;
  for (size_t measure = 0; measure < kMeasures; ++measure)
    AppendCells(cells, figures[measure] = task.measures[measure].Summarise());
  const std::array jitters = {figures[kPeriod].spread, figures[kStartPeriod].spread};
  cells.insert(cells.end(), jitters.begin(), jitters.end());
  tables.front().AddRow(cells);

  for (size_t measure = 0; measure <= kPeriod; ++measure) {
    if (task.measures[measure].count() == 0) continue;
    cells = {name};
    AppendCells(cells, figures[measure]);
    if (measure == kPeriod) cells.insert(cells.end(), jitters.begin(), jitters.end());
    tables[1 + measure].AddRow(cells);
  }
}

}  // namespace

std::vector<Table> TaskTables(const SchedScope& scope, const CpuTime& time, Report& report) {
  std::vector<Task> tasks(scope.groups.names.size());
  AddRunning(scope, time, tasks);
  AddInstances(scope, tasks);
  std::erase_if(tasks, [](const Task& task) { return task.threads == 0; });
  std::ranges::stable_sort(tasks, [&](const Task& a, const Task& b) {
    return std::tie(b.running, scope.groups.names[a.group]) < std::tie(a.running, scope.groups.names[b.group]);
  });

  uint64_t instances = 0;
  uint64_t left_out = 0;
  for (Task& task : tasks) {
    if (scope.trace.threads[task.first.index].role == ThreadRole::kIdle) task.left_out = 0;  // It has no jobs.
    instances += task.measures[kExecution].count();
    left_out += task.left_out;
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
  for (Task& task : tasks) AddRows(scope, time, task, tables);
  return tables;
}

}  // namespace assay
