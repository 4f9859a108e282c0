#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/memory.h"
#include "import/tracerecorder/clock.h"
#include "import/tracerecorder/preamble.h"
#include "model/ledger.h"

namespace assay::recorder {

struct EventHeader {
  static constexpr size_t kSize = 8;

  EventHeader(const char* at, const Preamble& preamble)
      : code(Load<uint16_t>(at, preamble.order)),
        count(Load<uint16_t>(at + 2, preamble.order)),
        core(preamble.cores > 1 ? static_cast<uint8_t>(count >> 12) : uint8_t{0}) {}

  uint16_t id() const { return code & 0xfff; }
  uint8_t words() const { return static_cast<uint8_t>(code >> 12); }

  uint16_t code;
  uint16_t count;
  uint8_t core;
};

// Where a stream's events are, in order of time, and what interrupts them.
struct Frames {
  struct Row {
    enum Kind : uint64_t { kEvent, kGap, kPreamble };
    static constexpr size_t kLargest = (size_t{1} << 14) - 1;

    static Row Of(int64_t ticks, size_t at, Kind kind, size_t size = 0) {
      return {ticks, at & 0xffffffffffff, size & kLargest, kind};
    }

    int64_t ticks;
    uint64_t at : 48;  // Into the bytes, or for a gap into `gaps`.
    uint64_t size : 14;
    Kind kind : 2;
  };
  struct Gap {
    Code code;  // Lost events, damage, a restart, or the start of a ring.
    int64_t from;
    std::optional<int64_t> until;
    std::optional<uint8_t> core;
    size_t at;
    uint64_t amount = 0;  // Events that were lost, or bytes that are damaged.
  };
  struct Fault {
    Code code;
    size_t at;
    std::string detail;
  };

  LargeVector<Row> rows;
  std::vector<Gap> gaps;
  std::vector<Fault> faults;
  Ledger ledger;  // Of the bytes that belong to no event.
};

// Finds the events among a stream's bytes. The sequence counter tells a loss from a whole stream, and what follows
// tells it from damage.
class Framer {
 public:
  Framer(std::string_view bytes, const Preamble& preamble);

  // Each call begins a stream of its own, which may open with a preamble.
  void Start(size_t first, size_t last);
  // Reads to the end, or until there are enough rows and what follows cannot change them.
  void Read(size_t enough_rows = SIZE_MAX);
  bool is_done() const { return at_ >= end_; }
  // One core's part of a ring, whose newest event is the last before the preamble's moment.
  void ReadRing(size_t first, size_t last);
  void AddGap(const Frames::Gap& gap);

  const Frames& frames() const { return frames_; }
  // Hands over what has been read, and takes the old buffer of `frames` for the next rows.
  void MoveTo(Frames& frames);

 private:
  static constexpr int32_t kAnyCount = -1;
  struct Core {
    Clock clock;
    int32_t next_count = kAnyCount;
    std::optional<int64_t> ticks;
  };

  EventHeader HeaderAt(size_t at) const { return {bytes_.data() + at, preamble_}; }
  size_t SizeOf(const EventHeader& header) const {
    return EventHeader::kSize + size_t{header.words()} * preamble_.word;
  }
  uint16_t CountAfter(const EventHeader& header) const {
    return static_cast<uint16_t>((header.count & ~count_mask_) | ((header.count + 1) & count_mask_));
  }

  void AddEvent(size_t at, const EventHeader& header, size_t size);
  // These return where to go on.
  size_t ReadIrregular(size_t at);
  size_t Restart(size_t at, const Preamble& next);
  size_t SkipDamage(size_t at);
  void Settle(int64_t& ticks, size_t at);

  std::optional<Preamble> PreambleAt(size_t at) const;
  bool IsPlausible(size_t at) const;
  bool IsFollowed(const EventHeader& header, size_t next) const;
  bool StartsChain(size_t at) const;
  size_t TrueSize(size_t at, const EventHeader& header) const;

  std::string_view bytes_;
  const Preamble& preamble_;
  const int count_mask_;
  size_t at_ = 0;
  size_t end_ = 0;
  std::array<Core, Preamble::kMostCores> cores_;
  int64_t latest_ = 0;
  int64_t floor_ = 0;  // The time of the last restart.
  int64_t shift_ = 0;
  size_t settled_gaps_ = 0;  // The later ones wait for the time of the next event.
  Frames frames_;
};

}  // namespace assay::recorder
