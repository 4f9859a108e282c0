#include "import/gfxr/pipelines.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace assay::gfxr {
namespace {

// In the order of kStageNames, which is also that of their bits.
constexpr auto kStageBitNames = std::to_array<std::string_view>(
    {"VERTEX", "TESSELLATION_CONTROL", "TESSELLATION_EVALUATION", "GEOMETRY", "FRAGMENT", "COMPUTE", "TASK", "MESH"});
static_assert(kStageBitNames.size() == kStageNames.size());

// Members of a pipeline's creation that other levels describe, or that only steer its compilation.
constexpr auto kNotFixedState =
    std::to_array<std::string_view>({"flags", "stage", "stageCount", "pStages", "pVertexInputState", "pDynamicState"});

std::string StageNameOf(Value stage) {
  for (size_t index = 0; index < kStageNames.size(); ++index) {
    if (stage.HasFlag(uint64_t{1} << index, kStageBitNames.at(index))) return std::string(kStageNames.at(index));
  }
  return stage.Canonical();
}

bool IsLibrary(Value info) {
  constexpr uint64_t kLibraryBit = 0x800;
  return info["flags"].HasFlag(kLibraryBit, "LIBRARY") ||
         info.Extension("PIPELINE_CREATE_FLAGS_2_CREATE_INFO")["flags"].HasFlag(kLibraryBit, "LIBRARY");
}

// In little-endian hexadecimal, as its type is known only to the shader.
std::string ConstantText(std::string_view bytes) {
  uint64_t bits = 0;
  std::memcpy(&bits, bytes.data(), std::min(bytes.size(), sizeof(bits)));
  return fmt::format("{:#x}", bits);
}

}  // namespace

void Pipelines::CreateModule(const Call& call) {
  const Handle module = call["pShaderModule"].Unsigned();
  if (module != 0) modules_[module] = DescribeModule(module, call["pCreateInfo"]);
}

std::string Pipelines::DescribeModule(Handle module, Value info) {
  const std::optional<std::string> code = files_.Spirv(module, info);
  return fmt::format("SPIR-V of {} bytes\n{}\n", info["codeSize"].Unsigned(),
                     code ? "digest " + Digest::Of(*code).Hex() : "code not extracted");
}

Field Pipelines::DescribeStage(Value stage) {
  const auto module = modules_.find(stage["module"].Unsigned());
  std::string text =
      module != modules_.end() ? module->second : DescribeModule(0, stage.Extension("SHADER_MODULE_CREATE_INFO"));
  text += fmt::format("entry point {}\n", stage["pName"].Text());
  return {StageNameOf(stage["stage"]), text + DescribeSpecialization(stage["pSpecializationInfo"])};
}

std::string Pipelines::DescribeSpecialization(Value info) {
  const std::vector<Value> entries = info["pMapEntries"].Elements();
  if (entries.empty()) return {};
  const std::optional<std::string> data = files_.Bytes(info["pData"], info["dataSize"].Unsigned());
  std::map<uint64_t, std::string> constants;
  for (const Value entry : entries) {
    const uint64_t offset = entry["offset"].Unsigned();
    const uint64_t size = entry["size"].Unsigned();
    const bool has_value = data && offset < data->size();
    if (!has_value) context_.draws().AddGap(Level::kShader, "the values of specialization constants");
    constants[entry["constantID"].Unsigned()] = has_value
                                                    ? "= " + ConstantText(std::string_view(*data).substr(offset, size))
                                                    : fmt::format("of {} bytes", size);
  }
  std::string text;
  for (const auto& [id, value] : constants) text += fmt::format("constant {} {}\n", id, value);
  return text;
}

void Pipelines::CreatePipelines(const Call& call) {
  const std::vector<Value> infos = call["pCreateInfos"].Elements();
  const std::vector<Value> handles = call["pPipelines"].Elements();
  for (size_t index = 0; index < std::min(infos.size(), handles.size()); ++index) {
    if (const Handle handle = handles[index].Unsigned()) CreatePipeline(handle, infos[index]);
  }
}

void Pipelines::CreatePipeline(Handle handle, Value info) {
  Pipeline pipeline = {.handle = handle,
                       .dynamic = ReadDynamicNames(info["pDynamicState"]["pDynamicStates"]),
                       .layout = descriptors_.FindPipelineLayout(info["layout"].Unsigned())};
  std::vector<std::string_view> omitted = MembersReplacedBy(pipeline.dynamic);
  pipeline.vertex_layout = ReadVertexLayout(info["pVertexInputState"], omitted);

  Parts parts;
  for (const Value library : info.Extension("PIPELINE_LIBRARY_CREATE_INFO")["pLibraries"].Elements())
    Link(library, pipeline, parts);
  for (const Value stage : info["pStages"].Elements()) parts.shaders.push_back(DescribeStage(stage));
  if (const Value stage = info["stage"]; stage.is_object()) parts.shaders.push_back(DescribeStage(stage));
  omitted.insert(omitted.end(), kNotFixedState.begin(), kNotFixedState.end());
  objects_.Describe("", info, parts.fixed_state, omitted);

  pipeline.shaders = context_.Commit(parts.shaders);
  pipeline.fixed_state = context_.Commit(parts.fixed_state);
  pipelines_[handle] = std::make_shared<const Pipeline>(std::move(pipeline));
  if (IsLibrary(info)) libraries_[handle] = std::move(parts);
}

void Pipelines::Link(Value library, Pipeline& pipeline, Parts& parts) {
  const auto found = libraries_.find(library.Unsigned());
  if (found == libraries_.end()) return objects_.NoteUnknown();
  const auto inherit = [&](const Fields& from, Fields& to) {
    for (const Field& field : from) {
      context_.Spend(4 + (field.key.size() + field.text.size()) / 16);
      to.push_back(field);
    }
  };
  inherit(found->second.shaders, parts.shaders);
  inherit(found->second.fixed_state, parts.fixed_state);
  const Pipeline& linked = *pipelines_.at(found->first);
  context_.Spend(linked.dynamic.size() + linked.vertex_layout.bindings.size());
  pipeline.dynamic.insert(linked.dynamic.begin(), linked.dynamic.end());
  if (linked.vertex_layout.state) pipeline.vertex_layout = linked.vertex_layout;
}

// By binding and location, as the order in which they are listed means nothing.
VertexLayout Pipelines::ReadVertexLayout(Value input, std::span<const std::string_view> omitted) {
  VertexLayout layout;
  Fields fields;
  for (const Value binding : input["pVertexBindingDescriptions"].Elements()) {
    const uint64_t number = binding["binding"].Unsigned();
    layout.bindings.insert(number);
    objects_.Describe(fmt::format("binding {}", number), binding, fields, omitted);
  }
  for (const Value attribute : input["pVertexAttributeDescriptions"].Elements())
    objects_.Describe(fmt::format("attribute {}", attribute["location"].Unsigned()), attribute, fields);
  for (const Value each :
       input.Extension("PIPELINE_VERTEX_INPUT_DIVISOR_STATE_CREATE_INFO")["pVertexBindingDivisors"].Elements())
    objects_.Describe(fmt::format("binding {}", each["binding"].Unsigned()), each, fields);
  layout.state = context_.Commit(fields);
  return layout;
}

std::shared_ptr<const Pipeline> Pipelines::Find(Handle handle) const {
  const auto found = pipelines_.find(handle);
  return found == pipelines_.end() ? nullptr : found->second;
}

}  // namespace assay::gfxr
