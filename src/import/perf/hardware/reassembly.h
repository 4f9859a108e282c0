#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "import/perf/hardware/aux_records.h"
#include "model/hardware.h"

// Matches what the kernel announced of one ring with what the recorder copied from it. Either can be lost without the
// other, and either can come first. It knows nothing about what the bytes mean.
namespace assay::perf {

// Bytes that lie together in the file, and within one announced range or between two.
struct AuxPiece {
  FileRange bytes;
  uint64_t position = 0;
  const AuxNotice* range = nullptr;  // Null if they were never announced.
  const AuxNotice* start = nullptr;  // The ITRACE_START in force, if it is known.
  // They were traced between these turns.
  int64_t first_turn = 0;
  int64_t last_turn = 0;
  bool is_fresh = false;  // They do not continue the piece before, so a decoder must start again.
};

struct AuxBreak {
  enum class Kind : uint8_t {
    kMissing,  // Announced, but not copied.
    kHole,     // Neither announced nor copied.
    kTruncated,
    kPartial,
    kCollision,
  };

  Kind kind;
  uint64_t position = 0;
  uint64_t bytes = 0;                 // For the first two kinds.
  const AuxNotice* before = nullptr;  // The announcements between whose times it happened.
  const AuxNotice* after = nullptr;
};

struct Reassembled {
  std::vector<AuxPiece> pieces;  // In the order that they were traced.
  std::vector<AuxBreak> breaks;
  AuxTotals totals;
  uint64_t padding = 0;
  bool is_overwritten = false;
  bool is_snapshot = false;  // That, or the payloads overlap.
};

// How to find what one snapshot repeats of the last. Positions do only if they keep rising as the ring wraps.
enum class Repeats : uint8_t { kByPosition, kByContent };

// Both lists are in the order of the file. The result points into `notices`.
Reassembled Reassemble(std::span<const AuxNotice> notices, std::span<const AuxPayload> payloads, Repeats repeats);

}  // namespace assay::perf
