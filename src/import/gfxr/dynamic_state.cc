#include "import/gfxr/dynamic_state.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace assay::gfxr {
namespace {

struct DynamicKind {
  std::string_view name;
  std::array<std::string_view, 6> replaced_members;
};

constexpr auto kDynamicKinds = std::to_array<DynamicKind>({
    {"AlphaToCoverageEnable", {"alphaToCoverageEnable"}},
    {"AlphaToOneEnable", {"alphaToOneEnable"}},
    {"BlendConstants", {"blendConstants"}},
    {"ColorBlendAdvanced", {"srcPremultiplied", "dstPremultiplied", "blendOverlap"}},
    {"ColorBlendEnable", {"blendEnable"}},
    {"ColorBlendEquation",
     {"srcColorBlendFactor", "dstColorBlendFactor", "colorBlendOp", "srcAlphaBlendFactor", "dstAlphaBlendFactor",
      "alphaBlendOp"}},
    {"ColorWriteEnable", {"pColorWriteEnables"}},
    {"ColorWriteMask", {"colorWriteMask"}},
    {"ConservativeRasterizationMode", {"conservativeRasterizationMode"}},
    {"CullMode", {"cullMode"}},
    {"DepthBias", {"depthBiasConstantFactor", "depthBiasClamp", "depthBiasSlopeFactor"}},
    {"DepthBiasEnable", {"depthBiasEnable"}},
    {"DepthBounds", {"minDepthBounds", "maxDepthBounds"}},
    {"DepthBoundsTestEnable", {"depthBoundsTestEnable"}},
    {"DepthClampEnable", {"depthClampEnable"}},
    {"DepthClipEnable", {"depthClipEnable"}},
    {"DepthClipNegativeOneToOne", {"negativeOneToOne"}},
    {"DepthCompareOp", {"depthCompareOp"}},
    {"DepthTestEnable", {"depthTestEnable"}},
    {"DepthWriteEnable", {"depthWriteEnable"}},
    {"DiscardRectangle", {"pDiscardRectangles"}},
    {"ExtraPrimitiveOverestimationSize", {"extraPrimitiveOverestimationSize"}},
    {"FragmentShadingRate", {"fragmentSize", "combinerOps"}},
    {"FrontFace", {"frontFace"}},
    {"LineRasterizationMode", {"lineRasterizationMode"}},
    {"LineStipple", {"lineStippleFactor", "lineStipplePattern"}},
    {"LineStippleEnable", {"stippledLineEnable"}},
    {"LineWidth", {"lineWidth"}},
    {"LogicOp", {"logicOp"}},
    {"LogicOpEnable", {"logicOpEnable"}},
    {"PatchControlPoints", {"patchControlPoints"}},
    {"PolygonMode", {"polygonMode"}},
    {"PrimitiveRestartEnable", {"primitiveRestartEnable"}},
    {"PrimitiveTopology", {"topology"}},
    {"ProvokingVertexMode", {"provokingVertexMode"}},
    {"RasterizationSamples", {"rasterizationSamples"}},
    {"RasterizationStream", {"rasterizationStream"}},
    {"RasterizerDiscardEnable", {"rasterizerDiscardEnable"}},
    {"SampleLocations", {"sampleLocationsInfo"}},
    {"SampleLocationsEnable", {"sampleLocationsEnable"}},
    {"SampleMask", {"pSampleMask"}},
    {"Scissor", {"pScissors"}},
    {"ScissorWithCount", {"pScissors", "scissorCount"}},
    {"StencilCompareMask", {"compareMask"}},
    {"StencilOp", {"failOp", "passOp", "depthFailOp", "compareOp"}},
    {"StencilReference", {"reference"}},
    {"StencilTestEnable", {"stencilTestEnable"}},
    {"StencilWriteMask", {"writeMask"}},
    {"TessellationDomainOrigin", {"domainOrigin"}},
    {"VertexInput", {}},
    {"VertexInputBindingStride", {"stride"}},
    {"Viewport", {"pViewports"}},
    {"ViewportWithCount", {"pViewports", "viewportCount"}},
});

const DynamicKind* KindNamed(std::string_view name) {
  const auto* kind = std::ranges::find(kDynamicKinds, name, &DynamicKind::name);
  return kind == kDynamicKinds.end() ? nullptr : kind;
}

const DynamicKind* KindSetBy(std::string_view function) {
  constexpr std::string_view kPrefix = "vkCmdSet";
  return function.starts_with(kPrefix) ? KindNamed(function.substr(kPrefix.size())) : nullptr;
}

// "VkDynamicStateLineWidth" for "VK_DYNAMIC_STATE_LINE_WIDTH".
std::string CamelCase(std::string_view name) {
  std::string result;
  char previous = '_';
  for (const char c : name) {
    if (c != '_') result += previous == '_' ? c : absl::ascii_tolower(c);
    previous = c;
  }
  return result;
}

}  // namespace

bool SetsDynamicState(std::string_view function) { return KindSetBy(function) != nullptr; }

DynamicNames ReadDynamicNames(Value states) {
  constexpr std::string_view kPrefix = "VkDynamicState";
  DynamicNames names;
  for (const Value state : states.Elements()) {
    const std::string name = CamelCase(WithoutVendor(state.Text()));
    const DynamicKind* kind = name.starts_with(kPrefix) ? KindNamed(name.substr(kPrefix.size())) : nullptr;
    if (kind != nullptr) names.insert(kind->name);
  }
  return names;
}

std::vector<std::string_view> MembersReplacedBy(const DynamicNames& names) {
  std::vector<std::string_view> members;
  for (const std::string_view name : names)
    std::ranges::remove_copy(KindNamed(name)->replaced_members, std::back_inserter(members), std::string_view());
  return members;
}

// A command replaces all of its state, unless it names a face or the first element of an array.
void DynamicState::Set(const Call& call, Objects& objects) {
  std::optional<uint64_t> first;
  call.args.ForEachMember([&](std::string_view member, Value value) {
    if (member.starts_with("first")) first = value.Unsigned();
  });
  const Value faces = call["faceMask"];
  Fields changed;
  if (first) {
    call.args.ForEachMember([&](std::string_view member, Value array) {
      uint64_t index = *first;
      for (const Value element : array.Elements())
        objects.Describe(fmt::format("{} {}", FieldName(member), index++), element, changed);
    });
  } else if (!faces.is_null()) {
    constexpr std::array<std::string_view, 1> kOmitted = {"faceMask"};
    if (faces.HasFlag(1, "FRONT")) objects.Describe("front", call.args, changed, kOmitted);
    if (faces.HasFlag(2, "BACK")) objects.Describe("back", call.args, changed, kOmitted);
  } else {
    objects.Describe("", call.args, changed);
  }

  auto& fields = fields_[KindSetBy(WithoutVendor(call.name))->name];
  if (!first && faces.is_null()) fields.clear();
  for (Field& field : changed) fields[std::move(field.key)] = std::move(field.text);
}

Fields DynamicState::Select(const DynamicNames* names) const {
  Fields selected;
  for (const auto& [name, fields] : fields_) {
    if (names != nullptr && !names->contains(name)) continue;
    for (const auto& [key, text] : fields) selected.push_back({key, text});
  }
  return selected;
}

}  // namespace assay::gfxr
