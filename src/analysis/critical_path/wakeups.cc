#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "analysis/critical_path/lanes.h"
#include "analysis/sched_parts.h"
#include "base/row_groups.h"

namespace assay {
namespace {

// An interrupt only borrows the thread that it lands on.
bool IsWokenByThread(const Trace& trace, const ThreadState& state) {
  return state.waker && state.waker != state.thread && !state.is_woken_by_interrupt &&
         trace.threads[state.waker.index].role != ThreadRole::kIdle;
}

// A subject is a row of the threads' states. Only running is work.
class Wakeups final : public LaneSource {
 public:
  explicit Wakeups(const PathScope& scope)
      : LaneSource(scope),
        trace_(scope.trace),
        states_(trace_.thread_states),
        running_(scope.names.Add("Running")),
        by_thread_(states_.size(), trace_.threads.size(), [&](size_t row) {
          const ThreadId thread = states_[row].thread;
          return trace_.threads[thread.index].role == ThreadRole::kIdle ? SIZE_MAX : thread.index;
        }) {
    for (const ThreadState& state : states_) {
      if (const auto [name, is_new] = names_.try_emplace({state.thread, state.state}); is_new)
        name->second = scope.names.Add(NameOf(state));
    }
    Build(
        states_.size(), [&](size_t row, Dependency& out) { return Resolve(states_[row], out); },
        [&](ThreadId thread, LaneWriter& writer) {
          for (const uint32_t row : by_thread_[thread.index]) {
            const ThreadState& state = states_[row];
            writer.Add(state.ts, EndOf(state), row, trace_.dictionary[state.state].starts_with('R'));
          }
        });
  }

  std::vector<std::string> Limits() const override { return {}; }

 private:
  std::string NameOf(const ThreadState& state) const {
    std::string task = TaskName(trace_, state.thread);
    const std::string_view letters = trace_.dictionary[state.state];
    if (state.state == running_) return task;
    if (letters.starts_with('R')) return task + " (ready, without a CPU)";
    if (letters == "X" || letters == "Z") return task + " (exited)";
    return letters == "S" ? task + " (asleep)" : fmt::format("{} (blocked in state {})", task, letters);
  }

  Subject DescribeSubject(uint32_t subject) const override {
    const ThreadState& state = states_[subject];
    return {names_.at({state.thread, state.state}), state.state != running_, state.thread};
  }

  int64_t EndOf(const ThreadState& state) const {
    return std::min(assay::EndOf(state.ts, state.dur), trace_.RecordedUntil(state.thread));
  }

  // A waker whose own run is missing leads nowhere, and the sleep is then all that can be told.
  bool Resolve(const ThreadState& state, Dependency& out) const {
    if (!IsWokenByThread(trace_, state)) return false;
    const std::span<const uint32_t> rows = by_thread_[state.waker.index];
    const auto after = std::ranges::upper_bound(rows, state.ts, {}, [&](uint32_t row) { return states_[row].ts; });
    if (after == rows.begin()) return false;
    const ThreadState& waker = states_[after[-1]];
    out = {state.ts, state.ts, state.waker, state.thread, {}, true, waker.ts == state.ts && waker.state == running_};
    return EndOf(waker) >= state.ts;
  }

  const Trace& trace_;
  const LargeVector<ThreadState>& states_;
  StringId running_;
  RowGroups by_thread_;
  absl::flat_hash_map<std::pair<ThreadId, StringId>, StringId> names_;
};

}  // namespace

std::unique_ptr<PathSource> WakeupSource(const PathScope& scope) { return std::make_unique<Wakeups>(scope); }

}  // namespace assay
