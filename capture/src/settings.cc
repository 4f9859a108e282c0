#include "settings.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <string_view>

namespace assay::capture {
namespace {

// The kernel looks at CPU timers only on its own tick, which is also what the coarse clock counts in.
uint32_t KernelHertz() {
  timespec tick = {};
  clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
  return static_cast<uint32_t>((1'000'000'000 + tick.tv_nsec / 2) / std::max(tick.tv_nsec, 1L));
}

}  // namespace

Settings Settings::From(const assay_options& options) {
  constexpr size_t kSmallest = size_t{16} << 10;
  constexpr size_t kUsual = size_t{4} << 20;
  constexpr size_t kLargest = size_t{1} << 30;
  const char* const clock = secure_getenv("ASSAY_CAPTURE_CLOCK");
  return {options.buffer_bytes == 0 ? kUsual : std::bit_ceil(std::clamp(options.buffer_bytes, kSmallest, kLargest)),
          std::min(options.sample_hertz, KernelHertz()),
          clock != nullptr && std::string_view(clock) == "monotonic" ? TickSource::Monotonic() : TickSource::Fastest()};
}

}  // namespace assay::capture
