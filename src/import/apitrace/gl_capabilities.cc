// Capabilities, and the stacks that save settings.

#include <fmt/core.h>

#include <algorithm>

#include "import/apitrace/gl_enums.h"
#include "import/apitrace/gl_resources.h"

namespace assay::apitrace::gl {
namespace {

constexpr size_t kDeepestSettingStack = 64;

// The group that saves a capability besides GL_ENABLE_BIT, by how its name starts.
uint32_t GroupOfCapability(std::string_view name) {
  static constexpr auto kGroups = std::to_array<std::pair<std::string_view, uint32_t>>({
      {"GL_BLEND", kColorBufferBit},
      {"GL_DEPTH_TEST", kDepthBufferBit},
      {"GL_CULL_FACE", kPolygonBit},
      {"GL_SCISSOR", kScissorBit},
      {"GL_STENCIL", kStencilBufferBit},
      {"GL_POLYGON", kPolygonBit},
      {"GL_ALPHA_TEST", kColorBufferBit},
      {"GL_DITHER", kColorBufferBit},
      {"GL_COLOR_LOGIC_OP", kColorBufferBit},
      {"GL_FRAMEBUFFER_SRGB", kColorBufferBit},
      {"GL_LIGHT", kLightingBit},
      {"GL_COLOR_MATERIAL", kLightingBit},
      {"GL_FOG", kFogBit},
      {"GL_COLOR_SUM", kFogBit},
      {"GL_LINE", kLineBit},
      {"GL_POINT", kPointBit},
      {"GL_NORMALIZE", kTransformBit},
      {"GL_RESCALE_NORMAL", kTransformBit},
      {"GL_CLIP", kTransformBit},
      {"GL_DEPTH_CLAMP", kTransformBit},
      {"GL_MULTISAMPLE", kMultisampleBit},
      {"GL_SAMPLE", kMultisampleBit},
      {"GL_MAP", kEvalBit},
      {"GL_AUTO_NORMAL", kEvalBit},
      {"GL_TEXTURE", kTextureBit},
  });
  const auto* found = std::ranges::find_if(kGroups, [&](const auto& entry) { return name.starts_with(entry.first); });
  return found == kGroups.end() ? 0 : found->second;
}

// The variant is whether it enables.
void SwitchCapability(const Step& step) {
  constexpr uint64_t kDither = 0x0bd0;
  constexpr uint64_t kMultisample = 0x809d;
  Context& context = step.context;
  const uint64_t capability = step[0].Unsigned();
  const bool is_on = step.variant() != 0;
  std::string& name = step.Scratch();
  step[0].AppendTo(name);
  if (name.starts_with("GL_DEBUG_OUTPUT")) return;
  if (capability == kVertexProgram || capability == kFragmentProgram) {
    context.is_assembly_enabled.at(capability == kFragmentProgram ? 1 : 0) = is_on;
    return;
  }
  const std::optional<size_t> target = TargetRow(capability);
  const bool is_of_unit = target || name.starts_with("GL_TEXTURE_GEN");
  if (is_of_unit) {
    const uint32_t unit = step[1] ? static_cast<uint32_t>(step[1].Unsigned() % kMostUnits) : context.active_unit;
    const uint32_t bit = target ? 1U << *target : 0;
    uint32_t& enabled = context.enabled_targets[unit];
    enabled = is_on ? enabled | bit : enabled & ~bit;
    name = fmt::format("GL_TEXTURE{}.{}", unit, name);
  }
  const std::string_view text = is_on ? "enabled" : "disabled";
  const std::string_view initial = capability == kDither || capability == kMultisample ? "enabled" : "disabled";
  const uint32_t groups = kEnableBit | GroupOfCapability(name);
  step[1] && !is_of_unit ? context.settings.SetAt(step[1].Unsigned(), name, text, initial, groups)
                         : context.settings.Set(name, text, initial, groups);
}

void PushSettings(const Step& step) {
  Context& context = step.context;
  if (context.saved_settings.size() == kDeepestSettingStack) return;
  context.saved_settings.push_back({static_cast<uint32_t>(step[0].Unsigned()), context.settings.values(),
                                    context.current, context.units, context.enabled_targets, context.active_unit,
                                    context.matrices.mode, context.is_assembly_enabled});
}

void PopSettings(const Step& step) {
  Context& context = step.context;
  if (context.saved_settings.empty()) return;
  SavedSettings& saved = context.saved_settings.back();
  const auto holds = [&](uint32_t groups) { return (saved.groups & groups) != 0; };
  context.settings.Restore(saved.values, saved.groups);
  if (holds(kCurrentBit)) {
    for (const auto& [attribute, value] : context.current.values) saved.current.changed |= uint64_t{1} << attribute;
    context.current = std::move(saved.current);
  }
  if (holds(kTextureBit)) {
    context.units = std::move(saved.units);
    context.active_unit = saved.active_unit;
  }
  if (holds(kTextureBit | kEnableBit)) context.enabled_targets = std::move(saved.enabled_targets);
  if (holds(kEnableBit)) context.is_assembly_enabled = saved.is_assembly_enabled;
  if (holds(kTransformBit)) context.matrices.mode = saved.matrix_mode;
  context.saved_settings.pop_back();
}

void PushClientSettings(const Step& step) {
  Context& context = step.context;
  if (context.saved_client_settings.size() == kDeepestSettingStack) return;
  context.saved_client_settings.push_back({static_cast<uint32_t>(step[0].Unsigned()), *context.vertex_array,
                                           context.BufferAt(kArrayBuffer), context.client_unit, context.pixel_store});
}

void PopClientSettings(const Step& step) {
  constexpr uint32_t kPixelStoreBit = 0x1;
  constexpr uint32_t kVertexArrayBit = 0x2;
  Context& context = step.context;
  if (context.saved_client_settings.empty()) return;
  SavedClientSettings& saved = context.saved_client_settings.back();
  if ((saved.groups & kPixelStoreBit) != 0) context.pixel_store = std::move(saved.pixel_store);
  if ((saved.groups & kVertexArrayBit) != 0) {
    *context.vertex_array = std::move(saved.vertex_array);
    context.BufferAt(kArrayBuffer) = saved.array_buffer;
    context.client_unit = saved.client_unit;
  }
  context.saved_client_settings.pop_back();
}

}  // namespace

Rules CapabilityRules() {
  using enum Listing;
  return {
      {"Enable{,i,Indexed}", SwitchCapability, kStored, 1},
      {"Disable{,i,Indexed}", SwitchCapability, kStored, 0},
      {"PushAttrib", PushSettings, kStored},
      {"PopAttrib", PopSettings, kStored},
      {"PushClientAttrib", PushClientSettings},
      {"PopClientAttrib", PopClientSettings},
  };
}

}  // namespace assay::apitrace::gl
