#include "model/builders/sched_builder.h"

#include <algorithm>
#include <utility>

#include "model/builders/instances.h"

namespace assay {
namespace {

constexpr int64_t kDroppedSpan = -2;  // As a duration.

}  // namespace

SchedBuilder::SchedBuilder(Trace& trace)
    : trace_(trace), running_(trace.dictionary.Intern("Running")), runnable_(trace.dictionary.Intern("R")) {}

SchedBuilder::Open& SchedBuilder::OpenFor(ThreadId thread) {
  if (thread.index >= threads_.size()) threads_.resize(thread.index + size_t{1});
  return threads_[thread.index];
}

void SchedBuilder::CountUnpaired(int64_t since) {
  ++unpaired_.runs;
  unpaired_.time += std::max<int64_t>(now_ - since, 0);
}

void SchedBuilder::DropRun(size_t row) {
  if (row == kNoRow || trace_.sched[row].dur != kOpenDuration) return;
  trace_.sched[row].dur = kDroppedSpan;
  CountUnpaired(trace_.sched[row].ts);
  Open& open = OpenFor(trace_.sched[row].thread);
  if (open.run != row) return;
  open.run = kNoRow;
  if (open.state != kNoRow) trace_.thread_states[std::exchange(open.state, kNoRow)].dur = kDroppedSpan;
}

// A waiting thread may have run on any CPU. One that runs is dropped with its run if its own CPU loses events.
bool SchedBuilder::CrossesGap(const ThreadState& state, size_t row) const {
  return row < (state.state == running_ ? states_before_general_gap_ : states_before_gap_);
}

void SchedBuilder::EndState(ThreadId thread, int64_t ts) {
  const size_t row = std::exchange(OpenFor(thread).state, kNoRow);
  if (row == kNoRow) return;
  ThreadState& state = trace_.thread_states[row];
  state.dur = CrossesGap(state, row) ? kDroppedSpan : ts - state.ts;
}

void SchedBuilder::StartState(const ThreadState& state) {
  EndState(state.thread, state.ts);
  OpenFor(state.thread).state = trace_.thread_states.size();
  trace_.thread_states.push_back(state);
}

void SchedBuilder::SwitchIn(const Switch& at, std::optional<int32_t> priority) {
  now_ = at.ts;
  const size_t row = trace_.sched.size();
  if (at.cpu) DropRun(std::exchange(run_by_cpu_.try_emplace(at.cpu, kNoRow).first->second, row));
  if (!at.is_idle) {
    DropRun(OpenFor(at.thread).run);
    OpenFor(at.thread).run = row;
    StartState({.ts = at.ts, .cpu = at.cpu, .thread = at.thread, .state = running_});
  }
  Thread& thread = trace_.threads[at.thread.index];
  if (at.is_idle) thread.role = ThreadRole::kIdle;
  if (priority) thread.priority = AsPriority(*priority);
  trace_.sched.push_back(
      {.ts = at.ts, .cpu = at.cpu, .thread = at.thread, .priority = priority ? thread.priority : kUnknownPriority});
}

void SchedBuilder::SwitchOut(const Switch& at, StringId state) {
  now_ = at.ts;
  const auto on_cpu = run_by_cpu_.find(at.cpu);
  const size_t row = on_cpu != run_by_cpu_.end() ? std::exchange(on_cpu->second, kNoRow)
                     : at.cpu                    ? kNoRow
                                                 : OpenFor(at.thread).run;
  const bool is_paired = row != kNoRow && row >= runs_before_general_gap_ && trace_.sched[row].thread == at.thread &&
                         trace_.sched[row].dur == kOpenDuration;
  if (is_paired) {
    trace_.sched[row].dur = at.ts - trace_.sched[row].ts;
    trace_.sched[row].end_state = state;
  } else {
    DropRun(row);
  }
  if (at.is_idle) return;
  DropRun(std::exchange(OpenFor(at.thread).run, kNoRow));
  if (const size_t before = OpenFor(at.thread).state; !is_paired && before != kNoRow) {
    trace_.thread_states[before].dur = kDroppedSpan;  // It started to run at some time since.
    OpenFor(at.thread).state = kNoRow;
    if (row == kNoRow) CountUnpaired(trace_.thread_states[before].ts);
  }
  StartState({.ts = at.ts, .thread = at.thread, .state = state});
}

void SchedBuilder::Wake(int64_t ts, ThreadId thread, ThreadId waker, bool is_in_interrupt) {
  if (const size_t row = OpenFor(thread).state; row != kNoRow) {
    const ThreadState& state = trace_.thread_states[row];
    if (trace_.dictionary[state.state].starts_with('R') && !CrossesGap(state, row)) return;  // Or "Running".
  }
  StartState(
      {.ts = ts, .thread = thread, .state = runnable_, .waker = waker, .is_woken_by_interrupt = is_in_interrupt});
}

void SchedBuilder::Gap(CpuId cpu) {
  states_before_gap_ = trace_.thread_states.size();
  if (!cpu) {
    states_before_general_gap_ = states_before_gap_;
    runs_before_general_gap_ = trace_.sched.size();
  } else if (const auto on_cpu = run_by_cpu_.find(cpu); on_cpu != run_by_cpu_.end()) {
    DropRun(on_cpu->second);
  }
}

SchedBuilder::Unpaired SchedBuilder::Finish() && {
  for (size_t row = 0; row < runs_before_general_gap_; ++row) DropRun(row);
  for (const Open& open : threads_) {
    if (open.state != kNoRow && CrossesGap(trace_.thread_states[open.state], open.state))
      trace_.thread_states[open.state].dur = kDroppedSpan;
  }
  const auto keep_known = [&](auto& spans) {
    std::erase_if(spans, [](const auto& span) { return span.dur == kDroppedSpan; });
    for (const auto& span : spans) trace_.bounds.Include({span.ts, span.ts + std::max<int64_t>(span.dur, 0)});
  };
  keep_known(trace_.sched);
  keep_known(trace_.thread_states);
  FindInstances(trace_);
  return unpaired_;
}

}  // namespace assay
