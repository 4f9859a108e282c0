#include "import/gfxr/queue.h"

#include <fmt/core.h>

#include <algorithm>

namespace assay::gfxr {
namespace {

constexpr size_t kDeepestSecondary = 16;
// Past these, work is given as a digest, so that one draw's state stays small enough to list.
constexpr size_t kMostWorkShown = 256;
constexpr size_t kMostDescriptorsShown = 32;

struct SetKeys {
  std::string contents;
  std::string dynamic_offsets;
};

const SetKeys& KeysOfSet(size_t number) {
  static const std::vector<SetKeys> kKeys = [] {
    std::vector<SetKeys> keys;
    for (size_t set = 0; set < kMostSets; ++set)
      keys.push_back({fmt::format("set {}", set), fmt::format("set {} dynamic offsets", set)});
    return keys;
  }();
  return kKeys[number];
}

}  // namespace

void Queue::Submit(const Call& call) {
  // With any other error, such as a lost device, the commands may well have run.
  if (call.result.Text().starts_with("VK_ERROR_OUT_OF_")) return;
  submit_ = call.index;
  for (const Value batch : call["pSubmits"].Elements()) {
    for (const Value buffer : batch["pCommandBuffers"].Elements()) Execute(buffer.Unsigned());
    for (const Value info : batch["pCommandBufferInfos"].Elements()) Execute(info["commandBuffer"].Unsigned());
  }
}

void Queue::Execute(Handle handle) {
  Context& context = device_.context;
  if (executing_.size() > kDeepestSecondary || std::ranges::count(executing_, handle) > 0) {
    return context.ReportLoss(
        Code::kBadRecord,
        fmt::format("command buffer {} executes itself, or is more than {} deep", handle, kDeepestSecondary));
  }
  const CommandBuffer* buffer = pools_.Find(handle);
  if (buffer == nullptr || !buffer->is_begun())
    context.ReportLoss(Code::kLostState, fmt::format("command buffer {} is submitted, but was not begun", handle));
  if (buffer == nullptr) return;
  context.Spend(buffer->commands().size());
  executing_.push_back(handle);
  for (const Command& command : buffer->commands()) std::visit([&](const auto& each) { Run(each); }, command);
  executing_.pop_back();
}

void Queue::Run(const RecordedDraw& recorded) {
  DrawBuilder& draws = device_.context.draws();
  resources_.Set("vertex layout", recorded.vertex_layout);
  resources_.Set("vertex buffers", recorded.vertex_buffers);
  resources_.Set("index buffer", recorded.index_buffer);
  resources_.Set("indirect", recorded.indirect_buffers);
  SetDescriptorSets(recorded.sets);
  state_.Set("pipeline", recorded.fixed_state);
  state_.Set("dynamic", recorded.dynamic_state);
  if (work_count_ > 0) EndRunOfWork();

  if (!context_) context_ = draws.AddContext("Vulkan");
  Draw draw = recorded.draw;
  draw.submit = submit_;
  draw.context = context_;
  draw.markers = labels_.Get(draws);
  draw.label = device_.objects.NameOf(recorded.pipeline);
  draw[Level::kResource] = resources_.Commit(draws);
  draw[Level::kState] = state_.Commit(draws);
  draws.Add(draw);
  device_.context.Spend(recorded.sets.size() / 4);
}

StateId Queue::ContentsOf(const BoundSet& bound) {
  if (bound.handle == 0) return bound.pushed;
  DescriptorSet* set = device_.descriptors.FindSet(bound.handle);
  if (set != nullptr) return set->table.Commit(device_.context.draws());
  device_.objects.NoteUnknown();
  return {};
}

void Queue::SetDescriptorSets(const std::vector<BoundSet>& sets) {
  for (size_t number = 0; number < std::max(sets.size(), set_count_); ++number) {
    const BoundSet bound = number < sets.size() ? sets[number] : BoundSet{};
    resources_.Set(KeysOfSet(number).contents, ContentsOf(bound));
    resources_.Set(KeysOfSet(number).dynamic_offsets, bound.dynamic_offsets);
  }
  set_count_ = sets.size();
}

void Queue::Run(const RecordedWork& work) {
  const Graphics& graphics = device_.context.trace().graphics;
  Fields fields = work.fields;
  for (size_t number = 0; number < work.sets.size(); ++number) {
    const BoundSet& bound = work.sets[number];
    Field contents = {.key = KeysOfSet(number).contents, .child = ContentsOf(bound)};
    const DescriptorSet* set = device_.descriptors.FindSet(bound.handle);
    if (set != nullptr && set->descriptors.size() > kMostDescriptorsShown) {
      contents.text = fmt::format("{} descriptors, digest {}", set->descriptors.size(),
                                  graphics.DigestOf(std::exchange(contents.child, {})).Hex());
    }
    fields.push_back(std::move(contents));
    fields.push_back({.key = KeysOfSet(number).dynamic_offsets, .child = bound.dynamic_offsets});
  }
  const StateId state = device_.context.Commit(fields);
  if (work_count_ < kMostWorkShown) {
    first_work_.push_back({.key = std::to_string(work_count_), .child = state});
  } else {
    later_work_ = Digest::Of({later_work_, graphics.DigestOf(state)});
  }
  ++work_count_;
}

// The run stays in the state of all draws up to the next, so that inserting a draw changes no other.
void Queue::EndRunOfWork() {
  if (work_count_ > kMostWorkShown) {
    first_work_.push_back(
        {"later", fmt::format("{} commands, digest {}", work_count_ - kMostWorkShown, later_work_.Hex())});
  }
  state_.Set("earlier work", device_.context.Commit(first_work_));
  work_count_ = 0;
  first_work_.clear();
  later_work_ = {};
}

void Queue::Run(EnterPass command) {
  state_.Set("pass", command.pass);
  state_.Erase("subpass");
  subpass_ = 0;
}

void Queue::Run(EnterNextSubpass /*command*/) { state_.Set("subpass", std::to_string(++subpass_)); }

// Each change of labels can make a new path, which costs as much as several draws.
void Queue::Run(const OpenLabel& command) {
  device_.context.Spend(8);
  labels_.Push(command.name);
}

void Queue::Run(CloseLabel /*command*/) { labels_.Pop(); }

}  // namespace assay::gfxr
