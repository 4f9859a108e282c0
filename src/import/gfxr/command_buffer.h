#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "import/gfxr/device.h"

namespace assay::gfxr {

// A set may change between recording and submission, so it is kept by its handle, unless it was pushed.
struct BoundSet {
  Handle handle = 0;
  StateId pushed;
  StateId dynamic_offsets;
};

// All of a draw that is settled when it is recorded.
struct RecordedDraw {
  Draw draw;  // With the levels up to kUniform.
  Handle pipeline = 0;
  StateId vertex_layout;
  StateId vertex_buffers;
  StateId index_buffer;
  StateId indirect_buffers;
  StateId fixed_state;
  StateId dynamic_state;
  std::vector<BoundSet> sets;
};

// A dispatch, copy or clear.
struct RecordedWork {
  Fields fields;
  std::vector<BoundSet> sets;
};

struct EnterPass {
  StateId pass;  // Empty at the end of one.
};
struct EnterNextSubpass {};
struct OpenLabel {
  std::string name;
};
struct CloseLabel {};
struct RunSecondary {
  Handle buffer = 0;
};

using Command =
    std::variant<RecordedDraw, RecordedWork, EnterPass, EnterNextSubpass, OpenLabel, CloseLabel, RunSecondary>;

// The name that a call to begin a debug label or marker gives it.
std::string LabelOf(const Call& call);

// Turns the calls that record one command buffer into the commands that a queue runs. A draw keeps only the bindings
// that its pipeline can read, so that what an earlier draw left bound makes no difference to it.
class CommandBuffer {
 public:
  explicit CommandBuffer(Device& device) : device_(device) {}

  bool is_begun() const { return is_begun_; }
  const std::vector<Command>& commands() const { return commands_; }

  void Begin() { is_begun_ = true; }

  void BindPipeline(const Call& call);
  void BindDescriptorSets(const Call& call);
  void PushDescriptorSet(const Call& call);
  void PushConstants(const Call& call);
  void BindVertexBuffers(const Call& call);
  void BindIndexBuffer(const Call& call);
  void SetVertexInput(const Call& call);
  void SetDynamicState(const Call& call);

  void AddDraw(const Call& call);
  void AddDispatch(const Call& call);
  void AddTransfer(const Call& call);
  void ExecuteCommands(const Call& call);

  void BeginRenderPass(const Call& call);
  void BeginRendering(const Call& call);
  void NextSubpass(const Call& /*call*/) { commands_.emplace_back(EnterNextSubpass{}); }
  void EndPass(const Call& /*call*/) { commands_.emplace_back(EnterPass{}); }
  void BeginLabel(const Call& call) { commands_.emplace_back(OpenLabel{LabelOf(call)}); }
  void EndLabel(const Call& /*call*/) { commands_.emplace_back(CloseLabel{}); }

 private:
  struct BindPoint {
    std::shared_ptr<const Pipeline> pipeline;  // Null if there is none, or it is unknown.
    std::vector<BoundSet> sets;
    std::map<uint64_t, DescriptorSet> pushed_sets;
  };

  // Null for ray tracing and the like.
  BindPoint* BindPointNamed(std::string_view name);
  BoundSet* SlotForSet(BindPoint& point, uint64_t number);
  static std::vector<BoundSet> SetsUsedAt(const BindPoint& point);
  StateId PushConstantsUsedAt(const BindPoint& point);
  void DescribeArguments(const Call& call, RecordedDraw& recorded);
  void DescribeVertexInput(RecordedDraw& recorded);

  Device& device_;
  bool is_begun_ = false;
  std::vector<Command> commands_;

  BindPoint graphics_;
  BindPoint compute_;
  std::map<uint64_t, std::string> push_words_;
  std::map<uint64_t, StateId> vertex_buffers_;
  StateId index_buffer_;
  VertexLayout dynamic_vertex_layout_;
  DynamicState dynamic_;
  // As the last draw had them, until they or the pipeline change.
  std::optional<StateId> used_push_constants_;
  std::optional<StateId> used_vertex_buffers_;
  std::optional<StateId> used_dynamic_state_;
};

}  // namespace assay::gfxr
