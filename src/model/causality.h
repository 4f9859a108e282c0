#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/memory.h"
#include "model/ids.h"
#include "model/time.h"

namespace assay {

// A stretch of a run that the program has named, such as a load or a frame. It lasts until the next one.
struct Epoch {
  int64_t ts;
  StringId label;
};

// A span or an instant of a trace that states its causes.
struct CausalEvent {
  enum class Shape : uint8_t { kSpan, kOpenSpan, kInstant };
  enum class Role : uint8_t {
    kWork,
    kWait,
    kLink,  // It weighs nothing on a path, and only passes its causes on.
  };

  int64_t ts;
  int64_t length;  // A span's duration, or an instant's estimated cost.
  uint64_t seq;    // Of its first record.
  ThreadId thread;
  uint32_t label : 28;
  Shape shape : 2;
  Role role : 2;

  int64_t dur() const { return shape == Shape::kSpan ? length : shape == Shape::kOpenSpan ? kOpenDuration : 0; }
};
static_assert(sizeof(CausalEvent) == 32);

// The start or the end of one of those events.
struct CausalPoint {
  uint32_t bits;

  static CausalPoint Of(size_t event, bool is_end) { return {static_cast<uint32_t>(2 * event + (is_end ? 1 : 0))}; }
  uint32_t event() const { return bits / 2; }
  bool is_end() const { return bits % 2 == 1; }
};

struct Cause {
  CausalPoint from;
  CausalPoint to;
};

// What a check of the records' sequence numbers found.
struct SequenceCheck {
  uint64_t events = 0;
  std::optional<uint64_t> max_seq;
  uint64_t unclosed_spans = 0;
};

// A journal, from which the slices and flows are made.
struct Causality {
  int64_t TimeOf(CausalPoint point) const {
    const CausalEvent& event = events[point.event()];
    return event.ts + (point.is_end() ? event.length : 0);
  }

  LargeVector<CausalEvent> events;  // In the order of the input.
  LargeVector<Cause> causes;
  std::vector<Epoch> epochs;  // In order of time.
  Column<SliceId> slices;     // For each event, once they are made.
  std::optional<SequenceCheck> check;
};

}  // namespace assay
