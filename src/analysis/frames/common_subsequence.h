#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/digest.h"

namespace assay {

// A place in each of two sequences.
struct Pairing {
  uint32_t a = 0;
  uint32_t b = 0;

  bool operator==(const Pairing&) const = default;
};

// Pairs equal elements, in order. They are as many as can be if at most 512 elements that both sequences have are left
// over. Beyond that they may be fewer, so that the time stays within n log n.
std::vector<Pairing> CommonSubsequence(std::span<const Digest> a, std::span<const Digest> b);

}  // namespace assay
