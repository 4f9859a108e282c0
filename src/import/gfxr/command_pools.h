#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <memory>

#include "import/gfxr/command_buffer.h"

namespace assay::gfxr {

// Follows the lives of command buffers. Only those that hold commands are kept.
class CommandPools {
 public:
  explicit CommandPools(Device& device) : device_(device) {}

  void Allocate(const Call& call);
  void Begin(const Call& call);
  void Reset(const Call& call) { buffers_.erase(call["commandBuffer"].Unsigned()); }
  void Free(const Call& call);
  void ResetPool(const Call& call);

  // The one that a call records into.
  CommandBuffer& TargetOf(const Call& call);
  // Null if it holds nothing.
  const CommandBuffer* Find(Handle handle) const;

 private:
  Device& device_;
  absl::flat_hash_map<Handle, std::unique_ptr<CommandBuffer>> buffers_;
  absl::flat_hash_map<Handle, Handle> pool_of_;
  absl::flat_hash_map<Handle, absl::flat_hash_set<Handle>> begun_in_pool_;
};

}  // namespace assay::gfxr
