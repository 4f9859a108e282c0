#include "import/gfxr/command_buffer.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/decimal.h"

namespace assay::gfxr {

std::string LabelOf(const Call& call) {
  constexpr size_t kLongestLabel = 512;
  const Value label = call["pLabelInfo"];
  return (label.is_null() ? call["pMarkerInfo"]["pMarkerName"] : label["pLabelName"]).Text().substr(0, kLongestLabel);
}

CommandBuffer::BindPoint* CommandBuffer::BindPointNamed(std::string_view name) {
  if (name == "VK_PIPELINE_BIND_POINT_GRAPHICS") return &graphics_;
  return name == "VK_PIPELINE_BIND_POINT_COMPUTE" ? &compute_ : nullptr;
}

BoundSet* CommandBuffer::SlotForSet(BindPoint& point, uint64_t number) {
  if (number >= kMostSets) {
    device_.context.ReportLoss(Code::kBadRecord,
                               fmt::format("it binds set {}; the limit is {} sets", number, kMostSets));
    return nullptr;
  }
  if (number >= point.sets.size()) point.sets.resize(number + 1);
  return &point.sets[number];
}

void CommandBuffer::BindPipeline(const Call& call) {
  BindPoint* point = BindPointNamed(call["pipelineBindPoint"].Text());
  if (point == nullptr) return;
  const Handle handle = call["pipeline"].Unsigned();
  point->pipeline = device_.pipelines.Find(handle);
  if (!point->pipeline)
    device_.context.ReportLoss(Code::kLostState, fmt::format("pipeline {} was never created", handle));
  used_push_constants_ = used_vertex_buffers_ = used_dynamic_state_ = std::nullopt;
}

void CommandBuffer::BindDescriptorSets(const Call& call) {
  BindPoint* point = BindPointNamed(call["pipelineBindPoint"].Text());
  if (point == nullptr) return;
  const std::vector<Value> sets = call["pDescriptorSets"].Elements();
  const std::vector<Value> offsets = call["pDynamicOffsets"].Elements();
  const uint64_t first = call["firstSet"].Unsigned();
  auto offset = offsets.begin();
  for (size_t index = 0; index < sets.size(); ++index) {
    BoundSet* slot = SlotForSet(*point, first + index);
    if (slot == nullptr) return;
    // The last set takes all that are left, so that none is dropped when a layout is unknown.
    const DescriptorSet* set = device_.descriptors.FindSet(sets[index].Unsigned());
    const uint64_t count = set != nullptr && set->layout ? set->layout->dynamic_offsets : 0;
    Fields own;
    for (; offset != offsets.end() && (own.size() < count || index + 1 == sets.size()); ++offset)
      own.push_back({std::to_string(own.size()), offset->Canonical()});
    *slot = {.handle = sets[index].Unsigned(), .dynamic_offsets = device_.context.Commit(own)};
    point->pushed_sets.erase(first + index);
  }
}

void CommandBuffer::PushDescriptorSet(const Call& call) {
  const bool has_template = !call["descriptorUpdateTemplate"].is_null();
  BindPoint* point =
      BindPointNamed(has_template ? device_.descriptors.TemplateBindPoint(call) : call["pipelineBindPoint"].Text());
  const uint64_t number = call["set"].Unsigned();
  BoundSet* slot = point == nullptr ? nullptr : SlotForSet(*point, number);
  if (slot == nullptr) return;
  const auto layout = device_.descriptors.FindPipelineLayout(call["layout"].Unsigned());
  const auto set_layout = layout && number < layout->sets.size() ? layout->sets[number] : nullptr;
  DescriptorSet& set = point->pushed_sets[number];
  if (set.layout != set_layout) set = Descriptors::NewSet(set_layout);
  if (has_template) device_.descriptors.WriteWithTemplate(call, set);
  for (const Value write : call["pDescriptorWrites"].Elements()) device_.descriptors.Write(write, set);
  *slot = {.pushed = set.table.Commit(device_.context.draws())};
}

void CommandBuffer::PushConstants(const Call& call) {
  const uint64_t first = call["offset"].Unsigned() / 4;
  const uint64_t count = call["size"].Unsigned() / 4;
  if (first + count > kMostPushWords) {
    return device_.context.ReportLoss(Code::kBadRecord,
                                      fmt::format("the limit is {} bytes of push constants", 4 * kMostPushWords));
  }
  const std::optional<std::string> bytes = device_.files.Bytes(call["pValues"], 4 * count);
  if (!bytes) device_.context.draws().AddGap(Level::kUniform, "the values of push constants");
  device_.context.Spend(count);
  for (uint64_t word = 0; word < count; ++word) {
    uint32_t bits = 0;
    if (bytes) std::memcpy(&bits, bytes->data() + 4 * word, sizeof(bits));
    push_words_[first + word] = bytes ? WordText(bits) : "set";
  }
  used_push_constants_.reset();
}

void CommandBuffer::BindVertexBuffers(const Call& call) {
  const std::vector<Value> buffers = call["pBuffers"].Elements();
  std::vector<Fields> bindings;
  bindings.reserve(buffers.size());
  for (const Value buffer : buffers) bindings.push_back({device_.objects.Reference("buffer", Kind::kBuffer, buffer)});
  for (const auto& [key, member] : {std::pair("offset", "pOffsets"), {"size", "pSizes"}, {"stride", "pStrides"}}) {
    const std::vector<Value> values = call[member].Elements();
    for (size_t index = 0; index < std::min(values.size(), bindings.size()); ++index)
      bindings[index].push_back({key, values[index].Canonical()});
  }
  uint64_t number = call["firstBinding"].Unsigned();
  for (const Fields& binding : bindings) vertex_buffers_[number++] = device_.context.Commit(binding);
  used_vertex_buffers_.reset();
}

void CommandBuffer::BindIndexBuffer(const Call& call) {
  Fields fields;
  device_.objects.Describe("", call.args, fields);
  index_buffer_ = device_.context.Commit(fields);
}

void CommandBuffer::SetVertexInput(const Call& call) {
  dynamic_vertex_layout_ = device_.pipelines.ReadVertexLayout(call.args);
  used_vertex_buffers_.reset();
}

void CommandBuffer::SetDynamicState(const Call& call) {
  dynamic_.Set(call, device_.objects);
  used_dynamic_state_.reset();
}

std::vector<BoundSet> CommandBuffer::SetsUsedAt(const BindPoint& point) {
  std::vector<BoundSet> sets = point.sets;
  if (point.pipeline && point.pipeline->layout) sets.resize(std::min(sets.size(), point.pipeline->layout->sets.size()));
  return sets;
}

StateId CommandBuffer::PushConstantsUsedAt(const BindPoint& point) {
  const PipelineLayout* layout = point.pipeline ? point.pipeline->layout.get() : nullptr;
  Fields fields;
  for (const auto& [word, text] : push_words_) {
    if (layout == nullptr || layout->push_words[word])
      fields.push_back({fmt::format("push constant {}", 4 * word), text});
  }
  return device_.context.Commit(fields);
}

// The buffers that an indirect draw names are resources, and no part of the call.
void CommandBuffer::DescribeArguments(const Call& call, RecordedDraw& recorded) {
  Fields arguments = {{"function", std::string(call.name)}};
  device_.objects.Describe("", call.args, arguments);
  Fields buffers;
  for (Field& field : arguments) {
    // A multi-draw has several.
    if (field.key.ends_with("vertexCount") || field.key.ends_with("indexCount")) {
      const auto count = static_cast<uint32_t>(ParseInteger(field.text).value_or(0));
      recorded.draw.count = std::max<int64_t>(recorded.draw.count, 0) + count;
    }
    if (field.key == "buffer" || field.key.ends_with("Buffer")) buffers.push_back(std::exchange(field, {}));
  }
  recorded.draw[Level::kCall] = device_.context.Commit(arguments);
  recorded.indirect_buffers = device_.context.Commit(buffers);
  if (call.name.find("Indirect") != std::string_view::npos)
    device_.context.draws().AddGap(Level::kCall, "the counts of indirect draws, which are in buffers");
}

void CommandBuffer::DescribeVertexInput(RecordedDraw& recorded) {
  const Pipeline* pipeline = graphics_.pipeline.get();
  const VertexLayout& layout = pipeline == nullptr || pipeline->dynamic.contains("VertexInput")
                                   ? dynamic_vertex_layout_
                                   : pipeline->vertex_layout;
  if (!used_vertex_buffers_) {
    device_.context.Spend(layout.bindings.size());
    Fields fields;
    for (const uint64_t binding : layout.bindings)
      fields.push_back({.key = fmt::format("binding {}", binding), .child = vertex_buffers_[binding]});
    used_vertex_buffers_ = device_.context.Commit(fields);
  }
  recorded.vertex_layout = layout.state;
  recorded.vertex_buffers = *used_vertex_buffers_;
}

void CommandBuffer::AddDraw(const Call& call) {
  Context& context = device_.context;
  const Pipeline* pipeline = graphics_.pipeline.get();
  if (!used_push_constants_) used_push_constants_ = PushConstantsUsedAt(graphics_);
  if (!used_dynamic_state_)
    used_dynamic_state_ = context.Commit(dynamic_.Select(pipeline == nullptr ? nullptr : &pipeline->dynamic));

  RecordedDraw recorded = {
      .draw = {.call = call.index, .thread = call.thread, .function = context.draws().Intern(call.name)},
      .index_buffer = call.name.find("Indexed") == std::string_view::npos ? StateId{} : index_buffer_,
      .dynamic_state = *used_dynamic_state_,
      .sets = SetsUsedAt(graphics_)};
  recorded.draw[Level::kUniform] = *used_push_constants_;
  if (pipeline != nullptr) {
    recorded.pipeline = pipeline->handle;
    recorded.draw[Level::kShader] = pipeline->shaders;
    recorded.fixed_state = pipeline->fixed_state;
  }
  DescribeArguments(call, recorded);
  DescribeVertexInput(recorded);
  commands_.emplace_back(std::move(recorded));
}

void CommandBuffer::AddDispatch(const Call& call) {
  AddTransfer(call);
  auto& work = std::get<RecordedWork>(commands_.back());
  if (compute_.pipeline) work.fields.push_back({.key = "shader", .child = compute_.pipeline->shaders});
  work.fields.push_back({.key = "uniforms", .child = PushConstantsUsedAt(compute_)});
  work.sets = SetsUsedAt(compute_);
}

void CommandBuffer::AddTransfer(const Call& call) {
  Fields fields = {{"function", std::string(call.name)}};
  device_.objects.Describe("", call.args, fields);
  DescribeAttachmentClears(call, fields);
  commands_.emplace_back(RecordedWork{std::move(fields)});
}

void CommandBuffer::ExecuteCommands(const Call& call) {
  for (const Value buffer : call["pCommandBuffers"].Elements()) commands_.emplace_back(RunSecondary{buffer.Unsigned()});
}

void CommandBuffer::BeginRenderPass(const Call& call) {
  commands_.emplace_back(EnterPass{device_.passes.DescribeRenderPass(call["pRenderPassBegin"])});
}

void CommandBuffer::BeginRendering(const Call& call) {
  commands_.emplace_back(EnterPass{device_.passes.DescribeRendering(call["pRenderingInfo"])});
}

}  // namespace assay::gfxr
