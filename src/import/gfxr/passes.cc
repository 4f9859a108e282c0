#include "import/gfxr/passes.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace assay::gfxr {
namespace {

bool IsClear(Value operation) { return operation.Text() == "VK_ATTACHMENT_LOAD_OP_CLEAR"; }

ClearedAspects ClearsOf(Value attachment) {
  const std::string format = attachment["format"].Text();
  const auto has = [&](std::string_view part) { return format.find(part) != std::string::npos; };
  const bool has_depth = has("_D16_") || has("_D24_") || has("_D32_");
  const bool has_stencil = has("_S8_");
  const bool is_cleared = IsClear(attachment["loadOp"]);
  return {.color = is_cleared && !has_depth && !has_stencil,
          .depth = is_cleared && has_depth,
          .stencil = has_stencil && IsClear(attachment["stencilLoadOp"])};
}

}  // namespace

void Passes::CreateRenderPass(const Call& call) {
  objects_.Create<Kind::kRenderPass>(call);
  std::vector<ClearedAspects> clears;
  for (const Value attachment : call["pCreateInfo"]["pAttachments"].Elements()) clears.push_back(ClearsOf(attachment));
  clears_[call["pRenderPass"].Unsigned()] = std::move(clears);
}

StateId Passes::DescribeRenderPass(Value begin) {
  Fields fields = {objects_.Reference("renderPass", Kind::kRenderPass, begin["renderPass"])};
  objects_.Describe("", begin, fields);
  const std::vector<ClearedAspects>& clears = clears_[begin["renderPass"].Unsigned()];
  const std::vector<Value> values = begin["pClearValues"].Elements();
  for (size_t index = 0; index < std::min(clears.size(), values.size()); ++index)
    DescribeClearValue(fmt::format("clearValues {}", index), values[index], clears[index], fields);
  return context_.Commit(fields);
}

StateId Passes::DescribeRendering(Value info) {
  // The flags tell only how the commands are divided among command buffers.
  constexpr std::array<std::string_view, 1> kOmitted = {"flags"};
  Fields fields;
  objects_.Describe("", info, fields, kOmitted);
  const auto add_clear = [&](const std::string& key, Value attachment, ClearedAspects aspects) {
    if (IsClear(attachment["loadOp"]))
      DescribeClearValue(key + ".clearValue", attachment["clearValue"], aspects, fields);
  };
  size_t index = 0;
  for (const Value attachment : info["pColorAttachments"].Elements())
    add_clear(fmt::format("colorAttachments {}", index++), attachment, {.color = true});
  add_clear("depthAttachment", info["pDepthAttachment"], {.depth = true});
  add_clear("stencilAttachment", info["pStencilAttachment"], {.stencil = true});
  return context_.Commit(fields);
}

void DescribeAttachmentClears(const Call& call, Fields& fields) {
  size_t index = 0;
  for (const Value attachment : call["pAttachments"].Elements()) {
    const Value mask = attachment["aspectMask"];
    DescribeClearValue(fmt::format("attachments {}.clearValue", index++), attachment["clearValue"],
                       {mask.HasFlag(1, "COLOR"), mask.HasFlag(2, "DEPTH"), mask.HasFlag(4, "STENCIL")}, fields);
  }
}

}  // namespace assay::gfxr
