#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <utility>
#include <vector>

#include "import/perf/address_spaces.h"
#include "import/perf/history.h"
#include "import/perf/recording.h"
#include "model/trace.h"

namespace assay::perf {

// Which thread had an id at any moment, and what its process had mapped. An id that is used again gets a new row in
// the trace.
class Tasks {
 public:
  Tasks(std::vector<TaskRecord> records, Trace& trace);

  // Adds the thread if no record announced it. `pid` may be kNoTask. Empty if `tid` is.
  ThreadId Get(int32_t pid, int32_t tid, int64_t turn) {
    return recent_ && recent_ids_ == std::pair(pid, tid) ? recent_ : GetAfresh(pid, tid, turn);
  }
  // Empty for a thread that is not known.
  ThreadId Find(int32_t pid, int32_t tid, int64_t turn) const;

  SpaceId SpaceOf(ThreadId thread, int64_t turn) const;
  SpaceId KernelSpace(int64_t turn) const;
  const AddressSpaces& spaces() const { return spaces_; }

 private:
  ThreadId GetAfresh(int32_t pid, int32_t tid, int64_t turn);
  void Apply(const TaskRecord& record);
  void Fork(const TaskRecord& record);
  void Rename(ThreadId thread, int64_t ts, StringId name);
  ProcessId StartProcess(int32_t pid, int64_t turn);
  ProcessId GetProcess(int32_t pid, int64_t turn);
  ThreadId AddThread(ProcessId process, int32_t tid);
  bool IsInProcess(ThreadId thread, int32_t pid) const;
  History<SpaceId>& SpacesOf(ThreadId thread) { return user_spaces_[trace_.threads[thread.index].process.index]; }

  Trace& trace_;
  // Samples come in runs of one thread. Set only for an id that had one life.
  std::pair<int32_t, int32_t> recent_ids_;
  ThreadId recent_;
  AddressSpaces spaces_;
  History<SpaceId> kernel_spaces_;
  std::vector<History<SpaceId>> user_spaces_;  // By process.
  absl::flat_hash_map<int32_t, History<ProcessId>> processes_;
  absl::flat_hash_map<int32_t, History<ThreadId>> threads_;
  // Threads whose id belonged to another process as far as the records go: the fork that reused it was lost.
  absl::flat_hash_map<std::pair<int32_t, int32_t>, ThreadId> strays_;
};

}  // namespace assay::perf
