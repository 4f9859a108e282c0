#pragma once

#include <algorithm>
#include <cstdint>

#include "import/tracerecorder/preamble.h"

namespace assay::recorder {

// Turns one core's raw timestamps, which wrap, into ticks that only rise.
class Clock {
 public:
  Clock() = default;
  // Starts at the preamble's moment.
  explicit Clock(const Preamble::Timer& timer)
      : counts_down_(timer.type % 2 == 0),
        is_os_timer_(timer.type == 3 || timer.type == 4),
        period_(timer.type <= 2 || timer.period == 0 ? int64_t{1} << 32 : timer.period) {
    if (is_os_timer_) {
      period_ = std::min(period_, int64_t{1} << 24);
      previous_ = timer.os_ticks;
    } else {
      previous_ = Phase(timer.latest);
      ticks_ = std::min<int64_t>(timer.wraps, kMostWraps) * period_ + previous_;
      // Nothing has read the timer yet.
      if (timer.wraps == 0 && timer.latest == 0) ticks_ = previous_ = 0;
    }
  }

  int64_t Next(uint32_t raw) {
    if (is_os_timer_) return NextOfOsTimer(raw);
    const int64_t phase = Phase(raw);
    ticks_ += phase - previous_ + (phase < previous_ ? period_ : 0);
    previous_ = phase;
    return ticks_;
  }

  // Two times this far apart have the same raw timestamp.
  int64_t cycle() const { return is_os_timer_ ? 256 * period_ : period_; }
  // No event before the preamble's moment is later than this. Only before the first call of Next.
  int64_t Horizon() const { return is_os_timer_ ? (previous_ + 2) * period_ : ticks_; }

 private:
  // Keeps every sum of times within 64 bits.
  static constexpr int64_t kMostWraps = int64_t{1} << 28;

  int64_t Phase(int64_t count) const {
    count = std::min(count, period_ - 1);
    return counts_down_ ? period_ - 1 - count : count;
  }

  // The top byte counts the kernel's ticks, and the rest is the timer that makes them.
  int64_t NextOfOsTimer(uint32_t raw) {
    previous_ += ((raw >> 24) - previous_) & 0xff;
    int64_t ticks = previous_ * period_ + Phase(raw & 0xffffff);
    // The timer has reloaded, and the kernel has not counted that yet.
    if (ticks < ticks_) ticks += period_;
    return ticks_ = std::max(ticks, ticks_);
  }

  bool counts_down_ = false;
  bool is_os_timer_ = false;
  int64_t period_ = 1;
  int64_t previous_ = 0;  // The phase, or the kernel's tick count.
  int64_t ticks_ = 0;
};

}  // namespace assay::recorder
