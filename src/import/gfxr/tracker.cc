#include "import/gfxr/tracker.h"

#include <algorithm>
#include <array>
#include <utility>

#include "import/gfxr/harmless_calls.h"

namespace assay::gfxr {
namespace {

constexpr auto kTransfers = std::to_array<std::string_view>(
    {"vkCmdBlitImage", "vkCmdBlitImage2", "vkCmdClearAttachments", "vkCmdClearColorImage",
     "vkCmdClearDepthStencilImage", "vkCmdCopyBuffer", "vkCmdCopyBuffer2", "vkCmdCopyBufferToImage",
     "vkCmdCopyBufferToImage2", "vkCmdCopyImage", "vkCmdCopyImage2", "vkCmdCopyImageToBuffer",
     "vkCmdCopyImageToBuffer2", "vkCmdCopyQueryPoolResults", "vkCmdFillBuffer", "vkCmdResolveImage",
     "vkCmdResolveImage2", "vkCmdUpdateBuffer"});

}  // namespace

class Tracker::Handlers {
 public:
  // `name` is without its vendor. Null if it is not modelled.
  static Handler Find(std::string_view name) {
    if (const auto found = Table().find(name); found != Table().end()) return found->second;
    if (name.starts_with("vkCmdDraw")) return OnBuffer<&CommandBuffer::AddDraw>;
    if (std::ranges::count(kTransfers, name) > 0) return OnBuffer<&CommandBuffer::AddTransfer>;
    return SetsDynamicState(name) ? OnBuffer<&CommandBuffer::SetDynamicState> : nullptr;
  }

 private:
  template <auto Part, auto Method>
  static void OnDevice(Tracker& tracker, const Call& call) {
    (tracker.device_.*Part.*Method)(call);
  }
  template <auto Method>
  static constexpr Handler kOnObjects = OnDevice<&Device::objects, Method>;
  template <auto Method>
  static constexpr Handler kOnDescriptors = OnDevice<&Device::descriptors, Method>;
  template <auto Method>
  static constexpr Handler kOnPipelines = OnDevice<&Device::pipelines, Method>;

  template <auto Method>
  static void OnPools(Tracker& tracker, const Call& call) {
    (tracker.pools_.*Method)(call);
  }

  template <auto Method>
  static void OnBuffer(Tracker& tracker, const Call& call) {
    (tracker.pools_.TargetOf(call).*Method)(call);
  }

  template <auto Method>
  static void OnQueue(Tracker& tracker, const Call& call) {
    Queue& queue = tracker.queues_.try_emplace(call["queue"].Unsigned(), tracker.device_, tracker.pools_).first->second;
    (queue.*Method)(call);
  }

  static void Present(Tracker& tracker, const Call& /*call*/) {
    tracker.EndFrame();
    tracker.has_unmarked_present_ = true;
  }

