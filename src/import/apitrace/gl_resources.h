#pragma once

#include <absl/container/inlined_vector.h>

#include <string>

#include "import/apitrace/gl_programs.h"
#include "import/apitrace/gl_tracker.h"

namespace assay::apitrace::gl {

// The buffers and textures that a draw reaches. Each is only noted, and named if the set has not been seen before.
class Resources {
 public:
  enum class Use : uint32_t {
    kAttribute,
    kAttributeData,
    kIndices,
    kIndirect,
    kDrawCount,
    kVertices,
    kList,
    kPixels,
    kTexture,
    kSampler,
    kTextureData,
    kImage,
    kImageBinding,
    kImageData,
    kUniformBuffer,
    kStorageBuffer,
    kCounterBuffer,
  };

  // `number` is that of an attribute or unit, and `target` a row of kTextureTargets.
  void Add(Use use, StateId state, uint32_t number = 0, uint32_t target = 0, StringId name = {}) {
    if (state) entries_.push_back({use, number, target, name, state});
  }
  // Those that the shaders, or else the fixed pipeline, reach through units and binding points.
  void AddPorts(const Step& step, const Shading& shading);
  void AddVertexArrays(const Step& step, const Executable* vertex_stage);

  StateId Commit(const Step& step) const;

 private:
  struct Entry {
    Use use;
    uint32_t number;
    uint32_t target;
    StringId name;
    StateId state;
  };

  static std::string KeyOf(const Entry& entry, const Dictionary& dictionary);
  void AddUnit(const Step& step, Port port, uint32_t unit, size_t target);
  void AddAllUnits(const Step& step, Port port);
  void AddTextures(const Step& step, uint32_t unit, uint32_t targets);

  absl::InlinedVector<Entry, 32> entries_;
};

StateId ContentsState(const Step& step, const Blob& contents);
StateId BufferState(const Step& step, Buffer* buffer, uint64_t offset = 0, uint64_t size = BufferRange::kToEnd);
StateId LayoutState(const Step& step, const VertexArray::Format& format, const VertexArray::Source& source);
StateId FramebufferState(const Step& step, Framebuffer& framebuffer);
// Such as "3" or "GL_COLOR".
std::string AttributeName(uint32_t attribute);
// The row of kTextureTargets, with a cube's faces as the cube.
std::optional<size_t> TargetRow(uint64_t target);
// Of a cube, or else 0.
int64_t FaceOf(uint64_t target);
// The name 0 is that of the window.
std::shared_ptr<Framebuffer> FramebufferNamed(Context& context, Value name);
// Takes a texture or renderbuffer that is being deleted off the bound framebuffers.
void Detach(Context& context, const void* object);

}  // namespace assay::apitrace::gl
