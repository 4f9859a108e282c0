#pragma once

#include <compare>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

namespace assay {

// 128 bits that stand for some content. They tell contents apart that differ by accident, not by design.
struct Digest {
  uint64_t high = 0;
  uint64_t low = 0;

  static Digest Of(std::string_view bytes, uint64_t seed = 0);
  // Their order counts.
  static Digest Of(std::initializer_list<Digest> parts);

  // A sum stands for a set, whatever the order in which it was made.
  Digest& operator+=(Digest other) { return *this = {high + other.high, low + other.low}; }
  Digest& operator-=(Digest other) { return *this = {high - other.high, low - other.low}; }
  auto operator<=>(const Digest&) const = default;

  // 32 digits.
  std::string Hex() const;

  template <class Hash>
  friend Hash AbslHashValue(Hash hash, Digest digest) {
    return Hash::combine(std::move(hash), digest.low);
  }
};

}  // namespace assay
