#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "import/gfxr/context.h"

namespace assay::gfxr {

// An object can refer only to kinds before its own, which bounds the depth of any description.
enum class Kind : uint8_t {
  kBuffer,
  kImage,
  kConversion,
  kBufferView,
  kSampler,
  kImageView,
  kRenderPass,
  kFramebuffer,
  kSwapchain,
  kOther,
};

// Describes arguments by content. A handle is replaced by the parameters that its object was created with.
class Objects {
 public:
  explicit Objects(Context& context) : context_(context) {}

  template <Kind Created>
  void Create(const Call& call) {
    Add(Created, call);
  }
  void CreateSwapchain(const Call& call);
  void GetSwapchainImages(const Call& call);
  void SetName(const Call& call);

  // Appends each leaf of `value` under its path from `key`, which may be empty. Leaves out addresses, handles that
  // say nothing of content, and members with the names in `omitted`.
  void Describe(std::string_view key, Value value, Fields& fields, std::span<const std::string_view> omitted = {});
  Field Reference(std::string key, Kind kind, Value handle);
  StringId NameOf(Handle handle) const;
  // Notes the use of an object whose creation is not in the text.
  void NoteUnknown();

 private:
  class Walker;

  void Add(Kind kind, const Call& call);

  Context& context_;
  absl::flat_hash_map<std::pair<Kind, Handle>, StateId> states_;
  absl::flat_hash_map<Handle, StringId> names_;
};

// "viewports" for "pViewports".
std::string FieldName(std::string_view member);

// A VkClearValue is a union, and the bytes that its use does not read may hold anything.
struct ClearedAspects {
  bool color = false;
  bool depth = false;
  bool stencil = false;
};
void DescribeClearValue(std::string_view key, Value value, ClearedAspects aspects, Fields& fields);

}  // namespace assay::gfxr
