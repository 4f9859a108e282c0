#pragma once

#include <cstdint>
#include <ctime>
#include <deque>

namespace assay::capture {

inline uint64_t ReadNs(clockid_t clock) {
  timespec now;
  clock_gettime(clock, &now);
  return static_cast<uint64_t>(now.tv_sec) * 1'000'000'000 + now.tv_nsec;
}

// What events are stamped with: the processor's counter where the kernel trusts it, and else CLOCK_MONOTONIC.
class TickSource {
 public:
  static TickSource Fastest();
  static TickSource Monotonic() { return TickSource(false); }

  bool counts_ns() const { return !uses_counter_; }

  uint64_t Read() const {
#ifdef __x86_64__
    if (uses_counter_) [[likely]]
      return __builtin_ia32_rdtsc();
#endif
    return ReadNs(CLOCK_MONOTONIC);
  }

  // The processor may otherwise read its counter before an earlier load, such as the one that received a job.
  uint64_t ReadInOrder() const {
#ifdef __x86_64__
    __builtin_ia32_lfence();
#endif
    return Read();
  }

 private:
  explicit TickSource(bool uses_counter) : uses_counter_(uses_counter) {}

  bool uses_counter_;
};

// Turns ticks into CLOCK_MONOTONIC, along straight lines between moments at which both were read. So it needs no
// calibration, follows NTP's corrections, and keeps the order of events on different threads.
class TickConverter {
 public:
  explicit TickConverter(TickSource source) : source_(source) { AddAnchor(); }

  // Needed between an event and its conversion.
  void AddAnchor();
  uint64_t ToNs(uint64_t ticks) const;

 private:
  struct Anchor {
    uint64_t ticks = 0;
    uint64_t ns = 0;
    double ns_per_tick = 0;  // Since the one before.
  };

  Anchor ReadBoth() const;

  TickSource source_;
  std::deque<Anchor> anchors_;
};

}  // namespace assay::capture
