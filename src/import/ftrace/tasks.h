#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <vector>

#include "import/ftrace/recording.h"

namespace assay::ftrace {

// Events name a task by its tid, and only some say which process it is in. So all are surveyed first, and then
// followed again in the same order.
class Tasks {
 public:
  // Also fills in the tids that events leave to the last switch.
  Tasks(Recording& recording, TraceBuilder& builder);

  // To be called for each event in turn, before asking about it.
  void Advance(const Event& event);
  // Empty for an unknown tid.
  ThreadId ThreadOf(int32_t tid);
  // Names the threads and processes that nothing else has named.
  void Finish();

 private:
  // One use of a tid.
  struct Task {
    int32_t tid;
    int32_t tgid = kUnknown;
    uint32_t creator = UINT32_MAX;  // Of a thread that shares its process.
    StringId comm;
    ThreadId thread;
  };

  uint32_t IndexOf(int32_t tid);
  uint32_t Start(int32_t tid);
  void Survey(const Event& event);

  TraceBuilder& builder_;
  std::vector<Task> tasks_;
  absl::flat_hash_map<int32_t, uint32_t> current_;
  uint32_t started_ = 0;
};

}  // namespace assay::ftrace
