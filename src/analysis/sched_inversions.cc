#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>
#include <utility>

#include "analysis/name_totals.h"
#include "analysis/sched_parts.h"
#include "base/units.h"

namespace assay {
namespace {

struct InvertedWait {
  const Inversion* inversion;
  const KernelEvent* block;
  const KernelEvent* end;       // Null if it is not in the trace.
  std::optional<int64_t> seen;  // How long it is known to have lasted.
};

struct Meanwhile {
  struct Runner {
    ThreadId thread;
    int64_t running = 0;
  };
  std::vector<Runner> runners;  // One for each name, and the longest first.
  int64_t unbounded = 0;
};

// Waits may overlap without bound, so the runs that all of them may look at are limited.
class RunFinder {
 public:
  explicit RunFinder(const SchedScope& scope) : scope_(scope), runs_(scope.trace.sched) {
    for (uint32_t row = 0; row < runs_.size(); ++row) by_cpu_[runs_[row].cpu].push_back(row);
  }

  std::optional<Meanwhile> During(const InvertedWait& wait) {
    if (!wait.seen || budget_ < 0) return std::nullopt;
    const int64_t from = wait.block->ts;
    const int64_t until = from + *wait.seen;
    Meanwhile meanwhile;
    absl::flat_hash_map<uint32_t, Meanwhile::Runner> runners;
    for (const auto& [cpu, rows] : by_cpu_) {
      auto row =
          std::ranges::partition_point(rows, [&](uint32_t each) { return runs_[each].ts + runs_[each].dur <= from; });
      for (; row != rows.end() && runs_[*row].ts < until; ++row, --budget_) {
        const SchedSlice& run = runs_[*row];
        const int64_t length = std::min(run.ts + run.dur, until) - std::max(run.ts, from);
        if (length == 0) continue;
        runners.try_emplace(scope_.groups.of_thread[run.thread.index], run.thread).first->second.running += length;
        if (DelaysForNoReason(run, wait)) meanwhile.unbounded += length;
      }
    }
    for (const auto& [group, runner] : runners) meanwhile.runners.push_back(runner);
    std::ranges::sort(meanwhile.runners, [](const auto& a, const auto& b) {
      return std::tie(b.running, a.thread) < std::tie(a.running, b.thread);
    });
    return meanwhile;
  }

  bool is_spent() const { return budget_ < 0; }

 private:
  bool DelaysForNoReason(const SchedSlice& run, const InvertedWait& wait) const {
    return run.thread != wait.inversion->holder && run.thread != wait.block->thread &&
           scope_.trace.threads[run.thread.index].role == ThreadRole::kTask && run.priority != kUnknownPriority &&
           scope_.trace.kernel.IsLessUrgent(run.priority, wait.inversion->waiter_priority);
  }

