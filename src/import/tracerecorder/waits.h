#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "import/tracerecorder/event.h"
#include "import/tracerecorder/scheduler.h"
#include "model/trace.h"

namespace assay::recorder {

// Links each block to the end of its call, follows who holds each lock, and notes priority inversions.
class Waits {
 public:
  Waits(Trace& trace, Scheduler& scheduler, const Continuity& continuity)
      : trace_(trace), kernel_(trace.kernel), scheduler_(scheduler), continuity_(continuity) {}

  // These take the journal's latest event, which a known thread made.
  void Block(KernelEvent& event);
  void Return(const KernelEvent& event);

  void Take(const KernelEvent& event, ThreadId taker);
  void Give(const KernelEvent& event, ThreadId giver);

  // Whether `waiter` has just blocked on a mutex that `holder` has, for all that is known.
  bool WaitsFor(ThreadId waiter, ThreadId holder);
  // To be called before the holder's priority changes.
  void Lend(ThreadId waiter, ThreadId holder);

  void Finish();

 private:
  // A call may block inside another, as a stream buffer waits for a notification.
  struct Pending {
    std::array<KernelEventId, 4> blocks;
    uint32_t size = 0;
    uint32_t epoch = 0;
    Id<Inversion> inversion;  // Of the innermost.
  };
  struct Lock {
    int64_t since = 0;
    ThreadId holder;
    uint32_t depth = 0;
    uint32_t epoch = 0;
    bool is_known = false;  // Whether anyone holds it.
    int64_t votes = 0;      // Gives by the holder, less those by others.
    bool is_given_back = false;
  };

  Pending& PendingOf(ThreadId thread);
  Lock& LockOf(ObjectId object);
  // The position of the block that `event` repeats or ends, or the size.
  uint32_t Find(const Pending& pending, const KernelEvent& event) const;
  void Release(const Lock& lock, ObjectId object, std::optional<int64_t> ts);
  void NoteInversion(ThreadId waiter, ThreadId holder);

  Trace& trace_;
  Kernel& kernel_;
  Scheduler& scheduler_;
  const Continuity& continuity_;
  std::vector<Pending> pending_;
  std::vector<Lock> locks_;
};

}  // namespace assay::recorder
