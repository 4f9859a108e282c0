#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "import/tracerecorder/event.h"
#include "model/trace.h"

namespace assay::recorder {

// Rebuilds who ran when, each thread's states, and its instances. The recorder has no event for the end of an
// interrupt or for why a task stops, so both follow from what comes before and after.
class Scheduler {
 public:
  Scheduler(Trace& trace, size_t cores, const Continuity& continuity, bool keeps_states);

  void SetTime(int64_t now) { now_ = now; }
  // Empty if that is unknown.
  ThreadId Running(uint8_t core) const { return cores_[core].running; }
  bool IsInInterrupt(uint8_t core) const { return !cores_[core].interrupts.empty(); }

  // `index` is a core's, and `action` one of the three kinds of switch.
  void Switch(uint8_t index, ThreadId task, Action action);
  void BeginInterrupt(uint8_t index, ThreadId interrupt);
  void ResumeInterrupt(uint8_t index, ThreadId interrupt);
  void Ready(ThreadId task, ThreadId waker);

  // What a task's call will lead to when it leaves the processor. The last four end its instance.
  enum class Intent : uint8_t { kNone, kPause, kWait, kDelay, kSuspend, kExit };
  void Intend(ThreadId task, Intent intent);
  // Its call has returned.
  void Proceed(ThreadId task, bool has_timed_out);
  void Create(ThreadId task);
  // Suspends or deletes a task, whether or not it is running.
  void Stop(ThreadId task, Intent intent);
  void EndInstanceNow(ThreadId task);
  void EndInstanceAtNextCall(ThreadId task) { Get(task).ends_at_next_call = true; }
  bool TakeEndAtCall(ThreadId task) { return std::exchange(Get(task).ends_at_next_call, false); }

  // `Thread::priority` is the task's own, which it has unless another has lent it one.
  int16_t PriorityOf(ThreadId task) { return IsBoosted(task) ? Get(task).lent : trace_.threads[task.index].priority; }
  bool IsBoosted(ThreadId task) { return Get(task).lent != kUnknownPriority; }
  void ObservePriority(ThreadId task, int16_t priority);
  void ChangePriority(ThreadId task, int16_t priority, bool is_lent);

  // Events of one core, or of all, are missing from now on. To be called before the epoch goes up.
  void Lose(std::optional<uint8_t> lossy);
  void Finish();

 private:
  static constexpr size_t kNoRow = SIZE_MAX;
  static constexpr int16_t kNoCore = -1;
  enum class Phase : uint8_t { kUnknown, kUnborn, kAsleep, kActive };

  struct Actor {
    Instance instance{};
    // A ready event for a task that seemed runnable: it had blocked in a call that is not traced.
    int64_t rewoken = kUnknownTime;
    size_t run = kNoRow;
    size_t state = kNoRow;
    size_t woken_state = kNoRow;
    uint32_t epoch = 0;
    int16_t core = kNoCore;  // Where it runs or is interrupted.
    int16_t lent = kUnknownPriority;
    Phase phase = Phase::kUnknown;
    Intent intent = Intent::kNone;
    bool is_whole = false;
    bool is_first = false;  // Released by the task's creation, which starts no period.
    bool next_follows = false;
    bool expects_ready = false;  // FreeRTOS makes a task ready again when its priority changes.
    bool ends_at_next_call = false;
  };

  struct Core {
    ThreadId running;
    ThreadId task;
    std::vector<ThreadId> interrupts;
    size_t run = kNoRow;
    int64_t counted_until = 0;
  };

  Actor& Get(ThreadId thread) {
    const bool is_current = thread.index < actors_.size() && actors_[thread.index].epoch == continuity_.epoch;
    return is_current ? actors_[thread.index] : Refresh(thread);
  }
  Actor& Refresh(ThreadId thread);

  void StartRun(uint8_t index, ThreadId thread, bool is_return);
  void CountRun(Core& core);
  void EndRun(Core& core, StringId state);
  void Preempt(Core& core);
  void PopInterrupt(Core& core);
  void Vacate(Core& core);
  void Admit(ThreadId task, Action action);

  void BeginInstance(ThreadId thread, int64_t ready, bool is_whole);
  void EndInstance(Actor& actor);
  void SplitInstance(ThreadId task, int64_t ready);
  StringId StateFor(Intent intent) const;
  void SetState(ThreadId thread, StringId state, CpuId cpu = {}, ThreadId waker = {});
  void EndState(Actor& actor, int64_t ts);

  Trace& trace_;
  const Continuity& continuity_;
  const bool keeps_states_;
  const StringId running_;
  const StringId runnable_;
  const StringId asleep_;
  const StringId suspended_;
  const StringId dead_;
  int64_t now_ = 0;
  std::vector<Actor> actors_;
  std::vector<Core> cores_;
  std::vector<int64_t> epoch_ends_;
};

}  // namespace assay::recorder
