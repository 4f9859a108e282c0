#include "import/katra/vocabulary.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

namespace assay::katra {
namespace {

constexpr std::array<std::string_view, kScopes> kScopeNames = {"WindowsFacing", "WineProton", "Linux", "D3d12Vkd3d",
                                                               "Vulkan",        "Gpu",        "Katra"};

// clang-format off
constexpr std::array<std::string_view, kKinds> kKindNames = {
    "NtReadFile", "ReadFile", "FileRead", "FileOpen", "FileClose", "MemoryMap", "MemoryUnmap", "SyncWait", "SyncSignal",
    "ThreadCreate", "ThreadWakeup", "MemoryAlloc", "MemoryFree", "D3d12", "ResourceUpload", "FenceOperation",
    "ShaderCreate", "PsoCreate", "Present", "WinUnixTransition", "ServerCall", "PathTranslation", "CompatibilityAlloc",
    "Syscall", "IoUringSubmit", "IoUringComplete", "IoRead", "PageFault", "ContextSwitch", "SchedulerWakeup",
    "FsLatency", "CommandListCreate", "Barrier", "DescriptorOp", "ResourceStateTrack", "PipelineCreate",
    "ShaderTranslate", "CacheHit", "CacheMiss", "FenceWait", "FenceSignal", "VkQueueSubmit", "VkCommandBuffer",
    "VkPipelineCreate", "VkMemoryAlloc", "VkCopy", "VkBarrier", "VkTimelineSync", "VkPresent", "GpuTimestamp",
    "GpuIdleBubble", "GpuUtilization", "GpuDraw", "GpuComputeDispatch", "KatraSubsystemState", "KatraGraphOp",
    "KatraCounter", "KatraPrefetch", "KatraDecompress", "KatraStaging", "KatraEpoch", "KatraAllocate", "KatraIoWait"};

constexpr std::array<std::string_view, kD3d12Calls> kCallNames = {
    "QueueSubmit", "Signal", "Wait", "ResourceCreate", "ResourceUpload", "ResourceBarrier", "DescriptorCopy",
    "DescriptorWrite", "CommandListReset", "CommandListClose", "CommandListExecute", "PipelineStateCreate",
    "RootSignatureCreate", "MakeResident", "Evict", "Present", "GetCopyableFootprints", "Map", "Unmap"};

// With the two waits, these are the kinds that Katra makes nodes of.
constexpr auto kWorkKinds = std::to_array<std::string_view>({
    "NtReadFile", "FileRead", "ResourceUpload", "Present", "IoRead", "Barrier", "PipelineCreate", "ShaderTranslate",
    "CacheHit", "CacheMiss", "FenceSignal", "GpuDraw", "GpuComputeDispatch", "KatraPrefetch", "KatraDecompress",
    "KatraStaging", "KatraAllocate"});

constexpr auto kDomainNames = std::to_array<std::string_view>({
    "", "file", "d3d12_resource", "d3d12_queue", "vk_object", "katra_arena", "descriptor_heap", "pipeline", "fence"});
// clang-format on

constexpr auto kPhaseNames = std::to_array<std::string_view>({"Instant", "Begin", "End", "Counter"});

std::string NameOrNumber(std::span<const std::string_view> names, uint32_t index, std::string_view noun) {
  return index < names.size() ? std::string(names[index]) : fmt::format("{} {}", noun, index);
}

}  // namespace

std::string ScopeName(uint32_t scope) { return NameOrNumber(kScopeNames, scope, "scope"); }

std::string KindName(Kind kind) {
  const std::string name = NameOrNumber(kKindNames, kind.index, "kind");
  return kind.index == kD3d12Kind ? name + "." + NameOrNumber(kCallNames, kind.call, "call") : name;
}

std::string PhaseName(Phase phase) { return NameOrNumber(kPhaseNames, static_cast<uint32_t>(phase), "phase"); }

std::string_view DomainName(uint32_t domain) { return domain < kDomainNames.size() ? kDomainNames.at(domain) : ""; }

CausalEvent::Role RoleOf(Kind kind) {
  const std::string name = KindName(kind);
  if (name == "FenceWait" || name == "KatraIoWait") return CausalEvent::Role::kWait;
  return std::ranges::count(kWorkKinds, name) > 0 ? CausalEvent::Role::kWork : CausalEvent::Role::kLink;
}

}  // namespace assay::katra
