#include "collector.h"

#include <algorithm>
#include <utility>

namespace assay::capture {

// In this order, so that no record is written before a drop that came earlier.
Collector::Batch Collector::Batch::Of(Ring& ring) { return {ring.head(), ring.TakeDrops()}; }

void Collector::Adopt(std::shared_ptr<ThreadLog> log) {
  if (!log->is_closed()) log->events().Populate();
  EventEncoder encoder(stream_, *log);
  Thread& thread = threads_.emplace_back(Thread{std::move(log), std::move(encoder)});
  if (thread.log->sampler() != nullptr)
    thread.sample_encoder.emplace(stream_, symbols_, thread.log->tid(), sample_hertz_);
}

bool Collector::Collect() {
  bool is_filling_fast = false;
  for (Thread& thread : threads_) {
    Ring& events = thread.log->events();
    thread.has_ended = thread.log->is_closed();
    thread.events = Batch::Of(events);
    if (thread.sample_encoder) thread.samples = Batch::Of(thread.log->sampler()->samples());
    is_filling_fast = is_filling_fast || thread.events.end - events.tail() > events.capacity() / 8;
  }
  converter_.AddAnchor();
  for (Thread& thread : threads_) {
    ThreadLog& log = *thread.log;
    Drain(log.events(), thread.events, log.tid(), thread.event_encoder, thread.last_event_ns);
    if (thread.sample_encoder)
      Drain(log.sampler()->samples(), thread.samples, log.tid(), *thread.sample_encoder, thread.last_sample_ns);
  }
  threads_.remove_if([](const Thread& thread) { return thread.has_ended; });
  return is_filling_fast;
}

template <class Encoder>
void Collector::Drain(Ring& ring, Batch batch, pid_t tid, Encoder& encoder, uint64_t& last_ns) {
  const auto add_loss = [&] {
    stream_.AddLoss(encoder.sequence(), tid, batch.drops->count, converter_.ToNs(batch.drops->last_ticks) + 1);
    batch.drops.reset();
  };
  for (uint64_t position = ring.tail(); position < batch.end;) {
    const Record& record = ring.At(position);
    if (batch.drops && record.ticks > batch.drops->first_ticks) add_loss();
    // Readers sort by time, so it must not step back, however slightly the cores' counters differ.
    last_ns = std::max(last_ns, converter_.ToNs(record.ticks));
    encoder.Add(record, last_ns);
    ring.Release(position += record.size());
  }
  if (batch.drops) add_loss();
}

void Collector::StopSampling() {
  for (Thread& thread : threads_) {
    if (Sampler* const sampler = thread.log->sampler()) sampler->StopTimer();
  }
}

}  // namespace assay::capture
