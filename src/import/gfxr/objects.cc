#include "import/gfxr/objects.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace assay::gfxr {
namespace {

// The members that hold handles, unless they hold structures.
const absl::flat_hash_map<std::string_view, Kind>& HandleMembers() {
  static const absl::flat_hash_map<std::string_view, Kind> kMembers = {
      {"buffer", Kind::kBuffer},          {"srcBuffer", Kind::kBuffer},        {"dstBuffer", Kind::kBuffer},
      {"countBuffer", Kind::kBuffer},     {"counterBuffer", Kind::kBuffer},    {"image", Kind::kImage},
      {"srcImage", Kind::kImage},         {"dstImage", Kind::kImage},          {"conversion", Kind::kConversion},
      {"sampler", Kind::kSampler},        {"imageView", Kind::kImageView},     {"resolveImageView", Kind::kImageView},
      {"pAttachments", Kind::kImageView}, {"framebuffer", Kind::kFramebuffer},
  };
  return kMembers;
}

bool IsIncidentalMember(std::string_view member) {
  static const absl::flat_hash_set<std::string_view> kMembers = {
      // Handles of what is described elsewhere, or has no content.
      "commandBuffer", "layout", "renderPass", "module", "basePipelineHandle", "basePipelineIndex", "queryPool",
      "swapchain", "memory", "collection",
      // How memory is shared and laid out.
      "queueFamilyIndexCount", "pQueueFamilyIndices", "imageLayout", "address",
      // Described by those who know which part of the union is used.
      "clearValue", "pClearValues", "clearValueCount",
      // Part of the path.
      "sType"};
  return kMembers.contains(member) || member.ends_with("Address");
}

constexpr auto kIncidentalExtensions = std::to_array<std::string_view>({
    "PIPELINE_CREATION_FEEDBACK_CREATE_INFO",
    "PIPELINE_LIBRARY_CREATE_INFO",
    "GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO",
    "PIPELINE_CREATE_FLAGS_2_CREATE_INFO",
    "PIPELINE_BINARY_INFO",
    "DEBUG_UTILS_OBJECT_NAME_INFO",
    "BUFFER_OPAQUE_CAPTURE_ADDRESS_CREATE_INFO",
    "OPAQUE_CAPTURE_DESCRIPTOR_DATA_CREATE_INFO",
    "RENDER_PASS_CREATION_FEEDBACK_CREATE_INFO",
    "RENDER_PASS_SUBPASS_FEEDBACK_CREATE_INFO",
});

// The argument that receives a new object's handle, for each Kind.
constexpr auto kResultArguments = std::to_array<std::string_view>(
    {"pBuffer", "pImage", "pYcbcrConversion", "pView", "pSampler", "pView", "pRenderPass", "pFramebuffer"});

bool IsPointerName(std::string_view member) {
  return member.size() > 1 && member[0] == 'p' && absl::ascii_isupper(member[1]);
}

std::string Below(std::string_view key, std::string_view name) {
  return key.empty() ? std::string(name) : fmt::format("{}.{}", key, name);
}

// From the bits, as the floats beside them are rounded.
std::string ColorText(Value color) {
  std::string text;
  for (const Value word : color["uint32"].Elements())
    text += (text.empty() ? "" : " ") + WordText(static_cast<uint32_t>(word.Unsigned()));
  return text;
}

}  // namespace

class Objects::Walker {
 public:
  Walker(Objects& objects, Kind owner, Fields& fields, std::span<const std::string_view> omitted)
      : objects_(objects), owner_(owner), fields_(fields), omitted_(omitted) {}

  void Visit(const std::string& key, std::string_view member, Value value, int depth = 0) {
    if (value.is_null()) return;
    if (depth > kDeepestStructure)
      return objects_.context_.draws().AddGap(Level::kState, "structures that are nested too deeply");
    objects_.context_.Spend(1 + key.size() / 64);
    if (member == "pColor") return fields_.push_back({key, ColorText(value)});
    if (value.is_object()) return VisitStructure(key, value, depth);
    if (value.is_array()) return VisitArray(key, member, value, depth);
    if (const auto handle = HandleMembers().find(member); handle != HandleMembers().end()) {
      if (handle->second < owner_) fields_.push_back(objects_.Reference(key, handle->second, value));
    } else if (!IsPointerName(member) || !value.is_string()) {  // Otherwise it stands for data that was left out.
      fields_.push_back({key, value.Canonical()});
    }
  }

