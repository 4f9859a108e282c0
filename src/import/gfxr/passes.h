#pragma once

#include <absl/container/flat_hash_map.h>

#include <vector>

#include "import/gfxr/context.h"
#include "import/gfxr/objects.h"

namespace assay::gfxr {

// Describes what is drawn into: the attachments, and what they are cleared to.
class Passes {
 public:
  Passes(Context& context, Objects& objects) : context_(context), objects_(objects) {}

  void CreateRenderPass(const Call& call);

  // From a VkRenderPassBeginInfo.
  StateId DescribeRenderPass(Value begin);
  // From a VkRenderingInfo.
  StateId DescribeRendering(Value info);

 private:
  Context& context_;
  Objects& objects_;
  absl::flat_hash_map<Handle, std::vector<ClearedAspects>> clears_;  // For each attachment of a render pass.
};

// Appends the values of vkCmdClearAttachments.
void DescribeAttachmentClears(const Call& call, Fields& fields);

}  // namespace assay::gfxr
