#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <deque>
#include <tuple>
#include <utility>

#include "analysis/distribution.h"
#include "analysis/name_totals.h"
#include "analysis/sched_parts.h"

namespace assay {
namespace {

// The spans of one task, on one object, in one kind of call.
struct Spans {
  uint32_t group;
  ObjectId object;
  std::string_view call;
  Distribution durations;
  uint64_t timeouts = 0;
  uint64_t left_out = 0;
};

class SpanCollector {
 public:
  explicit SpanCollector(const SchedScope& scope) : scope_(scope), window_(scope.selection.window()) {}

  // `dur` is kOpenDuration if its end is unknown. One `call_id` stands for one `call`.
  void Add(ThreadId thread, ObjectId object, uint32_t call_id, std::string_view call, int64_t ts, int64_t dur,
           bool has_timed_out = false) {
    const bool starts_inside = scope_.selection.Holds(ts);
    const bool touches = starts_inside || (ts < window_.start && dur != kOpenDuration && ts + dur > window_.start);
    if (!thread || !touches || !scope_.selection.Includes(thread) || !scope_.Includes(object)) return;
    const uint32_t group = scope_.groups.of_thread[thread.index];
    Spans*& spans = by_key_[{uint64_t{group} << 32 | object.index, call_id}];
    if (spans == nullptr) spans = &all_.emplace_back(group, object, call);
    if (!starts_inside || dur == kOpenDuration || ts + dur > window_.end) {
      ++spans->left_out;
      return;
    }
    spans->durations.Add(dur, ts);
    spans->timeouts += has_timed_out ? 1 : 0;
  }

  // Waits have a call and may time out, and holds do not.
  Table Finish(std::string key, std::string title, bool are_waits) && {
    std::ranges::stable_sort(all_, std::greater(), [](const Spans& spans) { return spans.durations.total(); });
    std::vector<Field> fields = {{"task", "Task", Style::kName},
                                 {"kind"},
                                 {"count", "Count", Style::kCount},
                                 {"left_out", "Left out", Style::kCount},
                                 {"total_ns", "Total", Style::kDuration}};
    AppendFields(fields, "", true);
    if (are_waits) fields.insert(fields.end(), {{"timeouts", "Timeouts", Style::kCount}, {"call", "In", Style::kText}});
    fields.push_back({"object", scope_.trace.kernel.objects.empty() ? "" : "Object", Style::kText});
    Table table(std::move(key), std::move(fields));
    table.title = std::move(title);
    all_.resize(LimitRows(all_.size(), scope_.limit, table));
    for (Spans& spans : all_) {
      const std::string name = spans.object ? scope_.trace.Describe(spans.object) : "";
      std::vector<Value> cells = {
          scope_.groups.names[spans.group],
          spans.object ? Value(KindName(scope_.trace.kernel.objects[spans.object.index].kind)) : Value(),
          spans.durations.count(), spans.left_out, spans.durations.total()};
      AppendCells(cells, spans.durations.Summarise());
      if (are_waits) cells.insert(cells.end(), {spans.timeouts, spans.call});
      cells.push_back(spans.object ? Value(name) : Value());
      table.AddRow(cells);
    }
    return table;
  }

 private:
  const SchedScope& scope_;
  const TimeBounds window_;
  std::deque<Spans> all_;
  absl::flat_hash_map<std::pair<uint64_t, uint32_t>, Spans*> by_key_;
};

void CollectWaits(const Kernel& kernel, SpanCollector& waits) {
  for (const KernelEvent& event : kernel.events) {
    if (event.outcome != Outcome::kBlocks) continue;
    const KernelEvent* const end = event.link ? &kernel.events[event.link.index] : nullptr;
    waits.Add(event.thread, event.object, event.type, kernel.types[event.type].verb, event.ts,
              end != nullptr ? end->ts - event.ts : kOpenDuration, end != nullptr && end->outcome == Outcome::kFailed);
  }
}

// Linux does not say what a thread waits for, but only how.
void CollectStates(const Trace& trace, SpanCollector& waits) {
  for (const ThreadState& state : trace.thread_states) {
    const std::string_view name = trace.dictionary[state.state];
    if (name.find_first_of("RXZ") == 0) continue;
    const std::string_view call = name == "S" ? "sleep" : name == "D" ? "uninterruptible sleep" : name;
    waits.Add(state.thread, {}, state.state.index, call, state.ts, state.dur);
  }
}

}  // namespace

void AddBlocking(const SchedScope& scope, Report& report) {
  const Kernel& kernel = scope.trace.kernel;
  SpanCollector waits(scope);
  kernel.objects.empty() ? CollectStates(scope.trace, waits) : CollectWaits(kernel, waits);
  report.tables.push_back(std::move(waits).Finish("blocking", "Blocking", true));

  SpanCollector holds(scope);
  for (const LockHold& hold : kernel.holds) holds.Add(hold.thread, hold.lock, 0, "", hold.ts, hold.dur);
  report.tables.push_back(std::move(holds).Finish("locks", "Locks: from take to give", false));
}

}  // namespace assay
