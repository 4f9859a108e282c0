#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/decimal.h"
#include "import/json/object_reader.h"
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

// Microseconds, as a number or in quotes, to exact nanoseconds.
ScaledDecimal ParseMicroseconds(const JsonValue& value);

// Why ParseMicroseconds failed: "has no ts".
std::string DescribeBadTime(const Event& event, Key key);

// Missing if the value is null.
Identifier Identify(const JsonValue& value, Dictionary& dictionary);
StringId InternText(const JsonValue& value, Dictionary& dictionary);

void ReportOddities(uint8_t oddities, uint64_t origin, std::string_view where, Findings& findings);

}  // namespace assay::chrome_json
