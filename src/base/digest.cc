#include "base/digest.h"

#include <fmt/core.h>
#include <xxhash.h>

namespace assay {

Digest Digest::Of(std::string_view bytes, uint64_t seed) {
  const XXH128_hash_t hash = XXH3_128bits_withSeed(bytes.data(), bytes.size(), seed);
  return {hash.high64, hash.low64};
}

Digest Digest::Of(std::initializer_list<Digest> parts) {
  const XXH128_hash_t hash = XXH3_128bits(parts.begin(), parts.size() * sizeof(Digest));
  return {hash.high64, hash.low64};
}

std::string Digest::Hex() const { return fmt::format("{:016x}{:016x}", high, low); }

}  // namespace assay
