#include "import/tracerecorder/scheduler.h"

#include <utility>

namespace assay::recorder {

Scheduler::Scheduler(Trace& trace, size_t cores, const Continuity& continuity, bool keeps_states)
    : trace_(trace),
      continuity_(continuity),
      keeps_states_(keeps_states),
      running_(trace.dictionary.Intern("Running")),
      runnable_(trace.dictionary.Intern("R")),
      asleep_(trace.dictionary.Intern("S")),
      suspended_(trace.dictionary.Intern("T")),
      dead_(trace.dictionary.Intern("X")),
      cores_(cores) {}

Scheduler::Actor& Scheduler::Refresh(ThreadId thread) {
  if (thread.index >= actors_.size()) actors_.resize(trace_.threads.size(), {.epoch = continuity_.epoch});
  Actor& actor = actors_[thread.index];
  if (actor.epoch == continuity_.epoch) return actor;
  if (actor.core != kNoCore) {  // Its own core lost nothing.
    actor.is_whole = false;
    actor.epoch = continuity_.epoch;
    return actor;
  }
  actor.is_whole = false;
  EndInstance(actor);
  EndState(actor, epoch_ends_[actor.epoch]);
  return actor = {.epoch = continuity_.epoch};
}

void Scheduler::EndState(Actor& actor, int64_t ts) {
  if (actor.state == kNoRow) return;
  ThreadState& state = trace_.thread_states[std::exchange(actor.state, kNoRow)];
  state.dur = ts - state.ts;
}

void Scheduler::SetState(ThreadId thread, StringId state, CpuId cpu, ThreadId waker) {
  if (!keeps_states_) return;
  Actor& actor = actors_[thread.index];
  EndState(actor, now_);
  if (!cpu && continuity_.IsBlind(now_)) return;  // It may run unseen.
  actor.state = trace_.thread_states.size();
  trace_.thread_states.push_back({.ts = now_, .cpu = cpu, .thread = thread, .state = state, .waker = waker});
}

StringId Scheduler::StateFor(Intent intent) const {
  switch (intent) {
    case Intent::kNone: return runnable_;
    case Intent::kSuspend: return suspended_;
    case Intent::kExit: return dead_;
    default: return asleep_;
  }
}

void Scheduler::BeginInstance(ThreadId thread, int64_t ready, bool is_whole) {
  Actor& actor = actors_[thread.index];
  actor.instance = {.ready = ready, .start = now_, .thread = thread};
  actor.is_whole = is_whole && !continuity_.IsBlind(actor.instance.released());
  actor.is_first = actor.phase == Phase::kUnborn;
  actor.phase = Phase::kActive;
}

void Scheduler::EndInstance(Actor& actor) {
  if (std::exchange(actor.phase, Phase::kAsleep) != Phase::kActive) return;
  Instance& instance = actor.instance;
  const bool is_whole = actor.is_whole && instance.fragments > 0;
  instance.follows = std::exchange(actor.next_follows, is_whole && !actor.is_first) ? 1 : 0;
  if (is_whole) {
    trace_.instances.push_back(instance);
  } else {
    trace_.partial_instances.push_back({instance.released(), instance.thread});
  }
}

// The task is on a core, and stays there.
void Scheduler::SplitInstance(ThreadId task, int64_t ready) {
  Actor& actor = actors_[task.index];
  Core& core = cores_[actor.core];
  if (core.running == task) CountRun(core);
  EndInstance(actor);
  BeginInstance(task, ready, true);
  if (core.running == task) actor.instance.fragments = 1;
  actor.intent = Intent::kNone;
}

void Scheduler::StartRun(uint8_t index, ThreadId thread, bool is_return) {
  Core& core = cores_[index];
  Actor& actor = Get(thread);
  if (actor.phase != Phase::kActive) BeginInstance(thread, kUnknownTime, false);
  if (actor.instance.fragments++ == 0) actor.instance.start = now_;
  actor.core = index;
  actor.run = core.run = trace_.sched.size();
  core.running = thread;
  core.counted_until = now_;
  trace_.sched.push_back(
      {.ts = now_, .cpu = {index}, .thread = thread, .priority = PriorityOf(thread), .is_return = is_return});
  SetState(thread, running_, {index});
}

void Scheduler::CountRun(Core& core) {
  Instance& instance = Get(core.running).instance;
  instance.execution += now_ - std::exchange(core.counted_until, now_);
  instance.end = now_;
}

void Scheduler::EndRun(Core& core, StringId state) {
  if (!core.running) return;
  CountRun(core);
  SchedSlice& run = trace_.sched[core.run];
  run.dur = now_ - run.ts;
  run.end_state = state;
  core.running = {};
}

void Scheduler::Preempt(Core& core) {
  if (const ThreadId thread = core.running) {
    EndRun(core, runnable_);
    SetState(thread, runnable_);
  }
}

void Scheduler::PopInterrupt(Core& core) {
  const ThreadId interrupt = core.interrupts.back();
  core.interrupts.pop_back();
  if (core.running == interrupt) EndRun(core, asleep_);
  Actor& actor = Get(interrupt);
  actor.core = kNoCore;
  EndInstance(actor);
  SetState(interrupt, asleep_);
}

void Scheduler::BeginInterrupt(uint8_t index, ThreadId interrupt) {
  Core& core = cores_[index];
  // None interrupts itself: the recorder leaves out the return between calls that follow closely.
  while (Get(interrupt).core != kNoCore) PopInterrupt(core);
  Preempt(core);
  core.interrupts.push_back(interrupt);
  BeginInstance(interrupt, kUnknownTime, true);
  StartRun(index, interrupt, false);
}

void Scheduler::ResumeInterrupt(uint8_t index, ThreadId interrupt) {
  Core& core = cores_[index];
  while (!core.interrupts.empty() && core.interrupts.back() != interrupt) PopInterrupt(core);
  if (core.running == interrupt) return;
  Preempt(core);
  if (core.interrupts.empty()) core.interrupts.push_back(interrupt);
  StartRun(index, interrupt, true);
}

void Scheduler::Vacate(Core& core) {
  const ThreadId task = std::exchange(core.task, {});
  if (!task) return;
  Actor& actor = Get(task);
  if (core.running == task) EndRun(core, StateFor(actor.intent));
  actor.core = kNoCore;
  if (actor.intent > Intent::kPause) EndInstance(actor);
  const bool is_unchanged =
      actor.state != kNoRow && actor.intent == Intent::kNone && trace_.thread_states[actor.state].state == runnable_;
  if (!is_unchanged) SetState(task, StateFor(actor.intent));
}

// Settles which instance a task is about to work on.
void Scheduler::Admit(ThreadId task, Action action) {
  Actor& actor = Get(task);
  const int64_t rewoken = std::exchange(actor.rewoken, kUnknownTime);
  if (rewoken != kUnknownTime) {
    trace_.sched[actor.run].end_state = asleep_;
    if (actor.woken_state != kNoRow) trace_.thread_states[actor.woken_state].state = asleep_;
  }
  const bool is_new = action == Action::kSwitchToNewInstance;
  const bool has_ended = is_new || (action == Action::kSwitch && rewoken != kUnknownTime);
  if (actor.phase != Phase::kActive) {
    // Ready events can be turned off.
    BeginInstance(task, kUnknownTime, actor.phase != Phase::kUnknown);
  } else if (has_ended && actor.instance.fragments > 0) {
    EndInstance(actor);
    BeginInstance(task, rewoken, true);
  } else if (is_new) {
    actor.is_whole = !continuity_.IsBlind(actor.instance.released());
  }
  actor.intent = Intent::kNone;
  actor.expects_ready = false;
}

void Scheduler::Switch(uint8_t index, ThreadId task, Action action) {
  Core& core = cores_[index];
  while (!core.interrupts.empty()) PopInterrupt(core);
  if (core.task == task) {
    if (!core.running) StartRun(index, task, true);
    return;
  }
  Vacate(core);
  // A task that moves may arrive in the same tick as it leaves, and then in either order.
  if (const int16_t former = Get(task).core; former != kNoCore) Vacate(cores_[former]);
  core.task = task;
  Admit(task, action);
  StartRun(index, task, false);
}

void Scheduler::Ready(ThreadId task, ThreadId waker) {
  Actor& actor = Get(task);
  const bool is_expected = std::exchange(actor.expects_ready, false);
  const Intent intent = std::exchange(actor.intent, Intent::kNone);
  if (actor.core != kNoCore) {  // Woken before it could leave.
    if (intent > Intent::kPause) SplitInstance(task, now_);
    return;
  }
  if (actor.phase != Phase::kActive) {
    BeginInstance(task, now_, actor.phase != Phase::kUnknown);
  } else if (intent == Intent::kNone) {
    if (is_expected || actor.instance.fragments == 0 || actor.rewoken != kUnknownTime) return;
    actor.rewoken = now_;
    actor.woken_state = actor.state;
    return SetState(task, runnable_);
  }
  // The tick is not traced, and seems to be the work of whatever it interrupts.
  const bool has_waker = intent != Intent::kDelay && (intent != Intent::kNone || actor.is_first) && waker != task;
  SetState(task, runnable_, {}, has_waker ? waker : ThreadId{});
  actor.woken_state = actor.state;
}

// The outer call decides: a full stream buffer waits for a notification, and Zephyr's sleep suspends.
void Scheduler::Intend(ThreadId task, Intent intent) {
  Actor& actor = Get(task);
  if (actor.intent == Intent::kNone || intent == Intent::kExit) actor.intent = intent;
}

void Scheduler::Proceed(ThreadId task, bool has_timed_out) {
  Actor& actor = Get(task);
  actor.intent = Intent::kNone;
  if (has_timed_out && actor.woken_state != kNoRow) trace_.thread_states[actor.woken_state].waker = {};
}

void Scheduler::Create(ThreadId task) {
  Actor& actor = Get(task);
  if (actor.phase == Phase::kUnknown) actor.phase = Phase::kUnborn;
}

void Scheduler::Stop(ThreadId task, Intent intent) {
  Actor& actor = Get(task);
  if (actor.core != kNoCore) return Intend(task, intent);
  actor.is_whole = false;  // It did not get to finish.
  EndInstance(actor);
  actor.intent = intent;
  actor.next_follows = false;
  actor.rewoken = kUnknownTime;
  SetState(task, StateFor(intent));
}

void Scheduler::EndInstanceNow(ThreadId task) {
  if (Get(task).core != kNoCore) SplitInstance(task, kUnknownTime);
}

void Scheduler::ObservePriority(ThreadId task, int16_t priority) {
  if (priority == kUnknownPriority) return;
  int16_t& own = trace_.threads[task.index].priority;
  Actor& actor = Get(task);
  if (actor.lent == kUnknownPriority) {
    own = priority;
  } else {
    actor.lent = priority == own ? kUnknownPriority : priority;
  }
}

void Scheduler::ChangePriority(ThreadId task, int16_t priority, bool is_lent) {
  Actor& actor = Get(task);
  actor.lent = is_lent ? priority : kUnknownPriority;
  if (!is_lent) trace_.threads[task.index].priority = priority;
  // The ready event comes before an inheritance, and after any other change.
  actor.expects_ready = std::exchange(actor.rewoken, kUnknownTime) == kUnknownTime;
}

void Scheduler::Lose(std::optional<uint8_t> lossy) {
  for (size_t index = 0; index < cores_.size(); ++index) {
    if (lossy && lossy != index) continue;
    Core& core = cores_[index];
    EndRun(core, {});
    if (const ThreadId task = std::exchange(core.task, {})) core.interrupts.push_back(task);
    for (const ThreadId thread : std::exchange(core.interrupts, {})) Get(thread).core = kNoCore;
  }
  epoch_ends_.push_back(now_);
}

void Scheduler::Finish() {
  Lose(std::nullopt);
  for (size_t index = 0; index < actors_.size(); ++index) {
    Actor& actor = Get(ThreadId::At(index));
    actor.is_whole = false;
    EndInstance(actor);
    EndState(actor, now_);
  }
}

}  // namespace assay::recorder