 private:
  void VisitStructure(const std::string& key, Value structure, int depth) {
    VisitMembers(key, structure, depth);
    // Extensions go by their type, as their order means nothing.
    for (Value link = structure["pNext"]; link.is_object() && ++depth <= kDeepestStructure; link = link["pNext"]) {
      const std::string type = link.StructureType();
      if (std::ranges::count(kIncidentalExtensions, type) == 0) VisitMembers(Below(key, type), link, depth);
    }
  }

  void VisitMembers(const std::string& key, Value structure, int depth) {
    structure.ForEachMember([&](std::string_view member, Value value) {
      if (member == "pNext" || IsIncidentalMember(member) || std::ranges::count(omitted_, member) > 0) return;
      Visit(Below(key, FieldName(member)), member, value, depth + 1);
    });
  }

  void VisitArray(const std::string& key, std::string_view member, Value array, int depth) {
    const std::vector<Value> elements = array.Elements();
    if (elements.empty()) return;
    if (elements[0].is_object() || HandleMembers().contains(member)) {
      for (size_t index = 0; index < elements.size(); ++index)
        Visit(fmt::format("{} {}", key, index), member, elements[index], depth + 1);
      return;
    }
    constexpr size_t kMostShown = 64;
    std::string text;
    for (const Value element : elements) text += (text.empty() ? "" : " ") + element.Canonical();
    if (elements.size() > kMostShown)
      text = fmt::format("{} values, digest {}", elements.size(), Digest::Of(text).Hex());
    fields_.push_back({key, text});
  }

  Objects& objects_;
  Kind owner_;
  Fields& fields_;
  std::span<const std::string_view> omitted_;
};

void Objects::Add(Kind kind, const Call& call) {
  Fields fields;
  Walker(*this, kind, fields, {}).Visit("", "", call["pCreateInfo"]);
  states_[{kind, call[kResultArguments.at(static_cast<size_t>(kind))].Unsigned()}] = context_.Commit(fields);
}

// All images of a swapchain are alike: which one a frame gets is up to the window system.
void Objects::CreateSwapchain(const Call& call) {
  const Value info = call["pCreateInfo"];
  Fields fields = {{"origin", "swapchain"}};
  Walker walker(*this, Kind::kImage, fields, {});
  walker.Visit("format", "", info["imageFormat"]);
  walker.Visit("colorSpace", "", info["imageColorSpace"]);
  walker.Visit("extent", "", info["imageExtent"]);
  walker.Visit("arrayLayers", "", info["imageArrayLayers"]);
  states_[{Kind::kSwapchain, call["pSwapchain"].Unsigned()}] = context_.Commit(fields);
}

void Objects::GetSwapchainImages(const Call& call) {
  const StateId state = Reference("", Kind::kSwapchain, call["swapchain"]).child;
  for (const Value image : call["pSwapchainImages"].Elements()) states_[{Kind::kImage, image.Unsigned()}] = state;
}

void Objects::SetName(const Call& call) {
  const Value info = call["pNameInfo"];
  const Value handle = info["objectHandle"].is_null() ? info["object"] : info["objectHandle"];
  const std::string name = info["pObjectName"].Text();
  names_[handle.Unsigned()] = name.empty() ? StringId{} : context_.draws().Intern(name);
}

void Objects::Describe(std::string_view key, Value value, Fields& fields, std::span<const std::string_view> omitted) {
  Walker(*this, Kind::kOther, fields, omitted).Visit(std::string(key), "", value);
}

Field Objects::Reference(std::string key, Kind kind, Value handle) {
  if (handle.Unsigned() == 0) return {std::move(key)};
  const auto found = states_.find(std::pair(kind, handle.Unsigned()));
  if (found != states_.end()) return {.key = std::move(key), .child = found->second};
  NoteUnknown();
  return {std::move(key), "unknown"};
}

StringId Objects::NameOf(Handle handle) const {
  const auto found = names_.find(handle);
  return handle == 0 || found == names_.end() ? StringId{} : found->second;
}

void Objects::NoteUnknown() { context_.draws().AddGap(Level::kResource, "objects whose creation is not in the text"); }

std::string FieldName(std::string_view member) {
  if (!IsPointerName(member)) return std::string(member);
  return absl::ascii_tolower(member[1]) + std::string(member.substr(2));
}

void DescribeClearValue(std::string_view key, Value value, ClearedAspects aspects, Fields& fields) {
  if (aspects.color) fields.push_back({Below(key, "color"), ColorText(value["color"])});
  if (aspects.depth) fields.push_back({Below(key, "depth"), value["depthStencil"]["depth"].Canonical()});
  if (aspects.stencil) fields.push_back({Below(key, "stencil"), value["depthStencil"]["stencil"].Canonical()});
}

}  // namespace assay::gfxr
