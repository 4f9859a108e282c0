#pragma once

#include <cstdint>
#include <string_view>

namespace assay::recorder {

inline constexpr std::string_view kSnapshotMarker = "\x01\x02\x03\x04\x71\x72\x73\x74\xf1\xf2\xf3\xf4";
inline constexpr std::string_view kRingMarker = "\x05\x06\x07\x08\x75\x76\x77\x78\xf5\xf6\xf7\xf8";
inline constexpr std::string_view kEndMarker = "\x0a\x0b\x0c\x0d\x71\x72\x73\x74\xf1\xf2\xf3\xf4";

// No snapshot or ring is larger, so a marker that claims more is a decoy.
inline constexpr uint64_t kLargestBuffer = uint64_t{1} << 30;

inline bool StartsWithStreamMagic(std::string_view bytes) {
  return bytes.starts_with(std::string_view("\0FSP", 4)) || bytes.starts_with(std::string_view("PSF\0", 4));
}

}  // namespace assay::recorder
