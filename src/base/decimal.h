#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace assay {

struct ScaledDecimal {
  enum class Status : uint8_t { kOk, kNotANumber, kOutOfRange };
  Status status;
  int64_t value = 0;

  bool ok() const { return status == Status::kOk; }
};

// The decimal `text` times 10^`power`, rounded half away from zero. Exact: no double is involved.
// INT64_MIN is out of range, which leaves it free to mean "unknown".
ScaledDecimal ParseScaledDecimal(std::string_view text, int power);

// An integer that keeps all of its 64 bits, or a double.
struct Number {
  enum class Kind : uint8_t { kSigned, kUnsigned, kReal };
  Kind kind;
  uint64_t bits;

  // Signed if it fits, as most readers expect.
  static Number OfUnsigned(uint64_t value) { return {value <= INT64_MAX ? Kind::kSigned : Kind::kUnsigned, value}; }

  double AsDouble() const;
  std::optional<__int128_t> AsInteger() const;
  std::string Spell() const;
};

// Reads the whole of `text`, "inf" and "nan" included.
std::optional<Number> ParseNumber(std::string_view text);

std::optional<int64_t> ParseInteger(std::string_view text);

inline bool IsDigit(char c) { return c >= '0' && c <= '9'; }

}  // namespace assay
