#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <optional>
#include <utility>

#include "model/kernel.h"

namespace assay::recorder {

// Follows the bytes in use in each heap, and the blocks that are live.
class Heaps {
 public:
  explicit Heaps(Kernel& kernel) : kernel_(kernel) {}

  // What the recorder says is in use: now, or at the end of the trace.
  void SetLevel(ObjectId id, int64_t level);
  void SetFinalLevel(ObjectId heap, int64_t level) { heaps_[heap].final_level = level; }

  // These take the journal's latest event, whose value is a size if it has one.
  void Request(const KernelEvent& event) { requests_[event.thread] = {event.value}; }
  void Allocate(KernelEvent& event, std::optional<uint64_t> address);
  void Free(KernelEvent& event, std::optional<uint64_t> address);

  void Finish();

 private:
  struct Heap {
    int64_t level = 0;
    std::optional<int64_t> final_level;
    bool has_events = false;
    bool has_sizes = true;  // For every block, so that the level can be counted back from the end.
  };
  struct Call {
    int64_t size = kUnknownValue;
    bool is_answered = false;
  };

  Kernel& kernel_;
  absl::flat_hash_map<ObjectId, Heap> heaps_;
  absl::flat_hash_map<ThreadId, Call> requests_;
  absl::flat_hash_map<std::pair<ObjectId, uint64_t>, LiveBlock> blocks_;
};

}  // namespace assay::recorder
