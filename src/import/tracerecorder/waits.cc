#include "import/tracerecorder/waits.h"

#include <algorithm>

namespace assay::recorder {

Waits::Pending& Waits::PendingOf(ThreadId thread) {
  if (thread.index >= pending_.size()) pending_.resize(trace_.threads.size());
  Pending& pending = pending_[thread.index];
  if (pending.epoch != continuity_.epoch) pending = {.epoch = continuity_.epoch};
  return pending;
}

Waits::Lock& Waits::LockOf(ObjectId object) {
  if (object.index >= locks_.size()) locks_.resize(kernel_.objects.size());
  Lock& lock = locks_[object.index];
  if (lock.epoch == continuity_.epoch) return lock;
  Release(lock, object, std::nullopt);
  return lock = {.epoch = continuity_.epoch, .votes = lock.votes, .is_given_back = lock.is_given_back};
}

uint32_t Waits::Find(const Pending& pending, const KernelEvent& event) const {
  uint32_t position = 0;
  for (; position < pending.size; ++position) {
    const KernelEvent& block = kernel_.events[pending.blocks[position].index];
    if (block.object == event.object && kernel_.ActionOf(block) == kernel_.ActionOf(event)) break;
  }
  return position;
}

void Waits::Block(KernelEvent& event) {
  Pending& pending = PendingOf(event.thread);
  if (const uint32_t position = Find(pending, event); position < pending.size) {
    event.outcome = Outcome::kBlocksAgain;
    pending.size = position + 1;
    return;
  }
  if (continuity_.IsBlind(event.ts)) return;
  if (pending.size == pending.blocks.size()) {  // The oldest will not return any more.
    std::shift_left(pending.blocks.begin(), pending.blocks.end(), 1);
    --pending.size;
  }
  pending.blocks[pending.size++] = KernelEventId::At(kernel_.events.size() - 1);
  pending.inversion = {};
  if (!event.object || kernel_.ActionOf(event) != Action::kReceive) return;
  if (const ThreadId holder = LockOf(event.object).holder) NoteInversion(event.thread, holder);
}

void Waits::Return(const KernelEvent& event) {
  Pending& pending = PendingOf(event.thread);
  const uint32_t position = Find(pending, event);
  if (position == pending.size) return;
  kernel_.events[pending.blocks[position].index].link = KernelEventId::At(kernel_.events.size() - 1);
  pending.size = position;
  pending.inversion = {};
  scheduler_.Proceed(event.thread, event.outcome == Outcome::kFailed);
}

void Waits::NoteInversion(ThreadId waiter, ThreadId holder) {
  const int16_t wanted = scheduler_.PriorityOf(waiter);
  const int16_t own = trace_.threads[holder.index].priority;
  if (holder == waiter || wanted == kUnknownPriority || own == kUnknownPriority || !kernel_.IsLessUrgent(own, wanted))
    return;
  Pending& pending = PendingOf(waiter);
  pending.inversion = Id<Inversion>::At(kernel_.inversions.size());
  kernel_.inversions.push_back({pending.blocks[pending.size - 1], holder, wanted, own,
                                !kernel_.IsLessUrgent(scheduler_.PriorityOf(holder), wanted)});
}

bool Waits::WaitsFor(ThreadId waiter, ThreadId holder) {
  const Pending& pending = PendingOf(waiter);
  if (pending.size == 0 || waiter == holder) return false;
  const ObjectId object = kernel_.events[pending.blocks[pending.size - 1].index].object;
  if (!object || kernel_.objects[object.index].kind != ObjectKind::kMutex) return false;
  const Lock& lock = LockOf(object);
  return !lock.is_known || lock.holder == holder;
}

// The loan also names a holder whose take is not in the trace.
void Waits::Lend(ThreadId waiter, ThreadId holder) {
  if (!WaitsFor(waiter, holder)) return;
  if (!PendingOf(waiter).inversion) NoteInversion(waiter, holder);
  if (const Id<Inversion> inversion = PendingOf(waiter).inversion)
    kernel_.inversions[inversion.index].is_inherited = true;
}

void Waits::Release(const Lock& lock, ObjectId object, std::optional<int64_t> ts) {
  if (!lock.holder) return;
  const bool is_whole = ts && !continuity_.IsBlind(lock.since);
  kernel_.holds.push_back({lock.since, is_whole ? *ts - lock.since : kOpenDuration, lock.holder, object});
}

void Waits::Take(const KernelEvent& event, ThreadId taker) {
  Lock& lock = LockOf(event.object);
  const bool is_mutex = kernel_.objects[event.object.index].kind == ObjectKind::kMutex;
  if (is_mutex && taker && lock.holder == taker) {
    ++lock.depth;
    return;
  }
  // Zephyr runs the next holder before it records the unlock.
  if (is_mutex) Release(lock, event.object, event.ts);
  lock.since = event.ts;
  lock.holder = taker;
  lock.depth = 1;
  lock.is_known = static_cast<bool>(taker);
}

void Waits::Give(const KernelEvent& event, ThreadId giver) {
  Lock& lock = LockOf(event.object);
  if (giver && lock.holder == giver) {
    if (--lock.depth > 0) return;
    Release(lock, event.object, event.ts);
    ++lock.votes;
    lock.is_given_back = true;
  } else if (kernel_.objects[event.object.index].kind == ObjectKind::kMutex && lock.holder) {
    return;
  } else if (lock.is_known) {
    --lock.votes;
  }
  if (event.value > 1) lock.votes = -kEndOfTime / 2;  // It counts, so it has no one holder.
  lock.holder = {};
  lock.is_known = true;
}

// A semaphore that signals has a last taker too, who holds nothing.
void Waits::Finish() {
  for (size_t index = 0; index < kernel_.objects.size(); ++index) {
    KernelObject& object = kernel_.objects[index];
    const Lock& lock = LockOf(ObjectId::At(index));
    Release(lock, ObjectId::At(index), std::nullopt);
    object.is_lock = object.kind == ObjectKind::kMutex ||
                     (lock.is_given_back && lock.votes >= 0 && object.capacity.value_or(1) <= 1);
  }
  const auto is_lock = [&](ObjectId object) { return kernel_.objects[object.index].is_lock; };
  std::erase_if(kernel_.holds, [&](const LockHold& hold) { return !is_lock(hold.lock); });
  std::erase_if(kernel_.inversions,
                [&](const Inversion& each) { return !is_lock(kernel_.events[each.block.index].object); });
}

}  // namespace assay::recorder
