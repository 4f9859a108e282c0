#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

namespace assay::recorder {

inline constexpr std::string_view kSnapshotMarker = "\x01\x02\x03\x04\x71\x72\x73\x74\xf1\xf2\xf3\xf4";
inline constexpr std::string_view kRingMarker = "\x05\x06\x07\x08\x75\x76\x77\x78\xf5\xf6\xf7\xf8";
inline constexpr std::string_view kEndMarker = "\x0a\x0b\x0c\x0d\x71\x72\x73\x74\xf1\xf2\xf3\xf4";

// No snapshot or ring is larger, so a marker that claims more is a decoy.
inline constexpr uint64_t kLargestBuffer = uint64_t{1} << 30;
// So that even the smallest events can be numbered in 32 bits.
inline constexpr uint64_t kLargestStream = uint64_t{16} << 30;

inline bool StartsWithStreamMagic(std::string_view bytes) {
  if (bytes.size() < 4) return false;
  return std::memcmp(bytes.data(), "\0FSP", 4) == 0 || std::memcmp(bytes.data(), "PSF\0", 4) == 0;
}

}  // namespace assay::recorder
