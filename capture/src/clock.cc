#include "clock.h"

#include <algorithm>

#include "small_file.h"

namespace assay::capture {

TickSource TickSource::Fastest() {
#ifdef __x86_64__
  // The kernel keeps this source only while the counters of all cores agree and run at one rate.
  return TickSource(ReadSmallFile("/sys/devices/system/clocksource/clocksource0/current_clocksource") == "tsc\n");
#else
  return Monotonic();
#endif
}

// The tightest of a few tries, as one may be interrupted.
TickConverter::Anchor TickConverter::ReadBoth() const {
  Anchor best;
  uint64_t least_spread = UINT64_MAX;
  for (int attempt = 0; attempt < 4; ++attempt) {
    const uint64_t before = source_.ReadInOrder();
    const uint64_t ns = ReadNs(CLOCK_MONOTONIC);
    const uint64_t spread = source_.ReadInOrder() - before;
    if (spread >= least_spread) continue;
    least_spread = spread;
    best = {before + spread / 2, ns};
  }
  return best;
}

void TickConverter::AddAnchor() {
  if (source_.counts_ns()) return;
  Anchor anchor = ReadBoth();
  // The counter may start again when the machine wakes from sleep.
  if (!anchors_.empty() && anchor.ticks <= anchors_.back().ticks) anchors_.clear();
  if (!anchors_.empty()) {
    const Anchor& last = anchors_.back();
    anchor.ns_per_tick = static_cast<double>(anchor.ns - last.ns) / static_cast<double>(anchor.ticks - last.ticks);
  }
  anchors_.push_back(anchor);
  // Old ones serve a thread that was held up between reading the counter and publishing its event.
  constexpr size_t kMostAnchors = 4096;
  if (anchors_.size() > kMostAnchors) anchors_.pop_front();
}

uint64_t TickConverter::ToNs(uint64_t ticks) const {
  if (source_.counts_ns()) return ticks;
  auto next = anchors_.rbegin();
  while (next + 1 != anchors_.rend() && next[1].ticks >= ticks) ++next;
  const auto ticks_before = static_cast<int64_t>(next->ticks - std::min(ticks, next->ticks));
  return next->ns - static_cast<int64_t>(static_cast<double>(ticks_before) * next->ns_per_tick);
}

}  // namespace assay::capture
