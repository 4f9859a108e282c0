#include "import/perf/scheduling.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <algorithm>

#include "base/units.h"
#include "model/builders/sched_builder.h"

namespace assay::perf {
namespace {

class Scheduling {
 public:
  Scheduling(const Recording& recording, Tasks& tasks, Trace& trace)
      : recording_(recording), tasks_(tasks), trace_(trace), builder_(trace), dead_(trace.dictionary.Intern("X")) {}

  SchedBuilder::Unpaired Import() && {
    for (const SchedRecord& record : recording_.sched) Apply(record);
    return std::move(builder_).Finish();
  }

 private:
  int64_t TurnOf(const SchedRecord& record) const { return recording_.events.are_timed() ? record.ts : kEndOfTime; }

  // A thread that only others mention is not followed by this recording, so nothing can be said about it.
  ThreadId Followed(int32_t tid, const SchedRecord& record) const { return tasks_.Find(kNoTask, tid, TurnOf(record)); }

  SchedBuilder::Switch At(const SchedRecord& record, ThreadId thread) const {
    return {record.ts, record.cpu, thread, trace_.threads[thread.index].tid == Identifier{0}};
  }

  void Apply(const SchedRecord& record) {
    using enum SchedRecord::Kind;
    switch (record.kind) {
      case kIn:
      case kOut: return ApplySwitchRecord(record);
      case kTracepoint: return ApplyTracepoint(record);
      case kWake:
        if (const ThreadId woken = Followed(record.other_tid, record))
          builder_.Wake(record.ts, woken, tasks_.Find(record.pid, record.tid, TurnOf(record)), record.is_in_interrupt);
        return;
      case kExec:
        // Recording starts here, on a thread that is already running.
        if (const ThreadId thread = Followed(record.tid, record); thread && is_by_thread_ && !builder_.Knows(thread))
          builder_.SwitchIn(At(record, thread), std::nullopt);
        return;
      case kExit:
        // A thread's own events are gone before it leaves the CPU for the last time.
        if (const ThreadId thread = Followed(record.tid, record); thread && is_by_thread_)
          builder_.SwitchOut(At(record, thread), dead_);
        return;
      case kGap: return builder_.Gap(record.cpu);
    }
  }

  void ApplyTracepoint(const SchedRecord& record) {
    if (recording_.has_switch_records) {
      states_[record.tid] = record.state;
      priorities_[record.other_tid] = record.other_priority;
      return;
    }
    if (const ThreadId previous = Followed(record.tid, record)) builder_.SwitchOut(At(record, previous), record.state);
    if (const ThreadId next = Followed(record.other_tid, record))
      builder_.SwitchIn(At(record, next), record.other_priority);
  }

  void ApplySwitchRecord(const SchedRecord& record) {
    ThreadId thread = tasks_.Get(record.pid, record.tid, TurnOf(record));
    if (record.kind == SchedRecord::Kind::kIn) {
      running_[record.cpu] = thread;
      const auto priority = priorities_.extract(record.tid);
      if (thread) builder_.SwitchIn(At(record, thread), priority ? std::optional(priority.mapped()) : std::nullopt);
      return;
    }
    const auto state = states_.extract(record.tid);
    if (thread) return builder_.SwitchOut(At(record, thread), state ? state.mapped() : record.state);
    // A thread that has been reaped has no id left to give.
    thread = record.cpu ? running_[record.cpu] : ThreadId{};
    if (thread) builder_.SwitchOut(At(record, thread), dead_);
  }

  const Recording& recording_;
  Tasks& tasks_;
  const Trace& trace_;
  SchedBuilder builder_;
  StringId dead_;
  const bool is_by_thread_ =
      !recording_.has_cpu_wide_switches &&
      (recording_.has_switch_records || std::ranges::any_of(recording_.events.all(), &Event::records_switches));
  absl::flat_hash_map<CpuId, ThreadId> running_;
  // From the tracepoint, for the switch records that follow it.
  absl::flat_hash_map<int32_t, StringId> states_;
  absl::flat_hash_map<int32_t, int32_t> priorities_;
};

}  // namespace

void ImportScheduling(const Recording& recording, Tasks& tasks, Trace& trace) {
  const auto is_switch = [](const SchedRecord& record) { return record.kind <= SchedRecord::Kind::kTracepoint; };
  if (std::ranges::none_of(recording.sched, is_switch) &&
      std::ranges::none_of(recording.events.all(), &Event::records_switches))
    return;
  const SchedBuilder::Unpaired unpaired = Scheduling(recording, tasks, trace).Import();
  if (unpaired.runs == 0) return;
  trace.ledger.findings.Add(Code::kUnpairedSwitches, {}, [&] {
    const bool is_two_sided = tasks.Find(kNoTask, 0, 0) || recording.has_switch_records;
    return fmt::format("{}, within {}{}", Counted(unpaired.runs, "run"), FormatDuration(unpaired.time),
                       is_two_sided ? "" : "; sched_switch shows both ends only with -a or --switch-events");
  });
}

}  // namespace assay::perf
