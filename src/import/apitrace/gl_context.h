#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "import/apitrace/gl_objects.h"
#include "import/apitrace/gl_settings.h"

namespace assay::apitrace::gl {

inline constexpr size_t kMostUnits = 256;  // Of each port.

using Vector = std::array<float, 4>;
using Matrix = std::array<float, 16>;  // By columns.
inline constexpr Matrix kIdentity = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1};

struct Matrices {
  struct Stack {
    Matrix top = kIdentity;
    std::vector<Matrix> below;
    bool has_changed = false;  // Since `fields` had it.
  };
  static constexpr std::string_view kModelView = "GL_MODELVIEW";

  std::string mode{kModelView};
  std::map<std::string, Stack, std::less<>> stacks;
  StateTable fields;
};

// The values that vertices take where no array gives one.
struct CurrentAttributes {
  std::map<uint32_t, Vector> values;
  Digest sum;            // Less that of the defaults.
  uint64_t changed = 0;  // Since the settings had them.
};

// The vertices since glBegin.
struct Primitive {
  std::string mode;
  int64_t vertices = 0;
  Digest digest;
  bool uses_arrays = false;
};

struct TextureUnit {
  std::array<std::shared_ptr<Texture>, kTextureTargets.size()> textures;
  std::shared_ptr<Sampler> sampler;
};

struct ImageUnit {
  std::shared_ptr<Texture> texture;
  StateId binding;
};

struct OpenList {
  uint64_t name = 0;
  bool also_runs = false;
  bool needs_draw_entry = true;
  std::map<uint32_t, size_t> attribute_entries;  // Those that a later value may replace.
  DisplayList list;
};

// Clears, blits and dispatches with no draw between them.
struct WorkRun {
  std::vector<StateId> listed;
  uint64_t unlisted = 0;
  Digest unlisted_digest;
  bool is_open = false;
  StateId state;
};

struct SavedSettings {
  uint32_t groups = 0;
  Settings::Values values;
  CurrentAttributes current;
  std::vector<TextureUnit> units;
  std::map<uint32_t, uint32_t> enabled_targets;
  uint32_t active_unit = 0;
  std::string matrix_mode;
  std::array<bool, 2> is_assembly_enabled{};
};

struct SavedClientSettings {
  uint32_t groups = 0;
  VertexArray vertex_array;
  std::shared_ptr<Buffer> array_buffer;
  uint32_t client_unit = 0;
  std::map<std::string, std::string> pixel_store;
};

struct Context {
  std::shared_ptr<Buffer>& BufferAt(uint64_t target);
  TextureUnit& Unit(size_t unit) {
    if (unit >= units.size()) units.resize(unit + 1);
    return units[unit];
  }

  std::string_view api = "OpenGL";
  bool is_implicit = false;
  ContextId id;  // Given at its first draw, so that contexts that only load things do not shift the others.
  std::shared_ptr<ShareGroup> shared = std::make_shared<ShareGroup>();
  MarkerPath markers;

  std::shared_ptr<Program> program;
  ObjectNames<Pipeline> pipelines;
  std::shared_ptr<Pipeline> pipeline;
  std::array<std::shared_ptr<Program>, 2> assembly_programs;  // For vertices and for fragments.
  std::array<bool, 2> is_assembly_enabled{};
  StateTable assembly_environment;
  Matrices matrices;

  std::map<uint64_t, std::shared_ptr<Buffer>> buffers;                 // By target.
  std::map<std::pair<uint64_t, uint64_t>, BufferRange> buffer_ranges;  // By target and index.
  ObjectNames<VertexArray> vertex_arrays;
  std::shared_ptr<VertexArray> default_vertex_array = std::make_shared<VertexArray>();
  std::shared_ptr<VertexArray> vertex_array = default_vertex_array;
  uint32_t client_unit = 0;
  CurrentAttributes current;
  std::optional<Primitive> primitive;

  std::vector<TextureUnit> units;
  uint32_t active_unit = 0;
  TextureUnit default_textures;
  std::map<uint32_t, uint32_t> enabled_targets;  // By unit, for the fixed pipeline.
  std::map<uint64_t, ImageUnit> image_units;
  std::map<std::string, std::string> pixel_store;

  ObjectNames<Framebuffer> framebuffers;
  std::shared_ptr<Framebuffer> window = std::make_shared<Framebuffer>();
  std::shared_ptr<Framebuffer> draw_framebuffer = window;
  std::shared_ptr<Framebuffer> read_framebuffer = window;
  std::shared_ptr<Image> renderbuffer;

  Settings settings;
  std::vector<SavedSettings> saved_settings;
  std::vector<SavedClientSettings> saved_client_settings;
  std::optional<OpenList> open_list;
  WorkRun work;
};

}  // namespace assay::apitrace::gl
