#include <algorithm>
#include <array>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "base/run_sort.h"
#include "export/convert/perfetto_packets.h"
#include "export/convert/perfetto_parts.h"

namespace assay::convert {
namespace {

// The bits of prev_state in Linux 4.4, which Perfetto assumes of a trace that names no kernel.
std::optional<int64_t> StateBits(std::string_view state) {
  if (state == "R") return 0;
  if (state == "R+") return 2048;
  if (state == "I") state = "DN";
  int64_t bits = 0;
  for (const char letter : state) {
    const size_t bit = std::string_view("SDTtXZxKWPN").find(letter);
    if (bit == std::string_view::npos && letter != '|') return std::nullopt;
    if (letter != '|') bits |= int64_t{1} << bit;
  }
  return bits == 0 ? std::nullopt : std::optional(bits);
}

// From one run to the next on a CPU. Either is null where the trace has none.
struct ContextSwitch {
  int64_t ts;
  const SchedSlice* from;
  const SchedSlice* to;

  CpuId cpu() const { return (to != nullptr ? to : from)->cpu; }
};

// In order of time. Ties keep the order of the runs, which is that of the source's events.
std::vector<ContextSwitch> FindSwitches(const Trace& trace, Tally& tally) {
  std::vector<ContextSwitch> switches;
  std::map<CpuId, const SchedSlice*> latest;
  const auto leave = [&](const SchedSlice* run) {
    if (run->dur != kOpenDuration) switches.push_back({run->ts + run->dur, run, nullptr});
  };
  for (const SchedSlice& run : trace.sched) {
    if (!FitsFtrace(run)) continue;
    const SchedSlice* before = std::exchange(latest[run.cpu], &run);
    if (before != nullptr && EndOf(before->ts, before->dur) < run.ts) {
      leave(std::exchange(before, nullptr));
      tally.Note(Change::kGapAsIdle);
    }
    switches.push_back({run.ts, before, &run});
    tally.Wrote(Item::kRuns);
  }
  for (const auto& [cpu, run] : latest) {
    leave(run);
    if (EndOf(run->ts, run->dur) < trace.bounds.end) tally.Note(Change::kGapAsIdle);
  }
  const auto turn = [](const ContextSwitch& each) {
    return std::pair(each.ts, each.to != nullptr ? each.to : each.from);
  };
  RunSort<ContextSwitch>(switches, [&](const ContextSwitch& a, const ContextSwitch& b) { return turn(a) < turn(b); });
  return switches;
}

// A state follows from a switch if it is a run, or comes right after one. Of the rest only a wake-up can be written.
std::vector<const ThreadState*> FindWakeUps(const Trace& trace, Tally& tally) {
  std::vector<const ThreadState*> wake_ups;
  std::vector<int64_t> ran_until(trace.threads.size(), kUnknownTime);
  for (const ThreadState& state : trace.thread_states) {
    const bool is_run = FitsFtrace({.cpu = state.cpu});
    const int64_t end = is_run ? EndOf(state.ts, state.dur) : kUnknownTime;
    const bool is_implied = std::exchange(ran_until[state.thread.index], end) == state.ts || is_run;
    const bool is_wake_up = !is_implied && trace.dictionary[state.state] == "R";
    if (is_wake_up) wake_ups.push_back(&state);
    if (is_implied || is_wake_up) tally.Wrote(Item::kThreadStates);
  }
  return wake_ups;
}

class FtraceBundles {
 public:
  FtraceBundles(Job& job, const PerfettoLayout& layout, Piece& piece)
      : job_(job), trace_(job.trace), layout_(layout), piece_(piece), packets_(piece, layout.time_shift()) {
    for (size_t row = 0; row < trace_.threads.size(); ++row) tasks_.push_back({layout.NameOf(ThreadId::At(row))});
  }

  void Write() {
    const std::vector<ContextSwitch> switches = FindSwitches(trace_, piece_.tally);
    const std::vector<const ThreadState*> wake_ups = FindWakeUps(trace_, piece_.tally);
    last_cpu_ = switches.front().cpu();
    auto wake_up = wake_ups.begin();
    for (const ContextSwitch& next : switches) {
      // Within one moment, a thread is woken as soon as it sleeps.
      const auto is_due = [&](const ThreadState& state) {
        return state.ts < next.ts || (state.ts == next.ts && !tasks_[state.thread.index].is_awake);
      };
      for (; wake_up != wake_ups.end() && is_due(**wake_up); ++wake_up) AddWakeUp(**wake_up);
      AddSwitch(next);
    }
    for (; wake_up != wake_ups.end(); ++wake_up) AddWakeUp(**wake_up);
    for (const auto& [cpu, events] : bundles_) Flush(cpu);
  }

