#include "import/gfxr/descriptors.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace assay::gfxr {
namespace {

// Where the descriptors of a type are, in a write and in the data for a template.
struct InfoArray {
  std::string_view in_write;
  std::string_view in_template;
};
enum InfoKind : uint8_t { kImageInfo, kBufferInfo, kTexelView };
constexpr auto kInfoArrays = std::to_array<InfoArray>(
    {{"pImageInfo", "imageInfos"}, {"pBufferInfo", "bufferInfos"}, {"pTexelBufferView", "bufferViews"}});

std::optional<InfoKind> InfoKindOf(std::string_view type) {
  if (type.ends_with("_TEXEL_BUFFER")) return kTexelView;
  if (type.ends_with("_BUFFER") || type.ends_with("_BUFFER_DYNAMIC")) return kBufferInfo;
  if (type.ends_with("_SAMPLER") || type.ends_with("_IMAGE") || type.ends_with("_ATTACHMENT")) return kImageInfo;
  return std::nullopt;
}

constexpr std::string_view kOtherDescriptors = "inline uniform blocks, acceleration structures and rarer descriptors";

// An update that runs past the end of a binding goes on in the next.
DescriptorSet::Slot WithinBinding(const DescriptorSet& set, DescriptorSet::Slot slot) {
  if (!set.layout) return slot;
  const auto& bindings = set.layout->bindings;
  const auto binding = bindings.find(slot.first);
  if (binding == bindings.end() || slot.second < binding->second.count || std::next(binding) == bindings.end())
    return slot;
  return {std::next(binding)->first, slot.second - binding->second.count};
}

bool HasImmutableSamplers(const DescriptorSet& set, uint64_t binding) {
  return set.layout && set.layout->bindings.contains(binding) &&
         set.layout->bindings.at(binding).has_immutable_samplers;
}

DescriptorSet::Slot FirstSlotOf(Value update) {
  return {update["dstBinding"].Unsigned(), update["dstArrayElement"].Unsigned()};
}

template <class Map>
typename Map::mapped_type FindOrNull(const Map& map, Handle handle) {
  const auto found = map.find(handle);
  return found == map.end() ? nullptr : found->second;
}

}  // namespace

void Descriptors::CreateSetLayout(const Call& call) {
  auto layout = std::make_shared<SetLayout>();
  Fields samplers;
  for (const Value binding : call["pCreateInfo"]["pBindings"].Elements()) {
    const uint64_t number = binding["binding"].Unsigned();
    const uint64_t count = binding["descriptorCount"].Unsigned();
    const std::string type = binding["descriptorType"].Text();
    if (count == 0) continue;
    const std::vector<Value> immutable =
        (type.ends_with("_SAMPLER") ? binding["pImmutableSamplers"] : Value()).Elements();
    for (size_t element = 0; element < immutable.size(); ++element) {
      samplers.push_back(
          objects_.Reference(fmt::format("binding {}[{}]", number, element), Kind::kSampler, immutable[element]));
    }
    layout->bindings[number] = {count, !immutable.empty()};
    if (type.ends_with("_DYNAMIC")) layout->dynamic_offsets += count;
  }
  layout->immutable_samplers = context_.Commit(samplers);
  set_layouts_[call["pSetLayout"].Unsigned()] = std::move(layout);
}

void Descriptors::CreatePipelineLayout(const Call& call) {
  const Value info = call["pCreateInfo"];
  auto layout = std::make_shared<PipelineLayout>();
  for (const Value set : info["pSetLayouts"].Elements())
    layout->sets.push_back(FindOrNull(set_layouts_, set.Unsigned()));
  for (const Value range : info["pPushConstantRanges"].Elements()) {
    const uint64_t words = std::min<uint64_t>(range["size"].Unsigned() / 4, kMostPushWords);
    layout->push_words |= ~std::bitset<kMostPushWords>() >> (kMostPushWords - words)
                                                                << (range["offset"].Unsigned() / 4);
  }
  pipeline_layouts_[call["pPipelineLayout"].Unsigned()] = std::move(layout);
}

void Descriptors::CreateTemplate(const Call& call) {
  const Value info = call["pCreateInfo"];
  std::vector<TemplateEntry> entries;
  for (const Value entry : info["pDescriptorUpdateEntries"].Elements())
    entries.push_back({FirstSlotOf(entry), entry["descriptorCount"].Unsigned(), entry["descriptorType"].Text()});
  templates_[call["pDescriptorUpdateTemplate"].Unsigned()] = {info["pipelineBindPoint"].Text(), std::move(entries)};
}

std::string Descriptors::TemplateBindPoint(const Call& call) const {
  const auto found = templates_.find(call["descriptorUpdateTemplate"].Unsigned());
  return found == templates_.end() ? std::string() : found->second.bind_point;
}

DescriptorSet Descriptors::NewSet(std::shared_ptr<const SetLayout> layout) {
  DescriptorSet set = {std::move(layout)};
  if (set.layout) set.table.Set("immutable samplers", set.layout->immutable_samplers);
  return set;
}

void Descriptors::Allocate(const Call& call) {
  const Value info = call["pAllocateInfo"];
  const std::vector<Value> layouts = info["pSetLayouts"].Elements();
  const std::vector<Value> sets = call["pDescriptorSets"].Elements();
  std::vector<Handle>& pool = pools_[info["descriptorPool"].Unsigned()];
  for (size_t index = 0; index < std::min(sets.size(), layouts.size()); ++index) {
    pool.push_back(sets[index].Unsigned());
    sets_[pool.back()] = NewSet(FindOrNull(set_layouts_, layouts[index].Unsigned()));
  }
}

