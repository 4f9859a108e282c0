#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "model/trace.h"

namespace assay::perfetto {

// Besides the ids that a trace uses.
inline constexpr uint32_t kUnstatedClock = 0;              // Boot time, if the trace relates that to its own.
inline constexpr uint32_t kLegacyClock = UINT32_MAX;       // Likewise the monotonic one, for Chrome's microseconds.
inline constexpr uint32_t kPrivateClock = UINT32_MAX - 1;  // One that no snapshot relates to another.

struct ClockTime {
  int64_t ns;
  uint32_t clock;
};

struct ClockReading {
  uint32_t id = 0;
  uint64_t value = 0;
  uint64_t unit_ns = 1;
  bool is_incremental = false;

  bool is_of_sequence() const;
  int64_t ns() const { return static_cast<int64_t>(value * unit_ns); }
};

std::vector<ClockReading> ReadSnapshot(std::string_view snapshot);

// Relates the clocks that all sequences share to the trace's own, through the snapshots that read them together.
class Clocks {
 public:
  void AddSnapshot(std::string_view snapshot);

  // After the last snapshot. Notes the machine's clocks in the trace, and reports those that cannot be related.
  void Settle(const std::set<uint32_t>& used, Trace& trace);

  bool IsTraceClock(uint32_t clock) const { return !links_.contains(Actual(clock)); }
  // By the last snapshot before that time, or else the first. A clock that cannot be related is left as it is.
  int64_t ToTraceTime(ClockTime time) const;

 private:
  // One step towards the trace's clock.
  struct Link {
    uint32_t to;
    int steps;
    std::vector<std::pair<int64_t, int64_t>> readings;  // Of this clock and of that one, in order.
  };

  static uint32_t Actual(uint32_t clock);
  void LinkClocks();
  std::optional<int64_t> ReadingAtZero(uint32_t clock) const;

  std::vector<absl::flat_hash_map<uint32_t, int64_t>> snapshots_;
  std::optional<uint32_t> primary_;
  absl::flat_hash_map<uint32_t, Link> links_;
};

}  // namespace assay::perfetto
