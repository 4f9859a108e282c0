#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>

namespace assay {

// Times are nanoseconds.
inline constexpr int64_t kUnknownTime = std::numeric_limits<int64_t>::min();
inline constexpr int64_t kEndOfTime = std::numeric_limits<int64_t>::max();

// The duration of a slice that never ends.
inline constexpr int64_t kOpenDuration = -1;

inline int64_t EndOf(int64_t ts, int64_t dur) { return dur == kOpenDuration ? kEndOfTime : ts + dur; }

// Stays a time that is neither of the two above.
inline int64_t SaturatedSum(__int128_t a, __int128_t b) {
  return static_cast<int64_t>(std::clamp<__int128_t>(a + b, kUnknownTime + 1, kEndOfTime - 1));
}

inline std::optional<int64_t> KnownTime(int64_t ts) { return ts == kUnknownTime ? std::nullopt : std::optional(ts); }

// Both ends belong to it. Empty by default.
struct TimeBounds {
  int64_t start = kEndOfTime;
  int64_t end = kUnknownTime;

  bool empty() const { return start > end; }

  void Include(const TimeBounds& other) {
    start = std::min(start, other.start);
    end = std::max(end, other.end);
  }
};

}  // namespace assay
