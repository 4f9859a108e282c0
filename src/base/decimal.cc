#include "base/decimal.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <limits>

namespace assay {
namespace {

std::string_view TakeDigits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::find_if_not(text.begin(), text.end(), IsDigit));
  text.remove_prefix(digits.size());
  return digits;
}

bool Take(std::string_view& text, char wanted) {
  if (!text.starts_with(wanted)) return false;
  text.remove_prefix(1);
  return true;
}

// Returns whether the sign is a minus.
bool TakeSign(std::string_view& text) { return !Take(text, '+') && Take(text, '-'); }

std::optional<int64_t> TakeExponent(std::string_view& text) {
  if (!Take(text, 'e') && !Take(text, 'E')) return 0;
  const bool negative = TakeSign(text);
  const std::string_view digits = TakeDigits(text);
  if (digits.empty()) return std::nullopt;
  constexpr int64_t kBeyondAnyText = int64_t{1} << 40;
  int64_t exponent = 0;
  for (const char digit : digits) exponent = std::min(exponent * 10 + (digit - '0'), kBeyondAnyText);
  return negative ? -exponent : exponent;
}

template <class T>
std::optional<T> ParseWhole(std::string_view text) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace

ScaledDecimal ParseScaledDecimal(std::string_view text, int power) {
  using Status = ScaledDecimal::Status;
  const bool negative = TakeSign(text);
  const std::string_view whole = TakeDigits(text);
  const std::string_view fraction = Take(text, '.') ? TakeDigits(text) : std::string_view();
  const std::optional<int64_t> exponent = TakeExponent(text);
  if ((whole.empty() && fraction.empty()) || !exponent || !text.empty()) return {Status::kNotANumber};

  const auto written = static_cast<int64_t>(whole.size() + fraction.size());
  const auto digit_at = [&](int64_t position) {
    if (position < 0 || position >= written) return 0;
    const auto index = static_cast<size_t>(position);
    return (index < whole.size() ? whole[index] : fraction[index - whole.size()]) - '0';
  };

  // Scaling only moves the decimal point. The digit right after it decides the rounding.
  constexpr int64_t kLargest = std::numeric_limits<int64_t>::max();
  const int64_t point = static_cast<int64_t>(whole.size()) + *exponent + power;
  __int128_t value = 0;
  for (int64_t position = 0; position < point && value <= kLargest && (position < written || value != 0); ++position) {
    value = value * 10 + digit_at(position);
  }
  if (digit_at(point) >= 5) ++value;
  if (value > kLargest) return {Status::kOutOfRange};
  return {Status::kOk, static_cast<int64_t>(negative ? -value : value)};
}

double Number::AsDouble() const {
  if (kind == Kind::kReal) return std::bit_cast<double>(bits);
  return kind == Kind::kSigned ? static_cast<double>(static_cast<int64_t>(bits)) : static_cast<double>(bits);
}

std::optional<__int128_t> Number::AsInteger() const {
  if (kind == Kind::kReal) return std::nullopt;
  return kind == Kind::kSigned ? __int128_t{static_cast<int64_t>(bits)} : __int128_t{bits};
}

std::optional<int64_t> ParseInteger(std::string_view text) { return ParseWhole<int64_t>(text); }

std::string Number::Spell() const {
  const std::optional<__int128_t> integer = AsInteger();
  return integer ? fmt::to_string(*integer) : fmt::to_string(AsDouble());
}

std::optional<Number> ParseNumber(std::string_view text) {
  if (const auto value = ParseWhole<int64_t>(text)) return Number{Number::Kind::kSigned, static_cast<uint64_t>(*value)};
  if (const auto value = ParseWhole<uint64_t>(text)) return Number{Number::Kind::kUnsigned, *value};
  if (const auto value = ParseWhole<double>(text)) return Number{Number::Kind::kReal, std::bit_cast<uint64_t>(*value)};
  return std::nullopt;
}

}  // namespace assay
