#include "import/apitrace/gl_resources.h"

#include <fmt/core.h>

#include <bit>

#include "import/apitrace/gl_enums.h"

namespace assay::apitrace::gl {
namespace {

constexpr uint32_t kAllTargets = (1U << kTextureTargets.size()) - 1;

struct BufferPort {
  uint64_t target;
  Resources::Use use;
};

BufferPort BufferPortOf(Port port) {
  if (port == Port::kUniformBuffer) return {kUniformBuffer, Resources::Use::kUniformBuffer};
  if (port == Port::kStorageBuffer) return {kShaderStorageBuffer, Resources::Use::kStorageBuffer};
  return {kAtomicCounterBuffer, Resources::Use::kCounterBuffer};
}

// What a texture takes its texels from, if they are not its own.
StateId BorrowedState(const Step& step, const Texture& texture) {
  if (texture.viewed) return texture.viewed->fields.Commit(step.builder());
  return BufferState(step, texture.buffer.buffer.get(), texture.buffer.offset, texture.buffer.size);
}

}  // namespace

void Resources::AddTextures(const Step& step, uint32_t unit, uint32_t targets) {
  static const TextureUnit untouched;
  const TextureUnit& bound = unit < step.context.units.size() ? step.context.units[unit] : untouched;
  for (; targets != 0; targets &= targets - 1) {
    const auto target = static_cast<uint32_t>(std::countr_zero(targets));
    Texture* texture = (bound.textures.at(target) ? bound : step.context.default_textures).textures.at(target).get();
    if (texture == nullptr) continue;
    Add(Use::kTexture, texture->fields.Commit(step.builder()), unit, target);
    Add(Use::kSampler, (bound.sampler ? *bound.sampler : texture->sampler).parameters.Commit(step.builder()), unit,
        target);
    Add(Use::kTextureData, BorrowedState(step, *texture), unit, target);
  }
}

void Resources::AddUnit(const Step& step, Port port, uint32_t unit, size_t target) {
  Context& context = step.context;
  if (port == Port::kTexture)
    return AddTextures(step, unit, target < kTextureTargets.size() ? 1U << target : kAllTargets);
  if (port == Port::kImage) {
    const auto image = context.image_units.find(unit);
    if (image == context.image_units.end()) return;
    Add(Use::kImage, image->second.texture->fields.Commit(step.builder()), unit);
    Add(Use::kImageBinding, image->second.binding, unit);
    return Add(Use::kImageData, BorrowedState(step, *image->second.texture), unit);
  }
  const auto [buffer_target, use] = BufferPortOf(port);
  if (const auto found = context.buffer_ranges.find({buffer_target, unit}); found != context.buffer_ranges.end())
    Add(use, BufferState(step, found->second.buffer.get(), found->second.offset, found->second.size), unit);
}

void Resources::AddAllUnits(const Step& step, Port port) {
  const Context& context = step.context;
  const auto add = [&](uint64_t unit) { AddUnit(step, port, static_cast<uint32_t>(unit), kTextureTargets.size()); };
  if (port == Port::kTexture) {
    for (size_t unit = 0; unit < std::max<size_t>(context.units.size(), 1); ++unit) add(unit);
  } else if (port == Port::kImage) {
    for (const auto& [unit, image] : context.image_units) add(unit);
  } else {
    for (const auto& [place, range] : context.buffer_ranges) {
      if (place.first == BufferPortOf(port).target) add(place.second);
    }
  }
}

void Resources::AddPorts(const Step& step, const Shading& shading) {
  for (const Executable* executable : shading.executables) {
    for (size_t port = 0; executable->reaches_all.any() && port < kPorts; ++port) {
      if (executable->reaches_all[port]) AddAllUnits(step, static_cast<Port>(port));
    }
    for (const Executable::PortUse& use : executable->port_uses) {
      if (executable->reaches_all[static_cast<size_t>(use.port)]) continue;
      for (const uint32_t unit : use.units) AddUnit(step, use.port, unit, use.target);
    }
  }
  if (shading.fragment != nullptr) return;
  for (const auto& [unit, targets] : step.context.enabled_targets) AddTextures(step, unit, targets);
}

void Resources::AddVertexArrays(const Step& step, const Executable* vertex_stage) {
  VertexArray& arrays = *step.context.vertex_array;
  for (uint64_t rest = arrays.enabled; rest != 0; rest &= rest - 1) {
    const auto attribute = static_cast<uint32_t>(std::countr_zero(rest));
    const VertexArray::Format& format = arrays.formats[attribute];
    const VertexArray::Source& source = arrays.sources[format.source.value_or(attribute)];
    const bool may_have_name = vertex_stage != nullptr && attribute < kPosition;
    const StringId name = may_have_name ? vertex_stage->attribute_names.at(attribute) : StringId{};
    Add(Use::kAttribute, LayoutState(step, format, source), attribute, 0, name);
    Add(Use::kAttributeData, BufferState(step, source.buffer.get()), attribute, 0, name);
  }
}

std::string Resources::KeyOf(const Entry& entry, const Dictionary& dictionary) {
  const auto attribute = [&] { return entry.name ? std::string(dictionary[entry.name]) : AttributeName(entry.number); };
  const std::string_view shape = kTextureTargets.at(entry.target).shape;
  switch (entry.use) {
    case Use::kAttribute: return "attribute " + attribute();
    case Use::kAttributeData: return fmt::format("attribute {}.buffer", attribute());
    case Use::kIndices: return "indices";
    case Use::kIndirect: return "indirect buffer";
    case Use::kDrawCount: return "parameter buffer";
    case Use::kVertices: return "vertices";
    case Use::kList: return "display list";
    case Use::kPixels: return "pixels";
    case Use::kTexture: return fmt::format("texture {} {}", entry.number, shape);
    case Use::kSampler: return fmt::format("texture {} {}.sampler", entry.number, shape);
    case Use::kTextureData: return fmt::format("texture {} {}.source", entry.number, shape);
    case Use::kImage: return fmt::format("image {}", entry.number);
    case Use::kImageBinding: return fmt::format("image {}.binding", entry.number);
    case Use::kImageData: return fmt::format("image {}.source", entry.number);
    case Use::kUniformBuffer: return fmt::format("uniform buffer {}", entry.number);
    case Use::kStorageBuffer: return fmt::format("storage buffer {}", entry.number);
    case Use::kCounterBuffer: return fmt::format("counter buffer {}", entry.number);
  }
  return {};
}

StateId Resources::Commit(const Step& step) const {
  return step.tracker.caches.resources.Get(step.builder(), DigestOfItems<Entry>(entries_), [&](StateTable& fields) {
    for (const Entry& entry : entries_) fields.Set(KeyOf(entry, step.builder().trace().dictionary), entry.state);
  });
}

}  // namespace assay::apitrace::gl