  const SchedScope& scope_;
  const LargeVector<SchedSlice>& runs_;
  std::map<CpuId, std::vector<uint32_t>> by_cpu_;
  int64_t budget_ = 64 * std::ssize(runs_) + 1'000'000;
};

// The longest first.
std::vector<InvertedWait> SelectInversions(const SchedScope& scope) {
  const Kernel& kernel = scope.trace.kernel;
  const Selection& selection = scope.selection;
  std::vector<InvertedWait> waits;
  for (const Inversion& inversion : kernel.inversions) {
    const KernelEvent& block = kernel.events[inversion.block.index];
    const KernelEvent* const end = block.link ? &kernel.events[block.link.index] : nullptr;
    std::optional<int64_t> seen;
    if (end != nullptr || block.ts >= kernel.whole_since)
      seen = (end != nullptr ? end->ts : scope.trace.RecordedUntil(block.thread)) - block.ts;
    const int64_t start = selection.window().start;
    const bool is_inside = selection.Holds(block.ts) || (block.ts < start && block.ts + seen.value_or(0) > start);
    if (is_inside && scope.Includes(block.object) &&
        (selection.Includes(block.thread) || selection.Includes(inversion.holder)))
      waits.push_back({&inversion, &block, end, seen});
  }
  std::ranges::stable_sort(waits, std::greater(), &InvertedWait::seen);
  return waits;
}

std::string ListRunners(const SchedScope& scope, const InvertedWait& wait, const Meanwhile& meanwhile) {
  constexpr size_t kMostNames = 3;
  std::vector<std::string> parts;
  for (const auto& [thread, running] : meanwhile.runners) {
    if (thread == wait.block->thread) continue;
    if (parts.size() == kMostNames) return fmt::format("{}, …", fmt::join(parts, ", "));
    parts.push_back(fmt::format("{} {}", scope.groups.NameOf(thread), scope.trace.FormatTime(running)));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

Line Headline(const SchedScope& scope, const std::vector<InvertedWait>& waits) {
  if (waits.empty()) return {"Inversions", "none", "", Tone::kGood};
  const InvertedWait& worst = waits.front();
  return {"Inversions", FormatCount(waits.size()),
          fmt::format("{} waited {}{} for {}, which {} held", scope.groups.NameOf(worst.block->thread),
                      worst.end == nullptr && worst.seen ? "over " : "",
                      worst.seen ? scope.trace.FormatTime(*worst.seen) : "into a loss",
                      scope.trace.Describe(worst.block->object), scope.groups.NameOf(worst.inversion->holder)),
          Tone::kWarning};
}

}  // namespace

void AddInversions(const SchedScope& scope, Report& report) {
  const Trace& trace = scope.trace;
  const std::vector<InvertedWait> waits = SelectInversions(scope);
  const bool has_locks = std::ranges::any_of(trace.kernel.objects, &KernelObject::is_lock);
  report.facts.AddCell("inversion_count", has_locks ? Value(waits.size()) : Value());
  if (has_locks) report.overview.push_back(Headline(scope, waits));

  Table table("inversions", {{"id"},
                             {"ts_ns", "At", Style::kMoment},
                             {"end_ns"},
                             {"wait_ns", "Waited", Style::kDuration},
                             {"unbounded_ns", "Unbounded", Style::kDuration},
                             {"inherited", "Inherited", Style::kText},
                             {"acquired"},
                             {"object", "Lock", Style::kText},
                             {"waiter", "Waiter", Style::kText},
                             {"waiter_priority"},
                             {"holder", "Holder", Style::kText},
                             {"holder_priority"},
                             {"ran_meanwhile", "Ran meanwhile", Style::kName}});
  table.title = "Priority inversions: the unbounded part went to other tasks below the waiter";
  Table runners("inversion_runners", {{"inversion"}, {"name"}, {"kind"}, {"running_ns"}});
  std::optional<RunFinder> finder;
  for (size_t id = 0, rows = LimitRows(waits.size(), scope.limit, table); id < rows; ++id) {
    const auto& [inversion, block, end, seen] = waits[id];
    if (!finder) finder.emplace(scope);
    const std::optional<Meanwhile> meanwhile = finder->During(waits[id]);
    const std::string listed = meanwhile ? ListRunners(scope, waits[id], *meanwhile) : "";
    const auto if_ended = [&](const auto& value) { return waits[id].end != nullptr ? Value(value()) : Value(); };
    table.AddRow(
        {id, block->ts, if_ended([&] { return waits[id].end->ts; }),
         if_ended([&] { return waits[id].seen.value_or(0); }), meanwhile ? Value(meanwhile->unbounded) : Value(),
         inversion->is_inherited, if_ended([&] { return waits[id].end->outcome == Outcome::kDone; }),
         trace.Describe(block->object), scope.groups.NameOf(block->thread), inversion->waiter_priority,
         scope.groups.NameOf(inversion->holder), inversion->holder_priority, meanwhile ? Value(listed) : Value()});
    for (const auto& [thread, running] : meanwhile.value_or(Meanwhile{}).runners)
      runners.AddRow({id, scope.groups.NameOf(thread), RoleName(trace.threads[thread.index].role), running});
  }
  if (finder && finder->is_spent()) {
    report.caveats.push_back(
        {Caveat::Kind::kScope, "so many inversions overlap that only the longest say who ran meanwhile"});
  }
  report.tables.push_back(std::move(table));
  report.tables.push_back(std::move(runners));
}

}  // namespace assay
