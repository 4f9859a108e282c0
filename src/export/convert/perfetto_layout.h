#pragma once

#include <cstdint>
#include <vector>

#include "export/convert/job.h"
#include "model/trace.h"

namespace assay::convert {

// Where things go in a Perfetto trace: pids and tids that it accepts, the uuids of tracks, and times from 0 on.
class PerfettoLayout {
 public:
  PerfettoLayout(const Trace& trace, Tally& tally);

  // The first time that anything has, and what must be added to make it no less than 0.
  int64_t earliest() const { return earliest_; }
  int64_t time_shift() const { return earliest_ < 0 ? -earliest_ : 0; }

  int32_t Pid(ProcessId process) const { return pids_[process.index]; }
  int32_t Pid(ThreadId thread) const { return Pid(trace_.threads[thread.index].process); }
  // 0 for no thread, as for Linux's idle task.
  int64_t Tid(ThreadId thread) const { return thread ? tids_[thread.index] : 0; }
  std::string NameOf(ThreadId thread) const;

  static uint64_t Uuid(ProcessId process) { return process ? uint64_t{process.index} + 1 : 0; }
  uint64_t Uuid(ThreadId thread) const { return trace_.processes.size() + thread.index + 1; }
  uint64_t ClockUuid(ThreadId thread) const { return Uuid(thread) + trace_.threads.size(); }
  uint64_t Uuid(TrackId track) const;

  void WriteDescriptors(Job& job) const;

 private:
  class Descriptors;

  void FindEarliest();
  void Number(Tally& tally);

  const Trace& trace_;
  int64_t earliest_;
  std::vector<int32_t> pids_;
  std::vector<int64_t> tids_;
  std::vector<bool> has_shared_tid_;  // With a thread of another process.
};

}  // namespace assay::convert
