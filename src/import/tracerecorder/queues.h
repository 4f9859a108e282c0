#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <vector>

#include "import/tracerecorder/event.h"
#include "model/kernel.h"

namespace assay::recorder {

// Follows what is in each queue, semaphore and buffer: gives events their levels, and links receives to sends.
class Queues {
 public:
  Queues(Kernel& kernel, const Continuity& continuity) : kernel_(kernel), continuity_(continuity) {}

  void Create(ObjectId object) { ContentsOf(object).items = 0; }
  // Takes the journal's latest event: a send, receive or reset.
  void Apply(KernelEvent& event, const EventType& type);

 private:
  struct Contents {
    // Below 0 or above the capacity while Zephyr hands an item over, as it may record the two calls in either order.
    int64_t items = kUnknownValue;
    uint32_t epoch = 0;
    // The sends of the last items in line. Those before them were sent where the trace does not reach.
    std::unique_ptr<std::deque<KernelEventId>> sends;
  };

  Contents& ContentsOf(ObjectId object);
  void Count(KernelEvent& event, const EventType& type, Contents& contents) const;
  void Match(KernelEvent& event, Action action, Contents& contents) const;

  Kernel& kernel_;
  const Continuity& continuity_;
  std::vector<Contents> contents_;
};

}  // namespace assay::recorder
