#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace assay {

// A range for each of 32 bytes, in the form that vector code checks: a byte fits if adding its bias, which wraps, gives
// no more than its limit. A backslash never fits.
struct alignas(32) BytePattern {
  static constexpr size_t kBytes = 32;

  // Fits whatever differs from a valid JSON value only in its digits, and in the plain characters of its strings. That
  // is then as valid, as long and of the same kind. The value is shorter than kBytes.
  static BytePattern Like(std::string_view value);

  // The range wraps if `last` is below `first`.
  void Allow(size_t index, char first, char last);

  std::array<int8_t, kBytes> bias;
  std::array<int8_t, kBytes> limit;
};

}  // namespace assay
