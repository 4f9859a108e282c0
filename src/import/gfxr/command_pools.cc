#include "import/gfxr/command_pools.h"

#include <utility>

namespace assay::gfxr {

void CommandPools::Allocate(const Call& call) {
  const Handle pool = call["pAllocateInfo"]["commandPool"].Unsigned();
  for (const Value buffer : call["pCommandBuffers"].Elements()) pool_of_[buffer.Unsigned()] = pool;
}

void CommandPools::Begin(const Call& call) {
  Reset(call);
  TargetOf(call).Begin();
  const Handle handle = call["commandBuffer"].Unsigned();
  if (pool_of_.contains(handle)) begun_in_pool_[pool_of_[handle]].insert(handle);
}

void CommandPools::Free(const Call& call) {
  for (const Value buffer : call["pCommandBuffers"].Elements()) {
    buffers_.erase(buffer.Unsigned());
    pool_of_.erase(buffer.Unsigned());
  }
}

void CommandPools::ResetPool(const Call& call) {
  for (const Handle buffer : std::exchange(begun_in_pool_[call["commandPool"].Unsigned()], {})) buffers_.erase(buffer);
}

CommandBuffer& CommandPools::TargetOf(const Call& call) {
  const Handle handle = call["commandBuffer"].Unsigned();
  if (handle == 0) device_.context.ReportLoss(Code::kBadRecord, "a command names no command buffer");
  std::unique_ptr<CommandBuffer>& buffer = buffers_[handle];
  if (!buffer) buffer = std::make_unique<CommandBuffer>(device_);
  return *buffer;
}

const CommandBuffer* CommandPools::Find(Handle handle) const {
  const auto found = buffers_.find(handle);
  return found == buffers_.end() ? nullptr : found->second.get();
}

}  // namespace assay::gfxr
