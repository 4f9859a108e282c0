#include "base/units.h"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <span>

namespace assay {
namespace {

struct Unit {
  std::string_view symbol;
  double next;  // How many of this unit make the next.
};

// Three significant digits in the largest unit that keeps the number above 1.
std::string Scale(double value, std::span<const Unit> units) {
  size_t unit = 0;
  // 999.6 would be printed as 1000, so the switch comes half a unit early.
  for (; unit + 1 < units.size() && std::abs(value) >= std::max(units[unit].next, 1000.0) - 0.5; ++unit) {
    value /= units[unit].next;
  }
  const double size = std::abs(value);
  const int decimals = unit == 0 || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2;
  return fmt::format("{:.{}f} {}", value, decimals, units[unit].symbol);
}

}  // namespace

std::string FormatCount(__int128_t count) {
  std::string text = fmt::to_string(count);
  const size_t sign = count < 0 ? 1 : 0;
  for (size_t end = text.size(); end > sign + 3; end -= 3) text.insert(end - 3, ",");
  return text;
}

std::string FormatDuration(__int128_t ns) {
  static constexpr auto kUnits =
      std::to_array<Unit>({{"ns", 1000}, {"µs", 1000}, {"ms", 1000}, {"s", 60}, {"min", 60}, {"h", 24}, {"days", 1}});
  return Scale(static_cast<double>(ns), kUnits);
}

Formatter TimeFormatter(bool is_in_ticks) {
  if (!is_in_ticks) return FormatDuration;
  return [](__int128_t ticks) { return FormatCount(ticks) + (ticks == 1 ? " tick" : " ticks"); };
}

std::string FormatChange(double fraction) {
  return fraction >= 9.995 ? fmt::format("×{:.0f}", fraction + 1) : fmt::format("{:+.1f}%", 100 * fraction);
}

std::string FormatBytes(uint64_t bytes) {
  static constexpr auto kUnits =
      std::to_array<Unit>({{"B", 1000}, {"kB", 1000}, {"MB", 1000}, {"GB", 1000}, {"TB", 1}});
  return Scale(static_cast<double>(bytes), kUnits);
}

std::string Counted(uint64_t count, std::string_view singular, std::string_view plural) {
  if (count == 1) return fmt::format("1 {}", singular);
  return plural.empty() ? fmt::format("{} {}s", FormatCount(count), singular)
                        : fmt::format("{} {}", FormatCount(count), plural);
}

}  // namespace assay
