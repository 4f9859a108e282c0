#pragma once

#include <cstdint>
#include <vector>

#include "import/gfxr/command_pools.h"

namespace assay::gfxr {

// Runs submitted command buffers. That numbers their draws, and adds what only submission settles: the contents of
// descriptor sets, the pass and labels around a secondary buffer, and the work that came before.
class Queue {
 public:
  Queue(Device& device, const CommandPools& pools) : device_(device), pools_(pools) {}

  void Submit(const Call& call);
  void BeginLabel(const Call& call) { Run(OpenLabel{LabelOf(call)}); }
  void EndLabel(const Call& /*call*/) { Run(CloseLabel{}); }

  // Whether it ends with work that is part of no draw's state.
  bool has_unseen_work() const { return work_count_ > 0; }

 private:
  void Execute(Handle handle);
  void Run(const RecordedDraw& recorded);
  void Run(const RecordedWork& work);
  void Run(EnterPass command);
  void Run(EnterNextSubpass command);
  void Run(const OpenLabel& command);
  void Run(CloseLabel command);
  void Run(RunSecondary command) { Execute(command.buffer); }

  StateId ContentsOf(const BoundSet& bound);
  void SetDescriptorSets(const std::vector<BoundSet>& sets);
  void EndRunOfWork();

  Device& device_;
  const CommandPools& pools_;
  ContextId context_;  // From its first draw.
  int64_t submit_ = kUnknownTime;
  std::vector<Handle> executing_;
  MarkerPath labels_;
  uint64_t subpass_ = 0;
  StateTable resources_;
  StateTable state_;
  size_t set_count_ = 0;  // In `resources_`.

  // The work since the last draw: the first of it in full, and a digest of the rest.
  uint64_t work_count_ = 0;
  Fields first_work_;
  Digest later_work_;
};

}  // namespace assay::gfxr
