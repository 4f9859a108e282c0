#pragma once

#include <absl/container/flat_hash_map.h>

#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>

#include "import/gfxr/context.h"
#include "import/gfxr/descriptors.h"
#include "import/gfxr/dynamic_state.h"
#include "import/gfxr/objects.h"
#include "import/gfxr/side_files.h"

namespace assay::gfxr {

struct VertexLayout {
  StateId state;
  std::set<uint64_t> bindings;
};

struct Pipeline {
  Handle handle = 0;
  StateId shaders;
  StateId fixed_state;
  VertexLayout vertex_layout;
  DynamicNames dynamic;
  std::shared_ptr<const PipelineLayout> layout;  // Null if unknown.
};

// Follows shader modules, and the pipelines that are made from them.
class Pipelines {
 public:
  Pipelines(Context& context, Objects& objects, Descriptors& descriptors, SideFiles& files)
      : context_(context), objects_(objects), descriptors_(descriptors), files_(files) {}

  void CreateModule(const Call& call);
  // Graphics or compute.
  void CreatePipelines(const Call& call);

  // Null if unknown.
  std::shared_ptr<const Pipeline> Find(Handle handle) const;
  // From a VkPipelineVertexInputStateCreateInfo, or the arguments of vkCmdSetVertexInputEXT.
  VertexLayout ReadVertexLayout(Value input, std::span<const std::string_view> omitted = {});

 private:
  // What a pipeline library hands on to those that are linked from it.
  struct Parts {
    Fields shaders;
    Fields fixed_state;
  };

  void CreatePipeline(Handle handle, Value info);
  void Link(Value library, Pipeline& pipeline, Parts& parts);
  std::string DescribeModule(Handle module, Value info);
  Field DescribeStage(Value stage);
  std::string DescribeSpecialization(Value info);

  Context& context_;
  Objects& objects_;
  Descriptors& descriptors_;
  SideFiles& files_;
  absl::flat_hash_map<Handle, std::string> modules_;
  absl::flat_hash_map<Handle, std::shared_ptr<const Pipeline>> pipelines_;
  absl::flat_hash_map<Handle, Parts> libraries_;
};

}  // namespace assay::gfxr
