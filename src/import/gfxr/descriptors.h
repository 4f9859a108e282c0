#pragma once

#include <absl/container/flat_hash_map.h>

#include <bitset>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "import/gfxr/context.h"
#include "import/gfxr/objects.h"

namespace assay::gfxr {

// Several times what devices offer.
inline constexpr size_t kMostSets = 64;
inline constexpr size_t kMostPushWords = 1024;

struct SetLayout {
  struct Binding {
    uint64_t count = 0;
    bool has_immutable_samplers = false;
  };

  std::map<uint64_t, Binding> bindings;
  uint64_t dynamic_offsets = 0;
  StateId immutable_samplers;
};

struct PipelineLayout {
  std::vector<std::shared_ptr<const SetLayout>> sets;  // Null where there is none.
  std::bitset<kMostPushWords> push_words;
};

struct DescriptorSet {
  using Slot = std::pair<uint64_t, uint64_t>;  // A binding, and an element of its array.

  std::shared_ptr<const SetLayout> layout;  // Null if unknown.
  absl::flat_hash_map<Slot, StateId> descriptors;
  StateTable table;
};

// Follows descriptor sets and their layouts.
class Descriptors {
 public:
  Descriptors(Context& context, Objects& objects) : context_(context), objects_(objects) {}

  void CreateSetLayout(const Call& call);
  void CreatePipelineLayout(const Call& call);
  void CreateTemplate(const Call& call);
  void Allocate(const Call& call);
  void Free(const Call& call);
  void EmptyPool(const Call& call);
  void Update(const Call& call);
  void UpdateWithTemplate(const Call& call);

  static DescriptorSet NewSet(std::shared_ptr<const SetLayout> layout);
  // Applies a VkWriteDescriptorSet.
  void Write(Value write, DescriptorSet& set);
  // Applies the template and the data that a call names.
  void WriteWithTemplate(const Call& call, DescriptorSet& set);

  // Of the template that a call names, if it is one for pushing.
  std::string TemplateBindPoint(const Call& call) const;

  // Null if unknown.
  DescriptorSet* FindSet(Handle handle);
  std::shared_ptr<const PipelineLayout> FindPipelineLayout(Handle handle) const;

 private:
  struct TemplateEntry {
    DescriptorSet::Slot first;
    uint64_t count = 0;
    std::string type;
  };

  struct Template {
    std::string bind_point;
    std::vector<TemplateEntry> entries;
  };

  void WriteRun(DescriptorSet& set, DescriptorSet::Slot slot, const std::string& type, std::span<const Value> infos);
  void Copy(Value copy);
  void Put(DescriptorSet& set, DescriptorSet::Slot slot, StateId descriptor);

  Context& context_;
  Objects& objects_;
  absl::flat_hash_map<Handle, std::shared_ptr<const SetLayout>> set_layouts_;
  absl::flat_hash_map<Handle, std::shared_ptr<const PipelineLayout>> pipeline_layouts_;
  absl::flat_hash_map<Handle, Template> templates_;
  absl::flat_hash_map<Handle, DescriptorSet> sets_;
  absl::flat_hash_map<Handle, std::vector<Handle>> pools_;
};

}  // namespace assay::gfxr
