#include "import/chrome_json/event.h"

#include <fmt/core.h>

#include <utility>

#include "base/text.h"
#include "model/time.h"

namespace assay::chrome_json {

ScaledDecimal ParseUnusualMicroseconds(const JsonValue& value) {
  using Status = ScaledDecimal::Status;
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