 private:
  struct Task {
    std::string name;
    CpuId cpu;  // While it runs.
    bool is_awake = false;
  };

  void AddSwitch(const ContextSwitch& change) {
    using namespace perfetto::sched_switch;
    const ThreadId from = change.from != nullptr ? change.from->thread : ThreadId{};
    const ThreadId to = change.to != nullptr ? change.to->thread : ThreadId{};
    const std::string_view state = from ? trace_.dictionary[change.from->end_state] : "R";
    const std::optional<int64_t> bits = StateBits(state);
    if (!bits) piece_.tally.Note(Change::kEndState);
    AddEvent(change.ts, change.cpu(), from, [&](Message& event) {
      Message fields(event, perfetto::ftrace_event::kSchedSwitch);
      AddTask(fields, {kPrevComm, kPrevPid, kPrevPrio}, from, from ? change.from->priority : kUnknownPriority);
      fields.add_int64(kPrevState, bits.value_or(0));
      AddTask(fields, {kNextComm, kNextPid, kNextPrio}, to, to ? change.to->priority : kUnknownPriority);
    });
    if (from) Update(from, {}, state.starts_with('R'));
    if (to) Update(to, change.cpu(), true);
  }

  void AddWakeUp(const ThreadState& state) {
    using namespace perfetto::sched_waking;
    constexpr uint32_t kHardIrqFlag = 0x08;
    const CpuId cpu = state.waker ? tasks_[state.waker.index].cpu : CpuId{};
    AddEvent(state.ts, cpu ? cpu : last_cpu_, state.waker, [&](Message& event) {
      if (state.is_woken_by_interrupt) event.add_uint32(perfetto::ftrace_event::kCommonFlags, kHardIrqFlag);
      Message fields(event, perfetto::ftrace_event::kSchedWaking);
      AddTask(fields, {kComm, kPid, kPrio}, state.thread, kUnknownPriority);
    });
    tasks_[state.thread.index].is_awake = true;
  }

  void Update(ThreadId thread, CpuId cpu, bool is_awake) {
    tasks_[thread.index].cpu = cpu;
    tasks_[thread.index].is_awake = is_awake;
  }

  // `numbers` are those of the fields for its name, tid and priority.
  void AddTask(Message& fields, std::array<uint32_t, 3> numbers, ThreadId thread, int16_t priority) const {
    AddText(fields, numbers[0], thread ? std::string_view(tasks_[thread.index].name) : "swapper");
    fields.add_int64(numbers[1], layout_.Tid(thread));
    if (priority != kUnknownPriority) fields.add_int32(numbers[2], priority);
  }

  template <class Filler>
  void AddEvent(int64_t ts, CpuId cpu, ThreadId current, const Filler& fill) {
    constexpr size_t kBundleBytes = size_t{32} << 10;
    // Only their order in the file tells which of two events at one time came first.
    if ((ts == last_ts_ && cpu != last_cpu_) || bundles_[last_cpu_].size() > kBundleBytes) Flush(last_cpu_);
    last_ts_ = ts;
    last_cpu_ = cpu;
    Message bundle(bundles_[cpu]);
    Message event(bundle, perfetto::ftrace_event_bundle::kEvent);
    event.add_uint64(perfetto::ftrace_event::kTimestamp, packets_.Shifted(ts));
    event.add_int64(perfetto::ftrace_event::kPid, layout_.Tid(current));
    fill(event);
  }

  void Flush(CpuId cpu) {
    std::string& events = bundles_[cpu];
    if (events.empty()) return;
    packets_.Add(std::nullopt, perfetto::trace_packet::kFtraceEvents, [&](Message& bundle) {
      bundle.add_uint32(perfetto::ftrace_event_bundle::kCpu, cpu.index);
      piece_.bytes += events;  // They are fields of the bundle already.
    });
    events.clear();
    job_.Drain(piece_);
  }

  Job& job_;
  const Trace& trace_;
  const PerfettoLayout& layout_;
  Piece& piece_;
  PacketSequence packets_;
  std::vector<Task> tasks_;
  std::map<CpuId, std::string> bundles_;
  int64_t last_ts_ = kUnknownTime;
  CpuId last_cpu_;
};

}  // namespace

void WriteFtraceScheduling(Job& job, const PerfettoLayout& layout) {
  if (std::ranges::none_of(job.trace.sched, FitsFtrace)) return;
  job.WriteInOrder([&](Piece& piece) { FtraceBundles(job, layout, piece).Write(); });
}

}  // namespace assay::convert
