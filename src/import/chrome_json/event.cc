#include "import/chrome_json/event.h"

#include <fmt/core.h>

#include <utility>

#include "base/text.h"
#include "import/json/simd.h"
#include "model/time.h"

namespace assay::chrome_json {
namespace {

// Up to eight digits, all at once. For "1234", the bytes are moved to the top of the word so that the rest read as
// leading zeros; each multiplication then joins neighbours: 0 0 0 0 1 2 3 4 -> 00 00 12 34 -> 0000 1234 -> 00001234.
uint64_t ParseDigits(const char* digits, size_t count) {
  uint64_t word = (LoadWord(digits) & 0x0f0f0f0f0f0f0f0f) << (64 - 8 * count);
  word = (word * (10 << 8 | 1) >> 8) & 0x00ff00ff00ff00ff;
  word = (word * (100 << 16 | 1) >> 16) & 0x0000ffff0000ffff;
  return word * (uint64_t{10000} << 32 | 1) >> 32;
}

}  // namespace

ScaledDecimal ParseMicroseconds(const JsonValue& value) {
  using Status = ScaledDecimal::Status;
  if (const size_t whole = value.whole_digits; whole > 0 && whole <= 16) {
    uint64_t ns = whole <= 8
                      ? ParseDigits(value.data, whole)
                      : ParseDigits(value.data, whole - 8) * 100'000'000 + ParseDigits(value.data + whole - 8, 8);
    ns *= 1000;
    if (value.size > whole) {  // Three decimals count, and the fourth rounds.
      static constexpr std::array<uint64_t, 5> kScale = {0, 1000, 100, 10, 1};
      const size_t decimals = std::min<size_t>(value.size - whole - 1, 4);
      ns += (ParseDigits(value.data + whole + 1, decimals) * kScale[decimals] + 5) / 10;
    }
    return ns < kEndOfTime ? ScaledDecimal{Status::kOk, static_cast<int64_t>(ns)} : ScaledDecimal{Status::kOutOfRange};
  }
  if (value.kind != JsonKind::kNumber && value.kind != JsonKind::kString) return {Status::kNotANumber};
  std::string scratch;
  const ScaledDecimal parsed = ParseScaledDecimal(value.Text(scratch), 3);
  return parsed.value == kEndOfTime ? ScaledDecimal{Status::kOutOfRange} : parsed;
}

std::string Event::Describe() const {
  const std::string name = (*this)[Key::kName].Text();
  const std::string what = name.empty() ? "an unnamed event" : Excerpt(name);
  return HasAny(Key::kPh) ? fmt::format("{} (ph {})", what, Shorten(Printable((*this)[Key::kPh].Text()), 8)) : what;
}

std::string DescribeBadTime(const Event& event, Key key) {
  const std::string_view name = kKeys[static_cast<size_t>(key)];
  if (!event.HasAny(key)) return fmt::format("{} has no {}", event.Describe(), name);
  return fmt::format("{} has {} {}", event.Describe(), name, Excerpt(event[key].raw()));
}

Identifier Identify(const JsonValue& value, Dictionary& dictionary) {
  std::string scratch;
  return value.is_null() ? Identifier{} : dictionary.Identify(value.Text(scratch));
}

StringId InternText(const JsonValue& value, Dictionary& dictionary) {
  std::string scratch;
  return value.is_null() ? StringId{} : dictionary.Intern(value.Text(scratch));
}

void ReportOddities(uint8_t oddities, uint64_t origin, std::string_view where, Findings& findings) {
  static constexpr auto kCodes = std::to_array<std::pair<JsonOddity, Code>>({{kStrayComma, Code::kLooseSyntax},
                                                                             {kNonFinite, Code::kNonFiniteNumber},
                                                                             {kInvalidText, Code::kInvalidText},
                                                                             {kInvalidEscape, Code::kInvalidEscape}});
  for (const auto& [oddity, code] : kCodes) {
    if ((oddities & oddity) != 0) findings.Add(code, {.offset = origin}, [&] { return fmt::format("in {}", where); });
  }
}

}  // namespace assay::chrome_json
