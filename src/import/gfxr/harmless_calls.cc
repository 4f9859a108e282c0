#include "import/gfxr/harmless_calls.h"

#include <algorithm>
#include <array>

namespace assay::gfxr {
namespace {

constexpr auto kHarmlessPrefixes = std::to_array<std::string_view>({"vkDestroy", "vkEnumerate", "vkGet"});

constexpr auto kHarmlessFunctions = std::to_array<std::string_view>(
    {// Setting up.
     "vkCreateInstance", "vkCreateDevice", "vkCreateCommandPool", "vkTrimCommandPool", "vkEndCommandBuffer",
     "vkCreateDescriptorPool", "vkCreatePipelineCache", "vkMergePipelineCaches", "vkCreatePrivateDataSlot",
     "vkSetPrivateData",
     // Memory.
     "vkAllocateMemory", "vkFreeMemory", "vkBindBufferMemory", "vkBindBufferMemory2", "vkBindImageMemory",
     "vkBindImageMemory2", "vkMapMemory", "vkMapMemory2", "vkUnmapMemory", "vkUnmapMemory2",
     "vkFlushMappedMemoryRanges", "vkInvalidateMappedMemoryRanges", "vkSetDeviceMemoryPriority",
     // Synchronization.
     "vkCreateFence", "vkResetFences", "vkWaitForFences", "vkCreateSemaphore", "vkSignalSemaphore", "vkWaitSemaphores",
     "vkCreateEvent", "vkSetEvent", "vkResetEvent", "vkQueueWaitIdle", "vkDeviceWaitIdle", "vkCmdPipelineBarrier",
     "vkCmdPipelineBarrier2", "vkCmdSetEvent", "vkCmdSetEvent2", "vkCmdResetEvent", "vkCmdResetEvent2",
     "vkCmdWaitEvents", "vkCmdWaitEvents2", "vkAcquireNextImage", "vkAcquireNextImage2", "vkWaitForPresent",
     // Queries.
     "vkCreateQueryPool", "vkResetQueryPool", "vkCmdResetQueryPool", "vkCmdBeginQuery", "vkCmdEndQuery",
     "vkCmdBeginQueryIndexed", "vkCmdEndQueryIndexed", "vkCmdWriteTimestamp", "vkCmdWriteTimestamp2",
     // Debugging.
     "vkCreateDebugUtilsMessenger", "vkCreateDebugReportCallback", "vkSubmitDebugUtilsMessage", "vkDebugReportMessage",
     "vkSetDebugUtilsObjectTag", "vkDebugMarkerSetObjectTag", "vkCmdInsertDebugUtilsLabel", "vkCmdDebugMarkerInsert",
     "vkQueueInsertDebugUtilsLabel", "vkCmdSetCheckpoint"});

}  // namespace

bool IsHarmless(std::string_view function) {
  return std::ranges::any_of(kHarmlessPrefixes,
                             [&](std::string_view prefix) { return function.starts_with(prefix); }) ||
         std::ranges::count(kHarmlessFunctions, function) > 0 ||
         (function.starts_with("vkCreate") && function.ends_with("Surface"));
}

}  // namespace assay::gfxr
