#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/decimal.h"
#include "import/json/object_reader.h"
#include "import/json/simd.h"
#include "model/dictionary.h"
#include "model/findings.h"

namespace assay::chrome_json {

enum class Key : uint8_t {
  kPh,
  kTs,
  kDur,
  kName,
  kCat,
  kPid,
  kTid,
  kArgs,
  kTts,
  kTdur,
  kId,
  kId2,
  kScope,
  kS,
  kBp,
  kBindId,
  kFlowIn,
  kFlowOut,
  kSf,
  kWeight,
  kCpu,
  kComm
};

inline constexpr auto kKeys = std::to_array<std::string_view>(
    {"ph",  "ts",    "dur", "name", "cat",     "pid",     "tid",      "args", "tts",    "tdur", "id",
     "id2", "scope", "s",   "bp",   "bind_id", "flow_in", "flow_out", "sf",   "weight", "cpu",  "comm"});
static_assert(kKeys.size() == static_cast<size_t>(Key::kComm) + 1);

// An element of the event array, or a sample, checked but not decoded.
struct Event {
  JsonFields fields;
  std::string_view text;
  uint64_t origin = 0;

  template <class... Keys>
  bool HasAny(Keys... keys) const {
    return (fields.present & ((1U << static_cast<unsigned>(keys)) | ...)) != 0;
  }

  // Null if the event lacks it.
  const JsonValue& operator[](Key key) const {
    static constexpr JsonValue kAbsent;
    return HasAny(key) ? fields.values[static_cast<size_t>(key)] : kAbsent;
  }

  // For a finding: "'paint' (ph X)".
  std::string Describe() const;
};

ScaledDecimal ParseUnusualMicroseconds(const JsonValue& value);

// Microseconds, as a number or in quotes, to exact nanoseconds.
[[gnu::always_inline]] inline ScaledDecimal ParseMicroseconds(const JsonValue& value) {
  const size_t whole = value.whole_digits;
  if (whole == 0 || whole > 16 || (whole == 16 && *value.data == '9')) return ParseUnusualMicroseconds(value);
  uint64_t ns = 1000 * ParseManyDigits(value.data, whole);
  if (value.size > whole) {  // Three decimals count, and the fourth rounds.
    const char* const decimals = value.data + whole + 1;
    const size_t count = value.size - whole - 1;
    const auto digit = [&](size_t index) { return index < count ? decimals[index] - '0' : 0; };
    ns += static_cast<uint64_t>(100 * digit(0) + 10 * digit(1) + digit(2)) + (digit(3) >= 5 ? 1 : 0);
  }
  return {ScaledDecimal::Status::kOk, static_cast<int64_t>(ns)};
}

// Why ParseMicroseconds failed: "has no ts".
std::string DescribeBadTime(const Event& event, Key key);

// Missing if the value is null.
Identifier Identify(const JsonValue& value, Dictionary& dictionary);
StringId InternText(const JsonValue& value, Dictionary& dictionary);

void ReportOddities(uint8_t oddities, uint64_t origin, std::string_view where, Findings& findings);

}  // namespace assay::chrome_json