void Descriptors::Free(const Call& call) {
  for (const Value set : call["pDescriptorSets"].Elements()) sets_.erase(set.Unsigned());
}

void Descriptors::EmptyPool(const Call& call) {
  for (const Handle set : std::exchange(pools_[call["descriptorPool"].Unsigned()], {})) sets_.erase(set);
}

void Descriptors::Update(const Call& call) {
  for (const Value write : call["pDescriptorWrites"].Elements()) Write(write, sets_[write["dstSet"].Unsigned()]);
  for (const Value copy : call["pDescriptorCopies"].Elements()) Copy(copy);
}

void Descriptors::UpdateWithTemplate(const Call& call) {
  WriteWithTemplate(call, sets_[call["descriptorSet"].Unsigned()]);
}

void Descriptors::Write(Value write, DescriptorSet& set) {
  const std::string type = write["descriptorType"].Text();
  const std::optional<InfoKind> kind = InfoKindOf(type);
  if (!kind) return context_.draws().AddGap(Level::kResource, kOtherDescriptors);
  WriteRun(set, FirstSlotOf(write), type, write[kInfoArrays.at(*kind).in_write].Elements());
}

// The data has one array for each kind of descriptor, which the template's entries use up in turn. Version 0.9.18
// does not write these arrays.
void Descriptors::WriteWithTemplate(const Call& call, DescriptorSet& set) {
  const auto found = templates_.find(call["descriptorUpdateTemplate"].Unsigned());
  if (found == templates_.end()) return objects_.NoteUnknown();
  std::array<std::vector<Value>, kInfoArrays.size()> infos;
  std::array<size_t, kInfoArrays.size()> used{};
  for (size_t kind = 0; kind < infos.size(); ++kind)
    infos.at(kind) = call["pData"][kInfoArrays.at(kind).in_template].Elements();
  for (const TemplateEntry& entry : found->second.entries) {
    context_.Spend(1);
    const std::optional<InfoKind> kind = InfoKindOf(entry.type);
    if (!kind) {
      context_.draws().AddGap(Level::kResource, kOtherDescriptors);
      continue;
    }
    const auto rest = std::span(infos.at(*kind)).subspan(used.at(*kind));
    if (rest.size() < entry.count)
      return context_.draws().AddGap(Level::kResource, "descriptors that were written through templates");
    WriteRun(set, entry.first, entry.type, rest.first(entry.count));
    used.at(*kind) += entry.count;
  }
}

// Members that the type does not use may hold anything, and are left out.
void Descriptors::WriteRun(DescriptorSet& set, DescriptorSet::Slot slot, const std::string& type,
                           std::span<const Value> infos) {
  const std::optional<InfoKind> kind = InfoKindOf(type);
  for (const Value info : infos) {
    slot = WithinBinding(set, slot);
    Fields fields = {{"type", type}};
    if (kind == kTexelView) fields.push_back(objects_.Reference("bufferView", Kind::kBufferView, info));
    if (kind == kBufferInfo) objects_.Describe("", info, fields);
    if (kind == kImageInfo && type != "VK_DESCRIPTOR_TYPE_SAMPLER")
      fields.push_back(objects_.Reference("imageView", Kind::kImageView, info["imageView"]));
    if (type.ends_with("_SAMPLER") && !HasImmutableSamplers(set, slot.first))
      fields.push_back(objects_.Reference("sampler", Kind::kSampler, info["sampler"]));
    Put(set, slot, context_.Commit(fields));
    ++slot.second;
  }
}

void Descriptors::Copy(Value copy) {
  DescriptorSet& target = sets_[copy["dstSet"].Unsigned()];
  const DescriptorSet* source = FindSet(copy["srcSet"].Unsigned());
  if (source == nullptr) return objects_.NoteUnknown();
  DescriptorSet::Slot from = {copy["srcBinding"].Unsigned(), copy["srcArrayElement"].Unsigned()};
  DescriptorSet::Slot to = FirstSlotOf(copy);
  for (uint64_t left = copy["descriptorCount"].Unsigned(); left > 0; --left, ++from.second, ++to.second) {
    from = WithinBinding(*source, from);
    to = WithinBinding(target, to);
    const auto found = source->descriptors.find(from);
    Put(target, to, found == source->descriptors.end() ? StateId{} : found->second);
  }
}

void Descriptors::Put(DescriptorSet& set, DescriptorSet::Slot slot, StateId descriptor) {
  context_.Spend(descriptor ? 4 : 1);
  if (descriptor) {
    set.descriptors[slot] = descriptor;
  } else if (set.descriptors.erase(slot) == 0) {
    return;
  }
  set.table.Set(fmt::format("binding {}[{}]", slot.first, slot.second), descriptor);
}

DescriptorSet* Descriptors::FindSet(Handle handle) {
  const auto found = sets_.find(handle);
  return found == sets_.end() ? nullptr : &found->second;
}

std::shared_ptr<const PipelineLayout> Descriptors::FindPipelineLayout(Handle handle) const {
  return FindOrNull(pipeline_layouts_, handle);
}

}  // namespace assay::gfxr
