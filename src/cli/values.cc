#include "cli/values.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include "assay/error.h"
#include "base/decimal.h"
#include "base/text.h"

namespace assay::cli {

uint64_t ParseFrequency(const std::string& text) {
  std::string number = absl::AsciiStrToLower(text);
  std::erase(number, ' ');
  if (number.ends_with("hz")) number.resize(number.size() - 2);
  const size_t prefix = number.empty() ? std::string::npos : std::string_view("kmg").find(number.back());
  if (prefix != std::string::npos) number.pop_back();
  const ScaledDecimal hertz =
      ParseScaledDecimal(number, prefix == std::string::npos ? 0 : 3 * static_cast<int>(prefix + 1));
  if (!hertz.ok() || hertz.value <= 0)
    throw Error(fmt::format("--frequency takes ticks a second, such as 32768 or 48MHz, not {}", Excerpt(text)));
  return hertz.value;
}

TimeOffset ParseOffset(const std::string& text) {
  const size_t equals = text.rfind('=');
  std::string_view time = std::string_view(text).substr(equals + 1);
  if (time.starts_with('+')) time.remove_prefix(1);
  try {
    return {equals == std::string::npos ? "" : text.substr(0, equals), Moment::Parse(time).ns};
  } catch (const Error&) {
    throw Error(fmt::format("--offset takes a time, such as 1.5s or perf.data=-200us, not {}", Excerpt(text)));
  }
}

double ParseThreshold(std::string_view text) {
  constexpr int kDigits = 4;
  const bool is_percent = text.ends_with('%');
  const ScaledDecimal number = ParseScaledDecimal(text.substr(0, text.find_last_not_of("% ") + 1), kDigits);
  if (!number.ok() || number.value < 0)
    throw Error(fmt::format("--threshold takes a percentage, such as 5%, not {}", Excerpt(text)));
  const double value = static_cast<double>(number.value) / 10'000;
  // No one means a threshold of 0.1% by "0.1", nor one of 500% by "5".
  return is_percent || value >= 1 ? value / 100 : value;
}

}  // namespace assay::cli
