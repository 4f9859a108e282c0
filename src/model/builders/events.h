#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "base/decimal.h"
#include "model/trace.h"

// Events as importers hand them over, before they are paired, nested and linked. They are held until the whole input
// is read, so their sizes decide the peak of memory.
//
// An event's `place` is the offset of its record from the start of its batch. Added to the batch's own offset it gives
// the event's origin, which locates findings, breaks ties in time, and leads to the record's details.
namespace assay {

// Says which timeline an event belongs to.
struct TimelineKey {
  TimelineKind kind;
  uint8_t space = 0;  // Keeps apart kinds of id that the format matches separately.
  LabelId label;      // The group of an async id, or the name and series of a counter.
  Identifier process;
  Identifier id;

  bool operator==(const TimelineKey&) const = default;

  template <class Hash>
  friend Hash AbslHashValue(Hash hash, const TimelineKey& key) {
    const uint64_t small = uint64_t{key.label.index} << 16 | uint64_t{key.space} << 8 | static_cast<uint8_t>(key.kind);
    return Hash::combine(std::move(hash), small, key.process, key.id);
  }
};

// As the owner of a timeline that belongs to no process. A missing id, by contrast, names the process that has none.
inline constexpr Identifier kNoOwner = {Identifier::kMissing - 1};

// A slice known whole. An instant has no duration, and one known not to end has kOpenDuration.
struct Span {
  int64_t ts;
  int64_t dur;
  LabelId label;
  uint32_t place;
};

// A part of a slice that pairing has to match. It usually stands for one record, which pairing enters in the ledger.
struct Mark {
  enum Kind : uint32_t { kBegin, kEnd, kStepInto, kStepPast };

  int64_t ts;
  uint32_t label : 30;
  Kind kind : 2;
  uint32_t place;

  static Mark Of(int64_t ts, LabelId label, Kind kind, uint32_t place) {
    return {ts, label.index & 0x3fffffff, kind, place};
  }
};

struct FlowPoint {
  enum class Role : uint8_t {
    kStart,
    kStep,
    kFinish,   // Frees the id.
    kReceive,  // Like a finish, but others may receive from the same start.
    kPass,     // A step, or the start if the flow is not running. A flow may end at its last one.
  };
  enum class Binding : uint8_t { kEnclosingSlice, kNextSlice, kOwnSlice };

  int64_t ts;
  Identifier id;
  LabelId label;  // With the id, says which flow this is.
  uint32_t place;
  Role role;
  Binding binding;
  bool is_id_a_number = false;  // In all of its 64 bits.
};

struct CounterPoint {
  int64_t ts;
  Number value;
};

static_assert(sizeof(Span) == 24 && sizeof(Mark) == 16 && sizeof(FlowPoint) == 32 && sizeof(CounterPoint) == 24);

// What a record holds that only SQL shows.
struct RecordDetail {
  uint64_t origin;
  std::string_view arguments;  // Encoded. Empty if there are none.
  int64_t thread_ts = kUnknownTime;
  int64_t thread_dur = kUnknownTime;
};

// One timeline's events from one batch, in the order of the input.
struct Run {
  uint64_t offset;  // Of the batch.
  size_t begins;    // Among the marks.
  std::span<const Span> spans;
  std::span<const Mark> marks;
  std::span<const FlowPoint> flows;
  std::span<const CounterPoint> counters;
  uint32_t stack = 0;             // Marks are paired only with those of the same stack.
  bool are_marks_records = true;  // Otherwise they are parts of records that the importer has counted.
};

struct SealedBatch {
  struct Entry {
    TimelineKey key;
    Identifier owner;  // The process to show the timeline under.
    Run run;
  };

  std::vector<Entry> entries;  // In order of first event.
  std::span<const RecordDetail> details;
  Ledger ledger;
};

}  // namespace assay
