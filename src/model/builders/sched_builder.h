#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "assay/report.h"
#include "model/trace.h"

namespace assay {

// Turns context switches and wake-ups, given in order of time, into who ran where and what each thread waited for.
// A span is kept only if its start was seen and nothing shows that its end was missed.
class SchedBuilder {
 public:
  explicit SchedBuilder(Trace& trace);

  // `cpu` may be empty. An idle thread may run on many CPUs at once, and has no states.
  struct Switch {
    int64_t ts;
    CpuId cpu;
    ThreadId thread;
    bool is_idle = false;
  };
  void SwitchIn(const Switch& at, std::optional<int32_t> priority);
  // `state` is in the letters of Linux: "R" is runnable, "S" asleep, "X" dead.
  void SwitchOut(const Switch& at, StringId state);
  void Wake(int64_t ts, ThreadId thread, ThreadId waker, bool is_in_interrupt);
  bool Knows(ThreadId thread) { return OpenFor(thread).state != kNoRow; }
  // Events of this CPU, or of any if it is empty, were lost just now. The spans that cross the loss are dropped.
  void Gap(CpuId cpu);

  // The runs that were dropped because a switch is missing, and the time in which they lie.
  struct Unpaired {
    uint64_t runs = 0;
    Int128 time = 0;
  };
  Unpaired Finish() &&;

 private:
  static constexpr size_t kNoRow = SIZE_MAX;
  struct Open {
    size_t run = kNoRow;
    size_t state = kNoRow;
  };

  Open& OpenFor(ThreadId thread);
  void CountUnpaired(int64_t since);
  void DropRun(size_t row);
  bool CrossesGap(const ThreadState& state, size_t row) const;
  void EndState(ThreadId thread, int64_t ts);
  void StartState(const ThreadState& state);

  Trace& trace_;
  StringId running_;
  StringId runnable_;
  std::vector<Open> threads_;
  absl::flat_hash_map<CpuId, size_t> run_by_cpu_;
  size_t states_before_gap_ = 0;
  size_t states_before_general_gap_ = 0;
  size_t runs_before_general_gap_ = 0;
  int64_t now_ = 0;
  Unpaired unpaired_;
};

}  // namespace assay
