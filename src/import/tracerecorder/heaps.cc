#include "import/tracerecorder/heaps.h"

#include <algorithm>

namespace assay::recorder {

void Heaps::SetLevel(ObjectId id, int64_t level) {
  Heap& heap = heaps_[id];
  heap.level = level;
  if (!heap.has_events) kernel_.objects[id.index].initial_level = level;
}

void Heaps::Allocate(KernelEvent& event, std::optional<uint64_t> address) {
  if (address == 0) event.outcome = Outcome::kFailed;
  // Zephyr gives the size when the call begins, and records the result for the inner call and again for the outer.
  if (const auto found = requests_.find(event.thread); found != requests_.end()) {
    Call& call = found->second;
    if (event.value == kUnknownValue && call.is_answered) {
      event.outcome = Outcome::kReturns;
      return;
    }
    if (event.value == kUnknownValue) event.value = call.size;
    call.is_answered = true;
  }
  if (event.outcome != Outcome::kDone) return;
  Heap& heap = heaps_[event.object];
  heap.has_events = true;
  heap.has_sizes = heap.has_sizes && event.value != kUnknownValue;
  const int64_t size = std::max<int64_t>(event.value, 0);
  event.value = heap.level += size;
  if (address) blocks_[{event.object, *address}] = {KernelEventId::At(kernel_.events.size() - 1), *address, size};
}

// FreeRTOS's heap_3 and Zephyr do not say how much they free.
void Heaps::Free(KernelEvent& event, std::optional<uint64_t> address) {
  if (event.outcome != Outcome::kDone) return;
  Heap& heap = heaps_[event.object];
  heap.has_events = true;
  int64_t size = event.value;
  const auto block = address ? blocks_.extract({event.object, *address}) : decltype(blocks_)::node_type();
  if (size <= 0) {
    heap.has_sizes = false;
    size = block ? block.mapped().size : 0;
  }
  event.value = heap.level -= size;
}

void Heaps::Finish() {
  absl::flat_hash_map<ObjectId, int64_t> shifts;
  for (const auto& [id, heap] : heaps_) {
    KernelObject& object = kernel_.objects[id.index];
    if (object.initial_level || !heap.final_level || !heap.has_sizes || *heap.final_level < heap.level) continue;
    object.initial_level = shifts[id] = *heap.final_level - heap.level;
  }
  for (KernelEvent& event : std::span(kernel_.events).first(shifts.empty() ? 0 : kernel_.events.size())) {
    const Action action = kernel_.ActionOf(event);
    if ((action != Action::kAllocate && action != Action::kFree) || event.outcome != Outcome::kDone) continue;
    if (const auto shift = shifts.find(event.object); shift != shifts.end()) event.value += shift->second;
  }
  for (const auto& [key, block] : blocks_) kernel_.live_blocks.push_back(block);
  std::ranges::sort(kernel_.live_blocks, {}, &LiveBlock::allocation);
}

}  // namespace assay::recorder
