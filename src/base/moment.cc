#include <fmt/core.h>

#include <array>
#include <utility>

#include "assay/error.h"
#include "assay/options.h"
#include "base/decimal.h"
#include "base/text.h"

namespace assay {

Moment Moment::Parse(std::string_view text) {
  if (const std::optional<int64_t> timestamp = ParseInteger(text)) return {.ns = *timestamp};

  static constexpr auto kPowerByUnit =
      std::to_array<std::pair<std::string_view, int>>({{"ns", 0}, {"us", 3}, {"µs", 3}, {"ms", 6}, {"s", 9}});
  for (const auto& [unit, power] : kPowerByUnit) {
    if (!text.ends_with(unit)) continue;
    std::string_view number = text.substr(0, text.size() - unit.size());
    if (number.ends_with(' ')) number.remove_suffix(1);
    const ScaledDecimal offset = ParseScaledDecimal(number, power);
    if (offset.ok()) return {.ns = offset.value, .from_trace_start = true};
  }
  throw Error(
      fmt::format("{} is not a time: give an offset from the trace's start, such as 1.5s, 200ms or 40us, "
                  "or a timestamp in whole nanoseconds",
                  Excerpt(text)));
}

}  // namespace assay
