#pragma once

#include <cstddef>
#include <cstdint>

namespace assay {

// Fibonacci hashing: a number below 2^bits that depends on all of `value`. For caches, where a collision costs little.
inline size_t HashBits(uint64_t value, int bits) {
  constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  return (value * kGoldenRatio >> 1) >> (63 - bits);
}

}  // namespace assay