  static const absl::flat_hash_map<std::string_view, Handler>& Table() {
    static const absl::flat_hash_map<std::string_view, Handler> kTable = {
        {"vkCreateBuffer", kOnObjects<&Objects::Create<Kind::kBuffer>>},
        {"vkCreateBufferView", kOnObjects<&Objects::Create<Kind::kBufferView>>},
        {"vkCreateImage", kOnObjects<&Objects::Create<Kind::kImage>>},
        {"vkCreateImageView", kOnObjects<&Objects::Create<Kind::kImageView>>},
        {"vkCreateSampler", kOnObjects<&Objects::Create<Kind::kSampler>>},
        {"vkCreateSamplerYcbcrConversion", kOnObjects<&Objects::Create<Kind::kConversion>>},
        {"vkCreateFramebuffer", kOnObjects<&Objects::Create<Kind::kFramebuffer>>},
        {"vkCreateSwapchain", kOnObjects<&Objects::CreateSwapchain>},
        {"vkGetSwapchainImages", kOnObjects<&Objects::GetSwapchainImages>},
        {"vkSetDebugUtilsObjectName", kOnObjects<&Objects::SetName>},
        {"vkDebugMarkerSetObjectName", kOnObjects<&Objects::SetName>},

        {"vkCreateRenderPass", OnDevice<&Device::passes, &Passes::CreateRenderPass>},
        {"vkCreateRenderPass2", OnDevice<&Device::passes, &Passes::CreateRenderPass>},
        {"vkCreateShaderModule", kOnPipelines<&Pipelines::CreateModule>},
        {"vkCreateGraphicsPipelines", kOnPipelines<&Pipelines::CreatePipelines>},
        {"vkCreateComputePipelines", kOnPipelines<&Pipelines::CreatePipelines>},

        {"vkCreateDescriptorSetLayout", kOnDescriptors<&Descriptors::CreateSetLayout>},
        {"vkCreatePipelineLayout", kOnDescriptors<&Descriptors::CreatePipelineLayout>},
        {"vkCreateDescriptorUpdateTemplate", kOnDescriptors<&Descriptors::CreateTemplate>},
        {"vkAllocateDescriptorSets", kOnDescriptors<&Descriptors::Allocate>},
        {"vkFreeDescriptorSets", kOnDescriptors<&Descriptors::Free>},
        {"vkResetDescriptorPool", kOnDescriptors<&Descriptors::EmptyPool>},
        {"vkDestroyDescriptorPool", kOnDescriptors<&Descriptors::EmptyPool>},
        {"vkUpdateDescriptorSets", kOnDescriptors<&Descriptors::Update>},
        {"vkUpdateDescriptorSetWithTemplate", kOnDescriptors<&Descriptors::UpdateWithTemplate>},

        {"vkAllocateCommandBuffers", OnPools<&CommandPools::Allocate>},
        {"vkBeginCommandBuffer", OnPools<&CommandPools::Begin>},
        {"vkResetCommandBuffer", OnPools<&CommandPools::Reset>},
        {"vkFreeCommandBuffers", OnPools<&CommandPools::Free>},
        {"vkResetCommandPool", OnPools<&CommandPools::ResetPool>},
        {"vkDestroyCommandPool", OnPools<&CommandPools::ResetPool>},

        {"vkCmdBindPipeline", OnBuffer<&CommandBuffer::BindPipeline>},
        {"vkCmdBindDescriptorSets", OnBuffer<&CommandBuffer::BindDescriptorSets>},
        {"vkCmdPushDescriptorSet", OnBuffer<&CommandBuffer::PushDescriptorSet>},
        {"vkCmdPushDescriptorSetWithTemplate", OnBuffer<&CommandBuffer::PushDescriptorSet>},
        {"vkCmdPushConstants", OnBuffer<&CommandBuffer::PushConstants>},
        {"vkCmdBindVertexBuffers", OnBuffer<&CommandBuffer::BindVertexBuffers>},
        {"vkCmdBindVertexBuffers2", OnBuffer<&CommandBuffer::BindVertexBuffers>},
        {"vkCmdBindIndexBuffer", OnBuffer<&CommandBuffer::BindIndexBuffer>},
        {"vkCmdBindIndexBuffer2", OnBuffer<&CommandBuffer::BindIndexBuffer>},
        {"vkCmdSetVertexInput", OnBuffer<&CommandBuffer::SetVertexInput>},
        {"vkCmdExecuteCommands", OnBuffer<&CommandBuffer::ExecuteCommands>},
        {"vkCmdBeginRenderPass", OnBuffer<&CommandBuffer::BeginRenderPass>},
        {"vkCmdBeginRenderPass2", OnBuffer<&CommandBuffer::BeginRenderPass>},
        {"vkCmdBeginRendering", OnBuffer<&CommandBuffer::BeginRendering>},
        {"vkCmdNextSubpass", OnBuffer<&CommandBuffer::NextSubpass>},
        {"vkCmdNextSubpass2", OnBuffer<&CommandBuffer::NextSubpass>},
        {"vkCmdEndRenderPass", OnBuffer<&CommandBuffer::EndPass>},
        {"vkCmdEndRenderPass2", OnBuffer<&CommandBuffer::EndPass>},
        {"vkCmdEndRendering", OnBuffer<&CommandBuffer::EndPass>},
        {"vkCmdBeginDebugUtilsLabel", OnBuffer<&CommandBuffer::BeginLabel>},
        {"vkCmdDebugMarkerBegin", OnBuffer<&CommandBuffer::BeginLabel>},
        {"vkCmdEndDebugUtilsLabel", OnBuffer<&CommandBuffer::EndLabel>},
        {"vkCmdDebugMarkerEnd", OnBuffer<&CommandBuffer::EndLabel>},
        {"vkCmdDispatch", OnBuffer<&CommandBuffer::AddDispatch>},
        {"vkCmdDispatchBase", OnBuffer<&CommandBuffer::AddDispatch>},
        {"vkCmdDispatchIndirect", OnBuffer<&CommandBuffer::AddDispatch>},

        {"vkQueueSubmit", OnQueue<&Queue::Submit>},
        {"vkQueueSubmit2", OnQueue<&Queue::Submit>},
        {"vkQueueBeginDebugUtilsLabel", OnQueue<&Queue::BeginLabel>},
        {"vkQueueEndDebugUtilsLabel", OnQueue<&Queue::EndLabel>},
        {"vkQueuePresent", Present},
    };
    return kTable;
  }
};

Tracker::Function Tracker::FunctionNamed(std::string_view name) {
  const auto [found, is_new] = functions_.try_emplace(absl::string_view(name.data(), name.size()));
  if (!is_new) return found->second;
  const Handler handler = Handlers::Find(WithoutVendor(name));
  CallEffect effect = CallEffect::kModelled;
  if (handler == nullptr) effect = IsHarmless(WithoutVendor(name)) ? CallEffect::kNone : CallEffect::kUnmodelled;
  std::vector<CallCount>& counts = device_.context.trace().graphics.calls;
  counts.push_back({device_.context.draws().Intern(name), effect});
  return found->second = {handler, counts.size() - 1};
}

void Tracker::Add(const Call& call) {
  const Function function = FunctionNamed(call.name);
  ++device_.context.trace().graphics.calls[function.row].calls;
  ++calls_;
  last_index_ = call.index;
  last_thread_ = call.thread;
  if (function.handler != nullptr) function.handler(*this, call);
}

void Tracker::EndFrame() { device_.context.draws().EndFrame(last_thread_, kUnknownTime, last_index_, calls_); }

void Tracker::AddFrameMarker() {
  if (!std::exchange(has_unmarked_present_, false) && calls_ > 0) EndFrame();
}

void Tracker::Finish() {
  DrawBuilder& draws = device_.context.draws();
  device_.files.Finish();
  draws.AddGap(Level::kUniform, "the contents of uniform buffers");
  draws.AddGap(Level::kResource, "the contents of buffers and images");
  if (std::ranges::any_of(queues_, [](const auto& each) { return each.second.has_unseen_work(); }))
    draws.AddGap(Level::kState, "dispatches, copies and clears that no draw follows on their queue");
}

}  // namespace assay::gfxr
