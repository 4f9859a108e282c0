#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "assay/options.h"
#include "import/tracerecorder/event.h"
#include "import/tracerecorder/heaps.h"
#include "import/tracerecorder/objects.h"
#include "import/tracerecorder/queues.h"
#include "import/tracerecorder/scheduler.h"
#include "import/tracerecorder/waits.h"
#include "model/builders/trace_builder.h"

namespace assay::recorder {

struct Target {
  const Platform& platform;
  size_t cores;
  uint64_t frequency;  // 0 if the recorder did not know.
  size_t events;       // An estimate, on the high side.
};

// Plays events back in order of time, whichever container they came from, and builds the model.
class Replay {
 public:
  Replay(TraceBuilder& builder, const LoadOptions& options, const Target& target);

  Objects& objects() { return objects_; }
  Heaps& heaps() { return heaps_; }
  // The heap of the calls that name none.
  ObjectId SystemHeap();
  void OfferSystemHeap(ObjectId heap) { system_heap_ = system_heap_ ? system_heap_ : heap; }

  // Rounded down. Throws Error past the year 2262.
  int64_t Nanoseconds(int64_t ticks) const {
    int64_t scaled = 0;
    if (__builtin_mul_overflow(ticks, numerator_, &scaled)) return WideNanoseconds(ticks);
    return denominator_ == 1 ? scaled : scaled / denominator_;
  }

  // False if the event lacks its object. That costs only the event, which is reported.
  bool Apply(const Event& event);
  void Print(const Event& event, StringId channel, std::string_view text);
  void Reject(const Event& event, std::string_view reason);
  // Events are missing between these times, on one core or on all.
  void Lose(int64_t from_ticks, int64_t until_ticks, std::optional<uint8_t> core);

  void Finish();

 private:
  int64_t WideNanoseconds(int64_t ticks) const;
  void Advance(int64_t ticks);
  KernelEvent& Record(const Event& event, ThreadId thread, ObjectId object);
  void KeepDetails(const Event& event);

  void ApplyScheduling(const Event& event, const EventType& type, uint64_t address);
  void ApplyCall(const Event& event, const EventType& type, uint64_t address);
  void ApplyWaiting(KernelEvent& row, const EventType& type, ThreadId caller);
  void ApplyEffect(const Event& event, const EventType& type, KernelEvent& row, ThreadId caller);
  void Create(const Event& event, KernelEvent& row);
  void ChangePriority(const KernelEvent& row, Action action, ThreadId caller);
  void LinkSpan(KernelEvent& row, Action action);

  TraceBuilder& builder_;
  Trace& trace_;
  Kernel& kernel_;
  const Platform& platform_;
  const bool keeps_everything_;
  int64_t numerator_ = 1;
  int64_t denominator_ = 1;
  int64_t now_ = 0;
  Continuity continuity_;
  Objects objects_;
  Scheduler scheduler_;
  Waits waits_{trace_, scheduler_, continuity_};
  Queues queues_{kernel_, continuity_};
  Heaps heaps_{kernel_};
  ObjectId system_heap_;

  // What the latest event of a core leaves for the next.
  struct Context {
    uint64_t named = 0;
    bool is_in_untraced_interrupt = false;
  };
  std::vector<Context> contexts_;
  absl::flat_hash_map<std::pair<ObjectId, int64_t>, KernelEventId> open_spans_;
  std::string encoded_;
};

}  // namespace assay::recorder
