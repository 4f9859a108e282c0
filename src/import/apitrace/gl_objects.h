#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "import/apitrace/call.h"
#include "import/apitrace/contents.h"
#include "import/apitrace/glsl.h"
#include "model/builders/draw_builder.h"

namespace assay::apitrace::gl {

// An object outlives its name for as long as something has it bound or attached.
template <class Object>
class ObjectNames {
 public:
  using Pointer = std::shared_ptr<Object>;

  // Makes it on first use. Null for the name 0.
  Pointer Get(Value name) {
    if (name.Unsigned() == 0) return nullptr;
    Pointer& object = objects_[name.Unsigned()];
    if (!object) object = std::make_shared<Object>();
    return object;
  }

  Pointer Remove(Value name) {
    auto entry = objects_.extract(name.Unsigned());
    return entry ? std::move(entry.mapped()) : nullptr;
  }

  Pointer Renew(Value name) {
    Remove(name);
    return Get(name);
  }

 private:
  absl::flat_hash_map<uint64_t, Pointer> objects_;
};

struct Buffer {
  BufferContents& Edit() {
    state = {};
    return contents;
  }

  BufferContents contents;
  StateId state;  // Of the whole contents, if it is up to date.
  uint64_t mapped_at = 0;
};

struct BufferRange {
  static constexpr uint64_t kToEnd = ~uint64_t{0};
  std::shared_ptr<Buffer> buffer;
  uint64_t offset = 0;
  uint64_t size = kToEnd;
};

// Vertex attributes have one numbering: the generic ones, and then those of the fixed pipeline.
enum Attribute : uint32_t {
  kPosition = 32,
  kNormal,
  kColor,
  kSecondaryColor,
  kFogCoordinate,
  kColorIndex,
  kEdgeFlag,
  kPointSize,
  kTextureCoordinate,
  kAttributes = kTextureCoordinate + 16,
};

struct VertexArray {
  enum class Reading : uint8_t { kFloat, kNormalized, kInteger, kDouble };
  struct Format {
    uint64_t size = 4;
    uint64_t type = 0;
    uint64_t offset = 0;
    Reading reading = Reading::kFloat;
    std::optional<uint32_t> source;  // By default, that of its own number.
  };
  struct Source {
    std::shared_ptr<Buffer> buffer;
    uint64_t offset = 0;
    uint64_t stride = 0;
    uint64_t divisor = 0;
  };

  uint64_t enabled = 0;
  std::map<uint32_t, Format> formats;
  std::map<uint32_t, Source> sources;
  std::shared_ptr<Buffer> indices;
};

struct Image {
  std::string Describe() const;

  std::string format;
  std::array<int64_t, 3> size{};
  int64_t samples = 0;
  ImageContents contents;
};

struct Sampler {
  StateTable parameters;
};

struct Texture {
  using Place = std::pair<int64_t, int64_t>;  // A level, and a cube's face or 0.

  size_t target = 0;  // A row of kTextureTargets.
  std::map<Place, Image> images;
  int64_t base_level = 0;
  StateTable fields;
  Sampler sampler;
  BufferRange buffer;
  std::shared_ptr<Texture> viewed;
};

struct TextureTarget {
  uint64_t number;
  std::string_view shape;  // As in the names of GLSL's types.
};
inline constexpr auto kTextureTargets = std::to_array<TextureTarget>({{0x0de1, "2D"},
                                                                      {0x0de0, "1D"},
                                                                      {0x806f, "3D"},
                                                                      {0x8513, "Cube"},
                                                                      {0x84f5, "2DRect"},
                                                                      {0x8c18, "1DArray"},
                                                                      {0x8c1a, "2DArray"},
                                                                      {0x9009, "CubeArray"},
                                                                      {0x8c2a, "Buffer"},
                                                                      {0x9100, "2DMS"},
                                                                      {0x9102, "2DMSArray"},
                                                                      {0x8d65, "ExternalOES"}});

struct Framebuffer {
  struct Attachment {
    std::shared_ptr<Texture> texture;
    std::shared_ptr<Image> renderbuffer;
    Texture::Place place;
    std::string part;  // Such as ", layer 2".
  };

  std::map<std::string, Attachment> attachments;
  StateTable fields;
  std::string read_buffer;
  uint64_t described_at = 0;  // The tracker's count of storage changes when `fields` last had the attachments.
};

inline constexpr size_t kVertexStage = 0;
inline constexpr size_t kFragmentStage = 4;
inline constexpr size_t kComputeStage = 5;

struct Source {
  StringId text;
  ShaderInterface interface;
};

struct Shader {
  size_t stage = 0;
  std::shared_ptr<const Source> source;
  std::shared_ptr<const Source> compiled;
};

// What linking makes of a program.
struct Executable {
  // A sampler, an image or a block, with the unit that each of its elements uses.
  struct PortUse {
    Port port;
    size_t target;  // Past the last row of kTextureTargets if any may be meant.
    std::vector<uint32_t> units;
  };
  struct Variable {
    const Declaration* declaration = nullptr;
    std::optional<size_t> port_use;
  };
  struct Location {
    std::string name;  // Without the last index.
    uint64_t element = 0;
    Variable variable;
  };

  std::vector<std::shared_ptr<const Source>> sources;
  std::array<StringId, kStageNames.size()> stages;
  StateId shaders;
  StateTable uniforms;
  absl::flat_hash_map<std::string, Variable> variables;
  std::map<int64_t, Location> locations;
  std::map<std::pair<Port, uint64_t>, std::string> block_names;
  std::array<StringId, kPosition> attribute_names;
  std::vector<PortUse> port_uses;
  std::bitset<kPorts> reaches_all;
  bool reads_matrices = false;
};

struct Program {
  std::vector<std::shared_ptr<Shader>> attached;
  std::array<StringId, kPosition> attribute_names;
  std::map<std::string, std::string> link_options;
  std::shared_ptr<Executable> linked;
  std::shared_ptr<Executable> before_link;  // In case the link turns out to have failed.
  StringId label;
};

struct Pipeline {
  std::array<std::shared_ptr<Program>, kStageNames.size()> stages;
  std::shared_ptr<Program> active;
  StringId label;
};

struct Function;

struct DisplayList {
  struct Entry {
    const Function* function = nullptr;  // Null where something is drawn.
    Call call;
  };

  Digest digest;  // Of all its calls, without the names of objects.
  uint64_t calls = 0;
  uint64_t cost = 0;           // Of running its entries, in small calls.
  std::vector<Entry> entries;  // Only what changes state.
};

struct ShareGroup {
  ObjectNames<Buffer> buffers;
  ObjectNames<Texture> textures;
  ObjectNames<Sampler> samplers;
  ObjectNames<Image> renderbuffers;
  ObjectNames<Shader> shaders;
  ObjectNames<Program> programs;
  ObjectNames<Program> assembly_programs;
  std::map<uint64_t, std::shared_ptr<const DisplayList>> lists;
};

}  // namespace assay::apitrace::gl
