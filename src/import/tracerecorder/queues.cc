#include "import/tracerecorder/queues.h"

#include <algorithm>

namespace assay::recorder {

Queues::Contents& Queues::ContentsOf(ObjectId object) {
  if (object.index >= contents_.size()) contents_.resize(kernel_.objects.size());
  Contents& contents = contents_[object.index];
  if (contents.epoch != continuity_.epoch) contents = {.epoch = continuity_.epoch};
  return contents;
}

// FreeRTOS states the level. For Zephyr it is counted, from a create or from a wait that shows it to be empty.
void Queues::Count(KernelEvent& event, const EventType& type, Contents& contents) const {
  int64_t& items = contents.items;
  if (type.action == Action::kReset) {
    items = event.value = 0;
  } else if (type.value_letter == 'n') {
    items = event.value;
  } else if (event.outcome != Outcome::kDone) {
    if (type.action == Action::kReceive) items = items == kUnknownValue ? 0 : std::min<int64_t>(items, 0);
  } else if (type.value_letter == 'y' && event.value == 0) {
    items = 0;
  } else if (items != kUnknownValue) {
    items += type.action == Action::kReceive ? -1 : 1;
    const KernelObject& object = kernel_.objects[event.object.index];
    const int64_t capacity = object.capacity.value_or(kEndOfTime);
    if (object.kind == ObjectKind::kSemaphore) items = std::min(items, capacity);
    if (type.value_letter == 0) event.value = std::max<int64_t>(std::min(items, capacity), 0);
  }
}

void Queues::Match(KernelEvent& event, Action action, Contents& contents) const {
  if (!contents.sends) contents.sends = std::make_unique<std::deque<KernelEventId>>();
  std::deque<KernelEventId>& sends = *contents.sends;
  const KernelEventId self = KernelEventId::At(kernel_.events.size() - 1);
  const int64_t items = contents.items == kUnknownValue ? -1 : contents.items;
  const int64_t in_line = action == Action::kReceive && contents.items != kUnknownValue ? items + 1 : items;
  if (action == Action::kSend) sends.push_back(self);
  if (action == Action::kSendFirst && std::ssize(sends) + 1 == items) sends.push_front(self);
  // An overwrite or a reset has dropped some.
  while (!sends.empty() && std::ssize(sends) > in_line) sends.pop_front();
  if (action == Action::kReceive && !sends.empty() && std::ssize(sends) == in_line) {
    event.link = sends.front();
    sends.pop_front();
  }
}

void Queues::Apply(KernelEvent& event, const EventType& type) {
  if (event.outcome != Outcome::kDone && type.value_letter == 'y') event.value = kUnknownValue;
  Contents& contents = ContentsOf(event.object);
  Count(event, type, contents);
  if (event.outcome == Outcome::kDone && type.kind != ObjectKind::kStreamBuffer) Match(event, type.action, contents);
  if (continuity_.IsBlind(event.ts)) contents = {.epoch = continuity_.epoch};
}

}  // namespace assay::recorder
